//! Spark's lexical rules, applied to sqlparser's tokens.

use std::any::TypeId;
use std::cell::Cell;
use std::iter::Peekable;
use std::str::Chars;

use datafusion::sql::sqlparser::dialect::{Dialect, GenericDialect, SparkSqlDialect};
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::parser::ParserError;
use datafusion::sql::sqlparser::tokenizer::{
    Location, Span, Token, TokenWithSpan, Tokenizer, TokenizerError, Whitespace,
};
use firesteel_conf::SparkConf;

use crate::conf::{ANSI_ENABLED, DOUBLE_QUOTED_IDENTIFIERS, ESCAPED_STRING_LITERALS};
use crate::error::{Result, SqlError};
use crate::limits::{self, MAX_SCRIPT_BYTES};

/// The words that sqlparser may take as keywords. It would take others for the types of other dialects.
const KEYWORDS: &[Keyword] = {
    use Keyword::*;
    &[TRUE, FALSE, INTERVAL, YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, TO]
};

/// The settings that change what quotes mean.
#[derive(Default, PartialEq)]
pub(super) struct Quoting {
    keeps_backslashes: bool,
    double_quotes_are_names: bool,
}

impl Quoting {
    pub(super) fn new(conf: &SparkConf) -> Result<Self> {
        let double_quotes_are_names = conf.get(&DOUBLE_QUOTED_IDENTIFIERS)? && conf.get(&ANSI_ENABLED)?;
        Ok(Self { keeps_backslashes: conf.get(&ESCAPED_STRING_LITERALS)?, double_quotes_are_names })
    }
}

/// The dialect that only the tokenizer sees.
#[derive(Debug)]
struct Lexer;

impl Dialect for Lexer {
    // The tokenizer reads raw strings, r'...', only for dialects that it knows by type.
    fn dialect(&self) -> TypeId {
        TypeId::of::<GenericDialect>()
    }

    fn is_delimited_identifier_start(&self, ch: char) -> bool {
        SparkSqlDialect.is_delimited_identifier_start(ch)
    }

    fn is_identifier_start(&self, ch: char) -> bool {
        SparkSqlDialect.is_identifier_start(ch)
    }

    fn is_identifier_part(&self, ch: char) -> bool {
        SparkSqlDialect.is_identifier_part(ch)
    }

    fn supports_nested_comments(&self) -> bool {
        true
    }

    fn supports_pipe_operator(&self) -> bool {
        true
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        true
    }
}

/// A script's text.
pub(super) struct Source<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    /// The latest place that was looked up, and its offset, so that the statements of one long line cost one pass.
    latest: Cell<(Location, usize)>,
}

