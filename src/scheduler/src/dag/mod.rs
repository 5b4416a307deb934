//! The DAG scheduler: cuts jobs into stages, runs each when its input exists, and makes lost input again.
//!
//! It keeps no list of waiting stages. Whatever may let a job move on marks it as stale, and
//! [`DagScheduler::advance`] then works out from the registered map output what that job needs next.
//! Retrying single tasks is left to the task scheduler.

mod graph;
mod recovery;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Instant;

use firesteel_conf::{ConfError, SparkConf};
use graph::{StageGraph, StageState};

use crate::scheduler::{Effects, Report};
use crate::task::TaskSet;
use crate::{
    Action, ExecutorId, JobFailure, JobId, Lineage, MapOutputRegistry, MapStatus, OutputCommitCoordinator, Shuffle,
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
    graph: StageGraph,
    /// The final stage of each active job.
    jobs: BTreeMap<JobId, StageId>,
    /// Jobs that may be finished, or able to start a stage.
    stale_jobs: BTreeSet<JobId>,
    /// The stages in [`StageState::Failed`].
    retries: BTreeSet<(Instant, StageId)>,
    /// The last epoch in which each executor's output was lost. What its tasks of that epoch or an
    /// earlier one wrote is gone too, and what readers of that time say of it is old news.
    loss_epochs: HashMap<ExecutorId, u64>,
    stop_reason: Option<String>,
}

impl DagScheduler {
    /// A scheduler with no jobs.
    pub fn new(conf: &SparkConf) -> Result<Self, ConfError> {
        let max_consecutive_attempts = conf.get(&conf::STAGE_MAX_CONSECUTIVE_ATTEMPTS)?;
        Ok(Self {
            max_consecutive_attempts,
            max_attempts: conf.get(&conf::STAGE_MAX_ATTEMPTS)?.max(max_consecutive_attempts),
            graph: StageGraph::default(),
            jobs: BTreeMap::new(),
            stale_jobs: BTreeSet::new(),
            retries: BTreeSet::new(),
            loss_epochs: HashMap::new(),
            stop_reason: None,
        })
    }

    /// How many stages the active jobs include.
    pub fn num_stages(&self) -> usize {
        self.graph.len()
    }

    pub(crate) fn submit_job(&mut self, job: JobId, lineage: &Lineage, partitions: &[usize], cx: &mut Context) {
        let num_partitions = lineage.num_partitions;
        let mut positions = HashMap::with_capacity(partitions.len());
        for (index, &partition) in partitions.iter().enumerate() {
            if partition >= num_partitions || positions.insert(partition, index).is_some() {
                return refuse(job, JobFailure::InvalidPartition { partition, num_partitions }, cx);
            }
        }
        self.start_job(job, cx, |graph, outputs| graph.add_result_stage(job, lineage, positions, outputs));
    }

    pub(crate) fn submit_map_stage(&mut self, job: JobId, shuffle: &Arc<Shuffle>, cx: &mut Context) {
        self.start_job(job, cx, |graph, outputs| graph.add_map_stage(shuffle, outputs));
    }

    fn start_job(
        &mut self,
        job: JobId,
        cx: &mut Context,
        add_stages: impl FnOnce(&mut StageGraph, &mut MapOutputRegistry) -> StageId,
    ) {
        if let Some(reason) = self.stop_reason.clone() {
            return refuse(job, JobFailure::Stopped { reason }, cx);
        }
        let last = add_stages(&mut self.graph, cx.outputs);
        let mut stages = Vec::new();
        for stage in self.graph.ancestry(last, |_| true) {
            self.graph[stage].jobs.insert(job);
            stages.push(self.graph[stage].info.clone());
        }
        self.jobs.insert(job, last);
        self.stale_jobs.insert(job);
        cx.effects.actions.push(Action::JobStarted { job, stages });
    }

    pub(crate) fn cancel_stage(&mut self, stage: StageId, failure: &JobFailure, cx: &mut Context) {
        for job in self.graph.get(stage).map(|stage| stage.jobs.clone()).unwrap_or_default() {
            self.end_job(job, Some(failure), cx);
        }
    }

    pub(crate) fn fail_all_jobs(&mut self, failure: &JobFailure, cx: &mut Context) {
        while let Some((&job, _)) = self.jobs.first_key_value() {
            self.end_job(job, Some(failure), cx);
        }
    }

    /// The first reason stays, because later ones tend to be its consequences.
    pub(crate) fn stop(&mut self, reason: String, cx: &mut Context) {
        let reason = self.stop_reason.get_or_insert(reason).clone();
        self.fail_all_jobs(&JobFailure::Stopped { reason }, cx);
    }

    pub(crate) fn release_shuffle(&mut self, shuffle: ShuffleId, cx: &mut Context) {
        self.graph.release(shuffle, cx.outputs);
    }

