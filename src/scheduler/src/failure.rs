//! Why tasks, executors and jobs end badly.

use serde::{Deserialize, Serialize};

use crate::{ExecutorId, ShuffleId, StageAttempt, StageId};

/// Why an executor is gone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct ExecutorLossReason {
    pub message: String,
    /// Whether its running tasks are each charged a failure: true for a crash, false for a deleted pod.
    pub caused_by_app: bool,
}

/// Shuffle output that a task could not read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("cannot fetch the output of shuffle {shuffle}: {message}")]
pub struct FetchFailure {
    pub shuffle: ShuffleId,
    /// Who should have served it; all of that executor's map output is then taken for lost.
    /// `None` if the driver knew of no location.
    pub executor: Option<ExecutorId>,
    pub message: String,
}

/// Why an attempt at a task gave no result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum TaskFailure {
    /// The task's own code failed.
    #[error("{message}")]
    Exception {
        /// Spark's error class, such as `DIVIDE_BY_ZERO`.
        class: Option<String>,
        message: String,
        /// False if another attempt would fail in the same way; the stage is then aborted at once.
        retryable: bool,
    },
    /// The task's input has to be made again.
    #[error(transparent)]
    FetchFailed(FetchFailure),
    /// The task was told to stop.
    #[error("killed: {reason}")]
    Killed { reason: String },
    /// Another attempt has the right to commit this partition.
    #[error("another attempt commits this partition")]
    CommitDenied,
    /// The executor went away under the task.
    #[error("executor {executor} was lost: {reason}")]
    ExecutorLost { executor: ExecutorId, reason: ExecutorLossReason },
    /// A map task had succeeded, but its output was lost before its stage finished.
    #[error("its output was lost with its executor")]
    Resubmitted,
}

impl TaskFailure {
    /// Whether this is one of the `spark.task.maxFailures` that a task is allowed.
    pub fn counts_toward_limit(&self) -> bool {
        match self {
            Self::Exception { .. } => true,
            Self::ExecutorLost { reason, .. } => reason.caused_by_app,
            Self::FetchFailed(_) | Self::Killed { .. } | Self::CommitDenied | Self::Resubmitted => false,
        }
    }
}

/// Why a job failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum JobFailure {
    /// A task failed too often, or in a way that is not worth retrying. `cause` is its last failure.
    #[error(
        "task {partition} in stage {stage} failed {failures} {}, last on executor {executor}: {cause}",
        if *.failures == 1 { "time" } else { "times" }
    )]
    TaskFailed { stage: StageAttempt, partition: usize, failures: u32, executor: ExecutorId, cause: TaskFailure },
    /// A stage could not read its input in `spark.stage.maxConsecutiveAttempts` attempts in a row.
    #[error("stage {stage} failed {attempts} times in a row (spark.stage.maxConsecutiveAttempts): {cause}")]
    FetchesFailed { stage: StageId, attempts: u32, cause: FetchFailure },
    /// A stage used up `spark.stage.maxAttempts`.
    #[error("stage {stage} did not finish in {attempts} attempts (spark.stage.maxAttempts)")]
    TooManyAttempts { stage: StageId, attempts: u32 },
    /// A task has failed on, and so avoids, every executor, and no other came in time.
    #[error(
        "task {partition} in stage {stage} can run nowhere: every executor is excluded for it \
         (spark.excludeOnFailure.*){}",
        cause.as_ref().map(|cause| format!("; the stage's last failure was: {cause}")).unwrap_or_default()
    )]
    Unschedulable { stage: StageAttempt, partition: usize, cause: Option<TaskFailure> },
    /// The job's results add up to more than the driver takes.
    #[error("the result is larger than spark.driver.maxResultSize ({limit} bytes)")]
    ResultTooLarge { limit: u64 },
    /// Indeterminate shuffle output was lost after a part of the result had been made from it.
    #[error(
        "output of shuffle {shuffle} was lost after a part of the result was delivered, and computing it again may \
         give other rows; run the job again"
    )]
    CannotRollBack { shuffle: ShuffleId },
    /// The job asked for a partition that does not exist, or for one twice.
    #[error("partition {partition} is repeated or out of range: the dataset has {num_partitions} partitions")]
    InvalidPartition { partition: usize, num_partitions: usize },
    /// Somebody cancelled the job.
    #[error("job cancelled: {reason}")]
    Cancelled { reason: String },
    /// The scheduler was stopped.
    #[error("{reason}")]
    Stopped { reason: String },
}
