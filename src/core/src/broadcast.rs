//! Broadcast values. The driver cuts one into pieces, and executors pass those on among themselves.

use std::any::Any;
use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use firesteel_conf::{ConfError, SparkConf};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::driver::{LoopMessage, SchedulerRef};
use crate::memory::{Evict, MemoryManager, StorageMemory};
use crate::storage::{
    AnyChunk, Block, BlockId, BlockManager, BlockManagerId, BlockManagerMaster, BlockWriter, ClaimPiece, Cursor, Found,
    typed,
};
use crate::{Chunk, TaskContext, TaskError, conf};

/// Chunks that every task may read, and that each executor fetches once.
///
/// They are freed when the last clone of the original is dropped. A copy made by serializing does not count.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Broadcast<C> {
    id: u64,
    driver: BlockManagerId,
    layout: Layout,
    #[serde(skip)]
    _owner: Option<Arc<Owner>>,
    chunk: PhantomData<fn() -> C>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Layout {
    /// Tasks run in the driver, so the one block holds the chunks as they are.
    InProcess,
    /// The chunks are wrapped, joined and cut into `pieces` blocks.
    Pieces { pieces: usize, chunk_lengths: Arc<[usize]> },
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
    master: Arc<Mutex<BlockManagerMaster>>,
    scheduler: SchedulerRef,
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.master.lock().remove_broadcast(self.id);
        self.scheduler.post(LoopMessage::BroadcastDropped(self.id));
    }
}

type Value = Arc<dyn Any + Send + Sync>;

/// A process's decoded copy of a value. While no task uses it, it can be evicted: the pieces make it again.
#[derive(Default)]
struct Slot {
    /// Held by the task that decodes.
    loading: Mutex<()>,
    value: Mutex<Option<(Value, StorageMemory)>>,
}

impl Slot {
    fn get(&self) -> Option<Value> {
        self.value.lock().as_mut().map(|(value, memory)| {
            memory.touch();
            value.clone()
        })
    }
}

impl Evict for Slot {
    fn evict(self: Arc<Self>) -> Result<(), TaskError> {
        self.value.lock().take_if(|(value, _)| Arc::strong_count(value) == 1);
        Ok(())
    }
}

/// Stores broadcast values on the driver, and keeps those that this process's tasks have read.
pub(crate) struct BroadcastManager {
    blocks: Arc<BlockManager>,
    piece_size: usize,
    slots: Mutex<HashMap<u64, Arc<Slot>>>,
}

impl BroadcastManager {
    pub(crate) fn new(conf: &SparkConf, blocks: &Arc<BlockManager>) -> Result<Self, ConfError> {
        let piece_size = conf.get(&conf::BROADCAST_BLOCK_SIZE)? as usize;
        Ok(Self { blocks: blocks.clone(), piece_size, slots: Mutex::default() })
    }

    pub(crate) fn create<C: Chunk>(
        &self,
        chunks: Vec<C>,
        is_local: bool,
        master: &Arc<Mutex<BlockManagerMaster>>,
        scheduler: &SchedulerRef,
    ) -> Result<Broadcast<C>, TaskError> {
        // Ids are unique in the process, so that one context's value cannot be taken for another's.
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        // It frees the pieces so far if a later one fails.
        let owner = Arc::new(Owner { id, master: master.clone(), scheduler: scheduler.clone() });
        let mut chunks = chunks.into_iter().map(AnyChunk::new);
        let layout = if is_local {
            let mut writer = BlockWriter::new(&self.blocks, BlockId::Broadcast { id, piece: 0 }, 1, None);
            chunks.try_for_each(|chunk| writer.push(0, chunk))?;
            self.blocks.publish(&writer.finish()?);
            Layout::InProcess
        } else {
            let (pieces, chunk_lengths) = self.cut(id, &mut chunks)?;
            master.lock().add_broadcast(id, pieces);
            Layout::Pieces { pieces, chunk_lengths: chunk_lengths.into() }
        };
        Ok(Broadcast { id, driver: self.blocks.id().clone(), layout, _owner: Some(owner), chunk: PhantomData })
    }

    /// Stores the pieces. Returns their number, and the length of each chunk within them.
    fn cut(&self, id: u64, chunks: &mut dyn Iterator<Item = AnyChunk>) -> Result<(usize, Vec<usize>), TaskError> {
        let (mut pieces, mut lengths, mut buffer) = (0, Vec::new(), Vec::new());
        let mut store = |buffer: &mut Vec<u8>| {
            let mut writer = BlockWriter::new(&self.blocks, BlockId::Broadcast { id, piece: pieces }, 1, None);
            pieces += 1;
            writer.push_wrapped(0, std::mem::take(buffer).into_boxed_slice().into())?;
            writer.finish().map(|block| self.blocks.publish(&block))
        };
        for chunk in chunks {
            let wrapped = self.blocks.serializer.wrap(BlockId::Broadcast { id, piece: 0 }, chunk.encode()?);
            lengths.push(wrapped.len());
            let mut rest = wrapped.as_slice();
            while let Some((head, tail)) = rest.split_at_checked(self.piece_size - buffer.len()) {
                buffer.extend_from_slice(head);
                store(&mut buffer)?;
                rest = tail;
            }
            buffer.extend_from_slice(rest);
        }
        if !buffer.is_empty() {
            store(&mut buffer)?;
        }
        Ok((pieces, lengths))
    }

