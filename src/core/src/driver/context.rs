use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::{fmt, io};

use firesteel_conf::SparkConf;
use firesteel_scheduler::{JobId, MapOutputStatistics, ShuffleId};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::event_loop::{JobKind, LoopMessage, SchedulerRef};
use super::job::{JobWaiter, MapStageJob, foreign_shuffle};
use super::startup::{self, Driver, Parts};
use crate::extensions::PendingExtensions;
use crate::listener::LiveListenerBus;
use crate::stage::PackedStage;
use crate::status::AppStatusStore;
use crate::web::Routes;
use crate::{
    Broadcast, Cache, Chunk, Chunks, Dependency, DriverPlugin, ExecutorPlugin, ExternalClusterManager, JobError,
    ListenerEvent, MetricsSystem, Partitioner, Rdd, ShuffleDependency, ShuffleManager, SparkListener, StartError,
    StorageLevel, WebContext, storage,
};

/// The context that `get_or_create` returns.
static ACTIVE: Mutex<Weak<Inner>> = Mutex::new(Weak::new());

/// Gathers what a [`SparkContext`] starts with.
#[must_use]
pub struct SparkContextBuilder {
    pub(super) conf: SparkConf,
    pub(super) cluster_managers: Vec<Arc<dyn ExternalClusterManager>>,
    pub(super) plugins: Vec<Arc<dyn DriverPlugin>>,
    pub(super) listeners: Vec<Arc<dyn SparkListener>>,
    pub(super) extensions: PendingExtensions,
    pub(super) routes: Vec<Routes>,
}

impl SparkContextBuilder {
    /// Offers `manager` the master URL, if that is not a built-in one.
    pub fn cluster_manager(mut self, manager: impl ExternalClusterManager) -> Self {
        self.cluster_managers.push(Arc::new(manager));
        self
    }

    /// Adds a plugin. Plugins start in the order in which they are added.
    pub fn plugin(mut self, plugin: impl DriverPlugin) -> Self {
        self.plugins.push(Arc::new(plugin));
        self
    }

    /// Adds a plugin of which each executor runs a copy.
    pub fn executor_plugin(mut self, plugin: impl ExecutorPlugin + Serialize + DeserializeOwned) -> Self {
        self.extensions.add_executor_plugin(plugin);
        self
    }

    /// Replaces the shuffle manager. The driver and each executor run a copy of `manager`.
    pub fn shuffle_manager(mut self, manager: impl ShuffleManager + Serialize + DeserializeOwned) -> Self {
        self.extensions.set_shuffle_manager(manager);
        self
    }

    /// Adds routes to the driver's HTTP server, which asks nobody for credentials.
    pub fn routes(mut self, routes: impl FnOnce(&WebContext) -> axum::Router + Send + Sync + 'static) -> Self {
        self.routes.push(Box::new(routes));
        self
    }

    /// Adds a listener, which hears of every event from the first.
    pub fn listener(mut self, listener: impl SparkListener) -> Self {
        self.listeners.push(Arc::new(listener));
        self
    }

    /// Starts a context that shares nothing with any other. It does not wait for executors.
    pub fn create(self) -> Result<SparkContext, StartError> {
        let (driver, parts) = startup::start(self)?;
        Ok(SparkContext(Arc::new(Inner {
            parts: Mutex::new(Some(parts)),
            is_stopped: AtomicBool::new(false),
            driver,
            next_job: AtomicU32::new(0),
            next_shuffle: AtomicU32::new(0),
            next_execution: AtomicU64::new(0),
        })))
    }

    /// Returns the process's active context, and starts one if there is none.
    pub fn get_or_create(self) -> Result<SparkContext, StartError> {
        let mut active = ACTIVE.lock();
        if let Some(context) = active.upgrade().map(SparkContext).filter(|context| !context.is_stopped()) {
            let differs = |&(key, value): &(&str, &str)| context.conf().get_raw(key) != Some(value);
            let ignored: Vec<_> = self.conf.iter().filter(differs).map(|(key, _)| key).collect();
            if !ignored.is_empty() {
                tracing::warn!(?ignored, "using the existing SparkContext, so new settings have no effect");
            }
            return Ok(context);
        }
        self.create().inspect(|context| *active = Arc::downgrade(&context.0))
    }
}

