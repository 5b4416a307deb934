//! Decimals as unscaled 128-bit integers: Spark's result types, rounding and text.

use std::fmt::Write;
use std::str::FromStr;

use datafusion::arrow::datatypes::i256;

use super::SparkType;
use super::floating::Digits;
use super::text::write_padded;
use crate::error::SqlError;

pub const MAX_PRECISION: u8 = 38;

/// The digits after the point that a result keeps, however many it needs before the point.
const MIN_ADJUSTED_SCALE: u8 = 6;

const POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// Ten to the power of `exponent`, which is at most 38.
#[inline]
pub fn pow10(exponent: u8) -> i128 {
    POWERS_OF_TEN[usize::from(exponent)]
}

/// Ten to the power of `exponent`, which is at most 76.
pub fn wide_pow10(exponent: u8) -> i256 {
    i256::from_i128(10).wrapping_pow(exponent.into())
}

/// The type of an arithmetic result that would need `precision` and `scale`. Past 38 digits it loses fraction.
pub fn adjusted_type(precision: u8, scale: u8) -> SparkType {
    match precision.checked_sub(MAX_PRECISION) {
        None => SparkType::Decimal(precision, scale),
        Some(excess) => {
            SparkType::Decimal(MAX_PRECISION, scale.saturating_sub(excess).max(scale.min(MIN_ADJUSTED_SCALE)))
        }
    }
}

/// The type with `precision` and `scale`, each cut to 38.
pub fn bounded_type(precision: u8, scale: u8) -> SparkType {
    SparkType::Decimal(precision.min(MAX_PRECISION), scale.min(MAX_PRECISION))
}

/// The type that holds the integral digits of both, and as much of their fraction as then fits.
pub fn wider_type((p1, s1): (u8, u8), (p2, s2): (u8, u8)) -> SparkType {
    let integral = (p1 - s1).max(p2 - s2);
    let scale = s1.max(s2).min(MAX_PRECISION - integral);
    SparkType::Decimal(integral + scale, scale)
}

/// The number of digits in `value`. Zero has one.
pub fn digits(value: i128) -> u8 {
    value.unsigned_abs().checked_ilog10().map_or(1, |log| log as u8 + 1)
}

/// `value`, if it has at most `precision` digits.
#[inline]
pub fn fit(value: i128, precision: u8) -> Option<i128> {
    (value.unsigned_abs() < pow10(precision) as u128).then_some(value)
}

/// Whether `value` fits in 64 bits, where multiplying and dividing are single instructions.
#[inline]
pub fn is_narrow(value: i128) -> bool {
    value == i128::from(value as i64)
}

/// The quotient, with halves rounded away from zero. The divisor is not zero.
#[inline]
pub fn divide_half_up(dividend: i128, divisor: i128) -> i128 {
    let (a, b) = (dividend.unsigned_abs(), divisor.unsigned_abs());
    let (quotient, remainder) = match (u64::try_from(a), u64::try_from(b)) {
        (Ok(a), Ok(b)) => ((a / b).into(), (a % b).into()),
        _ => (a / b, a % b),
    };
    let rounded = (quotient + u128::from(remainder >= b - remainder)) as i128;
    if (dividend < 0) == (divisor < 0) { rounded } else { rounded.wrapping_neg() }
}

/// [`divide_half_up`], in far fewer steps.
#[inline(always)]
pub fn narrow_divide_half_up(dividend: i64, divisor: i64) -> i128 {
    let size = divisor.unsigned_abs();
    let rounded = i128::from((dividend.unsigned_abs() + size / 2) / size);
    if (dividend ^ divisor) < 0 { -rounded } else { rounded }
}

/// The quotient by a power of ten, with halves rounded to the even neighbour.
#[inline]
pub fn divide_half_even(dividend: i128, divisor: i128) -> i128 {
    let rounded = divide_half_up(dividend, divisor);
    let is_tie = rounded.wrapping_mul(divisor).abs_diff(dividend) == divisor.unsigned_abs().div_ceil(2);
    if is_tie && rounded % 2 != 0 { rounded - rounded.signum() } else { rounded }
}

