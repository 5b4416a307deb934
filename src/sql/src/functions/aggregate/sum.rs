//! Counts, sums, means and products.

use std::marker::PhantomData;
use std::sync::Arc;

use datafusion::arrow::datatypes::i256;
use datafusion::functions_aggregate::count::count_udaf;

use super::fold::{Fold, Part, folding};
use super::udaf::{Aggregation, Aggregator};
use super::where_all_present;
use crate::error::{Result, SqlError};
use crate::functions::args::{Integral, Native, with_integral};
use crate::functions::arithmetic::overflow;
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::signature::{ANY, BOOLEAN, DOUBLE, INTEGRAL, NUMERIC_OR_INTERVAL};
use crate::functions::udf::{Binding, Mode};
use crate::functions::{TypedExpr, case, normalize};
use crate::types::SparkType::{self, *};
use crate::types::decimal;

pub(super) fn functions() -> Vec<Function> {
    let bits = |names, it| Function::aggregate(names, &[INTEGRAL], |call| call.returning_same()).aggregator(it);
    macro_rules! bitwise {
        ($operator:literal) => {
            |call| with_integral!(call.result, T => folding(call, Bits::<T, $operator>(PhantomData)))
        };
    }
    vec![
        Function::aggregate(&["count"], &[ANY], count)
            .optional(1)
            .variadic()
            .aggregator(|it| folding(it, CountTrue))
            .never_null(),
        Function::aggregate(&["count_if"], &[BOOLEAN], |mut call| {
            call.map_arg(0, |call, condition| case(vec![(condition, TypedExpr::boolean(true))], None, call.conf))?;
            call.forward("count")
        })
        .never_null(),
        Function::aggregate(&["sum"], &[ANY], sum).aggregator(total::<false>),
        Function::aggregate(&["avg", "mean"], &[ANY], average).aggregator(total::<true>),
        Function::aggregate(&["try_sum"], &[ANY], |call| call.trying().forward("sum")),
        Function::aggregate(&["try_avg"], &[ANY], |call| call.trying().forward("avg")),
        bits(&["bit_and"], bitwise!('&')),
        bits(&["bit_or"], bitwise!('|')),
        bits(&["bit_xor"], bitwise!('^')),
        Function::aggregate(&["dataframe:product"], &[DOUBLE], |call| call.returning(Double))
            .aggregator(|it| folding(it, Product)),
    ]
}

fn count(mut call: Call) -> Result<TypedExpr> {
    if call.args.is_empty() {
        return Err(SqlError::new("WRONG_NUM_ARGS.WITH_SUGGESTION", "`count` needs an argument. Use count(*)."));
    } else if call.args.len() > 1 {
        // Rows count only if none of their values is NULL.
        let row = if call.modifiers.distinct { call.call("struct", call.args.clone())? } else { TypedExpr::int(1) };
        call.args = vec![where_all_present(&call, row)?];
    }
    if call.over.is_some() {
        call.map_arg(0, |_, value| Ok(TypedExpr::new(value.expr.is_not_null(), Boolean)))?;
        return call.returning(Long);
    } else if call.modifiers.distinct {
        call.map_arg(0, |_, value| Ok(normalize(value)))?;
    }
    Ok(call.aggregating(count_udaf(), Long))
}

/// Makes the argument a number or an interval. A `TIMESTAMP` counts as its seconds.
fn conform_summand(call: &mut Call) -> Result<()> {
    if *call.arg_type(0) == Timestamp { call.coerce(0, &Double) } else { call.conform(0, NUMERIC_OR_INTERVAL) }
}

/// The option says whether the running sum may pass 38 digits, as it may over a window in Spark.
fn totalled(call: Call, result: SparkType) -> Result<TypedExpr> {
    let is_wide = call.over.is_some() && matches!(call.arg_type(0), Decimal(29.., _));
    call.aggregated(result, &is_wide)
}

fn sum(mut call: Call) -> Result<TypedExpr> {
    conform_summand(&mut call)?;
    let result = match call.arg_type(0) {
        Decimal(precision, scale) => decimal::bounded_type(precision + 10, *scale),
        integral if integral.is_integral() => Long,
        Float => Double,
        other => other.clone(),
    };
    if !result.is_decimal() {
        call.coerce(0, &result)?;
    }
    totalled(call, result)
}

