//! The driver's record of where blocks are, and what block managers ask it.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use firesteel_scheduler::{Event, ExecutorId, RddId, ShuffleId, TaskId};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{BlockId, BlockManagerId, StorageLevel};
use crate::ListenerEvent;
use crate::driver::{LoopMessage, SchedulerRef};
use crate::executor::Command;
use crate::rpc::{Message, RpcEnv};
use crate::status::BlockSize;

struct Peer {
    address: SocketAddr,
    /// It is being decommissioned, and takes no copies.
    is_leaving: bool,
}

#[derive(Default)]
struct Cached {
    holders: HashMap<usize, Vec<ExecutorId>>,
    /// What tasks of earlier epochs computed may come from input that has since been rolled back.
    first_epoch: u64,
    /// Whether listeners know of it. They are spared what a query stores on its way to the driver.
    is_described: bool,
}

/// Knows the executors' block managers, and who holds cached partitions and pieces of broadcasts.
///
/// The scheduler hears of changes while this is locked, and so in order.
pub(crate) struct BlockManagerMaster {
    scheduler: SchedulerRef,
    peers: HashMap<ExecutorId, Peer>,
    /// The datasets that are persisted.
    rdds: HashMap<RddId, Cached>,
    /// For each piece of each living broadcast, the executors that have asked for it, in order.
    broadcasts: HashMap<u64, Vec<Vec<ExecutorId>>>,
}

/// A message that the master answers.
pub(crate) trait MasterRequest: Message {
    fn answer(self, master: &mut BlockManagerMaster) -> Self::Reply;
}

impl BlockManagerMaster {
    pub(crate) fn start(rpc: &RpcEnv, scheduler: &SchedulerRef) -> Arc<Mutex<Self>> {
        fn serve<R: MasterRequest>(rpc: &RpcEnv, master: &Arc<Mutex<BlockManagerMaster>>) {
            let master = master.clone();
            rpc.set_endpoint(move |request: R, call| {
                let reply = request.answer(&mut master.lock());
                call.reply(&reply);
            });
        }
        let (peers, rdds, broadcasts) = Default::default();
        let master = Arc::new(Mutex::new(Self { scheduler: scheduler.clone(), peers, rdds, broadcasts }));
        serve::<LocateBlock>(rpc, &master);
        serve::<RegisterBlock>(rpc, &master);
        serve::<BlockDropped>(rpc, &master);
        serve::<ChoosePeers>(rpc, &master);
        serve::<MapOutputMoved>(rpc, &master);
        serve::<ClaimPiece>(rpc, &master);
        master
    }

    pub(crate) fn add_executor(&mut self, executor: &ExecutorId, address: SocketAddr) {
        self.peers.insert(executor.clone(), Peer { address, is_leaving: false });
    }

    pub(crate) fn decommission(&mut self, executor: &ExecutorId) {
        self.peers.entry(executor.clone()).and_modify(|peer| peer.is_leaving = true);
    }

    /// Returns its block manager, unless it has been removed already.
    pub(crate) fn remove_executor(&mut self, executor: &ExecutorId) -> Option<BlockManagerId> {
        let id = self.block_manager(executor)?;
        self.peers.remove(executor);
        let holders = self.rdds.values_mut().flat_map(|cached| cached.holders.values_mut());
        holders.for_each(|holders| holders.retain(|holder| holder != executor));
        Some(id)
    }

    /// The block manager of an executor that is connected.
    pub(crate) fn block_manager(&self, executor: &ExecutorId) -> Option<BlockManagerId> {
        Some(BlockManagerId { executor_id: executor.clone(), address: self.peers.get(executor)?.address })
    }

    pub(super) fn add_rdd(&mut self, rdd: RddId) {
        self.rdds.insert(rdd, Cached::default());
    }

    pub(super) fn describe_rdd(&mut self, rdd: RddId, name: &str, level: StorageLevel, num_partitions: usize) {
        self.rdds.entry(rdd).and_modify(|cached| cached.is_described = true);
        self.post(rdd, ListenerEvent::DatasetPersisted { rdd, name: name.to_owned(), level, num_partitions });
    }

