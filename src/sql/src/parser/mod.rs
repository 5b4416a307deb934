//! SQL text to the unresolved plan.
//!
//! sqlparser reads the union of many dialects, so three layers hold it to Spark's: `tokens` gives it Spark's
//! literals and keywords, `dialect` Spark's precedence and special forms, and the converters (`query`, `relation`,
//! `expr`, `function`) take its tree apart field by field, so that no clause is dropped unseen.

mod clauses;
mod command;
mod create;
mod data_type;
mod dialect;
mod expr;
mod fragment;
mod function;
mod insert;
mod query;
mod relation;
mod statement;
mod tokens;

use std::fmt::Display;

use datafusion::sql::sqlparser::ast;
use datafusion::sql::sqlparser::parser::ParserError;
use datafusion::sql::sqlparser::tokenizer::Token;

use crate::error::{Result, SqlError};
use crate::limits::{self, MAX_DEPTH};
use crate::plan::{Statement, Window};
pub use fragment::{bind_parameters, parse_column_name, parse_expression, parse_name, parse_schema, parse_type};
use tokens::Source;

/// Parses statements that are separated by semicolons. Empty ones are skipped.
pub fn parse_script(text: &str) -> Result<Vec<Statement>> {
    let source = Source::new(text.strip_prefix('\u{feff}').unwrap_or(text));
    let tokens = source.tokenize()?;
    // sqlparser builds a chain of operators as a tree as deep as the chain is long, and drops it recursively.
    limits::with_deep_stack(tokens.len() * 256, || {
        let statements = tokens.split_inclusive(|token| token.token == Token::SemiColon);
        statements
            .filter(|tokens| tokens[0].token != Token::SemiColon)
            .map(|it| statement::parse(it, &source))
            .collect()
    })
}

/// Parses exactly one statement, which may end in a semicolon.
pub fn parse_statement(text: &str) -> Result<Statement> {
    let mut statements = parse_script(text)?;
    match (statements.pop(), statements.len()) {
        (Some(statement), 0) => Ok(statement),
        (Some(_), others) => Err(syntax_error(format!("expected one statement, found {}", others + 1))),
        (None, _) => Err(SqlError::new("PARSE_EMPTY_STATEMENT", "Syntax error, unexpected empty statement.")),
    }
}

/// Turns sqlparser's tree into the unresolved plan.
#[derive(Default)]
struct Converter {
    depth: usize,
    /// The `WINDOW` clause of the `SELECT` being converted.
    windows: Vec<(String, Window)>,
}

impl Converter {
    /// Runs `convert` for something that lies `levels` deeper in the plan. All later recursion relies on this limit.
    fn nested<T>(&mut self, levels: usize, convert: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth + levels > MAX_DEPTH {
            return Err(limits::too_deep());
        }
        self.depth += levels;
        let result = convert(self);
        self.depth -= levels;
        result
    }
}

fn syntax_error(detail: impl Display) -> SqlError {
    SqlError::new("PARSE_SYNTAX_ERROR", format!("Syntax error: {detail}."))
}

/// The error for syntax that sqlparser knows from another dialect.
fn foreign(what: impl Display) -> SqlError {
    syntax_error(format!("{what} is not Spark SQL"))
}

/// Fails on the first of these clauses of other dialects that is present.
fn reject_foreign(clauses: &[(bool, &str)]) -> Result<()> {
    clauses.iter().find(|(present, _)| *present).map_or(Ok(()), |(_, name)| Err(foreign(name)))
}

/// Fails on the first of these clauses of Spark's that is present.
fn refuse(clauses: &[(bool, &str)]) -> Result<()> {
    clauses.iter().find(|(present, _)| *present).map_or(Ok(()), |(_, name)| Err(SqlError::unsupported(*name)))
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
        ast::ObjectNamePart::Function(function) => Err(foreign(function)),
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
