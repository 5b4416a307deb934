//! What a user asks of the way that rows lie in tasks: `repartition`, `coalesce`, `sortWithinPartitions` and hints.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DFSchemaRef, internal_err};
use datafusion::error::DataFusionError;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{
    Expr, Extension, LogicalPlan, SortExpr, UserDefinedLogicalNode, UserDefinedLogicalNodeCore,
};
use datafusion::physical_expr::{LexOrdering, PhysicalExprRef, PhysicalSortExpr, create_physical_sort_exprs};
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use datafusion::physical_planner::{ExtensionPlanner, PhysicalPlanner};

use super::Plan;
use super::dataset::Dataset;
use super::exchange::columns_of;
use super::partitioner::Routing;
use super::planner::Planner;
use super::sorts::sort_task;
use super::stage::has_fixed_order;
use crate::error::Result;

/// How rows are to be divided or ordered. With no count of partitions, their number follows the size of the data.
#[derive(Clone, Debug)]
pub enum Layout {
    /// Evenly, whatever their values.
    Spread(Option<usize>),
    /// Equal keys together.
    Hash(Option<usize>, Vec<Expr>),
    /// To the partition that an `INT` names, modulo the count. NULL names the first.
    ById(usize, Expr),
    /// In ranges of the keys, and unsorted within each.
    Range(Option<usize>, Vec<SortExpr>),
    /// Neighbouring partitions merged, down to this many.
    Coalesce(usize),
    /// Sorted within each partition.
    SortWithin(Vec<SortExpr>),
    /// Copied to every task of a join, whatever their size, if the kind of join allows.
    Broadcast,
}

/// The rows of `input`, laid out as `layout` says.
pub fn arrange(input: LogicalPlan, layout: Layout) -> LogicalPlan {
    let unordered = |keys: Vec<Expr>| keys.into_iter().map(|key| key.sort(true, true)).collect();
    let (kind, keys) = match layout {
        Layout::Spread(count) => (Kind::Spread(count), Vec::new()),
        Layout::Hash(count, keys) => (Kind::Hash(count), unordered(keys)),
        Layout::ById(count, id) => (Kind::ById(count), unordered(vec![id])),
        Layout::Range(count, order) => (Kind::Range(count), order),
        Layout::Coalesce(count) => (Kind::Coalesce(count), Vec::new()),
        Layout::SortWithin(order) => (Kind::SortWithin, order),
        Layout::Broadcast => (Kind::Broadcast, Vec::new()),
    };
    LogicalPlan::Extension(Extension { node: Arc::new(Arrange { input, kind, keys }) })
}

/// Whether [`arrange`] made `node`.
pub(super) fn is_arrange(node: &LogicalPlan) -> bool {
    matches!(node, LogicalPlan::Extension(extension) if extension.node.as_any().is::<Arrange>())
}

/// A [`Layout`] without its keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Hash)]
enum Kind {
    Spread(Option<usize>),
    Hash(Option<usize>),
    ById(usize),
    Range(Option<usize>),
    Coalesce(usize),
    SortWithin,
    Broadcast,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Hash)]
struct Arrange {
    input: LogicalPlan,
    kind: Kind,
    keys: Vec<SortExpr>,
}

impl UserDefinedLogicalNodeCore for Arrange {
    fn name(&self) -> &str {
        "Arrange"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        self.input.schema()
    }

    fn expressions(&self) -> Vec<Expr> {
        self.keys.iter().map(|key| key.expr.clone()).collect()
    }

    fn prevent_predicate_push_down_columns(&self) -> HashSet<String> {
        HashSet::new()
    }

    fn necessary_children_exprs(&self, output_columns: &[usize]) -> Option<Vec<Vec<usize>>> {
        Some(vec![output_columns.to_vec()])
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Arrange: {:?}", self.kind)?;
        self.keys.iter().try_for_each(|key| write!(f, ", {}", key.expr))
    }

    fn with_exprs_and_inputs(&self, exprs: Vec<Expr>, mut inputs: Vec<LogicalPlan>) -> Result<Self, DataFusionError> {
        let keys = self.keys.iter().zip(exprs).map(|(key, expr)| key.with_expr(expr)).collect();
        Ok(Self { input: inputs.swap_remove(0), kind: self.kind, keys })
    }
}

/// Carries a layout through DataFusion's physical planner.
pub(super) struct ArrangePlanner;

