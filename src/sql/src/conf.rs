//! The settings that change what a query means.

use firesteel_conf::{ConfError, ConfigEntry, SparkConf};
use serde::{Deserialize, Serialize};

pub static ANSI_ENABLED: ConfigEntry<bool> = ConfigEntry::boolean("spark.sql.ansi.enabled")
    .default("true")
    .doc("Whether overflow, division by zero and bad casts are errors. Otherwise they wrap or give NULL.");

pub static SESSION_TIME_ZONE: ConfigEntry<String> =
    ConfigEntry::string("spark.sql.session.timeZone").default("UTC").doc(
        "The zone in which timestamps are read and shown: a region such as Europe/Berlin, or an offset such as +05:30.",
    );

pub static CASE_SENSITIVE: ConfigEntry<bool> = ConfigEntry::boolean("spark.sql.caseSensitive")
    .default("false")
    .doc("Whether the letter case of column and view names matters.");

/// The settings that the analyzer and the functions read. It is small, so that a function can carry a copy.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SqlConf {
    /// See [`ANSI_ENABLED`].
    pub ansi: bool,
    /// See [`SESSION_TIME_ZONE`].
    pub time_zone: String,
    /// See [`CASE_SENSITIVE`].
    pub case_sensitive: bool,
}

impl SqlConf {
    /// Reads and validates the SQL settings in `conf`.
    pub fn new(conf: &SparkConf) -> Result<Self, ConfError> {
        Ok(Self {
            ansi: conf.get(&ANSI_ENABLED)?,
            time_zone: conf.get(&SESSION_TIME_ZONE)?.trim().to_owned(),
            case_sensitive: conf.get(&CASE_SENSITIVE)?,
        })
    }

    /// Whether two names of a column, a view or an alias are the same name.
    pub fn same_name(&self, left: &str, right: &str) -> bool {
        let lower = |name| str::chars(name).flat_map(char::to_lowercase);
        left == right || (!self.case_sensitive && lower(left).eq(lower(right)))
    }
}

impl Default for SqlConf {
    fn default() -> Self {
        Self::new(&SparkConf::new()).expect("every SQL setting has a valid default")
    }
}
