//! The two schedulers, wired together.

use std::collections::VecDeque;
use std::time::Instant;

use crate::dag::Context;
use crate::{
    Action, DagScheduler, Event, ExecutorId, JobFailure, MapOutputRegistry, OutputCommitCoordinator, StageAttempt,
    TaskDescription, TaskFailure, TaskOutput, TaskScheduler,
};

/// What the task scheduler tells the DAG scheduler.
#[derive(Debug)]
pub(crate) enum Report {
    TaskEnded(TaskDescription, Result<TaskOutput, TaskFailure>),
    /// Every partition of a task set has had a task that succeeded.
    TaskSetFinished(StageAttempt),
    TaskSetFailed(StageAttempt, JobFailure),
    /// An executor is gone, and its map output with it.
    OutputsLost(ExecutorId),
}

/// What handling one event has led to so far.
#[derive(Debug, Default)]
pub(crate) struct Effects {
    pub(crate) actions: Vec<Action>,
    pub(crate) reports: VecDeque<Report>,
}

/// Turns jobs into tasks for executors: an [`Event`] and the time in, [`Action`]s out.
#[derive(Debug)]
pub struct Scheduler {
    dag: DagScheduler,
    tasks: TaskScheduler,
}

impl Scheduler {
    /// Joins the two schedulers.
    pub fn new(dag: DagScheduler, tasks: TaskScheduler) -> Self {
        Self { dag, tasks }
    }

    /// The scheduler of stages.
    pub fn dag_scheduler(&self) -> &DagScheduler {
        &self.dag
    }

    /// The scheduler of tasks.
    pub fn task_scheduler(&self) -> &TaskScheduler {
        &self.tasks
    }

    /// When to send [`Event::DeadlineReached`], unless another event comes first. Ask after every event.
    pub fn next_deadline(&self) -> Option<Instant> {
        self.dag.next_deadline()
    }

    /// Handles one event, with all that follows from it. Pass the same `outputs` and `commits` each
    /// time; they belong to the caller, who serves them to executors in between.
    #[must_use]
    pub fn handle(
        &mut self,
        event: Event,
        now: Instant,
        outputs: &mut MapOutputRegistry,
        commits: &mut OutputCommitCoordinator,
    ) -> Vec<Action> {
        let dag = &mut self.dag;
        let mut context = Context { now, tasks: &mut self.tasks, outputs, commits, effects: Effects::default() };
        let cx = &mut context;
        match event {
            Event::JobSubmitted { job, lineage, partitions } => dag.submit_job(job, &lineage, &partitions, cx),
            Event::MapStageSubmitted { job, shuffle } => dag.submit_map_stage(job, &shuffle, cx),
            Event::JobCancelled { job, reason } => dag.end_job(job, Some(&JobFailure::Cancelled { reason }), cx),
            Event::StageCancelled { stage, reason } => dag.cancel_stage(stage, &JobFailure::Cancelled { reason }, cx),
            Event::AllJobsCancelled { reason } => dag.fail_all_jobs(&JobFailure::Cancelled { reason }, cx),
            Event::Stopped { reason } => dag.stop(reason, cx),
            Event::ShuffleReleased { shuffle } => dag.release_shuffle(shuffle, cx),
            Event::ExecutorAdded { executor, slots } => cx.tasks.add_executor(executor, slots),
            Event::ExecutorDisconnected { executor } => cx.tasks.executor_disconnected(&executor, &mut cx.effects),
            Event::ExecutorLost { executor, reason } => cx.tasks.executor_lost(&executor, &reason, &mut cx.effects),
            Event::TaskEnded { task, outcome } => cx.tasks.task_ended(task, outcome, &mut cx.effects),
            Event::TaskKillRequested { task, reason } => cx.tasks.kill_task(task, &reason, &mut cx.effects),
            Event::DeadlineReached => {}
        }
        dag.advance(cx);
        // Last, so that a freed slot can go to a stage that this very event made ready.
        cx.tasks.launch_tasks(cx.outputs.epoch(), &mut cx.effects);
        context.effects.actions
    }
}
