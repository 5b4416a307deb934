//! What a driver and its executors say to each other about registration and tasks.

use std::net::SocketAddr;
use std::ops::RangeInclusive;

use bytes::Bytes;
use firesteel_conf::SparkConf;
use firesteel_scheduler::{ExecutorId, ShuffleId, StageKind, TaskDescription, TaskFailure, TaskId};
use serde::{Deserialize, Serialize};

use super::TaskReport;
use crate::accumulator::AccumulatorUpdates;
use crate::closure::{BuildId, Closure};
use crate::rpc::Message;
use crate::stage::TaskResult;
use crate::storage::{BlockId, BlockManagerId};

/// An executor's first message. The reply waits until the driver has finished starting.
#[derive(Serialize, Deserialize)]
pub(crate) struct RegisterExecutor {
    pub(crate) build: BuildId,
    pub(crate) application_id: String,
    pub(crate) executor_id: ExecutorId,
    pub(crate) cores: u32,
    /// Where it serves blocks.
    pub(crate) address: SocketAddr,
    /// The machine that it may share with other executors.
    pub(crate) node: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Registration {
    Accepted(SparkConf),
    /// The application ended before the executor was needed, which is no failure.
    DriverIsStopping,
}

impl Message for RegisterExecutor {
    const ENDPOINT: &'static str = "register-executor";
    type Reply = Registration;
}

/// Something for an executor to do. A `SchedulerBackend` delivers these in order, without looking inside.
#[derive(Serialize, Deserialize)]
pub struct ExecutorCommand(pub(crate) Command);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Command {
    /// `binary` comes with an executor's first task of a stage, and is kept until [`Self::ForgetStage`].
    LaunchTask {
        task: TaskDescription,
        partition: Bytes,
        binary: Option<Closure>,
    },
    KillTask {
        task: TaskId,
        reason: String,
    },
    ForgetStage(StageKind),
    RemoveShuffle(ShuffleId),
    RemoveBroadcast(u64),
    RemoveBlocks(RangeInclusive<BlockId>),
    PeerLost(BlockManagerId),
    /// No task follows. Finish those that run, hand the blocks over, and exit.
    Decommission,
    Stop,
}

impl Message for ExecutorCommand {
    const ENDPOINT: &'static str = "executor-command";
    type Reply = ();
}

/// A task has ended.
#[derive(Serialize, Deserialize)]
pub(crate) struct StatusUpdate {
    pub(crate) outcome: Result<(TaskResult, AccumulatorUpdates), TaskFailure>,
    pub(crate) report: TaskReport,
}

impl Message for StatusUpdate {
    const ENDPOINT: &'static str = "status-update";
    type Reply = ();
}

/// What the running tasks have done so far. It is sent with heartbeats.
#[derive(Serialize, Deserialize)]
pub(crate) struct TaskProgress(pub(crate) Vec<TaskReport>);

impl Message for TaskProgress {
    const ENDPOINT: &'static str = "task-progress";
    type Reply = ();
}
