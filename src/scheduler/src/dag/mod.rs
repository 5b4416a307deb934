//! The DAG scheduler: cuts jobs into stages, runs each when its input exists, and makes lost input again.
//!
//! It keeps no list of waiting stages. Whatever may let a job move on marks it as stale, and
//! [`DagScheduler::advance`] then works out from the registered map output what that job needs next.
//! Retrying single tasks is left to the task scheduler.

mod graph;
mod jobs;
mod preferences;
mod recovery;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use firesteel_conf::{ConfError, SparkConf};
use foldhash::HashMap;
use graph::{StageGraph, StageState};
use jobs::{CancelledLabels, Job};
use recovery::Fate;

use crate::cache::CacheLocations;
use crate::map_output::Registered;
use crate::scheduler::{Effects, Report};
use crate::task::TaskSet;
use crate::{
    Action, ExecutorId, JobFailure, JobId, JobProperties, MapOutputRegistry, MapStatus, OutputCommitCoordinator,
    ShuffleId, StageAttempt, StageId, StageKind, TaskDescription, TaskFailure, TaskOutput, TaskScheduler, conf,
};

/// What the DAG scheduler works with while it handles one event.
pub(crate) struct Context<'a> {
    pub(crate) now: Instant,
    pub(crate) tasks: &'a mut TaskScheduler,
    pub(crate) outputs: &'a mut MapOutputRegistry,
    pub(crate) commits: &'a mut OutputCommitCoordinator,
    pub(crate) effects: Effects,
}

/// Owns jobs and stages. It is driven through [`crate::Scheduler`].
#[derive(Debug)]
pub struct DagScheduler {
    max_consecutive_attempts: u32,
    max_attempts: u32,
    max_result_size: Option<u64>,
    forgives_decommissioning: bool,
    reduce_locality: bool,
    graph: StageGraph,
    pub(crate) cache: CacheLocations,
    jobs: BTreeMap<JobId, Job>,
    cancelled: CancelledLabels,
    /// Jobs that may be finished, or able to start a stage.
    stale_jobs: BTreeSet<JobId>,
    /// The stages in [`StageState::Resting`].
    retries: BTreeSet<(Instant, StageId)>,
    /// The last epoch in which each executor's output was lost. What its tasks of that epoch or an
    /// earlier one wrote is gone too, and what readers of that time say of it is old news.
    loss_epochs: HashMap<ExecutorId, u64>,
    /// What has become of the executors that have gone, or are going.
    fates: HashMap<ExecutorId, Fate>,
    stop_reason: Option<String>,
}

impl DagScheduler {
    /// A scheduler with no jobs.
    pub fn new(conf: &SparkConf) -> Result<Self, ConfError> {
        let max_consecutive_attempts = conf.get(&conf::STAGE_MAX_CONSECUTIVE_ATTEMPTS)?;
        Ok(Self {
            max_consecutive_attempts,
            max_attempts: conf.get(&conf::STAGE_MAX_ATTEMPTS)?.max(max_consecutive_attempts),
            max_result_size: Some(conf.get(&conf::MAX_RESULT_SIZE)?).filter(|&limit| limit > 0),
            forgives_decommissioning: conf.get(&conf::STAGE_IGNORE_DECOMMISSION_FETCH_FAILURE)?,
            reduce_locality: conf.get(&conf::REDUCE_LOCALITY)?,
            graph: StageGraph::default(),
            cache: CacheLocations::default(),
            cancelled: CancelledLabels::new(conf.get(&conf::CANCELLED_GROUPS_TO_TRACK)?),
            jobs: BTreeMap::new(),
            stale_jobs: BTreeSet::new(),
            retries: BTreeSet::new(),
            loss_epochs: HashMap::default(),
            fates: HashMap::default(),
            stop_reason: None,
        })
    }

    /// How many stages the active jobs include.
    pub fn num_stages(&self) -> usize {
        self.graph.len()
    }

    /// Whether an active job includes a shuffle.
    pub fn is_active(&self, shuffle: ShuffleId) -> bool {
        self.graph.stage_of(shuffle).is_some()
    }

    /// Whether an executor holds any partition of a persisted dataset.
    pub fn has_cached_blocks(&self, executor: &ExecutorId) -> bool {
        self.cache.has_any_on(executor)
    }

