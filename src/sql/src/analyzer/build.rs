//! Builds DataFusion's operators exactly as given. Its own builder would resolve names and coerce types again.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, NullEquality, NullHandling, UnnestOptions};
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{
    Aggregate, Expr, Filter, Join, JoinConstraint, JoinType, LogicalPlan, LogicalPlanBuilder, Operator, Projection,
    Union, binary_expr, lit,
};
use indexmap::IndexSet;

use crate::error::Result;
use crate::execution::columns::schema_of;

/// `expr`, as the column `name`.
pub(super) fn named(expr: Expr, name: &Column) -> Expr {
    expr.alias(&name.name)
}

/// Every column of `plan`.
pub(super) fn columns(plan: &LogicalPlan) -> Vec<Expr> {
    plan.schema().columns().into_iter().map(Expr::Column).collect()
}

pub(super) fn null_safe_eq(left: Expr, right: Expr) -> Expr {
    binary_expr(left, Operator::IsNotDistinctFrom, right)
}

pub(super) fn project(input: LogicalPlan, exprs: impl IntoIterator<Item = Expr>) -> Result<LogicalPlan> {
    let exprs: Vec<_> = exprs.into_iter().collect();
    let schema = schema_of(&exprs, input.schema())?;
    Ok(LogicalPlan::Projection(Projection::try_new_with_schema(exprs, Arc::new(input), schema)?))
}

/// Adds columns to those of `input`.
pub(super) fn extend(input: LogicalPlan, added: Vec<Expr>) -> Result<LogicalPlan> {
    if added.is_empty() {
        return Ok(input);
    }
    let kept = columns(&input);
    project(input, kept.into_iter().chain(added))
}

pub(super) fn filter(input: LogicalPlan, conditions: impl IntoIterator<Item = Expr>) -> Result<LogicalPlan> {
    Ok(match conjunction(conditions) {
        Some(condition) => LogicalPlan::Filter(Filter::try_new(condition, Arc::new(input))?),
        None => input,
    })
}

/// The optimizer finds the keys among `conditions`.
pub(super) fn join(
    left: LogicalPlan,
    right: LogicalPlan,
    kind: JoinType,
    conditions: impl IntoIterator<Item = Expr>,
) -> Result<LogicalPlan> {
    let filter = conjunction(conditions).or_else(|| (kind != JoinType::Inner).then(|| lit(true)));
    let (left, right, nulls) = (Arc::new(left), Arc::new(right), NullEquality::NullEqualsNothing);
    Ok(LogicalPlan::Join(Join::try_new(left, right, vec![], filter, kind, JoinConstraint::On, nulls, false)?))
}

/// A row for each element of the list in `column`, which then holds that element.
pub(super) fn unnest(input: LogicalPlan, column: Column, nulls: NullHandling) -> Result<LogicalPlan> {
    let options = UnnestOptions::new().with_null_handling(nulls);
    Ok(LogicalPlanBuilder::new(input).unnest_column_with_options(column, options)?.build()?)
}

pub(super) fn aggregate(input: LogicalPlan, keys: Vec<Expr>, aggregates: Vec<Expr>) -> Result<LogicalPlan> {
    let schema = schema_of(keys.iter().chain(&aggregates), input.schema())?;
    Ok(LogicalPlan::Aggregate(Aggregate::try_new_with_schema(Arc::new(input), keys, aggregates, schema)?))
}

/// The distinct rows of `input`.
pub(super) fn distinct(input: LogicalPlan) -> Result<LogicalPlan> {
    match columns(&input) {
        keys if keys.is_empty() => Ok(LogicalPlanBuilder::new(input).limit(0, Some(1))?.build()?),
        keys => aggregate(input, keys, Vec::new()),
    }
}

pub(super) fn union(inputs: Vec<LogicalPlan>) -> Result<LogicalPlan> {
    Ok(LogicalPlan::Union(Union::try_new(inputs.into_iter().map(Arc::new).collect())?))
}

/// Whether any part of `expr` passes `test`. Subqueries' plans are not entered.
pub(super) fn contains(expr: &Expr, mut test: impl FnMut(&Expr) -> bool) -> bool {
    expr.exists(|expr| Ok(test(expr))).unwrap_or(false)
}

/// The outermost parts of `exprs` that pass `test`, each once.
pub(super) fn find<'a>(exprs: impl IntoIterator<Item = &'a Expr>, test: impl Fn(&Expr) -> bool) -> Result<Vec<Expr>> {
    let mut found = IndexSet::new();
    for expr in exprs {
        expr.apply(|expr| {
            if !test(expr) {
                return Ok(TreeNodeRecursion::Continue);
            }
            found.insert(expr);
            Ok(TreeNodeRecursion::Jump)
        })?;
    }
    Ok(found.into_iter().cloned().collect())
}

/// Replaces the outermost parts of `expr` for which `replacement` has one.
pub(super) fn replace(expr: Expr, mut replacement: impl FnMut(&Expr) -> Result<Option<Expr>>) -> Result<Expr> {
    let replaced = expr.transform_down(|expr| {
        Ok(match replacement(&expr)? {
            Some(new) => Transformed::new(new, true, TreeNodeRecursion::Jump),
            None => Transformed::no(expr),
        })
    })?;
    Ok(replaced.data)
}

/// Replaces the parts of `expr` that are the first of one of `pairs` by the second.
pub(super) fn substitute(expr: Expr, pairs: &[(Expr, Expr)]) -> Result<Expr> {
    replace(expr, |expr| Ok(pairs.iter().find(|(old, _)| old == expr).map(|(_, new)| new.clone())))
}
