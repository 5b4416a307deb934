//! The actions of any dataset.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::ops::Range;

use firesteel_core::JobError;
use itertools::Itertools;

use crate::closure::captures_nothing;
use crate::stage::Stage;
use crate::{Data, Key, Rdd, Result, Rows, Stateless};

/// `take` looks at so many times more partitions with each job, as Spark does by default.
const TAKE_SCALE_UP: usize = 4;

impl<T: Data> Rdd<T> {
    /// All rows, in the order of the partitions. They must fit in `spark.driver.maxResultSize`.
    pub fn collect(&self) -> Result<Vec<T>> {
        self.collect_partitions(0..self.node.partitions)
    }

    pub(crate) fn collect_partitions(&self, partitions: Range<usize>) -> Result<Vec<T>> {
        let stage = Stage::<T>::new(&self.node, partitions.clone())?;
        let mut results = vec![Vec::new(); partitions.len()];
        if !partitions.is_empty() {
            self.context.core().run_job(&stage, partitions.clone(), |partition, chunks| {
                results[partition - partitions.start] = chunks;
                Ok::<_, JobError>(())
            })?;
        }
        let mut rows = Vec::with_capacity(results.iter().flatten().map(Vec::len).sum());
        results.into_iter().flatten().for_each(|chunk| rows.extend(chunk));
        Ok(rows)
    }

    /// The rows in order, with one job for each partition, so that the driver holds one partition at a time.
    pub fn to_local_iterator(&self) -> impl Iterator<Item = Result<T>> + use<T> {
        let rdd = self.clone();
        (0..self.node.partitions).map(move |partition| rdd.collect_partitions(partition..partition + 1)).flatten_ok()
    }

    /// How many rows there are.
    pub fn count(&self) -> Result<u64> {
        let counts = self.with(()).partitions("count", |(), _, rows| [rows.count() as u64]);
        Ok(counts.collect()?.into_iter().sum())
    }

    /// Whether there is no row. It stops at the first.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.first()?.is_none())
    }

    /// The first row.
    pub fn first(&self) -> Result<Option<T>> {
        Ok(self.take(1)?.pop())
    }

    /// The first `count` rows. It computes few more partitions, and no more of each, than that takes.
    pub fn take(&self, count: usize) -> Result<Vec<T>> {
        let (mut rows, mut scanned) = (Vec::new(), 0);
        while rows.len() < count && scanned < self.node.partitions {
            let missing = count - rows.len();
            let end = (scanned + (scanned * TAKE_SCALE_UP).max(1)).min(self.node.partitions);
            let heads = self.with(missing).partitions("take", |missing, _, rows| rows.take(missing));
            rows.extend(heads.collect_partitions(scanned..end)?.into_iter().take(missing));
            scanned = end;
        }
        Ok(rows)
    }

    /// The `count` largest rows by `compare`, largest first. For floats, pass `f64::total_cmp`.
    pub fn top_by(&self, count: usize, compare: impl Fn(&T, &T) -> Ordering + Stateless) -> Result<Vec<T>> {
        captures_nothing(compare);
        let largest = move |count: usize, rows: &mut dyn Iterator<Item = T>| {
            // It sets aside room for `count` rows, so a count that stands for "all" must not reach it.
            let head: Vec<_> = rows.take(count).collect();
            let count = head.len();
            head.into_iter().chain(rows).k_largest_by(count, compare)
        };
        let tops = self.with(count).partitions("top", move |count, _, mut rows| largest(count, &mut rows));
        Ok(largest(count, &mut tops.collect()?.into_iter()).collect())
    }

    /// Merges all rows with `f`, which must be associative. There is no result if there is no row.
    pub fn reduce(&self, f: impl Fn(T, T) -> T + Stateless) -> Result<Option<T>> {
        captures_nothing(f);
        let partials = self.with(()).partitions("reduce", move |(), _, rows| rows.reduce(f));
        Ok(partials.collect()?.into_iter().reduce(f))
    }

    /// [`Self::reduce`] from `zero`, which starts each partition and the merging of their results.
    pub fn fold(&self, zero: T, f: impl Fn(T, T) -> T + Stateless) -> Result<T> {
        captures_nothing(f);
        self.aggregate(zero, f, f)
    }

    /// Folds each partition from `zero` with `add`, and then their results, in order and from `zero`, with `merge`.
    pub fn aggregate<U: Data>(
        &self,
        zero: U,
        add: impl Fn(U, T) -> U + Stateless,
        merge: impl FnMut(U, U) -> U,
    ) -> Result<U> {
        captures_nothing(add);
        let partials = self.with(zero.clone()).partitions("aggregate", move |zero, _, rows| [rows.fold(zero, add)]);
        Ok(partials.collect()?.into_iter().fold(zero, merge))
    }

    /// The sum of the rows.
    pub fn sum(&self) -> Result<T>
    where
        T: std::iter::Sum,
    {
        Ok(self.with(()).partitions("sum", |(), _, rows| [rows.sum::<T>()]).collect()?.into_iter().sum())
    }

    /// Calls `f` with each row, on the executors. A task that is retried calls it again.
    pub fn foreach(&self, f: impl Fn(T) + Stateless) -> Result<()> {
        captures_nothing(f);
        self.with(()).foreach(move |(), row| f(row))
    }

    /// Calls `f` with each partition, on the executors. A task that is retried calls it again.
    pub fn foreach_partition(&self, f: impl Fn(Rows<T>) + Stateless) -> Result<()> {
        captures_nothing(f);
        self.with(()).foreach_partition(move |(), rows| f(rows))
    }
}

impl<T: Data + Ord> Rdd<T> {
    /// The `count` largest rows, largest first.
    pub fn top(&self, count: usize) -> Result<Vec<T>> {
        self.top_by(count, T::cmp)
    }

    /// The `count` smallest rows, smallest first.
    pub fn take_ordered(&self, count: usize) -> Result<Vec<T>> {
        self.top_by(count, |a, b| b.cmp(a))
    }

    /// The smallest row.
    pub fn min(&self) -> Result<Option<T>> {
        self.reduce(T::min)
    }

    /// The largest row.
    pub fn max(&self) -> Result<Option<T>> {
        self.reduce(T::max)
    }
}

impl<T: Key> Rdd<T> {
    /// How often each row occurs.
    pub fn count_by_value(&self) -> Result<HashMap<T, u64>> {
        self.as_keys().count_by_key()
    }
}
