//! Turns records into rows: a block of them is divided, and then converted a column at a time.

use std::str::FromStr;

use datafusion::arrow::array::{Array, ArrayRef, StringViewArray, make_array};
use datafusion::arrow::datatypes::{ArrowNativeType, ToByteSlice};

use super::Csv;
use super::tokenizer::{Line, Record, STRING_END, Tokenizer};
use crate::datasource::textual::{Chunk, Column, Decoder, Mode, Plain, Rows, Slice, TimeParser, parse_decimal};
use crate::error::{Result, SqlError};
use crate::types::{SparkType, StructField, interval, parse};

/// About so many values are divided before they are converted, so that they stay in the processor's cache.
pub(super) const BLOCK_VALUES: usize = 2048;

/// A block of strings ends early once it has this much text.
const BLOCK_BYTES: usize = 1 << 20;

pub(super) struct CsvReader {
    tokenizer: Tokenizer,
    times: TimeParser,
    /// The columns of a record. That for damaged records is not one.
    fields: Vec<StructField>,
    /// The places of the wanted ones.
    wanted: Vec<usize>,
    /// Whether nothing but the wanted values is looked at, so that a record cannot have too many or too few.
    is_pruned: bool,
    expects_header: bool,
}

impl CsvReader {
    /// A reader of those `columns` of `schema`.
    pub(super) fn new(
        tokenizer: Tokenizer,
        schema: &[StructField],
        columns: &[usize],
        is_at_start: bool,
    ) -> Result<Self> {
        let csv = &tokenizer.csv;
        let places: Vec<_> = (0..schema.len()).filter(|place| schema[*place].name != csv.damage.column).collect();
        let wanted: Vec<_> = columns.iter().filter_map(|column| places.binary_search(column).ok()).collect();
        Ok(Self {
            times: csv.times.parser(&SparkType::Struct(schema.into()))?,
            fields: places.iter().map(|place| schema[*place].clone()).collect(),
            is_pruned: csv.column_pruning && wanted.len() < places.len(),
            wanted,
            expects_header: csv.header && is_at_start,
            tokenizer,
        })
    }

    fn check_header(&self, names: &[String]) -> Result<()> {
        let csv = &self.tokenizer.csv;
        let matches =
            |place: usize| names.get(place).is_some_and(|name| csv.conf.same_name(name, &self.fields[place].name));
        let conforms = match self.is_pruned {
            true => self.wanted.iter().all(|place| matches(*place)),
            false => names.len() == self.fields.len() && (0..names.len()).all(matches),
        };
        if csv.enforce_schema || conforms {
            return Ok(());
        }
        let expected: Vec<_> = self.fields.iter().map(|field| field.name.as_str()).collect();
        Err(SqlError::other(format!(
            "The header does not conform to the schema, and enforceSchema is false. Header: {}. Schema: {}.",
            names.join(", "),
            expected.join(", ")
        )))
    }

