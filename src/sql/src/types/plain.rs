//! Arrow types as others know them, with no views.

use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Fields};

/// The Arrow type that clients and Python workers expect for the engine's `data_type`.
pub fn plain_arrow(data_type: &DataType) -> DataType {
    let field = |field: &FieldRef| Field::clone(field).with_data_type(plain_arrow(field.data_type()));
    match data_type {
        DataType::Utf8View => DataType::Utf8,
        DataType::BinaryView => DataType::Binary,
        DataType::List(element) => DataType::List(field(element).into()),
        DataType::Map(entries, is_sorted) => DataType::Map(field(entries).into(), *is_sorted),
        DataType::Struct(fields) => DataType::Struct(distinct_names(fields.iter().map(field).collect())),
        other => other.clone(),
    }
}

/// Numbers the fields whose names repeat, as `a_0` and `a_1`.
fn distinct_names(fields: Vec<Field>) -> Fields {
    let mut counts = std::collections::HashMap::<_, (usize, usize)>::new();
    fields.iter().for_each(|field| counts.entry(field.name().clone()).or_default().0 += 1);
    let rename = |field: Field| match counts.get_mut(field.name()) {
        Some((2.., next)) => {
            let name = format!("{}_{}", field.name(), std::mem::replace(next, *next + 1));
            field.with_name(name)
        }
        _ => field,
    };
    fields.into_iter().map(rename).collect()
}
