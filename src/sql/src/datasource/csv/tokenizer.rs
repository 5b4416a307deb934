//! Divides text into records, and those into values.

use std::ops::Range;

use wide::u8x16;

use super::Csv;
use crate::datasource::textual::{Chunk, LineEnd, Slice, load};
use crate::error::{Result, SqlError};

/// Where a value is: in the chunk, or if it had to be changed, in the tokenizer. An empty one in the chunk is NULL.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    end: u32,
}

/// This bit of a span's start says that it is in the tokenizer.
const CHANGED: u32 = 1 << 31;

/// What Spark takes for the line end in a string, since no text has it.
pub(super) const STRING_END: &str = "\u{ffff}";

pub(super) struct Tokenizer {
    pub(super) csv: Csv,
    line_end: LineEnd,
    /// Whether the first line end of a `multiLine` file is still to be seen.
    detects_line_end: bool,
    /// The line end that becomes `\n` within quotes.
    pub(super) normalized: Option<&'static str>,
    /// Whether white space alone is a record.
    keeps_blanks: bool,
    spans: Vec<Span>,
    /// The values that differ from their text.
    pub(super) changed: String,
}

/// A record that is being divided.
pub(super) struct Record<'a> {
    pub(super) text: &'a str,
    pub(super) start: usize,
    /// The first line end that is not known to be within quotes.
    pub(super) line_end: Range<usize>,
    /// How many values were found.
    pub(super) count: usize,
}

impl<'a> Record<'a> {
    pub(super) fn as_str(&self) -> &'a str {
        &self.text[self.start..self.line_end.start]
    }
}

/// What a line turns out to be.
pub(super) enum Line<'a> {
    Record(Record<'a>),
    /// A blank line or a comment, and where the next line starts.
    Ignored(usize),
    /// It goes on past the chunk.
    Unfinished,
}

impl Tokenizer {
    pub(super) fn new(csv: &Csv) -> Self {
        let separator = csv.framing.line_separator.as_deref();
        Self {
            csv: csv.clone(),
            line_end: LineEnd::new(separator),
            detects_line_end: csv.multi_line && separator.is_none(),
            normalized: None,
            keeps_blanks: csv.multi_line,
            spans: Vec::new(),
            changed: String::new(),
        }
    }

    /// A tokenizer of strings, each of which is one record however many lines it has.
    pub(super) fn of_strings(csv: &Csv) -> Self {
        let csv = Csv { multi_line: false, ..csv.clone() };
        Self { line_end: LineEnd::new(Some(STRING_END)), keeps_blanks: true, ..Self::new(&csv) }
    }

    /// Forgets the values so far.
    pub(super) fn clear(&mut self) {
        self.spans.clear();
        self.changed.clear();
    }

    /// Every `step`th value from the `first` on, of those since the last `clear`. `null_value` gives `None`.
    #[inline]
    pub(super) fn values<'a>(&'a self, text: &'a str, first: usize, step: usize) -> Values<'a> {
        Values { spans: &self.spans, next: first, step, text, changed: &self.changed, null_value: &self.csv.null_value }
    }

    /// The values of the only record since the last `clear`, as a header gives them.
    pub(super) fn names(&self, text: &str) -> Vec<String> {
        self.values(text, 0, 1)
            .map(|name| name.map_or(self.csv.null_value.as_str(), Slice::as_str).to_owned())
            .collect()
    }

    /// Drops values of the last record, or adds NULLs, so that it has `width`.
    #[inline]
    pub(super) fn fit(&mut self, record: &Record, width: usize) {
        self.spans.resize(self.spans.len() - record.count + width, Span::default());
    }

