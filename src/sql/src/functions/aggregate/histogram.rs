//! `histogram_numeric`: the streaming histogram of Ben-Haim and Tom-Tov, which merges the nearest two bins.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Float64Array, StructArray};
use datafusion::arrow::datatypes::DataType;
use serde::{Deserialize, Serialize};

use super::integer_option;
use super::percentile::{flattened, from_doubles, sortable, to_double};
use super::sketch::{Sketch, read_plain, sketching, write_plain};
use super::summaries::MEASURE;
use crate::error::Result;
use crate::functions::TypedExpr;
use crate::functions::args::Output;
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::java_random::JavaRandom;
use crate::functions::signature::{INT, mismatch};
use crate::functions::udf::Binding;
use crate::types::{SparkType, StructField};

/// Spark's seed for the choice among bins that are equally near.
const SEED: i64 = 31183;

pub(super) fn functions() -> Vec<Function> {
    vec![Function::aggregate(&["histogram_numeric"], &[MEASURE, INT], resolve).aggregator(sketching::<Histogram>)]
}

fn resolve(mut call: Call) -> Result<TypedExpr> {
    let bins = usize::try_from(integer_option(&call, 1)?).ok().filter(|bins| *bins >= 2);
    let bins = bins.ok_or_else(|| mismatch(call.name(), "VALUE_OUT_OF_RANGE", "there must be at least 2 bins"))?;
    let fields = [("x", call.arg_type(0).clone()), ("y", SparkType::Double)];
    let bin = SparkType::Struct(fields.map(|(name, data_type)| StructField { name: name.into(), data_type }).into());
    to_double(&mut call)?;
    call.args.truncate(1);
    call.aggregated(SparkType::Array(bin.into()), &Histogram { bins })
}

#[derive(Serialize, Deserialize)]
struct Histogram {
    bins: usize,
}

/// The centre and the height of each bin, in order.
struct Bins(Vec<(f64, f64)>);

impl Histogram {
    fn trim(&self, (bins, random): &mut <Self as Sketch>::State) {
        while bins.len() > self.bins {
            let (mut nearest, mut distance, mut ties) = (0, bins[1].0 - bins[0].0, 1.0);
            for at in 1..bins.len() - 1 {
                let next = bins[at + 1].0 - bins[at].0;
                if next < distance {
                    (nearest, distance, ties) = (at, next, 1.0);
                } else if next == distance {
                    ties += 1.0;
                    nearest = if random.next_double() <= 1.0 / ties { at } else { nearest };
                }
            }
            let ((x1, y1), (x2, y2)) = (bins[nearest], bins.remove(nearest + 1));
            bins[nearest] = (x1 * (y1 / (y1 + y2)) + x2 / (y1 + y2) * y2, y1 + y2);
        }
    }
}

impl Sketch for Histogram {
    type Value<'a> = f64;
    type State = (Vec<(f64, f64)>, JavaRandom);
    type Output = Bins;

    fn empty(&self) -> Result<Self::State> {
        Ok((Vec::new(), JavaRandom::new(SEED)))
    }

    fn add(&self, state: &mut Self::State, value: f64) -> Result<()> {
        // The search stops wherever it meets a NaN, so its very steps count.
        let (mut at, mut low, mut high) = (0, 0, state.0.len());
        while low < high {
            at = low.midpoint(high);
            if state.0[at].0 > value {
                high = at;
            } else if state.0[at].0 < value {
                at += 1;
                low = at;
            } else {
                break;
            }
        }
        match state.0.get_mut(at) {
            Some((centre, height)) if *centre == value => *height += 1.0,
            _ => state.0.insert(at, (value, 1.0)),
        }
        self.trim(state);
        Ok(())
    }

    fn merge(&self, state: &mut Self::State, bytes: &[u8]) -> Result<()> {
        let is_first = state.0.is_empty();
        state.0.extend(read_plain::<Vec<(f64, f64)>>(bytes)?);
        if !is_first {
            state.0.sort_by(|a, b| sortable(a.0).total_cmp(&sortable(b.0)));
            self.trim(state);
        }
        Ok(())
    }

    fn write(&self, (bins, _): Self::State, out: &mut Vec<u8>) -> Result<()> {
        write_plain(&bins, out)
    }

    fn finish(&self, (bins, _): &mut Self::State, _: &Binding) -> Result<Option<Bins>> {
        Ok((!bins.is_empty()).then(|| Bins(bins.clone())))
    }

    fn heap_bytes(&self, (bins, _): &Self::State) -> usize {
        16 * bins.capacity()
    }
}

impl Output for Bins {
    fn collect(rows: usize, data_type: DataType, f: impl FnMut(usize) -> Result<Option<Self>>) -> Result<ArrayRef> {
        let DataType::List(bin) = data_type else { unreachable!("a histogram is an array") };
        let DataType::Struct(fields) = bin.data_type() else { unreachable!("a bin is a struct") };
        let results: Vec<_> = (0..rows).map(f).collect::<Result<_>>()?;
        let (shape, bins) = flattened(results.into_iter().map(|it| it.map(|it| it.0)));
        let centres = from_doubles(bins.len(), fields[0].data_type().clone(), |at| Some(bins[at].0))?;
        let heights = Arc::new(Float64Array::from_iter_values(bins.iter().map(|bin| bin.1)));
        shape.arrays(Arc::new(StructArray::try_new(fields.clone(), vec![centres, heights], None)?))
    }
}
