//! Turns documents into values of a known type, and saves what Spark saves of those that do not fit it.

use std::str::FromStr;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use super::copy::LAST_PLAIN_IN_BYTES;
use super::keys::{Keys, Position};
use super::lexer::{Lexer, Problem, Syntax, Token};
use super::{Documents, Json};
use crate::datasource::textual::{Chunk, Column, Decoder, Plain, Rows, Slice, TimeParser, parse_decimal};
use crate::error::{Result, SqlError};
use crate::types::calendar::MICROS_PER_SECOND;
use crate::types::variant::Builder;
use crate::types::{SparkType, StructField, interval};

/// How many names that are not in the schema are remembered at each place in it, so as to pass over them quickly.
const OTHER_KEYS: usize = 512;

/// 1582-10-15. Spark takes a count of days before it to be in the Julian calendar.
const FIRST_GREGORIAN_DAY: i32 = -141_427;

const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));

/// Whether `part` is a map whose keys are not strings.
pub(crate) fn has_other_keys(part: &SparkType) -> bool {
    matches!(part, SparkType::Map(key, _) if **key != SparkType::String)
}

pub(super) fn check_map_keys(schema: &[StructField]) -> Result<()> {
    match schema.iter().find(|field| field.data_type.contains(has_other_keys)) {
        None => Ok(()),
        Some(field) => Err(SqlError::new(
            "INVALID_JSON_SCHEMA_MAP_TYPE",
            format!("The column `{}` has a map whose keys are not strings, which JSON cannot hold.", field.name),
        )),
    }
}

pub(super) struct JsonReader {
    pub(super) documents: Documents,
    pub(super) parser: Parser,
}

impl Decoder for JsonReader {
    fn decode(&mut self, chunk: Chunk, rows: &mut Rows) -> Result<usize> {
        let mut at = 0;
        while at < chunk.text.len() && rows.room() > 0 {
            let (document, first_row);
            ((document, at), first_row) = (self.documents.at(chunk, at), rows.values.len());
            let damage = match document.is_garbled {
                true => Some(Flaw { problem: Problem::Garbled, field: None }).inspect(|_| rows.values.end_structs(1)),
                false => self.parser.parse(document.text, &mut rows.values),
            };
            if let Some(flaw) = damage {
                rows.damaged(first_row, document.text.as_str(), || flaw.to_string())?;
                (first_row + 1..rows.values.len()).for_each(|row| rows.damaged_too(row));
            }
        }
        Ok(at)
    }
}

/// The first thing that was wrong with a document.
pub(super) struct Flaw {
    pub(super) problem: Problem,
    field: Option<String>,
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.problem)?;
        self.field.iter().try_for_each(|field| write!(f, ", in `{field}`"))
    }
}

/// The names at each place of a type, in the shape of its [`Column`].
struct Names {
    keys: Keys,
    children: Vec<Names>,
}

impl Names {
    fn new(column: &Column) -> Self {
        let fields = if let SparkType::Struct(fields) = column.data_type() { &fields[..] } else { &[] };
        let keys = Keys::new(fields.iter().map(|field| field.name.as_str()), OTHER_KEYS);
        Self { keys, children: column.children.iter().map(Self::new).collect() }
    }
}

pub(super) struct Parser {
    syntax: Syntax,
    names: Names,
    converter: Converter,
}

impl Parser {
    /// With `keeps_text`, any value in a `STRING` column is its very text in the document.
    pub(super) fn new(json: &Json, data_type: &SparkType, keeps_text: bool) -> Result<Self> {
        let converter = Converter {
            times: json.times.parser(data_type)?,
            keeps_text,
            scratch: String::new(),
            text: String::new(),
            builder: Builder::default(),
            flaw: None,
        };
        Ok(Self { syntax: json.syntax, names: Names::new(&Column::new(data_type)), converter })
    }

    /// Appends the rows of `document`: none if it is blank, and one for each element if it is an array. If it is
    /// flawed, there is at least one, and what could not be read is NULL.
    pub(super) fn parse(&mut self, document: Slice, rows: &mut Column) -> Option<Flaw> {
        let first_row = rows.len();
        let Err(problem) = self.converter.root(&mut Lexer::new(document, self.syntax), rows, &mut self.names) else {
            return self.converter.flaw.take();
        };
        rows.truncate(first_row);
        rows.end_structs(1);
        self.converter.flaw.take().or(Some(Flaw { problem, field: None }))
    }

