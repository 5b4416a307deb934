//! Moves rows to the partitions of their keys, and chooses those partitions.

use std::marker::PhantomData;
use std::sync::Arc;

use firesteel_core::conf::DEFAULT_PARALLELISM;
use firesteel_core::{Chunk, Determinism, ShuffleHandle, ShuffleWriter, TaskContext, TaskError};
use serde::{Deserialize, Serialize};

use crate::chunks::Stream;
use crate::closure::Closure;
use crate::error::fatal;
use crate::node::Node;
use crate::partitioner::Partitioning;
use crate::spill::Reservation;
use crate::stage::{Stage, Step, foreign};
use crate::{Data, Error, HashPartitioner, Key, Partitioner, Rdd, Result};

/// A map task gathers about so many bytes for each partition before it hands them over.
const BYTES_PER_PARTITION: usize = 64 << 10;

/// An existing partitioner is not used if the other side has so many times more partitions, as in Spark.
const MAX_PARTITION_RATIO: usize = 10;

/// What the user has asked of a dataset's next shuffle.
#[derive(Clone)]
pub(crate) enum Wanted {
    Partitions(usize),
    Partitioner(Partitioning),
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct ByKey<K, V> {
    partitions: usize,
    load: Closure<()>,
    row: PhantomData<fn(K, V)>,
}

impl<K: Data, V: Data> firesteel_core::Partitioner<Vec<(K, V)>> for ByKey<K, V> {
    fn num_partitions(&self) -> usize {
        self.partitions
    }

    fn write(
        &self,
        input: Stream<(K, V)>,
        out: &mut ShuffleWriter<Vec<(K, V)>>,
        task: &TaskContext,
    ) -> Result<(), TaskError> {
        let route = Partitioning::load::<K>(&self.load, task)?;
        let mut buckets: Vec<Vec<(K, V)>> = vec![Vec::new(); self.partitions];
        let (mut memory, mut held) = (Reservation::new(task), 0);
        let mut flush = |buckets: &mut [Vec<_>]| {
            buckets.iter_mut().enumerate().filter(|(_, rows)| !rows.is_empty()).try_for_each(|(partition, rows)| {
                let mut rows = std::mem::take(rows);
                rows.shrink_to_fit();
                out.push(partition, rows)
            })
        };
        for chunk in input {
            let chunk = chunk?;
            held += chunk.memory_size();
            for row in chunk {
                let partition = route(&row.0);
                buckets.get_mut(partition).ok_or_else(|| out_of_bounds(partition, self.partitions))?.push(row);
            }
            // A growing bucket may have room for twice its rows.
            if held >= self.partitions * BYTES_PER_PARTITION || !memory.fit(2 * held) {
                flush(&mut buckets)?;
                held = 0;
            }
        }
        flush(&mut buckets)
    }
}

pub(crate) fn out_of_bounds(partition: usize, partitions: usize) -> TaskError {
    fatal(format!("the partitioner chose partition {partition}, and has only {partitions}"))
}

impl<T: Data> Rdd<T> {
    /// The same dataset, whose next operation, if it shuffles, makes so many partitions.
    ///
    /// ```ignore
    /// let counts = pairs.shuffle_partitions(200).reduce_by_key(|a, b| a + b);
    /// ```
    ///
    /// Without this a shuffle keeps a partitioner that one of its inputs has. Failing that it makes
    /// `spark.default.parallelism` partitions if that is set, and else as many as its largest input has.
    #[must_use]
    pub fn shuffle_partitions(&self, partitions: usize) -> Self {
        self.wanting(Some(Wanted::Partitions(partitions)))
    }

    /// For a dataset that stands in for `original`, with other keys.
    pub(crate) fn shuffling_like<U>(&self, original: &Rdd<U>) -> Self {
        self.wanting(original.wanted.as_ref().map(|wanted| Wanted::Partitions(wanted.partitions())))
    }

    pub(crate) fn wanting(&self, wanted: Option<Wanted>) -> Self {
        let mut rdd = self.clone();
        rdd.wanted = wanted;
        rdd
    }

