//! Rows as CSV records.

use datafusion::arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use wide::u8x16;

use super::Csv;
use crate::datasource::textual::{Encoder, find, nullable};
use crate::error::{Result, SqlError};
use crate::types::text::{Writer, write_list};
use crate::types::{SparkType, StructField};

pub(crate) struct CsvWriter {
    csv: Csv,
    schema: Vec<StructField>,
    /// The first bytes of the delimiter and of the line separator's characters, and the quote.
    notable: [u8; 4],
}

impl CsvWriter {
    pub(crate) fn new(csv: &Csv, schema: &[StructField]) -> Self {
        let separator = csv.framing.written_separator();
        let last = separator.as_bytes()[separator.floor_char_boundary(separator.len() - 1)];
        let notable = [csv.delimiter.as_bytes()[0], separator.as_bytes()[0], last, csv.quote];
        Self { csv: csv.clone(), schema: schema.to_vec(), notable }
    }

    pub(super) fn header(&self) -> String {
        let mut out = String::new();
        for (place, field) in self.schema.iter().enumerate() {
            out.push_str(if place == 0 { "" } else { &self.csv.delimiter });
            self.value(&mut out, &field.name, place == 0);
        }
        out + self.csv.framing.written_separator()
    }

    /// Whether no value of this type, as it is written, can hold anything that calls for quotes.
    fn is_always_plain(&self, data_type: &SparkType) -> bool {
        let occurs = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.:".contains(byte);
        let comment = self.csv.comment.and_then(|comment| u8::try_from(comment).ok());
        (data_type.is_numeric() || *data_type == SparkType::Boolean || self.csv.times.writes_iso(data_type))
            && !self.csv.quote_all
            && !self.notable.iter().chain(&comment).any(occurs)
    }

    /// Whether `text` surely is written as it is.
    #[inline]
    fn is_plain(&self, text: &str, is_first: bool) -> bool {
        let bytes = text.as_bytes();
        let [a, b, c, d] = self.notable.map(u8x16::splat);
        let is_notable = |block: u8x16| {
            let is_control = block.min(u8x16::splat(b'\r')).simd_eq(block);
            block.simd_eq(a) | block.simd_eq(b) | block.simd_eq(c) | block.simd_eq(d) | is_control
        };
        let has_notable = match bytes.len() {
            ..16 => bytes.iter().any(|byte| *byte <= b'\r' || self.notable.iter().any(|notable| notable == byte)),
            len => find(bytes, 0, len - 16, is_notable) < len - 16 || find(bytes, len - 16, len, is_notable) < len,
        };
        let is_trimmed = matches!(bytes, [(b'!'..)] | [(b'!'..), .., (b'!'..)]);
        is_trimmed && !(has_notable || self.csv.quote_all || (is_first && self.is_comment(text)))
    }

    /// Spark guards against `#` even when no comments are asked for.
    fn is_comment(&self, text: &str) -> bool {
        text.starts_with(self.csv.comment.unwrap_or('#'))
    }

    #[inline]
    fn value(&self, out: &mut String, text: &str, is_first: bool) {
        if self.is_plain(text, is_first) {
            out.push_str(text);
        } else if self.trim(text).is_empty() {
            self.stand_in(out, self.csv.empty_value.as_deref().unwrap_or("\"\""), is_first);
        } else {
            self.write(out, text, is_first);
        }
    }

    /// Writes the text that stands for NULL or for an empty string. It may bring its own quotes.
    fn stand_in(&self, out: &mut String, text: &str, is_first: bool) {
        match *text.as_bytes() {
            [] if !self.csv.quote_all => {}
            [first, .., last] if first == self.csv.quote && last == first => out.push_str(text),
            _ => self.write(out, text, is_first),
        }
    }

