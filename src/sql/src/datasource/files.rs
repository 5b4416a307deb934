//! Finding a table's files, and dividing them among tasks.

use std::io::ErrorKind;
use std::ops::Range;
use std::path::PathBuf;

use futures::executor::block_on;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};
use serde::{Deserialize, Serialize};

use super::{Splitting, UNREADABLE_FILE};
use crate::error::{Result, SqlError};

/// A range of a file's bytes. It stands for the row groups that begin in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FileSlice {
    pub(super) location: String,
    pub(super) file_size: u64,
    pub(super) bytes: Range<u64>,
}

/// The data files at `path`, which is a file or a folder, in the order of their names.
pub(super) fn list(store: &LocalFileSystem, path: &str) -> Result<Vec<ObjectMeta>> {
    let local = local_path(path)?;
    let unreadable =
        |cause: &dyn std::fmt::Display| SqlError::other(format!("Cannot read {}: {cause}", local.display()));
    // Executors may have another working folder, so the path is made absolute here.
    let resolved = local.canonicalize().map_err(|error| match error.kind() {
        ErrorKind::NotFound if path.contains(['*', '?', '[', '{']) => {
            SqlError::unsupported(format!("patterns in paths, as in {path},"))
        }
        ErrorKind::NotFound | ErrorKind::NotADirectory => {
            let shown = std::path::absolute(&local).unwrap_or_else(|_| local.clone());
            SqlError::new("PATH_NOT_FOUND", format!("Path does not exist: file:{}.", shown.display()))
        }
        _ => unreadable(&error),
    })?;
    let location = Path::from_absolute_path(&resolved).map_err(|error| unreadable(&error))?;
    if !resolved.is_dir() {
        return Ok(vec![block_on(store.head(&location)).map_err(|error| unreadable(&error))?]);
    }

    let listing = block_on(store.list_with_delimiter(Some(&location))).map_err(|error| unreadable(&error))?;
    for folder in listing.common_prefixes.iter().filter_map(Path::filename) {
        // In each of these, the files in sight are not the table's rows, or not all of their columns.
        let layout = match folder {
            "_delta_log" => "Delta tables",
            "_spark_metadata" => "the output folders of streaming queries",
            ".hoodie" => "Hudi tables",
            _ if is_hidden(folder) => continue,
            _ if folder.contains('=') => "partitioned folders",
            _ => "folders within a table's folder",
        };
        return Err(SqlError::unsupported(format!("{layout} ({path} holds {folder})")));
    }
    let mut files = listing.objects;
    files.retain(|file| file.size > 0 && !file.location.filename().is_some_and(is_hidden));
    files.sort_unstable_by(|a, b| a.location.cmp(&b.location));
    Ok(files)
}

fn local_path(path: &str) -> Result<PathBuf> {
    if path.is_empty() {
        return Err(SqlError::other("The path of a table cannot be empty."));
    }
    // Hadoop takes the text after `file:` as it is, with no percent-decoding.
    if let Some(rest) = path.strip_prefix("file://").or_else(|| path.strip_prefix("file:")) {
        return Ok(rest.into());
    }
    match path.split_once("://") {
        // The rest of a URL may hold credentials.
        Some((scheme, _)) => Err(SqlError::unsupported(format!("paths that begin with {scheme}://"))),
        None => Ok(path.into()),
    }
}

/// Spark's rule: markers, checksums and files that are still being copied.
fn is_hidden(name: &str) -> bool {
    (name.starts_with('_') && !name.contains('=')) || name.starts_with('.') || name.ends_with("._COPYING_")
}

/// Cuts large files and packs small ones, so that each task reads about the same and every core has a task.
pub(super) fn divide(files: &[ObjectMeta], splitting: &Splitting) -> Vec<Vec<FileSlice>> {
    let cost = |bytes: u64| bytes.saturating_add(splitting.open_cost);
    let total = files.iter().fold(0u64, |total, file| total.saturating_add(cost(file.size)));
    let per_core = total.div_ceil(splitting.parallelism as u64);
    let target = per_core.max(splitting.open_cost).min(splitting.max_bytes).max(1);

    let (mut tasks, mut task, mut size) = (Vec::new(), Vec::new(), 0u64);
    for file in files {
        let length = file.size.div_ceil(file.size.div_ceil(target).max(1)).max(1);
        for start in (0..file.size).step_by(length as usize) {
            let bytes = start..file.size.min(start + length);
            let length = bytes.end - start;
            if !task.is_empty() && size.saturating_add(length) > target {
                tasks.push(std::mem::take(&mut task));
                size = 0;
            }
            size = size.saturating_add(cost(length));
            task.push(FileSlice { location: file.location.to_string(), file_size: file.size, bytes });
        }
    }
    tasks.push(task);
    tasks
}

/// The error for a file that cannot be read. It names the file, which the readers' own errors do not.
pub(super) fn unreadable(location: &str, cause: impl Into<SqlError>) -> SqlError {
    match cause.into() {
        SqlError::Unsupported(what) => SqlError::Unsupported(format!("{what}, as in file:/{location},")),
        cause => {
            SqlError::new(UNREADABLE_FILE, format!("Encountered error while reading file file:/{location}. {cause}"))
        }
    }
}
