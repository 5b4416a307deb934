//! Works out where the tasks of a stage would rather run.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashSet;

use crate::cache::CacheLocations;
use crate::locality::Preference;
use crate::{Dependency, ExecutorId, Lineage, MapOutputRegistry, Partitions, Shuffle, TaskLocation};

/// Adding sizes up takes maps times reducers, so it is done only below this many of each.
const MAX_SHUFFLE_WIDTH: usize = 1000;
/// A task prefers the executors that hold at least one in this many of the bytes that it fetches.
const ONE_IN: u64 = 5;

/// Pairs of a task's position in its set, and a partition of some dataset that it reads.
type Reads = Rc<[(usize, usize)]>;

/// The preference of each task, or nothing if none has any.
///
/// It is the first of these that is not empty: the holders of its cached block, its dataset's own locations, the
/// same for each narrow ancestor in turn, and, given `outputs`, the holders of much of its shuffle input.
pub(super) fn find(
    lineage: &Arc<Lineage>,
    partitions: &[usize],
    cache: &CacheLocations,
    outputs: Option<&MapOutputRegistry>,
) -> Vec<Preference> {
    let mut found = Found { num_tasks: partitions.len(), preferences: Vec::new() };
    let mut shuffles = Vec::new();
    let mut seen = HashSet::default();
    let mut stack = vec![(lineage, partitions.iter().copied().enumerate().collect::<Reads>())];
    while let Some((dataset, reads)) = stack.pop() {
        let cached = dataset.cache.filter(|&rdd| cache.has_any_of(rdd));
        if cached.is_some() || !dataset.locations.is_empty() {
            for &(task, partition) in reads.iter() {
                let holders = cached.map_or(&[][..], |rdd| cache.holders(rdd, partition));
                found.offer(task, holders.iter().cloned().map(TaskLocation::Executor), true);
                found.offer(task, dataset.locations.get(partition).into_iter().flatten().cloned(), true);
            }
        }
        // Paths that meet again could double at each step, so only the first is followed further.
        if !seen.insert(Arc::as_ptr(dataset)) {
            continue;
        }
        for dependency in dataset.dependencies.iter().rev() {
            match dependency {
                Dependency::Narrow(parent, partitions) => stack.push((parent, follow(&reads, partitions))),
                Dependency::Shuffle(shuffle, partitions) => shuffles.push((&**shuffle, follow(&reads, partitions))),
            }
        }
    }
    if let Some(outputs) = outputs {
        prefer_large_input(&shuffles, outputs, &mut found);
    }
    found.preferences
}

struct Found {
    num_tasks: usize,
    preferences: Vec<Preference>,
}

impl Found {
    /// Gives a task `locations`, unless it has some.
    fn offer(&mut self, task: usize, locations: impl Iterator<Item = TaskLocation>, worth_waiting: bool) {
        if self.preferences.get(task).is_some_and(|preference| !preference.locations.is_empty()) {
            return;
        }
        let locations: Vec<_> = locations.collect();
        if !locations.is_empty() {
            self.preferences.resize_with(self.num_tasks, Preference::default);
            self.preferences[task] = Preference { locations, worth_waiting };
        }
    }
}

fn follow(reads: &Reads, partitions: &Partitions) -> Reads {
    if matches!(partitions, Partitions::Same) {
        return reads.clone();
    }
    reads.iter().flat_map(|&(task, child)| partitions.read_by(child).map(move |parent| (task, parent))).collect()
}

/// No task waits for these places. A job starts on its first executor, which may so get all of an early stage's
/// output, and to fetch that costs far less than to leave the others idle.
fn prefer_large_input(shuffles: &[(&Shuffle, Reads)], outputs: &MapOutputRegistry, found: &mut Found) {
    let is_small =
        |(shuffle, reads): &(&Shuffle, Reads)| shuffle.input.num_partitions.max(reads.len()) < MAX_SHUFFLE_WIDTH;
    if shuffles.is_empty() || found.num_tasks >= MAX_SHUFFLE_WIDTH || !shuffles.iter().all(is_small) {
        return;
    }
    let mut held = BTreeMap::<&ExecutorId, Vec<u64>>::new();
    for (shuffle, reads) in shuffles.iter().filter(|(_, reads)| !reads.is_empty()) {
        for status in outputs.present(shuffle.id) {
            let bytes = held.entry(&status.executor).or_insert_with(|| vec![0; found.num_tasks]);
            for &(task, reducer) in reads.iter() {
                bytes[task] += status.sizes.bytes.get(reducer).unwrap_or(&0);
            }
        }
    }
    for task in 0..found.num_tasks {
        let least = held.values().map(|bytes| bytes[task]).sum::<u64>().div_ceil(ONE_IN).max(1);
        let large = held.iter().filter(|(_, bytes)| bytes[task] >= least);
        found.offer(task, large.map(|(&executor, _)| TaskLocation::Executor(executor.clone())), false);
    }
}
