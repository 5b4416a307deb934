//! Containers that forget their oldest rows, and of which a reader can take a copy cheaply.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Index;
use std::sync::Arc;

use super::TaskData;

/// Rows by key. Beyond its limit it forgets those that ended first, and never one that has not ended.
#[derive(Debug)]
pub(super) struct Table<K, V> {
    /// A row is copied if it changes while a reader holds it.
    pub(super) rows: BTreeMap<K, Arc<V>>,
    ended: VecDeque<K>,
    limit: usize,
    /// Whether the rows that have not ended count toward the limit.
    limits_all: bool,
}

impl<K: Ord, V: Clone> Table<K, V> {
    pub(super) fn new(limit: usize) -> Self {
        Self { rows: BTreeMap::new(), ended: VecDeque::new(), limit, limits_all: true }
    }

    pub(super) fn with_ended_limit(limit: usize) -> Self {
        Self { limits_all: false, ..Self::new(limit) }
    }

    pub(super) fn insert(&mut self, key: K, row: V) {
        self.rows.insert(key, Arc::new(row));
        self.trim();
    }

    pub(super) fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        self.rows.get_mut(key).map(Arc::make_mut)
    }

    /// Lets a row be forgotten.
    pub(super) fn end(&mut self, key: K) {
        self.ended.push_back(key);
        self.trim();
    }

    pub(super) fn snapshot(&self) -> Vec<Arc<V>> {
        self.rows.values().cloned().collect()
    }

    fn trim(&mut self) {
        while (if self.limits_all { self.rows.len() } else { self.ended.len() }) > self.limit
            && let Some(oldest) = self.ended.pop_front()
        {
            self.rows.remove(&oldest);
        }
    }
}

const CHUNK_TASKS: usize = 256;

/// The latest tasks, in the order in which they ended. Only the last chunk ever changes, so clones share the rest.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct TaskLog {
    chunks: VecDeque<Arc<Vec<TaskData>>>,
    len: usize,
    limit: usize,
}

impl TaskLog {
    pub(super) fn new(limit: usize) -> Self {
        Self { chunks: VecDeque::new(), len: 0, limit }
    }

    pub(super) fn push(&mut self, task: TaskData) {
        match self.chunks.back_mut().filter(|last| last.len() < CHUNK_TASKS) {
            Some(last) => Arc::make_mut(last).push(task),
            None => self.chunks.push_back(Arc::new(vec![task])),
        }
        self.len += 1;
        if self.len.saturating_sub(self.limit) >= CHUNK_TASKS {
            self.chunks.pop_front();
            self.len -= CHUNK_TASKS;
        }
    }
}

/// The tasks that the store held at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct Tasks {
    pub(super) ended: TaskLog,
    pub(super) running: Vec<TaskData>,
}

/// By position in [`Tasks::iter`].
impl Index<usize> for Tasks {
    type Output = TaskData;

    fn index(&self, position: usize) -> &TaskData {
        let TaskLog { chunks, len, limit } = &self.ended;
        match position + len.saturating_sub(*limit) {
            at if at < *len => &chunks[at / CHUNK_TASKS][at % CHUNK_TASKS],
            at => &self.running[at - len],
        }
    }
}

impl Tasks {
    /// Those that have ended, in that order, and then those that are running.
    pub fn iter(&self) -> impl Iterator<Item = &TaskData> {
        let TaskLog { chunks, len, limit } = &self.ended;
        chunks.iter().flat_map(|chunk| chunk.iter()).skip(len.saturating_sub(*limit)).chain(&self.running)
    }
}