    /// Ends a job, and stops and removes the stages that only it included.
    pub(crate) fn end_job(&mut self, job: JobId, failure: Option<&JobFailure>, cx: &mut Context) {
        let Some(last) = self.jobs.remove(&job) else { return };
        let result = match (failure, self.graph[last].info.kind) {
            (Some(failure), _) => Err(failure.clone()),
            (None, StageKind::ShuffleMap(shuffle)) => Ok(cx.outputs.statistics(shuffle)),
            (None, StageKind::Result(_)) => Ok(None),
        };
        let reason = failure.map_or_else(|| format!("job {job} has finished without it"), ToString::to_string);
        for stage in self.graph.ancestry(last, |_| true) {
            self.graph[stage].jobs.remove(&job);
            if self.graph[stage].jobs.is_empty() {
                self.halt_stage(stage, Some(&reason), cx);
                self.graph.remove(stage, cx.outputs);
            }
        }
        cx.effects.actions.push(Action::JobEnded { job, result });
    }

    /// Acts on what the task scheduler has reported, and starts all that can start.
    pub(crate) fn advance(&mut self, cx: &mut Context) {
        self.release_due_retries(cx.now);
        loop {
            if let Some(report) = cx.effects.reports.pop_front() {
                self.handle_report(report, cx);
            } else if let Some(job) = self.stale_jobs.pop_first() {
                self.advance_job(job, cx);
            } else {
                return;
            }
        }
    }

    fn advance_job(&mut self, job: JobId, cx: &mut Context) {
        let Some(&last) = self.jobs.get(&job) else { return };
        let graph = &self.graph;
        let is_complete = |stage| graph.is_complete(stage, cx.outputs);
        if is_complete(last) {
            return self.end_job(job, None, cx);
        }
        let mut ready = graph.ancestry(last, |stage| graph[stage].state == StageState::Idle && !is_complete(stage));
        ready.retain(|&stage| graph[stage].info.parents.iter().all(|&parent| is_complete(parent)));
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
            self.roll_back(shuffle, cx);
        }
        // The rollback may have failed every job that included it.
        let Some(&priority) = self.graph.get(id).and_then(|stage| stage.jobs.first()) else { return };
        let partitions = self.graph.missing_partitions(id, cx.outputs);
        let stage = StageAttempt { stage: id, attempt };
        self.graph[id].next_attempt += 1;
        self.set_state(id, StageState::Running(stage));
        let info = self.graph[id].info.clone();
        let set = TaskSet { stage, kind: info.kind, priority, partitions };
        cx.effects.actions.push(Action::StageSubmitted { stage: info, attempt, num_tasks: set.partitions.len() });
        cx.commits.stage_started(id, cx.tasks.next_task_id());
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
            Report::OutputsLost(executor) => self.outputs_lost(&executor, cx),
        }
    }

    fn task_succeeded(&mut self, task: &TaskDescription, output: TaskOutput, cx: &mut Context) {
        let id = task.stage.stage;
        if !self.accept_output(task, output, cx) {
            return cx.commits.bar(task);
        }
        if self.graph.is_complete(id, cx.outputs) {
            self.graph[id].failed_attempts = 0;
            self.halt_stage(id, None, cx);
            self.wake_jobs_of(id);
        } else if let StageState::Running(live) = self.graph[id].state
            && live != task.stage
        {
            cx.tasks.partition_done(live, task, &mut cx.effects);
        }
    }

    /// Delivers or registers what a task made. Returns false if it is not wanted or not to be trusted.
    fn accept_output(&mut self, task: &TaskDescription, output: TaskOutput, cx: &mut Context) -> bool {
        let id = task.stage.stage;
        let Some(stage) = self.graph.get(id).filter(|stage| task.stage.attempt >= stage.first_valid_attempt) else {
            return false;
        };
        match (task.kind, output) {
            (StageKind::Result(job), _) => {
                let index = self.graph[id].undelivered.remove(&task.partition);
                cx.effects.actions.extend(index.map(|index| Action::DeliverResult { job, index }));
                index.is_some()
            }
            (StageKind::ShuffleMap(shuffle), TaskOutput::Map(sizes)) => {
                // Map output can be lost, and the attempt that makes it again must be free to commit.
                cx.commits.bar(task);
                // A straggler must not fill a gap in indeterminate output that readers may have seen whole.
                let is_late = stage.indeterminate && !self.is_running(task.stage);
                let status = MapStatus { executor: task.executor.clone(), task: task.id, sizes };
                !is_late
                    && !self.lost_since(&task.executor, task.epoch)
                    && cx.outputs.register_output(shuffle, task.partition, status)
            }
            (StageKind::ShuffleMap(_), TaskOutput::Result) => false,
        }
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
        if let StageState::Failed { retry_at } = before {
            self.retries.remove(&(retry_at, stage));
        }
        if let StageState::Failed { retry_at } = state {
            self.retries.insert((retry_at, stage));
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

/// Ends a job that never had a stage.
fn refuse(job: JobId, failure: JobFailure, cx: &mut Context) {
    let actions = [Action::JobStarted { job, stages: Vec::new() }, Action::JobEnded { job, result: Err(failure) }];
    cx.effects.actions.extend(actions);
}
