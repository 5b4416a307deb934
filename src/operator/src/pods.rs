//! What the controller knows of an application's pods.
//!
//! A pod can be created, run and be deleted between two reconciles, and how it ended depends on the order of
//! events. So each watch event is folded into a [`PodView`], which outlives its pod until the status has it.

use std::collections::BTreeMap;

use firesteel_api::{Role, SparkApplication, labels, names};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::{ContainerStateTerminated, ContainerStatus, Event, Pod, PodStatus};
use kube::{Resource, ResourceExt};

/// The parts of a driver or executor pod that decisions depend on.
#[derive(Clone, Debug, PartialEq)]
pub struct PodView {
    pub name: String,
    pub uid: String,
    pub role: Role,
    pub submission_id: String,
    pub application_id: String,
    /// Empty on a driver that Kubeflow's operator submitted.
    pub spec_hash: String,
    /// A driver's [`AttemptRecord`](crate::lifecycle::AttemptRecord), as text.
    pub record: String,
    /// The uid of the `SparkApplication` that owns the pod.
    pub owner: Option<String>,
    pub created: Timestamp,
    pub phase: Phase,
    /// Whether the pod has been given a node.
    pub is_scheduled: bool,
    /// What keeps a pending pod from starting, or a running driver from creating executors.
    pub obstacle: Option<Obstacle>,
    /// How Spark's container ended. The first ending that is seen stands.
    pub ending: Option<Ending>,
    /// When the grace period of the pod's deletion runs out.
    pub deletion_deadline: Option<Timestamp>,
    /// Whether the pod is due for removal with nothing to wait for. The API server marks a pod and then removes it,
    /// and leaves it so if its client dies in between.
    pub is_half_deleted: bool,
    /// Whether only finalizers keep a deleted pod, so that force would not help.
    pub is_held: bool,
    /// Whether the pod no longer exists.
    pub is_gone: bool,
    /// Whether the driver started another executor after this one was deleted.
    pub is_replaced: bool,
}

/// How far a pod that has not ended has come.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Phase {
    Pending,
    Running,
    Unknown,
}

/// Why a pod has not started.
#[derive(Clone, Debug, PartialEq)]
pub struct Obstacle {
    pub reason: String,
    pub message: String,
}

impl Obstacle {
    /// Whether waiting cannot help. A missing volume may yet be created, and a registry may come back.
    pub fn is_fatal(&self) -> bool {
        matches!(self.reason.as_str(), "InvalidImageName" | "ErrImageNeverPull")
    }
}

/// How a pod's work came to an end.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Succeeded,
    /// The text follows the role's name: "driver" and "container failed with...".
    Failed(String),
    /// The pod was deleted first. Whatever its container then exits with says nothing about its work.
    Deleted,
}

impl PodView {
    /// The view of `pod`, unless it is neither a driver nor an executor.
    pub fn of(pod: &Pod) -> Option<Self> {
        let label = |key| pod.labels().get(key).cloned().unwrap_or_default();
        let annotation = |key| pod.annotations().get(key).cloned().unwrap_or_default();
        let role = match label(labels::SPARK_ROLE).as_str() {
            labels::ROLE_DRIVER => Role::Driver,
            labels::ROLE_EXECUTOR => Role::Executor,
            _ => return None,
        };
        let no_status = PodStatus::default();
        let status = pod.status.as_ref().unwrap_or(&no_status);
        let phase = match status.phase.as_deref() {
            None | Some("Pending") => Phase::Pending,
            Some("Unknown") => Phase::Unknown,
            Some(_) => Phase::Running,
        };
        let owner = pod.owner_references().iter().find(|owner| owner.kind == SparkApplication::kind(&()));
        let has_no_grace = pod.metadata.deletion_grace_period_seconds == Some(0);
        Some(Self {
            name: pod.name_any(),
            uid: pod.uid()?,
            role,
            submission_id: label(labels::SUBMISSION_ID),
            application_id: label(labels::SPARK_APP_SELECTOR),
            spec_hash: annotation(labels::SPEC_HASH),
            record: annotation(labels::ATTEMPT_RECORD),
            owner: owner.map(|owner| owner.uid.clone()),
            created: pod.creation_timestamp().map(|time| time.0).unwrap_or_default(),
            phase,
            is_scheduled: pod.spec.as_ref().is_some_and(|spec| spec.node_name.is_some()),
            obstacle: if phase == Phase::Pending { obstacle(status) } else { None },
            ending: ending(pod, status, role),
            deletion_deadline: pod.metadata.deletion_timestamp.as_ref().map(|time| time.0),
            is_half_deleted: has_no_grace && pod.finalizers().is_empty(),
            is_held: has_no_grace && !pod.finalizers().is_empty(),
            is_gone: false,
            is_replaced: false,
        })
    }

