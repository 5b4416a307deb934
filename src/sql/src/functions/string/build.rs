//! What kernels of text share: one buffer for all rows, and patterns that are parsed once.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BinaryViewBuilder, StringViewBuilder};

use crate::error::{Result, SqlError};
use crate::functions::args::{Args, Row};

/// The longest value that a function makes, which is also the JVM's limit.
const MAX_LENGTH: usize = i32::MAX as usize;

/// Fails if a value of so many bytes is too long to make.
#[inline]
pub fn check_length(bytes: usize) -> Result<()> {
    let too_long = || SqlError::other(format!("A string of {bytes} bytes is past the limit of {MAX_LENGTH}."));
    (bytes <= MAX_LENGTH).then_some(()).ok_or_else(too_long)
}

/// Where a kernel writes a string or a binary value. `None` from `write` stands for NULL.
pub trait Buffer: Sized {
    fn build(rows: usize, write: impl FnMut(usize, &mut Self) -> Result<Option<()>>) -> Result<ArrayRef>;
}

macro_rules! buffer {
    ($buffer:ty, $builder:ty) => {
        impl Buffer for $buffer {
            fn build(rows: usize, mut write: impl FnMut(usize, &mut Self) -> Result<Option<()>>) -> Result<ArrayRef> {
                let (mut builder, mut out) = (<$builder>::with_capacity(rows), Self::new());
                for row in 0..rows {
                    out.clear();
                    match write(row, &mut out)? {
                        Some(()) => check_length(out.len()).map(|()| builder.append_value(&out))?,
                        None => builder.append_null(),
                    }
                }
                Ok(Arc::new(builder.finish()))
            }
        }
    };
}

buffer!(String, StringViewBuilder);
buffer!(Vec<u8>, BinaryViewBuilder);

impl Args<'_> {
    /// As [`Self::map`], where `f` writes its value into an empty buffer.
    pub fn write<'s, I: Row<'s>, B: Buffer>(&'s self, mut f: impl FnMut(I, &mut B)) -> Result<ArrayRef> {
        self.try_write(|row, out| {
            f(row, out);
            Ok(Some(()))
        })
    }

    /// As [`Self::write`], where `f` may give NULL or fail.
    pub fn try_write<'s, I: Row<'s>, B: Buffer>(
        &'s self,
        mut f: impl FnMut(I, &mut B) -> Result<Option<()>>,
    ) -> Result<ArrayRef> {
        let read = self.complete_rows();
        B::build(self.rows, |row, out| read(row).map_or(Ok(None), |values| f(values, out)))
    }

    /// Gives the first few arguments in a row, or `None` if any argument is NULL there.
    pub fn complete_rows<'s, I: Row<'s>>(&'s self) -> impl Fn(usize) -> Option<I> {
        let (read, nulls) = (I::reader(&self.arrays), self.nulls());
        move |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then(|| read(row))
    }
}

/// What was made of the last key, since the next row mostly has the same one.
pub struct Last<K, T>(Option<(K, T)>);

impl<K, T> Default for Last<K, T> {
    fn default() -> Self {
        Self(None)
    }
}

pub trait Key: Copy {
    fn is_same(self, other: Self) -> bool;
}

impl Key for &str {
    /// A constant is at one address in every row, which spares comparing its bytes.
    #[inline(always)]
    fn is_same(self, other: Self) -> bool {
        std::ptr::eq(self, other) || self == other
    }
}

impl<A: Key, B: Key> Key for (A, B) {
    #[inline(always)]
    fn is_same(self, other: Self) -> bool {
        self.0.is_same(other.0) && self.1.is_same(other.1)
    }
}

impl<K: Key, T> Last<K, T> {
    #[inline(always)]
    pub fn get(&mut self, key: K, make: impl FnOnce(K) -> Result<T>) -> Result<&T> {
        if self.0.as_ref().is_none_or(|(known, _)| !known.is_same(key)) {
            self.replace(key, make)?;
        }
        Ok(&self.0.as_ref().expect("it was just made").1)
    }

    #[cold]
    fn replace(&mut self, key: K, make: impl FnOnce(K) -> Result<T>) -> Result<()> {
        self.0 = Some((key, make(key)?));
        Ok(())
    }
}

/// Arithmetic, unlike a table, is done for many bytes at once.
#[inline(always)]
pub fn hex_digits(byte: u8, upper: bool) -> [u8; 2] {
    let letters = if upper { b'A' - 10 } else { b'a' - 10 };
    let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { letters };
    [digit(byte >> 4), digit(byte & 15)]
}

/// Appends two hexadecimal digits for each byte.
#[inline]
pub fn push_hex(out: &mut String, bytes: &[u8], upper: bool) {
    for block in bytes.chunks(32) {
        let mut digits = [[0; 2]; 32];
        for (pair, byte) in digits.iter_mut().zip(block) {
            *pair = hex_digits(*byte, upper);
        }
        out.push_str(str::from_utf8(digits[..block.len()].as_flattened()).unwrap_or_default());
    }
}

/// Appends what is often one byte or none, such as a separator. Those need no call to copy memory.
#[inline(always)]
pub fn push_short(out: &mut String, text: &str) {
    match text.as_bytes() {
        [] => {}
        [byte] => out.push(char::from(byte & 0x7f)),
        _ => out.push_str(text),
    }
}

/// Appends `count` copies of `filler`.
pub fn push_repeated(out: &mut String, filler: char, count: usize) {
    out.extend(std::iter::repeat_n(filler, count));
}

/// Java's length of `text`.
pub fn utf16_length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().map(char::len_utf16).sum() }
}

/// The longest start of `text` that has at most `units` UTF-16 units, and whether the next character is cut in two.
pub fn utf16_prefix(text: &str, mut units: usize) -> (&str, bool) {
    for (offset, next) in text.char_indices() {
        match units.checked_sub(next.len_utf16()) {
            Some(left) => units = left,
            None => return (&text[..offset], units == 1),
        }
    }
    (text, false)
}

/// Appends `bytes` with U+FFFD for what is not UTF-8. To Java an encoded surrogate is one fault, and not three.
pub fn push_utf8(out: &mut String, mut bytes: &[u8]) {
    while let Some(chunk) = bytes.utf8_chunks().next() {
        out.push_str(chunk.valid());
        out.extend(chunk.invalid().first().map(|_| char::REPLACEMENT_CHARACTER));
        bytes = match &bytes[chunk.valid().len()..] {
            [0xed, 0xa0..=0xbf, 0x80..=0xbf, rest @ ..] | [0xed, 0xa0..=0xbf, rest @ ..] => rest,
            rest => &rest[chunk.invalid().len()..],
        };
    }
}
