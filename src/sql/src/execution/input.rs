//! The leaf of every task's plan.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{internal_datafusion_err, internal_err};
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_expr::{EquivalenceProperties, Partitioning, PhysicalExpr};
use datafusion::physical_plan::coop::make_cooperative;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use firesteel_core::{Broadcast, Chunks, MapShare, ShuffleHandle, TaskContext, TaskError};
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};

use super::Plan;
use super::batch::{Batch, coalesce};
use super::exchange::Shuffle;
use super::joins::KeyFilter;
use crate::datasource::{Split, Table};

/// What an [`InputExec`] reads.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Source {
    /// The task's split of a table.
    Split,
    /// The task's partitions of a shuffle.
    Partitions(ShuffleHandle<Batch>),
    /// The same, but only what the task's share of the map tasks wrote.
    Skewed(ShuffleHandle<Batch>),
    /// All of a shuffle, in every task.
    Whole(ShuffleHandle<Batch>),
    /// All of a broadcast, in every task.
    Broadcast(Broadcast<Batch>),
}

/// What the driver knows of a [`Source`].
#[derive(Clone, Debug)]
pub(super) enum Origin {
    Table(Arc<dyn Table>),
    Shuffle(Arc<Shuffle>),
    /// A shuffle whose partitions are never merged.
    ExactShuffle(Arc<Shuffle>),
}

/// The part of a stage's input that is one task's alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Share {
    Split(Split),
    /// The same partitions of every shuffle that the plan reads by [`Source::Partitions`] or [`Source::Skewed`].
    Partitions(Range<usize>, MapShare),
    /// The plan has just one task.
    Everything,
}

/// The running task, which reaches the leaves as an extension of DataFusion's session.
pub(super) struct RunningTask {
    pub(super) context: TaskContext,
    pub(super) share: Share,
}

/// The task that a function runs in. On the driver there is none.
#[derive(Clone, Default)]
pub(crate) struct Task(Option<Arc<RunningTask>>);

impl Task {
    pub(crate) fn of(session: &datafusion::execution::TaskContext) -> Self {
        Self(session.session_config().get_extension())
    }

    pub(crate) fn context(&self) -> Result<&TaskContext> {
        self.0.as_ref().map(|task| &task.context).ok_or_else(|| internal_datafusion_err!("no task is running"))
    }
}

impl fmt::Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Task")
    }
}

impl RunningTask {
    pub(super) fn of(session: &datafusion::execution::TaskContext) -> Result<Arc<Self>> {
        session.session_config().get_extension().ok_or_else(|| internal_datafusion_err!("no task is running"))
    }
}

/// The rows of `chunks`, in long batches. Reading blocks the thread, which runs this task alone.
pub(super) fn batch_stream(schema: SchemaRef, chunks: Chunks<Batch>) -> SendableRecordBatchStream {
    let batches = coalesce(Arc::clone(&schema), chunks).map(|chunk| chunk.map(|Batch(batch)| batch).map_err(external));
    // Yielding now and then lets the task notice that it has been killed.
    make_cooperative(Box::pin(RecordBatchStreamAdapter::new(schema, futures::stream::iter(batches))))
}

fn external(error: TaskError) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}

/// Reads a table, a shuffle or a broadcast as one partition.
#[derive(Clone, Debug)]
pub(crate) struct InputExec {
    pub(super) source: Source,
    /// Absent on executors.
    pub(super) origin: Option<Origin>,
    /// Lets a table skip data. A filter above still decides which rows pass.
    pub(super) predicate: Option<Arc<dyn PhysicalExpr>>,
    /// The same for the keys of joins above.
    pub(super) key_filters: Vec<KeyFilter>,
    /// The operator of an earlier stage whose rows it reads, on the web page.
    pub(super) producer: Option<u64>,
    properties: Arc<PlanProperties>,
}

impl InputExec {
    /// `partitioning` says how rows are divided among tasks. DataFusion carries it up through the operators.
    pub(super) fn new(source: Source, origin: Option<Origin>, schema: SchemaRef, partitioning: Partitioning) -> Self {
        let equivalences = EquivalenceProperties::new(schema);
        let properties =
            PlanProperties::new(equivalences, partitioning, EmissionType::Incremental, Boundedness::Bounded);
        Self {
            source,
            origin,
            predicate: None,
            key_filters: Vec::new(),
            producer: None,
            properties: Arc::new(properties),
        }
    }

