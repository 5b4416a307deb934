//! Subqueries in expressions. All but the uncorrelated scalar ones become joins.
//!
//! DataFusion's own rewrites are not used: they leave some subqueries in place, to fail at run time, and their
//! NULLs are not Spark's.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, ScalarValue, Spans};
use datafusion::functions::core::r#struct;
use datafusion::logical_expr::expr::{Exists, InSubquery};
use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{
    BinaryExpr, Expr as DfExpr, ExprSchemable, JoinType, LogicalPlan, LogicalPlanBuilder, Operator, Subquery, lit, when,
};

use super::decorrelate::{Decorrelator, localize};
use super::scope::{Attribute, Scope, as_outer};
use super::{Analyzer, Relation, build};
use crate::error::{Result, SqlError};
use crate::functions::{self, Modifiers, TypedExpr};
use crate::plan::{Expr, Plan};
use crate::types::{Details, SparkType};

/// Whether `expr` is a subquery that a join has to compute.
pub(super) fn needs_join(expr: &DfExpr) -> bool {
    match expr {
        DfExpr::Exists(_) | DfExpr::InSubquery(_) => true,
        DfExpr::ScalarSubquery(subquery) => !subquery.outer_ref_columns.is_empty(),
        _ => false,
    }
}

/// The columns of its own query that `expr` uses, directly or inside its subqueries.
pub(super) fn used_columns(expr: &DfExpr) -> Vec<Column> {
    let mut columns = Vec::new();
    build::contains(expr, |expr| {
        match expr {
            DfExpr::Column(column) => columns.push(column.clone()),
            DfExpr::ScalarSubquery(subquery)
            | DfExpr::Exists(Exists { subquery, .. })
            | DfExpr::InSubquery(InSubquery { subquery, .. }) => {
                columns.extend(subquery.outer_ref_columns.iter().filter_map(|outer| match outer {
                    DfExpr::OuterReferenceColumn(_, column) => Some(column.clone()),
                    _ => None,
                }));
            }
            _ => {}
        }
        false
    });
    columns
}

/// Notes in each `IN` that `condition` is made of that it now lies under one more `NOT`.
///
/// Where the standard has NULL for `IN` or `NOT IN` with a subquery, Spark has false, unless the value is a literal
/// NULL. A filter cannot tell the difference, but a select list can. So an `IN` under an odd number of `NOT`s must
/// be true there, and `negated` marks it. Unlike in DataFusion, the `NOT` itself stays in the expression.
pub(super) fn note_negation(condition: &mut DfExpr) {
    match condition {
        DfExpr::InSubquery(test) => test.negated = !test.negated,
        DfExpr::Not(operand) => note_negation(operand),
        DfExpr::BinaryExpr(BinaryExpr { left, op: Operator::And | Operator::Or, right }) => {
            note_negation(left);
            note_negation(right);
        }
        other => compared_with_constant(other).into_iter().for_each(|(operand, _)| note_negation(operand)),
    }
}

/// The operand and the constant of `operand = true` or `operand = false`, which Spark reads as `NOT operand`.
pub(super) fn compared_with_constant(condition: &mut DfExpr) -> Option<(&mut DfExpr, bool)> {
    let DfExpr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right }) = condition else { return None };
    match (&mut **left, &mut **right) {
        (operand, DfExpr::Literal(ScalarValue::Boolean(Some(constant)), _))
        | (DfExpr::Literal(ScalarValue::Boolean(Some(constant)), _), operand) => Some((operand, *constant)),
        _ => None,
    }
}

pub(super) fn subquery(plan: LogicalPlan) -> Subquery {
    Subquery { outer_ref_columns: plan.all_out_ref_exprs(), subquery: Arc::new(plan), spans: Spans::new() }
}

/// The names of the outer columns that `subquery` uses, as its generated name lists them.
fn outer_names(subquery: &Subquery, outer: &[Attribute]) -> String {
    let name = |used: &DfExpr| match used {
        DfExpr::OuterReferenceColumn(_, used) => {
            outer.iter().find(|column| column.value.expr.try_as_col() == Some(used))
        }
        _ => None,
    };
    subquery.outer_ref_columns.iter().filter_map(name).map(|column| column.name.as_str()).collect::<Vec<_>>().join(", ")
}

