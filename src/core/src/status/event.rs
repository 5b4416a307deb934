//! The events from which an application's status is built, live or from a log.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use firesteel_scheduler::{
    ExecutorId, ExecutorLossReason, HostId, JobId, JobProperties, RddId, StageAttempt, StageInfo, TaskDescription,
    TaskFailure, TaskLocation,
};
use serde::{Deserialize, Serialize};

use super::Redactor;
use crate::{MetricsSnapshot, OperatorMetrics, StorageLevel, TaskMetrics, TaskReport};

/// The most that is kept of a statement, of a message or a setting, and of what there may be very many of.
const MAX_STATEMENT_BYTES: usize = 64 << 10;
const MAX_MESSAGE_BYTES: usize = 8 << 10;
const MAX_DETAIL_BYTES: usize = 1 << 10;

/// Something that has happened in the application. A `failure` of `None` is a success.
///
/// Listeners get its texts without credentials, and cut short if they are very long.
#[derive(Clone, Debug, PartialEq)]
pub enum ListenerEvent {
    /// The driver has finished starting.
    ApplicationStart(Arc<ApplicationInfo>),
    /// The last event.
    ApplicationEnd { failure: Option<String> },
    /// An executor is ready for tasks. `address` is its own host and port, and `host` the machine that it may share.
    ExecutorAdded { executor: ExecutorId, address: String, host: Option<HostId>, cores: u32 },
    /// An executor is gone, perhaps before it was added. One that `was_retired` had been told to leave.
    ExecutorRemoved { executor: ExecutorId, reason: ExecutorLossReason, was_retired: bool },
    /// An executor has sent a heartbeat.
    ExecutorMetrics { executor: ExecutorId, metrics: MetricsSnapshot },
    /// An executor or a node was excluded from the application, or its time is up.
    Exclusion { target: TaskLocation, excluded: bool },
    /// A job was submitted. `stages` includes those that it will skip.
    JobStart { job: JobId, stages: Vec<StageInfo>, properties: JobProperties },
    /// A job is over.
    JobEnd { job: JobId, failure: Option<String> },
    /// An attempt at a stage began.
    StageSubmitted { stage: StageInfo, attempt: u32, num_tasks: usize },
    /// An attempt at a stage is over.
    StageCompleted { stage: StageAttempt, failure: Option<String> },
    /// A task was sent to its executor.
    TaskStart { task: TaskDescription },
    /// What the running tasks of an executor have done so far. It comes with heartbeats.
    TaskProgress(Vec<TaskReport>),
    /// A task has ended. One whose output is lost in mid-stage ends a second time, as `Resubmitted`.
    /// It has `metrics` if its executor reported its end.
    TaskEnd {
        task: TaskDescription,
        failure: Option<TaskFailure>,
        metrics: Option<TaskMetrics>,
        operators: Vec<OperatorMetrics>,
    },
    /// A dataset's partitions will be kept.
    DatasetPersisted { rdd: RddId, name: String, level: StorageLevel, num_partitions: usize },
    /// An executor has stored a partition of such a dataset, or with no `size` has dropped it.
    BlockUpdated { rdd: RddId, partition: usize, executor: ExecutorId, size: Option<BlockSize> },
    /// A dataset's partitions have been freed.
    DatasetUnpersisted { rdd: RddId },
    /// A statement or an action on a DataFrame began. Its jobs have the property [`SQL_EXECUTION_ID`].
    SqlStart { execution: u64, description: String },
    /// One more stage of an execution has been planned. Each operator comes after its inputs.
    SqlPlan { execution: u64, operators: Vec<Operator> },
    /// An execution is over.
    SqlEnd { execution: u64, failure: Option<String> },
}

/// The property that names the SQL execution of a job.
pub const SQL_EXECUTION_ID: &str = "spark.sql.execution.id";