    pub(crate) fn release_shuffle(&mut self, shuffle: ShuffleId, cx: &mut Context) {
        self.graph.release(shuffle, cx.outputs);
    }

    /// Acts on what the task scheduler has reported, and starts all that can start.
    pub(crate) fn advance(&mut self, cx: &mut Context) {
        loop {
            if let Some(report) = cx.effects.reports.pop_front() {
                self.handle_report(report, cx);
            } else if let Some(&(_, stage)) = self.retries.first().filter(|(until, _)| *until <= cx.now) {
                self.end_rest(stage, cx);
            } else if let Some(job) = self.stale_jobs.pop_first() {
                self.advance_job(job, cx);
            } else {
                return;
            }
        }
    }

    fn advance_job(&mut self, job: JobId, cx: &mut Context) {
        let Some(&Job { last, .. }) = self.jobs.get(&job) else { return };
        let graph = &self.graph;
        let is_complete = |stage| graph.is_complete(stage, cx.outputs);
        if is_complete(last) {
            return self.end_job(job, None, cx);
        }
        let mut ready = graph.outstanding(last, &self.cache, cx.outputs, |stage| stage.state == StageState::Idle);
        ready.retain(|&stage| graph.needed_parents(stage, &self.cache).into_iter().all(is_complete));
        for stage in ready {
            self.start_attempt(stage, cx);
            if self.stale_jobs.contains(&job) || !self.jobs.contains_key(&job) {
                // A rollback or an abort has changed what the job needs.
                return;
            }
        }
    }

    fn start_attempt(&mut self, id: StageId, cx: &mut Context) {
        let attempt = self.graph[id].next_attempt;
        if attempt >= self.max_attempts {
            return self.abort_stage(id, &JobFailure::TooManyAttempts { stage: id, attempts: attempt }, cx);
        }
        if let StageKind::ShuffleMap(shuffle) = self.graph[id].info.kind
            && self.graph[id].indeterminate
        {
            self.roll_back(id, shuffle, cx);
        }
        // The rollback may have failed every job that included it, or have to wait.
        let ready = self.graph.get(id).filter(|stage| stage.state == StageState::Idle);
        let Some(&priority) = ready.and_then(|stage| stage.jobs.first()) else { return };
        let partitions = self.graph.missing_partitions(id, cx.outputs);
        let stage = StageAttempt { stage: id, attempt };
        self.graph[id].next_attempt += 1;
        self.set_state(id, StageState::Running(stage));
        let info = self.graph[id].info.clone();
        let by_size = (self.reduce_locality && cx.tasks.num_executors() > 1).then_some(&*cx.outputs);
        let preferences = preferences::find(&self.graph[id].lineage, &partitions, &self.cache, by_size);
        let pool = self.jobs[&priority].properties.get(JobProperties::POOL).map(str::to_owned);
        let set = TaskSet { stage, kind: info.kind, priority, pool, partitions, preferences };
        cx.effects.actions.push(Action::StageSubmitted { stage: info, attempt, num_tasks: set.partitions.len() });
        cx.commits.stage_started(id, cx.tasks.next_task_id());
        set.partitions.iter().for_each(|&partition| cx.commits.reopen(id, partition));
        cx.tasks.submit(set);
    }

    fn handle_report(&mut self, report: Report, cx: &mut Context) {
        match report {
            Report::TaskEnded(task, Ok(output)) => self.task_succeeded(&task, output, cx),
            Report::TaskEnded(task, Err(failure)) => {
                cx.commits.bar(&task);
                if let TaskFailure::FetchFailed(failure) = failure {
                    self.fetch_failed(&task, failure, cx);
                }
            }
            // Had all its output been kept, the last task's success would have ended the attempt.
            Report::TaskSetFinished(attempt) if self.is_running(attempt) => {
                self.halt_stage(attempt.stage, Some("some of its output was lost"), cx);
                self.wake_jobs_of(attempt.stage);
            }
            Report::TaskSetFailed(attempt, failure) if self.is_running(attempt) => {
                self.abort_stage(attempt.stage, &failure, cx);
            }
            Report::TaskSetFinished(_) | Report::TaskSetFailed(..) => {}
            Report::Resubmitted(task) => cx.commits.reopen(task.stage.stage, task.partition),
            Report::ExecutorDecommissioned(executor) => {
                self.fates.insert(executor, Fate::settled(!self.forgives_decommissioning));
            }
            Report::ExecutorDisconnected(executor) => {
                self.outputs_lost(&executor, cx);
                self.fates.entry(executor).or_insert(Fate::Unknown);
            }
            Report::ExecutorLost { executor, caused_by_app } => {
                if let Some(fate @ Fate::Unknown) = self.fates.get_mut(&executor) {
                    *fate = Fate::settled(caused_by_app);
                }
            }
        }
    }

