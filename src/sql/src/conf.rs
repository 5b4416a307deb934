//! The settings that change what a query means.

use firesteel_conf::{ConfError, ConfigEntry, SparkConf, is_secret};
use firesteel_core::status::REDACTED;
use serde::{Deserialize, Serialize};

use crate::datasource::keys::{COLUMN_NAME_OF_CORRUPT_RECORD, JSON_IGNORE_NULL_FIELDS};
use crate::error::SqlError;
use crate::types::TimeZone;

pub static ANSI_ENABLED: ConfigEntry<bool> = ConfigEntry::boolean("spark.sql.ansi.enabled")
    .default("true")
    .doc("Whether overflow, division by zero and bad casts are errors. Otherwise they wrap or give NULL.");

pub static SESSION_TIME_ZONE: ConfigEntry<TimeZone> =
    ConfigEntry::parsed("spark.sql.session.timeZone").default("UTC").doc(
        "The zone in which timestamps are read and shown: a region such as Europe/Berlin, or an offset such as +05:30.",
    );

pub static CASE_SENSITIVE: ConfigEntry<bool> = ConfigEntry::boolean("spark.sql.caseSensitive")
    .default("false")
    .doc("Whether the letter case of column and view names matters.");

pub static MAP_KEY_DEDUP_POLICY: ConfigEntry<MapKeyDedupPolicy> = ConfigEntry::parsed("spark.sql.mapKeyDedupPolicy")
    .default("EXCEPTION")
    .doc("What a function does with a key that it is given twice for one map: EXCEPTION, or LAST_WIN.");

/// See [`MAP_KEY_DEDUP_POLICY`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MapKeyDedupPolicy {
    Exception,
    LastWin,
}

impl std::str::FromStr for MapKeyDedupPolicy {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_uppercase().as_str() {
            "EXCEPTION" => Ok(Self::Exception),
            "LAST_WIN" => Ok(Self::LastWin),
            _ => Err("expected EXCEPTION or LAST_WIN"),
        }
    }
}

pub static ESCAPED_STRING_LITERALS: ConfigEntry<bool> = ConfigEntry::boolean("spark.sql.parser.escapedStringLiterals")
    .default("false")
    .doc("Whether a backslash in a string literal stays as it is.");

pub static DOUBLE_QUOTED_IDENTIFIERS: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.sql.ansi.doubleQuotedIdentifiers")
        .default("false")
        .doc("Whether double quotes enclose a name in ANSI mode, and not a string.");

pub static VARIABLE_SUBSTITUTE: ConfigEntry<bool> = ConfigEntry::boolean("spark.sql.variable.substitute")
    .default("true")
    .doc("Whether `${key}` in a statement is replaced by the value of that setting.");

/// The settings that the analyzer and the functions read. It is small, so that a function can carry a copy.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SqlConf {
    /// See [`ANSI_ENABLED`].
    pub ansi: bool,
    /// See [`SESSION_TIME_ZONE`].
    pub time_zone: TimeZone,
    /// The same, as it was written.
    pub time_zone_name: String,
    /// See [`CASE_SENSITIVE`].
    pub case_sensitive: bool,
    /// See [`MAP_KEY_DEDUP_POLICY`].
    pub map_keys: MapKeyDedupPolicy,
    /// See [`COLUMN_NAME_OF_CORRUPT_RECORD`].
    pub corrupt_record_column: String,
    /// See [`JSON_IGNORE_NULL_FIELDS`].
    pub json_ignores_null_fields: bool,
}

impl SqlConf {
    /// Reads and validates the SQL settings in `conf`.
    pub fn new(conf: &SparkConf) -> Result<Self, ConfError> {
        Ok(Self {
            ansi: conf.get(&ANSI_ENABLED)?,
            time_zone: conf.get(&SESSION_TIME_ZONE)?,
            time_zone_name: conf.get_raw(SESSION_TIME_ZONE.key()).unwrap_or("UTC").to_owned(),
            case_sensitive: conf.get(&CASE_SENSITIVE)?,
            map_keys: conf.get(&MAP_KEY_DEDUP_POLICY)?,
            corrupt_record_column: conf.get(&COLUMN_NAME_OF_CORRUPT_RECORD)?,
            json_ignores_null_fields: conf.get(&JSON_IGNORE_NULL_FIELDS)?,
        })
    }

