//! Functions that need a window. DataFusion's do the work; these give them Spark's types and checks.

use std::sync::Arc;

use datafusion::common::ScalarValue;
use datafusion::functions_window::cume_dist::cume_dist_udwf;
use datafusion::functions_window::lead_lag::{lag_udwf, lead_udwf};
use datafusion::functions_window::nth_value::nth_value_udwf;
use datafusion::functions_window::ntile::ntile_udwf;
use datafusion::functions_window::rank::{dense_rank_udwf, percent_rank_udwf, rank_udwf};
use datafusion::functions_window::row_number::row_number_udwf;
use datafusion::logical_expr::WindowUDF;

use super::TypedExpr;
use super::call::Call;
use super::cast::arrow_cast;
use super::function::Function;
use super::signature::{ANY, INT, mismatch};
use crate::error::{Result, SqlError};
use crate::types::SparkType;

pub(super) fn functions() -> Vec<Function> {
    let neighbour = |names, resolver| {
        Function::window(names, &[ANY, INT, ANY], resolver)
            .defaults([TypedExpr::int(1), TypedExpr::null()])
            .nulls_by(|call| call.like_args(call.arg_type(0), call.has_no_null()))
            .note("The default must be a constant.")
    };
    vec![
        Function::window(&["row_number"], &[], |call| rank(call, row_number_udwf())).never_null(),
        Function::window(&["rank"], &[], |call| rank(call, rank_udwf())).named("RANK").never_null(),
        Function::window(&["dense_rank"], &[], |call| rank(call, dense_rank_udwf())).named("DENSE_RANK").never_null(),
        Function::window(&["percent_rank"], &[], |call| apply(call, percent_rank_udwf(), SparkType::Double))
            .named("PERCENT_RANK")
            .never_null(),
        Function::window(&["cume_dist"], &[], |call| apply(call, cume_dist_udwf(), SparkType::Double)).never_null(),
        Function::window(&["ntile"], &[INT], |mut call| {
            call.args[0] = positive(&call, 0)?;
            rank(call, ntile_udwf())
        })
        .defaults([TypedExpr::int(1)])
        .never_null(),
        neighbour(&["lag"], |call| shifted(call, lag_udwf())),
        neighbour(&["lead"], |call| shifted(call, lead_udwf())),
        Function::window(&["nth_value"], &[ANY, INT], |mut call| {
            call.args[1] = positive(&call, 1)?;
            let result = call.arg_type(0).clone();
            apply(call, nth_value_udwf(), result)
        }),
    ]
}

fn apply(mut call: Call, udwf: Arc<WindowUDF>, result: SparkType) -> Result<TypedExpr> {
    let over = call.over.take().ok_or_else(|| SqlError::other(format!("`{}` needs a window", call.name())))?;
    Ok(call.windowing(udwf.into(), over, result))
}

/// DataFusion counts in unsigned 64 bits, and Spark in `INT`.
fn rank(call: Call, udwf: Arc<WindowUDF>) -> Result<TypedExpr> {
    Ok(arrow_cast(apply(call, udwf, SparkType::Long)?.expr, SparkType::Integer))
}

fn positive(call: &Call, index: usize) -> Result<TypedExpr> {
    match call.constant(index)? {
        ScalarValue::Int32(Some(value @ 1..)) => Ok(TypedExpr::long(value.into())),
        other => Err(mismatch(
            call.name(),
            "VALUE_OUT_OF_RANGE",
            format!("argument {} must be positive, not {other}", index + 1),
        )),
    }
}

fn shifted(mut call: Call, udwf: Arc<WindowUDF>) -> Result<TypedExpr> {
    let result = call.arg_type(0).clone();
    let refusal = |what| SqlError::unsupported(format!("`{}` with {what}", udwf.name()));
    call.args[1] = match call.constant(1)? {
        ScalarValue::Int32(Some(0)) if call.modifiers.ignore_nulls => {
            call.modifiers.ignore_nulls = false;
            TypedExpr::long(0)
        }
        ScalarValue::Int32(Some(offset)) => TypedExpr::long(offset.into()),
        _ => return Err(refusal("a NULL offset")),
    };
    call.coerce(2, &result)?;
    let default = call.args[2].constant()?.ok_or_else(|| refusal("a default that is not a constant"))?;
    call.args[2] = TypedExpr::folded(default, result.clone());
    apply(call, udwf, result)
}
