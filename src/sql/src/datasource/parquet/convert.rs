//! From a column as a file holds it to the column that the table has, as Spark does it: fields are found by name in any
//! letter case, and a type may only widen.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, ListArray, MapArray, StructArray, new_empty_array, new_null_array,
};
use datafusion::arrow::compute::{CastOptions, cast_with_options, min};
use datafusion::arrow::datatypes::{DataType, Date32Type, Fields, TimeUnit, TimestampMicrosecondType};

use crate::error::{Result, SqlError};
use crate::types::calendar::{Civil, MICROS_PER_DAY};
use crate::types::{SparkType, StructField, arrow_fields};

/// 1582-10-15, the first day of the Gregorian calendar.
const FIRST_GREGORIAN_DAY: i32 = -141_427;
/// 1900-01-01. Before it, Spark 2 also had other offsets for time zones.
const FIRST_SURE_INSTANT: i64 = -25_567 * MICROS_PER_DAY;

/// Finds fields by name, without a search.
pub(super) struct FieldIndex<'a> {
    fields: &'a Fields,
    is_case_sensitive: bool,
    /// The first position of each name, and any second.
    positions: HashMap<String, (usize, Option<usize>)>,
}

impl<'a> FieldIndex<'a> {
    pub(super) fn new(fields: &'a Fields, is_case_sensitive: bool) -> Self {
        let mut index = Self { fields, is_case_sensitive, positions: HashMap::with_capacity(fields.len()) };
        for (at, field) in fields.iter().enumerate() {
            let known = index.positions.entry(index.key(field.name()));
            known.and_modify(|(_, second)| *second = second.or(Some(at))).or_insert((at, None));
        }
        index
    }

    fn key(&self, name: &str) -> String {
        if self.is_case_sensitive { name.to_owned() } else { name.to_lowercase() }
    }

    /// The position of the field `name`.
    pub(super) fn find(&self, name: &str) -> Result<Option<usize>> {
        match self.positions.get(&self.key(name)) {
            Some(&(first, Some(second))) => {
                let (first, second) = (self.fields[first].name(), self.fields[second].name());
                let message = format!("Found duplicate fields for `{name}`: `{first}` and `{second}`.");
                Err(SqlError::new("_LEGACY_ERROR_TEMP_2093", message))
            }
            found => Ok(found.map(|(at, _)| *at)),
        }
    }
}

/// How one column of one file is converted.
pub(super) struct Conversion {
    pub(super) column: StructField,
    pub(super) is_case_sensitive: bool,
    pub(super) has_legacy_dates: bool,
    pub(super) has_legacy_timestamps: bool,
}

impl Conversion {
    /// Fails unless a column that is `stored` so can be converted.
    pub(super) fn checked(self, stored: &DataType) -> Result<Self> {
        if *stored != self.column.data_type.to_arrow() {
            self.apply(&new_empty_array(stored))?;
        }
        Ok(self)
    }

    pub(super) fn apply(&self, array: &ArrayRef) -> Result<ArrayRef> {
        self.convert(array, &self.column.data_type)
    }

