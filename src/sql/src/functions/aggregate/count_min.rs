//! `count_min_sketch`, in the binary form that Spark's `CountMinSketch.readFrom` reads.

use std::sync::Arc;

use datafusion::arrow::array::ArrayRef;
use datafusion::common::ScalarValue;
use serde::{Deserialize, Serialize};

use super::integer_option;
use super::sketch::{Sketch, read_plain, sketching, write_plain};
use super::udaf::{Aggregation, Aggregator};
use crate::error::Result;
use crate::functions::TypedExpr;
use crate::functions::args::Row;
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::hash::murmur3_bytes;
use crate::functions::java_random::JavaRandom;
use crate::functions::signature::{DOUBLE, Takes, mismatch};
use crate::functions::udf::Binding;
use crate::limits;
use crate::types::SparkType;

/// Each takes 8 bytes.
const MAX_COUNTERS: f64 = (1 << 26) as f64;

pub(super) fn functions() -> Vec<Function> {
    const ITEM: &[Takes] = &[Takes::Integral, Takes::String, Takes::Binary];
    vec![
        Function::aggregate(&["count_min_sketch"], &[ITEM, DOUBLE, DOUBLE, &[Takes::Int, Takes::Bigint]], resolve)
            .exact()
            .parameter_names(&["column", "epsilon", "confidence", "seed"])
            .aggregator(aggregator)
            .never_null(),
    ]
}

fn resolve(mut call: Call) -> Result<TypedExpr> {
    let double = |index| match call.constant(index)? {
        ScalarValue::Float64(Some(value)) => Ok(value),
        _ => Err(mismatch(call.name(), "UNEXPECTED_NULL", format!("argument {} must not be NULL", index + 1))),
    };
    let (error, confidence, seed) = (double(1)?, double(2)?, integer_option(&call, 3)? as i32);
    if !(error > 0.0 && error.is_finite() && confidence > 0.0 && confidence < 1.0) {
        let problem = "the error must be positive, and the confidence between 0 and 1";
        return Err(mismatch(call.name(), "VALUE_OUT_OF_RANGE", problem));
    }
    let (width, depth) = ((2.0 / error).ceil(), (-libm::log1p(-confidence) / std::f64::consts::LN_2).ceil());
    if width * depth > MAX_COUNTERS {
        return Err(limits::exceeded(format!("A count-min sketch may have at most {MAX_COUNTERS} counters.")));
    }
    let mut random = JavaRandom::new(seed.into());
    let factors = std::iter::repeat_with(|| random.next_bits(31) as i64).filter(|it| *it != i64::from(i32::MAX));
    let sketch = CountMin::<false> { width: width as i32, factors: factors.take(depth as usize).collect() };
    call.args.truncate(1);
    if call.arg_type(0).is_integral() {
        call.coerce(0, &SparkType::Long)?;
    }
    call.aggregated(SparkType::Binary, &sketch)
}

fn aggregator(call: &Arc<Aggregation>) -> Result<Box<dyn Aggregator>> {
    if call.types[0] == SparkType::Long {
        sketching::<CountMin<false>>(call)
    } else {
        sketching::<CountMin<true>>(call)
    }
}

/// A sketch of integers, or of `BYTES`.
#[derive(Serialize, Deserialize)]
struct CountMin<const BYTES: bool> {
    width: i32,
    /// One for each row of counters.
    factors: Vec<i64>,
}

/// The two hashes of bytes from which each row takes its own, or an integer.
struct Item<const BYTES: bool>(i64, i32);

impl<'a, const BYTES: bool> Row<'a> for Item<BYTES> {
    fn reader(arrays: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let (bytes, integers) =
            (BYTES.then(|| <&[u8]>::reader(arrays)), (!BYTES).then(|| <i64 as Row>::reader(arrays)));
        move |row| match &bytes {
            Some(bytes) => {
                let first = murmur3_bytes(bytes(row), 0);
                Self(first.into(), murmur3_bytes(bytes(row), first).cast_signed())
            }
            None => Self(integers.as_ref().map_or(0, |read| read(row)), 0),
        }
    }
}

impl<const BYTES: bool> Sketch for CountMin<BYTES> {
    type Value<'a> = Item<BYTES>;
    /// The counters, row by row.
    type State = Vec<i64>;
    type Output = Vec<u8>;

    fn empty(&self) -> Result<Vec<i64>> {
        Ok(vec![0; self.width as usize * self.factors.len()])
    }

    fn add(&self, counters: &mut Vec<i64>, Item(first, second): Item<BYTES>) -> Result<()> {
        for ((row, factor), number) in counters.chunks_mut(self.width as usize).zip(&self.factors).zip(0..) {
            let hash = if BYTES {
                (first as i32).wrapping_add(second.wrapping_mul(number))
            } else {
                let product = factor.wrapping_mul(first);
                product.wrapping_add(product >> 32) as i32 & i32::MAX
            };
            row[(hash % self.width).unsigned_abs() as usize] += 1;
        }
        Ok(())
    }

    fn merge(&self, counters: &mut Vec<i64>, bytes: &[u8]) -> Result<()> {
        read_plain::<Vec<(usize, i64)>>(bytes)?.into_iter().for_each(|(at, count)| counters[at] += count);
        Ok(())
    }

    fn write(&self, counters: Vec<i64>, out: &mut Vec<u8>) -> Result<()> {
        write_plain(&counters.into_iter().enumerate().filter(|(_, count)| *count > 0).collect::<Vec<_>>(), out)
    }

    fn finish(&self, counters: &mut Vec<i64>, _: &Binding) -> Result<Option<Vec<u8>>> {
        const VERSION: i32 = 1;
        let total: i64 = counters.iter().take(self.width as usize).sum();
        let mut bytes = [&VERSION.to_be_bytes()[..], &total.to_be_bytes()].concat();
        bytes.extend([self.factors.len() as i32, self.width].map(i32::to_be_bytes).as_flattened());
        bytes.extend(self.factors.iter().chain(&*counters).flat_map(|number| number.to_be_bytes()));
        Ok(Some(bytes))
    }

    fn heap_bytes(&self, counters: &Vec<i64>) -> usize {
        8 * counters.capacity()
    }
}
