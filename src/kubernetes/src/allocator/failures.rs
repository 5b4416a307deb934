//! The limit on executors that fail.

use std::collections::VecDeque;
use std::time::Instant;

use crate::conf::Limits;

#[derive(Debug, Default)]
pub(super) struct Failures {
    /// When each failure that still counts happened.
    times: VecDeque<Instant>,
    /// How many there have been since the application last had an executor.
    while_starved: u32,
}

impl Failures {
    /// Counts a failure. The error says which limit that has broken.
    pub(super) fn add(&mut self, limits: &Limits, target: u32, now: Instant) -> Result<(), String> {
        self.times.push_back(now);
        while limits.failure_window.zip(self.times.front()).is_some_and(|(window, &at)| now - at > window) {
            self.times.pop_front();
        }
        self.while_starved += 1;
        let (count, in_a_row) = (self.times.len(), self.while_starved);
        if count > limits.max_failures as usize {
            return Err(format!("{count} executors failed, which is more than spark.executor.maxNumFailures allows"));
        }
        // Under dynamic allocation the default is no limit, which would let a broken image make pods without end.
        if limits.limits_failed_starts && in_a_row > target.saturating_mul(2).max(3) {
            return Err(format!("{in_a_row} executors failed in a row, and none runs"));
        }
        Ok(())
    }

    pub(super) fn executor_runs(&mut self) {
        self.while_starved = 0;
    }
}
