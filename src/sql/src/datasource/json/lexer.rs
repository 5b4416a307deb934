//! A document as a series of tokens.
//!
//! Spark goes on reading a record after an error in a nested value, and what it saves of the record depends on where
//! its tokenizer then stands. So this one fails at the same steps, and has used up the same text when it does.

use serde::{Deserialize, Serialize};

use crate::datasource::textual::{Plain, Slice};

/// How deep objects and arrays may nest, as in Spark.
const MAX_DEPTH: usize = 1000;

/// The departures from JSON that are allowed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Syntax {
    /// Whether an encoding was named. Spark then uses another tokenizer, which differs after errors.
    pub(super) is_decoded: bool,
    pub(super) comments: bool,
    pub(super) unquoted_names: bool,
    pub(super) single_quotes: bool,
    pub(super) leading_zeros: bool,
    pub(super) non_numeric_numbers: bool,
    pub(super) any_escape: bool,
    pub(super) control_characters: bool,
}

impl Syntax {
    /// Of `parse_json`.
    pub(super) const STRICT: Self = Self {
        is_decoded: true,
        comments: false,
        unquoted_names: false,
        single_quotes: false,
        leading_zeros: false,
        non_numeric_numbers: false,
        any_escape: false,
        control_characters: false,
    };

    /// Of the other functions that take no options.
    pub(super) const OF_FUNCTIONS: Self = Self { single_quotes: true, control_characters: true, ..Self::STRICT };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token {
    /// There is no token: the document has ended, or a name had no readable value.
    None,
    StartObject,
    EndObject,
    StartArray,
    EndArray,
    Name,
    String,
    Integer,
    /// A number with a point or an exponent, or a word for NaN or infinity.
    Float,
    True,
    False,
    Null,
}

/// Why a value cannot be read.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("it ends too soon (a document of several lines needs multiLine)")]
    Truncated,
    #[error("it has a character or a word that is out of place")]
    Unexpected,
    #[error("it has a number that JSON does not allow")]
    Number,
    #[error("a string has a bad escape or a control character")]
    String,
    #[error("it nests more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("it has bytes that are no characters in its encoding")]
    Garbled,
    #[error("a value does not fit its type")]
    Mismatch,
    #[error("it is not an object or an array of objects")]
    NoObject,
    #[error("it is an array, and the schema is a struct")]
    ArrayForStruct,
    #[error("a string stands where a number should be")]
    StringForNumber,
    #[error("an object has a name twice")]
    RepeatedName,
}

/// Where the characters of a string or a name are.
#[derive(Clone, Copy, Default)]
pub(super) struct Characters {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) has_escapes: bool,
}

pub(super) struct Lexer<'a> {
    /// The document and what surrounds it.
    pub(super) text: &'a str,
    /// `text` up to the end of the document.
    pub(super) bytes: &'a [u8],
    pub(super) syntax: Syntax,
    pub(super) at: usize,
    pub(super) token: Token,
    /// Where the last value starts.
    pub(super) start: usize,
    /// The value after a name is looked at together with the name, but for the text in double quotes.
    pending: Token,
    pub(super) name: Characters,
    pub(super) string: Characters,
    /// The last number, unless it has an exponent or is a word.
    pub(super) number: Option<Plain>,
    /// For each object or array that is open, a bit that is set for an object.
    objects: [u64; MAX_DEPTH / 64 + 1],
    depth: usize,
    in_object: bool,
    expects_comma: bool,
}

impl<'a> Lexer<'a> {
    #[inline]
    pub(super) fn new(document: Slice<'a>, syntax: Syntax) -> Self {
        let has_mark = document.as_str().starts_with('\u{feff}');
        Self {
            text: document.text,
            bytes: &document.text.as_bytes()[..document.end],
            syntax,
            at: document.start + if has_mark { '\u{feff}'.len_utf8() } else { 0 },
            token: Token::None,
            start: 0,
            pending: Token::None,
            name: Characters::default(),
            string: Characters::default(),
            number: None,
            objects: [0; _],
            depth: 0,
            in_object: false,
            expects_comma: false,
        }
    }

    /// A lexer of a string, in which a byte order mark is a character like any other.
    #[inline]
    pub(super) fn of_string(document: &'a str, syntax: Syntax) -> Self {
        Self { at: 0, ..Self::new(document.into(), Syntax { is_decoded: true, ..syntax }) }
    }

    /// The first token. What follows the first value is ignored, but a number must end in white space.
    #[inline]
    pub(super) fn first(&mut self) -> Result<Token, Problem> {
        let token = self.next()?;
        let is_number = matches!(token, Token::Integer | Token::Float) && self.bytes[self.at - 1].is_ascii_digit();
        let goes_on = self.bytes.get(self.at).is_some_and(|byte| !b" \t\n\r".contains(byte));
        if is_number && goes_on { Err(Problem::Number) } else { Ok(token) }
    }

