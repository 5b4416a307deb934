//! Queries that are spread over tasks give the rows that one thread would.

mod distinct;
mod groups;
mod join_order;
mod joins;
mod operators;
mod range;
mod results;
mod reuse;
mod rollups;
mod sorts;
mod spills;
mod traps;
mod undivided;

use std::fs::File;
use std::path::Path;

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::file::properties::WriterProperties;
use firesteel_sql::SparkSession;

use crate::support::{PROCESSES, Settings, THREADS, error_of, rows, session};

const NO_BROADCAST: Settings = &[("spark.sql.autoBroadcastJoinThreshold", "-1")];

fn sorted(mut rows: Vec<String>) -> Vec<String> {
    rows.sort();
    rows
}

pub fn write_parquet(path: &Path, rows_per_group: usize, columns: Vec<(&str, ArrayRef)>) {
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(rows_per_group)).build();
    let mut writer = ArrowWriter::try_new(File::create(path).unwrap(), batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
}

pub fn table(path: &Path) -> String {
    format!("parquet.`{}`", path.display())
}
