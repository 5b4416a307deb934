//! Which executors hold the partitions of persisted datasets.

use foldhash::{HashMap, HashSet};

use crate::{ExecutorId, Lineage, RddId};

/// The scheduler's view of the cache. It may lag: a task that finds no block computes the partition.
#[derive(Debug, Default)]
pub(crate) struct CacheLocations {
    /// No list, and no map, is empty.
    holders: HashMap<RddId, HashMap<usize, Vec<ExecutorId>>>,
    blocks: HashMap<ExecutorId, HashSet<(RddId, usize)>>,
}

impl CacheLocations {
    pub(crate) fn holders(&self, rdd: RddId, partition: usize) -> &[ExecutorId] {
        self.holders.get(&rdd).and_then(|partitions| partitions.get(&partition)).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn has_any_of(&self, rdd: RddId) -> bool {
        self.holders.contains_key(&rdd)
    }

    pub(crate) fn has_all_of(&self, dataset: &Lineage) -> bool {
        let cached = dataset.cache.and_then(|rdd| self.holders.get(&rdd));
        cached.is_some_and(|partitions| partitions.len() >= dataset.num_partitions)
    }

    pub(crate) fn has_any_on(&self, executor: &ExecutorId) -> bool {
        self.blocks.get(executor).is_some_and(|blocks| !blocks.is_empty())
    }

    pub(crate) fn add(&mut self, rdd: RddId, partition: usize, executor: ExecutorId) {
        if self.blocks.entry(executor.clone()).or_default().insert((rdd, partition)) {
            self.holders.entry(rdd).or_default().entry(partition).or_default().push(executor);
        }
    }

    pub(crate) fn remove(&mut self, rdd: RddId, partition: usize, executor: &ExecutorId) {
        if self.blocks.get_mut(executor).is_some_and(|blocks| blocks.remove(&(rdd, partition))) {
            self.remove_holder(rdd, partition, executor);
        }
    }

    pub(crate) fn remove_executor(&mut self, executor: &ExecutorId) {
        for (rdd, partition) in self.blocks.remove(executor).unwrap_or_default() {
            self.remove_holder(rdd, partition, executor);
        }
    }

    pub(crate) fn remove_rdd(&mut self, rdd: RddId) {
        for (partition, holders) in self.holders.remove(&rdd).unwrap_or_default() {
            for executor in holders {
                self.blocks.entry(executor).or_default().remove(&(rdd, partition));
            }
        }
    }

    fn remove_holder(&mut self, rdd: RddId, partition: usize, executor: &ExecutorId) {
        let partitions = self.holders.entry(rdd).or_default();
        let holders = partitions.entry(partition).or_default();
        holders.retain(|holder| holder != executor);
        if holders.is_empty() {
            partitions.remove(&partition);
        }
        if partitions.is_empty() {
            self.holders.remove(&rdd);
        }
    }
}
