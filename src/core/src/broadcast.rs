use std::any::Any;
use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::driver::{LoopMessage, SchedulerRef};
use crate::memory::{MemoryManager, StorageMemory};
use crate::storage::{BlockId, BlockManager, BlockManagerId, BlockReader, ReadError, Segment};
use crate::{Chunk, TaskContext, TaskError};

/// Chunks that every task may read, and that each executor fetches once.
///
/// They are freed when the last clone of the original is dropped. A copy made by serializing does not count.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Broadcast<C> {
    id: u64,
    holder: BlockManagerId,
    size: u64,
    #[serde(skip)]
    _owner: Option<Arc<Owner>>,
    chunk: PhantomData<fn() -> C>,
}

impl<C: Chunk> Broadcast<C> {
    /// The value's id, which is unique in its application.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The chunks. The first task of an executor that asks fetches them, while the others wait.
    pub fn value(&self, task: &TaskContext) -> Result<Arc<Vec<C>>, TaskError> {
        task.env().broadcast_manager.value(self, task)
    }
}

impl<C> fmt::Debug for Broadcast<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "broadcast {}", self.id)
    }
}

struct Owner {
    id: u64,
    scheduler: SchedulerRef,
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.scheduler.post(LoopMessage::BroadcastDropped(self.id));
    }
}

struct Cached {
    chunks: Arc<dyn Any + Send + Sync>,
    _memory: StorageMemory,
}

/// Stores broadcast values on the driver, and keeps those that this process's tasks have read.
pub(crate) struct BroadcastManager {
    blocks: Arc<BlockManager>,
    next_id: AtomicU64,
    cache: Mutex<HashMap<u64, Arc<Mutex<Option<Cached>>>>>,
}

impl BroadcastManager {
    pub(crate) fn new(blocks: &Arc<BlockManager>) -> Self {
        Self { blocks: blocks.clone(), next_id: AtomicU64::new(0), cache: Mutex::default() }
    }

    pub(crate) fn create<C: Chunk>(
        &self,
        chunks: Vec<C>,
        memory: &Arc<MemoryManager>,
        scheduler: &SchedulerRef,
    ) -> Result<Broadcast<C>, TaskError> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let mut block = self.blocks.create(BlockId::Broadcast(id), 1, memory);
        let size = chunks.into_iter().map(|chunk| block.push(0, chunk)).sum::<Result<u64, _>>()?;
        block.commit();
        let owner = Arc::new(Owner { id, scheduler: scheduler.clone() });
        Ok(Broadcast { id, holder: self.blocks.id().clone(), size, _owner: Some(owner), chunk: PhantomData })
    }

    fn value<C: Chunk>(&self, broadcast: &Broadcast<C>, task: &TaskContext) -> Result<Arc<Vec<C>>, TaskError> {
        let slot = self.cache.lock().entry(broadcast.id).or_default().clone();
        let mut slot = slot.lock();
        let cached = match &mut *slot {
            Some(cached) => cached,
            empty => empty.insert(self.read(broadcast, task)?),
        };
        cached.chunks.clone().downcast().map_err(|_| TaskError::failed("the broadcast holds chunks of another type"))
    }

    fn read<C: Chunk>(&self, broadcast: &Broadcast<C>, task: &TaskContext) -> Result<Cached, TaskError> {
        let Broadcast { id, size, .. } = *broadcast;
        let segment = Segment { block: BlockId::Broadcast(id), holder: broadcast.holder.clone(), size };
        let chunks = BlockReader::<C>::new([segment].into(), 0..1, task).collect::<Result<Vec<_>, _>>();
        let chunks = chunks.map_err(|error| match error {
            ReadError::Task(error) => error,
            ReadError::Unavailable { reason, .. } => TaskError::failed(format!("cannot read broadcast {id}: {reason}")),
        })?;
        let manager = &task.env().memory_manager;
        let mut memory = StorageMemory::new(manager);
        // On the driver these are the block's own chunks, which are counted already.
        if broadcast.holder != *self.blocks.id() {
            memory.grow(size as usize);
            manager.enforce_budget()?;
        }
        Ok(Cached { chunks: Arc::new(chunks), _memory: memory })
    }

    /// Frees what this process holds of a value.
    pub(crate) fn remove(&self, id: u64) {
        self.blocks.remove(BlockId::Broadcast(id));
        let removed = self.cache.lock().remove(&id);
        drop(removed);
    }

    pub(crate) fn stop(&self) {
        self.cache.lock().clear();
    }
}
