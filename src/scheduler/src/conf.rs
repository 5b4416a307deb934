//! The schedulers' settings.

use std::time::Duration;

use firesteel_conf::{ByteUnit, ConfigEntry, TimeUnit};

use crate::SchedulingMode;

const AT_LEAST_ONE: &str = "must be at least 1";

const fn limit(key: &'static str) -> ConfigEntry<u32> {
    ConfigEntry::<u32>::parsed(key).check(|&count| count >= 1, AT_LEAST_ONE)
}

const fn factor(key: &'static str) -> ConfigEntry<f64> {
    ConfigEntry::<f64>::parsed(key).check(|factor| factor.is_finite() && *factor >= 0.0, "must be a number, 0 or more")
}

const fn millis(key: &'static str) -> ConfigEntry<Duration> {
    ConfigEntry::time(key, TimeUnit::Millisecond)
}

pub static TASK_CPUS: ConfigEntry<u32> =
    limit("spark.task.cpus").default("1").doc("How many of its executor's cores a task takes.");

pub static TASK_MAX_FAILURES: ConfigEntry<u32> = limit("spark.task.maxFailures")
    .default("4")
    .doc("How many failures of one task fail its job. Lost input, kills and deleted executors do not count.");

pub static MAX_RESULT_SIZE: ConfigEntry<u64> = ConfigEntry::size("spark.driver.maxResultSize", ByteUnit::Byte)
    .default("1g")
    .doc("The most that the tasks of one job may return to the driver. 0 means no limit.");

pub static STAGE_MAX_CONSECUTIVE_ATTEMPTS: ConfigEntry<u32> = limit("spark.stage.maxConsecutiveAttempts")
    .default("4")
    .doc("How many attempts at a stage in a row may fail to fetch their input. Deleted executors do not count.");

pub static STAGE_MAX_ATTEMPTS: ConfigEntry<u32> = limit("spark.stage.maxAttempts")
    .default("2147483647")
    .doc("How many attempts a stage gets in all. It never gets fewer than spark.stage.maxConsecutiveAttempts.");

pub static STAGE_IGNORE_DECOMMISSION_FETCH_FAILURE: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.stage.ignoreDecommissionFetchFailure")
        .default("true")
        .doc("Whether a stage is forgiven for failing to fetch from an executor that is being decommissioned.");

pub static CANCELLED_GROUPS_TO_TRACK: ConfigEntry<u32> = limit("spark.scheduler.numCancelledJobGroupsToTrack")
    .default("1000")
    .doc("How many cancelled job groups and tags are remembered, so that their later jobs fail too.");

pub static SCHEDULER_MODE: ConfigEntry<SchedulingMode> = ConfigEntry::<SchedulingMode>::parsed("spark.scheduler.mode")
    .default("FIFO")
    .doc("Whether jobs get slots in the order of their arrival (FIFO), or share them in pools (FAIR).");

pub static SCHEDULER_ALLOCATION_FILE: ConfigEntry<String> = ConfigEntry::string("spark.scheduler.allocation.file")
    .doc("The driver's fairscheduler.xml, which defines the pools of FAIR mode.");

pub static LOCALITY_WAIT: ConfigEntry<Duration> = millis("spark.locality.wait")
    .default("3s")
    .doc("How long a stage leaves slots free in the hope of better ones, at each level of locality.");

pub static LOCALITY_WAIT_PROCESS: ConfigEntry<Duration> =
    millis("spark.locality.wait.process").doc("The wait for a preferred executor. The default is spark.locality.wait.");

pub static LOCALITY_WAIT_NODE: ConfigEntry<Duration> =
    millis("spark.locality.wait.node").doc("The wait for a preferred node. The default is spark.locality.wait.");

pub static REDUCE_LOCALITY: ConfigEntry<bool> = ConfigEntry::boolean("spark.shuffle.reduceLocality.enabled")
    .default("true")
    .doc("Whether a task that reads a shuffle prefers the executors that hold much of its input.");

pub static SPECULATION: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.speculation").default("false").doc("Whether slow tasks get a second copy.");

pub static SPECULATION_INTERVAL: ConfigEntry<Duration> = millis("spark.speculation.interval")
    .default("100ms")
    .check(|interval| !interval.is_zero(), "must be at least 1ms")
    .doc("The least time between two searches of a stage for slow tasks.");

pub static SPECULATION_MULTIPLIER: ConfigEntry<f64> =
    factor("spark.speculation.multiplier").default("3").doc("A task is slow after this many times the median time.");

pub static SPECULATION_QUANTILE: ConfigEntry<f64> = ConfigEntry::<f64>::parsed("spark.speculation.quantile")
    .default("0.9")
    .check(|share| (0.0..=1.0).contains(share), "must be from 0 to 1")
    .doc("The share of a stage's tasks that must have succeeded before the others are compared with them.");

