//! `approx_count_distinct`: HyperLogLog++ on Spark's hashes, with its choice among the estimates.

use std::sync::Arc;

use datafusion::arrow::array::Int64Array;
use datafusion::common::ScalarValue;
use hyperloglog::HyperLogLog;
use serde::{Deserialize, Serialize};

use super::sketch::{Sketch, read_plain, sketching, write_plain};
use crate::error::{Result, SqlError};
use crate::functions::call::Call;
use crate::functions::function::{Function, fill};
use crate::functions::signature::ANY;
use crate::functions::udf::Binding;
use crate::functions::{TypedExpr, cast, hash};
use crate::types::SparkType;

/// A sketch has a byte for each number of this many bits.
const MAX_PRECISION: u32 = 26;

/// Above this precision Spark corrects no bias.
const MAX_CORRECTED: u32 = 18;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::aggregate(&["approx_count_distinct"], &[ANY, ANY], resolve)
            .optional(1)
            .aggregator(sketching::<Counter>)
            .written_by(|_, args| fill("approx_count_distinct({})", args))
            .note("Not with a relative error from 0.0022 to 0.0043, or below 0.00014.")
            .never_null(),
        // Unlike `xxhash64` it takes every type, and keeps NULL.
        Function::simple(&["hash_to_count"], &[ANY], SparkType::Long, |args| {
            Ok(Arc::new(Int64Array::new(hash::xxhash64(&args.arrays, args.rows).into(), args.nulls())))
        })
        .internal(),
    ]
}

fn resolve(mut call: Call) -> Result<TypedExpr> {
    let is_number = |it: &TypedExpr| it.is_literal && (it.data_type == SparkType::Double || it.data_type.is_decimal());
    let error = match call.args.get(1) {
        None => Some(0.05.into()),
        Some(error) if is_number(error) => cast(error.clone(), &SparkType::Double, call.conf)?.constant()?,
        Some(_) => None,
    };
    let Some(ScalarValue::Float64(Some(error))) = error else {
        let message = "The second argument of `approx_count_distinct` must be a literal DOUBLE or DECIMAL.";
        return Err(SqlError::new("_LEGACY_ERROR_TEMP_1104", message));
    };
    let precision = (2.0 * (1.106 / error).ln() / 2_f64.ln()).ceil() as u32;
    if precision < 4 {
        let message = "The relative error of `approx_count_distinct` must be positive and at most 0.39.";
        return Err(SqlError::new("FAILED_FUNCTION_CALL", message));
    } else if (17..=MAX_CORRECTED).contains(&precision) || precision > MAX_PRECISION {
        return Err(SqlError::unsupported(format!("`approx_count_distinct` with a relative error of {error}")));
    }
    call.args = vec![call.call("hash_to_count", [call.args[0].clone()])?];
    call.modifiers.distinct = false;
    call.aggregated(SparkType::Long, &Counter { precision })
}

#[derive(Serialize, Deserialize)]
struct Counter {
    precision: u32,
}

/// For each register, the highest rank that has come. A rank is the place of a hash's first 1 after its register.
#[derive(Default, Serialize, Deserialize)]
struct Registers {
    /// Registers and ranks as they came, while that is smaller than `dense`.
    sparse: Vec<(u32, u8)>,
    dense: Vec<u8>,
}

impl Counter {
    fn size(&self) -> usize {
        1 << self.precision
    }

    #[inline]
    fn raise(&self, registers: &mut Registers, register: u32, rank: u8) {
        if let Some(highest) = registers.dense.get_mut(register as usize) {
            *highest = rank.max(*highest);
            return;
        }
        registers.sparse.push((register, rank));
        if size_of_val(&registers.sparse[..]) >= self.size() {
            self.make_dense(registers);
        }
    }

    fn make_dense(&self, registers: &mut Registers) {
        registers.dense.resize(self.size(), 0);
        std::mem::take(&mut registers.sparse).into_iter().for_each(|(at, rank)| self.raise(registers, at, rank));
    }

