//! The `BlockManager`: map outputs, broadcast values and cached partitions, in memory or on disk, and their way to
//! other processes.

mod block;
mod cache;
mod chunk;
mod disk;
mod level;
mod master;
mod migration;
mod reader;
mod transfer;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

use firesteel_conf::{ConfError, SparkConf};
use firesteel_scheduler::{ExecutorId, RddId, ShuffleId, TaskId};
use parking_lot::{Mutex, RwLock};
use serde::{Deserialize, Serialize};

pub use self::block::Position;
pub(crate) use self::block::{Block, BlockWriter, Cursor};
pub use self::cache::Cache;
pub(crate) use self::cache::new_rdd_id;
pub use self::chunk::AnyChunk;
pub(crate) use self::chunk::typed;
pub(crate) use self::disk::LocalDirs;
use self::disk::SpillFile;
pub use self::level::{StorageLevel, UnknownStorageLevel};
use self::master::{BlockDropped, MasterRequest};
pub(crate) use self::master::{BlockManagerMaster, ClaimPiece};
pub(crate) use self::reader::{BlockReader, ReadError, Segment};
pub use self::transfer::{FetchBlock, Page};
use crate::env::Authority;
use crate::memory::MemoryManager;
use crate::rpc::{CANCEL_CHECK, RpcEnv};
use crate::serializer::SerializerManager;
use crate::{Counter, MetricsSystem, TaskContext, TaskError, conf};

/// Names a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum BlockId {
    /// The output of one attempt of a map task. Attempts never share a block, so a retry cannot mix with its original.
    Shuffle { shuffle: ShuffleId, task: TaskId },
    /// One piece of a broadcast value.
    Broadcast { id: u64, piece: usize },
    /// A cached partition.
    Rdd { rdd: RddId, partition: usize },
}

impl BlockId {
    pub(crate) fn of_shuffle(shuffle: ShuffleId) -> RangeInclusive<Self> {
        Self::Shuffle { shuffle, task: TaskId(0) }..=Self::Shuffle { shuffle, task: TaskId(u64::MAX) }
    }

    pub(crate) fn of_broadcast(id: u64) -> RangeInclusive<Self> {
        Self::Broadcast { id, piece: 0 }..=Self::Broadcast { id, piece: usize::MAX }
    }

    pub(crate) fn of_rdd(rdd: RddId) -> RangeInclusive<Self> {
        Self::Rdd { rdd, partition: 0 }..=Self::Rdd { rdd, partition: usize::MAX }
    }
}

/// The process that holds a block.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct BlockManagerId {
    pub(crate) executor_id: ExecutorId,
    pub(crate) address: SocketAddr,
}

type Waiter = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Store {
    blocks: BTreeMap<BlockId, Arc<Block>>,
    /// The blocks that a task is making or fetching, and who waits for each.
    claimed: HashMap<BlockId, Vec<Waiter>>,
}

struct Counters {
    spilled: Counter,
    fetched: Counter,
    served: Counter,
    discarded: Counter,
}

/// Stores this process's blocks, serves them, and fetches those of others.
pub(crate) struct BlockManager {
    id: BlockManagerId,
    rpc: Arc<RpcEnv>,
    master: Authority<BlockManagerMaster>,
    pub(crate) serializer: SerializerManager,
    max_bytes_in_flight: u64,
    fetch_timeout: Duration,
    silence_timeout: Duration,
    store: Mutex<Store>,
    /// It is made later, because plugins may configure it.
    memory: OnceLock<Arc<MemoryManager>>,
    /// Present from `initialize` to `stop`.
    dirs: RwLock<Option<LocalDirs>>,
    disk_used: Arc<AtomicU64>,
    lost_executors: Mutex<HashSet<ExecutorId>>,
    /// It has begun to hand its blocks over, and takes no copies.
    is_leaving: AtomicBool,
    counters: Counters,
}

impl BlockManager {
    pub(crate) fn new(
        executor_id: &ExecutorId,
        conf: &SparkConf,
        rpc: &Arc<RpcEnv>,
        master: Authority<BlockManagerMaster>,
        metrics: &MetricsSystem,
    ) -> Result<Arc<Self>, ConfError> {
        let manager = Arc::new(Self {
            id: BlockManagerId { executor_id: executor_id.clone(), address: rpc.address() },
            rpc: rpc.clone(),
            master,
            serializer: SerializerManager::new(conf)?,
            max_bytes_in_flight: conf.get(&conf::MAX_SIZE_IN_FLIGHT)?,
            fetch_timeout: conf.get(&conf::NETWORK_TIMEOUT)?,
            silence_timeout: conf.get(&conf::CONNECTION_TIMEOUT)?,
            store: Mutex::default(),
            memory: OnceLock::new(),
            dirs: RwLock::default(),
            disk_used: Arc::default(),
            lost_executors: Mutex::default(),
            is_leaving: AtomicBool::new(false),
            counters: Counters {
                spilled: metrics.counter("blocks.bytesSpilled"),
                fetched: metrics.counter("blocks.bytesFetched"),
                served: metrics.counter("blocks.bytesServed"),
                discarded: metrics.counter("blocks.discarded"),
            },
        });
        let gauge = |name, read: fn(&Self) -> u64| {
            let manager = Arc::downgrade(&manager);
            metrics.gauge(name, move || manager.upgrade().map_or(0, |manager| read(&manager)));
        };
        gauge("blocks.stored", |this| this.store.lock().blocks.len() as u64);
        gauge("blocks.cached", |this| {
            this.store.lock().blocks.range(BlockId::of_rdd(RddId(0)).start()..).count() as u64
        });
        gauge("blocks.bytesOnDisk", |this| this.disk_used.load(Ordering::Relaxed));
        Ok(manager)
    }

