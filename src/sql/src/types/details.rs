//! What a schema says of a column besides its type.

use std::sync::Arc;

use serde_json::Value;

use super::SparkType;

/// Whether a value, and each of its parts, may be NULL, and a column's metadata. By default all may.
///
/// No value depends on it, so it stands beside a [`SparkType`] and is not part of it. Users see it in schemas.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Details {
    pub not_null: bool,
    /// A JSON object.
    pub metadata: Option<Arc<str>>,
    /// An array's element, a map's key and value, or a struct's fields.
    parts: Option<Arc<[Details]>>,
}

impl Details {
    /// Of a value with no parts, or whose parts may all be NULL.
    pub fn new(not_null: bool) -> Self {
        Self { not_null, ..Self::default() }
    }

    #[must_use]
    pub fn with_parts(self, parts: impl IntoIterator<Item = Self>) -> Self {
        Self { parts: Some(parts.into_iter().collect()), ..self }
    }

    /// Of a value that is made from this one, and has its parts.
    #[must_use]
    pub fn derived(&self, not_null: bool) -> Self {
        Self { not_null, metadata: None, parts: self.parts.clone() }
    }

    pub fn part(&self, index: usize) -> Self {
        self.parts.as_ref().and_then(|parts| parts.get(index)).cloned().unwrap_or_default()
    }

    /// Of a value that is either this one or `other`. It keeps this one's metadata, as a union does.
    #[must_use]
    pub fn or(&self, other: &Self) -> Self {
        let parts = self.parts.as_ref().zip(other.parts.as_ref());
        Self {
            not_null: self.not_null && other.not_null,
            metadata: self.metadata.clone(),
            parts: parts.map(|(ours, theirs)| ours.iter().zip(theirs.iter()).map(|(a, b)| a.or(b)).collect()),
        }
    }

    /// Whether two values of `data_type` agree on which of their parts may be NULL, at every depth.
    pub fn has_same_nulls_inside(&self, other: &Self, data_type: &SparkType) -> bool {
        let agree = |index, part: &SparkType| {
            let (ours, theirs) = (self.part(index), other.part(index));
            ours.not_null == theirs.not_null && ours.has_same_nulls_inside(&theirs, part)
        };
        match data_type {
            SparkType::Array(element) => agree(0, element),
            SparkType::Map(key, value) => self.part(0).has_same_nulls_inside(&other.part(0), key) && agree(1, value),
            SparkType::Struct(fields) => fields.iter().enumerate().all(|(index, it)| agree(index, &it.data_type)),
            _ => true,
        }
    }

    /// Of a value of a type in Spark's JSON form.
    pub fn from_json(data_type: &Value) -> Self {
        let part =
            |data_type: &Value, nullable: &Value| Self { not_null: *nullable == false, ..Self::from_json(data_type) };
        let field = |field: &Value| Self {
            metadata: field["metadata"]
                .as_object()
                .filter(|it| !it.is_empty())
                .map(|_| field["metadata"].to_string().into()),
            ..part(&field["type"], &field["nullable"])
        };
        match data_type["type"].as_str() {
            Some("array") => Self::default().with_parts([part(&data_type["elementType"], &data_type["containsNull"])]),
            Some("map") => Self::default().with_parts([
                part(&data_type["keyType"], &false.into()),
                part(&data_type["valueType"], &data_type["valueContainsNull"]),
            ]),
            Some("struct") => {
                Self::default().with_parts(data_type["fields"].as_array().into_iter().flatten().map(field))
            }
            _ => Self::default(),
        }
    }
}