    /// The estimate of the original HyperLogLog, from the sum of 2 to the minus each register.
    fn raw_estimate(&self, sum: f64) -> f64 {
        let size = self.size() as f64;
        let alpha = [0.673, 0.697, 0.709].get(self.precision as usize - 4).copied();
        alpha.unwrap_or(0.7213 / (1.0 + 1.079 / size)) * size * size / sum
    }

    /// The bias of the raw estimate, from the tables of the authors of HyperLogLog++, which the library holds.
    ///
    /// It applies them only to its own sketches, and for certain only if no register is empty. So it is given one
    /// such with the same sum.
    fn bias(&self, sum: f64) -> f64 {
        // The library takes the natural logarithm of the square of 1.04 over the error for its precision.
        let error = 1.04 / ((f64::from(self.precision) - 0.5) / 2.0).exp();
        let (mut sketch, mut left, mut rank) = (HyperLogLog::new_deterministic(error, 0), sum, 1);
        for register in 0..self.size() as u64 {
            while rank < 64 - self.precision as i32 && 0.5_f64.powi(rank) > left {
                rank += 1;
            }
            left -= 0.5_f64.powi(rank);
            sketch.insert_by_hash_value(register | 1 << (64 - rank));
        }
        self.raw_estimate(sum - left) - sketch.len()
    }
}

impl Sketch for Counter {
    type Value<'a> = i64;
    type State = Registers;
    type Output = i64;

    fn empty(&self) -> Result<Registers> {
        Ok(Registers::default())
    }

    #[inline]
    fn add(&self, registers: &mut Registers, hash: i64) -> Result<()> {
        let hash = hash.cast_unsigned();
        let rank = (hash << self.precision | 1 << (self.precision - 1)).leading_zeros() + 1;
        self.raise(registers, (hash >> (64 - self.precision)) as u32, rank as u8);
        Ok(())
    }

    fn merge(&self, registers: &mut Registers, bytes: &[u8]) -> Result<()> {
        let Registers { sparse, dense } = read_plain(bytes)?;
        sparse.into_iter().for_each(|(register, rank)| self.raise(registers, register, rank));
        if !dense.is_empty() {
            self.make_dense(registers);
            registers.dense.iter_mut().zip(dense).for_each(|(ours, theirs)| *ours = theirs.max(*ours));
        }
        Ok(())
    }

    fn write(&self, registers: Registers, out: &mut Vec<u8>) -> Result<()> {
        write_plain(&registers, out)
    }

    fn finish(&self, registers: &mut Registers, _: &Binding) -> Result<Option<i64>> {
        registers.sparse.sort_unstable_by(|a, b| b.cmp(a));
        registers.sparse.dedup_by_key(|(register, _)| *register);
        let mut counts = [0_u32; 65];
        let ranks = registers.sparse.iter().map(|(_, rank)| rank).chain(&registers.dense);
        ranks.for_each(|rank| counts[usize::from(*rank)] += 1);
        counts[0] = self.size() as u32 - counts[1..].iter().sum::<u32>();
        let sum = counts.iter().rev().fold(0.0, |sum, count| sum / 2.0 + f64::from(*count));
        let (size, raw) = (self.size() as f64, self.raw_estimate(sum));
        let by_empty = size * (size / f64::from(counts[0])).ln();
        // Spark's other ground for counting the empty registers, a result below a threshold, implies this one.
        let estimate = if counts[0] > 0 && raw <= 2.5 * size {
            by_empty
        } else if self.precision <= MAX_CORRECTED && raw < 5.0 * size {
            raw - self.bias(sum)
        } else {
            raw
        };
        Ok(Some(estimate.round() as i64))
    }

    #[inline]
    fn heap_bytes(&self, registers: &Registers) -> usize {
        8 * registers.sparse.capacity() + registers.dense.capacity()
    }
}