fn average(mut call: Call) -> Result<TypedExpr> {
    conform_summand(&mut call)?;
    let result = match call.arg_type(0) {
        Decimal(precision, scale) => decimal::bounded_type(precision + 4, scale + 4),
        YearMonthInterval(..) => SparkType::YEAR_TO_MONTH,
        DayTimeInterval(..) => SparkType::DAY_TO_SECOND,
        _ => Double,
    };
    // Distinct BIGINTs may be the same DOUBLE, so those are converted as they are added.
    if result == Double && *call.arg_type(0) != Long {
        call.coerce(0, &Double)?;
    }
    totalled(call, result)
}

fn total<const MEAN: bool>(call: &Arc<Aggregation>) -> Result<Box<dyn Aggregator>> {
    match (&call.types[0], &call.result) {
        (Decimal(..), _) if call.options::<bool>()? => folding(call, Total::<i128, i256, MEAN>(PhantomData)),
        (Decimal(..), _) => folding(call, Total::<i128, i128, MEAN>(PhantomData)),
        (Long, Double) => folding(call, Total::<i64, f64, MEAN>(PhantomData)),
        (Double, _) => folding(call, Total::<f64, f64, MEAN>(PhantomData)),
        (YearMonthInterval(..), _) => folding(call, Total::<i32, i64, MEAN>(PhantomData)),
        _ => folding(call, Total::<i64, i64, MEAN>(PhantomData)),
    }
}

/// A running sum of values of type `V`.
trait Sum<V>: Part {
    type Output: Native;
    const IS_EXACT: bool = true;

    fn of(value: V) -> Self;
    /// The sum, wrapped around if need be, and whether it was.
    fn plus(self, other: Self) -> (Self, bool);
    /// The result for `count` values, which is not zero: their mean if `MEAN`, and otherwise their sum.
    fn finish<const MEAN: bool>(self, count: i64, overflowed: bool, binding: &Binding) -> Result<Option<Self::Output>>;
}

/// `sum`, or with `MEAN` `avg`. The state is the sum and the count. The sign bit of the count records an overflow,
/// so that the loop has no branch.
#[derive(Clone, Copy)]
struct Total<V, S, const MEAN: bool>(PhantomData<(V, S)>);

impl<V: Native, S: Sum<V>, const MEAN: bool> Fold for Total<V, S, MEAN> {
    type Value = V;
    type State = (S, i64);
    type Output = S::Output;
    const IS_ASSOCIATIVE: bool = S::IS_EXACT;

    #[inline]
    fn add((sum, count): &mut (S, i64), value: V) {
        let (total, overflowed) = sum.plus(S::of(value));
        (*sum, *count) = (total, count.wrapping_add(1) | i64::from(overflowed) << 63);
    }

    #[inline]
    fn merge((sum, count): &mut (S, i64), (other_sum, other_count): (S, i64)) {
        let (total, overflowed) = sum.plus(other_sum);
        (*sum, *count) =
            (total, count.wrapping_add(other_count) | i64::from(overflowed || (*count | other_count) < 0) << 63);
    }

    fn finish(self, (sum, count): (S, i64), binding: &Binding) -> Result<Option<S::Output>> {
        if count == 0 { Ok(None) } else { sum.finish::<MEAN>(count & i64::MAX, count < 0, binding) }
    }
}

macro_rules! double_sum {
    ($($value:ty),+) => {$(
        impl Sum<$value> for f64 {
            type Output = f64;
            const IS_EXACT: bool = false;

            fn of(value: $value) -> f64 {
                value as f64
            }

            fn plus(self, other: f64) -> (f64, bool) {
                (self + other, false)
            }

            fn finish<const MEAN: bool>(self, count: i64, _: bool, _: &Binding) -> Result<Option<f64>> {
                Ok(Some(if MEAN { self / count as f64 } else { self }))
            }
        }
    )+};
}

double_sum!(i64, f64);

impl<V: Integral> Sum<V> for i64 {
    type Output = V;

    fn of(value: V) -> i64 {
        value.widen()
    }

    fn plus(self, other: i64) -> (i64, bool) {
        self.overflowing_add(other)
    }

    fn finish<const MEAN: bool>(self, count: i64, overflowed: bool, binding: &Binding) -> Result<Option<V>> {
        let wraps = binding.result == Long && binding.mode == Mode::Legacy;
        let sum = V::narrow(self).filter(|_| wraps || !overflowed);
        let mean = |_| V::wrap(decimal::divide_half_up(self.into(), count.into()) as i64);
        binding.or_fail_always(if MEAN { sum.map(mean) } else { sum }, || overflow(binding))
    }
}

impl Sum<i128> for i128 {
    type Output = i128;

    fn of(value: i128) -> i128 {
        value
    }

    fn plus(self, other: i128) -> (i128, bool) {
        self.overflowing_add(other)
    }

