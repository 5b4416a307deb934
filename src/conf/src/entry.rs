use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use crate::{ByteUnit, ConfError, TimeUnit, parse_size, parse_time};

type Parser<T> = fn(&str) -> Result<T, String>;
type Predicate<T> = fn(&T) -> bool;

/// One setting: its key, type, unit, default, validation and documentation.
///
/// Start from the constructor for its type and chain the rest; [`crate::keys`] has examples.
/// An entry with no default is required by [`crate::SparkConf::get`] and optional for
/// [`crate::SparkConf::get_optional`].
#[derive(Debug)]
pub struct ConfigEntry<T> {
    key: &'static str,
    parse: Parser<T>,
    default: Option<&'static str>,
    check: Option<(Predicate<T>, &'static str)>,
    doc: &'static str,
}

impl<T> ConfigEntry<T> {
    /// An entry whose text `parse` reads. Its error says what the text should have been.
    pub const fn new(key: &'static str, parse: Parser<T>) -> Self {
        Self { key, parse, default: None, check: None, doc: "" }
    }

    /// Sets the default, written as a user would write it.
    pub const fn default(mut self, text: &'static str) -> Self {
        self.default = Some(text);
        self
    }

    /// Accepts only values for which `is_valid` holds. `rule` tells the user which those are.
    pub const fn check(mut self, is_valid: Predicate<T>, rule: &'static str) -> Self {
        self.check = Some((is_valid, rule));
        self
    }

    /// Says what the setting does.
    pub const fn doc(mut self, doc: &'static str) -> Self {
        self.doc = doc;
        self
    }

    /// The setting's name.
    pub const fn key(&self) -> &'static str {
        self.key
    }

    /// The default as text, if there is one.
    pub const fn default_text(&self) -> Option<&'static str> {
        self.default
    }

    /// What the setting does.
    pub const fn documentation(&self) -> &'static str {
        self.doc
    }

    /// Parses and validates `text` as a value of this setting.
    pub fn parse(&self, text: &str) -> Result<T, ConfError> {
        let value = (self.parse)(text).map_err(|reason| ConfError::invalid(self.key, text, reason))?;
        match self.check {
            Some((is_valid, rule)) if !is_valid(&value) => Err(ConfError::invalid(self.key, text, rule)),
            _ => Ok(value),
        }
    }
}

impl<T: FromStr<Err: Display>> ConfigEntry<T> {
    /// A number, or any other type that is read with `FromStr`. Spaces around it are ignored.
    pub const fn parsed(key: &'static str) -> Self {
        Self::new(key, |text| text.trim().parse().map_err(|error: T::Err| error.to_string()))
    }
}

impl ConfigEntry<String> {
    /// Text, kept exactly as it is.
    pub const fn string(key: &'static str) -> Self {
        Self::new(key, |text| Ok(text.to_owned()))
    }
}

impl ConfigEntry<bool> {
    /// `true` or `false`, in any letter case.
    pub const fn boolean(key: &'static str) -> Self {
        Self::new(key, |text| text.trim().to_ascii_lowercase().parse().map_err(|_| "must be true or false".to_owned()))
    }
}

impl ConfigEntry<u64> {
    /// A size, read as bytes. A bare number counts in `unit`.
    pub const fn size(key: &'static str, unit: ByteUnit) -> Self {
        fn parse(text: &str, unit: ByteUnit) -> Result<u64, String> {
            parse_size(text, unit).map_err(|error| error.to_string())
        }
        match unit {
            ByteUnit::Byte => Self::new(key, |text| parse(text, ByteUnit::Byte)),
            ByteUnit::KiB => Self::new(key, |text| parse(text, ByteUnit::KiB)),
            ByteUnit::MiB => Self::new(key, |text| parse(text, ByteUnit::MiB)),
        }
    }
}

impl ConfigEntry<Duration> {
    /// A time. A bare number counts in `unit`.
    pub const fn time(key: &'static str, unit: TimeUnit) -> Self {
        fn parse(text: &str, unit: TimeUnit) -> Result<Duration, String> {
            parse_time(text, unit).map_err(|error| error.to_string())
        }
        match unit {
            TimeUnit::Millisecond => Self::new(key, |text| parse(text, TimeUnit::Millisecond)),
            TimeUnit::Second => Self::new(key, |text| parse(text, TimeUnit::Second)),
        }
    }
}
