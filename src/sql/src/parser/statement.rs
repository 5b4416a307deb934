//! Statements. sqlparser reads queries; `SET` is read here, and Spark's other commands in [`command`].

use datafusion::sql::sqlparser::ast;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::parser::{Parser, ParserError};
use datafusion::sql::sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan};

use super::dialect::{Spark, eat, strings};
use super::tokens::{Source, is_word, starts_with};
use super::{Converter, command};
use crate::conf::SESSION_TIME_ZONE;
use crate::datasource::format::jvm_only;
use crate::error::{Result, SqlError};
use crate::limits::MAX_DEPTH;
use crate::plan::{Plan, Statement};

/// How Spark's other statements start. The longest match names the refusal.
#[rustfmt::skip]
const OTHER_STATEMENTS: &[&str] = &[
    "ADD", "ALTER", "ALTER TABLE", "ALTER VIEW", "ANALYZE", "BEGIN", "CACHE", "CALL", "CLEAR CACHE", "COMMENT", "CREATE",
    "CREATE FUNCTION", "CREATE OR REPLACE", "CREATE OR REPLACE FUNCTION", "CREATE TEMPORARY FUNCTION",
    "CREATE TEMPORARY TABLE", "DECLARE", "DELETE", "DROP", "DROP FUNCTION", "EXECUTE IMMEDIATE", "EXPLAIN", "INSERT",
    "LIST", "LOAD DATA", "MERGE", "REFRESH FUNCTION", "SET CATALOG", "SET VAR", "SET VARIABLE", "SHOW",
    "SHOW CREATE TABLE", "SHOW FUNCTIONS", "SHOW TABLE EXTENDED", "UNCACHE", "UPDATE",
];

/// Phrases of Spark's grammar that ours lacks, with their names. They explain a query that does not parse.
const OTHER_CLAUSES: &[(&str, &str)] = &[
    ("LATERAL VIEW", "LATERAL VIEW"),
    ("PIVOT (", "PIVOT"),
    ("UNPIVOT", "UNPIVOT"),
    ("TABLESAMPLE (", "TABLESAMPLE"),
    ("GROUPING SETS", "GROUPING SETS"),
    ("WITH ROLLUP", "ROLLUP"),
    ("WITH CUBE", "CUBE"),
    ("AS OF", "time travel (AS OF)"),
    ("SELECT TRANSFORM (", "SELECT TRANSFORM"),
    (":: ARRAY <", "ARRAY after :: (use CAST)"),
    (":: MAP <", "MAP after :: (use CAST)"),
    (":: STRUCT <", "STRUCT after :: (use CAST)"),
    ("STRUCT (", "aliases inside `struct`"),
    ("STRUCT <>", "a struct with no fields"),
    ("|>", "the pipe operator |>"),
    (">> >", "the operator >>>"),
];

/// Parses the tokens of one statement, with its semicolon if it has one.
pub(super) fn parse(tokens: &[TokenWithSpan], source: &Source) -> Result<Statement> {
    let (tokens, end) = match tokens {
        [tokens @ .., last] if last.token == Token::SemiColon => (tokens, Some(last.span.start)),
        tokens => (tokens, None),
    };
    let dialect = Spark::new(tokens.len());
    refuse_variables(tokens)?;
    let parser = &mut parser(&dialect, tokens.to_vec());
    let statement = if let Some(command) = command::parse(parser, tokens)? {
        command
    } else if let Some(start) = OTHER_STATEMENTS.iter().filter(|it| starts_with(tokens, it)).max_by_key(|it| it.len()) {
        return Err(jvm_only(format!("the statement {start}")));
    } else if eat(parser, "SET TIME ZONE") {
        let zone = strings(parser).ok_or_else(|| SqlError::unsupported("SET TIME ZONE with anything but a string"))?;
        Statement::Set { key: SESSION_TIME_ZONE.key().to_owned(), value: Some(zone) }
    } else if eat(parser, "SET") {
        return set(remainder(tokens, end, source));
    } else if eat(parser, "RESET") {
        return Ok(Statement::Reset { key: (tokens.len() > 1).then(|| setting(remainder(tokens, end, source))) });
    } else {
        return query(tokens).map(Statement::Query);
    };
    expect_end(parser)?;
    Ok(statement)
}

/// A parser of `tokens`, whose end has a position for error messages.
pub(super) fn parser<'a>(dialect: &'a Spark, mut tokens: Vec<TokenWithSpan>) -> Parser<'a> {
    let end = tokens.last().map(|last| Span::new(last.span.end, last.span.end));
    tokens.extend(end.map(|span| TokenWithSpan::new(Token::EOF, span)));
    Parser::new(dialect).with_recursion_limit(2 * MAX_DEPTH).with_tokens_with_locations(tokens)
}

