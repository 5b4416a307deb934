//! Text files: a row for each line, or for each file.

use datafusion::arrow::array::{Array, AsArray, RecordBatch};
use serde::{Deserialize, Serialize};

use super::files::FileSlice;
use super::format::{Access, Batches, FileFormat, FileWriter, Scan, unsupported_type};
use super::jobs::Jobs;
use super::options::Options;
use super::store::{FileStatus, Output};
use super::textual::{self, Charset, Chunk, Decoder, Encoder, Framing, LineEnd, Rows, Slice, Source};
use crate::error::{Result, SqlError};
use crate::types::text::Writer;
use crate::types::{SparkType, StructField};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Text {
    framing: Framing,
    whole: bool,
}

impl Text {
    pub(crate) fn new(options: &mut Options) -> Result<Self> {
        let framing = Framing::new(options)?;
        // Spark applies the encoding to the line separator only.
        if framing.charset != Charset::Utf8 {
            return Err(SqlError::unsupported("text files in another encoding than UTF-8"));
        }
        Ok(Self { framing, whole: options.take_bool("wholetext")?.unwrap_or(false) })
    }
}

impl FileFormat for Text {
    fn name(&self) -> &'static str {
        "Text"
    }

    fn infer_schema(&self, _: &[FileStatus], _: &Jobs) -> Result<Option<Vec<StructField>>> {
        Ok(Some(vec![StructField { name: "value".into(), data_type: SparkType::String }]))
    }

    fn check_schema(&self, schema: &[StructField], _: Access) -> Result<()> {
        match schema.iter().find(|field| field.data_type != SparkType::String) {
            Some(field) => Err(unsupported_type(self.name(), field)),
            None if schema.len() == 1 => Ok(()),
            None => Err(SqlError::new(
                "_LEGACY_ERROR_TEMP_1290",
                format!("Text data source supports only a single column, and you have {} columns.", schema.len()),
            )),
        }
    }

    fn is_splittable(&self, file: &FileStatus) -> bool {
        !self.whole && self.framing.is_splittable(file)
    }

    fn read(&self, slice: &FileSlice, scan: &Scan) -> Result<Batches> {
        let source = Source::open(slice, &self.framing)?;
        let line_end = (!self.whole).then(|| LineEnd::new(self.framing.line_separator.as_deref()));
        let source = if self.whole { source.whole(true)? } else { source };
        Ok(textual::batches(source, Lines(line_end), Rows::new(scan, None)?))
    }

    fn row_bytes(&self, _: &FileStatus, _: usize) -> f64 {
        80.0
    }

    fn extension(&self) -> String {
        self.framing.extension("txt")
    }

    fn writer(&self, out: Output, _: &[StructField]) -> Result<Box<dyn FileWriter>> {
        textual::file_writer(out, &self.framing, String::new(), self.clone())
    }
}

/// With no line end, the whole text is one line.
struct Lines(Option<LineEnd>);

impl Decoder for Lines {
    fn decode(&mut self, Chunk { text, .. }: Chunk, rows: &mut Rows) -> Result<usize> {
        let (mut start, mut count, room) = (0, 0, rows.room());
        while start < text.len() && count < room {
            let end = self.0.as_ref().map_or(text.len()..text.len(), |line_end| line_end.find(text.as_bytes(), start));
            if let Some(column) = rows.values.children.first_mut() {
                column.push_text(Slice { text, start, end: end.start });
            }
            (start, count) = (end.end, count + 1);
        }
        rows.values.end_structs(count);
        Ok(start)
    }
}

impl Encoder for Text {
    fn rows<'a>(&'a self, batch: &'a RecordBatch) -> Result<Writer<'a>> {
        let (lines, separator) = (batch.column(0).as_string_view(), self.framing.written_separator());
        Ok(Box::new(move |out, row| {
            if lines.is_valid(row) {
                out.push_str(lines.value(row));
            }
            out.push_str(separator);
            Ok(())
        }))
    }
}
