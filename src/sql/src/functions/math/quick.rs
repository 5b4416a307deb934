//! The common paths of [`super::strict::log`] and of `StrictMath.pow`, with the same roundings but with no branch, so
//! that the compiler computes several rows at once. They give NaN for the values that they leave to the full functions.

use std::f64::consts::LN_2;

use super::strict::{LN_2_HIGH, LN_2_LOW, from_high, log_series};

/// Adding this rounds a smaller number to an integer, which the low bits of the sum then hold.
pub(super) const ROUNDER: f64 = (3u64 << 51) as f64;

/// `x` without the low half of its bits, so that products of such are exact.
#[inline(always)]
pub(super) fn top(x: f64) -> f64 {
    f64::from_bits(x.to_bits() >> 32 << 32)
}

#[inline(always)]
pub(super) fn only_if(is_common: bool, value: f64) -> f64 {
    if is_common { value } else { f64::NAN }
}

#[inline(always)]
fn is_positive_normal(x: f64) -> bool {
    (f64::MIN_POSITIVE..=f64::MAX).contains(&x)
}

#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [u64; N]) -> f64 {
    let last = f64::from_bits(coefficients[N - 1]);
    coefficients[..N - 1].iter().rfold(last, |sum, bits| f64::from_bits(*bits) + x * sum)
}

/// Splits a normal `x` into a power of two and a factor near 1, which is halved from the fraction `turn` on.
#[inline(always)]
fn reduce(x: f64, turn: u64) -> (f64, f64) {
    let exponent = x.to_bits().wrapping_add((0x10_0000 - turn) << 32) >> 52;
    let factor = x.to_bits().wrapping_sub(exponent.wrapping_sub(1023) << 52);
    (f64::from_bits(ROUNDER.to_bits() | exponent) - (ROUNDER + 1023.0), f64::from_bits(factor))
}

#[inline(always)]
pub fn log(x: f64) -> f64 {
    let (twos, factor) = reduce(x, 0x6_A09C);
    let (f, low) = (factor - 1.0, twos * LN_2_LOW);
    let (s, half_square) = (f / (2.0 + f), 0.5 * f * f);
    let series = log_series(s);
    let is_far = (factor >= from_high(0x3FF6_147A)) | (factor < from_high(0x3FE6_B852));
    let shortfall = if is_far { half_square - (s * (half_square + series) + low) } else { s * (f - series) - low };
    only_if(is_positive_normal(x) & (f.abs() > 1e-6), twos * LN_2_HIGH - (shortfall - f))
}

/// `x` rounded to a multiple of `1 / scale`, where [`crate::types::decimal::clearly_rounded`] has an answer.
#[inline(always)]
pub fn round(x: f64, scale: f64) -> f64 {
    let scaled = x * scale;
    let rounded = scaled + ROUNDER - ROUNDER;
    only_if((scaled.abs() < 1e12) & ((scaled - rounded).abs() < 0.499), rounded / scale)
}

/// Whether `pow` takes its general path for the exponent `y`.
#[inline(always)]
pub fn is_general_exponent(y: f64) -> bool {
    (y.abs() < 2e9) & (y.abs() != 1.0) & (y != 2.0) & (y != 0.5)
}

/// Each step has a loop of its own, since the processor overlaps only short chains of operations.
#[inline(always)]
pub fn pow(bases: &[f64], exponents: &[f64]) -> Vec<f64> {
    const BLOCK: usize = 128;
    let mut powers = vec![0.0; bases.len()];
    let (mut highs, mut lows, mut twos) = ([0.0; BLOCK], [0.0; BLOCK], [0.0; BLOCK]);
    for ((bases, exponents), powers) in bases.chunks(BLOCK).zip(exponents.chunks(BLOCK)).zip(powers.chunks_mut(BLOCK)) {
        let rows = bases.len().min(exponents.len()).min(powers.len()).min(BLOCK);
        for row in 0..rows {
            (highs[row], lows[row]) = log_argument(bases[row]);
        }
        for row in 0..rows {
            (highs[row], lows[row]) = log_of_factor(highs[row], lows[row]);
        }
        for row in 0..rows {
            (twos[row], highs[row], lows[row]) = times_log2(bases[row], exponents[row], highs[row], lows[row]);
        }
        for row in 0..rows {
            powers[row] = exp2(twos[row], highs[row], lows[row]);
        }
    }
    powers
}

