//! Exact percentiles, and what the approximate ones share with them.

use std::cmp::Ordering;

use datafusion::arrow::array::{Array, ArrayRef};
use datafusion::arrow::buffer::{NullBuffer, OffsetBuffer};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use serde::{Deserialize, Serialize};

use super::one_ordering;
use super::sketch::{Sketch, read_plain, sketching, write_plain};
use crate::error::{Result, SqlError};
use crate::functions::args::{Integral as _, Output, natives, with_integral};
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::nested::Shape;
use crate::functions::signature::{ANY, DOUBLE, INTEGRAL, NUMERIC_OR_INTERVAL, mismatch, unexpected_type};
use crate::functions::udf::Binding;
use crate::functions::{TypedExpr, cast};
use crate::types::SparkType::{self, *};
use crate::types::{Details, decimal};

pub(super) fn functions() -> Vec<Function> {
    let exact = |names, params, resolver| {
        Function::aggregate(names, params, resolver).aggregator(sketching::<Percentile>).nulls_by(array_without_nulls)
    };
    vec![
        exact(&["percentile"], &[NUMERIC_OR_INTERVAL, ANY, INTEGRAL], |call| percentile(call, false, false))
            .defaults([TypedExpr::long(1)]),
        exact(&["median"], &[NUMERIC_OR_INTERVAL], |mut call| {
            call.args.extend([TypedExpr::literal(0.5.into(), Double), TypedExpr::long(1)]);
            percentile(call, false, false)
        }),
        exact(&["percentile_cont"], &[ANY], |call| within_group(call, false)),
        exact(&["percentile_disc"], &[ANY], |call| within_group(call, true)),
        // The days, months or microseconds in which a value is held.
        Function::simple(&["stored_as_double"], &[ANY], Double, |args| match args.types[0] {
            Date => args.total(|days: i32| f64::from(days)),
            ref other => with_integral!(other, T => args.total(|value: T| value.widen() as f64)),
        })
        .internal(),
    ]
}

/// Of a result that may be NULL, and if it is an array holds none.
pub fn array_without_nulls(_: &Call) -> Details {
    Details::new(false).with_parts([Details::new(true)])
}

/// Turns the first argument into a `DOUBLE`, from which [`Doubles`] makes its type again.
pub fn to_double(call: &mut Call) -> Result<()> {
    call.map_arg(0, |call, value| match value.data_type.is_numeric() {
        true => cast(value, &Double, call.conf),
        false => call.call("stored_as_double", [value]),
    })
}

/// The fractions in the second argument, and the type of a result that has a `value` for each.
pub fn fractions(call: &mut Call, value: SparkType) -> Result<(Vec<f64>, SparkType)> {
    let given = call.arg_type(1).clone();
    let wrong_type = |call: &Call| unexpected_type(call.name(), 1, "double or array<double> without nulls", &given);
    let result = match &given {
        Array(element) if element.is_numeric() || **element == Null => {
            call.map_arg(1, |call, it| cast(it, &Array(Double.into()), call.conf))?;
            Array(value.into())
        }
        _ => call.conform(1, DOUBLE).map(|()| value)?,
    };
    let fractions = match call.constant(1)? {
        ScalarValue::Float64(Some(fraction)) => vec![fraction],
        ScalarValue::List(list)
            if list.is_valid(0) && list.value(0).null_count() > 0 && given != Array(Double.into()) =>
        {
            return Err(wrong_type(call));
        }
        // Spark reads a NULL among doubles as 0.
        ScalarValue::List(list) if list.is_valid(0) => {
            let given = list.value(0);
            let values = natives::<f64>(&given);
            (0..values.len()).map(|at| if given.is_valid(at) { values[at] } else { 0.0 }).collect::<Vec<f64>>()
        }
        _ => return Err(mismatch(call.name(), "UNEXPECTED_NULL", "the percentage must not be NULL")),
    };
    // NaN passes, as in Spark.
    if fractions.iter().any(|it| !it.is_nan() && !(0.0..=1.0).contains(it)) {
        return Err(mismatch(call.name(), "VALUE_OUT_OF_RANGE", "a percentage must be from 0 to 1"));
    }
    Ok((fractions, result))
}

