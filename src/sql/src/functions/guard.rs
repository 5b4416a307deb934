//! Keeps an operand of `AND` or `OR` from failing on rows that an earlier operand has decided.
//!
//! Spark goes row by row and stops early, so `b <> 0 AND a / b > 1` never divides by zero. DataFusion evaluates both
//! sides for a whole batch. Only its `CASE` is lazy, and that hides join keys and filters from the optimizer, so the
//! rewrite is made after optimizing.

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::split_binary_owned;
use datafusion::logical_expr::{BinaryExpr, Expr, LogicalPlan, Operator, binary_expr, lit};

use super::conditional::case_expr;
use super::udf;

/// Whether evaluating `expr` may raise an error.
pub(super) fn can_fail(expr: &Expr) -> bool {
    let fails = |expr: &Expr| Ok(matches!(expr, Expr::ScalarFunction(call) if udf::can_fail(&call.func)));
    expr.exists(fails).unwrap_or(true)
}

/// Rewrites an optimized plan so that `AND` and `OR` raise no error that Spark would not reach.
pub fn guard_failures(plan: LogicalPlan) -> Result<LogicalPlan> {
    let guarded = plan.transform_up_with_subqueries(|plan| match plan {
        // A scan uses its filters only to prune.
        LogicalPlan::TableScan(_) => Ok(Transformed::no(plan)),
        _ => {
            let is_filter = matches!(plan, LogicalPlan::Filter(_) | LogicalPlan::Join(_));
            let names = NamePreserver::new(&plan);
            plan.map_expressions(|expr| {
                if !can_fail(&expr) {
                    return Ok(Transformed::no(expr));
                }
                let name = names.save(&expr);
                Ok(Transformed::yes(name.restore(guard(expr, is_filter)?)))
            })
        }
    })?;
    Ok(guarded.data)
}

#[recursive::recursive]
fn guard(expr: Expr, is_filter: bool) -> Result<Expr> {
    let Expr::BinaryExpr(BinaryExpr { op: operator @ (Operator::And | Operator::Or), .. }) = expr else {
        return Ok(expr.map_children(|child| guard(child, false).map(Transformed::yes))?.data);
    };
    let operands = split_binary_owned(expr, operator).into_iter().map(|operand| guard(operand, false));
    let mut operands = operands.collect::<Result<Vec<_>>>()?;
    let join = |operands: Vec<Expr>| operands.into_iter().reduce(|left, right| binary_expr(left, operator, right));
    let Some(last_to_fail) = operands.iter().rposition(can_fail).filter(|index| *index > 0) else {
        return Ok(join(operands).unwrap_or_default());
    };
    let decides = |operand: &Expr| match operator {
        // A filter drops the row at the first operand that is not true.
        Operator::And if is_filter => (operand.clone().is_not_true(), lit(false)),
        Operator::And => (operand.clone().is_false(), lit(false)),
        _ => (operand.clone(), lit(true)),
    };
    let early_exits = operands[..last_to_fail].iter().map(decides).collect();
    // The operands that cannot fail are repeated outside, where they can still prune a scan.
    let lazy = case_expr(early_exits, join(operands.clone()));
    operands.retain(|operand| !can_fail(operand));
    operands.push(lazy);
    Ok(join(operands).unwrap_or_default())
}
