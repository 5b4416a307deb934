//! The map side of a shuffle: which partition each row goes to.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::compute::{SortOptions, interleave_record_batch};
use datafusion::arrow::record_batch::RecordBatch;
use datafusion::arrow::row::{RowConverter, Rows, SortField};
use datafusion::common::hash_utils::{QualityRandomState, with_hashes};
use firesteel_core::{Chunk, Chunks, Partitioner, ShuffleWriter, TaskContext, TaskError};
use serde::{Deserialize, Serialize};

use super::batch::{BATCH_ROWS, Batch};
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
    /// By the first bound that is not below the key. Bounds are in the format of [`sortable_rows`].
    Range { order: Vec<Direction>, bounds: Vec<Vec<u8>> },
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
            Routing::Hash { partitions } => *partitions,
            Routing::Range { bounds, .. } => bounds.len() + 1,
        }
    }

    fn write(&self, input: Chunks<Batch>, out: &mut ShuffleWriter<Batch>, task: &TaskContext) -> Result<(), TaskError> {
        let mut input = input.peekable();
        if self.key_columns.is_empty() {
            return input.try_for_each(|chunk| out.push(0, chunk?));
        }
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
            let written = self.write_run(&run, out);
            task.memory().release(reserved);
            written?;
        }
        Ok(())
    }
}

impl BatchPartitioner {
    fn write_run(&self, run: &[RecordBatch], out: &mut ShuffleWriter<Batch>) -> Result<(), TaskError> {
        let partitions = self.num_partitions();
        let expected = run.iter().map(RecordBatch::num_rows).sum::<usize>() / partitions;
        let mut rows: Vec<_> = (0..partitions).map(|_| Vec::with_capacity(expected + expected / 8)).collect();
        for (index, batch) in run.iter().enumerate() {
            self.route(batch, |row, partition| rows[partition].push((index, row)))?;
        }

        let data: Vec<usize> = (0..self.width).collect();
        let run: Vec<_> =
            run.iter().map(|batch| batch.project(&data)).collect::<Result<_, _>>().map_err(TaskError::failed)?;
        let run: Vec<_> = run.iter().collect();
        for (partition, rows) in rows.iter().enumerate() {
            // Even pieces, so that none is a small remainder that the reader has to merge.
            let piece = rows.len().div_ceil(rows.len().div_ceil(BATCH_ROWS).max(1)).max(1);
            for rows in rows.chunks(piece) {
                let batch = if data.is_empty() {
                    super::batch::with_columns(run[0].schema(), Vec::new(), rows.len())
                } else {
                    interleave_record_batch(&run, rows)
                };
                out.push(partition, batch.and_then(|batch| Batch::compact(&batch)).map_err(TaskError::failed)?)?;
            }
        }
        Ok(())
    }

    /// Calls `assign` with each row's index and partition.
    fn route(&self, batch: &RecordBatch, mut assign: impl FnMut(usize, usize)) -> Result<()> {
        let keys: Vec<ArrayRef> = self.key_columns.iter().map(|&column| batch.column(column).clone()).collect();
        match &self.routing {
            Routing::Single => (0..batch.num_rows()).for_each(|row| assign(row, 0)),
            Routing::Hash { partitions } => with_hashes(&keys, &QualityRandomState::with_seed(HASH_SEED), |hashes| {
                for (row, &hash) in hashes.iter().enumerate() {
                    // Scales the hash to the range, which is cheaper than a remainder.
                    assign(row, ((u128::from(hash) * *partitions as u128) >> 64) as usize);
                }
                Ok(())
            })?,
            Routing::Range { order, bounds } => {
                for (row, key) in sortable_rows(&keys, order)?.iter().enumerate() {
                    assign(row, bounds.partition_point(|bound| bound.as_slice() < key.data()));
                }
            }
        }
        Ok(())
    }
}

/// Encodes each row of `keys` as bytes that compare as the rows do under `order`.
pub(super) fn sortable_rows(keys: &[ArrayRef], order: &[Direction]) -> Result<Rows> {
    let fields = keys.iter().zip(order).map(|(key, &Direction { descending, nulls_first })| {
        SortField::new_with_options(key.data_type().clone(), SortOptions { descending, nulls_first })
    });
    Ok(RowConverter::new(fields.collect())?.convert_columns(keys)?)
}
