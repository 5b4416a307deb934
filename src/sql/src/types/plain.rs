//! Arrow as others know it, with no views, and with nanoseconds in calendar intervals.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, RecordBatch, StringArray, StringViewArray, make_array};
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::arrow::compute::{CastOptions, cast_with_options};
use datafusion::arrow::datatypes::{
    DataType, Field, FieldRef, Fields, IntervalMonthDayNano, IntervalMonthDayNanoType, IntervalUnit,
};
use datafusion::arrow::error::ArrowError;

use crate::error::SqlError;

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

/// [`convert`], for a column that leaves the engine. As in Spark, an interval with over 292 years of time cannot.
pub fn export(column: &ArrayRef, to: &DataType) -> Result<ArrayRef, ArrowError> {
    convert(&rescaled(column, |micros| micros.checked_mul(1000))?, to)
}

/// `batch`, which comes from outside, with its calendar intervals as the engine holds them.
pub fn import(batch: RecordBatch) -> Result<RecordBatch, ArrowError> {
    if !batch.columns().iter().any(|column| has_intervals(column.data_type())) {
        return Ok(batch);
    }
    let columns = batch.columns().iter().map(|column| rescaled(column, |nanos| Some(nanos / 1000)));
    RecordBatch::try_new(batch.schema(), columns.collect::<Result<_, _>>()?)
}

fn has_intervals(data_type: &DataType) -> bool {
    match data_type {
        DataType::List(part)
        | DataType::LargeList(part)
        | DataType::FixedSizeList(part, _)
        | DataType::Map(part, _) => has_intervals(part.data_type()),
        DataType::Struct(fields) => fields.iter().any(|field| has_intervals(field.data_type())),
        DataType::Dictionary(_, values) => has_intervals(values),
        other => *other == DataType::Interval(IntervalUnit::MonthDayNano),
    }
}

/// Applies `scale` to the time of each calendar interval in `column`, at any depth.
fn rescaled(column: &ArrayRef, scale: fn(i64) -> Option<i64>) -> Result<ArrayRef, ArrowError> {
    if !has_intervals(column.data_type()) {
        return Ok(Arc::clone(column));
    } else if let Some(intervals) = column.as_primitive_opt::<IntervalMonthDayNanoType>() {
        let overflow = || SqlError::other("long overflow: Arrow cannot hold an interval with over 292 years of time.");
        return Ok(Arc::new(intervals.try_unary::<_, IntervalMonthDayNanoType, SqlError>(|interval| {
            Ok(IntervalMonthDayNano { nanoseconds: scale(interval.nanoseconds).ok_or_else(overflow)?, ..interval })
        })?));
    }
    let data = column.to_data();
    let parts = data.child_data().iter().map(|part| Ok(rescaled(&make_array(part.clone()), scale)?.to_data()));
    let parts = parts.collect::<Result<_, ArrowError>>()?;
    Ok(make_array(data.into_builder().child_data(parts).build()?))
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
