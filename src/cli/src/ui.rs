//! `firesteel ui`.

use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::{Context, bail};
use firesteel_api::Role;
use firesteel_operator::application::Application;
use firesteel_operator::pods::main_exit;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::runtime::wait::await_condition;
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};

use crate::cluster::{Cluster, Flags, application_name};
use crate::diagnosis::Facts;
use crate::follow::follow;
use crate::logs::started_pod;
use crate::observer::Observer;
use crate::output::{note, print};
use crate::report::state_name;

const DEFAULT_PORT: u16 = 4040;

#[derive(clap::Args)]
pub struct Ui {
    /// The application
    #[arg(value_parser = application_name)]
    name: String,

    /// The port on this machine's loopback address [default: 4040, or any free one if that is taken]
    #[arg(short, long, value_name = "N")]
    port: Option<u16>,

    #[command(flatten)]
    flags: Flags,
}

impl Ui {
    /// Prints the page's URL once a driver runs, and forwards until the application has ended.
    pub async fn run(self) -> anyhow::Result<()> {
        let (cluster, name) = (self.flags.connect().await?, &self.name);
        let facts = Observer::new(&cluster, name).await?.facts().await?;
        if facts.has_ended() {
            bail!(
                "{name} is {}, and its web page has gone with its driver\nTo fix: set spark.eventLog.enabled, and \
                 read the logs of applications that have ended with `firesteel history`",
                state_name(facts.state())
            );
        }
        let port = driver_port(&facts.app)?;
        let local_ports = self.port.map_or(vec![DEFAULT_PORT, 0], |port| vec![port]);
        let addresses: Vec<_> = local_ports.iter().map(|&port| (Ipv4Addr::LOCALHOST, port).into()).collect();
        let listener = TcpListener::bind::<&[_]>(&addresses)
            .await
            .with_context(|| format!("cannot listen on port {}; choose another with --port", local_ports[0]))?;
        let url = format!("http://{}/", listener.local_addr()?);

        let serve = async |pod: Arc<Pod>| {
            let pod_name = pod.name_any();
            match self.flags.output {
                Some(output) => output.print(&json!({ "url": url, "pod": pod_name, "port": port }))?,
                None => print(&url)?,
            }
            let has_ended = |now: Option<&Pod>| {
                now.is_none_or(|now| now.metadata.uid != pod.metadata.uid || main_exit(now, Role::Driver).is_some())
            };
            let mut ended = std::pin::pin!(await_condition(cluster.api(), &pod_name, has_ended));
            loop {
                tokio::select! {
                    accepted = listener.accept() => {
                        let forwarded = forward(cluster.clone(), pod_name.clone(), port, accepted?.0);
                        tokio::spawn(async { forwarded.await.map_err(|error| note(format!("warning: {error:#}"))) });
                    }
                    ended = &mut ended => return Ok(ended.map(drop)?),
                }
            }
        };
        let running = |facts: &Facts| started_pod(facts, None).filter(|pod| main_exit(pod, Role::Driver).is_none());
        let state = follow(&cluster, name, running, serve).await?.facts().await?.state();
        note(format!("{name}: {}", state_name(state)));
        Ok(())
    }
}

fn driver_port(app: &Application) -> anyhow::Result<u16> {
    let setting = |key| Some(app.spec.as_ref().ok()?.spark_conf.get(key)?.trim());
    if setting("spark.ui.enabled").is_some_and(|enabled| enabled.eq_ignore_ascii_case("false")) {
        bail!("{} has no web page\nTo fix: take spark.ui.enabled out of its sparkConf", app.name());
    }
    setting("spark.ui.port")
        .map_or(Some(DEFAULT_PORT), |port| port.parse().ok().filter(|&port| port != 0))
        .context("the driver's port is not known\nTo fix: set spark.ui.port to a number above 0, or leave it out")
}

/// Each connection has a tunnel of its own, so one that breaks takes no other with it.
async fn forward(cluster: Cluster, pod: String, port: u16, mut client: TcpStream) -> anyhow::Result<()> {
    let mut tunnel = cluster.api::<Pod>().portforward(&pod, &[port]).await.with_context(|| {
        format!("cannot forward to {pod}, which takes the right to get and create pods/portforward")
    })?;
    let (mut driver, failure) =
        tunnel.take_stream(port).zip(tunnel.take_error(port)).context("the tunnel is closed")?;
    let outcome = tokio::select! {
        // A browser drops connections as it likes, so that is no error.
        _ = tokio::io::copy_bidirectional(&mut client, &mut driver) => Ok(()),
        Some(cause) = failure => Err(anyhow::anyhow!("{pod} does not answer on port {port}: {cause}")),
    };
    tunnel.abort();
    outcome
}
