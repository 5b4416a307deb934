//! Arrow batches as the chunks that shuffles, broadcasts and results are made of.

use std::sync::Arc;

use bytes::Bytes;
use datafusion::arrow::array::{Array, ArrayRef, AsArray, GenericByteViewArray, make_array};
use datafusion::arrow::buffer::Buffer;
use datafusion::arrow::compute::BatchCoalescer;
use datafusion::arrow::datatypes::{ByteViewType, DataType, Schema, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion::arrow::ipc::reader::StreamDecoder;
use datafusion::arrow::ipc::writer::StreamWriter;
use datafusion::arrow::record_batch::{RecordBatch, RecordBatchOptions};
use datafusion::common::scalar::copy_array_data;
use datafusion::physical_plan::spill::get_record_batch_memory_size;
use firesteel_core::{Chunk, Chunks, TaskError};

use super::dataset::row_bytes;

/// The rows in a full batch. It is DataFusion's default.
pub(super) const BATCH_ROWS: usize = 8192;

/// Operators set aside room for a full batch of every column, so a very wide table has shorter ones.
pub(super) fn batch_rows(schema: &Schema) -> usize {
    const FULL_BYTES: f64 = (4 << 20) as f64;
    const FEWEST_ROWS: usize = 64;
    ((FULL_BYTES / row_bytes(schema)) as usize).clamp(FEWEST_ROWS, BATCH_ROWS)
}

/// A batch that leaves its task.
#[derive(Clone, Debug)]
pub(crate) struct Batch(pub(super) RecordBatch);

impl Batch {
    /// Wraps `batch`, copying its values out of any buffers that are mostly unused or other rows'.
    ///
    /// A few filtered rows may point into whole Parquet pages. They would keep those in memory, count as large
    /// against every limit, and drag them over the network.
    pub(super) fn compact(batch: &RecordBatch) -> Result<Self, ArrowError> {
        let columns = batch.columns().iter().map(compact_array).collect::<Result<_, _>>()?;
        with_columns(batch.schema(), columns, batch.num_rows()).map(Self)
    }
}

impl Chunk for Batch {
    fn memory_size(&self) -> usize {
        get_record_batch_memory_size(&self.0)
    }

    fn rows(&self) -> usize {
        self.0.num_rows()
    }

    fn encode(&self, out: &mut Vec<u8>) -> Result<(), TaskError> {
        let mut writer = StreamWriter::try_new(out, self.0.schema_ref()).map_err(TaskError::failed)?;
        writer.write(&self.0).and_then(|()| writer.finish()).map_err(TaskError::failed)
    }

    fn decode(bytes: Bytes) -> Result<Self, TaskError> {
        let batch = StreamDecoder::new().decode(&mut Buffer::from(bytes)).map_err(TaskError::failed)?;
        batch.map(Self).ok_or_else(|| TaskError::failed("an Arrow stream holds no batch"))
    }
}

/// The bytes of the values of `batch`, without the rest of any buffers that it shares.
pub(super) fn value_bytes(batch: &RecordBatch) -> usize {
    batch.columns().iter().map(array_bytes).sum()
}

/// [`value_bytes`] of one column.
pub(crate) fn array_bytes(column: &ArrayRef) -> usize {
    match column.data_type() {
        DataType::Utf8View => size_of::<u128>() * column.len() + column.as_string_view().total_buffer_bytes_used(),
        DataType::BinaryView => size_of::<u128>() * column.len() + column.as_binary_view().total_buffer_bytes_used(),
        _ => column.to_data().get_slice_memory_size().unwrap_or_else(|_| column.get_buffer_memory_size()),
    }
}

/// [`Batch::compact`] of one column.
pub(crate) fn compact_array(column: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    compact_strings(&trim(column)?)
}

/// Cuts `batch` into slices of at most `rows` rows.
pub(super) fn pieces(batch: RecordBatch, rows: usize) -> impl Iterator<Item = RecordBatch> {
    let all = batch.num_rows();
    (0..all).step_by(rows).map(move |start| batch.slice(start, rows.min(all - start)))
}

/// A batch of `rows` rows. The count is explicit because `count(*)` reads batches with no columns.
pub(super) fn with_columns(schema: SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch, ArrowError> {
    RecordBatch::try_new_with_options(schema, columns, &RecordBatchOptions::new().with_row_count(Some(rows)))
}

/// Gives the rows of `chunks` under `schema`, with small batches merged, so that kernels work on long arrays.
///
/// The branches of a union write batches that differ in names and nullability, which `schema` evens out.
pub(super) fn coalesce(schema: SchemaRef, chunks: Chunks<Batch>) -> Chunks<Batch> {
    let mut chunks = chunks.fuse();
    let rows = batch_rows(&schema);
    let mut coalescer = BatchCoalescer::new(Arc::clone(&schema), rows).with_biggest_coalesce_batch_size(Some(rows / 2));
    let mut next = move || -> Result<Option<Batch>, TaskError> {
        while !coalescer.has_completed_batch() {
            let Some(Batch(batch)) = chunks.next().transpose()? else {
                coalescer.finish_buffered_batch().map_err(TaskError::failed)?;
                break;
            };
            with_columns(Arc::clone(&schema), batch.columns().to_vec(), batch.num_rows())
                .and_then(|batch| coalescer.push_batch(batch))
                .map_err(TaskError::failed)?;
        }
        Ok(coalescer.next_completed_batch().map(Batch))
    };
    Box::new(std::iter::from_fn(move || next().transpose()))
}

fn trim(array: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    /// Buffers are padded, so a small one is never full.
    const PADDING: usize = 256;
    let data = array.to_data();
    let is_sparse = data.get_buffer_memory_size() > 2 * data.get_slice_memory_size()? + PADDING;
    Ok(if is_sparse { make_array(copy_array_data(&data)) } else { Arc::clone(array) })
}

fn compact_strings(array: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    Ok(match array.data_type() {
        DataType::Utf8View => compact_views(array.as_string_view()),
        DataType::BinaryView => compact_views(array.as_binary_view()),
        nested if nested.is_nested() => {
            let data = array.to_data();
            let children =
                data.child_data().iter().map(|child| Ok(compact_strings(&make_array(child.clone()))?.to_data()));
            let children = children.collect::<Result<_, ArrowError>>()?;
            make_array(data.into_builder().child_data(children).build()?)
        }
        _ => Arc::clone(array),
    })
}

fn compact_views<T: ByteViewType>(array: &GenericByteViewArray<T>) -> ArrayRef {
    let held: usize = array.data_buffers().iter().map(Buffer::capacity).sum();
    let used = array.total_buffer_bytes_used();
    Arc::new(if held > used + used / 4 { array.gc() } else { array.clone() })
}
