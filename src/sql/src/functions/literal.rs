//! Literals from their text in a query, and their text in a generated column name.

use bigdecimal::BigDecimal;
use datafusion::common::ScalarValue;

use super::{TypedExpr, cast};
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::types::calendar;
use crate::types::decimal::DecimalText;
use crate::types::interval::{self, Units};
use crate::types::{IntervalField, SparkType, parse, to_text};

const FLOAT_LIMIT: &str = "3.4028234663852886E38";
const DOUBLE_LIMIT: &str = "1.7976931348623157E308";

/// A number with its sign and suffix, such as `-1`, `1.5`, `1e3`, `10L` or `1.5BD`.
pub fn number(text: &str) -> Result<TypedExpr> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let out_of_range = |data_type: &SparkType| {
        let message = format!("Numeric literal {text} is outside the valid range for {data_type}.");
        SqlError::new("INVALID_NUMERIC_LITERAL_RANGE", message)
    };
    // Spark compares the exact number, so it refuses one that would only round to the largest value.
    let is_within = |limit: &str| digits.parse::<BigDecimal>().is_ok_and(|it| Some(it.abs()) <= limit.parse().ok());
    let (value, data_type): (Option<ScalarValue>, _) = match text[digits.len()..].to_ascii_uppercase().as_str() {
        "Y" => (digits.parse::<i8>().ok().map(Into::into), SparkType::Byte),
        "S" => (digits.parse::<i16>().ok().map(Into::into), SparkType::Short),
        "L" => (digits.parse::<i64>().ok().map(Into::into), SparkType::Long),
        "F" => (digits.parse::<f32>().ok().filter(|_| is_within(FLOAT_LIMIT)).map(Into::into), SparkType::Float),
        suffix if suffix == "D" || (suffix.is_empty() && digits.contains(['e', 'E'])) => {
            (digits.parse::<f64>().ok().filter(|_| is_within(DOUBLE_LIMIT)).map(Into::into), SparkType::Double)
        }
        "BD" => return decimal(digits),
        "" => {
            let whole = digits.parse().map(TypedExpr::int).or_else(|_| digits.parse().map(TypedExpr::long));
            return whole.or_else(|_| decimal(digits));
        }
        _ => return Err(not_a_number(text)),
    };
    Ok(TypedExpr::literal(value.ok_or_else(|| out_of_range(&data_type))?, data_type))
}

fn not_a_number(text: &str) -> SqlError {
    SqlError::new("PARSE_SYNTAX_ERROR", format!("Syntax error at or near '{text}': it is not a number."))
}

fn decimal(text: &str) -> Result<TypedExpr> {
    let number = DecimalText::parse(text).ok_or_else(|| not_a_number(text))?;
    let scale = number.scale().max(0) as u64;
    let precision = number.integral_digits().max(0) as u64 + scale;
    let data_type = SparkType::decimal(precision, scale)?;
    let (precision, scale) = (precision as u8, scale as u8);
    Ok(TypedExpr::literal(
        ScalarValue::Decimal128(number.to_unscaled(precision, scale), precision, scale as i8),
        data_type,
    ))
}

/// `DATE 'text'`.
pub fn date(text: &str, conf: &SqlConf) -> Result<TypedExpr> {
    datetime(text, SparkType::Date, parse::date(text).map(|days| ScalarValue::Date32(Some(days))), conf)
}

/// `TIMESTAMP 'text'`.
pub fn timestamp(text: &str, conf: &SqlConf) -> Result<TypedExpr> {
    datetime(text, SparkType::Timestamp, parse::timestamp(text, conf.time_zone).map(instant), conf)
}

/// `TIMESTAMP_NTZ 'text'`.
pub fn timestamp_ntz(text: &str, conf: &SqlConf) -> Result<TypedExpr> {
    let local = parse::timestamp_ntz(text);
    datetime(
        text,
        SparkType::TimestampNtz,
        local.map(|local| ScalarValue::TimestampMicrosecond(Some(local), None)),
        conf,
    )
}

fn instant(micros: i64) -> ScalarValue {
    ScalarValue::TimestampMicrosecond(Some(micros), Some("UTC".into()))
}

fn datetime(text: &str, data_type: SparkType, value: Option<ScalarValue>, conf: &SqlConf) -> Result<TypedExpr> {
    let invalid = || format!("The value of the typed literal {} is invalid: '{text}'.", data_type.sql());
    match value {
        Some(value) => Ok(TypedExpr::literal(value, data_type)),
        None => {
            special_datetime(text, &data_type, conf)?.ok_or_else(|| SqlError::new("INVALID_TYPED_LITERAL", invalid()))
        }
    }
}