    /// Appends the values at `place` of the block's records. `failed` hears of each that is not of the column's type.
    fn convert(&self, text: &str, place: usize, width: usize, column: &mut Column, mut failed: impl FnMut(usize)) {
        let (csv, times) = (&self.tokenizer.csv, &self.times);
        let values = self.tokenizer.values(text, place, width);
        let failed = &mut failed;
        match *column.data_type() {
            SparkType::Byte => fill(column, values, failed, integer::<i8>),
            SparkType::Short => fill(column, values, failed, integer::<i16>),
            SparkType::Integer => fill(column, values, failed, integer::<i32>),
            SparkType::Long => fill(column, values, failed, integer::<i64>),
            SparkType::Float => fill(column, values, failed, |value| csv.floating(value, Plain::to_f32)),
            SparkType::Double => fill(column, values, failed, |value| csv.floating(value, Plain::to_f64)),
            SparkType::Decimal(precision, scale) => fill(column, values, failed, |value| {
                let plain = Plain::parse(value).and_then(|number| number.to_decimal(precision, scale));
                plain.or_else(|| parse_decimal(value.as_str(), precision, scale))
            }),
            SparkType::Boolean => fill(column, values, failed, |value| boolean(value.as_str()).map(u8::from)),
            SparkType::Date => fill(column, values, failed, |value| times.date(value.as_str())),
            SparkType::Timestamp => fill(column, values, failed, |value| times.timestamp(value.as_str())),
            SparkType::TimestampNtz => fill(column, values, failed, |value| times.timestamp_ntz(value.as_str())),
            SparkType::YearMonthInterval(first, last) => fill(column, values, failed, |value| {
                interval::parse_ansi(value.as_str(), first, last).ok().map(|months| months as i32)
            }),
            SparkType::DayTimeInterval(first, last) => {
                fill(column, values, failed, |value| interval::parse_ansi(value.as_str(), first, last).ok());
            }
            SparkType::String | SparkType::Binary => {
                for value in values {
                    match value {
                        Some(value) => column.push_text(value),
                        None => column.push_null(),
                    }
                }
            }
            SparkType::CalendarInterval => {
                values.for_each(|value| column.push_interval(value.map_or("", Slice::as_str)))
            }
            // The other types have been refused.
            _ => values.for_each(|_| column.push_null()),
        }
    }

    /// How many values of each record are kept.
    fn width(&self) -> usize {
        self.wanted.last().map_or(0, |last| last + 1)
    }

    fn block_records(&self) -> usize {
        (BLOCK_VALUES / self.width().max(1)).max(16)
    }

    /// Appends the rows of a block. With each record goes the first of its values that cannot be converted.
    fn append(&self, text: &str, records: &mut [(Record, Option<usize>)], rows: &mut Rows) -> Result<()> {
        for (place, column) in self.wanted.iter().zip(&mut rows.values.children) {
            self.convert(text, *place, self.width(), column, |row| records[row].1 = records[row].1.or(Some(*place)));
        }
        let first_row = rows.values.len();
        rows.values.end_structs(records.len());
        for (row, (record, failed)) in records.iter().enumerate() {
            if failed.is_some() || (!self.is_pruned && record.count != self.fields.len()) {
                // A quote that is never closed takes in the file's last line end.
                let text = record.as_str();
                let text = text.strip_suffix('\n').map_or(text, |text| text.strip_suffix('\r').unwrap_or(text));
                rows.damaged(first_row + row, text, || self.cause(record, *failed))?;
            }
        }
        Ok(())
    }

    fn cause(&self, record: &Record, failed: Option<usize>) -> String {
        match failed {
            Some(place) if self.is_pruned || record.count == self.fields.len() => {
                format!("the value of `{}` is no {}", self.fields[place].name, self.fields[place].data_type.sql())
            }
            _ => format!("it has {} values, and the schema has {} columns", record.count, self.fields.len()),
        }
    }
}

impl Decoder for CsvReader {
    fn decode(&mut self, chunk: Chunk, rows: &mut Rows) -> Result<usize> {
        let (width, most_records) = (self.width(), self.block_records().min(rows.room()));
        let mut records = Vec::with_capacity(most_records);
        let mut at = 0;
        self.tokenizer.clear();
        while at < chunk.text.len() && records.len() < most_records {
            let most = if self.is_pruned && !self.expects_header { width } else { usize::MAX };
            let record = match self.tokenizer.line(chunk, at, most, self.expects_header)? {
                Line::Record(record) => record,
                Line::Ignored(next) => {
                    at = next;
                    continue;
                }
                Line::Unfinished => break,
            };
            at = record.line_end.end;
            if std::mem::take(&mut self.expects_header) {
                self.check_header(&self.tokenizer.names(chunk.text))?;
                self.tokenizer.clear();
            } else {
                self.tokenizer.fit(&record, width);
                records.push((record, None));
            }
        }

        self.append(chunk.text, &mut records, rows).map(|()| at)
    }
}

