//! DataFusion's memory pool, drawn from the executor's one budget.

use std::fmt;

use datafusion::common::human_readable_size;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::memory_pool::{MemoryLimit, MemoryPool, MemoryReservation};
use firesteel_core::TaskContext;

/// An operator gets this much whatever others hold: with less, it could not even spill.
const MIN_GRANT: usize = 4 << 20;

/// The memory of one task. A refusal makes joins, sorts and aggregates spill, and fails operators that cannot.
#[derive(Debug)]
pub(in crate::execution) struct TaskMemoryPool(pub(in crate::execution) TaskContext);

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
        let (memory, wanted) = (self.0.memory(), reservation.size() + bytes);
        // An operator that can spill leaves half of what it finds, for the operators after it and for its own merge.
        let others = memory.used().saturating_sub(reservation.size());
        let is_greedy = reservation.consumer().can_spill() && wanted > memory.limit().saturating_sub(others) / 2;
        if !is_greedy && memory.try_acquire(bytes) {
            return Ok(());
        }
        // An operator that holds nothing cannot spill, and the batch that it asks for exists already.
        if wanted <= MIN_GRANT || (reservation.consumer().can_spill() && reservation.size() == 0) {
            memory.acquire(bytes);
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
