//! The operations of two datasets of keys and values.

use std::{iter, vec};

use crate::chunks;
use crate::closure::Closure;
use crate::combine::Combiner;
use crate::node::{Layout, Node};
use crate::pairs::{append, push};
use crate::stage::Step;
use crate::{Data, Key, Rdd, Stateless};

/// For each key, a value of the left dataset and one of the right.
pub type Joined<K, V, W> = Rdd<(K, (V, W))>;

/// For each key, all its values in the left dataset and all in the right.
pub type Cogrouped<K, V, W> = Joined<K, Vec<V>, Vec<W>>;

impl<K: Key, V: Data> Rdd<(K, V)> {
    /// Each key of either dataset, with its values in both. Those of one key must fit in memory.
    ///
    /// A side that has the result's partitioner is not shuffled. The same holds for all joins.
    #[must_use]
    pub fn cogroup<W: Data>(&self, other: &Rdd<(K, W)>) -> Cogrouped<K, V, W> {
        let wanted = self.wanted.clone().or_else(|| other.wanted.clone());
        let partitioning = self.wanting(wanted).choose_partitioning(Some(&other.node));
        let (left, right) = (self.shuffled("cogroup", &partitioning), other.shuffled("cogroup", &partitioning));
        let compute = Closure::new(left.node.id.max(right.node.id), |seed, step: Step| {
            let mut groups = Combiner::<K, (Vec<V>, Vec<W>)>::new(seed, &step.task);
            groups.insert(step.input(0)?, |v| (vec![v], Vec::new()), |(vs, ws), v| (push(vs, v), ws))?;
            groups.insert(step.input(1)?, |w| (Vec::new(), vec![w]), |(vs, ws), w| (vs, push(ws, w)))?;
            groups.finish(|(vs, ws), (more_vs, more_ws)| (append(vs, more_vs), append(ws, more_ws)))
        });
        let node = Node::source("cogroup", left.node.partitions, compute);
        let node = node.reading(vec![left.node.clone(), right.node.clone()], Layout::Same);
        Rdd::new(&self.context, node.partitioned(left.node.partitioning.clone()).unordered())
    }

    /// Every pair of a value here and a value in `other` that have the same key.
    #[must_use]
    pub fn join<W: Data>(&self, other: &Rdd<(K, W)>) -> Joined<K, V, W> {
        self.join_sides("join", other, |left, right| (left, right))
    }

    /// [`Self::join`], and the rows of this dataset whose key `other` lacks.
    #[must_use]
    pub fn left_outer_join<W: Data>(&self, other: &Rdd<(K, W)>) -> Joined<K, V, Option<W>> {
        self.join_sides("left_outer_join", other, |left, right| (left, or_none(right)))
    }

    /// [`Self::join`], and the rows of `other` whose key this dataset lacks.
    #[must_use]
    pub fn right_outer_join<W: Data>(&self, other: &Rdd<(K, W)>) -> Joined<K, Option<V>, W> {
        self.join_sides("right_outer_join", other, |left, right| (or_none(left), right))
    }

    /// [`Self::join`], and the rows of each dataset whose key the other lacks.
    #[must_use]
    pub fn full_outer_join<W: Data>(&self, other: &Rdd<(K, W)>) -> Joined<K, Option<V>, Option<W>> {
        self.join_sides("full_outer_join", other, |left, right| (or_none(left), or_none(right)))
    }

    /// The rows whose key `other` lacks.
    #[must_use]
    pub fn subtract_by_key<W: Data>(&self, other: &Rdd<(K, W)>) -> Self {
        let groups = self.cogroup(&other.map_values(drop));
        groups.flat_map_values(|(left, right)| if right.is_empty() { left } else { Vec::new() })
    }

    fn join_sides<W: Data, L: Data, R: Data>(
        &self,
        name: &'static str,
        other: &Rdd<(K, W)>,
        sides: impl Fn(Vec<V>, Vec<W>) -> (Vec<L>, Vec<R>) + Stateless,
    ) -> Joined<K, L, R> {
        let joined = self.cogroup(other).child(name, (), move |(), input, _| {
            chunks::transform(input, |groups| {
                groups.flat_map(move |(key, (left, right))| {
                    let (left, right) = sides(left, right);
                    let count = left.len() * right.len();
                    iter::repeat_n(key, count).zip(Product { left: left.into_iter(), right, index: 0 })
                })
            })
        });
        joined.keeping_keys().rdd()
    }
}

fn or_none<V>(values: Vec<V>) -> Vec<Option<V>> {
    if values.is_empty() { vec![None] } else { values.into_iter().map(Some).collect() }
}

/// Every left value with every right one. A left value is moved into its last pair, which is mostly its only one.
struct Product<L, R> {
    left: vec::IntoIter<L>,
    right: Vec<R>,
    index: usize,
}

impl<L: Clone, R: Clone> Iterator for Product<L, R> {
    type Item = (L, R);

    fn next(&mut self) -> Option<(L, R)> {
        let right = self.right.get(self.index)?;
        self.index += 1;
        if self.index < self.right.len() {
            return Some((self.left.as_slice().first()?.clone(), right.clone()));
        }
        self.index = 0;
        let left = self.left.next()?;
        let right = if self.left.len() == 0 { self.right.pop()? } else { right.clone() };
        Some((left, right))
    }
}
