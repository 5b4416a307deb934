//! The tasks of one attempt at a stage.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use foldhash::HashMap;

use super::exclusion::{FailureHistory, Site};
use super::executors::{Executor, Executors};
use super::pending::PendingTasks;
use super::pools::Standing;
use super::speculation::Speculator;
use super::{Demand, Settings};
use crate::locality::Preference;
use crate::{ExecutorId, HostId, JobFailure, JobId, StageAttempt, StageKind, TaskDescription, TaskFailure, TaskId};

/// The partitions that an attempt at a stage must compute.
#[derive(Debug)]
pub(crate) struct TaskSet {
    pub(crate) stage: StageAttempt,
    pub(crate) kind: StageKind,
    /// The earliest job that needs the stage.
    pub(crate) priority: JobId,
    /// The pool that that job asks for.
    pub(crate) pool: Option<String>,
    pub(crate) partitions: Vec<usize>,
    /// One for each partition, or none at all.
    pub(crate) preferences: Vec<Preference>,
}

#[derive(Debug, Default)]
struct Task {
    partition: usize,
    attempts: u32,
    failures: u32,
    running: u8,
    /// An attempt has computed it, which may belong to an earlier task set.
    is_done: bool,
}

/// An attempt at a task, while it runs.
#[derive(Debug)]
pub(super) struct Attempt {
    pub(super) task: TaskDescription,
    pub(super) records: u64,
    pub(super) is_killed: bool,
    /// The other copy of a slow task.
    pub(super) sibling: Option<TaskId>,
    index: usize,
    host: Option<HostId>,
    launched: Instant,
}

impl Attempt {
    fn site(&self) -> Site {
        Site { executor: self.task.executor.clone(), host: self.host.clone() }
    }
}

/// A task that avoids every executor.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stuck {
    pub(super) partition: usize,
    pub(super) abort_at: Option<Instant>,
    /// Whether an executor has been killed to make room for one that it will accept.
    pub(super) has_killed: bool,
}

/// All that the task scheduler's queues and totals know of a task set.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Summary {
    pub(super) standing: Standing,
    pub(super) demand: Demand,
    pub(super) timer: Option<Instant>,
    pub(super) has_preferences: bool,
}

/// Tracks a [`TaskSet`]: what is left to launch, and how often each task has failed.
#[derive(Debug)]
pub(super) struct TaskSetManager {
    pub(super) priority: JobId,
    pub(super) pool: Arc<str>,
    pub(super) pending: PendingTasks,
    pub(super) running: HashMap<TaskId, Attempt>,
    pub(super) history: FailureHistory,
    pub(super) stuck: Option<Stuck>,
    /// It can use none of the slots that are free in this round.
    pub(super) has_declined: bool,
    /// A zombie launches nothing, but its running tasks still report.
    pub(super) is_zombie: bool,
    stage: StageAttempt,
    kind: StageKind,
    tasks: Vec<Task>,
    /// Each partition's position in `tasks`. Only a stage with several attempts needs it.
    positions: OnceCell<HashMap<usize, usize>>,
    unfinished: usize,
    /// The tasks that have failed and have not been launched again.
    retries: BTreeSet<usize>,
    last_failure: Option<TaskFailure>,
    /// The map output that each executor holds: for which position, and who wrote it.
    outputs: HashMap<ExecutorId, Vec<(usize, TaskDescription)>>,
    speculator: Option<Speculator>,
}

impl TaskSetManager {
    pub(super) fn new(set: TaskSet, pool: Arc<str>, settings: &Settings, executors: &Executors) -> Self {
        let num_tasks = set.partitions.len();
        Self {
            priority: set.priority,
            pool,
            pending: PendingTasks::new(num_tasks, set.preferences, settings.locality_waits, executors),
            running: HashMap::default(),
            history: FailureHistory::new(settings.exclusion),
            stuck: None,
            has_declined: false,
            is_zombie: false,
            stage: set.stage,
            kind: set.kind,
            tasks: set.partitions.into_iter().map(|partition| Task { partition, ..Task::default() }).collect(),
            positions: OnceCell::new(),
            unfinished: num_tasks,
            retries: BTreeSet::new(),
            last_failure: None,
            outputs: HashMap::default(),
            speculator: settings.speculation.map(|settings| Speculator::new(settings, num_tasks)),
        }
    }

    pub(super) fn summary(&self) -> Summary {
        let running = self.running.len();
        let (mut demand, mut timer) = (Demand { running, ..Demand::default() }, None);
        if !self.is_zombie {
            demand.speculative = self.speculator.as_ref().map_or(0, |speculator| speculator.slow.len());
            demand.pending = self.pending.len() + demand.speculative;
            demand.unschedulable = usize::from(self.stuck.is_some());
            let abort_at = self.stuck.and_then(|stuck| stuck.abort_at);
            timer = self.speculator.as_ref().and_then(Speculator::deadline).into_iter().chain(abort_at).min();
        }
        let standing = Standing { wants_slot: demand.pending > 0 && !self.has_declined, running };
        Summary { standing, demand, timer, has_preferences: !self.is_zombie && self.pending.has_preferences() }
    }

