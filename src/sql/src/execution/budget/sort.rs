//! Sorts rows that fit in a task's memory, several times as fast as DataFusion's merge of sorted batches.
//!
//! Each row's keys become a sequence of 64-bit digits. All rows are sorted by the first, and only ties by the next.
//! Numbers take just the bits that their range needs, so that a few keys often share one digit.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, RecordBatch};
use datafusion::arrow::compute::{SortOptions, cast};
use datafusion::arrow::datatypes::{DataType, Decimal128Type, Float64Type, Int64Type};
use datafusion::arrow::row::{RowConverter, SortField};
use datafusion::common::utils::memory::RecordBatchMemoryCounter;
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::MemoryConsumer;
use datafusion::physical_expr::{LexOrdering, PhysicalSortExpr};
use futures::{StreamExt, TryStreamExt, stream};

use crate::execution::batch::array_bytes;
use crate::execution::once::Batches;
use crate::execution::partitioner::gather;

/// The bytes of a string in one digit. The eighth byte says how many there are.
const DIGIT_BYTES: usize = 7;

/// The rows of `input` in `order`, with equal rows as they came. If they do not fit, `spill` sorts them instead.
pub(super) async fn run(
    order: &LexOrdering,
    mut input: Batches,
    session: &TaskContext,
    spill: impl FnOnce(Batches) -> Result<Batches>,
) -> Result<Batches> {
    let memory = MemoryConsumer::new("A sort").with_can_spill(true).register(session.memory_pool());
    let (mut held, mut buffers) = (Vec::new(), RecordBatchMemoryCounter::new());
    let mut keys = vec![Vec::new(); order.len()];
    while let Some(batch) = input.try_next().await? {
        let mut needed = buffers.count_batch(&batch) + size_of::<Entry>() * batch.num_rows();
        for (key, parts) in order.iter().zip(&mut keys) {
            let values = key.evaluate_to_sort_column(&batch)?.values;
            let is_held = batch.columns().iter().any(|column| Arc::ptr_eq(column, &values));
            // Strings are their own digits. Those of other values take about as much as they do.
            let copies = usize::from(!is_held) + usize::from(!is_bytes(values.data_type()));
            needed += copies * array_bytes(&values) + size_of::<u64>() * values.len();
            parts.push(values);
        }
        held.push(batch);
        if memory.try_grow(needed).is_err() {
            return spill(stream::iter(held).map(Ok).chain(input).boxed());
        }
    }
    let mut digits = Digits { lengths: held.iter().map(RecordBatch::num_rows).collect(), ..Digits::default() };
    order.iter().zip(keys).try_for_each(|(key, parts)| digits.add(key, &parts))?;
    let (entries, rows) = (digits.sort(), session.session_config().batch_size());
    let batches = (0..entries.len()).step_by(rows).map(move |start| {
        let _held_until_the_end = &memory;
        let places = entries[start..].iter().take(rows).map(|entry| (entry.batch as usize, entry.row as usize));
        Ok(gather(&held.iter().collect::<Vec<_>>(), &places.collect::<Vec<_>>())?)
    });
    Ok(stream::iter(batches).boxed())
}

/// A row, with the digit that it is being sorted by.
#[derive(Clone, Copy)]
struct Entry {
    digit: u64,
    batch: u32,
    row: u32,
}

/// A part of the rows' keys, for each batch.
enum Part {
    Digit(Vec<Vec<u64>>),
    /// As many digits as each value needs.
    Bytes {
        values: Vec<BinaryViewArray>,
        descending: bool,
    },
}

#[derive(Default)]
struct Digits {
    /// Of each batch.
    lengths: Vec<usize>,
    parts: Vec<Part>,
    /// The low bits of the last part that are still unused.
    free_bits: u32,
}

impl Digits {
    fn add(&mut self, key: &PhysicalSortExpr, arrays: &[ArrayRef]) -> Result<()> {
        let Some(data_type) = arrays.first().map(|array| array.data_type()) else { return Ok(()) };
        let (values, descending) = if is_number(data_type) {
            return self.add_numbers(key.options, |batch| numbers(&arrays[batch]));
        } else if is_bytes(data_type) {
            let nulls =
                |batch: usize| (0..arrays[batch].len()).map(move |row| arrays[batch].is_valid(row).then_some(0));
            self.add_numbers(key.options, |batch| Ok(nulls(batch).collect()))?;
            let bytes = |array| Ok(cast(array, &DataType::BinaryView)?.as_binary_view().clone());
            (arrays.iter().map(AsRef::as_ref).map(bytes).collect::<Result<_>>()?, key.options.descending)
        } else {
            let converter = RowConverter::new(vec![SortField::new_with_options(data_type.clone(), key.options)])?;
            let bytes =
                |array| Ok((&converter.convert_columns(std::slice::from_ref(array))?.try_into_binary()?).into());
            (arrays.iter().map(bytes).collect::<Result<_>>()?, false)
        };
        self.parts.push(Part::Bytes { values, descending });
        self.free_bits = 0;
        Ok(())
    }

