//! The transformations of any dataset.

use std::iter;

use crate::chunks::{self, Rows, Stream, or_unwind};
use crate::closure::{self, Closure, captures_nothing};
use crate::error::fatal;
use crate::node::{Layout, Node, check_partitions};
use crate::partitioner::{ByIndex, Partitioning, stable_hash};
use crate::stage::Step;
use crate::{Data, Key, Rdd, Result, Stateless};

/// The rows of all of a step's inputs, each of which is started when the one before has ended.
pub(crate) fn concatenate<T: Data>() -> Result<Closure<Step>, String> {
    Closure::new((), |(), step: Step| {
        let chunks = |input: Step| input.compute().unwrap_or_else(|error| Box::new(iter::once(Err(error))));
        Ok(Box::new(step.inputs().into_iter().flat_map(chunks)) as Stream<T>)
    })
}

impl<T: Data> Rdd<T> {
    /// One row for each row.
    #[must_use]
    pub fn map<U: Data>(&self, f: impl Fn(T) -> U + Stateless) -> Rdd<U> {
        captures_nothing(f);
        self.with(()).map(move |(), row| f(row))
    }

    /// The rows for which `keep` is true. The partitioner is kept.
    #[must_use]
    pub fn filter(&self, keep: impl Fn(&T) -> bool + Stateless) -> Self {
        captures_nothing(keep);
        self.with(()).filter(move |(), row| keep(row))
    }

    /// Any number of rows for each row: a `Vec`, an `Option`, or an iterator that owns its data.
    #[must_use]
    pub fn flat_map<U: Data, I>(&self, f: impl Fn(T) -> I + Stateless) -> Rdd<U>
    where
        I: IntoIterator<Item = U, IntoIter: Send + 'static> + 'static,
    {
        captures_nothing(f);
        self.with(()).flat_map(move |(), row| f(row))
    }

    /// A partition for each partition. `f` is the place for what is costly to set up, such as a connection.
    #[must_use]
    pub fn map_partitions<U: Data, I>(&self, f: impl Fn(Rows<T>) -> I + Stateless) -> Rdd<U>
    where
        I: IntoIterator<Item = U, IntoIter: Send + 'static>,
    {
        captures_nothing(f);
        self.with(()).map_partitions(move |(), rows| f(rows))
    }

    /// [`Self::map_partitions`], with the index of the partition.
    #[must_use]
    pub fn map_partitions_with_index<U: Data, I>(&self, f: impl Fn(usize, Rows<T>) -> I + Stateless) -> Rdd<U>
    where
        I: IntoIterator<Item = U, IntoIter: Send + 'static>,
    {
        captures_nothing(f);
        self.with(()).map_partitions_with_index(move |(), index, rows| f(index, rows))
    }

    /// Each partition as one row.
    #[must_use]
    pub fn glom(&self) -> Rdd<Vec<T>> {
        self.with(()).partitions("glom", |(), _, rows| [rows.collect()])
    }

    /// Each row with a key.
    #[must_use]
    pub fn key_by<K: Data>(&self, key: impl Fn(&T) -> K + Stateless) -> Rdd<(K, T)> {
        captures_nothing(key);
        self.map(move |row| (key(&row), row))
    }

