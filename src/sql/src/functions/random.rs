//! Spark's generators of random numbers, which give its values for a seed.

use super::hash::murmur3_bytes;
use super::math::strict;

/// The generator of `rand`, `randn` and `randstr`.
#[derive(Debug)]
pub struct XorShift {
    state: u64,
    /// Normal numbers come in pairs.
    spare: Option<f64>,
}

impl XorShift {
    pub fn new(seed: i64) -> Self {
        let low = murmur3_bytes(&seed.to_be_bytes(), 0x3c07_4a61);
        Self { state: (u64::from(murmur3_bytes(&seed.to_be_bytes(), low)) << 32) | u64::from(low), spare: None }
    }

    #[inline]
    fn bits(&mut self, count: u32) -> u64 {
        self.state ^= self.state << 21;
        self.state ^= self.state >> 35;
        self.state ^= self.state << 4;
        self.state & ((1 << count) - 1)
    }

    /// A number from 0 up to 1.
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        ((self.bits(26) << 27) + self.bits(27)) as f64 / (1_u64 << 53) as f64
    }

    /// Marsaglia's polar method.
    pub fn normal(&mut self) -> f64 {
        if let Some(spare) = self.spare.take() {
            return spare;
        }
        loop {
            let (x, y) = (2.0 * self.uniform() - 1.0, 2.0 * self.uniform() - 1.0);
            let square = x * x + y * y;
            if square < 1.0 && square != 0.0 {
                let factor = (-2.0 * strict::log(square) / square).sqrt();
                self.spare = Some(y * factor);
                return x * factor;
            }
        }
    }

    pub fn alphanumeric(&mut self) -> char {
        let index = (self.bits(32) as i32 % 62).unsigned_abs() as usize;
        b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"[index].into()
    }
}

const WORDS: usize = 624;

/// The Mersenne Twister MT19937, which is the generator of `uuid`.
#[derive(Debug)]
pub struct Twister {
    words: Vec<u32>,
    next: usize,
}

impl Twister {
    /// The key is the two halves of `seed`.
    pub fn new(seed: i64) -> Self {
        let spread = |word: u32, factor: u32| (word ^ (word >> 30)).wrapping_mul(factor);
        let mut words = vec![19_650_218_u32; WORDS];
        (1..WORDS).for_each(|at| words[at] = spread(words[at - 1], 1_812_433_253).wrapping_add(at as u32));
        let key = [(seed >> 32) as u32, (seed as u32).wrapping_add(1)];
        for (step, at) in (1..WORDS).cycle().take(2 * WORDS - 1).enumerate() {
            words[at] = match step < WORDS {
                true => (words[at] ^ spread(words[at - 1], 1_664_525)).wrapping_add(key[step % 2]),
                false => (words[at] ^ spread(words[at - 1], 1_566_083_941)).wrapping_sub(at as u32),
            };
            words[0] = words[if at == WORDS - 1 { at } else { 0 }];
        }
        words[0] = 1 << 31;
        Self { words, next: 0 }
    }

    fn word(&mut self) -> u32 {
        let (at, words) = (self.next, &mut self.words);
        self.next = (at + 1) % WORDS;
        let joined = (words[at] & (1 << 31)) | (words[self.next] & !(1 << 31));
        words[at] = words[(at + 397) % WORDS] ^ (joined >> 1) ^ ((joined & 1) * 0x9908_b0df);
        let mut word = words[at] ^ (words[at] >> 11);
        word ^= (word << 7) & 0x9d2c_5680;
        word ^= (word << 15) & 0xefc6_0000;
        word ^ (word >> 18)
    }

    /// A number under `bound`, drawn as Java's `nextInt` draws it.
    pub fn below(&mut self, bound: u32) -> u32 {
        loop {
            let bits = self.word() >> 1;
            if bound.is_power_of_two() {
                return ((u64::from(bound) * u64::from(bits)) >> 31) as u32;
            } else if bits - bits % bound + (bound - 1) < 1 << 31 {
                return bits % bound;
            }
        }
    }

    pub fn uuid(&mut self) -> uuid::Uuid {
        let bits = (0..4).fold(0, |bits, _| (bits << 32) | u128::from(self.word()));
        uuid::Builder::from_random_bytes(bits.to_be_bytes()).into_uuid()
    }
}
