//! The narrow steps that lead to a dataset, laid flat so that they can be sent to executors and run there.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use firesteel_core::{Cache, Dependency, TaskContext, TaskError};
use firesteel_scheduler::{self as scheduler, Lineage, Partitions};
use serde::{Deserialize, Serialize};

use crate::chunks::Stream;
use crate::closure::{self, Closure};
use crate::node::{Layout, Node, with_room};
use crate::{Data, Error, Result};

pub(crate) fn foreign(name: &str) -> Error {
    Error::InvalidArgument(format!("{name}: the dataset belongs to another SparkContext"))
}

/// What executors know of a [`Node`].
#[derive(Serialize, Deserialize)]
struct Entry {
    compute: Closure<Step>,
    parents: Vec<usize>,
    layout: Layout,
    cache: Option<Cache>,
}

/// What the driver knows besides.
struct Origin {
    node: Arc<Node>,
    lineage: Arc<Lineage>,
    /// Whether it or one of its ancestors in the stage has payloads.
    needs_payloads: bool,
}

/// The payloads that one task needs, by entry and partition.
type Payloads = BTreeMap<(usize, usize), Bytes>;

/// Parents come before their children, and the last entry is the dataset itself.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Stage<T> {
    entries: Arc<Vec<Entry>>,
    #[serde(skip)]
    origins: Vec<Origin>,
    #[serde(skip)]
    shuffles: Vec<Dependency>,
    /// The partitions that will be computed. The others' payloads are not copied.
    #[serde(skip)]
    wanted: Range<usize>,
    row: PhantomData<fn() -> T>,
}

impl<T> Stage<T> {
    /// Declares the shuffles on the way that have not been declared yet.
    pub(crate) fn new(last: &Arc<Node>, wanted: Range<usize>) -> Result<Self> {
        let (mut entries, mut origins, mut shuffles) = (Vec::new(), Vec::<Origin>::new(), Vec::new());
        let mut positions = HashMap::new();
        let mut stack = vec![(last, false)];
        while let Some((node, has_parents_placed)) = stack.pop() {
            if positions.contains_key(&node.id) {
                continue;
            }
            if !node.context.is(&last.context) {
                return Err(foreign(node.name));
            }
            if !has_parents_placed {
                stack.push((node, true));
                stack.extend(node.parents.iter().map(|parent| (parent, false)));
                continue;
            }
            let parents: Vec<usize> = node.parents.iter().map(|parent| positions[&parent.id]).collect();
            let ((compute, shuffle), cache) = (node.code()?, node.cache.lock().clone());
            let narrow = parents.iter().enumerate().map(|(nth, &parent)| {
                scheduler::Dependency::Narrow(origins[parent].lineage.clone(), node.partitions_read(nth))
            });
            let wide = shuffle.iter().map(|shuffle| shuffle.read(Partitions::Same));
            let mut lineage = Lineage::new(node.name, node.partitions, narrow.chain(wide).collect());
            lineage.determinism = node.determinism;
            lineage.cache = cache.as_ref().map(Cache::id);
            let needs_payloads = !node.payloads.is_empty() || parents.iter().any(|&it| origins[it].needs_payloads);
            positions.insert(node.id, entries.len());
            origins.push(Origin { node: node.clone(), lineage: Arc::new(lineage), needs_payloads });
            entries.push(Entry { compute, parents, layout: node.layout.clone(), cache });
            shuffles.extend(shuffle);
        }
        Ok(Self { entries: Arc::new(entries), origins, shuffles, wanted, row: PhantomData })
    }

    fn last(&self) -> &Origin {
        self.origins.last().expect("only the driver asks for a stage's origins")
    }