    pub(super) fn after(self, producer: Option<u64>) -> Self {
        Self { producer, ..self }
    }

    /// Reads the columns of `table` that `schema` names.
    pub(crate) fn scan(table: Arc<dyn Table>, schema: SchemaRef, predicate: Option<Arc<dyn PhysicalExpr>>) -> Self {
        let origin = Some(Origin::Table(table));
        Self { predicate, ..Self::new(Source::Split, origin, schema, Partitioning::UnknownPartitioning(1)) }
    }

    /// About how many rows its table has, or exactly how many were cached.
    pub(super) fn table_rows(&self) -> f64 {
        match &self.origin {
            Some(Origin::Table(table)) => table.rows(),
            Some(Origin::ExactShuffle(cached)) => cached.by_each_partition().rows,
            _ => 0.0,
        }
    }

    pub(super) fn is_broadcast(&self) -> bool {
        matches!(self.source, Source::Broadcast(_))
    }

    /// The inputs of `plan`.
    pub(super) fn all_in(plan: &Plan) -> Vec<&Self> {
        let (mut inputs, mut pending) = (Vec::new(), vec![plan]);
        while let Some(node) = pending.pop() {
            inputs.extend(node.downcast_ref::<Self>());
            pending.extend(node.children());
        }
        inputs
    }

    fn stream(&self, chunks: Result<Chunks<Batch>, TaskError>) -> Result<SendableRecordBatchStream> {
        Ok(batch_stream(self.schema(), chunks.map_err(external)?))
    }
}

impl ExecutionPlan for InputExec {
    fn name(&self) -> &str {
        "InputExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        self.predicate.as_ref().map_or(Ok(TreeNodeRecursion::Continue), visit)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Plan>) -> Result<Plan> {
        Ok(self)
    }

    fn execute(&self, _: usize, session: Arc<datafusion::execution::TaskContext>) -> Result<SendableRecordBatchStream> {
        let RunningTask { context, share } = &*RunningTask::of(&session)?;
        match (&self.source, share) {
            (Source::Split, Share::Split(split)) => {
                let tests = self.key_filters.iter().map(|filter| filter.test(context));
                let tests = tests.collect::<Result<_, _>>().map_err(external)?;
                let batches = split.read(self.schema(), self.predicate.clone(), tests, session);
                let task = context.clone();
                let counted = batches
                    .inspect_ok(move |batch| task.update_metrics(|it| it.input_records += batch.num_rows() as u64));
                Ok(make_cooperative(Box::pin(RecordBatchStreamAdapter::new(self.schema(), counted))))
            }
            (Source::Partitions(shuffle), Share::Partitions(range, _)) => {
                self.stream(context.read_shuffle(shuffle, range.clone()))
            }
            (Source::Skewed(shuffle), Share::Partitions(range, maps)) => {
                self.stream(context.read_shuffle_of(*maps, shuffle, range.clone()))
            }
            (Source::Whole(shuffle), _) => self.stream(context.read_shuffle(shuffle, 0..shuffle.num_partitions())),
            (Source::Broadcast(broadcast), _) => self.stream(
                broadcast.value(context).map(|batches| Box::new(Vec::clone(&batches).into_iter().map(Ok)) as Chunks<_>),
            ),
            (source, share) => internal_err!("{source:?} cannot read {share:?}"),
        }
    }
}

impl DisplayAs for InputExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.source, &self.origin) {
            (Source::Split, Some(Origin::Table(table))) => {
                write!(f, "Scan {}", table.name())?;
                let schema = self.schema();
                self.key_filters
                    .iter()
                    .try_for_each(|it| write!(f, ", {} among {} keys", schema.field(it.column).name(), it.keys))
            }
            (Source::Split, _) => write!(f, "Scan"),
            (Source::Partitions(shuffle), _) => write!(f, "Shuffle {}", shuffle.id()),
            (Source::Skewed(shuffle), _) => write!(f, "Shuffle {}, skewed", shuffle.id()),
            (Source::Whole(shuffle), _) => write!(f, "Shuffle {}, whole", shuffle.id()),
            (Source::Broadcast(broadcast), _) => write!(f, "Broadcast {}", broadcast.id()),
        }
    }
}
