//! The state machine: an application, its pods and the time in, the next [`Step`] out. It makes no API call.
//!
//! Two rules make it safe to stop the operator between any two writes:
//! - An attempt's id is derived from the stored status ([`submission_id`]), and the driver pod is created before
//!   the status names it. A driver that the status does not know of yet is therefore recognised and adopted.
//! - An object is deleted only because of what the stored status says, never of what it is about to say.

mod attempt;
mod conditions;
mod events;
mod executors;
mod migration;

use std::time::Duration;

use firesteel_api::{CreatedObject, Engine, Role, SparkApplicationStatus, State};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

pub use attempt::{AttemptRecord, Rejection, rejected, retry_time, submission_id, submitted};
pub use events::{Event, events_between};

use crate::application::Application;
use crate::cure::with_cure;
use crate::pods::{Ending, Phase, PodView, Pods};

/// How long a [`silent_pod`] gets before its events are searched for the reason.
pub const START_PATIENCE: Duration = Duration::from_secs(4);
/// How the error message begins when the driver pod was deleted before it ended.
const DRIVER_NOT_FOUND: &str = "driver pod not found";
/// How long after its grace period a pod may linger before the status reports it.
const TERMINATION_SLACK_SECONDS: i64 = 30;
/// The longest error message, in bytes. It is also the most that Kubernetes keeps of a termination message.
const MAX_ERROR_LENGTH: usize = 4096;

/// How much is kept of applications and their executors.
#[derive(Clone, Debug, clap::Args)]
pub struct Limits {
    /// How many executors that have ended a status lists. The oldest give way. Live ones are always listed.
    #[arg(long, value_name = "N", default_value_t = Limits::default().max_tracked_executor_per_app)]
    pub max_tracked_executor_per_app: usize,
    /// The timeToLiveSeconds of applications that set none. With 0 they stay until they are deleted.
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().default_time_to_live_seconds)]
    pub default_time_to_live_seconds: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_tracked_executor_per_app: 1000, default_time_to_live_seconds: 0 }
    }
}

/// What to do next for one application. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    /// Companions that must go before the action, which takes them off the status.
    pub remove_objects: Vec<CreatedObject>,
    pub action: Option<Action>,
    /// Pods that have no business existing.
    pub delete_pods: Vec<PodView>,
    /// An old driver to delete without waiting for its node.
    pub force_out: Option<PodView>,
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
pub fn next_step(app: &Application, pods: &Pods, limits: &Limits, now: Timestamp) -> Step {
    if app.metadata.deletion_timestamp.is_some() {
        return Step::default();
    }
    if let Some(status) = attempt::adopt(app, pods) {
        return Step { action: Some(Action::Update(Box::new(status))), ..Step::default() };
    }
    let status = app.status.clone();
    let mut decision = Decision { app, pods, limits, now, status, deadline: None, stuck_on: None, force_out: None };
    let remove_objects = decision.release_objects();
    let action = if is_edited(app) {
        decision.restart_for_edit();
        None
    } else {
        // What is released must be off the stored status before the next attempt reuses its names.
        decision.advance().filter(|_| remove_objects.is_empty())
    };
    let Decision { mut status, deadline, stuck_on, force_out, .. } = decision;
    conditions::update(&mut status, stuck_on, now);
    if status.application_state.state != State::New {
        status.observed_generation = app.metadata.generation;
        status.spec_hash.clone_from(&app.spec_hash);
    }
    Step {
        action: action.or_else(|| (status != app.status).then(|| Action::Update(Box::new(status)))),
        remove_objects,
        force_out: force_out.cloned(),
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
        executors().min_by_key(|pod| (pod.created, pod.obstacle.is_none(), &pod.name))
    } else {
        None
    }
}

/// The pod whose events may tell why the application gets nowhere, and since when it has been so.
///
/// That is one which has a node and does not start, or a native driver which has not had a single executor pod.
pub fn silent_pod<'a>(app: &'a Application, pods: &'a Pods) -> Option<(&'a PodView, Timestamp)> {
    if let Some(pod) = awaited_pod(app, pods) {
        return (pod.is_scheduled && pod.obstacle.is_none()).then_some((pod, pod.created));
    }
    let status = &app.status;
    let running = status.conditions.iter().find(|it| it.type_ == "Running" && it.status == "True")?;
    let is_starved = app.spec.as_ref().is_ok_and(|spec| spec.engine() == Engine::Native)
        && status.executor_state.is_empty()
        && pods.of_attempt(Role::Executor, &status.submission_id).next().is_none();
    let driver = current_driver(app, pods).filter(|driver| is_starved && driver.ending.is_none())?;
    Some((driver, running.last_transition_time.as_ref()?.0))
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
    if pod.is_gone || pod.deletion_deadline.is_some() && !pod.is_half_deleted || migration::is_lost_run(app, pods, pod)
    {
        return false;
    }
    if pod.submission_id != app.status.submission_id {
        // From an earlier attempt, or from a deleted application of the same name.
        return pod.owner.is_some();
    }
    let state = app.status.application_state.state;
    let keeps_result = state.has_outcome();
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
    limits: &'a Limits,
    now: Timestamp,
    status: SparkApplicationStatus,
    deadline: Option<Timestamp>,
    /// The reason of the condition `Stuck`.
    stuck_on: Option<&'a str>,
    force_out: Option<&'a PodView>,
}

