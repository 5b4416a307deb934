//! The select list, with the clauses that can refer to it: `GROUP BY`, `HAVING`, `DISTINCT` and `ORDER BY`.
//!
//! All are first resolved to expressions over the input, with aliases written out. Aggregates, subqueries and window
//! functions are then taken out of them, one kind after another, into the operators that compute them.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::common::Column;
use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan, Sort, SortExpr};
use indexmap::IndexSet;

use super::expr::{Clause, is_aggregate, is_window};
use super::generator::is_generator;
use super::pipeline::Names;
use super::scope::{Attribute, Precedence, Scope, is_niladic, unresolved_column};
use super::subquery::used_columns;
use super::{Analyzer, Relation, build};
use crate::error::{Result, SqlError};
use crate::execution::{Layout, arrange};
use crate::functions::{self, TypedExpr};
use crate::plan::{Expr, GroupBy, Literal, NamedExpr, Plan, Select, SortOrder};
use crate::types::SparkType;

/// Adds the operator that uses the keys of `ORDER BY`, or of a clause like it.
type Arrange<'a> = &'a dyn Fn(LogicalPlan, Vec<SortExpr>) -> LogicalPlan;

impl Analyzer<'_> {
    pub(super) fn select(&mut self, select: &Select, order: &[SortOrder], arrange: Arrange) -> Result<Relation> {
        let Relation { mut plan, columns: mut input } = self.relation(&select.input)?;
        self.expose_time_window(select, &mut input)?;
        let names = Names::of(&input);
        let indexed = Scope { names: Some(&names), ..Scope::of(&input) };
        let mut items = self.select_list(&select.items, indexed)?;
        if let Some(GroupBy::Keys(keys)) = &select.group_by
            && select.items.iter().any(|item| matches!(item.expr, Expr::Star { .. }))
            && keys.iter().any(|key| !matches!(ordinal(key, &items, "GROUP"), Ok(None)))
        {
            return Err(SqlError::new(
                "STAR_GROUP_BY_POS",
                "GROUP BY cannot use positions when the select list has a *.",
            ));
        }
        if let Some(GroupBy::Sets(..)) = &select.group_by {
            self.tell_constants_apart(&select.items, &mut items);
        }
        let keys = select.group_by.as_ref().map(|keys| self.grouping_keys(keys, &input, &items)).transpose()?;
        let is_aggregation = keys.is_some()
            || select.having.is_some()
            || items.iter().any(|item| build::contains(&item.value.expr, is_aggregate));
        let mut keys = keys.unwrap_or_default();
        let scope = Scope { items: &items, precedence: Precedence::Keys(&keys), ..indexed };
        let owed = self.owed_aggregates.len();
        let mut having = select.having.as_ref().map(|it| self.condition(it, scope, Clause::Having)).transpose()?;
        let mut owed = self.owed_aggregates.split_off(owed);
        let mut later_clauses = select.having.iter().chain(order.iter().map(|key| &key.expr));
        let mut order = self.sort_orders(order, Scope { precedence: Precedence::Items, ..scope }, is_aggregation)?;

        if is_aggregation {
            if keys.iter().map(|key| &key.expr).chain(&having).any(|expr| build::contains(expr, is_generator)) {
                return Err(super::generator::misplaced("explode", Scope::of(&[])));
            } else if build::find(items.iter().map(|item| &item.value.expr), is_generator)?.len() > 1 {
                let message = "A select list that aggregates can have only one generator.";
                return Err(SqlError::new("UNSUPPORTED_GENERATOR.MULTI_GENERATOR", message));
            }
            let has_keys = !keys.is_empty();
            let sets = if let Some(GroupBy::Sets(_, sets)) = &select.group_by { Some(sets) } else { None };
            if sets.is_some() {
                super::grouping_sets::allow_null_keys(&mut items, &keys)?;
            }
            let is_id_selected = items.iter().any(|item| item.name.eq_ignore_ascii_case("grouping__id"));
            let mut exprs = exprs_of(&mut items, &mut order);
            exprs.extend(having.iter_mut().chain(&mut owed));
            plan = self.compute_time_windows(plan, &mut keys, &mut exprs)?;
            if let Some(sets) = sets {
                let is_called = later_clauses.any(|clause| clause.has_grouping(is_id_selected));
                plan = self.expand_sets(plan, sets, &mut keys, &mut exprs, is_called)?;
            }
            plan = self.compute_aggregates(plan, keys, &mut exprs)?;
            if let Some(column) = missing(items.iter().map(|item| &item.value.expr), &plan, &input) {
                return Err(not_grouped(column, has_keys, select.group_by == Some(GroupBy::All)));
            }
            if let Some(column) = missing(having.iter().chain(order.iter().map(|key| &key.expr)), &plan, &input) {
                return Err(unresolved_column(std::slice::from_ref(&column.name), &items));
            }
        }
        if let Some(condition) = having {
            plan = self.filter(build::extend(plan, owed)?, condition)?;
        }
        let mut exprs = exprs_of(&mut items, &mut order);
        plan = self.compute_operators(plan, &mut exprs, is_aggregation)?;

        // Sort keys read the items that they repeat, so that a random item is sorted by the value that it shows.
        let (mut outputs, mut pairs) = (IndexSet::new(), Vec::new());
        for item in &mut items {
            if select.distinct {
                check_distinct(&item.value.data_type)?;
            }
            let value = if select.distinct { functions::normalize(item.value.clone()).expr } else { item.expr() };
            let column = value.try_as_col().cloned().unwrap_or_else(|| self.fresh(&item.name));
            let output = if value.try_as_col().is_some() { value } else { build::named(value, &column) };
            outputs.insert(output);
            if !order.is_empty() && !matches!(item.value.expr, DfExpr::Literal(..)) {
                pairs.push((item.expr(), DfExpr::Column(column.clone())));
            }
            *item = item.clone().at(column);
        }
        for key in &mut order {
            key.expr = build::substitute(std::mem::take(&mut key.expr), &pairs)?;
            for column in used_columns(&key.expr) {
                let expr = DfExpr::Column(column.clone());
                if !plan.schema().has_column(&column) || outputs.contains(&expr) {
                    continue;
                }
                if select.distinct {
                    let name = attribute_of(&column, &input).map_or(&column.name, |column| &column.name);
                    return Err(unresolved_column(std::slice::from_ref(name), &items));
                }
                outputs.insert(expr);
            }
        }
        plan = build::project(plan, outputs)?;
        if select.distinct {
            plan = build::distinct(plan)?;
        }
        Ok(Relation { plan: arrange(plan, order), columns: items })
    }

    /// `DISTRIBUTE BY` and `SORT BY`, whose keys see what those of `ORDER BY` do.
    pub(super) fn distribute(&mut self, input: &Plan, keys: &[Expr], order: &[SortOrder]) -> Result<Relation> {
        let all: Vec<_> = keys.iter().cloned().map(SortOrder::ascending).chain(order.iter().cloned()).collect();
        self.sort(input, &all, &|mut plan, mut order| {
            if !keys.is_empty() {
                plan = arrange(plan, Layout::Hash(None, order.drain(..keys.len()).map(|key| key.expr).collect()));
            }
            order.retain(|key| !matches!(key.expr, DfExpr::Literal(..)));
            if order.is_empty() { plan } else { arrange(plan, Layout::SortWithin(order)) }
        })
    }

    pub(super) fn sort(&mut self, input: &Plan, order: &[SortOrder], arrange: Arrange) -> Result<Relation> {
        if let Plan::Select(select) = input {
            return self.select(select, order, arrange);
        }
        let Relation { plan, columns } = self.relation(input)?.visible();
        let scope = Scope { items: &columns, precedence: Precedence::Items, ..Scope::of(&columns) };
        let mut order = self.sort_orders(order, scope, false)?;
        let plan = self.join_subqueries(plan, &mut exprs_of(&mut [], &mut order))?;
        Ok(Relation { plan: arrange(plan, order), columns })
    }

    pub(super) fn select_list(&mut self, items: &[NamedExpr], input: Scope) -> Result<Vec<Attribute>> {
        let (mut resolved, mut aliases) = (Vec::new(), Vec::new());
        for item @ NamedExpr { expr, alias } in items {
            let scope = Scope { items: &aliases, precedence: Precedence::Lateral, ..input };
            if let Some(columns) = self.generator_item(item, scope)? {
                aliases.extend(columns.iter().cloned());
                resolved.extend(columns);
                continue;
            }
            match (expr, alias) {
                (expr, Some(alias)) => {
                    // Through its alias, a literal is like any other value of its type.
                    let TypedExpr { expr, data_type, details, .. } = self.expr(expr, scope)?.value;
                    // Written out, a random value would differ at each use. So it is marked, to be computed once.
                    let expr = if expr.is_volatile() { build::named(expr, &self.fresh(alias)) } else { expr };
                    let item = Attribute::new(alias, TypedExpr::new(expr, data_type).with(details));
                    aliases.push(item.clone());
                    resolved.push(item);
                }
                (expr, None) if let Some(name) = own_name(expr) => {
                    resolved.push(Attribute { name: name.to_owned(), ..self.expr(expr, scope)? });
                }
                // A cast of a column keeps the column's name.
                (Expr::Cast { expr: column, .. }, None) if let Some(name) = own_name(column) => {
                    resolved.push(Attribute::new(name, self.expr(expr, scope)?.value));
                }
                (expr, None) => resolved.extend(self.exprs(std::slice::from_ref(expr), scope)?),
            }
        }
        let mut uses = HashMap::<String, usize>::new();
        for item in &resolved {
            build::contains(&item.value.expr, |expr| {
                if let DfExpr::Alias(mark) = expr {
                    *uses.entry(mark.name.clone()).or_default() += 1;
                }
                false
            });
        }
        for Attribute { value, .. } in &mut resolved {
            if matches!(&value.expr, DfExpr::Alias(mark) if uses[&mark.name] == 1) {
                value.expr = std::mem::take(&mut value.expr).unalias();
            }
        }
        Ok(resolved)
    }

    pub(super) fn sort_orders(
        &mut self,
        order: &[SortOrder],
        scope: Scope,
        may_aggregate: bool,
    ) -> Result<Vec<SortExpr>> {
        let mut resolved = Vec::new();
        for SortOrder { expr, ascending, nulls_first } in order {
            let keys = match (expr, ordinal(expr, scope.items, "ORDER")?) {
                (_, Some(item)) => vec![item.clone()],
                (Expr::Column(name), _) if order.len() == 1 && self.means_all(name, scope)? => scope.items.to_vec(),
                (expr, None) => vec![self.expr(expr, scope)?],
            };
            for key in keys {
                let is_selected =
                    |call: &DfExpr| scope.items.iter().any(|it| build::contains(&it.value.expr, |it| it == call));
                let is_misplaced =
                    |expr: &DfExpr| (is_aggregate(expr) && !may_aggregate) || (is_window(expr) && !is_selected(expr));
                if build::contains(&key.value.expr, is_misplaced) {
                    let message = format!("ORDER BY cannot compute \"{}\". Put it in the select list.", key.name);
                    return Err(SqlError::new("UNSUPPORTED_EXPR_FOR_OPERATOR", message));
                }
                resolved.extend(sort_exprs(key, *ascending, *nulls_first)?);
            }
        }
        Ok(resolved)
    }

    /// Whether `name` is the `ALL` of `ORDER BY ALL`, and not a column.
    fn means_all(&self, name: &[String], scope: Scope) -> Result<bool> {
        Ok(matches!(name, [word] if word.eq_ignore_ascii_case("all"))
            && self.find(name, scope.items)?.is_none()
            && self.find(name, scope.input)?.is_none())
    }
}

