//! Many computed columns and filters, each of which may use those before it, as one operator.
//!
//! Its cost to plan and to send grows with the number of steps. As projections, it would grow with their cube. The
//! optimizer does not see the expressions, which name columns that the input lacks. Nor can it move a filter below
//! them, which would change the numbers that `rand` gives to the other rows.

mod exec;

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::catalog::Session;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, DFSchema, DFSchemaRef, internal_datafusion_err};
use datafusion::error::Result;
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{Expr, Extension, LogicalPlan, UserDefinedLogicalNode, UserDefinedLogicalNodeCore};
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};
use datafusion::physical_expr::create_physical_expr;
use datafusion::physical_planner::{ExtensionPlanner, PhysicalPlanner};

pub(super) use self::exec::StepsExec;
use self::exec::{Instruction, Program};
use super::Plan;
use crate::functions::{self, per_task};

/// Something to do to each row.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Compute { column: Column, expr: Expr, data_type: DataType },
    Filter(Expr),
}

impl Step {
    pub(crate) fn expr(&self) -> &Expr {
        let (Self::Compute { expr, .. } | Self::Filter(expr)) = self;
        expr
    }

    /// The column that it adds.
    pub(crate) fn column(&self) -> Option<&Column> {
        match self {
            Self::Compute { column, .. } => Some(column),
            Self::Filter(_) => None,
        }
    }

    /// Whether it can run as it stands, with no later pass having to find something in it.
    pub(crate) fn is_plain(&self) -> bool {
        let is_special = |expr: &Expr| match expr {
            Expr::ScalarFunction(call) => {
                !functions::is_pure_kernel(&call.func) && !call.name().starts_with(per_task::PREFIX)
            }
            Expr::ScalarSubquery(_) | Expr::OuterReferenceColumn(..) => true,
            _ => false,
        };
        !self.expr().exists(|expr| Ok(is_special(expr))).unwrap_or(true)
    }
}

/// Those of `steps` that filter or lead to one of `wanted`, to which the columns that they use are added.
pub(crate) fn needed(mut steps: Vec<Step>, wanted: &mut HashSet<Column>) -> Vec<Step> {
    steps.reverse();
    steps.retain(|step| {
        let is_needed = step.column().is_none_or(|column| wanted.contains(column));
        if is_needed {
            wanted.extend(step.expr().column_refs().into_iter().cloned());
        }
        is_needed
    });
    steps.reverse();
    steps
}

/// Applies `steps`, which are all plain, to the rows of `input`, and gives the columns `outputs`.
pub(crate) fn plan(input: LogicalPlan, steps: Vec<Step>, outputs: Vec<Column>) -> Result<LogicalPlan> {
    let mut used = outputs.iter().cloned().collect();
    let steps = needed(steps, &mut used).into();
    let slots = Slots::new(input.schema(), &steps);
    let schema = Arc::new(slots.select(&outputs)?.1);
    Ok(LogicalPlan::Extension(Extension { node: Arc::new(Steps { input, steps, schema }) }))
}

/// The steps of `node`, if [`plan`] made it.
pub(super) fn of(node: &LogicalPlan) -> Option<&[Step]> {
    let LogicalPlan::Extension(extension) = node else { return None };
    extension.node.as_any().downcast_ref().map(|Steps { steps, .. }| &**steps)
}

/// Numbers the columns of the input, and then those that the steps add.
struct Slots(HashMap<Column, (usize, FieldRef)>);

impl Slots {
    fn new(input: &DFSchema, steps: &Arc<[Step]>) -> Self {
        let added = steps.iter().filter_map(|step| match step {
            Step::Compute { column, data_type, .. } => {
                Some((column.clone(), Arc::new(Field::new(&column.name, data_type.clone(), true))))
            }
            Step::Filter(_) => None,
        });
        let columns = input.columns().into_iter().zip(input.fields().iter().cloned()).chain(added);
        Self(columns.enumerate().map(|(slot, (column, field))| (column, (slot, field))).collect())
    }

