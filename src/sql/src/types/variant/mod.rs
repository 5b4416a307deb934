//! `VARIANT` values.

use datafusion::arrow::datatypes::{DataType, Field, Fields};

/// The key that tells the Arrow form of a variant from a struct. PySpark looks for it on the field `metadata`.
const MARK: &str = "variant";

/// The fields of the Arrow struct that holds variants.
pub fn fields() -> Fields {
    let field = |name| Field::new(name, DataType::BinaryView, false);
    let mark = std::collections::HashMap::from([(MARK.to_owned(), "true".to_owned())]);
    vec![field("value"), field("metadata").with_metadata(mark)].into()
}

/// Whether a struct of `fields` holds variants.
pub fn is_marked(fields: &Fields) -> bool {
    matches!(&fields[..], [value, metadata] if value.name() == "value" && metadata.metadata().get(MARK).is_some())
}