    pub(super) fn remove_rdd(&mut self, rdd: RddId) {
        self.post(rdd, ListenerEvent::DatasetUnpersisted { rdd });
        if self.rdds.remove(&rdd).is_some() {
            self.scheduler.post(LoopMessage::TellExecutors(Command::RemoveBlocks(BlockId::of_rdd(rdd))));
            self.scheduler.post(LoopMessage::Scheduler(Event::RddUnpersisted { rdd }));
        }
    }

    /// Forgets a dataset's blocks, and takes no more from tasks that were launched before `epoch`. It stays persisted.
    pub(crate) fn drop_blocks(&mut self, rdd: RddId, epoch: u64) {
        let Some(cached) = self.rdds.get_mut(&rdd) else { return };
        cached.first_epoch = epoch;
        for (partition, holders) in std::mem::take(&mut cached.holders) {
            holders.iter().for_each(|executor| self.post_block(rdd, partition, executor, None));
        }
    }

    /// Removes one partition from all its holders.
    pub(super) fn remove_block(&mut self, rdd: RddId, partition: usize) {
        let block = BlockId::Rdd { rdd, partition };
        for executor in self.rdds.get_mut(&rdd).and_then(|it| it.holders.remove(&partition)).unwrap_or_default() {
            self.scheduler.post(LoopMessage::TellExecutor(executor.clone(), Command::RemoveBlocks(block..=block)));
            self.post_block(rdd, partition, &executor, None);
            self.scheduler.post(LoopMessage::Scheduler(Event::BlockDropped { rdd, partition, executor }));
        }
    }

    pub(crate) fn add_broadcast(&mut self, id: u64, pieces: usize) {
        self.broadcasts.insert(id, vec![Vec::new(); pieces]);
    }

    pub(crate) fn remove_broadcast(&mut self, id: u64) {
        self.broadcasts.remove(&id);
    }

    fn post_block(&self, rdd: RddId, partition: usize, executor: &ExecutorId, size: Option<BlockSize>) {
        self.post(rdd, ListenerEvent::BlockUpdated { rdd, partition, executor: executor.clone(), size });
    }

    fn post(&self, rdd: RddId, event: ListenerEvent) {
        if self.rdds.get(&rdd).is_some_and(|cached| cached.is_described) {
            self.scheduler.post(LoopMessage::Post(event));
        }
    }

    fn holders_mut(&mut self, block: BlockId) -> Option<(RddId, usize, &mut Vec<ExecutorId>)> {
        let BlockId::Rdd { rdd, partition } = block else { return None };
        Some((rdd, partition, self.rdds.get_mut(&rdd)?.holders.entry(partition).or_default()))
    }
}

macro_rules! request {
    ($name:ident, $endpoint:literal, $reply:ty, |$this:ident, $master:ident| $answer:expr) => {
        impl Message for $name {
            const ENDPOINT: &'static str = $endpoint;
            type Reply = $reply;
        }

        impl MasterRequest for $name {
            fn answer(self, $master: &mut BlockManagerMaster) -> $reply {
                let $this = self;
                $answer
            }
        }
    };
}

/// Asks who holds a cached partition. The answer is `None` if its dataset is not persisted.
#[derive(Serialize, Deserialize)]
pub(super) struct LocateBlock {
    pub(super) rdd: RddId,
    pub(super) partition: usize,
}

request!(LocateBlock, "locate-block", Option<Vec<BlockManagerId>>, |request, master| {
    let holders = master.rdds.get(&request.rdd)?.holders.get(&request.partition).into_iter().flatten();
    Some(holders.filter_map(|executor| master.block_manager(executor)).collect())
});

/// Reports a cached partition. The answer is whether to keep it.
#[derive(Serialize, Deserialize)]
pub(super) struct RegisterBlock {
    pub(super) block: BlockId,
    pub(super) executor: ExecutorId,
    pub(super) origin: Origin,
    pub(super) size: BlockSize,
}

/// Where a cached partition came from.
#[derive(Serialize, Deserialize)]
pub(super) enum Origin {
    Task { epoch: u64 },
    CopyOf(ExecutorId),
}

