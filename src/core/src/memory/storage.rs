//! The memory of stored data, and its place in the order of eviction.

use std::sync::{Arc, Weak};

use firesteel_scheduler::RddId;

use super::{MemoryManager, Usage};
use crate::{TaskError, threads};

/// Stored data that can give its memory back.
pub(crate) trait Evict: Send + Sync {
    /// Frees its [`StorageMemory`], unless it cannot be spared just now.
    fn evict(self: Arc<Self>) -> Result<(), TaskError>;
}

/// Cached partitions are evicted last, because a shuffle is seldom read twice. Then the least recently used goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    is_cached: bool,
    used_at: u64,
}

pub(super) struct Victim {
    pub(super) owner: Weak<dyn Evict>,
    pub(super) rdd: Option<RddId>,
    /// Whether some thread is evicting it.
    pub(super) is_busy: bool,
}

/// Eviction encodes the user's rows, and a panic in that must not leave other threads waiting for its end.
pub(super) fn evict(owner: &Weak<dyn Evict>) -> Result<(), TaskError> {
    threads::catch_panic(|| owner.upgrade().map_or(Ok(()), Evict::evict))
        .unwrap_or_else(|message| Err(TaskError::failed(format!("encoding a block panicked: {message}"))))
}

/// Memory that stored data takes up. It is given back on drop.
pub(crate) struct StorageMemory {
    manager: Arc<MemoryManager>,
    owner: Weak<dyn Evict>,
    rdd: Option<RddId>,
    bytes: usize,
    rank: Option<Rank>,
}

impl StorageMemory {
    /// `rdd` is the dataset that `owner` is a cached partition of.
    pub(crate) fn new(manager: &Arc<MemoryManager>, owner: Weak<dyn Evict>, rdd: Option<RddId>) -> Self {
        Self { manager: manager.clone(), owner, rdd, bytes: 0, rank: None }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Counts data that exists already, so it cannot fail. Follow it with [`MemoryManager::enforce_budget`].
    pub(crate) fn grow(&mut self, bytes: usize) {
        let usage = &mut *self.manager.usage.lock();
        self.bytes += bytes;
        usage.storage += bytes;
        if let Some(rdd) = self.rdd {
            usage.cached += bytes;
            *usage.cached_by_rdd.entry(rdd).or_default() += bytes;
        }
        if self.rank.is_none() {
            self.rank = Some(enqueue(usage, Victim { owner: self.owner.clone(), rdd: self.rdd, is_busy: false }));
        }
    }

    /// Makes this the last of its kind to be evicted.
    pub(crate) fn touch(&mut self) {
        let usage = &mut *self.manager.usage.lock();
        if let Some(victim) = self.rank.and_then(|rank| usage.victims.remove(&rank)) {
            self.rank = Some(enqueue(usage, Victim { is_busy: false, ..victim }));
        }
    }

    pub(crate) fn free(&mut self) {
        let Some(rank) = self.rank.take() else { return };
        let bytes = std::mem::take(&mut self.bytes);
        self.manager.release(|usage| {
            usage.victims.remove(&rank);
            usage.storage -= bytes;
            let Some(rdd) = self.rdd else { return };
            usage.cached -= bytes;
            if *usage.cached_by_rdd.entry(rdd).and_modify(|total| *total -= bytes).or_default() == 0 {
                usage.cached_by_rdd.remove(&rdd);
            }
        });
    }
}

impl Drop for StorageMemory {
    fn drop(&mut self) {
        self.free();
    }
}

fn enqueue(usage: &mut Usage, victim: Victim) -> Rank {
    usage.clock += 1;
    let rank = Rank { is_cached: victim.rdd.is_some(), used_at: usage.clock };
    usage.victims.insert(rank, victim);
    rank
}
