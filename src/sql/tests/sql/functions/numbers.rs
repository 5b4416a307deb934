//! Arithmetic against plain wide arithmetic, which has none of the kernels' short cuts.

use datafusion::arrow::array::{AsArray, Decimal128Array, Float64Array, Int32Array};
use datafusion::arrow::datatypes::{Decimal128Type, Float64Type, Int32Type, i256};
use fastrand::Rng;
use firesteel_sql::functions::{self, TypedExpr};
use firesteel_sql::types::SparkType;

use super::{Input, array, conf};

fn power(exponent: u8) -> i256 {
    i256::from_i128(10).wrapping_pow(exponent.into())
}

/// Values of every length, with many at the limits of the type and of 64 bits.
fn random_decimals(rng: &mut Rng) -> (SparkType, Decimal128Array) {
    let precision = [rng.u8(1..=38), rng.u8(17..=20), 38][rng.usize(..3)];
    let scale = rng.u8(..=precision);
    let limit = 10i128.pow(precision.into());
    let value = |_| {
        let digits = rng.u32(..=u32::from(precision));
        let short = rng.i128(0..10i128.pow(digits));
        let magnitude =
            [short, short, short / 10 * 10 + 5, limit - 1, (1 << 63) - rng.i128(0..2)][rng.usize(..5)] % limit;
        (rng.u8(..10) > 0).then(|| if rng.bool() { magnitude } else { -magnitude })
    };
    let values: Decimal128Array = (0..20).map(value).collect();
    (SparkType::Decimal(precision, scale), values.with_precision_and_scale(precision, scale as i8).unwrap())
}

/// `numerator / denominator` rounded half up, if it has at most `precision` digits.
fn rounded(numerator: i256, denominator: i256, precision: u8) -> Option<i128> {
    let (quotient, rest) = (numerator.checked_div(denominator)?, numerator % denominator);
    let away = numerator.signum() * denominator.signum();
    let is_half = rest.wrapping_abs() * i256::from_i128(2) >= denominator.wrapping_abs();
    let quotient = if is_half { quotient + away } else { quotient };
    (quotient.wrapping_abs() < power(precision)).then(|| quotient.as_i128())
}

#[test]
fn decimal_results_are_the_exact_ones_rounded_half_up() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..400 {
        let ((left_type, left), (right_type, right)) = (random_decimals(&mut rng), random_decimals(&mut rng));
        let (s1, s2) = (left.scale() as u8, right.scale() as u8);
        let input = Input::new([(left_type, array(left.clone())), (right_type, array(right.clone()))]);
        for operator in ["+", "-", "*", "/", "%"] {
            let result = input.call(operator, &conf(false, "UTC")).unwrap();
            let result = result.as_primitive::<Decimal128Type>();
            let (precision, scale, common) = (result.precision(), result.scale() as u8, s1.max(s2));
            let expected = |(a, b): (Option<i128>, Option<i128>)| {
                let (a, b) = (i256::from_i128(a?), i256::from_i128(b?));
                let (x, y) = (a * power(common - s1), b * power(common - s2));
                match operator {
                    "+" => rounded(x + y, power(common - scale), precision),
                    "-" => rounded(x - y, power(common - scale), precision),
                    "%" => rounded(x.checked_rem(y)?, power(common - scale), precision),
                    "*" => rounded(a * b, power(s1 + s2 - scale), precision),
                    _ => rounded(a.checked_mul(power(scale + s2 - s1))?, b, precision),
                }
            };
            let expected: Vec<_> = left.iter().zip(&right).map(expected).collect();
            assert_eq!(result.iter().collect::<Vec<_>>(), expected, "{left:?} {operator} {right:?}");

            // In ANSI mode, any NULL that does not come from a NULL is an error.
            let fails = left.iter().zip(&right).zip(&expected).any(|((a, b), c)| a.and(b).is_some() && c.is_none());
            assert_eq!(input.call(operator, &conf(true, "UTC")).is_err(), fails, "{left:?} {operator} {right:?}");
        }
    }
}

#[test]
fn a_cast_between_decimals_rounds_half_up() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..500 {
        let ((source, values), (target, shape)) = (random_decimals(&mut rng), random_decimals(&mut rng));
        let input = Input::new([(source, array(values.clone()))]);
        let cast = functions::try_cast(input.columns[0].clone(), &target, &conf(true, "UTC")).unwrap();
        let expected = |value: Option<i128>| {
            rounded(
                i256::from_i128(value?) * power(shape.scale() as u8),
                power(values.scale() as u8),
                shape.precision(),
            )
        };
        let result = input.evaluate(&cast).unwrap();
        assert!(
            result.as_primitive::<Decimal128Type>().iter().eq(values.iter().map(expected)),
            "{values:?} as {target}"
        );
    }
}

#[test]
fn integers_fail_wrap_or_give_null_exactly_when_they_overflow() {
    let mut rng = Rng::with_seed(5);
    type Exact = fn(i64, i64) -> i64;
    let operators: [(_, _, Exact); 3] =
        [("+", "try_add", |a, b| a + b), ("-", "try_subtract", |a, b| a - b), ("*", "try_multiply", |a, b| a * b)];
    for _ in 0..300 {
        // Whatever lies under a NULL must not count as an overflow.
        let mut column = || {
            let values: Vec<i32> = (0..3).map(|_| rng.i32(..) >> [0, 0, 16][rng.usize(..3)]).collect();
            Int32Array::new(values.into(), Some((0..3).map(|_| rng.bool()).collect()))
        };
        let (left, right) = (column(), column());
        let input = Input::new([(SparkType::Integer, array(left.clone())), (SparkType::Integer, array(right.clone()))]);
        for (operator, attempt, exact) in operators {
            let exact: Vec<_> = left.iter().zip(&right).map(|(a, b)| Some(exact(a?.into(), b?.into()))).collect();
            let result = |name, ansi| {
                input.call(name, &conf(ansi, "UTC")).map(|array| array.as_primitive::<Int32Type>().clone())
            };
            let wrapped: Int32Array = exact.iter().map(|value| value.map(|value| value as i32)).collect();
            let checked: Int32Array = exact.iter().map(|value| i32::try_from((*value)?).ok()).collect();
            assert_eq!(result(operator, false).unwrap(), wrapped);
            assert_eq!(result(attempt, true).unwrap(), checked);
            match result(operator, true) {
                Ok(values) => assert!(values == wrapped && values == checked),
                Err(error) => assert!(wrapped != checked && error.class() == Some("ARITHMETIC_OVERFLOW")),
            }
        }
    }
}

#[test]
fn a_double_rounds_as_the_decimal_that_it_prints_as() {
    let mut rng = Rng::with_seed(6);
    for digits in 0..6 {
        // Half of these end in a 5 just past the last digit that is kept.
        let unscaled: Vec<i64> = (0..2000).map(|_| (rng.i64(..) >> rng.u32(18..63)) * 5).collect();
        let double = |unscaled: i64, scale: i32| format!("{unscaled}e-{scale}").parse::<f64>().unwrap();
        let values: Float64Array = unscaled.iter().map(|value| double(*value, digits + 1)).collect();
        let input = Input::new([(SparkType::Double, array(values))]);
        let round =
            functions::call("round", vec![input.columns[0].clone(), TypedExpr::int(digits)], &conf(true, "UTC"));
        let expected: Float64Array =
            unscaled.iter().map(|value| double((value + 5 * value.signum()) / 10, digits)).collect();
        assert_eq!(input.evaluate(&round.unwrap()).unwrap().as_primitive::<Float64Type>(), &expected);
    }
}
