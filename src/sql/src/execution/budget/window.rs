//! Runs windows, in the place of DataFusion's operators, which take one row or one partition at a time.
//!
//! Sorted rows are held only until their frames are complete and no later frame needs them. They cannot spill.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BooleanBufferBuilder, DynComparator, RecordBatch, make_comparator};
use datafusion::arrow::buffer::BooleanBuffer;
use datafusion::arrow::compute::{SortOptions, concat, partition};
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::internal_datafusion_err;
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::window::StandardWindowExpr;
use datafusion::physical_expr_common::utils::evaluate_expressions_to_arrays;
use datafusion::physical_plan::windows::{WindowAggExec, WindowUDFExpr};
use futures::{StreamExt, TryStreamExt, stream};
use indexmap::IndexSet;

use super::input_of;
use crate::execution::Plan;
use crate::execution::batch::{BATCH_ROWS, array_bytes, compact_array, with_columns};
use crate::execution::exchange::columns_of;
use crate::execution::once::Batches;
use crate::functions::{Edge, Evaluator, Frames, WindowCall};

pub(super) fn run(operator: Plan, session: Arc<TaskContext>) -> Result<Batches> {
    let unknown = || internal_datafusion_err!("not a window of ours");
    let window = operator.downcast_ref::<WindowAggExec>().ok_or_else(unknown)?;
    let mut exprs: IndexSet<_> = columns_of(&window.input().schema()).into_iter().map(|(column, _)| column).collect();
    let inputs = exprs.len();
    let mut place = |expr: &PhysicalExprRef| exprs.insert_full(Arc::clone(expr)).0;
    let mut functions = Vec::new();
    for expr in window.window_expr() {
        let standard = expr.as_any().downcast_ref::<StandardWindowExpr>().ok_or_else(unknown)?;
        let udwf = standard.get_standard_func_expr().as_any().downcast_ref::<WindowUDFExpr>().ok_or_else(unknown)?;
        let call = WindowCall::of(udwf.fun())?;
        let mut args: Vec<_> = udwf.args().iter().map(&mut place).collect();
        let [end, start] = [1, 0].map(|side| args.pop_if(|_| call.edges[side] == Edge::Bound));
        functions.push(Function {
            evaluator: call.evaluator()?,
            args,
            edges: call.edges,
            bounds: [start, end],
            last: 0..0,
        });
    }
    // The analyzer gives an operator only functions with the same keys.
    let first = &window.window_expr()[0];
    let partition_by = first.partition_by().iter().map(&mut place).collect();
    let order_by = first.order_by().iter().map(|key| (place(&key.expr), key.options)).collect();
    let memory = MemoryConsumer::new("One partition of a window, which cannot spill,").register(session.memory_pool());
    let windows = Windows {
        input: input_of(&operator, &session)?,
        schema: operator.schema(),
        exprs: exprs.into_iter().collect(),
        inputs,
        partition_by,
        order_by,
        functions,
        held: Held::default(),
        next: 0,
        memory,
    };
    let next = |mut windows: Windows| async move { Result::<_>::Ok(windows.next().await?.map(|it| (it, windows))) };
    Ok(stream::try_unfold(windows, next).boxed())
}

/// Rows are known by their position in the whole input, and columns by their place in `exprs`.
struct Windows {
    input: Batches,
    schema: SchemaRef,
    /// The first `inputs` are the input's columns. Keys and arguments follow, so that each is evaluated once.
    exprs: Vec<PhysicalExprRef>,
    inputs: usize,
    partition_by: Vec<usize>,
    order_by: Vec<(usize, SortOptions)>,
    functions: Vec<Function>,
    held: Held,
    /// The first row that has not been given yet.
    next: usize,
    memory: MemoryReservation,
}

struct Held {
    columns: Vec<ArrayRef>,
    rows: Range<usize>,
    /// Where each partition ends. The last may go on.
    partition_ends: Vec<usize>,
    new_peers: BooleanBuffer,
    is_last: bool,
}

impl Default for Held {
    fn default() -> Self {
        let new_peers = BooleanBuffer::new_unset(0);
        Self { columns: Vec::new(), rows: 0..0, partition_ends: Vec::new(), new_peers, is_last: false }
    }
}

impl Windows {
    async fn next(&mut self) -> Result<Option<RecordBatch>> {
        loop {
            match self.evaluate()? {
                None if !self.held.is_last => self.read().await?,
                batch => return Ok(batch),
            }
        }
    }

    /// Drops the rows that are no longer needed, and takes in more.
    async fn read(&mut self) -> Result<()> {
        // One row stays, to tell whether the next has the same keys.
        let start = self.functions.iter().map(Function::needs_from).fold(self.next.saturating_sub(1), usize::min);
        let Held { columns, rows, .. } = std::mem::take(&mut self.held);
        let kept = start.max(rows.start)..rows.end;
        let keep = |column: ArrayRef| compact_array(&column.slice(kept.start - rows.start, kept.len()));
        let mut parts: Vec<_> = columns.into_iter().map(|it| Ok(vec![keep(it)?])).collect::<Result<_>>()?;
        parts.resize(self.exprs.len(), Vec::new());
        let mut bytes: usize = parts.iter().flatten().map(array_bytes).sum();
        let (mut end, mut is_last) = (kept.end, false);
        // What is kept is copied each time, so a share of it must be new.
        while !is_last && end - kept.end <= kept.len() / 2 {
            let Some(batch) = self.input.try_next().await? else {
                is_last = true;
                continue;
            };
            for (parts, column) in parts.iter_mut().zip(evaluate_expressions_to_arrays(&self.exprs, &batch)?) {
                bytes += array_bytes(&column);
                parts.push(column);
            }
            // A batch and the end of the one before it are needed however small the partitions are.
            if end == kept.end {
                self.memory.resize(2 * bytes)
            } else {
                self.memory.try_resize(2 * bytes)?
            }
            end += batch.num_rows();
        }
        self.held = Held { rows: kept.start..end, is_last, ..Held::default() };
        if end > kept.start {
            let whole = |parts: Vec<ArrayRef>| concat(&parts.iter().map(AsRef::as_ref).collect::<Vec<_>>());
            self.held.columns = parts.into_iter().map(whole).collect::<Result<_, _>>()?;
            self.find_runs()?;
        }
        Ok(())
    }

