//! An open Parquet file: its footer, and its bytes as the decoder asks for them.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Schema};
use datafusion::parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use datafusion::parquet::arrow::{ArrowBinaryType, ArrowStringType};
use datafusion::parquet::basic::Type as PhysicalType;
use datafusion::parquet::errors::{ParquetError, Result as ParquetResult};
use datafusion::parquet::file::metadata::{
    ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
};
use datafusion::parquet::file::reader::{ChunkReader, Length};

use crate::datasource::FileStatus;
use crate::datasource::files::NO_FOOTER;
use crate::datasource::store::RandomAccess;
use crate::error::{Result, SqlError};
use crate::limits::MAX_TYPE_DEPTH;
use crate::types::SparkType;

/// This much of a file's end is read at once. It holds most footers, and the whole of a small file.
const TAIL: u64 = 64 << 10;
/// The footer's length and the letters `PAR1`.
const TRAILER: usize = 8;
const MAX_FOOTER: u64 = 256 << 20;
/// An array or a map takes two of Parquet's levels.
const MAX_DEPTH: usize = 2 * MAX_TYPE_DEPTH + 1;
const MAX_FIELDS: usize = 200_000;
const STACK_PER_LEVEL: usize = 8 << 10;
/// Enough for most pages' headers.
const HEADER: u64 = 256;

pub(super) struct ParquetFile {
    pub(super) metadata: Arc<ParquetMetaData>,
    pub(super) bytes: FileBytes,
}

impl ParquetFile {
    pub(super) fn open(file: &FileStatus, with_statistics: bool) -> Result<Self> {
        let (source, size) = (file.open().map_err(SqlError::other)?, file.size);
        let tail = source.read(size.saturating_sub(TAIL)..size).map_err(SqlError::other)?;
        let no_footer = |why: &str| SqlError::new(NO_FOOTER, format!("Could not read the Parquet footer: {why}."));
        let length = match tail.last_chunk::<TRAILER>() {
            Some(&[a, b, c, d, b'P', b'A', b'R', b'1']) => u64::from(u32::from_le_bytes([a, b, c, d])),
            Some([.., b'P', b'A', b'R', b'E']) => return Err(SqlError::unsupported("encrypted Parquet")),
            _ if source.read(0..size.min(4)).is_ok_and(|start| start == "PAR1") => {
                return Err(no_footer("the file is cut short, or is still being written"));
            }
            _ => return Err(no_footer("it is not a Parquet file")),
        };
        let end = size - TRAILER as u64;
        if length > end.min(MAX_FOOTER) {
            return Err(no_footer(&format!("its length is given as {length} bytes")));
        }
        let bytes = FileBytes { source: Arc::new(source), size, pieces: [(size - tail.len() as u64, tail)].into() };
        let footer = bytes.read(end - length..end).map_err(SqlError::other)?;
        let statistics =
            if with_statistics { ParquetStatisticsPolicy::KeepAll } else { ParquetStatisticsPolicy::SkipAll };
        let options = ParquetMetaDataOptions::new()
            .with_column_stats_policy(statistics)
            .with_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll)
            .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
        let metadata = guarded(|| decode(&footer, &options));
        Ok(Self { metadata: Arc::new(metadata.map_err(|error| no_footer(&error.to_string()))?), bytes })
    }

    /// The value of a note in the footer.
    pub(super) fn note(&self, key: &str) -> Option<&str> {
        let note = self.metadata.file_metadata().key_value_metadata()?.iter().find(|note| note.key == key)?;
        Some(note.value.as_deref().unwrap_or_default())
    }

    /// The Arrow types that the columns are decoded as.
    pub(super) fn decoding(&self) -> Result<ArrowReaderMetadata> {
        // Spark goes by Parquet's own types, and never by the Arrow schema that some writers add.
        let options = ArrowReaderOptions::new()
            .with_skip_arrow_metadata(true)
            .with_arrow_string_type(Some(ArrowStringType::Utf8View))
            .with_arrow_binary_type(Some(ArrowBinaryType::BinaryView));
        let plain = guarded(|| Ok(ArrowReaderMetadata::try_new(Arc::clone(&self.metadata), options)?))?;
        let mut leaves = plain.parquet_schema().columns().iter().map(|leaf| leaf.physical_type());
        if leaves.clone().all(|leaf| leaf != PhysicalType::INT96) {
            return Ok(plain);
        }
        let fields: Vec<_> =
            plain.schema().fields().iter().map(|field| with_int96_as_micros(field, &mut leaves)).collect();
        let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
        Ok(ArrowReaderMetadata::try_new(Arc::clone(&self.metadata), options)?)
    }
}

