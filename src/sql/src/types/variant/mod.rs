//! `VARIANT` values, in Parquet's variant encoding. Clients see the bytes, so they are laid out just as Spark does it.
//!
//! A variant is a `value` and a `metadata`, which is the dictionary of its objects' keys. The first byte of a value
//! has its kind in the low two bits, and more about it in the rest.

mod builder;
mod json;
mod schema;

use std::cmp::Ordering;

use datafusion::arrow::array::{Array, AsArray};
use datafusion::arrow::datatypes::{DataType, Field, Fields};

pub use self::builder::Builder;
pub use self::schema::{merge_schemas, schema_text};
use super::decimal;
use crate::error::{Result, SqlError};

/// The key that tells the Arrow form of a variant from a struct. PySpark looks for it on the field `metadata`.
const MARK: &str = "variant";

const VERSION: u8 = 1;

// The kinds of value.
const PRIMITIVE: u8 = 0;
const SHORT_STRING: u8 = 1;
const OBJECT: u8 = 2;
const ARRAY: u8 = 3;

// The primitives. Integers have four widths, and decimals three.
const NULL: u8 = 0;
const TRUE: u8 = 1;
const FALSE: u8 = 2;
const INT8: u8 = 3;
const INT64: u8 = 6;
const DOUBLE: u8 = 7;
const DECIMAL32: u8 = 8;
const DECIMAL128: u8 = 10;
const DATE: u8 = 11;
const TIMESTAMP: u8 = 12;
const TIMESTAMP_NTZ: u8 = 13;
const FLOAT: u8 = 14;
const BINARY: u8 = 15;
const STRING: u8 = 16;
const UUID: u8 = 20;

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

/// Gives the variant in a row of `array`, which is not NULL there.
pub fn reader<'a>(array: &'a dyn Array) -> impl Fn(usize) -> Variant<'a> {
    let [values, metadata] = [0, 1].map(|index| array.as_struct().column(index).as_binary_view());
    move |row| Variant { bytes: values.value(row), metadata: metadata.value(row) }
}

