//! `SparkEnv`: the services of one process, in a driver's form and an executor's.

use std::io;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use firesteel_conf::{SparkConf, keys};
use firesteel_scheduler::{ExecutorId, OutputCommitCoordinator};
use parking_lot::Mutex;

use crate::broadcast::BroadcastManager;
use crate::closure::ClosureSerializer;
use crate::executor::RegisterExecutor;
use crate::listener::LiveListenerBus;
use crate::memory::MemoryManager;
use crate::rpc::{Connection, Message, RpcEnv, RpcError};
use crate::serializer::{Serializer, SerializerManager};
use crate::shuffle::{MapOutputTracker, MapOutputTrackerMaster, ShuffleManager};
use crate::storage::BlockManager;
use crate::{BoxError, MetricsSystem, TaskContext, TaskError, commit, conf};

/// The executor id of the driver, which runs the tasks itself on `local` masters.
const DRIVER_ID: &str = "driver";

/// State that the driver owns: the state itself there, and the way to it on an executor.
pub(crate) enum Authority<S> {
    Here(Arc<Mutex<S>>),
    Driver { connection: Arc<Connection>, timeout: Duration },
}

impl<S> Authority<S> {
    /// Gets the reply to `request`. `answer` does what the driver's endpoint does.
    pub(crate) fn ask<M: Message>(
        &self,
        request: M,
        task: &TaskContext,
        answer: impl FnOnce(&mut S, M) -> M::Reply,
    ) -> Result<M::Reply, TaskError> {
        match self {
            Self::Here(state) => Ok(answer(&mut state.lock(), request)),
            Self::Driver { connection, timeout } => {
                connection.ask(&request).wait(*timeout, || task.is_killed()).map_err(|error| match error {
                    RpcError::Cancelled => TaskError::Killed,
                    error => TaskError::failed(format!("cannot ask the driver ({}): {error}", M::ENDPOINT)),
                })
            }
        }
    }
}

/// What only the driver's `SparkEnv` has.
#[derive(Clone)]
pub(crate) struct DriverServices {
    pub(crate) listener_bus: Arc<LiveListenerBus>,
    pub(crate) map_outputs: Arc<Mutex<MapOutputTrackerMaster>>,
    pub(crate) commits: Arc<Mutex<OutputCommitCoordinator>>,
}

/// A `SparkEnv` before it has the two managers that plugins may configure.
pub(crate) struct BaseEnv {
    pub(crate) executor_id: ExecutorId,
    /// It holds the `SecurityManager`.
    pub(crate) rpc: Arc<RpcEnv>,
    pub(crate) serializer: Serializer,
    pub(crate) closure_serializer: ClosureSerializer,
    pub(crate) map_output_tracker: Arc<MapOutputTracker>,
    pub(crate) broadcast_manager: BroadcastManager,
    /// It holds the `SerializerManager`.
    pub(crate) block_manager: Arc<BlockManager>,
    pub(crate) metrics: Arc<MetricsSystem>,
    pub(crate) commit_coordinator: Authority<OutputCommitCoordinator>,
}

impl BaseEnv {
    pub(crate) fn for_driver(
        conf: &SparkConf,
        rpc: &Arc<RpcEnv>,
        listener_bus: &Arc<LiveListenerBus>,
    ) -> Result<(Arc<Self>, DriverServices), BoxError> {
        let (map_outputs, commits) = (MapOutputTrackerMaster::start(rpc), commit::start_coordinator(rpc));
        let (tracker, coordinator) = (Authority::Here(map_outputs.clone()), Authority::Here(commits.clone()));
        let env = Self::create(ExecutorId::new(DRIVER_ID), conf, rpc, tracker, coordinator)?;
        Ok((env, DriverServices { listener_bus: listener_bus.clone(), map_outputs, commits }))
    }

    fn create(
        executor_id: ExecutorId,
        conf: &SparkConf,
        rpc: &Arc<RpcEnv>,
        map_outputs: Authority<MapOutputTrackerMaster>,
        commit_coordinator: Authority<OutputCommitCoordinator>,
    ) -> Result<Arc<Self>, BoxError> {
        let metrics = Arc::<MetricsSystem>::default();
        let block_manager = BlockManager::new(&executor_id, conf, rpc, SerializerManager::new(conf)?, &metrics)?;
        let closure_serializer =
            ClosureSerializer::new(Serializer).map_err(|error| format!("cannot read this program's file: {error}"))?;
        Ok(Arc::new(Self {
            executor_id,
            rpc: rpc.clone(),
            serializer: Serializer,
            closure_serializer,
            map_output_tracker: Arc::new(MapOutputTracker::new(map_outputs)),
            broadcast_manager: BroadcastManager::new(&block_manager),
            block_manager,
            metrics,
            commit_coordinator,
        }))
    }

    pub(crate) fn is_driver(&self) -> bool {
        self.executor_id.as_str() == DRIVER_ID
    }

    /// Frees all blocks and files. The `RpcEnv` is stopped by whoever bound it.
    pub(crate) fn stop(&self) {
        self.metrics.stop();
        self.broadcast_manager.stop();
        self.block_manager.stop();
    }
}

/// All the services of a driver or an executor.
pub(crate) struct SparkEnv {
    base: Arc<BaseEnv>,
    pub(crate) conf: SparkConf,
    pub(crate) max_result_size: u64,
    pub(crate) shuffle_manager: ShuffleManager,
    pub(crate) memory_manager: Arc<MemoryManager>,
}

impl SparkEnv {
    /// Adds the two deferred managers.
    pub(crate) fn new(base: Arc<BaseEnv>, conf: &SparkConf, memory_budget: u64) -> Result<Arc<Self>, BoxError> {
        Ok(Arc::new(Self {
            conf: conf.clone(),
            max_result_size: conf.get(&conf::MAX_RESULT_SIZE)?,
            shuffle_manager: ShuffleManager::new(&base.block_manager, &base.map_output_tracker),
            memory_manager: MemoryManager::new(memory_budget, &base.block_manager, &base.metrics),
            base,
        }))
    }

    /// An executor has its settings and its application's id from the start, so its form is made in one go.
    pub(crate) fn for_executor(
        identity: &RegisterExecutor,
        conf: &SparkConf,
        rpc: &Arc<RpcEnv>,
        driver: &Arc<Connection>,
    ) -> Result<Arc<Self>, BoxError> {
        let timeout = conf.get(&conf::NETWORK_TIMEOUT)?;
        let tracker = Authority::Driver { connection: driver.clone(), timeout };
        let coordinator = Authority::Driver { connection: driver.clone(), timeout };
        let base = BaseEnv::create(identity.executor_id.clone(), conf, rpc, tracker, coordinator)?;
        let env = Self::new(base, conf, conf.get(&keys::EXECUTOR_MEMORY)?)?;
        env.initialize(&identity.application_id)?;
        Ok(env)
    }

    /// Starts the services that need the application's id.
    pub(crate) fn initialize(&self, application_id: &str) -> io::Result<()> {
        self.block_manager.initialize(&self.conf, application_id)?;
        self.metrics.start(application_id, self.executor_id.as_str());
        Ok(())
    }
}

impl Deref for SparkEnv {
    type Target = BaseEnv;

    fn deref(&self) -> &BaseEnv {
        &self.base
    }
}
