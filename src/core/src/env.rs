//! `SparkEnv`: the services of one process, in a driver's form and an executor's.

use std::io;
use std::net::SocketAddr;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use firesteel_conf::{SparkConf, keys};
use firesteel_scheduler::{ExecutorId, OutputCommitCoordinator};
use parking_lot::Mutex;

use crate::broadcast::BroadcastManager;
use crate::closure::ClosureSerializer;
use crate::driver::SchedulerRef;
use crate::extensions::Extensions;
use crate::listener::LiveListenerBus;
use crate::memory::{MemoryManager, Watchdog};
use crate::rpc::{Connection, Message, RpcEnv, RpcError};
use crate::serializer::Serializer;
use crate::shuffle::{MapOutputTracker, MapOutputTrackerMaster, Shuffles};
use crate::storage::{BlockManager, BlockManagerMaster};
use crate::{BoxError, MetricsSystem, TaskContext, TaskError, commit, conf};

/// The executor id of the driver, which runs the tasks itself on `local` masters.
pub(crate) const DRIVER_ID: &str = "driver";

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
        self.ask_until(request, || task.is_killed(), answer)
    }

    /// Sends a notice that wants no reply.
    pub(crate) fn tell<M: Message<Reply = ()>>(&self, notice: M, handle: impl FnOnce(&mut S, M)) {
        match self {
            Self::Here(state) => handle(&mut state.lock(), notice),
            Self::Driver { connection, .. } => connection.send(&notice),
        }
    }

    /// [`Self::ask`], for a caller that need not be a task.
    pub(crate) fn ask_until<M: Message>(
        &self,
        request: M,
        is_killed: impl Fn() -> bool,
        answer: impl FnOnce(&mut S, M) -> M::Reply,
    ) -> Result<M::Reply, TaskError> {
        match self {
            Self::Here(state) => Ok(answer(&mut state.lock(), request)),
            Self::Driver { connection, timeout } => {
                connection.ask(&request).wait(*timeout, is_killed).map_err(|error| match error {
                    RpcError::Cancelled => TaskError::Killed,
                    error => TaskError::failed(format!("cannot ask the driver ({}): {error}", M::ENDPOINT)),
                })
            }
        }
    }
}

type Authorities =
    (Authority<MapOutputTrackerMaster>, Authority<BlockManagerMaster>, Authority<OutputCommitCoordinator>);

/// What only the driver's `SparkEnv` has.
#[derive(Clone)]
pub(crate) struct DriverServices {
    pub(crate) listener_bus: Arc<LiveListenerBus>,
    pub(crate) map_outputs: Arc<Mutex<MapOutputTrackerMaster>>,
    pub(crate) blocks: Arc<Mutex<BlockManagerMaster>>,
    pub(crate) commits: Arc<Mutex<OutputCommitCoordinator>>,
}

/// A `SparkEnv` before it has the two managers that plugins may configure.
pub(crate) struct BaseEnv {
    pub(crate) executor_id: ExecutorId,
    /// It holds the `SecurityManager`.
    pub(crate) rpc: Arc<RpcEnv>,
    /// Where the driver listens.
    pub(crate) driver: SocketAddr,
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
        scheduler: &SchedulerRef,
    ) -> Result<(Arc<Self>, DriverServices), BoxError> {
        let blocks = BlockManagerMaster::start(rpc, scheduler);
        let (map_outputs, commits) = (MapOutputTrackerMaster::start(rpc, &blocks), commit::start_coordinator(rpc));
        let authorities =
            (Authority::Here(map_outputs.clone()), Authority::Here(blocks.clone()), Authority::Here(commits.clone()));
        let env = Self::create(ExecutorId::new(DRIVER_ID), conf, rpc, rpc.address(), authorities)?;
        Ok((env, DriverServices { listener_bus: listener_bus.clone(), map_outputs, blocks, commits }))
    }

    fn create(
        executor_id: ExecutorId,
        conf: &SparkConf,
        rpc: &Arc<RpcEnv>,
        driver: SocketAddr,
        (map_outputs, blocks, commit_coordinator): Authorities,
    ) -> Result<Arc<Self>, BoxError> {
        let metrics = Arc::<MetricsSystem>::default();
        let block_manager = BlockManager::new(&executor_id, conf, rpc, blocks, &metrics)?;
        let closure_serializer =
            ClosureSerializer::new(Serializer).map_err(|error| format!("cannot read this program's file: {error}"))?;
        Ok(Arc::new(Self {
            executor_id,
            rpc: rpc.clone(),
            driver,
            serializer: Serializer,
            closure_serializer,
            map_output_tracker: Arc::new(MapOutputTracker::new(map_outputs)),
            broadcast_manager: BroadcastManager::new(conf, &block_manager)?,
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
    pub(crate) extensions: Extensions,
    pub(crate) shuffle_manager: Shuffles,
    pub(crate) memory_manager: Arc<MemoryManager>,
    watchdog: Mutex<Option<Watchdog>>,
}

impl SparkEnv {
    /// Adds the two deferred managers. [`Self::stop_managers`] must follow if this succeeds.
    pub(crate) fn new(
        base: Arc<BaseEnv>,
        conf: &SparkConf,
        memory: u64,
        extensions: Extensions,
    ) -> Result<Arc<Self>, BoxError> {
        let max_result_size = conf.get(&conf::MAX_RESULT_SIZE)?;
        let shuffle_manager = Shuffles::start(&base, conf, extensions.shuffle_manager(&base.closure_serializer)?)?;
        let start_memory = || {
            let manager = MemoryManager::new(conf, memory, &base.metrics)?;
            Watchdog::start(conf, &manager, &base.metrics).map(|watchdog| (manager, Mutex::new(Some(watchdog))))
        };
        let (memory_manager, watchdog) = start_memory().inspect_err(|_| shuffle_manager.stop())?;
        Ok(Arc::new(Self {
            base,
            conf: conf.clone(),
            max_result_size,
            extensions,
            shuffle_manager,
            memory_manager,
            watchdog,
        }))
    }

    /// An executor has its settings from the start, so its form is made in one go.
    pub(crate) fn for_executor(
        executor_id: &ExecutorId,
        conf: &SparkConf,
        extensions: Extensions,
        rpc: &Arc<RpcEnv>,
        driver: &Arc<Connection>,
    ) -> Result<Arc<Self>, BoxError> {
        fn at<S>(driver: &Arc<Connection>, timeout: Duration) -> Authority<S> {
            Authority::Driver { connection: driver.clone(), timeout }
        }
        let timeout = conf.get(&conf::NETWORK_TIMEOUT)?;
        let authorities = (at(driver, timeout), at(driver, timeout), at(driver, timeout));
        let base = BaseEnv::create(executor_id.clone(), conf, rpc, driver.peer(), authorities)?;
        Self::new(base, conf, conf.get(&keys::EXECUTOR_MEMORY)?, extensions)
    }

    /// Starts the services that need the application's id.
    pub(crate) fn initialize(&self, application_id: &str) -> io::Result<()> {
        self.block_manager.initialize(&self.conf, application_id, &self.memory_manager)?;
        self.metrics.start(application_id, self.executor_id.as_str());
        Ok(())
    }

    pub(crate) fn stop_managers(&self) {
        self.watchdog.lock().take();
        self.shuffle_manager.stop();
    }
}

impl Deref for SparkEnv {
    type Target = BaseEnv;

    fn deref(&self) -> &BaseEnv {
        &self.base
    }
}
