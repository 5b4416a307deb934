//! What the engine asks of a file format, and the formats that there are.

use std::ops::Deref;
use std::sync::Arc;

use datafusion::arrow::datatypes::SchemaRef;
use datafusion::arrow::record_batch::RecordBatch;
use datafusion::physical_optimizer::pruning::PruningPredicate;
use firesteel_conf::SparkConf;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::csv::Csv;
use super::json::Json;
use super::keys::CSV_COLUMN_PRUNING;
use super::parquet::Parquet;
use super::text::Text;
use super::{FileSlice, FileStatus, Jobs, KeyTest, Options, Output};
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::types::{SparkType, StructField};

const NATIVE: [&str; 4] = ["csv", "json", "parquet", "text"];

/// The other formats that Spark reads, by itself or with a well-known library.
const JVM_ONLY: [&str; 10] = ["avro", "binaryfile", "delta", "hive", "hudi", "iceberg", "jdbc", "kafka", "orc", "xml"];

/// Whether `name` is a format's, so that ``name.`path` `` means files.
pub fn is_format(name: &str) -> bool {
    NATIVE.iter().chain(&JVM_ONLY).any(|format| format.eq_ignore_ascii_case(name))
}

/// The refusal of `what`, which Apache Spark can do.
pub(crate) fn jvm_only(what: impl std::fmt::Display) -> SqlError {
    SqlError::unsupported(format!("{what} (use the JVM engine: Apache Spark, with `type: Python` or `Scala`)"))
}

/// A format with its options, for reading and for writing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Format {
    Csv(Box<Csv>),
    Json(Box<Json>),
    Parquet(Parquet),
    Text(Text),
}

impl Format {
    /// Takes the options that the format `name` honours.
    pub(super) fn new(name: &str, options: &mut Options, conf: &SparkConf) -> Result<Self> {
        let lower = name.to_ascii_lowercase();
        let short = lower.strip_prefix("org.apache.spark.sql.").or_else(|| lower.strip_prefix("com.databricks.spark."));
        match short.unwrap_or(&lower) {
            "csv" => Ok(Self::Csv(Csv::new(options, &SqlConf::new(conf)?, conf.get(&CSV_COLUMN_PRUNING)?)?.into())),
            "json" => Ok(Self::Json(Json::new(options, &SqlConf::new(conf)?)?.into())),
            "parquet" => Ok(Self::Parquet(Parquet::new(options, conf)?)),
            "text" => Ok(Self::Text(Text::new(options)?)),
            _ if is_format(name) || name.contains('.') => Err(jvm_only(format_args!("the format {name}"))),
            _ => Err(SqlError::new("DATA_SOURCE_NOT_FOUND", format!("Failed to find the data source: {name}."))),
        }
    }
}

impl Deref for Format {
    type Target = dyn FileFormat;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Csv(format) => format.as_ref(),
            Self::Json(format) => format.as_ref(),
            Self::Parquet(format) => format,
            Self::Text(format) => format,
        }
    }
}

/// Rows that are read as they are asked for.
pub(crate) type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// A format sees only the columns that are in the files, and never those that folders' names give.
pub(crate) trait FileFormat: Send + Sync {
    /// As Spark's errors spell it.
    fn name(&self) -> &'static str;

    /// The columns of `files`, none of which is empty.
    fn infer_schema(&self, files: &[FileStatus], jobs: &Jobs) -> Result<Option<Vec<StructField>>>;

    /// Refuses columns that the format cannot hold.
    fn check_schema(&self, schema: &[StructField], access: Access) -> Result<()>;

    /// Whether several tasks can each read a slice of `file`.
    fn is_splittable(&self, file: &FileStatus) -> bool;

    /// The rows that belong to `slice`. The caller adds the file's name to errors.
    fn read(&self, slice: &FileSlice, scan: &Scan) -> Result<Batches>;

    /// About how many bytes a row takes in files like `sample`.
    fn row_bytes(&self, _sample: &FileStatus, columns: usize) -> f64 {
        8.0 * columns as f64
    }

    /// The least and the greatest value of each column of `file` that is stored as integers, if it says.
    fn ranges(&self, _file: &FileStatus) -> Vec<(String, (f64, f64))> {
        Vec::new()
    }

    /// How the names of written files end, as in `.snappy.parquet`.
    fn extension(&self) -> String;

    fn writer(&self, out: Output, schema: &[StructField]) -> Result<Box<dyn FileWriter>>;
}

/// Writes one file.
pub(crate) trait FileWriter: Send {
    /// Adds rows, whose columns are taken by position.
    fn write(&mut self, batch: &RecordBatch) -> Result<()>;

    /// Gives up what memory it can, at some cost to the file's layout.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    /// The memory that it holds.
    fn buffered_bytes(&self) -> usize;

    /// About how large the file is so far.
    fn written_bytes(&self) -> u64;

    /// Ends the file and finishes its [`Output`]. Gives its size.
    fn finish(self: Box<Self>) -> Result<u64>;
}

/// What a task wants of each of its files.
pub(crate) struct Scan {
    /// All columns of the files.
    pub(crate) data_schema: Arc<[StructField]>,
    /// The wanted ones, in ascending order. With none, batches only count rows.
    pub(crate) columns: Vec<usize>,
    /// The Arrow form of `columns`.
    pub(crate) schema: SchemaRef,
    pub(crate) batch_rows: usize,
    /// Rules out rows by their statistics, in a format that has some.
    pub(super) pruning: Option<Arc<PruningPredicate>>,
    /// Rule out rows by their keys. Parquet applies them itself, before it decodes the other columns.
    pub(super) key_tests: Arc<Mutex<Vec<KeyTest>>>,
    /// Asks Parquet for one more column, with each row's position in its file.
    pub(super) with_row_index: bool,
}

/// Spark's error for a column that `format` cannot hold.
pub(crate) fn unsupported_type(format: &str, column: &StructField) -> SqlError {
    let (name, data_type) = (&column.name, column.data_type.sql());
    let message = format!("The {format} datasource doesn't support the column `{name}` of the type \"{data_type}\".");
    SqlError::new("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", message)
}

/// Refuses a column that holds variants, which Spark can keep in `format`.
pub(crate) fn refuse_variants(format: &str, schema: &[StructField]) -> Result<()> {
    match schema.iter().find(|column| column.data_type.contains(|part| *part == SparkType::Variant)) {
        Some(column) => {
            Err(SqlError::unsupported(format!("the type VARIANT of the {format} column `{}`", column.name)))
        }
        None => Ok(()),
    }
}
