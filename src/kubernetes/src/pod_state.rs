//! What an executor's pod says of it.

use firesteel_api::names::EXECUTOR_CONTAINER;
use k8s_openapi::api::core::v1::{ContainerStateTerminated, ContainerStatus, Pod, PodCondition, PodStatus};

/// Reasons for a waiting container that no retry by the kubelet can change.
const HOPELESS: [&str; 2] = ["InvalidImageName", "ErrImageNeverPull"];
/// Reasons for a waiting container that are a normal part of starting.
const HARMLESS: [&str; 2] = ["ContainerCreating", "PodInitializing"];
/// The kubelet can put two kilobytes of log in a termination message. The cause is at the end.
const MAX_MESSAGE_BYTES: usize = 600;

/// The state of an executor's pod. Each text is a clause about the executor, such as "its pod was deleted".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PodState {
    /// On its way, as far as anybody can tell.
    Starting,
    /// It has been given a node, which has said nothing of it yet.
    Assigned,
    /// No node has room for it yet.
    Unschedulable(String),
    /// The kubelet cannot start a container, and keeps trying.
    Blocked(String),
    /// The executor's container runs.
    Running,
    /// The executor has exited with code 0.
    Succeeded,
    /// It has ended otherwise, or can never start.
    Ended { reason: String, blame: Blame },
    /// Somebody has deleted it, and the executor has its grace period left.
    Terminating(String),
    /// Somebody has deleted it, and it has ended or is about to be killed.
    Deleted(String),
}

/// Who is charged with the end of an executor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// The cluster took it away.
    Nobody,
    /// It counts toward `spark.executor.maxNumFailures`, but its tasks are not charged.
    Executor,
    /// It counts, and each task that it ran is charged a failure too.
    Tasks,
}

impl PodState {
    /// Reads the state from the executor's own container first, because sidecars keep a pod's phase at `Running`.
    pub fn of(pod: &Pod) -> Self {
        let no_status = PodStatus::default();
        let status = pod.status.as_ref().unwrap_or(&no_status);
        let is_running = executor(status).and_then(|it| it.state.as_ref()).is_some_and(|it| it.running.is_some());
        if pod.metadata.deletion_timestamp.is_some() {
            let has_grace = is_running && pod.metadata.deletion_grace_period_seconds.is_some_and(|seconds| seconds > 0);
            return if has_grace { Self::Terminating(deletion(pod)) } else { Self::deleted(pod) };
        }
        if let Some(ended) = ended(status) {
            return ended;
        }
        let waiting = containers(status).filter_map(|container| {
            let waiting = container.state.as_ref()?.waiting.as_ref()?;
            let reason = waiting.reason.as_deref().filter(|reason| !HARMLESS.contains(reason))?;
            Some((
                reason,
                format!("container {} cannot start{}", container.name, details(&waiting.reason, &waiting.message)),
            ))
        });
        match waiting.max_by_key(|(reason, _)| HOPELESS.contains(reason)) {
            Some((reason, text)) if HOPELESS.contains(&reason) => Self::Ended { reason: text, blame: Blame::Executor },
            _ if is_running => Self::Running,
            Some((_, text)) => Self::Blocked(text),
            None if node_of(pod).is_some() && status.start_time.is_none() => Self::Assigned,
            None => condition(status, "PodScheduled", "False").map_or(Self::Starting, |why| {
                Self::Unschedulable(format!("its pod is not scheduled{}", details(&why.reason, &why.message)))
            }),
        }
    }

    /// The state of a pod that is being deleted, or has been.
    pub fn deleted(pod: &Pod) -> Self {
        Self::Deleted(deletion(pod))
    }
}

fn deletion(pod: &Pod) -> String {
    let why = pod.status.as_ref().and_then(disruption).map(|why| details(&why.reason, &why.message));
    format!("its pod was deleted{}", why.unwrap_or_default())
}

pub(crate) fn node_of(pod: &Pod) -> Option<&str> {
    pod.spec.as_ref()?.node_name.as_deref()
}

