//! `GROUP BY` and aggregates.

use std::collections::{HashMap, HashSet};

use datafusion::arrow::compute::SortOptions;
use datafusion::common::tree_node::Transformed;
use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan, LogicalPlanBuilder, when};
use indexmap::IndexMap;

use super::expr::{is_aggregate, is_window};
use super::grouping_sets::is_same;
use super::scope::{Attribute, Scope};
use super::select::ordinal;
use super::window::{SortKey, order_name};
use super::{Analyzer, build};
use crate::error::{Result, SqlError};
use crate::functions::{self, Grouping, Kind, Modifiers, TypedExpr};
use crate::plan::{Function, GroupBy};

impl Analyzer<'_> {
    /// The grouping keys of a query that selects `items` from `input`.
    pub(super) fn grouping_keys(
        &mut self,
        group_by: &GroupBy,
        input: &[Attribute],
        items: &[Attribute],
    ) -> Result<Vec<TypedExpr>> {
        let has_aggregate = |item: &Attribute| build::contains(&item.value.expr, is_aggregate);
        let (GroupBy::Keys(exprs) | GroupBy::Sets(exprs, _)) = group_by else {
            if let Some(column) = self.find(&["all".to_owned()], input)? {
                return Ok(vec![column.value]);
            }
            return items.iter().filter(|item| !has_aggregate(item)).cloned().map(grouping_key).collect();
        };
        let mut keys = Vec::new();
        for expr in exprs {
            let key = match ordinal(expr, items, "GROUP")? {
                Some(item) if has_aggregate(item) => {
                    let message = format!("GROUP BY refers by position to \"{}\", which is an aggregate.", item.name);
                    return Err(SqlError::new("GROUP_BY_POS_AGGREGATE", message));
                }
                Some(item) => item.clone(),
                None => self.expr(expr, Scope { items, ..Scope::of(input) })?,
            };
            keys.push(grouping_key(key)?);
        }
        Ok(keys)
    }

    /// Groups `plan` by `keys`, and rewrites `exprs` to read the keys and the aggregates from the result.
    /// Any other column of `plan` is left in them, for the caller to report.
    pub(super) fn compute_aggregates(
        &self,
        plan: LogicalPlan,
        keys: Vec<TypedExpr>,
        exprs: &mut [&mut DfExpr],
    ) -> Result<LogicalPlan> {
        // DataFusion names an aggregate's columns by their text, which leaves out casts and may repeat.
        // So keys and arguments are computed first, as columns of their own, and the results are renamed.
        let mut inputs = IndexMap::new();
        let mut input = |expr: DfExpr| match expr {
            DfExpr::Column(_) => expr,
            _ => DfExpr::Column(inputs.entry(expr).or_insert_with(|| self.fresh("input")).clone()),
        };
        let (mut key_columns, mut pairs) = (Vec::new(), Vec::new());
        for key in keys {
            let column = input(functions::normalize(key.clone()).expr);
            if !key_columns.contains(&column) {
                key_columns.push(column.clone());
            }
            if !matches!(key.expr, DfExpr::Literal(..)) {
                pairs.push((key.expr, column));
            }
        }
        let mut calls: Vec<DfExpr> = Vec::new();
        let (mut results, mut names, mut by_call) = (Vec::new(), HashSet::new(), HashMap::new());
        for original in build::find(exprs.iter().map(|expr| &**expr), is_aggregate)? {
            if Grouping::of(&original).is_some() {
                let message = "`grouping` and `grouping_id` need GROUPING SETS, ROLLUP or CUBE.";
                return Err(SqlError::new("UNSUPPORTED_GROUPING_EXPRESSION", message));
            }
            let DfExpr::AggregateFunction(mut call) = original.clone() else { continue };
            let filter = call.params.filter.take();
            for arg in call.params.args.iter_mut().filter(|arg| !matches!(arg, DfExpr::Literal(..) | DfExpr::Column(_)))
            {
                *arg = input(match &filter {
                    // Spark does not evaluate an argument, which may fail, for the rows that the filter drops.
                    Some(filter) => when((**filter).clone(), std::mem::take(arg)).end()?,
                    None => std::mem::take(arg),
                });
            }
            call.params.filter = filter.map(|filter| Box::new(input(*filter)));
            let (call, result) = (DfExpr::AggregateFunction(call), self.fresh("aggregate"));
            let is_taken = !names.insert(call.schema_name().to_string());
            calls.push(if is_taken { build::named(call, &self.fresh("call")) } else { call });
            by_call.insert(original, DfExpr::Column(result.clone()));
            results.push(result);
        }
        if key_columns.is_empty() && calls.is_empty() {
            // DataFusion wants something to compute, though the one row is all that matters.
            calls.push(self.count_rows()?);
        }
        let mut inputs: Vec<_> = inputs.into_iter().map(|(expr, column)| build::named(expr, &column)).collect();
        let plan = self.join_subqueries(plan, &mut inputs.iter_mut().collect::<Vec<_>>())?;
        let plan = build::aggregate(build::extend(plan, inputs)?, key_columns.clone(), calls)?;
        let renamed = build::columns(&plan).into_iter().skip(key_columns.len()).zip(&results);
        let outputs = key_columns.into_iter().chain(renamed.map(|(column, name)| build::named(column, name)));
        for expr in exprs {
            let result = |expr: &DfExpr| match expr {
                DfExpr::AggregateFunction(_) => by_call.get(expr).cloned(),
                _ => pairs.iter().find(|(old, _)| is_same(old, expr)).map(|(_, new)| new.clone()),
            };
            **expr = build::replace(std::mem::take(*expr), |expr| Ok(result(expr)))?;
        }
        build::project(plan, outputs)
    }

    /// The keys of a call's `WITHIN GROUP`. Adds to its generated `name` what that shows of its clauses.
    pub(super) fn within_group(
        &mut self,
        call: &Function,
        name: &mut String,
        scope: Scope,
    ) -> Result<Vec<(TypedExpr, SortOptions)>> {
        let keys = self.sort_keys(&call.within_group, scope)?;
        match (call.name.as_str(), &keys[..]) {
            ("nth_value", _) if call.ignore_nulls && !name.ends_with("nulls") => *name += " ignore nulls",
            ("first_value" | "last_value", _) if call.ignore_nulls => *name = name.replacen("_value", "", 1),
            (_, []) => {}
            ("listagg" | "string_agg", _) => {
                *name = format!("listagg{} WITHIN GROUP ({})", &name[call.name.len()..], order_name(&keys));
            }
            // Spark names `mode` with the opposite direction.
            (function, [SortKey { key, ascending, .. }, ..]) => {
                let direction = if *ascending == (function == "mode") { " DESC" } else { "" };
                *name += &format!(" WITHIN GROUP (ORDER BY {}{direction})", key.name);
            }
        }
        let options = |it: &SortKey| SortOptions { descending: !it.ascending, nulls_first: it.nulls_first };
        Ok(keys.iter().map(|it| (it.key.value.clone(), options(it))).collect())
    }

    /// `count(*)`
    pub(super) fn count_rows(&self) -> Result<DfExpr> {
        Ok(functions::aggregate("count", vec![TypedExpr::int(1)], Modifiers::default(), &self.conf)?.expr)
    }
}

