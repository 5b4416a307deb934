//! Shuffles: map tasks leave their output with a [`ShuffleManager`], and later tasks read it from there.

mod dependency;
mod manager;
mod tracker;

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use firesteel_conf::SparkConf;
use firesteel_scheduler::{MapSizes, ShuffleId};
use serde::{Deserialize, Serialize};

pub(crate) use self::dependency::ShuffleLineage;
pub use self::dependency::{ShuffleDependency, ShuffleHandle};
use self::manager::BlockShuffleManager;
pub use self::manager::{MapOutput, MapOutputWriter, ShuffleManager};
pub(crate) use self::tracker::{MapOutputTracker, MapOutputTrackerMaster};
use crate::env::BaseEnv;
use crate::storage::AnyChunk;
use crate::{BoxError, Chunk, Chunks, Counter, TaskContext, TaskError};

/// Some of a shuffle's map tasks: every `count`th, from the one at `index`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct MapShare {
    pub index: usize,
    pub count: usize,
}

impl MapShare {
    /// Every map task.
    pub const ALL: Self = Self { index: 0, count: 1 };
}

/// Stands between tasks and the [`ShuffleManager`], and does what is the same for every manager.
pub(crate) struct Shuffles {
    manager: Arc<dyn ShuffleManager>,
    tracker: Arc<MapOutputTracker>,
    bytes_written: Counter,
    bytes_read: Counter,
}

impl Shuffles {
    /// With no `manager`, map output stays with the `BlockManager`.
    pub(crate) fn start(
        env: &BaseEnv,
        conf: &SparkConf,
        manager: Option<Arc<dyn ShuffleManager>>,
    ) -> Result<Self, BoxError> {
        let tracker = env.map_output_tracker.clone();
        let manager = manager.unwrap_or_else(|| {
            Arc::new(BlockShuffleManager { blocks: env.block_manager.clone(), tracker: tracker.clone() })
        });
        manager.init(conf, env.executor_id.as_str()).map_err(|error| format!("the shuffle manager failed: {error}"))?;
        let (bytes_written, bytes_read) =
            (env.metrics.counter("shuffle.bytesWritten"), env.metrics.counter("shuffle.bytesRead"));
        Ok(Self { manager, tracker, bytes_written, bytes_read })
    }

    pub(crate) fn writer<C>(
        &self,
        shuffle: ShuffleId,
        partitions: usize,
        task: &TaskContext,
    ) -> Result<ShuffleWriter<C>, TaskError> {
        Ok(ShuffleWriter {
            output: self.manager.writer(shuffle, partitions, task)?,
            sizes: MapSizes { bytes: vec![0; partitions], rows: vec![0; partitions] },
            bytes_written: self.bytes_written.clone(),
            chunk: PhantomData,
        })
    }

    pub(crate) fn reader<C: Chunk>(
        &self,
        handle: &ShuffleHandle<C>,
        maps: MapShare,
        partitions: Range<usize>,
        task: &TaskContext,
    ) -> Result<Chunks<C>, TaskError> {
        if partitions.start > partitions.end || partitions.end > handle.num_partitions() {
            return Err(no_such_partition(format_args!("range {partitions:?}"), handle.num_partitions()));
        }
        let chunks = self.untyped_reader(handle.id(), maps, partitions, task).map_err(|error| task.note(error))?;
        let task = task.clone();
        Ok(Box::new(chunks.map(move |chunk| {
            let chunk: C = chunk.map_err(|error| task.note(error))?.into_chunk()?;
            task.update_metrics(|metrics| metrics.shuffle_read_records += chunk.rows() as u64);
            Ok(chunk)
        })))
    }

    fn untyped_reader(
        &self,
        shuffle: ShuffleId,
        maps: MapShare,
        partitions: Range<usize>,
        task: &TaskContext,
    ) -> Result<Chunks<AnyChunk>, TaskError> {
        let all = self.tracker.outputs(shuffle, task)?;
        let sum = |sizes: &[u64]| sizes[partitions.clone()].iter().sum::<u64>();
        let wanted = all.maps.iter().skip(maps.index).step_by(maps.count.max(1));
        let not_empty = wanted.filter(|(_, status)| sum(&status.sizes.rows) > 0);
        let outputs: Vec<_> = not_empty
            .map(|(holder, status)| MapOutput {
                task: status.task,
                holder: holder.clone(),
                size: sum(&status.sizes.bytes),
            })
            .collect();
        self.bytes_read.add(outputs.iter().map(MapOutput::size).sum());
        task.update_metrics(|metrics| {
            for output in &outputs {
                let (bytes, blocks) = match output.executor().as_str() == task.executor_id() {
                    true => (&mut metrics.shuffle_read_local_bytes, &mut metrics.shuffle_read_local_blocks),
                    false => (&mut metrics.shuffle_read_remote_bytes, &mut metrics.shuffle_read_remote_blocks),
                };
                *bytes += output.size;
                *blocks += 1;
            }
        });
        self.manager.reader(shuffle, outputs, partitions, task)
    }

    /// Frees what this process holds of a shuffle.
    pub(crate) fn unregister(&self, id: ShuffleId) {
        self.tracker.forget(id);
        self.manager.unregister(id);
    }

    pub(crate) fn stop(&self) {
        self.manager.stop();
    }
}

/// Takes a map task's output.
pub struct ShuffleWriter<C> {
    output: Box<dyn MapOutputWriter>,
    sizes: MapSizes,
    bytes_written: Counter,
    chunk: PhantomData<fn(C)>,
}

impl<C: Chunk> ShuffleWriter<C> {
    /// Appends `chunk` to a partition. A chunk with no rows is dropped.
    pub fn push(&mut self, partition: usize, chunk: C) -> Result<(), TaskError> {
        if partition >= self.sizes.rows.len() {
            return Err(no_such_partition(partition, self.sizes.rows.len()));
        }
        if chunk.rows() == 0 {
            return Ok(());
        }
        self.sizes.rows[partition] += chunk.rows() as u64;
        let chunk = AnyChunk::new(chunk);
        self.sizes.bytes[partition] += chunk.memory_size() as u64;
        self.output.push(partition, chunk)
    }

    pub(crate) fn commit(self) -> Result<MapSizes, TaskError> {
        self.output.commit()?;
        self.bytes_written.add(self.sizes.bytes.iter().sum());
        Ok(self.sizes)
    }
}

fn no_such_partition(wanted: impl std::fmt::Display, count: usize) -> TaskError {
    let message = format!("partition {wanted} is out of bounds: the shuffle has {count} partitions");
    TaskError::Failed { class: None, message, retry: false }
}