impl<'a> Source<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { text, line_starts, latest: Cell::new((Location::new(1, 1), 0)) }
    }

    /// The text from `start` up to `end`, or to the end of the script.
    pub(super) fn slice(&self, start: Location, end: Option<Location>) -> &'a str {
        let offset = |place: Location| {
            let (column, from) = match self.latest.get() {
                (known, offset) if known.line == place.line && known.column <= place.column => (known.column, offset),
                _ => (1, self.line_starts[place.line as usize - 1]),
            };
            let found = self.text[from..].char_indices().nth((place.column - column) as usize);
            self.latest.set((place, found.map_or(self.text.len(), |(at, _)| from + at)));
            self.latest.get().1
        };
        &self.text[offset(start)..end.map_or(self.text.len(), offset)]
    }

    /// sqlparser stops at the dot of `f(x)._1`, which it takes for the start of a number. So it starts again after that.
    fn raw_tokens(&self) -> Result<Vec<TokenWithSpan>> {
        let (mut tokens, mut origin) = (Vec::new(), Location::new(1, 1));
        loop {
            let moved = |Location { line, column }| match line {
                1 => Location::new(origin.line, origin.column + column - 1),
                _ => Location::new(origin.line + line - 1, column),
            };
            let place = |TokenWithSpan { token, span }| {
                TokenWithSpan::new(token, Span::new(moved(span.start), moved(span.end)))
            };
            let mut tokenizer = Tokenizer::new(&Lexer, self.slice(origin, None)).with_unescape(false);
            let Err(error) = tokenizer.tokenize_with_location_into_buf_with_mapper(&mut tokens, place) else {
                return Ok(tokens);
            };
            let location = moved(error.location);
            if error.message.contains("multi-line comment") {
                return Err(SqlError::new(
                    "UNCLOSED_BRACKETED_COMMENT",
                    "A comment that starts with /* has no */ to end it.",
                ));
            } else if !self.slice(location, None).starts_with("._") {
                return Err(ParserError::from(TokenizerError { location, ..error }).into());
            }
            origin = Location::new(location.line, location.column + 1);
            tokens.push(TokenWithSpan::new(Token::Period, Span::new(location, origin)));
        }
    }

    /// The tokens under the default settings.
    pub(super) fn tokenize(&self) -> Result<Vec<TokenWithSpan>> {
        self.tokenize_under(&SparkConf::new())
    }

    /// The tokens, without spaces and comments but hints. Every string is a `SingleQuotedString` that holds its value.
    pub(super) fn tokenize_under(&self, conf: &SparkConf) -> Result<Vec<TokenWithSpan>> {
        let quoting = Quoting::new(conf)?;
        if self.text.len() > MAX_SCRIPT_BYTES {
            return Err(limits::exceeded(format!("A script may be at most {} MiB long.", MAX_SCRIPT_BYTES >> 20)));
        }
        let mut tokens: Vec<TokenWithSpan> = Vec::new();
        for TokenWithSpan { token, span } in self.raw_tokens()? {
            let token = match token {
                Token::Whitespace(Whitespace::SingleLineComment { comment, .. }) => {
                    check_comment_end(&comment, span.start.line)?;
                    continue;
                }
                Token::Whitespace(Whitespace::MultiLineComment(ref text))
                    if text.starts_with('+') && tokens.last().is_some_and(|last| takes_hint(&last.token)) =>
                {
                    token
                }
                Token::Whitespace(_) => continue,
                Token::DoubleTilde | Token::DoubleExclamationMark => {
                    let single = if token == Token::DoubleTilde { Token::Tilde } else { Token::ExclamationMark };
                    tokens.push(TokenWithSpan::new(single.clone(), span));
                    single
                }
                Token::DoubleQuotedString(name) if quoting.double_quotes_are_names => {
                    Token::make_word(&name.replace("\"\"", "\""), Some('`'))
                }
                Token::SingleQuotedString(text) | Token::DoubleQuotedString(text) if quoting.keeps_backslashes => {
                    Token::SingleQuotedString(text)
                }
                Token::SingleQuotedString(text) => Token::SingleQuotedString(unescape(&text, '\'')),
                Token::DoubleQuotedString(text) => Token::SingleQuotedString(unescape(&text, '"')),
                Token::SingleQuotedRawStringLiteral(text) | Token::DoubleQuotedRawStringLiteral(text) => {
                    Token::SingleQuotedString(text)
                }
                // `0x1F` is a name to Spark. It is one character shorter than `X'1F'`.
                Token::HexStringLiteral(hex) if span.end.column == span.start.column + hex.len() as u64 + 2 => {
                    Token::make_word(&format!("0x{hex}"), None)
                }
                Token::Number(digits, true) => Token::Number(digits + "L", false),
                Token::Word(mut word) => {
                    if word.quote_style.is_some() {
                        word.value = word.value.replace("``", "`");
                    } else if let Some(last) = tokens.last_mut().filter(|last| last.span.end == span.start)
                        && let Token::Number(digits, _) = &last.token
                        && let Some(joined) = number_with_suffix(digits, &word.value)
                    {
                        *last = TokenWithSpan::new(joined, last.span.union(&span));
                        continue;
                    }
                    if !KEYWORDS.contains(&word.keyword) {
                        word.keyword = Keyword::NoKeyword;
                    }
                    Token::Word(word)
                }
                other => other,
            };
            tokens.push(TokenWithSpan::new(token, span));
        }
        Ok(tokens)
    }
}

fn takes_hint(token: &Token) -> bool {
    is_word(token, "SELECT") || matches!(token, Token::Whitespace(_))
}