pub(super) fn expect_end(parser: &Parser) -> Result<(), ParserError> {
    match parser.peek_token_ref() {
        next if next.token == Token::EOF => Ok(()),
        next => parser.expected_ref("the end of the statement", next),
    }
}

/// Spark replaces `${name}` before it parses, even inside strings, so keeping it as text would give another answer.
fn refuse_variables(tokens: &[TokenWithSpan]) -> Result<()> {
    let has_variable = |text: &str| {
        let names = text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        names.into_iter().any(|name| !name.is_empty() && !name.contains(char::is_whitespace))
    };
    let found = tokens.iter().enumerate().any(|(at, token)| match &token.token {
        Token::SingleQuotedString(text) => has_variable(text),
        Token::Word(word) => has_variable(&word.value),
        Token::Placeholder(_) => starts_with(&tokens[at..], "$ {"),
        _ => false,
    });
    super::refuse(&[(found, "variable substitution (${...})")])
}

/// The text of a statement after its first word, less any comment that stands apart at its end.
fn remainder<'a>(tokens: &[TokenWithSpan], end: Option<Location>, source: &Source<'a>) -> &'a str {
    let (start, last) = (tokens[0].span.end, tokens[tokens.len() - 1].span.end);
    // The end of `a--b` is a comment only to the tokenizer.
    let attached = source.slice(last, end).split(char::is_whitespace).next().unwrap_or_default();
    &source.slice(start, end)[..source.slice(start, Some(last)).len() + attached.len()]
}

/// Parses what follows `SET`. The value is the rest of the statement, as it stands.
fn set(text: &str) -> Result<Statement> {
    if matches!(text.trim(), "" | "-v") {
        return Err(SqlError::unsupported("listing all settings with SET"));
    }
    let (key, value) = text.split_once('=').map_or((text, None), |(key, value)| (key, Some(value)));
    let is_key = |key: &str| key.starts_with('`') || key.chars().all(|ch| ch.is_alphanumeric() || "_.:".contains(ch));
    if key.trim().is_empty() || !is_key(key.trim()) {
        let message = "Expected `SET key` or `SET key=value`. Quote a key that has special characters with backticks.";
        return Err(SqlError::new("INVALID_SET_SYNTAX", message));
    }
    Ok(Statement::Set { key: setting(key), value: value.map(setting) })
}

fn setting(text: &str) -> String {
    let text = text.trim();
    text.strip_prefix('`').and_then(|text| text.strip_suffix('`')).unwrap_or(text).to_owned()
}

/// Parses all that `parser` has left of `tokens` as a query.
pub(super) fn rest_as_query(parser: &mut Parser, tokens: &[TokenWithSpan]) -> Result<Plan> {
    let rest = match tokens.get(parser.index()..) {
        None | Some([]) => return Ok(parser.expected_ref("a query", parser.peek_token_ref())?),
        Some(rest) => rest,
    };
    rest.iter().for_each(|_| parser.advance_token());
    query(rest)
}

pub(super) fn query(tokens: &[TokenWithSpan]) -> Result<Plan> {
    let place = |token: &TokenWithSpan| format!("line {}, column {}", token.span.start.line, token.span.start.column);
    if let Some(letter) = tokens.iter().find(|token| matches!(token.token, Token::Char(ch) if ch.is_alphabetic())) {
        let message = format!("A name with `{letter}` in it needs backticks, at {}.", place(letter));
        return Err(SqlError::new("INVALID_IDENTIFIER", message));
    }
    let tokens = spell_out_tables(tokens)?;
    match parse_query(&tokens) {
        Ok(query) => Converter::default().query(query).map_err(|error| match error {
            SqlError::Spark { class, message } if class == "PARSE_SYNTAX_ERROR" => {
                SqlError::new(class, format!("{message} The query starts at {}.", place(&tokens[0])))
            }
            other => other,
        }),
        Err(ParserError::RecursionLimitExceeded) => Err(ParserError::RecursionLimitExceeded.into()),
        Err(error) => {
            let found = |phrase| (0..tokens.len()).any(|at| starts_with(&tokens[at..], phrase));
            match OTHER_CLAUSES.iter().find(|(phrase, _)| found(phrase)) {
                Some((_, name)) => Err(SqlError::unsupported(*name)),
                None => Err(innermost_error(&tokens).unwrap_or(error).into()),
            }
        }
    }
}