    fn value<C: Chunk>(&self, broadcast: &Broadcast<C>, task: &TaskContext) -> Result<Arc<Vec<C>>, TaskError> {
        let slot = self.slots.lock().entry(broadcast.id).or_default().clone();
        let _loading = slot.loading.lock();
        let value = match slot.get() {
            Some(value) => value,
            None => {
                let chunks = self.read(broadcast, task)?;
                let size = chunks.iter().map(Chunk::memory_size).sum();
                keep(&slot, Arc::new(chunks), size, &task.env().memory_manager)?
            }
        };
        value.downcast().map_err(|_| TaskError::failed("the broadcast holds chunks of another type"))
    }

    fn read<C: Chunk>(&self, broadcast: &Broadcast<C>, task: &TaskContext) -> Result<Vec<C>, TaskError> {
        let Broadcast { id, driver, layout, .. } = broadcast;
        let Layout::Pieces { pieces, chunk_lengths } = layout else {
            let block = self.blocks.get(BlockId::Broadcast { id: *id, piece: 0 });
            return typed(block.ok_or_else(|| unreadable(*id, "it has been dropped"))?.chunks()).collect();
        };
        // Executors begin at different pieces, so that all of them have something to pass on.
        let mut order: Vec<_> = (0..*pieces).collect();
        fastrand::shuffle(&mut order);
        let mut blocks = vec![None; *pieces];
        for piece in order {
            blocks[piece] = Some(self.fetch(*id, piece, driver, task)?);
        }
        let (mut blocks, mut unread) = (blocks.into_iter().flatten(), Bytes::new());
        let decode = |&length: &usize| {
            let mut wrapped = Vec::with_capacity(length);
            while wrapped.len() < length {
                if unread.is_empty() {
                    let piece = blocks.next().map(|block| Cursor::whole(block).next_wrapped()).transpose()?.flatten();
                    unread = piece.ok_or_else(|| unreadable(*id, "its pieces end early"))?.1;
                }
                wrapped.extend_from_slice(&unread.split_to(unread.len().min(length - wrapped.len())));
            }
            C::decode(self.blocks.serializer.unwrap(wrapped.into()).map_err(|error| unreadable(*id, error))?)
        };
        chunk_lengths.iter().map(decode).collect()
    }

    /// Gets a piece from the executor that the driver names, or failing that from the driver.
    fn fetch(
        &self,
        id: u64,
        piece: usize,
        driver: &BlockManagerId,
        task: &TaskContext,
    ) -> Result<Arc<Block>, TaskError> {
        let block = BlockId::Broadcast { id, piece };
        // Peers that are sent here wait until the claim is dropped.
        let _claim = match self.blocks.get_or_claim(block, task)? {
            Found::Block(block) => return Ok(block),
            Found::Nothing(claim) => claim,
        };
        let copy_from = |holder: &BlockManagerId| self.blocks.copy_from(holder, block, None, Some(task));
        let peer =
            self.blocks.ask_master(ClaimPiece { id, piece, executor: task.env().executor_id.clone() }, Some(task))?;
        let copy = match peer.as_ref().map(copy_from).transpose()? {
            Some(Ok(copy)) => copy,
            _ => copy_from(driver)?.map_err(|error| unreadable(id, error))?,
        };
        // Checked under the lock, so that a killed task cannot leave a piece of a value that has been removed.
        let slots = self.slots.lock();
        if slots.contains_key(&id) {
            self.blocks.publish(&copy);
        }
        Ok(copy)
    }

    /// Frees what this process holds of a value.
    pub(crate) fn remove(&self, id: u64) {
        let removed = self.slots.lock().remove(&id);
        drop(removed);
        self.blocks.remove(BlockId::of_broadcast(id));
    }

    pub(crate) fn stop(&self) {
        self.slots.lock().clear();
    }
}

fn keep(slot: &Arc<Slot>, value: Value, size: usize, manager: &Arc<MemoryManager>) -> Result<Value, TaskError> {
    let mut memory = StorageMemory::new(manager, Arc::<Slot>::downgrade(slot), None);
    memory.grow(size);
    *slot.value.lock() = Some((value.clone(), memory));
    manager.enforce_budget().map(|()| value)
}

fn unreadable(id: u64, reason: impl fmt::Display) -> TaskError {
    TaskError::failed(format!("cannot read broadcast {id}: {reason}"))
}
