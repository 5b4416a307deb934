//! CSV files and the CSV in strings, with the options and the habits of Spark's parser and writer.

mod infer;
mod quoted;
mod reader;
mod tokenizer;
mod writer;

use serde::{Deserialize, Serialize};

pub(crate) use self::reader::{boolean, java_floating};
use self::tokenizer::Tokenizer;
pub(crate) use self::writer::CsvWriter;
use super::files::FileSlice;
use super::format::{Access, Batches, FileFormat, FileWriter, Scan, refuse_variants, unsupported_type};
use super::jobs::Jobs;
use super::options::{Options, invalid};
use super::store::{FileStatus, Output};
use super::textual::{self, Damage, Framing, Rows, Sample, Source, Times, take_default};
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::types::{SparkType, StructField};

/// Two quotes can become this much, and a batch's size is judged by its text.
const MAX_EMPTY_VALUE_BYTES: usize = 256;

/// Spark's options, by their meaning. A character that is turned off is zero, as it is there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Csv {
    framing: Framing,
    times: Times,
    pub(crate) damage: Damage,
    conf: SqlConf,
    delimiter: String,
    quote: u8,
    escape: u8,
    comment: Option<char>,
    header: bool,
    /// The two options for white space. By default they are off for reading and on for writing.
    trim_leading: Option<bool>,
    trim_trailing: Option<bool>,
    null_value: String,
    has_null_value: bool,
    empty_value: Option<String>,
    /// The words for NaN and the two infinities.
    float_words: [String; 3],
    multi_line: bool,
    max_columns: usize,
    max_chars: Option<usize>,
    column_pruning: bool,
    enforce_schema: bool,
    infer_schema: bool,
    prefer_date: bool,
    sampling_ratio: f64,
    escape_quotes: bool,
    quote_all: bool,
}

impl Csv {
    /// `column_pruning` is the default of that option.
    pub(crate) fn new(options: &mut Options, conf: &SqlConf, column_pruning: bool) -> Result<Self> {
        take_default(options, "unescapedQuoteHandling", "STOP_AT_DELIMITER")?;
        // This tunes a buffer that is not there.
        options.take("inputBufferSize");
        let quote = take_ascii(options, "quote")?.unwrap_or(b'"');
        let escape = take_ascii(options, "escape")?.unwrap_or(b'\\');
        take_default(options, "charToEscapeQuoteEscaping", &char::from(escape).to_string())?;
        let multi_line = options.take_bool("multiLine")?.unwrap_or(false);
        let words = [("nanValue", "NaN"), ("positiveInf", "Inf"), ("negativeInf", "-Inf")];
        let csv = Self {
            framing: Framing::new(options)?,
            times: Times::new(options, conf)?,
            damage: Damage::new(options, conf)?,
            conf: conf.clone(),
            delimiter: options.take_any(&["sep", "delimiter"]).map_or(Ok(",".into()), |text| delimiter(&text))?,
            quote,
            escape,
            comment: take_char(options, "comment")?.filter(|comment| *comment != '\0'),
            header: options.take_bool("header")?.unwrap_or(false),
            trim_leading: options.take_bool("ignoreLeadingWhiteSpace")?,
            trim_trailing: options.take_bool("ignoreTrailingWhiteSpace")?,
            null_value: options.take("nullValue").unwrap_or_default(),
            has_null_value: options.take("nullValue").is_some(),
            empty_value: options.take("emptyValue"),
            float_words: words.map(|(key, default)| options.take(key).unwrap_or_else(|| default.into())),
            multi_line,
            max_columns: options.take_parsed("maxColumns")?.unwrap_or(20_480),
            max_chars: options.take_parsed::<i32>("maxCharsPerColumn")?.and_then(|most| most.try_into().ok()),
            column_pruning: options.take_bool("columnPruning")?.unwrap_or(!multi_line && column_pruning),
            enforce_schema: options.take_bool("enforceSchema")?.unwrap_or(true),
            infer_schema: options.take_bool("inferSchema")?.unwrap_or(false),
            prefer_date: options.take_bool("preferDate")?.unwrap_or(true),
            sampling_ratio: Sample::ratio(options)?,
            escape_quotes: options.take_bool("escapeQuotes")?.unwrap_or(true),
            quote_all: options.take_bool("quoteAll")?.unwrap_or(false),
        };
        match &csv.framing.line_separator {
            Some(text) if text.chars().count() > 2 => {
                Err(invalid("lineSep", text, "it can have at most two characters"))
            }
            _ if csv.delimiter.contains(['\n', '\r']) || csv.delimiter.contains(csv.framing.written_separator()) => {
                Err(invalid("sep", &csv.delimiter, "it cannot hold a line end"))
            }
            _ if csv.empty_value.as_ref().is_some_and(|text| text.len() > MAX_EMPTY_VALUE_BYTES) => {
                Err(invalid("emptyValue", "...", format_args!("it can have at most {MAX_EMPTY_VALUE_BYTES} bytes")))
            }
            _ => Ok(csv),
        }
    }

