//! Shuffles: map tasks leave their output with the `BlockManager`, and later tasks read it from there.

mod dependency;
mod tracker;

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use firesteel_scheduler::{FetchFailure, MapSizes, ShuffleId, TaskId};

pub(crate) use self::dependency::ShuffleLineage;
pub use self::dependency::{ShuffleDependency, ShuffleHandle};
pub(crate) use self::tracker::{MapOutputTracker, MapOutputTrackerMaster};
use crate::storage::{BlockId, BlockManager, BlockReader, BlockWriter, ReadError, Segment};
use crate::{Chunk, Chunks, TaskContext, TaskError};

/// Gives tasks their shuffle writers and readers.
pub(crate) struct ShuffleManager {
    blocks: Arc<BlockManager>,
    tracker: Arc<MapOutputTracker>,
}

impl ShuffleManager {
    pub(crate) fn new(blocks: &Arc<BlockManager>, tracker: &Arc<MapOutputTracker>) -> Self {
        Self { blocks: blocks.clone(), tracker: tracker.clone() }
    }

    pub(crate) fn writer<C>(&self, shuffle: ShuffleId, partitions: usize, task: &TaskContext) -> ShuffleWriter<C> {
        let id = BlockId::Shuffle { shuffle, task: TaskId(task.task_attempt_id()) };
        ShuffleWriter {
            block: self.blocks.create(id, partitions, &task.env().memory_manager),
            sizes: MapSizes { bytes: vec![0; partitions], rows: vec![0; partitions] },
            chunk: PhantomData,
        }
    }

    pub(crate) fn reader<C: Chunk>(
        &self,
        handle: &ShuffleHandle<C>,
        partitions: Range<usize>,
        task: &TaskContext,
    ) -> Result<Chunks<C>, TaskError> {
        let shuffle = handle.id();
        if partitions.start > partitions.end || partitions.end > handle.num_partitions() {
            return Err(no_such_partition(format_args!("range {partitions:?}"), handle.num_partitions()));
        }
        let outputs = self.tracker.outputs(shuffle, task).map_err(|error| task.note(error))?;
        let sum = |sizes: &[u64]| sizes[partitions.clone()].iter().sum::<u64>();
        let not_empty = outputs.maps.iter().filter(|(_, status)| sum(&status.sizes.rows) > 0);
        let segments: Arc<[Segment]> = not_empty
            .map(|(holder, status)| Segment {
                block: BlockId::Shuffle { shuffle, task: status.task },
                holder: holder.clone(),
                size: sum(&status.sizes.bytes),
            })
            .collect();
        let reader = BlockReader::new(segments.clone(), partitions, task);
        let task = task.clone();
        let to_task_error = move |error| match error {
            ReadError::Task(error) => error,
            ReadError::Unavailable { segment, reason } => {
                let holder = &segments[segment].holder;
                let message = format!("executor {} at {}: {reason}", holder.executor_id, holder.address);
                task.note(TaskError::FetchFailed(FetchFailure {
                    shuffle,
                    executor: Some(holder.executor_id.clone()),
                    message,
                }))
            }
        };
        Ok(Box::new(reader.map(move |chunk| chunk.map_err(&to_task_error))))
    }

    /// Frees what this process holds of a shuffle.
    pub(crate) fn unregister(&self, id: ShuffleId) {
        self.tracker.forget(id);
        self.blocks.remove_where(|block| matches!(block, BlockId::Shuffle { shuffle, .. } if *shuffle == id));
    }
}

/// Takes a map task's output. It stays in memory as it is while the budget allows, and goes to disk otherwise.
pub struct ShuffleWriter<C> {
    block: BlockWriter,
    sizes: MapSizes,
    chunk: PhantomData<fn(C)>,
}

impl<C: Chunk> ShuffleWriter<C> {
    /// Appends `chunk` to a partition. A chunk with no rows is dropped.
    pub fn push(&mut self, partition: usize, chunk: C) -> Result<(), TaskError> {
        if partition >= self.sizes.rows.len() {
            return Err(no_such_partition(partition, self.sizes.rows.len()));
        }
        if chunk.rows() > 0 {
            self.sizes.rows[partition] += chunk.rows() as u64;
            self.sizes.bytes[partition] += self.block.push(partition, chunk)?;
        }
        Ok(())
    }

    pub(crate) fn commit(self) -> MapSizes {
        self.block.commit();
        self.sizes
    }
}

fn no_such_partition(wanted: impl std::fmt::Display, count: usize) -> TaskError {
    let message = format!("partition {wanted} is out of bounds: the shuffle has {count} partitions");
    TaskError::Failed { class: None, message, retry: false }
}
