//! The functions that make variants and take them apart.

use datafusion::arrow::array::{Array, ArrayRef};

use super::variant_cast::{self, convert, is_convertible};
use crate::datasource::json::Splitter;
use crate::datasource::textual::Column;
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::aggregate::{Sketch, read_plain, sketching, write_plain};
use crate::functions::args::{self, Args};
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::signature::{ANY, Param, STRING, Takes, mismatch};
use crate::functions::string::build::Last;
use crate::functions::udf::Binding;
use crate::types::variant::{self, Value, Variant, merge_schemas, schema_text};
use crate::types::{Details, SparkType, StructField};

const VARIANT: Param = &[Takes::Variant];

impl<'a> args::Value<'a> for Variant<'a> {
    fn reader(array: &'a dyn Array) -> impl Fn(usize) -> Self {
        variant::reader(array)
    }
}

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::simple(&["parse_json"], &[STRING], SparkType::Variant, parse_json).can_fail(),
        Function::scalar(&["try_parse_json"], &[STRING], |call| call.trying().forward("parse_json")),
        Function::scalar(&["to_variant_object"], &[ANY], |call| match call.arg_type(0) {
            source if source.is_nested() && is_convertible(source, true) => call.returning(SparkType::Variant),
            source => Err(cannot_cast(&call, source, &SparkType::Variant)),
        })
        .kernel(variant_cast::cast)
        .can_fail(),
        Function::scalar(&["variant_get"], &[VARIANT, STRING, ANY], variant_get)
            .optional(1)
            .kernel(get)
            .can_fail()
            .nullable()
            .written("variant_get({}, {})"),
        Function::scalar(&["try_variant_get"], &[VARIANT, STRING, ANY], |call| call.trying().forward("variant_get"))
            .optional(1)
            .written("try_variant_get({}, {})"),
        Function::scalar(&["variant:"], &[ANY, STRING], |call| match call.arg_type(0) {
            SparkType::Variant => call.forward("variant_get"),
            other => {
                let message = format!("Only a VARIANT can have a path after a colon, and this is {}.", other.sql());
                Err(SqlError::new("COLUMN_IS_NOT_VARIANT_TYPE", message))
            }
        })
        .written("variant_get({}, {})")
        .note("Written `v:a.b[0]`"),
        Function::simple(&["is_variant_null"], &[VARIANT], SparkType::Boolean, |args| {
            let read = args.nullable::<Variant>(0);
            args.collect(|row| Ok(Some(matches!(read(row).map(Variant::value).transpose()?, Some(Value::Null)))))
        })
        .sees_nulls()
        .never_null(),
        Function::simple(&["schema_of_variant"], &[VARIANT], SparkType::String, |args| {
            args.try_map(|variant: Variant| Ok(Some(schema_text(&variant.value()?.schema()?))))
        }),
        Function::aggregate(&["schema_of_variant_agg"], &[VARIANT], |call| call.returning(SparkType::String))
            .aggregator(sketching::<MergedSchema>)
            .never_null(),
        Function::generator(&["variant_explode", "variant_explode_outer"], &[VARIANT], |call| {
            let columns = [("pos", SparkType::Integer), ("key", SparkType::String), ("value", SparkType::Variant)];
            let row =
                SparkType::Struct(columns.map(|(name, data_type)| StructField { name: name.into(), data_type }).into());
            let details = Details::new(true).with_parts([true, false, true].map(Details::new));
            Ok(call.returning(SparkType::Array(row.into()))?.with(Details::default().with_parts([details])))
        })
        .parameter_names(&["input"])
        .kernel(explode),
    ]
    .into_iter()
    .map(Function::exact)
    .collect()
}

fn cannot_cast(call: &Call, source: &SparkType, target: &SparkType) -> SqlError {
    mismatch(call.name(), "CAST_WITHOUT_SUGGESTION", format!("cannot cast {} to {}", source.sql(), target.sql()))
}

fn parse_json(args: &Args) -> Result<ArrayRef> {
    let (documents, mut splitter, mut column) =
        (args.nullable::<&str>(0), Splitter::default(), Column::new(&args.result));
    for row in 0..args.rows {
        if let Some(Err(error)) = documents(row).map(|document| splitter.variant(document, &mut column)) {
            args.fail_always::<()>(error)?;
        }
        column.pad(row + 1);
    }
    column.into_array()
}