impl Analyzer<'_> {
    pub(super) fn inner_query(&mut self, query: &Plan, scope: Scope) -> Result<Relation> {
        let aggregates = std::mem::take(&mut self.outer_aggregates);
        let outer = std::mem::replace(&mut self.outer, as_outer(scope.input)?);
        let relation = self.apart(|this| this.relation(query));
        self.outer = outer;
        self.owed_aggregates.extend(std::mem::replace(&mut self.outer_aggregates, aggregates));
        Ok(relation?.visible())
    }

    /// An `aggregate` of outer columns belongs to the outer query, and the subquery sees its result.
    pub(super) fn outer_aggregate(&mut self, aggregate: TypedExpr) -> Result<TypedExpr> {
        if aggregate.expr.any_column_refs() {
            let class = "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.AGGREGATE_FUNCTION_MIXED_OUTER_LOCAL_REFERENCES";
            return Err(SqlError::new(class, "An aggregate cannot mix its own query's columns with an outer one's."));
        }
        let column = self.fresh("aggregate");
        self.outer_aggregates.push(build::named(localize(aggregate.expr.clone())?, &column));
        Ok(as_outer(&[Attribute::new("", aggregate).at(column)])?.remove(0).value)
    }

    pub(super) fn scalar_subquery(&mut self, query: &Plan, scope: Scope) -> Result<Attribute> {
        let Relation { plan, columns } = self.inner_query(query, scope)?;
        let [column] = &columns[..] else {
            let message = format!("A scalar subquery must return one column, but this one returns {}.", columns.len());
            let class = "INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN";
            return Err(SqlError::new(class, message));
        };
        let subquery = subquery(build::project(plan, [build::named(column.expr(), &self.fresh("scalar"))])?);
        let name = format!("scalarsubquery({})", outer_names(&subquery, scope.input));
        Ok(Attribute::new(name, TypedExpr::new(DfExpr::ScalarSubquery(subquery), column.value.data_type.clone())))
    }

    pub(super) fn exists(&mut self, query: &Plan, scope: Scope) -> Result<Attribute> {
        let inner = subquery(self.inner_query(query, scope)?.plan);
        let name = format!("exists({})", outer_names(&inner, scope.input));
        let expr = if inner.outer_ref_columns.is_empty() {
            let first = LogicalPlanBuilder::from(inner.subquery).limit(0, Some(1))?.build()?;
            self.scalar_of(first, self.count_rows()?)?.gt(lit(0_i64))
        } else {
            DfExpr::Exists(Exists::new(inner, false))
        };
        Ok(Attribute::new(name, TypedExpr::new(expr, SparkType::Boolean).with(Details::new(true))))
    }

    /// An uncorrelated scalar subquery that gives `aggregate` over all of `plan`.
    fn scalar_of(&self, plan: LogicalPlan, mut aggregate: DfExpr) -> Result<DfExpr> {
        let plan = self.compute_aggregates(plan, Vec::new(), &mut [&mut aggregate])?;
        Ok(DfExpr::ScalarSubquery(subquery(build::project(plan, [build::named(aggregate, &self.fresh("scalar"))])?)))
    }

    pub(super) fn in_subquery(&mut self, values: &[Expr], query: &Plan, scope: Scope) -> Result<Attribute> {
        let values = self.exprs(values, scope)?;
        let Relation { plan, columns } = self.inner_query(query, scope)?;
        if values.len() != columns.len() {
            let message =
                format!("IN has {} values on its left, but its subquery {} columns.", values.len(), columns.len());
            return Err(SqlError::new("DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH", message));
        }
        let names = values.iter().map(|value| value.name.as_str()).collect::<Vec<_>>().join(", ");
        let (mut probes, mut outputs) = (Vec::new(), Vec::new());
        for (value, column) in values.into_iter().zip(columns) {
            let types = [value.value.data_type.clone(), column.value.data_type.clone()];
            let common = functions::common_type(&types, &self.conf).ok_or_else(|| {
                let message = format!("IN cannot compare {} with its subquery's {}.", types[0].sql(), types[1].sql());
                SqlError::new("DATATYPE_MISMATCH.IN_SUBQUERY_DATA_TYPE_MISMATCH", message)
            })?;
            let [probe, output] = [value.value, column.value].map(|side| functions::coerce(side, &common, &self.conf));
            let (probe, output) = functions::comparable(probe?, output?, &self.conf)?;
            probes.push(probe.expr);
            outputs.push(build::named(output.expr, &self.fresh(&column.name)));
        }
        let subquery = subquery(build::project(plan, outputs)?);
        let name = format!("({names} IN (listquery({})))", outer_names(&subquery, scope.input));
        // The struct only carries the values until the join is made.
        let expr = DfExpr::InSubquery(InSubquery::new(Box::new(r#struct().call(probes)), subquery, false));
        Ok(Attribute::new(name, TypedExpr::new(expr, SparkType::Boolean)))
    }

    /// Keeps the rows of `plan` for which `condition`, which may hold subqueries, is true.
    pub(super) fn filter(&self, plan: LogicalPlan, condition: DfExpr) -> Result<LogicalPlan> {
        if !build::contains(&condition, needs_join) {
            return build::filter(plan, [condition]);
        }
        let (plain, others): (Vec<_>, Vec<_>) = split_conjunction_owned(condition)
            .into_iter()
            .partition(|condition| !build::contains(condition, needs_join) && !condition.contains_outer());
        let outer = build::filter(plan, plain)?;
        let (mut plan, mut rest) = (outer.clone(), Vec::new());
        for condition in others {
            let (negated, test) = match &condition {
                DfExpr::Not(test) => (true, &**test),
                test => (false, test),
            };
            let kind = if negated { JoinType::LeftAnti } else { JoinType::LeftSemi };
            match test {
                DfExpr::Exists(Exists { subquery, .. }) => {
                    let (inner, on) = Decorrelator::new(self, &outer, subquery).rows()?;
                    plan = build::join(plan, inner, kind, on)?;
                }
                DfExpr::InSubquery(test) if !build::contains(&test.expr, needs_join) => {
                    let (inner, on) = Decorrelator::new(self, &outer, &test.subquery).rows()?;
                    plan = build::join(plan, inner, kind, on.into_iter().chain(comparisons(test)))?;
                    if negated {
                        let is_unknown;
                        (plan, is_unknown) = self.is_unknown(plan, &outer, test)?;
                        rest.push(!is_unknown);
                    }
                }
                _ => rest.push(condition),
            }
        }
        let plan = self.join_each(plan, &outer, &mut rest.iter_mut().collect::<Vec<_>>())?;
        build::filter(plan, rest)
    }

    /// Joins the subqueries in `exprs` to `plan`, and puts their results in their place.
    pub(super) fn join_subqueries(&self, plan: LogicalPlan, exprs: &mut [&mut DfExpr]) -> Result<LogicalPlan> {
        self.join_each(plan.clone(), &plan, exprs)
    }

    /// [`Self::join_subqueries`], where `outer` is a simpler plan that has all the rows of `plan`.
    fn join_each(&self, mut plan: LogicalPlan, outer: &LogicalPlan, exprs: &mut [&mut DfExpr]) -> Result<LogicalPlan> {
        let mut joined: Vec<(DfExpr, DfExpr)> = Vec::new();
        for expr in exprs.iter_mut().filter(|expr| build::contains(expr, needs_join)) {
            let join = |expr: DfExpr| {
                if !needs_join(&expr) {
                    return Ok(Transformed::no(expr));
                }
                if let Some((_, result)) = joined.iter().find(|(known, _)| *known == expr) {
                    return Ok(Transformed::yes(result.clone()));
                }
                let result;
                (plan, result) = self.join_one(std::mem::take(&mut plan), outer, &expr)?;
                joined.push((expr, result.clone()));
                Ok(Transformed::yes(result))
            };
            **expr = std::mem::take(*expr).transform_up(join)?.data;
        }
        Ok(plan)
    }

    fn join_one(&self, plan: LogicalPlan, outer: &LogicalPlan, expr: &DfExpr) -> Result<(LogicalPlan, DfExpr)> {
        match expr {
            DfExpr::Exists(Exists { subquery, .. }) => self.mark(plan, outer, subquery, Vec::new()),
            DfExpr::InSubquery(test) => {
                let (plan, is_found) = self.mark(plan, outer, &test.subquery, comparisons(test))?;
                let is_null = matches!(probes(test), [DfExpr::Literal(value, _)] if value.is_null());
                if !test.negated && !is_null {
                    return Ok((plan, is_found));
                }
                let (plan, is_unknown) = self.is_unknown(plan, outer, test)?;
                Ok((
                    plan,
                    is_found.or(if is_null { is_unknown.and(lit(ScalarValue::Boolean(None))) } else { is_unknown }),
                ))
            }
            DfExpr::ScalarSubquery(subquery) => {
                let (inner, on, value) = Decorrelator::new(self, outer, subquery).scalar()?;
                Ok((build::join(plan, inner, JoinType::Left, on)?, value))
            }
            other => Ok((plan, other.clone())),
        }
    }

    /// Adds a column that tells whether `subquery` has a row for which all of `conditions` are true.
    fn mark(
        &self,
        plan: LogicalPlan,
        outer: &LogicalPlan,
        subquery: &Subquery,
        conditions: Vec<DfExpr>,
    ) -> Result<(LogicalPlan, DfExpr)> {
        let (inner, on) = Decorrelator::new(self, outer, subquery).rows()?;
        // DataFusion qualifies the mark like the inner columns, which changes as it prunes them, unless none has one.
        let (inner, pairs) = self.rename(inner)?;
        let on =
            on.into_iter().chain(conditions).map(|it| build::substitute(it, &pairs)).collect::<Result<Vec<_>>>()?;
        let (mut outputs, mark) = (build::columns(&plan), self.fresh("exists"));
        outputs.push(build::named(DfExpr::Column(Column::new_unqualified("mark")), &mark));
        Ok((build::project(build::join(plan, inner, JoinType::LeftMark, on)?, outputs)?, DfExpr::Column(mark)))
    }

    /// `plan` with fresh, unqualified names for its columns, and each old column paired with its new one.
    pub(super) fn rename(&self, plan: LogicalPlan) -> Result<(LogicalPlan, Vec<(DfExpr, DfExpr)>)> {
        let renamed: Vec<_> = build::columns(&plan).into_iter().map(|column| (column, self.fresh("inner"))).collect();
        let plan = build::project(plan, renamed.iter().map(|(column, name)| build::named(column.clone(), name)))?;
        Ok((plan, renamed.into_iter().map(|(column, name)| (column, DfExpr::Column(name))).collect()))
    }

    /// Whether `test`, if it finds no equal row, is NULL and not false: whether a NULL may hide an equal row.
    fn is_unknown(&self, plan: LogicalPlan, outer: &LogicalPlan, test: &InSubquery) -> Result<(LogicalPlan, DfExpr)> {
        let inner = &*test.subquery.subquery;
        let (probes, columns) = (probes(test), build::columns(inner));
        let mut is_nullable = inner.schema().fields().iter().any(|field| field.is_nullable());
        for probe in probes {
            is_nullable |= probe.nullable(plan.schema())?;
        }
        match (probes, &columns[..]) {
            _ if !is_nullable => Ok((plan, lit(false))),
            // One more pass over the subquery serves all rows, where a join would compare every pair.
            ([probe], [column]) if test.subquery.outer_ref_columns.is_empty() => {
                let is_null = TypedExpr::new(column.clone().is_null(), SparkType::Boolean);
                let any_null = functions::aggregate("max", vec![is_null], Modifiers::default(), &self.conf)?.expr;
                // NULL for no rows at all.
                let any_null = self.scalar_of(inner.clone(), any_null)?;
                Ok((plan, when(probe.clone().is_null(), any_null.clone().is_not_null()).otherwise(any_null.is_true())?))
            }
            _ => {
                let may_be_equal = comparisons(test).into_iter().map(DfExpr::is_not_false).collect();
                self.mark(plan, outer, &test.subquery, may_be_equal)
            }
        }
    }
}

/// The values on the left of `IN`.
fn probes(test: &InSubquery) -> &[DfExpr] {
    match &*test.expr {
        DfExpr::ScalarFunction(carrier) => &carrier.args,
        other => std::slice::from_ref(other),
    }
}

fn comparisons(test: &InSubquery) -> Vec<DfExpr> {
    let columns = build::columns(&test.subquery.subquery);
    probes(test).iter().zip(columns).map(|(probe, column)| probe.clone().eq(column)).collect()
}
