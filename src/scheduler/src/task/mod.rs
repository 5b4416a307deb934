//! The task scheduler: puts the tasks of stages into executors' slots, and retries those that fail.
//!
//! It knows nothing of lineage. A task that cannot read its input ends its task set, and the DAG
//! scheduler decides what comes next. Launching or ending a task looks at no other task or executor.

mod executors;
mod set;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use executors::Executors;
pub(crate) use set::TaskSet;
use set::TaskSetManager;

use crate::scheduler::{Effects, Report};
use crate::{
    Action, ExecutorId, ExecutorLossReason, JobId, StageAttempt, StageId, TaskDescription, TaskFailure, TaskId,
    TaskOutput,
};

/// Owns tasks and slots. It is driven through [`crate::Scheduler`].
#[derive(Debug)]
pub struct TaskScheduler {
    max_failures: u32,
    sets: BTreeMap<StageAttempt, TaskSetManager>,
    /// The ranks of the task sets that want a slot. The first is served: FIFO by job, then by stage.
    queue: BTreeSet<(JobId, StageAttempt)>,
    executors: Executors,
    running: HashMap<TaskId, RunningTask>,
    next_task: u64,
}

#[derive(Debug)]
struct RunningTask {
    description: TaskDescription,
    killed: bool,
}

impl TaskScheduler {
    /// A scheduler with no executors, which gives up on a task at its `max_failures`th failure.
    pub fn new(max_failures: u32) -> Self {
        Self {
            max_failures: max_failures.max(1),
            sets: BTreeMap::new(),
            queue: BTreeSet::new(),
            executors: Executors::default(),
            running: HashMap::new(),
            next_task: 0,
        }
    }

    /// How many slots of connected executors have no task.
    pub fn free_slots(&self) -> usize {
        self.executors.free_slots()
    }

    /// How many task sets are live, or still have a task running.
    pub fn num_task_sets(&self) -> usize {
        self.sets.len()
    }

    pub(crate) fn next_task_id(&self) -> TaskId {
        TaskId(self.next_task)
    }

    /// Adds a task set. Earlier ones of its stage become zombies.
    pub(crate) fn submit(&mut self, set: TaskSet) {
        for earlier in self.attempts_of(set.stage.stage) {
            self.update(earlier, TaskSetManager::make_zombie);
        }
        let stage = set.stage;
        self.sets.insert(stage, TaskSetManager::new(set));
        self.update(stage, |_| ());
    }

    /// Stops all attempts at a stage and kills their tasks.
    pub(crate) fn cancel_stage(&mut self, stage: StageId, reason: &str, effects: &mut Effects) {
        for attempt in self.attempts_of(stage) {
            for task in self.sets[&attempt].running() {
                self.kill_task(task, reason, effects);
            }
            self.update(attempt, TaskSetManager::make_zombie);
        }
    }

    pub(crate) fn kill_task(&mut self, task: TaskId, reason: &str, effects: &mut Effects) {
        if let Some(running) = self.running.get_mut(&task).filter(|running| !running.killed) {
            running.killed = true;
            let executor = running.description.executor.clone();
            effects.actions.push(Action::KillTask { task, executor, reason: reason.to_owned() });
        }
    }

    /// Tells the task set `stage` that `task`, of an earlier attempt, has done a part of its work.
    pub(crate) fn partition_done(&mut self, stage: StageAttempt, task: &TaskDescription, effects: &mut Effects) {
        if self.update(stage, |set| set.partition_done(task)) == Some(true) {
            effects.reports.push_back(Report::TaskSetFinished(stage));
        }
    }

    pub(crate) fn add_executor(&mut self, executor: ExecutorId, slots: usize) {
        self.executors.add(executor, slots);
    }

    pub(crate) fn executor_disconnected(&mut self, executor: &ExecutorId, effects: &mut Effects) {
        if !self.executors.disconnect(executor) {
            return;
        }
        effects.reports.push_back(Report::OutputsLost(executor.clone()));
        for stage in self.sets.keys().copied().collect::<Vec<_>>() {
            for task in self.update(stage, |set| set.outputs_lost(executor)).unwrap_or_default() {
                effects.actions.push(Action::TaskEnded { task, failure: Some(TaskFailure::Resubmitted) });
            }
        }
    }

    pub(crate) fn executor_lost(&mut self, executor: &ExecutorId, reason: &ExecutorLossReason, effects: &mut Effects) {
        self.executor_disconnected(executor, effects);
        for task in self.executors.remove(executor) {
            let failure = TaskFailure::ExecutorLost { executor: executor.clone(), reason: reason.clone() };
            self.task_ended(task, Err(failure), effects);
        }
    }

    pub(crate) fn task_ended(&mut self, task: TaskId, outcome: Result<TaskOutput, TaskFailure>, effects: &mut Effects) {
        let Some(RunningTask { description: task, killed }) = self.running.remove(&task) else { return };
        self.executors.vacate(&task.executor, task.id);
        // A kill can surface as any error in the task's code.
        let outcome = outcome.map_err(|failure| match failure {
            TaskFailure::Exception { message, .. } if killed => TaskFailure::Killed { reason: message },
            other => other,
        });
        let max_failures = self.max_failures;
        let set_report = self.update(task.stage, |set| {
            set.task_ended(&task);
            match &outcome {
                Ok(_) => set.partition_done(&task).then_some(Report::TaskSetFinished(task.stage)),
                Err(failure) => set
                    .task_failed(&task, failure, max_failures)
                    .err()
                    .map(|why| Report::TaskSetFailed(task.stage, why)),
            }
        });
        effects.actions.push(Action::TaskEnded { task: task.clone(), failure: outcome.as_ref().err().cloned() });
        effects.reports.push_back(Report::TaskEnded(task, outcome));
        effects.reports.extend(set_report.flatten());
    }

    /// Fills free slots with pending tasks.
    pub(crate) fn launch_tasks(&mut self, epoch: u64, effects: &mut Effects) {
        while let Some(&(_, stage)) = self.queue.first() {
            let id = self.next_task_id();
            let Some(executor) = self.executors.occupy(id) else { return };
            self.next_task += 1;
            let task = self.update(stage, |set| set.launch(id, executor, epoch)).expect("a queued task set exists");
            self.running.insert(id, RunningTask { description: task.clone(), killed: false });
            effects.actions.push(Action::LaunchTask(task));
        }
    }

    /// Changes a task set, if it exists, and keeps the queue in step. All changes go through here.
    fn update<T>(&mut self, stage: StageAttempt, change: impl FnOnce(&mut TaskSetManager) -> T) -> Option<T> {
        let set = self.sets.get_mut(&stage)?;
        let result = change(set);
        if set.wants_slot() {
            self.queue.insert(set.rank());
        } else {
            self.queue.remove(&set.rank());
        }
        if set.is_over() {
            self.sets.remove(&stage);
        }
        Some(result)
    }

    fn attempts_of(&self, stage: StageId) -> Vec<StageAttempt> {
        let attempts = StageAttempt { stage, attempt: 0 }..=StageAttempt { stage, attempt: u32::MAX };
        self.sets.range(attempts).map(|(&attempt, _)| attempt).collect()
    }
}
