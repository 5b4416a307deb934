//! Scheduler backends, which own executors, and the cluster managers that make them.

mod address;
mod coarse_grained;
mod local;
mod local_cluster;
mod master;
mod provider;

use std::ffi::OsString;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use firesteel_conf::{ConfError, SparkConf, keys};
use firesteel_scheduler::{ExecutorId, ExecutorLossReason, TaskScheduler};

pub(crate) use self::address::{address_towards, driver_address};
pub use self::coarse_grained::CoarseGrainedSchedulerBackend;
pub(crate) use self::coarse_grained::Decommissioning;
use self::local::LocalSchedulerBackend;
use self::local_cluster::LocalCluster;
pub(crate) use self::master::LocalMaster;
pub use self::master::MasterError;
pub use self::provider::{DriverHandle, ExecutorProvider};
use crate::driver::SchedulerRef;
use crate::env::SparkEnv;
use crate::heartbeat::HeartbeatReceiver;
use crate::{BoxError, ExecutorCommand, conf};

/// Owns the executors. A backend whose executors are processes is a [`CoarseGrainedSchedulerBackend`].
pub trait SchedulerBackend: Send + Sync + 'static {
    /// Requests executors, without waiting for them, and returns the application's id.
    fn start(&self) -> Result<String, BoxError>;

    /// The driver has finished starting, so executors may be given `conf` and tasks.
    fn driver_is_ready(&self, conf: &SparkConf);

    /// How many partitions keep the requested executors busy.
    fn default_parallelism(&self) -> usize;

    /// Delivers a command, unless the executor is gone. It must not block.
    fn send(&self, executor: &ExecutorId, command: ExecutorCommand);

    /// Removes an executor, ends it and replaces it. It must not block.
    fn kill_executor(&self, executor: &ExecutorId, reason: ExecutorLossReason);

    /// The cores of each executor, if their number can change. Dynamic allocation needs that.
    fn executor_cores(&self) -> Option<u32> {
        None
    }

    /// Changes how many executors to keep. A lower number ends none that runs. It must not block.
    fn request_total_executors(&self, _total: u32) {}

    /// Has an executor exit that gets no more tasks. Its end is nobody's fault. It must not block.
    fn retire_executor(&self, _executor: &ExecutorId, _reason: String) {}

    /// The scheduler no longer gives a node tasks, or does so again. It must not block.
    fn set_node_excluded(&self, _node: &str, _is_excluded: bool) {}

    /// Ends all executors. It is called even if the backend never started.
    fn stop(&self);
}

/// Makes the scheduler and the backend for master URLs that are not built in.
pub trait ExternalClusterManager: Send + Sync + 'static {
    /// Names the manager in errors.
    fn name(&self) -> &str;

    /// Whether `master` is for this manager. Exactly one must say so.
    fn can_create(&self, master: &str) -> bool;

    /// An address of the cluster. Unless it is told otherwise, the driver listens on its own address that leads there.
    fn cluster_address(&self, _master: &str) -> Option<SocketAddr> {
        None
    }

    /// Makes the task scheduler.
    fn create_task_scheduler(&self, context: &BackendContext) -> Result<TaskScheduler, BoxError> {
        default_task_scheduler(context)
    }

    /// Makes the backend, usually with [`CoarseGrainedSchedulerBackend::create`]. It is started later.
    fn create_scheduler_backend(&self, context: &BackendContext) -> Result<Arc<dyn SchedulerBackend>, BoxError>;

    /// Does whatever needs both.
    fn initialize(&self, _scheduler: &mut TaskScheduler, _backend: &Arc<dyn SchedulerBackend>) -> Result<(), BoxError> {
        Ok(())
    }
}

/// `spark.submit.deployMode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeployMode {
    /// The driver runs where it was submitted.
    Client,
    /// The driver was started on the cluster.
    Cluster,
}

/// The parts of a starting driver that a backend is made from.
#[derive(Clone)]
pub struct BackendContext {
    master: String,
    deploy_mode: DeployMode,
    decommissions: bool,
    force_kill_timeout: Option<Duration>,
    env: Arc<SparkEnv>,
    heartbeats: Arc<HeartbeatReceiver>,
    scheduler: SchedulerRef,
}

impl BackendContext {
    pub(crate) fn new(
        master: &str,
        env: &Arc<SparkEnv>,
        heartbeats: &Arc<HeartbeatReceiver>,
        scheduler: &SchedulerRef,
    ) -> Result<Self, ConfError> {
        let is_cluster = env.conf.get(&keys::DEPLOY_MODE)? == "cluster";
        Ok(Self {
            master: master.to_owned(),
            deploy_mode: if is_cluster { DeployMode::Cluster } else { DeployMode::Client },
            decommissions: env.conf.get(&conf::DECOMMISSION_ENABLED)?,
            force_kill_timeout: env.conf.get_optional(&conf::FORCE_KILL_TIMEOUT)?,
            env: env.clone(),
            heartbeats: heartbeats.clone(),
            scheduler: scheduler.clone(),
        })
    }

    /// The application's settings, as plugins have left them.
    pub fn conf(&self) -> &SparkConf {
        &self.env.conf
    }

    /// The master URL.
    pub fn master(&self) -> &str {
        &self.master
    }

    /// Where the driver runs.
    pub fn deploy_mode(&self) -> DeployMode {
        self.deploy_mode
    }

    /// The arguments with which the driver's program runs as an executor.
    pub fn executor_arguments(&self) -> Result<Vec<OsString>, ConfError> {
        Ok(match self.conf().get_optional(&conf::EXECUTOR_ARGS)? {
            Some(arguments) => arguments.split_whitespace().map(OsString::from).collect(),
            None => std::env::args_os().skip(1).collect(),
        })
    }

    fn application_id(&self, default: impl FnOnce() -> String) -> String {
        self.conf().get_raw(keys::APP_ID.key()).map_or_else(default, str::to_owned)
    }
}

/// How many executors may fail before their application does, when it asks for `instances` of them.
pub fn max_executor_failures(conf: &SparkConf, instances: u32) -> Result<u32, ConfError> {
    Ok(conf.get_optional(&conf::MAX_EXECUTOR_FAILURES)?.unwrap_or(instances.saturating_mul(2).max(3)))
}

/// Makes the task scheduler and the backend that the master URL asks for.
pub(crate) fn create(
    context: &BackendContext,
    local: Option<LocalMaster>,
    managers: &[Arc<dyn ExternalClusterManager>],
) -> Result<(TaskScheduler, Arc<dyn SchedulerBackend>), BoxError> {
    match local {
        Some(LocalMaster::Threads { threads, max_failures }) => {
            let scheduler = TaskScheduler::local(context.conf(), max_failures)?;
            Ok((scheduler, Arc::new(LocalSchedulerBackend::new(context, threads))))
        }
        Some(LocalMaster::Cluster { executors, cores, .. }) => {
            let provider = LocalCluster::new(context, executors, cores)?;
            Ok((default_task_scheduler(context)?, CoarseGrainedSchedulerBackend::create(context, provider)))
        }
        None => {
            let manager = master::find_manager(context.master(), managers)?;
            let mut scheduler = manager.create_task_scheduler(context)?;
            let backend = manager.create_scheduler_backend(context)?;
            manager.initialize(&mut scheduler, &backend).inspect_err(|_| backend.stop())?;
            Ok((scheduler, backend))
        }
    }
}

fn default_task_scheduler(context: &BackendContext) -> Result<TaskScheduler, BoxError> {
    Ok(TaskScheduler::new(context.conf())?)
}

fn local_application_id() -> String {
    format!("local-{}", SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis())
}
