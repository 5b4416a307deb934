//! The operations of one dataset of keys and values.

use std::collections::HashMap;

use crate::closure::captures_nothing;
use crate::combine::{Combiner, combine_partly};
use crate::node::Node;
use crate::shuffle::out_of_bounds;
use crate::{Data, Key, Rdd, Result, Stateless};

pub(crate) fn push<V>(mut values: Vec<V>, value: V) -> Vec<V> {
    values.push(value);
    values
}

pub(crate) fn append<V>(mut values: Vec<V>, mut later: Vec<V>) -> Vec<V> {
    values.append(&mut later);
    values
}

impl<K: Data, V: Data> Rdd<(K, V)> {
    /// The key of each row.
    #[must_use]
    pub fn keys(&self) -> Rdd<K> {
        self.map(|(key, _)| key)
    }

    /// The value of each row.
    #[must_use]
    pub fn values(&self) -> Rdd<V> {
        self.map(|(_, value)| value)
    }

    /// A new value for each row. Unlike [`Self::map`], it keeps the partitioner.
    #[must_use]
    pub fn map_values<W: Data>(&self, f: impl Fn(V) -> W + Stateless) -> Rdd<(K, W)> {
        captures_nothing(f);
        self.with(()).map_values(move |(), value| f(value))
    }

    /// Any number of values for each row, each with the row's key. The partitioner is kept.
    #[must_use]
    pub fn flat_map_values<W: Data, I>(&self, f: impl Fn(V) -> I + Stateless) -> Rdd<(K, W)>
    where
        I: IntoIterator<Item = W, IntoIter: Send + 'static>,
    {
        captures_nothing(f);
        self.with(()).flat_map_values(move |(), value| f(value))
    }
}

impl<K: Key, V: Data> Rdd<(K, V)> {
    /// Merges the values of each key with `f`, which must be associative and commutative.
    ///
    /// Each task merges its own rows before they are shuffled. So do all of the `_by_key` reductions.
    #[must_use]
    pub fn reduce_by_key(&self, f: impl Fn(V, V) -> V + Stateless) -> Self {
        captures_nothing(f);
        self.combine("reduce_by_key", (), |(), value| value, f, f)
    }

    /// [`Self::reduce_by_key`] from `zero`, which may be used any number of times for a key.
    #[must_use]
    pub fn fold_by_key(&self, zero: V, f: impl Fn(V, V) -> V + Stateless) -> Self {
        captures_nothing(f);
        self.aggregate_by_key(zero, f, f)
    }

    /// Folds the values of each key from `zero` with `add`, in parts, and joins the parts with `merge`.
    #[must_use]
    pub fn aggregate_by_key<C: Data>(
        &self,
        zero: C,
        add: impl Fn(C, V) -> C + Stateless,
        merge: impl Fn(C, C) -> C + Stateless,
    ) -> Rdd<(K, C)> {
        captures_nothing(add);
        captures_nothing(merge);
        self.combine("aggregate_by_key", zero, move |zero, value| add(zero.clone(), value), add, merge)
    }

    /// [`Self::aggregate_by_key`], where `create` makes each part from its first value.
    #[must_use]
    pub fn combine_by_key<C: Data>(
        &self,
        create: impl Fn(V) -> C + Stateless,
        add: impl Fn(C, V) -> C + Stateless,
        merge: impl Fn(C, C) -> C + Stateless,
    ) -> Rdd<(K, C)> {
        captures_nothing(create);
        captures_nothing(add);
        captures_nothing(merge);
        self.combine("combine_by_key", (), move |(), value| create(value), add, merge)
    }

    /// All values of each key. Those of one key must fit in memory, so prefer a reduction where one will do.
    #[must_use]
    pub fn group_by_key(&self) -> Rdd<(K, Vec<V>)> {
        let shuffled = self.shuffled("group_by_key", &self.choose_partitioning(None));
        shuffled.combine_in_place("group_by_key", (), |(), value| vec![value], push, append)
    }

    /// How many rows each key has.
    pub fn count_by_key(&self) -> Result<HashMap<K, u64>> {
        self.aggregate_by_key(0, |count, _| count + 1, |a, b| a + b).collect_as_map()
    }

    /// All rows, as a map. Of the values of one key, the last is kept.
    pub fn collect_as_map(&self) -> Result<HashMap<K, V>> {
        Ok(self.collect()?.into_iter().collect())
    }

    /// The values of `key`. With a partitioner, only the key's partition is computed.
    pub fn lookup(&self, key: &K) -> Result<Vec<V>> {
        let values = self.with(key.clone()).filter(|wanted, (key, _)| key == wanted).values();
        let Some(partitioning) = &self.node.partitioning else { return values.collect() };
        match partitioning.partition(key) {
            partition if partition < partitioning.partitions => values.collect_partitions(partition..partition + 1),
            partition => Err(firesteel_core::JobError::from(out_of_bounds(partition, partitioning.partitions)).into()),
        }
    }

    fn combine<E: Data, C: Data>(
        &self,
        name: &'static str,
        value: E,
        create: impl Fn(&E, V) -> C + Stateless,
        add: impl Fn(C, V) -> C + Stateless,
        merge: impl Fn(C, C) -> C + Stateless,
    ) -> Rdd<(K, C)> {
        let partitioning = self.choose_partitioning(None);
        if self.node.partitioning.as_ref() == Some(&partitioning) {
            return self.combine_in_place(name, value, create, add, merge);
        }
        let parts = self.child(name, (value, self.node.id), move |(value, seed), input, step| {
            Ok(combine_partly(input, seed, &step.task, move |first| create(&value, first), add))
        });
        let shuffled = parts.and(Node::unordered).rdd().shuffled(name, &partitioning);
        shuffled.combine_in_place(name, (), |(), part| part, merge, merge)
    }

    /// For a dataset that has all rows of a key in one partition.
    fn combine_in_place<E: Data, C: Data>(
        &self,
        name: &'static str,
        value: E,
        create: impl Fn(&E, V) -> C + Stateless,
        add: impl Fn(C, V) -> C + Stateless,
        merge: impl Fn(C, C) -> C + Stateless,
    ) -> Rdd<(K, C)> {
        let combined = self.child(name, (value, self.node.id), move |(value, seed), input, step| {
            let mut combiner = Combiner::new(seed, &step.task);
            combiner.insert(input, |first| create(&value, first), add)?;
            combiner.finish(merge)
        });
        // The order depends on when the table spilled.
        combined.keeping_keys().and(Node::unordered).rdd()
    }
}
