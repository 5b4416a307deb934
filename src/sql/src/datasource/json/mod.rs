//! JSON files, with a document on each line or one in each file, and the JSON in strings.

mod copy;
mod infer;
mod keys;
mod lexer;
mod path;
mod reader;
mod scalars;
mod strings;
mod writer;

use serde::{Deserialize, Serialize};

pub(crate) use self::infer::{merge_types, settle, sorted_struct};
use self::lexer::Syntax;
pub(crate) use self::path::Picker;
pub(crate) use self::reader::has_other_keys;
pub(crate) use self::strings::{Splitter, array_length};
pub(crate) use self::writer::{has_nested_keys, held, write_floating, write_string};
use super::files::FileSlice;
use super::format::{Access, Batches, FileFormat, FileWriter, Scan, unsupported_type};
use super::jobs::Jobs;
use super::options::Options;
use super::store::{FileStatus, Output};
use super::textual::{self, Chunk, Damage, Framing, LineEnd, Rows, Sample, Slice, Source, Times};
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::types::{SparkType, StructField};

/// Spark's options, by their meaning.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Json {
    framing: Framing,
    times: Times,
    pub(crate) damage: Damage,
    syntax: Syntax,
    multi_line: bool,
    primitives_as_string: bool,
    prefers_decimal: bool,
    infer_timestamp: bool,
    drop_field_if_all_null: bool,
    sampling_ratio: f64,
    ignore_null_fields: bool,
    pretty: bool,
    /// Later characters are written as escapes.
    last_plain: char,
}

impl Json {
    pub(crate) fn new(options: &mut Options, conf: &SqlConf) -> Result<Self> {
        let (framing, times, damage) =
            (Framing::new(options)?, Times::new(options, conf)?, Damage::new(options, conf)?);
        let (has_encoding, sampling_ratio) =
            (options.take_any(&["encoding", "charset"]).is_some(), Sample::ratio(options)?);
        let mut flag = |key, default| options.take_bool(key).map(|value| value.unwrap_or(default));
        Ok(Self {
            framing,
            times,
            damage,
            syntax: Syntax {
                is_decoded: has_encoding,
                comments: flag("allowComments", false)?,
                unquoted_names: flag("allowUnquotedFieldNames", false)?,
                single_quotes: flag("allowSingleQuotes", true)?,
                leading_zeros: flag("allowNumericLeadingZeros", false)?,
                non_numeric_numbers: flag("allowNonNumericNumbers", true)?,
                any_escape: flag("allowBackslashEscapingAnyCharacter", false)?,
                control_characters: flag("allowUnquotedControlChars", false)?,
            },
            multi_line: flag("multiLine", false)?,
            primitives_as_string: flag("primitivesAsString", false)?,
            prefers_decimal: flag("prefersDecimal", false)?,
            infer_timestamp: flag("inferTimestamp", false)?,
            drop_field_if_all_null: flag("dropFieldIfAllNull", false)?,
            sampling_ratio,
            ignore_null_fields: flag("ignoreNullFields", conf.json_ignores_null_fields)?,
            pretty: flag("pretty", false)?,
            last_plain: if flag("writeNonAsciiCharacterAsCodePoint", false)? { '\x7f' } else { char::MAX },
        })
    }

    fn open(&self, slice: &FileSlice) -> Result<(Source, Documents)> {
        let source = Source::open(slice, &self.framing)?;
        Ok(match self.multi_line {
            true => (source.whole(false)?, Documents(None)),
            false => (source, Documents(Some(LineEnd::new(self.framing.line_separator.as_deref())))),
        })
    }
}

/// What ends a document, if anything but the end of the file.
struct Documents(Option<LineEnd>);

/// The text of a document. Anything after its first value is ignored.
#[derive(Clone, Copy)]
struct Document<'a> {
    text: Slice<'a>,
    /// Whether it had bytes that are no characters.
    is_garbled: bool,
}

impl Documents {
    /// The document at `start`, and where the next one starts.
    #[inline]
    fn at<'a>(&self, Chunk { text, is_lossy, .. }: Chunk<'a>, start: usize) -> (Document<'a>, usize) {
        let end = self.0.as_ref().map_or(text.len()..text.len(), |line_end| line_end.find(text.as_bytes(), start));
        let text = Slice { text, start, end: end.start };
        (Document { text, is_garbled: is_lossy && text.as_str().contains(char::REPLACEMENT_CHARACTER) }, end.end)
    }
}

impl FileFormat for Json {
    fn name(&self) -> &'static str {
        "JSON"
    }

    fn infer_schema(&self, files: &[FileStatus], jobs: &Jobs) -> Result<Option<Vec<StructField>>> {
        (!files.is_empty()).then(|| infer::schema(self, files, jobs)).transpose()
    }

    fn check_schema(&self, schema: &[StructField], access: Access) -> Result<()> {
        if let Some(field) =
            schema.iter().find(|field| field.data_type.contains(|part| *part == SparkType::CalendarInterval))
        {
            return Err(unsupported_type(self.name(), field));
        }
        match access {
            Access::Read => {
                reader::check_map_keys(schema)?;
                self.times.parser(&SparkType::Struct(schema.into())).and(self.damage.check_schema(schema))
            }
            Access::Write if schema.iter().any(|field| field.data_type.contains(has_nested_keys)) => {
                Err(SqlError::unsupported("writing JSON of a map whose keys are arrays or structs"))
            }
            Access::Write => textual::check_encoder(&writer::JsonWriter::new(self, schema), schema),
        }
    }

    fn is_splittable(&self, file: &FileStatus) -> bool {
        !self.multi_line && self.framing.is_splittable(file)
    }

    fn read(&self, slice: &FileSlice, scan: &Scan) -> Result<Batches> {
        let (rows, (source, documents)) = (Rows::new(scan, Some(&self.damage))?, self.open(slice)?);
        // Spark can copy a value's text only if it can go back to it in the file.
        let keeps_text = !(self.syntax.is_decoded || (self.multi_line && source.is_compressed()));
        let parser = reader::Parser::new(self, rows.values.data_type(), keeps_text)?;
        Ok(textual::batches(source, reader::JsonReader { documents, parser }, rows))
    }

    fn row_bytes(&self, _: &FileStatus, columns: usize) -> f64 {
        20.0 * columns as f64
    }

    fn extension(&self) -> String {
        self.framing.extension("json")
    }

    fn writer(&self, out: Output, schema: &[StructField]) -> Result<Box<dyn FileWriter>> {
        textual::file_writer(out, &self.framing, String::new(), writer::JsonWriter::new(self, schema))
    }
}