/// As [`divide_half_up`], for operands past 128 bits. `None` if the quotient is past them too.
#[cold]
pub fn wide_divide_half_up(dividend: i256, divisor: i256) -> Option<i128> {
    let (a, b) = (dividend.wrapping_abs(), divisor.wrapping_abs());
    let (quotient, remainder) = (a.checked_div(b)?.to_i128()?, a.checked_rem(b)?);
    let rounded = quotient.checked_add((remainder >= b.wrapping_sub(remainder)).into())?;
    Some(if dividend.is_negative() == divisor.is_negative() { rounded } else { rounded.wrapping_neg() })
}

/// `dividend * 10^shift / divisor`, rounded half up. `None` on overflow, or if the divisor is zero.
#[inline]
pub fn shifted_quotient(dividend: i128, shift: u8, divisor: i128) -> Option<i128> {
    match POWERS_OF_TEN.get(usize::from(shift)).and_then(|power| dividend.checked_mul(*power)) {
        _ if divisor == 0 => None,
        Some(shifted) => Some(divide_half_up(shifted, divisor)),
        None => {
            wide_divide_half_up(i256::from_i128(dividend).checked_mul(wide_pow10(shift))?, i256::from_i128(divisor))
        }
    }
}

/// `left * right / 10^scale`, rounded half up. `None` on overflow.
pub fn scaled_product(left: i128, right: i128, scale: u8) -> Option<i128> {
    match left.checked_mul(right) {
        Some(product) => Some(divide_half_up(product, pow10(scale))),
        None => wide_divide_half_up(i256::from_i128(left).wrapping_mul(i256::from_i128(right)), wide_pow10(scale)),
    }
}

/// Converts `value` from scale `from` to `precision` and `scale`, rounding half up. `None` if it does not fit.
#[inline]
pub fn rescale(value: i128, from: u8, precision: u8, scale: u8) -> Option<i128> {
    match scale.checked_sub(from) {
        Some(more) => fit(value, precision.saturating_sub(more)).map(|value| value * pow10(more)),
        None => fit(divide_half_up(value, pow10(from - scale)), precision),
    }
}

/// The nearest double.
#[inline]
pub fn to_f64(value: i128, scale: u8) -> f64 {
    // Both operands are exact as doubles here, so the one division rounds correctly.
    if value.unsigned_abs() < 1 << 53 && scale <= 18 {
        value as i64 as f64 / pow10(scale) as i64 as f64
    } else {
        nearest(value, -i64::from(scale))
    }
}

/// The nearest float.
#[inline]
pub fn to_f32(value: i128, scale: u8) -> f32 {
    if value.unsigned_abs() < 1 << 24 && scale <= 10 {
        value as i32 as f32 / pow10(scale) as i64 as f32
    } else {
        nearest(value, -i64::from(scale))
    }
}

/// The float or the double that is nearest to `value` times ten to the power of `exponent`.
pub fn nearest<T: FromStr + Default>(value: i128, exponent: i64) -> T {
    let (mut text, mut length) = ([0; 64], 0);
    for part in [itoa::Buffer::new().format(value), "e", itoa::Buffer::new().format(exponent)] {
        text[length..][..part.len()].copy_from_slice(part.as_bytes());
        length += part.len();
    }
    str::from_utf8(&text[..length]).ok().and_then(|text| text.parse().ok()).unwrap_or_default()
}

/// The integer nearest to `value` times ten to the power of `scale`, if that is far enough from a tie that neither the
/// error of one multiplication nor the digits that `value` prints as can change it.
#[inline]
pub fn clearly_rounded(value: f64, scale: u8) -> Option<i64> {
    let scaled = value * pow10(scale.min(18)) as i64 as f64;
    let rounded = (scaled + 0.5f64.copysign(scaled)) as i64;
    (scale <= 18 && scaled.abs() < 1e12 && (scaled - rounded as f64).abs() < 0.499).then_some(rounded)
}

