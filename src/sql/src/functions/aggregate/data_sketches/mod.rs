//! Sketches of Apache DataSketches, which travel as `BINARY` values that Spark reads and writes too.

mod frequent_items;
mod hll;
mod kll;
mod theta;
mod top_k;

use std::hash::{Hash, Hasher};

use datafusion::arrow::array::{Array, AsArray};
use datafusion::arrow::datatypes::{DataType, Int32Type, Int64Type};
use datafusion::common::ScalarValue;

use crate::error::{Result, SqlError};
use crate::functions::args::Value;
use crate::functions::call::Call;
use crate::functions::function::Function;

pub(super) fn functions() -> Vec<Function> {
    [hll::functions(), theta::functions(), kll::functions(), top_k::functions()].into_iter().flatten().collect()
}

/// A value as the Java library hashes it.
#[derive(Clone, Copy)]
enum Item<'a> {
    Word(i64),
    Bytes(&'a [u8]),
}

impl Item<'_> {
    /// Such a one is not counted.
    fn is_empty(self) -> bool {
        matches!(self, Self::Bytes([]))
    }
}

impl Hash for Item<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Word(word) => state.write(&word.to_le_bytes()),
            Self::Bytes(bytes) => state.write(bytes),
        }
    }
}

impl<'a> Value<'a> for Item<'a> {
    fn reader(array: &'a dyn Array) -> impl Fn(usize) -> Self {
        fn each<'a, T: Value<'a> + 'a>(
            array: &'a dyn Array,
            item: impl Fn(T) -> Item<'a> + 'a,
        ) -> Box<dyn Fn(usize) -> Item<'a> + 'a> {
            let read = T::reader(array);
            Box::new(move |row| item(read(row)))
        }
        let double = |it: f64| Self::Word(if it.is_nan() { 0x7ff8 << 48 } else { (it + 0.0).to_bits().cast_signed() });
        match array.data_type() {
            DataType::Int32 => each(array, |value: i32| Self::Word(value.into())),
            DataType::Int64 => each(array, Self::Word),
            DataType::Float32 => each(array, move |value: f32| double(value.into())),
            DataType::Float64 => each(array, double),
            DataType::List(_) => {
                let lists = array.as_list::<i32>();
                let (width, bytes) = match lists.values().as_primitive_opt::<Int32Type>() {
                    Some(ints) => (4, ints.values().inner().as_slice()),
                    None => (8, lists.values().as_primitive::<Int64Type>().values().inner().as_slice()),
                };
                let start = move |row: usize| width * lists.offsets()[row] as usize;
                Box::new(move |row| Self::Bytes(&bytes[start(row)..start(row + 1)]))
            }
            _ => each(array, Self::Bytes),
        }
    }
}

/// Takes the second argument, which is the size of a sketch. Spark reads NULL as 0.
fn take_size(call: &mut Call, class_if_not_constant: &str) -> Result<i32> {
    let message = format!("The second argument of `{}` must be a constant.", call.name());
    match call.args.remove(1).constant()? {
        Some(ScalarValue::Int32(size)) => Ok(size.unwrap_or(0)),
        _ => Err(SqlError::new(class_if_not_constant, message)),
    }
}

/// The error for bytes that are no sketch of the `family`, which is in capitals.
fn invalid(family: &str) -> SqlError {
    SqlError::new(format!("{family}_INVALID_INPUT_SKETCH_BUFFER"), format!("The value is not a valid {family} sketch."))
}