fn variant_get(mut call: Call) -> Result<TypedExpr> {
    let target = if call.args.len() > 2 { call.take_schema(2)?.0 } else { SparkType::Variant };
    if !is_convertible(&target, true) {
        return Err(cannot_cast(&call, &SparkType::Variant, &target));
    }
    Ok(call.returning(target)?.with(Details::default()))
}

enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// The step that `path` starts with, and what follows it.
fn step(path: &str) -> Option<(Step<'_>, &str)> {
    let enclosed = |open: &str, quote: char| {
        let (key, rest) = path.strip_prefix(open)?.split_once(quote)?;
        Some((Step::Key(key), rest.strip_prefix(']')?))
    };
    if let Some(rest) = path.strip_prefix('.') {
        let (key, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
        return (!key.is_empty()).then_some((Step::Key(key), rest));
    }
    enclosed("['", '\'').or_else(|| enclosed("[\"", '"')).or_else(|| {
        let (digits, rest) = path.strip_prefix('[')?.split_once(']')?;
        let index = digits.parse::<i32>().ok().filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()))?;
        Some((Step::Index(index as usize), rest))
    })
}

fn parse_path(path: &str) -> Result<Vec<Step<'_>>> {
    let invalid = || {
        let message = format!("`{path}` is no path into a variant. Write `$`, then steps such as .a, ['a'] and [0].");
        SqlError::new("INVALID_VARIANT_GET_PATH", message)
    };
    let (mut steps, mut rest) = (Vec::new(), path.strip_prefix('$').ok_or_else(invalid)?);
    while !rest.is_empty() {
        let (next, after) = step(rest).ok_or_else(invalid)?;
        steps.push(next);
        rest = after;
    }
    Ok(steps)
}

fn follow<'a>(mut variant: Variant<'a>, path: &[Step]) -> Result<Option<Variant<'a>>> {
    for step in path {
        let part = match (step, variant.value()?) {
            (Step::Key(key), Value::Object(fields)) => fields.find(key)?,
            (Step::Index(index), Value::Array(elements)) if *index < elements.len => Some(elements.get(*index)?),
            _ => None,
        };
        let Some(part) = part else { return Ok(None) };
        variant = part;
    }
    Ok(Some(variant))
}

fn get(args: &Args) -> Result<ArrayRef> {
    let (read, mut last) = (args.complete_rows::<(Variant, &str)>(), Last::default());
    let mut found = Vec::with_capacity(args.rows);
    for row in 0..args.rows {
        found.push(read(row).map_or(Ok(None), |(variant, path)| follow(variant, last.get(path, parse_path)?))?);
    }
    convert(args, &found, &args.result)
}

/// The schema that holds all the variants of a group.
#[derive(serde::Deserialize)]
struct MergedSchema;

impl Sketch for MergedSchema {
    type Value<'a> = Variant<'a>;
    type State = SparkType;
    type Output = String;

    fn empty(&self) -> Result<SparkType> {
        Ok(SparkType::Null)
    }

    fn add(&self, schema: &mut SparkType, variant: Variant) -> Result<()> {
        *schema = merge_schemas(schema, &variant.value()?.schema()?);
        Ok(())
    }

    fn merge(&self, schema: &mut SparkType, bytes: &[u8]) -> Result<()> {
        *schema = merge_schemas(schema, &read_plain(bytes)?);
        Ok(())
    }

    fn write(&self, schema: SparkType, out: &mut Vec<u8>) -> Result<()> {
        write_plain(&schema, out)
    }

    fn finish(&self, schema: &mut SparkType, _: &Binding) -> Result<Option<String>> {
        Ok(Some(schema_text(schema)))
    }

    fn heap_bytes(&self, schema: &SparkType) -> usize {
        if let SparkType::Struct(fields) = schema { 2 * size_of_val(&**fields) } else { 0 }
    }
}

fn explode(args: &Args) -> Result<ArrayRef> {
    let (read, mut lists) = (args.nullable::<Variant>(0), Column::new(&args.result));
    for row in 0..args.rows {
        if let Some(whole @ (Value::Array(parts) | Value::Object(parts))) = read(row).map(Variant::value).transpose()? {
            let rows = &mut lists.children[0];
            for index in 0..parts.len {
                rows.children[0].push(index as i32);
                if matches!(whole, Value::Object(_)) {
                    rows.children[1].push_text(parts.key(index)?.into());
                }
                let part = parts.get(index)?;
                rows.children[2].push_variant_bytes([part.bytes()?, part.metadata]);
                rows.end_structs(1);
            }
        }
        lists.end_list();
    }
    lists.into_array()
}