    fn payloads(&self, partition: usize) -> Payloads {
        if !self.wanted.contains(&partition) || !self.last().needs_payloads {
            return Payloads::new();
        }
        let (mut payloads, mut seen) = (Payloads::new(), HashSet::new());
        let mut stack = vec![(self.entries.len() - 1, partition)];
        while let Some((position, partition)) = stack.pop() {
            let (Entry { parents, layout, .. }, origin) = (&self.entries[position], &self.origins[position]);
            if origin.needs_payloads && seen.insert((position, partition)) {
                payloads.extend(origin.node.payloads.get(partition).map(|it| ((position, partition), it.clone())));
                stack.extend(layout.reads(partition, parents.len()).into_iter().map(|(nth, it)| (parents[nth], it)));
            }
        }
        payloads
    }
}

impl<T: Data> firesteel_core::Rdd for Stage<T> {
    type Chunk = Vec<T>;
    type Partition = (usize, Payloads);

    fn name(&self) -> String {
        self.last().node.name.to_owned()
    }

    fn partitions(&self) -> Vec<Self::Partition> {
        (0..self.last().node.partitions).map(|partition| (partition, self.payloads(partition))).collect()
    }

    fn dependencies(&self) -> Vec<Dependency> {
        self.shuffles.clone()
    }

    fn lineage(&self, _: usize) -> Arc<Lineage> {
        self.last().lineage.clone()
    }

    fn compute(&self, (partition, payloads): Self::Partition, task: &TaskContext) -> Result<Stream<T>, TaskError> {
        let (entries, position) = (self.entries.clone(), self.entries.len() - 1);
        Step { entries, payloads: Arc::new(payloads), position, partition, task: task.clone() }.compute()
    }
}

/// One partition of one dataset, within a task.
#[derive(Clone)]
pub(crate) struct Step {
    entries: Arc<Vec<Entry>>,
    payloads: Arc<Payloads>,
    position: usize,
    pub(crate) partition: usize,
    pub(crate) task: TaskContext,
}

impl Step {
    /// The partitions that this one is made from, in the layout's order.
    pub(crate) fn inputs(&self) -> Vec<Self> {
        let Entry { parents, layout, .. } = &self.entries[self.position];
        let reads = layout.reads(self.partition, parents.len()).into_iter();
        reads.map(|(nth, partition)| Self { position: parents[nth], partition, ..self.clone() }).collect()
    }

    /// The rows of the `nth` of [`Self::inputs`].
    pub(crate) fn input<T: Data>(&self, nth: usize) -> Result<Stream<T>, TaskError> {
        self.inputs().swap_remove(nth).compute()
    }

    pub(crate) fn payload<P: Data>(&self) -> Result<P, TaskError> {
        closure::decode(&self.payloads[&(self.position, self.partition)], &self.task)
    }

    /// Counts a source's rows as the task's progress.
    pub(crate) fn counting<T: Data>(&self, source: Stream<T>) -> Stream<T> {
        let task = self.task.clone();
        Box::new(source.inspect(move |chunk| {
            task.update_metrics(|metrics| metrics.input_records += chunk.as_ref().map_or(0, Vec::len) as u64)
        }))
    }

    /// The partition's rows: those that were persisted, if there are any.
    pub(crate) fn compute<T: Data>(self) -> Result<Stream<T>, TaskError> {
        let Entry { compute, cache, .. } = &self.entries[self.position];
        let compute = || compute.call(&self.task, self.clone());
        let chunks = with_room(|| match cache {
            Some(cache) => cache.get_or_compute(self.partition, &self.task, compute),
            None => compute(),
        })?;
        Ok(Box::new(Link { chunks: Some(chunks), task: self.task }))
    }
}

/// Joins two steps. It ends a task that was killed, and lets a chain of steps be longer than a stack is deep.
struct Link<T> {
    chunks: Option<Stream<T>>,
    task: TaskContext,
}

impl<T> Iterator for Link<T> {
    type Item = Result<Vec<T>, TaskError>;

    fn next(&mut self) -> Option<Self::Item> {
        let chunks = self.chunks.as_mut()?;
        if self.task.is_killed() { Some(Err(TaskError::Killed)) } else { with_room(|| chunks.next()) }
    }
}

impl<T> Drop for Link<T> {
    fn drop(&mut self) {
        with_room(|| self.chunks = None);
    }
}
