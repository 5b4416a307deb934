//! Turns a correlated subquery into a plan that runs once, and the conditions on which to join it.
//!
//! Conditions on outer columns are lifted out through each operator. One that works on sets of rows, such as an
//! aggregate, must then work on each outer row's set apart, so the inner sides of equalities become its keys. Where
//! that is not enough, the subquery is joined to its *domain*, the distinct values of the outer columns, and the
//! domain's columns stand in for them.

use std::sync::Arc;

use datafusion::common::Column;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{
    Aggregate, BinaryExpr, Expr, ExprSchemable, FetchType, Join, JoinType, Limit, LogicalPlan, Operator, SkipType,
    SortExpr, Subquery, SubqueryAlias, Window, binary_expr, lit, when,
};

use super::{Analyzer, build};
use crate::error::{Result, SqlError};
use crate::functions::{self, Modifiers, TypedExpr};
use crate::limits::{self, MAX_OPERATORS};
use crate::types::SparkType;

/// A part of a subquery, with no outer columns left in it. For one outer row, the part's rows are those of `plan`
/// that meet `conditions`.
#[derive(Default)]
struct Lifted {
    plan: LogicalPlan,
    conditions: Vec<Expr>,
    /// The order that the rows were given, which only a later `LIMIT` can observe.
    order: Vec<SortExpr>,
}

/// Pairs each outer column with the domain's column that stands in for it.
type StandIns = Vec<(Expr, Expr)>;

pub(super) struct Decorrelator<'a> {
    analyzer: &'a Analyzer<'a>,
    outer: &'a LogicalPlan,
    subquery: &'a Subquery,
}

impl<'a> Decorrelator<'a> {
    pub fn new(analyzer: &'a Analyzer<'a>, outer: &'a LogicalPlan, subquery: &'a Subquery) -> Self {
        Self { analyzer, outer, subquery }
    }

    /// The plan and the join conditions that give each outer row the subquery's rows.
    pub fn rows(&self) -> Result<(LogicalPlan, Vec<Expr>)> {
        finish(self.lift(&self.subquery.subquery, false)?)
    }

    /// The plan and the conditions of a left join that keeps the number of rows, and the scalar subquery's value.
    pub fn scalar(&self) -> Result<(LogicalPlan, Vec<Expr>, Expr)> {
        let plan = &*self.subquery.subquery;
        let value = build::columns(plan).swap_remove(0);
        let data_type = SparkType::from_arrow(plan.schema().field(0).data_type())?;
        if has_one_row_at_most(plan) {
            let on_no_rows = on_no_rows(plan, value.clone())?.map(|it| TypedExpr::new(it, data_type).constant());
            let (plan, on) = finish(self.lift(plan, matches!(on_no_rows, Some(Ok(Some(it))) if it.is_null()))?)?;
            return Ok((plan, on, value));
        }
        // Too many rows are an error only for the groups that an outer row asks for, so the check follows the join.
        let conf = &self.analyzer.conf;
        let mut any =
            functions::aggregate("first", vec![TypedExpr::new(value, data_type)], Modifiers::default(), conf)?;
        let mut count = self.analyzer.count_rows()?;
        let plan = self.analyzer.compute_aggregates(plan.clone(), Vec::new(), &mut [&mut any.expr, &mut count])?;
        let (plan, on) = finish(self.lift(&plan, true)?)?;
        let message = "More than one row returned by a subquery used as an expression.";
        let error = SqlError::new("SCALAR_SUBQUERY_TOO_MANY_ROWS", message);
        Ok((
            plan,
            on,
            functions::fail_if(TypedExpr::new(count.gt(lit(1_i64)), SparkType::Boolean), any, error, conf)?.expr,
        ))
    }

