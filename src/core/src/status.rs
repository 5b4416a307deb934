//! The `AppStatusStore`: what the application has done so far, as its events tell it.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::SystemTime;

use firesteel_conf::{ConfError, SparkConf};
use firesteel_scheduler::{ExecutorId, JobId, StageAttempt, StageId, TaskDescription, TaskFailure};
use parking_lot::Mutex;

use crate::{ListenerEvent, MetricsSnapshot, conf};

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
    fn start(time: SystemTime) -> Self {
        Self { started: time, ended: None, failure: None }
    }

    fn end(&mut self, time: SystemTime, failure: Option<String>) {
        (self.ended, self.failure) = (Some(time), failure);
    }
}

/// How many attempts at tasks there have been.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TaskCounts {
    pub active: u64,
    pub succeeded: u64,
    pub failed: u64,
    pub killed: u64,
}

/// A job.
#[derive(Clone, Debug)]
pub struct JobData {
    pub id: JobId,
    /// Including those that it skipped.
    pub stages: Vec<StageId>,
    pub span: Span,
}

/// An attempt at a stage.
#[derive(Clone, Debug)]
pub struct StageData {
    pub id: StageAttempt,
    pub name: String,
    /// How many partitions this attempt has to make.
    pub num_tasks: usize,
    pub tasks: TaskCounts,
    pub span: Span,
}

/// An executor.
#[derive(Clone, Debug)]
pub struct ExecutorData {
    pub id: ExecutorId,
    pub address: SocketAddr,
    pub cores: u32,
    pub tasks: TaskCounts,
    /// As of its last heartbeat.
    pub metrics: MetricsSnapshot,
    pub span: Span,
}

#[derive(Default)]
struct Tables {
    jobs: BTreeMap<JobId, JobData>,
    stages: BTreeMap<StageAttempt, StageData>,
    executors: BTreeMap<ExecutorId, ExecutorData>,
}

/// Keeps the latest jobs, stages and executors. It has heard of a job's end before the job's caller does.
pub struct AppStatusStore {
    retained_jobs: usize,
    retained_stages: usize,
    retained_dead_executors: usize,
    tables: Mutex<Tables>,
}

impl AppStatusStore {
    pub(crate) fn new(conf: &SparkConf) -> Result<Self, ConfError> {
        Ok(Self {
            retained_jobs: conf.get(&conf::RETAINED_JOBS)?,
            retained_stages: conf.get(&conf::RETAINED_STAGES)?,
            retained_dead_executors: conf.get(&conf::RETAINED_DEAD_EXECUTORS)?,
            tables: Mutex::default(),
        })
    }

    /// The jobs, oldest first.
    pub fn jobs(&self) -> Vec<JobData> {
        self.tables.lock().jobs.values().cloned().collect()
    }

    /// The attempts at stages, in the order of their ids.
    pub fn stages(&self) -> Vec<StageData> {
        self.tables.lock().stages.values().cloned().collect()
    }

    /// The executors, living and lost.
    pub fn executors(&self) -> Vec<ExecutorData> {
        self.tables.lock().executors.values().cloned().collect()
    }

    pub(crate) fn record(&self, event: &ListenerEvent, time: SystemTime) {
        let tables = &mut *self.tables.lock();
        let (span, tasks) = (Span::start(time), TaskCounts::default());
        match event {
            ListenerEvent::ApplicationStart { .. }
            | ListenerEvent::ApplicationEnd
            | ListenerEvent::Exclusion { .. } => {}
            &ListenerEvent::ExecutorAdded { ref executor, address, cores } => {
                let data = ExecutorData { id: executor.clone(), address, cores, tasks, metrics: BTreeMap::new(), span };
                tables.executors.insert(executor.clone(), data);
            }
            ListenerEvent::ExecutorRemoved { executor, reason } => {
                if let Some(data) = tables.executors.get_mut(executor) {
                    data.span.end(time, Some(reason.to_string()));
                }
                let living = tables.executors.values().filter(|data| data.span.ended.is_none()).count();
                trim(&mut tables.executors, self.retained_dead_executors.saturating_add(living), |data| &data.span);
            }
            ListenerEvent::ExecutorMetrics { executor, metrics } => {
                if let Some(data) = tables.executors.get_mut(executor) {
                    data.metrics.clone_from(metrics);
                }
            }
            &ListenerEvent::JobStart { job, ref stages, .. } => {
                tables.jobs.insert(job, JobData { id: job, stages: stages.iter().map(|it| it.id).collect(), span });
                trim(&mut tables.jobs, self.retained_jobs, |data| &data.span);
            }
            ListenerEvent::JobEnd { job, failure } => {
                if let Some(data) = tables.jobs.get_mut(job) {
                    data.span.end(time, failure.clone());
                }
            }
            &ListenerEvent::StageSubmitted { ref stage, attempt, num_tasks } => {
                let id = StageAttempt { stage: stage.id, attempt };
                tables.stages.insert(id, StageData { id, name: stage.name.clone(), num_tasks, tasks, span });
                trim(&mut tables.stages, self.retained_stages, |data| &data.span);
            }
            ListenerEvent::StageCompleted { stage, failure } => {
                if let Some(data) = tables.stages.get_mut(stage) {
                    data.span.end(time, failure.clone());
                }
            }
            ListenerEvent::TaskStart { task } => tables.count(task, |counts| counts.active += 1),
            // That task has been counted already, as a success.
            ListenerEvent::TaskEnd { failure: Some(TaskFailure::Resubmitted), .. } => {}
            ListenerEvent::TaskEnd { task, failure, .. } => tables.count(task, |counts| {
                counts.active = counts.active.saturating_sub(1);
                match failure {
                    None => counts.succeeded += 1,
                    Some(TaskFailure::Killed { .. } | TaskFailure::CommitDenied) => counts.killed += 1,
                    Some(_) => counts.failed += 1,
                }
            }),
        }
    }
}

impl Tables {
    fn count(&mut self, task: &TaskDescription, change: impl Fn(&mut TaskCounts)) {
        let of_stage = self.stages.get_mut(&task.stage).map(|data| &mut data.tasks);
        let of_executor = self.executors.get_mut(&task.executor).map(|data| &mut data.tasks);
        of_stage.into_iter().chain(of_executor).for_each(change);
    }
}

/// Forgets rows until `limit` are left: first those that have ended, and then the oldest.
fn trim<K: Ord + Clone, V>(table: &mut BTreeMap<K, V>, limit: usize, span: impl Fn(&V) -> &Span) {
    while table.len() > limit {
        let first = table.iter().min_by_key(|(_, row)| (span(row).ended.is_none(), span(row).started));
        let Some(key) = first.map(|(key, _)| key.clone()) else { return };
        table.remove(&key);
    }
}
