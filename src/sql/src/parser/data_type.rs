//! The names of types.

use std::sync::Arc;

use datafusion::sql::sqlparser::ast::{
    self, ArrayElemTypeDef, CommentDef, DataType, MapBracketKind, SqlOption, StructBracketKind,
};
use datafusion::sql::sqlparser::parser::{Parser, ParserError};
use datafusion::sql::sqlparser::tokenizer::Token;

use super::dialect::eat;
use super::{identifier, multipart_name};
use crate::error::{Result, SqlError};
use crate::limits::MAX_TYPE_DEPTH;
use crate::types::{Details, IntervalField, SparkType, StructField};

/// Parses a type. sqlparser reads the simple ones, and has no form of Spark's `STRUCT<a: INT>`.
pub(super) fn parse(parser: &mut Parser) -> Result<DataType, ParserError> {
    let mut closed = false;
    let parsed = nested(parser, 0, &mut closed)?;
    if closed { parser.expected_ref("one > less", parser.get_current_token()) } else { Ok(parsed) }
}

/// Parses `a INT, b STRING` as a struct.
pub(super) fn parse_columns(parser: &mut Parser) -> Result<DataType, ParserError> {
    let fields = parser.parse_comma_separated(|parser| {
        let mut closed = false;
        let column = field(parser, 0, &mut closed)?;
        if closed { parser.expected_ref("one > less", parser.get_current_token()) } else { Ok(column) }
    })?;
    Ok(DataType::Struct(fields, StructBracketKind::AngleBrackets))
}

/// `name [:] type [NOT NULL] [COMMENT 'text']`. Its options hold the two clauses: a lone name, and a comment.
fn field(parser: &mut Parser, depth: usize, closed: &mut bool) -> Result<ast::StructField, ParserError> {
    let field_name = Some(parser.parse_identifier()?);
    let _ = parser.consume_token(&Token::Colon);
    let (field_type, mut options) = (nested(parser, depth, closed)?, Vec::new());
    if !*closed && eat(parser, "NOT NULL") {
        options.push(SqlOption::Ident("NOT NULL".into()));
    }
    if !*closed && eat(parser, "COMMENT") {
        options.push(SqlOption::Comment(CommentDef::WithoutEq(parser.parse_literal_string()?)));
    }
    Ok(ast::StructField { field_name, field_type, options: Some(options) })
}

/// What the fields in `data_type` say besides their types.
pub(super) fn details(data_type: &DataType) -> Details {
    let field = |field: &ast::StructField| {
        let mut found = details(&field.field_type);
        for option in field.options.iter().flatten() {
            match option {
                SqlOption::Comment(CommentDef::WithoutEq(text)) => {
                    found.metadata = Some(serde_json::json!({ "comment": text }).to_string().into());
                }
                _ => found.not_null = true,
            }
        }
        found
    };
    match data_type {
        DataType::Array(ArrayElemTypeDef::AngleBracket(element)) => Details::default().with_parts([details(element)]),
        DataType::Map(key, value, _) => Details::default().with_parts([details(key), details(value)]),
        DataType::Struct(fields, _) => Details::default().with_parts(fields.iter().map(field)),
        _ => Details::default(),
    }
}

/// `closed` is set when the type ended in `>>`, which also closes the type around it.
fn nested(parser: &mut Parser, depth: usize, closed: &mut bool) -> Result<DataType, ParserError> {
    if depth > MAX_TYPE_DEPTH {
        return Err(ParserError::RecursionLimitExceeded);
    }
    if parser.peek_nth_token_ref(1).token == Token::Neq && eat(parser, "STRUCT") {
        parser.advance_token();
        return Ok(DataType::Struct(Vec::new(), StructBracketKind::AngleBrackets));
    }
    let has_brackets = parser.peek_nth_token_ref(1).token == Token::Lt;
    let Some(kind) = ["ARRAY", "MAP", "STRUCT"].into_iter().find(|kind| has_brackets && eat(parser, kind)) else {
        return parser.parse_data_type();
    };
    parser.advance_token();
    let mut fields = Vec::new();
    while fields.is_empty() || (!*closed && parser.consume_token(&Token::Comma)) {
        fields.push(match kind {
            "STRUCT" => field(parser, depth + 1, closed)?,
            _ => ast::StructField { field_name: None, field_type: nested(parser, depth + 1, closed)?, options: None },
        });
    }
    if !std::mem::take(closed) && !parser.consume_token(&Token::Gt) {
        *closed = parser.consume_token(&Token::ShiftRight);
        if !*closed {
            return parser.expected_ref(">", parser.peek_token_ref());
        }
    }
    let part = |field: &ast::StructField| Box::new(field.field_type.clone());
    match (kind, &fields[..]) {
        ("ARRAY", [element]) => Ok(DataType::Array(ArrayElemTypeDef::AngleBracket(part(element)))),
        ("MAP", [key, value]) => Ok(DataType::Map(part(key), part(value), MapBracketKind::AngleBrackets)),
        ("STRUCT", _) => Ok(DataType::Struct(fields, StructBracketKind::AngleBrackets)),
        _ => parser.expected_ref("ARRAY<element> or MAP<key, value>", parser.get_current_token()),
    }
}

