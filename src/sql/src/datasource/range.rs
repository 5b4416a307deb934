//! The table function `range`.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Int64Array};
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::arrow::record_batch::{RecordBatch, RecordBatchOptions};
use datafusion::catalog::TableProvider;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use serde::{Deserialize, Serialize};

use super::{Provider, Split, Splitting, Table};
use crate::error::{Result, SqlError};

/// The driver holds a description of every task.
const MAX_SLICES: usize = 1_000_000;

/// The numbers from `start` up to but not including `end`, in a column `id`, divided into `slices` tasks.
pub fn table(start: i64, end: i64, step: i64, slices: Option<usize>) -> Result<Arc<dyn TableProvider>> {
    if step == 0 {
        return Err(SqlError::other("The step of `range` cannot be 0."));
    }
    if slices.is_some_and(|slices| !(1..=MAX_SLICES).contains(&slices)) {
        return Err(SqlError::other(format!("The number of slices of `range` must be between 1 and {MAX_SLICES}.")));
    }
    let ahead = if step > 0 { end > start } else { end < start };
    let count = if ahead { end.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 };
    Ok(Arc::new(Provider(Arc::new(Range { numbers: Numbers { first: start, step, count }, slices }))))
}

/// An arithmetic sequence.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Numbers {
    first: i64,
    step: i64,
    count: u64,
}

impl Numbers {
    /// Every member fits in 64 bits, so arithmetic that wraps on the way still arrives at it.
    fn nth(&self, index: u64) -> i64 {
        self.first.wrapping_add(self.step.wrapping_mul(index.cast_signed()))
    }

    pub(super) fn read(self, schema: SchemaRef, batch_rows: usize) -> SendableRecordBatchStream {
        let output = Arc::clone(&schema);
        let batches = (0..self.count).step_by(batch_rows).map(move |start| {
            let rows = (self.count - start).min(batch_rows as u64) as usize;
            let ids = || {
                Arc::new(Int64Array::from_iter_values((0..rows).map(|row| self.nth(start + row as u64)))) as ArrayRef
            };
            let columns = schema.fields().iter().map(|_| ids()).collect();
            let options = RecordBatchOptions::new().with_row_count(Some(rows));
            Ok(RecordBatch::try_new_with_options(Arc::clone(&schema), columns, &options)?)
        });
        Box::pin(RecordBatchStreamAdapter::new(output, futures::stream::iter(batches)))
    }
}

#[derive(Debug)]
struct Range {
    numbers: Numbers,
    slices: Option<usize>,
}

impl Table for Range {
    fn name(&self) -> String {
        format!("range of {}", self.numbers.count)
    }

    fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(vec![Field::new("id", DataType::Int64, false)]))
    }

    fn rows(&self) -> f64 {
        self.numbers.count as f64
    }

    fn range(&self, _: &str) -> Option<(f64, f64)> {
        let (first, last) = (self.numbers.first, self.numbers.nth(self.numbers.count.checked_sub(1)?));
        Some((first.min(last) as f64, first.max(last) as f64))
    }

    fn may_be_undivided(&self) -> bool {
        self.slices.is_none()
    }

    fn splits(&self, splitting: &Splitting) -> Vec<Split> {
        let slices = self.slices.unwrap_or(splitting.parallelism) as u128;
        let start = |slice: u128| (slice * u128::from(self.numbers.count) / slices) as u64;
        let split = |slice| {
            let (first, count) = (self.numbers.nth(start(slice)), start(slice + 1) - start(slice));
            Split::Range(Numbers { first, count, ..self.numbers })
        };
        (0..slices).map(split).collect()
    }
}
