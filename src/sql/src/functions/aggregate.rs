//! Aggregate functions.

use std::marker::PhantomData;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, UInt64Array, make_comparator};
use datafusion::arrow::compute::{SortOptions, take};
use datafusion::common::ScalarValue;
use datafusion::functions_aggregate::count::count_udaf;
use datafusion::functions_aggregate::first_last::{first_value_udaf, last_value_udaf};
use datafusion::functions_aggregate::min_max::{max_udaf, min_udaf};
use datafusion::functions_window::nth_value::{first_value_udwf, last_value_udwf};
use datafusion::logical_expr::{AggregateUDF, Expr, WindowUDF};

use super::accumulator::{Aggregator, Fold, Part, list_of, without_repeats};
use super::args::{Floating, Integral, Native, natives, with_floating, with_integral};
use super::arithmetic::overflow;
use super::call::Call;
use super::function::{Function, fill};
use super::predicate::normalize_array;
use super::signature::{ANY, BOOLEAN, DOUBLE, INTEGRAL, NUMERIC_OR_INTERVAL, unexpected_type};
use super::udf::{Binding, Mode};
use super::{TypedExpr, case, normalize};
use crate::error::{Result, SqlError};
use crate::types::SparkType::{self, *};
use crate::types::{Details, decimal};

pub(super) fn functions() -> Vec<Function> {
    let spread = |names, aggregator| Function::aggregate(names, &[DOUBLE], own_type).aggregator(aggregator);
    let bits = |names, aggregator| Function::aggregate(names, &[INTEGRAL], own_type).aggregator(aggregator);
    let edge = |names, resolver| {
        Function::aggregate(names, &[ANY, BOOLEAN], resolver)
            .optional(1)
            .written_by(|name, args| fill(&format!("{name}({{}})"), args))
    };
    macro_rules! bitwise {
        ($operator:literal) => {
            |binding| with_integral!(binding.result, T => Aggregator::fold::<Bits<T, $operator>>())
        };
    }
    vec![
        Function::aggregate(&["count"], &[ANY], count).variadic().never_null(),
        Function::aggregate(&["count_if"], &[BOOLEAN], |mut call| {
            call.map_arg(0, |call, condition| case(vec![(condition, TypedExpr::boolean(true))], None, call.conf))?;
            count(call)
        })
        .never_null(),
        Function::aggregate(&["sum"], &[NUMERIC_OR_INTERVAL], sum).aggregator(total::<false>),
        Function::aggregate(&["avg", "mean"], &[NUMERIC_OR_INTERVAL], average).aggregator(total::<true>),
        Function::aggregate(&["try_sum"], &[ANY], |call| call.trying().forward("sum")),
        Function::aggregate(&["try_avg"], &[ANY], |call| call.trying().forward("avg")),
        Function::aggregate(&["min"], &[ANY], |call| extreme(call, min_udaf())).aggregator(own_extreme::<false>),
        Function::aggregate(&["max"], &[ANY], |call| extreme(call, max_udaf())).aggregator(own_extreme::<true>),
        Function::aggregate(&["min_by"], &[ANY, ANY], |call| extreme_by(call, false)).note("Not over a window."),
        Function::aggregate(&["max_by"], &[ANY, ANY], |call| extreme_by(call, true)).note("Not over a window."),
        Function::aggregate(&["bool_and", "every"], &[BOOLEAN], |call| call.forward("min")),
        Function::aggregate(&["bool_or", "any", "some"], &[BOOLEAN], |call| call.forward("max")),
        bits(&["bit_and"], bitwise!('&')),
        bits(&["bit_or"], bitwise!('|')),
        bits(&["bit_xor"], bitwise!('^')),
        edge(&["first", "first_value", "any_value"], |call| {
            first_or_last(call, first_value_udaf(), first_value_udwf())
        }),
        edge(&["last", "last_value"], |call| first_or_last(call, last_value_udaf(), last_value_udwf())),
        spread(&["stddev", "stddev_samp", "std"], |_| Aggregator::fold::<Spread<true, true>>()),
        spread(&["stddev_pop"], |_| Aggregator::fold::<Spread<false, true>>()),
        spread(&["variance", "var_samp"], |_| Aggregator::fold::<Spread<true, false>>()),
        spread(&["var_pop"], |_| Aggregator::fold::<Spread<false, false>>()),
        spread(&["median"], |_| Aggregator::holistic(|_, values| Ok(median(&values).into()), None))
            .note("Not of intervals."),
        Function::aggregate(&["collect_list", "array_agg"], &[ANY], collect)
            .aggregator(|_| Aggregator::holistic(|binding, values| list_of(values, &binding.types[0]), None))
            .named("collect_list")
            .nulls_by(without_nulls),
        Function::aggregate(&["collect_set"], &[ANY], collect)
            .aggregator(|_| {
                Aggregator::holistic(|binding, values| list_of(values, &binding.types[0]), Some(without_repeats))
            })
            .nulls_by(without_nulls),
    ]
}

