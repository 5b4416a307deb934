//! Rows on their way to the client, as Arrow.

use std::sync::Arc;

use bytes::Bytes;
use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, RecordBatch, RecordBatchOptions, StringViewArray, StructArray,
};
use datafusion::arrow::compute::{concat_batches, is_null, nullif};
use datafusion::arrow::datatypes::{Field, Fields, Schema, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion::arrow::ipc::writer::StreamWriter;
use firesteel_sql::error::Result;
use firesteel_sql::types::{Details, SparkType, StructField, export, plain_arrow};

use crate::convert::types::schema_to_proto;
use crate::operation::Operation;
use crate::proto::execute_plan_response::{ArrowBatch, ResponseType};
use crate::proto::{self, ExecutePlanResponse};

/// About how much a response holds. Each costs the client a call, to release it.
const RESPONSE_BYTES: usize = 8 << 20;

/// The most that a response holds, if the client can piece a batch together. Clients take 128 MiB.
const CHUNK_BYTES: usize = 64 << 20;

/// The schema of `fields` as clients expect it. Those past the end of `details` may be NULL.
pub(super) fn wire_schema(fields: &[StructField], details: &[Details]) -> SchemaRef {
    let field = |(at, field): (usize, &StructField)| {
        Field::new(&field.name, plain_arrow(&field.data_type.to_arrow()), details.get(at).is_none_or(|it| !it.not_null))
    };
    Arc::new(Schema::new(fields.iter().enumerate().map(field).collect::<Fields>()))
}

/// Makes the fields of a struct NULL where it is. They are in Spark's results, and pandas picks its types by them.
fn with_null_fields(column: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    let Some(parent) = column.as_struct_opt() else { return Ok(Arc::clone(column)) };
    let field = |field: &ArrayRef| match parent.null_count() == 0 || field.data_type().is_null() {
        true => with_null_fields(field),
        false => with_null_fields(&nullif(field, &is_null(parent)?)?),
    };
    let fields = parent.columns().iter().map(field).collect::<Result<_, _>>()?;
    Ok(Arc::new(StructArray::try_new_with_length(
        parent.fields().clone(),
        fields,
        parent.nulls().cloned(),
        parent.len(),
    )?))
}

/// An Arrow stream of one batch, which is all that a client takes, with the rows of `batches`.
pub(super) fn encode(schema: &SchemaRef, batches: &[RecordBatch]) -> Result<Bytes> {
    // Each batch is converted while it is small enough for the processor's cache.
    let plain = |batch: &RecordBatch| {
        let columns = batch.columns().iter().zip(schema.fields());
        let columns = columns.map(|(column, field)| export(&with_null_fields(column)?, field.data_type()));
        let rows = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        RecordBatch::try_new_with_options(Arc::clone(schema), columns.collect::<Result<_, _>>()?, &rows)
    };
    let batch = concat_batches(schema, &batches.iter().map(plain).collect::<Result<Vec<_>, _>>()?)?;
    let mut writer = StreamWriter::try_new(Vec::with_capacity(batch.get_array_memory_size() + 1024), schema)?;
    writer.write(&batch)?;
    Ok(writer.into_inner()?.into())
}

/// Sends the rows of one query.
pub(super) struct Results<'a> {
    operation: &'a Operation,
    takes_chunks: bool,
    /// It goes with the first rows, and is then gone.
    spark_schema: Option<proto::DataType>,
    schema: SchemaRef,
    pending: Vec<RecordBatch>,
    pending_bytes: usize,
    rows_sent: i64,
}

impl<'a> Results<'a> {
    pub(super) fn new(
        operation: &'a Operation,
        fields: &[StructField],
        details: &[Details],
        takes_chunks: bool,
    ) -> Self {
        let (spark_schema, schema) = (Some(schema_to_proto(fields, details)), wire_schema(fields, &[]));
        Self { operation, takes_chunks, spark_schema, schema, pending: Vec::new(), pending_bytes: 0, rows_sent: 0 }
    }

    /// Adds rows. It blocks while the client is behind.
    pub(super) fn push(&mut self, batch: RecordBatch) -> Result<()> {
        let (rows, bytes) = (batch.num_rows(), batch.get_array_memory_size());
        let length = rows.div_ceil(bytes / RESPONSE_BYTES + 1).max(1);
        for start in (0..rows).step_by(length) {
            let length = length.min(rows - start);
            self.pending.push(batch.slice(start, length));
            self.pending_bytes += bytes * length / rows;
            if self.pending_bytes >= RESPONSE_BYTES {
                self.flush()?;
            }
        }
        Ok(())
    }

    /// Sends what is left. Even an empty result has a batch.
    pub(super) fn finish(&mut self) -> Result<()> {
        if self.pending.is_empty() && self.spark_schema.is_none() { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<()> {
        let row_count = self.pending.iter().map(|batch| batch.num_rows() as i64).sum();
        let mut data = encode(&self.schema, &std::mem::take(&mut self.pending))?;
        let size = if self.takes_chunks { CHUNK_BYTES } else { data.len() };
        let chunks = data.len().div_ceil(size) as i64;
        for index in 0..chunks {
            let batch = ArrowBatch {
                row_count,
                data: data.split_to(size.min(data.len())),
                start_offset: Some(self.rows_sent),
                chunk_index: Some(index),
                num_chunks_in_batch: Some(chunks),
            };
            let (schema, response_type) = (self.spark_schema.take(), Some(ResponseType::ArrowBatch(batch)));
            self.operation.send(ExecutePlanResponse { schema, response_type, ..self.operation.response() })?;
        }
        (self.rows_sent, self.pending_bytes) = (self.rows_sent + row_count, 0);
        Ok(())
    }
}

/// Sends a result of one string.
pub(super) fn send_text(operation: &Operation, text: &str, takes_chunks: bool) -> Result<()> {
    let field = StructField { name: "value".to_owned(), data_type: SparkType::String };
    let mut results = Results::new(operation, &[field], &[], takes_chunks);
    results.push(RecordBatch::try_from_iter([("value", Arc::new(StringViewArray::from(vec![text])) as _)])?)?;
    results.finish()
}