    /// Makes the folders for spills, which are named after the application, and starts serving blocks.
    pub(crate) fn initialize(
        self: &Arc<Self>,
        conf: &SparkConf,
        application_id: &str,
        memory: &Arc<MemoryManager>,
    ) -> io::Result<()> {
        *self.dirs.write() = Some(LocalDirs::create(conf, &format!("{application_id}-{}", self.id.executor_id))?);
        self.memory.get_or_init(|| memory.clone());
        self.serve();
        self.accept_copies();
        Ok(())
    }

    pub(crate) fn id(&self) -> &BlockManagerId {
        &self.id
    }

    pub(crate) fn local_dirs(&self) -> Vec<PathBuf> {
        self.dirs.read().as_ref().map(LocalDirs::paths).unwrap_or_default()
    }

    pub(crate) fn get(&self, id: BlockId) -> Option<Arc<Block>> {
        self.store.lock().blocks.get(&id).cloned()
    }

    /// Lets tasks and peers find a block.
    pub(crate) fn publish(&self, block: &Arc<Block>) {
        // Here and below, memory and files are freed after the lock is.
        let replaced = self.store.lock().blocks.insert(block.id, block.clone());
        drop(replaced);
    }

    pub(crate) fn remove(&self, ids: RangeInclusive<BlockId>) {
        let removed: Vec<_> = self.store.lock().blocks.extract_if(ids, |_, _| true).collect();
        drop(removed);
    }

    /// The block, or else the duty to get it. While another task has that duty, this waits.
    pub(crate) fn get_or_claim(self: &Arc<Self>, id: BlockId, task: &TaskContext) -> Result<Found, TaskError> {
        loop {
            let mut store = self.store.lock();
            let Some(waiters) = store.claimed.get_mut(&id) else {
                if let Some(block) = store.blocks.get(&id) {
                    return Ok(Found::Block(block.clone()));
                }
                store.claimed.insert(id, Vec::new());
                return Ok(Found::Nothing(Claim { manager: self.clone(), id }));
            };
            let (waiter, released) = mpsc::channel::<()>();
            waiters.push(Box::new(move || drop(waiter)));
            drop(store);
            while released.recv_timeout(CANCEL_CHECK) == Err(mpsc::RecvTimeoutError::Timeout) {
                if task.is_killed() {
                    return Err(TaskError::Killed);
                }
            }
        }
    }

    /// Asks the driver's `BlockManagerMaster`.
    pub(crate) fn ask_master<R: MasterRequest>(
        &self,
        request: R,
        task: Option<&TaskContext>,
    ) -> Result<R::Reply, TaskError> {
        self.master.ask_until(request, || is_killed(task), |master, request| request.answer(master))
    }

    /// Drops all blocks and removes the folders.
    pub(crate) fn stop(&self) {
        let blocks = std::mem::take(&mut self.store.lock().blocks);
        drop(blocks);
        self.dirs.write().take();
    }

    fn memory(&self) -> &Arc<MemoryManager> {
        self.memory.get().expect("the block manager is initialized before any task runs")
    }

    fn new_spill_file(&self) -> Result<SpillFile, TaskError> {
        Ok(self.dirs.read().as_ref().ok_or(TaskError::Killed)?.new_spill_file(&self.disk_used)?)
    }

    /// Forgets a cached partition that cannot be kept.
    fn discard(&self, block: &Arc<Block>) {
        let mut store = self.store.lock();
        if store.blocks.get(&block.id).is_some_and(|stored| Arc::ptr_eq(stored, block)) {
            store.blocks.remove(&block.id);
            self.counters.discarded.add(1);
            // The lock is held so that the news cannot come after that of the partition's next block.
            self.report_dropped(block.id);
        }
    }

    fn report_dropped(&self, block: BlockId) {
        let notice = BlockDropped { block, executor: self.id.executor_id.clone() };
        self.master.tell(notice, |master, notice| notice.answer(master));
    }
}

/// What [`BlockManager::get_or_claim`] finds.
pub(crate) enum Found {
    Block(Arc<Block>),
    Nothing(Claim),
}

/// The duty to make or fetch a block. Dropping it wakes those that wait, whether or not the block is there.
pub(crate) struct Claim {
    manager: Arc<BlockManager>,
    id: BlockId,
}

impl Drop for Claim {
    fn drop(&mut self) {
        let waiters = self.manager.store.lock().claimed.remove(&self.id);
        waiters.into_iter().flatten().for_each(|wake| wake());
    }
}

/// Work that no task does cannot be killed.
fn is_killed(task: Option<&TaskContext>) -> bool {
    task.is_some_and(TaskContext::is_killed)
}
