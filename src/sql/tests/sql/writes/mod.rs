//! Writing files: commits, the write job, save modes, and who owns which files.

mod commits;
mod full_disk;
mod jobs;
mod tables;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use firesteel_sql::SparkSession;
use firesteel_sql::error::Result;
use firesteel_sql::parser::parse_statement;
use firesteel_sql::plan::{Save, SaveMode, SaveTarget, Statement};

use crate::support::rows;

/// The paths of all files below `folder`, hidden ones too, and of empty folders, which end in a slash.
fn tree(folder: &Path) -> BTreeSet<String> {
    let mut paths = BTreeSet::new();
    for entry in fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if !entry.file_type().unwrap().is_dir() {
            paths.insert(name);
            continue;
        }
        let inner = tree(&entry.path());
        paths.extend(inner.is_empty().then(|| format!("{name}/")));
        paths.extend(inner.iter().map(|path| format!("{name}/{path}")));
    }
    paths
}

fn put(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// What `DataFrameWriter.save` makes of `query` and `folder`.
fn saving(query: &str, folder: &Path, mode: SaveMode, partition_by: &[&str]) -> Save {
    let Ok(Statement::Query(query)) = parse_statement(query) else { panic!("{query} is no query") };
    let options = vec![("path".to_owned(), folder.display().to_string())];
    let partition_by = partition_by.iter().map(|name| (*name).to_owned()).collect();
    Save { query, target: SaveTarget::Path, format: None, options, partition_by, buckets: None, mode }
}

fn save(session: &SparkSession, save: Save) -> Result<()> {
    session.run(Statement::Save(Box::new(save))).map(drop)
}

/// The rows of the Parquet files in `folder`, sorted.
#[track_caller]
fn saved(session: &SparkSession, folder: &Path) -> Vec<String> {
    rows(session, &format!("SELECT * FROM parquet.`{}` ORDER BY ALL", folder.display()))
}
