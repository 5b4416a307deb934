//! The map side of a shuffle: which partition each row goes to.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::compute::{SortOptions, interleave_record_batch};
use datafusion::arrow::error::ArrowError;
use datafusion::arrow::record_batch::RecordBatch;
use datafusion::arrow::row::{RowConverter, Rows, SortField};
use datafusion::common::cast::as_int32_array;
use datafusion::common::hash_utils::{QualityRandomState, with_hashes};
use datafusion::error::DataFusionError;
use firesteel_core::{Chunk, Chunks, Partitioner, ShuffleWriter, TaskContext, TaskError};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::batch::{BATCH_ROWS, Batch, with_columns};
use crate::error::Result;

/// Unlike the seeds of DataFusion's hash tables, so that the keys of one partition still spread over their buckets.
const HASH_SEED: u64 = 0x4669_7265_7374_6565;

/// Input is routed in runs of up to this size, so that each partition gets long batches.
const RUN_BYTES: usize = 16 << 20;

/// How rows are divided.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Routing {
    /// All to one partition.
    Single,
    /// Equal keys to the same partition. The hash is not Spark's, so nothing outside a query may depend on it.
    Hash { partitions: usize },
    /// Dealt out in turn, which is repeatable only if the rows come in a fixed order.
    RoundRobin { partitions: usize },
    /// To the partition that the key, an `INT`, names.
    ById { partitions: usize },
    /// All rows of a task to one partition, which neighbouring tasks share.
    ByTask { tasks: usize, partitions: usize },
    /// By the first bound that is not below the key. Bounds are in the format of [`sortable_rows`].
    Range { order: Vec<Direction>, bounds: Vec<Vec<u8>> },
}

impl Routing {
    /// For the web page.
    pub(super) fn describe(&self, keys: &[impl std::fmt::Display]) -> impl std::fmt::Display {
        std::fmt::from_fn(move |f| match self {
            Self::Single => f.write_str("to one partition"),
            Self::Hash { partitions } => {
                write!(f, "to {partitions} partitions by the hash of {}", keys.iter().format(", "))
            }
            Self::RoundRobin { partitions } => write!(f, "to {partitions} partitions in turn"),
            Self::ById { partitions } => write!(f, "to {partitions} partitions by {}", keys.iter().format(", ")),
            Self::ByTask { partitions, .. } => write!(f, "to {partitions} partitions by task"),
            Self::Range { bounds, .. } => write!(f, "to {} ranges of {}", bounds.len() + 1, keys.iter().format(", ")),
        })
    }
}

/// The order of one sort key.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Direction {
    pub(super) descending: bool,
    pub(super) nulls_first: bool,
}

/// Divides batches whose first `width` columns are the data. Computed keys follow those, and are not written.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct BatchPartitioner {
    pub(super) routing: Routing,
    pub(super) key_columns: Vec<usize>,
    pub(super) width: usize,
}

impl Partitioner<Batch> for BatchPartitioner {
    fn num_partitions(&self) -> usize {
        match &self.routing {
            Routing::Single => 1,
            Routing::Hash { partitions }
            | Routing::RoundRobin { partitions }
            | Routing::ById { partitions }
            | Routing::ByTask { partitions, .. } => *partitions,
            Routing::Range { bounds, .. } => bounds.len() + 1,
        }
    }

    fn write(&self, input: Chunks<Batch>, out: &mut ShuffleWriter<Batch>, task: &TaskContext) -> Result<(), TaskError> {
        let mut input = input.peekable();
        match self.routing {
            Routing::Single => return input.try_for_each(|chunk| out.push(0, chunk?)),
            Routing::ByTask { tasks, partitions } => {
                return input.try_for_each(|chunk| out.push(task.partition_id() * partitions / tasks, chunk?));
            }
            _ => {}
        }
        // Tasks with few rows do not all begin at the same partition.
        let mut turn = task.partition_id();
        while input.peek().is_some() {
            let (mut run, mut bytes, mut reserved) = (Vec::new(), 0, 0);
            for chunk in input.by_ref() {
                let chunk = chunk?;
                let size = chunk.memory_size();
                run.push(chunk.0);
                bytes += size;
                // When memory is short, runs get shorter.
                if bytes >= RUN_BYTES || !task.memory().try_acquire(size) {
                    break;
                }
                reserved += size;
            }
            let written = self.write_run(&run, &mut turn, out);
            task.memory().release(reserved);
            written?;
        }
        Ok(())
    }
}

