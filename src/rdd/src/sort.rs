//! Sorting: a shuffle into ranges of keys, and then a sort of each that spills.

use firesteel_core::{Chunk, TaskContext, TaskError};

use crate::chunks::{self, Stream};
use crate::closure::captures_nothing;
use crate::spill::{Reservation, Runs};
use crate::{Data, Partitioner, RangePartitioner, Rdd, Result, Stateless};

impl<T: Data> Rdd<T> {
    /// The rows in ascending order of `key`. Wrap that in [`std::cmp::Reverse`] to descend. See [`Rdd::sort_by_key`].
    pub fn sort_by<K: Data + Ord>(&self, key: impl Fn(&T) -> K + Stateless) -> Result<Self> {
        captures_nothing(key);
        Ok(self.key_by(key).shuffling_like(self).sort_by_key()?.values())
    }
}

impl<K: Data + Ord, V: Data> Rdd<(K, V)> {
    /// The rows in ascending order of their keys, within and across partitions. Equal keys keep their order.
    ///
    /// It runs a job, to sample the keys for a [`RangePartitioner`].
    pub fn sort_by_key(&self) -> Result<Self> {
        let ranges = RangePartitioner::new(self.num_shuffle_partitions(self.node.partitions), self)?;
        Ok(self.repartition_and_sort_within_partitions(ranges))
    }

    /// [`Self::partition_by`], with each partition in ascending order of its keys. Equal keys keep their order.
    #[must_use]
    pub fn repartition_and_sort_within_partitions(&self, partitioner: impl Partitioner<K>) -> Self {
        let sorted = self.partition_by(partitioner).child("sort", (), |(), input, step| sort(input, &step.task));
        sorted.keeping_keys().rdd()
    }
}

fn sort<K: Data + Ord, V: Data>(input: Stream<(K, V)>, task: &TaskContext) -> Result<Stream<(K, V)>, TaskError> {
    let by_key = |a: &(K, V), b: &(K, V)| a.0.cmp(&b.0);
    let sorted = |chunks: Vec<Vec<(K, V)>>, memory: Reservation| {
        let mut rows = Vec::with_capacity(chunks.iter().map(Vec::len).sum());
        chunks.into_iter().for_each(|chunk| rows.extend(chunk));
        rows.sort_by(by_key);
        memory.held_by(rows.into_iter())
    };
    let mut runs = Runs::new(task);
    let (mut held, mut bytes, mut memory) = (Vec::new(), 0, Reservation::new(task));
    for chunk in input {
        let chunk = chunk?;
        // Each row is copied once, to bring the chunks together and then as scratch for the sort.
        bytes += chunk.memory_size() + size_of_val(&*chunk);
        held.push(chunk);
        if !memory.fit(bytes) {
            runs.write(sorted(held, memory))?;
            (held, bytes, memory) = (Vec::new(), 0, Reservation::new(task));
        }
    }
    if runs.is_empty() {
        return Ok(chunks::chunked(sorted(held, memory)));
    }
    runs.write(sorted(held, memory))?;
    chunks::catch(|| chunks::chunked(runs.merge(by_key)))
}