/// Fails if the aggregate or window function of `call` does not take one of its clauses.
pub(super) fn check_clauses(call: &Function) -> Result<()> {
    let is_one_of = |names: &str| names.split(' ').any(|name| name == call.name);
    let is_window = functions::lookup(&call.name)?.kind() == Kind::Window;
    let misplaced = [
        (
            "WITHIN GROUP",
            !call.within_group.is_empty() && !is_one_of("listagg string_agg mode percentile_cont percentile_disc"),
        ),
        (
            "IGNORE NULLS",
            call.ignore_nulls && !is_one_of("first first_value last last_value any_value nth_value lag lead"),
        ),
        ("DISTINCT", call.distinct && is_window),
        ("FILTER", call.filter.is_some() && is_window),
    ];
    misplaced.iter().find(|(_, is_misplaced)| *is_misplaced).map_or(Ok(()), |(clause, _)| {
        let message = format!("The function `{}` does not take {clause}.", call.name);
        Err(SqlError::new("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", message))
    })
}

/// Puts `LIMIT 1` over each aggregate that has no keys. DataFusion would push a filter that uses no column below it,
/// as `k = 'b'` is over `SELECT 'a' AS k, count(*)`, and the row that should be gone would come out as a count of 0.
pub(super) fn fence_keyless(plan: LogicalPlan) -> Result<LogicalPlan> {
    let fenced = plan.transform_up_with_subqueries(|node| match &node {
        LogicalPlan::Aggregate(aggregate) if aggregate.group_expr.is_empty() => {
            LogicalPlanBuilder::new(node).limit(0, Some(1))?.build().map(Transformed::yes)
        }
        _ => Ok(Transformed::no(node)),
    })?;
    Ok(fenced.data)
}

pub(super) fn grouping_key(Attribute { name, value, .. }: Attribute) -> Result<TypedExpr> {
    let invalid = |class, what| Err(SqlError::new(class, format!("Cannot group by \"{name}\", which holds {what}.")));
    if build::contains(&value.expr, is_aggregate) {
        invalid("GROUP_BY_AGGREGATE", "an aggregate function")
    } else if build::contains(&value.expr, is_window) {
        invalid("UNSUPPORTED_EXPR_FOR_OPERATOR", "a window function")
    } else if value.data_type.contains(|part| *part == crate::types::SparkType::Variant) {
        invalid("GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE", "a VARIANT")
    } else {
        super::select::check_groupable(&value.data_type)?;
        Ok(value)
    }
}
