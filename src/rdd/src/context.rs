//! Where datasets begin.

use std::borrow::Borrow;
use std::ops::{Deref, Range};
use std::sync::{Arc, Weak};

use crate::chunks;
use crate::closure::{self, Closure};
use crate::node::{Layout, Node, check_partitions};
use crate::stage::Step;
use crate::transformations::concatenate;
use crate::{Data, Rdd};

/// An application's connection to its executors, which makes datasets and shared variables.
///
/// Clones share it, and may run jobs from many threads at once. It stops when the last clone and the last dataset are
/// dropped. It dereferences to the driver's own context, for settings, status, job groups and `stop`.
#[derive(Clone, Debug)]
pub struct SparkContext(Arc<firesteel_core::SparkContext>);

/// A [`SparkContext`] that does not keep it running.
#[derive(Clone, Debug, Default)]
pub struct WeakSparkContext(Weak<firesteel_core::SparkContext>);

impl WeakSparkContext {
    /// The context, unless it has been dropped.
    pub fn upgrade(&self) -> Option<SparkContext> {
        self.0.upgrade().map(SparkContext)
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

impl From<firesteel_core::SparkContext> for SparkContext {
    fn from(context: firesteel_core::SparkContext) -> Self {
        Self(Arc::new(context))
    }
}

impl Deref for SparkContext {
    type Target = firesteel_core::SparkContext;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// The part of `0..length` that falls to one of so many partitions.
fn slice(length: u64, partition: usize, partitions: usize) -> Range<u64> {
    let bound = |partition: usize| (u128::from(length) * partition as u128 / partitions as u128) as u64;
    bound(partition)..bound(partition + 1)
}

impl SparkContext {
    pub(crate) fn core(&self) -> &firesteel_core::SparkContext {
        &self.0
    }

    /// A reference that does not keep the context running.
    pub fn downgrade(&self) -> WeakSparkContext {
        WeakSparkContext(Arc::downgrade(&self.0))
    }

    /// The driver's `rows`, in order, in so many partitions. Each task is sent only its own.
    #[must_use]
    pub fn parallelize<T: Data>(&self, rows: impl IntoIterator<Item = T>, partitions: usize) -> Rdd<T> {
        let rows: Vec<T> = rows.into_iter().collect();
        let payload = |partition| {
            let Range { start, end } = slice(rows.len() as u64, partition, partitions);
            closure::encode(&rows[start as usize..end as usize])
        };
        let compute =
            Closure::new(
                (),
                |(), step: Step| Ok(step.counting(chunks::chunked(step.payload::<Vec<T>>()?.into_iter()))),
            );
        let node = match check_partitions(partitions) {
            Ok(_) => {
                Node::source("parallelize", partitions, compute).with_payloads((0..partitions).map(payload).collect())
            }
            Err(reason) => Node::invalid("parallelize", reason),
        };
        Rdd::new(self, node)
    }

    /// The numbers of `range`, in order, in so many partitions. The executors make them.
    #[must_use]
    pub fn range(&self, range: Range<i64>, partitions: usize) -> Rdd<i64> {
        let length = if range.is_empty() { 0 } else { range.end.abs_diff(range.start) };
        let compute = Closure::new((range.start, length, partitions), |(first, length, partitions), step: Step| {
            let Range { start, end } = slice(length, step.partition, partitions);
            Ok(step.counting(chunks::numbers(first.wrapping_add_unsigned(start)..first.wrapping_add_unsigned(end))))
        });
        let node = match check_partitions(partitions) {
            Ok(_) => Node::source("range", partitions, compute),
            Err(reason) => Node::invalid("range", reason),
        };
        Rdd::new(self, node)
    }

    /// The rows of all `rdds`, with no shuffle and with duplicates.
    ///
    /// Their partitions follow each other. But if all have the same partitioner, so does the result.
    #[must_use]
    pub fn union<T: Data>(&self, rdds: impl IntoIterator<Item = impl Borrow<Rdd<T>>>) -> Rdd<T> {
        let parents: Vec<_> = rdds.into_iter().map(|rdd| rdd.borrow().node.clone()).collect();
        let shared = parents.first().and_then(|first| first.partitioning.clone());
        let shared = shared.filter(|shared| parents.iter().all(|it| it.partitioning.as_ref() == Some(shared)));
        let (mut starts, mut total) = (Vec::new(), 0);
        for parent in &parents {
            starts.push(total);
            total += parent.partitions;
        }
        let (partitions, layout) = match &shared {
            Some(shared) => (shared.partitions, Layout::Same),
            None => (total, Layout::Union { starts }),
        };
        let node = match check_partitions(partitions.max(1)) {
            Ok(_) => Node::source("union", partitions, concatenate::<T>()).reading(parents, layout).partitioned(shared),
            Err(reason) => Node::invalid("union", reason),
        };
        Rdd::new(self, node)
    }
}