request!(RegisterBlock, "register-block", bool, |request, master| {
    let RegisterBlock { block, executor, origin, size } = request;
    let BlockId::Rdd { rdd, partition } = block else { return false };
    let Some(cached) = master.rdds.get_mut(&rdd).filter(|_| master.peers.contains_key(&executor)) else { return false };
    let holders = cached.holders.entry(partition).or_default();
    let is_current = match origin {
        Origin::Task { epoch } => epoch >= cached.first_epoch,
        Origin::CopyOf(source) => holders.contains(&source),
    };
    if is_current && !holders.contains(&executor) {
        holders.push(executor.clone());
        master.post_block(rdd, partition, &executor, Some(size));
        master.scheduler.post(LoopMessage::Scheduler(Event::BlockCached { rdd, partition, executor }));
    }
    is_current
});

/// Reports that a cached partition is gone.
#[derive(Serialize, Deserialize)]
pub(super) struct BlockDropped {
    pub(super) block: BlockId,
    pub(super) executor: ExecutorId,
}

request!(BlockDropped, "block-dropped", (), |notice, master| {
    let BlockDropped { block, executor } = notice;
    if let Some((rdd, partition, holders)) = master.holders_mut(block) {
        holders.retain(|holder| *holder != executor);
        master.post_block(rdd, partition, &executor, None);
        master.scheduler.post(LoopMessage::Scheduler(Event::BlockDropped { rdd, partition, executor }));
    }
});

/// Asks for up to `count` executors, at random, that could take a copy of a block from `holder`.
#[derive(Serialize, Deserialize)]
pub(super) struct ChoosePeers {
    pub(super) block: BlockId,
    pub(super) holder: ExecutorId,
    pub(super) count: usize,
}

request!(ChoosePeers, "choose-peers", Vec<BlockManagerId>, |request, master| {
    let holders = master.holders_mut(request.block).map(|(_, _, holders)| holders.clone()).unwrap_or_default();
    let staying = master.peers.iter().filter(|(_, peer)| !peer.is_leaving).map(|(executor, _)| executor);
    let others = staying.filter(|&executor| *executor != request.holder && !holders.contains(executor));
    let mut chosen = fastrand::choose_multiple(others, request.count);
    fastrand::shuffle(&mut chosen);
    chosen.into_iter().filter_map(|executor| master.block_manager(executor)).collect()
});

/// Reports that `to` has a copy of a map task's output, which readers are to use from now on.
#[derive(Serialize, Deserialize)]
pub(super) struct MapOutputMoved {
    pub(super) shuffle: ShuffleId,
    pub(super) task: TaskId,
    pub(super) from: ExecutorId,
    pub(super) to: ExecutorId,
}

request!(MapOutputMoved, "map-output-moved", (), |notice, master| {
    let MapOutputMoved { shuffle, task, from, to } = notice;
    master.scheduler.post(LoopMessage::MapOutputMoved { shuffle, task, from, to });
});

/// Says that an executor is about to fetch a piece of a broadcast, and asks from whom. `None` is the driver.
///
/// Those that ask form a binary tree in the order of asking, and each fetches from its parent. So the driver sends a
/// piece once and an executor twice at most, and nobody waits for one that waits for it.
#[derive(Serialize, Deserialize)]
pub(crate) struct ClaimPiece {
    pub(crate) id: u64,
    pub(crate) piece: usize,
    pub(crate) executor: ExecutorId,
}

request!(ClaimPiece, "claim-piece", Option<BlockManagerId>, |request, master| {
    let tree = master.broadcasts.get_mut(&request.id)?.get_mut(request.piece)?;
    let place = tree.iter().position(|executor| *executor == request.executor).unwrap_or_else(|| {
        tree.push(request.executor);
        tree.len() - 1
    });
    let tree = &master.broadcasts[&request.id][request.piece];
    let ancestors = std::iter::successors(Some(place), |place| Some(place.checked_sub(1)? / 2));
    ancestors.skip(1).find_map(|ancestor| master.block_manager(&tree[ancestor]))
});
