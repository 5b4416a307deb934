//! The settings of the driver's and executors' services.

use std::net::IpAddr;
use std::time::Duration;

use firesteel_conf::{ByteUnit, ConfError, ConfigEntry, SparkConf, TimeUnit, keys};

const AT_LEAST_ONE: &str = "must be at least 1";

pub static DEFAULT_PARALLELISM: ConfigEntry<usize> = ConfigEntry::<usize>::parsed("spark.default.parallelism")
    .check(|&partitions| partitions >= 1, AT_LEAST_ONE)
    .doc("How many partitions to make where nothing else says. The default is the number of cores requested.");

pub static DRIVER_BIND_ADDRESS: ConfigEntry<IpAddr> = ConfigEntry::<IpAddr>::parsed("spark.driver.bindAddress")
    .check(|ip| !ip.is_unspecified(), "must be an address that executors can connect to")
    .doc("The IP address that the driver listens on and gives to executors. Local masters always use loopback.");

pub static DRIVER_PORT: ConfigEntry<u16> = ConfigEntry::<u16>::parsed("spark.driver.port")
    .default("0")
    .doc("The port that the driver listens on. With 0 the system picks one.");

pub static MAX_RESULT_SIZE: ConfigEntry<u64> = ConfigEntry::size("spark.driver.maxResultSize", ByteUnit::Byte)
    .default("1g")
    .doc("The most that the tasks of one job may return to the driver. 0 means no limit.");

pub static NETWORK_TIMEOUT: ConfigEntry<Duration> = ConfigEntry::time("spark.network.timeout", TimeUnit::Second)
    .default("120s")
    .check(|timeout| (1..=365 * 86_400).contains(&timeout.as_secs()), "must be from 1s to 365d")
    .doc("How long a silent executor, driver or block fetch is waited for.");

pub static HEARTBEAT_INTERVAL: ConfigEntry<Duration> =
    ConfigEntry::time("spark.executor.heartbeatInterval", TimeUnit::Millisecond)
        .default("10s")
        .check(|interval| !interval.is_zero(), "must be at least 1ms")
        .doc("How often an executor reports to the driver. It must be less than spark.network.timeout.");

pub static MAX_EXECUTOR_FAILURES: ConfigEntry<u32> = ConfigEntry::<u32>::parsed("spark.executor.maxNumFailures")
    .doc("How many executors may fail before the application does. The default is twice their number, and at least 3.");

pub static MAX_SIZE_IN_FLIGHT: ConfigEntry<u64> = ConfigEntry::size("spark.reducer.maxSizeInFlight", ByteUnit::MiB)
    .default("48m")
    .check(|&bytes| bytes > 0, "must be at least 1m")
    .doc("How much of a shuffle a task fetches ahead of what it has read.");

pub static SHUFFLE_COMPRESS: ConfigEntry<bool> = ConfigEntry::boolean("spark.shuffle.compress")
    .default("true")
    .doc("Whether map output is compressed with lz4 on disk and between processes.");

pub static BROADCAST_COMPRESS: ConfigEntry<bool> = ConfigEntry::boolean("spark.broadcast.compress")
    .default("true")
    .doc("Whether broadcast values are compressed with lz4 on disk and between processes.");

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

pub static LOCAL_CLUSTER_EXECUTOR_ARGS: ConfigEntry<String> =
    ConfigEntry::string("spark.firesteel.localCluster.executorArgs")
        .default("executor")
        .doc("The arguments, separated by spaces, that make the driver's program run as a local-cluster executor.");

/// Checks the settings that are first read in mid-job or on an executor, where an error would be late and hard to see.
pub(crate) fn validate(conf: &SparkConf) -> Result<(), ConfError> {
    conf.get(&keys::APP_NAME)?;
    conf.get(&keys::EXECUTOR_MEMORY)?;
    conf.get(&MAX_RESULT_SIZE)?;
    conf.get_optional(&DEFAULT_PARALLELISM)?;
    let (interval, timeout) = (conf.get(&HEARTBEAT_INTERVAL)?, conf.get(&NETWORK_TIMEOUT)?);
    if interval >= timeout {
        let reason = format!("must be less than {}, which is {timeout:?}", NETWORK_TIMEOUT.key());
        return Err(ConfError::invalid(HEARTBEAT_INTERVAL.key(), &format!("{interval:?}"), reason));
    }
    Ok(())
}