    /// Reads the line at `start`, and appends its values. Where the end of a record can be found without them, it
    /// stops at `most` values.
    #[inline]
    pub(super) fn line<'a>(
        &mut self,
        chunk: Chunk<'a>,
        start: usize,
        most: usize,
        is_header: bool,
    ) -> Result<Line<'a>> {
        if std::mem::take(&mut self.detects_line_end) {
            self.normalized = ["\r\n", "\r"]
                .into_iter()
                .find(|end| *end == &chunk.text[LineEnd::Any.find(chunk.text.as_bytes(), start)]);
            self.line_end = match self.normalized {
                None => LineEnd::new(Some("\n")),
                Some("\r\n") => LineEnd::LineFeed,
                Some(_) => LineEnd::Any,
            };
        }
        let mut record =
            Record { text: chunk.text, start, line_end: self.line_end.find(chunk.text.as_bytes(), start), count: 0 };
        let (spans, changed) = (self.spans.len(), self.changed.len());
        let is_ignored = self.is_ignored(record.as_str(), is_header);
        if !is_ignored && (most > 0 || self.csv.multi_line) {
            let most = if self.csv.multi_line { usize::MAX } else { most };
            self.split(&mut record, most.min(self.csv.max_columns.saturating_add(1)));
            if record.count > self.csv.max_columns {
                return Err(SqlError::other(format!(
                    "A record has more than {} values, which is maxColumns.",
                    self.csv.max_columns
                )));
            }
        }
        if record.line_end.is_empty() && !chunk.is_last {
            self.spans.truncate(spans);
            self.changed.truncate(changed);
            return Ok(Line::Unfinished);
        }
        if let Some(most) = self.csv.max_chars.filter(|most| record.as_str().len() > *most)
            && self.values(chunk.text, spans, 1).flatten().any(|value| value.as_str().encode_utf16().count() > most)
        {
            return Err(SqlError::other(format!(
                "A value has more than {most} characters, which is maxCharsPerColumn."
            )));
        }
        Ok(if is_ignored { Line::Ignored(record.line_end.end) } else { Line::Record(record) })
    }

    #[inline]
    fn is_ignored(&self, line: &str, is_header: bool) -> bool {
        let indent = line.bytes().take_while(|byte| *byte <= b' ').count();
        let (is_blank, is_comment) =
            (indent == line.len(), |line: &str| self.csv.comment.is_some_and(|mark| line.starts_with(mark)));
        if self.keeps_blanks {
            let is_skipped = self.csv.trim_leading == Some(true) && is_blank && !line.contains(&self.csv.delimiter);
            line.is_empty() || is_skipped || is_comment(line)
        } else {
            is_blank || is_comment(if is_header { &line[indent..] } else { line })
        }
    }

    #[inline]
    fn split(&mut self, record: &mut Record, most: usize) {
        let (bytes, quote, delimiter_len) = (record.text.as_bytes(), self.csv.quote, self.csv.delimiter.len());
        let (trim_leading, trim_trailing) = (self.csv.trim_leading == Some(true), self.csv.trim_trailing == Some(true));
        let mut at = record.start;
        // The last value that was not empty, if it had quotes.
        let mut last_quoted = None;
        let mut delimiters = Matches::new(bytes, self.csv.delimiter.as_bytes()[0], at);
        loop {
            let untrimmed = at;
            while trim_leading && !self.ends_value(record, at) && bytes[at] <= b' ' && bytes[at] != quote {
                at += 1;
            }
            let mut end;
            if at < record.line_end.start && bytes[at] == quote && quote != 0 {
                end = self.quoted(record, at);
                last_quoted = Some(at..end);
                delimiters.skip_to(bytes.len().min(end + delimiter_len));
            } else {
                end = delimiters.next(record.line_end.start);
                if delimiter_len > 1 {
                    while !self.ends_value(record, end) {
                        end = delimiters.next(record.line_end.start);
                    }
                    delimiters.skip_to(bytes.len().min(end + delimiter_len));
                }
                if at < end {
                    last_quoted = None;
                }
                if let Some(quoted) =
                    last_quoted.clone().filter(|_| at == self.limit(record) && (delimiter_len > 1 || untrimmed < at))
                {
                    self.push_after_quoted(&record.text[quoted], untrimmed < at);
                } else if delimiter_len > 1 && end == self.limit(record) && self.csv.has_long_delimiter() {
                    self.push_last(record, at, end);
                } else if trim_trailing {
                    self.push_trimmed(record, at, end);
                } else {
                    self.push(at, end);
                }
            }
            record.count += 1;
            if end == record.line_end.start || record.count == most {
                return;
            }
            at = end + delimiter_len;
        }
    }

    /// Whether a delimiter or the line end is at `at`.
    #[inline]
    pub(super) fn ends_value(&self, record: &Record, at: usize) -> bool {
        match (&record.text.as_bytes()[at..record.line_end.start], self.csv.delimiter.as_bytes()) {
            ([], _) => true,
            ([next, ..], [delimiter]) => next == delimiter,
            (rest, delimiter) => rest.starts_with(delimiter),
        }
    }

    /// Notes that quotes reach up to `at`, which may be past a line end.
    #[inline]
    pub(super) fn reach(&self, record: &mut Record, at: usize) {
        if at > record.line_end.start {
            record.line_end = self.line_end.find(record.text.as_bytes(), at);
        }
    }

    #[inline]
    pub(super) fn push(&mut self, start: usize, end: usize) {
        self.spans.push(Span { start: start as u32, end: end as u32 });
    }

    fn push_trimmed(&mut self, record: &Record, start: usize, end: usize) {
        let kept = record.text[start..end].trim_end_matches(|c| c <= ' ').len();
        // Spark takes white space alone for an empty string at the end of its input, and elsewhere for NULL.
        if kept == 0 && start < end && end == self.limit(record) {
            self.push_changed(self.changed.len());
        } else {
            self.push(start, start + kept);
        }
    }

    /// An empty value that ends the input is NULL. But Spark takes it for an empty string if it went through the
    /// `quoted` value before it a character at a time, and did not just see a delimiter.
    fn push_after_quoted(&mut self, quoted: &str, follows_space: bool) {
        let (quote, escape) = (char::from(self.csv.quote), char::from(self.csv.escape));
        let is_simple = quoted.strip_suffix(quote).is_some_and(|open| {
            open.matches(quote).count() == 1 && !open.ends_with(escape) && !open.contains(&format!("{escape}{escape}"))
        });
        if self.csv.has_long_delimiter() || (follows_space && !is_simple) {
            self.push_changed(self.changed.len());
        } else {
            self.push(0, 0);
        }
    }

    /// With a delimiter of several characters, Spark does not trim the value that ends its input, and repeats a
    /// quote that ends it.
    fn push_last(&mut self, record: &Record, start: usize, end: usize) {
        let (text, quote, first) = (&record.text[start..end], char::from(self.csv.quote), self.changed.len());
        if quote == '\0' || !text.ends_with(quote) {
            return self.push(start, end);
        }
        self.changed.push_str(text);
        self.changed.push(quote);
        self.push_changed(first);
    }

    /// Appends the value that is in `changed` from `start` on.
    pub(super) fn push_changed(&mut self, start: usize) {
        if start == self.changed.len() {
            self.changed.push_str(self.csv.empty_value.as_deref().unwrap_or(""));
        }
        self.spans.push(Span { start: start as u32 | CHANGED, end: self.changed.len() as u32 });
    }

    /// Where a value ends if its quote is never closed.
    #[inline]
    pub(super) fn limit(&self, record: &Record) -> usize {
        if self.csv.multi_line { record.text.len() } else { record.line_end.start }
    }
}