#[async_trait]
impl ExtensionPlanner for ArrangePlanner {
    async fn plan_extension(
        &self,
        _: &dyn PhysicalPlanner,
        node: &dyn UserDefinedLogicalNode,
        logical_inputs: &[&LogicalPlan],
        inputs: &[Plan],
        session: &dyn Session,
        context: &PhysicalPlanningContext,
    ) -> Result<Option<Plan>, DataFusionError> {
        let Some(Arrange { kind, keys, .. }) = node.as_any().downcast_ref() else { return Ok(None) };
        let keys = create_physical_sort_exprs(keys, logical_inputs[0].schema(), session.execution_props(), context)?;
        // Operators above must not count on an order that the rows are about to lose.
        let input = super::joins::without_order(Arc::clone(&inputs[0]));
        Ok(Some(Arc::new(ArrangeExec { input, kind: *kind, keys })))
    }
}

/// It never reaches a task: the stage planner replaces it.
#[derive(Debug)]
pub(super) struct ArrangeExec {
    input: Plan,
    kind: Kind,
    keys: Vec<PhysicalSortExpr>,
}

impl ExecutionPlan for ArrangeExec {
    fn name(&self) -> &str {
        "ArrangeExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.input.properties()
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&PhysicalExprRef) -> Result<TreeNodeRecursion, DataFusionError>,
    ) -> Result<TreeNodeRecursion, DataFusionError> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Plan>) -> Result<Plan, DataFusionError> {
        Ok(Arc::new(Self { input: children.swap_remove(0), kind: self.kind, keys: self.keys.clone() }))
    }

    fn execute(&self, _: usize, _: Arc<TaskContext>) -> Result<SendableRecordBatchStream, DataFusionError> {
        internal_err!("a layout was left in the plan of a task")
    }
}

impl DisplayAs for ArrangeExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Arrange: {:?}", self.kind)
    }
}

/// Whether the user asked for this side of a join to be broadcast.
pub(super) fn has_broadcast_hint(mut side: &Plan) -> bool {
    while side.is::<ProjectionExec>() || side.is::<FilterExec>() {
        side = side.children()[0];
    }
    side.downcast_ref::<ArrangeExec>().is_some_and(|node| node.kind == Kind::Broadcast)
}

impl Planner<'_> {
    pub(super) fn arrange(&self, node: &ArrangeExec) -> Result<Dataset> {
        let input = self.distribute(&node.input)?;
        let keys: Vec<_> = node.keys.iter().map(|key| Arc::clone(&key.expr)).collect();
        let or_default = |count: Option<usize>| count.unwrap_or(self.shuffle_partitions);
        let (input, routing, is_exact) = match (node.kind, LexOrdering::new(node.keys.clone())) {
            (Kind::Spread(Some(1)) | Kind::Coalesce(1), _) => return self.gather(input),
            (Kind::Spread(count), _) => {
                (repeatable(input)?, Routing::RoundRobin { partitions: or_default(count) }, count.is_some())
            }
            (Kind::Hash(None), _) => return Ok(self.hash_shuffle(input, &keys)?.by_partition()),
            (Kind::Hash(Some(partitions)), _) => (input, Routing::Hash { partitions }, true),
            (Kind::ById(partitions), _) => (input, Routing::ById { partitions }, true),
            (Kind::Range(count), Some(order)) => {
                let routing = self.sample_ranges(input.clone(), &order, or_default(count))?;
                (input, routing, count.is_some())
            }
            (Kind::Coalesce(partitions), _) => match self.tasks(&input.fragments).len() {
                tasks if tasks > partitions => (input, Routing::ByTask { tasks, partitions }, true),
                _ => return Ok(input),
            },
            (Kind::SortWithin, Some(order)) => {
                return input.map(node.schema(), |plan| Ok(sort_task(plan, &order, None)));
            }
            (Kind::Broadcast | Kind::SortWithin | Kind::Range(_), _) => return Ok(input),
        };
        let shuffle = self.shuffle(input, &keys, routing)?;
        Ok(if is_exact { shuffle.by_each_partition() } else { shuffle.by_partition() })
    }
}

/// Makes a task that runs again give its rows in the same order, so that dealing them out in turn loses none.
fn repeatable(input: Dataset) -> Result<Dataset> {
    let by_all =
        |plan: &Plan| columns_of(&plan.schema()).into_iter().map(|(key, _)| PhysicalSortExpr::new_default(key));
    let schema = Arc::clone(&input.schema);
    input.map(schema, |plan| {
        Ok(match LexOrdering::new(by_all(&plan)) {
            Some(order) if !has_fixed_order(&plan) => sort_task(plan, &order, None),
            _ => plan,
        })
    })
}
