//! CSV, JSON and text.

mod properties;
mod recorded;
mod refusals;

use std::fs;
use std::path::{Path, PathBuf};

use firesteel_sql::SparkSession;
use firesteel_sql::error::Result;

use crate::support::try_rows;

/// The data files in `folder`.
fn parts(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.file_name().unwrap().to_str().unwrap().starts_with("part-")).collect()
}

/// The rows of a file with this name and content. `table` is a schema in parentheses, if any, and `USING format`.
fn read(
    session: &SparkSession,
    name: &str,
    content: impl AsRef<[u8]>,
    table: &str,
    options: &str,
) -> Result<Vec<String>> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, content).unwrap();
    let comma = if options.is_empty() { "" } else { ", " };
    session.sql(&format!(
        "CREATE OR REPLACE TEMPORARY VIEW t {table} OPTIONS (path '{}'{comma}{options})",
        path.display()
    ))?;
    try_rows(session, "SELECT * FROM t")
}
