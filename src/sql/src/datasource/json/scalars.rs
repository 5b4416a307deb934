//! The lexer's steps for strings, numbers and words.

use wide::u8x16;

use super::lexer::{Characters, Lexer, Problem, Token};
use crate::datasource::textual::{Plain, Slice, find};

/// The most digits in a number, as in Spark.
const MAX_DIGITS: usize = 1000;

/// The bytes of a block that end a run of plain characters in a string.
#[inline(always)]
pub(super) fn is_special(block: u8x16, quote: u8) -> u8x16 {
    let is_control = block.min(u8x16::splat(0x1f)).simd_eq(block);
    block.simd_eq(u8x16::splat(quote)) | block.simd_eq(u8x16::splat(b'\\')) | is_control
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

impl<'a> Lexer<'a> {
    /// The token of the value that starts with `byte`, which has been taken.
    #[inline(always)]
    pub(super) fn value(&mut self, byte: u8) -> Result<Token, Problem> {
        self.start = self.at - 1;
        match byte {
            b'"' => Ok(Token::String),
            b'0'..=b'9' | b'-' => self.scan_number(),
            b'{' => Ok(Token::StartObject),
            b'[' => Ok(Token::StartArray),
            b't' => self.word(b"true", Token::True),
            b'f' => self.word(b"false", Token::False),
            b'n' => self.word(b"null", Token::Null),
            _ => self.unusual_value(byte),
        }
    }

    #[cold]
    fn unusual_value(&mut self, byte: u8) -> Result<Token, Problem> {
        match byte {
            b'\'' if self.syntax.single_quotes => {
                self.string = self.scan_string(byte)?;
                Ok(Token::String)
            }
            b'N' => self.non_numeric(b"NaN"),
            b'I' => self.non_numeric(b"Infinity"),
            b'+' => self.signed_infinity(),
            _ if is_in_word(byte) => Err(self.bad_word()),
            _ => Err(Problem::Unexpected),
        }
    }

    /// Reads the rest of `word`, whose first byte has been taken.
    #[inline(always)]
    fn word(&mut self, word: &[u8], token: Token) -> Result<Token, Problem> {
        let rest = &self.bytes[self.at - 1..];
        if rest.starts_with(word) && !rest.get(word.len()).is_some_and(|next| *next >= b'0' && is_in_word(*next)) {
            self.at += word.len() - 1;
            Ok(token)
        } else {
            Err(self.bad_word())
        }
    }

    #[cold]
    fn bad_word(&mut self) -> Problem {
        self.at += self.bytes[self.at..].iter().take_while(|byte| is_in_word(**byte)).count();
        self.at += usize::from(self.at < self.bytes.len() && !self.syntax.is_decoded);
        Problem::Unexpected
    }

    fn non_numeric(&mut self, word: &[u8]) -> Result<Token, Problem> {
        self.number = None;
        let token = self.word(word, Token::Float)?;
        if self.syntax.non_numeric_numbers { Ok(token) } else { Err(Problem::Number) }
    }

    /// What follows a sign that no digit follows.
    #[cold]
    fn signed_infinity(&mut self) -> Result<Token, Problem> {
        if self.take()? != b'I' {
            return Err(Problem::Number);
        }
        match self.take()? {
            b'N' => self.non_numeric(b"NF"),
            b'n' => self.non_numeric(b"nfinity"),
            _ => Err(Problem::Number),
        }
    }

    #[inline(always)]
    fn scan_number(&mut self) -> Result<Token, Problem> {
        let (number, end) = Plain::scan(self.text.as_bytes(), self.start, self.bytes.len());
        let first_digit = self.start + usize::from(number.negative);
        if number.whole_digits == 0 {
            return self.signed_infinity();
        } else if number.whole_digits > 1 && self.bytes[first_digit] == b'0' && !self.syntax.leading_zeros {
            self.at = first_digit + 1;
            return Err(Problem::Number);
        }
        (self.at, self.number) = (end, Some(number));
        if number.scale == Some(0) {
            Err(self.missing_digit())
        } else if number.whole_digits + number.scale.unwrap_or(0) > MAX_DIGITS {
            Err(Problem::Number)
        } else if matches!(self.bytes.get(end), Some(b'e' | b'E')) {
            self.scan_exponent()
        } else {
            Ok(if number.scale.is_some() { Token::Float } else { Token::Integer })
        }
    }

    fn scan_exponent(&mut self) -> Result<Token, Problem> {
        self.number = None;
        self.at += if matches!(self.bytes.get(self.at + 1), Some(b'+' | b'-')) { 2 } else { 1 };
        if !self.bytes.get(self.at).is_some_and(u8::is_ascii_digit) {
            return Err(self.missing_digit());
        }
        self.at += self.bytes[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        Ok(Token::Float)
    }

    #[cold]
    fn missing_digit(&mut self) -> Problem {
        match self.take() {
            Ok(_) if self.syntax.is_decoded => self.at = self.start + 1,
            _ => {}
        }
        Problem::Number
    }

    /// Reads a name whose first byte has been taken.
    #[inline]
    pub(super) fn scan_name(&mut self, byte: u8) -> Result<Characters, Problem> {
        let is_in_name = |byte: u8| is_in_word(byte) || b"@#*+-".contains(&byte);
        if byte == b'"' || (byte == b'\'' && self.syntax.single_quotes) {
            return self.scan_string(byte);
        }
        // After an error, the lexer may stand within a character.
        let start = self.at - 1;
        if !self.syntax.unquoted_names || !is_in_name(byte) || !self.text.is_char_boundary(start) {
            return Err(Problem::Unexpected);
        }
        self.at += self.bytes[self.at..].iter().take_while(|byte| is_in_name(**byte)).count();
        let name = Characters { start, end: self.at, has_escapes: false };
        if self.at == self.bytes.len() { Err(Problem::Truncated) } else { Ok(name) }
    }

    /// Reads a string whose opening quote has been taken.
    #[inline(always)]
    pub(super) fn scan_string(&mut self, quote: u8) -> Result<Characters, Problem> {
        let (start, mut has_escapes) = (self.at, false);
        loop {
            self.at = find(self.text.as_bytes(), self.at, self.bytes.len(), |block| is_special(block, quote));
            match self.take()? {
                byte if byte == quote => return Ok(Characters { start, end: self.at - 1, has_escapes }),
                b'\\' => has_escapes = self.check_escape().map(|()| true)?,
                _ if self.syntax.control_characters => {}
                _ => return Err(Problem::String),
            }
        }
    }

    fn check_escape(&mut self) -> Result<(), Problem> {
        match self.take()? {
            b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => Ok(()),
            b'u' => (0..4).try_for_each(|_| self.take()?.is_ascii_hexdigit().then_some(()).ok_or(Problem::String)),
            other if self.syntax.any_escape || (other == b'\'' && self.syntax.single_quotes) => Ok(()),
            _ => Err(Problem::String),
        }
    }

    /// The text of a string or a name that has been scanned. It is built in `scratch` if it has escapes.
    #[inline(always)]
    pub(super) fn resolve<'s>(&self, characters: Characters, scratch: &'s mut String) -> Slice<'s>
    where
        'a: 's,
    {
        let written = Slice { text: self.text, start: characters.start, end: characters.end };
        if !characters.has_escapes {
            return written;
        }
        unescape(written.as_str(), scratch);
        scratch.as_str().into()
    }
}

fn unescape(mut rest: &str, out: &mut String) {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    out.clear();
    while let Some(at) = memchr::memchr(b'\\', rest.as_bytes()) {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        if unit(rest).is_some() {
            let units = std::iter::from_fn(|| unit(rest).inspect(|_| rest = &rest[r"\u0000".len()..]));
            // Java's encoder makes a question mark of half a surrogate pair.
            out.extend(char::decode_utf16(units).map(|decoded| decoded.unwrap_or('?')));
            continue;
        }
        let mut characters = rest[1..].chars();
        out.extend(characters.next().map(|escaped| match escaped {
            'b' => '\x08',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            same => same,
        }));
        rest = characters.as_str();
    }
    out.push_str(rest);
}
