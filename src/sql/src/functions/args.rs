//! The input of a kernel, and the loops that apply a closure to all its rows.
//!
//! Kernels deal in native values. A date is an `i32` and a decimal an `i128`, whatever their Arrow types, and the
//! result gets the Arrow type of the binding.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, BinaryViewBuilder, BooleanBuilder, NullBufferBuilder, PrimitiveArray, StringViewBuilder,
    UInt32Array, downcast_primitive,
};
use datafusion::arrow::buffer::{Buffer, NullBuffer, ScalarBuffer};
use datafusion::arrow::compute::take;
use datafusion::arrow::datatypes::{ArrowNativeType, DataType, IntervalMonthDayNano, i256};
use datafusion::logical_expr::ColumnarValue;

use super::udf::Binding;
use crate::error::{Result, SqlError};

/// Computes a scalar function for a batch of rows.
pub type Kernel = fn(&Args) -> Result<ArrayRef>;

/// The arguments of a kernel. A constant is an array of one value, however many rows there are.
pub struct Args<'a> {
    pub arrays: Vec<ArrayRef>,
    pub rows: usize,
    pub binding: &'a Binding,
}

impl Deref for Args<'_> {
    type Target = Binding;

    fn deref(&self) -> &Binding {
        self.binding
    }
}

impl<'a> Args<'a> {
    /// Runs the kernel of `binding`.
    pub fn run(binding: &'a Binding, values: &[ColumnarValue], rows: usize) -> Result<ArrayRef> {
        let name = binding.function.names[0];
        let kernel = binding.function.kernel.ok_or_else(|| SqlError::other(format!("{name} has no kernel")))?;
        let array = |(value, data_type): (&ColumnarValue, &crate::types::SparkType)| match value {
            // A lambda gives an array or a map from outside in this form, and only to kernels that expect it.
            ColumnarValue::Array(array)
                if data_type.is_nested() && matches!(array.data_type(), DataType::Dictionary(..)) =>
            {
                Ok(Arc::clone(array))
            }
            // Kernels read buffers by the types that were resolved, so a plan that breaks them must not get that far.
            _ if value.data_type() != data_type.to_arrow() => {
                Err(SqlError::other(format!("{name} was resolved for {data_type}, but got {}", value.data_type())))
            }
            ColumnarValue::Array(array) => Ok(Arc::clone(array)),
            ColumnarValue::Scalar(scalar) => Ok(scalar.to_array()?),
        };
        kernel(&Self { arrays: values.iter().zip(&binding.types).map(array).collect::<Result<_>>()?, rows, binding })
    }

    /// The argument at `index`, with a value for each row.
    pub fn expanded(&self, index: usize) -> Result<ArrayRef> {
        let array = &self.arrays[index];
        if array.len() == self.rows {
            return Ok(Arc::clone(array));
        }
        Ok(take(array, &UInt32Array::from_value(0, self.rows), None)?)
    }

    /// All arguments, each with a value for each row.
    pub fn all_expanded(&self) -> Result<Vec<ArrayRef>> {
        (0..self.arrays.len()).map(|index| self.expanded(index)).collect()
    }

    /// The rows in which some argument is NULL.
    pub fn nulls(&self) -> Option<NullBuffer> {
        self.arrays.iter().fold(None, |all, array| match array.logical_nulls() {
            nulls if array.len() == self.rows => NullBuffer::union(all.as_ref(), nulls.as_ref()),
            Some(nulls) if nulls.is_null(0) => Some(NullBuffer::new_null(self.rows)),
            _ => all,
        })
    }

    /// Gives the value of the argument at `index` in a row, or `None` for NULL.
    pub fn nullable<'s, T: Value<'s>>(&'s self, index: usize) -> impl Fn(usize) -> Option<T> {
        let array = &self.arrays[index];
        let (read, last, nulls) = (T::reader(array), array.len() - 1, array.nulls());
        move |row| nulls.is_none_or(|nulls| nulls.is_valid(row.min(last))).then(|| read(row.min(last)))
    }

