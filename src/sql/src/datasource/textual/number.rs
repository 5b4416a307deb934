//! Numbers in the form that nearly all have, such as `-12.50`, read eight digits at a time.

use super::bytes::{Slice, load};
use crate::types::SparkType;
use crate::types::decimal::{self, DecimalText};

/// So many digits always fit in 64 bits.
const MAX_DIGITS: usize = 18;

/// A number with perhaps a minus sign and a point. Its conversions give `None` if they cannot be sure to be exact.
#[derive(Clone, Copy, Default)]
pub(crate) struct Plain {
    pub(crate) negative: bool,
    /// All the digits as one number, if there are few enough.
    mantissa: u64,
    pub(crate) whole_digits: usize,
    /// The digits after the point, if there is a point.
    pub(crate) scale: Option<usize>,
}

impl Plain {
    /// The number that starts at `at`, which may have no digits, and where it ends.
    #[inline(always)]
    pub(crate) fn scan(bytes: &[u8], at: usize, end: usize) -> (Self, usize) {
        let negative = at < end && bytes[at] == b'-';
        let start = at + usize::from(negative);
        let (mantissa, point) = append_digits(0, bytes, start, end);
        let number = Self { negative, mantissa, whole_digits: point - start, scale: None };
        if point == end || bytes[point] != b'.' {
            return (number, point);
        }
        let (mantissa, after) = append_digits(mantissa, bytes, point + 1, end);
        (Self { mantissa, scale: Some(after - point - 1), ..number }, after)
    }

    /// The number that is the whole of `slice`.
    #[inline(always)]
    pub(crate) fn parse(slice: Slice) -> Option<Self> {
        let (number, end) = Self::scan(slice.text.as_bytes(), slice.start, slice.end);
        (end == slice.end).then_some(number)
    }

    /// The signed digits, and how many of them follow the point.
    #[inline(always)]
    pub(crate) fn unscaled(self) -> Option<(i64, u8)> {
        let scale = self.scale.unwrap_or(0);
        let value = self.mantissa as i64;
        (1..=MAX_DIGITS)
            .contains(&(self.whole_digits + scale))
            .then(|| (if self.negative { -value } else { value }, scale as u8))
    }

    #[inline(always)]
    pub(crate) fn to_i64(self) -> Option<i64> {
        self.unscaled().filter(|_| self.scale.is_none()).map(|(value, _)| value)
    }

    /// One division of two exact numbers is rounded correctly.
    #[inline(always)]
    pub(crate) fn to_f64(self) -> Option<f64> {
        let (value, scale) = self.unscaled().filter(|_| self.mantissa < 1 << f64::MANTISSA_DIGITS)?;
        let magnitude = value.abs() as f64 / decimal::pow10(scale) as i64 as f64;
        Some(if self.negative { -magnitude } else { magnitude })
    }

    #[inline(always)]
    pub(crate) fn to_f32(self) -> Option<f32> {
        let (value, scale) =
            self.unscaled().filter(|(_, scale)| self.mantissa < 1 << f32::MANTISSA_DIGITS && *scale <= 10)?;
        let magnitude = value.abs() as f32 / decimal::pow10(scale) as i64 as f32;
        Some(if self.negative { -magnitude } else { magnitude })
    }

    #[inline(always)]
    pub(crate) fn to_decimal(self, precision: u8, scale: u8) -> Option<i128> {
        self.unscaled().and_then(|(value, from)| decimal::rescale(value.into(), from, precision, scale))
    }
}

/// Appends the digits at `at` to `value`, wrapping on overflow, and says where they end.
#[inline(always)]
fn append_digits(mut value: u64, bytes: &[u8], mut at: usize, end: usize) -> (u64, usize) {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    loop {
        let word = u64::from_le_bytes(load(bytes, at)) ^ (EACH * u64::from(b'0'));
        // The top bit of a byte is set if it is over 9. A carry spoils only the bytes after such a one.
        let others = (word.wrapping_add(EACH * (0x80 - 10)) | word) & (EACH * 0x80);
        let count = (others.trailing_zeros() as usize / 8).min(end - at);
        if count == 0 {
            return (value, at);
        }
        let singles = word << (64 - 8 * count);
        let pairs = (singles.wrapping_mul(10) + (singles >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        let eight = (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff;
        value = value.wrapping_mul(decimal::pow10(count as u8) as u64).wrapping_add(eight);
        at += count;
        if count < 8 {
            return (value, at);
        }
    }
}

/// A decimal as CSV and JSON's strings give it: commas are ignored, and excess digits are rounded.
pub(crate) fn parse_decimal(text: &str, precision: u8, scale: u8) -> Option<i128> {
    match DecimalText::parse(text) {
        Some(number) => number.to_unscaled(precision, scale),
        None => DecimalText::parse(&text.replace(',', ""))?.to_unscaled(precision, scale),
    }
}

/// The precision and scale that Java's `BigDecimal` gives to `text`, unless the scale is negative or either is too large.
pub(crate) fn big_decimal_type(text: &str) -> Option<(u8, u8)> {
    let number = DecimalText::parse(text)?;
    let fits = |digits: i64| u8::try_from(digits).ok().filter(|digits| *digits <= decimal::MAX_PRECISION);
    Some((fits(number.integral_digits() + number.scale())?, fits(number.scale())?))
}

/// The inferred type of a column that has numbers of two different types.
pub(crate) fn wider_number(left: &SparkType, right: &SparkType) -> Option<SparkType> {
    if !left.is_numeric() || !right.is_numeric() {
        return None;
    }
    let Some(((p1, s1), (p2, s2))) = left.as_decimal().zip(right.as_decimal()) else { return Some(SparkType::Double) };
    let (whole, scale) = ((p1 - s1).max(p2 - s2), s1.max(s2));
    Some(match whole + scale {
        _ if left.is_integral() && right.is_integral() => SparkType::Long,
        precision @ ..=decimal::MAX_PRECISION => SparkType::Decimal(precision, scale),
        _ => SparkType::Double,
    })
}
