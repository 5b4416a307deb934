//! A slice of a file as chunks of whole lines.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use memchr::memmem;

use super::compression::Codec;
use super::{Charset, Framing, MAX_RECORD_BYTES};
use crate::datasource::files::FileSlice;
use crate::error::{Result, SqlError};

/// Small enough to stay in the processor's cache from the read to the last conversion.
const CHUNK_BYTES: usize = 128 << 10;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// What ends a line.
#[derive(Clone)]
pub(crate) enum LineEnd {
    /// `\n`, `\r\n` or `\r`.
    Any,
    /// `\n` or `\r\n`.
    LineFeed,
    Exactly(Box<[u8]>),
}

impl LineEnd {
    pub(crate) fn new(separator: Option<&str>) -> Self {
        separator.map_or(Self::Any, |separator| Self::Exactly(separator.as_bytes().into()))
    }

    /// The first line end from `at`. If there is none, an empty one at the end of `bytes`.
    #[inline]
    pub(crate) fn find(&self, bytes: &[u8], at: usize) -> Range<usize> {
        let rest = &bytes[at..];
        let found = match self {
            Self::Any => memchr::memchr2(b'\n', b'\r', rest)
                .map(|start| start..start + 1 + usize::from(rest[start..].starts_with(b"\r\n"))),
            Self::LineFeed => {
                memchr::memchr(b'\n', rest).map(|last| last - usize::from(rest[..last].ends_with(b"\r"))..last + 1)
            }
            Self::Exactly(separator) => memchr::memchr_iter(separator[0], rest)
                .find(|start| rest[*start..].starts_with(separator))
                .map(|start| start..start + separator.len()),
        };
        found.map_or(bytes.len()..bytes.len(), |found| at + found.start..at + found.end)
    }

    /// Where the last whole line of `bytes` ends.
    fn last(&self, bytes: &[u8]) -> Option<usize> {
        match self {
            Self::Exactly(separator) => memmem::find_iter(bytes, separator).last().map(|start| start + separator.len()),
            _ => memchr::memrchr2(b'\n', b'\r', bytes).map(|last| last + 1),
        }
    }
}

/// The text that is to be read next.
#[derive(Clone, Copy)]
pub(crate) struct Chunk<'a> {
    /// It is not empty. It ends with a line end, unless it is the last.
    pub(crate) text: &'a str,
    pub(crate) is_last: bool,
    /// Whether bytes that are no characters have become U+FFFD.
    pub(crate) is_lossy: bool,
}

impl<'a> Chunk<'a> {
    pub(crate) fn whole(text: &'a str) -> Self {
        Self { text, is_last: true, is_lossy: false }
    }
}

/// The lines of a slice: those that follow a line end that begins in it, and the file's first line if it starts there.
pub(crate) struct Source {
    input: Box<dyn Read + Send>,
    codec: Option<Codec>,
    charset: Charset,
    /// In `charset`.
    line_end: LineEnd,
    start: Start,
    /// The bytes from the end of `text` to the end of the slice.
    remaining: u64,
    /// How much to ask for at once.
    read_bytes: usize,
    text: String,
    /// How much of `text` has been used.
    used: usize,
    /// What has been read past `text`.
    tail: Vec<u8>,
    is_last: bool,
    is_lossy: bool,
}

/// What is still to be dropped from the start.
enum Start {
    ByteOrderMark,
    RestOfLine,
    Nothing,
}

impl Source {
    pub(crate) fn open(slice: &FileSlice, framing: &Framing) -> Result<Self> {
        let codec = Codec::of_file(slice.file.location.name());
        let stream = slice.file.stream(slice.bytes.start).map_err(SqlError::other)?;
        let stream = match codec {
            Some(codec) => codec.decompress(stream).map_err(SqlError::other)?,
            None => stream,
        };
        let (input, charset) = framing.charset.narrow(stream);
        let line_end = match &framing.line_separator {
            Some(separator) => LineEnd::Exactly(charset.encode(separator).into()),
            None => LineEnd::Any,
        };
        let length = slice.bytes.end - slice.bytes.start;
        Ok(Self {
            input,
            codec,
            charset,
            line_end,
            start: if slice.bytes.start == 0 { Start::ByteOrderMark } else { Start::RestOfLine },
            remaining: if slice.bytes.end < slice.file.size { length } else { u64::MAX },
            read_bytes: length.saturating_add(4096).min(CHUNK_BYTES as u64) as usize,
            text: String::new(),
            used: 0,
            tail: Vec::new(),
            is_last: false,
            is_lossy: false,
        })
    }

