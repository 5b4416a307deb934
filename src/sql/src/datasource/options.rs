//! The options of a data source. Each part of the engine takes those that it honours, and the rest are refused.

use std::fmt::Display;
use std::str::FromStr;

use crate::error::{Result, SqlError};

/// Options, whose keys ignore case. It is not `Debug`, because a value may be a credential.
pub(crate) struct Options(Vec<Entry>);

struct Entry {
    key: String,
    value: String,
    is_taken: bool,
}

impl Options {
    pub(crate) fn new(options: &[(String, String)]) -> Self {
        Self(options.iter().cloned().map(|(key, value)| Entry { key, value, is_taken: false }).collect())
    }

    /// The last value of `key`. It may be taken more than once.
    pub(crate) fn take(&mut self, key: &str) -> Option<String> {
        self.take_if(|other| other.eq_ignore_ascii_case(key)).pop().map(|(_, value)| value)
    }

    /// The value of the first of `keys` that is set. They are names for one option.
    pub(crate) fn take_any(&mut self, keys: &[&str]) -> Option<String> {
        keys.iter().fold(None, |found, key| found.or(self.take(key)))
    }

    pub(crate) fn take_bool(&mut self, key: &str) -> Result<Option<bool>> {
        let parse =
            |value: String| value.to_ascii_lowercase().parse().map_err(|_| invalid(key, &value, "use true or false"));
        self.take(key).map(parse).transpose()
    }

    pub(crate) fn take_parsed<T: FromStr<Err: Display>>(&mut self, key: &str) -> Result<Option<T>> {
        self.take(key).map(|value| value.parse().map_err(|why| invalid(key, &value, why))).transpose()
    }

    /// All options whose key matches, in their order.
    pub(crate) fn take_if(&mut self, matches: impl Fn(&str) -> bool) -> Vec<(String, String)> {
        let take = |entry: &mut Entry| {
            entry.is_taken = true;
            (entry.key.clone(), entry.value.clone())
        };
        self.0.iter_mut().filter(|entry| matches(&entry.key)).map(take).collect()
    }

    /// Refuses the first option that nothing took.
    pub(super) fn refuse_rest(self, format: &str) -> Result<()> {
        match self.0.iter().find(|entry| !entry.is_taken) {
            Some(entry) => Err(SqlError::unsupported(format!("the {format} option `{}`", entry.key))),
            None => Ok(()),
        }
    }
}

/// The error for an option that cannot have this value.
pub(crate) fn invalid(key: &str, value: &str, why: impl Display) -> SqlError {
    SqlError::other(format!("The option `{key}` cannot be '{value}': {why}."))
}
