//! Finds the tasks of a set that are so slow that a second copy may finish first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::time::{Duration, Instant};

use firesteel_conf::{ConfError, SparkConf, keys};

use crate::{TaskId, conf};

#[derive(Clone, Copy, Debug)]
pub(super) struct SpeculationSettings {
    interval: Duration,
    multiplier: f64,
    quantile: f64,
    min_runtime: Duration,
    fixed_threshold: Option<Duration>,
    slots_per_executor: usize,
    checks_efficiency: bool,
    rate_multiplier: f64,
    long_run_factor: f64,
}

impl SpeculationSettings {
    /// `None` if speculation is off.
    pub(super) fn new(settings: &SparkConf) -> Result<Option<Self>, ConfError> {
        if !settings.get(&conf::SPECULATION)? {
            return Ok(None);
        }
        let slots = settings.get(&keys::EXECUTOR_CORES)? / settings.get(&conf::TASK_CPUS)?;
        Ok(Some(Self {
            interval: settings.get(&conf::SPECULATION_INTERVAL)?,
            multiplier: settings.get(&conf::SPECULATION_MULTIPLIER)?,
            quantile: settings.get(&conf::SPECULATION_QUANTILE)?,
            min_runtime: settings.get(&conf::SPECULATION_MIN_TASK_RUNTIME)?,
            fixed_threshold: settings.get_optional(&conf::SPECULATION_TASK_DURATION_THRESHOLD)?,
            slots_per_executor: slots.max(1) as usize,
            checks_efficiency: settings.get(&conf::SPECULATION_EFFICIENCY)?,
            rate_multiplier: settings.get(&conf::SPECULATION_PROCESS_RATE_MULTIPLIER)?,
            long_run_factor: settings.get(&conf::SPECULATION_LONG_RUN_TASK_FACTOR)?,
        }))
    }
}

/// A running median.
#[derive(Debug, Default)]
struct Median {
    lower: BinaryHeap<Duration>,
    /// As many as `lower`, or one more.
    upper: BinaryHeap<Reverse<Duration>>,
}

impl Median {
    fn insert(&mut self, value: Duration) {
        match self.get() {
            Some(median) if value < median => self.lower.push(value),
            _ => self.upper.push(Reverse(value)),
        }
        if self.lower.len() > self.upper.len() {
            self.upper.extend(self.lower.pop().map(Reverse));
        } else if self.upper.len() > self.lower.len() + 1 {
            self.lower.extend(self.upper.pop().map(|Reverse(value)| value));
        }
    }

    fn get(&self) -> Option<Duration> {
        self.upper.peek().map(|&Reverse(value)| value)
    }

    fn len(&self) -> usize {
        self.lower.len() + self.upper.len()
    }
}

/// Watches the running tasks of one set.
#[derive(Debug)]
pub(super) struct Speculator {
    settings: SpeculationSettings,
    num_tasks: usize,
    durations: Median,
    /// What the tasks that succeeded read, and how long they took, in all.
    records: f64,
    seconds: f64,
    /// When each task that has no copy was launched. Ids rise with time.
    watched: BTreeMap<TaskId, Instant>,
    /// Those that are to get a copy.
    pub(super) slow: BTreeSet<TaskId>,
    last_search: Option<Instant>,
}

impl Speculator {
    pub(super) fn new(settings: SpeculationSettings, num_tasks: usize) -> Self {
        Self {
            settings,
            num_tasks,
            durations: Median::default(),
            records: 0.0,
            seconds: 0.0,
            watched: BTreeMap::new(),
            slow: BTreeSet::new(),
            last_search: None,
        }
    }

    pub(super) fn watch(&mut self, task: TaskId, launched: Instant) {
        self.watched.insert(task, launched);
    }

    pub(super) fn forget(&mut self, task: TaskId) {
        self.watched.remove(&task);
        self.slow.remove(&task);
    }

    pub(super) fn task_succeeded(&mut self, duration: Duration, records: u64) {
        self.durations.insert(duration);
        self.records += records as f64;
        self.seconds += duration.as_secs_f64();
    }

    /// When the oldest task will be slow.
    pub(super) fn deadline(&self) -> Option<Instant> {
        let threshold = self.threshold()?;
        let due = self.watched.values().next()?.checked_add(threshold)?;
        match self.last_search {
            Some(last) => Some(due.max(last.checked_add(self.settings.interval)?)),
            None => Some(due),
        }
    }

    /// Marks the tasks that are slow now. `records` says how much a task has read.
    pub(super) fn search(&mut self, now: Instant, records: impl Fn(TaskId) -> u64) {
        let Some(threshold) = self.threshold().filter(|_| self.deadline().is_some_and(|at| at <= now)) else { return };
        self.last_search = Some(now);
        let SpeculationSettings { checks_efficiency, rate_multiplier, long_run_factor, .. } = self.settings;
        // A task that merely has more to read than the others would be no faster elsewhere.
        let is_efficient = |task, seconds: f64| {
            checks_efficiency
                && self.has_quorum()
                && self.records > 0.0
                && seconds < long_run_factor * threshold.as_secs_f64()
                && records(task) as f64 * self.seconds >= rate_multiplier * self.records * seconds
        };
        let overdue = self.watched.iter().map(|(&task, &at)| (task, now - at)).take_while(|&(_, age)| age >= threshold);
        let slow = overdue.filter(|&(task, age)| !is_efficient(task, age.as_secs_f64())).map(|(task, _)| task);
        for task in slow.collect::<Vec<_>>() {
            self.watched.remove(&task);
            self.slow.insert(task);
        }
    }

    fn has_quorum(&self) -> bool {
        self.durations.len() >= ((self.settings.quantile * self.num_tasks as f64) as usize).max(1)
    }

    /// How long a task may run before it is slow.
    fn threshold(&self) -> Option<Duration> {
        if !self.has_quorum() {
            return self.settings.fixed_threshold.filter(|_| self.num_tasks <= self.settings.slots_per_executor);
        }
        let seconds = self.durations.get()?.as_secs_f64() * self.settings.multiplier;
        Some(Duration::try_from_secs_f64(seconds).ok()?.max(self.settings.min_runtime))
    }
}
