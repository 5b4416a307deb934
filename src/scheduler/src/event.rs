//! What [`crate::Scheduler`] is told, and what it answers.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    ExecutorId, ExecutorLossReason, JobFailure, JobId, Lineage, MapOutputStatistics, MapSizes, Shuffle, ShuffleId,
    StageAttempt, StageId, TaskFailure, TaskId,
};

/// Something that has happened. An event about a job, stage, task or executor that is not known, or
/// not any more, is ignored.
#[derive(Clone, Debug)]
pub enum Event {
    /// Compute `partitions` of `lineage`. Each is answered by one [`Action::DeliverResult`].
    JobSubmitted { job: JobId, lineage: Arc<Lineage>, partitions: Vec<usize> },
    /// Make all of a shuffle's map output available, and report its sizes.
    MapStageSubmitted { job: JobId, shuffle: Arc<Shuffle> },
    /// Fail a job, and kill the tasks that no other job needs.
    JobCancelled { job: JobId, reason: String },
    /// Cancel every job that includes a stage.
    StageCancelled { stage: StageId, reason: String },
    /// Cancel every active job.
    AllJobsCancelled { reason: String },
    /// Fail all jobs, now and from now on: the context is stopping, or can get no executors.
    Stopped { reason: String },
    /// Nothing can read this shuffle any more. It is forgotten once no job includes it.
    ShuffleReleased { shuffle: ShuffleId },
    /// An executor is ready to run `slots` tasks at once.
    ExecutorAdded { executor: ExecutorId, slots: usize },
    /// An executor is gone, for a reason not yet known. It gets no more tasks and its map output is
    /// dropped, but its running tasks wait for [`Event::ExecutorLost`] to say who is to blame.
    ExecutorDisconnected { executor: ExecutorId },
    /// An executor is gone. It need not have been reported as disconnected first.
    ExecutorLost { executor: ExecutorId, reason: ExecutorLossReason },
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
    /// A partition of a job's result, which the caller keeps.
    Result,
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
    /// Hand the result of the task whose end is being handled to `job`. `index` is a position in the
    /// job's `partitions`, and comes once at most. With no such action, drop the result.
    DeliverResult { job: JobId, index: usize },
    /// A job was submitted. `stages` includes those that it will skip.
    JobStarted { job: JobId, stages: Vec<StageInfo> },
    /// A job is over; each has exactly one. A map-stage job that succeeded has its shuffle's statistics.
    JobEnded { job: JobId, result: Result<Option<MapOutputStatistics>, JobFailure> },
    /// An attempt at a stage began, with a task for each of its missing partitions.
    StageSubmitted { stage: StageInfo, attempt: u32, num_tasks: usize },
    /// An attempt is over; each has exactly one.
    StageCompleted { stage: StageAttempt, failure: Option<String> },
    /// A task ended. Each that was launched has one, and a second if it is [`TaskFailure::Resubmitted`].
    TaskEnded { task: TaskDescription, failure: Option<TaskFailure> },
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
}
