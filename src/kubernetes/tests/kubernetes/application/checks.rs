//! The rules, judged from the events that go into the scheduler and the actions that come out.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use firesteel_scheduler::*;

use super::driver::Driver;

/// A task's data: the attempts at indeterminate map tasks that went into it, each with its shuffle and map index.
pub type Rows = BTreeSet<(ShuffleId, usize, TaskId)>;

/// How often each kind of thing happened.
pub type Tally = BTreeMap<&'static str, usize>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Once, and so does each attempt at a stage. A stage has one live attempt at most.
    EveryJobEnds,
    /// In a job's result, and in its accumulators.
    EachPartitionCountsOnce,
    /// A task is granted a commit only when the last holder has failed, and the result delivered is the holder's.
    NoCommitIsDoubled,
    /// Tasks run only in free slots of executors that are staying, and every slot comes back.
    NoSlotLeaks,
    /// No job is given rows from two attempts at one indeterminate task.
    NoResultMixesAttempts,
    /// No output is registered on an executor that has gone.
    LostOutputIsForgotten,
    /// Unless it would have to mix such rows.
    DeletionsFailNoJob,
    /// At rest, each pod is an executor of the driver, and there are enough. None outlives the driver.
    PodsMatchExecutors,
}

#[derive(Default)]
struct Job {
    wanted: usize,
    delivered: BTreeSet<usize>,
    rows: Rows,
    has_ended: bool,
}

#[derive(Default)]
pub struct Checks {
    /// The first rule that was broken, and how.
    pub violation: Option<(Rule, String)>,
    pub tally: Tally,
    pub running: BTreeMap<TaskId, TaskDescription>,
    /// The data of the task whose end is being reported.
    pub reported: Option<(TaskId, Rows)>,
    cores: usize,
    only_deletions: bool,
    jobs: BTreeMap<JobId, Job>,
    live_attempts: BTreeMap<StageId, u32>,
    /// Those that may be given tasks.
    executors: BTreeSet<ExecutorId>,
    gone: BTreeSet<ExecutorId>,
    excluded: BTreeSet<TaskLocation>,
    /// The latest task to succeed.
    succeeded: Option<TaskDescription>,
    merged: Vec<(StageKind, usize)>,
    holders: BTreeMap<(StageId, usize), TaskId>,
}

impl Checks {
    pub fn new(cores: u32, only_deletions: bool) -> Self {
        Self { cores: cores as usize, only_deletions, ..Self::default() }
    }

    pub fn require(&mut self, rule: Rule, holds: bool, details: impl FnOnce() -> String) {
        if !holds {
            self.violation.get_or_insert_with(|| (rule, details()));
        }
    }

    pub fn count(&mut self, what: &'static str) {
        *self.tally.entry(what).or_default() += 1;
    }

    pub fn event(&mut self, event: &Event) {
        match event {
            Event::JobSubmitted { job, partitions, .. } => {
                self.jobs.insert(*job, Job { wanted: partitions.len(), ..Job::default() });
            }
            Event::MapStageSubmitted { job, .. } => drop(self.jobs.insert(*job, Job::default())),
            Event::ExecutorAdded { executor, .. } => drop(self.executors.insert(executor.clone())),
            Event::ExecutorDecommissioned { executor } => {
                self.count("executor: decommissioned");
                self.executors.remove(executor);
            }
            Event::ExecutorDisconnected { executor } | Event::ExecutorLost { executor, .. } => {
                self.gone.insert(executor.clone());
                self.executors.remove(executor);
            }
            _ => {}
        }
    }

