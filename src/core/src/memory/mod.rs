//! One memory budget for each process, shared by running tasks and stored blocks.
//!
//! Tasks come first: stored blocks are evicted for them, except for cached ones within `spark.memory.storageFraction`.
//! Among tasks, each of N may count on 1/N of the rest, and waits for it if others have borrowed it. Beyond that share
//! a task gets what is free and nobody waits for, or is refused.

mod storage;
mod task;
mod watchdog;

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::sync::Arc;
use std::time::Duration;

use firesteel_conf::{ConfError, SparkConf, keys};
use firesteel_scheduler::RddId;
use parking_lot::{Condvar, Mutex, MutexGuard};
use sysinfo::System;

pub(crate) use self::storage::{Evict, StorageMemory};
use self::storage::{Rank, Victim};
pub(crate) use self::task::RunningTask;
pub use self::task::TaskMemory;
pub(crate) use self::watchdog::Watchdog;
use crate::{MetricsSystem, TaskError, conf};

/// A task stops waiting if nothing is released for this long. The task that it waits for may be waiting for it.
const MAX_WAIT: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Usage {
    execution: usize,
    storage: usize,
    /// The part of `storage` that is cached partitions, in all and by dataset.
    cached: usize,
    cached_by_rdd: HashMap<RddId, usize>,
    /// What can be evicted, in the order in which it is.
    victims: BTreeMap<Rank, Victim>,
    clock: u64,
    /// Evictions that are under way.
    evicting: usize,
    /// How many tasks can run at once.
    slots: usize,
    /// Tasks that are running, including those that wait here.
    tasks: usize,
    waiting: usize,
    /// What those wait for.
    awaited: usize,
}

/// Who wants room, which decides what may be evicted for it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Claimant {
    Task,
    /// A dataset never evicts itself: a scan of one that is too large would find none of it.
    Cache(RddId),
    /// Memory that is in use already. Anything goes, and a part is better than nothing.
    Overdraft,
}

/// Accounts for a process's memory budget.
pub(crate) struct MemoryManager {
    budget: usize,
    /// Cached partitions that tasks cannot evict.
    storage_region: usize,
    usage: Mutex<Usage>,
    released: Condvar,
}

impl MemoryManager {
    /// The budget is `spark.memory.fraction` of `memory`. The rest is for what nobody counts.
    pub(crate) fn new(conf: &SparkConf, memory: u64, metrics: &MetricsSystem) -> Result<Arc<Self>, ConfError> {
        let budget = (memory as f64 * conf.get(&conf::MEMORY_FRACTION)?) as usize;
        let storage_region = (budget as f64 * conf.get(&conf::STORAGE_FRACTION)?) as usize;
        let manager = Arc::new(Self { budget, storage_region, usage: Mutex::default(), released: Condvar::new() });
        let gauge = |name, read: fn(&Usage) -> usize| {
            let manager = manager.clone();
            metrics.gauge(name, move || read(&manager.usage.lock()) as u64);
        };
        metrics.gauge("memory.budget", move || budget as u64);
        gauge("memory.execution", |usage| usage.execution);
        gauge("memory.storage", |usage| usage.storage);
        gauge("memory.cached", |usage| usage.cached);
        Ok(manager)
    }

    /// `spark.driver.memory`. If that is unset and the driver runs the tasks itself, the machine's or container's.
    pub(crate) fn driver_memory(conf: &SparkConf, is_local: bool) -> Result<u64, ConfError> {
        let configured = conf.get(&keys::DRIVER_MEMORY)?;
        if !is_local || conf.contains(keys::DRIVER_MEMORY.key()) {
            return Ok(configured);
        }
        let (machine, container) = available_memory();
        Ok(Some(container.unwrap_or(machine)).filter(|&bytes| bytes > 0).unwrap_or(configured))
    }

    pub(crate) fn budget(&self) -> usize {
        self.budget
    }

    pub(crate) fn set_slots(&self, slots: usize) {
        self.usage.lock().slots = slots;
    }

    /// The budget of one task slot.
    pub(crate) fn slot_share(&self) -> usize {
        let usage = self.usage.lock();
        self.execution_region(&usage) / usage.slots.max(1)
    }

    /// Evicts stored blocks until the process is within its budget, or none is left in memory.
    pub(crate) fn enforce_budget(&self) -> Result<(), TaskError> {
        self.make_room(&mut self.usage.lock(), self.budget, Claimant::Overdraft).map(drop)
    }

