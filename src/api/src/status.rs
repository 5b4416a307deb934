//! What the operator reports of an application.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What has become of the application.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SparkApplicationStatus {
    /// The state, and the cause of any trouble.
    pub application_state: ApplicationState,
    /// The id of the current run, which is its pods' spark-app-selector label.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub spark_application_id: String,
    /// The id of the latest attempt, which is its pods' submission-id label.
    #[serde(rename = "submissionID", skip_serializing_if = "String::is_empty")]
    pub submission_id: String,
    /// How many times the operator has tried to create a driver since the spec was last edited.
    #[serde(skip_serializing_if = "is_zero")]
    pub submission_attempts: u32,
    /// How many of the submissionAttempts gave a driver pod.
    #[serde(skip_serializing_if = "is_zero")]
    pub execution_attempts: u32,
    /// The attempts that have failed in a row. It sets the delay before the next.
    #[serde(skip_serializing_if = "is_zero")]
    pub consecutive_failures: u32,
    /// When the latest attempt began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_submission_attempt_time: Option<Time>,
    /// When it ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub termination_time: Option<Time>,
    /// Where the driver is.
    pub driver_info: DriverInfo,
    /// The state of each executor of the current run, by the name of its pod.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub executor_state: BTreeMap<String, ExecutorState>,
    /// The generation of the spec that this status describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// A digest of the spec without suspend, timeToLiveSeconds and timeouts. A change of it restarts the application.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub spec_hash: String,
    /// What holds of the application, for kubectl wait. A condition is listed from the first time that it is true.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<ApplicationCondition>,
    /// What was created with the driver pod and has yet to be removed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub created_objects: Vec<CreatedObject>,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

/// A state and its cause.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ApplicationState {
    /// SUBMITTED, RUNNING, COMPLETED, FAILED, SUSPENDED, or one of the states between them.
    // Airflow takes any state, even an empty one, to mean that the driver pod exists.
    #[serde(skip_serializing_if = "State::is_new")]
    #[schemars(with = "String")]
    pub state: State,
    /// Why the application failed, or what it is stuck on.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub error_message: String,
}

/// The states of an application.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    #[default]
    #[serde(rename = "")]
    New,
    Submitted,
    Running,
    Succeeding,
    Failing,
    Completed,
    Failed,
    SubmissionFailed,
    PendingRerun,
    Invalidating,
    Suspending,
    Suspended,
    Resuming,
    #[serde(other)]
    Unknown,
}

impl State {
    /// Whether the operator has yet to act on the application.
    pub fn is_new(&self) -> bool {
        *self == Self::New
    }

    /// Whether a driver was created and has not been seen to end.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Submitted | Self::Running | Self::Unknown)
    }

    /// Whether the application has ended for good. Only an edit runs it again.
    pub fn is_terminal(self) -> bool {
        matches!(self, Self::Completed | Self::Failed)
    }

    /// Whether the status tells how the latest run ended.
    pub fn has_outcome(self) -> bool {
        self.is_terminal() || matches!(self, Self::Succeeding | Self::Failing)
    }
}

/// Where the driver is.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(default)]
pub struct DriverInfo {
    #[serde(rename = "podName", skip_serializing_if = "String::is_empty")]
    pub pod_name: String,
    #[serde(rename = "webUIServiceName", skip_serializing_if = "Option::is_none")]
    pub web_ui_service_name: Option<String>,
    #[serde(rename = "webUIPort", skip_serializing_if = "Option::is_none")]
    pub web_ui_port: Option<i32>,
    #[serde(rename = "webUIAddress", skip_serializing_if = "Option::is_none")]
    pub web_ui_address: Option<String>,
    #[serde(rename = "webUIIngressName", skip_serializing_if = "Option::is_none")]
    pub web_ui_ingress_name: Option<String>,
    #[serde(rename = "webUIIngressAddress", skip_serializing_if = "Option::is_none")]
    pub web_ui_ingress_address: Option<String>,
}

/// The states of an executor.
#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum ExecutorState {
    Pending,
    Running,
    Completed,
    Failed,
    Unknown,
}

impl ExecutorState {
    /// Whether the executor has ended and it is known how.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Completed | Self::Failed)
    }
}

/// One fact about an application.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ApplicationCondition {
    /// Submitted, Running, Completed, Failed, Finished, Suspended or Stuck.
    #[serde(rename = "type")]
    pub type_: String,
    /// True or False.
    pub status: String,
    /// The state that brought it about, or what a pod is stuck on.
    pub reason: String,
    /// The cause, while Failed or Stuck is true.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// When the status last changed.
    pub last_transition_time: Option<Time>,
}

/// An object that was created with a driver pod.
#[derive(Clone, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CreatedObject {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    /// Whether it is removed as soon as the run ends. Otherwise it stays for as long as the driver pod.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ends_with_run: bool,
}
