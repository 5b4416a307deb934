//! SQL text to the unresolved plan.
//!
//! sqlparser's tokenizer splits the text, and `tokens` applies Spark's lexical rules to that. Queries are read by
//! recursive descent (`reader`), straight into the plan: sqlparser's tree lacks much of Spark's grammar, and its
//! backtracking can take exponential time. Commands and types are read with its parser's helpers (`dialect`).

mod clauses;
mod command;
mod create;
mod data_type;
mod dialect;
mod expr;
mod fragment;
mod function;
mod grouping;
mod hint;
mod insert;
mod pipe;
mod pivot;
mod primary;
mod query;
mod reader;
mod relation;
mod routine;
mod statement;
mod substitution;
mod tokens;
mod window;

use std::borrow::Cow;
use std::fmt::Display;

use datafusion::sql::sqlparser::ast;
use datafusion::sql::sqlparser::parser::ParserError;
use datafusion::sql::sqlparser::tokenizer::{Location, Token};
use firesteel_conf::SparkConf;

use crate::error::{Result, SqlError};
use crate::limits;
use crate::plan::Statement;
pub use fragment::{
    bind_parameters, parse_column_name, parse_expression, parse_expression_under, parse_name, parse_schema, parse_type,
};
use tokens::Source;

/// Parses statements that are separated by semicolons. Empty ones are skipped. Each is read under the settings that
/// `initial` and the `SET` statements before it give.
pub fn parse_script(text: &str, initial: &SparkConf) -> Result<Vec<Statement>> {
    Ok(parse_script_with_texts(text, initial)?.into_iter().map(|(_, statement)| statement).collect())
}

/// The same, and each statement's text as it was written.
pub fn parse_script_with_texts(text: &str, initial: &SparkConf) -> Result<Vec<(String, Statement)>> {
    let source = Source::new(text.strip_prefix('\u{feff}').unwrap_or(text));
    let (tokens, mut conf, mut statements) = (source.tokenize_under(initial)?, Cow::Borrowed(initial), Vec::new());
    let mut start = Location::new(1, 1);
    for tokens in tokens.split_inclusive(|token| token.token == Token::SemiColon) {
        let end = tokens.last().filter(|last| last.token == Token::SemiColon).map(|last| last.span);
        let written = source.slice(start, end.map(|span| span.start));
        start = end.map_or(start, |span| span.end);
        if tokens[0].token == Token::SemiColon {
            continue;
        }
        let text = substitution::with_settings(written, &conf)?;
        let statement = limits::with_deep_stack(0, || {
            if text == written && tokens::Quoting::new(&conf)? == tokens::Quoting::new(initial)? {
                return statement::parse(tokens, &source);
            }
            let source = Source::new(&text);
            statement::parse(&source.tokenize_under(&conf)?, &source)
        })?;
        match &statement {
            Statement::Set { key, value: Some(value) } => conf.to_mut().extend([(key, value)]),
            Statement::Reset { key: None } => conf = Cow::Borrowed(initial),
            Statement::Reset { key: Some(key) } => {
                conf.to_mut().remove(key);
                conf.to_mut().extend(initial.get_raw(key).map(|value| (key, value)));
            }
            _ => {}
        }
        statements.push((written.to_owned(), statement));
    }
    Ok(statements)
}

/// Whether more must follow `text`: it ends within a string or a comment, or its last statement has no semicolon.
pub fn is_unfinished(text: &str) -> bool {
    match Source::new(text).tokenize() {
        Ok(tokens) => tokens.last().is_some_and(|last| last.token != Token::SemiColon),
        Err(error) => ["UNCLOSED", "Unterminated", "close delimiter"].iter().any(|it| error.to_string().contains(it)),
    }
}

/// Parses exactly one statement, which may end in a semicolon, under the default settings.
pub fn parse_statement(text: &str) -> Result<Statement> {
    parse_statement_under(text, &SparkConf::new())
}

/// The same under the settings in `conf`.
pub fn parse_statement_under(text: &str, conf: &SparkConf) -> Result<Statement> {
    let mut statements = parse_script(text, conf)?;
    match (statements.pop(), statements.len()) {
        (Some(statement), 0) => Ok(statement),
        (Some(_), others) => Err(syntax_error(format!("expected one statement, found {}", others + 1))),
        (None, _) => Err(SqlError::new("PARSE_EMPTY_STATEMENT", "Syntax error, unexpected empty statement.")),
    }
}

fn syntax_error(detail: impl Display) -> SqlError {
    SqlError::new("PARSE_SYNTAX_ERROR", format!("Syntax error: {detail}."))
}

fn identifier(ident: ast::Ident) -> Result<String> {
    match ident.quote_style {
        None | Some('`') => Ok(ident.value),
        Some(_) => Err(syntax_error(format!("'{}' is a string; a name is quoted with backticks", ident.value))),
    }
}

fn multipart_name(name: ast::ObjectName) -> Result<Vec<String>> {
    let part = |part| match part {
        ast::ObjectNamePart::Identifier(ident) => identifier(ident),
        ast::ObjectNamePart::Function(function) => Err(syntax_error(format!("{function} is not a name"))),
    };
    name.0.into_iter().map(part).collect()
}

impl From<ParserError> for SqlError {
    fn from(error: ParserError) -> Self {
        match error {
            ParserError::TokenizerError(message) | ParserError::ParserError(message) => {
                let message = message.replacen("Expected:", "expected", 1).replacen(", found:", ", found", 1);
                let message = message.replacen("found EOF", "found the end of the statement", 1);
                syntax_error(message.replace("at Line:", "at line").replace(", Column:", ", column"))
            }
            ParserError::RecursionLimitExceeded => limits::too_deep(),
        }
    }
}
