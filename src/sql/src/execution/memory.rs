//! DataFusion's memory pool, drawn from the executor's one budget.

use std::fmt;

use datafusion::common::human_readable_size;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::memory_pool::{MemoryLimit, MemoryPool, MemoryReservation};
use firesteel_core::TaskContext;

/// The memory of one task. A refusal makes sorts and aggregates spill, and fails operators that cannot.
#[derive(Debug)]
pub(super) struct TaskMemoryPool(pub(super) TaskContext);

impl MemoryPool for TaskMemoryPool {
    fn name(&self) -> &str {
        "task memory"
    }

    fn grow(&self, _: &MemoryReservation, bytes: usize) {
        self.0.memory().acquire(bytes);
    }

    fn shrink(&self, _: &MemoryReservation, bytes: usize) {
        self.0.memory().release(bytes);
    }

    fn try_grow(&self, reservation: &MemoryReservation, bytes: usize) -> Result<()> {
        if self.0.memory().try_acquire(bytes) {
            return Ok(());
        }
        Err(DataFusionError::ResourcesExhausted(format!(
            "{} holds {} and cannot get {} more. Raise spark.executor.memory (spark.driver.memory on a local master)",
            reservation.consumer().name(),
            human_readable_size(reservation.size()),
            human_readable_size(bytes),
        )))
    }

    fn reserved(&self) -> usize {
        self.0.memory().used()
    }

    fn memory_limit(&self) -> MemoryLimit {
        MemoryLimit::Finite(self.0.memory().limit())
    }
}

impl fmt::Display for TaskMemoryPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
