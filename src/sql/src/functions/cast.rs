//! Which casts Spark allows, and the expressions for them.

use datafusion::logical_expr::{Cast, Expr};

use super::call::Call;
use super::formats::variant_cast::is_convertible;
use super::function::Function;
use super::signature::{ANY, mismatch};
use super::udf::Mode;
use super::{TypedExpr, cast_kernel, literal};
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::types::Details;
use crate::types::SparkType::{self, *};
use crate::types::coercion::{holds, may_give_null};

pub(super) fn functions() -> Vec<Function> {
    macro_rules! alias {
        ($name:literal, $target:expr) => {
            Function::scalar(&[$name], &[ANY], |call| to(call, &$target)).written("{}")
        };
    }
    vec![
        Function::scalar(&["cast"], &[ANY], |call| call.returning_same())
            .kernel(cast_kernel::cast)
            .can_fail()
            .internal(),
        alias!("boolean", Boolean),
        alias!("tinyint", Byte),
        alias!("smallint", Short),
        alias!("int", Integer),
        alias!("bigint", Long),
        alias!("float", Float),
        alias!("double", Double),
        alias!("decimal", Decimal(10, 0)),
        alias!("string", String),
        alias!("binary", Binary),
        alias!("date", Date),
        alias!("timestamp", Timestamp),
    ]
}

/// `CAST(value AS target)`.
pub fn cast(value: TypedExpr, target: &SparkType, conf: &SqlConf) -> Result<TypedExpr> {
    to(Call::of("cast", [value], conf)?, target)
}

/// `TRY_CAST(value AS target)`.
pub fn try_cast(value: TypedExpr, target: &SparkType, conf: &SqlConf) -> Result<TypedExpr> {
    to(Call::of("cast", [value], conf)?.trying(), target)
}

/// Casts `value` to a common type, or to the type of a parameter.
pub fn coerce(value: TypedExpr, target: &SparkType, conf: &SqlConf) -> Result<TypedExpr> {
    if value.data_type == *target {
        return Ok(value);
    }
    // Unlike a type that the query names, this one allows NULL only in the parts that need it.
    let details = target.is_nested().then(|| details_after(&value.details, &value.data_type, target));
    let converted = cast(value, target, conf)?;
    Ok(if let Some(details) = details { converted.with(details) } else { converted })
}

fn details_after(details: &Details, source: &SparkType, target: &SparkType) -> Details {
    let whole = Details::new(details.not_null && !may_give_null(source, target));
    let parts = parts(if *source == Null { target } else { source }, target).into_iter().enumerate();
    let part = |(at, (from, to)): (usize, (&SparkType, &SparkType))| match source {
        // A NULL has no parts, so it brings no NULL into those of the values that it meets.
        Null => details_after(&Details::new(*to != Null), source, to),
        _ => details_after(&details.part(at), from, to),
    };
    if target.is_nested() { whole.with_parts(parts.map(part)) } else { whole }
}

/// The types of the matching parts of two arrays, maps or structs.
fn parts<'a>(source: &'a SparkType, target: &'a SparkType) -> Vec<(&'a SparkType, &'a SparkType)> {
    match (source, target) {
        (Array(source), Array(target)) => vec![(source, target)],
        (Map(source_key, source), Map(target_key, target)) => vec![(source_key, target_key), (source, target)],
        (Struct(source), Struct(target)) => {
            source.iter().zip(target.iter()).map(|(from, to)| (&from.data_type, &to.data_type)).collect()
        }
        _ => Vec::new(),
    }
}

/// Casts the only argument of `call`, in its mode.
pub(super) fn to(mut call: Call, target: &SparkType) -> Result<TypedExpr> {
    let [value] = call.take()?;
    let source = &value.data_type;
    if source == target {
        return Ok(TypedExpr::new(value.expr, value.data_type).with(value.details.derived(value.details.not_null)));
    } else if !is_allowed(source, target, call.mode) {
        return Err(not_allowed(source, target, call.mode));
    } else if let Some(Some(text)) = value.value().and_then(|value| value.try_as_str())
        && target.is_datetime()
        && let Some(special) = literal::special_datetime(text, target, call.conf)?
    {
        return Ok(special);
    }
    let is_safe = if call.mode == Mode::Try { loses_nothing(source, target) } else { !may_give_null(source, target) };
    let details = Details::new(value.details.not_null && is_safe);
    // DataFusion sees through its own casts when it prunes and pushes down filters.
    if widens(source, target) && value.value().is_none() {
        return Ok(arrow_cast(value.expr, target.clone()).with(details));
    }
    Ok(Call { mode: call.mode, ..Call::of("cast", [value], call.conf)? }.returning(target.clone())?.with(details))
}