    /// Appends a key's distance from its first value, in as few bits as will do.
    fn add_numbers(&mut self, options: SortOptions, of: impl Fn(usize) -> Result<Vec<Option<i128>>>) -> Result<()> {
        let (mut least, mut greatest, mut has_nulls) = (i128::MAX, i128::MIN, false);
        for batch in 0..self.lengths.len() {
            for value in of(batch)? {
                has_nulls |= value.is_none();
                (least, greatest) = value.map_or((least, greatest), |it| (least.min(it), greatest.max(it)));
            }
        }
        if least > greatest {
            return Ok(());
        }
        // No overflow: decimals have at most 38 digits.
        let last = greatest.abs_diff(least) + u128::from(has_nulls);
        let first = if options.descending { greatest } else { least };
        let (null, skipped) = if options.nulls_first { (0, u128::from(has_nulls)) } else { (last, 0) };
        let mut bits = u128::BITS - last.leading_zeros();
        while bits > 0 {
            if self.free_bits == 0 {
                self.parts.push(Part::Digit(self.lengths.iter().map(|rows| vec![0; *rows]).collect()));
                self.free_bits = u64::BITS;
            }
            let taken = bits.min(self.free_bits);
            (bits, self.free_bits) = (bits - taken, self.free_bits - taken);
            let Some(Part::Digit(batches)) = self.parts.last_mut() else { unreachable!("only a digit has free bits") };
            for (batch, digits) in batches.iter_mut().enumerate() {
                for (digit, value) in digits.iter_mut().zip(of(batch)?) {
                    let distance = value.map_or(null, |value| value.abs_diff(first) + skipped);
                    *digit |= ((distance >> bits) as u64 & (u64::MAX >> (u64::BITS - taken))) << self.free_bits;
                }
            }
        }
        Ok(())
    }

    fn sort(&self) -> Vec<Entry> {
        let mut entries = Vec::with_capacity(self.lengths.iter().sum());
        for (batch, rows) in (0..).zip(&self.lengths) {
            entries.extend((0..*rows as u32).map(|row| Entry { digit: 0, batch, row }));
        }
        // Rows that are tied so far, with the part that may tell them apart and the offset in its bytes.
        let mut ties: Vec<(Range<usize>, usize, usize)> = vec![(0..entries.len(), 0, 0)];
        while let Some((range, index, offset)) = ties.pop() {
            let (mut start, tied) = (range.start, &mut entries[range]);
            let Some(part) = self.parts.get(index) else {
                tied.sort_unstable_by_key(|entry| (entry.batch, entry.row));
                continue;
            };
            tied.iter_mut().for_each(|entry| entry.digit = part.digit(entry, offset));
            tied.sort_unstable_by_key(|entry| entry.digit);
            for run in tied.chunk_by(|left, right| left.digit == right.digit) {
                let range = start..start + run.len();
                start = range.end;
                if run.len() > 1 {
                    let goes_on = part.goes_on(run[0].digit);
                    ties.push(if goes_on { (range, index, offset + DIGIT_BYTES) } else { (range, index + 1, 0) });
                }
            }
        }
        entries
    }
}

impl Part {
    fn digit(&self, entry: &Entry, offset: usize) -> u64 {
        let (batch, row) = (entry.batch as usize, entry.row as usize);
        match self {
            Self::Digit(digits) => digits[batch][row],
            Self::Bytes { values, descending } => {
                let rest = if values[batch].is_valid(row) { &values[batch].value(row)[offset..] } else { &[] };
                let digit = match rest.first_chunk() {
                    Some(bytes) => u64::from_be_bytes(*bytes) | 0xFF,
                    None => {
                        (1..).zip(rest).fold(rest.len() as u64, |sum, (at, it)| sum | u64::from(*it) << (64 - 8 * at))
                    }
                };
                if *descending { !digit } else { digit }
            }
        }
    }

    /// Whether a value with this digit has more.
    fn goes_on(&self, digit: u64) -> bool {
        matches!(self, Self::Bytes { descending, .. } if digit as u8 == if *descending { 0 } else { 0xFF })
    }
}

fn is_bytes(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Utf8View | DataType::BinaryView)
}

fn is_number(data_type: &DataType) -> bool {
    use DataType::{Boolean, Date32, Decimal128, Duration, Float32, Float64, Timestamp};
    data_type.is_signed_integer()
        || matches!(data_type, Boolean | Date32 | Decimal128(..) | Duration(_) | Float32 | Float64 | Timestamp(..))
}

/// Integers that are ordered as Arrow orders the values of `array`.
fn numbers(array: &ArrayRef) -> Result<Vec<Option<i128>>> {
    let total_order = |bits: i64| i128::from(bits ^ ((bits >> 63) as u64 >> 1) as i64);
    Ok(match array.data_type() {
        DataType::Decimal128(..) => array.as_primitive::<Decimal128Type>().iter().collect(),
        DataType::Float32 | DataType::Float64 => {
            let floats = cast(array, &DataType::Float64)?;
            floats.as_primitive::<Float64Type>().iter().map(|it| Some(total_order(it?.to_bits() as i64))).collect()
        }
        _ => cast(array, &DataType::Int64)?.as_primitive::<Int64Type>().iter().map(|it| it.map(i128::from)).collect(),
    })
}
