//! Rows as JSON objects.

use std::fmt::{LowerExp, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use datafusion::arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use datafusion::arrow::datatypes::{
    Date32Type, DurationMicrosecondType, Float32Type, Float64Type, IntervalYearMonthType, TimestampMicrosecondType,
};

use super::Json;
use super::scalars::is_special;
use crate::datasource::textual::{Encoder, find, nullable};
use crate::error::{Result, SqlError};
use crate::types::text::{self, Style, Writer};
use crate::types::{SparkType, StructField, TimeZone, variant};

pub(super) struct JsonWriter {
    json: Json,
    schema: Vec<StructField>,
}

impl Encoder for JsonWriter {
    fn rows<'a>(&'a self, batch: &'a RecordBatch) -> Result<Writer<'a>> {
        let object = self
            .json
            .laid_out(self.json.object(batch.columns(), &self.schema)?, &SparkType::Struct(self.schema[..].into()))?;
        let separator = self.json.framing.written_separator();
        Ok(Box::new(move |out, row| object(out, row).map(|()| out.push_str(separator))))
    }
}

impl JsonWriter {
    pub(super) fn new(json: &Json, schema: &[StructField]) -> Self {
        Self { json: json.clone(), schema: schema.to_vec() }
    }
}

impl Json {
    /// The writer of the values in `array` that are not NULL, each as a document.
    pub(crate) fn documents<'a>(&self, array: &'a dyn Array, data_type: &SparkType) -> Result<Writer<'a>> {
        self.laid_out(self.value(array, data_type)?, data_type)
    }

    fn laid_out<'a>(&self, write: Writer<'a>, data_type: &SparkType) -> Result<Writer<'a>> {
        if !self.pretty || *data_type == SparkType::Variant {
            return Ok(write);
        } else if data_type.contains(|part| *part == SparkType::Variant) {
            return Err(SqlError::unsupported("the option `pretty` for a value that holds a VARIANT"));
        }
        Ok(rewritten(write, write_pretty))
    }

    fn object<'a>(&self, columns: &'a [ArrayRef], fields: &[StructField]) -> Result<Writer<'a>> {
        let mut members = Vec::new();
        for (array, field) in columns.iter().zip(fields) {
            let mut key = String::from(',');
            write_string(&mut key, &field.name, self.last_plain);
            members.push((key + ":", nullable(array), self.value(array, &field.data_type)?));
        }
        let ignores_nulls = self.ignore_null_fields;
        Ok(Box::new(move |out, row| {
            out.push('{');
            let start = out.len();
            for (key, is_null, write) in &members {
                let is_null = is_null(row);
                if !(is_null && ignores_nulls) {
                    out.push_str(if out.len() == start { &key[1..] } else { key });
                    if is_null { out.push_str("null") } else { write(out, row)? }
                }
            }
            out.push('}');
            Ok(())
        }))
    }

    /// The writer of values that are not NULL.
    fn value<'a>(&self, array: &'a dyn Array, data_type: &SparkType) -> Result<Writer<'a>> {
        let last_plain = self.last_plain;
        Ok(match data_type {
            SparkType::String => {
                let strings = array.as_string_view();
                Box::new(move |out, row| {
                    write_string(out, strings.value(row), last_plain);
                    Ok(())
                })
            }
            SparkType::Binary => quoted(Box::new(|out, row| {
                BASE64_STANDARD.encode_string(array.as_binary_view().value(row), out);
                Ok(())
            })),
            SparkType::Struct(fields) => self.object(array.as_struct().columns(), fields)?,
            SparkType::Array(element) => {
                let list = array.as_list::<i32>();
                listed(['[', ']'], list.value_offsets(), self.element(list.values(), element)?)
            }
            SparkType::Map(key, value) => {
                let map = array.as_map();
                let (key, value) = (self.key(map.keys(), key)?, self.element(map.values(), value)?);
                let entry = move |out: &mut String, at| {
                    key(out, at)?;
                    out.push(':');
                    value(out, at)
                };
                listed(['{', '}'], map.value_offsets(), Box::new(entry))
            }
            SparkType::Variant => {
                let (read, zone) = (variant::reader(array), self.times.zone);
                Box::new(move |out, row| read(row).value()?.write_json(out, zone))
            }
            SparkType::Float => each(array.as_primitive::<Float32Type>().values(), write_floating),
            SparkType::Double => each(array.as_primitive::<Float64Type>().values(), write_floating),
            _ if data_type.is_numeric() || *data_type == SparkType::Boolean => self.times.writer(array, data_type)?,
            _ if self.times.writes_iso(data_type) => quoted(self.times.writer(array, data_type)?),
            _ => self.escaped(self.times.writer(array, data_type)?),
        })
    }

    fn element<'a>(&self, array: &'a dyn Array, data_type: &SparkType) -> Result<Writer<'a>> {
        Ok(or_null(array, self.value(array, data_type)?))
    }

    fn key<'a>(&self, array: &'a dyn Array, data_type: &SparkType) -> Result<Writer<'a>> {
        match data_type {
            SparkType::String => self.value(array, data_type),
            _ if data_type.is_nested() => Ok(self.escaped(held(array, data_type)?)),
            _ => held(array, data_type).map(quoted),
        }
    }

    fn escaped<'a>(&self, write: Writer<'a>) -> Writer<'a> {
        let last_plain = self.last_plain;
        rewritten(write, move |out, text| write_string(out, text, last_plain))
    }
}

