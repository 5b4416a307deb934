//! How much memory a pod asks for, by Spark's arithmetic.

use firesteel_conf::{ByteUnit, ConfError, ConfigEntry, SparkConf, keys};

use crate::Role;

const MIB: u64 = 1 << 20;

/// The overhead factor of the native engine, which is also that of Spark's JVM applications.
pub const DEFAULT_OVERHEAD_FACTOR: f64 = 0.1;

/// The overhead factor of Spark's Python and R applications.
pub const NON_JVM_OVERHEAD_FACTOR: f64 = 0.4;

/// The setting by which Spark's driver knows its language: `java`, `python` or `r`.
pub const RESOURCE_TYPE: &str = "spark.kubernetes.resource.type";

/// The overhead factor of both roles, unless a role has its own.
pub static OVERHEAD_FACTOR: ConfigEntry<f64> = factor("spark.kubernetes.memoryOverheadFactor");

static OFF_HEAP_ENABLED: ConfigEntry<bool> = ConfigEntry::boolean("spark.memory.offHeap.enabled").default("false");
static OFF_HEAP_SIZE: ConfigEntry<u64> = ConfigEntry::size("spark.memory.offHeap.size", ByteUnit::Byte).default("0");
static PYTHON_MEMORY: ConfigEntry<u64> = mebibytes("spark.executor.pyspark.memory").default("0");

const fn factor(key: &'static str) -> ConfigEntry<f64> {
    ConfigEntry::<f64>::parsed(key)
        .check(|factor| (0.0..=100.0).contains(factor), "must be a number from 0 to 100")
        .doc("The share of its memory that a pod asks for on top of it.")
}

const fn mebibytes(key: &'static str) -> ConfigEntry<u64> {
    ConfigEntry::size(key, ByteUnit::MiB)
}

/// The settings that size one role's pods.
pub struct RoleKeys {
    pub cores: &'static ConfigEntry<u32>,
    pub memory: &'static ConfigEntry<u64>,
    pub overhead: ConfigEntry<u64>,
    overhead_factor: ConfigEntry<f64>,
    min_overhead: ConfigEntry<u64>,
}

static DRIVER: RoleKeys = RoleKeys {
    cores: &keys::DRIVER_CORES,
    memory: &keys::DRIVER_MEMORY,
    overhead: mebibytes("spark.driver.memoryOverhead"),
    overhead_factor: factor("spark.driver.memoryOverheadFactor"),
    min_overhead: mebibytes("spark.driver.minMemoryOverhead").default("384m"),
};

static EXECUTOR: RoleKeys = RoleKeys {
    cores: &keys::EXECUTOR_CORES,
    memory: &keys::EXECUTOR_MEMORY,
    overhead: mebibytes("spark.executor.memoryOverhead"),
    overhead_factor: factor("spark.executor.memoryOverheadFactor"),
    min_overhead: mebibytes("spark.executor.minMemoryOverhead").default("384m"),
};

/// The settings that size the pods of `role`.
pub fn keys_of(role: Role) -> &'static RoleKeys {
    match role {
        Role::Driver => &DRIVER,
        Role::Executor => &EXECUTOR,
    }
}

/// The MiB that a pod requests: its memory, the overhead, and an executor's off-heap and Python memory.
///
/// `default_factor` depends on the kind of application, and counts when no setting gives a factor.
pub fn pod_memory_mib(conf: &SparkConf, role: Role, default_factor: f64) -> Result<u64, ConfError> {
    let mut total = conf.get(keys_of(role).memory)? / MIB + overhead_mib(conf, role, default_factor)?;
    if role == Role::Executor && conf.get(&OFF_HEAP_ENABLED)? {
        total += conf.get(&OFF_HEAP_SIZE)? / MIB;
    }
    if role == Role::Executor && conf.get_raw(RESOURCE_TYPE) == Some("python") {
        total += conf.get(&PYTHON_MEMORY)? / MIB;
    }
    Ok(total)
}

/// The overhead in [`pod_memory_mib`].
pub fn overhead_mib(conf: &SparkConf, role: Role, default_factor: f64) -> Result<u64, ConfError> {
    let keys = keys_of(role);
    let memory = conf.get(keys.memory)? / MIB;
    let factor = conf.get_optional(&keys.overhead_factor)?.or(conf.get_optional(&OVERHEAD_FACTOR)?);
    Ok(match conf.get_optional(&keys.overhead)? {
        Some(bytes) => bytes / MIB,
        None => ((factor.unwrap_or(default_factor) * memory as f64) as u64).max(conf.get(&keys.min_overhead)? / MIB),
    })
}
