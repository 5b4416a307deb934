//! What [`crate::Scheduler`] is told, and what it answers.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    ExecutorId, ExecutorLossReason, HostId, JobFailure, JobId, JobLabel, JobProperties, Lineage, MapOutputStatistics,
    MapSizes, RddId, Shuffle, ShuffleId, StageAttempt, StageId, TaskFailure, TaskId, TaskLocality, TaskLocation,
};

/// Something that has happened. An event about a job, stage, task or executor that is not known, or
/// not any more, is ignored.
#[derive(Clone, Debug)]
pub enum Event {
    /// Compute `partitions` of `lineage`. Each is answered by one [`Action::DeliverResult`].
    JobSubmitted { job: JobId, lineage: Arc<Lineage>, partitions: Vec<usize>, properties: JobProperties },
    /// Make all of a shuffle's map output available, and report its sizes.
    MapStageSubmitted { job: JobId, shuffle: Arc<Shuffle>, properties: JobProperties },
    /// Fail a job, and kill the tasks that no other job needs.
    JobCancelled { job: JobId, reason: String },
    /// Cancel every job of a group, or with a tag. With `future_jobs`, later ones fail as they arrive.
    JobsCancelled { label: JobLabel, future_jobs: bool, reason: String },
    /// Cancel every job that includes a stage.
    StageCancelled { stage: StageId, reason: String },
    /// Cancel every active job.
    AllJobsCancelled { reason: String },
    /// Fail all jobs, now and from now on: the context is stopping, or can get no executors.
    Stopped { reason: String },
    /// Nothing can read this shuffle any more. It is forgotten once no job includes it.
    ShuffleReleased { shuffle: ShuffleId },
    /// An executor now holds a partition of a persisted dataset.
    BlockCached { rdd: RddId, partition: usize, executor: ExecutorId },
    /// It holds it no more.
    BlockDropped { rdd: RddId, partition: usize, executor: ExecutorId },
    /// No executor holds any of a dataset.
    RddUnpersisted { rdd: RddId },
    /// What `task` wrote is now served by `to`, if it was still registered on `from`.
    MapOutputMigrated { shuffle: ShuffleId, task: TaskId, from: ExecutorId, to: ExecutorId },
    /// An executor is ready for tasks. With no `host`, it is taken to have a machine to itself.
    ExecutorAdded { executor: ExecutorId, host: Option<HostId>, cores: u32 },
    /// An executor will soon go. It gets no more tasks, and nobody is blamed for its loss.
    ExecutorDecommissioned { executor: ExecutorId },
    /// An executor is gone, for a reason not yet known. It gets no more tasks and its map output is
    /// dropped, but its running tasks wait for [`Event::ExecutorLost`] to say who is to blame.
    ExecutorDisconnected { executor: ExecutorId },
    /// An executor is gone. It need not have been reported as disconnected first.
    ExecutorLost { executor: ExecutorId, reason: ExecutorLossReason },
    /// A running task has read `records` so far. Speculation compares tasks by this.
    TaskProgress { task: TaskId, records: u64 },
    /// A task has ended, and its slot is free. Killed tasks report too.
    TaskEnded { task: TaskId, outcome: Result<TaskOutput, TaskFailure> },
    /// Kill one attempt at a task. It is tried again, and is not charged a failure.
    TaskKillRequested { task: TaskId, reason: String },
    /// The time has come that [`crate::Scheduler::next_deadline`] named.
    DeadlineReached,
}

/// What a task that succeeded has made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TaskOutput {
    /// A partition of a job's result, which the caller keeps. `size` counts toward `spark.driver.maxResultSize`.
    Result { size: u64 },
    /// Map output, which stays on the task's executor.
    Map(MapSizes),
}

/// Something for the caller to do, in the order given. Those named in the past tense are news for listeners.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Send a task to its executor.
    LaunchTask(TaskDescription),
    /// Tell a task to stop. It holds its slot until it reports its end.
    KillTask { task: TaskId, executor: ExecutorId, reason: String },
    /// End an executor that is excluded, and replace it. Report it as lost.
    KillExecutor { executor: ExecutorId, reason: String },
    /// Remove a persisted dataset's blocks everywhere, because they were made from rows that are being replaced.
    DropCachedBlocks { rdd: RddId },
    /// Add the accumulator updates of the task whose end is being handled. This comes once for each partition of a
    /// job's result, and once for each map task of a shuffle, however often that is computed.
    MergeAccumulators { task: TaskId },
    /// Hand the result of the task whose end is being handled to `job`. `index` is a position in the
    /// job's `partitions`, and comes once at most. With no such action, drop the result.
    DeliverResult { job: JobId, index: usize },
    /// A job was submitted. `stages` includes those that it will skip.
    JobStarted { job: JobId, stages: Vec<StageInfo>, properties: JobProperties },
    /// A job is over; each has exactly one. A map-stage job that succeeded has its shuffle's statistics.
    JobEnded { job: JobId, result: Result<Option<MapOutputStatistics>, JobFailure> },
    /// An attempt at a stage began, with a task for each of its missing partitions.
    StageSubmitted { stage: StageInfo, attempt: u32, num_tasks: usize },
    /// An attempt is over; each has exactly one.
    StageCompleted { stage: StageAttempt, failure: Option<String> },
    /// A task ended. Each that was launched has one, and a second if it is [`TaskFailure::Resubmitted`].
    TaskEnded { task: TaskDescription, failure: Option<TaskFailure> },
    /// An executor or a node was excluded from the application, or its time is up.
    ExclusionChanged { target: TaskLocation, excluded: bool },
}

/// What a stage makes, and so what code its tasks run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum StageKind {
    /// The map output of a shuffle.
    ShuffleMap(ShuffleId),
    /// The result of a job.
    Result(JobId),
}

/// A stage, as listeners see it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StageInfo {
    pub id: StageId,
    pub kind: StageKind,
    pub name: String,
    /// How many partitions it makes, over all its attempts.
    pub num_partitions: usize,
    pub parents: Vec<StageId>,
}

/// One attempt at one partition of a stage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskDescription {
    pub id: TaskId,
    pub executor: ExecutorId,
    pub stage: StageAttempt,
    pub kind: StageKind,
    /// A partition of the stage's last dataset.
    pub partition: usize,
    /// How many attempts at this partition came before, in this attempt at the stage.
    pub attempt: u32,
    /// [`crate::MapOutputRegistry::epoch`] at launch. An executor that sees it rise must drop the map
    /// statuses that it has cached.
    pub epoch: u64,
    pub locality: TaskLocality,
    /// Whether it is a second copy of a slow task.
    pub speculative: bool,
}