    /// Whether the pod exists and has yet to start.
    pub fn is_pending(&self) -> bool {
        self.phase == Phase::Pending && self.ending.is_none()
    }

    /// This pod, with the latest of `warnings` about it as its obstacle. Those of an earlier phase do not count.
    pub fn explained_by<'a>(&self, warnings: impl IntoIterator<Item = &'a Event>) -> Self {
        let is_current = |event: &&Event| match event.reason.as_deref() {
            _ if event.involved_object.uid.as_ref() != Some(&self.uid) => false,
            Some(names::FAILED_CREATE) => !self.is_pending(),
            reason => self.is_pending() && reason != Some("FailedScheduling"),
        };
        let latest = warnings.into_iter().filter(is_current).max_by_key(|event| &event.metadata.creation_timestamp);
        let obstacle =
            |event: &Event| Some(Obstacle { reason: event.reason.clone()?, message: event.message.clone()? });
        Self { obstacle: latest.and_then(obstacle), ..self.clone() }
    }

    /// The pod's obstacle, as an error message.
    pub fn complaint(&self) -> Option<String> {
        let (Self { role, name, .. }, Obstacle { reason, message }) = (self, self.obstacle.as_ref()?);
        Some(match self.phase {
            Phase::Pending => format!("{role} pod {name} is pending: {reason}: {message}"),
            _ => format!("{role} pod {name} {message}"),
        })
    }
}

/// The name and the status of the container that runs Spark.
pub fn main_container(pod: &Pod, role: Role) -> (&str, Option<&ContainerStatus>) {
    // A template can give Spark's container another name, and Spark then puts it first.
    let containers = pod.spec.as_ref().map_or(&[][..], |spec| &spec.containers);
    let first = containers.first().filter(|_| containers.iter().all(|container| container.name != role.container()));
    let name = first.map_or(role.container(), |container| &container.name);
    let mut statuses = pod.status.iter().flat_map(|status| &status.container_statuses).flatten();
    (name, statuses.find(|container| container.name == name))
}

/// How the container that runs Spark exited, if it has.
pub fn main_exit(pod: &Pod, role: Role) -> Option<&ContainerStateTerminated> {
    main_container(pod, role).1.and_then(termination)
}

fn ending(pod: &Pod, status: &PodStatus, role: Role) -> Option<Ending> {
    let exit = main_exit(pod, role);
    if let Some(deadline) = &pod.metadata.deletion_timestamp {
        let grace = SignedDuration::from_secs(pod.metadata.deletion_grace_period_seconds.unwrap_or(0));
        let requested = deadline.0.checked_sub(grace).unwrap_or(Timestamp::MIN);
        if exit.and_then(|exit| exit.finished_at.as_ref()).is_none_or(|finished| finished.0 >= requested) {
            // An executor's deletion is usually its driver's doing, but not when the pod was evicted or preempted.
            let disruption = disruption(status).filter(|_| role == Role::Executor);
            return Some(
                disruption.map_or(Ending::Deleted, |reason| Ending::Failed(format!("pod was disrupted: {reason}"))),
            );
        }
    }
    let has_failed = status.phase.as_deref() == Some("Failed");
    // Only the pod's own reason tells an eviction from an ordinary exit.
    if has_failed && let Some(reason) = &status.reason {
        return Some(Ending::Failed(with_detail(format!("pod failed with Reason: {reason}"), &status.message)));
    }
    match exit {
        Some(exit) if exit.exit_code == 0 => Some(Ending::Succeeded),
        Some(exit) => Some(Ending::Failed(failure("container", exit))),
        None if status.phase.as_deref() == Some("Succeeded") => Some(Ending::Succeeded),
        None if has_failed => {
            let failed_init = status.init_container_statuses.iter().flatten().find_map(|container| {
                let exit = termination(container).filter(|exit| exit.exit_code != 0)?;
                Some(failure(&format!("init container {}", container.name), exit))
            });
            let missing = || with_detail("container status missing".to_owned(), &status.message);
            Some(Ending::Failed(failed_init.unwrap_or_else(missing)))
        }
        None => None,
    }
}