/// Whether the node has failed to pull the executor's image.
pub(crate) fn cannot_pull_image(pod: &Pod) -> bool {
    let reason = || executor(pod.status.as_ref()?)?.state.as_ref()?.waiting.as_ref()?.reason.as_deref();
    matches!(reason(), Some("ErrImagePull" | "ImagePullBackOff"))
}

fn ended(status: &PodStatus) -> Option<PodState> {
    let pod_has_ended = matches!(status.phase.as_deref(), Some("Failed" | "Succeeded"));
    let own_exit = executor(status).and_then(exit);
    // Init containers that are sidecars are restarted, so their exits mean nothing while the pod lives.
    let others =
        status.container_statuses.iter().chain(status.init_container_statuses.iter().filter(|_| pod_has_ended));
    let other_failure = others.flatten().filter_map(exit).find(|(_, exit)| exit.exit_code != 0);
    let container_exit = own_exit.or(other_failure);
    if !pod_has_ended && container_exit.is_none() {
        return None;
    }
    let evicted = status.reason.as_deref() == Some("Evicted");
    let (reason, blame) = match (disruption(status), container_exit) {
        // The node ran short. That may be this application's doing, so it must not go on for ever.
        (Some(why), _) if evicted => (format!("its pod was evicted{}", details(&None, &why.message)), Blame::Executor),
        (Some(why), _) => (format!("its pod was stopped{}", details(&why.reason, &why.message)), Blame::Nobody),
        // An eviction that is no disruption is for going over the pod's own limit on storage.
        _ if evicted => (format!("its pod was evicted{}", details(&None, &status.message)), Blame::Tasks),
        (None, Some((_, exit))) if exit.exit_code == 0 && exit.reason.as_deref() != Some("OOMKilled") => {
            return Some(PodState::Succeeded);
        }
        (None, Some((name, exit))) => {
            (describe_exit(name, exit), if name == EXECUTOR_CONTAINER { Blame::Tasks } else { Blame::Executor })
        }
        (None, None) => (format!("its pod ended{}", details(&status.reason, &status.message)), Blame::Executor),
    };
    Some(PodState::Ended { reason, blame })
}

fn describe_exit(container: &str, exit: &ContainerStateTerminated) -> String {
    let subject = if container == EXECUTOR_CONTAINER { "it".to_owned() } else { format!("container {container}") };
    let code = exit.exit_code;
    if exit.reason.as_deref() == Some("OOMKilled") {
        let advice = if container == EXECUTOR_CONTAINER { "; raise spark.executor.memoryOverhead" } else { "" };
        return format!("{subject} ran out of memory (OOMKilled, exit code {code}){advice}");
    }
    let reason = exit.reason.clone().filter(|reason| reason != "Error" && reason != "Completed");
    format!("{subject} exited with code {code}{}", details(&reason, &exit.message))
}

/// ` (Reason): message`, on one line, with whichever parts there are.
fn details(reason: &Option<String>, message: &Option<String>) -> String {
    let mut text = reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    let message = message.as_deref().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    let start = message.ceil_char_boundary(message.len().saturating_sub(MAX_MESSAGE_BYTES));
    if !message.is_empty() {
        text += if start > 0 { ": ..." } else { ": " };
        text += &message[start..];
    }
    text
}

fn containers(status: &PodStatus) -> impl Iterator<Item = &ContainerStatus> {
    status.init_container_statuses.iter().chain(&status.container_statuses).flatten()
}

fn executor(status: &PodStatus) -> Option<&ContainerStatus> {
    containers(status).find(|container| container.name == EXECUTOR_CONTAINER)
}

fn exit(container: &ContainerStatus) -> Option<(&str, &ContainerStateTerminated)> {
    Some((&container.name, container.state.as_ref()?.terminated.as_ref()?))
}

fn disruption(status: &PodStatus) -> Option<&PodCondition> {
    condition(status, "DisruptionTarget", "True")
}

fn condition<'a>(status: &'a PodStatus, kind: &str, value: &str) -> Option<&'a PodCondition> {
    status.conditions.iter().flatten().find(|condition| condition.type_ == kind && condition.status == value)
}
