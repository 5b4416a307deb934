//! Writes one task's rows to files in the staging folder.
//!
//! The first few partitions that a task meets each keep a file open. If there are more, the remaining rows are sorted,
//! so that the other partitions need one open file among them.

use std::collections::HashMap;

use datafusion::arrow::array::{Array, ArrayRef, RecordBatch, UInt32Array};
use datafusion::arrow::compute::take_record_batch;
use datafusion::arrow::row::{RowConverter, SortField};
use firesteel_core::{TaskContext, TaskError};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::commit::StagedFile;
use super::partitions;
use crate::datasource::store::{self, Location};
use crate::datasource::{FileWriter, Format};
use crate::error::{Result, SqlError};
use crate::execution::{TaskRows, TaskSink};
use crate::types::{StructField, TimeZone};

/// How many partitions a task writes without sorting.
const MAX_OPEN_FILES: usize = 16;

/// What a task's open files may hold in memory together, if the task has twice as much.
const MAX_BUFFERED_BYTES: usize = 256 << 20;

/// What a file in an object store needs of that: its parts under way, and as much again for its rows.
const UPLOAD_BYTES: usize = 48 << 20;

/// The longest name in a local folder, and the longest key in an object store.
const MAX_NAME_BYTES: usize = 255;
const MAX_KEY_BYTES: usize = 1024;

/// A file in an object store is published by a copy, and S3 copies at most 5 GB. The rest is room for a last batch.
const MAX_OBJECT_BYTES: u64 = 4_000_000_000;

#[derive(Serialize, Deserialize)]
pub(super) struct WriteTask {
    pub format: Format,
    pub staging: Location,
    pub job_id: String,
    /// The positions of the columns that go into files.
    pub data_columns: Vec<usize>,
    pub data_schema: Vec<StructField>,
    /// The positions of those that become folders.
    pub partition_columns: Vec<usize>,
    pub partition_schema: Vec<StructField>,
    pub max_records: usize,
    pub zone: TimeZone,
    /// Whether each task has one bucket, whose number goes into the names of its files.
    pub is_bucketed: bool,
}

impl TaskSink for WriteTask {
    type Summary = Vec<StagedFile>;

    fn consume(&self, rows: TaskRows, context: &TaskContext) -> Result<Self::Summary, TaskError> {
        let mut files = Files::new(self, context);
        self.write(rows, &mut files)?;
        files.close_all()?;
        context.request_commit()?;
        Ok(std::mem::take(&mut files.staged))
    }
}

impl WriteTask {
    fn write(&self, mut rows: TaskRows, files: &mut Files) -> Result<(), TaskError> {
        if self.partition_columns.is_empty() {
            // As in Spark, the first task writes a file even with no rows, so that the schema is kept.
            if files.context.partition_id() == 0 && !self.is_bucketed {
                files.open("")?;
            }
            return rows.try_for_each(|batch| Ok(files.write("", &batch?)?));
        }
        let overflow = loop {
            let Some(batch) = rows.next().transpose()? else { return Ok(()) };
            let groups = self.group(&batch)?;
            let folders = groups.iter().take(files.max_open + 1).map(|rows| self.folder(&batch, rows));
            let folders = folders.collect::<Result<Vec<_>>>()?;
            if files.open.len() + folders.iter().filter(|it| !files.open.contains_key(*it)).count() > files.max_open {
                break batch;
            }
            for (folder, rows) in folders.iter().zip(groups) {
                files.write(folder, &select(&batch, rows)?)?;
            }
        };
        let mut current: Option<String> = None;
        for batch in rows.sorted_by(&self.partition_columns, vec![overflow])? {
            let batch = batch?;
            for rows in self.group(&batch)? {
                let folder = self.folder(&batch, &rows)?;
                if let Some(passed) = current.replace(folder.clone()).filter(|passed| *passed != folder) {
                    files.close(&passed)?;
                }
                files.write(&folder, &select(&batch, rows)?)?;
            }
        }
        Ok(())
    }

    /// The rows of each partition in `batch`, in the order of their first rows.
    fn group(&self, batch: &RecordBatch) -> Result<Vec<Vec<u32>>> {
        let keys: Vec<ArrayRef> = self.partition_columns.iter().map(|&at| batch.column(at).clone()).collect();
        let converter = RowConverter::new(keys.iter().map(|key| SortField::new(key.data_type().clone())).collect())?;
        let keys = converter.convert_columns(&keys)?;
        let mut groups: IndexMap<_, Vec<u32>, foldhash::fast::RandomState> = IndexMap::default();
        for (row, key) in (0..).zip(&keys) {
            groups.entry(key).or_default().push(row);
        }
        Ok(groups.into_values().collect())
    }

    /// The path of the folder for a group of rows, with a slash at its end.
    fn folder(&self, batch: &RecordBatch, rows: &[u32]) -> Result<String> {
        let level = |(&at, column): (&usize, &StructField)| {
            let value =
                partitions::value_of(&batch.column(at).slice(rows[0] as usize, 1), &column.data_type, self.zone)?;
            Ok(partitions::folder_name(column, &value) + "/")
        };
        self.partition_columns.iter().zip(&self.partition_schema).map(level).collect()
    }
}

/// The `rows` of `batch`, which are in ascending order.
fn select(batch: &RecordBatch, rows: Vec<u32>) -> Result<RecordBatch> {
    let (first, last) = (rows[0] as usize, rows[rows.len() - 1] as usize);
    if last - first + 1 == rows.len() {
        return Ok(batch.slice(first, rows.len()));
    }
    Ok(take_record_batch(batch, &UInt32Array::from(rows))?)
}

