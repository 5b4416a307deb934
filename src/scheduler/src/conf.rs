//! The schedulers' settings.

use firesteel_conf::ConfigEntry;

const AT_LEAST_ONE: &str = "must be at least 1";

pub static TASK_MAX_FAILURES: ConfigEntry<u32> = ConfigEntry::<u32>::parsed("spark.task.maxFailures")
    .default("4")
    .check(|&failures| failures >= 1, AT_LEAST_ONE)
    .doc("How many failures of one task fail its job. Lost input, kills and deleted executors do not count.");

pub static STAGE_MAX_CONSECUTIVE_ATTEMPTS: ConfigEntry<u32> =
    ConfigEntry::<u32>::parsed("spark.stage.maxConsecutiveAttempts")
        .default("4")
        .check(|&attempts| attempts >= 1, AT_LEAST_ONE)
        .doc("How many attempts at a stage in a row may fail to fetch their input before its jobs fail.");

pub static STAGE_MAX_ATTEMPTS: ConfigEntry<u32> = ConfigEntry::<u32>::parsed("spark.stage.maxAttempts")
    .default("2147483647")
    .check(|&attempts| attempts >= 1, AT_LEAST_ONE)
    .doc("How many attempts a stage gets in all. It never gets fewer than spark.stage.maxConsecutiveAttempts.");