/// The decimal that `value` prints as, rounded to `precision` and `scale`.
#[inline]
pub fn from_f64(value: f64, precision: u8, scale: u8) -> Option<i128> {
    if let Some(rounded) = clearly_rounded(value, scale).or((value == 0.0).then_some(0)) {
        return fit(rounded.into(), precision);
    }
    let printed = value.is_finite().then(|| Digits::of(value))?;
    let (digits, shift) = (printed.signed_like(value), printed.exponent + i32::from(scale));
    match POWERS_OF_TEN.get(shift.unsigned_abs() as usize) {
        Some(power) if shift < 0 => fit(divide_half_up(digits, *power), precision),
        Some(power) => fit(digits.checked_mul(*power)?, precision),
        None => (shift < 0).then_some(0),
    }
}

/// A number in the syntax of Java's `BigDecimal`, of any length.
pub struct DecimalText<'a> {
    negative: bool,
    whole: &'a str,
    fraction: &'a str,
    exponent: i64,
}

impl<'a> DecimalText<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (negative, text) = super::parse::sign(text);
        let (mantissa, exponent) = match text.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().ok()?.into()),
            None => (text, 0),
        };
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let is_number = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
        (is_number && whole.len() + fraction.len() > 0).then_some(Self { negative, whole, fraction, exponent })
    }

    fn significant_digits(&self) -> impl Iterator<Item = u8> {
        self.whole.bytes().chain(self.fraction.bytes()).map(|byte| byte - b'0').skip_while(|digit| *digit == 0)
    }

    /// The digits after the point, as written. It is negative for `1E3`.
    pub fn scale(&self) -> i64 {
        self.fraction.len() as i64 - self.exponent
    }

    /// The digits before the point. It is negative for `0.001`.
    pub fn integral_digits(&self) -> i64 {
        self.significant_digits().count().max(1) as i64 - self.scale()
    }

    /// The value at `scale`, rounded half up, if it fits in `precision` digits.
    pub fn to_unscaled(&self, precision: u8, scale: u8) -> Option<i128> {
        let kept = self.integral_digits() + i64::from(scale);
        if kept < 0 || self.significant_digits().next().is_none() {
            return Some(0);
        } else if kept > precision.into() {
            return None;
        }
        let mut digits = self.significant_digits().chain(std::iter::repeat(0));
        let value = digits.by_ref().take(kept as usize).fold(0, |value, digit| value * 10 + i128::from(digit));
        let value = fit(value + i128::from(digits.next()? >= 5), precision)?;
        Some(if self.negative { -value } else { value })
    }
}

/// Writes all the digits, with no exponent.
pub fn write_plain(out: &mut String, value: i128, scale: u8) {
    if value < 0 {
        out.push('-');
    }
    if let (Ok(value), Ok(unit)) = (u64::try_from(value.unsigned_abs()), u64::try_from(pow10(scale))) {
        write_padded(out, value / unit, 1);
        if scale > 0 {
            out.push('.');
            write_padded(out, value % unit, scale.into());
        }
        return;
    }
    let _ = write!(out, "{:01$}", value.unsigned_abs(), usize::from(scale) + 1);
    if scale > 0 {
        out.insert(out.len() - usize::from(scale), '.');
    }
}

/// Writes as Java's `BigDecimal.toString` does, which has an exponent below 0.000001.
pub fn write_scientific(out: &mut String, value: i128, scale: u8) {
    if scale <= 6 || digits(value) + 5 >= scale {
        return write_plain(out, value, scale);
    }
    let exponent = i32::from(digits(value)) - 1 - i32::from(scale);
    write_plain(out, value, digits(value) - 1);
    let _ = write!(out, "E{exponent}");
}

/// The error for `what`, which does not fit in the decimal type `target`.
pub fn out_of_range(what: impl std::fmt::Display, target: &SparkType) -> SqlError {
    SqlError::new(
        "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
        format!("{what} cannot be represented as {}.", target.sql()),
    )
}

/// The value as text, for a message.
pub fn display(value: i128, scale: u8) -> String {
    let mut text = String::new();
    write_plain(&mut text, value, scale);
    text
}
