//! The options for dates and timestamps, and reading and writing by them.

use datafusion::arrow::array::{Array, AsArray};
use datafusion::arrow::datatypes::{Date32Type, TimestampMicrosecondType};
use serde::{Deserialize, Serialize};

use super::take_default;
use crate::conf::SqlConf;
use crate::datasource::options::Options;
use crate::error::Result;
use crate::types::pattern::Pattern;
use crate::types::text::{self, Style, Writer};
use crate::types::{SparkType, TimeZone, calendar, parse};

const DATE_PATTERN: &str = "yyyy-MM-dd";
const TIMESTAMP_PATTERN: &str = "yyyy-MM-dd'T'HH:mm:ss[.SSS][XXXXX]";
const TIMESTAMP_NTZ_PATTERN: &str = "yyyy-MM-dd'T'HH:mm:ss[.SSS]";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Times {
    pub(crate) zone: TimeZone,
    date: Option<String>,
    timestamp: Option<String>,
    timestamp_ntz: Option<String>,
    /// Whether text that does not fit a pattern is read as a cast would read it.
    fallback: Option<bool>,
}

impl Times {
    pub(crate) fn new(options: &mut Options, conf: &SqlConf) -> Result<Self> {
        take_default(options, "locale", "en-US")?;
        Ok(Self {
            zone: options.take("timeZone").map_or(Ok(conf.time_zone), |name| name.parse())?,
            date: options.take("dateFormat"),
            timestamp: options.take("timestampFormat"),
            timestamp_ntz: options.take("timestampNTZFormat"),
            fallback: options.take_bool("enableDateTimeParsingFallback")?,
        })
    }

    /// A parser for the types within `data_type`. As in Spark, a pattern for any other type is not looked at.
    pub(crate) fn parser(&self, data_type: &SparkType) -> Result<TimeParser> {
        let compile = |pattern: &Option<String>, is_used: fn(&SparkType) -> bool| {
            pattern.as_deref().filter(|_| data_type.contains(is_used)).map(Pattern::for_parsing).transpose()
        };
        Ok(TimeParser {
            zone: self.zone,
            date: compile(&self.date, |part| *part == SparkType::Date)?,
            timestamp: compile(&self.timestamp, |part| *part == SparkType::Timestamp)?,
            timestamp_ntz: compile(&self.timestamp_ntz, |part| *part == SparkType::TimestampNtz)?,
            fallback: self.fallback,
        })
    }

    /// The pattern that text must fit for its type to be inferred as a date.
    pub(crate) fn inferred_date(&self) -> Result<Pattern> {
        Pattern::for_parsing(self.date.as_deref().unwrap_or(DATE_PATTERN))
    }

    /// Whether a column of such dates and of timestamps can be read as timestamps.
    pub(crate) fn dates_are_timestamps(&self) -> bool {
        let lenient = ["yyyy-MM-dd", "yyyy-M-d", "yyyy-M-dd", "yyyy-MM-d", "yyyy-MM", "yyyy-M", "yyyy"];
        self.timestamp.is_none() && self.date.as_deref().is_none_or(|pattern| lenient.contains(&pattern))
    }

    /// Whether values of `data_type` are written in ISO 8601, which has nothing but digits, `T`, `Z` and `+-.:`.
    pub(crate) fn writes_iso(&self, data_type: &SparkType) -> bool {
        match data_type {
            SparkType::Date => self.date.is_none(),
            SparkType::Timestamp => self.timestamp.is_none(),
            SparkType::TimestampNtz => self.timestamp_ntz.is_none(),
            _ => false,
        }
    }

    /// The writer of values of any type that is not nested. Dates and timestamps follow these options.
    pub(crate) fn writer<'a>(&self, array: &'a dyn Array, data_type: &SparkType) -> Result<Writer<'a>> {
        let compile =
            |pattern: &Option<String>, default| Pattern::for_formatting(pattern.as_deref().unwrap_or(default));
        let zone = self.zone;
        Ok(match data_type {
            // A cast writes the default pattern, and is quicker.
            SparkType::Date if self.date.is_some() => {
                let (pattern, days) = (compile(&self.date, DATE_PATTERN)?, array.as_primitive::<Date32Type>().values());
                Box::new(move |out, row| pattern.format_date(out, days[row]))
            }
            SparkType::Timestamp => {
                let pattern = compile(&self.timestamp, TIMESTAMP_PATTERN)?;
                let micros = array.as_primitive::<TimestampMicrosecondType>().values();
                Box::new(move |out, row| pattern.format_timestamp(out, micros[row], zone))
            }
            SparkType::TimestampNtz => {
                let pattern = compile(&self.timestamp_ntz, TIMESTAMP_NTZ_PATTERN)?;
                let micros = array.as_primitive::<TimestampMicrosecondType>().values();
                Box::new(move |out, row| pattern.format_timestamp_ntz(out, micros[row]))
            }
            SparkType::Binary => text::writer(array, data_type, Style::Show, zone),
            _ => text::writer(array, data_type, Style::LegacyCast, zone),
        })
    }
}

pub(crate) struct TimeParser {
    zone: TimeZone,
    date: Option<Pattern>,
    timestamp: Option<Pattern>,
    timestamp_ntz: Option<Pattern>,
    fallback: Option<bool>,
}

impl TimeParser {
    /// Whether a date is read as a cast would read it, if its pattern does not fit.
    pub(crate) fn dates_fall_back(&self) -> bool {
        self.fallback.unwrap_or(self.date.is_none())
    }

    #[inline]
    pub(crate) fn date(&self, text: &str) -> Option<i32> {
        let exact = match &self.date {
            Some(pattern) => pattern.parse_date(text),
            None => parse::date(text),
        };
        exact.or_else(|| self.dates_fall_back().then(|| legacy(text, parse::date))?)
    }

    #[inline]
    pub(crate) fn timestamp(&self, text: &str) -> Option<i64> {
        let falls_back = self.fallback.unwrap_or(self.timestamp.is_none());
        self.exact_timestamp(text)
            .or_else(|| falls_back.then(|| legacy(text, |text| parse::timestamp(text, self.zone)))?)
    }

    /// A timestamp, with no fallback. This is what inference goes by.
    #[inline]
    pub(crate) fn exact_timestamp(&self, text: &str) -> Option<i64> {
        match &self.timestamp {
            Some(pattern) => pattern.parse_timestamp(text, self.zone),
            None => parse::timestamp(text, self.zone),
        }
    }

    /// Unlike a cast, this rejects text that names a zone.
    pub(crate) fn timestamp_ntz(&self, text: &str) -> Option<i64> {
        let (local, has_zone) = match &self.timestamp_ntz {
            Some(pattern) => pattern.parse_timestamp_ntz(text)?,
            None => {
                let (days, time, zone) = parse::timestamp_parts(text)?;
                (calendar::join(days?, time)?, zone.is_some())
            }
        };
        (!has_zone).then_some(local)
    }
}

/// Reads as Spark 2 did, which ignored a `GMT` anywhere.
#[cold]
fn legacy<T>(text: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    parse(&text.replacen("GMT", "", 1))
}
