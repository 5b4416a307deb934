//! Arithmetic on decimals: Spark's result types, and the kernels.
//!
//! Operands keep their own precision and scale. Every result is the exact one, rounded half up. The common paths
//! stay within 128 bits and do not divide; 256 bits are used only for values that need them.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::i256;

use super::args::{Args, natives};
use super::arithmetic::{divide_by_zero, remainder_by_zero};
use crate::error::{Result, SqlError};
use crate::types::SparkType;
use crate::types::decimal::{self, adjusted_type, fit, is_narrow, pow10, wide_divide_half_up, wide_pow10};

/// A precision and a scale.
type Digits = (u8, u8);

pub fn sum_type((p1, s1): Digits, (p2, s2): Digits) -> SparkType {
    adjusted_type((p1 - s1).max(p2 - s2) + s1.max(s2) + 1, s1.max(s2))
}

pub fn product_type((p1, s1): Digits, (p2, s2): Digits) -> SparkType {
    adjusted_type(p1 + p2 + 1, s1 + s2)
}

pub fn quotient_type((p1, s1): Digits, (p2, s2): Digits) -> SparkType {
    let scale = (s1 + p2 + 1).max(6);
    adjusted_type(p1 - s1 + s2 + scale, scale)
}

pub fn remainder_type((p1, s1): Digits, (p2, s2): Digits) -> SparkType {
    adjusted_type((p1 - s1).min(p2 - s2) + s1.max(s2), s1.max(s2))
}

/// The digits of the two operands and of the result.
fn digits(args: &Args) -> [Digits; 3] {
    [&args.types[0], &args.types[1], &args.result].map(|data_type| data_type.as_decimal().unwrap_or_default())
}

fn out_of_range<T>(args: &Args, a: i128, b: i128) -> Result<Option<T>> {
    let [(_, s1), (_, s2), _] = digits(args);
    args.fail(|| {
        let (a, b) = (decimal::display(a, s1), decimal::display(b, s2));
        decimal::out_of_range(format_args!("{a} {} {b}", args.function.names[0]), &args.result)
    })
}

/// Brings two operands to the larger of their scales, in 256 bits.
fn aligner(s1: u8, s2: u8) -> impl Fn(i128, i128) -> (i256, i256) {
    let (left, right) = (wide_pow10(s2.saturating_sub(s1)), wide_pow10(s1.saturating_sub(s2)));
    move |a, b| (i256::from_i128(a).wrapping_mul(left), i256::from_i128(b).wrapping_mul(right))
}

/// Rounds away the last `dropped` digits of exact results, and checks that the rest fit in `precision`.
fn rounder(dropped: u8, precision: u8) -> impl Fn(i256) -> Option<i128> {
    let divisor = wide_pow10(dropped);
    move |exact| {
        let rounded = match (exact.to_i128(), divisor.to_i128()) {
            (exact, Some(1)) => exact?,
            (Some(exact), Some(divisor)) => decimal::divide_half_up(exact, divisor),
            _ => wide_divide_half_up(exact, divisor)?,
        };
        fit(rounded, precision)
    }
}

pub fn add<const SUBTRACT: bool>(args: &Args) -> Result<ArrayRef> {
    let [(p1, s1), (p2, s2), (precision, scale)] = digits(args);
    let exact_scale = s1.max(s2);
    let combine = |a: i128, b: i128| if SUBTRACT { a.wrapping_sub(b) } else { a.wrapping_add(b) };
    let failed = |a, b| out_of_range(args, a, b);
    if (p1 - s1).max(p2 - s2) + exact_scale < precision {
        // The result type has a digit to spare, so nothing can overflow.
        let factor = pow10(s1.abs_diff(s2));
        return match s1.cmp(&s2) {
            std::cmp::Ordering::Equal => args.binary(|a, b| Some(combine(a, b)), failed),
            std::cmp::Ordering::Less => args.binary(|a: i128, b| Some(combine(a.wrapping_mul(factor), b)), failed),
            std::cmp::Ordering::Greater => args.binary(|a, b: i128| Some(combine(a, b.wrapping_mul(factor))), failed),
        };
    }
    let (align, round) = (aligner(s1, s2), rounder(exact_scale - scale, precision));
    let exact = |(a, b): (i256, i256)| if SUBTRACT { a.wrapping_sub(b) } else { a.wrapping_add(b) };
    args.binary(|a, b| round(exact(align(a, b))), failed)
}

