//! What a job computes, as far as scheduling cares.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::ShuffleId;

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
}

/// How a dataset reads a parent.
#[derive(Clone, Debug)]
pub enum Dependency {
    /// In the same task.
    Narrow(Arc<Lineage>),
    /// From the output of an earlier stage.
    Shuffle(Arc<Shuffle>),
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
pub(crate) struct Pipeline {
    pub(crate) inputs: BTreeMap<ShuffleId, Arc<Shuffle>>,
    pub(crate) determinism: Determinism,
}

impl Lineage {
    /// Follows narrow dependencies and stops at shuffles.
    pub(crate) fn cut(&self) -> Pipeline {
        let mut pipeline = Pipeline { inputs: BTreeMap::new(), determinism: self.determinism };
        let mut seen = HashSet::new();
        let mut stack: Vec<_> = self.dependencies.iter().collect();
        while let Some(dependency) = stack.pop() {
            match dependency {
                Dependency::Shuffle(shuffle) => {
                    pipeline.inputs.insert(shuffle.id, shuffle.clone());
                }
                Dependency::Narrow(parent) if seen.insert(Arc::as_ptr(parent)) => {
                    pipeline.determinism = pipeline.determinism.max(parent.determinism);
                    stack.extend(&parent.dependencies);
                }
                Dependency::Narrow(_) => {}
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
                Dependency::Narrow(parent) => Some(parent),
                Dependency::Shuffle(shuffle) => Arc::into_inner(shuffle).map(|shuffle| shuffle.input),
            };
            if let Some(mut parent) = parent.and_then(Arc::into_inner) {
                stack.append(&mut parent.dependencies);
            }
        }
    }
}