/// The name that `expr` has by itself, as it was written. Inside another expression it may be called otherwise.
pub(super) fn own_name(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Column(name) if !is_niladic(name) || name[0].eq_ignore_ascii_case("grouping__id") => {
            name.last().map(String::as_str)
        }
        Expr::FrameColumn { name, .. } => name.last().map(String::as_str),
        Expr::Alias { name, .. } => Some(name),
        _ => None,
    }
}

fn exprs_of<'a>(items: &'a mut [Attribute], order: &'a mut [SortExpr]) -> Vec<&'a mut DfExpr> {
    items.iter_mut().map(|item| &mut item.value.expr).chain(order.iter_mut().map(|key| &mut key.expr)).collect()
}

pub(super) fn sorted(input: LogicalPlan, mut order: Vec<SortExpr>) -> LogicalPlan {
    order.retain(|key| !matches!(key.expr, DfExpr::Literal(..)));
    if order.is_empty() { input } else { LogicalPlan::Sort(Sort { expr: order, input: Arc::new(input), fetch: None }) }
}

/// The item that `expr` names by its position, if it is a plain integer. `clause` is `GROUP` or `ORDER`.
pub(super) fn ordinal<'a>(expr: &Expr, items: &'a [Attribute], clause: &str) -> Result<Option<&'a Attribute>> {
    let Expr::Literal(Literal::Number(text)) = expr else { return Ok(None) };
    let Ok(position) = text.parse::<i32>() else { return Ok(None) };
    let item = usize::try_from(position).ok().and_then(|position| items.get(position.checked_sub(1)?));
    item.map(Some).ok_or_else(|| {
        let message = format!("{clause} BY position {position} is not in the select list (1 to {}).", items.len());
        SqlError::new(format!("{clause}_BY_POS_OUT_OF_RANGE"), message)
    })
}

