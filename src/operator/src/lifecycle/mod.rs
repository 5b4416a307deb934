//! The state machine: an application, its pods and the time in, the next [`Step`] out. It makes no API call.
//!
//! Two rules make it safe to stop the operator between any two writes:
//! - An attempt's id is derived from the stored status ([`submission_id`]), and the driver pod is created before
//!   the status names it. A driver that the status does not know of yet is therefore recognised and adopted.
//! - A pod is deleted only because of what the stored status says, never of what it is about to say.

mod attempt;
mod events;
mod executors;

use std::time::Duration;

use firesteel_api::{Role, SparkApplicationStatus, State};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

pub use attempt::{Rejection, rejected, submission_id, submitted};
pub use events::{Event, events_between};
pub use executors::MAX_FINISHED_EXECUTORS;

use crate::application::Application;
use crate::pods::{Ending, Phase, PodView, Pods};

/// How the error message begins when the driver pod was deleted before it ended.
const DRIVER_NOT_FOUND: &str = "driver pod not found";
/// How long after its grace period a pod may linger before the status reports it.
const TERMINATION_SLACK_SECONDS: i64 = 30;
/// The longest error message, in bytes. It is also the most that Kubernetes keeps of a termination message.
const MAX_ERROR_LENGTH: usize = 4096;

/// What to do next for one application. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub action: Option<Action>,
    /// Pods that have no business existing.
    pub delete_pods: Vec<PodView>,
    /// When to look again even if nothing changes.
    pub recheck_after: Option<Duration>,
}

/// The one write that moves an application on.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Replace the status.
    Update(Box<SparkApplicationStatus>),
    /// Create the driver of the attempt with this id, then record [`submitted`] or [`rejected`].
    Submit(String),
    /// Delete the application, whose time to live is over.
    Expire,
}

/// Decides what to do next.
pub fn next_step(app: &Application, pods: &Pods, now: Timestamp) -> Step {
    if app.metadata.deletion_timestamp.is_some() {
        return Step::default();
    }
    if let Some(status) = attempt::adopt(app, pods) {
        return Step { action: Some(Action::Update(Box::new(status))), ..Step::default() };
    }
    let mut decision = Decision { app, pods, now, status: app.status.clone(), deadline: None };
    let action = if is_edited(app) {
        decision.restart_for_edit();
        None
    } else {
        decision.advance()
    };
    let Decision { mut status, deadline, .. } = decision;
    if status.application_state.state != State::New {
        status.observed_generation = app.metadata.generation;
        status.spec_hash.clone_from(&app.spec_hash);
    }
    Step {
        action: action.or_else(|| (status != app.status).then(|| Action::Update(Box::new(status)))),
        delete_pods: pods.iter().filter(|pod| is_unwanted(app, pods, pod)).cloned().collect(),
        recheck_after: deadline.map(|deadline| deadline.duration_since(now).unsigned_abs()),
    }
}

/// The driver pod of the attempt that the status describes.
pub fn current_driver<'a>(app: &'a Application, pods: &'a Pods) -> Option<&'a PodView> {
    pods.of_attempt(Role::Driver, &app.status.submission_id).find(|pod| pod.name == app.status.driver_info.pod_name)
}

/// The pod that the application is waiting on: its driver, or an executor while it has none that runs.
pub fn awaited_pod<'a>(app: &'a Application, pods: &'a Pods) -> Option<&'a PodView> {
    let driver = current_driver(app, pods)
        .filter(|pod| app.status.application_state.state.is_active() && pod.ending.is_none())?;
    if driver.is_pending() {
        return Some(driver);
    }
    let executors = || pods.of_attempt(Role::Executor, &driver.submission_id).filter(|pod| pod.ending.is_none());
    if executors().all(PodView::is_pending) {
        executors().min_by_key(|pod| (pod.obstacle.is_none(), &pod.name))
    } else {
        None
    }
}

