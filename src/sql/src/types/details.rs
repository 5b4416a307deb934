//! What a schema says of a column besides its type.

use std::sync::Arc;

use serde_json::Value;

/// Whether a value, and each of its parts, may be NULL, and a column's metadata. By default all may.
///
/// No answer depends on it, so it stands beside a [`super::SparkType`] and is not part of it. Users see it in schemas.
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
