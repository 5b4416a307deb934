//! `CREATE TABLE` and `CREATE VIEW`.

use datafusion::sql::sqlparser::ast::{ArrayElemTypeDef, DataType};
use datafusion::sql::sqlparser::parser::Parser;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan};

use super::clauses::{
    clause, if_not_exists, list, name, not_allowed, properties, refuse_next, simple_name, string, with_path,
};
use super::data_type;
use super::dialect::eat;
use super::statement::rest_as_query;
use super::tokens::{is_word, starts_with};
use crate::datasource::format::jvm_only;
use crate::error::{Result, SqlError};
use crate::plan::{Column, CreateTable, CreateView, Length, Statement, ViewBody, ViewKind};
use crate::types::StructField;

/// The clauses of `CREATE TABLE` that are refused, with their names.
const OTHER_CLAUSES: &[(&str, &str)] = &[
    ("CLUSTERED BY", "bucketing (CLUSTERED BY)"),
    ("CLUSTER BY", "CLUSTER BY in CREATE TABLE"),
    ("SKEWED BY", "Hive tables (SKEWED BY)"),
    ("ROW FORMAT", "Hive tables (ROW FORMAT)"),
    ("STORED AS", "Hive tables (STORED AS)"),
    ("STORED BY", "Hive tables (STORED BY)"),
    ("DEFAULT COLLATION", "collations"),
];

const OTHER_COLUMN_OPTIONS: &[(&str, &str)] = &[
    ("DEFAULT", "default values of columns"),
    ("GENERATED", "generated columns"),
    ("COLLATE", "collations"),
    ("PRIMARY KEY", "constraints"),
    ("UNIQUE", "constraints"),
    ("REFERENCES", "constraints"),
    ("CONSTRAINT", "constraints"),
    ("CHECK", "constraints"),
];

/// Gives `None` if the statement creates something else, or nothing.
pub(super) fn parse(parser: &mut Parser, tokens: &[TokenWithSpan]) -> Result<Option<Statement>> {
    if eat(parser, "CREATE OR REPLACE TABLE") || eat(parser, "REPLACE TABLE") {
        let message = "A table of files does not support REPLACE TABLE. Use INSERT OVERWRITE, or DROP TABLE first.";
        return Err(SqlError::new("UNSUPPORTED_FEATURE.TABLE_OPERATION", message));
    } else if eat(parser, "CREATE TABLE") {
        return table(parser, tokens, false).map(Some);
    } else if eat(parser, "CREATE EXTERNAL TABLE") {
        return table(parser, tokens, true).map(Some);
    }
    let kinds = [
        ("VIEW", ViewKind::Permanent),
        ("TEMP VIEW", ViewKind::Temporary),
        ("TEMPORARY VIEW", ViewKind::Temporary),
        ("GLOBAL TEMP VIEW", ViewKind::GlobalTemporary),
        ("GLOBAL TEMPORARY VIEW", ViewKind::GlobalTemporary),
    ];
    for (verb, replace) in [("CREATE", false), ("CREATE OR REPLACE", true)] {
        if let Some(&(_, kind)) = kinds.iter().find(|(noun, _)| eat(parser, &format!("{verb} {noun}"))) {
            return view(parser, tokens, kind, replace).map(Some);
        }
    }
    Ok(None)
}

fn table(parser: &mut Parser, tokens: &[TokenWithSpan], external: bool) -> Result<Statement> {
    let mut table = CreateTable { if_not_exists: if_not_exists(parser), ..CreateTable::new(name(parser)?) };
    if eat(parser, "LIKE") {
        table.like = Some(name(parser)?);
    } else if starts_list(&tokens[parser.index()..]) || is_named_like_a_keyword(&tokens[parser.index()..]) {
        table.columns = list(parser, column)?;
    }
    let (mut options, mut location, mut partitions, mut notes) = (None, None, None, None);
    while clause(parser, "USING", &mut table.format, format)?
        || clause(parser, "OPTIONS", &mut options, properties)?
        || clause(parser, "PARTITIONED BY", &mut partitions, |parser| list(parser, partition_column))?
        || clause(parser, "LOCATION", &mut location, string)?
        || clause(parser, "COMMENT", &mut table.comment, string)?
        || clause(parser, "TBLPROPERTIES", &mut notes, properties)?
    {}
    refuse_next(parser, OTHER_CLAUSES)?;
    table.options = with_path(options.unwrap_or_default(), location)?;
    table.properties = notes.unwrap_or_default();
    if external && !table.options.iter().any(|(key, _)| key.eq_ignore_ascii_case("path")) {
        return Err(not_allowed("CREATE EXTERNAL TABLE without LOCATION"));
    }
    let (names, typed): (Vec<_>, Vec<_>) = partitions.unwrap_or_default().into_iter().unzip();
    if typed.iter().any(Option::is_some) && typed.iter().any(Option::is_none) {
        return Err(not_allowed("a PARTITIONED BY in which some columns have types and some do not"));
    }
    table.partition_by = names;
    table.columns.extend(typed.into_iter().flatten());
    if table.like.is_none() && (eat(parser, "AS") || starts_query(&tokens[parser.index()..])) {
        if !table.columns.is_empty() {
            return Err(not_allowed("types of columns in CREATE TABLE AS SELECT"));
        }
        table.query = Some(rest_as_query(parser, tokens)?);
    }
    Ok(Statement::CreateTable(Box::new(table)))
}

