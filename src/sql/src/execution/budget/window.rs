//! Windows, whose operators in DataFusion neither spill nor count what they hold.

use std::collections::VecDeque;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::{concat_batches, partition};
use datafusion::common::internal_datafusion_err;
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr_common::utils::evaluate_expressions_to_arrays;
use datafusion::physical_plan::windows::WindowAggExec;
use futures::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;

use super::{input_of, run_on};
use crate::execution::Plan;
use crate::execution::batch::{BATCH_ROWS, pieces, value_bytes};
use crate::execution::once::Batches;

/// Rows that wait in a window, as the count and the bytes of each batch.
struct Waiting {
    batches: VecDeque<(usize, usize)>,
    memory: MemoryReservation,
}

impl Waiting {
    fn new(session: &TaskContext) -> Self {
        let memory = MemoryConsumer::new("One partition of a window, which cannot spill,");
        Self { batches: VecDeque::new(), memory: memory.register(session.memory_pool()) }
    }

    fn enter(&mut self, batch: &RecordBatch) -> Result<()> {
        // The operators copy what they hold into one batch.
        let bytes = 2 * value_bytes(batch);
        self.batches.push_back((batch.num_rows(), bytes));
        // Two batches meet wherever a partition crosses from one to the next, however small it is.
        if self.batches.len() <= 2 {
            self.memory.grow(bytes);
            return Ok(());
        }
        self.memory.try_grow(bytes)
    }

    fn leave(&mut self, mut rows: usize) {
        while let Some((waiting, bytes)) = self.batches.front_mut() {
            if *waiting > rows {
                *waiting -= rows;
                return;
            }
            rows -= *waiting;
            self.memory.shrink(*bytes);
            self.batches.pop_front();
        }
    }
}

/// Runs the operator that gives each row as soon as its frame is complete, and counts the rows between.
pub(super) fn run_streaming(operator: Plan, session: Arc<TaskContext>) -> Result<Batches> {
    let waiting = Arc::new(Mutex::new(Waiting::new(&session)));
    let entering = Arc::clone(&waiting);
    let input = input_of(&operator, &session)?.map(move |batch| {
        let batch = batch?;
        entering.lock().enter(&batch).map(|()| batch)
    });
    let output = run_on(&operator, input.boxed(), session)?;
    Ok(output.inspect_ok(move |batch| waiting.lock().leave(batch.num_rows())).boxed())
}

/// Runs the operator that holds all its input, on a few whole partitions at a time.
pub(super) fn run_by_partitions(operator: Plan, session: Arc<TaskContext>) -> Result<Batches> {
    let window = operator.downcast_ref::<WindowAggExec>().ok_or_else(|| internal_datafusion_err!("not a window"))?;
    let keys = window.window_expr()[0].partition_by().to_vec();
    let runs = Runs { input: input_of(&operator, &session)?.fuse().boxed(), keys, rest: None };
    let runs = stream::try_unfold(runs, move |mut runs| {
        let (operator, session) = (Arc::clone(&operator), Arc::clone(&session));
        async move {
            let mut waiting = Waiting::new(&session);
            let run = runs.next(&mut waiting).await?;
            if run.is_empty() {
                return Result::<_>::Ok(None);
            }
            let output = run_on(&operator, stream::iter(run).map(Ok).boxed(), session)?;
            let output = output.map_ok(|batch| stream::iter(pieces(batch, BATCH_ROWS)).map(Ok)).try_flatten();
            Ok(Some((output.inspect_ok(move |batch| waiting.leave(batch.num_rows())), runs)))
        }
    });
    Ok(runs.try_flatten().boxed())
}

/// Sorted rows, cut only where their keys change.
struct Runs {
    input: Batches,
    keys: Vec<PhysicalExprRef>,
    /// The start of the next run.
    rest: Option<RecordBatch>,
}

impl Runs {
    /// No batches, once the input has ended.
    async fn next(&mut self, waiting: &mut Waiting) -> Result<Vec<RecordBatch>> {
        let mut run = Vec::from_iter(self.rest.take());
        run.iter().try_for_each(|batch| waiting.enter(batch))?;
        while self.rest.is_none()
            && let Some(mut batch) = self.input.try_next().await?
        {
            let cut = self.last_change(run.last(), &batch)?;
            if let Some(cut) = cut {
                self.rest = Some(batch.slice(cut, batch.num_rows() - cut));
                batch = batch.slice(0, cut);
            }
            if batch.num_rows() > 0 {
                waiting.enter(&batch)?;
                run.push(batch);
            }
        }
        Ok(run)
    }

    /// The last row of `batch` whose keys differ from those of the row before it.
    fn last_change(&self, before: Option<&RecordBatch>, batch: &RecordBatch) -> Result<Option<usize>> {
        if self.keys.is_empty() || batch.num_rows() == 0 {
            return Ok(None);
        }
        let last_start = |batch: &RecordBatch| -> Result<usize> {
            let ranges = partition(&evaluate_expressions_to_arrays(&self.keys, batch)?)?.ranges();
            Ok(ranges.last().map_or(0, |range| range.start))
        };
        match (last_start(batch)?, before) {
            (0, Some(before)) => {
                let ends = [before.slice(before.num_rows() - 1, 1), batch.slice(0, 1)];
                let ends = concat_batches(batch.schema_ref(), &ends)?;
                Ok((last_start(&ends)? > 0).then_some(0))
            }
            (0, None) => Ok(None),
            (start, _) => Ok(Some(start)),
        }
    }
}
