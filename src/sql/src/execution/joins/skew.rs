//! Spreads a join's largest partitions over several tasks, so that one common key does not leave all but one idle.
//!
//! Each of those tasks reads what some of the map tasks wrote for one side, and the whole partition of the other.

use std::ops::Range;

use firesteel_conf::SparkConf;
use firesteel_core::MapShare;

use crate::error::Result;
use crate::execution::exchange::Shuffle;
use crate::execution::input::Share;
use crate::execution::keys;

/// What counts as a skewed partition.
pub(in crate::execution) struct Skew {
    is_enabled: bool,
    factor: f64,
    threshold: u64,
}

impl Skew {
    pub(in crate::execution) fn new(conf: &SparkConf) -> Result<Self> {
        Ok(Self {
            is_enabled: conf.get(&keys::SKEW_JOIN_ENABLED)?,
            factor: conf.get(&keys::SKEWED_PARTITION_FACTOR)?,
            threshold: conf.get(&keys::SKEWED_PARTITION_THRESHOLD)?,
        })
    }

    /// The size above which a partition of `shuffle` is skewed.
    fn limit(&self, shuffle: &Shuffle) -> u64 {
        let mut sizes = shuffle.sizes().to_vec();
        let middle = (sizes.len() - 1) / 2;
        self.threshold.max((self.factor * *sizes.select_nth_unstable(middle).1 as f64) as u64)
    }

    pub(super) fn is_in(&self, shuffle: &Shuffle) -> bool {
        let limit = self.limit(shuffle);
        self.is_enabled && shuffle.sizes().iter().any(|size| *size > limit)
    }

    /// The tasks for each of `ranges`. `all_sizes` is what both sides have in each partition.
    pub(in crate::execution) fn divide(
        &self,
        skewed: &Shuffle,
        all_sizes: &[u64],
        ranges: Vec<Range<usize>>,
        task_size: u64,
    ) -> Vec<Share> {
        let limit = self.limit(skewed);
        let tasks_of = |range: Range<usize>| {
            let sizes = &skewed.sizes()[range.clone()];
            let own: u64 = sizes.iter().sum();
            let copied = all_sizes[range.clone()].iter().sum::<u64>() - own;
            // No task gets less of its own than it reads of the other side.
            let wanted = if sizes.iter().any(|size| *size > limit) { own / task_size.max(copied) } else { 1 };
            let count = (wanted as usize).min(skewed.maps).max(1);
            (0..count).map(move |index| Share::Partitions(range.clone(), MapShare { index, count }))
        };
        ranges.into_iter().flat_map(tasks_of).collect()
    }
}
