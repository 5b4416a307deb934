//! The task scheduler: puts the tasks of stages into executors' slots, and retries those that fail.
//!
//! It knows nothing of lineage. A task that cannot read its input ends its task set, and the DAG
//! scheduler decides what comes next. Launching or ending a task looks at no other task or executor.

mod exclusion;
mod executors;
mod launch;
mod membership;
mod pending;
mod pool_file;
mod pools;
mod set;
mod speculation;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use exclusion::{HealthTracker, StageLimits};
use executors::Executors;
use firesteel_conf::{ConfError, SparkConf};
use foldhash::HashMap;
pub use pools::SchedulingMode;
use pools::{Pools, replace};
pub(crate) use set::TaskSet;
use set::{Attempt, Summary, TaskSetManager};
use speculation::SpeculationSettings;

use crate::scheduler::{Effects, Report};
use crate::{Action, StageAttempt, StageId, TaskDescription, TaskFailure, TaskId, TaskOutput, conf};

const OTHER_COPY_WON: &str = "another attempt succeeded";

/// How much work there is, which tells how many executors would be of use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    /// Tasks that wait for a slot.
    pub pending: usize,
    /// Tasks that hold one.
    pub running: usize,
    /// The pending tasks that are copies of slow ones.
    pub speculative: usize,
    /// Task sets with a task that avoids every executor.
    pub unschedulable: usize,
}

impl Demand {
    fn replace(&mut self, before: Self, after: Self) {
        self.pending = self.pending + after.pending - before.pending;
        self.running = self.running + after.running - before.running;
        self.speculative = self.speculative + after.speculative - before.speculative;
        self.unschedulable = self.unschedulable + after.unschedulable - before.unschedulable;
    }
}

#[derive(Debug)]
struct Settings {
    max_failures: u32,
    task_cpus: u32,
    locality_waits: pending::Waits,
    speculation: Option<SpeculationSettings>,
    exclusion: Option<StageLimits>,
    unschedulable_timeout: Duration,
}

/// Owns tasks and slots. It is driven through [`crate::Scheduler`].
#[derive(Debug)]
pub struct TaskScheduler {
    settings: Settings,
    executors: Executors,
    health: Option<HealthTracker>,
    /// Each with its summary, as the four fields below know it.
    sets: BTreeMap<StageAttempt, Box<(TaskSetManager, Summary)>>,
    pools: Pools,
    demand: Demand,
    timers: BTreeSet<(Instant, StageAttempt)>,
    with_preferences: BTreeSet<StageAttempt>,
    /// When a task set will accept a slot that it declined in the last round.
    locality_deadline: Option<Instant>,
    /// Whether a task may have come to avoid every executor since the last round.
    may_be_stuck: bool,
    running: HashMap<TaskId, StageAttempt>,
    next_task: u64,
}

impl TaskScheduler {
    /// A scheduler with no executors. In `FAIR` mode this reads `spark.scheduler.allocation.file`.
    pub fn new(conf: &SparkConf) -> Result<Self, ConfError> {
        let max_failures = conf.get(&conf::TASK_MAX_FAILURES)?;
        let mut scheduler = Self::local(conf, max_failures)?;
        scheduler.settings.speculation = SpeculationSettings::new(conf)?;
        scheduler.settings.exclusion = StageLimits::new(conf, max_failures)?;
        scheduler.health = HealthTracker::new(conf)?;
        Ok(scheduler)
    }

    /// A scheduler for one executor that cannot be replaced, and so with no speculation and no exclusion.
    /// It gives up on a task at its `max_failures`th failure.
    pub fn local(conf: &SparkConf, max_failures: u32) -> Result<Self, ConfError> {
        let wait = conf.get(&conf::LOCALITY_WAIT)?;
        let wait_for = |level| Ok::<_, ConfError>(conf.get_optional(level)?.unwrap_or(wait));
        let settings = Settings {
            max_failures: max_failures.max(1),
            task_cpus: conf.get(&conf::TASK_CPUS)?,
            locality_waits: [wait_for(&conf::LOCALITY_WAIT_PROCESS)?, wait_for(&conf::LOCALITY_WAIT_NODE)?],
            speculation: None,
            exclusion: None,
            unschedulable_timeout: conf.get(&conf::UNSCHEDULABLE_TASK_SET_TIMEOUT)?,
        };
        Ok(Self {
            settings,
            executors: Executors::default(),
            health: None,
            sets: BTreeMap::new(),
            pools: Pools::new(conf)?,
            demand: Demand::default(),
            timers: BTreeSet::new(),
            with_preferences: BTreeSet::new(),
            locality_deadline: None,
            may_be_stuck: false,
            running: HashMap::default(),
            next_task: 0,
        })
    }

