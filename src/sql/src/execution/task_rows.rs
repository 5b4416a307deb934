//! Drives the plan of a task, on the task's own thread.

use std::sync::Arc;
use std::task::Poll;

use datafusion::arrow::array::{RecordBatch, UInt64Array};
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_expr::{LexOrdering, PhysicalSortExpr};
use datafusion::physical_plan::empty::EmptyExec;
use firesteel_core::{TaskContext, TaskError};
use futures::{StreamExt, stream};
use tokio::runtime::Runtime;

use super::Plan;
use super::budget::within_budget;
use super::exchange::{columns_of, project};
use super::once::once;
use super::sorts::sort_task;
use crate::error::{Result, SqlError};

/// The rows of a task, computed as they are asked for.
pub(crate) struct TaskRows {
    stream: SendableRecordBatchStream,
    session: Arc<datafusion::execution::TaskContext>,
    runtime: Runtime,
    context: TaskContext,
}

impl TaskRows {
    pub(super) fn start(
        plan: &Plan,
        session: Arc<datafusion::execution::TaskContext>,
        context: TaskContext,
    ) -> Result<Self> {
        // One thread, so that a task uses the one core that the scheduler gave it.
        let runtime = tokio::runtime::Builder::new_current_thread().build().map_err(SqlError::other)?;
        let stream = runtime.block_on(async { plan.execute(0, Arc::clone(&session)) })?;
        Ok(Self { stream, session, runtime, context })
    }

    pub(crate) fn schema(&self) -> SchemaRef {
        self.stream.schema()
    }

    /// The rows of `taken` and then those still to come, sorted by `columns`. Equal rows keep their order.
    ///
    /// The sort draws on the task's memory, and spills.
    pub(crate) fn sorted_by(self, columns: &[usize], taken: Vec<RecordBatch>) -> Result<Self> {
        let (schema, mut seen) = (self.schema(), 0);
        let position = Arc::new(Field::new("position", DataType::UInt64, false));
        let numbered = Arc::new(Schema::new(schema.fields().iter().cloned().chain([position]).collect::<Vec<_>>()));
        let all = columns_of(&numbered);
        let keys = columns.iter().copied().chain([schema.fields().len()]);
        let order = LexOrdering::new(keys.map(|key| PhysicalSortExpr::new_default(Arc::clone(&all[key].0))));
        let with_position = Arc::clone(&numbered);
        let rows = stream::iter(taken).map(Ok).chain(self.stream).map(move |batch| {
            let (_, mut columns, rows) = batch?.into_parts();
            columns.push(Arc::new(UInt64Array::from_iter_values(seen..seen + rows as u64)));
            seen += rows as u64;
            Ok(RecordBatch::try_new(Arc::clone(&with_position), columns)?)
        });
        let sorted =
            sort_task(once(&EmptyExec::new(numbered), rows.boxed()), &order.expect("the position is a key"), None);
        let plan = project(within_budget(sorted)?, columns_of(&schema))?;
        let stream = self.runtime.block_on(async { plan.execute(0, Arc::clone(&self.session)) })?;
        Ok(Self { stream, ..self })
    }
}

impl Iterator for TaskRows {
    type Item = Result<RecordBatch, TaskError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.runtime.block_on(std::future::poll_fn(|waker| {
            if self.context.is_killed() {
                return Poll::Ready(Some(Err(TaskError::Killed)));
            }
            let polled = self.stream.poll_next_unpin(waker);
            polled.map(|batch| batch.map(|batch| Ok(batch.map_err(SqlError::from)?)))
        }))
    }
}
