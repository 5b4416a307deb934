//! Writing a file of lines.

use datafusion::arrow::array::{Array, RecordBatch};
use datafusion::arrow::datatypes::Schema;

use super::compression::Compressor;
use super::{Charset, Framing};
use crate::datasource::format::FileWriter;
use crate::datasource::store::Output;
use crate::error::{Result, SqlError};
use crate::types::text::Writer;
use crate::types::{StructField, arrow_fields};

/// Text is passed on in pieces of about this size.
const BUFFER_BYTES: usize = 128 << 10;

/// Writes the records of one format.
pub(crate) trait Encoder: Send + 'static {
    /// What appends a row of `batch` to a text, with its line end.
    fn rows<'a>(&'a self, batch: &'a RecordBatch) -> Result<Writer<'a>>;
}

/// Fails if `encoder` has a bad pattern or cannot write one of these types, so that no task need find that out.
pub(crate) fn check_encoder(encoder: &impl Encoder, schema: &[StructField]) -> Result<()> {
    encoder.rows(&RecordBatch::new_empty(Schema::new(arrow_fields(schema)).into())).map(drop)
}

/// Tells whether a row of `array` is NULL.
pub(crate) fn nullable(array: &dyn Array) -> impl Fn(usize) -> bool + use<> {
    let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
    move |row| nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
}

/// The writer of a file that begins with `header`.
pub(crate) fn file_writer(
    out: Output,
    framing: &Framing,
    mut header: String,
    encoder: impl Encoder,
) -> Result<Box<dyn FileWriter>> {
    if framing.charset == Charset::Utf16 {
        header.insert(0, '\u{feff}');
    }
    let out = Compressor::new(framing.codec, out).map_err(SqlError::other)?;
    Ok(Box::new(LineWriter { encoder, buffer: Buffer { text: header, charset: framing.charset, out } }))
}

struct LineWriter<E> {
    encoder: E,
    buffer: Buffer,
}

struct Buffer {
    text: String,
    charset: Charset,
    out: Compressor<Output>,
}

impl Buffer {
    fn flush(&mut self) -> Result<()> {
        self.out.write_all(&self.charset.encode(&self.text)).map_err(SqlError::other)?;
        self.text.clear();
        Ok(())
    }
}

impl<E: Encoder> FileWriter for LineWriter<E> {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let write = self.encoder.rows(batch)?;
        for row in 0..batch.num_rows() {
            write(&mut self.buffer.text, row)?;
            if self.buffer.text.len() >= BUFFER_BYTES {
                self.buffer.flush()?;
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        self.buffer.flush().map(|()| self.buffer.text.shrink_to_fit())
    }

    fn buffered_bytes(&self) -> usize {
        let (out, codec_bytes) = self.buffer.out.output();
        self.buffer.text.capacity() + codec_bytes + out.buffered()
    }

    fn written_bytes(&self) -> u64 {
        self.buffer.out.output().0.written()
    }

    fn finish(mut self: Box<Self>) -> Result<u64> {
        self.buffer.flush()?;
        self.buffer.out.finish().map_err(SqlError::other)?.finish()
    }
}
