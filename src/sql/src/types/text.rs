//! Values as text, for results and for casts to `STRING`.

use std::fmt::Write;

use datafusion::arrow::array::{Array, AsArray, StringViewArray, StringViewBuilder};
use datafusion::arrow::datatypes::{
    ArrowPrimitiveType, Date32Type, Decimal128Type, DurationMicrosecondType, Float32Type, Float64Type, Int8Type,
    Int16Type, Int32Type, Int64Type, IntervalMonthDayNanoType, IntervalYearMonthType, TimestampMicrosecondType,
};

use super::calendar::{Civil, MICROS_PER_SECOND};
use super::floating::Digits;
use super::{SparkType, TimeZone, decimal, interval};
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};

/// The text that Spark's `show()` gives for each value of `array`. A NULL stays NULL.
pub fn to_text(array: &dyn Array, data_type: &SparkType, conf: &SqlConf) -> Result<StringViewArray> {
    format(array, data_type, Style::Show, conf.time_zone)
}

/// The uses of text, which differ in binary values, in nested NULLs and in very small decimals.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Show,
    AnsiCast,
    LegacyCast,
}

/// The text of each value of `array`.
pub fn format(array: &dyn Array, data_type: &SparkType, style: Style, zone: TimeZone) -> Result<StringViewArray> {
    if *array.data_type() != data_type.to_arrow() {
        return Err(SqlError::other(format!("a column of type {data_type} holds {}", array.data_type())));
    } else if let Some(strings) = array.as_string_view_opt() {
        return Ok(strings.clone());
    }
    let write = writer(array, data_type, style, zone);
    let nulls = array.logical_nulls();
    let mut builder = StringViewBuilder::with_capacity(array.len());
    let mut text = String::new();
    for row in 0..array.len() {
        if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            builder.append_null();
        } else {
            text.clear();
            write(&mut text, row)?;
            builder.append_value(&text);
        }
    }
    Ok(builder.finish())
}

/// Appends the value in a row, which is not NULL.
pub type Writer<'a> = Box<dyn Fn(&mut String, usize) -> Result<()> + 'a>;

/// The writer of the values in `array`, whose Arrow type is that of `data_type`.
pub fn writer<'a>(array: &'a dyn Array, data_type: &SparkType, style: Style, zone: TimeZone) -> Writer<'a> {
    fn primitive<'a, T: ArrowPrimitiveType>(
        array: &'a dyn Array,
        write: impl Fn(&mut String, T::Native) + 'a,
    ) -> Writer<'a> {
        let values = array.as_primitive::<T>().values();
        infallible(move |out, row| write(out, values[row]))
    }
    fn infallible<'a>(write: impl Fn(&mut String, usize) + 'a) -> Writer<'a> {
        Box::new(move |out, row| {
            write(out, row);
            Ok(())
        })
    }
    fn display(out: &mut String, value: impl std::fmt::Display) {
        let _ = write!(out, "{value}");
    }
    fn integer(out: &mut String, value: impl itoa::Integer) {
        out.push_str(itoa::Buffer::new().format(value));
    }
    let nested = |array: &'a dyn Array, data_type: &SparkType| -> Writer<'a> {
        let (write, nulls) = (writer(array, data_type, style, zone), array.logical_nulls());
        Box::new(move |out, row| {
            if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
                return write(out, row);
            }
            out.push_str(if style == Style::Show { "NULL" } else { "null" });
            Ok(())
        })
    };
    match *data_type {
        SparkType::Null => infallible(|_, _| ()),
        SparkType::Boolean => {
            let values = array.as_boolean().values();
            infallible(|out, row| out.push_str(if values.value(row) { "true" } else { "false" }))
        }
        SparkType::Byte => primitive::<Int8Type>(array, integer),
        SparkType::Short => primitive::<Int16Type>(array, integer),
        SparkType::Integer => primitive::<Int32Type>(array, integer),
        SparkType::Long => primitive::<Int64Type>(array, integer),
        SparkType::Float => primitive::<Float32Type>(array, write_floating),
        SparkType::Double => primitive::<Float64Type>(array, write_floating),
        SparkType::Decimal(_, scale) => primitive::<Decimal128Type>(array, move |out, value| match style {
            Style::LegacyCast => decimal::write_scientific(out, value, scale),
            Style::Show | Style::AnsiCast => decimal::write_plain(out, value, scale),
        }),
        SparkType::String => infallible(|out, row| out.push_str(array.as_string_view().value(row))),
        SparkType::Binary if style == Style::Show => Box::new(|out, row| {
            write_list(out, ["[", " ", "]"], array.as_binary_view().value(row), |out, byte| {
                display(out, format_args!("{byte:02X}"));
                Ok(())
            })
        }),
        SparkType::Binary => Box::new(|out, row| {
            let text = str::from_utf8(array.as_binary_view().value(row));
            out.push_str(text.map_err(|_| SqlError::invalid_utf8())?);
            Ok(())
        }),
        SparkType::Date => primitive::<Date32Type>(array, |out, days| write_date(out, days.into())),
        SparkType::Timestamp => {
            primitive::<TimestampMicrosecondType>(array, move |out, instant| write_timestamp(out, instant, zone))
        }
        SparkType::TimestampNtz => {
            primitive::<TimestampMicrosecondType>(array, |out, local| write_timestamp(out, local, TimeZone::UTC))
        }
        SparkType::YearMonthInterval(first, last) => primitive::<IntervalYearMonthType>(array, move |out, months| {
            interval::write_ansi(out, months.into(), first, last);
        }),
        SparkType::DayTimeInterval(first, last) => primitive::<DurationMicrosecondType>(array, move |out, micros| {
            interval::write_ansi(out, micros, first, last)
        }),
        SparkType::CalendarInterval => primitive::<IntervalMonthDayNanoType>(array, interval::write_calendar),
        SparkType::Variant => {
            // Here Spark does not look at the session's zone.
            let read = super::variant::reader(array);
            Box::new(move |out, row| read(row).value()?.write_json(out, TimeZone::UTC))
        }
        SparkType::Array(ref element) => {
            let list = array.as_list::<i32>();
            let (offsets, element) = (list.offsets(), nested(list.values(), element));
            Box::new(move |out, row| {
                write_list(out, ["[", ", ", "]"], offsets[row]..offsets[row + 1], |out, at| element(out, at as usize))
            })
        }
        SparkType::Map(ref key, ref value) => {
            let map = array.as_map();
            let (offsets, key, value) = (map.offsets(), nested(map.keys(), key), nested(map.values(), value));
            Box::new(move |out, row| {
                write_list(out, ["{", ", ", "}"], offsets[row]..offsets[row + 1], |out, at| {
                    key(out, at as usize)?;
                    out.push_str(" -> ");
                    value(out, at as usize)
                })
            })
        }
        SparkType::Struct(ref fields) => {
            let columns = array.as_struct().columns().iter().zip(fields.iter());
            let fields: Vec<_> = columns.map(|(column, field)| nested(column, &field.data_type)).collect();
            Box::new(move |out, row| write_list(out, ["{", ", ", "}"], &fields, |out, field| field(out, row)))
        }
    }
}

