//! Java's `StrictMath`, which fixes every operation of its algorithms, where the `libm` crate takes other steps and
//! so differs in the last bit.

use std::f64::consts::LOG10_E;

pub(super) const LN_2_HIGH: f64 = f64::from_bits(0x3FE6_2E42_FEE0_0000);
pub(super) const LN_2_LOW: f64 = f64::from_bits(0x3DEA_39EF_3579_3C76);

/// The series of `ln((1 + s) / (1 - s)) / s - 2` in the square of `s`.
const LOG_SERIES: [f64; 7] = [
    f64::from_bits(0x3FE5_5555_5555_5593),
    f64::from_bits(0x3FD9_9999_9997_FA04),
    f64::from_bits(0x3FD2_4924_9422_9359),
    f64::from_bits(0x3FCC_71C5_1D8E_78AF),
    f64::from_bits(0x3FC7_4664_96CB_03DE),
    f64::from_bits(0x3FC3_9A09_D078_C69F),
    f64::from_bits(0x3FC2_F112_DF3E_5244),
];

/// The bits of the fraction in the high half of a double.
const FRACTION: u32 = 0xF_FFFF;

/// The high half of the largest argument for which `exp` is finite.
const EXP_LIMIT: u32 = 0x4086_2E42;

/// The high half of the bits, without the sign. The algorithms choose their branches by it.
fn high(x: f64) -> u32 {
    (x.abs().to_bits() >> 32) as u32
}

#[inline]
pub(super) fn from_high(bits: u32) -> f64 {
    f64::from_bits(u64::from(bits) << 32)
}

/// Splits a positive `x` into a power of two and a factor near 1, which is halved from the fraction `turn` on.
#[inline]
fn reduce(x: f64, turn: u32) -> (f64, f64, u32) {
    let (x, scaled) = if x < f64::MIN_POSITIVE { (x * (1u64 << 54) as f64, 54) } else { (x, 0) };
    let (fraction, is_halved) = (high(x) & FRACTION, u32::from(high(x) & FRACTION >= turn));
    let factor = f64::from_bits(x.to_bits() << 12 >> 12 | u64::from(1023 - is_halved) << 52);
    (f64::from(((high(x) >> 20) + is_halved) as i32 - 1023 - scaled), factor, fraction)
}

#[inline(always)]
pub(super) fn log_series(s: f64) -> f64 {
    let (z, w, [c1, c2, c3, c4, c5, c6, c7]) = (s * s, s * s * (s * s), LOG_SERIES);
    z * (c1 + w * (c3 + w * (c5 + w * c7))) + w * (c2 + w * (c4 + w * c6))
}

pub fn log(x: f64) -> f64 {
    if !(x > 0.0 && x.is_finite()) {
        return x.ln();
    }
    let (twos, factor, fraction) = reduce(x, 0x6_A09C);
    let (f, low) = (factor - 1.0, twos * LN_2_LOW);
    let (s, half_square) = (f / (2.0 + f), 0.5 * f * f);
    let series = log_series(s);
    let shortfall = match fraction {
        0 | 0xF_FFFE.. => f * f * (0.5 - (1.0 / 3.0) * f) - low,
        0x6_147A..=0x6_B851 => half_square - (s * (half_square + series) + low),
        _ => s * (f - series) - low,
    };
    twos * LN_2_HIGH - (shortfall - f)
}

pub fn log10(x: f64) -> f64 {
    const LOG10_2_HIGH: f64 = f64::from_bits(0x3FD3_4413_509F_6000);
    const LOG10_2_LOW: f64 = f64::from_bits(0x3D59_FEF3_11F1_2B36);
    if !x.is_finite() {
        return x;
    }
    let exponent = libm::ilogb(x) + i32::from(x < 1.0);
    let twos = f64::from(exponent);
    twos * LOG10_2_LOW + LOG10_E * log(libm::scalbn(x, -exponent)) + twos * LOG10_2_HIGH
}

