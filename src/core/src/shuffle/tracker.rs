use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use firesteel_scheduler::{ExecutorId, FetchFailure, MapOutputRegistry, MapStatus, ShuffleId};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::env::Authority;
use crate::rpc::{Message, RpcEnv};
use crate::storage::BlockManagerId;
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
#[derive(Default)]
pub(crate) struct MapOutputTrackerMaster {
    pub(crate) registry: MapOutputRegistry,
    /// The executors that are connected.
    pub(crate) addresses: HashMap<ExecutorId, SocketAddr>,
}

impl MapOutputTrackerMaster {
    pub(crate) fn start(rpc: &RpcEnv) -> Arc<Mutex<Self>> {
        let master = Arc::<Mutex<Self>>::default();
        let served = master.clone();
        rpc.set_endpoint(move |GetMapOutputs(shuffle), call| {
            let outputs = served.lock().outputs(shuffle);
            call.reply(&outputs);
        });
        master
    }

    fn outputs(&self, shuffle: ShuffleId) -> Result<MapOutputs, FetchFailure> {
        let locate = |status: Arc<MapStatus>| {
            let executor_id = status.executor.clone();
            match self.addresses.get(&executor_id) {
                Some(&address) => Ok((BlockManagerId { executor_id, address }, status)),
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
        let outputs = self.master.ask(GetMapOutputs(shuffle), task, |master, _| master.outputs(shuffle))?;
        let outputs = Arc::new(outputs.map_err(TaskError::FetchFailed)?);
        self.cache.lock().insert(shuffle, outputs.clone());
        Ok(outputs)
    }

    pub(super) fn forget(&self, shuffle: ShuffleId) {
        self.cache.lock().remove(&shuffle);
    }
}
