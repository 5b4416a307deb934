//! Writes Parquet files that Spark reads back with the same types.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayData, ArrayRef, make_array};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, IntervalUnit, Schema, SchemaRef};
use datafusion::arrow::record_batch::RecordBatch;
use datafusion::common::hash_utils::{RandomState, create_hashes};
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::arrow::arrow_writer::ArrowWriterOptions;
use datafusion::parquet::basic::{BrotliLevel, Compression, GzipLevel, ZstdLevel};
use datafusion::parquet::file::metadata::KeyValue;
use datafusion::parquet::file::properties::WriterProperties;
use datafusion::parquet::schema::types::ColumnPath;
use firesteel_conf::SparkConf;
use serde::{Deserialize, Serialize};

use super::first_other;
use super::schema::SPARK_SCHEMA;
use crate::datasource::options::invalid;
use crate::datasource::{FileWriter, Options, Output, keys};
use crate::error::{Result, SqlError};
use crate::types::{StructField, arrow_fields, json};

/// A row group is held in memory until it is whole.
const ROW_GROUP_BYTES: usize = 64 << 20;
/// How many rows show whether a column's values repeat.
const SAMPLE_ROWS: usize = 2048;

/// Spark's switches for writing that are supported with only one value.
const FIXED: [(&str, &str); 4] = [
    ("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED"),
    ("spark.sql.parquet.int96RebaseModeInWrite", "CORRECTED"),
    ("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS"),
    ("spark.sql.parquet.writeLegacyFormat", "false"),
];

/// Each codec by Spark's name, with what it adds to a file's name.
fn codec(name: &str) -> Result<(Compression, &'static str)> {
    Ok(match name {
        "none" | "uncompressed" => (Compression::UNCOMPRESSED, ""),
        "snappy" => (Compression::SNAPPY, ".snappy"),
        "gzip" => (Compression::GZIP(GzipLevel::default()), ".gz"),
        "brotli" => (Compression::BROTLI(BrotliLevel::default()), ".br"),
        "lz4" => (Compression::LZ4, ".lz4hadoop"),
        "lz4_raw" => (Compression::LZ4_RAW, ".lz4raw"),
        "zstd" => (Compression::ZSTD(ZstdLevel::try_new(3)?), ".zstd"),
        "lzo" => return Err(SqlError::unsupported("the codec lzo")),
        _ => {
            let message =
                format!("The codec {name} is not available. Use none, snappy, gzip, brotli, lz4, lz4_raw or zstd.");
            return Err(SqlError::new("CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION", message));
        }
    })
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct WriteOptions {
    codec: String,
    row_group_bytes: usize,
    page_bytes: Option<usize>,
    uses_dictionaries: bool,
    /// A setting that reading can ignore, and writing cannot.
    unsupported: Option<String>,
}

impl WriteOptions {
    pub(super) fn new(options: &mut Options, conf: &SparkConf) -> Result<Self> {
        let codec = options.take_any(&["compression", "parquet.compression"]);
        let mut hadoop =
            |key: &str| options.take(key).or_else(|| Some(conf.get_raw(&format!("spark.hadoop.{key}"))?.to_owned()));
        let mut size = |key| {
            let parse = |text: String| {
                text.parse()
                    .ok()
                    .filter(|&bytes| bytes > 0)
                    .ok_or_else(|| invalid(key, &text, "it is no size in bytes"))
            };
            hadoop(key).map(parse).transpose()
        };
        Ok(Self {
            codec: codec.unwrap_or(conf.get(&keys::PARQUET_COMPRESSION)?).trim().to_ascii_lowercase(),
            row_group_bytes: size("parquet.block.size")?.unwrap_or(ROW_GROUP_BYTES),
            page_bytes: size("parquet.page.size")?,
            uses_dictionaries: hadoop("parquet.enable.dictionary")
                .is_none_or(|text| !text.eq_ignore_ascii_case("false")),
            unsupported: first_other(conf, &FIXED),
        })
    }

    pub(super) fn check(&self) -> Result<()> {
        codec(&self.codec)?;
        self.unsupported.as_ref().map_or(Ok(()), |setting| Err(SqlError::unsupported(setting)))
    }

    pub(super) fn extension(&self) -> String {
        format!("{}.parquet", codec(&self.codec).map_or("", |(_, extension)| extension))
    }

    pub(super) fn writer(&self, out: Output, columns: &[StructField]) -> Writer {
        let schema = Arc::new(Schema::new(arrow_fields(columns).iter().map(stored_field).collect::<Vec<_>>()));
        Writer { options: self.clone(), schema, spark_schema: json::write_schema(columns), out: Some(out), file: None }
    }
}

/// Spark stores intervals as plain numbers.
fn stored_field(field: &FieldRef) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Interval(IntervalUnit::YearMonth) => DataType::Int32,
        DataType::Duration(_) => DataType::Int64,
        DataType::List(element) => DataType::List(stored_field(element)),
        DataType::Map(entries, is_sorted) => DataType::Map(stored_field(entries), *is_sorted),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(stored_field).collect()),
        _ => return Arc::clone(field),
    };
    Arc::new(Field::clone(field).with_data_type(data_type))
}

