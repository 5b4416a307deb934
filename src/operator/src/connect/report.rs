//! What a server's pods say of it, as its status.

use firesteel_api::{SparkConnectStatus, labels, names};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::ResourceExt;

/// Why the server or its Service does not follow the spec.
#[derive(Debug)]
pub(super) enum Lag {
    /// The pod of an earlier spec is on its way out.
    Replacing,
    InvalidSpec(String),
    Refused(String),
}

/// What one pass over a server has found.
pub(super) struct Findings<'a> {
    pub server: Option<&'a Pod>,
    pub executors: Vec<&'a Pod>,
    pub lag: Option<Lag>,
    pub warnings: Vec<String>,
}

/// Brings `status` up to date, all but its `lastUpdateTime`.
pub(super) fn update(status: &mut SparkConnectStatus, found: Findings, now: Timestamp) {
    let is_leaving = matches!(found.lag, Some(Lag::Replacing));
    let unready = match found.server {
        None => Some("there is no server pod".to_owned()),
        Some(pod) if is_leaving || pod.metadata.deletion_timestamp.is_some() => {
            Some("the server pod is stopping".into())
        }
        Some(pod) => why_unready(pod),
    };
    let has_failed = found.server.is_none() && found.lag.is_some() && !is_leaving;
    let state = if unready.is_none() {
        "Ready"
    } else if has_failed {
        "Failed"
    } else {
        "NotReady"
    };
    state.clone_into(&mut status.state);
    let reason = if unready.is_none() { "ServerPodReady" } else { "ServerPodNotReady" };
    set_condition(status, "ServerPodReady", unready.is_none(), reason, unready.unwrap_or_default(), now);
    let (holds, reason, message) = match found.lag {
        None => (true, "SpecApplied", found.warnings.join("; ")),
        Some(Lag::Replacing) => (false, "SpecChanged", "the server pod is being replaced".to_owned()),
        Some(Lag::InvalidSpec(message)) => (false, "InvalidSpec", message),
        Some(Lag::Refused(message)) => (false, "Refused", message),
    };
    set_condition(status, "UpToDate", holds, reason, message, now);

    status.server.pod_name = found.server.map(Pod::name_any).unwrap_or_default();
    status.server.pod_ip = found.server.and_then(|pod| pod.status.as_ref()?.pod_ip.clone()).unwrap_or_default();
    status.executors.clear();
    for pod in found.executors {
        *status.executors.entry(phase(pod).to_lowercase()).or_default() += 1;
    }
    status.start_time.get_or_insert(Time(now));
}

pub(super) fn phase(pod: &Pod) -> &str {
    pod.status.as_ref().and_then(|status| status.phase.as_deref()).unwrap_or("Pending")
}

pub(super) fn is_executor(pod: &Pod) -> bool {
    pod.labels().get(labels::SPARK_ROLE).is_some_and(|role| role == labels::ROLE_EXECUTOR)
}

/// How the pod has ended, if it has. A sidecar may outlive the server.
pub(super) fn ending(pod: &Pod) -> Option<String> {
    let status = pod.status.as_ref()?;
    let restarts_itself = pod.spec.as_ref()?.restart_policy.as_deref() != Some("Never");
    let main = status.container_statuses.iter().flatten().find(|container| container.name == names::DRIVER_CONTAINER);
    match main.and_then(|main| main.state.as_ref()?.terminated.as_ref()).filter(|_| !restarts_itself) {
        Some(end) => Some(format!("the server exited with code {} ({})", end.exit_code, text(&end.reason))),
        None => matches!(phase(pod), "Failed" | "Succeeded")
            .then(|| format!("the server pod has ended ({}): {}", text(&status.reason), text(&status.message))),
    }
}

fn why_unready(pod: &Pod) -> Option<String> {
    if let Some(ending) = ending(pod) {
        return Some(ending);
    }
    let status = pod.status.clone().unwrap_or_default();
    let condition = |type_: &str| status.conditions.iter().flatten().find(|condition| condition.type_ == type_);
    if condition("Ready").is_some_and(|ready| ready.status == "True") {
        return None;
    }
    let containers = status.init_container_statuses.iter().chain(&status.container_statuses).flatten();
    let mut waiting = containers.filter_map(|container| container.state.as_ref()?.waiting.as_ref());
    let obstacle = waiting.find_map(|waiting| waiting.message.as_ref().map(|why| (&waiting.reason, why)));
    let obstacle =
        obstacle.or_else(|| condition("PodScheduled").and_then(|it| Some((&it.reason, it.message.as_ref()?))));
    Some(obstacle.map_or("the server is not listening".to_owned(), |(reason, why)| format!("{}: {why}", text(reason))))
}

fn text(field: &Option<String>) -> &str {
    field.as_deref().unwrap_or_default()
}

fn set_condition(
    status: &mut SparkConnectStatus,
    type_: &str,
    holds: bool,
    why: &str,
    message: String,
    now: Timestamp,
) {
    let truth = if holds { "True" } else { "False" };
    let position = status.conditions.iter().position(|condition| condition.type_ == type_);
    let same = position.map(|position| &status.conditions[position]).filter(|old| old.status == truth);
    let condition = Condition {
        type_: type_.to_owned(),
        status: truth.to_owned(),
        reason: why.to_owned(),
        message,
        last_transition_time: same.map_or(Time(now), |old| old.last_transition_time.clone()),
        observed_generation: status.observed_generation,
    };
    match position {
        Some(position) => status.conditions[position] = condition,
        None => status.conditions.push(condition),
    }
}