    /// Appends the one value in a string, which is NULL if it is blank. If nothing of it can be saved, a struct's
    /// fields are NULL, and a value of another type is.
    pub(super) fn parse_string(&mut self, document: &str, values: &mut Column) -> Option<Flaw> {
        let (row, lexer) = (values.len(), &mut Lexer::of_string(document, self.syntax));
        let outcome = self.converter.only_value(lexer, values, &mut self.names);
        let flaw = self.converter.flaw.take();
        let Err(problem) = outcome else { return flaw };
        values.truncate(row);
        if matches!(values.data_type(), SparkType::Struct(_)) {
            values.end_structs(1)
        } else {
            values.push_null()
        }
        Some(Flaw { problem, field: None })
    }
}

/// Its methods fail if nothing of a value can be saved, and leave it to their caller to take back its parts.
/// A value of which something is saved leaves only a flaw.
struct Converter {
    times: TimeParser,
    keeps_text: bool,
    scratch: String,
    text: String,
    builder: Builder,
    flaw: Option<Flaw>,
}

impl Converter {
    fn root(&mut self, lexer: &mut Lexer, rows: &mut Column, names: &mut Names) -> Result<(), Problem> {
        match lexer.next()? {
            Token::None => Ok(()),
            Token::StartObject => self.object(lexer, rows, names),
            Token::StartArray => loop {
                match lexer.next()? {
                    Token::EndArray | Token::None => return Ok(()),
                    Token::StartObject => self.object(lexer, rows, names)?,
                    _ => return Err(Problem::NoObject),
                }
            },
            _ => Err(Problem::NoObject),
        }
    }

    fn only_value(&mut self, lexer: &mut Lexer, column: &mut Column, names: &mut Names) -> Result<(), Problem> {
        match (lexer.first()?, column.data_type()) {
            (Token::StartArray, SparkType::Struct(_)) => Err(Problem::ArrayForStruct),
            (Token::StartObject, SparkType::Array(element)) if matches!(**element, SparkType::Struct(_)) => {
                self.object(lexer, &mut column.children[0], &mut names.children[0]).map(|()| column.end_list())
            }
            (Token::Null, other) if *other != SparkType::Variant => Err(Problem::Mismatch),
            _ => self.value(lexer, column, names),
        }
    }

    fn object(&mut self, lexer: &mut Lexer, column: &mut Column, names: &mut Names) -> Result<(), Problem> {
        let (row, mut position) = (column.len(), Position::default());
        while let Some(number) = names.keys.next(lexer, &mut position)? {
            let Some(field) = column.children.get_mut(number) else {
                lexer.next()?;
                lexer.skip_children()?;
                continue;
            };
            if field.len() > row {
                field.truncate(row);
            }
            if let Err(problem) = lexer.next().and_then(|_| self.value(lexer, field, &mut names.children[number])) {
                field.truncate(row);
                self.flaw.get_or_insert_with(|| Flaw { problem, field: Some(names.keys.name(number).to_owned()) });
                lexer.skip_children()?;
            }
        }
        column.end_structs(1);
        Ok(())
    }

    fn array(&mut self, lexer: &mut Lexer, column: &mut Column, names: &mut Names) -> Result<(), Problem> {
        while !matches!(lexer.next()?, Token::EndArray | Token::None) {
            if lexer.token == Token::Name {
                lexer.next()?;
            }
            self.value(lexer, &mut column.children[0], &mut names.children[0])?;
        }
        column.end_list();
        Ok(())
    }

    fn map(&mut self, lexer: &mut Lexer, column: &mut Column, names: &mut Names) -> Result<(), Problem> {
        let mut outcome = Ok(());
        while !matches!(lexer.next()?, Token::EndObject | Token::None) {
            if lexer.token != Token::Name {
                lexer.skip_children()?;
                continue;
            }
            let entry = column.children[0].len();
            column.children[0].push_text(lexer.resolve(lexer.name, &mut self.scratch));
            let values = &mut column.children[1];
            if let Err(problem) = lexer.next().and_then(|_| self.value(lexer, values, &mut names.children[1])) {
                column.children.iter_mut().for_each(|child| child.truncate(entry));
                outcome = Err(problem);
                lexer.skip_children()?;
            }
        }
        outcome.map(|()| column.end_list())
    }

    /// Appends the value that starts with the current token.
    #[inline(always)]
    fn value(&mut self, lexer: &mut Lexer, column: &mut Column, names: &mut Names) -> Result<(), Problem> {
        let fitted = match (lexer.token, column.data_type()) {
            (Token::String, SparkType::String) => {
                column.push_text(lexer.resolve(lexer.string, &mut self.scratch));
                Some(())
            }
            (token, SparkType::Variant) if token != Token::None => {
                self.builder.clear();
                lexer.build(&mut self.builder, &mut self.scratch)?;
                column.push_variant(&mut self.builder).ok()
            }
            (Token::String, SparkType::Float | SparkType::Double) if lexer.string.start < lexer.string.end => {
                return self.parse_string(lexer, column).ok_or(Problem::StringForNumber);
            }
            (Token::String, _) => self.parse_string(lexer, column),
            (Token::Null | Token::None, _) | (_, SparkType::Null) => {
                column.push_null();
                Some(())
            }
            (_, SparkType::String) => return self.copy(lexer, column),
            (Token::Integer | Token::Float, _) => number(lexer, column),
            (token @ (Token::True | Token::False), SparkType::Boolean) => {
                column.push(u8::from(token == Token::True));
                Some(())
            }
            (Token::StartObject, SparkType::Struct(_)) => return self.object(lexer, column, names),
            (Token::StartObject, SparkType::Map(..)) => return self.map(lexer, column, names),
            (Token::StartArray, SparkType::Array(_)) => return self.array(lexer, column, names),
            _ => None,
        };
        fitted.ok_or(Problem::Mismatch)
    }