pub fn write_list<T>(
    out: &mut String,
    [open, separator, close]: [&str; 3],
    items: impl IntoIterator<Item = T>,
    write: impl Fn(&mut String, T) -> Result<()>,
) -> Result<()> {
    out.push_str(open);
    for (index, item) in items.into_iter().enumerate() {
        out.push_str(if index == 0 { "" } else { separator });
        write(out, item)?;
    }
    out.push_str(close);
    Ok(())
}

/// Writes as Java's `Double.toString` does, with an exponent below 0.001 and from 10,000,000.
pub fn write_floating<T: Copy + Into<f64> + zmij::Float>(out: &mut String, value: T) {
    let wide: f64 = value.into();
    if wide.is_nan() {
        out.push_str("NaN");
    } else if wide.is_infinite() {
        out.push_str(if wide < 0.0 { "-Infinity" } else { "Infinity" });
    } else if wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        out.push_str(zmij::Buffer::new().format_finite(value));
    } else {
        let (Digits { digits, exponent }, mut buffer) = (Digits::of(value), itoa::Buffer::new());
        let (first, rest) = buffer.format(digits).split_at(1);
        out.extend([if wide < 0.0 { "-" } else { "" }, first, ".", if rest.is_empty() { "0" } else { rest }, "E"]);
        out.push_str(itoa::Buffer::new().format(exponent + rest.len() as i32));
    }
}

/// Writes `value` with at least `width` digits.
#[inline]
pub fn write_padded(out: &mut String, value: u64, width: usize) {
    // The mask tells the compiler that the character is one byte.
    let mut digit = |value: u64| out.push(char::from(b'0' | (value % 10) as u8 & 0xf));
    match (width, value) {
        (2, ..100) => [value / 10, value].into_iter().for_each(digit),
        (3, ..1000) => [value / 100, value / 10, value].into_iter().for_each(digit),
        (4, ..10_000) => [value / 1000, value / 100, value / 10, value].into_iter().for_each(digit),
        _ => {
            let mut buffer = itoa::Buffer::new();
            let digits = buffer.format(value);
            (digits.len()..width).for_each(|_| digit(0));
            out.push_str(digits);
        }
    }
}

pub fn write_date(out: &mut String, days: i64) {
    let Civil { year, month, day } = Civil::of(days);
    let sign = match year {
        ..0 => "-",
        0..10_000 => "",
        _ => "+",
    };
    out.push_str(sign);
    write_padded(out, year.unsigned_abs(), 4);
    for part in [month, day] {
        out.push('-');
        write_padded(out, part as u64, 2);
    }
}

pub fn write_timestamp(out: &mut String, instant: i64, zone: TimeZone) {
    let (days, time) = zone.day_and_time(instant);
    write_date(out, days);
    out.push(' ');
    write_time(out, time);
}

/// Writes the microseconds since midnight as a time of day.
pub fn write_time(out: &mut String, micros: i64) {
    let seconds = (micros / MICROS_PER_SECOND) as u64;
    write_padded(out, seconds / 3600, 2);
    for part in [seconds / 60 % 60, seconds % 60] {
        out.push(':');
        write_padded(out, part, 2);
    }
    write_fraction(out, micros % MICROS_PER_SECOND);
}

/// Writes the fraction of a second without trailing zeros, or nothing if it is zero.
pub fn write_fraction(out: &mut String, micros: i64) {
    if micros != 0 {
        out.push('.');
        write_padded(out, micros as u64, 6);
        out.truncate(out.trim_end_matches('0').len());
    }
}
