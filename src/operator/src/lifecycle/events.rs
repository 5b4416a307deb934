//! The events that a change of status gives rise to. Their reasons are Kubeflow's.

use firesteel_api::{ExecutorState, SparkApplicationStatus, State};

use super::DRIVER_NOT_FOUND;

/// An event about an application.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub is_warning: bool,
    pub reason: &'static str,
    pub message: String,
}

impl Event {
    fn normal(reason: &'static str, message: String) -> Self {
        Self { is_warning: false, reason, message }
    }

    /// An event of type `Warning`.
    pub fn warning(reason: &'static str, message: String) -> Self {
        Self { is_warning: true, reason, message }
    }

    /// A warning that a part of the spec has no effect.
    pub fn ignored_field(message: String) -> Self {
        Self::warning("SparkApplicationFieldIgnored", message)
    }
}

/// The events for the application `name` when its status goes from `old` to `new`.
pub fn events_between(name: &str, old: &SparkApplicationStatus, new: &SparkApplicationStatus) -> Vec<Event> {
    let (from, to) = (old.application_state.state, new.application_state.state);
    let error = &new.application_state.error_message;
    let app = |what: &str| format!("SparkApplication {name} {what}");
    let driver = |what: &str| format!("Driver {} {what}", new.driver_info.pod_name);
    let mut events = Vec::new();

    if from == State::New && to != State::New {
        events.push(Event::normal("SparkApplicationAdded", app("was added")));
    }
    let is_new_attempt = old.submission_id != new.submission_id;
    if is_new_attempt && to == State::Submitted {
        events.push(Event::normal("SparkApplicationSubmitted", app("was submitted")));
    } else if is_new_attempt {
        events.push(Event::warning("SparkApplicationSubmissionFailed", app(&format!("was not submitted: {error}"))));
    }
    for (pod, state) in &new.executor_state {
        if old.executor_state.get(pod) != Some(state) {
            events.push(executor_event(pod, *state));
        }
    }
    if to.is_active() && !error.is_empty() && *error != old.application_state.error_message {
        let reason = if to == State::Submitted { "SparkDriverPending" } else { "SparkExecutorPending" };
        events.push(Event::warning(reason, error.clone()));
    }
    events.extend(match to {
        _ if from == to => None,
        State::New | State::Submitted | State::SubmissionFailed => None,
        State::Running => Some(Event::normal("SparkDriverRunning", driver("is running"))),
        State::Unknown => Some(Event::warning("SparkDriverUnknown", driver("is in an unknown state"))),
        State::Succeeding => Some(Event::normal("SparkDriverCompleted", driver("completed"))),
        State::Failing if error.starts_with(DRIVER_NOT_FOUND) => {
            Some(Event::warning("SparkDriverNotFound", driver("was not found")))
        }
        State::Failing => Some(Event::warning("SparkDriverFailed", driver(&format!("failed: {error}")))),
        State::Completed => Some(Event::normal("SparkApplicationCompleted", app("completed"))),
        State::Failed => Some(Event::warning("SparkApplicationFailed", app(&format!("failed: {error}")))),
        State::Invalidating => Some(Event::normal("SparkApplicationSpecUpdated", app("was edited and restarts"))),
        State::PendingRerun => Some(Event::normal("SparkApplicationPendingRerun", app("will run again"))),
        State::Suspending => Some(Event::normal("SparkApplicationSuspending", app("is being suspended"))),
        State::Suspended => Some(Event::normal("SparkApplicationSuspended", app("is suspended"))),
        State::Resuming => Some(Event::normal("SparkApplicationResuming", app("is resuming"))),
    });
    events
}

fn executor_event(pod: &str, state: ExecutorState) -> Event {
    let executor = |what: &str| format!("Executor {pod} {what}");
    match state {
        ExecutorState::Pending => Event::normal("SparkExecutorPending", executor("is pending")),
        ExecutorState::Running => Event::normal("SparkExecutorRunning", executor("is running")),
        ExecutorState::Completed => Event::normal("SparkExecutorCompleted", executor("completed")),
        ExecutorState::Failed => Event::warning("SparkExecutorFailed", executor("failed")),
        // No warning, because executors pass through this state as a healthy run ends.
        ExecutorState::Unknown => Event::normal("SparkExecutorUnknown", executor("is gone or out of reach")),
    }
}
