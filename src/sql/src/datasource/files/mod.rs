//! Finding a table's files, and dividing them among tasks.

mod glob;
mod listing;
mod table_formats;

use std::ops::Range;

use firesteel_conf::SparkConf;
use serde::{Deserialize, Serialize};

pub(super) use self::glob::{Root, expand};
pub(super) use self::listing::{Found, Layout};
pub(crate) use self::table_formats::refuse_table_formats;
use super::store::StoreFailure;
use super::{FileStatus, Options, Splitting, UNREADABLE_FILE, keys};
use crate::error::{Result, SqlError};

/// Spark's error class for a file that does not end as a Parquet file does.
pub(super) const NO_FOOTER: &str = "FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER";

/// A range of a file's bytes. The format says which rows belong to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FileSlice {
    pub(crate) file: FileStatus,
    pub(crate) bytes: Range<u64>,
}

/// Spark's rule: markers, checksums and files that are still being copied.
pub(crate) fn is_hidden(name: &str) -> bool {
    (name.starts_with('_') && !name.contains('=')) || name.starts_with('.') || name.ends_with("._COPYING_")
}

/// Cuts large files and packs small ones, so that each task reads about the same and every core has a task.
///
/// `files` are sizes, with whether each may be cut. Each task gets ranges of files, by their positions.
pub(super) fn divide(
    files: impl Iterator<Item = (u64, bool)> + Clone,
    splitting: &Splitting,
) -> Vec<Vec<(usize, Range<u64>)>> {
    let cost = |bytes: u64| bytes.saturating_add(splitting.open_cost);
    let total = files.clone().fold(0u64, |total, (size, _)| total.saturating_add(cost(size)));
    let per_core = total.div_ceil(splitting.parallelism as u64);
    let target = per_core.max(splitting.open_cost).min(splitting.max_bytes).max(1);

    let (mut tasks, mut task, mut task_size) = (Vec::new(), Vec::new(), 0u64);
    for (file, (size, is_splittable)) in files.enumerate() {
        let slices = if is_splittable { size.div_ceil(target) } else { 1 };
        let length = size.div_ceil(slices.max(1)).max(1);
        for start in (0..size).step_by(length as usize) {
            let bytes = start..size.min(start + length);
            let length = bytes.end - start;
            if !task.is_empty() && task_size.saturating_add(length) > target {
                tasks.push(std::mem::take(&mut task));
                task_size = 0;
            }
            task_size = task_size.saturating_add(cost(length));
            task.push((file, bytes));
        }
    }
    tasks.push(task);
    tasks
}

impl FileStatus {
    /// The error for a file that cannot be read. It names the file, which the readers' own errors do not.
    pub(crate) fn unreadable(&self, cause: impl Into<SqlError>) -> SqlError {
        let start = format!("Encountered error while reading file {}.", self.location);
        match cause.into() {
            SqlError::Unsupported(what) => SqlError::Unsupported(format!("{what}, as in {},", self.location)),
            SqlError::Spark { class, message } if message.starts_with(&start) => SqlError::new(class, message),
            SqlError::Spark { class, message } if class.starts_with("FAILED_READ_FILE.") => {
                SqlError::new(class, format!("{start} {message}"))
            }
            cause => SqlError::new(UNREADABLE_FILE, format!("{start} {cause}")),
        }
    }
}

/// Which files a user has asked to pass over.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Tolerance {
    ignore_missing: bool,
    ignore_corrupt: bool,
}

impl Tolerance {
    pub(super) fn new(options: &mut Options, conf: &SparkConf) -> Result<Self> {
        Ok(Self {
            ignore_missing: options.take_bool("ignoreMissingFiles")?.unwrap_or(conf.get(&keys::IGNORE_MISSING_FILES)?),
            ignore_corrupt: options.take_bool("ignoreCorruptFiles")?.unwrap_or(conf.get(&keys::IGNORE_CORRUPT_FILES)?),
        })
    }

    /// Lets the reading go on with the next file, or gives the error with the file's name.
    ///
    /// A store that fails does not make a file corrupt: passing over that would lose rows that are there.
    pub(super) fn judge(self, file: &FileStatus, error: SqlError) -> Result<()> {
        let is_store_failure = StoreFailure::is_in(&error.to_string());
        let (is_ignored, error) = if is_store_failure && matches!(file.location.stat(), Ok(None)) {
            let message = "File does not exist. It was removed or replaced after the table was listed.";
            (self.ignore_missing, SqlError::new("FAILED_READ_FILE.FILE_NOT_EXIST", message))
        } else {
            let is_corrupt = !is_store_failure && matches!(error.class(), None | Some(NO_FOOTER | UNREADABLE_FILE));
            (self.ignore_corrupt && is_corrupt, error)
        };
        let error = file.unreadable(error);
        if !is_ignored {
            return Err(error);
        }
        tracing::warn!(%error, "skipped the rest of a file");
        Ok(())
    }
}
