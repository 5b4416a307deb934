//! A few rows are read by one task where they would have to meet anyway. A stage costs more than they do.

use std::sync::Arc;

use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::physical_expr::{PhysicalExprRef, ScalarFunctionExpr};
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::projection::ProjectionExec;

use super::Plan;
use super::dataset::Dataset;
use super::input::{InputExec, Origin};
use super::planner::{Planner, in_each_task};
use crate::datasource::{Split, Splitting, Table};
use crate::error::Result;
use crate::functions;

/// The most rows that count as few.
const MAX_ROWS: f64 = 4096.0;

impl Planner<'_> {
    /// Distributes the input of `node`, which is a sort or the first step of an aggregate.
    pub(super) fn distribute_to_meet(&self, node: &Plan) -> Result<Dataset> {
        let input = node.children()[0];
        let few = if is_plain(node) { undivided(input)? } else { None };
        few.map_or_else(|| self.distribute(input), Ok)
    }
}

#[recursive::recursive]
fn undivided(node: &Plan) -> Result<Option<Dataset>> {
    if let Some(scan) = node.downcast_ref::<InputExec>()
        && let Some(Origin::Table(table)) = &scan.origin
        && table.may_be_undivided()
        && table.rows() <= MAX_ROWS
    {
        let mut scan = scan.clone();
        scan.origin = Some(Origin::Table(Arc::new(Undivided(Arc::clone(table)))));
        Ok(Some(Dataset::new(Arc::new(scan), table.rows())))
    } else if (node.is::<ProjectionExec>() || node.is::<FilterExec>()) && is_plain(node) {
        undivided(node.children()[0])?.map(|input| in_each_task(node, input)).transpose()
    } else {
        Ok(None)
    }
}

/// Whether `node` gives the same however its rows are divided, and calls none of the user's code, which may be slow.
fn is_plain(node: &Plan) -> bool {
    let aggregates = node.downcast_ref::<AggregateExec>().map_or(&[][..], AggregateExec::aggr_expr);
    // The sum of floats, like a sketch, depends on the parts that it is made of.
    let are_exact = aggregates.iter().all(|it| match functions::aggregate_name(it.fun()) {
        "sum" => !it.field().data_type().is_floating(),
        name => matches!(name, "count" | "min" | "max"),
    });
    let is_other = |expr: &PhysicalExprRef| {
        Ok(expr.downcast_ref::<ScalarFunctionExpr>().is_some_and(|call| !functions::is_pure_kernel(call.fun())))
    };
    let stop_at_other = &mut |expr: &PhysicalExprRef| {
        Ok(if expr.exists(is_other)? { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue })
    };
    are_exact && matches!(node.apply_expressions(stop_at_other), Ok(TreeNodeRecursion::Continue))
}

#[derive(Debug)]
struct Undivided(Arc<dyn Table>);

impl Table for Undivided {
    fn name(&self) -> String {
        self.0.name()
    }

    fn schema(&self) -> SchemaRef {
        self.0.schema()
    }

    fn rows(&self) -> f64 {
        self.0.rows()
    }

    fn splits(&self, splitting: &Splitting) -> Vec<Split> {
        vec![Split::Several(self.0.splits(&Splitting { parallelism: 1, ..*splitting }))]
    }
}
