//! The settings that decide how a query is spread over tasks. None of them changes its answer.

use firesteel_conf::{ByteUnit, ConfigEntry, parse_size};

/// Each map task reports a size for every partition, so their number is bounded.
const MAX_SHUFFLE_PARTITIONS: usize = 100_000;

pub static SHUFFLE_PARTITIONS: ConfigEntry<usize> = ConfigEntry::<usize>::parsed("spark.sql.shuffle.partitions")
    .check(|count| (1..=MAX_SHUFFLE_PARTITIONS).contains(count), "must be between 1 and 100000")
    .doc("Partitions of each shuffle, before small ones are merged. By default it follows the size of the input.");

pub static ADVISORY_PARTITION_SIZE: ConfigEntry<u64> =
    ConfigEntry::size("spark.sql.adaptive.advisoryPartitionSizeInBytes", ByteUnit::Byte)
        .default("32m")
        .check(|&bytes| bytes > 0, "must be positive")
        .doc("Shuffle partitions are merged into tasks that read up to this much.");

pub static MIN_PARTITION_SIZE: ConfigEntry<u64> =
    ConfigEntry::size("spark.sql.adaptive.coalescePartitions.minPartitionSize", ByteUnit::Byte)
        .default("1m")
        .doc("Shuffle partitions are merged up to at least this size, even if that leaves cores idle.");

pub static BROADCAST_THRESHOLD: ConfigEntry<Option<u64>> =
    ConfigEntry::new("spark.sql.autoBroadcastJoinThreshold", |text| match text.trim().strip_prefix('-') {
        Some(size) => parse_size(size, ByteUnit::Byte).map(|_| None).map_err(|error| error.to_string()),
        None => parse_size(text, ByteUnit::Byte).map(Some).map_err(|error| error.to_string()),
    })
    .default("10m")
    .doc("A side of a join whose true size is at most this is sent to every executor. -1 turns that off.");

pub static SKEW_JOIN_ENABLED: ConfigEntry<bool> = ConfigEntry::boolean("spark.sql.adaptive.skewJoin.enabled")
    .default("true")
    .doc("Whether a skewed partition of a join is divided among several tasks.");

pub static SKEWED_PARTITION_FACTOR: ConfigEntry<f64> =
    ConfigEntry::<f64>::parsed("spark.sql.adaptive.skewJoin.skewedPartitionFactor")
        .default("5")
        .check(|factor| factor.is_finite() && *factor >= 0.0, "must be a number, 0 or more")
        .doc("A skewed partition is larger than this many times the median one.");

pub static SKEWED_PARTITION_THRESHOLD: ConfigEntry<u64> =
    ConfigEntry::size("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", ByteUnit::Byte)
        .default("64m")
        .doc("A skewed partition is also larger than this.");

pub static MAX_PARTITION_BYTES: ConfigEntry<u64> =
    ConfigEntry::size("spark.sql.files.maxPartitionBytes", ByteUnit::Byte)
        .default("128m")
        .check(|&bytes| bytes > 0, "must be positive")
        .doc("The most bytes of files that one task reads.");

pub static OPEN_COST: ConfigEntry<u64> = ConfigEntry::size("spark.sql.files.openCostInBytes", ByteUnit::Byte)
    .default("4m")
    .doc("What opening a file counts as when small files are packed into tasks.");

pub static RECURSION_LEVEL_LIMIT: ConfigEntry<i64> = ConfigEntry::parsed("spark.sql.cteRecursionLevelLimit")
    .default("100")
    .doc("The most levels that a recursive table may have. -1 allows any number.");

pub static RECURSION_ROW_LIMIT: ConfigEntry<i64> = ConfigEntry::parsed("spark.sql.cteRecursionRowLimit")
    .default("1000000")
    .doc("A recursive table must have fewer rows than this, unless a LIMIT reads it. -1 allows any number.");