    /// Applies `f` to each row without a NULL. It takes the first argument, or a tuple of the first few.
    pub fn map<'s, I: Row<'s>, O: Output>(&'s self, f: impl Fn(I) -> O) -> Result<ArrayRef> {
        self.try_map(|row| Ok(Some(f(row))))
    }

    /// As [`Self::map`], where `f` may give NULL or fail.
    pub fn try_map<'s, I: Row<'s>, O: Output>(&'s self, mut f: impl FnMut(I) -> Result<Option<O>>) -> Result<ArrayRef> {
        let read = I::reader(&self.arrays);
        self.try_rows(|row| f(read(row)))
    }

    /// Gives the value in a row of the argument at `index`, or a tuple of it and the next ones.
    pub fn reader<'s, I: Row<'s>>(&'s self, index: usize) -> impl Fn(usize) -> I {
        I::reader(&self.arrays[index..])
    }

    /// The array of what `f` gives for the number of each row without a NULL.
    pub fn try_rows<O: Output>(&self, mut f: impl FnMut(usize) -> Result<Option<O>>) -> Result<ArrayRef> {
        let nulls = self.nulls();
        self.collect(|row| if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) { Ok(None) } else { f(row) })
    }

    /// The array of what `f` gives for each row number.
    pub fn collect<O: Output>(&self, f: impl FnMut(usize) -> Result<Option<O>>) -> Result<ArrayRef> {
        O::collect(self.rows, self.result.to_arrow(), f)
    }

    /// Applies `f` to the first argument in a loop that has no branch for NULLs or errors, so `f` must not panic on
    /// any value. Only if it gives `None` somewhere are the rows taken one by one, and `otherwise` decides those.
    pub fn unary<A: Native, O: Native>(
        &self,
        f: impl Fn(A) -> Option<O>,
        otherwise: impl Fn(A) -> Result<Option<O>>,
    ) -> Result<ArrayRef> {
        let values = natives::<A>(&self.arrays[0]);
        match self.all_some(values.iter().map(|a| f(*a))) {
            Some(array) => Ok(array),
            None => self.try_map(|a| f(a).map_or_else(|| otherwise(a), |value| Ok(Some(value)))),
        }
    }

    /// As [`Self::unary`], for a function that always has a value.
    pub fn total<A: Native, O: Native>(&self, f: impl Fn(A) -> O) -> Result<ArrayRef> {
        self.unary(|a| Some(f(a)), |_| Ok(None))
    }

    /// As [`Self::unary`], for the first two arguments.
    pub fn binary<A: Native, B: Native, O: Native>(
        &self,
        f: impl Fn(A, B) -> Option<O>,
        otherwise: impl Fn(A, B) -> Result<Option<O>>,
    ) -> Result<ArrayRef> {
        let (left, right) = (natives::<A>(&self.arrays[0]), natives::<B>(&self.arrays[1]));
        let fast = match (&left[..], &right[..]) {
            (left, &[b]) => self.all_some(left.iter().map(|a| f(*a, b))),
            (&[a], right) => self.all_some(right.iter().map(|b| f(a, *b))),
            (left, right) => self.all_some(left.iter().zip(right).map(|(a, b)| f(*a, *b))),
        };
        match fast {
            Some(array) => Ok(array),
            None => self.try_map(|(a, b)| f(a, b).map_or_else(|| otherwise(a, b), |value| Ok(Some(value)))),
        }
    }

    #[inline]
    fn all_some<O: Native>(&self, results: impl ExactSizeIterator<Item = Option<O>>) -> Option<ArrayRef> {
        let mut all = results.len() == self.rows;
        let values = results.map(|result| {
            all &= result.is_some();
            result.unwrap_or_default()
        });
        let values: Vec<O> = values.collect();
        all.then(|| primitive_array(values, self.nulls(), self.result.to_arrow()))
    }
}

/// A value of fixed width.
pub trait Native: ArrowNativeType {}

