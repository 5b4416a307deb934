//! The settings of writes.

use std::time::Duration;

use firesteel_conf::{ConfigEntry, TimeUnit};

pub static MAX_RECORDS_PER_FILE: ConfigEntry<i64> = ConfigEntry::parsed("spark.sql.files.maxRecordsPerFile")
    .default("0")
    .doc("The most rows in a written file. With 0 or less there is no limit.");

pub static PARTITION_OVERWRITE_MODE: ConfigEntry<PartitionOverwriteMode> =
    ConfigEntry::parsed("spark.sql.sources.partitionOverwriteMode")
        .default("STATIC")
        .doc("Whether an overwrite replaces all partitions that it could write (STATIC), or those that it does.");

pub static MARK_SUCCESS: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.hadoop.mapreduce.fileoutputcommitter.marksuccessfuljobs")
        .default("true")
        .doc("Whether a write ends with a _SUCCESS file.");

pub static LEASE_TIMEOUT: ConfigEntry<Duration> =
    ConfigEntry::time("spark.firesteel.commit.leaseTimeout", TimeUnit::Second)
        .default("30s")
        .check(|timeout| *timeout >= Duration::from_secs(1), "must be at least a second")
        .doc("How long a driver in mid-commit may be silent before the next writer takes it for dead.");

/// See [`PARTITION_OVERWRITE_MODE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartitionOverwriteMode {
    Static,
    Dynamic,
}

impl std::str::FromStr for PartitionOverwriteMode {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().to_ascii_uppercase().as_str() {
            "STATIC" => Ok(Self::Static),
            "DYNAMIC" => Ok(Self::Dynamic),
            _ => Err("must be STATIC or DYNAMIC"),
        }
    }
}