/// The decoder recurses as deep as the schema nests, which may be as deep as it has fields.
fn decode(footer: &[u8], options: &ParquetMetaDataOptions) -> Result<ParquetMetaData> {
    // In Thrift's compact form, the version comes first and then the length of the list of fields.
    let fields = match footer {
        [0x15, _, 0x19, 0xfc, count @ ..] => {
            prost::encoding::decode_varint(&mut &*count).map_err(SqlError::other)? as usize
        }
        [0x15, _, 0x19, short, ..] => usize::from(short >> 4),
        _ => footer.len().min(MAX_FIELDS),
    };
    if fields > MAX_FIELDS {
        return Err(SqlError::other(format!("it has more than {MAX_FIELDS} fields")));
    }
    let stack = fields * STACK_PER_LEVEL;
    stacker::maybe_grow(stack, stack + (1 << 20), || {
        let metadata = ParquetMetaDataReader::decode_metadata_with_options(footer, Some(options))?;
        let mut level = vec![metadata.file_metadata().schema()];
        for _ in 0..=MAX_DEPTH {
            level =
                level.into_iter().filter(|it| it.is_group()).flat_map(|it| it.get_fields()).map(|it| &**it).collect();
        }
        let is_too_deep = !level.is_empty();
        if is_too_deep {
            Err(SqlError::other(format!("its columns nest more than {MAX_DEPTH} deep")))
        } else {
            Ok(metadata)
        }
    })
}

/// As nanoseconds, which is the default, INT96 would wrap around outside the years 1678 to 2261.
fn with_int96_as_micros(field: &FieldRef, leaves: &mut dyn Iterator<Item = PhysicalType>) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::List(element) => DataType::List(with_int96_as_micros(element, leaves)),
        DataType::Map(entries, is_sorted) => DataType::Map(with_int96_as_micros(entries, leaves), *is_sorted),
        DataType::Struct(fields) => {
            DataType::Struct(fields.iter().map(|it| with_int96_as_micros(it, leaves)).collect())
        }
        _ if leaves.next() == Some(PhysicalType::INT96) => SparkType::Timestamp.to_arrow(),
        other => other.clone(),
    };
    Arc::new(Field::clone(field).with_data_type(data_type))
}

/// Runs the decoder, which panics on some damaged files.
pub(super) fn guarded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
        Err(SqlError::other(format!("The file is damaged: {}", cause.unwrap_or("it cannot be decoded"))))
    })
}

impl From<ParquetError> for SqlError {
    fn from(error: ParquetError) -> Self {
        Self::other(error)
    }
}

/// A file, some pieces of which are in memory.
#[derive(Clone)]
pub(super) struct FileBytes {
    source: Arc<RandomAccess>,
    size: u64,
    /// Each with its start.
    pieces: Arc<[(u64, Bytes)]>,
}

impl FileBytes {
    /// The same file, made ready for reading `ranges`.
    pub(super) fn with(&self, mut ranges: Vec<Range<u64>>) -> Result<Self> {
        ranges.retain(|range| self.in_memory(range).is_none());
        let fetched = self.source.prefetch(ranges).map_err(SqlError::other)?;
        Ok(Self { pieces: fetched.into_iter().chain(self.pieces.iter().cloned()).collect(), ..self.clone() })
    }

    /// The rest of a piece that holds all of `range`, from the range's start.
    fn in_memory(&self, range: &Range<u64>) -> Option<Bytes> {
        let holds = |(start, bytes): &&(u64, Bytes)| *start <= range.start && range.end <= start + bytes.len() as u64;
        self.pieces.iter().find(holds).map(|(start, bytes)| bytes.slice((range.start - start) as usize..))
    }

    fn read(&self, range: Range<u64>) -> io::Result<Bytes> {
        if range.end > self.size {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "a page lies beyond the end of the file"));
        }
        match self.in_memory(&range) {
            Some(bytes) => Ok(bytes.slice(..(range.end - range.start) as usize)),
            None => self.source.read(range),
        }
    }
}

impl Length for FileBytes {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for FileBytes {
    type T = HeaderReader;

    fn get_read(&self, start: u64) -> ParquetResult<HeaderReader> {
        let ready = self.in_memory(&(start..start.saturating_add(1))).unwrap_or_default();
        Ok(HeaderReader { file: self.clone(), next: start + ready.len() as u64, ready })
    }

    fn get_bytes(&self, start: u64, length: usize) -> ParquetResult<Bytes> {
        Ok(self.read(start..start.saturating_add(length as u64))?)
    }
}

/// Reads on from some position, a little at a time.
pub(super) struct HeaderReader {
    file: FileBytes,
    ready: Bytes,
    next: u64,
}

impl Read for HeaderReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ready.is_empty() && self.next < self.file.size {
            let end = self.file.size.min(self.next + HEADER.max(buffer.len() as u64));
            self.ready = self.file.read(std::mem::replace(&mut self.next, end)..end)?;
        }
        (&mut self.ready).reader().read(buffer)
    }
}