impl Csv {
    /// The struct of `fields` in each of `strings`.
    pub(crate) fn parse_strings(&self, strings: &StringViewArray, fields: &[StructField]) -> Result<ArrayRef> {
        let mut rows = Rows::of_type(&SparkType::Struct(fields.into()), Some(&self.damage));
        let mut reader = CsvReader::new(Tokenizer::of_strings(self), fields, &Vec::from_iter(0..fields.len()), false)?;
        let (mut text, mut starts, mut rest) = (String::new(), Vec::new(), strings.iter());
        while rest.len() > 0 {
            text.clear();
            reader.tokenizer.clear();
            while starts.len() < reader.block_records()
                && text.len() < BLOCK_BYTES
                && let Some(string) = rest.next()
            {
                starts.push((text.len(), string.is_none()));
                text.extend([string.unwrap_or_default(), STRING_END]);
            }
            let mut records = Vec::with_capacity(starts.len());
            for (start, is_null) in starts.drain(..) {
                let mut record = match reader.tokenizer.line(Chunk::whole(&text), start, usize::MAX, false)? {
                    Line::Record(record) => record,
                    _ => Record { text: &text, start, line_end: start..start, count: 0 },
                };
                reader.tokenizer.fit(&record, reader.width());
                // Spark has no text to keep of an empty string.
                if is_null || (record.count == 0 && self.damage.mode == Mode::Permissive) {
                    record.count = reader.width();
                }
                records.push((record, None));
            }
            reader.append(&text, &mut records, &mut rows)?;
        }
        Ok(make_array(rows.finish_values()?.to_data().into_builder().nulls(strings.nulls().cloned()).build()?))
    }
}

#[inline(always)]
fn fill<'a, T: ArrowNativeType + ToByteSlice>(
    column: &mut Column,
    values: impl Iterator<Item = Option<Slice<'a>>>,
    failed: &mut impl FnMut(usize),
    parse: impl Fn(Slice<'a>) -> Option<T>,
) {
    for (row, value) in values.enumerate() {
        match value.map(&parse) {
            Some(Some(value)) => column.push(value),
            Some(None) => {
                failed(row);
                column.push_null();
            }
            None => column.push_null(),
        }
    }
}

/// A whole number. Unlike a cast, this allows no white space.
#[inline(always)]
pub(super) fn integer<T: TryFrom<i64>>(value: Slice) -> Option<T> {
    Plain::parse(value).and_then(Plain::to_i64).or_else(|| value.as_str().parse().ok())?.try_into().ok()
}

pub(crate) fn boolean(text: &str) -> Option<bool> {
    if text.eq_ignore_ascii_case("true") { Some(true) } else { text.eq_ignore_ascii_case("false").then_some(false) }
}

impl Csv {
    /// A float or a double, in Java's syntax or as one of the options' words.
    #[inline(always)]
    pub(super) fn floating<T: FromStr + From<f32>>(&self, value: Slice, exact: fn(Plain) -> Option<T>) -> Option<T> {
        let [nan, positive, negative] = &self.float_words;
        if value.is(nan) {
            Some(f32::NAN.into())
        } else if value.is(negative) {
            Some(f32::NEG_INFINITY.into())
        } else if value.is(positive) {
            Some(f32::INFINITY.into())
        } else {
            Plain::parse(value).and_then(exact).or_else(|| java_floating(value.as_str()))
        }
    }
}

/// A cast knows more words for NaN and infinity than Java does.
pub(crate) fn java_floating<T: FromStr>(text: &str) -> Option<T> {
    let unsigned = parse::sign(parse::java_trim(text)).1;
    (!unsigned.starts_with(char::is_alphabetic) || matches!(unsigned, "NaN" | "Infinity"))
        .then(|| parse::floating(text))?
}
