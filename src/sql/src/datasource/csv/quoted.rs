//! Values that begin with a quote. Spark makes something of any such text, and real files depend on what it makes.

use wide::u8x16;

use super::tokenizer::{Record, Tokenizer};
use crate::datasource::textual::find;

impl Tokenizer {
    /// Appends the value whose opening quote is at `open`, and says where its delimiter or line end is.
    #[inline]
    pub(super) fn quoted(&mut self, record: &mut Record, open: usize) -> usize {
        let (bytes, limit) = (record.text.as_bytes(), self.limit(record));
        let other = if self.normalized.is_some() { b'\r' } else { self.csv.quote };
        let close = find_any(bytes, open + 1, limit, [self.csv.quote, self.csv.escape, other]);
        if close < limit && bytes[close] == self.csv.quote {
            let first_line_end = record.line_end.clone();
            self.reach(record, close + 1);
            let is_empty = close == open + 1;
            // With no escape, Spark takes `""` for a quote unless it sees the value end in the very next character.
            let is_seen_to_end = || close + 1 < limit && bytes[close + 1] != b'\r' && !self.csv.has_long_delimiter();
            if self.ends_value(record, close + 1) && (!is_empty || is_seen_to_end()) {
                if is_empty {
                    self.push_changed(self.changed.len())
                } else {
                    self.push(open + 1, close)
                }
                return close + 1;
            }
            record.line_end = first_line_end;
        }
        let start = self.changed.len();
        let end = self.unescape(record, open, limit);
        self.push_changed(start);
        end
    }

    /// Appends to `changed` a value that has escapes, or something after its closing quote, or no closing quote.
    fn unescape(&mut self, record: &mut Record, open: usize, limit: usize) -> usize {
        let (text, start) = (record.text, self.changed.len());
        let (quote, escape) = (self.csv.quote, self.csv.escape);
        let specials = [quote, quote, if escape == 0 { quote } else { escape }];
        // The quote or escape just before `at` whose meaning is still open, or zero.
        let mut pending = 0;
        // An escape right after a closing quote makes Spark lose the next delimiter, and stay within the quotes.
        let mut delimiters_to_lose = 0;
        let mut at = open + 1;
        if at == limit {
            self.changed.push(quote.into());
        }
        while at < limit {
            self.reach(record, at);
            let next = text.as_bytes()[at];
            let ends_value = || {
                if self.csv.has_long_delimiter() { at == record.line_end.start } else { self.ends_value(record, at) }
            };
            if delimiters_to_lose > 0 && ends_value() {
                at = if at == record.line_end.start { record.line_end.end } else { at + self.csv.delimiter.len() };
                (pending, delimiters_to_lose) = (0, delimiters_to_lose - 1);
            } else if next == quote || (next == escape && escape != 0) {
                let is_escaped = pending == escape;
                if is_escaped || pending == quote {
                    self.changed.push(if is_escaped { next } else { quote }.into());
                }
                let follows_closing_quote = !is_escaped && pending == quote && next == escape;
                if follows_closing_quote {
                    self.changed.push(escape.into());
                    delimiters_to_lose += 1;
                }
                (pending, at) = (if is_escaped || follows_closing_quote { 0 } else { next }, at + 1);
            } else if delimiters_to_lose > 0 {
                let end = text.ceil_char_boundary(at + 1);
                self.changed.extend((pending == quote).then_some(char::from(quote)));
                self.changed.push_str(&text[at..end]);
                (pending, at) = (0, end);
            } else if pending == quote {
                return self.close(record, at, start, limit);
            } else {
                self.changed.extend((pending == escape && escape != 0).then_some(char::from(escape)));
                let end = find_any(text.as_bytes(), at, limit, specials);
                match self.normalized {
                    Some(line_end) if text[at..end].contains('\r') => {
                        self.changed.push_str(&text[at..end].replace(line_end, "\n"))
                    }
                    _ => self.changed.push_str(&text[at..end]),
                }
                (pending, at) = (text.as_bytes().get(end).copied().unwrap_or(0), end + 1);
            }
        }
        self.reach(record, limit);
        limit
    }

    /// Ends a value at the quote before `at`. If more than white space follows, the quotes were part of the value,
    /// which then goes on to the next delimiter.
    fn close(&mut self, record: &Record, at: usize, start: usize, limit: usize) -> usize {
        let (text, quote) = (record.text, char::from(self.csv.quote));
        let mut end = at;
        while !self.ends_value(record, end) && text.as_bytes()[end] <= b' ' {
            end += 1;
        }
        if self.ends_value(record, end) {
            return end;
        }
        let (stray, is_long) = (end, self.csv.has_long_delimiter());
        // After white space, Spark forgets a delimiter of several characters.
        end = if is_long && stray > at { record.line_end.start } else { stray };
        while !self.ends_value(record, end) {
            end += 1;
        }
        self.changed.insert(start, quote);
        self.changed.push_str(&text[at - 1..end]);
        // At the end of its input, Spark repeats a quote in this one place.
        let mut rest = text[stray..end].chars();
        if end == limit && stray > at && rest.next() != Some(quote) && rest.next() == Some(quote) {
            self.changed.push(quote);
        }
        if self.csv.trim_trailing == Some(true) {
            self.changed.truncate(start + self.changed[start..].trim_end_matches(|c| c <= ' ').len());
        }
        end
    }
}

#[inline(always)]
fn find_any(bytes: &[u8], at: usize, end: usize, wanted: [u8; 3]) -> usize {
    let [a, b, c] = wanted.map(u8x16::splat);
    find(bytes, at, end, |block| block.simd_eq(a) | block.simd_eq(b) | block.simd_eq(c))
}
