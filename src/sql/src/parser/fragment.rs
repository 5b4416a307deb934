//! Pieces of SQL, as the DataFrame API takes them: an expression, a name, a type or a schema. Also parameters.

use std::collections::HashMap;

use datafusion::sql::sqlparser::ast;
use datafusion::sql::sqlparser::parser::{Parser, ParserError};
use datafusion::sql::sqlparser::tokenizer::{Location, Token, TokenWithSpan};
use firesteel_conf::SparkConf;

use super::dialect::parser;
use super::reader::Reader;
use super::statement::expect_end;
use super::substitution::{with_identifiers, with_settings};
use super::tokens::Source;
use super::{data_type, multipart_name};
use crate::error::{Result, SqlError};
use crate::limits;
use crate::plan::Expr;
use crate::types::{Details, SparkType};

/// Reads all of `text` with `read`, and hands what that gives to `convert`.
fn parse<A, T>(
    text: &str,
    read: impl FnOnce(&mut Parser) -> Result<A, ParserError>,
    convert: impl FnOnce(A) -> Result<T>,
) -> Result<T> {
    let tokens = Source::new(text).tokenize()?;
    limits::with_deep_stack(0, || {
        let parser = &mut parser(tokens);
        let tree = read(parser)?;
        expect_end(parser)?;
        convert(tree)
    })
}

/// Parses an expression, which may be a `*` or have an alias, under the default settings.
pub fn parse_expression(text: &str) -> Result<Expr> {
    parse_expression_under(text, &SparkConf::new())
}

/// The same under the settings in `conf`.
pub fn parse_expression_under(text: &str, conf: &SparkConf) -> Result<Expr> {
    let tokens = with_identifiers(&Source::new(&with_settings(text, conf)?).tokenize_under(conf)?)?;
    limits::with_deep_stack(0, || Reader::new(&tokens).all(Reader::aliased_expr))
}

/// Parses the name of a table, such as ``db.`my table` ``.
pub fn parse_name(text: &str) -> Result<Vec<String>> {
    parse(text, |parser| parser.parse_object_name(false), multipart_name)
}

fn with_details(parsed: ast::DataType) -> Result<(SparkType, Details)> {
    let details = data_type::details(&parsed);
    Ok((data_type::data_type(parsed)?, details))
}

/// Parses a type, such as `array<int>`.
pub fn parse_type(text: &str) -> Result<(SparkType, Details)> {
    parse(text, data_type::parse, with_details)
}

/// Parses a list of columns, such as `a INT NOT NULL, b STRING`, as a struct, or else a type.
pub fn parse_schema(text: &str) -> Result<(SparkType, Details)> {
    parse(text, data_type::parse_columns, with_details).or_else(|error| parse_type(text).map_err(|_| error))
}

/// Splits the name in `col("a.b")` at its dots. Unlike in SQL, only a part with a dot or a backtick needs quotes.
pub fn parse_column_name(text: &str) -> Result<Vec<String>> {
    let invalid = || {
        let message = format!("Syntax error in the column name {text}. Backticks must enclose a whole part, in pairs.");
        SqlError::new("INVALID_ATTRIBUTE_NAME_SYNTAX", message)
    };
    let (mut parts, mut chars) = (Vec::new(), text.chars().peekable());
    loop {
        let mut part = String::new();
        if chars.next_if_eq(&'`').is_some() {
            loop {
                match chars.next().ok_or_else(invalid)? {
                    '`' if chars.next_if_eq(&'`').is_none() => break,
                    ch => part.push(ch),
                }
            }
        } else {
            part.extend(std::iter::from_fn(|| chars.next_if(|ch| !matches!(ch, '.' | '`'))));
            if part.is_empty() && !text.is_empty() {
                return Err(invalid());
            }
        }
        parts.push(part);
        match chars.next() {
            None => return Ok(parts),
            Some('.') => {}
            Some(_) => return Err(invalid()),
        }
    }
}

/// `text` with each `:name` and each `?` replaced by its value, which is SQL text. One with no value stays.
pub fn bind_parameters(text: &str, named: &HashMap<String, String>, positional: &[String]) -> Result<String> {
    let source = Source::new(text);
    let tokens = source.tokenize()?;
    let (mut bound, mut positional) = (String::new(), positional.iter());
    let mut copied = Location::new(1, 1);
    for (index, TokenWithSpan { token, span }) in tokens.iter().enumerate() {
        // A colon right after a name is that of a field's type, as in `STRUCT<a:int>`.
        let follows_name = || {
            index > 0
                && matches!(&tokens[index - 1], before if before.span.end == span.start && matches!(before.token, Token::Word(_)))
        };
        let value = match (token, tokens.get(index + 1)) {
            (Token::Placeholder(mark), _) if mark == "?" => positional.next().map(|value| (value, span.end)),
            (Token::Colon, Some(next)) if next.span.start == span.end && !follows_name() => match &next.token {
                Token::Word(word) => named.get(&word.value).map(|value| (value, next.span.end)),
                _ => None,
            },
            _ => None,
        };
        if let Some((value, end)) = value {
            bound.extend([source.slice(copied, Some(span.start)), " ", value, " "]);
            copied = end;
        }
    }
    Ok(bound + source.slice(copied, None))
}
