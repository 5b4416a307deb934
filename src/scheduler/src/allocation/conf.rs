//! The settings of dynamic allocation.

use std::time::Duration;

use firesteel_conf::{ConfError, ConfigEntry, SparkConf, TimeUnit, keys};

const POSITIVE: &str = "must be at least 1s";
/// Spark's default number of shuffle partitions.
const MAX_PLANNED_CORES: usize = 200;

pub static ENABLED: ConfigEntry<bool> = ConfigEntry::boolean("spark.dynamicAllocation.enabled")
    .default("false")
    .doc("Whether the number of executors follows the number of tasks.");

pub static MIN_EXECUTORS: ConfigEntry<u32> = ConfigEntry::<u32>::parsed("spark.dynamicAllocation.minExecutors")
    .default("0")
    .doc("The fewest executors to keep.");

pub static MAX_EXECUTORS: ConfigEntry<u32> = ConfigEntry::<u32>::parsed("spark.dynamicAllocation.maxExecutors")
    .default("2147483647")
    .check(|&executors| executors >= 1, "must be at least 1")
    .doc("The most executors to ask for.");

pub static INITIAL_EXECUTORS: ConfigEntry<u32> = ConfigEntry::<u32>::parsed("spark.dynamicAllocation.initialExecutors")
    .default("0")
    .doc("How many executors to start with, unless minExecutors or spark.executor.instances is more.");

pub static ALLOCATION_RATIO: ConfigEntry<f64> =
    ConfigEntry::<f64>::parsed("spark.dynamicAllocation.executorAllocationRatio")
        .default("1")
        .check(|&ratio| ratio > 0.0 && ratio <= 1.0, "must be more than 0 and at most 1")
        .doc("The share of the waiting and running tasks to have room for.");

pub static BACKLOG_TIMEOUT: ConfigEntry<Duration> =
    ConfigEntry::time("spark.dynamicAllocation.schedulerBacklogTimeout", TimeUnit::Second)
        .default("1s")
        .check(|timeout| !timeout.is_zero(), POSITIVE)
        .doc("How long tasks wait before more executors are asked for.");

pub static SUSTAINED_BACKLOG_TIMEOUT: ConfigEntry<Duration> =
    ConfigEntry::time("spark.dynamicAllocation.sustainedSchedulerBacklogTimeout", TimeUnit::Second)
        .check(|timeout| !timeout.is_zero(), POSITIVE)
        .doc("The time between later requests, while tasks still wait. The default is schedulerBacklogTimeout.");

pub static IDLE_TIMEOUT: ConfigEntry<Duration> =
    ConfigEntry::time("spark.dynamicAllocation.executorIdleTimeout", TimeUnit::Second)
        .default("60s")
        .doc("How long an executor that holds nothing is kept with no task.");

pub static CACHED_IDLE_TIMEOUT: ConfigEntry<Duration> =
    ConfigEntry::time("spark.dynamicAllocation.cachedExecutorIdleTimeout", TimeUnit::Second)
        .doc("The same for one that holds cached blocks. By default it is kept.");

pub static SHUFFLE_TRACKING: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.dynamicAllocation.shuffleTracking.enabled")
        .default("true")
        .doc("Whether an executor is kept for the shuffle output that it holds.");

pub static SHUFFLE_TIMEOUT: ConfigEntry<Duration> =
    ConfigEntry::time("spark.dynamicAllocation.shuffleTracking.timeout", TimeUnit::Millisecond)
        .doc("How long an idle executor is kept for shuffles that no job reads. By default, until they are dropped.");

pub static DECOMMISSION: ConfigEntry<bool> = ConfigEntry::boolean("spark.decommission.enabled")
    .default("false")
    .doc("Whether an executor that is to go first finishes its tasks and hands its blocks to the others.");

/// How many executors an application has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExecutorBounds {
    pub min: u32,
    pub initial: u32,
    pub max: u32,
}

impl ExecutorBounds {
    /// All three are `spark.executor.instances`, unless dynamic allocation is on.
    pub fn new(conf: &SparkConf) -> Result<Self, ConfError> {
        if !conf.get(&ENABLED)? {
            let instances = conf.get(&keys::EXECUTOR_INSTANCES)?;
            return Ok(Self { min: instances, initial: instances, max: instances });
        }
        let (min, max) = (conf.get(&MIN_EXECUTORS)?, conf.get(&MAX_EXECUTORS)?);
        if min > max {
            let rule = format!("must be at most {}, which is {max}", MAX_EXECUTORS.key());
            return Err(ConfError::invalid(MIN_EXECUTORS.key(), &min.to_string(), rule));
        }
        // Here it has no default, and may be 0.
        let instances = conf.get_optional(&ConfigEntry::<u32>::parsed(keys::EXECUTOR_INSTANCES.key()))?;
        let initial = conf.get(&INITIAL_EXECUTORS)?.max(instances.unwrap_or(0));
        Ok(Self { min, initial: initial.clamp(min, max), max })
    }

    /// How many cores to cut work for. Too few partitions would never call for more executors.
    pub fn planned_cores(&self, executor_cores: u32) -> usize {
        let cores_of = |executors: u32| (executors as usize).saturating_mul(executor_cores as usize);
        cores_of(self.initial).max(cores_of(self.max).min(MAX_PLANNED_CORES))
    }
}

/// How long idle executors are kept. `Duration::MAX` is for ever.
#[derive(Clone, Copy, Debug)]
pub(super) struct IdleTimeouts {
    pub(super) empty: Duration,
    pub(super) cached: Duration,
    /// `None` if shuffles keep no executor.
    pub(super) shuffle: Option<Duration>,
}

impl IdleTimeouts {
    pub(super) fn new(conf: &SparkConf) -> Result<Self, ConfError> {
        let is_tracking = conf.get(&SHUFFLE_TRACKING)?;
        if !is_tracking && !conf.get(&DECOMMISSION)? {
            let rule = format!("must be true unless {} is: there is no external shuffle service", DECOMMISSION.key());
            return Err(ConfError::invalid(SHUFFLE_TRACKING.key(), "false", rule));
        }
        let shuffle = conf.get_optional(&SHUFFLE_TIMEOUT)?.unwrap_or(Duration::MAX);
        Ok(Self {
            empty: conf.get(&IDLE_TIMEOUT)?,
            cached: conf.get_optional(&CACHED_IDLE_TIMEOUT)?.unwrap_or(Duration::MAX),
            shuffle: is_tracking.then_some(shuffle),
        })
    }
}