/// Applies the function's own aggregator.
fn apply(mut call: Call, result: SparkType) -> Result<TypedExpr> {
    if call.modifiers.distinct {
        call.map_arg(0, |_, value| Ok(normalize(value)))?;
    }
    call.returning(result)
}

fn own_type(call: Call) -> Result<TypedExpr> {
    let result = call.arg_type(0).clone();
    apply(call, result)
}

fn count(mut call: Call) -> Result<TypedExpr> {
    if call.args.len() > 1 {
        // Rows count only if none of their values is NULL.
        let values = std::mem::take(&mut call.args);
        let present = values.iter().map(|value| value.expr.clone().is_not_null()).reduce(Expr::and).unwrap_or_default();
        let named =
            values.into_iter().enumerate().flat_map(|(index, value)| [TypedExpr::string(&index.to_string()), value]);
        let row = call.call("named_struct", named.collect::<Vec<_>>())?;
        call.args = vec![case(vec![(TypedExpr::new(present, Boolean), row)], None, call.conf)?];
    }
    if call.modifiers.distinct {
        call.map_arg(0, |_, value| Ok(normalize(value)))?;
    }
    Ok(call.aggregating(count_udaf(), Long))
}

fn sum(mut call: Call) -> Result<TypedExpr> {
    let result = match call.arg_type(0) {
        Decimal(precision, scale) => decimal::bounded_type(precision + 10, *scale),
        integral if integral.is_integral() => Long,
        Float => Double,
        other => other.clone(),
    };
    if !result.is_decimal() {
        call.coerce(0, &result)?;
    }
    apply(call, result)
}

fn average(mut call: Call) -> Result<TypedExpr> {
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
    apply(call, result)
}

fn extreme(mut call: Call, udaf: Arc<AggregateUDF>) -> Result<TypedExpr> {
    let result = call.arg_type(0).clone();
    call.require_order(&result)?;
    call.modifiers.distinct = false;
    // DataFusion does not take NaN to be the largest value, nor a nested NULL to be the smallest.
    if result.is_floating() || result.is_nested() { call.returning(result) } else { Ok(call.aggregating(udaf, result)) }
}

fn own_extreme<const MAX: bool>(binding: &Binding) -> Aggregator {
    if binding.result.is_floating() {
        return with_floating!(binding.result, T => Aggregator::fold::<Extreme<T, MAX>>());
    }
    Aggregator::holistic(
        |_, best| if best.is_empty() { best.data_type().try_into() } else { ScalarValue::try_from_array(&best, 0) },
        Some(|binding, values| {
            let keys = normalize_array(Arc::clone(&values), &binding.result)?;
            let compare = make_comparator(&keys, &keys, SortOptions::default())?;
            let best = (0..keys.len()).min_by(|a, b| if MAX { compare(*b, *a) } else { compare(*a, *b) });
            Ok(take(&values, &UInt64Array::from_iter_values(best.map(|index| index as u64)), None)?)
        }),
    )
}

