//! The settings of the history server.

use std::time::Duration;

use firesteel_conf::{ByteUnit, ConfError, ConfigEntry, SparkConf, TimeUnit};

pub static LOG_DIRECTORY: ConfigEntry<String> = ConfigEntry::<String>::parsed("spark.history.fs.logDirectory")
    .default("/tmp/spark-events")
    .check(|dir| !dir.is_empty(), "must be a folder or a URL")
    .doc("Where the history server finds event logs: a folder, or a URL in an object store.");

pub static PORT: ConfigEntry<u16> = ConfigEntry::<u16>::parsed("spark.history.ui.port")
    .default("18080")
    .doc("The history server's port. With 0 the system picks one.");

pub static UPDATE_INTERVAL: ConfigEntry<Duration> =
    ConfigEntry::time("spark.history.fs.update.interval", TimeUnit::Second)
        .default("10s")
        .check(|interval| !interval.is_zero(), "must be at least 1s")
        .doc("How often the history server looks for new and grown logs.");

pub static RETAINED_APPLICATIONS: ConfigEntry<usize> =
    ConfigEntry::<usize>::parsed("spark.history.retainedApplications")
        .default("50")
        .check(|&count| count >= 1, "must be at least 1")
        .doc("How many replayed applications the history server keeps in memory.");

pub static RETAINED_SIZE: ConfigEntry<u64> = ConfigEntry::size("spark.firesteel.history.retainedSize", ByteUnit::Byte)
    .default("1g")
    .doc("The most that those applications' logs may hold together, before compression. The latest is always kept.");

/// Whoever turns one of these on counts on it: for who may look, or for what is deleted.
const NOT_BUILT: [&str; 5] = [
    "spark.history.ui.acls.enable",
    "spark.history.kerberos.enabled",
    "spark.history.fs.cleaner.enabled",
    "spark.ssl.historyServer.enabled",
    "spark.ui.filters",
];

/// Refuses what is not built, and warns of Spark's other settings.
pub(super) fn check(conf: &SparkConf) -> Result<(), ConfError> {
    let known = [LOG_DIRECTORY.key(), PORT.key(), UPDATE_INTERVAL.key(), RETAINED_APPLICATIONS.key()];
    for (key, value) in conf.iter().filter(|(_, value)| !value.trim().eq_ignore_ascii_case("false")) {
        if NOT_BUILT.contains(&key) {
            return Err(ConfError::invalid(key, value, "Firesteel's history server has no such feature"));
        } else if key.starts_with("spark.history.") && !known.contains(&key) {
            tracing::warn!(key, "this setting has no effect on Firesteel's history server");
        }
    }
    Ok(())
}
