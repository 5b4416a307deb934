//! Spark's JSON form of a type, which it keeps in Parquet footers and PySpark sends.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{IntervalField, SparkType, StructField};
use crate::error::{Result, SqlError};

/// The JSON for a struct of these fields. All are nullable.
pub fn write_schema(fields: &[StructField]) -> String {
    struct_value(fields).to_string()
}

fn struct_value(fields: &[StructField]) -> Value {
    let field = |field: &StructField| json!({"name": field.name, "type": value(&field.data_type), "nullable": true, "metadata": {}});
    json!({"type": "struct", "fields": fields.iter().map(field).collect::<Vec<_>>()})
}

fn value(data_type: &SparkType) -> Value {
    match data_type {
        SparkType::Array(element) => json!({"type": "array", "elementType": value(element), "containsNull": true}),
        SparkType::Map(key, item) => {
            json!({"type": "map", "keyType": value(key), "valueType": value(item), "valueContainsNull": true})
        }
        SparkType::Struct(fields) => struct_value(fields),
        other => match NAMES.iter().find(|(_, known)| known == other) {
            Some((name, _)) => json!(name),
            None => json!(other.to_string()),
        },
    }
}

const NAMES: [(&str, SparkType); 14] = [
    ("void", SparkType::Null),
    ("boolean", SparkType::Boolean),
    ("byte", SparkType::Byte),
    ("short", SparkType::Short),
    ("integer", SparkType::Integer),
    ("long", SparkType::Long),
    ("float", SparkType::Float),
    ("double", SparkType::Double),
    ("string", SparkType::String),
    ("binary", SparkType::Binary),
    ("date", SparkType::Date),
    ("timestamp", SparkType::Timestamp),
    ("timestamp_ntz", SparkType::TimestampNtz),
    ("variant", SparkType::Variant),
];

/// The fields of the struct that `text` describes.
pub fn parse_schema(text: &str) -> Result<Vec<StructField>> {
    match parse_type(text)? {
        SparkType::Struct(fields) => Ok(fields.to_vec()),
        other => Err(invalid(format_args!("it describes {other}, and not a struct"))),
    }
}

/// The type that `text` describes.
pub fn parse_type(text: &str) -> Result<SparkType> {
    from_value(&serde_json::from_str(text).map_err(invalid)?)
}

fn from_value(value: &Value) -> Result<SparkType> {
    let nested = |key| from_value(&value[key]).map(Arc::new);
    match (value.as_str(), value["type"].as_str()) {
        (Some(name), _) => named(name),
        (_, Some("array")) => Ok(SparkType::Array(nested("elementType")?)),
        (_, Some("map")) => Ok(SparkType::Map(nested("keyType")?, nested("valueType")?)),
        (_, Some("struct")) => {
            let fields = value["fields"].as_array().ok_or_else(|| invalid("a struct has no `fields`"))?;
            Ok(SparkType::Struct(fields.iter().map(field).collect::<Result<_>>()?))
        }
        (_, Some("udt")) => Err(SqlError::unsupported("user-defined types")),
        _ => Err(invalid(format_args!("{value} is no type"))),
    }
}

fn field(value: &Value) -> Result<StructField> {
    let name = value["name"].as_str().ok_or_else(|| invalid("a field has no `name`"))?;
    if !value["metadata"]["__COLLATIONS"].is_null() {
        return Err(SqlError::unsupported(format!("the collation of the column `{name}`")));
    }
    Ok(StructField { name: name.to_owned(), data_type: from_value(&value["type"])? })
}

fn named(name: &str) -> Result<SparkType> {
    use IntervalField::*;
    if let Some((_, data_type)) = NAMES.iter().find(|(known, _)| *known == name) {
        return Ok(data_type.clone());
    }
    let digits = |text: &str| text.trim().parse().map_err(|_| invalid(format_args!("{name} is no type")));
    if let Some((precision, scale)) = name.strip_prefix("decimal(").and_then(|it| it.strip_suffix(')')?.split_once(','))
    {
        return SparkType::decimal(digits(precision)?, digits(scale)?);
    }
    if name.starts_with("char(") || name.starts_with("varchar(") {
        return Ok(SparkType::String);
    }
    let ranges = [(Year, Month), (Day, Second)].into_iter();
    let intervals = ranges.flat_map(|(first, last)| {
        first.through(last).flat_map(move |start| start.through(last).map(move |end| start.to(end)))
    });
    let found = intervals.chain([SparkType::CalendarInterval]).find(|interval| interval.to_string() == name);
    found.ok_or_else(|| SqlError::unsupported(format!("the type {name}")))
}

fn invalid(why: impl std::fmt::Display) -> SqlError {
    SqlError::new("INVALID_JSON_DATA_TYPE", format!("Failed to convert the JSON to a data type: {why}."))
}