impl<'a> Decision<'a> {
    /// Takes the companions that the stored state has no use for off the status, and returns them.
    fn release_objects(&mut self) -> Vec<CreatedObject> {
        if migration::is_untouched(self.app) && !self.status.application_state.state.is_new() {
            self.status.created_objects = migration::created_objects(self.app);
        }
        let state = self.status.application_state.state;
        let is_needed = |object: &CreatedObject| state.is_active() || state.has_outcome() && !object.ends_with_run;
        self.status.created_objects.extract_if(.., |object| !is_needed(object)).collect()
    }

    fn advance(&mut self) -> Option<Action> {
        let (app, state) = (self.app, self.status.application_state.state);
        let suspend = app.policy.suspend;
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
                self.status.termination_time.get_or_insert(Time(self.now));
            }
            State::Completed | State::Failed => {
                let ended = self.status.termination_time.get_or_insert(Time(self.now)).0;
                let default = Some(self.limits.default_time_to_live_seconds.into()).filter(|&seconds| seconds > 0);
                let time_to_live = app.policy.time_to_live_seconds.or(default);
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
        executors::update(app, &mut self.status, self.pods, self.limits);
        None
    }

    fn restart_for_edit(&mut self) {
        let status = &mut self.status;
        (status.submission_attempts, status.execution_attempts, status.consecutive_failures) = (0, 0, 0);
        (status.last_submission_attempt_time, status.termination_time) = (None, None);
        match self.status.application_state.state {
            // The next driver is built from the newest spec in any case. Kueue edits and resumes in one write.
            State::Suspending | State::Suspended | State::Resuming | State::PendingRerun | State::Invalidating => {}
            _ if self.app.policy.suspend => self.enter(State::Suspending),
            _ => self.enter(State::Invalidating),
        }
    }

    fn follow_driver(&mut self) {
        let Some(driver) = current_driver(self.app, self.pods) else {
            return self.fail(DRIVER_NOT_FOUND.to_owned());
        };
        if self.status.spark_application_id.is_empty() {
            self.status.spark_application_id.clone_from(&driver.application_id);
        }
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
                match awaited_pod(self.app, self.pods) {
                    Some(pod) => self.wait_for_start(pod),
                    None => self.report_obstacle(driver),
                }
            }
        }
    }

    fn wait_for_start(&mut self, pod: &'a PodView) {
        let PodView { role, name, obstacle, .. } = pod;
        let why = obstacle.as_ref().map(|obstacle| format!(": {}: {}", obstacle.reason, obstacle.message));
        let timeouts = self.app.policy.timeouts;
        let limit = if *role == Role::Driver { timeouts.driver_start_seconds } else { timeouts.executor_start_seconds };
        if let Some(seconds) = limit.filter(|&seconds| self.has_come(later(pod.created, seconds))) {
            self.fail(format!("{role} pod {name} did not start within {seconds} seconds{}", why.unwrap_or_default()));
        } else {
            self.report_obstacle(pod);
        }
    }

    fn report_obstacle(&mut self, pod: &'a PodView) {
        if let Some(cause) = pod.complaint() {
            set_error(self.app, &mut self.status, &cause);
            self.stuck_on = pod.obstacle.as_ref().map(|obstacle| obstacle.reason.as_str());
        }
    }

    fn fail(&mut self, message: String) {
        attempt::record_failure(self.app, &mut self.status, State::Failing, &message, self.now);
    }

    fn enter(&mut self, state: State) {
        self.status.application_state.state = state;
        self.status.application_state.error_message.clear();
        self.stuck_on = None;
    }

    fn end_run(&mut self, state: State) {
        self.enter(state);
        attempt::clear_run(&mut self.status);
    }

    fn retry_is_due(&mut self) -> bool {
        attempt::retry_time(self.app, &self.app.status).is_some_and(|time| self.has_come(time))
    }

    /// Two drivers must never run at once, so one that will not go is reported, and forced out only on request.
    fn old_driver_is_gone(&mut self) -> bool {
        let is_ours = |pod: &PodView| pod.owner.is_some() || pod.submission_id == self.app.status.submission_id;
        let old = self.pods.iter().find(|pod| pod.role == Role::Driver && is_ours(pod) && !pod.is_gone);
        let Some(old) = old else {
            self.status.application_state.error_message.clear();
            return true;
        };
        let Some(deadline) = old.deletion_deadline else { return false };
        let patience = self.app.policy.timeouts.force_removal_seconds.filter(|_| !old.is_held && !old.is_half_deleted);
        if patience.is_some_and(|seconds| self.has_come(later(deadline, seconds))) {
            self.force_out = Some(old);
        } else if self.has_come(later(deadline, TERMINATION_SLACK_SECONDS)) {
            self.stuck_on = Some("DriverNotTerminated");
            let name = &old.name;
            let message = format!(
                "the previous driver pod {name} has not terminated; check its finalizers and its node, \
                 and if the node is lost run: kubectl -n {} delete pod {name} --force",
                self.app.namespace()
            );
            set_error(self.app, &mut self.status, &message);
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

fn set_error(app: &Application, status: &mut SparkApplicationStatus, cause: &str) {
    status.application_state.error_message = with_cure(app, cause, MAX_ERROR_LENGTH);
}