fn parse_query(tokens: &[TokenWithSpan]) -> Result<ast::Query, ParserError> {
    let dialect = Spark::new(tokens.len());
    let mut parser = parser(&dialect, tokens.to_vec());
    let query = parser.parse_query()?;
    expect_end(&parser).map(|()| *query)
}

/// The error of the first subquery that does not parse. sqlparser would try to read it as something else, and
/// report where that failed.
fn innermost_error(tokens: &[TokenWithSpan]) -> Option<ParserError> {
    let mut open = Vec::new();
    tokens.iter().enumerate().find_map(|(at, token)| match token.token {
        Token::LParen => {
            open.push(at);
            None
        }
        Token::RParen => {
            let group = &tokens[open.pop()?..=at];
            let is_query = starts_with(group, "( SELECT") || starts_with(group, "( WITH");
            (is_query && open.len() < MAX_DEPTH).then(|| parse_query(group).err())?
        }
        _ => None,
    })
}

/// Rewrites the short forms that sqlparser lacks: `TABLE t` and `VALUES ... AS t` as queries become
/// `SELECT * FROM ...`, and the rows of `VALUES 1, 2` get parentheses.
fn spell_out_tables(tokens: &[TokenWithSpan]) -> Result<Vec<TokenWithSpan>> {
    let dialect = Spark::new(tokens.len());
    let mut parser = parser(&dialect, tokens.to_vec());
    // Each entry is the index of a token and what to put before it.
    let mut insertions = Vec::new();
    for at in 0..tokens.len() {
        let is_values = is_word(&tokens[at].token, "VALUES") && starts_row(&tokens[at + 1..]);
        let is_table = is_word(&tokens[at].token, "TABLE")
            && matches!(tokens.get(at + 1), Some(TokenWithSpan { token: Token::Word(name), .. }) if name.keyword == Keyword::NoKeyword);
        if !is_values && !is_table {
            continue;
        }
        let before = ["(", ")", "UNION", "INTERSECT", "EXCEPT", "MINUS", "ALL", "DISTINCT"];
        if at == 0 || before.iter().any(|word| starts_with(&tokens[at - 1..], word)) {
            let select = [Token::make_keyword("SELECT"), Token::Mul, Token::make_keyword("FROM")];
            insertions.extend(select.map(|token| (at, Some(token))));
            if is_table {
                insertions.push((at, None));
            }
        }
        if is_values && parser.index() <= at {
            (parser.index()..=at).for_each(|_| parser.advance_token());
            let mut row = |parser: &mut Parser| {
                let start = parser.index();
                if !matches!(parser.parse_expr()?, ast::Expr::Nested(_) | ast::Expr::Tuple(_)) {
                    insertions.extend([(start, Some(Token::LParen)), (parser.index(), Some(Token::RParen))]);
                }
                Ok(())
            };
            // A mistake in the rows is reported when the whole query is parsed.
            parser.maybe_parse(|parser| parser.parse_comma_separated(&mut row))?;
        }
    }
    insertions.sort_by_key(|(at, _)| *at);
    let mut insertions = insertions.into_iter().peekable();
    let mut spelled = Vec::with_capacity(tokens.len() + insertions.len());
    for at in 0..=tokens.len() {
        let mut kept = tokens.get(at);
        let span = kept.or(tokens.last()).map_or(Span::empty(), |token| token.span);
        while let Some((_, insertion)) = insertions.next_if(|(before, _)| *before == at) {
            match insertion {
                Some(token) => spelled.push(TokenWithSpan::new(token, span)),
                None => kept = None,
            }
        }
        spelled.extend(kept.cloned());
    }
    Ok(spelled)
}

/// Whether `tokens`, which follow the word `values`, start a row and do not go on from a column of that name.
fn starts_row(tokens: &[TokenWithSpan]) -> bool {
    use Keyword::{CASE, FALSE, INTERVAL, NULL, NoKeyword, TRUE};
    let token = |at: usize| tokens.get(at).map_or(&Token::EOF, |token| &token.token);
    match (token(0), token(1)) {
        (Token::LParen | Token::Number(..) | Token::SingleQuotedString(_) | Token::HexStringLiteral(_), _) => true,
        (Token::Minus, Token::Number(..)) => true,
        (Token::Word(word), Token::LParen | Token::SingleQuotedString(_)) if word.keyword == NoKeyword => true,
        (Token::Word(word), _) => matches!(word.keyword, NULL | TRUE | FALSE | CASE | INTERVAL),
        _ => false,
    }
}
