//! Rows that the driver holds, as a table: those of `createDataFrame`.

use std::iter::once;
use std::sync::Arc;

use bytes::Bytes;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{Field, FieldRef, Schema, SchemaRef};
use datafusion::catalog::TableProvider;
use datafusion::datasource::provider_as_source;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use firesteel_core::{Broadcast, Chunk, Chunks, SparkContext, TaskError};
use serde::{Deserialize, Serialize};

use super::batch::{BATCH_ROWS, Batch, coalesce, value_bytes, with_columns};
use super::input::RunningTask;
use crate::datasource::{Provider, Split, Splitting, Table};
use crate::error::{Result, SqlError};
use crate::types::{StructField, convert, plain_arrow};

/// The name of every such table in a plan.
pub(crate) const LOCAL_RELATION: &str = "LocalRelation";

/// A scan of `batches`, whose columns are converted to the types of `fields`. They are divided as Spark divides them.
pub fn local_relation(sc: &SparkContext, fields: &[StructField], batches: &[RecordBatch]) -> Result<LogicalPlan> {
    // Spark's names may repeat, so these columns are named by their positions.
    let field = |(at, field): (usize, &StructField)| Field::new(at.to_string(), field.data_type.to_arrow(), true);
    let schema = Arc::new(Schema::new(fields.iter().enumerate().map(field).collect::<Vec<_>>()));
    let rows: usize = batches.iter().map(RecordBatch::num_rows).sum();
    let count = rows.min(sc.default_parallelism()).max(1);
    let mut slices = vec![Vec::new(); count];
    let (mut slice, mut position) = (0, 0);
    for batch in batches {
        let mut offset = 0;
        while offset < batch.num_rows() {
            let end = (slice + 1) * rows / count;
            let length = (end - position).min(batch.num_rows() - offset).min(BATCH_ROWS);
            slices[slice].push(batch.slice(offset, length));
            (offset, position) = (offset + length, position + length);
            slice += usize::from(position == end);
        }
    }
    let slices = slices.into_iter().map(|batches| Slice::new(sc, &schema, batches)).collect::<Result<_>>()?;
    let table: Arc<dyn TableProvider> = Arc::new(Provider(Arc::new(LocalTable { schema, rows, slices })));
    Ok(LogicalPlanBuilder::scan(LOCAL_RELATION, provider_as_source(table), None)?.build()?)
}

/// Rows that still lie in the buffers that the client sent, of which only their own part counts as their size.
#[derive(Clone, Debug)]
struct Piece(Batch);

impl Chunk for Piece {
    fn memory_size(&self) -> usize {
        value_bytes(&self.0.0)
    }

    fn rows(&self) -> usize {
        self.0.rows()
    }

    fn encode(&self, out: &mut Vec<u8>) -> Result<(), TaskError> {
        self.0.encode(out)
    }

    fn decode(bytes: Bytes) -> Result<Self, TaskError> {
        Batch::decode(bytes).map(Self)
    }
}

/// `schema` with plain strings. Tasks make views of those that they read, so that the driver copies nothing.
fn stored(schema: &Schema) -> SchemaRef {
    let field = |field: &FieldRef| match field.data_type() {
        nested if nested.is_nested() => Field::clone(field),
        atomic => Field::clone(field).with_data_type(plain_arrow(atomic)),
    };
    Arc::new(Schema::new(schema.fields().iter().map(field).collect::<Vec<_>>()))
}

fn conform(batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    let columns = batch.columns().iter().zip(schema.fields()).map(|(column, field)| convert(column, field.data_type()));
    Ok(with_columns(Arc::clone(schema), columns.collect::<Result<_, _>>()?, batch.num_rows())?)
}

/// The rows of one task. Only the executor that runs it fetches them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Slice(Broadcast<Piece>);

impl Slice {
    fn new(sc: &SparkContext, schema: &SchemaRef, batches: Vec<RecordBatch>) -> Result<Self> {
        let (schema, has_nested) = (stored(schema), schema.fields().iter().any(|it| it.data_type().is_nested()));
        let piece = |batch: &RecordBatch| {
            let batch = conform(batch, &schema)?;
            // A slice of a list has the elements of all rows.
            Ok(Piece(if has_nested { Batch::compact(&batch)? } else { Batch(batch) }))
        };
        Ok(Self(sc.broadcast(batches.iter().map(piece).collect::<Result<_>>()?)?))
    }

    pub(crate) fn read(&self, schema: SchemaRef, session: &TaskContext) -> SendableRecordBatchStream {
        let read = || -> Result<Chunks<Batch>> {
            let position = |field: &FieldRef| field.name().parse().map_err(SqlError::other);
            let columns: Vec<usize> = schema.fields().iter().map(position).collect::<Result<_>>()?;
            let pieces = self.0.value(&RunningTask::of(session)?.context).map_err(SqlError::other)?;
            let piece = move |at: usize| pieces.get(at).map(|it| it.0.0.project(&columns).map_err(TaskError::failed));
            Ok(coalesce(stored(&schema), Box::new((0..).map_while(piece).map(|batch| batch.map(Batch)))))
        };
        let (batches, target) =
            (read().unwrap_or_else(|error| Box::new(once(Err(TaskError::failed(error))))), Arc::clone(&schema));
        let batches = batches.map(move |batch| Ok(conform(&batch.map_err(SqlError::other)?.0, &target)?));
        Box::pin(RecordBatchStreamAdapter::new(schema, futures::stream::iter(batches)))
    }
}

#[derive(Debug)]
struct LocalTable {
    schema: SchemaRef,
    rows: usize,
    slices: Vec<Slice>,
}

impl Table for LocalTable {
    fn name(&self) -> String {
        format!("{} local rows", self.rows)
    }

    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn rows(&self) -> f64 {
        self.rows as f64
    }

    fn may_be_undivided(&self) -> bool {
        true
    }

    fn splits(&self, _: &Splitting) -> Vec<Split> {
        self.slices.iter().cloned().map(Split::Local).collect()
    }
}
