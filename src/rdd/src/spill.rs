//! A step's share of its task's memory, and the sorted runs that it writes when that is used up.

use std::cmp::Ordering;
use std::fs::File;
use std::io::{self, Write};
use std::iter;
use std::marker::PhantomData;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use firesteel_core::{Chunk, TaskContext, TaskError};
use itertools::Itertools;

use crate::Data;
use crate::chunks::{self, Rows};

/// A step may always take this part of the budget. Its runs would be tiny if an earlier step held all the rest.
const GUARANTEED_PART: usize = 64;

/// Execution memory, which is given back on drop.
pub(crate) struct Reservation {
    task: TaskContext,
    bytes: usize,
}

impl Reservation {
    pub(crate) fn new(task: &TaskContext) -> Self {
        Self { task: task.clone(), bytes: 0 }
    }

    /// Grows to at least `bytes`, if the budget allows.
    pub(crate) fn fit(&mut self, bytes: usize) -> bool {
        if bytes <= self.bytes {
            return true;
        }
        // With some to spare, so that the process's lock is seldom taken.
        let (memory, more) = (self.task.memory(), bytes + bytes / 8 - self.bytes);
        if bytes <= memory.limit() / GUARANTEED_PART {
            memory.acquire(more);
        } else if !memory.try_acquire(more) {
            return false;
        }
        self.bytes += more;
        true
    }

    /// Holds the memory for as long as the iterator lives.
    pub(crate) fn held_by<I: Iterator>(self, rows: I) -> impl Iterator<Item = I::Item> + use<I> {
        rows.inspect(move |_| {
            let _held = &self;
        })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.task.memory().release(self.bytes);
    }
}

/// Sorted runs of rows, in one file that has no name. Each chunk is compressed, behind its length.
pub(crate) struct Runs<T> {
    task: TaskContext,
    file: Option<Arc<File>>,
    runs: Vec<Range<u64>>,
    row: PhantomData<fn(T)>,
}

impl<T: Data> Runs<T> {
    pub(crate) fn new(task: &TaskContext) -> Self {
        Self { task: task.clone(), file: None, runs: Vec::new(), row: PhantomData }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub(crate) fn write(&mut self, sorted: impl Iterator<Item = T> + Send) -> Result<(), TaskError> {
        let mut file = match &mut self.file {
            Some(file) => &**file,
            empty => {
                // The folders are gone only if the executor is stopping.
                let folder = fastrand::choice(self.task.local_dirs()).ok_or(TaskError::Killed)?;
                &**empty.insert(Arc::new(tempfile::tempfile_in(folder).map_err(spill_failed)?))
            }
        };
        let start = self.runs.last().map_or(0, |run| run.end);
        let mut end = start;
        for chunk in chunks::chunked(sorted) {
            let mut encoded = Vec::new();
            chunk?.encode(&mut encoded)?;
            let compressed = lz4_flex::compress_prepend_size(&encoded);
            let frame = [&(compressed.len() as u64).to_le_bytes(), &compressed[..]].concat();
            file.write_all(&frame).map_err(spill_failed)?;
            end += frame.len() as u64;
        }
        self.runs.push(start..end);
        Ok(())
    }

    /// All rows in order, with one chunk of each run in memory. Equal rows come in the order of their runs.
    pub(crate) fn merge<F: Fn(&T, &T) -> Ordering>(self, compare: F) -> impl Iterator<Item = T> + use<T, F> {
        let runs = self.runs.into_iter().zip(self.file.into_iter().cycle()).enumerate();
        let runs = runs.map(|(index, (mut run, file))| {
            let chunks = iter::from_fn(move || (!run.is_empty()).then(|| read_chunk(&file, &mut run)));
            Rows::new(Box::new(chunks)).map(move |row| (row, index))
        });
        let is_before = move |a: &(T, usize), b: &(T, usize)| compare(&a.0, &b.0).then(a.1.cmp(&b.1)).is_lt();
        runs.kmerge_by(is_before).map(|(row, _)| row)
    }
}

fn read_chunk<T: Data>(file: &File, run: &mut Range<u64>) -> Result<Vec<T>, TaskError> {
    let mut read = |buffer: &mut [u8]| {
        file.read_exact_at(buffer, run.start).map_err(spill_failed)?;
        run.start += buffer.len() as u64;
        Ok::<_, TaskError>(())
    };
    let mut length = [0; 8];
    read(&mut length)?;
    let mut compressed = vec![0; u64::from_le_bytes(length) as usize];
    read(&mut compressed)?;
    let encoded = lz4_flex::decompress_size_prepended(&compressed).map_err(|it| spill_failed(io::Error::other(it)))?;
    Chunk::decode(encoded.into())
}

fn spill_failed(error: io::Error) -> TaskError {
    TaskError::failed(format!("cannot spill to the executor's local folders (spark.local.dir): {error}"))
}