/// Whether a pod that is gone can no longer change the status. This holds only when [`next_step`] has no action.
pub fn is_accounted_for(app: &Application, pod: &PodView) -> bool {
    let state = app.status.executor_state.get(&pod.name);
    pod.submission_id != app.status.submission_id || state.is_none_or(|state| state.is_final())
}

fn is_edited(app: &Application) -> bool {
    let status = &app.status;
    // The generation is compared too, because a new default in the schema changes the hash of an untouched spec.
    !status.spec_hash.is_empty()
        && status.spec_hash != app.spec_hash
        && status.observed_generation != app.metadata.generation
}

fn is_unwanted(app: &Application, pods: &Pods, pod: &PodView) -> bool {
    if pod.is_gone || pod.deletion_deadline.is_some() && !pod.is_half_deleted {
        return false;
    }
    if pod.submission_id != app.status.submission_id {
        // From an earlier attempt, or from a deleted application of the same name.
        return pod.owner.is_some();
    }
    let state = app.status.application_state.state;
    let keeps_result = matches!(state, State::Succeeding | State::Failing | State::Completed | State::Failed);
    match pod.role {
        _ if state.is_active() => false,
        // A driver that never started has no log to keep, and must not start after it was given up on.
        Role::Driver => !keeps_result || pod.ending.is_none(),
        Role::Executor => {
            let may_replace_it = pods
                .of_attempt(Role::Driver, &pod.submission_id)
                .any(|driver| !driver.is_gone && matches!(driver.ending, None | Some(Ending::Deleted)));
            !(may_replace_it || keeps_result && executors::are_kept(app))
        }
    }
}

struct Decision<'a> {
    app: &'a Application,
    pods: &'a Pods,
    now: Timestamp,
    status: SparkApplicationStatus,
    deadline: Option<Timestamp>,
}