/// No type's name but `INTERVAL` is a keyword to sqlparser here, so it hands over the others as they were written.
pub(super) fn data_type(data_type: DataType) -> Result<SparkType> {
    let unknown = SqlError::new("UNSUPPORTED_DATATYPE", format!("Unsupported data type \"{data_type}\"."));
    let part = |part| self::data_type(part).map(Arc::new);
    let (name, modifiers) = match data_type {
        DataType::Custom(name, modifiers) => (multipart_name(name)?.join(".").to_ascii_uppercase(), modifiers),
        DataType::Interval { fields: None, precision: None } => return Ok(SparkType::CalendarInterval),
        DataType::Interval { fields: Some(fields), precision: None } => {
            let fields = fields.to_string();
            let (from, to) = fields.split_once(" TO ").unwrap_or((&fields, &fields));
            return Ok(match (interval_field(from)?, interval_field(to)?) {
                (from @ (IntervalField::Year | IntervalField::Month), to) => SparkType::YearMonthInterval(from, to),
                (from, to) => SparkType::DayTimeInterval(from, to),
            });
        }
        DataType::Array(ArrayElemTypeDef::AngleBracket(element)) => return Ok(SparkType::Array(part(*element)?)),
        DataType::Map(key, value, _) => return Ok(SparkType::Map(part(*key)?, part(*value)?)),
        DataType::Struct(fields, _) => {
            let field = |ast::StructField { field_name, field_type, options: _ }| {
                let name = field_name.map(identifier).transpose()?.unwrap_or_default();
                Ok(StructField { name, data_type: self::data_type(field_type)? })
            };
            return fields.into_iter().map(field).collect::<Result<_>>().map(SparkType::Struct);
        }
        _ => return Err(unknown),
    };
    let Ok(sizes) = modifiers.iter().map(|size| size.parse()).collect::<Result<Vec<u64>, _>>() else {
        return Err(unknown);
    };
    Ok(match (name.as_str(), &sizes[..]) {
        ("VOID", []) => SparkType::Null,
        ("BOOLEAN", []) => SparkType::Boolean,
        ("TINYINT" | "BYTE", []) => SparkType::Byte,
        ("SMALLINT" | "SHORT", []) => SparkType::Short,
        ("INT" | "INTEGER", []) => SparkType::Integer,
        ("BIGINT" | "LONG", []) => SparkType::Long,
        ("FLOAT" | "REAL", []) => SparkType::Float,
        ("DOUBLE", []) => SparkType::Double,
        ("DECIMAL" | "DEC" | "NUMERIC", []) => SparkType::decimal(10, 0)?,
        ("DECIMAL" | "DEC" | "NUMERIC", &[precision]) => SparkType::decimal(precision, 0)?,
        ("DECIMAL" | "DEC" | "NUMERIC", &[precision, scale]) => SparkType::decimal(precision, scale)?,
        // A cast to a string of some length neither cuts nor pads.
        ("STRING", []) | ("CHAR" | "CHARACTER" | "VARCHAR", [_]) => SparkType::String,
        ("CHAR" | "CHARACTER" | "VARCHAR", []) => {
            let message = format!("The type {name} needs a length, as in {name}(10). STRING needs none.");
            return Err(SqlError::new("DATATYPE_MISSING_SIZE", message));
        }
        ("BINARY", []) => SparkType::Binary,
        ("DATE", []) => SparkType::Date,
        ("TIMESTAMP" | "TIMESTAMP_LTZ", []) => SparkType::Timestamp,
        ("TIMESTAMP_NTZ", []) => SparkType::TimestampNtz,
        ("ARRAY" | "MAP" | "STRUCT", _) => {
            let message = format!("The type {name} needs its parts, in angle brackets.");
            return Err(SqlError::new(format!("INCOMPLETE_TYPE_DEFINITION.{name}"), message));
        }
        ("VARIANT", []) => SparkType::Variant,
        ("TIME", _) => return Err(crate::types::no_time_type()),
        ("GEOMETRY" | "GEOGRAPHY", _) => {
            return Err(SqlError::unsupported(format!("the type {name}")));
        }
        _ => return Err(unknown),
    })
}

/// One end of `from TO to` in an interval.
pub(super) fn interval_field(unit: &str) -> Result<IntervalField> {
    Ok(match unit.to_ascii_uppercase().as_str() {
        "YEAR" => IntervalField::Year,
        "MONTH" => IntervalField::Month,
        "DAY" => IntervalField::Day,
        "HOUR" => IntervalField::Hour,
        "MINUTE" => IntervalField::Minute,
        "SECOND" => IntervalField::Second,
        other => return Err(super::syntax_error(format!("an interval cannot run from or to {other}"))),
    })
}