    fn find_runs(&mut self) -> Result<()> {
        let Held { columns, rows, partition_ends, new_peers, .. } = &mut self.held;
        let runs = |keys: Vec<ArrayRef>| match keys.is_empty() {
            true => Ok(std::iter::once(0..rows.len()).collect()),
            false => partition(&keys).map(|runs| runs.ranges()),
        };
        let partitions = runs(self.partition_by.iter().map(|key| Arc::clone(&columns[*key])).collect())?;
        let peers = runs(self.order_by.iter().map(|(key, _)| Arc::clone(&columns[*key])).collect())?;
        let mut starts = BooleanBufferBuilder::new(rows.len());
        starts.append_n(rows.len(), false);
        partitions.iter().chain(&peers).for_each(|run| starts.set_bit(run.start, true));
        (*partition_ends, *new_peers) = (partitions.iter().map(|run| rows.start + run.end).collect(), starts.finish());
        Ok(())
    }

    /// The next rows with their results, as far as all their frames are complete.
    fn evaluate(&mut self) -> Result<Option<RecordBatch>> {
        let (held, first) = (&self.held, self.next);
        let (mut count, mut frames) = (BATCH_ROWS.min(held.rows.end - first), Vec::new());
        for function in &self.functions {
            if count > 0 {
                frames.push(function.frames(held, first..first + count, self.order_by.first())?);
                count = frames[frames.len() - 1].len();
            }
        }
        if count == 0 {
            return Ok(None);
        }
        let offset = held.rows.start;
        let mut columns: Vec<_> =
            held.columns[..self.inputs].iter().map(|it| it.slice(first - offset, count)).collect();
        for (function, frames) in self.functions.iter_mut().zip(&frames) {
            let args: Vec<_> = function.args.iter().map(|arg| Arc::clone(&held.columns[*arg])).collect();
            let rows = Frames { args: &args, new_peers: &held.new_peers, offset, first, frames: &frames[..count] };
            columns.push(function.evaluator.evaluate(&rows)?);
            function.last = frames[count - 1].clone();
        }
        self.next += count;
        Ok(Some(with_columns(Arc::clone(&self.schema), columns, count)?))
    }
}

struct Function {
    evaluator: Box<dyn Evaluator>,
    args: Vec<usize>,
    edges: [Edge; 2],
    /// The column of each edge that is an [`Edge::Bound`].
    bounds: [Option<usize>; 2],
    /// The frame of the last row that was given.
    last: Range<usize>,
}

impl Function {
    fn needs_from(&self) -> usize {
        let search = if self.edges[0] == Edge::Bound { self.last.start } else { self.last.end };
        search.min(self.evaluator.needs_from(&self.last, self.edges[0] == Edge::Unbounded))
    }

    /// The frames of `rows`, up to the first that may reach past what is held. As in Spark, an edge only moves ahead.
    fn frames(&self, held: &Held, rows: Range<usize>, key: Option<&(usize, SortOptions)>) -> Result<Vec<Range<usize>>> {
        let comparator = |bound: Option<usize>| match bound.zip(key) {
            Some((bound, (key, options))) => make_comparator(&held.columns[*key], &held.columns[bound], *options),
            None => Ok(Box::new(|_, _| std::cmp::Ordering::Equal) as DynComparator),
        };
        let (to_start, to_end) = (comparator(self.bounds[0])?, comparator(self.bounds[1])?);
        let (offset, ends) = (held.rows.start, &held.partition_ends);
        let is_new = |row: usize| held.new_peers.value(row - offset);
        let mut partition = ends.partition_point(|end| *end < rows.start);
        let (Range { mut start, mut end }, mut frames) = (self.last.clone(), Vec::with_capacity(rows.len()));
        for row in rows {
            if row == ends[partition] {
                (start, end, partition) = (row, row, partition + 1);
            }
            let limit = ends[partition];
            end = match self.edges[1] {
                Edge::Unbounded => None,
                Edge::Rows(ahead) => Some((row + 1).saturating_add_signed(ahead).max(end)).filter(|end| *end <= limit),
                Edge::Peers => (end.max(row + 1)..limit).find(|next| is_new(*next)),
                Edge::Bound => (end..limit).find(|next| to_end(next - offset, row - offset).is_gt()),
            }
            .unwrap_or(if limit < held.rows.end || held.is_last { limit } else { usize::MAX });
            if end == usize::MAX {
                break;
            }
            start = match self.edges[0] {
                Edge::Rows(ahead) => row.saturating_add_signed(ahead).clamp(start, end),
                Edge::Peers if is_new(row) => row.min(end),
                Edge::Unbounded | Edge::Peers => start,
                Edge::Bound => (start..end).find(|next| to_start(next - offset, row - offset).is_ge()).unwrap_or(end),
            };
            frames.push(start..end);
        }
        Ok(frames)
    }
}