pub(super) struct Values<'a> {
    spans: &'a [Span],
    next: usize,
    step: usize,
    text: &'a str,
    changed: &'a str,
    null_value: &'a str,
}

impl<'a> Iterator for Values<'a> {
    type Item = Option<Slice<'a>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let Span { start, end } = *self.spans.get(self.next)?;
        self.next += self.step;
        let text = if start & CHANGED == 0 { self.text } else { self.changed };
        let value = Slice { text, start: (start & !CHANGED) as usize, end: end as usize };
        Some(if start == end || value.is(self.null_value) { None } else { Some(value) })
    }
}

/// The places of one byte in a text, found 64 bytes at a time.
struct Matches<'a> {
    bytes: &'a [u8],
    wanted: u8x16,
    base: usize,
    /// A bit for each match from `base` on that has not been given yet.
    mask: u64,
}

impl<'a> Matches<'a> {
    #[inline(always)]
    fn new(bytes: &'a [u8], wanted: u8, at: usize) -> Self {
        let mut matches = Self { bytes, wanted: u8x16::splat(wanted), base: 0, mask: 0 };
        matches.scan(at);
        matches
    }

    #[inline(always)]
    fn scan(&mut self, at: usize) {
        let block: [u8; 64] = load(self.bytes, at);
        let quarter = |index: usize| {
            u64::from(u8x16::from_array(load(&block, 16 * index)).simd_eq(self.wanted).to_bitmask()) << (16 * index)
        };
        (self.base, self.mask) = (at, quarter(0) | quarter(1) | quarter(2) | quarter(3));
    }

    /// The next match, or `end` if that comes first.
    #[inline(always)]
    fn next(&mut self, end: usize) -> usize {
        while self.mask == 0 {
            if self.base + 64 >= end {
                return end;
            }
            self.scan(self.base + 64);
        }
        let found = self.base + self.mask.trailing_zeros() as usize;
        self.mask &= self.mask - 1;
        found.min(end)
    }

    #[inline(always)]
    fn skip_to(&mut self, at: usize) {
        match at.checked_sub(self.base) {
            Some(skipped @ ..64) => self.mask &= u64::MAX << skipped,
            _ => self.scan(at),
        }
    }
}
