//! The settings of the driver's and executors' services.

use std::net::IpAddr;
use std::time::Duration;

use firesteel_conf::{ByteUnit, ConfError, ConfigEntry, SparkConf, TimeUnit, keys};
pub use firesteel_scheduler::allocation::conf::DECOMMISSION as DECOMMISSION_ENABLED;
pub use firesteel_scheduler::conf::MAX_RESULT_SIZE;

use crate::CompressionCodec;

const AT_LEAST_ONE: &str = "must be at least 1";

pub static DEFAULT_PARALLELISM: ConfigEntry<usize> = ConfigEntry::<usize>::parsed("spark.default.parallelism")
    .check(|&partitions| partitions >= 1, AT_LEAST_ONE)
    .doc("How many partitions to make where nothing else says. The default is the number of cores requested.");

pub static DRIVER_BIND_ADDRESS: ConfigEntry<IpAddr> = ConfigEntry::<IpAddr>::parsed("spark.driver.bindAddress")
    .check(|ip| !ip.is_unspecified(), "must be an address that executors can connect to")
    .doc("The IP address that the driver listens on and gives to executors. Local masters always use loopback.");

pub static DRIVER_HOST: ConfigEntry<String> = ConfigEntry::<String>::parsed("spark.driver.host")
    .doc("A name or address of the driver's own machine or pod, at which executors reach it.");

pub static DRIVER_PORT: ConfigEntry<u16> = ConfigEntry::<u16>::parsed("spark.driver.port")
    .default("0")
    .doc("The port that the driver listens on. With 0 the system picks one.");

pub static NETWORK_TIMEOUT: ConfigEntry<Duration> = ConfigEntry::time("spark.network.timeout", TimeUnit::Second)
    .default("120s")
    .check(|timeout| (1..=365 * 86_400).contains(&timeout.as_secs()), "must be from 1s to 365d")
    .doc("How long a silent driver or block fetch is waited for.");

pub static HEARTBEAT_INTERVAL: ConfigEntry<Duration> =
    ConfigEntry::time("spark.executor.heartbeatInterval", TimeUnit::Millisecond)
        .default("2s")
        .check(|interval| !interval.is_zero(), "must be at least 1ms")
        .doc("How often an executor reports to the driver. It must be less than spark.network.timeout.");

pub static HEARTBEAT_TIMEOUT: ConfigEntry<Duration> =
    ConfigEntry::time("spark.storage.blockManagerHeartbeatTimeoutMs", TimeUnit::Millisecond)
        .check(|timeout| timeout.as_secs() <= 365 * 86_400, "must be at most 365d")
        .doc("How long an executor may be silent: by default spark.network.timeout if set, else 20s or 4 heartbeats.");

pub static FORCE_KILL_TIMEOUT: ConfigEntry<Duration> =
    ConfigEntry::time("spark.executor.decommission.forceKillTimeout", TimeUnit::Second)
        .doc("How long a decommissioning executor has before it is killed. By default there is no limit.");

pub static MAX_EXECUTOR_FAILURES: ConfigEntry<u32> = ConfigEntry::<u32>::parsed("spark.executor.maxNumFailures")
    .doc("How many executors may fail before the application does. The default is twice their number, and at least 3.");

pub static MAX_SIZE_IN_FLIGHT: ConfigEntry<u64> = ConfigEntry::size("spark.reducer.maxSizeInFlight", ByteUnit::MiB)
    .default("48m")
    .check(|&bytes| bytes > 0, "must be at least 1m")
    .doc("How far a task fetches ahead in each shuffle that it reads, up to an eighth of its share of the budget.");

pub static SHUFFLE_COMPRESS: ConfigEntry<bool> = ConfigEntry::boolean("spark.shuffle.compress")
    .default("true")
    .doc("Whether map output is compressed on disk and between processes.");