    fn trim<'a>(&self, text: &'a str) -> &'a str {
        let is_space = |c| c <= ' ';
        let text = if self.csv.trim_leading == Some(false) { text } else { text.trim_start_matches(is_space) };
        if self.csv.trim_trailing == Some(false) { text } else { text.trim_end_matches(is_space) }
    }

    fn write(&self, out: &mut String, text: &str, is_first: bool) {
        let Csv { quote, escape, .. } = self.csv;
        let (trimmed, separator) = (self.trim(text), self.csv.framing.written_separator());
        // White space at the end calls for quotes even if it is then dropped.
        let judged = if self.csv.trim_leading == Some(false) { text } else { text.trim_start_matches(|c| c <= ' ') };
        let is_quoted = self.csv.quote_all
            || judged.starts_with(char::from(quote))
            || (is_first && self.is_comment(text))
            || judged.contains(&self.csv.delimiter)
            || (self.csv.escape_quotes && judged.contains(char::from(quote)))
            || judged.contains(|c| c == '\n' || c == '\r' || separator.contains(c));
        if !is_quoted {
            return out.push_str(trimmed);
        }
        out.push(quote.into());
        let mut start = 0;
        for at in memchr::memchr3_iter(quote, if escape == 0 { quote } else { escape }, b'\n', trimmed.as_bytes()) {
            out.push_str(&trimmed[start..at]);
            start = at;
            if trimmed.as_bytes()[at] != b'\n' {
                out.push(escape.into());
            } else if separator.chars().count() == 2 {
                out.push_str(separator);
                start += 1;
            }
        }
        out.push_str(&trimmed[start..]);
        out.push(quote.into());
    }

    /// The writer of the text of values that are not NULL. Only `to_csv` takes those that are nested.
    fn text<'a>(&'a self, array: &'a dyn Array, data_type: &SparkType) -> Result<Writer<'a>> {
        // A NULL in a nested value is left out, with the space before it, unless it has been given a text.
        let part = |array: &'a dyn Array, data_type: &SparkType| {
            let (is_null, write) = (nullable(array), self.text(array, data_type)?);
            Ok::<_, SqlError>(move |out: &mut String, at: usize, is_first: bool| {
                if !is_null(at) {
                    out.push_str(if is_first { "" } else { " " });
                    write(out, at)?;
                } else if self.csv.has_null_value {
                    out.extend([" ", &self.csv.null_value]);
                }
                Ok::<_, SqlError>(())
            })
        };
        let range = |offsets: &[i32], row: usize| (offsets[row] as usize..offsets[row + 1] as usize).enumerate();
        Ok(match data_type {
            SparkType::Array(element) => {
                let list = array.as_list::<i32>();
                let (offsets, element) = (list.value_offsets(), part(list.values(), element)?);
                Box::new(move |out, row| {
                    write_list(out, ["[", ",", "]"], range(offsets, row), |out, (index, at)| {
                        element(out, at, index == 0)
                    })
                })
            }
            SparkType::Map(key, value) => {
                let map = array.as_map();
                let (key, value) = (self.text(map.keys(), key)?, part(map.values(), value)?);
                Box::new(move |out, row| {
                    write_list(out, ["{", ", ", "}"], range(map.value_offsets(), row), |out, (_, at)| {
                        key(out, at)?;
                        out.push_str(" ->");
                        value(out, at, false)
                    })
                })
            }
            SparkType::Struct(fields) => {
                let columns = array.as_struct().columns().iter().zip(fields.iter());
                let fields =
                    columns.map(|(column, field)| part(column, &field.data_type)).collect::<Result<Vec<_>>>()?;
                Box::new(move |out, row| {
                    write_list(out, ["{", ",", "}"], fields.iter().enumerate(), |out, (index, field)| {
                        field(out, row, index == 0)
                    })
                })
            }
            _ => self.csv.times.writer(array, data_type)?,
        })
    }

    /// The writer of records, with no line end.
    pub(crate) fn records<'a>(&'a self, arrays: &'a [ArrayRef]) -> Result<impl Fn(&mut String, usize) -> Result<()>> {
        let mut columns = Vec::new();
        for (place, (array, field)) in arrays.iter().zip(&self.schema).enumerate() {
            let (write, is_first) = (self.text(array, &field.data_type)?, place == 0);
            let write: Writer = if let Some(strings) = array.as_string_view_opt() {
                Box::new(move |out, row| {
                    self.value(out, strings.value(row), is_first);
                    Ok(())
                })
            } else if self.is_always_plain(&field.data_type) {
                write
            } else {
                Box::new(move |out, row| {
                    let start = out.len();
                    write(out, row)?;
                    if !self.is_plain(&out[start..], is_first) {
                        let text = out.split_off(start);
                        self.value(out, &text, is_first);
                    }
                    Ok(())
                })
            };
            columns.push((nullable(array), write));
        }
        let delimiter = self.csv.delimiter.as_str();
        Ok(move |out: &mut String, row: usize| {
            for (place, (is_null, write)) in columns.iter().enumerate() {
                match delimiter.as_bytes() {
                    _ if place == 0 => {}
                    [byte] => out.push(char::from(byte & 0x7f)),
                    _ => out.push_str(delimiter),
                }
                if is_null(row) { self.stand_in(out, &self.csv.null_value, place == 0) } else { write(out, row)? }
            }
            Ok(())
        })
    }
}

impl Encoder for CsvWriter {
    fn rows<'a>(&'a self, batch: &'a RecordBatch) -> Result<Writer<'a>> {
        let (record, separator) = (self.records(batch.columns())?, self.csv.framing.written_separator());
        Ok(Box::new(move |out, row| {
            let start = out.len();
            record(out, row)?;
            // As in Spark, a row that is one NULL leaves no line.
            if out.len() > start {
                out.push_str(separator);
            }
            Ok(())
        }))
    }
}
