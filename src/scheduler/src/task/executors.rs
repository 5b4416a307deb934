//! Executors, their hosts and their free slots.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use crate::{ExecutorId, HostId, TaskId, TaskLocation};

#[derive(Debug)]
pub(super) struct Executor {
    pub(super) id: ExecutorId,
    pub(super) host: Option<HostId>,
    /// Oldest first.
    pub(super) running: Vec<TaskId>,
    pub(super) connected: bool,
    /// It is being decommissioned or killed.
    pub(super) leaving: bool,
    /// It, or its host, is excluded from the application.
    pub(super) excluded: bool,
    slots: usize,
    /// Its place in the rotation, while it has a free slot. The lowest is next.
    turn: Option<i64>,
}

impl Executor {
    pub(super) fn is_staying(&self) -> bool {
        self.connected && !self.leaving
    }

    /// Whether it takes tasks, now or when it has room.
    pub(super) fn is_usable(&self) -> bool {
        self.is_staying() && !self.excluded
    }

    /// The executor, and then its host.
    pub(super) fn locations(&self) -> impl Iterator<Item = TaskLocation> + use<> {
        std::iter::once(TaskLocation::Executor(self.id.clone())).chain(self.host.clone().map(TaskLocation::Host))
    }
}

type Rotation = BTreeMap<i64, ExecutorId>;

#[derive(Debug, Default)]
struct Host {
    executors: BTreeSet<ExecutorId>,
    usable: usize,
    rotation: Rotation,
}

/// What has changed for the tasks that prefer a location.
#[derive(Debug)]
pub(super) enum Change {
    /// It has a free slot, and may have had none.
    Opened(TaskLocation),
    /// It has become usable, or ceased to be.
    Toggled(TaskLocation),
}

/// Hands out slots, one from each executor in turn, so that a stage and its output are spread.
#[derive(Debug, Default)]
pub(super) struct Executors {
    all: HashMap<ExecutorId, Executor>,
    hosts: HashMap<HostId, Host>,
    /// Exactly the usable executors that have a free slot.
    rotation: Rotation,
    turns: i64,
    /// Those since the task scheduler last took them.
    pub(super) changes: Vec<Change>,
}

impl Executors {
    pub(super) fn get(&self, id: &ExecutorId) -> Option<&Executor> {
        self.all.get(id)
    }

    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    /// In no order.
    pub(super) fn iter(&self) -> impl Iterator<Item = &Executor> + Clone {
        self.all.values()
    }

    /// Whether they are all on one host.
    pub(super) fn share_a_host(&self) -> bool {
        self.hosts.len() == 1 && self.hosts.values().all(|host| host.executors.len() == self.all.len())
    }

    /// The executors at a location.
    pub(super) fn at(&self, location: &TaskLocation) -> Vec<ExecutorId> {
        match location {
            TaskLocation::Executor(id) => self.all.get(id).map(|_| id.clone()).into_iter().collect(),
            TaskLocation::Host(host) => {
                self.hosts.get(host).into_iter().flat_map(|it| &it.executors).cloned().collect()
            }
        }
    }

    pub(super) fn is_usable(&self, location: &TaskLocation) -> bool {
        match location {
            TaskLocation::Executor(id) => self.all.get(id).is_some_and(Executor::is_usable),
            TaskLocation::Host(host) => self.hosts.get(host).is_some_and(|host| host.usable > 0),
        }
    }

    pub(super) fn has_free_slot(&self) -> bool {
        !self.rotation.is_empty()
    }

    /// Those with a free slot, in turn.
    pub(super) fn free(&self) -> impl Iterator<Item = &Executor> {
        self.rotation.values().map(|id| &self.all[id])
    }

    pub(super) fn free_at(&self, location: &TaskLocation) -> impl Iterator<Item = &Executor> + use<'_> {
        let (executor, host) = match location {
            TaskLocation::Executor(id) => (self.all.get(id).filter(|executor| executor.turn.is_some()), None),
            TaskLocation::Host(host) => (None, self.hosts.get(host)),
        };
        executor.into_iter().chain(host.into_iter().flat_map(|host| host.rotation.values()).map(|id| &self.all[id]))
    }

    pub(super) fn free_slots(&self) -> usize {
        self.free().map(|executor| executor.slots - executor.running.len()).sum()
    }

    pub(super) fn add(&mut self, id: ExecutorId, host: Option<HostId>, slots: usize, excluded: bool) {
        if self.all.contains_key(&id) {
            return;
        }
        if let Some(host) = &host {
            self.hosts.entry(host.clone()).or_default().executors.insert(id.clone());
        }
        let running = Vec::new();
        let executor =
            Executor { id: id.clone(), host, running, connected: false, leaving: false, excluded, slots, turn: None };
        self.all.insert(id.clone(), executor);
        self.update(&id, |executor| executor.connected = true);
    }

    /// Forgets an executor.
    pub(super) fn remove(&mut self, id: &ExecutorId) -> Option<Executor> {
        self.update(id, |executor| executor.connected = false);
        let executor = self.all.remove(id)?;
        if let Some(name) = &executor.host
            && let Some(host) = self.hosts.get_mut(name)
        {
            host.executors.remove(id);
            if host.executors.is_empty() {
                self.hosts.remove(name);
            }
        }
        Some(executor)
    }

    /// Changes an executor, if it is known, and keeps the rest in step. All changes go through here.
    pub(super) fn update<T>(&mut self, id: &ExecutorId, change: impl FnOnce(&mut Executor) -> T) -> Option<T> {
        let executor = self.all.get_mut(id)?;
        let (was_usable, was_running, old_turn) = (executor.is_usable(), executor.running.len(), executor.turn);
        let result = change(executor);
        let (is_usable, running) = (executor.is_usable(), executor.running.len());
        self.turns += 1;
        executor.turn = match old_turn {
            _ if !is_usable || running >= executor.slots => None,
            Some(turn) if running <= was_running => Some(turn),
            // A newcomer has waited longest for a task.
            None if !was_usable => Some(-self.turns),
            _ => Some(self.turns),
        };
        let mut host = executor.host.as_ref().and_then(|host| self.hosts.get_mut(host));
        if executor.turn != old_turn {
            for rotation in std::iter::once(&mut self.rotation).chain(host.as_mut().map(|host| &mut host.rotation)) {
                old_turn.and_then(|turn| rotation.remove(&turn));
                rotation.extend(executor.turn.map(|turn| (turn, id.clone())));
            }
        }
        if old_turn.is_none() && executor.turn.is_some() {
            self.changes.extend(executor.locations().map(Change::Opened));
        }
        if is_usable != was_usable {
            let host_toggled = host.is_some_and(|host| {
                host.usable = host.usable + usize::from(is_usable) - usize::from(was_usable);
                host.usable == usize::from(is_usable)
            });
            self.changes.extend(executor.locations().take(1 + usize::from(host_toggled)).map(Change::Toggled));
        }
        Some(result)
    }
}