fn extreme_by(mut call: Call, is_max: bool) -> Result<TypedExpr> {
    let [value, key] = call.take()?;
    call.require_order(&key.data_type)?;
    if call.over.is_some() {
        return Err(SqlError::unsupported(format!("`{}` over a window", call.name())));
    }
    let has_key = key.expr.clone().is_not_null();
    call.modifiers.filter = Some(call.modifiers.filter.into_iter().fold(has_key, Expr::and));
    call.modifiers.distinct = false;
    let result = value.data_type.clone();
    let mut aggregate = call.with_args([value]).aggregating(last_value_udaf(), result);
    if let Expr::AggregateFunction(function) = &mut aggregate.expr {
        function.params.order_by = vec![normalize(key).expr.sort(is_max, is_max)];
    }
    Ok(aggregate)
}

fn first_or_last(mut call: Call, udaf: Arc<AggregateUDF>, udwf: Arc<WindowUDF>) -> Result<TypedExpr> {
    if call.args.len() == 2 {
        call.modifiers.ignore_nulls |= call.constant(1)? == ScalarValue::from(true);
        call.args.truncate(1);
    }
    call.modifiers.distinct = false;
    let result = call.arg_type(0).clone();
    match call.over.take() {
        Some(_) if call.modifiers.filter.is_some() => {
            Err(SqlError::unsupported(format!("`{}` with FILTER over a window", call.name())))
        }
        Some(over) => Ok(call.windowing(udwf.into(), over, result)),
        None => Ok(call.aggregating(udaf, result)),
    }
}

fn without_nulls(call: &Call) -> Details {
    Details::new(true).with_parts([call.args[0].details.derived(true)])
}

fn collect(call: Call) -> Result<TypedExpr> {
    let element = call.arg_type(0).clone();
    if call.name() == "collect_set" && element.contains(|part| matches!(part, Map(..))) {
        return Err(unexpected_type(call.name(), 0, "a type without maps", &element));
    }
    apply(call, Array(element.into()))
}

fn median(values: &ArrayRef) -> Option<f64> {
    let mut values = natives::<f64>(values).to_vec();
    values.sort_unstable_by(|a, b| a.is_nan().cmp(&b.is_nan()).then(a.total_cmp(b)));
    let (low, high) = (*values.get(values.len().checked_sub(1)? / 2)?, values[values.len() / 2]);
    Some(if low == high { low } else { 0.5 * low + 0.5 * high })
}

fn total<const MEAN: bool>(binding: &Binding) -> Aggregator {
    match (&binding.types[0], &binding.result) {
        (Decimal(..), _) => Aggregator::fold::<Total<i128, i128, MEAN>>(),
        (Long, Double) => Aggregator::fold::<Total<i64, f64, MEAN>>(),
        (Double, _) => Aggregator::fold::<Total<f64, f64, MEAN>>(),
        (YearMonthInterval(..), _) => Aggregator::fold::<Total<i32, i64, MEAN>>(),
        _ => Aggregator::fold::<Total<i64, i64, MEAN>>(),
    }
}

/// A running sum of values of type `V`.
trait Sum<V>: Part {
    type Output: Native;

    fn of(value: V) -> Self;
    /// The sum, wrapped around if need be, and whether it was.
    fn plus(self, other: Self) -> (Self, bool);
    /// The result for `count` values, which is not zero: their mean if `MEAN`, and otherwise their sum.
    fn finish<const MEAN: bool>(self, count: i64, overflowed: bool, binding: &Binding) -> Result<Option<Self::Output>>;
}

/// `sum`, or with `MEAN` `avg`. The state is the sum and the count. The sign bit of the count records an overflow,
/// so that the loop has no branch.
struct Total<V, S, const MEAN: bool>(PhantomData<(V, S)>);

impl<V: Native, S: Sum<V>, const MEAN: bool> Fold for Total<V, S, MEAN> {
    type Value = V;
    type State = (S, i64);
    type Output = S::Output;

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

    fn finish((sum, count): (S, i64), binding: &Binding) -> Result<Option<S::Output>> {
        if count == 0 { Ok(None) } else { sum.finish::<MEAN>(count & i64::MAX, count < 0, binding) }
    }
}