    pub fn action(&mut self, action: &Action) {
        let (rule, holds) = match action {
            Action::LaunchTask(task) => return self.launched(task),
            Action::TaskEnded { task, failure } => return self.ended(task, failure.as_ref()),
            Action::DeliverResult { job, index } => return self.delivered(*job, *index),
            Action::JobEnded { job, result } => return self.job_ended(*job, result.as_ref().err()),
            Action::JobStarted { job, .. } => (Rule::EveryJobEnds, self.jobs.contains_key(job)),
            Action::KillTask { task, .. } => (Rule::NoSlotLeaks, self.running.contains_key(task)),
            Action::KillExecutor { executor, .. } => (Rule::NoSlotLeaks, self.executors.remove(executor)),
            Action::MergeAccumulators { task } => {
                let partition = self.succeeded.as_ref().filter(|it| it.id == *task).map(|it| (it.kind, it.partition));
                let is_first = partition.is_some_and(|partition| !self.merged.contains(&partition));
                self.merged.extend(partition);
                (Rule::EachPartitionCountsOnce, is_first)
            }
            Action::StageSubmitted { stage, attempt, num_tasks } => {
                (Rule::EveryJobEnds, self.live_attempts.insert(stage.id, *attempt).is_none() && *num_tasks > 0)
            }
            Action::StageCompleted { stage, .. } => {
                (Rule::EveryJobEnds, self.live_attempts.remove(&stage.stage) == Some(stage.attempt))
            }
            Action::ExclusionChanged { target, excluded: true } => {
                self.count("executor: excluded");
                (Rule::NoSlotLeaks, self.excluded.insert(target.clone()))
            }
            Action::ExclusionChanged { target, excluded: false } => (Rule::NoSlotLeaks, self.excluded.remove(target)),
            Action::DropCachedBlocks { .. } => return,
        };
        self.require(rule, holds, || format!("{action:?} is out of place"));
    }

    pub fn commit_granted(&mut self, task: &TaskDescription) {
        let holder = *self.holders.entry((task.stage.stage, task.partition)).or_insert(task.id);
        self.require(Rule::NoCommitIsDoubled, holder == task.id, || {
            format!("{task:?} may commit beside task {holder}")
        });
    }

    pub fn after_event(&mut self, driver: &Driver, now: Instant) {
        let tasks = driver.scheduler.task_scheduler();
        let (demand, free, deadline) = (tasks.demand(), tasks.free_slots(), driver.scheduler.next_deadline());
        let busy = self.running.values().filter(|task| self.executors.contains(&task.executor)).count();
        let open = (self.executors.len() * self.cores).saturating_sub(busy);
        let adds_up =
            demand.running == self.running.len() && if self.excluded.is_empty() { free == open } else { free <= open };
        self.require(Rule::NoSlotLeaks, adds_up, || format!("{free} slots are free, not {open}, with {demand:?}"));
        let ghost = self.gone.iter().find(|executor| driver.outputs.shuffles_on(executor).next().is_some()).cloned();
        self.require(Rule::LostOutputIsForgotten, ghost.is_none(), || format!("{ghost:?} still holds some"));
        // With no exclusion, only locality keeps a task from a free slot, and only for a time.
        let is_idle = self.only_deletions && free > 0 && demand.pending > demand.speculative && deadline.is_none();
        self.require(Rule::NoSlotLeaks, !is_idle, || format!("{free} slots stand idle beside {demand:?}"));
        self.require(Rule::EveryJobEnds, deadline.is_none_or(|at| at > now), || "the event loop would spin".to_owned());
    }

    pub fn at_rest(&mut self, driver: &Driver) {
        let hung: Vec<_> = self.jobs.iter().filter(|(_, job)| !job.has_ended).map(|(&id, _)| id).collect();
        let stages = driver.scheduler.dag_scheduler().num_stages() + self.live_attempts.len();
        self.require(Rule::EveryJobEnds, hung.is_empty() && stages == 0, || {
            format!("jobs {hung:?} or their stages hang")
        });
        let tasks = driver.scheduler.task_scheduler();
        let is_clear = tasks.demand() == Demand::default() && tasks.num_task_sets() == 0;
        self.require(Rule::NoSlotLeaks, is_clear, || format!("{:?} is left", tasks.demand()));
    }