fn within_group(mut call: Call, is_discrete: bool) -> Result<TypedExpr> {
    let (value, is_descending) = one_ordering(&mut call)?;
    call.args = vec![value, call.args[0].clone(), TypedExpr::long(1)];
    call.conform(0, NUMERIC_OR_INTERVAL)?;
    percentile(call, is_discrete, is_descending)
}

fn percentile(mut call: Call, is_discrete: bool, is_descending: bool) -> Result<TypedExpr> {
    let value = match call.arg_type(0) {
        YearMonthInterval(..) => SparkType::YEAR_TO_MONTH,
        DayTimeInterval(..) => SparkType::DAY_TO_SECOND,
        _ => Double,
    };
    let (fractions, result) = fractions(&mut call, value)?;
    to_double(&mut call)?;
    call.args.remove(1);
    call.coerce(1, &Long)?;
    call.aggregated(result, &Percentile { fractions, is_discrete, is_descending })
}

/// One value of the result's type, or the elements of an array, as doubles.
pub struct Doubles(pub Vec<f64>);

impl Output for Doubles {
    fn collect(rows: usize, data_type: DataType, f: impl FnMut(usize) -> Result<Option<Self>>) -> Result<ArrayRef> {
        let results: Vec<_> = (0..rows).map(f).collect::<Result<_>>()?;
        let DataType::List(element) = data_type else {
            return from_doubles(rows, data_type, |row| results[row].as_ref().map(|it| it.0[0]));
        };
        let (shape, all) = flattened(results.into_iter().map(|it| it.map(|it| it.0)));
        shape.arrays(from_doubles(all.len(), element.data_type().clone(), |at| Some(all[at]))?)
    }
}

/// The elements of all `lists`, and how they fall into them.
pub fn flattened<T>(lists: impl Iterator<Item = Option<Vec<T>>>) -> (Shape, Vec<T>) {
    let lists: Vec<_> = lists.collect();
    let offsets = OffsetBuffer::from_lengths(lists.iter().map(|list| list.as_ref().map_or(0, Vec::len)));
    let nulls = Some(lists.iter().map(Option::is_some).collect::<NullBuffer>());
    (Shape { offsets, nulls }, lists.into_iter().flatten().flatten().collect())
}

/// The inverse of [`to_double`]. It truncates to integers, and rounds to decimals.
pub fn from_doubles(rows: usize, data_type: DataType, value: impl Fn(usize) -> Option<f64>) -> Result<ArrayRef> {
    macro_rules! truncated {
        ($native:ty) => {
            <$native>::collect(rows, data_type, |row| Ok(value(row).map(|it| it as $native)))
        };
    }
    match (&data_type, data_type.primitive_width()) {
        (&DataType::Decimal128(precision, scale), _) => {
            let decimal = |it| decimal::from_f64(it, precision, scale.cast_unsigned());
            i128::collect(rows, data_type, |row| Ok(value(row).and_then(decimal)))
        }
        (DataType::Float64, _) => f64::collect(rows, data_type, |row| Ok(value(row))),
        (DataType::Float32, _) => truncated!(f32),
        (_, Some(1)) => truncated!(i8),
        (_, Some(2)) => truncated!(i16),
        (_, Some(4)) => truncated!(i32),
        _ => truncated!(i64),
    }
}

/// A NaN that `total_cmp` takes for the largest value, whatever the sign of the one that came.
#[inline]
pub fn sortable(value: f64) -> f64 {
    if value.is_nan() { f64::NAN.abs() } else { value }
}

#[derive(Serialize, Deserialize)]
struct Percentile {
    fractions: Vec<f64>,
    is_discrete: bool,
    is_descending: bool,
}

/// The values of a group.
#[derive(Default, Serialize, Deserialize)]
struct Values {
    /// Those that count once. While there are no others, a rank is found without sorting.
    single: Vec<f64>,
    /// Values and how often each counts.
    counted: Vec<(f64, i64)>,
    /// How many entries there were when they were last looked at for repeats.
    checked: usize,
    is_finished: bool,
}

impl Values {
    /// Counts repeats from time to time, so that memory grows with the distinct values and not with the rows.
    #[inline]
    fn grown(&mut self) {
        if self.single.len() + self.counted.len() > 8 * self.checked + (1 << 16) {
            self.check();
        }
    }

