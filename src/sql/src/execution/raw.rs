//! Follows [raw strings](crate::functions::raw) through a plan. None leaves it, or enters an operator that is not
//! known to only pass on, compare or sort its values.

use std::sync::Arc;

use datafusion::common::Column;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{Expr, LogicalPlan, Projection};

use super::layout::is_arrange;
use super::steps::{self, Step};
use crate::error::Result;
use crate::functions::raw::{self, Form, RawColumns, from_raw_to, made_raw};
use crate::types::SparkType;

/// `plan`, in which a string that is cast from bytes keeps them. Its result has such strings in `form`.
pub(crate) fn keeping_bytes(plan: LogicalPlan, form: Form) -> Result<LogicalPlan> {
    if !plan.exists(|node| Ok(has_cast_of_bytes(node)))? {
        return Ok(plan);
    }
    let (plan, columns) = rewrite(plan)?;
    converted(plan, &columns, |expr, data_type| from_raw_to(form, expr, data_type))
}

fn has_cast_of_bytes(node: &LogicalPlan) -> bool {
    let has = |expr: &Expr| expr.exists(|part| Ok(raw::is_cast_of_bytes(part))).unwrap_or(false);
    let visit = |expr: &Expr| Ok(if has(expr) { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue });
    matches!(node.apply_expressions(visit), Ok(TreeNodeRecursion::Stop))
        || steps::of(node).is_some_and(|steps| steps.iter().map(Step::expr).any(has))
}

/// `plan`, and those of its columns that are now raw.
#[recursive::recursive]
fn rewrite(plan: LogicalPlan) -> Result<(LogicalPlan, RawColumns)> {
    let mut inputs = Vec::new();
    let rewritten = plan.map_children(|input| {
        let (input, columns) = rewrite(input)?;
        inputs.push(columns);
        Ok(Transformed::yes(input))
    })?;
    let (mut plan, mut raw): (_, RawColumns) = (rewritten.data, inputs.iter().flat_map(RawColumns::clone).collect());
    let (outputs, valid) = (plan.schema().columns(), |expr, it: &SparkType| from_raw_to(Form::Valid, expr, it));
    let found = match &mut plan {
        LogicalPlan::Projection(_) | LogicalPlan::Aggregate(_) => rewrite_exprs(&mut plan, &raw, Form::Raw)?,
        LogicalPlan::Window(window) => {
            let passed = types(&window.input, &raw);
            [passed, rewrite_exprs(&mut plan, &raw, Form::Raw)?].concat()
        }
        // The optimizer has yet to take a join's keys out of its condition.
        LogicalPlan::Filter(_) | LogicalPlan::Sort(_) | LogicalPlan::Limit(_) | LogicalPlan::Join(_) => {
            rewrite_exprs(&mut plan, &raw, Form::Raw)?;
            types(&plan, &raw)
        }
        LogicalPlan::SubqueryAlias(alias) => types(&alias.input, &raw),
        LogicalPlan::Unnest(unnest) => {
            let lists = unnest.exec_columns.iter().filter_map(|column| raw.remove_entry(column)).collect();
            unnest.input = Arc::new(converted(LogicalPlan::clone(&unnest.input), &lists, valid)?);
            types(&plan, &raw)
        }
        LogicalPlan::Union(union) => {
            let each: Vec<_> = union.inputs.iter().zip(&inputs).map(|(input, raw)| types(input, raw)).collect();
            let any = in_any(&each);
            for (input, raw) in union.inputs.iter_mut().zip(&inputs) {
                let mut others = by_column(input.schema().columns(), any.clone());
                others.retain(|column, _| !raw.contains_key(column));
                *input = Arc::new(converted(LogicalPlan::clone(input), &others, made_raw)?);
            }
            any
        }
        LogicalPlan::Values(values) => {
            let cells = |row: &mut Vec<Expr>| row.iter_mut().map(|cell| in_place(cell, &raw)).collect();
            let each: Vec<Vec<_>> = values.values.iter_mut().map(cells).collect::<Result<_>>()?;
            let any = in_any(&each);
            for (row, own) in values.values.iter_mut().zip(&each) {
                for ((cell, own), any) in row.iter_mut().zip(own).zip(&any) {
                    if let (None, Some(data_type)) = (own, any) {
                        *cell = made_raw(std::mem::take(cell), data_type)?;
                    }
                }
            }
            any
        }
        // A key's partition must be the one that Spark picks.
        node if is_arrange(node) => {
            rewrite_exprs(node, &raw, Form::Valid)?;
            types(node, &raw)
        }
        node if let Some(mut steps) = steps::of(node).map(<[Step]>::to_vec) => {
            for step in &mut steps {
                let (Step::Compute { expr, .. } | Step::Filter(expr)) = step;
                let data_type = in_place(expr, &raw)?;
                raw.extend(step.column().cloned().zip(data_type));
            }
            *node = steps::plan(node.inputs()[0].clone(), steps, outputs.clone())?;
            types(node, &raw)
        }
        node => {
            let mut inputs = inputs.into_iter();
            let convert = |input| Ok(Transformed::yes(converted(input, &inputs.next().unwrap_or_default(), valid)?));
            *node = std::mem::take(node).map_children(convert)?.data;
            Vec::new()
        }
    };
    Ok((plan, by_column(outputs, found)))
}

