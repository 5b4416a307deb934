//! The rows of the status store.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use firesteel_scheduler::{
    ExecutorId, HostId, JobId, JobProperties, RddId, StageAttempt, StageId, StageInfo, TaskDescription, TaskFailure,
};

use super::{ApplicationInfo, BlockSize, Operator};
use crate::{MetricsSnapshot, OperatorMetrics, StorageLevel, TaskMetrics};

/// How far something has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Only a stage waits, for those before it.
    Pending,
    Running,
    Succeeded,
    Failed,
    /// Only a task is killed: it was not at fault.
    Killed,
    /// Only a stage is skipped: its jobs ended without running it.
    Skipped,
}

impl State {
    /// That of a task which has ended.
    pub(super) fn after(failure: Option<&TaskFailure>) -> Self {
        match failure {
            None => Self::Succeeded,
            Some(TaskFailure::Killed { .. } | TaskFailure::CommitDenied) => Self::Killed,
            Some(_) => Self::Failed,
        }
    }
}

/// When something began and ended, and how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub started: SystemTime,
    /// `None` while it runs.
    pub ended: Option<SystemTime>,
    /// Why it failed or was lost, if it did or was.
    pub failure: Option<String>,
}

impl Span {
    pub(super) fn start(time: SystemTime) -> Self {
        Self { started: time, ended: None, failure: None }
    }

    /// Ends it, and says how.
    pub(super) fn end(&mut self, time: SystemTime, failure: Option<&String>) -> State {
        (self.ended, self.failure) = (Some(time), failure.cloned());
        self.state()
    }

    pub fn state(&self) -> State {
        match (self.ended, &self.failure) {
            (None, _) => State::Running,
            (_, None) => State::Succeeded,
            (_, Some(_)) => State::Failed,
        }
    }

    /// How long it took, or has taken by `now`.
    pub fn duration(&self, now: SystemTime) -> Duration {
        self.ended.unwrap_or(now).duration_since(self.started).unwrap_or_default()
    }
}

/// How many attempts at tasks, or stages, jobs or executions, there have been.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub active: u64,
    pub succeeded: u64,
    pub failed: u64,
    pub killed: u64,
}

impl Counts {
    /// Notes that one has started, or has ended in `state`.
    pub fn note(&mut self, state: State) {
        match state {
            State::Running => return self.active += 1,
            State::Succeeded => self.succeeded += 1,
            State::Killed => self.killed += 1,
            _ => self.failed += 1,
        }
        self.active = self.active.saturating_sub(1);
    }
}

/// An application.
#[derive(Clone, Debug, PartialEq)]
pub struct ApplicationData {
    pub info: Arc<ApplicationInfo>,
    pub span: Span,
    /// The time of its last event.
    pub updated: SystemTime,
}

/// The application as a whole. Its counts include what the store no longer keeps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overview {
    /// `None` until the driver has started.
    pub application: Option<ApplicationData>,
    /// How many events there have been.
    pub revision: u64,
    pub first_executor: Option<SystemTime>,
    pub first_task: Option<SystemTime>,
    pub jobs: Counts,
    pub stages: Counts,
    pub tasks: Counts,
    pub sql_executions: Counts,
    /// One that was retired counts as succeeded, and one that was lost as failed.
    pub executors: Counts,
    /// Of the executors that are active.
    pub cores: u64,
}

/// A job.
#[derive(Clone, Debug, PartialEq)]
pub struct JobData {
    pub id: JobId,
    /// That of its last stage.
    pub name: String,
    /// Its own, or the start of its SQL execution's.
    pub description: Option<Arc<str>>,
    pub properties: JobProperties,
    pub sql_execution: Option<u64>,
    /// Including those that it skipped.
    pub stages: Vec<StageId>,
    pub stage_attempts: Counts,
    pub skipped_stages: u64,
    /// How many partitions its stages make, with the skipped ones.
    pub num_tasks: u64,
    pub skipped_tasks: u64,
    /// How many of those partitions have been made.
    pub completed: u64,
    pub tasks: Counts,
    pub span: Span,
}

