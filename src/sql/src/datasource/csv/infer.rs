//! The names and types of the columns of CSV files.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::Csv;
use super::reader::{BLOCK_VALUES, boolean, integer};
use super::tokenizer::{Line, Tokenizer};
use crate::datasource::files::FileSlice;
use crate::datasource::format::FileFormat;
use crate::datasource::jobs::{Jobs, SliceTask};
use crate::datasource::store::FileStatus;
use crate::datasource::textual::{Chunk, Plain, Sample, Slice, Source, TimeParser, big_decimal_type, wider_number};
use crate::error::{Result, SqlError};
use crate::types::pattern::Pattern;
use crate::types::{SparkType, StructField};

/// The first record of all, which names or at least counts the columns.
#[derive(Clone, Serialize, Deserialize)]
struct FirstRecord {
    text: String,
    values: Vec<String>,
}

pub(super) fn schema(csv: &Csv, files: &[FileStatus], jobs: &Jobs) -> Result<Vec<StructField>> {
    let mut candidates: Vec<_> = files.iter().collect();
    if !csv.multi_line {
        // Spark takes the first line of its first task, and that has the largest file.
        candidates.sort_by_key(|file| Reverse(file.size));
    }
    let mut first = None;
    for file in candidates {
        first = jobs.run_on_first(std::slice::from_ref(file), |file| first_record(csv, file))?.flatten();
        if first.is_some() {
            break;
        }
    }
    let Some(first) = first else { return Ok(Vec::new()) };

    let names = column_names(csv, &first.values);
    let mut types = vec![SparkType::Null; names.len()];
    if csv.infer_schema {
        let guesser = Guesser::new(csv)?;
        for found in jobs.run(files, |file| csv.is_splittable(file), InferTypes { csv: csv.clone(), first })? {
            types.iter_mut().zip(found).for_each(|(known, found)| *known = guesser.merge(known, found));
        }
    }
    Ok(fields(names, types))
}

fn fields(names: impl IntoIterator<Item = String>, types: Vec<SparkType>) -> Vec<StructField> {
    let or_string = |data_type| if data_type == SparkType::Null { SparkType::String } else { data_type };
    names
        .into_iter()
        .zip(types)
        .map(|(name, data_type)| StructField { name, data_type: or_string(data_type) })
        .collect()
}

impl Csv {
    /// The type of the one record in `text`.
    pub(crate) fn infer_string(&self, text: &str) -> Result<SparkType> {
        let (mut tokenizer, guesser) = (Tokenizer::of_strings(self), Guesser::new(self)?);
        let Line::Record(record) = tokenizer.line(Chunk::whole(text), 0, usize::MAX, false)? else {
            return Err(SqlError::other("The text has no CSV record."));
        };
        let mut types = vec![SparkType::Null; record.count];
        types
            .iter_mut()
            .zip(tokenizer.values(text, 0, 1))
            .for_each(|(known, value)| guesser.widen(known, value.into_iter()));
        Ok(SparkType::Struct(fields((0..).map(|place| format!("_c{place}")), types).into()))
    }
}

fn first_record(csv: &Csv, file: &FileStatus) -> Result<Option<FirstRecord>> {
    let slice = &FileSlice { file: file.clone(), bytes: 0..file.size };
    let (mut source, mut tokenizer, mut first) = (Source::open(slice, &csv.framing)?, Tokenizer::new(csv), None);
    while first.is_none() {
        let used = source.step(|chunk| {
            Ok(match tokenizer.line(chunk, 0, usize::MAX, false)? {
                Line::Record(record) => {
                    first = Some(FirstRecord { text: record.as_str().to_owned(), values: tokenizer.names(chunk.text) });
                    record.line_end.end
                }
                Line::Ignored(next) => next,
                Line::Unfinished => 0,
            })
        })?;
        if used.is_none() {
            break;
        }
    }
    Ok(first)
}

/// A name that is missing or repeated gets the number of its column.
fn column_names(csv: &Csv, header: &[String]) -> Vec<String> {
    let key = |name: &String| if csv.conf.case_sensitive { name.clone() } else { name.to_lowercase() };
    let mut counts = HashMap::<_, usize>::new();
    header.iter().for_each(|name| *counts.entry(key(name)).or_default() += 1);
    let name = |(place, name): (usize, &String)| match counts[&key(name)] {
        _ if !csv.header || name.is_empty() || *name == csv.null_value => format!("_c{place}"),
        1 => name.clone(),
        _ => format!("{name}{place}"),
    };
    header.iter().enumerate().map(name).collect()
}

#[derive(Clone, Serialize, Deserialize)]
struct InferTypes {
    csv: Csv,
    first: FirstRecord,
}

impl SliceTask for InferTypes {
    type Output = Vec<SparkType>;

