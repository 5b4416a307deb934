//! Parquet, as Spark reads and writes it.

mod convert;
mod file;
mod read;
mod schema;
mod statistics;
mod write;

use firesteel_conf::SparkConf;
use serde::{Deserialize, Serialize};

use self::file::ParquetFile;
use self::write::WriteOptions;
use super::format::unsupported_type;
use super::{
    Access, Batches, FileFormat, FileSlice, FileStatus, FileWriter, Jobs, Options, Output, Scan, SliceTask, keys,
};
use crate::conf::CASE_SENSITIVE;
use crate::error::{Result, SqlError};
use crate::types::{SparkType, StructField};

/// Spark's switches for reading that are supported only at their default.
const FIXED: [(&str, &str); 4] = [
    ("spark.sql.parquet.fieldId.read.enabled", "false"),
    ("spark.sql.parquet.int96AsTimestamp", "true"),
    ("spark.sql.parquet.int96TimestampConversion", "false"),
    ("spark.sql.parquet.respectSummaryFiles", "false"),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Parquet {
    merges_schemas: bool,
    binary_as_string: bool,
    infers_ntz: bool,
    is_case_sensitive: bool,
    /// Whether files that Spark did not write use the Julian calendar before 1582: for most columns, and for INT96.
    assumes_legacy: (bool, bool),
    write: WriteOptions,
}

impl Parquet {
    pub(super) fn new(options: &mut Options, conf: &SparkConf) -> Result<Self> {
        if let Some(setting) = first_other(conf, &FIXED) {
            return Err(SqlError::unsupported(setting));
        }
        let mut is_legacy = |option: &str| {
            let key = format!("spark.sql.parquet.{option}InRead");
            let mode = options.take(option).or_else(|| conf.get_raw(&key).map(str::to_owned));
            match mode.map(|mode| mode.trim().to_ascii_uppercase()).as_deref() {
                None | Some("CORRECTED") => Ok(false),
                Some("LEGACY") => Ok(true),
                Some(other) => Err(SqlError::unsupported(format!("the Parquet {option} {other}"))),
            }
        };
        Ok(Self {
            assumes_legacy: (is_legacy("datetimeRebaseMode")?, is_legacy("int96RebaseMode")?),
            merges_schemas: options.take_bool("mergeSchema")?.unwrap_or(conf.get(&keys::PARQUET_MERGE_SCHEMA)?),
            binary_as_string: conf.get(&keys::PARQUET_BINARY_AS_STRING)?,
            infers_ntz: conf.get(&keys::PARQUET_INFER_NTZ)?,
            is_case_sensitive: conf.get(&CASE_SENSITIVE)?,
            write: WriteOptions::new(options, conf)?,
        })
    }
}

/// Names the first of `settings` that `conf` gives another value.
fn first_other(conf: &SparkConf, settings: &[(&str, &str)]) -> Option<String> {
    settings.iter().find_map(|(key, supported)| {
        let value = conf.get_raw(key).filter(|value| !value.trim().eq_ignore_ascii_case(supported))?;
        Some(format!("the setting {key}={value}"))
    })
}

impl SliceTask for Parquet {
    type Output = Vec<StructField>;

    fn run(&self, slice: &FileSlice) -> Result<Self::Output> {
        schema::of_file(&ParquetFile::open(&slice.file, false)?, self)
    }
}

impl FileFormat for Parquet {
    fn name(&self) -> &'static str {
        "Parquet"
    }

    fn infer_schema(&self, files: &[FileStatus], jobs: &Jobs) -> Result<Option<Vec<StructField>>> {
        if !self.merges_schemas {
            return jobs.run_on_first(files, |file| schema::of_file(&ParquetFile::open(file, false)?, self));
        }
        let mut schemas = jobs.run(files, |_| false, self.clone())?;
        schemas.dedup();
        let mut schemas = schemas.into_iter();
        let Some(first) = schemas.next() else { return Ok(None) };
        schemas.try_fold(first, |merged, next| schema::merge(merged, &next, self.is_case_sensitive)).map(Some)
    }

    fn check_schema(&self, schema: &[StructField], access: Access) -> Result<()> {
        let has = |matches| schema.iter().find(|column| column.data_type.contains(matches));
        if let Some(column) = has(|part| *part == SparkType::CalendarInterval) {
            return Err(unsupported_type(self.name(), column));
        }
        super::format::refuse_variants(self.name(), schema)?;
        if access == Access::Read {
            return Ok(());
        }
        if schema.is_empty() || has(|part| matches!(part, SparkType::Struct(fields) if fields.is_empty())).is_some() {
            let message = "The Parquet datasource does not support writing empty or nested empty schemas.";
            return Err(SqlError::new("EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE", message));
        }
        self.write.check()
    }

    fn is_splittable(&self, _: &FileStatus) -> bool {
        true
    }

    fn read(&self, slice: &FileSlice, scan: &Scan) -> Result<Batches> {
        read::read(slice, scan, self)
    }

    fn row_bytes(&self, sample: &FileStatus, columns: usize) -> f64 {
        const TYPICAL_BYTES_PER_VALUE: f64 = 4.0;
        // A damaged file is left for its task to report.
        let rows = ParquetFile::open(sample, false).map_or(0, |file| file.metadata.file_metadata().num_rows());
        if rows > 0 { sample.size as f64 / rows as f64 } else { TYPICAL_BYTES_PER_VALUE * columns as f64 }
    }

    fn ranges(&self, file: &FileStatus) -> Vec<(String, (f64, f64))> {
        ParquetFile::open(file, true).map(|file| statistics::integer_ranges(&file.metadata)).unwrap_or_default()
    }

    fn extension(&self) -> String {
        self.write.extension()
    }

    fn writer(&self, out: Output, schema: &[StructField]) -> Result<Box<dyn FileWriter>> {
        Ok(Box::new(self.write.writer(out, schema)))
    }
}
