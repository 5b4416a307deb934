//! Decides which attempt at a task may commit its output.

use foldhash::{HashMap, HashSet};

use crate::{StageId, TaskDescription, TaskId};

/// Lets one attempt at each partition of a stage commit. The scheduler tells it of stages and failures.
#[derive(Debug, Default)]
pub struct OutputCommitCoordinator {
    stages: HashMap<StageId, StageCommits>,
}

#[derive(Debug)]
struct StageCommits {
    /// Earlier tasks were killed when the stage was last stopped or rolled back, but may still ask.
    first_task: TaskId,
    holders: HashMap<usize, Holder>,
    /// A request can arrive after the news that its task has failed.
    barred: HashSet<TaskId>,
}

#[derive(Debug)]
struct Holder {
    task: TaskId,
    has_succeeded: bool,
}

impl OutputCommitCoordinator {
    /// A coordinator that knows no stage.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether `task` may commit `partition`. The first to ask may, until it fails. It gets the same
    /// answer if it asks again, so the request is safe to repeat.
    pub fn can_commit(&mut self, stage: StageId, partition: usize, task: TaskId) -> bool {
        self.stages.get_mut(&stage).is_some_and(|commits| {
            task >= commits.first_task
                && !commits.barred.contains(&task)
                && commits.holders.entry(partition).or_insert(Holder { task, has_succeeded: false }).task == task
        })
    }

    /// Keeps what is known from earlier attempts, whose tasks may still be committing.
    pub(crate) fn stage_started(&mut self, stage: StageId, first_task: TaskId) {
        self.stages.entry(stage).or_insert(StageCommits {
            first_task,
            holders: HashMap::default(),
            barred: HashSet::default(),
        });
    }

    pub(crate) fn stage_ended(&mut self, stage: StageId) {
        self.stages.remove(&stage);
    }

    /// Refuses `task` from now on, and lets another attempt commit in its place.
    pub(crate) fn bar(&mut self, task: &TaskDescription) {
        let Some(commits) = self.stages.get_mut(&task.stage.stage) else { return };
        commits.barred.insert(task.id);
        if commits.holders.get(&task.partition).is_some_and(|holder| holder.task == task.id) {
            commits.holders.remove(&task.partition);
        }
    }

    pub(crate) fn task_succeeded(&mut self, task: &TaskDescription) {
        let holder =
            self.stages.get_mut(&task.stage.stage).and_then(|commits| commits.holders.get_mut(&task.partition));
        if let Some(holder) = holder.filter(|holder| holder.task == task.id) {
            holder.has_succeeded = true;
        }
    }

    /// A partition's map output was lost, so the attempt that makes it again must be free to commit.
    pub(crate) fn reopen(&mut self, stage: StageId, partition: usize) {
        if let Some(commits) = self.stages.get_mut(&stage)
            && commits.holders.get(&partition).is_some_and(|holder| holder.has_succeeded)
        {
            commits.barred.extend(commits.holders.remove(&partition).map(|holder| holder.task));
        }
    }

    /// Whether any task of `stage` has been allowed to commit.
    pub(crate) fn has_holder(&self, stage: StageId) -> bool {
        self.stages.get(&stage).is_some_and(|commits| !commits.holders.is_empty())
    }
}