    /// With `may_omit`, an aggregate need not give its row of NULLs and zeros to the outer rows that match nothing.
    fn lift(&self, plan: &LogicalPlan, may_omit: bool) -> Result<Lifted> {
        if plan.all_out_ref_exprs().is_empty() {
            return Ok(Lifted { plan: plan.clone(), order: order_of(plan), ..Lifted::default() });
        }
        match plan {
            LogicalPlan::Filter(filter) => {
                let mut input = self.lift(&filter.input, may_omit)?;
                let (lifted, kept) = split(Some(filter.predicate.clone()));
                input.conditions.extend(lifted);
                Ok(Lifted { plan: build::filter(input.plan, kept)?, ..input })
            }
            LogicalPlan::Projection(projection) => {
                let (input, mut exprs) = self.lift_for(&projection.input, projection.expr.clone(), may_omit)?;
                let used = input.conditions.iter().chain(input.order.iter().map(|key| &key.expr));
                for column in build::find(used, |expr| matches!(expr, Expr::Column(_)))? {
                    if !exprs.contains(&column) {
                        exprs.push(column);
                    }
                }
                Ok(Lifted { plan: build::project(input.plan, exprs)?, ..input })
            }
            LogicalPlan::Sort(sort) => {
                let (input, keys) =
                    self.lift_for(&sort.input, sort.expr.iter().map(|it| it.expr.clone()).collect(), false)?;
                Ok(Lifted {
                    order: sort.expr.iter().zip(keys).map(|(key, expr)| key.with_expr(expr)).collect(),
                    ..input
                })
            }
            LogicalPlan::Aggregate(aggregate) => self.aggregate(aggregate, may_omit),
            LogicalPlan::Window(window) => self.window(window),
            LogicalPlan::Limit(limit) => self.limit(limit),
            LogicalPlan::Join(join) => self.join(join),
            LogicalPlan::Union(union) => {
                let names: Vec<_> =
                    self.subquery.outer_ref_columns.iter().map(|_| self.analyzer.fresh("domain")).collect();
                let mut inputs = Vec::new();
                for input in &union.inputs {
                    let (bound, stand_ins) = self.bind(self.lift(input, false)?)?;
                    let added = stand_ins.into_iter().zip(&names).map(|((_, column), name)| build::named(column, name));
                    inputs.push(build::project(bound.plan, build::columns(input).into_iter().chain(added))?);
                }
                Ok(Lifted {
                    plan: build::union(inputs)?,
                    conditions: matching(&self.stand_ins(names)),
                    order: Vec::new(),
                })
            }
            LogicalPlan::Unnest(unnest) => {
                let input = self.lift(&unnest.input, false)?;
                let plan = build::unnest(input.plan, unnest.exec_columns[0].clone(), unnest.options.null_handling)?;
                Ok(Lifted { plan, ..input })
            }
            LogicalPlan::SubqueryAlias(alias) => {
                // The columns that lifting adds get names that no other use of this table has.
                let (input, own) = (self.lift(&alias.input, may_omit)?, build::columns(&alias.input));
                let added: Vec<_> = build::columns(&input.plan).into_iter().filter(|it| !own.contains(it)).collect();
                let renamed = added.iter().map(|column| build::named(column.clone(), &self.analyzer.fresh("inner")));
                let plan = build::project(input.plan, own.iter().cloned().chain(renamed))?;
                let plan = LogicalPlan::SubqueryAlias(SubqueryAlias::try_new(Arc::new(plan), alias.alias.clone())?);
                let pairs: Vec<_> = own.into_iter().chain(added).zip(build::columns(&plan)).collect();
                Ok(Lifted { plan, conditions: substitute_all(input.conditions, &pairs)?, order: Vec::new() })
            }
            // Where its rows are does not change a subquery's result.
            LogicalPlan::Extension(layout) if layout.node.name() == "Arrange" => self.lift(plan.inputs()[0], may_omit),
            _ => Err(SqlError::unsupported("an outer query's column in a recursion, a cache or a Python function")),
        }
    }

    /// Lifts `input`, and makes `exprs`, which may use outer columns, computable on the result.
    fn lift_for(&self, input: &LogicalPlan, exprs: Vec<Expr>, may_omit: bool) -> Result<(Lifted, Vec<Expr>)> {
        let input = self.lift(input, may_omit)?;
        if !exprs.iter().any(Expr::contains_outer) {
            return Ok((input, exprs));
        }
        let (input, stand_ins) = self.bind(input)?;
        Ok((input, substitute_all(exprs, &stand_ins)?))
    }

