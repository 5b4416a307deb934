//! `CASE`, and the functions that choose among their arguments.

use std::cmp::Ordering;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BooleanArray, make_comparator};
use datafusion::arrow::buffer::BooleanBuffer;
use datafusion::arrow::compute::kernels::zip::zip;
use datafusion::arrow::compute::{SortOptions, is_not_null};
use datafusion::logical_expr::{Case, Expr};

use super::args::Args;
use super::call::{Call, different_types, unify};
use super::function::Function;
use super::predicate::normalize_array;
use super::signature::{ANY, DOUBLE, unexpected_type};
use super::{TypedExpr, guard};
use crate::conf::SqlConf;
use crate::error::Result;
use crate::types::coercion::wider_type_without_strings;
use crate::types::{Details, SparkType};

pub(super) fn functions() -> Vec<Function> {
    let chooser = |names, kernel| {
        Function::scalar(names, &[ANY, ANY], extreme).variadic().kernel(kernel).sees_nulls().nulls_by(unless_all_null)
    };
    vec![
        Function::scalar(&["if"], &[ANY, ANY, ANY], |mut call| {
            if *call.arg_type(0) == SparkType::Null {
                call.coerce(0, &SparkType::Boolean)?;
            }
            let [condition, yes, no] = call.take()?;
            case(vec![(condition, yes)], Some(no), call.conf)
        })
        .written("(IF({}, {}, {}))"),
        Function::scalar(&["coalesce"], &[ANY], coalesce)
            .variadic()
            .kernel(first_not_null)
            .sees_nulls()
            .nulls_by(unless_all_null),
        Function::scalar(&["nvl", "ifnull"], &[ANY, ANY], |call| call.forward("coalesce")),
        Function::scalar(&["nvl2"], &[ANY, ANY, ANY], |mut call| {
            call.map_arg(0, |call, value| call.call("isnotnull", [value]))?;
            call.forward("if")
        }),
        Function::scalar(&["nullif"], &[ANY, ANY], |mut call| {
            let [value, other] = call.take()?;
            call.call("if", [call.call("=", [value.clone(), other])?, TypedExpr::null(), value])
        }),
        Function::scalar(&["nullifzero"], &[ANY], |mut call| {
            call.args.push(TypedExpr::int(0));
            call.forward("nullif")
        }),
        Function::scalar(&["zeroifnull"], &[ANY], |mut call| {
            call.args.push(TypedExpr::int(0));
            call.forward("coalesce")
        }),
        Function::scalar(&["nanvl"], &[ANY, ANY], |mut call| {
            if !matches!((call.arg_type(0), call.arg_type(1)), (SparkType::Float, SparkType::Float | SparkType::Null)) {
                (0..2).try_for_each(|index| call.conform(index, DOUBLE))?;
            }
            let [value, other] = call.take()?;
            call.call("if", [call.call("isnan", [value.clone()])?, other, value])
        }),
        chooser(&["greatest"], |args| pick(args, Ordering::Greater)),
        chooser(&["least"], |args| pick(args, Ordering::Less)),
    ]
}

/// `CASE WHEN condition THEN value ... ELSE otherwise END`.
pub fn case(branches: Vec<(TypedExpr, TypedExpr)>, otherwise: Option<TypedExpr>, conf: &SqlConf) -> Result<TypedExpr> {
    let (conditions, values): (Vec<_>, Vec<_>) = branches.into_iter().unzip();
    let (values, result) = unify("case", values.into_iter().chain(otherwise).collect(), conf)?;
    let condition = |(index, condition): (usize, TypedExpr)| match condition.data_type {
        SparkType::Boolean => Ok(condition.expr),
        ref other => Err(unexpected_type("case", index, "boolean", other)),
    };
    let conditions: Vec<_> = conditions.into_iter().enumerate().map(condition).collect::<Result<_>>()?;
    let details =
        values.iter().map(|value| value.details.clone()).reduce(|all, next| all.or(&next)).unwrap_or_default();
    let details = details.derived(details.not_null && values.len() > conditions.len());
    let mut values = values.into_iter().map(|value| value.expr);
    let branches = conditions.into_iter().zip(values.by_ref()).collect();
    Ok(TypedExpr::new(case_expr(branches, values.next()), result).with(details))
}

/// DataFusion's `CASE`, which evaluates each part only for the rows that reach it.
pub(super) fn case_expr(branches: Vec<(Expr, Expr)>, otherwise: Option<Expr>) -> Expr {
    let branches = branches.into_iter().map(|(condition, value)| (Box::new(condition), Box::new(value))).collect();
    Expr::Case(Case::new(None, branches, otherwise.map(Box::new)))
}

fn coalesce(mut call: Call) -> Result<TypedExpr> {
    let result = call.unify()?;
    // The kernel is given every argument for every row, which is quicker but must not raise an error.
    if !call.args[1..].iter().any(|arg| guard::can_fail(&arg.expr)) {
        return call.returning(result);
    }
    let details = unless_all_null(&call);
    let last = call.args.pop().map(|last| last.expr);
    let branches = call.args.into_iter().map(|arg| (arg.expr.clone().is_not_null(), arg.expr)).collect();
    Ok(TypedExpr::new(case_expr(branches, last), result).with(details))
}

fn unless_all_null(call: &Call) -> Details {
    call.like_args(call.arg_type(0), call.args.iter().any(|arg| arg.details.not_null))
}

fn first_not_null(args: &Args) -> Result<ArrayRef> {
    (1..args.arrays.len()).try_fold(args.expanded(0)?, |chosen, index| match chosen.null_count() {
        0 => Ok(chosen),
        _ => Ok(zip(&is_not_null(&chosen)?, &chosen, &args.expanded(index)?)?),
    })
}

fn extreme(mut call: Call) -> Result<TypedExpr> {
    let types: Vec<_> = call.args.iter().map(|arg| arg.data_type.clone()).collect();
    let result = types.iter().try_fold(SparkType::Null, |all, next| wider_type_without_strings(&all, next, call.conf));
    let result = result.ok_or_else(|| different_types(call.name(), &types))?;
    (0..types.len()).try_for_each(|index| call.coerce(index, &result))?;
    call.require_order(&result)?;
    call.returning(result)
}

/// In each row, the first of the values that are furthest in the direction `wanted`. NULLs are skipped.
fn pick(args: &Args, wanted: Ordering) -> Result<ArrayRef> {
    (1..args.arrays.len()).try_fold(args.expanded(0)?, |best, index| {
        let next = args.expanded(index)?;
        let key = |array: &ArrayRef| normalize_array(Arc::clone(array), &args.result);
        let compare = make_comparator(&key(&next)?, &key(&best)?, SortOptions::default())?;
        let is_better = |row| best.is_null(row) || (next.is_valid(row) && compare(row, row) == wanted);
        Ok(zip(&BooleanArray::from(BooleanBuffer::collect_bool(args.rows, is_better)), &next, &best)?)
    })
}
