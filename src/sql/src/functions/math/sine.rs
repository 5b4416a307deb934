//! Sines and cosines with no branch. Java leaves their last bit open. These are the nearest double in all but about
//! one case in 20,000.

use std::sync::LazyLock;

use datafusion::arrow::datatypes::i256;

use super::quick::{ROUNDER, only_if, top};

/// The table divides a full turn into this many steps.
const STEPS: usize = 256;

/// The bits after the point, in the integers that stand for fractions here.
const POINT: u8 = 120;
const UNIT: f64 = 1.0 / (1u128 << POINT) as f64;
const STEP: i128 = 0x324_3F6A_8885_A308_D313_198A_2E03_7073 / (STEPS as i128 / 2);

/// A step as a sum. The first two have 27 bits, so their products with a count of steps are exact.
const STEP_PARTS: [f64; 3] = [
    (STEP >> 88 << 88) as f64 * UNIT,
    ((STEP % (1 << 88)) >> 61 << 61) as f64 * UNIT,
    (STEP % (1 << 61)) as f64 * UNIT,
];

/// The sine of each step, as a short part and the rest.
static SINES: LazyLock<[[f64; 2]; STEPS]> = LazyLock::new(|| {
    let mut table = [[0.0; 2]; STEPS];
    for step in 1..STEPS / 2 {
        let angle = i256::from_i128(STEP * step as i128);
        let (square, mut term, mut sum) = ((angle * angle) >> POINT, angle, 0);
        for power in (3..45).step_by(2) {
            sum += term.as_i128();
            term = ((term * square) >> POINT) / i256::from_i128(power * (1 - power));
        }
        let high = top(sum as f64);
        table[step] = [high * UNIT, (sum - high as i128) as f64 * UNIT];
        table[step + STEPS / 2] = table[step].map(|part| -part);
    }
    table
});

/// The sine of each of `angles` and so many quarter turns, or NaN if the angle is large or the result is near zero.
#[inline(always)]
pub fn sines(angles: &[f64], quarters: usize) -> Vec<f64> {
    const BLOCK: usize = 128;
    let (table, mut results) = (&*SINES, vec![0.0; angles.len()]);
    let (mut sines, mut cosines) = ([[0.0; 2]; BLOCK], [[0.0; 2]; BLOCK]);
    for (angles, results) in angles.chunks(BLOCK).zip(results.chunks_mut(BLOCK)) {
        let rows = angles.len().min(results.len()).min(BLOCK);
        // With the table in it, the other loop would take one row at a time.
        for row in 0..rows {
            let step = nearest_step(angles[row]).to_bits() as usize % STEPS + quarters * STEPS / 4;
            (sines[row], cosines[row]) = (table[step % STEPS], table[(step + STEPS / 4) % STEPS]);
        }
        for row in 0..rows {
            results[row] = from_step(angles[row], sines[row], cosines[row]);
        }
    }
    results
}

/// The number of steps in `x`, plus [`ROUNDER`].
#[inline(always)]
fn nearest_step(x: f64) -> f64 {
    x * (1.0 / (STEP as f64 * UNIT)) + ROUNDER
}

/// The sine of `x`, from the sine and the cosine of the nearest step.
#[inline(always)]
fn from_step(x: f64, [sine, sine_low]: [f64; 2], [cosine, cosine_low]: [f64; 2]) -> f64 {
    let steps = nearest_step(x) - ROUNDER;
    let rough = x - steps * STEP_PARTS[0] - steps * STEP_PARTS[1];
    let (rest_high, rest_low) = (top(rough), (rough - top(rough)) - steps * STEP_PARTS[2]);
    let rest = rest_high + rest_low;
    let square = rest * rest;
    // What the sine of the rest has beyond the rest, and its cosine beyond 1.
    let odd = rest * square * (-1.0 / 6.0 + square * (1.0 / 120.0 - square * (1.0 / 5040.0)));
    let even = square * (-0.5 + square * (1.0 / 24.0 - square * (1.0 / 720.0)));
    let small = sine_low + cosine_low * rest + cosine * rest_low;
    let small = small + ((sine + sine_low) * even + (cosine + cosine_low) * odd);
    let large = sine + cosine * rest_high;
    let result = large + (((sine - large) + cosine * rest_high) + small);
    only_if((x.abs() < 1e6) & (result.abs() > 1e-6), result)
}
