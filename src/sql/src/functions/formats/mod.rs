//! Functions for values in JSON, CSV and XML, and for variants.
//!
//! A call's schema and options are read once, as it is resolved. The kernel gets the options as a last, binary argument.

mod csv;
mod json;
mod variant;
pub(super) mod variant_cast;
mod xml;

use std::sync::LazyLock;

use datafusion::arrow::array::{Array, ArrayRef, AsArray};
use datafusion::common::ScalarValue;
use regex::Regex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::TypedExpr;
use super::args::Args;
use super::call::Call;
use super::function::Function;
use super::signature::{mismatch, unexpected_type};
use super::string::build::Buffer;
use crate::datasource::Options;
use crate::datasource::textual::Damage;
use crate::error::{Result, SqlError};
use crate::parser;
use crate::types::{self, Details, SparkType};

pub(super) fn functions() -> Vec<Function> {
    [json::functions(), csv::functions(), variant::functions(), xml::functions()].into_iter().flatten().collect()
}

/// The type that `text` describes, in DDL or in JSON.
fn parse_schema(text: &str) -> Result<(SparkType, Details)> {
    static SIZED_STRING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)\b(var)?char(acter)?\s*\(\s*\d").expect("the pattern is valid"));
    let parsed = match serde_json::from_str::<serde_json::Value>(text) {
        Ok(value) if value.is_object() || value.is_string() => {
            types::json::parse_type(text).map(|data_type| (data_type, Details::from_json(&value)))
        }
        _ => parser::parse_schema(text),
    };
    match parsed {
        Ok(_) if SIZED_STRING.is_match(text) => Err(SqlError::new(
            "UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING",
            "CHAR and VARCHAR are only for the columns of tables. Use STRING.",
        )),
        // Spark reports what is wrong with the text as the name of a type.
        Err(SqlError::Spark { .. }) => parser::parse_type(text),
        other => other,
    }
}

/// `details` of a value of `data_type`, in which every part may be NULL.
fn nullable(details: &Details, data_type: &SparkType) -> Details {
    let parts = match data_type {
        SparkType::Array(element) => vec![&**element],
        SparkType::Map(key, value) => vec![&**key, value],
        SparkType::Struct(fields) => fields.iter().map(|field| &field.data_type).collect(),
        _ => Vec::new(),
    };
    let mut nullable = details.clone();
    nullable.not_null = false;
    nullable.with_parts(parts.into_iter().enumerate().map(|(index, part)| self::nullable(&details.part(index), part)))
}

impl Call<'_> {
    /// Takes the argument at `index`, which describes a type.
    fn take_schema(&mut self, index: usize) -> Result<(SparkType, Details)> {
        let schema = self.args.remove(index).constant()?;
        let Some(text) = schema.as_ref().and_then(ScalarValue::try_as_str).flatten() else {
            let message = format!("The schema for `{}` must be a constant string that is not NULL.", self.name());
            return Err(SqlError::new("INVALID_SCHEMA.NON_STRING_LITERAL", message));
        };
        parse_schema(text).map(|(data_type, details)| (data_type.clone(), nullable(&details, &data_type)))
    }

    /// Takes the second argument, if there is one, which is a map of options. As in Spark, unknown ones do nothing.
    fn take_options(&mut self, refused: &[&str]) -> Result<Options> {
        let Some(options) = self.args.split_off(1).pop() else { return Ok(Options::new(&[])) };
        let invalid = |subclass| {
            let message = format!("The options of `{}` must be a call of `map` on constant strings.", self.name());
            Err(SqlError::new(format!("INVALID_OPTIONS.{subclass}"), message))
        };
        let map = match options.constant()? {
            Some(ScalarValue::Map(map)) if map.is_valid(0) => map.value(0),
            _ => return invalid("NON_MAP_FUNCTION"),
        };
        let [Some(keys), Some(values)] = [0, 1].map(|index| map.column(index).as_string_view_opt()) else {
            return invalid("NON_STRING_TYPE");
        };
        let mut entries = Vec::new();
        for (key, value) in keys.iter().flatten().zip(values) {
            let value = value.ok_or_else(|| SqlError::other(format!("The option `{key}` cannot be NULL.")))?;
            let is_among = |names: &[&str], name: &str| names.iter().any(|known| known.eq_ignore_ascii_case(name));
            if is_among(refused, key) {
                return Err(SqlError::unsupported(format!("the option `{key}` of `{}`", self.name())));
            }
            // Spark takes a mode that it does not know for the default.
            if !is_among(&["mode"], key) || is_among(&["FAILFAST", "DROPMALFORMED"], value) {
                entries.push((key.to_owned(), value.to_owned()));
            }
        }
        Ok(Options::new(&entries))
    }

    /// The first argument of a `schema_of_` function.
    fn sample(&self) -> Result<String> {
        match self.constant(0)? {
            null if null.is_null() => Err(mismatch(self.name(), "UNEXPECTED_NULL", "the text must not be NULL")),
            ScalarValue::Utf8View(Some(text)) => Ok(text),
            _ => Err(unexpected_type(self.name(), 0, "string", self.arg_type(0))),
        }
    }

    /// Applies the kernel to the first argument and to `format`.
    fn returning_with(mut self, format: &impl Serialize, result: SparkType) -> Result<TypedExpr> {
        self.args.push(TypedExpr::binary(postcard::to_allocvec(format).map_err(SqlError::other)?));
        self.returning(result)
    }

    /// Gives a bare `NULL` that is to be written a type that can be.
    fn type_null(&mut self) -> Result<()> {
        if *self.arg_type(0) == SparkType::Null { self.coerce(0, &SparkType::Struct([].into())) } else { Ok(()) }
    }

    /// Fails unless the first argument is text, and can be parsed to `schema` with these options.
    fn check_parsing(&mut self, damage: &Damage, schema: &SparkType) -> Result<()> {
        match self.arg_type(0) {
            SparkType::Null | SparkType::String => self.coerce(0, &SparkType::String)?,
            other => return Err(unexpected_type(self.name(), 0, "string", other)),
        }
        damage.check_function(self.name(), schema)
    }

    /// As [`Self::returning_with`], for a result that is of a schema.
    fn parsing(self, format: &impl Serialize, (result, parts): (SparkType, Details)) -> Result<TypedExpr> {
        let details = parts.derived(self.has_no_null());
        Ok(self.returning_with(format, result)?.with(details))
    }
}

/// The result of a `schema_of_` function.
fn schema_text(schema: &SparkType) -> TypedExpr {
    TypedExpr::folded(ScalarValue::Utf8View(Some(schema.sql())), SparkType::String)
}

impl Args<'_> {
    /// What [`Call::returning_with`] was given.
    fn format<T: DeserializeOwned>(&self) -> Result<T> {
        postcard::from_bytes(self.arrays[1].as_binary_view().value(0)).map_err(SqlError::other)
    }
}

/// The text that `write` gives for each row of `array` that is not NULL.
fn write_rows(array: &dyn Array, write: impl Fn(&mut String, usize) -> Result<()>) -> Result<ArrayRef> {
    String::build(array.len(), |row, out| array.is_valid(row).then(|| write(out, row)).transpose())
}
