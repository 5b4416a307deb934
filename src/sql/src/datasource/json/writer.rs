//! Rows as JSON objects.

use std::fmt::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use datafusion::arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use datafusion::arrow::datatypes::{Date32Type, TimestampMicrosecondType};

use super::Json;
use super::scalars::is_special;
use crate::datasource::textual::{Encoder, find, nullable};
use crate::error::{Result, SqlError};
use crate::types::text::Writer;
use crate::types::{SparkType, StructField};

pub(super) struct JsonWriter {
    json: Json,
    schema: Vec<StructField>,
}

impl Encoder for JsonWriter {
    fn rows<'a>(&'a self, batch: &'a RecordBatch) -> Result<Writer<'a>> {
        let (object, separator) = (self.object(batch.columns(), &self.schema)?, self.json.framing.written_separator());
        Ok(Box::new(move |out, row| object(out, row).map(|()| out.push_str(separator))))
    }
}

impl JsonWriter {
    pub(super) fn new(json: &Json, schema: &[StructField]) -> Self {
        Self { json: json.clone(), schema: schema.to_vec() }
    }

    fn object<'a>(&self, columns: &'a [ArrayRef], fields: &[StructField]) -> Result<Writer<'a>> {
        let mut members = Vec::new();
        for (array, field) in columns.iter().zip(fields) {
            let mut key = String::from(',');
            write_string(&mut key, &field.name, self.json.last_plain);
            members.push((key + ":", nullable(array), self.value(array, &field.data_type)?));
        }
        let ignores_nulls = self.json.ignore_null_fields;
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
        let last_plain = self.json.last_plain;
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
            _ => {
                let text = self.json.times.writer(array, data_type)?;
                match data_type {
                    SparkType::Float | SparkType::Double => Box::new(move |out, row| {
                        let start = out.len();
                        text(out, row)?;
                        // NaN and the infinities are written as strings.
                        if out.ends_with(['N', 'y']) {
                            out.insert(start, '"');
                            out.push('"');
                        }
                        Ok(())
                    }),
                    _ if data_type.is_numeric() || *data_type == SparkType::Boolean => text,
                    _ if self.json.times.writes_iso(data_type) => quoted(text),
                    _ => escaped(text, last_plain),
                }
            }
        })
    }

    fn element<'a>(&self, array: &'a dyn Array, data_type: &SparkType) -> Result<Writer<'a>> {
        let (is_null, write) = (nullable(array), self.value(array, data_type)?);
        Ok(Box::new(move |out, at| {
            if is_null(at) {
                out.push_str("null")
            } else {
                write(out, at)?
            }
            Ok(())
        }))
    }

    /// Spark writes a key as it holds it, so a date is a count of days and a timestamp one of microseconds.
    fn key<'a>(&self, array: &'a dyn Array, data_type: &SparkType) -> Result<Writer<'a>> {
        fn count<'a>(values: &'a [impl itoa::Integer]) -> Writer<'a> {
            quoted(Box::new(|out, at| {
                out.push_str(itoa::Buffer::new().format(values[at]));
                Ok(())
            }))
        }
        match data_type {
            SparkType::String | SparkType::Null => self.value(array, data_type),
            SparkType::Date => Ok(count(array.as_primitive::<Date32Type>().values())),
            _ if data_type.is_timestamp() => Ok(count(array.as_primitive::<TimestampMicrosecondType>().values())),
            _ if data_type.is_numeric() || *data_type == SparkType::Boolean => {
                self.json.times.writer(array, data_type).map(quoted)
            }
            _ => Err(SqlError::unsupported(format!("writing JSON of a map whose keys are {}", data_type.sql()))),
        }
    }
}

fn quoted(write: Writer) -> Writer {
    Box::new(move |out, row| {
        out.push('"');
        write(out, row).map(|()| out.push('"'))
    })
}

fn escaped(write: Writer, last_plain: char) -> Writer {
    Box::new(move |out, row| {
        let start = out.len();
        write(out, row)?;
        let text = out.split_off(start);
        write_string(out, &text, last_plain);
        Ok(())
    })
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
pub(super) fn write_string(out: &mut String, text: &str, last_plain: char) {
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
