//! Types and schemas, in the protocol's forms: messages, JSON, DDL and Arrow.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType as ArrowType, Field};
use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::limits::{self, MAX_TYPE_DEPTH};
use firesteel_sql::parser;
use firesteel_sql::types::{Details, IntervalField, SparkType, StructField, json};

use crate::error::{invalid_plan, needs_jvm, required};
use crate::proto::data_type::{self as types, Kind};
use crate::proto::{self, DataType};

const YEAR_MONTH: [IntervalField; 2] = [IntervalField::Year, IntervalField::Month];
const DAY_TIME: [IntervalField; 4] =
    [IntervalField::Day, IntervalField::Hour, IntervalField::Minute, IntervalField::Second];

/// A type, and which of its parts may be NULL.
pub(crate) type Described = (SparkType, Details);

pub(crate) fn from_proto(data_type: &DataType) -> Result<Described> {
    nested(data_type, 0)
}

fn nested(data_type: &DataType, depth: usize) -> Result<Described> {
    if depth > MAX_TYPE_DEPTH {
        return Err(limits::too_deep());
    }
    let part = |part: Option<&DataType>, nullable: bool| -> Result<Described> {
        let (data_type, mut details) = nested(required(part, "a type")?, depth + 1)?;
        details.not_null = !nullable;
        Ok((data_type, details))
    };
    let interval = |fields: &[IntervalField], start: Option<i32>, end: Option<i32>| {
        let end = end.or(start).map_or(fields.len() - 1, |end| end as usize);
        match fields.get(start.unwrap_or(0) as usize..=end) {
            Some(fields @ [first, ..]) => Ok((*first, fields[fields.len() - 1])),
            _ => Err(invalid_plan("an interval type has no such fields")),
        }
    };
    let simple = match required(data_type.kind.as_ref(), "a type")? {
        Kind::Null(_) => SparkType::Null,
        Kind::Boolean(_) => SparkType::Boolean,
        Kind::Byte(_) => SparkType::Byte,
        Kind::Short(_) => SparkType::Short,
        Kind::Integer(_) => SparkType::Integer,
        Kind::Long(_) => SparkType::Long,
        Kind::Float(_) => SparkType::Float,
        Kind::Double(_) => SparkType::Double,
        Kind::Decimal(it) => SparkType::decimal(it.precision.unwrap_or(10) as u64, it.scale.unwrap_or(0) as u64)?,
        Kind::String(it) if !matches!(it.collation.as_str(), "" | "UTF8_BINARY") => {
            return Err(SqlError::unsupported(format!("the collation {}", it.collation)));
        }
        Kind::String(_) | Kind::Char(_) | Kind::VarChar(_) => SparkType::String,
        Kind::Binary(_) => SparkType::Binary,
        Kind::Date(_) => SparkType::Date,
        Kind::Timestamp(_) => SparkType::Timestamp,
        Kind::TimestampNtz(_) => SparkType::TimestampNtz,
        Kind::CalendarInterval(_) => SparkType::CalendarInterval,
        Kind::YearMonthInterval(it) => interval(&YEAR_MONTH, it.start_field, it.end_field)
            .map(|(from, to)| SparkType::YearMonthInterval(from, to))?,
        Kind::DayTimeInterval(it) => {
            interval(&DAY_TIME, it.start_field, it.end_field).map(|(from, to)| SparkType::DayTimeInterval(from, to))?
        }
        Kind::Array(array) => {
            let (element, details) = part(array.element_type.as_deref(), array.contains_null)?;
            return Ok((SparkType::Array(element.into()), Details::default().with_parts([details])));
        }
        Kind::Map(map) => {
            let (key, value) =
                (part(map.key_type.as_deref(), false)?, part(map.value_type.as_deref(), map.value_contains_null)?);
            return Ok((SparkType::Map(key.0.into(), value.0.into()), Details::default().with_parts([key.1, value.1])));
        }
        Kind::Struct(it) => {
            let field = |field: &types::StructField| {
                let (data_type, mut details) = part(field.data_type.as_ref(), field.nullable)?;
                details.metadata = metadata(field.metadata.as_deref())?;
                Ok((StructField { name: field.name.clone(), data_type }, details))
            };
            let (fields, details): (Vec<_>, Vec<_>) = it.fields.iter().map(field).collect::<Result<_>>()?;
            return Ok((SparkType::Struct(fields.into()), Details::default().with_parts(details)));
        }
        Kind::Unparsed(it) => return from_text(&it.data_type_string),
        Kind::Udt(it) if it.jvm_class.is_some() => {
            return Err(needs_jvm("a type that is defined in the JVM, such as a vector"));
        }
        Kind::Udt(_) => return Err(SqlError::unsupported("user-defined types")),
        Kind::Variant(_) => SparkType::Variant,
        Kind::Time(_) => return Err(firesteel_sql::types::no_time_type()),
        Kind::Geometry(_) | Kind::Geography(_) => return Err(SqlError::unsupported("spatial types")),
        Kind::TimestampNtzNanos(_) | Kind::TimestampLtzNanos(_) => {
            return Err(SqlError::unsupported("timestamps in nanoseconds"));
        }
    };
    Ok((simple, Details::default()))
}

