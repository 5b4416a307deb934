//! Values of any type in a form that compares and hashes by Spark's rules.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::row::{RowConverter, Rows, SortField};
use datafusion::common::HashMap;

use super::lists::Lists;
use crate::error::Result;
use crate::functions::args::{Native, natives};
use crate::functions::predicate::normalize_array;
use crate::types::SparkType;

/// One value. `None` is NULL, and comes first.
pub type Key<'a> = Option<Ordered<'a>>;

/// A number, or bytes after a number that is made of the first of them and settles most comparisons.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ordered<'a>(i64, Option<&'a [u8]>);

/// The keys of a column. Those of two columns of one type can be compared.
pub struct Keys {
    form: Form,
    nulls: Option<NullBuffer>,
}

enum Form {
    Numbers(Vec<i64>),
    Bytes(BinaryViewArray),
    Rows(Rows),
}

impl Keys {
    /// NaN is one value, the largest, and -0.0 is 0.0.
    pub fn new(values: &ArrayRef, data_type: &SparkType) -> Result<Self> {
        // Adding 0.0 turns -0.0 into 0.0, and adding -0.0 changes nothing.
        Self::with_zero(values, data_type, 0.0)
    }

    /// As in Spark's functions on sets, where -0.0 differs from 0.0 unless it is nested.
    pub fn with_signed_zeros(values: &ArrayRef, data_type: &SparkType) -> Result<Self> {
        Self::with_zero(values, data_type, -0.0)
    }

    fn with_zero(values: &ArrayRef, data_type: &SparkType, zero: f64) -> Result<Self> {
        fn numbers<T: Native>(values: &dyn Array, number: impl Fn(T) -> i64) -> Form {
            Form::Numbers(natives::<T>(values).iter().map(|value| number(*value)).collect())
        }
        let floating = |value: f64| {
            let bits = if value.is_nan() { f64::NAN } else { value + zero }.to_bits() as i64;
            if bits < 0 { bits ^ i64::MAX } else { bits }
        };
        let form = match (data_type, values.data_type().primitive_width()) {
            (SparkType::Float, _) => numbers(values, |value: f32| floating(value.into())),
            (SparkType::Double, _) => numbers(values, floating),
            (SparkType::Decimal(..=18, _), _) => numbers(values, |value: i128| value as i64),
            (SparkType::String, _) => Form::Bytes(values.as_string_view().clone().to_binary_view()),
            (SparkType::Binary, _) => Form::Bytes(values.as_binary_view().clone()),
            (_, Some(1)) => numbers::<i8>(values, i64::from),
            (_, Some(2)) => numbers::<i16>(values, i64::from),
            (_, Some(4)) => numbers::<i32>(values, i64::from),
            (_, Some(8)) => numbers::<i64>(values, i64::from),
            _ => {
                let converter = RowConverter::new(vec![SortField::new(values.data_type().clone())])?;
                Form::Rows(converter.convert_columns(&[normalize_array(Arc::clone(values), data_type)?])?)
            }
        };
        Ok(Self { form, nulls: values.logical_nulls() })
    }

    #[inline]
    pub fn get(&self, index: usize) -> Key<'_> {
        self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(index)).then(|| match &self.form {
            Form::Numbers(numbers) => Ordered(numbers[index], None),
            Form::Bytes(bytes) => {
                // A view holds the first four bytes after the length.
                Ordered(((bytes.views()[index] >> 32) as u32).swap_bytes().into(), Some(bytes.value(index)))
            }
            Form::Rows(rows) => Ordered(0, Some(rows.row(index).data())),
        })
    }

    /// Finds the first of these keys in a range that is a given one. They are the elements of `lists`, in which each
    /// of `rows` rows will search. A long constant, as a lookup table is, gets an index.
    pub fn finder<'a>(
        &'a self,
        lists: &Lists,
        rows: usize,
    ) -> impl Fn(Key<'a>, Range<usize>) -> Option<usize> + use<'a> {
        let is_indexed = lists.is_constant() && rows > 16 && lists.range(0).len() > KeySet::SEARCHED;
        let index: Option<HashMap<_, _>> =
            is_indexed.then(|| lists.range(0).rev().map(|at| (self.get(at), at)).collect());
        move |key, mut range| match &index {
            Some(index) => index.get(&key).copied(),
            None => range.find(|&at| self.get(at) == key),
        }
    }
}

/// The distinct keys of one row, numbered as they come. It keeps its memory for the next row.
#[derive(Default)]
pub struct KeySet<'a> {
    /// Most lists are short, and searching those is quicker than hashing.
    first: Vec<Key<'a>>,
    rest: HashMap<Key<'a>, usize>,
}

impl<'a> KeySet<'a> {
    const SEARCHED: usize = 12;

    #[inline]
    pub fn clear(&mut self) {
        self.first.clear();
        // Clearing takes time for the whole capacity, so one long row must not slow down all that follow.
        if self.rest.capacity() > 16 * self.rest.len().max(64) {
            self.rest = HashMap::default();
        }
        self.rest.clear();
    }

    /// The number of `key`.
    #[inline]
    pub fn find(&self, key: Key<'a>) -> Option<usize> {
        self.first.iter().position(|known| *known == key).or_else(|| self.rest.get(&key).copied())
    }

    /// Adds `key`, or gives its number if it is there already.
    #[inline]
    pub fn insert(&mut self, key: Key<'a>) -> Option<usize> {
        let found = self.find(key);
        if found.is_none() && self.first.len() < Self::SEARCHED {
            self.first.push(key);
        } else if found.is_none() {
            self.rest.insert(key, Self::SEARCHED + self.rest.len());
        }
        found
    }
}
