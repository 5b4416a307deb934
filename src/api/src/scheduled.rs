//! `ScheduledSparkApplication`: Kubeflow's `v1beta2`.

#![expect(clippy::duplicated_attributes, reason = "printer columns of one type are not duplicates")]

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::SparkApplicationSpec;

/// What to run, and when.
#[derive(Clone, Debug, CustomResource, Deserialize, JsonSchema, PartialEq, Serialize)]
#[kube(
    group = "sparkoperator.k8s.io",
    version = "v1beta2",
    kind = "ScheduledSparkApplication",
    namespaced,
    shortname = "scheduledsparkapp",
    status = "ScheduledSparkApplicationStatus",
    doc = "Creates a SparkApplication at each tick of a schedule.",
    annotation("api-approved.kubernetes.io", "https://github.com/kubeflow/spark-operator/pull/1298"),
    printcolumn(name = "Schedule", type_ = "string", json_path = ".spec.schedule"),
    printcolumn(name = "TimeZone", type_ = "string", json_path = ".spec.timeZone"),
    printcolumn(name = "Suspend", type_ = "string", json_path = ".spec.suspend"),
    printcolumn(name = "Last Run", type_ = "date", json_path = ".status.lastRun"),
    printcolumn(name = "Last Run Name", type_ = "string", json_path = ".status.lastRunName"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
pub struct ScheduledSparkApplicationSpec {
    #[serde(flatten)]
    pub timing: Timing,
    /// The spec of each run.
    pub template: SparkApplicationSpec,
}

/// All of a scheduled application's spec but its template.
#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Timing {
    /// Five cron fields, or a descriptor such as @daily or @every 10m. A CRON_TZ= or TZ= prefix wins over timeZone.
    pub schedule: String,
    /// An IANA name, such as Europe/Oslo. The default, Local, is the operator's zone.
    pub time_zone: Option<String>,
    /// While true, no run starts. Those that have started go on.
    pub suspend: Option<bool>,
    /// What a tick does while the newest run has not ended: Allow (the default), Forbid or Replace.
    pub concurrency_policy: Option<ConcurrencyPolicy>,
    /// How many completed runs to keep. The default is 1.
    pub successful_run_history_limit: Option<u32>,
    /// How many failed runs to keep. The default is 1.
    pub failed_run_history_limit: Option<u32>,
}

/// What a tick does while the newest run has not ended.
#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
pub enum ConcurrencyPolicy {
    #[serde(alias = "")]
    Allow,
    Forbid,
    Replace,
}

/// What has run, and what will.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ScheduledSparkApplicationStatus {
    /// Scheduled or FailedValidation.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub schedule_state: String,
    /// What is wrong with the spec, or why the last tick started no run.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// When the newest run was created.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_run: Option<Time>,
    /// Its name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub last_run_name: String,
    /// The tick that is to be acted on next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_run: Option<Time>,
    /// The completed runs that were kept at the last tick, newest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub past_successful_run_names: Vec<String>,
    /// The failed runs that were kept at the last tick, newest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub past_failed_run_names: Vec<String>,
    /// The schedule and time zone that nextRun follows from.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub observed_schedule: String,
    /// The generation of the spec that this status describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
}