/// An attempt at a stage, or a stage that has had none.
#[derive(Clone, Debug, PartialEq)]
pub struct StageData {
    pub id: StageAttempt,
    pub info: StageInfo,
    pub state: State,
    pub jobs: Vec<JobId>,
    /// These three are its first job's.
    pub description: Option<Arc<str>>,
    pub properties: JobProperties,
    pub sql_execution: Option<u64>,
    /// How many partitions this attempt has to make.
    pub num_tasks: usize,
    /// How many of them it has made.
    pub completed: u64,
    pub tasks: Counts,
    pub metrics: TaskMetrics,
    pub first_task: Option<SystemTime>,
    /// `None` if it is pending or skipped.
    pub span: Option<Span>,
}

/// An attempt at a task.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskData {
    pub task: TaskDescription,
    pub started: SystemTime,
    pub ended: Option<SystemTime>,
    pub failure: Option<Arc<TaskFailure>>,
    /// As its executor last reported them.
    pub metrics: TaskMetrics,
}

impl TaskData {
    pub fn state(&self) -> State {
        self.ended.map_or(State::Running, |_| State::after(self.failure.as_deref()))
    }

    /// How long it took, or has taken by `now`, as the driver saw it.
    pub fn duration(&self, now: SystemTime) -> Duration {
        self.ended.unwrap_or(now).duration_since(self.started).unwrap_or_default()
    }
}

/// An executor.
#[derive(Clone, Debug, PartialEq)]
pub struct ExecutorData {
    pub id: ExecutorId,
    /// Its host and port. Empty if it ended before it had registered.
    pub address: String,
    pub host: Option<HostId>,
    pub cores: u32,
    pub tasks: Counts,
    /// Of the tasks that have ended.
    pub task_metrics: TaskMetrics,
    /// As of its last heartbeat.
    pub metrics: MetricsSnapshot,
    pub is_excluded: bool,
    pub was_retired: bool,
    /// Its failure is why it is gone, even if it was retired.
    pub span: Span,
}

impl ExecutorData {
    /// One that has not said where it is or what it has.
    pub fn new(id: ExecutorId, time: SystemTime) -> Self {
        let (address, host, cores, tasks, task_metrics, metrics, is_excluded, was_retired) = Default::default();
        Self {
            id,
            address,
            host,
            cores,
            tasks,
            task_metrics,
            metrics,
            is_excluded,
            was_retired,
            span: Span::start(time),
        }
    }
}

/// A dataset that is persisted.
#[derive(Clone, Debug, PartialEq)]
pub struct DatasetData {
    pub id: RddId,
    pub name: String,
    pub level: StorageLevel,
    pub num_partitions: usize,
    /// By executor, and then by partition.
    pub blocks: BTreeMap<ExecutorId, Arc<BTreeMap<usize, BlockSize>>>,
}

/// A SQL execution.
#[derive(Clone, Debug, PartialEq)]
pub struct SqlData {
    pub id: u64,
    pub description: Arc<str>,
    pub jobs: BTreeMap<JobId, State>,
    /// By id, which puts inputs first.
    pub operators: BTreeMap<u64, OperatorData>,
    /// How many more operators it has than are kept.
    pub omitted_operators: usize,
    pub span: Span,
}

impl SqlData {
    /// Notes that a task of `stage` has run `operators`, and adds up what they did if that `counts`.
    pub(super) fn add(&mut self, stage: StageId, operators: &[OperatorMetrics], counts: bool) {
        for metrics in operators {
            let Some(data) = self.operators.get_mut(&metrics.id) else { continue };
            data.stage = Some(stage);
            if counts {
                data.metrics.get_or_insert(OperatorMetrics { id: metrics.id, ..Default::default() }).add(metrics);
            }
        }
    }
}

/// An operator, and what it has done.
#[derive(Clone, Debug, PartialEq)]
pub struct OperatorData {
    pub operator: Arc<Operator>,
    /// The stage that ran it last.
    pub stage: Option<StageId>,
    /// The sums over the tasks that have succeeded or are running.
    pub metrics: Option<OperatorMetrics>,
}