/// What is known of an application once its driver has started.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ApplicationInfo {
    pub id: String,
    pub name: String,
    pub user: String,
    pub spark_version: String,
    /// When the driver began to start.
    pub started: SystemTime,
    /// The driver's host and port.
    pub driver: String,
    /// In the order of their keys.
    pub settings: Vec<(String, String)>,
    pub startup: Vec<StartupStep>,
}

/// A step of the driver's start-up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StartupStep {
    pub name: String,
    pub started: SystemTime,
    pub duration: Duration,
}

/// The bytes that a cached partition took when it was stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockSize {
    pub memory: u64,
    pub disk: u64,
}

/// A node of a query's physical plan.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operator {
    /// No other operator of the application has it.
    pub id: u64,
    pub name: String,
    /// Its keys, conditions and so on.
    pub detail: String,
    /// The operators whose rows it reads, of this stage or an earlier one.
    pub inputs: Vec<u64>,
}

impl ListenerEvent {
    /// Makes all its texts fit to be kept and shown.
    pub fn redact(&mut self, redactor: &Redactor) {
        let clean = |text: &mut String, limit| *text = redactor.text(text, limit);
        match self {
            Self::ApplicationStart(info) => {
                let ApplicationInfo { name, settings, .. } = Arc::make_mut(info);
                clean(name, MAX_DETAIL_BYTES);
                settings.iter_mut().for_each(|(key, value)| *value = redactor.setting(key, value, MAX_MESSAGE_BYTES));
            }
            Self::ApplicationEnd { failure }
            | Self::JobEnd { failure, .. }
            | Self::StageCompleted { failure, .. }
            | Self::SqlEnd { failure, .. } => failure.iter_mut().for_each(|text| clean(text, MAX_MESSAGE_BYTES)),
            Self::ExecutorRemoved { reason, .. } => clean(&mut reason.message, MAX_MESSAGE_BYTES),
            Self::JobStart { stages, properties, .. } => {
                stages.iter_mut().for_each(|stage| clean(&mut stage.name, MAX_DETAIL_BYTES));
                for (key, value) in properties.clone().iter() {
                    // A label that only speaks of tokens or passwords is no credential.
                    let shown = match key {
                        JobProperties::DESCRIPTION | JobProperties::GROUP | JobProperties::TAGS => {
                            redactor.text(value, MAX_MESSAGE_BYTES)
                        }
                        _ => redactor.setting(key, value, MAX_MESSAGE_BYTES),
                    };
                    if shown != value {
                        properties.set(key, Some(&shown));
                    }
                }
            }
            Self::StageSubmitted { stage: StageInfo { name, .. }, .. } | Self::DatasetPersisted { name, .. } => {
                clean(name, MAX_DETAIL_BYTES)
            }
            Self::TaskEnd { failure, .. } => match failure {
                Some(TaskFailure::Exception { message, .. } | TaskFailure::Killed { reason: message }) => {
                    clean(message, MAX_DETAIL_BYTES)
                }
                Some(TaskFailure::FetchFailed(fetch)) => clean(&mut fetch.message, MAX_DETAIL_BYTES),
                Some(TaskFailure::ExecutorLost { reason, .. }) => clean(&mut reason.message, MAX_DETAIL_BYTES),
                Some(TaskFailure::CommitDenied | TaskFailure::Resubmitted) | None => {}
            },
            Self::SqlStart { description, .. } => {
                redactor.learn(description, MAX_STATEMENT_BYTES);
                clean(description, MAX_STATEMENT_BYTES)
            }
            Self::SqlPlan { operators, .. } => {
                operators.iter_mut().for_each(|operator| clean(&mut operator.detail, MAX_DETAIL_BYTES))
            }
            Self::ExecutorAdded { .. }
            | Self::ExecutorMetrics { .. }
            | Self::Exclusion { .. }
            | Self::TaskStart { .. }
            | Self::TaskProgress(_)
            | Self::BlockUpdated { .. }
            | Self::DatasetUnpersisted { .. } => {}
        }
    }
}