/// Rewrites the expressions of `node`, and puts their strings in `form`. Gives the type of each that was raw.
fn rewrite_exprs(node: &mut LogicalPlan, raw: &RawColumns, form: Form) -> Result<Vec<Option<SparkType>>> {
    let (names, mut found) = (NamePreserver::new(node), Vec::new());
    let rewritten = std::mem::take(node).map_expressions(|mut expr| {
        let (name, data_type) = (names.save(&expr), in_place(&mut expr, raw)?);
        if let Some(data_type) = &data_type {
            expr = from_raw_to(form, expr, data_type)?;
        }
        found.push(data_type);
        Ok(Transformed::yes(name.restore(expr)))
    })?;
    *node = rewritten.data;
    Ok(found)
}

fn in_place(expr: &mut Expr, raw: &RawColumns) -> Result<Option<SparkType>> {
    let data_type;
    (*expr, data_type) = raw::rewrite(std::mem::take(expr), raw)?;
    Ok(data_type)
}

/// `plan`, with `convert` applied to its `columns`.
fn converted(
    plan: LogicalPlan,
    columns: &RawColumns,
    convert: impl Fn(Expr, &SparkType) -> Result<Expr>,
) -> Result<LogicalPlan> {
    if columns.is_empty() {
        return Ok(plan);
    }
    let output = |column: Column| match columns.get(&column) {
        Some(data_type) => Ok(convert(column.clone().into(), data_type)?.alias_qualified(column.relation, column.name)),
        None => Ok(column.into()),
    };
    let schema = Arc::clone(plan.schema());
    let outputs = schema.columns().into_iter().map(output).collect::<Result<_>>()?;
    Ok(LogicalPlan::Projection(Projection::try_new_with_schema(outputs, Arc::new(plan), schema)?))
}

/// For each column of `plan`, its type if it is raw.
fn types(plan: &LogicalPlan, raw: &RawColumns) -> Vec<Option<SparkType>> {
    plan.schema().columns().iter().map(|column| raw.get(column).cloned()).collect()
}

/// The same for columns that are raw in any of `rows`.
fn in_any(rows: &[Vec<Option<SparkType>>]) -> Vec<Option<SparkType>> {
    (0..rows.first().map_or(0, Vec::len)).map(|at| rows.iter().find_map(|row| row[at].clone())).collect()
}

fn by_column(columns: Vec<Column>, types: Vec<Option<SparkType>>) -> RawColumns {
    columns.into_iter().zip(types).filter_map(|(column, data_type)| Some((column, data_type?))).collect()
}
