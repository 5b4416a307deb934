//! The driver's graph of datasets, with their types forgotten.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use firesteel_core::{Cache, Dependency, Determinism};
use firesteel_scheduler::Partitions;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::closure::Closure;
use crate::partitioner::Partitioning;
use crate::stage::Step;
use crate::{Error, Result, WeakSparkContext};

/// The driver keeps a description of each partition of a stage.
const MAX_PARTITIONS: usize = 10_000_000;

/// Returns `partitions`, or why a dataset cannot have so many.
pub(crate) fn check_partitions(partitions: usize) -> Result<usize, String> {
    match partitions {
        1..=MAX_PARTITIONS => Ok(partitions),
        _ => Err(format!("the number of partitions must be from 1 to {MAX_PARTITIONS}, and is {partitions}")),
    }
}

/// Runs one level of a recursion that is as deep as a lineage is long.
pub(crate) fn with_room<T>(level: impl FnOnce() -> T) -> T {
    // The margin is what a user's closure can count on.
    stacker::maybe_grow(1 << 20, 16 << 20, level)
}

/// Which partitions of its parents a partition is made from.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Layout {
    /// The one with its own index, of each parent.
    Same,
    /// The parents' partitions in turn. Each parent's begin at its index here.
    Union { starts: Vec<usize> },
    /// A run of neighbours.
    Coalesce { from: usize, to: usize },
    /// One of each of two parents, the second of which has so many.
    Cartesian { right: usize },
}

impl Layout {
    /// Each is the position of a parent, and one of its partitions.
    pub(crate) fn reads(&self, partition: usize, parents: usize) -> Vec<(usize, usize)> {
        match self {
            Self::Same => (0..parents).map(|parent| (parent, partition)).collect(),
            Self::Union { starts } => {
                let parent = starts.partition_point(|&start| start <= partition) - 1;
                vec![(parent, partition - starts[parent])]
            }
            Self::Coalesce { from, to } => {
                (partition * from / to..(partition + 1) * from / to).map(|read| (0, read)).collect()
            }
            Self::Cartesian { right } => vec![(0, partition / right), (1, partition % right)],
        }
    }
}

/// Computes a partition, or says why the dataset could not be made.
pub(crate) type Compute = Result<Closure<Step>, String>;

/// Declares a shuffle, and gives the code that reads it.
pub(crate) type Declare = Box<dyn Fn() -> Result<(Closure<Step>, Dependency)> + Send + Sync>;

enum Code {
    Narrow(Compute),
    /// The shuffle is declared by the first action, which therefore sees all that has been persisted by then.
    Shuffle {
        declare: Declare,
        declared: Mutex<Option<(Closure<Step>, Dependency)>>,
    },
}

/// One dataset.
pub(crate) struct Node {
    pub(crate) id: u64,
    pub(crate) name: &'static str,
    /// Weak, because a context stops when the application lets go of it, whatever the driver still holds.
    pub(crate) context: WeakSparkContext,
    pub(crate) partitions: usize,
    /// Of the rows that it yields, whatever the cause.
    pub(crate) determinism: Determinism,
    pub(crate) partitioning: Option<Partitioning>,
    /// Those that are computed in the same task.
    pub(crate) parents: Vec<Arc<Node>>,
    pub(crate) layout: Layout,
    /// Something for each partition, which only the task that computes it is sent. Empty if there is no need.
    pub(crate) payloads: Vec<Bytes>,
    pub(crate) cache: Mutex<Option<Cache>>,
    code: Code,
}

impl Node {
    /// A dataset with no parents.
    pub(crate) fn source(name: &'static str, partitions: usize, compute: Compute) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            name,
            context: WeakSparkContext::default(),
            partitions,
            determinism: Determinism::Determinate,
            partitioning: None,
            parents: Vec::new(),
            layout: Layout::Same,
            payloads: Vec::new(),
            cache: Mutex::default(),
            code: Code::Narrow(compute),
        }
    }

    /// A dataset that fails every action.
    pub(crate) fn invalid(name: &'static str, reason: String) -> Self {
        Self::source(name, 1, Err(reason))
    }

    /// A dataset that reads a shuffle.
    pub(crate) fn shuffled(name: &'static str, partitions: usize, declare: Declare) -> Self {
        let mut node = Self::source(name, partitions, Err(String::new()));
        node.code = Code::Shuffle { declare, declared: Mutex::default() };
        node
    }

    pub(crate) fn reading(mut self, parents: Vec<Arc<Node>>, layout: Layout) -> Self {
        self.determinism = parents.iter().map(|parent| parent.determinism).max().unwrap_or_default();
        (self.parents, self.layout) = (parents, layout);
        self
    }

    pub(crate) fn with_payloads(mut self, payloads: Result<Vec<Bytes>, String>) -> Self {
        match payloads {
            Ok(payloads) => self.payloads = payloads,
            Err(reason) => self.code = Code::Narrow(Err(reason)),
        }
        self
    }

    pub(crate) fn partitioned(mut self, partitioning: Option<Partitioning>) -> Self {
        self.partitioning = partitioning;
        self
    }

    /// Its rows may come in another order next time.
    pub(crate) fn unordered(mut self) -> Self {
        self.determinism = self.determinism.max(Determinism::Unordered);
        self
    }

    /// Its rows depend on the order of its parent's.
    pub(crate) fn order_sensitive(mut self) -> Self {
        if self.determinism == Determinism::Unordered {
            self.determinism = Determinism::Indeterminate;
        }
        self
    }

    /// The code that computes a partition, and the shuffle that it reads, if any.
    pub(crate) fn code(&self) -> Result<(Closure<Step>, Option<Dependency>)> {
        match &self.code {
            Code::Narrow(compute) => {
                let invalid = |reason| Error::InvalidArgument(format!("{}: {reason}", self.name));
                Ok((compute.clone().map_err(invalid)?, None))
            }
            Code::Shuffle { declare, declared } => {
                let mut declared = declared.lock();
                let (read, shuffle) = match &mut *declared {
                    Some(declared) => declared,
                    empty => empty.insert(with_room(declare)?),
                };
                Ok((read.clone(), Some(shuffle.clone())))
            }
        }
    }

    /// The layout, as the scheduler wants it for the parent at this position.
    pub(crate) fn partitions_read(&self, parent: usize) -> Partitions {
        match &self.layout {
            Layout::Same => Partitions::Same,
            Layout::Union { starts } => {
                Partitions::Range { child_start: starts[parent], len: self.parents[parent].partitions }
            }
            layout => {
                let reads = |partition| layout.reads(partition, self.parents.len()).into_iter();
                let of_parent = |partition| reads(partition).filter(|read| read.0 == parent).map(|read| read.1);
                Partitions::Listed((0..self.partitions).map(|partition| of_parent(partition).collect()).collect())
            }
        }
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        with_room(|| {
            self.parents.clear();
            self.code = Code::Narrow(Err(String::new()));
        });
    }
}