impl Decision<'_> {
    fn advance(&mut self) -> Option<Action> {
        let (app, state) = (self.app, self.status.application_state.state);
        let suspend = self.wants_suspension();
        match state {
            State::Submitted | State::Running | State::Unknown => {
                self.follow_driver();
                // A result that is already in is worth more than a suspension.
                if suspend && self.status.application_state.state.is_active() {
                    self.enter(State::Suspending);
                }
            }
            State::Succeeding if !attempt::reruns_after_success(app) => self.enter(State::Completed),
            State::Failing | State::SubmissionFailed if attempt::retry_time(app, &app.status).is_none() => {
                self.status.application_state.state = State::Failed;
            }
            State::Completed | State::Failed => {
                let ended = self.status.termination_time.get_or_insert(Time(self.now)).0;
                let time_to_live = app.spec.as_ref().ok().and_then(|spec| spec.time_to_live_seconds);
                if time_to_live.is_some_and(|seconds| self.has_come(later(ended, seconds))) {
                    return Some(Action::Expire);
                }
            }
            State::Suspending => self.end_run(State::Suspended),
            State::Suspended => {
                if self.old_driver_is_gone() && !suspend {
                    self.enter(State::Resuming);
                }
            }
            _ if suspend => self.enter(State::Suspending),
            State::Succeeding | State::Invalidating => self.end_run(State::PendingRerun),
            State::Failing => {
                if self.retry_is_due() {
                    self.end_run(State::PendingRerun);
                }
            }
            State::New | State::PendingRerun | State::Resuming | State::SubmissionFailed => {
                if (state != State::SubmissionFailed || self.retry_is_due()) && self.old_driver_is_gone() {
                    return Some(Action::Submit(submission_id(app, &app.spec_hash)));
                }
            }
        }
        executors::update(&mut self.status, self.pods);
        None
    }

    fn restart_for_edit(&mut self) {
        let status = &mut self.status;
        (status.submission_attempts, status.execution_attempts, status.consecutive_failures) = (0, 0, 0);
        (status.last_submission_attempt_time, status.termination_time) = (None, None);
        match self.status.application_state.state {
            // The next driver is built from the newest spec in any case. Kueue edits and resumes in one write.
            State::Suspending | State::Suspended | State::Resuming | State::PendingRerun | State::Invalidating => {}
            _ if self.wants_suspension() => self.enter(State::Suspending),
            _ => self.enter(State::Invalidating),
        }
    }

    fn follow_driver(&mut self) {
        let Some(driver) = current_driver(self.app, self.pods) else {
            return self.fail(DRIVER_NOT_FOUND.to_owned());
        };
        match (&driver.ending, &driver.obstacle) {
            (Some(Ending::Succeeded), _) => {
                self.enter(State::Succeeding);
                self.status.termination_time = Some(Time(self.now));
                self.status.consecutive_failures = 0;
            }
            (Some(Ending::Failed(how)), _) => self.fail(format!("driver {how}")),
            (Some(Ending::Deleted), _) => self.fail(format!("{DRIVER_NOT_FOUND}: it was deleted before it finished")),
            (None, Some(obstacle)) if obstacle.is_fatal() => {
                self.fail(format!("driver pod cannot start: {}: {}", obstacle.reason, obstacle.message));
            }
            (None, _) => {
                self.enter(match driver.phase {
                    Phase::Pending => State::Submitted,
                    Phase::Running => State::Running,
                    Phase::Unknown => State::Unknown,
                });
                if let Some(PodView { role, name, obstacle: Some(obstacle), .. }) = awaited_pod(self.app, self.pods) {
                    let message = format!("{role} pod {name} is pending: {}: {}", obstacle.reason, obstacle.message);
                    set_error(&mut self.status, message);
                }
            }
        }
    }

    fn fail(&mut self, message: String) {
        attempt::record_failure(&mut self.status, State::Failing, message, self.now);
    }

    fn enter(&mut self, state: State) {
        self.status.application_state.state = state;
        self.status.application_state.error_message.clear();
    }

    fn end_run(&mut self, state: State) {
        self.enter(state);
        attempt::clear_run(&mut self.status);
    }

    fn wants_suspension(&self) -> bool {
        self.app.spec.as_ref().is_ok_and(|spec| spec.suspend == Some(true))
    }

    fn retry_is_due(&mut self) -> bool {
        attempt::retry_time(self.app, &self.app.status).is_some_and(|time| self.has_come(time))
    }

    /// Two drivers must never run at once, so one that will not go is reported and not forced out.
    fn old_driver_is_gone(&mut self) -> bool {
        let old = self.pods.iter().find(|pod| pod.role == Role::Driver && pod.owner.is_some() && !pod.is_gone);
        let Some(old) = old else {
            self.status.application_state.error_message.clear();
            return true;
        };
        if old.deletion_deadline.is_some_and(|deadline| self.has_come(later(deadline, TERMINATION_SLACK_SECONDS))) {
            let name = &old.name;
            let message = format!(
                "the previous driver pod {name} has not terminated; check its finalizers and its node, \
                 and if the node is lost run: kubectl -n {} delete pod {name} --force",
                self.app.namespace()
            );
            set_error(&mut self.status, message);
        }
        false
    }

    /// Whether it is `time` yet. If not, the step asks to be looked at again then.
    fn has_come(&mut self, time: Timestamp) -> bool {
        if time > self.now {
            self.deadline = Some(self.deadline.map_or(time, |deadline| deadline.min(time)));
        }
        time <= self.now
    }
}

fn later(time: Timestamp, seconds: i64) -> Timestamp {
    time.checked_add(SignedDuration::from_secs(seconds.max(0))).unwrap_or(Timestamp::MAX)
}

fn set_error(status: &mut SparkApplicationStatus, mut message: String) {
    message.truncate(message.floor_char_boundary(MAX_ERROR_LENGTH));
    status.application_state.error_message = message;
}
