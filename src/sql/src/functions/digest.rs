//! MD5 and SHA-256 of many short values at once, one in each lane of a vector. One value alone is a long chain of
//! steps that each wait for the last.

use std::array::from_fn;
use std::sync::{Arc, LazyLock};

use datafusion::arrow::array::{ArrayRef, LargeStringArray, StringViewArray};
use datafusion::arrow::buffer::OffsetBuffer;
use fearless_simd::{Level, Simd, SimdBase, dispatch, u32x16};
use md5::Md5;
use sha2::{Digest, Sha256};

use super::args::Args;
use super::simd::widest;
use super::string::build::hex_digits;
use crate::error::Result;

const LANES: usize = 16;

/// A longer value would keep the other lanes waiting.
const MAX_BYTES: usize = 512;

/// A word of each lane.
type Words = [u32; LANES];

/// A digest that takes blocks of 64 bytes, and has a state of `N` words.
pub trait InLanes<const N: usize>: Digest {
    const IS_BIG_ENDIAN: bool;

    fn start() -> [u32; N];

    /// What a block adds to the state.
    fn rounds<S: Simd>(simd: S, state: [u32x16<S>; N], block: [u32x16<S>; 16]) -> [u32x16<S>; N];
}

/// The digest of the first argument in each row, in hexadecimal.
pub fn hexadecimal<D: InLanes<N>, const N: usize>(args: &Args) -> Result<ArrayRef> {
    let (read, mut bytes) = (args.complete_rows::<&[u8]>(), Vec::with_capacity((args.rows + LANES) * 4 * N));
    for first in (0..args.rows).step_by(LANES) {
        let values =
            from_fn(|lane| (first + lane < args.rows).then(|| read(first + lane)).flatten().unwrap_or_default());
        bytes.extend_from_slice(digests::<D, N>(&values).as_flattened().as_flattened());
    }
    let mut digits = vec![[0; 2]; args.rows * 4 * N];
    widest(
        #[inline(always)]
        || {
            for (pair, byte) in digits.iter_mut().zip(&bytes) {
                *pair = hex_digits(*byte, false);
            }
        },
    );
    let offsets = OffsetBuffer::from_repeated_length(8 * N, args.rows);
    let texts = LargeStringArray::try_new(offsets, digits.into_flattened().into(), args.nulls())?;
    Ok(Arc::new(StringViewArray::from(&texts)))
}

fn digests<D: InLanes<N>, const N: usize>(values: &[&[u8]; LANES]) -> [[[u8; 4]; N]; LANES] {
    let mut digests = [[[0; 4]; N]; LANES];
    let has_lanes = has_wide_vectors();
    let counts = values.map(|value| if has_lanes && value.len() <= MAX_BYTES { (value.len() + 8) / 64 + 1 } else { 0 });
    let (mut state, mut blocks) = (D::start().map(|word| [word; LANES]), [[0; 64]; LANES]);
    for number in 0..counts.into_iter().max().unwrap_or(0) {
        for ((block, value), count) in blocks.iter_mut().zip(values).zip(counts) {
            let rest = value.get(number * 64..);
            let taken = rest.map_or(&[][..], |rest| &rest[..rest.len().min(64)]);
            *block = [0; 64];
            block[..taken.len()].copy_from_slice(taken);
            if rest.is_some() && taken.len() < 64 {
                block[taken.len()] = 0x80;
            }
            if number + 1 == count {
                let bits = value.len() as u64 * 8;
                block[56..].copy_from_slice(&if D::IS_BIG_ENDIAN { bits.to_be_bytes() } else { bits.to_le_bytes() });
            }
        }
        dispatch!(Level::new(), simd => compress::<_, D, N>(simd, &mut state, &blocks));
        for lane in (0..LANES).filter(|lane| counts[*lane] == number + 1) {
            let bytes = if D::IS_BIG_ENDIAN { u32::to_be_bytes } else { u32::to_le_bytes };
            digests[lane] = from_fn(|at| bytes(state[at][lane]));
        }
    }
    for lane in (0..LANES).filter(|lane| counts[*lane] == 0) {
        digests[lane].as_flattened_mut().copy_from_slice(&D::digest(values[lane]));
    }
    digests
}

/// Narrow vectors are no quicker than the processor's own instructions for one value.
fn has_wide_vectors() -> bool {
    cfg_select! {
        target_arch = "x86_64" => Level::new().as_avx2().is_some(),
        _ => false,
    }
}