    /// The slots of `columns`, and their schema.
    fn select<'a>(&self, columns: impl IntoIterator<Item = &'a Column>) -> Result<(Vec<usize>, DFSchema)> {
        let (mut slots, mut fields) = (Vec::new(), Vec::new());
        for column in columns {
            let (slot, field) = self.0.get(column).ok_or_else(|| internal_datafusion_err!("no step gives {column}"))?;
            slots.push(*slot);
            fields.push((column.relation.clone(), Arc::new(Field::clone(field).with_nullable(true))));
        }
        Ok((slots, DFSchema::new_with_metadata(fields, HashMap::<String, String>::new())?))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Steps {
    input: LogicalPlan,
    steps: Arc<[Step]>,
    schema: DFSchemaRef,
}

impl PartialOrd for Steps {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self == other).then_some(Ordering::Equal)
    }
}

impl UserDefinedLogicalNodeCore for Steps {
    fn name(&self) -> &str {
        "Steps"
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
        let mut used: HashSet<_> = self.schema.columns().into_iter().collect();
        used.extend(self.steps.iter().flat_map(|step| step.expr().column_refs()).cloned());
        let inputs = self.input.schema().columns().into_iter().enumerate();
        Some(vec![inputs.filter(|(_, column)| used.contains(column)).map(|(index, _)| index).collect()])
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Steps: {} computed columns and filters", self.steps.len())
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, mut inputs: Vec<LogicalPlan>) -> Result<Self> {
        Ok(Self { input: inputs.swap_remove(0), steps: Arc::clone(&self.steps), schema: Arc::clone(&self.schema) })
    }
}

/// Drops the steps that nothing above reads. One of them might raise an error.
#[derive(Debug)]
pub(super) struct PruneSteps;

impl OptimizerRule for PruneSteps {
    fn name(&self) -> &str {
        "prune_steps"
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::TopDown)
    }

    fn rewrite(&self, node: LogicalPlan, _: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        // DataFusion puts one of these wherever an operator reads less than its input gives.
        if !matches!(node, LogicalPlan::Projection(_) | LogicalPlan::Aggregate(_))
            || steps_at(node.inputs()[0]).is_none()
        {
            return Ok(Transformed::no(node));
        }
        let used = node.expressions().iter().flat_map(Expr::column_refs).cloned().collect();
        node.map_children(|input| prune(input, &used))
    }
}

/// The steps that `node` is, or that it only limits.
fn steps_at(node: &LogicalPlan) -> Option<&Steps> {
    match node {
        LogicalPlan::Limit(limit) => steps_at(&limit.input),
        LogicalPlan::Extension(extension) => extension.node.as_any().downcast_ref(),
        _ => None,
    }
}

fn prune(node: LogicalPlan, used: &HashSet<Column>) -> Result<Transformed<LogicalPlan>> {
    match (&node, steps_at(&node)) {
        (LogicalPlan::Extension(_), Some(Steps { input, steps, schema })) if used.len() < schema.fields().len() => {
            let outputs = schema.columns().into_iter().filter(|column| used.contains(column)).collect();
            plan(input.clone(), steps.to_vec(), outputs).map(Transformed::yes)
        }
        (LogicalPlan::Limit(_), _) => node.map_children(|input| prune(input, used)),
        _ => Ok(Transformed::no(node)),
    }
}

pub(super) struct StepsPlanner;

#[async_trait]
impl ExtensionPlanner for StepsPlanner {
    async fn plan_extension(
        &self,
        _: &dyn PhysicalPlanner,
        node: &dyn UserDefinedLogicalNode,
        _: &[&LogicalPlan],
        inputs: &[Plan],
        session: &dyn Session,
        context: &PhysicalPlanningContext,
    ) -> Result<Option<Plan>> {
        let Some(Steps { input, steps, schema }) = node.as_any().downcast_ref() else { return Ok(None) };
        let slots = Slots::new(input.schema(), steps);
        let instruction = |step: &Step| {
            let (inputs, schema) = slots.select(step.expr().column_refs())?;
            let expr = match step {
                Step::Filter(condition) => &functions::guard(condition.clone()).data,
                Step::Compute { expr, .. } => expr,
            };
            let expr = create_physical_expr(expr, &schema, session.execution_props(), context)?;
            Ok(Instruction { inputs, schema: Arc::clone(schema.inner()), expr, is_filter: step.column().is_none() })
        };
        let instructions = steps.iter().map(instruction).collect::<Result<_>>()?;
        let program = Program::new(instructions, slots.select(&schema.columns())?.0, Arc::clone(schema.inner()));
        Ok(Some(Arc::new(StepsExec::new(Arc::clone(&inputs[0]), Arc::new(program)))))
    }
}
