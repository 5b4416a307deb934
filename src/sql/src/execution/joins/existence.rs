//! Groups the side of a join that is only asked whether it has a key.
//!
//! DataFusion visits every pair of rows with equal keys even then, which takes the square of their number.

use std::collections::HashSet;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, JoinType};
use datafusion::error::Result;
use datafusion::logical_expr::{Aggregate, Expr, LogicalPlan};

/// Rewrites the semi, anti and mark joins of an optimized plan.
pub(in crate::execution) fn group_tested_sides(plan: LogicalPlan) -> Result<LogicalPlan> {
    let rewrite = |plan| {
        let LogicalPlan::Join(mut join) = plan else { return Ok(Transformed::no(plan)) };
        let (side, keys): (_, HashSet<_>) = match join.join_type {
            JoinType::LeftSemi | JoinType::LeftAnti | JoinType::LeftMark => {
                (&mut join.right, join.on.iter().flat_map(|(_, key)| key.column_refs()).collect())
            }
            JoinType::RightSemi | JoinType::RightAnti | JoinType::RightMark => {
                (&mut join.left, join.on.iter().flat_map(|(key, _)| key.column_refs()).collect())
            }
            _ => return Ok(Transformed::no(LogicalPlan::Join(join))),
        };
        let columns: Vec<Column> = side.schema().columns().into_iter().filter(|it| keys.contains(it)).collect();
        let is_needed = join.filter.is_none() && !columns.is_empty() && !is_grouped(side, columns.len());
        if is_needed {
            let keys = columns.into_iter().map(Expr::Column).collect();
            *side = Arc::new(LogicalPlan::Aggregate(Aggregate::try_new(Arc::clone(side), keys, Vec::new())?));
        }
        Ok(Transformed::new_transformed(LogicalPlan::Join(join), is_needed))
    };
    Ok(plan.transform_up(rewrite)?.data)
}

/// Whether the rows of `plan` are groups by no more keys than the join has, and so are unlikely to repeat.
fn is_grouped(mut plan: &LogicalPlan, keys: usize) -> bool {
    while matches!(plan, LogicalPlan::Projection(_) | LogicalPlan::Filter(_) | LogicalPlan::SubqueryAlias(_)) {
        plan = plan.inputs()[0];
    }
    matches!(plan, LogicalPlan::Aggregate(aggregate) if aggregate.group_expr.len() <= keys)
}