    fn aggregate(&self, aggregate: &Aggregate, may_omit: bool) -> Result<Lifted> {
        let (input, keys) = self.keyed(self.lift(&aggregate.input, false)?)?;
        let mut group_by = aggregate.group_expr.clone();
        group_by.extend(keys.into_iter().filter(|key| !aggregate.group_expr.contains(key)));
        let plan = build::aggregate(input.plan, group_by, aggregate.aggr_expr.clone())?;
        if may_omit || !aggregate.group_expr.is_empty() {
            return Ok(Lifted { plan, conditions: input.conditions, order: Vec::new() });
        }
        // With no GROUP BY there is a row even for no input, and its count is 0, not NULL.
        let (domain, stand_ins) = self.domain()?;
        let plan = build::join(domain, plan, JoinType::Left, substitute_all(input.conditions, &stand_ins)?)?;
        let mut outputs: Vec<_> = stand_ins.iter().map(|(_, column)| column.clone()).collect();
        for (column, default) in defaults(aggregate)? {
            let value = Expr::Column(column.clone());
            outputs.push(build::named(when(value.clone().is_null(), default).otherwise(value)?, &column));
        }
        Ok(Lifted { plan: build::project(plan, outputs)?, conditions: matching(&stand_ins), order: Vec::new() })
    }

    fn window(&self, window: &Window) -> Result<Lifted> {
        let (input, calls) = self.lift_for(&window.input, window.window_expr.clone(), false)?;
        let (input, keys) = self.keyed(input)?;
        let partition = |expr| match expr {
            Expr::WindowFunction(mut call) => {
                call.params.partition_by.splice(..0, keys.iter().cloned());
                Ok(Transformed::yes(Expr::WindowFunction(call)))
            }
            other => Ok(Transformed::no(other)),
        };
        let calls = calls.into_iter().map(|call| Ok(call.transform_up(partition)?.data)).collect::<Result<_>>()?;
        Ok(Lifted { plan: LogicalPlan::Window(Window::try_new(calls, Arc::new(input.plan))?), ..input })
    }

    fn limit(&self, limit: &Limit) -> Result<Lifted> {
        let (SkipType::Literal(skip), FetchType::Literal(fetch)) = (limit.get_skip_type()?, limit.get_fetch_type()?)
        else {
            return Err(SqlError::unsupported("a LIMIT that is not a constant"));
        };
        let (input, keys) = self.keyed(self.lift(&limit.input, false)?)?;
        let (plan, number) = self.analyzer.number_rows(input.plan, keys, input.order.clone())?;
        let bound = |rows: usize| lit(i32::try_from(rows).unwrap_or(i32::MAX));
        let end = fetch.map(|fetch| number.clone().lt_eq(bound(skip + fetch)));
        Ok(Lifted { plan: build::filter(plan, end.into_iter().chain([number.gt(bound(skip))]))?, ..input })
    }

    fn join(&self, join: &Join) -> Result<Lifted> {
        let (mut left, mut right) = (self.lift(&join.left, false)?, self.lift(&join.right, false)?);
        let (mut lifted, mut on) = split(join.filter.clone());
        // The conditions on a side whose rows are all kept stay above the join. Those on the other are part of it.
        let (kept, other) = match join.join_type {
            JoinType::Inner => {
                left.conditions.extend(lifted.drain(..).chain(right.conditions.drain(..)));
                (&mut left, &mut right)
            }
            JoinType::Left | JoinType::LeftSemi | JoinType::LeftAnti | JoinType::LeftMark => (&mut left, &mut right),
            JoinType::Right => (&mut right, &mut left),
            _ => {
                let class = "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.ACCESSING_OUTER_QUERY_COLUMN_IS_NOT_ALLOWED";
                return Err(SqlError::new(class, "A FULL JOIN cannot use the columns of an outer query."));
            }
        };
        lifted.append(&mut other.conditions);
        if !lifted.is_empty() {
            let stand_ins;
            (*kept, stand_ins) = self.bind(std::mem::take(kept))?;
            on.extend(substitute_all(lifted, &stand_ins)?);
        }
        let conditions = std::mem::take(&mut kept.conditions);
        if join.join_type == JoinType::LeftMark {
            // Columns that lifting added must not give the mark a qualifier.
            let pairs;
            (right.plan, pairs) = self.analyzer.rename(right.plan)?;
            on = substitute_all(on, &pairs)?;
        }
        Ok(Lifted { plan: build::join(left.plan, right.plan, join.join_type, on)?, conditions, order: Vec::new() })
    }

