//! How often a sample with replacement takes each row. With a seed, these are Spark's counts.

const WORDS: usize = 624;

/// Draws from a Poisson distribution, with the generator WELL19937c.
#[derive(Debug)]
pub(super) struct Poisson {
    /// The chance of 0.
    threshold: f64,
    pool: Vec<u32>,
    index: usize,
}

impl Poisson {
    pub(super) fn new(mean: f64, seed: i64, partition: usize) -> Self {
        // Each partition's seed is the next long of a `java.util.Random`.
        let mut random = super::java_random::JavaRandom::new(seed);
        let mut next_int = || i64::from(random.next_bits(32) as i32);
        let seed = (0..=partition).fold(0, |_, _| (next_int() << 32).wrapping_add(next_int()));
        let mut pool = vec![(seed >> 32) as u32, seed as u32];
        for at in 2..WORDS {
            let earlier = pool[at - 2] as i32;
            pool.push(((earlier ^ (earlier >> 30)) as u32).wrapping_mul(1_812_433_253).wrapping_add(at as u32));
        }
        Self { threshold: (-mean).exp(), pool, index: 0 }
    }

    /// Counts the uniform numbers whose product stays above the threshold.
    pub(super) fn draw(&mut self) -> i32 {
        let (mut count, mut product) = (0, self.uniform());
        while product >= self.threshold {
            count += 1;
            product *= self.uniform();
        }
        count
    }

    fn uniform(&mut self) -> f64 {
        let [high, low] = [(); 2].map(|()| u64::from(self.word() >> 6));
        ((high << 26) | low) as f64 / (1_u64 << 52) as f64
    }

    fn word(&mut self) -> u32 {
        const TOP: u32 = 1 << 31;
        let [here, first, second, third, two_back, one_back] =
            [0, 70, 179, 449, WORDS - 2, WORDS - 1].map(|offset| (self.index + offset) % WORDS);
        let pool = &mut self.pool;
        let joined = (pool[one_back] & TOP) | (pool[two_back] & !TOP);
        let near = pool[here] ^ (pool[here] << 25) ^ pool[first] ^ (pool[first] >> 27);
        let far = (pool[second] >> 9) ^ pool[third] ^ (pool[third] >> 1);
        let both = near ^ far;
        let mut word = joined ^ near ^ (near << 9) ^ far ^ (far << 21) ^ both ^ (both >> 21);
        (pool[here], pool[one_back], self.index) = (both, word, one_back);
        pool[two_back] &= TOP;
        word ^= (word << 7) & 0xe46e_1700;
        word ^ ((word << 15) & 0x9b86_8000)
    }
}
