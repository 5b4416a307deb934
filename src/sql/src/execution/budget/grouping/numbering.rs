//! Turns each column of a key into numbers that are equal where its values are.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, UInt32Array};
use datafusion::arrow::buffer::ScalarBuffer;
use datafusion::arrow::compute::take;
use datafusion::arrow::datatypes::{DataType, FieldRef, Schema};
use datafusion::error::Result;
use datafusion::physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion::physical_plan::aggregates::order::GroupClustering;

use super::index::mix;

/// How many of a batch's strings are remembered, as a power of two.
const RECENT_BITS: u32 = 10;

pub(super) enum Numbering {
    /// An integer stands for itself. NULL is told by a second number, and its first is one that is in range anyway.
    Integers { in_place_of_null: Option<i64> },
    /// Any other value gets the next number when it first comes.
    Dictionary(Box<dyn GroupValues>),
}

impl Numbering {
    /// Floats, which nested values may hold too, can be equal though their bits differ.
    pub(super) fn supports(data_type: &DataType) -> bool {
        !data_type.is_floating() && !data_type.is_nested() && !data_type.is_null()
    }

    pub(super) fn new(key: &FieldRef) -> Result<Self> {
        if key.data_type().primitive_width().is_some_and(|bytes| bytes <= size_of::<i64>()) {
            return Ok(Self::Integers { in_place_of_null: None });
        }
        let alone = Arc::new(Schema::new([Arc::clone(key)]));
        Ok(Self::Dictionary(new_group_values(alone, &GroupClustering::None)?))
    }

    pub(super) fn dictionary(&self) -> Option<&dyn GroupValues> {
        if let Self::Dictionary(values) = self { Some(values.as_ref()) } else { None }
    }

    /// Appends the numbers of `column`, which has some rows, to `numbers`.
    pub(super) fn add(&mut self, column: &ArrayRef, numbers: &mut Vec<ScalarBuffer<i64>>) -> Result<()> {
        match self {
            Self::Dictionary(values) => numbers.push(look_up(values.as_mut(), column)?),
            Self::Integers { in_place_of_null } => {
                let (mut values, mut is_null) = (integers(column), vec![0; column.len()]);
                let first_valid = column.nulls().map_or(Some(0), |nulls| nulls.valid_indices().next());
                let stand_in = *in_place_of_null.get_or_insert(first_valid.map_or(0, |row| values[row]));
                if let Some(nulls) = column.nulls().filter(|nulls| nulls.null_count() > 0) {
                    let mut filled = values.to_vec();
                    (!nulls.inner()).set_indices().for_each(|row| (filled[row], is_null[row]) = (stand_in, 1));
                    values = filled.into();
                }
                numbers.extend([is_null.into(), values]);
            }
        }
        Ok(())
    }
}

fn integers(column: &ArrayRef) -> ScalarBuffer<i64> {
    fn widened<T: Copy + Into<i64>>(values: &[T]) -> ScalarBuffer<i64> {
        values.iter().map(|value| (*value).into()).collect()
    }
    let (data, rows) = (column.to_data(), column.len());
    match column.data_type().primitive_width() {
        Some(1) => widened(&data.buffer::<i8>(0)[..rows]),
        Some(2) => widened(&data.buffer::<i16>(0)[..rows]),
        Some(4) => widened(&data.buffer::<i32>(0)[..rows]),
        _ => ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), rows),
    }
}

fn look_up(dictionary: &mut dyn GroupValues, column: &ArrayRef) -> Result<ScalarBuffer<i64>> {
    let mut numbers = Vec::new();
    let Some(strings) = column.as_string_view_opt() else {
        dictionary.intern(std::slice::from_ref(column), &mut numbers)?;
        return Ok(numbers.into_iter().map(|number| number as i64).collect());
    };
    // Equal short strings have the same view, as have long ones from a Parquet dictionary or from one row of a join.
    // No string is so long as to have one of these two.
    let (unused, null) = (u128::MAX, u128::MAX - 1);
    let (mut recent, mut firsts) = ([(unused, 0); 1 << RECENT_BITS], Vec::new());
    let (nulls, mut places) = (strings.nulls().filter(|nulls| nulls.null_count() > 0), vec![0; strings.len()]);
    for (row, (place, &view)) in places.iter_mut().zip(strings.views()).enumerate() {
        let view = if nulls.is_some_and(|nulls| nulls.is_null(row)) { null } else { view };
        let hash = mix(view as u64 ^ ((view >> 64) as u64).rotate_left(8));
        let seen = &mut recent[(hash >> (u64::BITS - RECENT_BITS)) as usize];
        if seen.0 != view {
            *seen = (view, firsts.len() as i64);
            firsts.push(row as u32);
        }
        *place = seen.1;
    }
    dictionary.intern(&[take(column, &UInt32Array::from(firsts), None)?], &mut numbers)?;
    places.iter_mut().for_each(|place| *place = numbers[*place as usize] as i64);
    Ok(places.into())
}
