//! Spark's expression grammar, where sqlparser's Spark dialect departs from it.

use std::cell::Cell;

use datafusion::sql::sqlparser::ast::{self, CastKind, DateTimeField, Expr, Ident, UnaryOperator, Value};
use datafusion::sql::sqlparser::dialect::{Dialect, Precedence, SparkSqlDialect};
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::parser::{Parser, ParserError};
use datafusion::sql::sqlparser::tokenizer::{Token, Word};

use super::tokens::is_word;
use crate::limits::MAX_DEPTH;

type Parsed<T = Expr> = Result<T, ParserError>;

// Spark's precedence, from loosest to tightest. AND, OR and NOT keep sqlparser's values, which are lower.
const PREDICATE: u8 = 17;
const COMPARISON: u8 = 20;
const SHIFT: u8 = 25;
const ADDITION: u8 = 30;
const UNARY: u8 = 45;

const INTERVAL_UNITS: [&str; 10] =
    ["year", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond", "nanosecond"];

/// [`SparkSqlDialect`], corrected.
#[derive(Debug)]
pub(super) struct Spark {
    /// How many more operands may be read. sqlparser backtracks, which nesting can make exponential.
    fuel: Cell<usize>,
}

impl Spark {
    /// The dialect for one statement of so many tokens.
    pub(super) fn new(tokens: usize) -> Self {
        Self { fuel: Cell::new(1024 + tokens * 16) }
    }
}

macro_rules! supports {
    ($($feature:ident),*) => { $(fn $feature(&self) -> bool { true })* };
}

impl Dialect for Spark {
    supports!(
        supports_bitwise_shift_operators,
        supports_cross_join_constraint,
        supports_cte_without_as,
        supports_filter_during_aggregation,
        supports_from_first_select,
        supports_interval_options,
        supports_parens_around_table_factor,
        supports_select_item_multi_column_alias,
        supports_select_wildcard_except,
        supports_values_as_table_factor,
        supports_window_clause_named_window_reference,
        supports_window_function_null_treatment_arg
    );

    fn is_identifier_start(&self, ch: char) -> bool {
        SparkSqlDialect.is_identifier_start(ch)
    }

    fn is_identifier_part(&self, ch: char) -> bool {
        SparkSqlDialect.is_identifier_part(ch)
    }

    fn prec_value(&self, precedence: Precedence) -> u8 {
        match precedence {
            Precedence::Between | Precedence::Like | Precedence::Is => PREDICATE,
            Precedence::Eq => COMPARISON,
            other => SparkSqlDialect.prec_value(other),
        }
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Parsed<u8>> {
        match parser.peek_token_ref().token {
            Token::StringConcat => Some(Ok(ADDITION)),
            Token::ShiftLeft | Token::ShiftRight => Some(Ok(SHIFT)),
            _ if is_word(&parser.peek_token_ref().token, "NOT") && peek_word(parser, 1, "NULL") => Some(Ok(0)),
            _ => None,
        }
    }

    fn parse_infix(&self, parser: &mut Parser, left: &Expr, precedence: u8) -> Option<Parsed> {
        let negated = peek_word(parser, 0, "NOT");
        // sqlparser would take `IN ((SELECT 1), 2)` for one subquery.
        let is_list = peek_word(parser, negated.into(), "IN")
            && after_inner_group(parser, usize::from(negated) + 1)
                .is_some_and(|next| *next != Token::RParen && !continues_query(next));
        // Both forms copy `left`, so a long chain of them is refused before it takes quadratic time.
        if (is_list || parser.peek_keyword(Keyword::DIV)) && left_depth(left) > MAX_DEPTH {
            return Some(Err(ParserError::RecursionLimitExceeded));
        }
        if !is_list {
            return SparkSqlDialect.parse_infix(parser, left, precedence);
        }
        eat(parser, if negated { "NOT IN" } else { "IN" });
        parser.advance_token();
        let list = parser.parse_comma_separated(Parser::parse_expr);
        let in_list = list.map(|list| Expr::InList { expr: Box::new(left.clone()), list, negated });
        Some(in_list.and_then(|in_list| parser.expect_token(&Token::RParen).map(|_| in_list)))
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<Parsed> {
        let Some(fuel) = self.fuel.get().checked_sub(1) else { return Some(Err(ParserError::RecursionLimitExceeded)) };
        self.fuel.set(fuel);
        let unary = |parser: &mut Parser, op, precedence| {
            parser.advance_token();
            Ok(Expr::UnaryOp { op, expr: Box::new(parser.parse_subexpr(precedence)?) })
        };
        Some(match parser.peek_tokens() {
            // The sign is part of the literal, so -2147483648 is an INT.
            [Token::Minus, Token::Number(digits, _)] => {
                parser.advance_token();
                parser.advance_token();
                Ok(Expr::value(Value::Number(format!("-{digits}"), false)))
            }
            [Token::LParen, _] if after_inner_group(parser, 0).is_some_and(continues_query) => {
                parser.advance_token();
                parser
                    .parse_query()
                    .and_then(|query| parser.expect_token(&Token::RParen).map(|_| Expr::Subquery(query)))
            }
            [Token::Tilde, _] => unary(parser, UnaryOperator::BitwiseNot, UNARY),
            [Token::ExclamationMark, _] => unary(parser, UnaryOperator::Not, self.prec_value(Precedence::UnaryNot)),
            [Token::SingleQuotedString(_), _] => Ok(string(strings(parser).unwrap_or_default())),
            [Token::Word(word), next] => match word.keyword {
                Keyword::NULL | Keyword::TRUE | Keyword::FALSE => parser.parse_value().map(Expr::Value),
                Keyword::NOT => unary(parser, UnaryOperator::Not, self.prec_value(Precedence::UnaryNot)),
                Keyword::SELECT | Keyword::FROM => parser.expected_ref("an expression", parser.peek_token_ref()),
                _ => word_prefix(parser, word, &next),
            },
            _ => return None,
        })
    }

    fn is_column_alias(&self, keyword: &Keyword, parser: &mut Parser) -> bool {
        let ends_item = parser.peek_token_ref().token == Token::Comma || parser.peek_keyword(Keyword::FROM);
        match keyword {
            Keyword::END
            | Keyword::LIMIT
            | Keyword::OFFSET
            | Keyword::ORDER
            | Keyword::GROUP
            | Keyword::SORT
            | Keyword::CLUSTER
            | Keyword::VALUES
            | Keyword::WINDOW => ends_item,
            _ => SparkSqlDialect.is_column_alias(keyword, parser),
        }
    }
}

fn left_depth(expr: &Expr) -> usize {
    std::iter::successors(Some(expr), |expr| match expr {
        Expr::BinaryOp { left, .. } | Expr::InList { expr: left, .. } => Some(left),
        _ => None,
    })
    .count()
}

/// If `((...)` starts `at` tokens ahead, the token after it, which tells a query from an expression or a list.
fn after_inner_group<'a>(parser: &'a Parser, at: usize) -> Option<&'a Token> {
    let mut tokens = (parser.index() + at..).map(|index| &parser.token_at(index).token);
    if [tokens.next(), tokens.next()] != [Some(&Token::LParen); 2] {
        return None;
    }
    let mut depth = 1;
    tokens.find(|token| {
        depth += i64::from(**token == Token::LParen) - i64::from(**token == Token::RParen);
        depth == 0 || **token == Token::EOF
    });
    tokens.next()
}

/// Whether `token` can follow a query in parentheses, and cannot follow an expression.
fn continues_query(token: &Token) -> bool {
    ["UNION", "INTERSECT", "EXCEPT", "MINUS", "ORDER", "LIMIT", "OFFSET"].iter().any(|word| is_word(token, word))
}

/// Parses what starts with `word`, which is the next token. Outside its special forms, any word is a name.
fn word_prefix(parser: &mut Parser, word: Word, next: &Token) -> Parsed {
    let name = if word.quote_style.is_none() { word.value.to_ascii_lowercase() } else { String::new() };
    let ident = word.into_ident(parser.next_token().span);
    match (name.as_str(), next) {
        ("case", _) => parser.parse_case_expr(),
        ("interval", _) if interval_amount(parser).is_some() => interval(parser, ident),
        (_, Token::SingleQuotedString(_)) => {
            Ok(Expr::Prefixed { prefix: ident, value: Box::new(string(strings(parser).unwrap_or_default())) })
        }
        ("cast", Token::LParen) => cast(parser, CastKind::Cast),
        ("try_cast", Token::LParen) => cast(parser, CastKind::TryCast),
        ("exists", Token::LParen) if starts_query(parser) => parser.parse_exists_expr(false),
        ("extract" | "substring" | "substr" | "trim" | "position" | "overlay", Token::LParen) => {
            parser.advance_token();
            let call = keyword_arguments(parser, &name)?;
            parser.expect_token(&Token::RParen).map(|_| call)
        }
        (_, Token::LParen) => parser.parse_function(vec![ident].into()),
        _ => Ok(Expr::Identifier(ident)),
    }
}

fn cast(parser: &mut Parser, kind: CastKind) -> Parsed {
    parser.expect_token(&Token::LParen)?;
    let expr = Box::new(parser.parse_expr()?);
    parser.expect_keyword_is(Keyword::AS)?;
    let data_type = super::data_type::parse(parser)?;
    parser.expect_token(&Token::RParen)?;
    Ok(Expr::Cast { kind, expr, data_type, format: None })
}

/// Whether the opening parentheses that come next hold a query.
fn starts_query(parser: &Parser) -> bool {
    let first = (0..).find(|&at| parser.peek_nth_token_ref(at).token != Token::LParen).unwrap_or_default();
    ["SELECT", "WITH", "FROM"].iter().any(|word| peek_word(parser, first, word))
}

/// Parses the arguments of a function that may separate them with keywords, into those of a plain call.
fn keyword_arguments(parser: &mut Parser, name: &str) -> Parsed {
    if name == "extract" && peek_word(parser, 1, "FROM") {
        let field = parser.parse_identifier()?.value;
        parser.advance_token();
        return Ok(function(name, vec![string(field), parser.parse_expr()?]));
    }
    if name == "trim" {
        // BOTH, LEADING and TRAILING are names too, unless a FROM follows.
        let side = [("BOTH", "trim"), ("LEADING", "ltrim"), ("TRAILING", "rtrim")].into_iter().find(|(side, _)| {
            peek_word(parser, 0, side) && !matches!(parser.peek_nth_token_ref(1).token, Token::RParen | Token::Comma)
        });
        if side.is_some() {
            parser.advance_token();
        }
        let trim = side.map_or("trim", |(_, function)| function);
        if parser.parse_keyword(Keyword::FROM) {
            return Ok(function(trim, vec![parser.parse_expr()?]));
        }
        let mut args = vec![parser.parse_expr()?];
        if parser.parse_keyword(Keyword::FROM) || (side.is_none() && parser.consume_token(&Token::Comma)) {
            args.push(parser.parse_expr()?);
        } else if side.is_some() {
            return parser.expected_ref("FROM", parser.peek_token_ref());
        }
        return Ok(function(trim, args));
    }
    let separators: &[&str] = match name {
        "position" => &["IN"],
        "overlay" => &["PLACING", "FROM", "FOR"],
        "substring" | "substr" => &["FROM", "FOR"],
        _ => &[],
    };
    let (mut args, mut has_keyword) = (Vec::new(), false);
    while parser.peek_token_ref().token != Token::RParen {
        if let Some(index) = args.len().checked_sub(1) {
            has_keyword = separators.get(index).is_some_and(|separator| eat(parser, separator));
            if !has_keyword {
                parser.expect_token(&Token::Comma)?;
            }
        }
        args.push(parser.parse_subexpr(if name == "position" { PREDICATE } else { 0 })?);
    }
    Ok(function(if has_keyword && name == "position" { "locate" } else { name }, args))
}

/// Parses what follows `INTERVAL`. Amounts and their units become a tuple of strings, in turn.
fn interval(parser: &mut Parser, keyword: Ident) -> Parsed {
    let mut parts = Vec::new();
    while let Some((amount, length)) = interval_amount(parser)
        && let Some(unit) = interval_unit(parser, length)
    {
        let is_string = matches!(parser.peek_nth_token_ref(length - 1).token, Token::SingleQuotedString(_));
        if amount.contains(char::is_alphabetic) {
            return parser.expected_ref("a number before the interval's unit", parser.peek_nth_token_ref(length - 1));
        }
        (0..=length).for_each(|_| parser.advance_token());
        if parts.is_empty() && is_string && eat(parser, "TO") {
            let Some(to) = interval_unit(parser, 0) else {
                return parser.expected_ref("an interval unit", parser.peek_token_ref());
            };
            parser.advance_token();
            let field = |unit: &str| Some(DateTimeField::Custom(Ident::new(unit)));
            return Ok(Expr::Interval(ast::Interval {
                value: Box::new(string(amount)),
                leading_field: field(unit),
                leading_precision: None,
                last_field: field(to),
                fractional_seconds_precision: None,
            }));
        }
        parts.extend([string(amount), string(unit.to_owned())]);
    }
    let value = if parts.is_empty() { strings(parser).map(string) } else { Some(Expr::Tuple(parts)) };
    Ok(match value {
        Some(value) => Expr::Prefixed { prefix: keyword, value: Box::new(value) },
        // As in `interval - 1`.
        None => Expr::Identifier(keyword),
    })
}

/// The signed number or string that comes next, and how many tokens it takes.
fn interval_amount(parser: &Parser) -> Option<(String, usize)> {
    let amount = |at| match &parser.peek_nth_token_ref(at).token {
        Token::Number(text, _) | Token::SingleQuotedString(text) => Some(text.clone()),
        _ => None,
    };
    match parser.peek_token_ref().token {
        Token::Plus => Some((amount(1)?, 2)),
        Token::Minus => amount(1).map(|text| (text.strip_prefix('-').map_or(format!("-{text}"), Into::into), 2)),
        _ => Some((amount(0)?, 1)),
    }
}

fn interval_unit(parser: &Parser, at: usize) -> Option<&'static str> {
    INTERVAL_UNITS.into_iter().find(|unit| peek_word(parser, at, unit) || peek_word(parser, at, &format!("{unit}s")))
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

fn peek_word(parser: &Parser, at: usize, word: &str) -> bool {
    is_word(&parser.peek_nth_token_ref(at).token, word)
}

/// Consumes the words of `phrase` if they all come next.
pub(super) fn eat(parser: &mut Parser, phrase: &str) -> bool {
    let found = phrase.split(' ').enumerate().all(|(at, word)| peek_word(parser, at, word));
    if found {
        phrase.split(' ').for_each(|_| parser.advance_token());
    }
    found
}

fn string(text: String) -> Expr {
    Expr::value(Value::SingleQuotedString(text))
}

fn function(name: &str, args: Vec<Expr>) -> Expr {
    let args = args.into_iter().map(|arg| ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(arg))).collect();
    Expr::Function(ast::Function {
        name: vec![Ident::new(name)].into(),
        uses_odbc_syntax: false,
        parameters: ast::FunctionArguments::None,
        args: ast::FunctionArguments::List(ast::FunctionArgumentList {
            duplicate_treatment: None,
            args,
            clauses: vec![],
        }),
        within_group: vec![],
        filter: None,
        null_treatment: None,
        over: None,
    })
}