/// Spark writes a key as it holds it, so a date is a count of days and a timestamp one of microseconds.
pub(crate) fn held<'a>(array: &'a dyn Array, data_type: &SparkType) -> Result<Writer<'a>> {
    fn count<'a>(values: &'a [impl itoa::Integer]) -> Writer<'a> {
        each(values, |out, value| out.push_str(itoa::Buffer::new().format(value)))
    }
    Ok(match data_type {
        SparkType::Date => count(array.as_primitive::<Date32Type>().values()),
        SparkType::YearMonthInterval(..) => count(array.as_primitive::<IntervalYearMonthType>().values()),
        SparkType::DayTimeInterval(..) => count(array.as_primitive::<DurationMicrosecondType>().values()),
        _ if data_type.is_timestamp() => count(array.as_primitive::<TimestampMicrosecondType>().values()),
        SparkType::Array(element) => {
            let list = array.as_list::<i32>();
            listed(['[', ']'], list.value_offsets(), or_null(list.values(), held(list.values(), element)?))
        }
        SparkType::Struct(fields) => {
            let columns = array.as_struct().columns().iter().zip(fields.iter());
            let write = columns.map(|(column, field)| Ok(or_null(column, held(column, &field.data_type)?)));
            let fields = write.collect::<Result<Vec<_>>>()?;
            Box::new(move |out, row| text::write_list(out, ["[", ",", "]"], &fields, |out, field| field(out, row)))
        }
        SparkType::Binary => return Err(SqlError::unsupported("writing JSON of a map whose keys are BINARY")),
        _ => text::writer(array, data_type, Style::LegacyCast, TimeZone::UTC),
    })
}

/// Whether Spark's text for the keys of the map `part` depends on how it happens to hold them, unless they are constant.
pub(crate) fn has_nested_keys(part: &SparkType) -> bool {
    matches!(part, SparkType::Map(key, _) if key.is_nested())
}

fn each<'a, T: Copy>(values: &'a [T], write: impl Fn(&mut String, T) + 'a) -> Writer<'a> {
    Box::new(move |out, row| {
        write(out, values[row]);
        Ok(())
    })
}

fn or_null<'a>(array: &dyn Array, write: Writer<'a>) -> Writer<'a> {
    let is_null = nullable(array);
    Box::new(move |out, at| {
        if is_null(at) {
            out.push_str("null")
        } else {
            write(out, at)?
        }
        Ok(())
    })
}

fn quoted(write: Writer) -> Writer {
    Box::new(move |out, row| {
        out.push('"');
        write(out, row).map(|()| out.push('"'))
    })
}

/// Hands the text that `write` makes to `rewrite`.
fn rewritten<'a>(write: Writer<'a>, rewrite: impl Fn(&mut String, &str) + 'a) -> Writer<'a> {
    let scratch = std::cell::RefCell::new(String::new());
    Box::new(move |out, row| {
        let text = &mut *scratch.borrow_mut();
        text.clear();
        write(text, row).map(|()| rewrite(out, text))
    })
}

/// Writes `compact` with each field on a line of its own. The elements of an array stay on one line.
fn write_pretty(out: &mut String, compact: &str) {
    let (mut open, mut indent, mut characters) = (Vec::new(), 0, compact.chars().peekable());
    let new_line =
        |out: &mut String, indent| out.extend(std::iter::once("\n").chain(std::iter::repeat_n("  ", indent)));
    while let Some(character) = characters.next() {
        match character {
            '"' => {
                out.push('"');
                while let Some(inner) = characters.next_if(|inner| *inner != '"') {
                    out.push(inner);
                    out.extend(characters.next_if(|_| inner == '\\'));
                }
                out.extend(characters.next());
            }
            '{' | '[' if let Some(close) = characters.next_if(|next| matches!(next, '}' | ']')) => {
                out.extend([character, ' ', close])
            }
            '{' | '[' | ',' => {
                out.push(character);
                open.extend((character != ',').then_some(character));
                indent += usize::from(character == '{');
                if open.last() == Some(&'{') { new_line(out, indent) } else { out.push(' ') }
            }
            '}' | ']' => {
                indent -= usize::from(character == '}');
                if open.pop() == Some('{') {
                    new_line(out, indent)
                } else {
                    out.push(' ')
                }
                out.push(character);
            }
            ':' => out.push_str(" : "),
            _ => out.push(character),
        }
    }
}

/// NaN and the infinities are written as strings.
pub(crate) fn write_floating<T: Copy + Into<f64> + LowerExp + zmij::Float>(out: &mut String, value: T) {
    let quote = (!value.into().is_finite()).then_some('"');
    out.extend(quote);
    text::write_floating(out, value);
    out.extend(quote);
}

fn listed<'a>([open, close]: [char; 2], offsets: &'a [i32], write: Writer<'a>) -> Writer<'a> {
    Box::new(move |out, row| {
        out.push(open);
        for at in offsets[row]..offsets[row + 1] {
            if at > offsets[row] {
                out.push(',');
            }
            write(out, at as usize)?;
        }
        out.push(close);
        Ok(())
    })
}

/// Characters after `last_plain` are written as escapes.
#[inline]
pub(crate) fn write_string(out: &mut String, text: &str, last_plain: char) {
    out.push('"');
    // With the text in `out`, and room after it, even a short one can be searched a block at a time.
    let start = out.len();
    out.push_str(text);
    out.push_str("\"               ");
    let end = start + text.len();
    let plain = find(out.as_bytes(), start, end, |block| is_special(block, b'"'));
    if plain == end && (last_plain == char::MAX || text.is_ascii()) {
        return out.truncate(end + 1);
    }
    out.truncate(start);
    write_escaped(out, text, last_plain);
    out.push('"');
}

fn write_escaped(out: &mut String, text: &str, last_plain: char) {
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\x08' => out.push_str("\\b"),
            '\x0c' => out.push_str("\\f"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            _ if character < ' ' || character > last_plain => {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    let _ = write!(out, "\\u{unit:04X}");
                }
            }
            _ => out.push(character),
        }
    }
}