    /// Appends a string to a column of another type.
    fn parse_string(&mut self, lexer: &Lexer, column: &mut Column) -> Option<()> {
        let (text, times) = (lexer.resolve(lexer.string, &mut self.scratch).as_str(), &self.times);
        let word = || non_numeric(text).filter(|_| lexer.syntax.non_numeric_numbers);
        match *column.data_type() {
            SparkType::Date => {
                let days = || text.parse().ok().filter(|days| times.dates_fall_back() && *days >= FIRST_GREGORIAN_DAY);
                column.push::<i32>(times.date(text).or_else(days)?);
            }
            SparkType::Timestamp => column.push(times.timestamp(text)?),
            SparkType::TimestampNtz => column.push(times.timestamp_ntz(text)?),
            SparkType::Float => column.push(word()?),
            SparkType::Double => column.push(f64::from(word()?)),
            SparkType::Decimal(precision, scale) => column.push(parse_decimal(text, precision, scale)?),
            SparkType::Binary => column.push_binary(&BASE64.decode(text.replace(|c| c <= ' ', "")).ok()?),
            SparkType::YearMonthInterval(first, last) => {
                column.push(interval::parse_ansi(text, first, last).ok()? as i32)
            }
            SparkType::DayTimeInterval(first, last) => column.push(interval::parse_ansi(text, first, last).ok()?),
            SparkType::CalendarInterval => column.push_interval(text),
            SparkType::Null => column.push_null(),
            _ => return None,
        }
        Some(())
    }

    /// Appends a value that is no string to a column of strings.
    fn copy(&mut self, lexer: &mut Lexer, column: &mut Column) -> Result<(), Problem> {
        let start = lexer.start;
        if matches!(lexer.token, Token::EndObject | Token::EndArray) {
            return Err(Problem::Unexpected);
        } else if self.keeps_text {
            lexer.skip_children()?;
            column.push_text(lexer.since(start));
        } else {
            self.text.clear();
            lexer.rewrite(&mut self.text, &mut self.scratch, LAST_PLAIN_IN_BYTES)?;
            column.push_text(self.text.as_str().into());
        }
        Ok(())
    }
}

/// Appends the current number.
#[inline(always)]
fn number(lexer: &Lexer, column: &mut Column) -> Option<()> {
    let text = || lexer.since(lexer.start).as_str();
    let integer = || lexer.number.and_then(Plain::to_i64).or_else(|| text().parse().ok());
    match *column.data_type() {
        // Only a number with a fraction or an exponent can be a negative zero.
        SparkType::Double if lexer.token == Token::Integer && integer() == Some(0) => column.push(0f64),
        SparkType::Float if lexer.token == Token::Integer && integer() == Some(0) => column.push(0f32),
        SparkType::Long => column.push(integer()?),
        SparkType::Integer => column.push(i32::try_from(integer()?).ok()?),
        SparkType::Short => column.push(i16::try_from(integer()?).ok()?),
        // Spark lets an unsigned byte wrap.
        SparkType::Byte => column.push(integer().filter(|value| (-128..=255).contains(value))? as i8),
        SparkType::Double => column.push(lexer.number.and_then(Plain::to_f64).or_else(|| floating(text()))?),
        SparkType::Float => column.push(lexer.number.and_then(Plain::to_f32).or_else(|| floating(text()))?),
        SparkType::Decimal(precision, scale) => {
            let plain = lexer.number.and_then(|number| number.to_decimal(precision, scale));
            column.push(plain.or_else(|| parse_decimal(text(), precision, scale))?);
        }
        SparkType::Timestamp => column.push(integer()?.wrapping_mul(MICROS_PER_SECOND)),
        _ => return None,
    }
    Some(())
}

/// A token's value. Rust reads the words that the lexer allows.
fn floating<T: FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

fn non_numeric(text: &str) -> Option<f32> {
    matches!(text, "NaN" | "Infinity" | "+Infinity" | "-Infinity" | "+INF" | "-INF").then(|| floating(text))?
}