    fn convert(&self, array: &ArrayRef, wanted: &SparkType) -> Result<ArrayRef> {
        let target = wanted.to_arrow();
        Ok(match (array.data_type(), wanted, &target) {
            (DataType::Null, ..) => new_null_array(&target, array.len()),
            (DataType::List(_), SparkType::Array(element), _) => {
                let (_, offsets, values, nulls) = array.as_list::<i32>().clone().into_parts();
                Arc::new(ListArray::try_new(element.element_field(), offsets, self.convert(&values, element)?, nulls)?)
            }
            (DataType::Map(..), SparkType::Map(key, value), DataType::Map(field, _)) => {
                let (map, DataType::Struct(entry)) = (array.as_map(), field.data_type()) else { unreachable!() };
                let entries = vec![self.convert(map.keys(), key)?, self.convert(map.values(), value)?];
                let entries = StructArray::try_new(entry.clone(), entries, None)?;
                Arc::new(MapArray::try_new(
                    Arc::clone(field),
                    map.offsets().clone(),
                    entries,
                    map.nulls().cloned(),
                    false,
                )?)
            }
            (DataType::Struct(stored), SparkType::Struct(fields), _) => {
                let stored = FieldIndex::new(stored, self.is_case_sensitive);
                let child = |field: &StructField| match stored.find(&field.name)? {
                    Some(at) => self.convert(array.as_struct().column(at), &field.data_type),
                    None => Ok(new_null_array(&field.data_type.to_arrow(), array.len())),
                };
                let (children, nulls) = (fields.iter().map(child).collect::<Result<_>>()?, array.nulls().cloned());
                Arc::new(StructArray::try_new_with_length(arrow_fields(fields), children, nulls, array.len())?)
            }
            (DataType::Date32, ..) if self.has_legacy_dates && is_readable(&DataType::Date32, wanted) => {
                let days = array.as_primitive::<Date32Type>().unary::<_, Date32Type>(from_julian);
                cast(&(Arc::new(days) as ArrayRef), &target)?
            }
            (stored, ..) if *stored == target || is_readable(stored, wanted) => {
                let converted = cast(array, &target)?;
                if self.has_legacy_timestamps
                    && *wanted == SparkType::Timestamp
                    && min(converted.as_primitive::<TimestampMicrosecondType>())
                        .is_some_and(|it| it < FIRST_SURE_INSTANT)
                {
                    return Err(SqlError::unsupported("timestamps before 1900 in the calendar of Spark 2"));
                }
                converted
            }
            (stored, ..) => {
                let found = SparkType::from_arrow(stored).ok().filter(|found| found != wanted);
                let found = found.map_or_else(|| stored.to_string(), |found| found.to_string());
                let message = format!(
                    "Data type mismatches when reading Parquet column `{}`. Expected {wanted}, found {found}.",
                    self.column.name
                );
                return Err(SqlError::new("FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH", message));
            }
        })
    }
}

/// Whether Spark reads values that are stored as `stored` into a column of the type `wanted`.
fn is_readable(stored: &DataType, wanted: &SparkType) -> bool {
    use DataType::*;
    use SparkType as To;
    let holds = |digits: i16, scale: i16| matches!(*wanted, To::Decimal(p, s) if i16::from(s) >= scale && i16::from(p) - i16::from(s) >= digits - scale);
    match (stored, wanted) {
        // Parquet holds all of these in 32 bits. A value that does not fit is an error.
        (Int8 | Int16 | Int32 | UInt8 | UInt16, To::Byte | To::Short | To::Integer | To::Long | To::Double) => true,
        (Int8 | Int16 | Int32, To::Decimal(..)) => holds(10, 0),
        (Int64 | UInt64, To::Decimal(..)) => holds(20, 0),
        (&(Decimal128(precision, scale) | Decimal256(precision, scale)), _) => holds(precision.into(), scale.into()),
        (UInt32, To::Long) | (Float32, To::Double) => true,
        (Int32, To::Date | To::YearMonthInterval(..)) | (Int64, To::DayTimeInterval(..)) => true,
        (Date32, To::Date | To::TimestampNtz) => true,
        (Timestamp(TimeUnit::Millisecond | TimeUnit::Microsecond, _), To::Timestamp | To::TimestampNtz) => true,
        (Utf8View | BinaryView | Utf8 | Binary, To::String | To::Binary) | (FixedSizeBinary(_), To::Binary) => true,
        _ => false,
    }
}

fn cast(array: &ArrayRef, target: &DataType) -> Result<ArrayRef> {
    if array.data_type() == target {
        return Ok(Arc::clone(array));
    }
    Ok(cast_with_options(array, target, &CastOptions { safe: false, ..CastOptions::default() })?)
}

/// The day that has the same year, month and day in our calendar as `days` has in the Julian one.
fn from_julian(days: i32) -> i32 {
    if days >= FIRST_GREGORIAN_DAY {
        return days;
    }
    // Years are counted from March, so that a leap day comes last.
    let since_march_of_year_0 = i64::from(days) + 719_470;
    let year = (4 * since_march_of_year_0 + 3).div_euclid(1461);
    let day_of_year = since_march_of_year_0 - (1461 * year).div_euclid(4);
    (Civil { year, month: 3, day: 1 }.days() + day_of_year) as i32
}