/// A variant, or a part of one. A client can send any bytes, so they are checked as they are read.
#[derive(Clone, Copy)]
pub struct Variant<'a> {
    /// They start with the value, and may go on past it.
    bytes: &'a [u8],
    pub metadata: &'a [u8],
}

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Null,
    Boolean(bool),
    Long(i64),
    Float(f32),
    Double(f64),
    /// The digits and the scale.
    Decimal(i128, u8),
    String(&'a str),
    Binary(&'a [u8]),
    Date(i32),
    Timestamp(i64),
    TimestampNtz(i64),
    Uuid(u128),
    Array(Parts<'a>),
    /// Its fields are in the order of their keys.
    Object(Parts<'a>),
}

/// The elements of an array, or the fields of an object.
#[derive(Clone, Copy)]
pub struct Parts<'a> {
    pub len: usize,
    /// The number of each key, then where each value starts and the last one ends, then the values.
    table: Variant<'a>,
    id_width: u8,
    offset_width: u8,
}

#[cold]
fn malformed() -> SqlError {
    SqlError::new("MALFORMED_VARIANT", "The bytes of a VARIANT value do not follow its encoding.")
}

#[inline]
fn slice(bytes: &[u8], at: usize, len: usize) -> Result<&[u8]> {
    bytes.get(at..at + len).ok_or_else(malformed)
}

/// The number at `index` in a list of numbers of `width` bytes.
#[inline]
fn unsigned(list: &[u8], index: usize, width: u8) -> Result<usize> {
    let bytes = slice(list, index * usize::from(width), width.into())?;
    Ok(bytes.iter().rev().fold(0, |number, byte| number << 8 | usize::from(*byte)))
}

fn text(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| malformed())
}

/// Java's order of strings, in which the characters past U+FFFF come before U+E000.
fn compare_keys(left: &[u8], right: &[u8]) -> Ordering {
    let rank = |byte: &u8| if matches!(byte, 0xee | 0xef) { byte + 0x10 } else { *byte };
    left.iter().map(rank).cmp(right.iter().map(rank))
}

/// A decimal without zeros at the end of its fraction, which is how Spark takes it out of a variant.
pub fn stripped(mut digits: i128, mut scale: u8) -> (i128, u8) {
    while scale > 0 && digits % 10 == 0 {
        (digits, scale) = (digits / 10, scale - 1);
    }
    (digits, scale)
}

impl<'a> Variant<'a> {
    #[inline]
    pub fn value(self) -> Result<Value<'a>> {
        Ok(self.decode()?.0)
    }

    /// The bytes of this value alone.
    pub fn bytes(self) -> Result<&'a [u8]> {
        let len = match self.decode()? {
            (Value::Array(parts) | Value::Object(parts), header) => header + parts.start(parts.len)?,
            (_, len) => len,
        };
        slice(self.bytes, 0, len)
    }

    /// The value, and its size but for any parts.
    #[inline]
    fn decode(self) -> Result<(Value<'a>, usize)> {
        let (Some((first, rest)), Some(VERSION)) = (self.bytes.split_first(), self.metadata.first().map(|it| it & 15))
        else {
            return Err(malformed());
        };
        let signed = |at: usize, width: usize| {
            let bytes = slice(rest, at, width)?;
            let sign = -i128::from(bytes[width - 1] >> 7);
            Ok::<_, SqlError>(bytes.iter().rev().fold(sign, |number, byte| number << 8 | i128::from(*byte)))
        };
        let parts = |is_large: u8, id_width, offset_width| {
            let width = if is_large & 1 == 1 { 4 } else { 1 };
            let (len, table) = (unsigned(rest, 0, width)?, Self { bytes: &rest[width.into()..], ..self });
            Ok::<_, SqlError>((Parts { len, table, id_width, offset_width }, usize::from(width)))
        };
        let (value, len) = match (first & 3, first >> 2) {
            (SHORT_STRING, len) => (Value::String(text(slice(rest, 0, len.into())?)?), len.into()),
            (OBJECT, info) => {
                parts(info >> 4, (info >> 2 & 3) + 1, (info & 3) + 1).map(|(parts, len)| (Value::Object(parts), len))?
            }
            (ARRAY, info) => parts(info >> 2, 0, (info & 3) + 1).map(|(parts, len)| (Value::Array(parts), len))?,
            (_, NULL) => (Value::Null, 0),
            (_, id @ (TRUE | FALSE)) => (Value::Boolean(id == TRUE), 0),
            (_, id @ INT8..=INT64) => (Value::Long(signed(0, 1 << (id - INT8))? as i64), 1 << (id - INT8)),
            (_, DOUBLE) => (Value::Double(f64::from_bits(signed(0, 8)? as u64)), 8),
            (_, FLOAT) => (Value::Float(f32::from_bits(signed(0, 4)? as u32)), 4),
            (_, id @ DECIMAL32..=DECIMAL128) => {
                let width = 4 << (id - DECIMAL32);
                let digits = decimal::fit(signed(1, width)?, decimal::MAX_PRECISION);
                let digits = digits.filter(|_| rest[0] <= decimal::MAX_PRECISION).ok_or_else(malformed)?;
                (Value::Decimal(digits, rest[0]), 1 + width)
            }
            (_, DATE) => (Value::Date(signed(0, 4)? as i32), 4),
            (_, TIMESTAMP) => (Value::Timestamp(signed(0, 8)? as i64), 8),
            (_, TIMESTAMP_NTZ) => (Value::TimestampNtz(signed(0, 8)? as i64), 8),
            (_, id @ (BINARY | STRING)) => {
                let bytes = slice(rest, 4, unsigned(rest, 0, 4)?)?;
                (if id == BINARY { Value::Binary(bytes) } else { Value::String(text(bytes)?) }, 4 + bytes.len())
            }
            (_, UUID) => (Value::Uuid(signed(0, 16)?.swap_bytes() as u128), 16),
            (_, id) => {
                let message = format!("A VARIANT value holds the primitive type {id}, which Spark does not know.");
                return Err(SqlError::new("UNKNOWN_PRIMITIVE_TYPE_IN_VARIANT", message));
            }
        };
        Ok((value, 1 + len))
    }
}

impl<'a> Parts<'a> {
    /// Where the value at `index` is in the table.
    #[inline]
    fn start(&self, index: usize) -> Result<usize> {
        let (ids, offsets) = (self.len * usize::from(self.id_width), (self.len + 1) * usize::from(self.offset_width));
        Ok(ids + offsets + unsigned(slice(self.table.bytes, ids, offsets)?, index, self.offset_width)?)
    }

    #[inline]
    pub fn get(&self, index: usize) -> Result<Variant<'a>> {
        Ok(Variant { bytes: self.table.bytes.get(self.start(index)?..).ok_or_else(malformed)?, ..self.table })
    }

    pub fn key(&self, index: usize) -> Result<&'a str> {
        text(self.key_bytes(index)?)
    }

    #[inline]
    fn key_bytes(&self, index: usize) -> Result<&'a [u8]> {
        // After its first byte, the dictionary has its size, where each key starts and the last one ends, and the keys.
        let (width, list) = ((self.table.metadata[0] >> 6) + 1, &self.table.metadata[1..]);
        let (id, size) = (unsigned(self.table.bytes, index, self.id_width)?, unsigned(list, 0, width)?);
        let place = |id| unsigned(list, 1 + id, width).map(|offset| (size + 2) * usize::from(width) + offset);
        list.get(place(id)?..place(id + 1)?).filter(|_| id < size).ok_or_else(malformed)
    }

    /// The field `key` of an object.
    pub fn find(&self, key: &str) -> Result<Option<Variant<'a>>> {
        let (mut low, mut high) = (0, self.len);
        while low < high {
            let middle = (low + high) / 2;
            match compare_keys(self.key_bytes(middle)?, key.as_bytes()) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => return self.get(middle).map(Some),
            }
        }
        Ok(None)
    }
}
