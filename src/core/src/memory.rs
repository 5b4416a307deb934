//! One memory budget for each process, shared by running tasks and stored blocks.
//!
//! Tasks come first: stored blocks go to disk to make room for them. Among tasks, each of N may count on 1/N of the
//! budget, and waits for it if others have borrowed it. Beyond that share a task gets what is free, or is refused.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use firesteel_conf::{ConfError, SparkConf, keys};
use parking_lot::{Condvar, Mutex, MutexGuard};
use sysinfo::System;

use crate::storage::BlockManager;
use crate::{MetricsSystem, TaskError};

/// A task stops waiting if nothing is released for this long. The task that it waits for may be waiting for it.
const MAX_WAIT: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Usage {
    execution: usize,
    storage: usize,
    /// Tasks that are running, including those that wait here.
    tasks: usize,
    waiting: usize,
}

/// Accounts for a process's memory budget.
pub(crate) struct MemoryManager {
    budget: usize,
    usage: Mutex<Usage>,
    released: Condvar,
    blocks: Weak<BlockManager>,
}

impl MemoryManager {
    pub(crate) fn new(budget: u64, blocks: &Arc<BlockManager>, metrics: &MetricsSystem) -> Arc<Self> {
        let manager = Arc::new(Self {
            budget: usize::try_from(budget).unwrap_or(usize::MAX),
            usage: Mutex::default(),
            released: Condvar::new(),
            blocks: Arc::downgrade(blocks),
        });
        let (execution, storage) = (manager.clone(), manager.clone());
        metrics.gauge("memory.budget", move || budget);
        metrics.gauge("memory.execution", move || execution.usage.lock().execution as u64);
        metrics.gauge("memory.storage", move || storage.usage.lock().storage as u64);
        manager
    }

    /// `spark.driver.memory`. If that is unset and the driver runs the tasks itself, 60% of the machine or container.
    pub(crate) fn driver_budget(conf: &SparkConf, is_local: bool) -> Result<u64, ConfError> {
        let configured = conf.get(&keys::DRIVER_MEMORY)?;
        if !is_local || conf.contains(keys::DRIVER_MEMORY.key()) {
            return Ok(configured);
        }
        let mut system = System::new();
        system.refresh_memory();
        let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
        Ok(if total == 0 { configured } else { total / 5 * 3 })
    }

    /// Spills stored blocks until the process is within its budget, or none is left in memory.
    pub(crate) fn enforce_budget(&self) -> Result<(), TaskError> {
        let excess = self.shortfall(&self.usage.lock(), 0);
        self.spill(excess).map(drop)
    }

    fn shortfall(&self, usage: &Usage, wanted: usize) -> usize {
        (usage.execution + usage.storage).saturating_add(wanted).saturating_sub(self.budget)
    }

    /// Returns whether any block was in memory to be spilled.
    fn spill(&self, bytes: usize) -> Result<bool, TaskError> {
        if bytes == 0 {
            return Ok(false);
        }
        self.blocks.upgrade().map_or(Ok(false), |blocks| blocks.spill(bytes))
    }

    fn try_acquire_execution(&self, task: &TaskMemory, bytes: usize) -> bool {
        let mut usage = self.usage.lock();
        loop {
            let shortfall = self.shortfall(&usage, bytes);
            if shortfall == 0 {
                usage.execution += bytes;
                return true;
            }
            if shortfall <= usage.storage {
                let spilled = MutexGuard::unlocked(&mut usage, || self.spill(shortfall));
                let spilled = spilled.inspect_err(|error| tracing::warn!(%error, "cannot spill stored blocks"));
                if spilled.unwrap_or(false) || self.shortfall(&usage, bytes) == 0 {
                    continue;
                }
            }
            let within_share = task.used().saturating_add(bytes) <= self.budget / usage.tasks.max(1);
            let another_task_runs = usage.tasks > usage.waiting + 1;
            if !within_share || !another_task_runs || task.is_interrupted.load(Ordering::Relaxed) {
                return false;
            }
            usage.waiting += 1;
            let waited = self.released.wait_for(&mut usage, MAX_WAIT);
            usage.waiting -= 1;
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

/// Memory that stored data takes up. It is given back on drop.
pub(crate) struct StorageMemory {
    manager: Arc<MemoryManager>,
    bytes: usize,
}

impl StorageMemory {
    pub(crate) fn new(manager: &Arc<MemoryManager>) -> Self {
        Self { manager: manager.clone(), bytes: 0 }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Counts data that exists already, so it cannot fail. Follow it with [`MemoryManager::enforce_budget`].
    pub(crate) fn grow(&mut self, bytes: usize) {
        self.manager.usage.lock().storage += bytes;
        self.bytes += bytes;
    }

    pub(crate) fn free(&mut self) {
        let bytes = std::mem::take(&mut self.bytes);
        self.manager.release(|usage| usage.storage -= bytes);
    }
}

impl Drop for StorageMemory {
    fn drop(&mut self) {
        self.free();
    }
}

/// Counts a task among those that share the budget, for as long as it lives.
pub(crate) struct RunningTask(Arc<MemoryManager>);

impl RunningTask {
    pub(crate) fn new(manager: &Arc<MemoryManager>) -> Self {
        manager.usage.lock().tasks += 1;
        Self(manager.clone())
    }
}

impl Drop for RunningTask {
    fn drop(&mut self) {
        self.0.release(|usage| usage.tasks -= 1);
    }
}

/// A task's execution memory. What is still held when the last clone of its `TaskContext` drops is given back.
pub struct TaskMemory {
    manager: Arc<MemoryManager>,
    used: AtomicUsize,
    is_interrupted: AtomicBool,
}

impl TaskMemory {
    pub(crate) fn new(manager: &Arc<MemoryManager>) -> Self {
        Self { manager: manager.clone(), used: AtomicUsize::new(0), is_interrupted: AtomicBool::new(false) }
    }

    /// Ends the task's wait for memory, now and from now on.
    pub(crate) fn interrupt(&self) {
        self.manager.release(|_| self.is_interrupted.store(true, Ordering::Relaxed));
    }

    /// Takes `bytes` if the budget allows. It may spill stored blocks, and wait for other tasks to give memory back.
    #[must_use]
    pub fn try_acquire(&self, bytes: usize) -> bool {
        let granted = bytes == 0 || self.manager.try_acquire_execution(self, bytes);
        if granted {
            self.used.fetch_add(bytes, Ordering::Relaxed);
        }
        granted
    }

    /// Counts `bytes` that are in use already, even beyond the budget.
    pub fn acquire(&self, bytes: usize) {
        self.manager.usage.lock().execution += bytes;
        self.used.fetch_add(bytes, Ordering::Relaxed);
        if let Err(error) = self.manager.enforce_budget() {
            tracing::warn!(%error, "cannot spill stored blocks");
        }
    }

    /// Gives back `bytes`, or all that the task holds if that is less.
    pub fn release(&self, bytes: usize) {
        let held = self.used.update(Ordering::Relaxed, Ordering::Relaxed, |held| held.saturating_sub(bytes));
        self.manager.release(|usage| usage.execution -= bytes.min(held));
    }

    /// What the task holds.
    pub fn used(&self) -> usize {
        self.used.load(Ordering::Relaxed)
    }

    /// The most that a task can get, which is the whole budget of its process.
    pub fn limit(&self) -> usize {
        self.manager.budget
    }
}

impl Drop for TaskMemory {
    fn drop(&mut self) {
        self.release(usize::MAX);
    }
}