macro_rules! double_sum {
    ($($value:ty),+) => {$(
        impl Sum<$value> for f64 {
            type Output = f64;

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
        let (Decimal(_, from), Decimal(precision, scale)) = (&binding.types[0], &binding.result) else {
            unreachable!("decimals add up to a decimal")
        };
        if overflowed {
            return binding.fail(|| overflow(binding));
        }
        let sum = self;
        let result = match *precision {
            _ if !MEAN => decimal::fit(sum, *precision),
            _ if decimal::fit(sum, decimal::MAX_PRECISION).is_none() => None,
            // Spark's optimizer takes the mean of so few digits as a double.
            ..=15 => decimal::from_f64(sum as f64 / count as f64 / decimal::pow10(*from) as f64, *precision, *scale),
            _ => decimal::shifted_quotient(sum, scale - from, count.into())
                .and_then(|mean| decimal::fit(mean, *precision)),
        };
        binding.or_fail(result, || decimal::out_of_range(if MEAN { "The mean" } else { "The sum" }, &binding.result))
    }
}

/// `min` of floats, or with `MAX` `max`. The state is the value so far, and whether there is one.
struct Extreme<T, const MAX: bool>(PhantomData<T>);

impl<T: Floating, const MAX: bool> Fold for Extreme<T, MAX> {
    type Value = T;
    type State = (f64, i64);
    type Output = T;

    fn add(state: &mut (f64, i64), value: T) {
        Self::merge(state, (value.widen(), 1));
    }

    fn merge(state: &mut (f64, i64), other: (f64, i64)) {
        let (low, high) = if MAX { (state.0, other.0) } else { (other.0, state.0) };
        if other.1 != 0 && (state.1 == 0 || low < high || (high.is_nan() && !low.is_nan())) {
            *state = other;
        }
    }

    fn finish((value, seen): (f64, i64), _: &Binding) -> Result<Option<T>> {
        Ok((seen != 0).then(|| T::narrow(value)))
    }
}

/// `bit_and`, `bit_or` or `bit_xor`. The state is the bits so far, and whether there are any.
struct Bits<T, const OPERATOR: char>(PhantomData<T>);

impl<T: Integral, const OPERATOR: char> Fold for Bits<T, OPERATOR> {
    type Value = T;
    type State = (i64, i64);
    type Output = T;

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

    fn finish((bits, seen): (i64, i64), _: &Binding) -> Result<Option<T>> {
        Ok((seen != 0).then(|| T::wrap(bits)))
    }
}

/// The variance of a population or a `SAMPLE`, or its `ROOT`. The state is the count, the mean, and the sum of squared
/// distances from the mean. The steps are Welford's, in Spark's order, so that the last digits agree.
struct Spread<const SAMPLE: bool, const ROOT: bool>;

impl<const SAMPLE: bool, const ROOT: bool> Fold for Spread<SAMPLE, ROOT> {
    type Value = f64;
    type State = (f64, f64, f64);
    type Output = f64;

    fn add((count, mean, squares): &mut Self::State, value: f64) {
        *count += 1.0;
        let delta = value - *mean;
        let step = delta / *count;
        *mean += step;
        *squares += delta * (delta - step);
    }

    fn merge(state: &mut Self::State, (n2, mean2, squares2): Self::State) {
        let (n1, mean1, squares1) = *state;
        let delta = mean2 - mean1;
        let step = if n1 + n2 == 0.0 { 0.0 } else { delta / (n1 + n2) };
        *state = (n1 + n2, mean1 + step * n2, squares1 + squares2 + delta * step * n1 * n2);
    }

    fn finish((count, _, squares): Self::State, _: &Binding) -> Result<Option<f64>> {
        let degrees = if SAMPLE { count - 1.0 } else { count };
        Ok((degrees > 0.0).then(|| if ROOT { (squares / degrees).sqrt() } else { squares / degrees }))
    }
}

/// If `expr` is an aggregate, the same for the rows of one cell of a pivot, which meet `condition`.
pub(crate) fn restricted(expr: &Expr, condition: &Expr) -> Option<Expr> {
    let Expr::AggregateFunction(mut call) = expr.clone() else { return None };
    call.params.filter = Some(Box::new(call.params.filter.into_iter().fold(condition.clone(), |a, b| a.and(*b))));
    Some(Expr::AggregateFunction(call))
}