impl BatchPartitioner {
    fn write_run(
        &self,
        run: &[RecordBatch],
        turn: &mut usize,
        out: &mut ShuffleWriter<Batch>,
    ) -> Result<(), TaskError> {
        let partitions = self.num_partitions();
        let expected = run.iter().map(RecordBatch::num_rows).sum::<usize>() / partitions;
        let mut rows: Vec<_> = (0..partitions).map(|_| Vec::with_capacity(expected + expected / 8)).collect();
        for (index, batch) in run.iter().enumerate() {
            self.route(batch, *turn, |row, partition| rows[partition].push((index, row)))?;
            *turn += batch.num_rows();
        }

        let data: Vec<usize> = (0..self.width).collect();
        let run: Vec<_> =
            run.iter().map(|batch| batch.project(&data)).collect::<Result<_, _>>().map_err(TaskError::failed)?;
        for piece in divide(&run.iter().collect::<Vec<_>>(), &rows) {
            let (partition, batch) = piece.map_err(TaskError::failed)?;
            out.push(partition, batch)?;
        }
        Ok(())
    }

    /// Calls `assign` with each row's index and partition. `turn` counts the rows before this batch.
    fn route(&self, batch: &RecordBatch, turn: usize, mut assign: impl FnMut(usize, usize)) -> Result<()> {
        let keys: Vec<ArrayRef> = self.key_columns.iter().map(|&column| batch.column(column).clone()).collect();
        match &self.routing {
            Routing::Hash { partitions } => hash_rows(&keys, 0, *partitions, assign)?,
            Routing::ById { partitions } => {
                for (row, id) in as_int32_array(&keys[0])?.iter().enumerate() {
                    assign(row, i64::from(id.unwrap_or(0)).rem_euclid(*partitions as i64) as usize);
                }
            }
            Routing::Range { order, bounds } => {
                for (row, key) in sortable_rows(&keys, order)?.iter().enumerate() {
                    assign(row, bounds.partition_point(|bound| bound.as_slice() < key.data()));
                }
            }
            _ => {
                let partitions = (0..self.num_partitions()).cycle().skip(turn % self.num_partitions());
                (0..batch.num_rows()).zip(partitions).for_each(|(row, partition)| assign(row, partition));
            }
        }
        Ok(())
    }
}

/// Calls `assign` with each row's index and one of `parts`, which is the same for equal keys and the same `round`.
pub(super) fn hash_rows(
    keys: &[ArrayRef],
    round: u64,
    parts: usize,
    mut assign: impl FnMut(usize, usize),
) -> Result<(), DataFusionError> {
    with_hashes(keys, &QualityRandomState::with_seed(HASH_SEED + round), |hashes| {
        for (row, &hash) in hashes.iter().enumerate() {
            // Scales the hash to the range, which is cheaper than a remainder.
            assign(row, ((u128::from(hash) * parts as u128) >> 64) as usize);
        }
        Ok(())
    })
}

/// Copies out the rows that each part lists, as the index of a batch of `run` and of a row in it.
pub(super) fn divide<'a>(
    run: &'a [&'a RecordBatch],
    parts: &'a [Vec<(usize, usize)>],
) -> impl Iterator<Item = Result<(usize, Batch), DataFusionError>> + 'a {
    parts.iter().enumerate().flat_map(move |(part, rows)| {
        // Even pieces, so that none is a small remainder that the reader has to merge.
        let piece = rows.len().div_ceil(rows.len().div_ceil(BATCH_ROWS).max(1)).max(1);
        rows.chunks(piece).map(move |rows| Ok((part, Batch::compact(&gather(run, rows)?)?)))
    })
}

/// One batch of `rows`, each the index of a batch of `run` and of a row in it.
pub(super) fn gather(run: &[&RecordBatch], rows: &[(usize, usize)]) -> Result<RecordBatch, ArrowError> {
    match run[0].num_columns() {
        0 => with_columns(run[0].schema(), Vec::new(), rows.len()),
        _ => interleave_record_batch(run, rows),
    }
}

/// Encodes each row of `keys` as bytes that compare as the rows do under `order`.
pub(super) fn sortable_rows(keys: &[ArrayRef], order: &[Direction]) -> Result<Rows> {
    let fields = keys.iter().zip(order).map(|(key, &Direction { descending, nulls_first })| {
        SortField::new_with_options(key.data_type().clone(), SortOptions { descending, nulls_first })
    });
    Ok(RowConverter::new(fields.collect())?.convert_columns(keys)?)
}