/// Refuses a `--` comment that ends elsewhere for Spark than for sqlparser, which would run or skip other text.
fn check_comment_end(comment: &str, line: u64) -> Result<()> {
    let cause = if comment.trim_end().contains('\r') {
        "ends in a lone carriage return. Save the script with LF or CRLF line ends"
    } else if comment.trim_end_matches('\n').ends_with('\\') {
        "ends in a backslash, which makes Spark skip the next line too. Put a space after it"
    } else {
        return Ok(());
    };
    Err(SqlError::new("PARSE_SYNTAX_ERROR", format!("The comment on line {line} {cause}.")))
}

/// Digits and the letters that touch them are a typed number (`1.5D`) or a name (`1st`), never a number and its alias.
fn number_with_suffix(digits: &str, letters: &str) -> Option<Token> {
    let text = format!("{digits}{letters}");
    let is_whole = digits.bytes().all(|byte| byte.is_ascii_digit());
    match letters.to_ascii_uppercase().as_str() {
        "D" | "F" | "BD" if !digits.ends_with('L') => Some(Token::Number(text, false)),
        "L" | "S" | "Y" if is_whole => Some(Token::Number(text, false)),
        _ => (!digits.contains(['.', '+', '-'])).then(|| Token::make_word(&text, None)),
    }
}

/// The value of a string literal whose text lay between two `quote`s.
fn unescape(text: &str, quote: char) -> String {
    // `\u` escapes are UTF-16 units, which may pair up.
    let mut units: Vec<u16> = Vec::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(mut ch) = chars.next() {
        if ch == quote {
            chars.next_if_eq(&quote);
        } else if ch == '\\' {
            if let Some(code) = numeric_escape(&mut chars) {
                match char::from_u32(code) {
                    Some(ch) => units.extend_from_slice(ch.encode_utf16(&mut [0; 2])),
                    None => units.push(u16::try_from(code).unwrap_or(b'?'.into())),
                }
                continue;
            }
            ch = match chars.next().unwrap_or('\\') {
                '0' => '\0',
                'b' => '\u{8}',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'Z' => '\u{1a}',
                // These keep their backslash, for LIKE.
                wildcard @ ('%' | '_') => {
                    units.push(b'\\'.into());
                    wildcard
                }
                other => other,
            };
        }
        units.extend_from_slice(ch.encode_utf16(&mut [0; 2]));
    }
    char::decode_utf16(units).map(|ch| ch.unwrap_or('?')).collect()
}

/// Reads `uXXXX`, `UXXXXXXXX` or three octal digits, if one of them follows.
fn numeric_escape(chars: &mut Peekable<Chars>) -> Option<u32> {
    let (prefix, digits, radix) = match chars.peek()? {
        'u' => (1, 4, 16),
        'U' => (1, 8, 16),
        '0' | '1' => (0, 3, 8),
        _ => return None,
    };
    let mut ahead = chars.clone().skip(prefix);
    let code = (0..digits).try_fold(0, |code, _| Some(code * radix + ahead.next()?.to_digit(radix)?))?;
    chars.nth(prefix + digits - 1);
    Some(code)
}

/// Whether `token` is `word`, unquoted and in any letter case, keyword or not.
pub(super) fn is_word(token: &Token, word: &str) -> bool {
    matches!(token, Token::Word(found) if found.quote_style.is_none() && found.value.eq_ignore_ascii_case(word))
}

/// Whether `tokens` start with the words and punctuation of `phrase`, which spaces separate.
pub(super) fn starts_with(tokens: &[TokenWithSpan], phrase: &str) -> bool {
    phrase.split(' ').enumerate().all(|(at, part)| match tokens.get(at).map(|token| &token.token) {
        Some(token @ Token::Word(_)) => is_word(token, part),
        Some(Token::SingleQuotedString(_) | Token::Number(..)) | None => false,
        Some(Token::Comma) => part == ",",
        Some(Token::LParen) => part == "(",
        Some(Token::RParen) => part == ")",
        Some(token) => !part.starts_with(char::is_alphabetic) && token.to_string() == part,
    })
}
