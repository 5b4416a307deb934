//! The tasks of one attempt at a stage.

use std::collections::{HashMap, HashSet, VecDeque};

use crate::{ExecutorId, JobFailure, JobId, StageAttempt, StageKind, TaskDescription, TaskFailure, TaskId};

/// The partitions that an attempt at a stage must compute.
#[derive(Debug)]
pub(crate) struct TaskSet {
    pub(crate) stage: StageAttempt,
    pub(crate) kind: StageKind,
    /// The earliest job that needs the stage.
    pub(crate) priority: JobId,
    pub(crate) partitions: Vec<usize>,
}

#[derive(Debug, Default)]
struct Partition {
    attempts: u32,
    failures: u32,
    running: u32,
    /// The attempt that computed it, which may belong to an earlier task set.
    done_by: Option<TaskDescription>,
    queued: bool,
}

/// Tracks a [`TaskSet`]: what is left to launch, and how often each task has failed.
#[derive(Debug)]
pub(super) struct TaskSetManager {
    stage: StageAttempt,
    kind: StageKind,
    priority: JobId,
    partitions: HashMap<usize, Partition>,
    /// A partition that is done meanwhile stays here until it reaches the front, where it never rests.
    pending: VecDeque<usize>,
    running: HashSet<TaskId>,
    unfinished: usize,
    /// A zombie launches nothing, but its running tasks still report.
    zombie: bool,
}

impl TaskSetManager {
    pub(super) fn new(set: TaskSet) -> Self {
        let queued = |&partition| (partition, Partition { queued: true, ..Partition::default() });
        Self {
            stage: set.stage,
            kind: set.kind,
            priority: set.priority,
            partitions: set.partitions.iter().map(queued).collect(),
            unfinished: set.partitions.len(),
            pending: set.partitions.into(),
            running: HashSet::new(),
            zombie: false,
        }
    }

    /// Task sets with lower ranks get free slots first.
    pub(super) fn rank(&self) -> (JobId, StageAttempt) {
        (self.priority, self.stage)
    }

    pub(super) fn wants_slot(&self) -> bool {
        !self.zombie && !self.pending.is_empty()
    }

    /// Whether it will never launch or report anything again.
    pub(super) fn is_over(&self) -> bool {
        self.zombie && self.running.is_empty()
    }

    pub(super) fn make_zombie(&mut self) {
        self.zombie = true;
    }

    /// Its running tasks, oldest first.
    pub(super) fn running(&self) -> Vec<TaskId> {
        let mut tasks: Vec<_> = self.running.iter().copied().collect();
        tasks.sort_unstable();
        tasks
    }

    /// Starts the next pending task. The set must want a slot.
    pub(super) fn launch(&mut self, id: TaskId, executor: ExecutorId, epoch: u64) -> TaskDescription {
        let partition = self.pending.pop_front().expect("a task set that wants a slot has a pending task");
        let state = self.partition(partition);
        let attempt = state.attempts;
        state.attempts += 1;
        state.running += 1;
        state.queued = false;
        self.running.insert(id);
        self.skip_done();
        TaskDescription { id, executor, stage: self.stage, kind: self.kind, partition, attempt, epoch }
    }

    /// Notes that a task no longer runs, whatever came of it.
    pub(super) fn task_ended(&mut self, task: &TaskDescription) {
        self.running.remove(&task.id);
        self.partition(task.partition).running -= 1;
    }

    /// Notes that `task`, of any attempt at the stage, computed its partition. Returns true if that
    /// was the last one.
    pub(super) fn partition_done(&mut self, task: &TaskDescription) -> bool {
        let Some(state) = self.partitions.get_mut(&task.partition) else { return false };
        if self.zombie || state.done_by.is_some() {
            return false;
        }
        state.done_by = Some(task.clone());
        state.failures = 0;
        self.unfinished -= 1;
        self.skip_done();
        self.zombie = self.unfinished == 0;
        self.zombie
    }

    /// Queues a failed task again, or gives the reason to abort the stage.
    pub(super) fn task_failed(
        &mut self,
        task: &TaskDescription,
        failure: &TaskFailure,
        max_failures: u32,
    ) -> Result<(), JobFailure> {
        // No retry can bring the input back; the DAG scheduler makes it again, and then a new task set.
        self.zombie |= matches!(failure, TaskFailure::FetchFailed(_));
        if self.zombie || self.partition(task.partition).done_by.is_some() {
            return Ok(());
        }
        let state = self.partition(task.partition);
        state.failures += u32::from(failure.counts_toward_limit());
        let failures = state.failures;
        if failures >= max_failures || matches!(failure, TaskFailure::Exception { retryable: false, .. }) {
            self.zombie = true;
            let (stage, partition, executor) = (self.stage, task.partition, task.executor.clone());
            return Err(JobFailure::TaskFailed { stage, partition, failures, executor, cause: failure.clone() });
        }
        self.requeue(task.partition);
        Ok(())
    }

    /// Queues the map tasks again whose output was on `executor`, and returns them.
    pub(super) fn outputs_lost(&mut self, executor: &ExecutorId) -> Vec<TaskDescription> {
        if self.zombie || !matches!(self.kind, StageKind::ShuffleMap(_)) {
            return Vec::new();
        }
        let take_if_lost = |state: &mut Partition| state.done_by.take_if(|task| task.executor == *executor);
        let mut lost: Vec<_> = self.partitions.values_mut().filter_map(take_if_lost).collect();
        lost.sort_unstable_by_key(|task| task.partition);
        self.unfinished += lost.len();
        lost.iter().rev().for_each(|task| self.requeue(task.partition));
        lost
    }

    /// Retries go first: a task that always fails then fails its job soon.
    fn requeue(&mut self, partition: usize) {
        let state = self.partition(partition);
        if !state.queued && state.running == 0 {
            state.queued = true;
            self.pending.push_front(partition);
        }
    }

    fn skip_done(&mut self) {
        while let Some(&partition) = self.pending.front() {
            let state = self.partition(partition);
            if state.done_by.is_none() {
                break;
            }
            state.queued = false;
            self.pending.pop_front();
        }
    }

    fn partition(&mut self, partition: usize) -> &mut Partition {
        self.partitions.get_mut(&partition).expect("a task set's tasks are for its own partitions")
    }
}
