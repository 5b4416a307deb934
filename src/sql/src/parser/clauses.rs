//! The parts that several commands share.

use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::parser::Parser;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan};

use super::dialect::{eat, strings};
use super::reader::Reader;
use super::{identifier, multipart_name, syntax_error};
use crate::datasource::format::jvm_only;
use crate::error::{Result, SqlError};
use crate::plan::{Expr, Name, PartitionSpec, Properties};

pub(super) fn name(parser: &mut Parser) -> Result<Name> {
    multipart_name(parser.parse_object_name(false)?)
}

pub(super) fn simple_name(parser: &mut Parser) -> Result<String> {
    identifier(parser.parse_identifier()?)
}

pub(super) fn string(parser: &mut Parser) -> Result<String> {
    Ok(strings(parser).map_or_else(|| parser.expected_ref("a string", parser.peek_token_ref()), Ok)?)
}

/// An expression, which ends before the next comma outside its own parentheses at the latest.
pub(super) fn expression(parser: &mut Parser) -> Result<Expr> {
    let mut open = 0;
    let is_inside = |token: &&TokenWithSpan| {
        open += i64::from(token.token == Token::LParen) - i64::from(token.token == Token::RParen);
        token.token != Token::EOF && (open > 0 || (open == 0 && token.token != Token::Comma))
    };
    let tokens: Vec<_> = (parser.index()..).map(|at| parser.token_at(at)).take_while(is_inside).cloned().collect();
    let mut reader = Reader::new(&tokens);
    let expr = reader.expr()?;
    (0..reader.at).for_each(|_| parser.advance_token());
    Ok(expr)
}

pub(super) fn if_not_exists(parser: &mut Parser) -> bool {
    eat(parser, "IF NOT EXISTS")
}

/// `(item, ...)`
pub(super) fn list<T>(parser: &mut Parser, mut item: impl FnMut(&mut Parser) -> Result<T>) -> Result<Vec<T>> {
    parser.expect_token(&Token::LParen)?;
    let mut items = vec![item(parser)?];
    while parser.consume_token(&Token::Comma) {
        items.push(item(parser)?);
    }
    parser.expect_token(&Token::RParen)?;
    Ok(items)
}

/// If `keywords` come next, parses the rest of their clause into `slot`, and says so.
pub(super) fn clause<T>(
    parser: &mut Parser,
    keywords: &str,
    slot: &mut Option<T>,
    parse: impl FnOnce(&mut Parser) -> Result<T>,
) -> Result<bool> {
    let found = eat(parser, keywords);
    if found && slot.replace(parse(parser)?).is_some() {
        return Err(SqlError::new("DUPLICATE_CLAUSES", format!("Found duplicate clauses: {keywords}.")));
    }
    Ok(found)
}

/// `(key [=] value, ...)`
pub(super) fn properties(parser: &mut Parser) -> Result<Properties> {
    list(parser, |parser| {
        let key = parser.parse_object_name(false)?;
        let key = key.0.iter().filter_map(|part| Some(part.as_ident()?.value.as_str())).collect::<Vec<_>>().join(".");
        let _ = parser.consume_token(&Token::Eq);
        if let Some(text) = strings(parser) {
            return Ok((key, text));
        }
        let sign = if parser.consume_token(&Token::Minus) { "-" } else { "" };
        match parser.next_token() {
            TokenWithSpan { token: Token::Number(digits, _), .. } => Ok((key, format!("{sign}{digits}"))),
            TokenWithSpan { token: Token::Word(word), .. }
                if sign.is_empty() && matches!(word.keyword, Keyword::TRUE | Keyword::FALSE) =>
            {
                Ok((key, word.value.to_ascii_lowercase()))
            }
            other => Ok(parser.expected("a string, a number or a boolean", other)?),
        }
    })
}

/// Adds `path`, from a clause of its own, to `options`.
pub(super) fn with_path(mut options: Properties, path: Option<String>) -> Result<Properties> {
    if path.is_some() && options.iter().any(|(key, _)| key.eq_ignore_ascii_case("path")) {
        return Err(not_allowed("a path both in OPTIONS and outside them"));
    }
    options.extend(path.map(|path| ("path".to_owned(), path)));
    Ok(options)
}

/// `[PARTITION (column [= constant], ...)]`
pub(super) fn partition_spec(parser: &mut Parser) -> Result<PartitionSpec> {
    if !eat(parser, "PARTITION") {
        return Ok(PartitionSpec::new());
    }
    list(parser, |parser| {
        let column = simple_name(parser)?;
        if !parser.consume_token(&Token::Eq) {
            return Ok((column, None));
        }
        match expression(parser)? {
            value @ Expr::Literal(_) => Ok((column, Some(value))),
            _ => Err(syntax_error(format!("the value of the partition column `{column}` must be a literal"))),
        }
    })
}

/// Refuses the first of these phrases that comes next, by the name beside it.
pub(super) fn refuse_next(parser: &mut Parser, phrases: &[(&str, &str)]) -> Result<()> {
    phrases.iter().find(|(phrase, _)| eat(parser, phrase)).map_or(Ok(()), |(_, name)| Err(jvm_only(name)))
}

pub(super) fn not_allowed(what: &str) -> SqlError {
    SqlError::new("_LEGACY_ERROR_TEMP_0035", format!("Operation not allowed: {what}."))
}
