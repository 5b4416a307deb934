//! Rows that the driver holds, as a table: those of `createDataFrame`.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::{CastOptions, cast_with_options};
use datafusion::arrow::datatypes::{Field, FieldRef, Schema, SchemaRef};
use datafusion::catalog::TableProvider;
use datafusion::datasource::provider_as_source;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use firesteel_core::{Broadcast, SparkContext};
use serde::{Deserialize, Serialize};

use super::batch::{BATCH_ROWS, Batch, coalesce, with_columns};
use super::input::RunningTask;
use crate::datasource::{Provider, Split, Splitting, Table};
use crate::error::{Result, SqlError};
use crate::types::StructField;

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

/// The rows of one task. Only the executor that runs it fetches them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Slice(Broadcast<Batch>);

impl Slice {
    fn new(sc: &SparkContext, schema: &SchemaRef, batches: Vec<RecordBatch>) -> Result<Self> {
        let target = Arc::clone(schema);
        let convert = move |batch: RecordBatch| -> Result<Batch> {
            let strict = CastOptions { safe: false, ..CastOptions::default() };
            let columns = batch.columns().iter().zip(target.fields());
            let columns = columns.map(|(column, field)| cast_with_options(column, field.data_type(), &strict));
            Ok(Batch(with_columns(Arc::clone(&target), columns.collect::<Result<_, _>>()?, batch.num_rows())?))
        };
        let converted = Box::new(batches.into_iter().map(move |batch| Ok(convert(batch)?)));
        let compact = |batch: Result<Batch, _>| Ok(Batch::compact(&batch.map_err(SqlError::other)?.0)?);
        Ok(Self(sc.broadcast(coalesce(Arc::clone(schema), converted).map(compact).collect::<Result<_>>()?)?))
    }

    pub(crate) fn read(&self, schema: SchemaRef, session: &TaskContext) -> SendableRecordBatchStream {
        let read = || -> Result<Vec<RecordBatch>> {
            let position = |field: &FieldRef| field.name().parse().map_err(SqlError::other);
            let columns: Vec<usize> = schema.fields().iter().map(position).collect::<Result<_>>()?;
            let batches = self.0.value(&RunningTask::of(session)?.context).map_err(SqlError::other)?;
            Ok(batches.iter().map(|Batch(batch)| batch.project(&columns)).collect::<Result<_, _>>()?)
        };
        let batches = match read() {
            Ok(batches) => batches.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error.into())],
        };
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

    fn splits(&self, _: &Splitting) -> Vec<Split> {
        self.slices.iter().cloned().map(Split::Local).collect()
    }
}
