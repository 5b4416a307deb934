use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{ConfError, ConfigEntry};

/// An application's settings: text by key, with typed reading through [`ConfigEntry`].
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SparkConf {
    settings: BTreeMap<String, String>,
}

impl SparkConf {
    /// A configuration with nothing set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets `key`, replacing any earlier value.
    pub fn set(&mut self, key: impl Into<String>, value: impl ToString) -> &mut Self {
        self.settings.insert(key.into(), value.to_string());
        self
    }

    /// [`Self::set`], for building a configuration in one expression.
    #[must_use]
    pub fn with(mut self, key: impl Into<String>, value: impl ToString) -> Self {
        self.set(key, value);
        self
    }

    /// Sets `key` unless it has a value already.
    pub fn set_if_missing(&mut self, key: impl Into<String>, value: impl ToString) -> &mut Self {
        self.settings.entry(key.into()).or_insert_with(|| value.to_string());
        self
    }

    /// Unsets `key` and returns the value that it had.
    pub fn remove(&mut self, key: &str) -> Option<String> {
        self.settings.remove(key)
    }

    /// Whether `key` is set. Defaults do not count.
    pub fn contains(&self, key: &str) -> bool {
        self.settings.contains_key(key)
    }

    /// The text that `key` is set to. Defaults do not count.
    pub fn get_raw(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(String::as_str)
    }

    /// The entry's value, or its default. With neither, the error names the key.
    pub fn get<T>(&self, entry: &ConfigEntry<T>) -> Result<T, ConfError> {
        self.get_optional(entry)?.ok_or_else(|| ConfError::Missing { key: entry.key().to_owned() })
    }

    /// The entry's value, or its default, or `None`.
    pub fn get_optional<T>(&self, entry: &ConfigEntry<T>) -> Result<Option<T>, ConfError> {
        self.get_raw(entry.key()).or(entry.default_text()).map(|text| entry.parse(text)).transpose()
    }

    /// All settings, in the order of their keys.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.settings.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// The settings whose key starts with `prefix`, which is removed.
    pub fn with_prefix<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.iter().filter_map(move |(key, value)| Some((key.strip_prefix(prefix)?, value)))
    }
}

impl<K: Into<String>, V: Into<String>> Extend<(K, V)> for SparkConf {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, settings: I) {
        self.settings.extend(settings.into_iter().map(|(key, value)| (key.into(), value.into())));
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for SparkConf {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(settings: I) -> Self {
        let mut conf = Self::new();
        conf.extend(settings);
        conf
    }
}

/// Shows only the keys, because any value may be a credential.
impl fmt::Debug for SparkConf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.settings.keys()).finish()
    }
}
