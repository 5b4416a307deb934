use std::error::Error;
use std::fmt::Display;
use std::io;

use firesteel_scheduler::{FetchFailure, JobFailure, TaskFailure};

/// An error of a plugin, a cluster manager or a service, whose type this crate need not know.
pub type BoxError = Box<dyn Error + Send + Sync>;

/// Why a task gives no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TaskError {
    /// Shuffle output is gone, and the stage that made it has to run again.
    #[error(transparent)]
    FetchFailed(FetchFailure),
    /// The task was told to stop.
    #[error("the task was killed")]
    Killed,
    /// The task's own code failed.
    #[error("{message}")]
    Failed {
        /// Spark's error class, such as `DIVIDE_BY_ZERO`.
        class: Option<String>,
        /// What went wrong.
        message: String,
        /// Whether another attempt might succeed.
        retry: bool,
    },
}

impl TaskError {
    /// A failure that another attempt may not meet.
    pub fn failed(message: impl ToString) -> Self {
        Self::Failed { class: None, message: message.to_string(), retry: true }
    }

    /// A fault in the query or its data. It fails the job at once, with this very class and message.
    pub fn user(class: impl ToString, message: impl ToString) -> Self {
        Self::Failed { class: Some(class.to_string()), message: message.to_string(), retry: false }
    }

    pub(crate) fn not_serializable(cause: impl Display) -> Self {
        Self::Failed { class: None, message: format!("a value cannot be serialized: {cause}"), retry: false }
    }
}

impl From<io::Error> for TaskError {
    fn from(error: io::Error) -> Self {
        Self::failed(error)
    }
}

impl From<TaskError> for TaskFailure {
    fn from(error: TaskError) -> Self {
        match error {
            TaskError::FetchFailed(failure) => Self::FetchFailed(failure),
            // Nobody killed it, or the executor would have said so. As a kill it would be retried for ever.
            TaskError::Killed => Self::Exception { class: None, message: error.to_string(), retryable: true },
            TaskError::Failed { class, message, retry } => Self::Exception { class, message, retryable: retry },
        }
    }
}

/// Why a job gave no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct JobError {
    /// Spark's error class, if a task failed with one.
    pub class: Option<String>,
    /// What went wrong.
    pub message: String,
}

impl JobError {
    pub(crate) fn new(message: impl ToString) -> Self {
        Self { class: None, message: message.to_string() }
    }
}

impl From<TaskError> for JobError {
    fn from(error: TaskError) -> Self {
        match error {
            TaskError::Failed { class, message, .. } => Self { class, message },
            other => Self::new(other),
        }
    }
}

impl From<JobFailure> for JobError {
    fn from(failure: JobFailure) -> Self {
        match &failure {
            JobFailure::TaskFailed { cause: TaskFailure::Exception { class, message, retryable }, .. } => {
                // Where a user's error happened to surface tells the user nothing.
                let message = if *retryable { failure.to_string() } else { message.clone() };
                Self { class: class.clone(), message }
            }
            JobFailure::Cancelled { .. } => {
                Self { class: Some("SPARK_JOB_CANCELLED".to_owned()), ..Self::new(failure) }
            }
            _ => Self::new(failure),
        }
    }
}

/// A `SparkContext` could not start. What had started has been stopped.
#[derive(Debug, thiserror::Error)]
#[error("start-up failed at step {step} ({name}): {cause}")]
pub struct StartError {
    /// The step that failed, from 1 to 10.
    pub step: u8,
    /// What that step starts.
    pub name: &'static str,
    /// Why it failed.
    pub cause: BoxError,
}
