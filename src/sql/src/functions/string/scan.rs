//! Looking at the bytes of a short text all at once. The library's loops are made for long ones: on a typical value
//! they spend their time getting started, and on a tail of single bytes.

use memchr::memmem::Finder;
use wide::i8x16;

/// A bit for each of up to 64 `bytes`, which is set where the mask from `test` is.
#[inline(always)]
fn marked(bytes: &[u8], test: impl Fn(i8x16) -> i8x16) -> u64 {
    let bits = |block: [u8; 16]| u64::from(test(block.map(u8::cast_signed).into()).to_bitmask());
    let length = bytes.len();
    if length >= 16 {
        // The last blocks overlap.
        let from = |at: usize| bytes[at..].first_chunk().map_or(0, |block| bits(*block) << at);
        let ends = from(0) | from(length - 16);
        return if length <= 32 { ends } else { ends | from(16) | from(length - 32) };
    }
    let all = match (bytes.first_chunk().zip(bytes.last_chunk()), bytes.first_chunk().zip(bytes.last_chunk())) {
        (Some((first, last)), _) => {
            u128::from(u64::from_le_bytes(*first)) | u128::from(u64::from_le_bytes(*last)) << (8 * (length - 8))
        }
        (_, Some((first, last))) => {
            (u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last)) << (8 * (length - 4))).into()
        }
        _ => bytes.iter().rfold(0, |all, byte| all << 8 | u32::from(*byte)).into(),
    };
    bits(all.to_le_bytes()) & ((1 << length) - 1)
}

/// The length of the ASCII that `bytes` start with.
#[inline(always)]
pub fn ascii_length(bytes: &[u8]) -> usize {
    let mut length = 0;
    for piece in bytes.chunks(64) {
        match marked(piece, |block| block.simd_lt(i8x16::ZERO)) {
            0 => length += piece.len(),
            others => return length + others.trailing_zeros() as usize,
        }
    }
    length
}

#[inline(always)]
pub fn char_count(text: &str) -> usize {
    if text.len() > 64 {
        return if text.is_ascii() { text.len() } else { text.chars().count() };
    }
    // A byte that continues a character starts with the bits 10.
    text.len() - marked(text.as_bytes(), |block| block.simd_lt(i8x16::splat(-64))).count_ones() as usize
}

/// Some bytes to look for.
pub struct Needle {
    finder: Finder<'static>,
    /// Its first and its last byte, in every lane.
    ends: [i8x16; 2],
}

impl Needle {
    pub fn new(bytes: &[u8]) -> Self {
        let ends = [bytes.first(), bytes.last()].map(|byte| i8x16::splat(byte.map_or(0, |byte| byte.cast_signed())));
        Self { finder: Finder::new(bytes).into_owned(), ends }
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        self.finder.needle()
    }

    /// Where it first is in `text`.
    #[inline(always)]
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        let needle = self.bytes();
        let start = &text[..text.len().min(64)];
        if !(1..=64).contains(&needle.len()) {
            return self.finder.find(text);
        }
        let mut candidates = marked(start, |block| block.simd_eq(self.ends[0]));
        if needle.len() > 1 {
            candidates &= marked(start, |block| block.simd_eq(self.ends[1])) >> (needle.len() - 1);
        }
        while candidates != 0 {
            let at = candidates.trailing_zeros() as usize;
            if (1..needle.len() - 1).all(|inner| text[at + inner] == needle[inner]) {
                return Some(at);
            }
            candidates &= candidates - 1;
        }
        let searched = (text.len() > 64).then(|| 65 - needle.len())?;
        Some(searched + self.finder.find(&text[searched..])?)
    }

    /// Each place where it is in `text`, with no overlaps. An empty needle is nowhere.
    #[inline]
    pub fn find_all(&self, text: &[u8]) -> impl Iterator<Item = usize> {
        let (length, mut from) = (self.bytes().len(), 0);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let at = from + self.find(&text[from..]).filter(|_| length > 0)?;
                from = at + length;
                Some(at)
            },
        )
    }
}
