//! Copies of blocks on other executors: replicas, and what an executor hands over before it leaves.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use firesteel_scheduler::ExecutorId;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::master::{ChoosePeers, MapOutputMoved, Origin};
use super::{Block, BlockId, BlockManager, BlockManagerId, StorageLevel};
use crate::rpc::{Message, RpcError};
use crate::{TaskContext, TaskError};

/// How many peers may refuse a block before its holder gives up.
const SPARE_PEERS: usize = 2;

/// How many blocks a leaving executor hands over at once.
const MIGRATION_THREADS: usize = 4;

/// Asks a peer to fetch a block and keep it.
#[derive(Serialize, Deserialize)]
struct TakeCopy {
    block: BlockId,
    level: StorageLevel,
    holder: BlockManagerId,
}

impl Message for TakeCopy {
    const ENDPOINT: &'static str = "take-copy";
    type Reply = ();
}

impl BlockManager {
    pub(super) fn accept_copies(self: &Arc<Self>) {
        let this = self.clone();
        self.rpc.set_endpoint(move |request: TakeCopy, call| {
            let this = this.clone();
            // On the threads that serve blocks, two executors that copy from each other could wait for ever.
            let take = move || match this.take_copy(request) {
                Ok(()) => call.reply(&()),
                Err(error) => call.refuse(&error.to_string()),
            };
            // If there is no thread to be had, the call is dropped and so refused.
            thread::Builder::new().name("block-copy".to_owned()).spawn(take).ok();
        });
    }

    /// Gives up to `count` other executors a copy of `block`, and returns those that took one.
    pub(super) fn replicate(
        &self,
        block: &Block,
        count: usize,
        task: Option<&TaskContext>,
    ) -> Result<Vec<ExecutorId>, TaskError> {
        let mut takers = Vec::new();
        if count == 0 {
            return Ok(takers);
        }
        let choose = ChoosePeers { block: block.id, holder: self.id.executor_id.clone(), count: count + SPARE_PEERS };
        let request = TakeCopy { block: block.id, level: block.level, holder: self.id.clone() };
        let mut peers = self.ask_master(choose, task)?.into_iter();
        while takers.len() < count
            && let Some(peer) = peers.next()
        {
            match self.await_reply(self.request(&peer, &request), task) {
                Ok(()) => takers.push(peer.executor_id),
                Err(RpcError::Cancelled) => return Err(TaskError::Killed),
                Err(error) => {
                    tracing::warn!(block = ?block.id, executor = %peer.executor_id, %error, "cannot copy a block")
                }
            }
        }
        Ok(takers)
    }

    /// Hands map outputs, and then cached partitions, to other executors. What cannot be moved is computed again later.
    pub(crate) fn migrate(&self, shuffles: bool, rdds: bool) {
        let is_wanted = |id: &BlockId| match id {
            BlockId::Shuffle { .. } => shuffles,
            BlockId::Rdd { .. } => rdds,
            BlockId::Broadcast { .. } => false,
        };
        self.is_leaving.store(true, Ordering::SeqCst);
        let ids: Vec<_> = self.store.lock().blocks.keys().copied().filter(is_wanted).collect();
        let (total, moved, queue) = (ids.len(), AtomicUsize::new(0), Mutex::new(ids.into_iter()));
        let work = || {
            let blocks = std::iter::from_fn(|| queue.lock().next()).filter_map(|id| self.get(id));
            moved.fetch_add(blocks.filter(|block| self.hand_over(block) == Ok(true)).count(), Ordering::Relaxed);
        };
        thread::scope(|scope| {
            (1..MIGRATION_THREADS).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
            work();
        });
        tracing::info!(moved = moved.into_inner(), total, "handed blocks to other executors");
    }

    fn hand_over(&self, block: &Block) -> Result<bool, TaskError> {
        let Some(to) = self.replicate(block, 1, None)?.pop() else { return Ok(false) };
        if let BlockId::Shuffle { shuffle, task } = block.id {
            self.ask_master(MapOutputMoved { shuffle, task, from: self.id.executor_id.clone(), to }, None)?;
        }
        Ok(true)
    }

    fn take_copy(self: &Arc<Self>, TakeCopy { block: id, level, holder }: TakeCopy) -> Result<(), TaskError> {
        let level = matches!(id, BlockId::Rdd { .. }).then_some(level);
        let block = self.copy_from(&holder, id, level, None)?.map_err(TaskError::failed)?;
        if level.is_none() {
            self.publish(&block);
        } else if !self.register(&block, Origin::CopyOf(holder.executor_id), None)? {
            return Err(TaskError::failed("the block does not fit, or is no longer wanted"));
        }
        // Checked last, so that a copy is either refused or among those that this executor hands on.
        if self.is_leaving.load(Ordering::SeqCst) { Err(TaskError::failed("it is leaving too")) } else { Ok(()) }
    }
}
