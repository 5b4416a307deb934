//! The decimal digits that Java 17 gives for a float or a double. Spark's text, rounding and decimals all go by them.

use std::ops::Shl;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::num_traits::{Num, ToPrimitive, pow};

use super::decimal;

/// A positive number, as `digits` times ten to the power of `exponent`. The last digit is not zero.
#[derive(Clone, Copy)]
pub struct Digits {
    pub digits: u64,
    pub exponent: i32,
}

impl Digits {
    /// Of the magnitude of `value`, which is finite and not zero.
    #[inline]
    pub fn of<T: Copy + Into<f64> + zmij::Float>(value: T) -> Self {
        let (magnitude, is_float) = (value.into().abs(), size_of::<T>() == 4);
        let (mut digits, mut exponent) = match is_shortest(magnitude, is_float) {
            true => read(zmij::Buffer::new().format_finite(value)),
            false => generate(magnitude, is_float),
        };
        while digits % 10 == 0 {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        Self { digits, exponent }
    }

    /// The digits with the sign of `value`.
    #[inline]
    pub fn signed_like(self, value: f64) -> i128 {
        if value < 0.0 { -i128::from(self.digits) } else { self.digits.into() }
    }
}

/// Whether Java's digits are the fewest that identify the value, and the nearest such.
#[inline]
fn is_shortest(magnitude: f64, is_float: bool) -> bool {
    let is_power_of_two = magnitude.to_bits() << 12 == 0;
    match magnitude {
        1e-3..1e7 => true,
        _ if is_float || is_power_of_two => false,
        f64::MIN_POSITIVE..1e-5 | 1e7..1e15 | 1e41.. => true,
        _ => false,
    }
}

#[inline]
fn read(text: &str) -> (u64, i32) {
    let (mut digits, mut exponent, mut is_fraction) = (0, 0, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'0'..=b'9' => {
                (digits, exponent) = (digits * 10 + u64::from(byte - b'0'), exponent - i32::from(is_fraction))
            }
            b'e' => return (digits, exponent + text[at + 1..].parse::<i32>().unwrap_or_default()),
            _ => is_fraction = byte == b'.',
        }
    }
    (digits, exponent)
}

/// A value over its first digit's place, and the margin within which a decimal reads back as it. Each is a whole
/// number: so many fives and so many twos, and for the value `odd` too.
struct Fraction {
    odd: u64,
    value: (u32, u32),
    place: (u32, u32),
    margin: (u32, u32),
    first_place: i32,
}

fn generate(magnitude: f64, is_float: bool) -> (u64, i32) {
    let (precision, least) = if is_float { (24, -149) } else { (53, -1074) };
    let top = libm::ilogb(magnitude);
    let (significand, bits) = (libm::scalbn(magnitude, -top), precision.min(top - least + 1));
    let whole = (significand * (1u64 << 52) as f64) as u64;
    let odd = whole >> whole.trailing_zeros();
    let lowest = top - odd.ilog2() as i32;
    if lowest >= 0 && top < 63 {
        // A whole number loses only the digits that lie wholly below a quarter of its last bit.
        let dropped = (1u64 << (top - bits - 1).max(0)).ilog10();
        return (decimal::divide_half_up(magnitude as i128, decimal::pow10(dropped as u8)) as u64, dropped as i32);
    }
    // Java's estimate of the logarithm, by a tangent, is sometimes one too high.
    let first_place = ((significand - 1.5) * 0.289_529_654 + 0.176_091_259 + f64::from(top) * std::f64::consts::LOG10_2)
        .floor() as i32;
    let (above, below) = (first_place.max(0), (-first_place).max(0));
    // Java narrows the margin on both sides of a power of two, where it is narrower on one.
    let twos = [below + lowest, above, below + top - bits - i32::from(odd == 1)];
    let [value, place, margin] = twos.map(|count| (count - twos.into_iter().fold(i32::MAX, i32::min)) as u32);
    let (above, below) = (above as u32, below as u32);
    let fraction = Fraction { odd, value: (below, value), place: (above, place), margin: (below, margin), first_place };
    let bits_of = |fives: u32| match fives {
        1..27 => 5u64.pow(fives).ilog2() + 1,
        _ => fives * 3,
    };
    // Java computes in the narrowest type that it thinks will do, and its sums may wrap around there.
    match (odd.ilog2() + 1 + value + bits_of(below)).max(place + 1 + bits_of(above + 1)) {
        ..32 => fraction.digits::<i128>(Some(|sum| (sum as i32).into())),
        32..64 => fraction.digits::<i128>(Some(|sum| (sum as i64).into())),
        64..112 => fraction.digits::<i128>(None),
        _ => fraction.digits::<BigInt>(None),
    }
}

impl Fraction {
    /// Takes digits until those so far, or the next number up, lie within the margin.
    fn digits<N>(&self, wrap: Option<fn(N) -> N>) -> (u64, i32)
    where
        N: Clone + Ord + Num + From<u64> + Shl<u32, Output = N> + ToPrimitive,
    {
        let number = |(fives, twos): (u32, u32)| pow(N::from(5), fives as usize) << twos;
        let (mut rest, place, mut margin) =
            (N::from(self.odd) * number(self.value), number(self.place), number(self.margin));
        let (next_place, wrapped) = (place.clone() * N::from(10), wrap.unwrap_or(|sum| sum));
        let (mut digits, mut exponent) = (0, self.first_place + 1);
        loop {
            let digit = rest.clone() / place.clone();
            (digits, exponent) = (digits * 10 + digit.to_u64().unwrap_or_default(), exponent - 1);
            (rest, margin) = ((rest - digit * place.clone()) * N::from(10), wrapped(margin * N::from(10)));
            let (reach, is_lost) = (wrapped(rest.clone() + margin.clone()), margin <= N::zero());
            let is_low = is_lost || rest < margin;
            let is_high = is_lost || reach > next_place || (reach == next_place && wrap.is_none());
            // With an exponent there are at least two digits.
            let is_short =
                exponent == self.first_place && !(-3..8).contains(&(exponent - i32::from(digits == 0 && !is_high)));
            if (is_low || is_high) && !is_short {
                let is_nearer = ((rest << 1).cmp(&next_place)).then((digits % 2).cmp(&0)).is_gt();
                return (digits + u64::from(is_high && (is_nearer || !is_low)), exponent);
            }
        }
    }
}