    fn run(&self, slice: &FileSlice) -> Result<Self::Output> {
        let (csv, width) = (&self.csv, self.first.values.len());
        let (guesser, mut sample) = (Guesser::new(csv)?, Sample::new(csv.sampling_ratio));
        let (mut source, mut tokenizer) = (Source::open(slice, &csv.framing)?, Tokenizer::new(csv));
        let mut types = vec![SparkType::Null; width];
        let mut is_first = true;
        // Nothing changes a column of strings, so those at the end need not even be divided.
        while let Some(last) = types.iter().rposition(|known| *known != SparkType::String) {
            let used = source.step(|chunk| {
                let (mut at, mut count) = (0, 0);
                tokenizer.clear();
                while at < chunk.text.len() && count < BLOCK_VALUES {
                    let most = if sample.takes_next() { last + 1 } else { 0 };
                    at = match tokenizer.line(chunk, at, most, false)? {
                        Line::Record(record) => {
                            // Line by line, Spark knows a header only by its text.
                            let is_header = if csv.multi_line {
                                std::mem::take(&mut is_first)
                            } else {
                                record.as_str() == self.first.text
                            };
                            let kept = if csv.header && is_header { 0 } else { most };
                            tokenizer.fit(&record, kept);
                            count += kept;
                            record.line_end.end
                        }
                        Line::Ignored(next) => next,
                        Line::Unfinished => break,
                    };
                }
                for (place, known) in types[..=last].iter_mut().enumerate() {
                    guesser.widen(known, tokenizer.values(chunk.text, place, last + 1).flatten());
                }
                Ok(at)
            })?;
            if used.is_none() {
                break;
            }
        }
        Ok(types)
    }
}

struct Guesser<'a> {
    csv: &'a Csv,
    date: Option<Pattern>,
    times: TimeParser,
}

impl<'a> Guesser<'a> {
    fn new(csv: &'a Csv) -> Result<Self> {
        let date = csv.prefer_date.then(|| csv.times.inferred_date()).transpose()?;
        Ok(Self { csv, date, times: csv.times.parser(&SparkType::Timestamp)? })
    }

    /// Widens `known` until it holds all of `values`.
    fn widen<'v>(&self, known: &mut SparkType, values: impl Iterator<Item = Slice<'v>>) {
        for value in values.filter(|value| value.len() > 0) {
            let fits = match known {
                SparkType::String => return,
                SparkType::Integer => integer::<i32>(value).is_some(),
                SparkType::Long => integer::<i64>(value).is_some(),
                SparkType::Double => self.is_double(value),
                SparkType::Date => self.is_date(value),
                SparkType::Timestamp => self.times.exact_timestamp(value.as_str()).is_some(),
                SparkType::Boolean => boolean(value.as_str()).is_some(),
                _ => false,
            };
            if !fits {
                *known = self.merge(known, self.guess(known, value));
            }
        }
    }

    /// The first type that holds `value`. Those that come before `known` in the order are not tried.
    fn guess(&self, known: &SparkType, value: Slice) -> SparkType {
        let text = value.as_str();
        let tries_integers = matches!(known, SparkType::Null | SparkType::Integer | SparkType::Long);
        let tries_numbers = *known == SparkType::Null || known.is_numeric();
        if tries_integers && let Some(whole) = integer::<i64>(value) {
            if i32::try_from(whole).is_ok() { SparkType::Integer } else { SparkType::Long }
        } else if tries_numbers && let Some((precision, 0)) = big_decimal_type(text) {
            SparkType::Decimal(precision, 0)
        } else if tries_numbers && self.is_double(value) {
            SparkType::Double
        } else if tries_numbers && self.is_date(value) {
            SparkType::Date
        } else if self.times.exact_timestamp(text).is_some() {
            SparkType::Timestamp
        } else if boolean(text).is_some() {
            SparkType::Boolean
        } else {
            SparkType::String
        }
    }

    #[inline]
    fn is_double(&self, value: Slice) -> bool {
        Plain::parse(value).is_some_and(|number| number.whole_digits > 0)
            || self.csv.floating(value, Plain::to_f64).is_some()
    }

    fn is_date(&self, value: Slice) -> bool {
        self.date.as_ref().is_some_and(|pattern| pattern.parse_date(value.as_str()).is_some())
    }

    fn merge(&self, known: &SparkType, found: SparkType) -> SparkType {
        match (known, &found) {
            (SparkType::Null, _) => found,
            (_, SparkType::Null) => known.clone(),
            _ if *known == found => found,
            _ if known.is_datetime() && found.is_datetime() && self.csv.times.dates_are_timestamps() => {
                SparkType::Timestamp
            }
            _ => wider_number(known, &found).unwrap_or(SparkType::String),
        }
    }
}
