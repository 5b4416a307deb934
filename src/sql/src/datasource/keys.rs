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

pub static COLUMN_NAME_OF_CORRUPT_RECORD: ConfigEntry<String> =
    ConfigEntry::string("spark.sql.columnNameOfCorruptRecord")
        .default("_corrupt_record")
        .doc("The column that gets the text of a damaged CSV or JSON record.");

pub static CSV_COLUMN_PRUNING: ConfigEntry<bool> = ConfigEntry::boolean("spark.sql.csv.parser.columnPruning.enabled")
    .default("true")
    .doc("Whether a CSV record may have too many or too few values when a query reads only some columns.");

pub static JSON_IGNORE_NULL_FIELDS: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.sql.jsonGenerator.ignoreNullFields")
        .default("true")
        .doc("Whether columns and fields that are NULL are left out of the JSON that is written.");