fn disruption(status: &PodStatus) -> Option<&str> {
    let target = status.conditions.iter().flatten().find(|condition| condition.type_ == "DisruptionTarget")?;
    (target.status == "True").then(|| target.reason.as_deref().unwrap_or_default())
}

fn termination(container: &ContainerStatus) -> Option<&ContainerStateTerminated> {
    container.state.as_ref()?.terminated.as_ref()
}

fn failure(container: &str, exit: &ContainerStateTerminated) -> String {
    let reason = exit.reason.as_deref().unwrap_or("Error");
    with_detail(format!("{container} failed with ExitCode: {}, Reason: {reason}", exit.exit_code), &exit.message)
}

fn with_detail(summary: String, detail: &Option<String>) -> String {
    match detail.as_deref().map(str::trim) {
        None | Some("") => summary,
        Some(detail) => format!("{summary}: {detail}"),
    }
}

fn obstacle(status: &PodStatus) -> Option<Obstacle> {
    let mut containers = status.init_container_statuses.iter().chain(&status.container_statuses).flatten();
    let waiting = containers.find_map(|container| {
        let waiting = container.state.as_ref()?.waiting.as_ref()?;
        let reason = waiting.reason.as_ref().filter(|&r| r != "ContainerCreating" && r != "PodInitializing")?;
        Some((reason, &waiting.message))
    });
    let (reason, message) = waiting.or_else(|| {
        let scheduled = status.conditions.iter().flatten().find(|condition| condition.type_ == "PodScheduled")?;
        (scheduled.status == "False").then_some((scheduled.reason.as_ref()?, &scheduled.message))
    })?;
    Some(Obstacle { reason: reason.clone(), message: message.clone().unwrap_or_default() })
}

/// The pods that carry one application's name, including those that are gone but not yet accounted for.
#[derive(Clone, Debug, Default)]
pub struct Pods {
    /// Boxed, because a map takes room for eleven entries and most applications have one pod.
    by_uid: BTreeMap<String, Box<PodView>>,
}

impl Pods {
    /// Takes in a pod that was created or has changed.
    pub fn observe(&mut self, mut pod: PodView) {
        if let Some(earlier) = self.by_uid.remove(&pod.uid) {
            pod.ending = earlier.ending.or(pod.ending);
            pod.is_replaced = earlier.is_replaced;
        } else if pod.role == Role::Executor && pod.ending.is_none() {
            for other in self.by_uid.values_mut() {
                other.is_replaced |= other.ending == Some(Ending::Deleted) && other.submission_id == pod.submission_id;
            }
        }
        self.by_uid.insert(pod.uid.clone(), Box::new(pod));
    }

    /// Notes that the pods for which `is_gone` holds no longer exist.
    pub fn mark_gone(&mut self, is_gone: impl Fn(&PodView) -> bool) {
        for pod in self.by_uid.values_mut().filter(|pod| is_gone(pod)) {
            pod.is_gone = true;
            pod.ending.get_or_insert(Ending::Deleted);
        }
    }

    /// Drops the pods that are gone and for which `is_accounted_for` holds.
    pub fn forget(&mut self, is_accounted_for: impl Fn(&PodView) -> bool) {
        self.by_uid.retain(|_, pod| !(pod.is_gone && is_accounted_for(pod)));
    }

    /// The pod with this uid.
    pub fn get(&self, uid: &str) -> Option<&PodView> {
        self.by_uid.get(uid).map(AsRef::as_ref)
    }

    /// Every pod, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = &PodView> {
        self.by_uid.values().map(AsRef::as_ref)
    }

    /// The pods of one role in one attempt.
    pub fn of_attempt<'a>(&'a self, role: Role, submission_id: &'a str) -> impl Iterator<Item = &'a PodView> {
        self.iter().filter(move |pod| pod.role == role && pod.submission_id == submission_id)
    }

    /// Whether nothing is known of any pod.
    pub fn is_empty(&self) -> bool {
        self.by_uid.is_empty()
    }
}