    /// Whether two names of a column, a view or an alias are the same name.
    pub fn same_name(&self, left: &str, right: &str) -> bool {
        let lower = |name| str::chars(name).flat_map(char::to_lowercase);
        match self.case_sensitive {
            true => left == right,
            false if left.is_ascii() && right.is_ascii() => left.eq_ignore_ascii_case(right),
            false => lower(left).eq(lower(right)),
        }
    }

    /// The form of `name` that all the same names share.
    pub(crate) fn name_key(&self, name: &str) -> String {
        if self.case_sensitive { name.to_owned() } else { name.to_lowercase() }
    }

    /// Fails if two columns have the same name.
    pub(crate) fn check_distinct<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> Result<(), SqlError> {
        let mut seen = std::collections::HashSet::new();
        let Some(name) = names.into_iter().find(|name| !seen.insert(self.name_key(name))) else { return Ok(()) };
        let message = format!("The column `{name}` already exists. Choose another name or rename the existing column.");
        Err(SqlError::new("COLUMN_ALREADY_EXISTS", message))
    }
}

impl Default for SqlConf {
    fn default() -> Self {
        Self::new(&SparkConf::new()).expect("every SQL setting has a valid default")
    }
}

/// Spark's other switches that change what a query means, each with the one value that is supported: its default.
const FIXED: &[(&str, &str)] = &[
    ("spark.sql.ansi.enforceReservedKeywords", "false"),
    ("spark.sql.ansi.relationPrecedence", "false"),
    ("spark.sql.crossJoin.enabled", "true"),
    ("spark.sql.decimalOperations.allowPrecisionLoss", "true"),
    ("spark.sql.function.concatBinaryAsString", "false"),
    ("spark.sql.groupByAliases", "true"),
    ("spark.sql.groupByOrdinal", "true"),
    ("spark.sql.legacy.timeParserPolicy", "CORRECTED"),
    ("spark.sql.orderByOrdinal", "true"),
    ("spark.sql.parser.quotedRegexColumnNames", "false"),
    ("spark.sql.preserveCharVarcharTypeInfo", "false"),
    ("spark.sql.runSQLOnFiles", "true"),
    ("spark.sql.timeType.enabled", "false"),
    ("spark.sql.timestampType", "TIMESTAMP_LTZ"),
    ("spark.sql.variant.allowDuplicateKeys", "false"),
];

/// Whether the setting asks for other answers than the native engine gives. Tuning that it ignores does not.
pub(crate) fn changes_meaning(key: &str, value: &str) -> bool {
    let is = |expected: &str| value.trim().eq_ignore_ascii_case(expected);
    match FIXED.iter().find(|(fixed, _)| *fixed == key) {
        Some((_, supported)) => !is(supported),
        None => key.starts_with("spark.sql.legacy.") && (is("true") || is("legacy")),
    }
}

/// What may be shown of the `value` of the setting or property `key`.
pub(crate) fn redacted<'a>(key: &str, value: &'a str) -> &'a str {
    if is_secret(key) { REDACTED } else { value }
}

/// The value that the SQL setting `key` has when it is not set.
pub fn default_text(key: &str) -> Option<&'static str> {
    let entries = [
        (ANSI_ENABLED.key(), ANSI_ENABLED.default_text()),
        (SESSION_TIME_ZONE.key(), SESSION_TIME_ZONE.default_text()),
        (CASE_SENSITIVE.key(), CASE_SENSITIVE.default_text()),
        (ESCAPED_STRING_LITERALS.key(), ESCAPED_STRING_LITERALS.default_text()),
        (DOUBLE_QUOTED_IDENTIFIERS.key(), DOUBLE_QUOTED_IDENTIFIERS.default_text()),
        (VARIABLE_SUBSTITUTE.key(), VARIABLE_SUBSTITUTE.default_text()),
        (MAP_KEY_DEDUP_POLICY.key(), MAP_KEY_DEDUP_POLICY.default_text()),
    ];
    entries.into_iter().chain(FIXED.iter().map(|&(key, value)| (key, Some(value)))).find(|(known, _)| *known == key)?.1
}
