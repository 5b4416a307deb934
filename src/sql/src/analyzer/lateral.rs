//! Lateral joins, whose right side is a subquery of each row on the left.

use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan};

use super::decorrelate::{Decorrelator, localize};
use super::expr::Clause;
use super::scope::Scope;
use super::subquery::subquery;
use super::{Analyzer, Relation, build};
use crate::error::{Result, SqlError};
use crate::plan::{Expr, JoinKind, Plan, Transform};

impl Analyzer<'_> {
    pub(super) fn lateral_join(
        &mut self,
        left: &Plan,
        right: &Plan,
        kind: JoinKind,
        on: Option<&Expr>,
    ) -> Result<Relation> {
        if !matches!(kind, JoinKind::Inner | JoinKind::Left) {
            return Err(SqlError::new("INVALID_LATERAL_JOIN_TYPE", "A lateral join must be an inner or a left join."));
        }
        let (left, volatile_calls, is_call) = (self.relation(left)?, self.volatile_calls, is_call(right));
        let mut right = self.inner_query(right, Scope::of(&left.columns))?;
        let mut columns = [&left.columns[..], &right.columns].concat();
        let condition = on.map(|on| self.condition(on, Scope::of(&columns), Clause::Join)).transpose()?;
        let on = condition.map(split_conjunction_owned).unwrap_or_default();
        if self.volatile_calls > volatile_calls && !is_call {
            let class = "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.NON_DETERMINISTIC_LATERAL_SUBQUERIES";
            return Err(SqlError::new(class, "A lateral subquery cannot have random values."));
        }
        let is_outer = kind == JoinKind::Left;
        // In Spark, even a left join of a function drops the rows for which it makes none, unless it has a condition.
        if (!is_outer || (is_call && on.is_empty()))
            && let Some(plan) = graft(&right.plan, &left.plan)?
        {
            columns[left.columns.len()..].iter_mut().for_each(|column| column.value.details.not_null &= !is_outer);
            return Ok(Relation { plan: on.into_iter().try_fold(plan, |plan, it| self.filter(plan, it))?, columns });
        }
        let correlations;
        (right.plan, correlations) = Decorrelator::new(self, &left.plan, &subquery(right.plan)).rows()?;
        self.join_on(left, right, kind, [correlations, on].concat())
    }
}

/// Whether `plan` is nothing but a table-valued function.
fn is_call(plan: &Plan) -> bool {
    match plan {
        Plan::TableFunction { .. } | Plan::PythonTable(_) => true,
        Plan::Alias { input, .. } => is_call(input),
        Plan::Chain(chain) => {
            chain.transforms.iter().all(|it| matches!(it, Transform::Identify(_) | Transform::RenameAll(_)))
                && is_call(&chain.input)
        }
        _ => false,
    }
}

/// If `inner` reads no table and works on each row by itself, the same work on the rows of `outer`, which need no join.
fn graft(inner: &LogicalPlan, outer: &LogicalPlan) -> Result<Option<LogicalPlan>> {
    let input = match inner {
        LogicalPlan::EmptyRelation(empty) if empty.produce_one_row => return Ok(Some(outer.clone())),
        LogicalPlan::Projection(_) | LogicalPlan::Filter(_) | LogicalPlan::Unnest(_) | LogicalPlan::Extension(_) => {
            inner.inputs()[0]
        }
        _ => return Ok(None),
    };
    let Some(input) = graft(input, outer)? else { return Ok(None) };
    let exprs = || inner.expressions().into_iter().map(localize).collect::<Result<Vec<DfExpr>>>();
    Ok(Some(match inner {
        LogicalPlan::Unnest(unnest) => {
            build::unnest(input, unnest.exec_columns[0].clone(), unnest.options.null_handling)?
        }
        LogicalPlan::Extension(_) => return Ok(crate::python::lateral(inner, input)?),
        LogicalPlan::Filter(_) => build::filter(input, exprs()?)?,
        _ => build::project(input, [build::columns(outer), exprs()?].concat())?,
    }))
}