pub static BROADCAST_COMPRESS: ConfigEntry<bool> = ConfigEntry::boolean("spark.broadcast.compress")
    .default("true")
    .doc("Whether broadcast values are compressed on disk and between processes.");

pub static RDD_COMPRESS: ConfigEntry<bool> = ConfigEntry::boolean("spark.rdd.compress")
    .default("false")
    .doc("Whether cached partitions are compressed on disk, between processes, and in memory at the _SER levels.");

pub static COMPRESSION_CODEC: ConfigEntry<CompressionCodec> =
    ConfigEntry::<CompressionCodec>::parsed("spark.io.compression.codec")
        .default("lz4")
        .doc("What compresses blocks: lz4, zstd or snappy.");

pub static ZSTD_LEVEL: ConfigEntry<i32> = ConfigEntry::<i32>::parsed("spark.io.compression.zstd.level")
    .default("1")
    .check(|level| zstd::compression_level_range().contains(level), "must be one of zstd's levels, at most 22")
    .doc("How hard zstd tries.");

pub static CONNECTION_TIMEOUT: ConfigEntry<Duration> =
    ConfigEntry::time("spark.shuffle.io.connectionTimeout", TimeUnit::Second)
        .default("20s")
        .check(|timeout| !timeout.is_zero(), "must be at least 1s")
        .doc("How long a fetch waits for a peer that gives no sign of life.");

pub static BROADCAST_BLOCK_SIZE: ConfigEntry<u64> = ConfigEntry::size("spark.broadcast.blockSize", ByteUnit::KiB)
    .default("4m")
    .check(|bytes| (1 << 10..=1 << 30).contains(bytes), "must be from 1k to 1g")
    .doc("The size of the pieces in which executors pass a broadcast value on.");

pub static MEMORY_FRACTION: ConfigEntry<f64> = ConfigEntry::<f64>::parsed("spark.memory.fraction")
    .default("0.6")
    .check(|&fraction| fraction > 0.0 && fraction <= 1.0, "must be more than 0 and at most 1")
    .doc("The part of a process's memory that tasks and stored blocks share. The rest is for what is not counted.");

pub static STORAGE_FRACTION: ConfigEntry<f64> = ConfigEntry::<f64>::parsed("spark.memory.storageFraction")
    .default("0.5")
    .check(|fraction| (0.0..1.0).contains(fraction), "must be at least 0 and less than 1")
    .doc("The part of the budget from which tasks cannot evict cached partitions.");

pub static MEMORY_LIMIT: ConfigEntry<u64> = ConfigEntry::size("spark.firesteel.memory.limit", ByteUnit::MiB)
    .check(|&bytes| bytes > 0, "must be at least 1m")
    .doc("Near this much resident memory a process evicts stored blocks. The default is its container's limit.");

pub static MIGRATE_BLOCKS: ConfigEntry<bool> = ConfigEntry::boolean("spark.storage.decommission.enabled")
    .default("true")
    .doc("Whether an executor that is decommissioned hands its blocks to others.");

pub static MIGRATE_SHUFFLE_BLOCKS: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.storage.decommission.shuffleBlocks.enabled")
        .default("true")
        .doc("Whether those include map output.");

pub static MIGRATE_RDD_BLOCKS: ConfigEntry<bool> = ConfigEntry::boolean("spark.storage.decommission.rddBlocks.enabled")
    .default("true")
    .doc("Whether those include cached partitions.");

pub static UI_ENABLED: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.ui.enabled").default("true").doc("Whether the driver runs an HTTP server.");

pub static UI_PORT: ConfigEntry<u16> = ConfigEntry::<u16>::parsed("spark.ui.port")
    .default("4040")
    .doc("The port of the driver's HTTP server. With 0 the system picks one.");

pub static PORT_MAX_RETRIES: ConfigEntry<u16> = ConfigEntry::<u16>::parsed("spark.port.maxRetries")
    .default("16")
    .doc("How many ports after spark.ui.port are tried if that is taken.");

