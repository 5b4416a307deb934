//! Cuts bytes into lines, as Hadoop does.

use std::io::{self, BufRead};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The lines that begin in one split of a file. They end with `\n`, `\r\n` or `\r`.
pub(super) struct Lines<R> {
    reader: R,
    /// Where in the file the reader is.
    position: u64,
    /// The last position at which a line of this split may begin.
    last: u64,
    max_line_bytes: usize,
}

impl<R: BufRead> Lines<R> {
    /// `reader` is at `start`. A line that begins just there belongs to the split before, as does one that crosses it.
    pub(super) fn new(reader: R, start: u64, last: u64, max_line_bytes: usize) -> io::Result<Self> {
        let mut lines = Self { reader, position: start, last, max_line_bytes };
        if start > 0 {
            lines.read_line()?;
        }
        Ok(lines)
    }

    /// Bytes that are not UTF-8 become U+FFFD, as in Spark.
    pub(super) fn next(&mut self) -> io::Result<Option<String>> {
        let start = self.position;
        let line = if start <= self.last { self.read_line()? } else { None };
        let Some(mut line) = line else { return Ok(None) };
        if start == 0 && line.starts_with(BYTE_ORDER_MARK) {
            line.drain(..BYTE_ORDER_MARK.len());
            if self.position == BYTE_ORDER_MARK.len() as u64 {
                return Ok(None);
            }
        }
        Ok(Some(String::from_utf8(line).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())))
    }

    fn read_line(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        loop {
            let buffer = self.reader.fill_buf()?;
            if buffer.is_empty() {
                return Ok((!line.is_empty()).then_some(line));
            }
            let length = memchr::memchr2(b'\n', b'\r', buffer).unwrap_or(buffer.len());
            if line.len() + length > self.max_line_bytes {
                let limit = self.max_line_bytes;
                return Err(io::Error::other(format!("a line is longer than {limit} bytes, half the memory budget")));
            }
            let ending = buffer.get(length).copied();
            line.extend_from_slice(&buffer[..length]);
            self.consume(length + usize::from(ending.is_some()));
            if ending == Some(b'\r') && self.reader.fill_buf()?.first() == Some(&b'\n') {
                self.consume(1);
            }
            if ending.is_some() {
                return Ok(Some(line));
            }
        }
    }

    fn consume(&mut self, bytes: usize) {
        self.reader.consume(bytes);
        self.position += bytes as u64;
    }
}
