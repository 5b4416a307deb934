//! What tasks report of their work.

use std::time::Duration;

use firesteel_scheduler::TaskId;
use serde::{Deserialize, Serialize};

macro_rules! task_metrics {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {
        /// What a task has cost, or the sum for several. The bytes of a shuffle are those that its rows take in memory.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub struct TaskMetrics {
            $($(#[$doc])* pub $name: $type,)*
        }

        impl TaskMetrics {
            /// Adds what another task has cost.
            pub fn add(&mut self, other: &Self) {
                $(self.$name = self.$name.saturating_add(other.$name);)*
            }
        }
    };
}

task_metrics! {
    /// How long its code ran.
    run_time: Duration,
    /// What its sources reported.
    input_records: u64,
    input_bytes: u64,
    /// What it wrote to files.
    output_records: u64,
    output_bytes: u64,
    shuffle_read_records: u64,
    shuffle_read_local_bytes: u64,
    shuffle_read_remote_bytes: u64,
    shuffle_read_local_blocks: u64,
    shuffle_read_remote_blocks: u64,
    shuffle_write_records: u64,
    shuffle_write_bytes: u64,
    /// What its operators wrote to disk for want of memory.
    spilled_bytes: u64,
    /// The most execution memory that it held.
    peak_memory: u64,
    /// What it sent to the driver.
    result_bytes: u64,
}

impl TaskMetrics {
    /// The rows from its sources and from shuffles.
    pub fn records_read(&self) -> u64 {
        self.input_records.saturating_add(self.shuffle_read_records)
    }

    pub fn shuffle_read_bytes(&self) -> u64 {
        self.shuffle_read_local_bytes.saturating_add(self.shuffle_read_remote_bytes)
    }
}

/// What an [`Operator`](crate::status::Operator) has done in a task, or the sum for several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OperatorMetrics {
    pub id: u64,
    /// How many it gave.
    pub rows: u64,
    /// Without that of its inputs.
    pub time: Duration,
    pub spilled_bytes: u64,
}

impl OperatorMetrics {
    pub(crate) fn add(&mut self, other: &Self) {
        self.rows = self.rows.saturating_add(other.rows);
        self.time = self.time.saturating_add(other.time);
        self.spilled_bytes = self.spilled_bytes.saturating_add(other.spilled_bytes);
    }
}

/// All that a task has done so far.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskReport {
    pub task: TaskId,
    pub metrics: TaskMetrics,
    pub operators: Vec<OperatorMetrics>,
}
