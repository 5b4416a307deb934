//! `approx_percentile`: the summary of Greenwald and Khanna, with Spark's buffer sizes and rounding.

use serde::{Deserialize, Serialize};

use super::integer_option;
use super::percentile::{Doubles, array_without_nulls, fractions, sortable, to_double};
use super::sketch::{Sketch, read_plain, sketching, write_plain};
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::signature::{ANY, INTEGRAL, Param, Takes, mismatch};
use crate::functions::udf::Binding;

/// What can be held as a double.
pub const MEASURE: Param = &[Takes::Numeric, Takes::Date, Takes::Timestamp, Takes::TimestampNtz, Takes::Interval];

/// Values wait until there are this many, and then become samples together.
const MAX_WAITING: usize = 50_000;

/// Samples are compressed as values come if there are this many.
const MAX_SAMPLES: usize = 10_000;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::aggregate(&["percentile_approx", "approx_percentile"], &[MEASURE, ANY, INTEGRAL], resolve)
            .defaults([TypedExpr::int(10_000)])
            .aggregator(sketching::<Approximate>)
            .nulls_by(array_without_nulls),
    ]
}

fn resolve(mut call: Call) -> Result<TypedExpr> {
    let value = call.arg_type(0).clone();
    let accuracy = integer_option(&call, 2)?;
    if !(1..=i32::MAX.into()).contains(&accuracy) {
        return Err(mismatch(call.name(), "VALUE_OUT_OF_RANGE", "the accuracy must be a positive INT"));
    }
    let (fractions, result) = fractions(&mut call, value)?;
    to_double(&mut call)?;
    call.args.truncate(1);
    call.aggregated(result, &Approximate { fractions, error: 1.0 / accuracy as f64 })
}

#[derive(Serialize, Deserialize)]
struct Approximate {
    fractions: Vec<f64>,
    error: f64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Sample {
    value: f64,
    /// How far its lowest possible rank is above that of the sample before.
    gap: u64,
    /// How far its highest possible rank is above its lowest.
    doubt: u64,
}

#[derive(Default)]
struct Summary {
    samples: Vec<Sample>,
    /// How many values the samples stand for.
    count: u64,
    waiting: Vec<f64>,
    needs_compression: bool,
}

impl Approximate {
    /// The most that the rank of a sample among `count` values may be in doubt.
    fn allowance(&self, count: u64) -> f64 {
        2.0 * self.error * count as f64
    }

    fn take_in_waiting(&self, summary: &mut Summary) {
        summary.waiting.sort_unstable_by(f64::total_cmp);
        let mut merged = Vec::with_capacity(summary.samples.len() + summary.waiting.len());
        let mut old = std::mem::take(&mut summary.samples).into_iter().peekable();
        for (at, &value) in summary.waiting.iter().enumerate() {
            merged.extend(std::iter::from_fn(|| old.next_if(|sample| sample.value <= value)));
            summary.count += 1;
            let is_extreme = merged.is_empty() || (old.peek().is_none() && at + 1 == summary.waiting.len());
            merged.push(Sample {
                value,
                gap: 1,
                doubt: if is_extreme { 0 } else { self.allowance(summary.count) as u64 },
            });
        }
        merged.extend(old);
        summary.samples = merged;
        summary.waiting.clear();
    }

    /// From the top down, drops each sample that the next can stand for.
    fn compress(&self, summary: &mut Summary) {
        summary.needs_compression = false;
        let (allowance, samples) = (self.allowance(summary.count), &mut summary.samples);
        let Some(mut head) = samples.len().checked_sub(1).filter(|last| *last > 0) else { return };
        for at in (1..head).rev() {
            if ((samples[at].gap + samples[head].gap + samples[head].doubt) as f64) < allowance {
                samples[head].gap += samples[at].gap;
            } else {
                head -= 1;
                samples[head] = samples[at];
            }
        }
        // Beside a NaN even the smallest sample goes.
        let keeps_first = samples[0].value <= samples[head].value;
        samples.drain(usize::from(keeps_first)..head);
    }

    fn settle(&self, summary: &mut Summary) {
        if summary.needs_compression {
            self.take_in_waiting(summary);
            self.compress(summary);
        }
    }
}

impl Sketch for Approximate {
    type Value<'a> = f64;
    type State = Summary;
    type Output = Doubles;

    fn empty(&self) -> Result<Summary> {
        Ok(Summary::default())
    }

    #[inline]
    fn add(&self, summary: &mut Summary, value: f64) -> Result<()> {
        summary.waiting.push(sortable(value));
        summary.needs_compression = true;
        if summary.waiting.len() >= MAX_WAITING {
            self.take_in_waiting(summary);
            if summary.samples.len() >= MAX_SAMPLES {
                self.compress(summary);
            }
        }
        Ok(())
    }

    fn merge(&self, summary: &mut Summary, bytes: &[u8]) -> Result<()> {
        let (theirs, count): (Vec<Sample>, u64) = read_plain(bytes)?;
        self.settle(summary);
        if count == 0 {
            return Ok(());
        } else if summary.count == 0 {
            (summary.samples, summary.count) = (theirs, count);
            return Ok(());
        }
        // A sample that falls among those of the other side takes on their doubt.
        let ours = std::mem::take(&mut summary.samples);
        let (mut a, mut b) = (0, 0);
        while a < ours.len() && b < theirs.len() {
            let (sample, others) = if ours[a].value < theirs[b].value {
                a += 1;
                (ours[a - 1], if b > 0 { count } else { 0 })
            } else {
                b += 1;
                (theirs[b - 1], if a > 0 { summary.count } else { 0 })
            };
            summary.samples.push(Sample { doubt: sample.doubt + self.allowance(others) as u64, ..sample });
        }
        summary.samples.extend(ours[a..].iter().chain(&theirs[b..]));
        summary.count += count;
        self.compress(summary);
        Ok(())
    }

    fn write(&self, mut summary: Summary, out: &mut Vec<u8>) -> Result<()> {
        self.settle(&mut summary);
        write_plain(&(summary.samples, summary.count), out)
    }

    fn finish(&self, summary: &mut Summary, _: &Binding) -> Result<Option<Doubles>> {
        self.settle(summary);
        let samples = &summary.samples;
        let Some(last) = samples.last().filter(|_| !self.fractions.is_empty()) else { return Ok(None) };
        if self.fractions.iter().any(|fraction| fraction.is_nan()) {
            return Err(SqlError::other("A percentage must be from 0 to 1, and is NaN."));
        }
        let slack = samples.iter().map(|sample| sample.gap + sample.doubt).max().unwrap_or(0) / 2;
        let mut order: Vec<_> = self.fractions.iter().copied().enumerate().collect();
        order.sort_by(|a, b| a.1.total_cmp(&b.1));
        // The search for each fraction goes on from where the one before it ended.
        let (mut results, mut at, mut lowest) = (vec![0.0; order.len()], 0, samples[0].gap);
        for (position, fraction) in order {
            let rank = (fraction * summary.count as f64).ceil() as u64;
            results[position] = if fraction <= self.error {
                samples[0].value
            } else if fraction >= 1.0 - self.error {
                last.value
            } else {
                while at + 1 < samples.len() && (lowest + samples[at].doubt > rank + slack || rank > lowest + slack) {
                    at += 1;
                    lowest += samples[at].gap;
                }
                samples[at].value
            };
        }
        Ok(Some(Doubles(results)))
    }

    #[inline]
    fn heap_bytes(&self, summary: &Summary) -> usize {
        size_of::<Sample>() * summary.samples.capacity() + 8 * summary.waiting.capacity()
    }
}
