//! Uncorrelated scalar subqueries, which run before the query that holds them.
//!
//! DataFusion passes their values through shared memory, which tasks do not have. As literals they also reach
//! Parquet pruning. Correlated ones become joins in the optimizer.

use std::sync::Arc;

use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, lit};

use super::Sink;
use crate::error::{Result, SqlError};

/// Replaces each uncorrelated scalar subquery in `plan` by its value, which `run` computes.
pub(super) fn inline_scalars(
    plan: LogicalPlan,
    run: impl Fn(LogicalPlan, &mut Sink<'_>) -> Result<()>,
) -> Result<LogicalPlan> {
    // The optimizer relies on copies of one expression being equal, as in a grouping key and its use.
    let mut known: Vec<(Arc<LogicalPlan>, ScalarValue)> = Vec::new();
    let mut inline = |expr: Expr| match expr {
        Expr::ScalarSubquery(subquery) if subquery.outer_ref_columns.is_empty() => {
            if let Some((_, value)) = known.iter().find(|(plan, _)| *plan == subquery.subquery) {
                return Ok(Transformed::yes(lit(value.clone())));
            }
            let value = value_of(Arc::clone(&subquery.subquery), &run)?;
            known.push((subquery.subquery, value.clone()));
            Ok(Transformed::yes(lit(value)))
        }
        other => Ok(Transformed::no(other)),
    };
    let inlined = plan.transform_down_with_subqueries(|node| {
        let names = NamePreserver::new(&node);
        node.map_expressions(|expr| {
            let name = names.save(&expr);
            Ok(expr.transform_down(&mut inline)?.update_data(|expr| name.restore(expr)))
        })
    })?;
    Ok(inlined.data)
}

fn value_of(subquery: Arc<LogicalPlan>, run: impl Fn(LogicalPlan, &mut Sink<'_>) -> Result<()>) -> Result<ScalarValue> {
    let null = ScalarValue::try_new_null(subquery.schema().field(0).data_type())?;
    let mut value = None;
    // A second row is enough to show that there are too many.
    run(LogicalPlanBuilder::from(subquery).limit(0, Some(2))?.build()?, &mut |batch| {
        for row in 0..batch.num_rows() {
            if value.replace(ScalarValue::try_from_array(batch.column(0), row)?).is_some() {
                let message = "More than one row returned by a subquery used as an expression.";
                return Err(SqlError::new("SCALAR_SUBQUERY_TOO_MANY_ROWS", message));
            }
        }
        Ok(())
    })?;
    Ok(value.unwrap_or(null))
}
