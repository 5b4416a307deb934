//! Keeps a condition of a filter from failing on rows that an earlier condition has dropped.
//!
//! `kind = 'number' AND CAST(v AS INT) > 5` raises no error in Spark for a row whose `kind` is NULL. DataFusion spares
//! the later operands of `AND` only the rows in which an earlier one is false. So those become `... IS TRUE`, which
//! hides them from the optimizer, and is therefore done after it.

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::logical_expr::utils::{conjunction, split_conjunction};
use datafusion::logical_expr::{Expr, LogicalPlan};

use super::udf;
use crate::python;

/// Whether evaluating `expr` may raise an error.
pub(super) fn can_fail(expr: &Expr) -> bool {
    let fails = |expr: &Expr| Ok(matches!(expr, Expr::ScalarFunction(call) if udf::can_fail(&call.func)));
    expr.exists(fails).unwrap_or(true) || python::is_called_in(expr)
}

/// Rewrites the filters of an optimized plan so that they raise no error that Spark would not reach.
pub fn guard_failures(plan: LogicalPlan) -> Result<LogicalPlan> {
    let guarded = plan.transform_up_with_subqueries(|plan| match plan {
        LogicalPlan::Filter(_) => plan.map_expressions(|predicate| Ok(guard(predicate))),
        _ => Ok(Transformed::no(plan)),
    })?;
    Ok(guarded.data)
}

/// The same for one predicate.
pub(crate) fn guard(predicate: Expr) -> Transformed<Expr> {
    let mut conditions = split_conjunction(&predicate);
    // As in Spark, a Python function sees only the rows that pass the other conditions, wherever they stand.
    conditions.sort_by_cached_key(|condition| python::is_called_in(condition));
    let Some(last_to_fail @ 1..) = conditions.iter().rposition(|condition| can_fail(condition)) else {
        return Transformed::no(predicate);
    };
    let (earlier, rest) = conditions.split_at(last_to_fail);
    let earlier = earlier.iter().map(|&condition| condition.clone().is_true());
    Transformed::yes(conjunction(earlier.chain(rest.iter().copied().cloned())).unwrap_or_default())
}
