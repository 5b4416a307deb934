//! The names of types.

use datafusion::sql::sqlparser::ast::DataType;

use super::multipart_name;
use crate::error::{Result, SqlError};
use crate::types::{IntervalField, SparkType};

/// No type's name but `INTERVAL` is a keyword to sqlparser here, so it hands over the others as they were written.
pub(super) fn data_type(data_type: DataType) -> Result<SparkType> {
    let unknown = SqlError::new("UNSUPPORTED_DATATYPE", format!("Unsupported data type \"{data_type}\"."));
    let (name, modifiers) = match data_type {
        DataType::Custom(name, modifiers) => (multipart_name(name)?.join(".").to_ascii_uppercase(), modifiers),
        DataType::Interval { fields: None, precision: None } => return Ok(SparkType::CalendarInterval),
        DataType::Interval { fields: Some(fields), precision: None } => {
            let fields = fields.to_string();
            let (from, to) = fields.split_once(" TO ").unwrap_or((&fields, &fields));
            return Ok(match (interval_field(from)?, interval_field(to)?) {
                (from @ (IntervalField::Year | IntervalField::Month), to) => SparkType::YearMonthInterval(from, to),
                (from, to) => SparkType::DayTimeInterval(from, to),
            });
        }
        _ => return Err(unknown),
    };
    let Ok(sizes) = modifiers.iter().map(|size| size.parse()).collect::<Result<Vec<u64>, _>>() else {
        return Err(unknown);
    };
    Ok(match (name.as_str(), &sizes[..]) {
        ("VOID", []) => SparkType::Null,
        ("BOOLEAN", []) => SparkType::Boolean,
        ("TINYINT" | "BYTE", []) => SparkType::Byte,
        ("SMALLINT" | "SHORT", []) => SparkType::Short,
        ("INT" | "INTEGER", []) => SparkType::Integer,
        ("BIGINT" | "LONG", []) => SparkType::Long,
        ("FLOAT" | "REAL", []) => SparkType::Float,
        ("DOUBLE", []) => SparkType::Double,
        ("DECIMAL" | "DEC" | "NUMERIC", []) => SparkType::decimal(10, 0)?,
        ("DECIMAL" | "DEC" | "NUMERIC", &[precision]) => SparkType::decimal(precision, 0)?,
        ("DECIMAL" | "DEC" | "NUMERIC", &[precision, scale]) => SparkType::decimal(precision, scale)?,
        // A cast to a string of some length neither cuts nor pads.
        ("STRING", []) | ("CHAR" | "CHARACTER" | "VARCHAR", [_]) => SparkType::String,
        ("CHAR" | "CHARACTER" | "VARCHAR", []) => {
            let message = format!("The type {name} needs a length, as in {name}(10). STRING needs none.");
            return Err(SqlError::new("DATATYPE_MISSING_SIZE", message));
        }
        ("BINARY", []) => SparkType::Binary,
        ("DATE", []) => SparkType::Date,
        ("TIMESTAMP" | "TIMESTAMP_LTZ", []) => SparkType::Timestamp,
        ("TIMESTAMP_NTZ", []) => SparkType::TimestampNtz,
        ("ARRAY" | "MAP" | "STRUCT" | "VARIANT" | "TIME" | "GEOMETRY" | "GEOGRAPHY", _) => {
            return Err(SqlError::unsupported(format!("the type {name}")));
        }
        _ => return Err(unknown),
    })
}

/// One end of `from TO to` in an interval.
pub(super) fn interval_field(unit: &str) -> Result<IntervalField> {
    Ok(match unit.to_ascii_uppercase().as_str() {
        "YEAR" => IntervalField::Year,
        "MONTH" => IntervalField::Month,
        "DAY" => IntervalField::Day,
        "HOUR" => IntervalField::Hour,
        "MINUTE" => IntervalField::Minute,
        "SECOND" => IntervalField::Second,
        other => return Err(super::syntax_error(format!("an interval cannot run from or to {other}"))),
    })
}
