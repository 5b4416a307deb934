//! Which files a table has, and Parquet. The comparisons with Apache Spark are in e2e/differential.

mod damage;
mod layout;
mod parquet;
mod partitions;

use std::fs;
use std::path::Path;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Int32Array};
use firesteel_sql::SparkSession;
use tempfile::TempDir;

use crate::execution::{table, write_parquet};
use crate::support::{PROCESSES, THREADS, error_of, rows, session, try_rows};

fn ints(values: &[i32]) -> ArrayRef {
    Arc::new(Int32Array::from(values.to_vec()))
}

/// A folder with a Parquet file at each of `paths`, whose one row has the path's position as its `id`.
fn folder_of(paths: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (id, path) in (0..).zip(paths) {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        write_parquet(&path, 9, vec![("id", ints(&[id]))]);
    }
    folder
}

/// Makes the view `t` of `path`. `columns` is empty or in parentheses, and each of `options` begins with a comma.
fn view(path: &Path, columns: &str, options: &str) -> String {
    format!("CREATE OR REPLACE TEMPORARY VIEW t {columns} USING parquet OPTIONS (path '{}' {options})", path.display())
}

fn types(session: &SparkSession, sql: &str) -> String {
    let frame = session.sql(sql).unwrap_or_else(|error| panic!("{sql}: {error}"));
    frame.schema().iter().map(|field| format!("{} {}", field.name, field.data_type)).collect::<Vec<_>>().join(", ")
}