    fn task_succeeded(&mut self, task: &TaskDescription, output: TaskOutput, cx: &mut Context) {
        let id = task.stage.stage;
        let is_valid = self.graph.get(id).is_some_and(|stage| task.stage.attempt >= stage.first_valid_attempt);
        let is_accepted = is_valid
            && match (task.kind, output) {
                (StageKind::Result(job), TaskOutput::Result { size }) => self.deliver(job, task, size, cx),
                (StageKind::ShuffleMap(shuffle), TaskOutput::Map(sizes)) => {
                    let status = MapStatus { executor: task.executor.clone(), task: task.id, sizes };
                    self.register(shuffle, task, status, cx)
                }
                _ => false,
            };
        if !is_accepted {
            return cx.commits.bar(task);
        }
        cx.commits.task_succeeded(task);
        if self.graph.is_complete(id, cx.outputs) {
            self.graph[id].failed_attempts.clear();
            self.halt_stage(id, None, cx);
            self.wake_jobs_of(id);
        } else if let StageState::Running(live) = self.graph[id].state
            && live != task.stage
        {
            cx.tasks.partition_done(live, task, cx.now, &mut cx.effects);
        }
    }

    /// Returns false if the partition has been delivered already, or is more than the driver takes.
    fn deliver(&mut self, id: JobId, task: &TaskDescription, size: u64, cx: &mut Context) -> bool {
        let Some(job) = self.jobs.get_mut(&id) else { return false };
        let Some(index) = self.graph[job.last].undelivered.remove(&task.partition) else { return false };
        job.result_size = job.result_size.saturating_add(size);
        if let Some(limit) = self.max_result_size.filter(|&limit| job.result_size > limit) {
            self.end_job(id, Some(&JobFailure::ResultTooLarge { limit }), cx);
            return false;
        }
        cx.effects
            .actions
            .extend([Action::MergeAccumulators { task: task.id }, Action::DeliverResult { job: id, index }]);
        true
    }

    /// Returns false if the map output is not wanted, or not to be trusted.
    fn register(&mut self, shuffle: ShuffleId, task: &TaskDescription, status: MapStatus, cx: &mut Context) -> bool {
        // A straggler must not fill a gap in indeterminate output that readers may have seen whole.
        let is_late = self.graph[task.stage.stage].indeterminate && !self.is_running(task.stage);
        if is_late || self.lost_since(&task.executor, task.epoch) {
            return false;
        }
        let registered = cx.outputs.register_output(shuffle, task.partition, status);
        if registered == Some(Registered::First) {
            cx.effects.actions.push(Action::MergeAccumulators { task: task.id });
        }
        registered.is_some()
    }

    /// Makes a stage idle and kills the tasks of all its attempts. With no `failure`, it has succeeded.
    fn halt_stage(&mut self, id: StageId, failure: Option<&str>, cx: &mut Context) {
        if let StageState::Running(stage) = self.set_state(id, StageState::Idle) {
            cx.effects.actions.push(Action::StageCompleted { stage, failure: failure.map(str::to_owned) });
        }
        cx.commits.stage_ended(id);
        cx.tasks.cancel_stage(id, failure.unwrap_or("its stage has finished"), &mut cx.effects);
    }

    /// Returns the state that the stage had.
    fn set_state(&mut self, stage: StageId, state: StageState) -> StageState {
        let before = std::mem::replace(&mut self.graph[stage].state, state);
        if let StageState::Resting { until } = before {
            self.retries.remove(&(until, stage));
        }
        if let StageState::Resting { until } = state {
            self.retries.insert((until, stage));
        }
        before
    }

    fn is_running(&self, attempt: StageAttempt) -> bool {
        self.graph.get(attempt.stage).is_some_and(|stage| stage.state == StageState::Running(attempt))
    }

    fn wake_jobs_of(&mut self, stage: StageId) {
        self.stale_jobs.extend(&self.graph[stage].jobs);
    }
}