    /// Whether the delimiter has several characters. Spark then parses by other code, with other faults.
    fn has_long_delimiter(&self) -> bool {
        self.delimiter.chars().nth(1).is_some()
    }
}

fn take_char(options: &mut Options, key: &str) -> Result<Option<char>> {
    let one = |text: String| match text.chars().count() {
        ..=1 => Ok(text.chars().next().unwrap_or('\0')),
        _ => Err(invalid(key, &text, "it cannot be more than one character")),
    };
    options.take(key).map(one).transpose()
}

fn take_ascii(options: &mut Options, key: &str) -> Result<Option<u8>> {
    match take_char(options, key)? {
        Some(other) if !other.is_ascii() => {
            Err(SqlError::unsupported(format!("the option {key} = '{other}' (only ASCII)")))
        }
        ascii => Ok(ascii.map(|ascii| ascii as u8)),
    }
}

/// The delimiter that `text` spells, where `\t` is a tab.
fn delimiter(text: &str) -> Result<String> {
    let bad = |subclass, why| {
        SqlError::new(format!("INVALID_DELIMITER_VALUE.{subclass}"), invalid("sep", text, why).to_string())
    };
    let mut rest = text.chars();
    let mut delimiter = String::new();
    while let Some(next) = rest.next() {
        delimiter.push(match (next, (next == '\\').then(|| rest.next())) {
            (_, None) => next,
            (_, Some(Some('t'))) => '\t',
            (_, Some(Some('r'))) => '\r',
            (_, Some(Some('b'))) => '\x08',
            (_, Some(Some('f'))) => '\x0c',
            (_, Some(Some(same @ ('"' | '\'' | '\\')))) => same,
            _ => {
                return Err(bad("UNSUPPORTED_SPECIAL_CHARACTER", r#"a backslash must begin \t, \b, \f, \", \' or \\"#));
            }
        });
    }
    if delimiter.is_empty() { Err(invalid("sep", text, "it cannot be empty")) } else { Ok(delimiter) }
}

impl FileFormat for Csv {
    fn name(&self) -> &'static str {
        "CSV"
    }

    fn infer_schema(&self, files: &[FileStatus], jobs: &Jobs) -> Result<Option<Vec<StructField>>> {
        (!files.is_empty()).then(|| infer::schema(self, files, jobs)).transpose()
    }

    fn check_schema(&self, schema: &[StructField], access: Access) -> Result<()> {
        let is_refused = |it: &SparkType| !it.is_atomic() || (access == Access::Write && *it == SparkType::Variant);
        if let Some(field) = schema.iter().find(|field| is_refused(&field.data_type)) {
            return Err(unsupported_type(self.name(), field));
        }
        refuse_variants(self.name(), schema)?;
        match access {
            Access::Read => self.times.parser(&SparkType::Struct(schema.into())).and(self.damage.check_schema(schema)),
            Access::Write => textual::check_encoder(&CsvWriter::new(self, schema), schema),
        }
    }

    fn is_splittable(&self, file: &FileStatus) -> bool {
        !self.multi_line && self.framing.is_splittable(file)
    }

    fn read(&self, slice: &FileSlice, scan: &Scan) -> Result<Batches> {
        let (rows, reader) = (
            Rows::new(scan, Some(&self.damage))?,
            reader::CsvReader::new(Tokenizer::new(self), &scan.data_schema, &scan.columns, slice.bytes.start == 0)?,
        );
        Ok(textual::batches(Source::open(slice, &self.framing)?, reader, rows))
    }

    fn extension(&self) -> String {
        self.framing.extension("csv")
    }

    fn writer(&self, out: Output, schema: &[StructField]) -> Result<Box<dyn FileWriter>> {
        let writer = CsvWriter::new(self, schema);
        let header = if self.header { writer.header() } else { String::new() };
        textual::file_writer(out, &self.framing, header, writer)
    }
}
