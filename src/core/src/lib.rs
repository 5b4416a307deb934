//! `SparkContext`, `SparkEnv`, executors and the cluster manager interface.
//!
//! ```text
//! SparkContext --jobs--> event loop (DagScheduler, TaskScheduler) --tasks--> SchedulerBackend --> Executor
//!                            |                                                                      |
//!                     LiveListenerBus --> AppStatusStore                   Rdd::compute, shuffle, broadcast
//! ```
//!
//! Start at [`SparkContext`] and [`Rdd`]. The driver and each executor have a `SparkEnv` of services, which talk to
//! their peers over [`rpc`]. Tasks run on plain threads, and everything that a task calls may block but needs no
//! runtime. To add a kind of cluster, implement [`ExternalClusterManager`] and [`ExecutorProvider`].

mod accumulator;
mod backend;
mod broadcast;
mod closure;
mod commit;
pub mod conf;
mod driver;
mod env;
mod error;
mod executor;
pub mod executor_env;
mod extensions;
mod heartbeat;
mod listener;
mod memory;
mod metrics;
mod plugin;
mod rdd;
pub mod rpc;
mod serializer;
mod shuffle;
mod stage;
pub mod status;
pub mod storage;
mod threads;
mod web;

pub use accumulator::AccumulatorRegistration;
pub use backend::{
    BackendContext, CoarseGrainedSchedulerBackend, DeployMode, DriverHandle, ExecutorProvider, ExternalClusterManager,
    MasterError, SchedulerBackend, max_executor_failures,
};
pub use broadcast::Broadcast;
pub use driver::{MapStageJob, SparkContext, SparkContextBuilder};
pub use error::{BoxError, JobError, StartError, TaskError};
pub use executor::{
    ExecutorCommand, ExecutorError, OperatorMetrics, TaskContext, TaskMetrics, TaskReport, run_executor,
    run_executor_if_launched,
};
pub use firesteel_scheduler::{
    Determinism, ExecutorId, ExecutorLossReason, FetchFailure, HostId, JobId, JobProperties, MapOutputStatistics,
    ShuffleId, StageId, TaskFailure, TaskId, TaskLocality, TaskLocation, TaskScheduler,
};
pub use listener::SparkListener;
pub use memory::TaskMemory;
pub use metrics::{Counter, MetricsSnapshot, MetricsSystem};
pub use plugin::{DriverPlugin, ExecutorPlugin, PluginContext};
pub use rdd::{Chunk, Chunks, Dependency, Partitioner, Rdd, estimate_size};
pub use serializer::CompressionCodec;
pub use shuffle::{
    MapOutput, MapOutputWriter, MapShare, ShuffleDependency, ShuffleHandle, ShuffleManager, ShuffleWriter,
};
pub use status::ListenerEvent;
pub use storage::{AnyChunk, Cache, StorageLevel, UnknownStorageLevel};
pub use web::{WebContext, check_host};