    #[cold]
    fn check(&mut self) {
        const SAMPLE: usize = 1 << 14;
        // Sorting pays only if values repeat, which shows among a few of them.
        let sample = self.single.iter().step_by(self.single.len().div_ceil(SAMPLE).max(1)).map(|it| it.to_bits());
        let (count, distinct) = (sample.len(), sample.collect::<foldhash::HashSet<_>>().len());
        if !self.counted.is_empty() || distinct < count / 2 {
            self.count_all();
        }
        self.checked = self.single.len() + self.counted.len();
    }

    /// Leaves only `counted`, in order.
    fn count_all(&mut self) {
        self.single.sort_unstable_by(f64::total_cmp);
        let same = |a: &f64, b: &f64| a.to_bits() == b.to_bits();
        self.counted.extend(self.single.chunk_by(same).map(|run| (run[0], run.len() as i64)));
        self.single = Vec::new();
        self.counted.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.counted.dedup_by(|next, kept| {
            let is_same = same(&next.0, &kept.0);
            kept.1 = kept.1.saturating_add(if is_same { next.1 } else { 0 });
            is_same
        });
    }
}

impl Percentile {
    /// The percentile of `count` values, of which `at` gives the one at a rank from 0.
    fn at(&self, fraction: f64, count: i64, mut at: impl FnMut(i64) -> f64) -> f64 {
        let mut at = |rank: i64| {
            let rank = rank.clamp(0, count - 1);
            at(if self.is_descending { count - 1 - rank } else { rank })
        };
        if self.is_discrete {
            return at((count as f64 * fraction).ceil() as i64 - 1);
        }
        let position = (count - 1) as f64 * fraction;
        let (lower, higher) = (position.floor() as i64, position.ceil() as i64);
        let low = at(lower);
        let high = if higher == lower { low } else { at(higher) };
        if higher == lower || low == high {
            return low;
        }
        (higher as f64 - position) * low + (position - lower as f64) * high
    }
}

impl Sketch for Percentile {
    type Value<'a> = (f64, i64);
    type State = Values;
    type Output = Doubles;

    fn empty(&self) -> Result<Values> {
        Ok(Values::default())
    }

    #[inline]
    fn add(&self, values: &mut Values, (value, frequency): (f64, i64)) -> Result<()> {
        match frequency.cmp(&1) {
            Ordering::Equal => values.single.push(sortable(value)),
            Ordering::Greater => values.counted.push((sortable(value), frequency)),
            Ordering::Less if frequency == 0 => {}
            Ordering::Less => {
                let message = format!("A frequency must not be negative, and one is {frequency}.");
                return Err(SqlError::new("NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", message));
            }
        }
        values.grown();
        Ok(())
    }

    fn merge(&self, values: &mut Values, bytes: &[u8]) -> Result<()> {
        let other: Values = read_plain(bytes)?;
        values.single.extend(other.single);
        values.counted.extend(other.counted);
        values.grown();
        Ok(())
    }

    fn write(&self, values: Values, out: &mut Vec<u8>) -> Result<()> {
        write_plain(&values, out)
    }

    fn finish(&self, values: &mut Values, _: &Binding) -> Result<Option<Doubles>> {
        if self.fractions.is_empty() || (values.single.is_empty() && values.counted.is_empty()) {
            return Ok(None);
        }
        let fractions = self.fractions.iter();
        // Sorting pays for many fractions, and for a frame that is asked again as it grows.
        if !std::mem::replace(&mut values.is_finished, true) && values.counted.is_empty() && fractions.len() < 8 {
            let count = values.single.len() as i64;
            let mut select = |rank| *values.single.select_nth_unstable_by(rank as usize, f64::total_cmp).1;
            return Ok(Some(Doubles(fractions.map(|it| self.at(*it, count, &mut select)).collect())));
        }
        values.count_all();
        let mut total = 0_i64;
        let ends = values.counted.iter().map(|(_, count)| {
            total = total.saturating_add(*count);
            total
        });
        let ends: Vec<_> = ends.collect();
        let find = |rank| values.counted[ends.partition_point(|end| *end <= rank)].0;
        Ok(Some(Doubles(fractions.map(|it| self.at(*it, total, find)).collect())))
    }

    #[inline]
    fn heap_bytes(&self, values: &Values) -> usize {
        8 * values.single.capacity() + 16 * values.counted.capacity()
    }
}
