//! `CASE`, and the functions that choose among their arguments.

use std::cmp::Ordering;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BooleanArray, make_comparator};
use datafusion::arrow::buffer::{BooleanBuffer, NullBuffer};
use datafusion::arrow::compute::kernels::cmp;
use datafusion::arrow::compute::kernels::zip::zip;
use datafusion::arrow::compute::{SortOptions, interleave};
use datafusion::arrow::datatypes::DataType;
use datafusion::logical_expr::{Case, Expr, lit};

use super::args::{Args, Native, natives, primitive_array};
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
            } else if *call.arg_type(0) != SparkType::Boolean {
                return Err(unexpected_type("if", 0, "boolean", call.arg_type(0)));
            }
            let [condition, yes, no] = call.take()?;
            let may_be_null = !yes.details.not_null || !no.details.not_null;
            let mut chosen = case(vec![(condition, yes)], Some(no), call.conf)?;
            chosen.details.not_null &= !may_be_null;
            Ok(chosen)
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
    // Nothing after a literal TRUE is reached.
    let last = conditions.iter().position(|condition| *condition == lit(true)).unwrap_or(conditions.len());
    let details =
        details.derived(values.get(..=last).is_some_and(|reached| reached.iter().all(|value| value.details.not_null)));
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
    (1..args.arrays.len()).try_fold(args.expanded(0)?, |chosen, index| match chosen.logical_nulls() {
        Some(nulls) if nulls.null_count() > 0 => select(nulls.inner(), &chosen, &args.expanded(index)?),
        _ => Ok(chosen),
    })
}

/// The rows of `yes` where `mask` is set, and elsewhere those of `no`. Arrow's `zip` copies run by run, which is slow
/// when runs are short.
fn select(mask: &BooleanBuffer, yes: &ArrayRef, no: &ArrayRef) -> Result<ArrayRef> {
    fn blend<T: Native>(mask: &BooleanBuffer, yes: &ArrayRef, no: &ArrayRef) -> ArrayRef {
        let (ours, mut values) = (natives::<T>(yes), natives::<T>(no).to_vec());
        for ((values, ours), bits) in values.chunks_mut(64).zip(ours.chunks(64)).zip(mask.bit_chunks().iter_padded()) {
            for (at, (value, our)) in values.iter_mut().zip(ours).enumerate() {
                *value = std::hint::select_unpredictable(bits >> at & 1 == 1, *our, *value);
            }
        }
        let nulls = NullBuffer::new(&(mask & &validity(yes)) | &(&!mask & &validity(no)));
        primitive_array(values, Some(nulls).filter(|nulls| nulls.null_count() > 0), yes.data_type().clone())
    }
    Ok(match (yes.data_type(), yes.data_type().primitive_width()) {
        (_, Some(4)) => blend::<i32>(mask, yes, no),
        (_, Some(8)) => blend::<i64>(mask, yes, no),
        (DataType::Decimal128(..), _) => blend::<i128>(mask, yes, no),
        (DataType::Utf8View, _) => {
            let rows: Vec<_> = mask.iter().enumerate().map(|(row, is_yes)| (usize::from(is_yes), row)).collect();
            interleave(&[no, yes], &rows)?
        }
        _ => zip(&BooleanArray::from(mask.clone()), yes, no)?,
    })
}

fn validity(array: &ArrayRef) -> BooleanBuffer {
    array.logical_nulls().map_or_else(|| BooleanBuffer::new_set(array.len()), NullBuffer::into_inner)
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
        let (high, low) =
            if wanted == Ordering::Greater { (key(&next)?, key(&best)?) } else { (key(&best)?, key(&next)?) };
        let is_beyond = match args.result.is_atomic() {
            true => cmp::gt(&high, &low)?.into_parts().0,
            false => {
                let compare = make_comparator(&high, &low, SortOptions::default())?;
                BooleanBuffer::collect_bool(args.rows, |row| compare(row, row).is_gt())
            }
        };
        select(&(&!&validity(&best) | &(&is_beyond & &validity(&next))), &next, &best)
    })
}
