//! Takes calls of iterator functions out of expressions. One may read all of a partition before it gives a value, so
//! it needs an operator of its own.

use std::sync::Arc;

use datafusion::common::Column;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::logical_expr::expr::ScalarFunction;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::{conjunction, split_conjunction_owned};
use datafusion::logical_expr::{Expr, Filter, LogicalPlan, Projection};

use super::{Definition, Kind, PythonUdf, is_called_in, map};
use crate::error::SqlError;
use crate::types::StructField;

/// Rewrites an optimized plan, from which the calls that nothing reads are gone.
pub(crate) fn extract_iterators(plan: LogicalPlan) -> Result<LogicalPlan> {
    let mut calls = 0;
    let extracted = plan.transform_up(|node| {
        if innermost(&node)?.is_none() {
            return Ok(Transformed::no(node));
        } else if node.inputs().len() != 1 {
            return Err(SqlError::unsupported("a Python iterator function in a join's condition").into());
        }
        let columns = columns(&node).collect();
        let mut node = others_first(node)?;
        while let Some((call, definition)) = innermost(&node)? {
            calls += 1;
            node = extract(node, call, &definition, &format!("python#{calls}#"))?;
        }
        Projection::try_new(columns, Arc::new(node)).map(LogicalPlan::Projection).map(Transformed::yes)
    });
    Ok(extracted?.data)
}

fn columns(plan: &LogicalPlan) -> impl Iterator<Item = Expr> + use<> {
    plan.schema().columns().into_iter().map(Expr::Column)
}

/// A call in `node` that has no other among its arguments.
fn innermost(node: &LogicalPlan) -> Result<Option<(ScalarFunction, Definition)>> {
    let mut last = None;
    node.apply_expressions(|expr| {
        expr.apply(|expr| {
            if let Expr::ScalarFunction(call) = expr
                && let Some(function) = call.func.inner().downcast_ref::<PythonUdf>()
                && function.definition().function.kind == Kind::Iterator
            {
                last = Some((call.clone(), function.definition().clone()));
            }
            Ok(TreeNodeRecursion::Continue)
        })
    })?;
    Ok(last)
}

/// Splits a filter, so that functions see only the rows that pass its other conditions.
fn others_first(node: LogicalPlan) -> Result<LogicalPlan> {
    let LogicalPlan::Filter(Filter { predicate, mut input, .. }) = node else { return Ok(node) };
    let (calls, others): (Vec<_>, Vec<_>) = split_conjunction_owned(predicate).into_iter().partition(is_called_in);
    for condition in [others, calls].into_iter().filter_map(conjunction) {
        input = Arc::new(LogicalPlan::Filter(Filter::try_new(condition, input)?));
    }
    Ok(Arc::unwrap_or_clone(input))
}

/// Computes `call` below `node`, as the column `name`.
fn extract(node: LogicalPlan, call: ScalarFunction, definition: &Definition, name: &str) -> Result<LogicalPlan> {
    let node = node.map_children(|input| {
        let args = call.args.iter().enumerate().map(|(at, arg)| arg.clone().alias(format!("{name}{at}")));
        let input = Projection::try_new(args.chain(columns(&input)).collect(), Arc::new(input))?;
        let output = StructField { name: name.to_owned(), ..definition.outputs[0].clone() };
        map(LogicalPlan::Projection(input), definition.clone(), vec![output]).map(Transformed::yes)
    })?;
    let (call, names, mut is_replaced) = (Expr::ScalarFunction(call), NamePreserver::new(&node.data), false);
    let mut replace = |expr: Expr| {
        if expr != call || (is_replaced && !definition.function.is_deterministic) {
            return Ok(Transformed::no(expr));
        }
        is_replaced = true;
        Ok(Transformed::yes(Expr::Column(Column::new_unqualified(name))))
    };
    let node = node.data.map_expressions(|expr| {
        let name = names.save(&expr);
        Ok(expr.transform_down(&mut replace)?.update_data(|expr| name.restore(expr)))
    })?;
    node.data.recompute_schema()
}
