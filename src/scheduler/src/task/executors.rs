//! Executors and their free slots.

use std::collections::{HashMap, HashSet, VecDeque};

use crate::{ExecutorId, TaskId};

#[derive(Debug)]
struct Executor {
    slots: usize,
    running: HashSet<TaskId>,
    connected: bool,
}

impl Executor {
    fn has_free_slot(&self) -> bool {
        self.connected && self.running.len() < self.slots
    }
}

/// Hands out slots, one from each executor in turn, so that a stage and its output are spread.
#[derive(Debug, Default)]
pub(super) struct Executors {
    all: HashMap<ExecutorId, Executor>,
    /// Exactly those that have a free slot.
    rotation: VecDeque<ExecutorId>,
}

impl Executors {
    pub(super) fn add(&mut self, id: ExecutorId, slots: usize) {
        if self.all.contains_key(&id) {
            return;
        }
        let executor = Executor { slots, running: HashSet::new(), connected: true };
        if executor.has_free_slot() {
            // It has waited longest for a task.
            self.rotation.push_front(id.clone());
        }
        self.all.insert(id, executor);
    }

    /// Stops handing out an executor's slots. Returns false if it is not known.
    pub(super) fn disconnect(&mut self, id: &ExecutorId) -> bool {
        let Some(executor) = self.all.get_mut(id) else { return false };
        executor.connected = false;
        self.rotation.retain(|other| other != id);
        true
    }

    /// Forgets a disconnected executor, and returns the tasks that it ran, oldest first.
    pub(super) fn remove(&mut self, id: &ExecutorId) -> Vec<TaskId> {
        let mut tasks: Vec<_> = self.all.remove(id).into_iter().flat_map(|executor| executor.running).collect();
        tasks.sort_unstable();
        tasks
    }

    /// Gives `task` a slot, if one is free.
    pub(super) fn occupy(&mut self, task: TaskId) -> Option<ExecutorId> {
        let id = self.rotation.pop_front()?;
        let executor = self.all.get_mut(&id).expect("an executor leaves the rotation before it is removed");
        executor.running.insert(task);
        if executor.has_free_slot() {
            self.rotation.push_back(id.clone());
        }
        Some(id)
    }

    pub(super) fn vacate(&mut self, id: &ExecutorId, task: TaskId) {
        let Some(executor) = self.all.get_mut(id) else { return };
        let was_in_rotation = executor.has_free_slot();
        executor.running.remove(&task);
        if executor.has_free_slot() && !was_in_rotation {
            self.rotation.push_back(id.clone());
        }
    }

    pub(super) fn free_slots(&self) -> usize {
        self.rotation.iter().map(|id| &self.all[id]).map(|executor| executor.slots - executor.running.len()).sum()
    }
}