/// What to sort by, and how, so that `key` is in Spark's order.
pub(super) fn sort_exprs(key: Attribute, ascending: bool, nulls_first: bool) -> Result<Vec<SortExpr>> {
    let (is_nested, key) = (key.value.data_type.is_nested(), sort_key(key)?);
    // Inside a value NULL is always the smallest, whereas Arrow puts it where it puts a key that is NULL.
    Ok(match is_nested && ascending != nulls_first {
        true => vec![key.clone().is_null().sort(!nulls_first, true), key.sort(ascending, ascending)],
        false => vec![key.sort(ascending, nulls_first)],
    })
}

/// What to sort by, so that `key` is in Spark's order.
pub(super) fn sort_key(key: Attribute) -> Result<DfExpr> {
    if !key.value.data_type.is_orderable() {
        let message = format!("Cannot order by \"{}\", whose type is {}.", key.name, key.value.data_type.sql());
        return Err(SqlError::new("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", message));
    }
    Ok(functions::normalize(key.value).expr)
}

pub(super) fn check_groupable(data_type: &SparkType) -> Result<()> {
    if data_type.contains(|part| *part == SparkType::Variant) {
        let message = format!("Cannot group by a value of the type {}.", data_type.sql());
        return Err(SqlError::new("GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE", message));
    }
    Ok(())
}

