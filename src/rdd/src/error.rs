use std::io;
use std::path::PathBuf;

use firesteel_core::{JobError, TaskError};

/// The result of an action.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an action gave no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A job failed or was cancelled. The message of a task's panic is part of it.
    #[error(transparent)]
    Job(#[from] JobError),
    /// An operation was given an argument that it cannot work with. A transformation leaves this to the action.
    #[error("{0}")]
    InvalidArgument(String),
    /// The driver could not list the input, or prepare or commit the output.
    #[error("cannot {action} {}: {cause}", path.display())]
    File {
        /// What was tried.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// Why it failed.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn file(action: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { action, path: path.into(), cause }
    }
}

impl From<Error> for TaskError {
    fn from(error: Error) -> Self {
        Self::failed(error)
    }
}

/// A task's failure that another attempt would meet too.
pub(crate) fn fatal(message: String) -> TaskError {
    TaskError::Failed { class: None, message, retry: false }
}
