use std::io;
use std::path::PathBuf;

/// A setting or a properties file that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ConfError {
    /// A required setting has no value.
    #[error("{key} must be set")]
    Missing { key: String },
    /// A value is not of its setting's type, or is out of range.
    #[error("invalid value {value:?} for {key}: {reason}")]
    Invalid { key: String, value: String, reason: String },
    /// A properties file cannot be opened.
    #[error("cannot read properties file {path}: {cause}")]
    Unreadable { path: PathBuf, cause: io::Error },
    /// Text is not in Java's properties format.
    #[error("malformed properties in {origin}: {reason}")]
    Malformed { origin: String, reason: String },
}

impl ConfError {
    /// The error for `value`, which the setting `key` cannot take.
    pub fn invalid(key: &str, value: &str, reason: impl ToString) -> Self {
        Self::Invalid { key: key.to_owned(), value: value.to_owned(), reason: reason.to_string() }
    }
}
