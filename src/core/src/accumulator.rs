//! The driver's end of accumulators: where the updates that come with task results go.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use parking_lot::Mutex;

/// What a task that succeeded has added, by the id of the accumulator.
pub(crate) type AccumulatorUpdates = Vec<(u64, Bytes)>;

type Merge = Arc<dyn Fn(&[u8]) + Send + Sync>;

/// Ids are unique in the process, so contexts can share this.
static REGISTERED: Mutex<BTreeMap<u64, Merge>> = Mutex::new(BTreeMap::new());

/// Receives the updates that tasks report with [`TaskContext::report_accumulator`], until it is dropped.
///
/// [`TaskContext::report_accumulator`]: crate::TaskContext::report_accumulator
#[derive(Debug)]
pub struct AccumulatorRegistration(u64);

impl AccumulatorRegistration {
    /// `merge` gets the update of one attempt for each partition, on the scheduler's thread. It must not panic.
    pub fn new(merge: impl Fn(&[u8]) + Send + Sync + 'static) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        REGISTERED.lock().insert(id, Arc::new(merge));
        Self(id)
    }

    /// What tasks report to.
    pub fn id(&self) -> u64 {
        self.0
    }
}

impl Drop for AccumulatorRegistration {
    fn drop(&mut self) {
        let removed = REGISTERED.lock().remove(&self.0);
        drop(removed);
    }
}

/// Hands a task's updates to those accumulators that still exist.
pub(crate) fn merge(updates: AccumulatorUpdates) {
    for (id, update) in updates {
        let merge = REGISTERED.lock().get(&id).cloned();
        merge.inspect(|merge| merge(&update));
    }
}