pub static SPECULATION_MIN_TASK_RUNTIME: ConfigEntry<Duration> =
    millis("spark.speculation.minTaskRuntime").default("100ms").doc("No task is slow before this time.");

pub static SPECULATION_TASK_DURATION_THRESHOLD: ConfigEntry<Duration> =
    millis("spark.speculation.task.duration.threshold")
        .doc("When a task is slow in a stage that fits one executor, and in which too few tasks have succeeded.");

pub static SPECULATION_EFFICIENCY: ConfigEntry<bool> = ConfigEntry::boolean("spark.speculation.efficiency.enabled")
    .default("true")
    .doc("Whether a slow task is spared a copy while it reads records about as fast as the others did.");

pub static SPECULATION_PROCESS_RATE_MULTIPLIER: ConfigEntry<f64> =
    factor("spark.speculation.efficiency.processRateMultiplier")
        .default("0.75")
        .doc("The share of the mean rate of records that a slow task must reach to be spared.");

pub static SPECULATION_LONG_RUN_TASK_FACTOR: ConfigEntry<f64> =
    factor("spark.speculation.efficiency.longRunTaskFactor")
        .default("2")
        .doc("After this many times the time that makes a task slow, its rate spares it no longer.");

pub static EXCLUDE_ON_FAILURE: ConfigEntry<bool> = ConfigEntry::boolean("spark.excludeOnFailure.enabled")
    .default("false")
    .doc("Whether tasks avoid the executors and nodes where tasks have failed.");

pub static EXCLUDE_FOR_TASK_AND_STAGE: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.excludeOnFailure.taskAndStage.enabled")
        .doc("Overrides spark.excludeOnFailure.enabled for exclusion within an attempt at a stage.");

pub static EXCLUDE_FOR_APPLICATION: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.excludeOnFailure.application.enabled")
        .doc("Overrides spark.excludeOnFailure.enabled for exclusion from the whole application.");

pub static EXCLUDE_TIMEOUT: ConfigEntry<Duration> = millis("spark.excludeOnFailure.timeout")
    .default("1h")
    .check(|timeout| !timeout.is_zero(), "must be at least 1ms")
    .doc("How long an executor or node is excluded from the application, and a failure counts toward that.");

pub static MAX_TASK_ATTEMPTS_PER_EXECUTOR: ConfigEntry<u32> =
    limit("spark.excludeOnFailure.task.maxTaskAttemptsPerExecutor")
        .default("1")
        .doc("After how many failures on an executor a task avoids it.");

pub static MAX_TASK_ATTEMPTS_PER_NODE: ConfigEntry<u32> = limit("spark.excludeOnFailure.task.maxTaskAttemptsPerNode")
    .default("2")
    .doc("After how many failures on a node a task avoids it. It must be less than spark.task.maxFailures.");

pub static STAGE_MAX_FAILED_TASKS_PER_EXECUTOR: ConfigEntry<u32> =
    limit("spark.excludeOnFailure.stage.maxFailedTasksPerExecutor")
        .default("2")
        .doc("How many different tasks of a stage must fail on an executor for the stage to avoid it.");

pub static STAGE_MAX_FAILED_EXECUTORS_PER_NODE: ConfigEntry<u32> =
    limit("spark.excludeOnFailure.stage.maxFailedExecutorsPerNode")
        .default("2")
        .doc("How many executors of a node a stage must avoid for it to avoid the node.");

pub static APP_MAX_FAILED_TASKS_PER_EXECUTOR: ConfigEntry<u32> =
    limit("spark.excludeOnFailure.application.maxFailedTasksPerExecutor")
        .default("2")
        .doc("How many different tasks, of stages that went on to succeed, must fail on an executor to exclude it.");

pub static APP_MAX_FAILED_EXECUTORS_PER_NODE: ConfigEntry<u32> =
    limit("spark.excludeOnFailure.application.maxFailedExecutorsPerNode")
        .default("2")
        .doc("How many executors of a node must be excluded from the application for the node to be.");

pub static EXCLUDE_ON_FETCH_FAILURE: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.excludeOnFailure.application.fetchFailure.enabled")
        .default("false")
        .doc("Whether one failure to fetch from an executor excludes it from the application.");

pub static KILL_EXCLUDED_EXECUTORS: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.excludeOnFailure.killExcludedExecutors")
        .default("false")
        .doc("Whether executors that are excluded from the application are replaced.");

pub static UNSCHEDULABLE_TASK_SET_TIMEOUT: ConfigEntry<Duration> =
    ConfigEntry::time("spark.scheduler.excludeOnFailure.unschedulableTaskSetTimeout", TimeUnit::Second)
        .default("120s")
        .doc("How long a task that avoids every executor waits for a new one before its job fails.");
