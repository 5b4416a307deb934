//! Finds columns by an index. DataFusion searches a schema for each, so its time grows with the square of their number.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::FieldRef;
use datafusion::catalog::Session;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{Column, DFSchema, DFSchemaRef, ExprSchema, TableReference};
use datafusion::error::Result;
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{
    Expr, ExprSchemable, Extension, LogicalPlan, Projection, UserDefinedLogicalNode, UserDefinedLogicalNodeCore,
};
use datafusion::physical_expr::expressions::Column as PhysicalColumn;
use datafusion::physical_expr::{PhysicalExprRef, create_physical_expr};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_planner::{ExtensionPlanner, PhysicalPlanner};

use super::{Plan, sealed};

/// Among up to this many columns, searching is as quick.
const MAX_SEARCHED: usize = 64;

#[derive(Debug)]
struct Index<'a> {
    schema: &'a DFSchema,
    positions: HashMap<(Option<&'a TableReference>, &'a str), usize>,
}

impl<'a> Index<'a> {
    fn of(schema: &'a DFSchema) -> Self {
        let indexed = if schema.fields().len() > MAX_SEARCHED { usize::MAX } else { 0 };
        let names = schema.iter().take(indexed).map(|(qualifier, field)| (qualifier, field.name().as_str()));
        Self { schema, positions: names.zip(0..).collect() }
    }

    fn position(&self, column: &Column) -> Result<usize> {
        let found = self.positions.get(&(column.relation.as_ref(), column.name.as_str())).copied();
        found.map_or_else(|| self.schema.index_of_column(column), Ok)
    }
}

impl ExprSchema for Index<'_> {
    fn field_from_column(&self, column: &Column) -> Result<&FieldRef> {
        Ok(self.schema.field(self.position(column)?))
    }
}

/// The schema of an operator that computes `exprs` from `input`.
pub(crate) fn schema_of<'a>(exprs: impl IntoIterator<Item = &'a Expr>, input: &DFSchema) -> Result<DFSchemaRef> {
    let index = Index::of(input);
    let field = |expr: &Expr| match sealed::is_large(expr) {
        true => sealed::outline(expr.clone())?.to_field(&index),
        false => expr.to_field(&index),
    };
    let fields = exprs.into_iter().map(field).collect::<Result<_>>()?;
    DFSchema::new_with_metadata(fields, input.metadata().clone()).map(Arc::new)
}

/// `plan`, which is optimized, with its wide projections left to [`WidePlanner`].
pub(super) fn set_wide_apart(plan: LogicalPlan) -> Result<LogicalPlan> {
    let is_wide = |node: &LogicalPlan| matches!(node, LogicalPlan::Projection(it) if it.expr.len() > MAX_SEARCHED);
    if !plan.exists(|node| Ok(is_wide(node)))? {
        return Ok(plan);
    }
    let set_apart = |node| match (is_wide(&node), node) {
        (true, LogicalPlan::Projection(it)) => {
            Ok(Transformed::yes(LogicalPlan::Extension(Extension { node: Arc::new(Wide(it)) })))
        }
        (_, node) => Ok(Transformed::no(node)),
    };
    plan.transform_up(set_apart).data()
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Wide(Projection);

impl PartialOrd for Wide {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.0.partial_cmp(&other.0)
    }
}

impl UserDefinedLogicalNodeCore for Wide {
    fn name(&self) -> &str {
        "Projection"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.0.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.0.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        Vec::new()
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Projection: {} columns", self.0.expr.len())
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, mut inputs: Vec<LogicalPlan>) -> Result<Self> {
        let Projection { expr, schema, .. } = self.0.clone();
        Projection::try_new_with_schema(expr, Arc::new(inputs.swap_remove(0)), schema).map(Self)
    }
}

/// Plans each expression of a wide projection against just the columns that it reads.
pub(super) struct WidePlanner;

#[async_trait]
impl ExtensionPlanner for WidePlanner {
    async fn plan_extension(
        &self,
        _: &dyn PhysicalPlanner,
        node: &dyn UserDefinedLogicalNode,
        _: &[&LogicalPlan],
        inputs: &[Plan],
        session: &dyn Session,
        context: &PhysicalPlanningContext,
    ) -> Result<Option<Plan>> {
        let Some(Wide(projection)) = node.as_any().downcast_ref() else { return Ok(None) };
        let (index, physical) = (Index::of(projection.input.schema()), inputs[0].schema());
        let column = |at: usize| Arc::new(PhysicalColumn::new(physical.field(at).name(), at)) as PhysicalExprRef;
        let plan = |expr: &Expr| {
            if let Expr::Column(read) = expr {
                return index.position(read).map(column);
            }
            let read: Vec<_> = expr.column_refs().into_iter().map(|it| index.position(it)).collect::<Result<_>>()?;
            let fields = read.iter().map(|at| index.schema.qualified_field(*at));
            let fields = fields.map(|(qualifier, field)| (qualifier.cloned(), Arc::clone(field))).collect();
            let schema = DFSchema::new_with_metadata(fields, index.schema.metadata().clone())?;
            let renumber = |part: PhysicalExprRef| match part.downcast_ref::<PhysicalColumn>() {
                Some(narrow) => Ok(Transformed::yes(column(read[narrow.index()]))),
                None => Ok(Transformed::no(part)),
            };
            create_physical_expr(expr, &schema, session.execution_props(), context)?.transform_up(renumber).data()
        };
        let outputs = projection.expr.iter().zip(projection.schema.fields());
        let outputs: Vec<_> =
            outputs.map(|(expr, field)| Ok((plan(expr)?, field.name().clone()))).collect::<Result<_>>()?;
        Ok(Some(Arc::new(ProjectionExec::try_new(outputs, Arc::clone(&inputs[0]))?)))
    }
}
