//! Where each shuffle's map output is, and how large it is.

use std::collections::HashMap;
use std::sync::Arc;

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
    epoch: u64,
}

#[derive(Debug)]
struct ShuffleOutputs {
    num_reducers: usize,
    maps: Vec<Option<Arc<MapStatus>>>,
    missing: usize,
}

impl ShuffleOutputs {
    fn remove_where(&mut self, is_lost: impl Fn(&MapStatus) -> bool) {
        for map in &mut self.maps {
            self.missing += usize::from(map.take_if(|status| is_lost(status)).is_some());
        }
    }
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

    pub(crate) fn register_shuffle(&mut self, shuffle: ShuffleId, num_maps: usize, num_reducers: usize) {
        self.shuffles.entry(shuffle).or_insert_with(|| ShuffleOutputs {
            num_reducers,
            maps: vec![None; num_maps],
            missing: num_maps,
        });
    }

    pub(crate) fn unregister_shuffle(&mut self, shuffle: ShuffleId) {
        self.shuffles.remove(&shuffle);
    }

    /// Records `status` and returns true, unless that map task has output already: readers may have
    /// seen the first, so it stays.
    pub(crate) fn register_output(&mut self, shuffle: ShuffleId, map_index: usize, status: MapStatus) -> bool {
        let Some(outputs) = self.shuffles.get_mut(&shuffle) else { return false };
        let Some(map @ None) = outputs.maps.get_mut(map_index) else { return false };
        *map = Some(Arc::new(status));
        outputs.missing -= 1;
        true
    }

    pub(crate) fn missing_maps(&self, shuffle: ShuffleId) -> Vec<usize> {
        let maps = self.shuffles.get(&shuffle).map_or(&[][..], |outputs| &outputs.maps);
        (0..maps.len()).filter(|&index| maps[index].is_none()).collect()
    }

    /// Drops all that `executor` holds, and begins a new epoch.
    pub(crate) fn remove_outputs_on(&mut self, executor: &ExecutorId) {
        for outputs in self.shuffles.values_mut() {
            outputs.remove_where(|status| status.executor == *executor);
        }
        self.epoch += 1;
    }

    /// Drops all of a shuffle's output, and begins a new epoch if it had any.
    pub(crate) fn remove_outputs_of(&mut self, shuffle: ShuffleId) {
        if let Some(outputs) = self.shuffles.get_mut(&shuffle).filter(|outputs| outputs.missing < outputs.maps.len()) {
            outputs.remove_where(|_| true);
            self.epoch += 1;
        }
    }
}
