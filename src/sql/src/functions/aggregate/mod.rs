//! Aggregate functions.
//!
//! Each is one of three kinds, by what it keeps of a group: a few numbers ([`fold`]), a structure of its own
//! ([`sketch`]) or rows ([`gather`]). Each kind runs for many groups at once and over the frames of a window.

mod bitmap;
mod collect;
mod count_min;
mod data_sketches;
mod fold;
mod gather;
mod grouping;
mod histogram;
mod hyperloglog;
mod moments;
mod percentile;
mod pick;
mod sketch;
mod sum;
mod summaries;
mod udaf;

use datafusion::common::ScalarValue;
use datafusion::logical_expr::Expr;
use serde::Serialize;

pub(crate) use self::grouping::Grouping;
pub(super) use self::sketch::{Sketch, read_plain, sketching, write_plain};
pub(super) use self::udaf::{Aggregation, Builder};
pub use self::udaf::{aggregate_name, decode_udaf, encode_udaf};
use super::call::Call;
use super::function::Function;
use super::signature::{mismatch, unexpected_type};
use super::{TypedExpr, case, normalize};
use crate::error::{Result, SqlError};
use crate::types::SparkType;

pub(super) fn functions() -> Vec<Function> {
    [
        sum::functions,
        pick::functions,
        moments::functions,
        collect::functions,
        percentile::functions,
        summaries::functions,
        histogram::functions,
        hyperloglog::functions,
        count_min::functions,
        bitmap::functions,
        data_sketches::functions,
        grouping::functions,
    ]
    .into_iter()
    .flat_map(|family| family())
    .collect()
}

impl Call<'_> {
    /// Applies the function's own aggregator or evaluator, which reads `options` from its [`Aggregation`].
    pub fn aggregated(mut self, result: SparkType, options: &impl Serialize) -> Result<TypedExpr> {
        if self.modifiers.distinct {
            self.args = std::mem::take(&mut self.args).into_iter().map(normalize).collect();
        }
        let aggregation = Aggregation::new(self.binding(result.clone()), options)?;
        Ok(match self.over.take() {
            Some(over) => {
                let details = self.details(&result);
                TypedExpr::new(over.apply(aggregation, self.take_exprs()), result).with(details)
            }
            None => self.aggregating(aggregation.into_udaf(), result),
        })
    }
}

/// The argument at `index`, which must be a constant integer.
pub(super) fn integer_option(call: &Call, index: usize) -> Result<i64> {
    match call.constant(index)? {
        ScalarValue::Int8(Some(value)) => Ok(value.into()),
        ScalarValue::Int16(Some(value)) => Ok(value.into()),
        ScalarValue::Int32(Some(value)) => Ok(value.into()),
        ScalarValue::Int64(Some(value)) => Ok(value),
        other => Err(not_an_option(call, index, "integral", &other)),
    }
}

/// The argument at `index`, which must be a constant `BOOLEAN`.
pub(super) fn boolean_option(call: &Call, index: usize) -> Result<bool> {
    match call.constant(index)? {
        ScalarValue::Boolean(Some(value)) => Ok(value),
        other => Err(not_an_option(call, index, "boolean", &other)),
    }
}

fn not_an_option(call: &Call, index: usize, wanted: &str, value: &ScalarValue) -> SqlError {
    if value.is_null() {
        return mismatch(call.name(), "UNEXPECTED_NULL", format!("argument {} must not be NULL", index + 1));
    }
    unexpected_type(call.name(), index, wanted, call.arg_type(index))
}

/// `value` in the rows in which no argument is NULL.
fn where_all_present(call: &Call, value: TypedExpr) -> Result<TypedExpr> {
    let present = call.args.iter().map(|arg| arg.expr.clone().is_not_null()).reduce(Expr::and).unwrap_or_default();
    case(vec![(TypedExpr::new(present, SparkType::Boolean), value)], None, call.conf)
}

/// The one key of `WITHIN GROUP`, and whether it is descending.
fn one_ordering(call: &mut Call) -> Result<(TypedExpr, bool)> {
    match &std::mem::take(&mut call.modifiers.within_group)[..] {
        _ if call.modifiers.distinct => {
            Err(within_group_error(call, "DISTINCT_UNSUPPORTED", "it does not take DISTINCT"))
        }
        [] => Err(within_group_error(call, "WITHIN_GROUP_MISSING", "it needs WITHIN GROUP (ORDER BY ...)")),
        [(key, options)] => Ok((key.clone(), options.descending)),
        _ => Err(within_group_error(call, "WRONG_NUM_ORDERINGS", "it is ordered by exactly one key")),
    }
}

fn within_group_error(call: &Call, subclass: &str, problem: &str) -> SqlError {
    let message = format!("Invalid call of `{}`: {problem}.", call.name());
    SqlError::new(format!("INVALID_WITHIN_GROUP_EXPRESSION.{subclass}"), message)
}

/// If `expr` is an aggregate, the same for the rows of one cell of a pivot, which meet `condition`.
pub(crate) fn restricted(expr: &Expr, condition: &Expr) -> Option<Expr> {
    let Expr::AggregateFunction(mut call) = expr.clone() else { return None };
    // Spark turns the values of other cells into NULLs, so these two pass over all NULLs.
    let skips_nulls = matches!(aggregate_name(&call.func), "first" | "last");
    let has_value = skips_nulls.then(|| call.params.args[0].clone().is_not_null());
    let others = call.params.filter.map(|filter| *filter).into_iter().chain(has_value);
    call.params.filter = Some(Box::new(others.fold(condition.clone(), Expr::and)));
    Some(Expr::AggregateFunction(call))
}
