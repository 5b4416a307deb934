//! Which casts Spark allows, and the expressions for them.

use datafusion::logical_expr::{Cast, Expr};

use super::call::Call;
use super::function::Function;
use super::signature::{ANY, mismatch};
use super::udf::Mode;
use super::{TypedExpr, cast_kernel, literal};
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::types::Details;
use crate::types::SparkType::{self, *};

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
    if value.data_type == *target { Ok(value) } else { cast(value, target, conf) }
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
    let is_safe = if call.mode == Mode::Try {
        widens(source, target) || *target == String
    } else {
        !may_give_null(source, target)
    };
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

/// Arrow's cast, for conversions in which it does as Spark does.
pub(super) fn arrow_cast(expr: Expr, target: SparkType) -> TypedExpr {
    TypedExpr::new(Expr::Cast(Cast::new(Box::new(expr), target.to_arrow())), target)
}

fn is_allowed(source: &SparkType, target: &SparkType, mode: Mode) -> bool {
    let legacy = mode == Mode::Legacy;
    let is_exact = |data_type: &SparkType| data_type.as_decimal().is_some();
    match (source, target) {
        _ if source == target => true,
        (Null, _) | (_, String) => true,
        (String, _) => !target.is_nested() && *target != Null,
        (Array(source), Array(target)) => is_allowed(source, target, mode),
        (Map(source_key, source), Map(target_key, target)) => {
            // A key must not become NULL.
            let keeps_keys = match mode {
                Mode::Ansi => true,
                Mode::Legacy => !may_give_null(source_key, target_key),
                Mode::Try => source_key == target_key || widens(source_key, target_key) || **target_key == String,
            };
            keeps_keys && is_allowed(source_key, target_key, mode) && is_allowed(source, target, mode)
        }
        (Struct(source), Struct(target)) => {
            source.len() == target.len()
                && source.iter().zip(target.iter()).all(|(from, to)| is_allowed(&from.data_type, &to.data_type, mode))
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

fn may_give_null(source: &SparkType, target: &SparkType) -> bool {
    match (source, target) {
        _ if source == target => false,
        (Null, _) | (_, String | Binary) | (Date, Timestamp) | (Timestamp, Date) => false,
        (String | Date, _) | (_, Date) | (Timestamp, Byte | Short | Integer) => true,
        (_, Decimal(precision, scale)) => {
            source.as_decimal().is_none_or(|(p, s)| p - s + u8::from(s > *scale) > precision - scale)
        }
        _ => source.is_numeric() && !source.is_integral() && (target.is_integral() || target.is_timestamp()),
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
