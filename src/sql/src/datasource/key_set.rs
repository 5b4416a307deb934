//! The keys of one side of a join, by which a scan of the other side drops rows that can have no match.

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray, RecordBatch};
use datafusion::arrow::buffer::{BooleanBuffer, ScalarBuffer};
use datafusion::arrow::compute::{cast, filter_record_batch};
use datafusion::arrow::datatypes::{DataType, Int64Type};
use datafusion::common::hash_utils::{QualityRandomState, with_hashes};

use crate::error::Result;

/// A bitmap may take this many bits for each key, or [`SMALL_BITMAP`]. It is exact, and nearby keys share cache lines.
const BITMAP_BITS_PER_KEY: u64 = 512;
const SMALL_BITMAP: u64 = 1 << 23;
const LARGEST_BITMAP: u64 = 1 << 27;
/// Lets about one wrong key in 200 pass.
const BLOOM_BITS_PER_KEY: usize = 16;

/// A set that is asked about this many rows, and keeps nearly all, is not asked again.
const TRIAL_ROWS: usize = 1 << 17;

/// A set that has all of some keys, perhaps a few more, and never NULL.
#[derive(Clone, Debug)]
pub(crate) struct KeySet {
    /// The key of the first bit, if there is a bit for each integer. Otherwise it is a Bloom filter.
    pub(crate) first: Option<i64>,
    pub(crate) words: ScalarBuffer<u64>,
}

impl KeySet {
    /// Whether keys of this type stand for themselves in [`Self::numbers`], so that any two widths can be compared.
    pub(crate) fn is_integer(data_type: &DataType) -> bool {
        data_type.is_signed_integer() || *data_type == DataType::Date32
    }

    /// A number for each row, which is the same for equal keys.
    pub(crate) fn numbers(keys: &ArrayRef) -> Result<ScalarBuffer<i64>> {
        if Self::is_integer(keys.data_type()) {
            return Ok(cast(keys, &DataType::Int64)?.as_primitive::<Int64Type>().values().clone());
        }
        let signed = |hashes: &[u64]| Ok(hashes.iter().map(|&hash| hash as i64).collect());
        Ok(with_hashes([keys], &QualityRandomState::with_seed(0), signed)?)
    }

    /// The set of `numbers`, which lie from `least` to `greatest`.
    pub(crate) fn new(numbers: &[i64], least: i64, greatest: i64) -> Self {
        let span = greatest.abs_diff(least);
        if span < (numbers.len() as u64 * BITMAP_BITS_PER_KEY).clamp(SMALL_BITMAP, LARGEST_BITMAP) {
            let mut words = vec![0; span as usize / 64 + 1];
            numbers
                .iter()
                .map(|number| number.abs_diff(least))
                .for_each(|at| words[at as usize / 64] |= 1 << (at % 64));
            return Self { first: Some(least), words: words.into() };
        }
        let mut words = vec![0; (numbers.len() * BLOOM_BITS_PER_KEY).div_ceil(64)];
        for &number in numbers {
            let (word, bits) = bloom_bits(number, words.len());
            words[word] |= bits;
        }
        Self { first: None, words: words.into() }
    }

    /// How many keys it has, if it can tell.
    pub(crate) fn len(&self) -> Option<usize> {
        self.first.map(|_| self.words.iter().map(|word| word.count_ones() as usize).sum())
    }

    /// For each of `keys`, whether it may be in the set.
    pub(super) fn matches(&self, keys: &ArrayRef) -> Result<BooleanBuffer> {
        let (numbers, words) = (Self::numbers(keys)?, &self.words[..]);
        let found = match self.first {
            Some(first) => BooleanBuffer::collect_bool(numbers.len(), |row| {
                let at = numbers[row].wrapping_sub(first) as u64;
                words.get((at / 64) as usize).is_some_and(|word| word >> (at % 64) & 1 == 1)
            }),
            None => BooleanBuffer::collect_bool(numbers.len(), |row| {
                let (word, bits) = bloom_bits(numbers[row], words.len());
                words[word] & bits == bits
            }),
        };
        Ok(keys.nulls().map_or_else(|| found.clone(), |nulls| &found & nulls.inner()))
    }
}

/// Four bits of one word, so that a test touches memory once.
fn bloom_bits(number: i64, words: usize) -> (usize, u64) {
    let product = u128::from(number as u64 ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    let hash = (product >> 64) as u64 ^ product as u64;
    let bits = 1 << (hash & 63) | 1 << (hash >> 6 & 63) | 1 << (hash >> 12 & 63) | 1 << (hash >> 18 & 63);
    (((u128::from(hash) * words as u128) >> 64) as usize, bits)
}

/// A set that one column of a task's rows is tested against.
#[derive(Clone, Debug)]
pub(crate) struct KeyTest {
    pub(super) column: usize,
    pub(super) keys: KeySet,
    seen: usize,
    kept: usize,
}

impl KeyTest {
    pub(crate) fn new(column: usize, keys: KeySet) -> Self {
        Self { column, keys, seen: 0, kept: 0 }
    }

    pub(super) fn is_useful(&self) -> bool {
        self.seen < TRIAL_ROWS || self.kept < self.seen / 8 * 7
    }
}

/// Which of `rows` rows pass those of `tests` whose column `values` has.
pub(super) fn passing<'a>(
    tests: &mut [KeyTest],
    values: impl Fn(usize) -> Option<&'a ArrayRef>,
    rows: usize,
) -> Result<BooleanBuffer> {
    let mut all = BooleanBuffer::new_set(rows);
    for test in tests {
        let Some(keys) = values(test.column) else { continue };
        let found = test.keys.matches(keys)?;
        (test.seen, test.kept) = (test.seen + rows, test.kept + found.count_set_bits());
        all &= &found;
    }
    Ok(all)
}

/// `batch` without the rows that fail `tests`.
pub(super) fn sift(tests: &mut Vec<KeyTest>, batch: RecordBatch) -> Result<RecordBatch> {
    tests.retain(KeyTest::is_useful);
    if tests.is_empty() {
        return Ok(batch);
    }
    let kept = passing(tests, |column| batch.columns().get(column), batch.num_rows())?;
    Ok(filter_record_batch(&batch, &BooleanArray::new(kept, None))?)
}