    /// How many partitions to make of inputs the largest of which has `largest`.
    pub(crate) fn num_shuffle_partitions(&self, largest: usize) -> usize {
        match &self.wanted {
            Some(wanted) => wanted.partitions(),
            None if self.context.conf().contains(DEFAULT_PARALLELISM.key()) => self.context.default_parallelism(),
            None => largest.max(1),
        }
    }
}

impl Wanted {
    fn partitions(&self) -> usize {
        match self {
            Self::Partitions(partitions) => *partitions,
            Self::Partitioner(partitioning) => partitioning.partitions,
        }
    }
}

impl<K: Data, V: Data> Rdd<(K, V)> {
    /// The same dataset, whose next grouping or join uses `partitioner`.
    ///
    /// Unlike [`Self::partition_by`], it lets a reduction combine rows before they are shuffled.
    #[must_use]
    pub fn shuffle_partitioner(&self, partitioner: impl Partitioner<K>) -> Self {
        self.wanting(Some(Wanted::Partitioner(Partitioning::new(partitioner))))
    }

    /// Shuffles each row to the partition of its key, unless the dataset has this partitioner already.
    #[must_use]
    pub fn partition_by(&self, partitioner: impl Partitioner<K>) -> Self {
        self.shuffled("partition_by", &Partitioning::new(partitioner))
    }

    /// Whether each row is known to be in the partition that `partitioner` gives its key.
    pub fn is_partitioned_by(&self, partitioner: &impl Partitioner<K>) -> bool {
        self.node.partitioning == Some(Partitioning::new(partitioner.clone()))
    }

    pub(crate) fn shuffled(&self, name: &'static str, partitioning: &Partitioning) -> Self {
        let (partitions, load) = match &partitioning.load {
            _ if self.node.partitioning.as_ref() == Some(partitioning) => return self.wanting(None),
            Ok(load) => (partitioning.partitions, load.clone()),
            Err(reason) => return Self::new(&self.context, Node::invalid(name, reason.clone())),
        };
        let input = self.node.clone();
        let declare = move || {
            let context = input.context.upgrade().ok_or_else(|| foreign(name))?;
            let by_key = ByKey::<K, V> { partitions, load: load.clone(), row: PhantomData };
            let shuffle = context.core().shuffle(Stage::<(K, V)>::new(&input, 0..input.partitions)?, by_key)?;
            let read = Closure::new(shuffle.handle(), |shuffle: ShuffleHandle<Vec<(K, V)>>, step: Step| {
                step.task.read_shuffle(&shuffle, step.partition..step.partition + 1)
            });
            Ok((read.map_err(Error::InvalidArgument)?, shuffle.dependency()))
        };
        let mut node = Node::shuffled(name, partitions, Box::new(declare)).partitioned(Some(partitioning.clone()));
        // A shuffle is read in the order in which it was written, and the scheduler deals with output that changes.
        node.determinism = self.node.determinism.min(Determinism::Unordered);
        Self::new(&self.context, node)
    }
}

impl<K: Key, V: Data> Rdd<(K, V)> {
    /// The partitioner for grouping this dataset, with `other` if that is a join.
    pub(crate) fn choose_partitioning(&self, other: Option<&Arc<Node>>) -> Partitioning {
        let inputs = || [&self.node].into_iter().chain(other);
        let largest = inputs().map(|node| node.partitions).max().unwrap_or_default();
        let partitions = self.num_shuffle_partitions(largest);
        let existing = inputs().filter_map(|node| node.partitioning.as_ref()).rev().max_by_key(|it| it.partitions);
        let is_enough =
            |it: &&Partitioning| it.partitions * MAX_PARTITION_RATIO > largest || it.partitions >= partitions;
        match (&self.wanted, existing.filter(is_enough)) {
            (Some(Wanted::Partitioner(partitioning)), _) | (None, Some(partitioning)) => partitioning.clone(),
            _ => Partitioning::new::<K, _>(HashPartitioner::new(partitions)),
        }
    }
}
