//! Where each shuffle's map output is, and how large it is.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::{ExecutorId, FetchFailure, ShuffleId, TaskId};

/// How much one map task wrote for each reducer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MapSizes {
    pub bytes: Vec<u64>,
    pub rows: Vec<u64>,
}

/// The output of one map task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MapStatus {
    pub executor: ExecutorId,
    /// The attempt that wrote it. Blocks are named by this, so that attempts are never mixed.
    pub task: TaskId,
    pub sizes: MapSizes,
}

/// How much all the map tasks of a shuffle wrote for each reducer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MapOutputStatistics {
    pub bytes_by_partition: Vec<u64>,
    pub rows_by_partition: Vec<u64>,
}

/// The driver's record of map output. The scheduler writes it and the `MapOutputTracker` serves it.
#[derive(Debug, Default)]
pub struct MapOutputRegistry {
    shuffles: HashMap<ShuffleId, ShuffleOutputs>,
    /// What each executor holds, as writers and map indices, so that its loss looks at no other output. None is empty.
    held: HashMap<ExecutorId, BTreeMap<ShuffleId, Vec<(TaskId, usize)>>>,
    epoch: u64,
}

#[derive(Debug)]
struct ShuffleOutputs {
    num_reducers: usize,
    maps: Vec<Option<Arc<MapStatus>>>,
    missing: usize,
    /// Which map tasks have ever had output.
    was_computed: Vec<bool>,
    /// The last executor to take some of the output with it.
    lost_with: Option<ExecutorId>,
}

/// What came of offering the registry a map task's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Registered {
    First,
    /// It replaces output that was lost.
    Again,
}

impl MapOutputRegistry {
    /// A registry with no shuffles.
    pub fn new() -> Self {
        Self::default()
    }

    /// A counter that rises whenever output is lost. Within one epoch, a list that
    /// [`Self::statuses`] gave stays right, so it may be cached.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// All of a shuffle's output, in map order. If any is missing, the error is the one that the
    /// reading task must fail with.
    pub fn statuses(&self, shuffle: ShuffleId) -> Result<Vec<Arc<MapStatus>>, FetchFailure> {
        let failure = |message| FetchFailure { shuffle, executor: None, message };
        let outputs = self.shuffles.get(&shuffle).ok_or_else(|| failure("the shuffle is not known".to_owned()))?;
        let status = |(index, map): (usize, &Option<_>)| {
            map.clone().ok_or_else(|| failure(format!("the output of map task {index} was lost")))
        };
        outputs.maps.iter().enumerate().map(status).collect()
    }

    /// Whether every map task of a shuffle has output.
    pub fn is_available(&self, shuffle: ShuffleId) -> bool {
        self.shuffles.get(&shuffle).is_some_and(|outputs| outputs.missing == 0)
    }

    /// The sizes of a shuffle's partitions, if it is available.
    pub fn statistics(&self, shuffle: ShuffleId) -> Option<MapOutputStatistics> {
        let outputs = self.shuffles.get(&shuffle).filter(|outputs| outputs.missing == 0)?;
        let sum = |sizes: fn(&MapSizes) -> &[u64]| {
            let mut totals = vec![0; outputs.num_reducers];
            for status in outputs.maps.iter().flatten() {
                totals.iter_mut().zip(sizes(&status.sizes)).for_each(|(total, size)| *total += size);
            }
            totals
        };
        Some(MapOutputStatistics {
            bytes_by_partition: sum(|sizes| &sizes.bytes),
            rows_by_partition: sum(|sizes| &sizes.rows),
        })
    }

    /// How many shuffles are registered.
    pub fn num_shuffles(&self) -> usize {
        self.shuffles.len()
    }

