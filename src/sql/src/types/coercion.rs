//! The type in which values of different types meet. The rules differ with ANSI mode.

use std::sync::Arc;

use super::SparkType::{self, *};
use super::{StructField, decimal};
use crate::conf::SqlConf;

/// The type that holds all of `types`, as for the branches of a `CASE` or the columns of a `UNION`.
pub fn common_type(types: &[SparkType], conf: &SqlConf) -> Option<SparkType> {
    // Without ANSI mode a string absorbs types that have nothing else in common, so strings go first.
    let (first, rest): (Vec<_>, Vec<_>) = types.iter().partition(|data_type| !conf.ansi && holds_strings(data_type));
    first.into_iter().chain(rest).try_fold(Null, |common, next| wider_type(&common, next, conf))
}

fn holds_strings(data_type: &SparkType) -> bool {
    match data_type {
        Array(element) => holds_strings(element),
        other => *other == String,
    }
}

/// The common type of two, which may round a decimal or convert a string.
pub(crate) fn wider_type(left: &SparkType, right: &SparkType, conf: &SqlConf) -> Option<SparkType> {
    match (left, right) {
        (String, other) | (other, String) if !matches!(other, String | Null) => with_string(other, conf),
        _ if left.is_nested() && right.is_nested() => nested_type(left, right, conf, wider_type),
        _ => wider_type_without_strings(left, right, conf),
    }
}

/// As [`wider_type`], where a string meets only strings.
pub(crate) fn wider_type_without_strings(left: &SparkType, right: &SparkType, conf: &SqlConf) -> Option<SparkType> {
    tightest_type(left, right, conf).or_else(|| match (left, right) {
        (Decimal(..), Float | Double) | (Float | Double, Decimal(..)) => Some(Double),
        _ if left.is_nested() => nested_type(left, right, conf, wider_type_without_strings),
        _ => Some(decimal::wider_type(left.as_decimal()?, right.as_decimal()?)),
    })
}

fn with_string(other: &SparkType, conf: &SqlConf) -> Option<SparkType> {
    match other {
        _ if !other.is_atomic() => None,
        Boolean | Binary if !conf.ansi => None,
        _ if !conf.ansi => Some(String),
        _ if other.is_integral() => Some(Long),
        _ if other.is_numeric() => Some(Double),
        _ if other.is_ansi_interval() => None,
        _ => Some(other.clone()),
    }
}

/// The common type of two that are of one family.
pub(crate) fn tightest_type(left: &SparkType, right: &SparkType, conf: &SqlConf) -> Option<SparkType> {
    let later_in = |order: &[SparkType]| {
        let rank = |data_type| order.iter().position(|known| known == data_type);
        Some(order[rank(left)?.max(rank(right)?)].clone())
    };
    match (left, right) {
        _ if left == right => Some(left.clone()),
        (Null, other) | (other, Null) => Some(other.clone()),
        (Decimal(precision, scale), other) | (other, Decimal(precision, scale)) if other.is_integral() => {
            (precision - scale >= other.as_decimal()?.0).then_some(Decimal(*precision, *scale))
        }
        (YearMonthInterval(a, b), YearMonthInterval(c, d)) => Some(YearMonthInterval(*a.min(c), *b.max(d))),
        (DayTimeInterval(a, b), DayTimeInterval(c, d)) => Some(DayTimeInterval(*a.min(c), *b.max(d))),
        _ if left.is_datetime() => later_in(&[Date, TimestampNtz, Timestamp]),
        _ if left.is_nested() => nested_type(left, right, conf, tightest_type),
        _ => match later_in(&[Byte, Short, Integer, Long, Float, Double])? {
            Float if conf.ansi => Some(Double),
            wider => Some(wider),
        },
    }
}

fn nested_type(
    left: &SparkType,
    right: &SparkType,
    conf: &SqlConf,
    common: fn(&SparkType, &SparkType, &SqlConf) -> Option<SparkType>,
) -> Option<SparkType> {
    let part = |left, right| common(left, right, conf).map(Arc::new);
    match (left, right) {
        (Array(left), Array(right)) => Some(Array(part(left, right)?)),
        (Map(left_key, left), Map(right_key, right)) => {
            let key =
                part(left_key, right_key).filter(|key| !may_give_null(left_key, key) && !may_give_null(right_key, key));
            Some(Map(key?, part(left, right)?))
        }
        (Struct(left), Struct(right)) if left.len() == right.len() => {
            let fields = left.iter().zip(right.iter()).map(|(left, right)| {
                let data_type = common(&left.data_type, &right.data_type, conf)?;
                conf.same_name(&left.name, &right.name).then(|| StructField { name: left.name.clone(), data_type })
            });
            fields.collect::<Option<_>>().map(Struct)
        }
        _ => None,
    }
}

/// Whether the schema of a cast must allow NULL where its input has none.
pub(crate) fn may_give_null(source: &SparkType, target: &SparkType) -> bool {
    match (source, target) {
        _ if source == target => false,
        (Variant, _) => true,
        (Null, _) | (_, String | Binary) | (Date, Timestamp) | (Timestamp, Date) => false,
        (String | Date, _) | (_, Date) | (Timestamp, Byte | Short | Integer) | (Float | Double, Timestamp) => true,
        (Boolean, Decimal(..)) => !holds(target, Some((1, 0))),
        (_, Decimal(precision, scale)) => {
            source.as_decimal().is_none_or(|(p, s)| p - s + u8::from(s > *scale) > precision - scale)
        }
        _ => source.is_numeric() && !source.is_integral() && target.is_integral(),
    }
}

/// Whether the decimal type `target` has room for so many digits, and so many of them after the point.
pub(crate) fn holds(target: &SparkType, digits: Option<(u8, u8)>) -> bool {
    target.as_decimal().zip(digits).is_some_and(|((precision, scale), (p, s))| precision - scale >= p - s && scale >= s)
}
