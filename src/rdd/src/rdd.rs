use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use firesteel_core::{Cache, StorageLevel, TaskError};

use crate::chunks::Stream;
use crate::closure::Closure;
use crate::node::{Layout, Node};
use crate::shuffle::Wanted;
use crate::stage::Step;
use crate::{Data, SparkContext, Stateless};

/// A resilient distributed dataset: rows of type `T`, in partitions that are computed on executors.
///
/// Transformations only describe a new dataset. Actions run a job, and return a [`Result`](crate::Result). Clones are
/// cheap and name the same dataset. What it has stored is freed when it and all that were made from it are dropped.
///
/// ```ignore
/// let counts = sc
///     .text_file("/data/books")?
///     .flat_map(|line| line.split_whitespace().map(String::from).collect::<Vec<_>>())
///     .map(|word| (word, 1))
///     .reduce_by_key(|a, b| a + b)
///     .collect()?;
/// ```
///
/// Closures run in other processes, so they cannot capture: [`Self::with`] gives them values from the driver. A
/// partition may be computed more than once, so a closure must give the same answer each time. A panic in one fails
/// the task.
pub struct Rdd<T> {
    // Before the context, so that a dataset that is its last holder still has a driver to free its blocks.
    pub(crate) node: Arc<Node>,
    pub(crate) wanted: Option<Wanted>,
    pub(crate) context: SparkContext,
    row: PhantomData<fn() -> T>,
}

impl<T: Data> Rdd<T> {
    /// `node` must yield rows of type `T`.
    pub(crate) fn new(context: &SparkContext, mut node: Node) -> Self {
        node.context = context.downgrade();
        Self { node: Arc::new(node), wanted: None, context: context.clone(), row: PhantomData }
    }

    /// A node each of whose partitions is made from the same partition of this dataset.
    pub(crate) fn child<E: Data, U: Data>(
        &self,
        name: &'static str,
        value: E,
        f: impl Fn(E, Stream<T>, &Step) -> Result<Stream<U>, TaskError> + Stateless,
    ) -> Child<U> {
        let compute = Closure::new(value, move |value, step: Step| f(value, step.input(0)?, &step));
        let node = Node::source(name, self.node.partitions, compute).reading(vec![self.node.clone()], Layout::Same);
        Child { node, context: self.context.clone(), row: PhantomData }
    }

    /// The context that the dataset belongs to.
    pub fn context(&self) -> &SparkContext {
        &self.context
    }

    /// How many partitions it has, which is how many tasks compute it.
    pub fn num_partitions(&self) -> usize {
        self.node.partitions
    }

    /// Keeps each partition, once it has been computed, for later jobs. It holds for all clones, and returns one.
    ///
    /// Another level replaces the one before. A partition that is lost or evicted is computed again.
    pub fn persist(&self, level: StorageLevel) -> Self {
        let mut cache = self.node.cache.lock();
        if cache.as_ref().map(Cache::level) != Some(level) {
            let new = (level != StorageLevel::NONE).then(|| self.context.core().cache(level));
            new.iter().for_each(|new| new.describe(self.node.name, self.node.partitions));
            std::mem::replace(&mut *cache, new).inspect(Cache::unpersist);
        }
        self.clone()
    }

    /// [`Self::persist`] in memory only.
    pub fn cache(&self) -> Self {
        self.persist(StorageLevel::MEMORY_ONLY)
    }

    /// Frees the partitions that were kept, and keeps no more.
    pub fn unpersist(&self) {
        drop(self.persist(StorageLevel::NONE));
    }

    /// How it is persisted.
    pub fn storage_level(&self) -> StorageLevel {
        self.node.cache.lock().as_ref().map_or(StorageLevel::NONE, Cache::level)
    }
}

impl<T> Clone for Rdd<T> {
    fn clone(&self) -> Self {
        Self { node: self.node.clone(), wanted: self.wanted.clone(), context: self.context.clone(), row: PhantomData }
    }
}

impl<T> fmt::Debug for Rdd<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Rdd {} ({}, {} partitions)", self.node.id, self.node.name, self.node.partitions)
    }
}

/// A dataset with one parent, which can still be described further.
pub(crate) struct Child<T> {
    node: Node,
    context: SparkContext,
    row: PhantomData<fn() -> T>,
}

impl<T: Data> Child<T> {
    pub(crate) fn and(self, describe: impl FnOnce(Node) -> Node) -> Self {
        Self { node: describe(self.node), ..self }
    }

    /// Its rows have the keys of the parent's rows that they were made from.
    pub(crate) fn keeping_keys(self) -> Self {
        let partitioning = self.node.parents[0].partitioning.clone();
        self.and(|node| node.partitioned(partitioning))
    }

    pub(crate) fn rdd(self) -> Rdd<T> {
        Rdd::new(&self.context, self.node)
    }
}