/// An application's connection to its executors. Clones share it, and it stops when the last is dropped.
///
/// Jobs may be run from many threads at once. They block their caller, and need no async runtime.
#[derive(Clone)]
pub struct SparkContext(Arc<Inner>);

struct Inner {
    parts: Mutex<Option<Parts>>,
    is_stopped: AtomicBool,
    driver: Driver,
    next_job: AtomicU32,
    next_shuffle: AtomicU32,
    next_execution: AtomicU64,
}

impl SparkContext {
    /// Begins a context with a copy of `conf`, which must set `spark.master` and `spark.app.name`.
    pub fn builder(conf: &SparkConf) -> SparkContextBuilder {
        let (cluster_managers, plugins, listeners, extensions, routes) = Default::default();
        SparkContextBuilder { conf: conf.clone(), cluster_managers, plugins, listeners, extensions, routes }
    }

    /// [`SparkContextBuilder::create`], for a built-in master.
    pub fn new(conf: &SparkConf) -> Result<Self, StartError> {
        Self::builder(conf).create()
    }

    /// [`SparkContextBuilder::get_or_create`], for a built-in master.
    pub fn get_or_create(conf: &SparkConf) -> Result<Self, StartError> {
        Self::builder(conf).get_or_create()
    }

    /// Fails the running jobs, ends the executors and removes all files.
    ///
    /// A second caller waits until that is done, so that it may then exit. Listeners must therefore not call this.
    pub fn stop(&self) {
        self.0.is_stopped.store(true, Ordering::Relaxed);
        let mut parts = self.0.parts.lock();
        drop(parts.take());
    }

    /// Has the application count as failed once it stops, on its web page and in its event log. The first cause counts.
    pub fn report_failure(&self, cause: &str) {
        self.listener_bus().failure.get_or_init(|| cause.to_owned());
    }

    /// Whether [`Self::stop`] has been called.
    pub fn is_stopped(&self) -> bool {
        self.0.is_stopped.load(Ordering::Relaxed)
    }

    /// The application's settings, with what plugins changed and `spark.app.id`.
    pub fn conf(&self) -> &SparkConf {
        &self.0.driver.conf
    }

    /// The application's id.
    pub fn application_id(&self) -> &str {
        &self.0.driver.application_id
    }

    /// `spark.default.parallelism`, or else the cores of all executors requested, whether or not they are there yet.
    pub fn default_parallelism(&self) -> usize {
        self.0.driver.default_parallelism
    }

    /// Whether tasks run in this process.
    pub fn is_local(&self) -> bool {
        self.0.driver.is_local
    }

    /// The jobs, stages and executors so far.
    pub fn status(&self) -> &AppStatusStore {
        &self.0.driver.status
    }

    /// The driver's metrics.
    pub fn metrics(&self) -> &MetricsSystem {
        &self.0.driver.env.metrics
    }

    /// Where the driver's HTTP server listens, unless `spark.ui.enabled` is off.
    pub fn web_address(&self) -> Option<SocketAddr> {
        self.0.driver.web_address
    }

    /// Adds a listener for the events from now on.
    pub fn add_listener(&self, listener: impl SparkListener) -> io::Result<()> {
        self.listener_bus().add(Arc::new(listener))
    }

    /// Makes `chunks` readable by every task.
    pub fn broadcast<C: Chunk>(&self, chunks: Vec<C>) -> Result<Broadcast<C>, JobError> {
        let Driver { env, scheduler, services, is_local, .. } = &self.0.driver;
        Ok(env.broadcast_manager.create(chunks, *is_local, &services.blocks, scheduler)?)
    }

    /// Declares a persisted dataset. Tasks store and read its partitions with [`Cache::get_or_compute`].
    pub fn cache(&self, level: StorageLevel) -> Cache {
        Cache::new(level, &self.0.driver.services.blocks)
    }

    /// Lists a shuffle among the persisted datasets, with a partition for each map task, until it is dropped.
    pub fn describe_as_cached<C>(&self, shuffle: &ShuffleDependency<C>, name: &str) {
        let (rdd, level) = (storage::new_rdd_id(), StorageLevel::MEMORY_AND_DISK);
        let (name, num_partitions) = (name.to_owned(), shuffle.num_maps());
        self.listener_bus().post(ListenerEvent::DatasetPersisted { rdd, name, level, num_partitions });
        self.scheduler().post(LoopMessage::ShuffleCached(shuffle.handle().id(), rdd));
    }

