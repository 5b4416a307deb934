//! Persisted datasets.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use firesteel_scheduler::{ExecutorId, RddId};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::master::{BlockManagerMaster, LocateBlock, MasterRequest, Origin, RegisterBlock};
use super::{AnyChunk, Block, BlockId, BlockManager, BlockManagerId, BlockWriter, Found, StorageLevel, typed};
use crate::{Chunk, Chunks, TaskContext, TaskError};

/// The stored partitions of one dataset.
///
/// They are freed when the last clone of the original is dropped. A copy made by serializing does not count.
#[derive(Clone, Serialize, Deserialize)]
pub struct Cache {
    id: RddId,
    level: StorageLevel,
    #[serde(skip)]
    owner: Option<Arc<Owner>>,
}

struct Owner {
    id: RddId,
    master: Arc<Mutex<BlockManagerMaster>>,
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.master.lock().remove_rdd(self.id);
    }
}

/// Ids are unique in the process, so that one context's cache cannot name another's blocks.
pub(crate) fn new_rdd_id() -> RddId {
    static NEXT_ID: AtomicU32 = AtomicU32::new(0);
    RddId(NEXT_ID.fetch_add(1, Ordering::Relaxed))
}

impl Cache {
    pub(crate) fn new(level: StorageLevel, master: &Arc<Mutex<BlockManagerMaster>>) -> Self {
        let id = new_rdd_id();
        if level.use_memory || level.use_disk {
            master.lock().add_rdd(id);
        }
        Self { id, level, owner: Some(Arc::new(Owner { id, master: master.clone() })) }
    }

    /// Tells listeners of the dataset, and from now on of its blocks. Call it on the driver.
    pub fn describe(&self, name: &str, num_partitions: usize) {
        if let Some(owner) = &self.owner {
            owner.master.lock().describe_rdd(self.id, name, self.level, num_partitions);
        }
    }

    /// Names the dataset to the scheduler, which sends tasks to its blocks.
    pub fn id(&self) -> RddId {
        self.id
    }

    /// Where its partitions are kept.
    pub fn level(&self) -> StorageLevel {
        self.level
    }

    /// Frees the partitions everywhere. From now on they are computed each time. Call it on the driver.
    pub fn unpersist(&self) {
        if let Some(owner) = &self.owner {
            owner.master.lock().remove_rdd(self.id);
        }
    }

    /// Whether nothing is stored any more, or ever was. Call it on the driver.
    pub fn is_unpersisted(&self) -> bool {
        self.locate(0).is_none()
    }

    /// The executors that hold a partition. Call it on the driver.
    pub fn locations(&self, partition: usize) -> Vec<ExecutorId> {
        self.locate(partition).into_iter().flatten().map(|holder| holder.executor_id).collect()
    }

    /// Reads a partition from this executor or another. If none has it, computes all of it and stores it.
    ///
    /// Other tasks of the executor that want it meanwhile wait.
    pub fn get_or_compute<C: Chunk>(
        &self,
        partition: usize,
        task: &TaskContext,
        compute: impl FnOnce() -> Result<Chunks<C>, TaskError>,
    ) -> Result<Chunks<C>, TaskError> {
        let (blocks, id) = (&task.env().block_manager, BlockId::Rdd { rdd: self.id, partition });
        let claim = match blocks.get_or_claim(id, task)? {
            Found::Block(block) => {
                block.touch();
                return Ok(typed(blocks.read_cached(block)));
            }
            Found::Nothing(claim) => claim,
        };
        let Some(holders) = blocks.ask_master(LocateBlock { rdd: self.id, partition }, Some(task))? else {
            drop(claim);
            return compute();
        };
        if let Some(copy) = blocks.copy_from_any(holders, id, Some(task))? {
            return Ok(typed(copy.chunks()));
        }
        let (mut input, mut writer) = (compute()?, BlockWriter::new(blocks, id, 1, Some(self.level)));
        while let Some(chunk) = input.next() {
            writer.push(0, AnyChunk::new(chunk?))?;
            if task.is_killed() {
                return Err(TaskError::Killed);
            }
            if writer.is_discarded() {
                return Ok(Box::new(typed(writer.finish()?.chunks()).chain(input)));
            }
        }
        let block = writer.finish()?;
        // A task that has missed some input may have taken that for the end.
        if !task.is_doomed() && blocks.register(&block, Origin::Task { epoch: task.epoch() }, Some(task))? {
            drop(claim);
            blocks.replicate(&block, usize::from(self.level.replication.saturating_sub(1)), Some(task))?;
        }
        Ok(typed(blocks.read_cached(block)))
    }

    /// Moves a partition to the driver's `blocks`, and reads it.
    pub(crate) fn take(
        &self,
        partition: usize,
        blocks: &Arc<BlockManager>,
    ) -> Result<Option<Chunks<AnyChunk>>, TaskError> {
        let (Some(owner), Some(holders)) = (&self.owner, self.locate(partition)) else { return Ok(None) };
        let id = BlockId::Rdd { rdd: self.id, partition };
        let block = match blocks.get(id) {
            Some(block) => Some(block),
            None => blocks.copy_from_any(holders, id, None)?,
        };
        owner.master.lock().remove_block(self.id, partition);
        Ok(block.map(Block::chunks))
    }

    fn locate(&self, partition: usize) -> Option<Vec<BlockManagerId>> {
        LocateBlock { rdd: self.id, partition }.answer(&mut self.owner.as_ref()?.master.lock())
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cache {} ({})", self.id, self.level)
    }
}

impl BlockManager {
    /// Publishes a cached partition, and returns whether it is kept.
    ///
    /// That comes before the report, so that an order to remove it cannot pass between the two.
    pub(super) fn register(
        &self,
        block: &Arc<Block>,
        origin: Origin,
        task: Option<&TaskContext>,
    ) -> Result<bool, TaskError> {
        if block.is_discarded() {
            return Ok(false);
        }
        self.publish(block);
        let request =
            RegisterBlock { block: block.id, executor: self.id.executor_id.clone(), origin, size: block.size() };
        let outcome = self.ask_master(request, task).map(|is_wanted| is_wanted && !block.is_discarded());
        if outcome != Ok(true) {
            self.remove(block.id..=block.id);
            self.report_dropped(block.id);
        }
        outcome
    }

    /// The whole partition is fetched before any of it is used, so that the loss of its holder fails no task.
    fn copy_from_any(
        self: &Arc<Self>,
        mut holders: Vec<BlockManagerId>,
        id: BlockId,
        task: Option<&TaskContext>,
    ) -> Result<Option<Arc<Block>>, TaskError> {
        fastrand::shuffle(&mut holders);
        for holder in holders.iter().filter(|&holder| *holder != self.id) {
            match self.copy_from(holder, id, None, task)? {
                Ok(block) => return Ok(Some(block)),
                Err(error) => {
                    tracing::debug!(?id, executor = %holder.executor_id, %error, "cannot fetch a cached block")
                }
            }
        }
        Ok(None)
    }

    /// A block whose file cannot be read is forgotten, so that the task's next attempt computes it.
    fn read_cached(self: &Arc<Self>, block: Arc<Block>) -> Chunks<AnyChunk> {
        let this = self.clone();
        Box::new(block.clone().chunks().inspect(move |chunk| {
            if chunk.is_err() {
                this.discard(&block);
            }
        }))
    }
}
