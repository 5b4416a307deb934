//! A task's part of the budget.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::MemoryManager;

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
    peak: AtomicUsize,
    is_interrupted: AtomicBool,
}

impl TaskMemory {
    pub(crate) fn new(manager: &Arc<MemoryManager>) -> Self {
        let (used, peak, is_interrupted) = Default::default();
        Self { manager: manager.clone(), used, peak, is_interrupted }
    }

    /// Ends the task's wait for memory, now and from now on.
    pub(crate) fn interrupt(&self) {
        self.manager.release(|_| self.is_interrupted.store(true, Ordering::Relaxed));
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Ordering::Relaxed)
    }

    /// Takes `bytes` if the budget allows. It may spill stored blocks, and wait for other tasks to give memory back.
    #[must_use]
    pub fn try_acquire(&self, bytes: usize) -> bool {
        let granted = bytes == 0 || self.manager.try_acquire_execution(self, bytes);
        if granted {
            self.grow(bytes);
        }
        granted
    }

    /// Counts `bytes` that are in use already, even beyond the budget.
    pub fn acquire(&self, bytes: usize) {
        self.manager.usage.lock().execution += bytes;
        self.grow(bytes);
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

    /// The most that it has held.
    pub(crate) fn peak(&self) -> usize {
        self.peak.load(Ordering::Relaxed)
    }

    fn grow(&self, bytes: usize) {
        self.peak.fetch_max(self.used.fetch_add(bytes, Ordering::Relaxed) + bytes, Ordering::Relaxed);
    }

    /// What the task can count on even if every slot of its process is busy.
    pub fn share(&self) -> usize {
        self.manager.slot_share()
    }

    /// The most that a task can get, which is the whole budget of its process.
    pub fn limit(&self) -> usize {
        self.manager.budget
    }
}

impl Drop for TaskMemory {
    fn drop(&mut self) {
        if self.used() > 0 {
            self.release(usize::MAX);
        }
    }
}
