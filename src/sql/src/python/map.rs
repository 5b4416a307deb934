//! `mapInPandas`, `applyInPandas` and table functions: a Python function that a task's rows pass through.

use std::cmp::Ordering;
use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray, RecordBatch, RecordBatchOptions, UInt64Array};
use datafusion::arrow::compute::{concat, partition, take};
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::catalog::Session;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DFSchema, DFSchemaRef};
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{
    Expr, Extension, LogicalPlan, Projection, UserDefinedLogicalNode, UserDefinedLogicalNodeCore,
};
use datafusion::physical_expr::{EquivalenceProperties, Partitioning, PhysicalExprRef};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use datafusion::physical_planner::{ExtensionPlanner, PhysicalPlanner};
use firesteel_conf::SparkConf;
use futures::stream::{BoxStream, Peekable};
use futures::{StreamExt, TryStreamExt, future};
use serde::{Deserialize, Serialize};

use super::pool::{Instance, Worker};
use super::process::{Reply, out_of_turn};
use super::{Definition, Kind};
use crate::error::SqlError;
use crate::execution::Task;
use crate::types::{StructField, arrow_fields, convert};

type Plan = Arc<dyn ExecutionPlan>;

/// The function, and the columns that it gives under their names in the plan.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Mapping(Definition, Vec<StructField>);

/// Passes the rows of `input`, whose columns are the inputs of `definition`, through it. A group's must be adjacent.
///
/// Only the input of an iterator, a window or a lateral function has more columns. They are kept, ahead of its one output.
pub(crate) fn map(input: LogicalPlan, definition: Definition, outputs: Vec<StructField>) -> Result<LogicalPlan> {
    let kept = input.schema().iter().skip(definition.inputs.len()).map(|(table, it)| (table.cloned(), Arc::clone(it)));
    let fields = kept.chain(arrow_fields(&outputs).iter().map(|field| (None, Arc::clone(field)))).collect();
    let schema = Arc::new(DFSchema::new_with_metadata(fields, HashMap::<String, String>::new())?);
    Ok(LogicalPlan::Extension(Extension {
        node: Arc::new(Map { input, mapping: Mapping(definition, outputs), schema }),
    }))
}

/// If `plan` is a table function that takes a row at a time, the same on `input`. That ends in the arguments, and its
/// other columns are repeated before each row that they lead to.
pub(crate) fn lateral(plan: &LogicalPlan, input: LogicalPlan) -> Result<Option<LogicalPlan>> {
    let LogicalPlan::Extension(extension) = plan else { return Ok(None) };
    let found = extension.node.as_any().downcast_ref::<Map>().map(|it| it.mapping.clone());
    let Some(Mapping(definition, outputs)) =
        found.filter(|it| it.0.function.kind == Kind::Table && it.0.mark.is_none() && !it.0.is_lateral)
    else {
        return Ok(None);
    };
    let mut columns: Vec<_> = input.schema().columns().into_iter().map(Expr::Column).collect();
    columns.rotate_right(definition.inputs.len());
    let input = LogicalPlan::Projection(Projection::try_new(columns, Arc::new(input))?);
    map(input, Definition { is_lateral: true, ..definition }, outputs).map(Some)
}

pub(super) fn is_map(plan: &LogicalPlan) -> bool {
    matches!(plan, LogicalPlan::Extension(extension) if extension.node.as_any().is::<Map>())
}

/// Calls the `analyze` of a table function with one row of `arguments`, of which `roles` says what each is.
///
/// Gives the JSON of its schema, and the pickle of its whole result.
pub(crate) fn analyze(
    definition: Definition,
    arguments: &[ArrayRef],
    roles: &[&str],
    conf: &SparkConf,
) -> Result<(String, Bytes), SqlError> {
    let instance = Instance::new(definition);
    let mut worker = Worker::start(&instance, conf, None)?;
    worker.process.send(b'L', roles.join(" ").as_bytes());
    worker.process.send_rows(arguments, 1)?;
    let Reply::Done(answer) = worker.process.receive(None)? else { return Err(out_of_turn()) };
    worker.release_from(&instance);
    let end = memchr::memchr(b'\n', &answer).ok_or_else(out_of_turn)?;
    Ok((String::from_utf8_lossy(&answer[..end]).into_owned(), answer.slice(end + 1..)))
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Map {
    input: LogicalPlan,
    mapping: Mapping,
    schema: DFSchemaRef,
}

impl PartialOrd for Map {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self == other).then_some(Ordering::Equal)
    }
}

