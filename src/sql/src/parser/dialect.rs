//! sqlparser's reader of tokens, with which commands and types are parsed.

use datafusion::sql::sqlparser::dialect::{Dialect, SparkSqlDialect};
use datafusion::sql::sqlparser::parser::Parser;
use datafusion::sql::sqlparser::tokenizer::{Span, Token, TokenWithSpan};

use super::tokens::is_word;

/// [`SparkSqlDialect`], with the fields of interval types.
#[derive(Debug)]
struct Spark;

impl Dialect for Spark {
    fn supports_interval_options(&self) -> bool {
        true
    }

    fn is_identifier_start(&self, ch: char) -> bool {
        SparkSqlDialect.is_identifier_start(ch)
    }

    fn is_identifier_part(&self, ch: char) -> bool {
        SparkSqlDialect.is_identifier_part(ch)
    }
}

/// A parser of `tokens`, whose end has a position for error messages.
pub(super) fn parser(mut tokens: Vec<TokenWithSpan>) -> Parser<'static> {
    let end = tokens.last().map(|last| Span::new(last.span.end, last.span.end));
    tokens.extend(end.map(|span| TokenWithSpan::new(Token::EOF, span)));
    Parser::new(&Spark).with_tokens_with_locations(tokens)
}

/// Reads the strings that come next, which together are one literal.
pub(super) fn strings(parser: &mut Parser) -> Option<String> {
    let mut joined: Option<String> = None;
    while let Token::SingleQuotedString(text) = &parser.peek_token_ref().token {
        joined.get_or_insert_default().push_str(text);
        parser.advance_token();
    }
    joined
}

/// Consumes the words of `phrase` if they all come next.
pub(super) fn eat(parser: &mut Parser, phrase: &str) -> bool {
    let found = phrase.split(' ').enumerate().all(|(at, word)| is_word(&parser.peek_nth_token_ref(at).token, word));
    if found {
        phrase.split(' ').for_each(|_| parser.advance_token());
    }
    found
}
