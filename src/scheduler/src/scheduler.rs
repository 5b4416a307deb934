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
    /// A map task's output was lost in mid-stage, and its task set will make it again.
    Resubmitted(TaskDescription),
    ExecutorDecommissioned(ExecutorId),
    /// An executor is gone, and its map output and cached blocks with it.
    ExecutorDisconnected(ExecutorId),
    /// The reason for that is known.
    ExecutorLost {
        executor: ExecutorId,
        caused_by_app: bool,
    },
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
        self.dag.next_deadline().into_iter().chain(self.tasks.next_deadline()).min()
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
            Event::JobSubmitted { job, lineage, partitions, properties } => {
                dag.submit_job(job, &lineage, &partitions, properties, cx)
            }
            Event::MapStageSubmitted { job, shuffle, properties } => {
                dag.submit_map_stage(job, &shuffle, properties, cx)
            }
            Event::JobCancelled { job, reason } => dag.end_job(job, Some(&JobFailure::Cancelled { reason }), cx),
            Event::JobsCancelled { label, future_jobs, reason } => dag.cancel_jobs(label, future_jobs, reason, cx),
            Event::StageCancelled { stage, reason } => dag.cancel_stage(stage, &JobFailure::Cancelled { reason }, cx),
            Event::AllJobsCancelled { reason } => dag.fail_all_jobs(&JobFailure::Cancelled { reason }, cx),
            Event::Stopped { reason } => dag.stop(reason, cx),
            Event::ShuffleReleased { shuffle } => dag.release_shuffle(shuffle, cx),
            Event::BlockCached { rdd, partition, executor } if cx.tasks.is_connected(&executor) => {
                dag.cache.add(rdd, partition, executor)
            }
            Event::BlockDropped { rdd, partition, executor } => dag.cache.remove(rdd, partition, &executor),
            Event::RddUnpersisted { rdd } => dag.cache.remove_rdd(rdd),
            Event::MapOutputMigrated { shuffle, task, from, to } => {
                if cx.tasks.is_connected(&to) && cx.outputs.migrate(shuffle, task, &from, &to) {
                    cx.tasks.output_migrated(task, &from, &to);
                }
            }
            Event::ExecutorAdded { executor, host, cores } => {
                if let Err(reason) = cx.tasks.add_executor(executor, host, cores) {
                    dag.stop(reason, cx);
                }
            }
            Event::ExecutorDecommissioned { executor } => cx.tasks.executor_decommissioned(&executor, &mut cx.effects),
            Event::ExecutorDisconnected { executor } => cx.tasks.executor_disconnected(&executor, &mut cx.effects),
            Event::ExecutorLost { executor, reason } => cx.tasks.executor_lost(&executor, reason, now, &mut cx.effects),
            Event::TaskProgress { task, records } => cx.tasks.task_progress(task, records),
            Event::TaskEnded { task, outcome } => cx.tasks.task_ended(task, outcome, now, &mut cx.effects),
            Event::TaskKillRequested { task, reason } => cx.tasks.kill_task(task, &reason, &mut cx.effects),
            Event::BlockCached { .. } | Event::DeadlineReached => {}
        }
        cx.tasks.run_timers(now, &mut cx.effects);
        dag.advance(cx);
        // Last, so that a freed slot can go to a stage that this very event made ready.
        cx.tasks.launch_tasks(cx.outputs.epoch(), now, &mut cx.effects);
        context.effects.actions
    }
}