/// Fails unless `DISTINCT` and the set operations can compare values of `data_type`.
pub(super) fn check_distinct(data_type: &SparkType) -> Result<()> {
    if data_type.contains(|part| matches!(part, SparkType::Map(..))) {
        let message = format!("DISTINCT and set operations cannot compare values of the type {}.", data_type.sql());
        return Err(SqlError::new("UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE", message));
    } else if data_type.contains(|part| *part == SparkType::Variant) {
        let message = "DISTINCT and set operations cannot compare variants.";
        return Err(SqlError::new("UNSUPPORTED_FEATURE.SET_OPERATION_ON_VARIANT_TYPE", message));
    }
    Ok(())
}

fn attribute_of<'a>(column: &Column, input: &'a [Attribute]) -> Option<&'a Attribute> {
    input.iter().find(|attribute| attribute.value.expr.try_as_col() == Some(column))
}

/// The first column of `input` that `exprs` use and `plan` no longer has.
pub(super) fn missing<'a, 'e>(
    exprs: impl Iterator<Item = &'e DfExpr>,
    plan: &LogicalPlan,
    input: &'a [Attribute],
) -> Option<&'a Attribute> {
    let kept: IndexSet<_> = plan.schema().columns().into_iter().collect();
    exprs.flat_map(used_columns).filter(|column| !kept.contains(column)).find_map(|it| attribute_of(&it, input))
}

pub(super) fn not_grouped(column: &Attribute, has_keys: bool, by_all: bool) -> SqlError {
    let class = match (has_keys, by_all) {
        (true, _) => "MISSING_AGGREGATION",
        (false, true) => "UNRESOLVED_ALL_IN_GROUP_BY",
        (false, false) => "MISSING_GROUP_BY",
    };
    let message = format!(
        "The column {} is neither grouped nor aggregated. Add it to GROUP BY, or use an aggregate function such as \
         any_value.",
        column.quoted()
    );
    SqlError::new(class, message)
}
