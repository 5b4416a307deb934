//! Spark's lexical rules, applied to sqlparser's tokens.

use std::any::TypeId;
use std::iter::Peekable;
use std::str::Chars;

use datafusion::sql::sqlparser::dialect::{Dialect, GenericDialect, SparkSqlDialect};
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::parser::ParserError;
use datafusion::sql::sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer, Whitespace};

use crate::error::{Result, SqlError};
use crate::limits::{self, MAX_SCRIPT_BYTES};

/// The words that sqlparser may take as keywords. It would take others, such as `top` and `start`, for clauses of
/// other dialects, while to Spark they are names.
#[rustfmt::skip]
const KEYWORDS: &[Keyword] = {
    use Keyword::*;
    &[
        ALL, AND, ANTI, AS, ASC, BETWEEN, BY, CASE, CLUSTER, COLLATE, CROSS, CURRENT, DESC, DISTINCT, DISTRIBUTE, DIV,
        ELSE, END, ESCAPE, EXCEPT, EXISTS, FALSE, FILTER, FIRST, FOLLOWING, FROM, FULL, GROUP, HAVING, IGNORE, ILIKE,
        IN, INNER, INTERSECT, IS, JOIN, LAST, LATERAL, LEFT, LIKE, LIMIT, MINUS, NATURAL, NOT, NULL, NULLS, OFFSET,
        ON, OR, ORDER, OUTER, OVER, PARTITION, PRECEDING, RANGE, RECURSIVE, REGEXP, RESPECT, RIGHT, RLIKE, ROW, ROWS,
        SELECT, SEMI, SORT, THEN, TRUE, UNBOUNDED, UNION, UNKNOWN, USING, VALUES, WHEN, WHERE, WINDOW, WITH, WITHIN,
        // The fields of interval types.
        INTERVAL, YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, TO,
    ]
};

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
}

impl<'a> Source<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { text, line_starts }
    }

    /// The text from `start` up to `end`, or to the end of the script.
    pub(super) fn slice(&self, start: Location, end: Option<Location>) -> &'a str {
        let offset = |Location { line, column }| {
            let line_start = self.line_starts[line as usize - 1];
            let column = self.text[line_start..].char_indices().nth(column as usize - 1);
            column.map_or(self.text.len(), |(at, _)| line_start + at)
        };
        &self.text[offset(start)..end.map_or(self.text.len(), offset)]
    }

    /// The tokens, without spaces and comments. Every string is a `SingleQuotedString` that holds its value.
    pub(super) fn tokenize(&self) -> Result<Vec<TokenWithSpan>> {
        if self.text.len() > MAX_SCRIPT_BYTES {
            return Err(limits::exceeded(format!("A script may be at most {} MiB long.", MAX_SCRIPT_BYTES >> 20)));
        }
        let raw = Tokenizer::new(&Lexer, self.text).with_unescape(false).tokenize_with_location();
        let mut tokens: Vec<TokenWithSpan> = Vec::new();
        let raw = raw.map_err(|error| match error.message.contains("multi-line comment") {
            true => SqlError::new("UNCLOSED_BRACKETED_COMMENT", "A comment that starts with /* has no */ to end it."),
            false => ParserError::from(error).into(),
        })?;
        for TokenWithSpan { token, span } in raw {
            let token = match token {
                Token::Whitespace(Whitespace::SingleLineComment { comment, .. }) => {
                    check_comment_end(&comment, span.start.line)?;
                    continue;
                }
                Token::Whitespace(_) => continue,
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
        // sqlparser would swallow a `filter` that is the alias of a call.
        for at in 0..tokens.len() {
            if is_word(&tokens[at].token, "FILTER")
                && !starts_with(&tokens[at + 1..], "( WHERE")
                && let Token::Word(word) = &mut tokens[at].token
            {
                word.keyword = Keyword::NoKeyword;
            }
        }
        Ok(tokens)
    }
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
        Some(token) => token.to_string() == part,
    })
}