    /// Finds columns of `input` such that an outer row meets its conditions for only one combination of their values.
    fn keyed(&self, input: Lifted) -> Result<(Lifted, Vec<Expr>)> {
        let Some(equalities) = input.conditions.iter().map(equality).collect::<Option<Vec<_>>>() else {
            let (input, stand_ins) = self.bind(input)?;
            return Ok((input, stand_ins.into_iter().map(|(_, column)| column).collect()));
        };
        let (mut keys, mut computed, mut conditions) = (Vec::new(), Vec::new(), Vec::new());
        for (mut inner, op, outer) in equalities {
            if !matches!(inner, Expr::Column(_)) {
                let key = self.analyzer.fresh("key");
                computed.push(build::named(inner, &key));
                inner = Expr::Column(key);
            }
            if !keys.contains(&inner) {
                keys.push(inner.clone());
            }
            conditions.push(binary_expr(inner, op, outer));
        }
        Ok((Lifted { plan: build::extend(input.plan, computed)?, conditions, order: input.order }, keys))
    }

    /// Joins `input` to the domain, which leaves no condition but that the stand-ins equal the outer columns.
    fn bind(&self, input: Lifted) -> Result<(Lifted, StandIns)> {
        let (domain, stand_ins) = self.domain()?;
        let plan = build::join(input.plan, domain, JoinType::Inner, substitute_all(input.conditions, &stand_ins)?)?;
        Ok((Lifted { plan, conditions: matching(&stand_ins), order: input.order }, stand_ins))
    }

    fn domain(&self) -> Result<(LogicalPlan, StandIns)> {
        for outer in &self.subquery.outer_ref_columns {
            if SparkType::from_arrow(&outer.get_type(self.outer.schema())?)?
                .contains(|it| matches!(it, SparkType::Map(..)))
            {
                let class = "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_REFERENCE_DATA_TYPE";
                return Err(SqlError::new(class, "This subquery cannot use a map of the outer query."));
            }
        }
        // The domain is a second run of the outer plan, which must give the same rows, and which doubles its size.
        let mut operators = 0;
        self.outer.apply(|node| {
            operators += 1;
            if operators > MAX_OPERATORS {
                return Err(limits::too_many_operators().into());
            } else if node.expressions().iter().any(Expr::is_volatile) {
                return Err(SqlError::unsupported("this correlated subquery over rows with random values").into());
            }
            Ok(TreeNodeRecursion::Continue)
        })?;
        let names: Vec<_> = self.subquery.outer_ref_columns.iter().map(|_| self.analyzer.fresh("domain")).collect();
        let values = self.subquery.outer_ref_columns.iter().zip(&names);
        let values =
            values.map(|(outer, name)| Ok(build::named(localize(outer.clone())?, name))).collect::<Result<Vec<_>>>()?;
        Ok((build::distinct(build::project(self.outer.clone(), values)?)?, self.stand_ins(names)))
    }

    fn stand_ins(&self, names: Vec<Column>) -> StandIns {
        self.subquery.outer_ref_columns.iter().cloned().zip(names.into_iter().map(Expr::Column)).collect()
    }
}

fn finish(Lifted { plan, conditions, order: _ }: Lifted) -> Result<(LogicalPlan, Vec<Expr>)> {
    Ok((plan, conditions.into_iter().map(localize).collect::<Result<_>>()?))
}

/// `expr` as the outer query sees it.
pub(super) fn localize(expr: Expr) -> Result<Expr> {
    build::replace(expr, |expr| match expr {
        Expr::OuterReferenceColumn(_, column) => Ok(Some(Expr::Column(column.clone()))),
        _ => Ok(None),
    })
}

