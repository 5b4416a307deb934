//! The settings of the event log.

use std::time::Duration;

use firesteel_conf::{ByteUnit, ConfError, ConfigEntry, SparkConf, TimeUnit};

use super::Codec;

pub static ENABLED: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.eventLog.enabled").default("false").doc("Whether the driver writes an event log.");

pub static DIR: ConfigEntry<String> = ConfigEntry::<String>::parsed("spark.eventLog.dir")
    .default("/tmp/spark-events")
    .check(|dir| !dir.is_empty(), "must be a folder or a URL")
    .doc("Where the log goes: a folder that exists, or a URL in an object store.");

pub static COMPRESS: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.eventLog.compress").default("true").doc("Whether the event log is compressed.");

pub static CODEC: ConfigEntry<Codec> = ConfigEntry::<Codec>::parsed("spark.eventLog.compression.codec")
    .default("zstd")
    .doc("How the event log is compressed: zstd, lz4, snappy or none.");

pub static ROLLING: ConfigEntry<bool> = ConfigEntry::boolean("spark.eventLog.rolling.enabled")
    .default("true")
    .doc("Whether the event log is a folder of numbered files, and not one file.");

pub static MAX_FILE_SIZE: ConfigEntry<u64> = ConfigEntry::size("spark.eventLog.rolling.maxFileSize", ByteUnit::Byte)
    .default("128m")
    .check(|&bytes| bytes >= 2 << 20, "must be at least 2m")
    .doc("The most that one file of a rolling event log holds, before compression.");

pub static OVERWRITE: ConfigEntry<bool> = ConfigEntry::boolean("spark.eventLog.overwrite")
    .default("false")
    .doc("Whether an event log with the same application id is replaced. If not, the driver fails to start.");

pub static BUFFER: ConfigEntry<u64> = ConfigEntry::size("spark.eventLog.buffer.kb", ByteUnit::KiB)
    .default("100k")
    .check(|bytes| (1..=1 << 30).contains(bytes), "must be from 1k to 1g")
    .doc("How much of the event log is compressed and written at once.");

pub static EXCLUDED: ConfigEntry<String> = ConfigEntry::string("spark.eventLog.excludedPatterns")
    .default("")
    .doc("The names of events that are left out of the log, separated by commas.");

pub static UPLOAD_INTERVAL: ConfigEntry<Duration> =
    ConfigEntry::time("spark.firesteel.eventLog.uploadInterval", TimeUnit::Millisecond)
        .default("10s")
        .doc("The time between uploads of a growing event log to an object store.");

/// Spark's settings that change nothing in what its History Server shows of our logs.
const WITHOUT_EFFECT: [&str; 2] =
    ["spark.eventLog.includeTaskMetricsAccumulators", "spark.eventLog.logBlockUpdates.enabled"];

/// Refuses a setting under `spark.eventLog.` that asks for something which is not built.
pub(super) fn refuse_unsupported(conf: &SparkConf) -> Result<(), ConfError> {
    let switches = [&ENABLED, &COMPRESS, &ROLLING, &OVERWRITE].map(ConfigEntry::key);
    let others = [DIR.key(), CODEC.key(), MAX_FILE_SIZE.key(), BUFFER.key(), EXCLUDED.key()];
    let known = [&switches[..], &others, &WITHOUT_EFFECT].concat();
    let is_unsupported = |&(key, value): &(&str, &str)| {
        key.starts_with("spark.eventLog.") && !known.contains(&key) && !value.trim().eq_ignore_ascii_case("false")
    };
    let refuse = |(key, value)| Err(ConfError::invalid(key, value, "the native engine has no such setting"));
    conf.iter().find(is_unsupported).map_or(Ok(()), refuse)
}