impl Native for i8 {}
impl Native for i16 {}
impl Native for i32 {}
impl Native for i64 {}
impl Native for i128 {}
impl Native for i256 {}
impl Native for f32 {}
impl Native for f64 {}
impl Native for IntervalMonthDayNano {}

/// The values of a primitive array, with anything at all in the place of a NULL.
pub fn natives<T: Native>(array: &dyn Array) -> ScalarBuffer<T> {
    assert_eq!(array.data_type().primitive_width(), Some(size_of::<T>()), "a kernel misreads {}", array.data_type());
    let data = array.to_data();
    ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len())
}

/// An array of the primitive type `data_type`.
pub fn primitive_array<T: Native>(values: Vec<T>, nulls: Option<NullBuffer>, data_type: DataType) -> ArrayRef {
    fn from_buffer(values: Buffer, nulls: Option<NullBuffer>, data_type: DataType) -> ArrayRef {
        macro_rules! array {
            ($arrow:ty) => {
                Arc::new(PrimitiveArray::<$arrow>::new(values.into(), nulls).with_data_type(data_type))
            };
        }
        downcast_primitive! {
            data_type => (array),
            _ => unreachable!("a type with a width is primitive"),
        }
    }
    assert_eq!(data_type.primitive_width(), Some(size_of::<T>()), "a kernel miswrites {data_type}");
    from_buffer(Buffer::from_vec(values), nulls, data_type)
}

/// What a kernel can read from one argument.
pub trait Value<'a>: Clone {
    fn reader(array: &'a dyn Array) -> impl Fn(usize) -> Self;
}

impl<'a, T: Native> Value<'a> for T {
    fn reader(array: &'a dyn Array) -> impl Fn(usize) -> Self {
        let values = natives::<T>(array);
        move |row| values[row]
    }
}

impl<'a> Value<'a> for bool {
    fn reader(array: &'a dyn Array) -> impl Fn(usize) -> Self {
        let values = array.as_boolean();
        |row| values.value(row)
    }
}

impl<'a> Value<'a> for &'a str {
    fn reader(array: &'a dyn Array) -> impl Fn(usize) -> Self {
        let values = array.as_string_view();
        #[inline(always)]
        |row| values.value(row)
    }
}

/// The bytes of a binary value or of a string.
impl<'a> Value<'a> for &'a [u8] {
    fn reader(array: &'a dyn Array) -> impl Fn(usize) -> Self {
        let strings = array.as_string_view_opt().ok_or_else(|| array.as_binary_view());
        #[inline(always)]
        move |row| match strings {
            Ok(strings) => strings.value(row).as_bytes(),
            Err(bytes) => bytes.value(row),
        }
    }
}

/// What a kernel can read from its first few arguments.
pub trait Row<'a>: Sized {
    fn reader(arrays: &'a [ArrayRef]) -> impl Fn(usize) -> Self;
}

impl<'a, T: Value<'a>> Row<'a> for T {
    fn reader(arrays: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let read = <T as Value>::reader(&arrays[0]);
        let constant = (arrays[0].len() == 1 && arrays[0].logical_null_count() == 0).then(|| read(0));
        let last = arrays[0].len() - 1;
        #[inline(always)]
        move |row| if let Some(constant) = &constant { constant.clone() } else { read(row.min(last)) }
    }
}

macro_rules! tuple_row {
    ($($value:ident $index:tt),+) => {
        impl<'a, $($value: Value<'a>),+> Row<'a> for ($($value,)+) {
            fn reader(arrays: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
                let readers = ($(<$value as Row>::reader(&arrays[$index..]),)+);
                #[inline(always)]
                move |row| ($(readers.$index(row),)+)
            }
        }
    };
}

tuple_row!(A 0, B 1);
tuple_row!(A 0, B 1, C 2);
tuple_row!(A 0, B 1, C 2, D 3);