    /// The rows of this dataset and then those of `other`. See [`SparkContext::union`](crate::SparkContext::union).
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        self.context.union([self, other])
    }

    /// Every row of this dataset with every row of `other`.
    ///
    /// A partition of `other` is computed again for each chunk of this one's rows, so persist it if that is costly.
    #[must_use]
    pub fn cartesian<U: Data>(&self, other: &Rdd<U>) -> Rdd<(T, U)> {
        let (right, parents) = (other.node.partitions, vec![self.node.clone(), other.node.clone()]);
        let compute = Closure::new((), |(), step: Step| {
            let pairs = step.input::<T>(0)?.map(or_unwind).filter(|left| !left.is_empty()).flat_map(move |left| {
                let left: std::sync::Arc<[T]> = left.into();
                Rows::new(or_unwind(step.input::<U>(1))).flat_map(move |right| {
                    let left = left.clone();
                    (0..left.len()).map(move |index| (left[index].clone(), right.clone()))
                })
            });
            Ok(chunks::chunked(pairs))
        });
        let partitions = self.node.partitions.saturating_mul(right);
        let node = match check_partitions(partitions.max(1)) {
            // The order follows the bounds of chunks, which those of persisted or shuffled rows need not repeat.
            Ok(_) => Node::source("cartesian", partitions, compute).reading(parents, Layout::Cartesian { right }),
            Err(reason) => Node::invalid("cartesian", reason),
        };
        Rdd::new(&self.context, node.unordered())
    }

    /// Pairs the rows of two datasets in order. They must have as many partitions, with as many rows in each.
    #[must_use]
    pub fn zip<U: Data>(&self, other: &Rdd<U>) -> Rdd<(T, U)> {
        let (partitions, others) = (self.node.partitions, other.node.partitions);
        let compute = Closure::new((), |(), step: Step| {
            let (mut left, mut right) = (Rows::<T>::new(step.input(0)?), Rows::<U>::new(step.input(1)?));
            Ok(chunks::chunked(iter::from_fn(move || match (left.next(), right.next()) {
                (Some(left), Some(right)) => Some((left, right)),
                (None, None) => None,
                _ => or_unwind(Err(fatal(format!("zip: partition {} has more rows in one dataset", step.partition)))),
            })))
        });
        let node = if partitions == others {
            Node::source("zip", partitions, compute).reading(vec![self.node.clone(), other.node.clone()], Layout::Same)
        } else {
            Node::invalid("zip", format!("one dataset has {partitions} partitions and the other {others}"))
        };
        Rdd::new(&self.context, node.order_sensitive())
    }

    /// Each row with its position, from 0. It runs a job, to count the rows of each partition.
    pub fn zip_with_index(&self) -> Result<Rdd<(T, u64)>> {
        let counted = self.with(()).partitions("zip_with_index", |(), _, rows| [rows.count() as u64]);
        let counts = counted.collect_partitions(0..self.node.partitions.saturating_sub(1))?;
        let later = counts.into_iter().scan(0, |start, count| {
            *start += count;
            Some(*start)
        });
        let starts = iter::once(0).chain(later).map(|start| closure::encode(&start)).collect();
        let indexed = self.child("zip_with_index", (), |(), input, step| {
            let start: u64 = step.payload()?;
            chunks::transform(input, |rows| rows.zip(start..))
        });
        Ok(indexed.and(|node| node.with_payloads(starts).order_sensitive()).rdd())
    }

    /// A random share of the rows, which is the same for the same `seed` and rows.
    ///
    /// Without replacement, `fraction` is each row's chance. With it, it is how often a row is taken on average.
    #[must_use]
    pub fn sample(&self, with_replacement: bool, fraction: f64, seed: u64) -> Self {
        let most = if with_replacement { f64::from(u32::MAX) } else { 1.0 };
        if !(0.0..=most).contains(&fraction) {
            let reason = format!("the fraction must be from 0 to {most}, and is {fraction}");
            return Self::new(&self.context, Node::invalid("sample", reason));
        }
        let settings = (with_replacement, fraction, seed);
        let sampled = self.child("sample", settings, |(with_replacement, fraction, seed), input, step| {
            let mut random = fastrand::Rng::with_seed(stable_hash(&(seed, step.partition)));
            let mut copies = move || {
                if !with_replacement {
                    return usize::from(random.f64() < fraction);
                }
                // Poisson's distribution: how many exponential waits fit into the fraction.
                let mut waited = 0.0;
                let waits = iter::repeat_with(|| {
                    waited -= (1.0 - random.f64()).ln();
                    waited
                });
                waits.take_while(|&waited| waited < fraction).count()
            };
            chunks::transform(input, |rows| rows.flat_map(move |row| iter::repeat_n(row, copies())))
        });
        sampled.keeping_keys().and(Node::order_sensitive).rdd()
    }

    /// At most so many partitions, made by joining neighbours, with no shuffle. The order of the rows is kept.
    #[must_use]
    pub fn coalesce(&self, partitions: usize) -> Self {
        let from = self.node.partitions;
        let node = match check_partitions(partitions.min(from.max(1))) {
            Ok(to) if to >= from => return self.clone(),
            Ok(to) => Node::source("coalesce", to, concatenate::<T>())
                .reading(vec![self.node.clone()], Layout::Coalesce { from, to }),
            Err(reason) => Node::invalid("coalesce", reason),
        };
        Self::new(&self.context, node)
    }

    /// Shuffles the rows evenly into so many partitions.
    #[must_use]
    pub fn repartition(&self, partitions: usize) -> Self {
        let dealt = self.child("repartition", partitions, |partitions, input, step| {
            let first = stable_hash(&step.partition) as usize % partitions;
            chunks::transform(input, |rows| (0..partitions as u32).cycle().skip(first).zip(rows))
        });
        let dealt = dealt.and(Node::order_sensitive).rdd();
        dealt.shuffled("repartition", &Partitioning::new::<u32, _>(ByIndex(partitions))).values()
    }

    /// The rows of each key that `key` gives. See [`Rdd::group_by_key`].
    #[must_use]
    pub fn group_by<K: Key>(&self, key: impl Fn(&T) -> K + Stateless) -> Rdd<(K, Vec<T>)> {
        captures_nothing(key);
        self.key_by(key).shuffling_like(self).group_by_key()
    }
}

impl<T: Key> Rdd<T> {
    /// Each row once.
    #[must_use]
    pub fn distinct(&self) -> Self {
        self.as_keys().reduce_by_key(|(), ()| ()).keys()
    }

    /// The rows that are in both datasets, each once.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        let sides = self.as_keys().cogroup(&other.as_keys());
        sides.flat_map(|(row, (left, right))| (!left.is_empty() && !right.is_empty()).then_some(row))
    }

    /// The rows that are not in `other`, as often as they are here.
    #[must_use]
    pub fn subtract(&self, other: &Self) -> Self {
        self.as_keys().subtract_by_key(&other.as_keys()).keys()
    }

    pub(crate) fn as_keys(&self) -> Rdd<(T, ())> {
        self.map(|row| (row, ())).shuffling_like(self)
    }
}