fn substitute_all(exprs: Vec<Expr>, pairs: &[(Expr, Expr)]) -> Result<Vec<Expr>> {
    exprs.into_iter().map(|expr| build::substitute(expr, pairs)).collect()
}

fn matching(stand_ins: &StandIns) -> Vec<Expr> {
    stand_ins.iter().map(|(outer, column)| build::null_safe_eq(column.clone(), outer.clone())).collect()
}

/// The conjuncts of `condition` that use outer columns, and the others.
fn split(condition: Option<Expr>) -> (Vec<Expr>, Vec<Expr>) {
    condition.into_iter().flat_map(split_conjunction_owned).partition(Expr::contains_outer)
}

/// The inner side, the operator and the outer side of `condition`, if it is an equality between the two.
fn equality(condition: &Expr) -> Option<(Expr, Operator, Expr)> {
    let Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::Eq | Operator::IsNotDistinctFrom), right }) = condition
    else {
        return None;
    };
    let mut sides = [(left, right), (right, left)].into_iter();
    let (inner, outer) = sides.find(|(inner, outer)| !inner.contains_outer() && !outer.any_column_refs())?;
    Some(((**inner).clone(), *op, (**outer).clone()))
}

/// The order of the rows of `plan`, if it still has the columns that they were sorted by.
fn order_of(plan: &LogicalPlan) -> Vec<SortExpr> {
    let order = match plan {
        LogicalPlan::Sort(sort) => sort.expr.clone(),
        LogicalPlan::Projection(_) | LogicalPlan::Filter(_) | LogicalPlan::Limit(_) => order_of(plan.inputs()[0]),
        _ => Vec::new(),
    };
    let is_kept = |key: &SortExpr| key.expr.column_refs().iter().all(|column| plan.schema().has_column(column));
    if order.iter().all(is_kept) { order } else { Vec::new() }
}

fn has_one_row_at_most(plan: &LogicalPlan) -> bool {
    match plan {
        LogicalPlan::Aggregate(aggregate) if aggregate.group_expr.is_empty() => true,
        LogicalPlan::Limit(limit) if matches!(limit.get_fetch_type(), Ok(FetchType::Literal(Some(0 | 1)))) => true,
        LogicalPlan::Projection(_) | LogicalPlan::Filter(_) | LogicalPlan::Sort(_) | LogicalPlan::Limit(_) => {
            has_one_row_at_most(plan.inputs()[0])
        }
        plan => matches!(plan, LogicalPlan::EmptyRelation(_)),
    }
}

/// Each result of `aggregate`, which has no keys, with its value for no rows.
fn defaults(aggregate: &Aggregate) -> Result<Vec<(Column, Expr)>> {
    let mut defaults = Vec::new();
    for (column, call) in aggregate.schema.columns().into_iter().zip(&aggregate.aggr_expr) {
        if let Expr::AggregateFunction(function) = call.clone().unalias() {
            defaults.push((column, lit(function.func.default_value(&call.get_type(aggregate.input.schema())?)?)));
        }
    }
    Ok(defaults)
}

/// If `plan` only computes with the results of an aggregate with no keys, `expr` for when that has no input.
fn on_no_rows(plan: &LogicalPlan, expr: Expr) -> Result<Option<Expr>> {
    match plan {
        LogicalPlan::Filter(filter) => on_no_rows(&filter.input, expr),
        LogicalPlan::Projection(projection) => {
            let values = projection.expr.iter().map(|value| value.clone().unalias());
            let pairs: Vec<_> = build::columns(plan).into_iter().zip(values).collect();
            on_no_rows(&projection.input, build::substitute(expr, &pairs)?)
        }
        LogicalPlan::Aggregate(aggregate) if aggregate.group_expr.is_empty() => {
            let pairs: Vec<_> =
                defaults(aggregate)?.into_iter().map(|(column, value)| (column.into(), value)).collect();
            Ok(Some(build::substitute(expr, &pairs)?).filter(|expr| !expr.contains_outer()))
        }
        _ => Ok(None),
    }
}