/// What a kernel can give.
pub trait Output: Sized {
    fn collect(rows: usize, data_type: DataType, f: impl FnMut(usize) -> Result<Option<Self>>) -> Result<ArrayRef>;
}

impl<T: Native> Output for T {
    fn collect(rows: usize, data_type: DataType, mut f: impl FnMut(usize) -> Result<Option<T>>) -> Result<ArrayRef> {
        // Only a NULL costs more than a store.
        let (mut values, mut nulls) = (vec![T::default(); rows], NullBufferBuilder::new(rows));
        for (row, place) in values.iter_mut().enumerate() {
            if let Some(value) = f(row)? {
                *place = value;
            } else {
                nulls.append_n_non_nulls(row - nulls.len());
                nulls.append_null();
            }
        }
        nulls.append_n_non_nulls(rows - nulls.len());
        Ok(primitive_array(values, nulls.finish(), data_type))
    }
}

macro_rules! built_output {
    ($builder:ty: $($value:ty),+) => {$(
        impl Output for $value {
            fn collect(rows: usize, _: DataType, mut f: impl FnMut(usize) -> Result<Option<Self>>) -> Result<ArrayRef> {
                let mut builder = <$builder>::with_capacity(rows);
                for row in 0..rows {
                    match f(row)? {
                        Some(value) => builder.append_value(value),
                        None => builder.append_null(),
                    }
                }
                Ok(Arc::new(builder.finish()))
            }
        }
    )+};
}

built_output!(BooleanBuilder: bool);
built_output!(StringViewBuilder: &str, String, Cow<'_, str>);
built_output!(BinaryViewBuilder: &[u8], Vec<u8>);

/// Evaluates `$body` with `$native` as the native type of `$data_type`, which is integral or an interval
/// of months or microseconds.
macro_rules! with_integral {
    ($data_type:expr, $native:ident => $body:expr) => {
        match $data_type {
            $crate::types::SparkType::Byte => with_integral!(@i8, $native, $body),
            $crate::types::SparkType::Short => with_integral!(@i16, $native, $body),
            $crate::types::SparkType::Integer | $crate::types::SparkType::YearMonthInterval(..) => {
                with_integral!(@i32, $native, $body)
            }
            _ => with_integral!(@i64, $native, $body),
        }
    };
    (@$type:ty, $native:ident, $body:expr) => {{
        type $native = $type;
        $body
    }};
}

/// Evaluates `$body` with `$native` as the native type of `$data_type`, which is `FLOAT` or `DOUBLE`.
macro_rules! with_floating {
    ($data_type:expr, $native:ident => $body:expr) => {
        match $data_type {
            $crate::types::SparkType::Float => $crate::functions::args::with_integral!(@f32, $native, $body),
            _ => $crate::functions::args::with_integral!(@f64, $native, $body),
        }
    };
}

pub(super) use {with_floating, with_integral};

/// An integral type, for kernels that compute in 64 bits whatever the width.
pub trait Integral: Native + Into<i64> + TryFrom<i64> {
    /// The low bits of `value`.
    fn wrap(value: i64) -> Self;

    #[inline]
    fn widen(self) -> i64 {
        self.into()
    }

    #[inline]
    fn narrow(value: i64) -> Option<Self> {
        value.try_into().ok()
    }
}

macro_rules! integral {
    ($($native:ty),+) => {$(
        impl Integral for $native {
            #[inline]
            fn wrap(value: i64) -> Self {
                value as Self
            }
        }
    )+};
}

integral!(i8, i16, i32, i64);

/// `FLOAT` or `DOUBLE`, for kernels that compute in doubles whatever the width.
pub trait Floating: Native + Into<f64> {
    /// The nearest value.
    fn narrow(value: f64) -> Self;

    #[inline]
    fn widen(self) -> f64 {
        self.into()
    }
}

impl Floating for f32 {
    #[inline]
    fn narrow(value: f64) -> Self {
        value as f32
    }
}

impl Floating for f64 {
    #[inline]
    fn narrow(value: f64) -> Self {
        value
    }
}
