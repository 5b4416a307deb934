//! Copies a value of a document: as JSON that is written anew, or into a variant.

use super::lexer::{Lexer, Problem, Token};
use super::writer::{write_floating, write_string};
use crate::datasource::textual::{Plain, big_decimal_type, parse_decimal};
use crate::types::parse;
use crate::types::variant::{Builder, Value};

/// Where Spark writes JSON straight into bytes, it writes the characters after this one as escapes.
pub(super) const LAST_PLAIN_IN_BYTES: char = '\u{ffff}';

impl Lexer<'_> {
    /// The current number. Rust reads the words that the lexer allows.
    #[inline]
    fn double(&self) -> Result<f64, Problem> {
        self.number
            .and_then(Plain::to_f64)
            .or_else(|| self.since(self.start).as_str().parse().ok())
            .ok_or(Problem::Number)
    }

    /// Appends the value that starts with the current token, with no white space.
    pub(super) fn rewrite(&mut self, out: &mut String, scratch: &mut String, last_plain: char) -> Result<(), Problem> {
        let (mut depth, mut follows_value) = (0, false);
        loop {
            if follows_value && !matches!(self.token, Token::EndObject | Token::EndArray) {
                out.push(',');
            }
            follows_value = !matches!(self.token, Token::StartObject | Token::StartArray | Token::Name);
            match self.token {
                Token::None => return Err(Problem::Truncated),
                Token::Name => {
                    write_string(out, self.resolve(self.name, scratch).as_str(), last_plain);
                    out.push(':');
                }
                Token::String => write_string(out, self.resolve(self.string, scratch).as_str(), last_plain),
                Token::Integer => {
                    let (negative, digits) = parse::sign(self.since(self.start).as_str());
                    match digits.trim_start_matches('0') {
                        "" => out.push('0'),
                        digits => out.extend([if negative { "-" } else { "" }, digits]),
                    }
                }
                Token::Float => write_floating(out, self.double()?),
                Token::True | Token::False | Token::Null => out.push_str(self.since(self.start).as_str()),
                _ => {
                    depth += if follows_value { -1 } else { 1 };
                    out.push_str(self.since(self.at - 1).as_str());
                }
            }
            if depth == 0 {
                return Ok(());
            }
            self.next()?;
        }
    }

    /// Adds the value that starts with the current token to a variant.
    #[inline]
    pub(super) fn build(&mut self, builder: &mut Builder, scratch: &mut String) -> Result<(), Problem> {
        let added = match self.token {
            Token::StartObject | Token::StartArray => return self.build_parts(builder, scratch),
            Token::String => builder.add(Value::String(self.resolve(self.string, scratch).as_str())),
            Token::Integer | Token::Float => {
                builder.add(self.exact_number().map_or_else(|| self.double().map(Value::Double), Ok)?)
            }
            Token::True | Token::False => builder.add(Value::Boolean(self.token == Token::True)),
            Token::Null => builder.add(Value::Null),
            Token::None => return Err(Problem::Truncated),
            _ => return Err(Problem::Unexpected),
        };
        added.map_err(|_| Problem::Mismatch)
    }

    #[recursive::recursive]
    fn build_parts(&mut self, builder: &mut Builder, scratch: &mut String) -> Result<(), Problem> {
        let (open, is_object) = (builder.open(), self.token == Token::StartObject);
        while !matches!(self.next()?, Token::EndObject | Token::EndArray) {
            if is_object {
                builder.field(self.resolve(self.name, scratch).as_str());
                self.next()?;
            } else {
                builder.element();
            }
            self.build(builder, scratch)?;
        }
        builder.close(open, is_object).map_err(|_| Problem::RepeatedName)
    }

    /// The current number, unless it has an exponent or too many digits for a decimal.
    #[inline]
    fn exact_number(&self) -> Option<Value<'static>> {
        let text = self.since(self.start).as_str();
        Some(match self.number?.unscaled() {
            Some((value, 0)) => Value::Long(value),
            Some((digits, scale)) => Value::Decimal(digits.into(), scale),
            None if let Ok(value) = text.parse() => Value::Long(value),
            None => {
                let (precision, scale) = big_decimal_type(text)?;
                Value::Decimal(parse_decimal(text, precision.max(scale), scale)?, scale)
            }
        })
    }
}