    /// Evicts other blocks for those of `rdd`, if that brings the process within its budget. Returns whether it is.
    pub(crate) fn make_room_for(&self, rdd: RddId) -> Result<bool, TaskError> {
        self.make_room(&mut self.usage.lock(), self.budget, Claimant::Cache(rdd))
    }

    /// Evicts `bytes` of stored blocks, or as many as there are.
    fn shed(&self, bytes: usize) -> Result<(), TaskError> {
        let mut usage = self.usage.lock();
        let target = (usage.execution + usage.storage).saturating_sub(bytes);
        self.make_room(&mut usage, target, Claimant::Overdraft).map(drop)
    }

    fn execution_region(&self, usage: &Usage) -> usize {
        self.budget - usage.cached.min(self.storage_region)
    }

    /// Evicts until at most `target` bytes are in use, and returns whether that is so.
    fn make_room(&self, usage: &mut MutexGuard<Usage>, target: usize, claimant: Claimant) -> Result<bool, TaskError> {
        // Victims up to here could not be evicted.
        let mut tried = Bound::Unbounded;
        while usage.execution + usage.storage > target {
            let spared = match claimant {
                Claimant::Task => Some(usage.cached.min(self.storage_region)),
                Claimant::Cache(rdd) => Some(usage.cached_by_rdd.get(&rdd).copied().unwrap_or(0)),
                Claimant::Overdraft => None,
            };
            if spared.is_some_and(|spared| usage.execution + spared > target) {
                return Ok(false);
            }
            let spares_cache = claimant == Claimant::Task && usage.cached <= self.storage_region;
            let is_eligible = |victim: &Victim| {
                !victim.is_busy && victim.rdd.is_none_or(|rdd| !spares_cache && claimant != Claimant::Cache(rdd))
            };
            let next = usage.victims.range_mut((tried, Bound::Unbounded)).find(|(_, victim)| is_eligible(victim));
            let Some((&rank, victim)) = next else {
                if usage.evicting == 0 {
                    return Ok(false);
                }
                self.released.wait(usage);
                continue;
            };
            // Meanwhile other threads evict other blocks.
            victim.is_busy = true;
            let owner = victim.owner.clone();
            usage.evicting += 1;
            let outcome = MutexGuard::unlocked(usage, || storage::evict(&owner));
            usage.evicting -= 1;
            self.released.notify_all();
            tried = usage.victims.get_mut(&rank).map_or(Bound::Unbounded, |victim| {
                victim.is_busy = false;
                Bound::Excluded(rank)
            });
            outcome?;
        }
        Ok(true)
    }

    fn try_acquire_execution(&self, task: &TaskMemory, bytes: usize) -> bool {
        let Some(target) = self.budget.checked_sub(bytes) else { return false };
        let mut usage = self.usage.lock();
        loop {
            let within_share = task.used().saturating_add(bytes) <= self.execution_region(&usage) / usage.tasks.max(1);
            // A borrower that could take back what it has just spilled would starve those that wait for it.
            if !within_share && usage.waiting > 0 && usage.execution.saturating_add(usage.awaited) > target {
                return false;
            }
            match self.make_room(&mut usage, target, Claimant::Task) {
                Ok(true) => {
                    usage.execution += bytes;
                    return true;
                }
                Ok(false) => {}
                Err(error) => tracing::warn!(%error, "cannot spill stored blocks"),
            }
            let another_task_runs = usage.tasks > usage.waiting + 1;
            if !within_share || !another_task_runs || task.is_interrupted() {
                return false;
            }
            (usage.waiting, usage.awaited) = (usage.waiting + 1, usage.awaited + bytes);
            let waited = self.released.wait_for(&mut usage, MAX_WAIT);
            (usage.waiting, usage.awaited) = (usage.waiting - 1, usage.awaited - bytes);
            if waited.timed_out() {
                return false;
            }
        }
    }

    fn release(&self, change: impl FnOnce(&mut Usage)) {
        change(&mut self.usage.lock());
        self.released.notify_all();
    }
}

/// The machine's memory, and the container's limit if that is less.
fn available_memory() -> (u64, Option<u64>) {
    let mut system = System::new();
    system.refresh_memory();
    let machine = system.total_memory();
    (machine, system.cgroup_limits().map(|limits| limits.total_memory).filter(|&limit| limit < machine))
}
