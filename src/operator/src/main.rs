//! The `firesteel-operator` binary.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, anyhow};
use clap::{Parser, Subcommand};
use firesteel_operator::{controller, health};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tracing::{info, level_filters::LevelFilter, warn};
use tracing_subscriber::EnvFilter;

const DEFAULT_HEALTH_PORT: u16 = 8081;
/// How long work in progress may go on after a signal. Cutting it short is safe.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(3);

/// Runs SparkApplications on Kubernetes, from a pod or from KUBECONFIG.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    options: controller::Options,
    /// The port of /healthz and /readyz; 0 picks a free one. The default is 8081, if it is free.
    #[arg(long, value_name = "PORT")]
    health_probe_port: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    /// Print the CustomResourceDefinitions.
    Crds,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let result = match cli.command {
        Some(Command::Crds) => std::io::stdout().write_all(firesteel_api::crd::yaml().as_bytes()).map_err(Into::into),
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
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);

    let (ready, is_ready) = watch::channel(false);
    let port = cli.health_probe_port.unwrap_or(DEFAULT_HEALTH_PORT);
    match health::serve(port, is_ready).await {
        Ok(port) => info!(port, "serving health probes"),
        Err(error) if cli.health_probe_port.is_none() => warn!(port, %error, "not serving health probes"),
        Err(error) => return Err(error).context(format!("cannot serve health probes on port {port}")),
    }
    let client = kube::Client::try_default()
        .await
        .map_err(|error| anyhow!("cannot find a cluster; run in a pod, or set KUBECONFIG ({error})"))?;

    let (stop, is_stopping) = watch::channel(false);
    let signalled = async {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        info!("shutting down");
        stop.send_replace(true);
        tokio::time::sleep(SHUTDOWN_GRACE).await;
    };
    tokio::select! {
        result = controller::run(client, cli.options, ready, is_stopping) => Ok(result?),
        () = signalled => Ok(()),
    }
}