/// The power of two in `x`, the factor that is left, and whether that is nearer to 1.5 than to 1.
#[inline(always)]
fn reduce_base(x: f64) -> (f64, f64, bool) {
    let (twos, factor) = reduce(x, 0xB_B67A);
    (twos, factor, factor >= from_high(0x3FF3_988F))
}

/// `s = (factor - center) / (factor + center)`, and what `top(s)` lacks of the exact quotient.
#[inline(always)]
fn log_argument(x: f64) -> (f64, f64) {
    let (_, factor, is_upper) = reduce_base(x);
    let (center, step) = if is_upper { (1.5, 0xC_0000) } else { (1.0, 0x8_0000) };
    let (gap, inverse) = (factor - center, 1.0 / (factor + center));
    let s = gap * inverse;
    let sum_high = f64::from_bits(((factor.to_bits() >> 33 | 0x2000_0000) + step) << 32);
    let sum_low = factor - (sum_high - center);
    (s, inverse * ((gap - top(s) * sum_high) - top(s) * sum_low))
}

/// One and a half times `ln(factor / center)`, as a sum of two.
#[inline(always)]
fn log_of_factor(s: f64, s_low: f64) -> (f64, f64) {
    const SERIES: [u64; 6] = [
        0x3FE3_3333_3333_3303,
        0x3FDB_6DB6_DB6F_ABFF,
        0x3FD5_5555_518F_264D,
        0x3FD1_7460_A91D_4101,
        0x3FCD_864A_93C9_DB65,
        0x3FCA_7E28_4A45_4EEF,
    ];
    let (square, s_high) = (s * s, top(s));
    let rest = square * square * polynomial(square, SERIES) + s_low * (s_high + s);
    let high = top(3.0 + s_high * s_high + rest);
    let low = rest - ((high - 3.0) - s_high * s_high);
    (s_high * high, s_low * high + low * s)
}

/// `y * log2(x)` as an integer plus [`ROUNDER`], and two parts of the rest. `u + v` is from [`log_of_factor`].
#[inline(always)]
fn times_log2(x: f64, y: f64, u: f64, v: f64) -> (f64, f64, f64) {
    // 2 / (3 ln 2), whole and in two parts, and log2(1.5) in two parts.
    let [scale, scale_high, scale_low] =
        [0x3FEE_C709_DC3A_03FD, 0x3FEE_C709_E000_0000, 0xBE3E_2FE0_145B_01F5].map(f64::from_bits);
    let (twos, _, is_upper) = reduce_base(x);
    let center_high = if is_upper { f64::from_bits(0x3FE2_B803_4000_0000) } else { 0.0 };
    let center_low = if is_upper { f64::from_bits(0x3E4C_FDEB_43CF_D006) } else { 0.0 };
    let sum = top(u + v);
    let (high, low) = (scale_high * sum, scale_low * sum + (v - (sum - u)) * scale + center_low);
    let log_high = top(high + low + center_high + twos);
    let log_low = low - (log_high - twos - center_high - high);
    let (high, low) = (top(y) * log_high, (y - top(y)) * log_high + y * log_low);
    // The lowest bit takes ties away from zero, but for the one at a half.
    let rough = f64::from_bits(top(low + high).to_bits() | 1);
    let whole = if rough.abs() < from_high(0x3FE0_0001) { 0.0 } else { rough } + ROUNDER;
    let is_common = is_positive_normal(x) & is_general_exponent(y) & (rough.abs() < 1000.0);
    (only_if(is_common, whole), high - (whole - ROUNDER), low)
}

/// Two to the power of what [`times_log2`] gives.
#[inline(always)]
fn exp2(whole: f64, high: f64, low: f64) -> f64 {
    const SERIES: [u64; 5] = [
        0x3FC5_5555_5555_553E,
        0xBF66_C16C_16BE_BD93,
        0x3F11_566A_AF25_DE2C,
        0xBEBB_BD41_C5D2_6BF1,
        0x3E66_3769_72BE_A4D0,
    ];
    let sum = top(low + high);
    let u = sum * from_high(0x3FE6_2E43);
    let v = (low - (sum - high)) * LN_2 + sum * f64::from_bits(0xBE20_5C61_0CA8_6C39);
    let z = u + v;
    let (lost, c) = (v - (z - u), z - z * z * polynomial(z * z, SERIES));
    let factor = 1.0 - (z * c / (c - 2.0) - (lost + z * lost) - z);
    only_if(!whole.is_nan(), f64::from_bits(factor.to_bits().wrapping_add(whole.to_bits() << 52)))
}
