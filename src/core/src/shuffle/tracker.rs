use std::collections::HashMap;
use std::sync::Arc;

use firesteel_scheduler::{FetchFailure, MapOutputRegistry, MapStatus, ShuffleId, TaskId};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::env::Authority;
use crate::rpc::{Message, RpcEnv};
use crate::storage::{BlockManagerId, BlockManagerMaster};
use crate::{TaskContext, TaskError};

/// Where each map task's output is, in map order.
#[derive(Serialize, Deserialize)]
pub(crate) struct MapOutputs {
    /// The list is good for tasks launched in this epoch or before.
    epoch: u64,
    pub(crate) maps: Vec<(BlockManagerId, Arc<MapStatus>)>,
}

#[derive(Serialize, Deserialize)]
struct GetMapOutputs(ShuffleId);

impl Message for GetMapOutputs {
    const ENDPOINT: &'static str = "map-outputs";
    type Reply = Result<MapOutputs, FetchFailure>;
}

/// The driver's record of map output. The event loop writes it.
pub(crate) struct MapOutputTrackerMaster {
    pub(crate) registry: MapOutputRegistry,
    /// It knows where executors are. It is locked after this, never before.
    blocks: Arc<Mutex<BlockManagerMaster>>,
}

impl MapOutputTrackerMaster {
    pub(crate) fn start(rpc: &RpcEnv, blocks: &Arc<Mutex<BlockManagerMaster>>) -> Arc<Mutex<Self>> {
        let master = Arc::new(Mutex::new(Self { registry: MapOutputRegistry::default(), blocks: blocks.clone() }));
        let served = master.clone();
        rpc.set_endpoint(move |GetMapOutputs(shuffle), call| {
            let outputs = served.lock().outputs(shuffle);
            call.reply(&outputs);
        });
        master
    }

    fn outputs(&self, shuffle: ShuffleId) -> Result<MapOutputs, FetchFailure> {
        let blocks = self.blocks.lock();
        let locate = |status: Arc<MapStatus>| {
            let executor_id = status.executor.clone();
            match blocks.block_manager(&executor_id) {
                Some(holder) => Ok((holder, status)),
                None => {
                    let message = format!("executor {executor_id} was lost");
                    Err(FetchFailure { shuffle, executor: Some(executor_id), message })
                }
            }
        };
        let maps = self.registry.statuses(shuffle)?.into_iter().map(locate).collect::<Result<_, _>>()?;
        Ok(MapOutputs { epoch: self.registry.epoch(), maps })
    }
}

/// Tells tasks where map output is. It asks the master once for each shuffle, and again after output has been lost.
pub(crate) struct MapOutputTracker {
    master: Authority<MapOutputTrackerMaster>,
    cache: Mutex<HashMap<ShuffleId, Arc<MapOutputs>>>,
}

impl MapOutputTracker {
    pub(crate) fn new(master: Authority<MapOutputTrackerMaster>) -> Self {
        Self { master, cache: Mutex::default() }
    }

    pub(super) fn outputs(&self, shuffle: ShuffleId, task: &TaskContext) -> Result<Arc<MapOutputs>, TaskError> {
        if let Some(cached) = self.cache.lock().get(&shuffle).filter(|cached| cached.epoch >= task.epoch()) {
            return Ok(cached.clone());
        }
        self.refresh(shuffle, task)
    }

    /// Who has the output of `map` now, if it has been handed on from `old`.
    pub(super) fn new_holder(
        &self,
        shuffle: ShuffleId,
        map: TaskId,
        old: &BlockManagerId,
        task: &TaskContext,
    ) -> Option<BlockManagerId> {
        let find = |outputs: Arc<MapOutputs>| {
            let (holder, _) = outputs.maps.iter().find(|(holder, status)| status.task == map && holder != old)?;
            Some(holder.clone())
        };
        let cached = self.cache.lock().get(&shuffle).cloned();
        cached.and_then(find).or_else(|| find(self.refresh(shuffle, task).ok()?))
    }

    fn refresh(&self, shuffle: ShuffleId, task: &TaskContext) -> Result<Arc<MapOutputs>, TaskError> {
        let outputs = self.master.ask(GetMapOutputs(shuffle), task, |master, _| master.outputs(shuffle))?;
        let outputs = Arc::new(outputs.map_err(TaskError::FetchFailed)?);
        self.cache.lock().insert(shuffle, outputs.clone());
        Ok(outputs)
    }

    pub(super) fn forget(&self, shuffle: ShuffleId) {
        self.cache.lock().remove(&shuffle);
    }
}
