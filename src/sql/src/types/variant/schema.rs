//! The type of what a variant holds.

use super::{Value, stripped};
use crate::datasource::json::merge_types;
use crate::error::Result;
use crate::limits::{self, MAX_TYPE_DEPTH};
use crate::types::{SparkType, StructField, decimal};

/// SQL has no type for a UUID, and a variant has no intervals, so that one stands for the other here.
const UUID: SparkType = SparkType::CalendarInterval;

impl Value<'_> {
    pub fn schema(self) -> Result<SparkType> {
        self.schema_at(0)
    }

    fn schema_at(self, depth: usize) -> Result<SparkType> {
        Ok(match self {
            _ if depth > MAX_TYPE_DEPTH => return Err(limits::too_deep()),
            Self::Null => SparkType::Null,
            Self::Boolean(_) => SparkType::Boolean,
            Self::Long(_) => SparkType::Long,
            Self::Float(_) => SparkType::Float,
            Self::Double(_) => SparkType::Double,
            Self::Decimal(digits, scale) => {
                let (digits, scale) = stripped(digits, scale);
                SparkType::Decimal(decimal::digits(digits).max(scale).max(1), scale)
            }
            Self::String(_) => SparkType::String,
            Self::Binary(_) => SparkType::Binary,
            Self::Date(_) => SparkType::Date,
            Self::Timestamp(_) => SparkType::Timestamp,
            Self::TimestampNtz(_) => SparkType::TimestampNtz,
            Self::Uuid(_) => UUID,
            Self::Array(parts) => {
                let widen =
                    |known, index| parts.get(index)?.value()?.schema_at(depth + 1).map(|it| merge_schemas(&known, &it));
                SparkType::Array((0..parts.len).try_fold(SparkType::Null, widen)?.into())
            }
            Self::Object(parts) => {
                let field = |index| {
                    let data_type = parts.get(index)?.value()?.schema_at(depth + 1)?;
                    Ok(StructField { name: parts.key(index)?.to_owned(), data_type })
                };
                SparkType::Struct((0..parts.len).map(field).collect::<Result<_>>()?)
            }
        })
    }
}

/// The schema that holds both.
pub fn merge_schemas(left: &SparkType, right: &SparkType) -> SparkType {
    merge_types(left, right, &SparkType::Variant)
}

/// The text that `schema_of_variant` gives.
pub fn schema_text(schema: &SparkType) -> String {
    match schema {
        SparkType::Array(element) => format!("ARRAY<{}>", schema_text(element)),
        SparkType::Struct(fields) => format!("OBJECT<{}>", StructField::list(fields, schema_text)),
        _ if *schema == UUID => "UUID".to_owned(),
        other => other.sql(),
    }
}
