//! Documents that are the strings of a column, for the JSON functions.

use datafusion::arrow::array::{Array, ArrayRef, StringViewArray};

use super::Json;
use super::copy::LAST_PLAIN_IN_BYTES;
use super::lexer::{Lexer, Problem, Syntax, Token};
use super::reader::Parser;
use crate::datasource::textual::{Column, Rows, malformed};
use crate::error::{Result, SqlError};
use crate::types::SparkType;
use crate::types::variant::Builder;

impl Json {
    /// The value of `data_type` in each of `documents`.
    pub(crate) fn parse_strings(&self, documents: &StringViewArray, data_type: &SparkType) -> Result<ArrayRef> {
        let mut rows = Rows::of_type(data_type, Some(&self.damage));
        let mut parser = Parser::new(self, rows.values.data_type(), false)?;
        for row in 0..documents.len() {
            let document = if documents.is_null(row) { "" } else { documents.value(row) };
            let Some(flaw) = parser.parse_string(document, &mut rows.values) else { continue };
            rows.damaged(row, document, || flaw.to_string()).map_err(|error| {
                let subclass = match flaw.problem {
                    Problem::ArrayForStruct => "CANNOT_PARSE_JSON_ARRAYS_AS_STRUCTS",
                    Problem::StringForNumber => "CANNOT_PARSE_STRING_AS_DATATYPE",
                    _ => return error,
                };
                let SqlError::Spark { message, .. } = error else { return error };
                SqlError::new(format!("MALFORMED_RECORD_IN_PARSING.{subclass}"), message)
            })?;
        }
        rows.finish_values()
    }
}

/// How many elements `document` has, if it is an array.
pub(crate) fn array_length(document: &str) -> Option<i32> {
    let mut lexer = opened(document, Token::StartArray)?;
    let mut length = 0;
    while lexer.next().ok()? != Token::EndArray {
        lexer.skip_children().ok()?;
        length += 1;
    }
    Some(length)
}

/// A lexer within `document`, if that starts with `token`.
#[inline]
fn opened(document: &str, token: Token) -> Option<Lexer<'_>> {
    let mut lexer = Lexer::of_string(document, Syntax::OF_FUNCTIONS);
    (lexer.next().ok()? == token).then_some(lexer)
}

/// Takes documents apart, in buffers that are used again.
#[derive(Default)]
pub(crate) struct Splitter {
    scratch: String,
    text: String,
    builder: Builder,
}

impl Splitter {
    /// Appends the names in `document` to `names`. Gives `None` unless it is an object, and may have appended some.
    pub(crate) fn names(&mut self, document: &str, names: &mut Column) -> Option<()> {
        let mut lexer = opened(document, Token::StartObject)?;
        while lexer.next().ok()? == Token::Name {
            names.push_text(lexer.resolve(lexer.name, &mut self.scratch));
            lexer.next().and_then(|_| lexer.skip_children()).ok()?;
        }
        Some(())
    }

    /// As [`Self::names`], for the text of each field in `names`, which goes to `row` of its column.
    pub(crate) fn fields(
        &mut self,
        document: &str,
        names: &[Option<&str>],
        columns: &mut [Column],
        row: usize,
    ) -> Option<()> {
        let mut lexer = opened(document, Token::StartObject)?;
        while lexer.next().ok()? == Token::Name {
            let name = Some(lexer.resolve(lexer.name, &mut self.scratch).as_str());
            let place = names.iter().position(|wanted| *wanted == name);
            let (place, value) = match (place, lexer.next().ok()?) {
                (None, _) | (_, Token::Null) => {
                    lexer.skip_children().ok()?;
                    continue;
                }
                (Some(place), Token::String) => (place, lexer.resolve(lexer.string, &mut self.scratch)),
                (Some(place), _) => {
                    self.text.clear();
                    lexer.rewrite(&mut self.text, &mut self.scratch, LAST_PLAIN_IN_BYTES).ok()?;
                    (place, self.text.as_str().into())
                }
            };
            for (_, column) in names.iter().zip(&mut *columns).skip(place).filter(|(name, _)| **name == names[place]) {
                if column.len() > row {
                    column.truncate(row);
                }
                column.push_text(value);
            }
        }
        Some(())
    }

    /// Appends `document` to a column of variants. If it is not sound, this gives what makes the error.
    pub(crate) fn variant<'a>(
        &mut self,
        document: &'a str,
        column: &mut Column,
    ) -> Result<(), impl FnOnce() -> SqlError + use<'a>> {
        let mut lexer = Lexer::of_string(document, Syntax::STRICT);
        self.builder.clear();
        let built = lexer.first().and_then(|_| lexer.build(&mut self.builder, &mut self.scratch));
        let added = built.map_err(Ok).and_then(|()| column.push_variant(&mut self.builder).map_err(Err));
        added.map_err(|why| move || why.map_or_else(|error| error, |problem| malformed(document, &problem.to_string())))
    }
}