    /// Whether it will never launch or report anything again.
    pub(super) fn is_over(&self) -> bool {
        self.is_zombie && self.running.is_empty()
    }

    /// Starts a task in one of the free slots, if it can use any. Copies of slow tasks go last.
    pub(super) fn launch(
        &mut self,
        id: TaskId,
        epoch: u64,
        executors: &Executors,
        now: Instant,
    ) -> Option<TaskDescription> {
        let (index, executor, sibling) = match self.pending.take(executors, &self.history, now) {
            Some((index, executor)) => (index, executor, None),
            None => self.place_copy(id, executors)?,
        };
        let state = &mut self.tasks[index];
        let task = TaskDescription {
            id,
            executor: executor.id.clone(),
            stage: self.stage,
            kind: self.kind,
            partition: state.partition,
            attempt: state.attempts,
            epoch,
            locality: self.pending.locality(index, executor),
            speculative: sibling.is_some(),
        };
        state.attempts += 1;
        state.running += 1;
        self.retries.remove(&index);
        if let Some(speculator) = &mut self.speculator {
            match sibling {
                Some(original) => speculator.forget(original),
                None => speculator.watch(id, now),
            }
        }
        let host = executor.host.clone();
        let attempt = Attempt { task: task.clone(), records: 0, is_killed: false, sibling, index, host, launched: now };
        self.running.insert(id, attempt);
        Some(task)
    }