/// The files of one attempt at a task. Dropping it removes those that were not handed to the driver.
struct Files<'a> {
    task: &'a WriteTask,
    context: &'a TaskContext,
    max_buffered: usize,
    max_open: usize,
    /// By folder.
    open: HashMap<String, OpenFile>,
    /// How many files each folder has had.
    counts: HashMap<String, usize>,
    staged: Vec<StagedFile>,
    /// What the open files have taken from the task's memory.
    acquired: usize,
}

struct OpenFile {
    writer: Box<dyn FileWriter>,
    rows: usize,
}

impl OpenFile {
    fn finish(self, context: &TaskContext) -> Result<()> {
        let bytes = self.writer.finish()?;
        context.update_metrics(|metrics| {
            metrics.output_records += self.rows as u64;
            metrics.output_bytes += bytes;
        });
        Ok(())
    }
}

impl<'a> Files<'a> {
    fn new(task: &'a WriteTask, context: &'a TaskContext) -> Self {
        let budget = MAX_BUFFERED_BYTES.min(context.memory().share() / 2);
        let (max_buffered, max_open) = match task.staging.is_local() {
            true => (budget, MAX_OPEN_FILES),
            false => (budget.max(UPLOAD_BYTES), (budget / UPLOAD_BYTES).max(1)),
        };
        let (open, counts) = (HashMap::new(), HashMap::new());
        Self { task, context, max_buffered, max_open, open, counts, staged: Vec::new(), acquired: 0 }
    }

    fn open(&mut self, folder: &str) -> Result<&mut OpenFile> {
        if !self.open.contains_key(folder) {
            // One batch can make thousands of files.
            if self.context.is_killed() {
                return Err(SqlError::other("The task was killed."));
            }
            let WriteTask { format, staging, job_id, data_schema, .. } = self.task;
            let (max, longest) = match staging.is_local() {
                true => (MAX_NAME_BYTES, folder.split('/').map(str::len).max().unwrap_or(0)),
                // The staging folder and a file have names of about one length.
                false => (MAX_KEY_BYTES, staging.to_string().len() + folder.len() + 32),
            };
            if longest > max {
                let message = format!("Cannot write the partition {folder}: a name has at most {max} bytes.");
                return Err(SqlError::new("INVALID_PARTITION_VALUE", message));
            }
            // With no extension, so that a reader that takes every `*.parquet` below a folder passes over it.
            let name = format!("{}-{}", self.context.task_attempt_id(), self.staged.len());
            let output = staging.child(&name).create().map_err(|error| match staging.local_path() {
                Some(path) if !path.exists() => SqlError::other(format!(
                    "The executor cannot find {staging}, which the driver made. They must share the folder, as on a \
                     volume that both mount. {error}"
                )),
                _ => error,
            })?;
            let count = self.counts.entry(folder.to_owned()).or_default();
            let (partition, separator) = (self.context.partition_id(), if folder.is_empty() { '-' } else { '.' });
            let separator = if self.task.is_bucketed { format!("_{partition:05}.") } else { separator.to_string() };
            let path = format!("{folder}part-{partition:05}-{job_id}{separator}c{count:03}{}", format.extension());
            *count += 1;
            self.staged.push(StagedFile { name, path });
            self.open.insert(folder.to_owned(), OpenFile { writer: format.writer(output, data_schema)?, rows: 0 });
        }
        Ok(self.open.get_mut(folder).expect("the file was just opened"))
    }

    fn write(&mut self, folder: &str, batch: &RecordBatch) -> Result<()> {
        let (task, batch) = (self.task, batch.project(&self.task.data_columns)?);
        let mut written = 0;
        while written < batch.num_rows() {
            let file = self.open(folder)?;
            let rows = (batch.num_rows() - written).min(task.max_records - file.rows);
            file.writer.write(&batch.slice(written, rows))?;
            file.rows += rows;
            written += rows;
            let is_large = !task.staging.is_local() && file.writer.written_bytes() >= MAX_OBJECT_BYTES;
            if file.rows == task.max_records || is_large {
                self.close(folder)?;
            }
        }
        self.bound_memory()
    }

    fn bound_memory(&mut self) -> Result<()> {
        let memory = self.context.memory();
        let buffered = self.open.values().map(|file| file.writer.buffered_bytes()).sum::<usize>();
        if buffered > self.max_buffered
            && let Some(largest) = self.open.values_mut().max_by_key(|file| file.writer.buffered_bytes())
        {
            largest.writer.flush()?;
        }
        if buffered > self.acquired {
            memory.acquire(buffered - std::mem::replace(&mut self.acquired, buffered));
        }
        Ok(())
    }

    fn close(&mut self, folder: &str) -> Result<()> {
        self.open.remove(folder).map_or(Ok(()), |file| file.finish(self.context))
    }

    fn close_all(&mut self) -> Result<()> {
        self.open.drain().try_for_each(|(_, file)| file.finish(self.context))
    }
}

impl Drop for Files<'_> {
    fn drop(&mut self) {
        self.open.clear();
        self.context.memory().release(self.acquired);
        let files: Vec<_> = self.staged.iter().map(|file| self.task.staging.child(&file.name)).collect();
        if let Err(error) = store::delete_all(&files) {
            tracing::warn!(%error, "cannot remove the files of a failed task; the driver will");
        }
    }
}