/// A column's metadata, which must be a JSON object.
pub(crate) fn metadata(text: Option<&str>) -> Result<Option<Arc<str>>> {
    let check = |text: &str| match serde_json::from_str::<serde_json::Map<_, _>>(text) {
        Ok(_) => Ok(text.into()),
        Err(error) => Err(invalid_plan(format!("a column's metadata is no JSON object: {error}"))),
    };
    text.filter(|text| !text.is_empty()).map(check).transpose()
}

/// A schema or a type, in JSON or in DDL.
pub(crate) fn from_text(text: &str) -> Result<Described> {
    match serde_json::from_str(text) {
        Ok(value) => Ok((json::parse_type(text)?, Details::from_json(&value))),
        Err(_) => parser::parse_schema(text),
    }
}

/// The columns of a schema. A type that is no struct stands for one column, `value`.
pub(crate) fn columns((data_type, details): Described) -> (Vec<StructField>, Vec<Details>) {
    match data_type {
        SparkType::Struct(fields) => (fields.to_vec(), (0..fields.len()).map(|index| details.part(index)).collect()),
        data_type => (vec![StructField { name: "value".to_owned(), data_type }], vec![details]),
    }
}

/// Which parts of `field` may be NULL.
pub(crate) fn arrow_details(field: &Field) -> Details {
    let details = Details::new(!field.is_nullable());
    match field.data_type() {
        ArrowType::List(element) | ArrowType::LargeList(element) => details.with_parts([arrow_details(element)]),
        ArrowType::Map(entries, _) => arrow_details(entries).derived(details.not_null),
        ArrowType::Struct(fields) => details.with_parts(fields.iter().map(|field| arrow_details(field))),
        _ => details,
    }
}

pub(crate) fn schema_to_proto(fields: &[StructField], details: &[Details]) -> DataType {
    to_proto(&SparkType::Struct(fields.into()), &Details::default().with_parts(details.iter().cloned()))
}

pub(crate) fn to_proto(data_type: &SparkType, details: &Details) -> DataType {
    let part = |data_type: &SparkType, index| Some(Box::new(to_proto(data_type, &details.part(index))));
    let position = |fields: &[IntervalField], field| fields.iter().position(|it| it == field).map(|at| at as i32);
    let kind = match data_type {
        SparkType::Null => Kind::Null(Default::default()),
        SparkType::Boolean => Kind::Boolean(Default::default()),
        SparkType::Byte => Kind::Byte(Default::default()),
        SparkType::Short => Kind::Short(Default::default()),
        SparkType::Integer => Kind::Integer(Default::default()),
        SparkType::Long => Kind::Long(Default::default()),
        SparkType::Float => Kind::Float(Default::default()),
        SparkType::Double => Kind::Double(Default::default()),
        SparkType::Decimal(precision, scale) => Kind::Decimal(types::Decimal {
            precision: Some((*precision).into()),
            scale: Some((*scale).into()),
            ..Default::default()
        }),
        SparkType::String => Kind::String(types::String { collation: "UTF8_BINARY".to_owned(), ..Default::default() }),
        SparkType::Binary => Kind::Binary(Default::default()),
        SparkType::Date => Kind::Date(Default::default()),
        SparkType::Timestamp => Kind::Timestamp(Default::default()),
        SparkType::TimestampNtz => Kind::TimestampNtz(Default::default()),
        SparkType::CalendarInterval => Kind::CalendarInterval(Default::default()),
        SparkType::Variant => Kind::Variant(Default::default()),
        SparkType::YearMonthInterval(from, to) => Kind::YearMonthInterval(types::YearMonthInterval {
            start_field: position(&YEAR_MONTH, from),
            end_field: position(&YEAR_MONTH, to),
            ..Default::default()
        }),
        SparkType::DayTimeInterval(from, to) => Kind::DayTimeInterval(types::DayTimeInterval {
            start_field: position(&DAY_TIME, from),
            end_field: position(&DAY_TIME, to),
            ..Default::default()
        }),
        SparkType::Array(element) => Kind::Array(Box::new(types::Array {
            element_type: part(element, 0),
            contains_null: !details.part(0).not_null,
            ..Default::default()
        })),
        SparkType::Map(key, value) => Kind::Map(Box::new(types::Map {
            key_type: part(key, 0),
            value_type: part(value, 1),
            value_contains_null: !details.part(1).not_null,
            ..Default::default()
        })),
        SparkType::Struct(fields) => {
            let field = |(index, field): (usize, &StructField)| types::StructField {
                name: field.name.clone(),
                data_type: Some(to_proto(&field.data_type, &details.part(index))),
                nullable: !details.part(index).not_null,
                metadata: details.part(index).metadata.as_deref().map(str::to_owned),
            };
            Kind::Struct(types::Struct { fields: fields.iter().enumerate().map(field).collect(), ..Default::default() })
        }
    };
    proto::DataType { kind: Some(kind) }
}