pub fn log1p(x: f64) -> f64 {
    if !(x > -1.0 && x.is_finite()) {
        return (1.0 + x).ln();
    } else if high(x) < 0x3E20_0000 {
        return if high(x) < 0x3C90_0000 { x } else { x - x * x * 0.5 };
    }
    let (mut twos, mut f, mut lost, mut is_tiny) = (0.0, x, 0.0, false);
    if high(x) >= if x > 0.0 { 0x3FDA_827A } else { 0x3FD2_BEC4 } {
        let is_huge = high(x) >= 0x4340_0000;
        let sum = if is_huge { x } else { 1.0 + x };
        let (power, factor, fraction) = reduce(sum, 0x6_A09E);
        (twos, f, is_tiny) = (power, factor - 1.0, matches!(fraction, 0 | 0xF_FFFD..));
        if !is_huge {
            lost = if sum >= 2.0 { 1.0 - (sum - x) } else { x - (sum - 1.0) } / sum;
        }
    }
    let (s, half_square, low) = (f / (2.0 + f), 0.5 * f * f, twos * LN_2_LOW + lost);
    let series = LOG_SERIES.iter().rfold(0.0, |sum, coefficient| s * s * (coefficient + sum));
    let shortfall = match is_tiny {
        true => half_square * (1.0 - (2.0 / 3.0) * f) - low,
        false => half_square - (s * (half_square + series) + low),
    };
    twos * LN_2_HIGH - (shortfall - f)
}

/// Half of `exp(x)`, which is finite a little further than `exp(x)` is.
fn half_exp(x: f64) -> f64 {
    if high(x) < EXP_LIMIT { 0.5 * libm::exp(x) } else { 0.5 * libm::exp(0.5 * x) * libm::exp(0.5 * x) }
}

pub fn sinh(x: f64) -> f64 {
    let magnitude = match x.abs() {
        _ if high(x) < 0x3E30_0000 => x,
        small @ ..22.0 => {
            let t = libm::expm1(small);
            0.5 * if small < 1.0 { 2.0 * t - t * t / (t + 1.0) } else { t + t / (t + 1.0) }
        }
        large => half_exp(large),
    };
    magnitude.copysign(x)
}

pub fn cosh(x: f64) -> f64 {
    match x.abs() {
        small if high(x) < 0x3FD6_2E43 => {
            let t = libm::expm1(small);
            1.0 + t * t / (2.0 * (1.0 + t))
        }
        middling @ ..22.0 => {
            let t = libm::exp(middling);
            0.5 * t + 0.5 / t
        }
        large => half_exp(large),
    }
}

pub fn tanh(x: f64) -> f64 {
    let magnitude = match x.abs() {
        _ if high(x) < 0x3C80_0000 => x,
        small @ ..1.0 => {
            let t = libm::expm1(-2.0 * small);
            -t / (t + 2.0)
        }
        22.0.. => 1.0,
        other => 1.0 - 2.0 / (libm::expm1(2.0 * other) + 2.0),
    };
    magnitude.copysign(x)
}

/// A guess from a third of the exponent, a rational step to 23 bits, and one of Newton's.
pub fn cbrt(x: f64) -> f64 {
    if x == 0.0 || !x.is_finite() {
        return x;
    }
    let size = x.abs();
    let guess = match size < f64::MIN_POSITIVE {
        true => {
            let scaled = size * (1u64 << 54) as f64;
            f64::from_bits(u64::from(high(scaled) / 3 + 696_219_795) << 32 | scaled.to_bits() << 32 >> 32)
        }
        false => from_high(high(x) / 3 + 715_094_163),
    };
    let s = 19.0 / 35.0 + guess * guess / size * guess;
    let root = from_high(high(guess * (5.0 / 14.0 + 45.0 / 28.0 / (s + 99.0 / 70.0 - 864.0 / 1225.0 / s))) + 1);
    let ratio = size / (root * root);
    (root + root * ((ratio - root) / (root + root + ratio))).copysign(x)
}

/// The squares are summed from halves of the operands, whose products are exact.
pub fn hypot(x: f64, y: f64) -> f64 {
    let (a, b) = (x.abs().max(y.abs()), x.abs().min(y.abs()));
    if !x.is_finite() || !y.is_finite() {
        return x.hypot(y);
    } else if high(a) - high(b) > 0x3C0_0000 || b == 0.0 {
        return a + b;
    }
    let twos = match (libm::ilogb(a), libm::ilogb(b)) {
        (501.., _) => 600,
        (_, ..-1022) => -1022,
        (_, ..-500) => -600,
        _ => 0,
    };
    let (a, b) = (libm::scalbn(a, -twos), libm::scalbn(b, -twos));
    let top = |value| from_high(high(value));
    let sum = match a - b {
        gap if gap > b => top(a) * top(a) + (b * b + (a - top(a)) * (a + top(a))),
        gap => top(a + a) * top(b) + (gap * gap + (top(a + a) * (b - top(b)) + (a + a - top(a + a)) * b)),
    };
    libm::scalbn(sum.sqrt(), twos)
}
