//! A position among the tokens of a query, and the small things that all its parts are made of.

use datafusion::sql::sqlparser::tokenizer::{Span, Token, TokenWithSpan};

use super::tokens::{is_word, starts_with};
use super::window::NamedWindows;
use super::{data_type, dialect, syntax_error};
use crate::error::{Result, SqlError};
use crate::limits::{self, MAX_DEPTH};
use crate::types::SparkType;

/// The starts of what may follow an item of a select list or a table. Few words are reserved in Spark, so each of
/// these is an alias too, where its clause cannot start.
#[rustfmt::skip]
const CLAUSES: [&str; 25] = [
    "FROM", "WHERE", "GROUP BY", "HAVING", "WINDOW", "ORDER BY", "SORT BY", "CLUSTER BY", "DISTRIBUTE BY", "LIMIT",
    "OFFSET", "UNION", "INTERSECT", "EXCEPT", "MINUS", "LATERAL", "SELECT", "FOR", "PIVOT (", "UNPIVOT (",
    "UNPIVOT INCLUDE", "UNPIVOT EXCLUDE", "TABLESAMPLE (", "WITH ROLLUP", "WITH CUBE",
];

/// The words that cannot be the alias of a table.
#[rustfmt::skip]
const RESERVED_AFTER_TABLE: [&str; 16] = [
    "ANTI", "CROSS", "EXCEPT", "FULL", "INNER", "INTERSECT", "JOIN", "LATERAL", "LEFT", "MINUS", "NATURAL", "ON",
    "RIGHT", "SEMI", "UNION", "USING",
];

/// Reads by recursive descent, and never goes back.
pub(super) struct Reader<'a> {
    pub tokens: &'a [TokenWithSpan],
    /// The index of the next token.
    pub at: usize,
    /// How deep in the plan lies what is being read.
    depth: usize,
    /// The greatest depth of what has been read of it.
    deepest: usize,
    /// The token after the latest `(a, b)`, or after any parentheses around it.
    pub row_end: usize,
    pub windows: NamedWindows,
    /// How many tokens have been read once more, for another use of a named window.
    pub repeated: usize,
}

impl<'a> Reader<'a> {
    pub fn new(tokens: &'a [TokenWithSpan]) -> Self {
        Self { tokens, at: 0, depth: 0, deepest: 0, row_end: 0, windows: NamedWindows::default(), repeated: 0 }
    }