fn widens(source: &SparkType, target: &SparkType) -> bool {
    source.is_integral() && target.is_integral() && source.as_decimal() < target.as_decimal()
}

/// Whether `try_cast` never gives NULL for a value.
fn loses_nothing(source: &SparkType, target: &SparkType) -> bool {
    match (source, target) {
        _ if source == target => true,
        (Null, _) | (String, Binary) | (Timestamp, Long) | (Long, Timestamp) | (Float, Double) => true,
        (_, String) => !source.is_nested() && *source != Variant,
        (_, Decimal(..)) => holds(target, source.as_decimal()),
        (_, Float | Double) => source.is_integral(),
        (_, Timestamp | TimestampNtz) => source.is_datetime(),
        _ if source.is_nested() => parts(source, target).into_iter().all(|(from, to)| loses_nothing(from, to)),
        _ => widens(source, target) || (source.is_ansi_interval() && target.is_ansi_interval()),
    }
}

/// Arrow's cast, for conversions in which it does as Spark does.
pub(super) fn arrow_cast(expr: Expr, target: SparkType) -> TypedExpr {
    TypedExpr::new(Expr::Cast(Cast::new(Box::new(expr), target.to_arrow())), target)
}

pub(super) fn is_allowed(source: &SparkType, target: &SparkType, mode: Mode) -> bool {
    let legacy = mode == Mode::Legacy;
    let is_exact = |data_type: &SparkType| data_type.as_decimal().is_some();
    match (source, target) {
        _ if source == target => true,
        (Null, _) | (_, String) => true,
        (Variant, _) => is_convertible(target, true),
        (_, Variant) => is_convertible(source, false),
        (String, _) => !target.is_nested() && *target != Null,
        // A key must not become NULL.
        (Map(from, _), Map(to, _)) if mode != Mode::Ansi && may_give_null(from, to) => false,
        (Struct(from), Struct(to)) if from.len() != to.len() => false,
        (Array(_), Array(_)) | (Map(..), Map(..)) | (Struct(_), Struct(_)) => {
            let mode = if mode == Mode::Try { Mode::Legacy } else { mode };
            parts(source, target).into_iter().all(|(from, to)| is_allowed(from, to, mode))
        }
        (YearMonthInterval(..), YearMonthInterval(..)) | (DayTimeInterval(..), DayTimeInterval(..)) => true,
        (YearMonthInterval(..) | DayTimeInterval(..), other) | (other, YearMonthInterval(..) | DayTimeInterval(..)) => {
            is_exact(other)
        }
        _ if source.is_datetime() && target.is_datetime() => true,
        (Boolean | Timestamp, other) | (other, Boolean | Timestamp) if other.is_numeric() => true,
        (Boolean, Timestamp) | (Timestamp | Date, Boolean) => legacy,
        (Date, _) => legacy && target.is_numeric(),
        (_, Binary) => legacy && source.is_integral(),
        _ => source.is_numeric() && target.is_numeric(),
    }
}

fn not_allowed(source: &SparkType, target: &SparkType, mode: Mode) -> SqlError {
    let (subclass, advice) = match (source, target) {
        _ if mode == Mode::Legacy => ("CAST_WITHOUT_SUGGESTION", ""),
        (Date, number) if number.is_numeric() => ("CAST_WITH_FUNC_SUGGESTION", "; use `unix_date`"),
        (number, Date) if number.is_numeric() => ("CAST_WITH_FUNC_SUGGESTION", "; use `date_from_unix_date`"),
        _ if mode == Mode::Ansi && is_allowed(source, target, Mode::Legacy) => {
            ("CAST_WITH_CONF_SUGGESTION", " with spark.sql.ansi.enabled on")
        }
        _ => ("CAST_WITHOUT_SUGGESTION", ""),
    };
    mismatch("cast", subclass, format!("cannot cast {} to {}{advice}", source.sql(), target.sql()))
}