    fn finish<const MEAN: bool>(self, count: i64, overflowed: bool, binding: &Binding) -> Result<Option<i128>> {
        let Some(sum) = decimal::fit(self, decimal::MAX_PRECISION).filter(|_| !overflowed) else {
            return binding.fail(|| overflow(binding));
        };
        decimal_result::<MEAN>(binding, |from, precision, scale| match precision {
            _ if !MEAN => Some(sum),
            // Spark's optimizer takes the mean of so few digits as a double.
            ..=15 => decimal::from_f64(sum as f64 / count as f64 / decimal::pow10(from) as f64, precision, scale),
            _ => decimal::shifted_quotient(sum, scale - from, count.into()),
        })
    }
}

impl Sum<i128> for i256 {
    type Output = i128;

    fn of(value: i128) -> i256 {
        i256::from_i128(value)
    }

    /// No number of rows can overflow it.
    fn plus(self, other: i256) -> (i256, bool) {
        (self.wrapping_add(other), false)
    }

    fn finish<const MEAN: bool>(self, count: i64, _: bool, binding: &Binding) -> Result<Option<i128>> {
        decimal_result::<MEAN>(binding, |from, _, scale| match self.to_i128() {
            sum if !MEAN => sum,
            Some(sum) => decimal::shifted_quotient(sum, scale - from, count.into()),
            None => decimal::wide_divide_half_up(self.checked_mul(decimal::wide_pow10(scale - from))?, count.into()),
        })
    }
}

/// What `compute` makes of the scale of the values and the precision and scale of the result, if that fits.
#[inline]
fn decimal_result<const MEAN: bool>(
    binding: &Binding,
    compute: impl FnOnce(u8, u8, u8) -> Option<i128>,
) -> Result<Option<i128>> {
    let (&Decimal(_, from), &Decimal(precision, scale)) = (&binding.types[0], &binding.result) else {
        unreachable!("decimals add up to a decimal")
    };
    let result = compute(from, precision, scale).and_then(|result| decimal::fit(result, precision));
    binding.or_fail(result, || decimal::out_of_range(if MEAN { "The mean" } else { "The sum" }, &binding.result))
}

/// `bit_and`, `bit_or` or `bit_xor`. The state is the bits so far, and whether there are any.
#[derive(Clone, Copy)]
struct Bits<T, const OPERATOR: char>(PhantomData<T>);

impl<T: Integral, const OPERATOR: char> Fold for Bits<T, OPERATOR> {
    type Value = T;
    type State = (i64, i64);
    type Output = T;
    const IS_ASSOCIATIVE: bool = true;

    fn add(state: &mut (i64, i64), value: T) {
        Self::merge(state, (value.widen(), 1));
    }

    fn merge((bits, seen): &mut (i64, i64), (other, other_seen): (i64, i64)) {
        *bits = match OPERATOR {
            '&' if *seen & other_seen != 0 => *bits & other,
            '^' => *bits ^ other,
            _ => *bits | other,
        };
        *seen |= other_seen;
    }

    fn finish(self, (bits, seen): (i64, i64), _: &Binding) -> Result<Option<T>> {
        Ok((seen != 0).then(|| T::wrap(bits)))
    }
}

/// `count` over a window, of whether each row has a value.
#[derive(Clone, Copy)]
struct CountTrue;

impl Fold for CountTrue {
    type Value = bool;
    type State = [i64; 1];
    type Output = i64;
    const IS_ASSOCIATIVE: bool = true;

    fn add([count]: &mut [i64; 1], value: bool) {
        *count += i64::from(value);
    }

    fn merge([count]: &mut [i64; 1], [other]: [i64; 1]) {
        *count += other;
    }

    fn finish(self, [count]: [i64; 1], _: &Binding) -> Result<Option<i64>> {
        Ok(Some(count))
    }
}

/// The state is the product so far, and whether there is one.
#[derive(Clone, Copy)]
struct Product;

impl Fold for Product {
    type Value = f64;
    type State = (f64, i64);
    type Output = f64;
    const IS_ASSOCIATIVE: bool = false;

    fn add(state: &mut (f64, i64), value: f64) {
        *state = (if state.1 == 0 { value } else { state.0 * value }, 1);
    }

    fn merge(state: &mut (f64, i64), (other, seen): (f64, i64)) {
        if seen != 0 {
            Self::add(state, other);
        }
    }

    fn finish(self, (product, seen): (f64, i64), _: &Binding) -> Result<Option<f64>> {
        Ok((seen != 0).then_some(product))
    }
}
