//! Packs the numbers of a key into as few 64-bit words as their ranges allow. Most keys take one.

/// Keys, as a column for each word.
pub(super) type Words = Vec<Vec<u64>>;

/// Where one number of a key is kept, as its distance from `base`.
#[derive(Clone, Copy, Default)]
struct Field {
    base: i64,
    bits: u32,
    word: usize,
    shift: u32,
}

impl Field {
    fn mask(self) -> u64 {
        u64::MAX.checked_shr(u64::BITS - self.bits).unwrap_or(0)
    }

    /// Adds `numbers` to `words`, and says whether all were in range.
    fn write(self, numbers: impl Iterator<Item = i64>, words: &mut Words) -> bool {
        let mut all = 0;
        for (word, number) in words[self.word].iter_mut().zip(numbers) {
            let distance = number.wrapping_sub(self.base) as u64;
            all |= distance;
            *word |= distance << self.shift;
        }
        all <= self.mask()
    }

    fn read(self, words: &Words) -> impl Iterator<Item = i64> {
        words[self.word].iter().map(move |word| self.base.wrapping_add((word >> self.shift & self.mask()) as i64))
    }

    /// A range that has `numbers` too. It at least doubles, and the room to spare is on the side that grew.
    fn with(self, numbers: &[i64]) -> Self {
        let old = (i128::from(self.base), i128::from(self.base) + i128::from(self.mask()));
        let (least, greatest) = numbers.iter().fold((i64::MAX, i64::MIN), |(a, b), &it| (a.min(it), b.max(it)));
        let (least, greatest) = (old.0.min(least.into()), old.1.max(greatest.into()));
        let wider = Self { bits: (i128::BITS - (greatest - least).leading_zeros()).min(u64::BITS), ..self };
        let base = if greatest > old.1 { least } else { greatest - i128::from(wider.mask()) };
        // Distances wrap around, so a base may too.
        Self { base: base as i64, ..wider }
    }
}

/// The ranges are those of the keys seen so far.
#[derive(Default)]
pub(super) struct Packing {
    fields: Vec<Field>,
}

impl Packing {
    /// How many keys there can be, as a power of two.
    pub(super) fn bits(&self) -> u32 {
        self.fields.iter().map(|field| field.bits).sum()
    }

    /// The words of `rows` keys, unless one is out of range.
    pub(super) fn pack(&self, numbers: &[impl AsRef<[i64]>], rows: usize) -> Option<Words> {
        let mut words = self.zeros(rows);
        let mut fields = self.fields.iter().zip(numbers);
        let fits = fields.all(|(field, numbers)| field.write(numbers.as_ref().iter().copied(), &mut words));
        (fits && self.fields.len() == numbers.len()).then_some(words)
    }

    /// Makes room for `numbers`, and packs the `known` keys anew.
    pub(super) fn widen(&mut self, numbers: &[impl AsRef<[i64]>], known: &mut Words) {
        let old = std::mem::take(&mut self.fields);
        for (at, numbers) in numbers.iter().map(AsRef::as_ref).enumerate() {
            let first = Field { base: numbers.first().copied().unwrap_or(0), ..Field::default() };
            self.fields.push(old.get(at).unwrap_or(&first).with(numbers));
        }
        // The first number gets the highest bits, so that keys that come sorted give words that ascend.
        let (mut word, mut used) = (0, 0);
        for field in self.fields.iter_mut().rev() {
            if used + field.bits > u64::BITS {
                (word, used) = (word + 1, 0);
            }
            (field.word, field.shift) = (word, used % u64::BITS);
            used += field.bits;
        }
        let mut repacked = self.zeros(known.first().map_or(0, Vec::len));
        for (old, new) in old.iter().zip(&self.fields) {
            new.write(old.read(known), &mut repacked);
        }
        *known = repacked;
    }

    fn zeros(&self, rows: usize) -> Words {
        (0..self.fields.first().map_or(0, |field| field.word + 1)).map(|_| vec![0; rows]).collect()
    }
}