    /// Finds a slow task a slot on a host that has not tried it. If there is one host, any other executor will do.
    fn place_copy<'a>(
        &mut self,
        copy: TaskId,
        executors: &'a Executors,
    ) -> Option<(usize, &'a Executor, Option<TaskId>)> {
        let (original, executor) = self.speculator.as_ref()?.slow.iter().find_map(|id| {
            let attempt = &self.running[id];
            let site = attempt.site();
            let is_fresh = |executor: &&Executor| {
                let has_tried = |site: &Site| {
                    site.executor == executor.id || site.shares_host_with(executor) && !executors.share_a_host()
                };
                !has_tried(&site)
                    && !self.history.sites_of(attempt.index).iter().any(has_tried)
                    && !self.history.stage_avoids(executor)
                    && !self.history.task_avoids(attempt.index, executor)
            };
            Some((*id, executors.free().find(is_fresh)?))
        })?;
        let attempt = self.running.get_mut(&original)?;
        attempt.sibling = Some(copy);
        Some((attempt.index, executor, Some(original)))
    }

    pub(super) fn search_for_slow_tasks(&mut self, now: Instant) {
        if let Some(speculator) = &mut self.speculator {
            speculator.search(now, |task| self.running[&task].records);
        }
    }

    /// Notes that a task no longer runs, whatever came of it.
    pub(super) fn task_ended(&mut self, task: TaskId) -> Option<Attempt> {
        let attempt = self.running.remove(&task)?;
        self.tasks[attempt.index].running -= 1;
        if let Some(sibling) = attempt.sibling.and_then(|sibling| self.running.get_mut(&sibling)) {
            sibling.sibling = None;
        }
        self.speculator.iter_mut().for_each(|speculator| speculator.forget(task));
        Some(attempt)
    }

    /// Whether `attempt` is the copy of a task that was told to stop because the other had succeeded.
    pub(super) fn has_lost_race(&self, attempt: &Attempt) -> bool {
        attempt.is_killed && self.tasks[attempt.index].is_done
    }

    /// Returns true if that was the last task.
    pub(super) fn task_succeeded(&mut self, attempt: &Attempt, now: Instant) -> bool {
        if let Some(speculator) = &mut self.speculator {
            speculator.task_succeeded(now - attempt.launched, attempt.records);
        }
        self.finish(attempt.index, &attempt.task)
    }

    /// Notes that `task`, of an earlier attempt at the stage, computed its partition. Returns true if that was the last.
    pub(super) fn partition_done(&mut self, task: &TaskDescription) -> bool {
        self.position(task.partition).is_some_and(|index| self.finish(index, task))
    }

    fn finish(&mut self, index: usize, task: &TaskDescription) -> bool {
        if self.is_zombie || std::mem::replace(&mut self.tasks[index].is_done, true) {
            return false;
        }
        self.tasks[index].failures = 0;
        self.pending.remove(index);
        self.retries.remove(&index);
        if matches!(self.kind, StageKind::ShuffleMap(_)) {
            self.outputs.entry(task.executor.clone()).or_default().push((index, task.clone()));
        }
        self.unfinished -= 1;
        self.is_zombie = self.unfinished == 0;
        self.is_zombie
    }

    /// Counts a failure, and gives the reason to abort the stage if it is one too many.
    pub(super) fn task_failed(
        &mut self,
        attempt: &Attempt,
        failure: &TaskFailure,
        max_failures: u32,
    ) -> Result<(), JobFailure> {
        // No retry can bring the input back; the DAG scheduler makes it again, and then a new task set.
        self.is_zombie |= matches!(failure, TaskFailure::FetchFailed(_));
        let state = &mut self.tasks[attempt.index];
        if self.is_zombie || state.is_done {
            return Ok(());
        }
        if failure.counts_toward_limit() {
            state.failures += 1;
            self.history.record(attempt.index, attempt.site());
            self.last_failure = Some(failure.clone());
        }
        let Task { partition, failures, .. } = *state;
        if failures >= max_failures || matches!(failure, TaskFailure::Exception { retryable: false, .. }) {
            self.is_zombie = true;
            let (stage, executor) = (self.stage, attempt.task.executor.clone());
            return Err(JobFailure::TaskFailed { stage, partition, failures, executor, cause: failure.clone() });
        }
        // The copy that is left may get another, unless it is committing already.
        if let Some((speculator, sibling)) = self.speculator.as_mut().zip(attempt.sibling)
            && *failure != TaskFailure::CommitDenied
        {
            speculator.watch(sibling, self.running[&sibling].launched);
        }
        Ok(())
    }

    /// Queues the task that `attempt` was for, unless it is done or still runs.
    pub(super) fn retry(&mut self, attempt: &Attempt, executors: &Executors) {
        self.requeue(attempt.index, executors);
    }

    /// The same for a partition, if it is one of this set's.
    pub(super) fn retry_partition(&mut self, partition: usize, executors: &Executors) {
        if let Some(index) = self.position(partition) {
            self.requeue(index, executors);
        }
    }

    pub(super) fn is_running(&self, partition: usize) -> bool {
        self.position(partition).is_some_and(|index| self.tasks[index].running > 0)
    }

    /// Queues the map tasks again whose output was on `executor`, and returns them.
    pub(super) fn outputs_lost(&mut self, executor: &ExecutorId, executors: &Executors) -> Vec<TaskDescription> {
        let lost = self.outputs.remove(executor).filter(|_| !self.is_zombie).unwrap_or_default();
        self.unfinished += lost.len();
        for &(index, _) in lost.iter().rev() {
            self.tasks[index].is_done = false;
            self.requeue(index, executors);
        }
        lost.into_iter().map(|(_, task)| task).collect()
    }

    pub(super) fn output_migrated(&mut self, task: TaskId, from: &ExecutorId, to: &ExecutorId) {
        let moved =
            self.outputs.get_mut(from).and_then(|outputs| outputs.extract_if(.., |(_, it)| it.id == task).next());
        if let Some(output) = moved {
            self.outputs.entry(to.clone()).or_default().push(output);
        }
    }

    /// The partition of a pending task that none of `executors` may run.
    pub(super) fn find_stuck(&mut self, executors: &Executors) -> Option<usize> {
        let open = executors.iter().filter(|executor| executor.is_usable() && !self.history.stage_avoids(executor));
        // Whatever keeps a task that has never failed from running does the same to all.
        let mut suspects = self.retries.iter().copied().chain(self.pending.any());
        let stuck = suspects.find(|&index| open.clone().all(|executor| self.history.task_avoids(index, executor)))?;
        Some(self.tasks[stuck].partition)
    }

    /// The reason to abort the stage, if a task has been stuck for too long.
    pub(super) fn give_up(&mut self, now: Instant) -> Option<JobFailure> {
        let Stuck { partition, .. } = self.stuck.filter(|stuck| stuck.abort_at.is_some_and(|at| at <= now))?;
        self.is_zombie = true;
        Some(JobFailure::Unschedulable { stage: self.stage, partition, cause: self.last_failure.take() })
    }

    fn requeue(&mut self, index: usize, executors: &Executors) {
        let Task { running, is_done, .. } = self.tasks[index];
        if running == 0 && !is_done && !self.is_zombie {
            self.pending.retry(index, executors);
            self.retries.extend((!self.history.sites_of(index).is_empty()).then_some(index));
        }
    }

    fn position(&self, partition: usize) -> Option<usize> {
        let index = || self.tasks.iter().enumerate().map(|(index, task)| (task.partition, index)).collect();
        self.positions.get_or_init(index).get(&partition).copied()
    }
}