impl UserDefinedLogicalNodeCore for Map {
    fn name(&self) -> &str {
        "PythonMap"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        Vec::new()
    }

    fn necessary_children_exprs(&self, _: &[usize]) -> Option<Vec<Vec<usize>>> {
        Some(vec![(0..self.input.schema().fields().len()).collect()])
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PythonMap: {}", self.mapping.0.function.name)
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, mut inputs: Vec<LogicalPlan>) -> Result<Self> {
        Ok(Self { input: inputs.swap_remove(0), mapping: self.mapping.clone(), schema: Arc::clone(&self.schema) })
    }
}

pub(crate) struct MapPlanner;

#[async_trait]
impl ExtensionPlanner for MapPlanner {
    async fn plan_extension(
        &self,
        _: &dyn PhysicalPlanner,
        node: &dyn UserDefinedLogicalNode,
        _: &[&LogicalPlan],
        inputs: &[Plan],
        _: &dyn Session,
        _: &PhysicalPlanningContext,
    ) -> Result<Option<Plan>> {
        let exec = |map: &Map| Arc::new(MapExec::new(Arc::clone(&inputs[0]), map.mapping.clone())) as Plan;
        Ok(node.as_any().downcast_ref().map(exec))
    }
}

#[derive(Debug)]
pub(crate) struct MapExec {
    input: Plan,
    mapping: Mapping,
    properties: Arc<PlanProperties>,
}

impl MapExec {
    fn new(input: Plan, mapping: Mapping) -> Self {
        let fields = [&input.schema().fields()[mapping.0.inputs.len()..], &arrow_fields(&mapping.1)[..]].concat();
        let properties = PlanProperties::clone(input.properties())
            .with_eq_properties(EquivalenceProperties::new(Arc::new(Schema::new(fields))))
            .with_partitioning(Partitioning::UnknownPartitioning(1));
        Self { input, mapping, properties: Arc::new(properties) }
    }

    pub(crate) fn is_deterministic(&self) -> bool {
        self.mapping.0.function.is_deterministic
    }

    pub(crate) fn encode(&self, out: &mut Vec<u8>) -> Result<()> {
        Ok(postcard::to_io(&self.mapping, out).map(drop).map_err(SqlError::other)?)
    }

    pub(crate) fn decode(bytes: &[u8], input: Plan) -> Result<Self> {
        Ok(Self::new(input, postcard::from_bytes(bytes).map_err(SqlError::other)?))
    }
}

impl ExecutionPlan for MapExec {
    fn name(&self) -> &str {
        "PythonMapExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&PhysicalExprRef) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Plan>) -> Result<Plan> {
        Ok(Arc::new(Self::new(children.swap_remove(0), self.mapping.clone())))
    }

    fn execute(&self, partition: usize, session: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let task = Task::of(&session);
        let input = self.input.execute(partition, session)?.try_filter(|batch| future::ready(batch.num_rows() > 0));
        let run = Run {
            task,
            input: input.boxed().peekable(),
            instance: Instance::new(self.mapping.0.clone()),
            schema: self.schema(),
            paused: None,
            kept: VecDeque::new(),
            dropped_rows: 0,
            last_key: Vec::new(),
        };
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), futures::stream::try_unfold(run, Run::next))))
    }
}

impl DisplayAs for MapExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PythonMap: {}", self.mapping.0.function.name)
    }
}

/// One task's pass. The worker leads: it asks for each batch that it needs.
struct Run {
    task: Task,
    input: Peekable<BoxStream<'static, Result<RecordBatch>>>,
    instance: Instance,
    schema: SchemaRef,
    /// One that has given a batch, and waits to hear whether another is wanted, and whether it takes input for a yes.
    paused: Option<(Worker, bool)>,
    /// For each batch that an iterator function has yet to answer, the columns that go past it.
    kept: VecDeque<Vec<ArrayRef>>,
    /// In a lateral join, how many input rows came before those.
    dropped_rows: u64,
    /// The keys of the last row so far.
    last_key: Vec<ArrayRef>,
}