pub fn multiply(args: &Args) -> Result<ArrayRef> {
    let [(p1, s1), (p2, s2), (precision, scale)] = digits(args);
    let failed = |a, b| out_of_range(args, a, b);
    let narrow_product = |a: i128, b: i128| i128::from(a as i64) * i128::from(b as i64);
    let round = rounder(s1 + s2 - scale, precision);
    let wide = |a, b| round(i256::from_i128(a).wrapping_mul(i256::from_i128(b)));
    if s1 + s2 > scale {
        args.binary(wide, failed)
    } else if p1.max(p2) <= 18 {
        args.binary(|a, b| Some(narrow_product(a, b)), failed)
    } else if p1 + p2 <= precision {
        args.binary(|a: i128, b| Some(a.wrapping_mul(b)), failed)
    } else {
        // The precision is 38 here, and a product of two 64-bit values is below 10^38. Real data rarely needs more.
        args.binary(
            |a, b| (is_narrow(a) & is_narrow(b)).then_some(narrow_product(a, b)),
            |a, b| wide(a, b).map_or_else(|| failed(a, b), |product| Ok(Some(product))),
        )
    }
}

pub fn divide(args: &Args) -> Result<ArrayRef> {
    let [(_, s1), (_, s2), (precision, scale)] = digits(args);
    let shift = scale + s2 - s1;
    let failed = |a, b| if b == 0 { args.fail(divide_by_zero) } else { out_of_range(args, a, b) };
    let wide = |a, b| fit(decimal::shifted_quotient(a, shift, b)?, precision);
    // Nearly always, all of it fits in 64 bits.
    let is_within = |index: usize, most: i64| {
        natives::<i128>(&args.arrays[index])
            .iter()
            .fold(true, |all, it| all & is_narrow(*it) & ((*it as i64).unsigned_abs() <= most as u64))
    };
    match 10i64.checked_pow(shift.into()) {
        Some(power) if is_within(0, i64::MAX / power) && is_within(1, i64::MAX) => {
            let quotient = |a: i128, b: i128| decimal::narrow_divide_half_up(a as i64 * power, b as i64);
            args.binary(|a, b| if b == 0 { None } else { fit(quotient(a, b), precision) }, failed)
        }
        _ => args.binary(wide, failed),
    }
}

pub fn integral_divide(args: &Args) -> Result<ArrayRef> {
    let [(_, s1), (_, s2), _] = digits(args);
    let align = aligner(s1, s2);
    args.try_map(|(a, b)| {
        let (dividend, divisor) = align(a, b);
        match dividend.checked_div(divisor).map(|quotient| fit(quotient.to_i128()?, decimal::MAX_PRECISION)) {
            None => args.fail(divide_by_zero),
            Some(None) => out_of_range(args, a, b),
            // Spark wraps around here even in ANSI mode.
            Some(Some(quotient)) => Ok(Some(quotient as i64)),
        }
    })
}

/// With `positive`, the divisor is added to a negative remainder, as `pmod` does.
pub fn remainder(args: &Args, positive: bool) -> Result<ArrayRef> {
    let [(_, s1), (_, s2), (precision, scale)] = digits(args);
    let (align, round) = (aligner(s1, s2), rounder(s1.max(s2) - scale, precision));
    args.binary(
        |a, b| {
            let (a, b) = align(a, b);
            let rest = a.checked_rem(b)?;
            round(if positive && rest.is_negative() { rest.wrapping_add(b).checked_rem(b)? } else { rest })
        },
        |a, b| if b == 0 { args.fail(remainder_by_zero) } else { out_of_range(args, a, b) },
    )
}

/// Negates every value, or with `absolute` only the negative ones. Spark does so in 34 digits, rounding half to even.
pub fn change_sign(args: &Args, absolute: bool) -> Result<ArrayRef> {
    const KEPT: u8 = 34;
    let (precision, scale) = args.result.as_decimal().unwrap_or_default();
    let changed = |a: i128| if absolute { a.wrapping_abs() } else { a.wrapping_neg() };
    if precision <= KEPT {
        return args.total(changed);
    }
    let rounded = |a: i128| {
        if fit(a, KEPT).is_some() || changed(a) == a {
            return Some(changed(a));
        }
        let unit = pow10(decimal::digits(a) - KEPT);
        fit(-decimal::divide_half_even(a, unit) * unit, precision)
    };
    let overflow = |a| {
        let what = format!("{} in {KEPT} digits does not fit in {}.", decimal::display(a, scale), args.result.sql());
        SqlError::new("NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION", what)
    };
    args.unary(rounded, |a| args.fail_always(|| overflow(a)))
}