    /// A reader of `tokens`, which lie as deep as what this one reads.
    pub fn beside<'b>(&self, tokens: &'b [TokenWithSpan]) -> Reader<'b> {
        Reader { depth: self.depth, deepest: self.depth, ..Reader::new(tokens) }
    }

    /// Reads all the tokens with `read`.
    pub fn all<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let is_letter = |token: &&TokenWithSpan| matches!(token.token, Token::Char(ch) if ch.is_alphabetic());
        if let Some(letter) = self.tokens.iter().find(is_letter) {
            let message = format!("A name with `{letter}` in it needs backticks, at {}.", place(letter.span));
            return Err(SqlError::new("INVALID_IDENTIFIER", message));
        }
        let result = read(&mut self)?;
        if self.at < self.tokens.len() { self.expected("the end of the statement") } else { Ok(result) }
    }

    /// Reads something that lies `levels` deeper in the plan. All later recursion relies on this limit.
    pub fn nested<T>(&mut self, levels: usize, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let deepest = std::mem::replace(&mut self.deepest, self.depth);
        self.deepen(levels)?;
        self.depth += levels;
        let result = read(self);
        self.depth -= levels;
        self.deepest = self.deepest.max(deepest);
        result
    }

    /// Notes that all that the innermost [`Self::nested`] has read so far goes under so many more operators.
    pub fn deepen(&mut self, levels: usize) -> Result<()> {
        self.deepest += levels;
        if self.deepest > MAX_DEPTH { Err(limits::too_deep()) } else { Ok(()) }
    }

    pub fn peek(&self, ahead: usize) -> &'a Token {
        self.tokens.get(self.at + ahead).map_or(&Token::EOF, |token| &token.token)
    }

    /// Whether the words and the punctuation of `phrase` start so many tokens ahead.
    pub fn sees_at(&self, ahead: usize, phrase: &str) -> bool {
        starts_with(self.tokens.get(self.at + ahead..).unwrap_or_default(), phrase)
    }

    pub fn sees(&self, phrase: &str) -> bool {
        self.sees_at(0, phrase)
    }

    /// Consumes `phrase` if it comes next.
    pub fn eat(&mut self, phrase: &str) -> bool {
        let found = self.sees(phrase);
        if found {
            self.at += phrase.split(' ').count();
        }
        found
    }

    /// Consumes the first of the phrases in `choices` that comes next, and gives what stands beside it.
    pub fn choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(phrase, _)| self.eat(phrase)).map(|(_, value)| *value)
    }

    pub fn expect(&mut self, phrase: &str) -> Result<()> {
        if self.eat(phrase) { Ok(()) } else { self.expected(phrase) }
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        Err(syntax_error(match (self.tokens.get(self.at), self.tokens.last()) {
            (Some(found), _) => format!("expected {what}, found {found} at {}", place(found.span)),
            (None, last) => {
                let end = last.map_or(Span::empty(), |last| Span::new(last.span.end, last.span.end));
                format!("expected {what}, found the end of the statement at {}", place(end))
            }
        }))
    }

    /// What `read` gives, if `phrase` comes before it.
    pub fn after<T>(&mut self, phrase: &str, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.eat(phrase).then(|| read(self)).transpose()
    }

    /// `item, ...`
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// `(...)`
    pub fn enclosed<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let result = read(self)?;
        self.expect(")").map(|()| result)
    }

    /// `(item, ...)`
    pub fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.enclosed(|this| this.separated(item))
    }

    /// `([item, ...])`
    pub fn list_or_none<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.eat("( )") { Ok(Vec::new()) } else { self.list(item) }
    }

    pub fn identifier(&mut self) -> Result<String> {
        let Token::Word(word) = self.peek(0) else { return self.expected("a name") };
        self.at += 1;
        Ok(word.value.clone())
    }

    /// A name where no expression can stand, so that a hyphen after it must be a mistake.
    pub fn plain_identifier(&mut self) -> Result<String> {
        let name = self.identifier()?;
        if let (Token::Minus, Token::Word(next)) = (self.peek(0), self.peek(1)) {
            return Err(SqlError::new("INVALID_IDENTIFIER", format!("The name {name}-{next} needs backticks.")));
        }
        Ok(name)
    }

    /// `a.b.c`
    pub fn name(&mut self) -> Result<Vec<String>> {
        let mut parts = vec![self.plain_identifier()?];
        while self.eat(".") {
            parts.push(self.plain_identifier()?);
        }
        Ok(parts)
    }

    /// The strings that come next, which together are one literal.
    pub fn string(&mut self) -> Result<String> {
        let mut joined: Option<String> = None;
        while let Token::SingleQuotedString(text) = self.peek(0) {
            joined.get_or_insert_default().push_str(text);
            self.at += 1;
        }
        joined.map_or_else(|| self.expected("a string"), Ok)
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        let number = if let Token::Number(digits, _) = self.peek(0) { digits.parse().ok() } else { None };
        number.map_or_else(|| self.expected("a number"), Ok).inspect(|_| self.at += 1)
    }

    pub fn data_type(&mut self) -> Result<SparkType> {
        // A type ends within a few words of its last bracket: INTERVAL DAY TO SECOND.
        let (rest, mut open) = (&self.tokens[self.at..], 0_i64);
        let length = rest.iter().skip(1).position(|token| {
            open += match token.token {
                Token::Lt | Token::LParen => 1,
                Token::Gt | Token::RParen => -1,
                Token::ShiftRight => -2,
                _ => 0,
            };
            open <= 0 || !["ARRAY", "MAP", "STRUCT"].iter().any(|word| is_word(&rest[0].token, word))
        });
        let tokens = &rest[..length.map_or(rest.len(), |length| rest.len().min(length + 8))];
        let parser = &mut dialect::parser(tokens.to_vec());
        let written = data_type::parse(parser)?;
        self.at += parser.index();
        data_type::data_type(written)
    }

    /// Whether a list's item ends just before the token that is so far ahead.
    pub fn ends_item(&self, ahead: usize) -> bool {
        matches!(self.peek(ahead), Token::Comma | Token::RParen | Token::EOF | Token::VerticalBarRightAngleBracket)
            || self.sees_at(ahead, "FROM")
    }

    /// Whether a word comes next that does not start a clause.
    pub fn sees_alias(&self) -> bool {
        matches!(self.peek(0), Token::Word(_)) && (self.ends_item(1) || !CLAUSES.iter().any(|start| self.sees(start)))
    }

    /// `[[AS] name]` after a table.
    pub fn table_alias(&mut self) -> Result<Option<String>> {
        let is_explicit = !self.ends_item(1) && self.eat("AS");
        match RESERVED_AFTER_TABLE.iter().any(|word| self.sees(word)) {
            true if is_explicit => self.expected("an alias"),
            false if is_explicit || self.sees_alias() => self.identifier().map(Some),
            _ => Ok(None),
        }
    }
}

fn place(span: Span) -> String {
    format!("line {}, column {}", span.start.line, span.start.column)
}
