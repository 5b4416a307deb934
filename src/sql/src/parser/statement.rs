//! Statements. `SET` is read here, and Spark's other commands in [`command`].

use datafusion::common::ScalarValue;
use datafusion::sql::sqlparser::parser::{Parser, ParserError};
use datafusion::sql::sqlparser::tokenizer::{Location, Token, TokenWithSpan};

use super::command;
use super::dialect::{eat, parser};
use super::reader::Reader;
use super::substitution::with_identifiers;
use super::tokens::{Source, starts_with};
use crate::conf::SESSION_TIME_ZONE;
use crate::datasource::format::jvm_only;
use crate::error::{Result, SqlError};
use crate::functions::literal;
use crate::plan::{Expr, Literal, Plan, Show, Statement};

/// How Spark's other statements start. The longest match names the refusal.
#[rustfmt::skip]
const OTHER_STATEMENTS: &[&str] = &[
    "ADD", "ALTER", "ALTER TABLE", "ALTER VIEW", "ANALYZE", "BEGIN", "CALL", "COMMENT", "CREATE", "CREATE FUNCTION",
    "CREATE OR REPLACE", "CREATE OR REPLACE FUNCTION", "CREATE TEMPORARY TABLE", "DELETE", "DROP", "DROP FUNCTION",
    "EXECUTE IMMEDIATE", "INSERT", "LIST", "LOAD DATA", "MERGE", "REFRESH FUNCTION", "SET CATALOG", "SHOW",
    "SHOW CREATE TABLE", "SHOW TABLE EXTENDED", "UPDATE",
];

/// Parses the tokens of one statement, with its semicolon if it has one.
pub(super) fn parse(tokens: &[TokenWithSpan], source: &Source) -> Result<Statement> {
    let (tokens, end) = match tokens {
        [tokens @ .., last] if last.token == Token::SemiColon => (tokens, Some(last.span.start)),
        tokens => (tokens, None),
    };
    let (written, tokens) = (tokens, &with_identifiers(tokens)?[..]);
    let mut reader = Reader::new(tokens);
    if let Some(definition) = reader.definition()? {
        return reader.all(|_| Ok(Statement::Define(definition)));
    } else if reader.eat("EXPLAIN") {
        return reader.all(explain);
    } else if reader.eat("SET TIME ZONE") {
        return reader.all(time_zone);
    }
    let parser = &mut parser(tokens.to_vec());
    let statement = if let Some(command) = command::parse(parser, tokens)? {
        command
    } else if let Some(start) = OTHER_STATEMENTS.iter().filter(|it| starts_with(tokens, it)).max_by_key(|it| it.len()) {
        return Err(jvm_only(format!("the statement {start}")));
    } else if eat(parser, "SET") {
        return set(remainder(written, end, source));
    } else if eat(parser, "RESET") {
        return Ok(Statement::Reset { key: (tokens.len() > 1).then(|| setting(remainder(written, end, source))) });
    } else {
        return query(tokens).map(Statement::Query);
    };
    expect_end(parser)?;
    Ok(statement)
}

/// What follows `EXPLAIN`.
fn explain(reader: &mut Reader) -> Result<Statement> {
    let modes = [("EXTENDED", true), ("COST", true), ("FORMATTED", false), ("CODEGEN", false)];
    let is_extended = reader.choice(&modes).unwrap_or_default();
    if !reader.starts_query(0) && !reader.sees("(") && !reader.ends_item(0) {
        return Err(SqlError::unsupported("EXPLAIN of anything but a query"));
    }
    Ok(Statement::Show(Show::Explain { query: Box::new(reader.query()?), is_extended }))
}

/// What follows `SET TIME ZONE`.
fn time_zone(reader: &mut Reader) -> Result<Statement> {
    let set = |zone: String| Ok(Statement::Set { key: SESSION_TIME_ZONE.key().to_owned(), value: Some(zone) });
    if reader.eat("LOCAL") {
        return set(SESSION_TIME_ZONE.default_text().unwrap_or_default().to_owned());
    }
    let offset = match reader.primary()? {
        Expr::Literal(Literal::String(zone)) => return set(zone),
        Expr::Literal(Literal::Interval(parts)) => literal::interval(&parts)?.constant()?,
        Expr::Literal(Literal::IntervalRange { text, from, to }) => {
            literal::interval_range(&text, from, to)?.constant()?
        }
        _ => None,
    };
    match offset {
        Some(ScalarValue::DurationMicrosecond(Some(micros)))
            if micros % 1_000_000 == 0 && micros.unsigned_abs() <= 18 * 3_600_000_000 =>
        {
            let (sign, seconds) = (if micros < 0 { '-' } else { '+' }, micros.abs() / 1_000_000);
            let zone = format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
            set(if micros == 0 { "Z" } else { zone.strip_suffix(":00").unwrap_or(&zone) }.to_owned())
        }
        _ => Err(SqlError::new(
            "INVALID_INTERVAL_FORMAT.TIMEZONE_INTERVAL_OUT_OF_RANGE",
            "A time zone is a string, LOCAL, or an interval of whole seconds up to 18 hours.",
        )),
    }
}

pub(super) fn expect_end(parser: &Parser) -> Result<(), ParserError> {
    match parser.peek_token_ref() {
        next if next.token == Token::EOF => Ok(()),
        next => parser.expected_ref("the end of the statement", next),
    }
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
    match text.trim() {
        "" => return Ok(Statement::Show(Show::Settings)),
        "-v" => return Err(SqlError::unsupported("SET -v")),
        _ => {}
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
    Reader::new(tokens).all(Reader::query)
}