/// The date or timestamp that `text` stands for, if it is `epoch`, `now`, `today`, `yesterday` or `tomorrow`.
pub(super) fn special_datetime(text: &str, data_type: &SparkType, conf: &SqlConf) -> Result<Option<TypedExpr>> {
    let now = chrono::Utc::now().timestamp_micros();
    let midnight = |days_on: i64| conf.time_zone.midnight(conf.time_zone.day_at(now) + days_on);
    let moment = match text.trim().to_ascii_lowercase().as_str() {
        "epoch" if *data_type == SparkType::Timestamp => Some(0),
        "epoch" => conf.time_zone.to_instant(0),
        "now" => Some(now),
        "today" => midnight(0),
        "yesterday" => midnight(-1),
        "tomorrow" => midnight(1),
        _ => None,
    };
    moment.map(|moment| cast(TypedExpr::literal(instant(moment), SparkType::Timestamp), data_type, conf)).transpose()
}

/// An interval from amounts and units, as in `INTERVAL 1 DAY '2' HOURS`.
pub fn interval(parts: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<TypedExpr> {
    let parts: Vec<_> = parts.iter().map(|(amount, unit)| format!("{} {}", amount.as_ref(), unit.as_ref())).collect();
    from_units(&Units::parse(&parts.join(" "))?)
}

/// `INTERVAL 'text'`, as in `INTERVAL '1 day 2 hours'`.
pub fn interval_text(text: &str) -> Result<TypedExpr> {
    let invalid = |cause: SqlError| format!("The value of the typed literal INTERVAL is invalid: {cause}");
    from_units(&Units::parse(text).map_err(|cause| SqlError::new("INVALID_TYPED_LITERAL", invalid(cause)))?)
}

fn from_units(units: &Units) -> Result<TypedExpr> {
    let (first, last) = units.fields.unwrap_or((IntervalField::Second, IntervalField::Second));
    if last <= IntervalField::Month {
        return Ok(ansi_interval(units.months.into(), first, last));
    } else if first <= IntervalField::Month {
        return Err(SqlError::new(
            "_LEGACY_ERROR_TEMP_0029",
            "Cannot mix year-month and day-time fields in an interval.",
        ));
    }
    let micros = calendar::join(units.days.into(), units.micros);
    Ok(ansi_interval(micros.ok_or_else(|| SqlError::other("The interval is too long."))?, first, last))
}

/// `INTERVAL 'text' first TO last`, as in `INTERVAL '1 02:30' DAY TO MINUTE`.
pub fn interval_range(text: &str, first: IntervalField, last: IntervalField) -> Result<TypedExpr> {
    if first >= last || (first <= IntervalField::Month) != (last <= IntervalField::Month) {
        let message = format!("Intervals FROM {} TO {} are not supported.", first.name(), last.name());
        return Err(SqlError::new("INVALID_INTERVAL_FORMAT.UNSUPPORTED_FROM_TO_EXPRESSION", message));
    }
    Ok(ansi_interval(interval::parse_ansi(text, first, last)?, first, last))
}

fn ansi_interval(value: i64, first: IntervalField, last: IntervalField) -> TypedExpr {
    let value = match last {
        IntervalField::Year | IntervalField::Month => ScalarValue::IntervalYearMonth(Some(value as i32)),
        _ => ScalarValue::DurationMicrosecond(Some(value)),
    };
    TypedExpr::literal(value, first.to(last))
}

/// The text of `literal` in a generated column name, such as `abc`, `1.5` or `DATE '2024-01-31'`.
pub fn name(literal: &TypedExpr, conf: &SqlConf) -> String {
    let text = || {
        let array = literal.value().filter(|value| !value.is_null())?.to_array().ok()?;
        let style = crate::types::text::Style::LegacyCast;
        match &literal.data_type {
            SparkType::Binary => to_text(&array, &SparkType::Binary, conf),
            other => crate::types::text::format(&array, other, style, conf.time_zone),
        }
        .ok()
        .map(|text| text.value(0).to_owned())
    };
    match (text(), &literal.data_type) {
        (None, _) => "NULL".to_owned(),
        (Some(text), SparkType::Binary) => format!("X'{}'", text.replace(['[', ' ', ']'], "")),
        (Some(text), data_type) if data_type.is_datetime() => format!("{} '{text}'", data_type.sql()),
        (Some(text), _) => text,
    }
}