/// `array` as the type that [`stored_field`] gives, which has the same bytes.
fn stored(array: &ArrayRef, field: &Field) -> Result<ArrayRef> {
    fn retyped(data: &ArrayData, data_type: &DataType) -> Result<ArrayData> {
        let children = match data_type {
            DataType::List(child) | DataType::Map(child, _) => std::slice::from_ref(child),
            DataType::Struct(children) => &children[..],
            _ => &[],
        };
        let children = data.child_data().iter().zip(children).map(|(data, child)| retyped(data, child.data_type()));
        let children = children.collect::<Result<_>>()?;
        Ok(data.clone().into_builder().data_type(data_type.clone()).child_data(children).build()?)
    }
    if array.data_type() == field.data_type() {
        return Ok(Arc::clone(array));
    }
    Ok(make_array(retyped(&array.to_data(), field.data_type())?))
}

/// Whether so few values of `column` repeat that a dictionary would only cost time before it was given up.
fn is_mostly_distinct(column: &ArrayRef) -> bool {
    let sample = column.slice(0, column.len().min(SAMPLE_ROWS));
    let mut hashes = vec![0; sample.len()];
    if create_hashes([&sample], &RandomState::default(), &mut hashes).is_err() {
        return false;
    }
    let distinct = hashes.iter().collect::<foldhash::HashSet<_>>().len();
    distinct * 100 > (sample.len() - sample.null_count()) * 95
}

pub(super) struct Writer {
    options: WriteOptions,
    schema: SchemaRef,
    spark_schema: String,
    /// It moves into `file` with the first rows, which decide the encodings.
    out: Option<Output>,
    file: Option<ArrowWriter<Output>>,
}

impl Writer {
    fn file(&mut self, first_rows: &[ArrayRef]) -> Result<&mut ArrowWriter<Output>> {
        if let Some(out) = self.out.take() {
            let notes = vec![
                // It tells Spark which calendar the dates are in.
                KeyValue::new("org.apache.spark.version".to_owned(), "4.1.0".to_owned()),
                KeyValue::new(SPARK_SCHEMA.to_owned(), std::mem::take(&mut self.spark_schema)),
            ];
            let mut properties = WriterProperties::builder()
                .set_compression(codec(&self.options.codec)?.0)
                .set_max_row_group_bytes(Some(self.options.row_group_bytes))
                .set_dictionary_enabled(self.options.uses_dictionaries)
                .set_write_batch_size(8192)
                .set_coerce_types(true)
                .set_key_value_metadata(Some(notes));
            if let Some(bytes) = self.options.page_bytes {
                properties = properties.set_data_page_size_limit(bytes);
            }
            for (field, column) in self.schema.fields().iter().zip(first_rows) {
                if !field.data_type().is_nested() && is_mostly_distinct(column) {
                    properties =
                        properties.set_column_dictionary_enabled(ColumnPath::from(field.name().as_str()), false);
                }
            }
            let options = ArrowWriterOptions::new()
                .with_properties(properties.build())
                .with_skip_arrow_metadata(true)
                .with_schema_root("spark_schema".to_owned());
            self.file = Some(ArrowWriter::try_new_with_options(out, Arc::clone(&self.schema), options)?);
        }
        self.file.as_mut().ok_or_else(|| SqlError::other("The Parquet file could not be started."))
    }
}

impl FileWriter for Writer {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let columns = batch.columns().iter().zip(self.schema.fields()).map(|(column, field)| stored(column, field));
        let batch = RecordBatch::try_new(Arc::clone(&self.schema), columns.collect::<Result<_>>()?)?;
        Ok(self.file(batch.columns())?.write(&batch)?)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(self.file.iter_mut().try_for_each(ArrowWriter::flush)?)
    }

    fn buffered_bytes(&self) -> usize {
        self.file.as_ref().map_or(0, |file| file.memory_size() + file.inner().buffered())
    }

    fn written_bytes(&self) -> u64 {
        self.file.as_ref().map_or(0, |file| (file.bytes_written() + file.in_progress_size()) as u64)
    }

    fn finish(mut self: Box<Self>) -> Result<u64> {
        self.file(&[])?;
        self.file.map(ArrowWriter::into_inner).transpose()?.map_or(Ok(0), Output::finish)
    }
}
