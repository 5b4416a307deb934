//! The `BlockManager`: map outputs and broadcast values, in memory or on disk, and their way to other processes.

mod block;
mod disk;
mod reader;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::io;
use std::net::SocketAddr;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use firesteel_conf::{ConfError, SparkConf};
use firesteel_scheduler::{ExecutorId, ShuffleId, TaskId};
use parking_lot::{Mutex, RwLock};
use serde::{Deserialize, Serialize};

use self::block::{Block, Piece};
pub(crate) use self::disk::LocalDirs;
pub(crate) use self::reader::{BlockReader, ReadError, Segment};
use crate::memory::{MemoryManager, StorageMemory};
use crate::rpc::{Message, PendingReply, RpcEnv, RpcError};
use crate::serializer::SerializerManager;
use crate::{Chunk, Counter, MetricsSystem, TaskError, conf};

/// Names a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BlockId {
    /// The output of one attempt of a map task. Attempts never share a block, so a retry cannot mix with its original.
    Shuffle { shuffle: ShuffleId, task: TaskId },
    /// A broadcast value, which has one partition.
    Broadcast(u64),
}

/// The process that holds a block.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct BlockManagerId {
    pub(crate) executor_id: ExecutorId,
    pub(crate) address: SocketAddr,
}

/// Asks for the next chunks of some partitions of a block.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FetchBlock {
    /// The block.
    pub block: BlockId,
    /// Its partitions that are wanted.
    pub partitions: Range<usize>,
    /// How many of their chunks the sender already has.
    pub skip: usize,
    /// The page ends with the chunk that reaches this size.
    pub max_bytes: u64,
}

/// The answer to [`FetchBlock`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Page {
    /// Chunks, encoded and perhaps compressed.
    pub chunks: Vec<Bytes>,
    /// Whether no more follow.
    pub is_last: bool,
}

impl Message for FetchBlock {
    const ENDPOINT: &'static str = "fetch-block";
    type Reply = Page;
}

/// Stores this process's blocks, serves them, and fetches those of others.
pub(crate) struct BlockManager {
    id: BlockManagerId,
    rpc: Arc<RpcEnv>,
    serializer: SerializerManager,
    max_bytes_in_flight: u64,
    fetch_timeout: Duration,
    blocks: Mutex<HashMap<BlockId, Arc<Block>>>,
    /// Present from `initialize` to `stop`.
    dirs: RwLock<Option<LocalDirs>>,
    lost_executors: Mutex<HashSet<ExecutorId>>,
    bytes_spilled: Counter,
    bytes_fetched: Counter,
}

impl BlockManager {
    pub(crate) fn new(
        executor_id: &ExecutorId,
        conf: &SparkConf,
        rpc: &Arc<RpcEnv>,
        serializer: SerializerManager,
        metrics: &MetricsSystem,
    ) -> Result<Arc<Self>, ConfError> {
        let manager = Arc::new(Self {
            id: BlockManagerId { executor_id: executor_id.clone(), address: rpc.address() },
            rpc: rpc.clone(),
            serializer,
            max_bytes_in_flight: conf.get(&conf::MAX_SIZE_IN_FLIGHT)?,
            fetch_timeout: conf.get(&conf::NETWORK_TIMEOUT)?,
            blocks: Mutex::default(),
            dirs: RwLock::default(),
            lost_executors: Mutex::default(),
            bytes_spilled: metrics.counter("blocks.bytesSpilled"),
            bytes_fetched: metrics.counter("blocks.bytesFetched"),
        });
        let weak = Arc::downgrade(&manager);
        metrics.gauge("blocks.stored", move || weak.upgrade().map_or(0, |manager| manager.blocks.lock().len() as u64));
        Ok(manager)
    }

    /// Makes the folders for spills, which are named after the application, and starts serving blocks.
    pub(crate) fn initialize(self: &Arc<Self>, conf: &SparkConf, application_id: &str) -> io::Result<()> {
        *self.dirs.write() = Some(LocalDirs::create(conf, &format!("{application_id}-{}", self.id.executor_id))?);
        let this = self.clone();
        self.rpc.set_endpoint(move |request: FetchBlock, call| {
            let this = this.clone();
            tokio::task::spawn_blocking(move || match this.page(&request) {
                Ok(page) => call.reply(&page),
                Err(error) => call.refuse(&error.to_string()),
            });
        });
        Ok(())
    }

    pub(crate) fn id(&self) -> &BlockManagerId {
        &self.id
    }

    pub(crate) fn local_dirs(&self) -> Vec<PathBuf> {
        self.dirs.read().as_ref().map(LocalDirs::paths).unwrap_or_default()
    }

