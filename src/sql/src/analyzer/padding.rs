//! `CHAR(n)` and `VARCHAR(n)`. Their values are strings; as in Spark, a column's metadata keeps the declared type.

use serde_json::{Value, json};

use super::{Analyzer, Relation, build};
use crate::error::Result;
use crate::functions::{self, TypedExpr};
use crate::plan::{Column, Length};
use crate::types::{Details, SparkType, StructField};

const DECLARED_TYPE: &str = "__CHAR_VARCHAR_TYPE_STRING";
const COMMENT: &str = "comment";

/// The operators before which the shorter side is padded.
const COMPARISONS: [&str; 10] = ["=", "==", "<=>", "!=", "<>", "<", "<=", ">", ">=", "in"];

fn metadata(details: &Details, key: &str) -> Option<String> {
    Some(serde_json::from_str::<Value>(details.metadata.as_ref()?).ok()?[key].as_str()?.to_owned())
}

fn length(details: &Details) -> Option<Length> {
    Length::parse(&metadata(details, DECLARED_TYPE)?)
}

/// The column that a table gets for a query's.
pub(super) fn column(field: StructField, details: &Details) -> Column {
    let length = length(details).filter(|_| field.data_type == SparkType::String);
    Column { field, length, comment: metadata(details, COMMENT) }
}

impl Analyzer<'_> {
    /// Gives the first columns of `relation` what `declared` says of them.
    pub(super) fn as_declared(
        &self,
        Relation { plan, mut columns }: Relation,
        declared: &[Column],
    ) -> Result<Relation> {
        let mut padded = Vec::new();
        for (column, declared) in columns.iter_mut().zip(declared) {
            // The files may have come from a writer that did not pad.
            if let Some(Length::Char(length)) = declared.length {
                let output = self.fresh(&column.name);
                padded.push(build::named(self.pad(column.value.clone(), length)?.expr, &output));
                *column = column.clone().at(output);
            }
            let notes =
                [(COMMENT, declared.comment.clone()), (DECLARED_TYPE, declared.length.map(|it| it.to_string()))];
            let notes: serde_json::Map<_, _> =
                notes.into_iter().filter_map(|(key, value)| Some((key.to_owned(), json!(value?)))).collect();
            if !notes.is_empty() {
                column.value.details.metadata = Some(Value::Object(notes).to_string().into());
            }
        }
        Ok(Relation { plan: build::extend(plan, padded)?, columns })
    }

    /// If `function` compares a `CHAR` column with constants or with another, pads its `args` to one length.
    pub(super) fn pad_compared(&self, function: &str, args: Vec<TypedExpr>) -> Result<Vec<TypedExpr>> {
        let declared = |arg: &TypedExpr| match length(&arg.details) {
            Some(Length::Char(length)) if arg.data_type == SparkType::String => Some(length),
            _ => None,
        };
        let columns = if function == "in" { args.get(..1).unwrap_or_default() } else { &args };
        if !COMPARISONS.contains(&function) || !columns.iter().any(|arg| declared(arg).is_some()) {
            return Ok(args);
        }
        let mut lengths = Vec::new();
        for (at, arg) in args.iter().enumerate() {
            let length = match declared(arg).filter(|_| at < columns.len()) {
                Some(length) => Some(length),
                None if arg.data_type != SparkType::String => return Ok(args),
                None => match arg.constant()? {
                    Some(value) => value.try_as_str().flatten().map(|text| text.chars().count() as i32),
                    None => return Ok(args),
                },
            };
            lengths.push(length);
        }
        let longest = lengths.iter().flatten().copied().max().unwrap_or_default();
        let pad = |(arg, length): (TypedExpr, Option<i32>)| match length {
            Some(length) if length < longest => functions::call("rpad", vec![arg, TypedExpr::int(longest)], &self.conf),
            _ => Ok(arg),
        };
        args.into_iter().zip(lengths).map(pad).collect()
    }

    /// `value` with at least `length` characters.
    fn pad(&self, value: TypedExpr, length: i32) -> Result<TypedExpr> {
        let call = |name, args| functions::call(name, args, &self.conf);
        let length = call("greatest", vec![call("length", vec![value.clone()])?, TypedExpr::int(length)])?;
        call("rpad", vec![value, length])
    }
}
