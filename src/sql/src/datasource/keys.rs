//! The settings for files. A data source's option of the same meaning wins over each.

use firesteel_conf::ConfigEntry;

pub static IGNORE_MISSING_FILES: ConfigEntry<bool> = ConfigEntry::boolean("spark.sql.files.ignoreMissingFiles")
    .default("false")
    .doc("Whether a file that is gone since it was listed is passed over.");

pub static IGNORE_CORRUPT_FILES: ConfigEntry<bool> = ConfigEntry::boolean("spark.sql.files.ignoreCorruptFiles")
    .default("false")
    .doc("Whether the rest of a damaged file is passed over.");

pub static PARTITION_TYPE_INFERENCE: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.sql.sources.partitionColumnTypeInference.enabled")
        .default("true")
        .doc("Whether partition columns may be numbers, dates and timestamps. Otherwise they are strings.");

pub static PARQUET_COMPRESSION: ConfigEntry<String> = ConfigEntry::string("spark.sql.parquet.compression.codec")
    .default("snappy")
    .doc("How Parquet is compressed: none, snappy, gzip, brotli, lz4, lz4_raw or zstd.");

pub static PARQUET_MERGE_SCHEMA: ConfigEntry<bool> = ConfigEntry::boolean("spark.sql.parquet.mergeSchema")
    .default("false")
    .doc("Whether a Parquet table has the columns of all its files. Otherwise it has those of the first.");

pub static PARQUET_BINARY_AS_STRING: ConfigEntry<bool> = ConfigEntry::boolean("spark.sql.parquet.binaryAsString")
    .default("false")
    .doc("Whether Parquet columns of plain bytes are taken for strings, as some old writers meant them.");

pub static PARQUET_INFER_NTZ: ConfigEntry<bool> = ConfigEntry::boolean("spark.sql.parquet.inferTimestampNTZ.enabled")
    .default("true")
    .doc("Whether Parquet timestamps with no zone are TIMESTAMP_NTZ. Otherwise they are TIMESTAMP, in UTC.");