    /// How much work there is.
    pub fn demand(&self) -> Demand {
        self.demand
    }

    /// How many task sets are live, or still have a task running.
    pub fn num_task_sets(&self) -> usize {
        self.sets.len()
    }

    pub(crate) fn next_task_id(&self) -> TaskId {
        TaskId(self.next_task)
    }

    pub(crate) fn has_running_tasks(&self, stage: StageId) -> bool {
        self.sets_of(stage).any(|(_, set)| !set.running.is_empty())
    }

    /// Adds a task set. Earlier ones of its stage become zombies.
    pub(crate) fn submit(&mut self, set: TaskSet) {
        for earlier in self.attempts_of(set.stage.stage) {
            self.update(earlier, |set, _| set.is_zombie = true);
        }
        let (stage, pool) = (set.stage, self.pools.resolve(set.pool.as_deref()));
        let set = TaskSetManager::new(set, pool, &self.settings, &self.executors);
        self.sets.insert(stage, Box::new((set, Summary::default())));
        self.update(stage, |_, _| ());
        self.may_be_stuck = true;
    }

    /// Stops all attempts at a stage and kills their tasks.
    pub(crate) fn cancel_stage(&mut self, stage: StageId, reason: &str, effects: &mut Effects) {
        for attempt in self.attempts_of(stage) {
            self.update(attempt, |set, _| {
                set.is_zombie = true;
                let mut running: Vec<_> = set.running.values_mut().collect();
                running.sort_unstable_by_key(|attempt| attempt.task.id);
                running.into_iter().for_each(|attempt| kill(attempt, reason, effects));
            });
        }
    }

    pub(crate) fn kill_task(&mut self, task: TaskId, reason: &str, effects: &mut Effects) {
        if let Some(attempt) = self.attempt(task) {
            kill(attempt, reason, effects);
        }
    }

    pub(crate) fn task_progress(&mut self, task: TaskId, records: u64) {
        if let Some(attempt) = self.attempt(task) {
            attempt.records = attempt.records.max(records);
        }
    }

    /// Tells the task set `stage` that `task`, of an earlier attempt, has done a part of its work.
    pub(crate) fn partition_done(
        &mut self,
        stage: StageAttempt,
        task: &TaskDescription,
        now: Instant,
        effects: &mut Effects,
    ) {
        let failures = self.update(stage, |set, _| set.partition_done(task).then(|| set.history.totals()));
        if let Some(failures) = failures.flatten() {
            self.task_set_finished(stage, failures, now, effects);
        }
    }

    pub(crate) fn task_ended(
        &mut self,
        task: TaskId,
        outcome: Result<TaskOutput, TaskFailure>,
        now: Instant,
        effects: &mut Effects,
    ) {
        let Some(stage) = self.running.remove(&task) else { return };
        let set = &mut self.sets.get_mut(&stage).expect("a task set lives as long as its tasks").0;
        let attempt = set.task_ended(task).expect("a running task is known to its set");
        let outcome = match outcome {
            Ok(_) if set.has_lost_race(&attempt) => Err(TaskFailure::Killed { reason: OTHER_COPY_WON.to_owned() }),
            // A kill can surface as any error in the task's code.
            Err(TaskFailure::Exception { message, .. }) if attempt.is_killed => {
                Err(TaskFailure::Killed { reason: message })
            }
            other => other,
        };
        self.executors.update(&attempt.task.executor, |executor| executor.running.retain(|&other| other != task));
        let failure = outcome.as_ref().err().cloned();
        effects.actions.push(Action::TaskEnded { task: attempt.task.clone(), failure: failure.clone() });
        effects.reports.push_back(Report::TaskEnded(attempt.task.clone(), outcome));
        match failure {
            None => self.task_succeeded(&attempt, now, effects),
            Some(failure) => self.task_failed(&attempt, &failure, now, effects),
        }
        // A task of a later attempt may have been waiting for this one to give up the right to commit.
        let later = self.sets.range(stage..).map(|(&later, _)| later).take_while(|later| later.stage == stage.stage);
        if let Some(live) = later.last().filter(|&later| later != stage) {
            self.update(live, |set, executors| set.retry_partition(attempt.task.partition, executors));
            self.may_be_stuck = true;
        }
    }

