//! The settings of the Kubernetes cluster manager.

use std::time::Duration;

use firesteel_conf::{ConfError, ConfigEntry, SparkConf, TimeUnit};
use firesteel_core::conf::{DECOMMISSION_ENABLED, MAX_EXECUTOR_FAILURES};
use firesteel_core::max_executor_failures;
use firesteel_scheduler::allocation::ExecutorBounds;
use firesteel_scheduler::allocation::conf::IDLE_TIMEOUT;

const AT_LEAST_ONE: &str = "must be at least 1";
const POSITIVE: &str = "must be more than 0";

pub static NAMESPACE: ConfigEntry<String> = ConfigEntry::<String>::parsed("spark.kubernetes.namespace")
    .doc("The namespace of the driver and executor pods. The default is that of the driver's credentials.");

pub static CONTEXT: ConfigEntry<String> = ConfigEntry::<String>::parsed("spark.kubernetes.context")
    .doc("The context of the kubeconfig whose credentials to use. The default is its current one.");

pub static IMAGE: ConfigEntry<String> = ConfigEntry::<String>::parsed("spark.kubernetes.container.image")
    .doc("The executors' image. Its entry point must be the driver's own build. The default is the driver pod's.");

pub static DRIVER_POD_NAME: ConfigEntry<String> = ConfigEntry::<String>::parsed("spark.kubernetes.driver.pod.name")
    .doc("The driver's own pod. It owns the executor pods, and they run its image.");

pub static POD_TEMPLATE_FILE: ConfigEntry<String> =
    ConfigEntry::<String>::parsed("spark.kubernetes.executor.podTemplateFile")
        .doc("A Pod, in YAML or JSON, for executor pods to start from.");

pub static POD_NAME_PREFIX: ConfigEntry<String> =
    ConfigEntry::<String>::parsed("spark.kubernetes.executor.podNamePrefix")
        .doc("Executor pods are called <prefix>-exec-<id>. The default is the application's name and a random part.");

pub static DELETE_ON_TERMINATION: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.kubernetes.executor.deleteOnTermination")
        .default("true")
        .doc("Whether the pod of an executor that has ended is deleted. If not, it stays until the driver's pod goes.");

pub static BATCH_SIZE: ConfigEntry<u32> = ConfigEntry::<u32>::parsed("spark.kubernetes.allocation.batch.size")
    .default("20")
    .check(|&size| size >= 1, AT_LEAST_ONE)
    .doc("How many requests to create a pod may be on their way at once. Each answer releases the next.");

pub static MAX_PENDING_PODS: ConfigEntry<u32> =
    ConfigEntry::<u32>::parsed("spark.kubernetes.allocation.maxPendingPods")
        .default("2147483647")
        .check(|&pods| pods >= 1, AT_LEAST_ONE)
        .doc("How many executor pods may wait to start at once.");

pub static ALLOCATION_TIMEOUT: ConfigEntry<Duration> =
    ConfigEntry::time("spark.kubernetes.allocation.executor.timeout", TimeUnit::Millisecond)
        .default("600s")
        .check(|timeout| !timeout.is_zero(), POSITIVE)
        .doc("How long an application with no executor at all waits for one before it fails.");

pub static FAILURES_VALIDITY_INTERVAL: ConfigEntry<Duration> =
    ConfigEntry::time("spark.executor.failuresValidityInterval", TimeUnit::Millisecond)
        .check(|interval| !interval.is_zero(), POSITIVE)
        .doc("How long a failure counts toward spark.executor.maxNumFailures. By default, for ever.");

/// The settings that the allocator decides by.
#[derive(Clone, Debug)]
pub struct Limits {
    pub(crate) bounds: ExecutorBounds,
    pub(crate) idle_timeout: Duration,
    pub(crate) decommissions: bool,
    pub(crate) max_creations: u32,
    pub(crate) max_pending: u32,
    pub(crate) max_failures: u32,
    pub(crate) limits_failed_starts: bool,
    pub(crate) failure_window: Option<Duration>,
    pub(crate) timeout: Duration,
    pub(crate) delete_on_termination: bool,
}

impl Limits {
    /// Reads them, and warns of Spark's other allocation settings, which tune timers that do not exist here.
    pub fn new(conf: &SparkConf) -> Result<Self, ConfError> {
        let known = [BATCH_SIZE.key(), MAX_PENDING_PODS.key(), ALLOCATION_TIMEOUT.key()];
        for (key, _) in conf.iter() {
            if key.starts_with("spark.kubernetes.allocation.") && !known.contains(&key) {
                tracing::warn!(key, "this setting has no effect on the native engine");
            }
        }
        let bounds = ExecutorBounds::new(conf)?;
        Ok(Self {
            bounds,
            idle_timeout: conf.get(&IDLE_TIMEOUT)?,
            decommissions: conf.get(&DECOMMISSION_ENABLED)?,
            max_creations: conf.get(&BATCH_SIZE)?,
            max_pending: conf.get(&MAX_PENDING_PODS)?,
            max_failures: max_executor_failures(conf, bounds.max)?,
            limits_failed_starts: bounds.min < bounds.max && !conf.contains(MAX_EXECUTOR_FAILURES.key()),
            failure_window: conf.get_optional(&FAILURES_VALIDITY_INTERVAL)?,
            timeout: conf.get(&ALLOCATION_TIMEOUT)?,
            delete_on_termination: conf.get(&DELETE_ON_TERMINATION)?,
        })
    }
}