    /// The text from the start of the last value up to here.
    #[inline]
    pub(super) fn since(&self, start: usize) -> Slice<'a> {
        Slice { text: self.text, start, end: self.at }
    }

    #[inline(always)]
    pub(super) fn next(&mut self) -> Result<Token, Problem> {
        if self.token == Token::Name {
            let pending = std::mem::replace(&mut self.pending, Token::None);
            self.enter(pending)
        } else {
            self.advance()
        }
    }

    fn advance(&mut self) -> Result<Token, Problem> {
        let mut byte = match self.significant() {
            Err(Problem::Truncated) if self.depth == 0 => return self.enter(Token::None),
            other => other?,
        };
        if byte == b'}' || byte == b']' {
            if self.depth == 0 || self.in_object != (byte == b'}') {
                return Err(Problem::Unexpected);
            }
            self.depth -= 1;
            self.in_object = self.objects[self.depth / 64] >> (self.depth % 64) & 1 == 1;
            self.expects_comma = self.depth > 0;
            return self.enter(if byte == b'}' { Token::EndObject } else { Token::EndArray });
        }
        if std::mem::replace(&mut self.expects_comma, self.depth > 0) {
            if byte != b',' {
                return Err(Problem::Unexpected);
            }
            byte = self.significant()?;
        }
        if !self.in_object {
            let token = self.value(byte)?;
            return self.enter(token);
        }
        self.name = self.scan_name(byte)?;
        self.token = Token::Name;
        if self.significant()? != b':' {
            return Err(Problem::Unexpected);
        }
        self.after_colon().map(|()| Token::Name)
    }

    /// Where the next name starts, if the text up to it is as nearly all writers make it.
    #[inline(always)]
    pub(super) fn upcoming_name(&self) -> Option<usize> {
        match self.bytes[self.at..] {
            _ if !self.in_object || self.token == Token::Name => None,
            [b',', b' ', ..] if self.expects_comma => Some(self.at + 2),
            [b',', ..] if self.expects_comma => Some(self.at + 1),
            _ => (!self.expects_comma).then_some(self.at),
        }
    }

    /// Does as `next` would for an upcoming name that the caller knows, whose colon is just before `end`.
    #[inline(always)]
    pub(super) fn pass_name(&mut self, end: usize) -> Result<(), Problem> {
        (self.at, self.token, self.expects_comma) = (end, Token::Name, true);
        self.after_colon()
    }

    #[inline(always)]
    fn after_colon(&mut self) -> Result<(), Problem> {
        let byte = self.significant()?;
        self.pending = self.value(byte)?;
        Ok(())
    }

    #[inline(always)]
    fn enter(&mut self, token: Token) -> Result<Token, Problem> {
        self.token = token;
        match token {
            Token::String if self.bytes[self.start] == b'"' => self.string = self.scan_string(b'"')?,
            Token::StartObject | Token::StartArray => {
                if self.depth == MAX_DEPTH {
                    return Err(Problem::TooDeep);
                }
                let (word, bit) = (&mut self.objects[self.depth / 64], self.depth % 64);
                *word = *word & !(1 << bit) | u64::from(self.in_object) << bit;
                (self.depth, self.in_object, self.expects_comma) = (self.depth + 1, token == Token::StartObject, false);
            }
            _ => {}
        }
        Ok(token)
    }

    /// Goes to the end of the object or array that the current token starts, if it starts one.
    #[inline(always)]
    pub(super) fn skip_children(&mut self) -> Result<(), Problem> {
        if matches!(self.token, Token::StartObject | Token::StartArray) { self.skip_container() } else { Ok(()) }
    }

    fn skip_container(&mut self) -> Result<(), Problem> {
        let depth = self.depth;
        while self.depth >= depth {
            if self.next()? == Token::None {
                return Err(Problem::Truncated);
            }
        }
        Ok(())
    }

    /// Takes the next byte.
    #[inline(always)]
    pub(super) fn take(&mut self) -> Result<u8, Problem> {
        let byte = *self.bytes.get(self.at).ok_or(Problem::Truncated)?;
        self.at += 1;
        Ok(byte)
    }

    /// Takes the next byte that is neither white space nor in a comment.
    #[inline(always)]
    fn significant(&mut self) -> Result<u8, Problem> {
        loop {
            match self.take()? {
                b' ' | b'\t' | b'\n' | b'\r' => {}
                b'/' => self.skip_comment()?,
                byte => return Ok(byte),
            }
        }
    }

    #[cold]
    fn skip_comment(&mut self) -> Result<(), Problem> {
        if !self.syntax.comments {
            return Err(Problem::Unexpected);
        }
        match self.take()? {
            b'/' => self.at += self.bytes[self.at..].iter().take_while(|byte| !matches!(byte, b'\n' | b'\r')).count(),
            b'*' => {
                let length = memchr::memmem::find(&self.bytes[self.at..], b"*/");
                self.at = length.map_or(self.bytes.len(), |length| self.at + length + 2);
                length.ok_or(Problem::Unexpected)?;
            }
            _ => return Err(Problem::Unexpected),
        }
        Ok(())
    }
}
