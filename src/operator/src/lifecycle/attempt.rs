//! Attempts: their ids, how their outcome is recorded, and when another follows.

use firesteel_api::{
    ApplicationState, CreatedObject, DriverInfo, RestartPolicyType, Role, SparkApplicationStatus, State, labels,
};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{conditions, later, migration, set_error};
use crate::application::Application;
use crate::pods::{PodView, Pods};

const DEFAULT_RETRY_INTERVAL_SECONDS: i64 = 5;
/// Where the delay between attempts stops growing. A run that lasts this long also resets it.
const MAX_RETRY_DELAY_SECONDS: i64 = 300;

/// Why an attempt gave no driver pod.
#[derive(Clone, Debug, PartialEq)]
pub enum Rejection {
    /// The spec cannot run, so no restart policy applies.
    InvalidSpec(String),
    /// The cluster would not have the pod. It may later, for instance when a quota has room.
    Refused(String),
}

/// What was created for a driver. Its pod carries this, so that an operator which finds the pod knows it too.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AttemptRecord {
    pub driver_info: DriverInfo,
    pub created_objects: Vec<CreatedObject>,
}

impl AttemptRecord {
    /// The driver pod's annotation, unless there is nothing to record.
    pub fn annotation(&self) -> Option<(String, String)> {
        (*self != Self::default()).then(|| (labels::ATTEMPT_RECORD.to_owned(), serde_json::json!(self).to_string()))
    }
}

/// The id of the attempt that follows the one in the status, if it is built from the spec with `spec_hash`.
pub fn submission_id(app: &Application, spec_hash: &str) -> String {
    let digest = Sha256::digest(format!("{}/{}/{spec_hash}", app.uid(), app.status.submission_id));
    uuid::Builder::from_custom_bytes(std::array::from_fn(|index| digest[index])).into_uuid().to_string()
}

/// The status that records a driver which was created but is not in the stored status.
pub(super) fn adopt(app: &Application, pods: &Pods) -> Option<SparkApplicationStatus> {
    let is_next = |pod: &&PodView| pod.role == Role::Driver && pod.submission_id == submission_id(app, &pod.spec_hash);
    let kubeflows = || pods.iter().find(|pod| migration::is_unrecorded_driver(app, pod));
    pods.iter().find(is_next).or_else(kubeflows).map(|driver| submitted(app, driver))
}

/// The status once `driver` has been created.
pub fn submitted(app: &Application, driver: &PodView) -> SparkApplicationStatus {
    let mut status = begin(app, &driver.submission_id, driver.created);
    status.application_state = ApplicationState { state: State::Submitted, error_message: String::new() };
    status.execution_attempts = status.execution_attempts.saturating_add(1);
    status.spark_application_id.clone_from(&driver.application_id);
    let AttemptRecord { driver_info, created_objects } = serde_json::from_str(&driver.record).unwrap_or_default();
    status.driver_info = DriverInfo { pod_name: driver.name.clone(), ..driver_info };
    status.created_objects = created_objects;
    conditions::update(&mut status, None, driver.created);
    if driver.spec_hash != app.spec_hash && !driver.spec_hash.is_empty() {
        // The spec was edited after the pod was built, which the next step must notice.
        status.spec_hash.clone_from(&driver.spec_hash);
        status.observed_generation = None;
    }
    status
}

/// The status once the attempt with this id has given no driver pod.
pub fn rejected(app: &Application, id: &str, rejection: Rejection, now: Timestamp) -> SparkApplicationStatus {
    let mut status = begin(app, id, now);
    let (state, message) = match rejection {
        Rejection::InvalidSpec(message) => (State::Failed, message),
        Rejection::Refused(message) => (State::SubmissionFailed, message),
    };
    record_failure(app, &mut status, state, &message, now);
    // Airflow reads the error only from FAILED, and looks for a pod in SUBMISSION_FAILED.
    if retry_time(app, &status).is_none() {
        status.application_state.state = State::Failed;
    }
    conditions::update(&mut status, None, now);
    status
}

fn begin(app: &Application, id: &str, time: Timestamp) -> SparkApplicationStatus {
    let mut status = app.status.clone();
    clear_run(&mut status);
    status.submission_id = id.to_owned();
    status.submission_attempts = status.submission_attempts.saturating_add(1);
    status.last_submission_attempt_time = Some(Time(time));
    status.observed_generation = app.metadata.generation;
    status.spec_hash.clone_from(&app.spec_hash);
    status
}

/// Removes what describes one run. The submission id stays, because the next is derived from it.
pub(super) fn clear_run(status: &mut SparkApplicationStatus) {
    status.spark_application_id.clear();
    status.driver_info = DriverInfo::default();
    status.executor_state.clear();
    status.termination_time = None;
}

pub(super) fn record_failure(
    app: &Application,
    status: &mut SparkApplicationStatus,
    state: State,
    cause: &str,
    now: Timestamp,
) {
    let was_healthy = later(start(status), MAX_RETRY_DELAY_SECONDS) <= now;
    status.consecutive_failures = if was_healthy { 1 } else { status.consecutive_failures.saturating_add(1) };
    status.application_state.state = state;
    status.termination_time = Some(Time(now));
    set_error(app, status, cause);
}

pub(super) fn reruns_after_success(app: &Application) -> bool {
    app.policy.restart_policy.type_ == Some(RestartPolicyType::Always)
}

/// When the attempt that failed in `status` is followed by another, if ever.
pub fn retry_time(app: &Application, status: &SparkApplicationStatus) -> Option<Timestamp> {
    let policy = app.policy.restart_policy;
    let (attempts, retries, interval) = match status.application_state.state {
        State::Failing => (status.execution_attempts, policy.on_failure_retries, policy.on_failure_retry_interval),
        State::SubmissionFailed => (
            status.submission_attempts.saturating_sub(status.execution_attempts),
            policy.on_submission_failure_retries,
            policy.on_submission_failure_retry_interval,
        ),
        _ => return None,
    };
    let is_retried = match policy.type_.unwrap_or_default() {
        RestartPolicyType::Never => false,
        RestartPolicyType::OnFailure => retries.is_some_and(|retries| attempts <= retries),
        RestartPolicyType::Always => true,
    };
    let interval = interval.unwrap_or(DEFAULT_RETRY_INTERVAL_SECONDS);
    let delay = interval.saturating_mul(status.consecutive_failures.into()).min(MAX_RETRY_DELAY_SECONDS).max(interval);
    is_retried.then(|| later(start(status), delay))
}

fn start(status: &SparkApplicationStatus) -> Timestamp {
    status.last_submission_attempt_time.as_ref().map(|time| time.0).unwrap_or_default()
}