/// A limit stops reading early, which must not cost a worker.
impl Drop for Run {
    fn drop(&mut self) {
        if let Some((mut worker, _)) = self.paused.take()
            && self.task.context().is_ok_and(|task| !task.is_killed())
        {
            worker.process.send(b'S', &[]);
            worker.release_from(&self.instance);
        }
    }
}

impl Run {
    async fn next(mut self) -> Result<Option<(RecordBatch, Self)>> {
        let task = self.task.context()?.clone();
        let mut worker = match self.paused.take() {
            Some((mut worker, true)) => self.feed(&mut worker).await.map(|()| worker)?,
            Some((mut worker, false)) => {
                worker.process.send(b'N', &[]);
                worker
            }
            // As in Spark, the function is not called for an empty partition.
            None if Pin::new(&mut self.input).peek().await.is_none() => return Ok(None),
            None => Worker::start(&self.instance, task.conf(), Some(&task))?,
        };
        let (batch, takes_input) = loop {
            match worker.process.receive(Some(&task))? {
                Reply::Rows(batch) => break (batch, false),
                Reply::RowsForInput(batch) => break (batch, true),
                Reply::WantsInput => self.feed(&mut worker).await?,
                Reply::Done(_) => {
                    worker.release_from(&self.instance);
                    return Ok(None);
                }
            }
        };
        let kept = match batch.columns().last().filter(|_| self.instance.definition.is_lateral) {
            Some(positions) => self.kept_at(positions.as_primitive())?,
            None => self.kept.pop_front().unwrap_or_default(),
        };
        let columns = kept.iter().chain(batch.columns()).zip(self.schema.fields());
        let columns = columns.map(|(column, field)| convert(column, field.data_type())).collect::<Result<_, _>>()?;
        let rows = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        let batch = RecordBatch::try_new_with_options(Arc::clone(&self.schema), columns, &rows)?;
        self.paused = Some((worker, takes_input));
        Ok(Some((batch, self)))
    }

    /// The kept columns of the input rows at `positions`, which are all in one batch.
    fn kept_at(&mut self, positions: &UInt64Array) -> Result<Vec<ArrayRef>> {
        if self.kept.front().is_some_and(|kept| positions.value(0) >= self.dropped_rows + kept[0].len() as u64) {
            self.drop_kept();
        }
        let indices: UInt64Array = positions.unary(|position| position - self.dropped_rows);
        Ok(self
            .kept
            .front()
            .into_iter()
            .flatten()
            .map(|column| take(column, &indices, None))
            .collect::<Result<_, _>>()?)
    }

    fn drop_kept(&mut self) {
        self.dropped_rows += self.kept.pop_front().map_or(0, |kept| kept[0].len() as u64);
    }

    /// Sends the next batch, or says that there is none.
    async fn feed(&mut self, worker: &mut Worker) -> Result<()> {
        match self.input.next().await.transpose()? {
            Some(batch) => worker.process.send_rows(&self.columns(&batch)?, batch.num_rows())?,
            None => worker.process.send(b'E', &[]),
        }
        Ok(())
    }

    /// The columns of `batch`, and if there are keys one more, which marks the first row of each group.
    fn columns(&mut self, batch: &RecordBatch) -> Result<Vec<ArrayRef>> {
        let (mut columns, keys) = (batch.columns().to_vec(), self.instance.definition.keys);
        // The worker is at most one batch behind.
        if self.instance.definition.is_lateral && self.kept.len() == 2 {
            self.drop_kept();
        }
        if columns.len() > self.instance.definition.inputs.len() {
            self.kept.push_back(columns.split_off(self.instance.definition.inputs.len()));
        }
        if keys > 0 {
            let before = self.last_key.len().min(1);
            let with_last = |at: usize| {
                let parts = self.last_key.get(at).into_iter().chain([&columns[at]]);
                concat(&parts.map(AsRef::as_ref).collect::<Vec<&dyn Array>>())
            };
            let mut starts = vec![false; before + batch.num_rows()];
            let groups = partition(&(0..keys).map(with_last).collect::<Result<Vec<_>, _>>()?)?;
            groups.ranges().iter().for_each(|range| starts[range.start] = true);
            self.last_key = columns[..keys].iter().map(|key| key.slice(key.len() - 1, 1)).collect();
            columns.push(Arc::new(BooleanArray::from(starts.split_off(before))));
        }
        Ok(columns)
    }
}