    /// Starts a block. It is removed again unless the writer commits it.
    pub(crate) fn create(self: &Arc<Self>, id: BlockId, partitions: usize, memory: &Arc<MemoryManager>) -> BlockWriter {
        let block = Arc::new(Block::new(id, partitions, StorageMemory::new(memory)));
        self.blocks.lock().insert(id, block.clone());
        BlockWriter { manager: self.clone(), memory: memory.clone(), id, block, is_committed: false }
    }

    pub(crate) fn remove_where(&self, is_unwanted: impl Fn(&BlockId) -> bool) {
        // Memory and files are freed after the lock is.
        let removed: Vec<_> = self.blocks.lock().extract_if(|id, _| is_unwanted(id)).collect();
        drop(removed);
    }

    pub(crate) fn remove(&self, id: BlockId) {
        let removed = self.blocks.lock().remove(&id);
        drop(removed);
    }

    /// Moves blocks to disk, largest first, until `bytes` are free. Returns whether there was any to move.
    pub(crate) fn spill(&self, bytes: usize) -> Result<bool, TaskError> {
        let mut candidates: Vec<_> = {
            let blocks = self.blocks.lock();
            let in_memory = blocks.values().filter(|block| block.bytes_in_memory() > 0);
            in_memory.map(|block| (block.bytes_in_memory(), block.clone())).collect()
        };
        candidates.sort_unstable_by_key(|&(size, _)| Reverse(size));
        let new_file = || Ok(self.dirs.read().as_ref().ok_or(TaskError::Killed)?.new_spill_file()?);
        let mut freed = 0;
        for (size, block) in &candidates {
            self.bytes_spilled.add(block.spill(&self.serializer, new_file)?);
            freed += size;
            if freed >= bytes {
                break;
            }
        }
        Ok(!candidates.is_empty())
    }

    /// Fails fetches from an executor now. A pod that vanishes resets no connection, so they would otherwise stall.
    pub(crate) fn executor_lost(&self, lost: &BlockManagerId) {
        self.lost_executors.lock().insert(lost.executor_id.clone());
        self.rpc.disconnect(lost.address, executor_was_lost());
    }

    /// Drops all blocks and removes the folders.
    pub(crate) fn stop(&self) {
        self.remove_where(|_| true);
        self.dirs.write().take();
    }

    fn pieces(&self, id: BlockId, partitions: Range<usize>) -> Result<Vec<Piece>, TaskError> {
        let block = self.blocks.lock().get(&id).cloned();
        let pieces = block.and_then(|block| block.pieces(partitions.clone()));
        pieces.ok_or_else(|| TaskError::failed(format!("partitions {partitions:?} of {id:?} are not stored here")))
    }

    fn page(&self, request: &FetchBlock) -> Result<Page, TaskError> {
        let mut pieces = self.pieces(request.block, request.partitions.clone())?.into_iter().skip(request.skip);
        let (mut chunks, mut size) = (Vec::new(), 0);
        for piece in pieces.by_ref() {
            let bytes = piece.wrapped(request.block, &self.serializer)?;
            size += bytes.len() as u64;
            chunks.push(bytes);
            if size >= request.max_bytes {
                break;
            }
        }
        Ok(Page { chunks, is_last: pieces.len() == 0 })
    }

    fn fetch(&self, from: &BlockManagerId, request: &FetchBlock) -> Result<PendingReply<Page>, RpcError> {
        // The lock is held so that news of the loss cannot pass between the check and the connection.
        let lost = self.lost_executors.lock();
        if lost.contains(&from.executor_id) {
            return Err(executor_was_lost());
        }
        Ok(self.rpc.connect(from.address).ask(request))
    }
}

fn executor_was_lost() -> RpcError {
    RpcError::Refused("the executor was lost".to_owned())
}

/// Fills a new block.
pub(crate) struct BlockWriter {
    manager: Arc<BlockManager>,
    memory: Arc<MemoryManager>,
    id: BlockId,
    block: Arc<Block>,
    is_committed: bool,
}

impl BlockWriter {
    /// Adds a chunk to one of the block's partitions, and returns its size in memory.
    pub(crate) fn push<C: Chunk>(&mut self, partition: usize, chunk: C) -> Result<u64, TaskError> {
        let size = chunk.memory_size();
        self.block.push(partition, Arc::new(chunk), size);
        self.memory.enforce_budget().map(|()| size as u64)
    }

    pub(crate) fn commit(mut self) {
        self.is_committed = true;
    }
}

impl Drop for BlockWriter {
    fn drop(&mut self) {
        if !self.is_committed {
            self.manager.remove(self.id);
        }
    }
}
