//! Arrow types as others know them, with no views.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, StringArray, StringViewArray};
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::arrow::compute::{CastOptions, cast_with_options};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Fields};
use datafusion::arrow::error::ArrowError;

/// The longest string that lies within its view.
const INLINE: usize = 12;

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

/// Changes how values are held, and fails rather than lose one.
pub fn convert(column: &ArrayRef, to: &DataType) -> Result<ArrayRef, ArrowError> {
    Ok(match (column.data_type(), to) {
        (DataType::Utf8View, DataType::Utf8) => Arc::new(without_views(column.as_string_view())?),
        _ => cast_with_options(column, to, &CastOptions { safe: false, ..CastOptions::default() })?,
    })
}

/// Several times as fast as Arrow's cast on short strings, which it copies a whole view at a time.
fn without_views(strings: &StringViewArray) -> Result<StringArray, ArrowError> {
    let size: usize = strings.lengths().map(|length| length as usize).sum();
    i32::try_from(size).map_err(|_| ArrowError::OffsetOverflowError(size))?;
    let (mut values, mut offsets, mut end) = (vec![0; size + 16], vec![0; strings.len() + 1], 0);
    for (row, (&view, offset)) in strings.views().iter().zip(&mut offsets[1..]).enumerate() {
        match view as u32 as usize {
            ..=INLINE => values[end..end + 16].copy_from_slice(&(view >> 32).to_le_bytes()),
            length => values[end..end + length].copy_from_slice(strings.value(row).as_bytes()),
        }
        end += view as u32 as usize;
        *offset = end as i32;
    }
    values.truncate(size);
    StringArray::try_new(OffsetBuffer::new(offsets.into()), values.into(), strings.nulls().cloned())
}
