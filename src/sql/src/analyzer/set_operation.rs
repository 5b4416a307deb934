//! `UNION`, `INTERSECT` and `EXCEPT`.

use datafusion::common::Column;
use datafusion::logical_expr::{Expr as DfExpr, JoinType, LogicalPlan};

use super::scope::Attribute;
use super::select::check_distinct;
use super::{Analyzer, Relation, build};
use crate::error::{Result, SqlError};
use crate::functions::{self, TypedExpr};
use crate::plan::{Plan, SetOperator};
use crate::types::SparkType;

impl Analyzer<'_> {
    pub(super) fn set_operation(&mut self, operator: SetOperator, all: bool, inputs: &[Plan]) -> Result<Relation> {
        let inputs: Vec<_> = inputs.iter().map(|input| Ok(self.relation(input)?.visible())).collect::<Result<_>>()?;
        let types = self.column_types(operator, &inputs)?;
        let compares = !all || operator != SetOperator::Union;
        if compares {
            types.iter().try_for_each(check_distinct)?;
        }
        let names: Vec<_> = inputs[0].columns.iter().map(|column| column.name.clone()).collect();
        let fresh = || names.iter().map(|name| self.fresh(name)).collect::<Vec<_>>();
        let conform = |input: Relation, outputs: &[Column]| {
            let mut exprs = Vec::new();
            for ((column, data_type), output) in input.columns.into_iter().zip(&types).zip(outputs) {
                let value = functions::coerce(column.value, data_type, &self.conf)?;
                exprs.push(build::named(if compares { functions::normalize(value) } else { value }.expr, output));
            }
            build::project(input.plan, exprs)
        };
        let outputs = fresh();
        let plan = if operator == SetOperator::Union {
            build::union(inputs.into_iter().map(|input| conform(input, &outputs)).collect::<Result<_>>()?)?
        } else {
            let kind = if operator == SetOperator::Intersect { JoinType::LeftSemi } else { JoinType::LeftAnti };
            let mut inputs = inputs.into_iter();
            let first = inputs.next().map(|first| conform(first, &outputs)).transpose()?.unwrap_or_default();
            inputs.try_fold(first, |left, right| self.match_rows(left, conform(right, &fresh())?, kind, all))?
        };
        let column =
            |((name, data_type), output)| Attribute::new(name, TypedExpr::new(DfExpr::Column(output), data_type));
        Ok(Relation {
            plan: if all { plan } else { build::distinct(plan)? },
            columns: names.into_iter().zip(types).zip(outputs).map(column).collect(),
        })
    }

    /// Joins on all columns, with NULL equal to NULL. With `all`, each copy of a row matches only one other.
    fn match_rows(&self, left: LogicalPlan, right: LogicalPlan, kind: JoinType, all: bool) -> Result<LogicalPlan> {
        let outputs = build::columns(&left);
        let side = |plan: LogicalPlan| -> Result<_> {
            let mut keys = build::columns(&plan);
            if !all {
                return Ok((plan, keys));
            }
            let (plan, copy) = self.number_rows(plan, keys.clone(), Vec::new())?;
            keys.push(copy);
            Ok((plan, keys))
        };
        let ((left, left_keys), (right, right_keys)) = (side(left)?, side(right)?);
        let conditions = left_keys.into_iter().zip(right_keys).map(|(left, right)| build::null_safe_eq(left, right));
        build::project(build::join(left, right, kind, conditions)?, outputs)
    }

    /// The type that each column is widened to.
    fn column_types(&self, operator: SetOperator, inputs: &[Relation]) -> Result<Vec<SparkType>> {
        let operator = format!("{operator:?}").to_uppercase();
        let mut types: Vec<_> = inputs[0].columns.iter().map(|column| column.value.data_type.clone()).collect();
        for (index, input) in inputs.iter().enumerate().skip(1) {
            if input.columns.len() != types.len() {
                let message = format!(
                    "{operator} needs inputs with the same number of columns, but the first has {} and input {} has {}.",
                    types.len(),
                    index + 1,
                    input.columns.len()
                );
                return Err(SqlError::new("NUM_COLUMNS_MISMATCH", message));
            }
            for (position, (widest, column)) in types.iter_mut().zip(&input.columns).enumerate() {
                let pair = [widest.clone(), column.value.data_type.clone()];
                *widest = functions::common_type(&pair, &self.conf).ok_or_else(|| {
                    let [before, found] = pair.each_ref().map(SparkType::sql);
                    let message = format!(
                        "{operator} needs compatible column types, but column {} of input {} is {found}, after {before}.",
                        position + 1,
                        index + 1
                    );
                    SqlError::new("INCOMPATIBLE_COLUMN_TYPE", message)
                })?;
            }
        }
        Ok(types)
    }
}