pub static PROMETHEUS_ENABLED: ConfigEntry<bool> = ConfigEntry::boolean("spark.ui.prometheus.enabled")
    .default("true")
    .doc("Whether the driver's HTTP server has metrics for Prometheus.");

pub static METRICS_NAMESPACE: ConfigEntry<String> = ConfigEntry::string("spark.metrics.namespace")
    .doc("What the names of the driver's metrics begin with. The default is the application's id.");

pub static LISTENER_QUEUE_CAPACITY: ConfigEntry<usize> =
    ConfigEntry::<usize>::parsed("spark.scheduler.listenerbus.eventqueue.capacity")
        .default("10000")
        .check(|events| (1..=10_000_000).contains(events), "must be from 1 to 10000000")
        .doc("How many events wait for a listener. A listener that falls further behind misses events.");

pub static RETAINED_JOBS: ConfigEntry<usize> =
    ConfigEntry::<usize>::parsed("spark.ui.retainedJobs").default("1000").doc("How many jobs the status store keeps.");

pub static RETAINED_STAGES: ConfigEntry<usize> = ConfigEntry::<usize>::parsed("spark.ui.retainedStages")
    .default("1000")
    .doc("How many stage attempts the status store keeps.");

pub static RETAINED_DEAD_EXECUTORS: ConfigEntry<usize> = ConfigEntry::<usize>::parsed("spark.ui.retainedDeadExecutors")
    .default("100")
    .doc("How many lost executors the status store keeps.");

pub static RETAINED_TASKS: ConfigEntry<usize> = ConfigEntry::<usize>::parsed("spark.ui.retainedTasks")
    .default("100000")
    .doc("How many finished tasks the status store keeps, of all stages together.");

pub static RETAINED_EXECUTIONS: ConfigEntry<usize> = ConfigEntry::<usize>::parsed("spark.sql.ui.retainedExecutions")
    .default("1000")
    .doc("How many SQL executions the status store keeps.");

pub static REDACTION_REGEX: ConfigEntry<String> = ConfigEntry::string("spark.redaction.regex")
    .doc("More settings and options to hide from the web page and event logs: those whose key or value it matches.");

pub static REDACTION_STRING_REGEX: ConfigEntry<String> = ConfigEntry::string("spark.redaction.string.regex")
    .doc("What it matches is hidden in the statements, plans and messages of the web page and event logs.");

pub static UI_ALLOWED_HOSTS: ConfigEntry<String> = ConfigEntry::string("spark.firesteel.ui.allowedHosts").doc(
    "The names beside localhost, separated by commas, by which a web page on loopback may be reached. `*` is any.",
);

pub static EXECUTOR_ARGS: ConfigEntry<String> = ConfigEntry::string("spark.firesteel.executorArgs")
    .doc("The arguments, separated by spaces, that make the program an executor. The default is the driver's own.");

/// Checks the settings that are first read in mid-job or on an executor, where an error would be late and hard to see.
pub(crate) fn validate(conf: &SparkConf) -> Result<(), ConfError> {
    conf.get(&keys::APP_NAME)?;
    conf.get(&keys::EXECUTOR_MEMORY)?;
    conf.get(&MAX_RESULT_SIZE)?;
    conf.get_optional(&DEFAULT_PARALLELISM)?;
    for switch in [&MIGRATE_BLOCKS, &MIGRATE_SHUFFLE_BLOCKS, &MIGRATE_RDD_BLOCKS] {
        conf.get(switch)?;
    }
    let (interval, timeout) = (conf.get(&HEARTBEAT_INTERVAL)?, conf.get(&NETWORK_TIMEOUT)?);
    if interval >= timeout {
        let reason = format!("must be less than {}, which is {timeout:?}", NETWORK_TIMEOUT.key());
        return Err(ConfError::invalid(HEARTBEAT_INTERVAL.key(), &format!("{interval:?}"), reason));
    }
    Ok(())
}