    pub(crate) fn is_compressed(&self) -> bool {
        self.codec.is_some()
    }

    /// Makes the whole file one chunk.
    pub(crate) fn whole(mut self, keep_byte_order_mark: bool) -> Result<Self> {
        if keep_byte_order_mark {
            self.start = Start::Nothing;
        }
        while !self.is_last {
            self.fill()?;
        }
        Ok(self)
    }

    /// Gives the next chunk to `read`, which says how much of it was used: nothing if a record goes on past it.
    /// The result is `None` at the end, and otherwise the number of bytes used.
    pub(crate) fn step(&mut self, read: impl FnOnce(Chunk) -> Result<usize>) -> Result<Option<usize>> {
        let chunk = Chunk { text: &self.text[self.used..], is_last: self.is_last, is_lossy: self.is_lossy };
        match if chunk.text.is_empty() { 0 } else { read(chunk)? } {
            0 if self.is_last => Ok(None),
            0 => self.fill().map(|()| Some(0)),
            used => {
                self.used += used;
                Ok(Some(used))
            }
        }
    }

    /// Adds lines to the unused text. It at least doubles that, so a long record is not scanned many times.
    fn fill(&mut self) -> Result<()> {
        let mut bytes = std::mem::take(&mut self.text).into_bytes();
        bytes.drain(..std::mem::take(&mut self.used));
        let kept = bytes.len();
        bytes.append(&mut self.tail);
        let length = loop {
            if bytes.len() > MAX_RECORD_BYTES {
                return Err(too_long());
            }
            let wanted = self.read_bytes.max(bytes.len()).min(MAX_RECORD_BYTES + 1 - bytes.len());
            let is_at_end = self.read(&mut bytes, wanted).map_err(|error| self.unreadable(&error))? < wanted;
            if let Some(length) = self.cut(&bytes[kept..], is_at_end) {
                break length;
            }
        };
        self.tail.extend_from_slice(&bytes[kept + length..]);
        bytes.truncate(kept + length);
        self.remaining = self.remaining.saturating_sub(length as u64);
        let dropped = match std::mem::replace(&mut self.start, Start::Nothing) {
            Start::ByteOrderMark if bytes.starts_with(BYTE_ORDER_MARK) => BYTE_ORDER_MARK.len(),
            Start::RestOfLine => self.line_end.find(&bytes, 0).end,
            _ => 0,
        };
        bytes.drain(..dropped);
        let (text, is_lossy) = self.charset.decode(bytes, kept);
        (self.text, self.is_lossy) = (text, is_lossy || (self.is_lossy && kept > 0));
        // Decoding can make text longer, and readers keep places in it in 31 bits.
        if self.text.len() > MAX_RECORD_BYTES { Err(too_long()) } else { Ok(()) }
    }

    /// Appends `wanted` bytes, or fewer at the end of the file.
    fn read(&mut self, bytes: &mut Vec<u8>, wanted: usize) -> io::Result<usize> {
        let start = bytes.len();
        bytes.resize(start + wanted, 0);
        let mut count = 0;
        while count < wanted {
            match self.input.read(&mut bytes[start + count..]) {
                Ok(0) => break,
                Ok(more) => count += more,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        bytes.truncate(start + count);
        Ok(count)
    }

    /// How much of `fresh` is whole lines of this slice, unless more must be read to tell.
    fn cut(&mut self, fresh: &[u8], is_at_end: bool) -> Option<usize> {
        // A line feed may follow.
        let known = if is_at_end { fresh } else { fresh.strip_suffix(b"\r").unwrap_or(fresh) };
        let closing = self.line_end.find(known, self.remaining.min(known.len() as u64) as usize);
        self.is_last = is_at_end || !closing.is_empty();
        if self.is_last { Some(closing.end) } else { self.line_end.last(known) }
    }

    fn unreadable(&self, error: &io::Error) -> SqlError {
        match self.codec {
            Some(codec) if error.kind() == ErrorKind::UnexpectedEof => {
                SqlError::other(format!("It is cut short, or is no {codec:?} file as its name says: {error}"))
            }
            Some(codec) => {
                SqlError::other(format!("It cannot be read as {codec:?}, which its name says it is: {error}"))
            }
            None => SqlError::other(error),
        }
    }
}

fn too_long() -> SqlError {
    SqlError::other(format!(
        "A record may have at most {} MiB. A multiLine JSON file or a wholetext file is one record.",
        MAX_RECORD_BYTES >> 20
    ))
}