    /// Moves a cached partition to the driver, where it may spill, and reads it. `None` if no executor has it.
    pub fn take_cached<C: Chunk>(&self, cache: &Cache, partition: usize) -> Result<Option<Chunks<C>>, JobError> {
        Ok(cache.take(partition, &self.0.driver.env.block_manager)?.map(storage::typed))
    }

    /// Declares a shuffle of `rdd`. Its map stage runs when a job first needs it, and again if output is lost.
    pub fn shuffle<R: Rdd, P: Partitioner<R::Chunk>>(
        &self,
        rdd: R,
        partitioner: P,
    ) -> Result<ShuffleDependency<R::Chunk>, JobError> {
        let Driver { env, scheduler, .. } = &self.0.driver;
        let id = ShuffleId(self.0.next_shuffle.fetch_add(1, Ordering::Relaxed));
        let stage = PackedStage::shuffle_map(env, id, &rdd, &partitioner)?;
        if let Some(foreign) = stage.dependencies.iter().find(|dependency| !dependency.0.belongs_to(scheduler)) {
            return Err(foreign_shuffle(foreign));
        }
        Ok(ShuffleDependency::register(id, partitioner.num_partitions(), stage, (rdd, partitioner), scheduler))
    }

    /// Starts a shuffle's map stage, and returns while it runs.
    pub fn submit_map_stage<C>(&self, shuffle: &ShuffleDependency<C>) -> MapStageJob {
        let dependency = shuffle.dependency();
        MapStageJob(self.submit(JobKind::MapStage(dependency.0.shuffle.clone()), vec![dependency]))
    }

    /// Runs a shuffle's map stage, and returns the sizes of its partitions.
    pub fn run_map_stage<C>(&self, shuffle: &ShuffleDependency<C>) -> Result<MapOutputStatistics, JobError> {
        self.submit_map_stage(shuffle).wait()
    }

    /// Computes `partitions` of `rdd`.
    ///
    /// `on_result` gets each partition's index and chunks once, on this thread, in the order in which they finish.
    /// If it fails, the job is cancelled.
    pub fn run_job<R: Rdd, E: From<JobError>>(
        &self,
        rdd: &R,
        partitions: impl IntoIterator<Item = usize>,
        on_result: impl FnMut(usize, Vec<R::Chunk>) -> Result<(), E>,
    ) -> Result<(), E> {
        let stage = PackedStage::result(&self.0.driver.env, rdd).map_err(JobError::from)?;
        self.run_stage(stage, partitions.into_iter().collect(), on_result)
    }

    /// Computes all of `rdd`, and returns its chunks in the order of its partitions.
    pub fn collect<R: Rdd>(&self, rdd: &R) -> Result<Vec<R::Chunk>, JobError> {
        let stage = PackedStage::result(&self.0.driver.env, rdd)?;
        let mut results = vec![Vec::new(); stage.code.partitions.len()];
        self.run_stage(stage, (0..results.len()).collect(), |partition, chunks| {
            results[partition] = chunks;
            Ok::<_, JobError>(())
        })?;
        Ok(results.into_iter().flatten().collect())
    }

    pub(super) fn scheduler(&self) -> &SchedulerRef {
        &self.0.driver.scheduler
    }

    pub(super) fn listener_bus(&self) -> &LiveListenerBus {
        &self.0.driver.services.listener_bus
    }

    pub(super) fn new_execution_id(&self) -> u64 {
        self.0.next_execution.fetch_add(1, Ordering::Relaxed)
    }

    fn run_stage<C: Chunk, E: From<JobError>>(
        &self,
        PackedStage { code, lineage, dependencies }: PackedStage,
        partitions: Vec<usize>,
        mut on_result: impl FnMut(usize, Vec<C>) -> Result<(), E>,
    ) -> Result<(), E> {
        let job = self.submit(JobKind::Result { code, lineage, partitions: partitions.clone() }, dependencies);
        job.wait(|index, chunks| on_result(partitions[index], chunks.decode().map_err(JobError::from)?)).map(drop)
    }

    fn submit(&self, kind: JobKind, dependencies: Vec<Dependency>) -> JobWaiter {
        let job = JobId(self.0.next_job.fetch_add(1, Ordering::Relaxed));
        JobWaiter::submit(&self.0.driver.scheduler, job, kind, dependencies)
    }
}

impl fmt::Debug for SparkContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SparkContext").field(&self.application_id()).finish()
    }
}
