//! Looking at many bytes at once. It pays to read past the end of a short value, so values know what surrounds them.

use wide::u8x16;

/// A part of a text.
#[derive(Clone, Copy)]
pub(crate) struct Slice<'a> {
    pub(crate) text: &'a str,
    pub(crate) start: usize,
    pub(crate) end: usize,
}

impl<'a> Slice<'a> {
    #[inline]
    pub(crate) fn as_str(self) -> &'a str {
        &self.text[self.start..self.end]
    }

    #[inline]
    pub(crate) fn len(self) -> usize {
        self.end - self.start
    }

    #[inline]
    pub(crate) fn is(self, other: &str) -> bool {
        self.len() == other.len() && self.as_str() == other
    }
}

impl<'a> From<&'a str> for Slice<'a> {
    fn from(text: &'a str) -> Self {
        Self { text, start: 0, end: text.len() }
    }
}

/// The `N` bytes from `at`, with zeros for any past the end.
#[inline(always)]
pub(crate) fn load<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    #[cold]
    fn padded<const N: usize>(rest: &[u8]) -> [u8; N] {
        let mut block = [0; N];
        block[..rest.len()].copy_from_slice(rest);
        block
    }
    let rest = &bytes[at..];
    rest.first_chunk().map_or_else(|| padded(rest), |block| *block)
}

/// The first place from `at` at which `matches` sets a lane, or `end` if there is none before it.
#[inline(always)]
pub(crate) fn find(bytes: &[u8], mut at: usize, end: usize, matches: impl Fn(u8x16) -> u8x16) -> usize {
    while at < end {
        match matches(u8x16::from_array(load(bytes, at))).to_bitmask() {
            0 => at += 16,
            found => return end.min(at + found.trailing_zeros() as usize),
        }
    }
    end
}
