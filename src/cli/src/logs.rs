//! `firesteel logs`.

use std::io::{self, Write};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{anyhow, bail};
use firesteel_api::{Role, labels};
use firesteel_operator::pods::{main_container, main_exit};
use futures::AsyncBufReadExt;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::api::LogParams;
use serde_json::json;

use crate::cluster::{Cluster, Flags, application_name};
use crate::diagnosis::{Facts, diagnose};
use crate::follow::follow;
use crate::observer::Observer;
use crate::output::{Output, note};
use crate::report::state_name;

/// The pause before a log is asked for again. Its end may come a moment before the pod's status says so.
const RECONNECT_DELAY: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Logs {
    /// The application
    #[arg(value_parser = application_name)]
    name: String,

    /// Wait for the pod, and go on through restarts until the application has ended
    #[arg(short, long)]
    follow: bool,

    /// Print this executor's log, and not the driver's
    #[arg(short, long, value_name = "ID")]
    executor: Option<u32>,

    /// Begin with this many of the latest lines
    #[arg(long, value_name = "N")]
    tail: Option<u32>,

    #[command(flatten)]
    flags: Flags,
}

impl Logs {
    pub async fn run(self) -> anyhow::Result<()> {
        let cluster = self.flags.connect().await?;
        let role = if self.executor.is_some() { Role::Executor } else { Role::Driver };
        let choose = |facts: &Facts| started_pod(facts, self.executor);
        let has_printed = std::cell::Cell::new(false);
        let print = async |pod: Arc<Pod>| {
            let is_first = !has_printed.replace(true);
            let tail_lines = self.tail.filter(|_| is_first).map(i64::from);
            let params = LogParams { follow: self.follow, tail_lines, ..LogParams::default() };
            read(&cluster, &pod, role, params, |line| line.print(self.flags.output)).await
        };
        let facts = if self.follow {
            follow(&cluster, &self.name, choose, print).await?.facts().await?
        } else {
            let facts = Observer::new(&cluster, &self.name).await?.facts().await?;
            if let Some(pod) = choose(&facts) {
                print(pod).await?;
            }
            facts
        };
        if has_printed.get() { Ok(()) } else { Err(self.no_log(&facts)) }
    }

    fn no_log(&self, facts: &Facts) -> anyhow::Error {
        let (name, state) = (&self.name, state_name(facts.state()));
        let Some(id) = self.executor else {
            let wait = if facts.has_ended() { "" } else { "; -f waits for one" };
            let why = diagnose(facts).problem.map(|problem| format!("\nCause: {problem}")).unwrap_or_default();
            return anyhow!("{name} is {state}, and has no driver pod that has started{wait}{why}");
        };
        let ids = facts.pods_of(Role::Executor).filter_map(|pod| pod.labels().get(labels::SPARK_EXECUTOR_ID).cloned());
        let ids = Some(ids.collect::<Vec<_>>().join(", ")).filter(|ids| !ids.is_empty());
        anyhow!(
            "{name} is {state}, and has no pod of executor {id} that has started. Executors with pods: {}\n\
             To fix: wait with -f, or keep the pods of those that end with executor.deleteOnTermination: false",
            ids.as_deref().unwrap_or("none")
        )
    }
}

/// The current attempt's driver or `executor`, if it has a log.
pub fn started_pod(facts: &Facts, executor: Option<u32>) -> Option<Arc<Pod>> {
    let (role, id) = executor.map_or((Role::Driver, None), |id| (Role::Executor, Some(id.to_string())));
    let pod = facts.pods_of(role).find(|pod| pod.labels().get(labels::SPARK_EXECUTOR_ID) == id.as_ref())?;
    let state = main_container(pod, role).1?.state.as_ref()?;
    (state.running.is_some() || state.terminated.is_some()).then(|| pod.clone())
}

/// A line of a log.
pub struct Line<'a> {
    pod: &'a str,
    time: Timestamp,
    /// With its line feed, if it has one.
    pub text: &'a [u8],
}

impl Line<'_> {
    pub fn print(&self, output: Option<Output>) -> anyhow::Result<()> {
        let Some(output) = output else { return Ok(io::stdout().write_all(self.text)?) };
        let text = String::from_utf8_lossy(self.text.strip_suffix(b"\n").unwrap_or(self.text));
        output.print(&json!({ "pod": self.pod, "time": self.time, "line": text }))
    }
}

/// Gives each line of a pod's log to `take`. If `params` say to follow, a stream that breaks is taken up where it was.
pub async fn read(
    cluster: &Cluster,
    pod: &Pod,
    role: Role,
    params: LogParams,
    take: impl Fn(Line) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let (api, name) = (cluster.api::<Pod>(), pod.name_any());
    let mut params = LogParams { container: Some(main_container(pod, role).0.to_owned()), timestamps: true, ..params };
    let (mut is_last_pass, mut latest, mut bytes) =
        (!params.follow || main_exit(pod, role).is_some(), None, Vec::new());
    loop {
        // The server takes a time in whole seconds, and so sends some lines again.
        let seen = latest;
        match api.log_stream(&name, &params).await {
            Err(kube::Error::Api(status)) if status.is_not_found() && params.follow => return Ok(()),
            Err(error) if is_last_pass || matches!(&error, kube::Error::Api(status) if status.is_forbidden()) => {
                return Err(cluster.explain(error));
            }
            Err(_) => tokio::time::sleep(RECONNECT_DELAY * 5).await,
            Ok(stream) => {
                let mut stream = pin!(stream);
                loop {
                    bytes.clear();
                    match stream.read_until(b'\n', &mut bytes).await {
                        Err(error) if is_last_pass => bail!("the log of {name} broke off: {error}"),
                        Ok(0) | Err(_) => break,
                        Ok(_) => {}
                    }
                    match split_time(&bytes) {
                        Some((time, text)) if Some(time) > seen => {
                            latest = latest.max(Some(time));
                            take(Line { pod: &name, time, text })?;
                        }
                        Some(_) => {}
                        // These are the kubelet's own words, such as that the container is gone.
                        None => note(format!("warning: {}", String::from_utf8_lossy(&bytes).trim())),
                    }
                }
            }
        }
        if is_last_pass {
            return Ok(());
        }
        tokio::time::sleep(RECONNECT_DELAY).await;
        match api.get_opt(&name).await {
            Ok(Some(now)) if now.metadata.uid == pod.metadata.uid => {
                let has_failed = now.status.as_ref().is_some_and(|status| status.phase.as_deref() == Some("Failed"));
                is_last_pass = has_failed || main_exit(&now, role).is_some();
            }
            Ok(_) => return Ok(()),
            Err(_) => {}
        }
        if latest.is_some() {
            (params.since_time, params.tail_lines) = (latest, None);
        }
    }
}

fn split_time(line: &[u8]) -> Option<(Timestamp, &[u8])> {
    let space = line.iter().position(|&byte| byte == b' ')?;
    Some((str::from_utf8(&line[..space]).ok()?.parse().ok()?, &line[space + 1..]))
}
