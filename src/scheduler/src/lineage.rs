//! What a job computes, as far as scheduling cares.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::{RddId, ShuffleId, TaskLocation};

/// What a second computation of a partition gives, from the best case to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Determinism {
    /// The same rows in the same order.
    #[default]
    Determinate,
    /// The same rows in any order.
    Unordered,
    /// Possibly other rows, or rows sent to other reducers. Nothing made from an earlier computation
    /// may be combined with a later one.
    Indeterminate,
}

/// A dataset and where it comes from.
#[derive(Debug)]
pub struct Lineage {
    /// Names the stage that ends with this dataset.
    pub name: String,
    pub num_partitions: usize,
    /// Given the same shuffle output to read. A stage takes the worst level among its datasets.
    pub determinism: Determinism,
    pub dependencies: Vec<Dependency>,
    /// The name of its blocks, if it is persisted.
    pub cache: Option<RddId>,
    /// Where each partition is best computed. It is empty if that does not matter.
    pub locations: Vec<Vec<TaskLocation>>,
}

/// How a dataset reads a parent.
#[derive(Clone, Debug)]
pub enum Dependency {
    /// In the same task.
    Narrow(Arc<Lineage>, Partitions),
    /// From the output of an earlier stage.
    Shuffle(Arc<Shuffle>, Partitions),
}

/// Which of a parent's partitions, or of a shuffle's reducers, each partition of a dataset reads.
#[derive(Clone, Debug)]
pub enum Partitions {
    /// The one with its own index.
    Same,
    /// As in a union: `len` partitions, from `child_start` on, read one each, in order.
    Range { child_start: usize, len: usize },
    /// Those in its list.
    Listed(Arc<[Vec<usize>]>),
    /// Nothing says, so the parent has no bearing on where tasks run.
    Unknown,
}

impl Partitions {
    pub(crate) fn read_by(&self, child: usize) -> impl Iterator<Item = usize> {
        let (one, many) = match self {
            Self::Same => (Some(child), None),
            Self::Range { child_start, len } => (child.checked_sub(*child_start).filter(|index| index < len), None),
            Self::Listed(lists) => (None, lists.get(child)),
            Self::Unknown => (None, None),
        };
        one.into_iter().chain(many.into_iter().flatten().copied())
    }
}

/// A dataset, repartitioned.
#[derive(Debug)]
pub struct Shuffle {
    pub id: ShuffleId,
    pub num_reducers: usize,
    /// Each of its partitions is one map task.
    pub input: Arc<Lineage>,
}

/// The datasets that run in one task, up to the nearest shuffles.
#[derive(Default)]
pub(crate) struct Pipeline {
    pub(crate) inputs: BTreeMap<ShuffleId, Arc<Shuffle>>,
    pub(crate) determinism: Determinism,
    pub(crate) persisted: Vec<Arc<Lineage>>,
}

impl Lineage {
    /// A determinate dataset that is not persisted, and can be computed anywhere.
    pub fn new(name: impl Into<String>, num_partitions: usize, dependencies: Vec<Dependency>) -> Self {
        let determinism = Determinism::Determinate;
        Self { name: name.into(), num_partitions, determinism, dependencies, cache: None, locations: Vec::new() }
    }

    /// Follows narrow dependencies, and stops at shuffles and at the datasets that `is_given` accepts.
    pub(crate) fn cut(self: &Arc<Self>, is_given: impl Fn(&Self) -> bool) -> Pipeline {
        let mut pipeline = Pipeline::default();
        let mut seen = HashSet::default();
        let mut stack = vec![self];
        while let Some(dataset) = stack.pop() {
            if is_given(dataset) {
                continue;
            }
            pipeline.determinism = pipeline.determinism.max(dataset.determinism);
            pipeline.persisted.extend(dataset.cache.map(|_| dataset.clone()));
            for dependency in &dataset.dependencies {
                match dependency {
                    Dependency::Shuffle(shuffle, _) => drop(pipeline.inputs.insert(shuffle.id, shuffle.clone())),
                    Dependency::Narrow(parent, _) => stack.extend(seen.insert(Arc::as_ptr(parent)).then_some(parent)),
                }
            }
        }
        pipeline
    }
}

/// Frees ancestors in a loop, because an iterative job's lineage is deeper than a thread's stack.
impl Drop for Lineage {
    fn drop(&mut self) {
        let mut stack = std::mem::take(&mut self.dependencies);
        while let Some(dependency) = stack.pop() {
            let parent = match dependency {
                Dependency::Narrow(parent, _) => Some(parent),
                Dependency::Shuffle(shuffle, _) => Arc::into_inner(shuffle).map(|shuffle| shuffle.input),
            };
            if let Some(mut parent) = parent.and_then(Arc::into_inner) {
                stack.append(&mut parent.dependencies);
            }
        }
    }
}
