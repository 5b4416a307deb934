//! Brings a query's rows to the driver in order, however many there are.
//!
//! A task sends a small result at once. It stores a large one, which may spill, until the driver has got that far.

use std::collections::BTreeMap;

use bytes::Bytes;
use firesteel_core::storage::{Cache, StorageLevel};
use firesteel_core::{Chunk, Chunks, Dependency, Determinism, Rdd, TaskContext, TaskError};
use serde::{Deserialize, Serialize};

use super::Sink;
use super::batch::Batch;
use super::dataset::Dataset;
use super::planner::Planner;
use super::stage::{Output, StageRdd, StageTask};
use crate::error::{Result, SqlError};

/// The most that a task sends at once, and that all the tasks of a query do.
const MAX_SENT_BYTES: usize = 8 << 20;
const MAX_SENT_BYTES_IN_ALL: usize = 64 << 20;

/// How often a stored result may be lost with its executor before it is read.
const MAX_LOSSES: usize = 4;

impl Planner<'_> {
    /// Runs the last stage and passes its rows on, in order, as soon as all before them have arrived.
    pub(super) fn run(&self, result: &Dataset, sink: &mut Sink<'_>) -> Result<()> {
        let tasks = self.tasks(&result.fragments);
        let partitions = 0..tasks.len();
        let rdd = ResultRdd {
            max_sent_bytes: MAX_SENT_BYTES.min(MAX_SENT_BYTES_IN_ALL / tasks.len().max(1)),
            stage: StageRdd::new(&result.fragments, tasks, Output::Kept)?.shown_as(self.sc, "Collect", ""),
            stored: self.sc.cache(StorageLevel::MEMORY_AND_DISK),
        };
        let (mut early, mut next) = (BTreeMap::new(), 0);
        self.sc.run_job(&rdd, partitions, |partition, pieces| {
            early.insert(partition, pieces);
            while let Some(pieces) = early.remove(&next) {
                self.pass_on(&rdd, next, pieces, sink)?;
                next += 1;
            }
            Ok(())
        })
    }

    fn pass_on(&self, rdd: &ResultRdd, partition: usize, mut pieces: Vec<Piece>, sink: &mut Sink<'_>) -> Result<()> {
        for _ in 0..MAX_LOSSES {
            if !matches!(pieces[..], [Piece::Stored]) {
                return pieces.into_iter().filter_map(Piece::rows_sent).try_for_each(|Batch(batch)| sink(batch));
            }
            if let Some(mut batches) = self.sc.take_cached::<Batch>(&rdd.stored, partition)? {
                return batches.try_for_each(|batch| sink(batch.map_err(SqlError::other)?.0));
            }
            // Random rows, drawn again, would not fit those that have been passed on.
            if !rdd.stage.is_repeatable() {
                break;
            }
            self.sc.run_job(rdd, [partition], |_, again| {
                pieces = again;
                Ok::<_, SqlError>(())
            })?;
        }
        Err(SqlError::other(format!("part {partition} of the result was lost with its executor. Run the query again")))
    }
}

#[derive(Clone)]
enum Piece {
    Sent(Batch),
    /// In the place of all the task's rows.
    Stored,
}

impl Piece {
    fn rows_sent(self) -> Option<Batch> {
        if let Self::Sent(batch) = self { Some(batch) } else { None }
    }
}

impl Chunk for Piece {
    fn memory_size(&self) -> usize {
        if let Self::Sent(batch) = self { batch.memory_size() } else { 0 }
    }

    fn rows(&self) -> usize {
        if let Self::Sent(batch) = self { batch.rows() } else { 0 }
    }

    fn encode(&self, out: &mut Vec<u8>) -> Result<(), TaskError> {
        if let Self::Sent(batch) = self { batch.encode(out) } else { Ok(()) }
    }

    fn decode(bytes: Bytes) -> Result<Self, TaskError> {
        if bytes.is_empty() { Ok(Self::Stored) } else { Batch::decode(bytes).map(Self::Sent) }
    }
}

#[derive(Serialize, Deserialize)]
struct ResultRdd {
    stage: StageRdd,
    stored: Cache,
    max_sent_bytes: usize,
}

impl Rdd for ResultRdd {
    type Chunk = Piece;
    type Partition = StageTask;

    fn name(&self) -> String {
        self.stage.name()
    }

    fn partitions(&self) -> Vec<StageTask> {
        self.stage.partitions()
    }

    fn dependencies(&self) -> Vec<Dependency> {
        self.stage.dependencies()
    }

    fn determinism(&self) -> Determinism {
        self.stage.determinism()
    }

    fn compute(&self, task: StageTask, context: &TaskContext) -> Result<Chunks<Piece>, TaskError> {
        let (mut batches, mut first, mut bytes) = (self.stage.compute(task, context)?, Vec::new(), 0);
        while bytes <= self.max_sent_bytes {
            let Some(batch) = batches.next().transpose()? else {
                return Ok(Box::new(first.into_iter().map(|batch| Ok(Piece::Sent(batch)))));
            };
            bytes += batch.memory_size();
            first.push(batch);
        }
        let all = Box::new(first.into_iter().map(Ok).chain(batches));
        drop(self.stored.get_or_compute::<Batch>(context.partition_id(), context, || Ok(all))?);
        Ok(Box::new(std::iter::once(Ok(Piece::Stored))))
    }
}
