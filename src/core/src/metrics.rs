use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use crate::threads;

/// The values of a process's metrics, by name.
pub type MetricsSnapshot = BTreeMap<String, u64>;

type Gauge = Arc<dyn Fn() -> u64 + Send + Sync>;

/// A number that only grows.
#[derive(Clone, Debug, Default)]
pub struct Counter(Arc<AtomicU64>);

impl Counter {
    /// Adds `amount`.
    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Ordering::Relaxed);
    }
}

/// A process's metrics. An executor sends them to the driver with each heartbeat.
#[derive(Default)]
pub struct MetricsSystem {
    gauges: Mutex<BTreeMap<String, Gauge>>,
    namespace: OnceLock<String>,
}

impl MetricsSystem {
    /// Makes a counter and reports it as `name`.
    pub fn counter(&self, name: &str) -> Counter {
        let counter = Counter::default();
        let value = counter.0.clone();
        self.gauge(name, move || value.load(Ordering::Relaxed));
        counter
    }

    /// Reports what `read` returns as `name`.
    pub fn gauge(&self, name: &str, read: impl Fn() -> u64 + Send + Sync + 'static) {
        self.gauges.lock().insert(name.to_owned(), Arc::new(read));
    }

    /// Reads every metric. One whose gauge panics is left out.
    pub fn snapshot(&self) -> MetricsSnapshot {
        let gauges = self.gauges.lock().clone();
        gauges.into_iter().filter_map(|(name, read)| Some((name, threads::catch_panic(&*read).ok()?))).collect()
    }

    pub(crate) fn start(&self, application_id: &str, executor_id: &str) {
        self.namespace.get_or_init(|| format!("{application_id}.{executor_id}"));
    }

    /// Logs the last values.
    pub(crate) fn stop(&self) {
        if let Some(namespace) = self.namespace.get() {
            tracing::debug!(namespace, metrics = ?self.snapshot(), "final metrics");
        }
    }
}