    fn task_succeeded(&mut self, attempt: &Attempt, now: Instant, effects: &mut Effects) {
        let stage = attempt.task.stage;
        let failures = self.update(stage, |set, _| set.task_succeeded(attempt, now).then(|| set.history.totals()));
        if let Some(sibling) = attempt.sibling {
            self.kill_task(sibling, OTHER_COPY_WON, effects);
        }
        if let Some(failures) = failures.flatten() {
            self.task_set_finished(stage, failures, now, effects);
        }
    }

    fn task_failed(&mut self, attempt: &Attempt, failure: &TaskFailure, now: Instant, effects: &mut Effects) {
        let TaskDescription { stage, partition, .. } = attempt.task;
        // Until an earlier attempt at the stage has committed or failed, every retry would be denied too.
        let must_wait = *failure == TaskFailure::CommitDenied
            && self.sets_of(stage.stage).any(|(other, set)| other < stage && set.is_running(partition));
        let max_failures = self.settings.max_failures;
        let verdict = self.update(stage, |set, executors| {
            let verdict = set.task_failed(attempt, failure, max_failures);
            if !must_wait {
                set.retry(attempt, executors);
            }
            verdict
        });
        if let Some(Err(why)) = verdict {
            effects.reports.push_back(Report::TaskSetFailed(stage, why));
        }
        if let TaskFailure::FetchFailed(failure) = failure {
            failure.executor.iter().for_each(|source| self.fetch_failed(source, now, effects));
        }
        self.may_be_stuck = true;
    }

    /// Changes a task set, if it exists, and keeps the queues and totals in step.
    fn update<T>(
        &mut self,
        stage: StageAttempt,
        change: impl FnOnce(&mut TaskSetManager, &Executors) -> T,
    ) -> Option<T> {
        let (set, summary) = &mut **self.sets.get_mut(&stage)?;
        let result = change(set, &self.executors);
        let (before, after) = (*summary, set.summary());
        *summary = after;
        self.pools.update(&set.pool, set.priority, stage, before.standing, after.standing);
        self.demand.replace(before.demand, after.demand);
        replace(&mut self.timers, before.timer.map(|at| (at, stage)), after.timer.map(|at| (at, stage)));
        replace(
            &mut self.with_preferences,
            before.has_preferences.then_some(stage),
            after.has_preferences.then_some(stage),
        );
        if set.is_over() {
            self.sets.remove(&stage);
        }
        Some(result)
    }

    fn attempt(&mut self, task: TaskId) -> Option<&mut Attempt> {
        self.sets.get_mut(self.running.get(&task)?)?.0.running.get_mut(&task)
    }

    fn sets_of(&self, stage: StageId) -> impl Iterator<Item = (StageAttempt, &TaskSetManager)> {
        let attempts = StageAttempt { stage, attempt: 0 }..=StageAttempt { stage, attempt: u32::MAX };
        self.sets.range(attempts).map(|(&attempt, entry)| (attempt, &entry.0))
    }

    fn attempts_of(&self, stage: StageId) -> Vec<StageAttempt> {
        self.sets_of(stage).map(|(attempt, _)| attempt).collect()
    }

    fn all_attempts(&self) -> Vec<StageAttempt> {
        self.sets.keys().copied().collect()
    }
}

fn kill(attempt: &mut Attempt, reason: &str, effects: &mut Effects) {
    if !std::mem::replace(&mut attempt.is_killed, true) {
        let TaskDescription { id, executor, .. } = &attempt.task;
        effects.actions.push(Action::KillTask { task: *id, executor: executor.clone(), reason: reason.to_owned() });
    }
}