    fn launched(&mut self, task: &TaskDescription) {
        let is_open = self.executors.contains(&task.executor)
            && !self.excluded.contains(&TaskLocation::Executor(task.executor.clone()))
            && self.running.values().filter(|other| other.executor == task.executor).count() < self.cores;
        self.require(Rule::NoSlotLeaks, is_open, || format!("there is no slot for {task:?}"));
        let is_live = self.live_attempts.get(&task.stage.stage) == Some(&task.stage.attempt);
        self.require(Rule::EveryJobEnds, is_live, || format!("{task:?} belongs to an attempt that is over"));
        let copies =
            self.running.values().filter(|other| (other.stage, other.partition) == (task.stage, task.partition));
        let is_due = copies.map(|other| other.executor != task.executor).eq(task.speculative.then_some(true));
        self.require(Rule::EachPartitionCountsOnce, is_due, || format!("{task:?} is one copy too many"));
        self.running.insert(task.id, task.clone());
        if task.speculative {
            self.count("task: speculative");
        }
        self.count(if task.locality == TaskLocality::Any { "task: not local" } else { "task: local" });
    }

    fn ended(&mut self, task: &TaskDescription, failure: Option<&TaskFailure>) {
        match failure {
            Some(TaskFailure::Resubmitted) => return self.count("task: resubmitted"),
            Some(TaskFailure::CommitDenied) => self.count("task: commit denied"),
            Some(TaskFailure::FetchFailed(_)) => self.count("task: fetch failed"),
            Some(_) => {}
            None => self.succeeded = Some(task.clone()),
        }
        let was_running = self.running.remove(&task.id).is_some();
        self.require(Rule::NoSlotLeaks, was_running, || format!("{task:?} ends twice"));
        if failure.is_some() {
            self.holders.retain(|_, holder| *holder != task.id);
        }
    }

    fn delivered(&mut self, id: JobId, index: usize) {
        let (Some(task), Some((reported, rows))) = (self.succeeded.clone(), self.reported.clone()) else {
            return self.require(Rule::EachPartitionCountsOnce, false, || format!("job {id} gets a result of no task"));
        };
        let job = self.jobs.entry(id).or_default();
        let is_due = !job.has_ended && index < job.wanted && job.delivered.insert(index) && task.id == reported;
        job.rows.extend(rows);
        let sources: BTreeSet<_> = job.rows.iter().map(|&(shuffle, map, _)| (shuffle, map)).collect();
        let is_pure = sources.len() == job.rows.len();
        let is_holder = self.holders.get(&(task.stage.stage, task.partition)).is_none_or(|&holder| holder == task.id);
        self.require(Rule::EachPartitionCountsOnce, is_due, || format!("job {id} gets result {index} out of turn"));
        self.require(Rule::NoResultMixesAttempts, is_pure, || format!("job {id} does, with task {}", task.id));
        self.require(Rule::NoCommitIsDoubled, is_holder, || format!("{task:?} is delivered, but another committed"));
    }

    fn job_ended(&mut self, id: JobId, failure: Option<&JobFailure>) {
        let merged = self.merged.iter().filter(|(kind, _)| *kind == StageKind::Result(id)).count();
        let job = self.jobs.entry(id).or_default();
        let is_whole = failure.is_some() || (job.delivered.len(), merged) == (job.wanted, job.wanted);
        let had_ended = std::mem::replace(&mut job.has_ended, true);
        self.require(Rule::EveryJobEnds, !had_ended, || format!("job {id} ends twice"));
        self.require(Rule::EachPartitionCountsOnce, is_whole, || format!("job {id} succeeds with a part missing"));
        let is_excusable = !self.only_deletions || matches!(failure, None | Some(JobFailure::CannotRollBack { .. }));
        self.require(Rule::DeletionsFailNoJob, is_excusable, || format!("job {id} ends with {failure:?}"));
        self.count(match failure {
            None => "job: succeeded",
            Some(JobFailure::Cancelled { .. }) => "job: cancelled",
            Some(JobFailure::TaskFailed { .. }) => "job: task failed",
            Some(JobFailure::FetchesFailed { .. }) => "job: fetches failed",
            Some(JobFailure::CannotRollBack { .. }) => "job: cannot roll back",
            Some(JobFailure::Unschedulable { .. }) => "job: unschedulable",
            Some(JobFailure::Stopped { .. }) => "job: application failed",
            Some(other) => panic!("nothing here should end a job with {other:?}"),
        });
    }
}
