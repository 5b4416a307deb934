use std::any::Any;
use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use firesteel_scheduler::{Shuffle, ShuffleId};
use serde::{Deserialize, Serialize};

use crate::Dependency;
use crate::driver::{LoopMessage, SchedulerRef};
use crate::stage::PackedStage;

/// All that it takes to make a shuffle's output again. Dropping it frees that output everywhere.
pub(crate) struct ShuffleLineage {
    pub(crate) shuffle: Arc<Shuffle>,
    scheduler: SchedulerRef,
    /// The shuffles and broadcast values that the map stage reads live as long as this does.
    inputs: Option<Inputs>,
}

type Inputs = Box<dyn Any + Send + Sync>;

thread_local! {
    /// What is left to drop, while this thread is dropping a lineage.
    static DROPPING: RefCell<Option<Vec<Inputs>>> = const { RefCell::new(None) };
}

impl ShuffleLineage {
    pub(crate) fn belongs_to(&self, scheduler: &SchedulerRef) -> bool {
        self.scheduler.is(scheduler)
    }
}

impl Drop for ShuffleLineage {
    fn drop(&mut self) {
        self.scheduler.post(LoopMessage::ShuffleDropped(self.shuffle.id));
        // An iterative job's lineage is deeper than a stack, so the outermost drop does its ancestors' in a loop.
        let _ = DROPPING.try_with(|dropping| {
            let is_outermost = dropping.borrow().is_none();
            dropping.borrow_mut().get_or_insert_default().extend(self.inputs.take());
            if is_outermost {
                std::iter::from_fn(|| dropping.borrow_mut().as_mut()?.pop()).for_each(drop);
                dropping.take();
            }
        });
    }
}

impl fmt::Debug for ShuffleLineage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shuffle {}", self.shuffle.id)
    }
}

/// The driver's hold on a shuffle. Its output is freed when the last clone, and the last [`Dependency`], is dropped.
pub struct ShuffleDependency<C> {
    lineage: Arc<ShuffleLineage>,
    chunk: PhantomData<fn() -> C>,
}

impl<C> ShuffleDependency<C> {
    /// `source` is what the stage was packed from.
    pub(crate) fn register(
        id: ShuffleId,
        num_reducers: usize,
        stage: PackedStage,
        source: impl Any + Send + Sync,
        scheduler: &SchedulerRef,
    ) -> Self {
        scheduler.post(LoopMessage::ShuffleCreated(id, stage.code));
        let lineage = ShuffleLineage {
            shuffle: Arc::new(Shuffle { id, num_reducers, input: stage.lineage }),
            scheduler: scheduler.clone(),
            inputs: Some(Box::new((stage.dependencies, source))),
        };
        Self { lineage: Arc::new(lineage), chunk: PhantomData }
    }

    /// What a task needs in order to read the shuffle.
    pub fn handle(&self) -> ShuffleHandle<C> {
        ShuffleHandle { id: self.lineage.shuffle.id, num_partitions: self.num_partitions(), chunk: PhantomData }
    }

    /// What an `Rdd` that reads the shuffle lists in its dependencies.
    pub fn dependency(&self) -> Dependency {
        Dependency(self.lineage.clone())
    }

    /// How many partitions the rows are divided into.
    pub fn num_partitions(&self) -> usize {
        self.lineage.shuffle.num_reducers
    }

    /// How many map tasks write it.
    pub fn num_maps(&self) -> usize {
        self.lineage.shuffle.input.num_partitions
    }
}

impl<C> Clone for ShuffleDependency<C> {
    fn clone(&self) -> Self {
        Self { lineage: self.lineage.clone(), chunk: PhantomData }
    }
}

impl<C> fmt::Debug for ShuffleDependency<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lineage.fmt(f)
    }
}

/// Names a shuffle of chunks of type `C`, for [`crate::TaskContext::read_shuffle`]. It keeps nothing alive.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct ShuffleHandle<C> {
    id: ShuffleId,
    num_partitions: usize,
    chunk: PhantomData<fn() -> C>,
}

impl<C> ShuffleHandle<C> {
    /// The shuffle's id.
    pub fn id(&self) -> ShuffleId {
        self.id
    }

    /// How many partitions the rows are divided into.
    pub fn num_partitions(&self) -> usize {
        self.num_partitions
    }
}

impl<C> Clone for ShuffleHandle<C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for ShuffleHandle<C> {}

impl<C> fmt::Debug for ShuffleHandle<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shuffle {}", self.id)
    }
}
