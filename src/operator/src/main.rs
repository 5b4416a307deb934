//! The `firesteel-operator` binary.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use axum::Router;
use clap::{ArgAction, Parser, Subcommand};
use firesteel_operator::metrics::{self, Metrics};
use firesteel_operator::{health, manager};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tracing::{info, level_filters::LevelFilter, warn};
use tracing_subscriber::EnvFilter;

const DEFAULT_METRICS_PORT: u16 = 8080;
const DEFAULT_HEALTH_PORT: u16 = 8081;

/// Runs SparkApplications on Kubernetes, from a pod or from KUBECONFIG.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// The port of /healthz and /readyz; 0 picks a free one. The default is 8081, if it is free.
    #[arg(long, value_name = "PORT")]
    health_probe_port: Option<u16>,
    #[command(flatten)]
    options: manager::Options,
    #[command(flatten)]
    metrics: metrics::Options,
    /// Whether to serve metrics.
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, default_value_t = true)]
    enable_metrics: bool,
    /// Their port; 0 picks a free one. The default is 8080, if it is free.
    #[arg(long, value_name = "PORT")]
    metrics_port: Option<u16>,
    /// Their path.
    #[arg(long, value_name = "PATH", default_value = "/metrics")]
    metrics_endpoint: String,
}

#[derive(Subcommand)]
enum Command {
    /// Print the CustomResourceDefinitions.
    Crds {
        /// Write them to a file each in this folder instead.
        #[arg(long, value_name = "FOLDER")]
        output_dir: Option<std::path::PathBuf>,
    },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let result = match cli.command {
        Some(Command::Crds { output_dir: Some(folder) }) => {
            firesteel_api::crd::files().iter().try_for_each(|(name, text)| {
                std::fs::write(folder.join(name), text)
                    .with_context(|| format!("cannot write {name} in {}", folder.display()))
            })
        }
        Some(Command::Crds { output_dir: None }) => {
            std::io::stdout().write_all(firesteel_api::crd::yaml().as_bytes()).map_err(Into::into)
        }
        None => run(cli),
    };
    if let Err(error) = &result {
        eprintln!("firesteel-operator: {error:#}");
    }
    if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

#[tokio::main]
async fn run(cli: Cli) -> anyhow::Result<()> {
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::builder().with_default_directive(LevelFilter::INFO.into()).from_env_lossy())
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .init();
    let shutdown = on_signal()?;

    let metrics = Arc::new(Metrics::new(&cli.metrics).context("the --metrics flags are not valid")?);
    let (ready, is_ready) = watch::channel(false);
    serve("health probes", cli.health_probe_port, DEFAULT_HEALTH_PORT, health::probes(is_ready)).await?;
    if cli.enable_metrics {
        let path = format!("/{}", cli.metrics_endpoint.trim_start_matches('/'));
        serve("metrics", cli.metrics_port, DEFAULT_METRICS_PORT, health::scrapes(path, metrics.clone())).await?;
    }
    let client = kube::Client::try_default()
        .await
        .map_err(|error| anyhow!("cannot find a cluster; run in a pod, or set KUBECONFIG ({error})"))?;
    Ok(manager::run(client, cli.options, metrics, ready, shutdown).await?)
}

/// A token that SIGTERM or SIGINT cancels.
fn on_signal() -> std::io::Result<CancellationToken> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let shutdown = CancellationToken::new();
    let trigger = shutdown.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        info!("shutting down");
        trigger.cancel();
    });
    Ok(shutdown)
}

/// A port that was asked for must be free. On a workstation the default may well be taken.
async fn serve(what: &str, asked: Option<u16>, default: u16, routes: Router) -> anyhow::Result<()> {
    let port = asked.unwrap_or(default);
    match health::serve(port, routes).await {
        Ok(port) => info!(port, "serving {what}"),
        Err(error) if asked.is_none() => warn!(port, %error, "not serving {what}"),
        Err(error) => return Err(error).context(format!("cannot serve {what} on port {port}")),
    }
    Ok(())
}
