//! Why a statement failed, in Spark's terms.

use std::error::Error;
use std::fmt::Display;

use datafusion::arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use firesteel_conf::ConfError;
use serde::{Deserialize, Serialize};

/// The result of anything in this crate that can fail.
pub type Result<T, E = SqlError> = std::result::Result<T, E>;

/// A statement that cannot be parsed, analyzed or run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum SqlError {
    /// Spark fails here too, with this error class.
    #[error("[{class}] {message}")]
    Spark { class: String, message: String },
    /// Spark can do this, and the native engine cannot yet. The text names the thing.
    #[error("[{NOT_SUPPORTED}] The native engine does not support {0} yet.")]
    Unsupported(String),
    /// A failure that has no error class, such as an unreadable file or a bad setting.
    #[error("{0}")]
    Other(String),
}

/// The error class of [`SqlError::Unsupported`]. It is not one of Spark's, so that the two are never confused.
pub const NOT_SUPPORTED: &str = "NOT_SUPPORTED";

impl SqlError {
    /// An error of one of Spark's classes, such as `DIVIDE_BY_ZERO` or `UNRESOLVED_COLUMN.WITH_SUGGESTION`.
    pub fn new(class: impl Into<String>, message: impl Into<String>) -> Self {
        Self::Spark { class: class.into(), message: message.into() }
    }

    /// The refusal of `what`, a noun phrase such as "the function `soundex`" or "LATERAL VIEW".
    pub fn unsupported(what: impl Into<String>) -> Self {
        Self::Unsupported(what.into())
    }

    /// The refusal of bytes that Spark would hold in a string.
    pub(crate) fn invalid_utf8() -> Self {
        Self::unsupported("this use of a string that is not valid UTF-8 (`make_valid_utf8` repairs it)")
    }

    /// A failure that has no error class.
    pub fn other(message: impl Display) -> Self {
        Self::Other(message.to_string())
    }

    /// The error class, if there is one.
    pub fn class(&self) -> Option<&str> {
        match self {
            Self::Spark { class, .. } => Some(class),
            Self::Unsupported(_) => Some(NOT_SUPPORTED),
            Self::Other(_) => None,
        }
    }

    /// The `SqlError` that `error` is or was caused by, however DataFusion and Arrow have wrapped it.
    pub fn find<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a Self> {
        std::iter::successors(Some(error), |&error| error.source()).find_map(|error| error.downcast_ref())
    }
}

impl From<SqlError> for DataFusionError {
    fn from(error: SqlError) -> Self {
        Self::External(Box::new(error))
    }
}

impl From<SqlError> for ArrowError {
    fn from(error: SqlError) -> Self {
        Self::ExternalError(Box::new(error))
    }
}

impl From<DataFusionError> for SqlError {
    fn from(error: DataFusionError) -> Self {
        match (Self::find(&error), error.find_root()) {
            (Some(ours), _) => ours.clone(),
            (None, DataFusionError::NotImplemented(what)) => Self::Unsupported(format!("this query ({what})")),
            (None, root) => Self::other(root),
        }
    }
}

impl From<ArrowError> for SqlError {
    fn from(error: ArrowError) -> Self {
        DataFusionError::from(error).into()
    }
}

impl From<ConfError> for SqlError {
    fn from(error: ConfError) -> Self {
        Self::other(error)
    }
}
