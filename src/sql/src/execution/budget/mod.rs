//! Keeps the operators of a task within its memory, where DataFusion's own would fail or take what they like.

mod grouping;
mod join;
mod pool;
mod rollup;
mod sort;
mod window;

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::utils::memory::RecordBatchMemoryCounter;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::HashJoinExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::windows::WindowAggExec;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use futures::{StreamExt, TryStreamExt, stream};

pub(super) use self::pool::TaskMemoryPool;
use super::Plan;
use super::batch::{BATCH_ROWS, Batch, batch_rows, pieces, value_bytes};
use super::input::RunningTask;
use super::once::{Batches, once};

/// A merge holds a few batches for each of its files.
const BATCHES_IN_BUDGET: usize = 128;

/// The most input that a sort with a limit takes at a time.
const MAX_RUN_BYTES: usize = 16 << 20;

/// Runs an operator in its place.
type Runner = fn(Plan, Arc<TaskContext>) -> Result<Batches>;

/// Puts the operators of a task's plan under its budget.
pub(super) fn within_budget(plan: Plan) -> Result<Plan> {
    let wrap = |operator: Plan| {
        Ok(match runner(&operator) {
            Some(run) => Transformed::yes(Arc::new(BudgetedExec { operator, run }) as Plan),
            None => match operator.downcast_ref::<FilterExec>().map(|it| (it, batch_rows(&it.schema()))) {
                Some((filter, rows @ ..BATCH_ROWS)) => {
                    Transformed::yes(Arc::new(filter.with_batch_size(rows)?) as Plan)
                }
                _ => Transformed::no(operator),
            },
        })
    };
    Ok(plan.transform_up(wrap)?.data)
}

fn runner(operator: &Plan) -> Option<Runner> {
    if operator.is::<HashJoinExec>() {
        Some(join::run)
    } else if operator.is::<WindowAggExec>() {
        Some(window::run)
    } else if operator.downcast_ref().is_some_and(rollup::applies) {
        Some(rollup::run)
    } else if operator.downcast_ref::<AggregateExec>().is_some_and(|step| !step.group_expr().is_empty()) {
        Some(grouping::run)
    } else if operator.is::<SortExec>() && operator.fetch().is_some() {
        Some(run_top_rows)
    } else if operator.is::<SortExec>() {
        Some(|sort, session| Ok(run_in_small_batches(Arc::clone(&sort), input_of(&sort, &session)?, session)))
    } else {
        None
    }
}

/// Runs an operator that spills and merges whole batches, with fewer rows in each if the rows are wide.
fn run_in_small_batches(operator: Plan, mut input: Batches, session: Arc<TaskContext>) -> Batches {
    let start = async move {
        let first = input.try_next().await?;
        let rows = first.as_ref().map_or(Ok(BATCH_ROWS), |first| rows_that_fit(first, &session))?;
        let config = session.session_config().clone().with_batch_size(rows);
        let session = TaskContext::default().with_session_config(config).with_runtime(session.runtime_env());
        let mut input = stream::iter(first.map(Ok)).chain(input).boxed();
        if rows < BATCH_ROWS || operator.is::<SortExec>() {
            // A sort holds its input, and counts each piece of it as all the buffers that it points into.
            let compact = move |batch| stream::iter(pieces(batch, rows)).map(|piece| Ok(Batch::compact(&piece)?.0));
            input = input.map_ok(compact).try_flatten().boxed();
        }
        let session = Arc::new(session);
        let as_it_is = |input| run_on(&operator, input, Arc::clone(&session));
        match operator.downcast_ref::<SortExec>() {
            Some(sort) => sort::run(sort.expr(), input, &session, as_it_is).await,
            None => as_it_is(input),
        }
    };
    stream::once(start).try_flatten().boxed()
}

/// How many rows like those of `sample` a batch may have.
fn rows_that_fit(sample: &RecordBatch, session: &TaskContext) -> Result<usize> {
    let batch_bytes = RunningTask::of(session)?.context.memory().limit() / BATCHES_IN_BUDGET;
    Ok((batch_bytes / (value_bytes(sample) / sample.num_rows().max(1)).max(1)).clamp(1, BATCH_ROWS))
}

/// Runs a sort with a limit on a run of the input at a time, after the best rows so far.
///
/// By itself it would keep every buffer of strings that one of those rows came from.
fn run_top_rows(operator: Plan, session: Arc<TaskContext>) -> Result<Batches> {
    let mut input = input_of(&operator, &session)?.fuse();
    let best = async move {
        let run_bytes = (RunningTask::of(&session)?.context.memory().limit() / 16).min(MAX_RUN_BYTES);
        let mut best: Vec<RecordBatch> = Vec::new();
        while !input.is_done() {
            let (mut run, mut buffers) = (std::mem::take(&mut best), RecordBatchMemoryCounter::new());
            while buffers.memory_usage() <= run_bytes
                && let Some(batch) = input.try_next().await?
            {
                buffers.count_batch(&batch);
                run.push(batch);
            }
            let mut top =
                run_on(&Arc::clone(&operator).reset_state()?, stream::iter(run).map(Ok).boxed(), Arc::clone(&session))?;
            while let Some(batch) = top.try_next().await? {
                best.push(Batch::compact(&batch)?.0);
            }
        }
        Result::<_>::Ok(stream::iter(best).map(Ok))
    };
    Ok(stream::once(best).try_flatten().boxed())
}

fn input_of(operator: &Plan, session: &Arc<TaskContext>) -> Result<Batches> {
    Ok(operator.children()[0].execute(0, Arc::clone(session))?.boxed())
}

/// Runs `operator` on `rows`, in the place of its one input.
fn run_on(operator: &Plan, rows: Batches, session: Arc<TaskContext>) -> Result<Batches> {
    let input = once(operator.children()[0].as_ref(), rows);
    let (copy, task) = (replace_children_if_necessary(Arc::clone(operator), vec![input])?, RunningTask::of(&session)?);
    let mut counted = 0;
    let rows = copy.execute(0, session)?.inspect(move |_| {
        let spilled = copy.metrics().and_then(|metrics| metrics.spilled_bytes()).unwrap_or(0) as u64;
        task.context
            .update_metrics(|metrics| metrics.spilled_bytes += spilled - std::mem::replace(&mut counted, spilled));
    });
    Ok(rows.boxed())
}

#[derive(Debug)]
struct BudgetedExec {
    operator: Plan,
    run: Runner,
}

impl ExecutionPlan for BudgetedExec {
    fn name(&self) -> &str {
        self.operator.name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.operator.properties()
    }

    fn children(&self) -> Vec<&Plan> {
        self.operator.children()
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&PhysicalExprRef) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        self.operator.apply_expressions(visit)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Plan>) -> Result<Plan> {
        let operator = replace_children_if_necessary(Arc::clone(&self.operator), children)?;
        Ok(Arc::new(Self { operator, run: self.run }))
    }

    fn execute(&self, _: usize, session: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), (self.run)(Arc::clone(&self.operator), session)?)))
    }
}

impl DisplayAs for BudgetedExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.operator.fmt_as(format, f)
    }
}