/// `name [type]`
fn partition_column(parser: &mut Parser) -> Result<(String, Option<Column>)> {
    match parser.peek_nth_token_ref(1).token {
        Token::Comma | Token::RParen => Ok((simple_name(parser)?, None)),
        Token::LParen if is_word(&parser.peek_token_ref().token, "bucket") => Err(jvm_only("bucketing")),
        Token::LParen => {
            let message = format!("A table of files cannot be partitioned by {}(...).", simple_name(parser)?);
            Err(SqlError::new("UNSUPPORTED_PARTITION_TRANSFORM", message))
        }
        _ => column(parser).map(|column| (column.field.name.clone(), Some(column))),
    }
}

/// `name type [NOT NULL] [COMMENT 'text']`
fn column(parser: &mut Parser) -> Result<Column> {
    refuse_next(parser, &[("PRIMARY KEY", "constraints"), ("FOREIGN KEY", "constraints")])?;
    let (name, written) = (simple_name(parser)?, data_type::parse(parser)?);
    let length = length(&written);
    if length.is_none() && has_length(&written) {
        return Err(SqlError::unsupported("CHAR and VARCHAR within the type of a column"));
    }
    let mut comment = None;
    // Spark, too, lets any column of a table of files hold NULL.
    while eat(parser, "NOT NULL") || clause(parser, "COMMENT", &mut comment, string)? {}
    refuse_next(parser, OTHER_COLUMN_OPTIONS)?;
    Ok(Column { field: StructField { name, data_type: data_type::data_type(written)? }, length, comment })
}

fn length(written: &DataType) -> Option<Length> {
    Length::parse(&written.to_string().to_ascii_lowercase().replace("character", "char"))
}

fn has_length(written: &DataType) -> bool {
    match written {
        DataType::Array(ArrayElemTypeDef::AngleBracket(element)) => has_length(element),
        DataType::Map(key, value, _) => has_length(key) || has_length(value),
        DataType::Struct(fields, _) => fields.iter().any(|field| has_length(&field.field_type)),
        other => length(other).is_some(),
    }
}

pub(super) fn format(parser: &mut Parser) -> Result<String> {
    Ok(name(parser)?.join("."))
}

/// Whether `tokens` start a query, as opposed to a list of columns or a clause.
fn starts_query(tokens: &[TokenWithSpan]) -> bool {
    let inner = &tokens[tokens.iter().take_while(|it| it.token == Token::LParen).count()..];
    let is_column = matches!(inner.get(1).map(|it| &it.token), Some(Token::Comma | Token::RParen));
    !is_column && ["SELECT", "WITH", "VALUES", "FROM", "TABLE"].iter().any(|word| starts_with(inner, word))
}

/// Whether `tokens` start columns with types, the first of which has a name that a query could start with.
fn is_named_like_a_keyword(tokens: &[TokenWithSpan]) -> bool {
    ["( VALUES", "( FROM", "( TABLE"].iter().any(|start| starts_with(tokens, start))
        && matches!(tokens.get(2).map(|it| &it.token), Some(Token::Word(_)))
}

/// Whether `tokens` start a list of columns.
pub(super) fn starts_list(tokens: &[TokenWithSpan]) -> bool {
    starts_with(tokens, "(") && !starts_query(tokens)
}

fn view(parser: &mut Parser, tokens: &[TokenWithSpan], kind: ViewKind, replace: bool) -> Result<Statement> {
    let (if_not_exists, name) = (if_not_exists(parser), name(parser)?);
    if if_not_exists && (replace || kind != ViewKind::Permanent) {
        return Err(not_allowed("IF NOT EXISTS with OR REPLACE, or for a temporary view"));
    }
    let rest = &tokens[parser.index()..];
    let has_list = starts_with(rest, "(");
    let has_types = has_list
        && rest.get(2).is_some_and(|it| matches!(it.token, Token::Word(_)) && !is_word(&it.token, "COMMENT"))
        && (0..rest.len()).any(|at| starts_with(&rest[at..], ") USING"));
    let (mut comment, mut notes) = (None, None);
    let body = if kind != ViewKind::Permanent && (has_types || starts_with(rest, "USING")) {
        let columns = if has_types { list(parser, column)? } else { Vec::new() };
        if !eat(parser, "USING") {
            return Ok(parser.expected_ref("USING", parser.peek_token_ref())?);
        }
        let format = format(parser)?;
        let options = if eat(parser, "OPTIONS") { properties(parser)? } else { Vec::new() };
        ViewBody::DataSource { columns, format, options }
    } else {
        let column = |parser: &mut Parser| {
            Ok((simple_name(parser)?, eat(parser, "COMMENT").then(|| string(parser)).transpose()?))
        };
        let columns = if has_list { list(parser, column)? } else { Vec::new() };
        while clause(parser, "COMMENT", &mut comment, string)?
            || clause(parser, "TBLPROPERTIES", &mut notes, properties)?
        {}
        refuse_next(parser, &[("WITH SCHEMA", "WITH SCHEMA in CREATE VIEW"), ("DEFAULT COLLATION", "collations")])?;
        if !eat(parser, "AS") {
            return Ok(parser.expected_ref("AS", parser.peek_token_ref())?);
        }
        ViewBody::Query { columns, query: rest_as_query(parser, tokens)? }
    };
    let properties = notes.unwrap_or_default();
    Ok(Statement::CreateView(Box::new(CreateView { name, kind, body, replace, if_not_exists, comment, properties })))
}
