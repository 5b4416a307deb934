//! Runs a function over slices of files, as schema inference does.

use firesteel_core::{Chunks, Rdd, SparkContext, TaskContext, TaskError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::files::{Tolerance, divide};
use super::{FileSlice, FileStatus, Splitting, store};
use crate::error::{Result, SqlError};

/// Up to this much is read sooner than a job would start, which may have to wait for an executor.
const MAX_DRIVER_BYTES: u64 = 1 << 20;
const MAX_DRIVER_FILES: usize = 32;

/// What to do with each slice.
pub(crate) trait SliceTask: Serialize + DeserializeOwned + Clone + Send + Sync + 'static {
    type Output: Serialize + DeserializeOwned + Clone + Send + Sync + 'static;

    fn run(&self, slice: &FileSlice) -> Result<Self::Output>;
}

/// Where [`SliceTask`]s run.
pub(crate) struct Jobs<'a> {
    pub(super) context: Option<&'a SparkContext>,
    pub(super) splitting: Splitting,
    pub(super) tolerance: Tolerance,
}

impl Jobs<'_> {
    /// Gives the result of each slice, in the order of `files`. Errors name the file.
    pub(crate) fn run<T: SliceTask>(
        &self,
        files: &[FileStatus],
        is_splittable: impl Fn(&FileStatus) -> bool,
        task: T,
    ) -> Result<Vec<T::Output>> {
        let slice = |(file, bytes)| FileSlice { file: FileStatus::clone(&files[file]), bytes };
        let splits = divide(files.iter().map(|file| (file.size, is_splittable(file))), &self.splitting);
        let splits = splits.into_iter().map(|split| split.into_iter().map(slice).collect()).collect();
        let job = SliceJob { task, tolerance: self.tolerance, splits };
        let is_small =
            files.len() <= MAX_DRIVER_FILES && files.iter().map(|file| file.size).sum::<u64>() <= MAX_DRIVER_BYTES;
        match self.context {
            Some(context) if !is_small => Ok(context.collect(&job)?.into_iter().flatten().collect()),
            _ => job.run(job.splits.concat(), || false),
        }
    }

    /// Runs `task` on this thread, on the first of `files` that is not passed over as corrupt or missing.
    pub(crate) fn run_on_first<T>(
        &self,
        files: &[FileStatus],
        task: impl Fn(&FileStatus) -> Result<T>,
    ) -> Result<Option<T>> {
        let attempt = |file| task(file).map(Some).or_else(|error| self.tolerance.judge(file, error).map(|()| None));
        files.iter().find_map(|file| attempt(file).transpose()).transpose()
    }
}

#[derive(Serialize, Deserialize)]
struct SliceJob<T> {
    task: T,
    tolerance: Tolerance,
    #[serde(skip)]
    splits: Vec<Vec<FileSlice>>,
}

impl<T: SliceTask> SliceJob<T> {
    fn run(&self, slices: Vec<FileSlice>, is_killed: impl Fn() -> bool) -> Result<Vec<T::Output>> {
        let mut outputs = Vec::new();
        for slice in store::read_ahead(slices, |slice| &mut slice.file) {
            if is_killed() {
                return Err(SqlError::other(TaskError::Killed));
            }
            match self.task.run(&slice) {
                Ok(output) => outputs.push(output),
                Err(error) => self.tolerance.judge(&slice.file, error)?,
            }
        }
        Ok(outputs)
    }
}

impl<T: SliceTask> Rdd for SliceJob<T> {
    type Chunk = Vec<T::Output>;
    type Partition = Vec<FileSlice>;

    fn name(&self) -> String {
        "Infer schema".to_owned()
    }

    fn partitions(&self) -> Vec<Self::Partition> {
        self.splits.clone()
    }

    fn compute(&self, slices: Self::Partition, task: &TaskContext) -> Result<Chunks<Self::Chunk>, TaskError> {
        let outputs = self.run(slices, || task.is_killed())?;
        Ok(Box::new(std::iter::once(Ok(outputs))))
    }
}