#[inline(always)]
fn compress<S: Simd, D: InLanes<N>, const N: usize>(simd: S, state: &mut [Words; N], blocks: &[[u8; 64]; LANES]) {
    let zero = u32x16::splat(simd, 0);
    let (mut block, mut before) = ([zero; 16], [zero; N]);
    for (row, bytes) in block.iter_mut().zip(blocks) {
        let mut words = [0; 16];
        for (word, bytes) in words.iter_mut().zip(bytes.as_chunks().0) {
            *word = u32::from_le_bytes(*bytes);
        }
        *row = u32x16::from_slice(simd, &words);
        if D::IS_BIG_ENDIAN {
            *row = (rotate_right(*row, 8) & 0xff00_ff00) | (rotate_right(*row, 24) & 0x00ff_00ff);
        }
    }
    // Four perfect shuffles turn the rows into columns.
    for _ in 0..4 {
        let rows = block;
        for at in 0..8 {
            (block[2 * at], block[2 * at + 1]) = (rows[at].zip_low(rows[at + 8]), rows[at].zip_high(rows[at + 8]));
        }
    }
    for at in 0..N {
        before[at] = u32x16::from_slice(simd, &state[at]);
    }
    let added = D::rounds(simd, before, block);
    for at in 0..N {
        state[at] = *(before[at] + added[at]);
    }
}

#[inline(always)]
fn rotate_right<S: Simd>(words: u32x16<S>, bits: u32) -> u32x16<S> {
    (words >> bits) | (words << (32 - bits))
}

/// The first 32 bits after the point.
fn fraction(value: f64) -> u32 {
    (value * 2f64.powi(32)) as u64 as u32
}

impl InLanes<4> for Md5 {
    const IS_BIG_ENDIAN: bool = false;

    fn start() -> [u32; 4] {
        [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476]
    }

    #[inline(always)]
    fn rounds<S: Simd>(_: S, [mut a, mut b, mut c, mut d]: [u32x16<S>; 4], block: [u32x16<S>; 16]) -> [u32x16<S>; 4] {
        static SINES: LazyLock<[u32; 64]> = LazyLock::new(|| from_fn(|at| fraction((at as f64 + 1.0).sin().abs())));
        let sines = &*SINES;
        macro_rules! round {
            ($round:literal, $mixed:expr, $first:literal by $stride:literal, $turns:expr) => {
                for four in 0..4 {
                    for (at, turn) in (4 * four..).zip($turns) {
                        let sum = a + sines[16 * $round + at] + block[($first + $stride * at) % 16] + $mixed;
                        (a, b, c, d) = (d, b + rotate_right(sum, 32 - turn), b, c);
                    }
                }
            };
        }
        round!(0, d ^ (b & (c ^ d)), 0 by 1, [7, 12, 17, 22]);
        round!(1, c ^ (d & (b ^ c)), 1 by 5, [5, 9, 14, 20]);
        round!(2, b ^ c ^ d, 5 by 3, [4, 11, 16, 23]);
        round!(3, c ^ (b | !d), 0 by 7, [6, 10, 15, 21]);
        [a, b, c, d]
    }
}

/// The fractions of a root of each of the first primes.
fn roots_of_primes<const N: usize>(root: fn(f64) -> f64) -> [u32; N] {
    let mut primes = (2..).filter(|number| (2..*number).all(|divisor| number % divisor != 0));
    from_fn(|_| primes.next().map_or(0, |prime: u32| fraction(root(prime.into()))))
}

impl InLanes<8> for Sha256 {
    const IS_BIG_ENDIAN: bool = true;

    fn start() -> [u32; 8] {
        static START: LazyLock<[u32; 8]> = LazyLock::new(|| roots_of_primes(f64::sqrt));
        *START
    }

    #[inline(always)]
    fn rounds<S: Simd>(_: S, mut state: [u32x16<S>; 8], mut block: [u32x16<S>; 16]) -> [u32x16<S>; 8] {
        static ROOTS: LazyLock<[u32; 64]> = LazyLock::new(|| roots_of_primes(f64::cbrt));
        for (sixteen, roots) in ROOTS.as_chunks::<16>().0.iter().enumerate() {
            // Written out, the rounds keep their words in registers.
            macro_rules! rounds {
                ($($at:literal)+) => {$(
                    if sixteen > 0 {
                        let sum = block[$at] + block[($at + 9) % 16];
                        block[$at] = next_word(sum, block[($at + 1) % 16], block[($at + 14) % 16]);
                    }
                    state = sha_round(state, block[$at] + roots[$at]);
                )+};
            }
            rounds!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        }
        state
    }
}

#[inline(always)]
fn next_word<S: Simd>(sum: u32x16<S>, far: u32x16<S>, near: u32x16<S>) -> u32x16<S> {
    sum + (rotate_right(far, 7) ^ rotate_right(far, 18) ^ (far >> 3))
        + (rotate_right(near, 17) ^ rotate_right(near, 19) ^ (near >> 10))
}

#[inline(always)]
fn sha_round<S: Simd>([a, b, c, d, e, f, g, h]: [u32x16<S>; 8], word: u32x16<S>) -> [u32x16<S>; 8] {
    let chosen = h + word + (g ^ (e & (f ^ g))) + (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25));
    let most = ((a & b) | (c & (a | b))) + (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22));
    [chosen + most, a, b, c, d + chosen, e, f, g]
}