    /// The shuffles of which `executor` holds some output.
    pub fn shuffles_on(&self, executor: &ExecutorId) -> impl Iterator<Item = ShuffleId> + use<'_> {
        self.held.get(executor).into_iter().flat_map(BTreeMap::keys).copied()
    }

    /// The output that a shuffle has, in map order.
    pub(crate) fn present(&self, shuffle: ShuffleId) -> impl Iterator<Item = &Arc<MapStatus>> {
        self.shuffles.get(&shuffle).into_iter().flat_map(|outputs| outputs.maps.iter().flatten())
    }

    pub(crate) fn lost_with(&self, shuffle: ShuffleId) -> Option<&ExecutorId> {
        self.shuffles.get(&shuffle)?.lost_with.as_ref()
    }

    pub(crate) fn register_shuffle(&mut self, shuffle: ShuffleId, num_maps: usize, num_reducers: usize) {
        self.shuffles.entry(shuffle).or_insert_with(|| ShuffleOutputs {
            num_reducers,
            maps: vec![None; num_maps],
            missing: num_maps,
            was_computed: vec![false; num_maps],
            lost_with: None,
        });
    }

    pub(crate) fn unregister_shuffle(&mut self, shuffle: ShuffleId) {
        self.clear(shuffle);
        self.shuffles.remove(&shuffle);
    }

    /// Records `status`, unless that map task has output already: readers may have seen the first, so it stays.
    pub(crate) fn register_output(
        &mut self,
        shuffle: ShuffleId,
        map_index: usize,
        status: MapStatus,
    ) -> Option<Registered> {
        let outputs = self.shuffles.get_mut(&shuffle)?;
        let map = outputs.maps.get_mut(map_index).filter(|map| map.is_none())?;
        self.held
            .entry(status.executor.clone())
            .or_default()
            .entry(shuffle)
            .or_default()
            .push((status.task, map_index));
        *map = Some(Arc::new(status));
        outputs.missing -= 1;
        Some(if std::mem::replace(&mut outputs.was_computed[map_index], true) {
            Registered::Again
        } else {
            Registered::First
        })
    }

    /// Moves what `task` wrote, and begins a new epoch. Returns false if it is not registered on `from`.
    pub(crate) fn migrate(&mut self, shuffle: ShuffleId, task: TaskId, from: &ExecutorId, to: &ExecutorId) -> bool {
        let take = |held: &mut Vec<(TaskId, usize)>| held.extract_if(.., |(writer, _)| *writer == task).next();
        let Some((_, map_index)) = self.change_held(from, shuffle, take).flatten() else { return false };
        self.held.entry(to.clone()).or_default().entry(shuffle).or_default().push((task, map_index));
        if let Some(status) = self.shuffles.get_mut(&shuffle).and_then(|outputs| outputs.maps[map_index].as_mut()) {
            Arc::make_mut(status).executor = to.clone();
        }
        self.epoch += 1;
        true
    }

    pub(crate) fn missing_maps(&self, shuffle: ShuffleId) -> Vec<usize> {
        let maps = self.shuffles.get(&shuffle).map_or(&[][..], |outputs| &outputs.maps);
        (0..maps.len()).filter(|&index| maps[index].is_none()).collect()
    }

    /// Drops all that `executor` holds, and begins a new epoch.
    pub(crate) fn remove_outputs_on(&mut self, executor: &ExecutorId) {
        for (shuffle, lost) in self.held.remove(executor).unwrap_or_default() {
            let Some(outputs) = self.shuffles.get_mut(&shuffle) else { continue };
            outputs.missing += lost.len();
            outputs.lost_with = Some(executor.clone());
            lost.into_iter().for_each(|(_, map_index)| outputs.maps[map_index] = None);
        }
        self.epoch += 1;
    }

    /// Drops all of a shuffle's output, and begins a new epoch if it had any.
    pub(crate) fn remove_outputs_of(&mut self, shuffle: ShuffleId) {
        self.epoch += u64::from(self.clear(shuffle));
    }

    /// Returns whether the shuffle had any output.
    fn clear(&mut self, shuffle: ShuffleId) -> bool {
        let Some(outputs) = self.shuffles.get_mut(&shuffle) else { return false };
        outputs.missing = outputs.maps.len();
        let removed: Vec<_> = outputs.maps.iter_mut().filter_map(Option::take).collect();
        for status in &removed {
            self.change_held(&status.executor, shuffle, Vec::clear);
        }
        !removed.is_empty()
    }

    /// Changes what an executor holds of a shuffle, if it holds any, and leaves no empty entry.
    fn change_held<T>(
        &mut self,
        executor: &ExecutorId,
        shuffle: ShuffleId,
        change: impl FnOnce(&mut Vec<(TaskId, usize)>) -> T,
    ) -> Option<T> {
        let shuffles = self.held.get_mut(executor)?;
        let maps = shuffles.get_mut(&shuffle)?;
        let result = change(maps);
        if maps.is_empty() {
            shuffles.remove(&shuffle);
        }
        if shuffles.is_empty() {
            self.held.remove(executor);
        }
        Some(result)
    }
}
