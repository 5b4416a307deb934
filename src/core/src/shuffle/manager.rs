//! The `ShuffleManager` interface, and the one that keeps map output with the `BlockManager`.

use std::ops::Range;
use std::sync::Arc;

use firesteel_conf::SparkConf;
use firesteel_scheduler::{ExecutorId, FetchFailure, ShuffleId, TaskId};

use super::MapOutputTracker;
use crate::storage::{AnyChunk, BlockId, BlockManager, BlockManagerId, BlockReader, BlockWriter, ReadError, Segment};
use crate::{BoxError, Chunks, TaskContext, TaskError};

/// Keeps map output and reads it back. The driver and each executor have one.
///
/// The driver keeps track of which attempt of each map task counts, and of its sizes.
pub trait ShuffleManager: Send + Sync + 'static {
    /// Starts the manager, before any task runs. `executor_id` is `driver` on the driver.
    fn init(&self, _conf: &SparkConf, _executor_id: &str) -> Result<(), BoxError> {
        Ok(())
    }

    /// Begins the output of a map task. Name it by [`TaskContext::task_attempt_id`]: attempts must never mix.
    fn writer(
        &self,
        shuffle: ShuffleId,
        num_partitions: usize,
        task: &TaskContext,
    ) -> Result<Box<dyn MapOutputWriter>, TaskError>;

    /// Reads `partitions` of each of `outputs` in turn, in the order of the partitions and then of writing.
    ///
    /// Output that is gone is reported as [`TaskError::FetchFailed`], and is then computed again.
    fn reader(
        &self,
        shuffle: ShuffleId,
        outputs: Vec<MapOutput>,
        partitions: Range<usize>,
        task: &TaskContext,
    ) -> Result<Chunks<AnyChunk>, TaskError>;

    /// Frees a shuffle that nothing can read any more. It is called in every process, perhaps more than once.
    fn unregister(&self, shuffle: ShuffleId);

    /// Stops the manager. It is called if and only if [`Self::init`] succeeded.
    fn stop(&self) {}
}

/// Takes one map task's output. If it is dropped before it commits, it should leave nothing.
pub trait MapOutputWriter: Send {
    /// Appends a chunk, which has rows, to a partition.
    fn push(&mut self, partition: usize, chunk: AnyChunk) -> Result<(), TaskError>;

    /// Makes the output readable.
    fn commit(self: Box<Self>) -> Result<(), TaskError>;
}

/// The output of one map task, of which a reader wants some rows.
#[derive(Clone, Debug)]
pub struct MapOutput {
    pub(super) task: TaskId,
    pub(super) holder: BlockManagerId,
    pub(super) size: u64,
}

impl MapOutput {
    /// The attempt that wrote it.
    pub fn task_attempt_id(&self) -> u64 {
        self.task.0
    }

    /// The executor that it is registered on.
    pub fn executor(&self) -> &ExecutorId {
        &self.holder.executor_id
    }

    /// The size in memory of the wanted partitions.
    pub fn size(&self) -> u64 {
        self.size
    }
}

/// Keeps map output in memory as it is while the budget allows, and on disk otherwise.
pub(super) struct BlockShuffleManager {
    pub(super) blocks: Arc<BlockManager>,
    pub(super) tracker: Arc<MapOutputTracker>,
}

impl ShuffleManager for BlockShuffleManager {
    fn writer(
        &self,
        shuffle: ShuffleId,
        num_partitions: usize,
        task: &TaskContext,
    ) -> Result<Box<dyn MapOutputWriter>, TaskError> {
        let id = BlockId::Shuffle { shuffle, task: TaskId(task.task_attempt_id()) };
        let writer = BlockWriter::new(&self.blocks, id, num_partitions, None);
        Ok(Box::new(BlockOutput { writer, blocks: self.blocks.clone() }))
    }

    fn reader(
        &self,
        shuffle: ShuffleId,
        outputs: Vec<MapOutput>,
        partitions: Range<usize>,
        task: &TaskContext,
    ) -> Result<Chunks<AnyChunk>, TaskError> {
        let segment =
            |MapOutput { task, holder, size }| Segment { block: BlockId::Shuffle { shuffle, task }, holder, size };
        let (tracker, reading) = (self.tracker.clone(), task.clone());
        let relocate = move |segment: &Segment| match segment.block {
            BlockId::Shuffle { task: map, .. } => tracker.new_holder(shuffle, map, &segment.holder, &reading),
            _ => None,
        };
        let reader = BlockReader::new(outputs.into_iter().map(segment).collect(), partitions, Box::new(relocate), task);
        let to_task_error = move |error| match error {
            ReadError::Killed => TaskError::Killed,
            ReadError::Unavailable { holder, reason } => {
                let message = format!("executor {} at {}: {reason}", holder.executor_id, holder.address);
                TaskError::FetchFailed(FetchFailure { shuffle, executor: Some(holder.executor_id), message })
            }
        };
        Ok(Box::new(reader.map(move |chunk| chunk.map_err(to_task_error))))
    }

    fn unregister(&self, shuffle: ShuffleId) {
        self.blocks.remove(BlockId::of_shuffle(shuffle));
    }
}

struct BlockOutput {
    writer: BlockWriter,
    blocks: Arc<BlockManager>,
}

impl MapOutputWriter for BlockOutput {
    fn push(&mut self, partition: usize, chunk: AnyChunk) -> Result<(), TaskError> {
        self.writer.push(partition, chunk)
    }

    fn commit(self: Box<Self>) -> Result<(), TaskError> {
        self.writer.finish().map(|block| self.blocks.publish(&block))
    }
}
