//! The JSON functions.

use datafusion::arrow::array::{ArrayRef, AsArray, new_empty_array};

use super::{parse_schema, schema_text, write_rows};
use crate::datasource::json::{Json, Picker, Splitter, array_length, has_nested_keys, has_other_keys};
use crate::datasource::textual::Column;
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::args::Args;
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::signature::{ANY, STRING, mismatch};
use crate::types::{Details, SparkType, StructField};

const REFUSED_OPTIONS: &[&str] = &["maxNestingDepth", "maxNumLen", "maxStringLen", "singleVariantColumn"];

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::simple(&["get_json_object"], &[STRING, STRING], SparkType::String, get_json_object)
            .exact()
            .nullable(),
        Function::generator(&["json_tuple"], &[ANY, ANY], json_tuple).variadic().kernel(make_tuples).sees_nulls(),
        Function::simple(&["json_array_length"], &[STRING], SparkType::Integer, |args| {
            args.try_map(|document: &str| Ok(array_length(document)))
        })
        .exact()
        .nullable(),
        Function::simple(&["json_object_keys"], &[STRING], SparkType::Array(SparkType::String.into()), object_keys)
            .exact()
            .nullable(),
        Function::scalar(&["from_json"], &[ANY, ANY, ANY], from_json)
            .optional(1)
            .kernel(|args| args.format::<Json>()?.parse_strings(args.expanded(0)?.as_string_view(), &args.result))
            .can_fail()
            .nullable()
            .written_by(|name, args| match args.get(1).map(|(schema, _)| parse_schema(schema)) {
                Some(Ok((SparkType::Map(..), _))) => "entries".to_owned(),
                _ => format!("{name}({})", args.first().map_or("", |(text, _)| text)),
            }),
        Function::scalar(&["to_json"], &[ANY, ANY], to_json)
            .optional(1)
            .kernel(|args| {
                let values = args.expanded(0)?;
                write_rows(&values, args.format::<Json>()?.documents(&values, &args.types[0])?)
            })
            .nullable()
            .written("to_json({})")
            .note("Keys that are arrays or structs only in a constant map"),
        Function::scalar(&["schema_of_json"], &[ANY, ANY], |mut call| {
            Ok(schema_text(&options(&mut call)?.infer_string(&call.sample()?)?))
        })
        .optional(1)
        .written("schema_of_json({})"),
    ]
}

fn options(call: &mut Call) -> Result<Json> {
    Json::new(&mut call.take_options(REFUSED_OPTIONS)?, call.conf)
}

fn check_root(call: &Call, root: &SparkType) -> Result<()> {
    let problem = || format!("it needs a struct, an array, a map or a variant, and not {}", root.sql());
    let is_root = root.is_nested() || *root == SparkType::Variant;
    is_root.then_some(()).ok_or_else(|| mismatch(call.name(), "INVALID_JSON_SCHEMA", problem()))
}

fn from_json(mut call: Call) -> Result<TypedExpr> {
    let (schema, json) = (call.take_schema(1)?, options(&mut call)?);
    check_root(&call, &schema.0)?;
    if schema.0.contains(has_other_keys) {
        return Err(mismatch(call.name(), "INVALID_JSON_MAP_KEY_TYPE", "the keys of a map must be strings"));
    }
    call.check_parsing(&json.damage, &schema.0)?;
    call.parsing(&json, schema)
}

fn to_json(mut call: Call) -> Result<TypedExpr> {
    call.type_null()?;
    let (json, source) = (options(&mut call)?, call.arg_type(0));
    check_root(&call, source)?;
    if source.contains(has_nested_keys) && call.args[0].value().is_none() {
        return Err(SqlError::unsupported("`to_json` of a map whose keys are arrays or structs"));
    }
    // A bad pattern, or a type that cannot be written, is found before anything runs.
    json.documents(&new_empty_array(&source.to_arrow()), source).map(drop)?;
    call.returning_with(&json, SparkType::String)
}

fn get_json_object(args: &Args) -> Result<ArrayRef> {
    let mut picker = Picker::default();
    args.try_write(|(document, path): (&str, &str), out: &mut String| picker.pick(document, path, out))
}

fn object_keys(args: &Args) -> Result<ArrayRef> {
    let (documents, mut splitter, mut keys) =
        (args.nullable::<&str>(0), Splitter::default(), Column::new(&args.result));
    for row in 0..args.rows {
        if documents(row).and_then(|document| splitter.names(document, &mut keys.children[0])).is_some() {
            keys.end_list();
        } else {
            keys.truncate(row);
            keys.push_null();
        }
    }
    keys.into_array()
}

fn json_tuple(call: Call) -> Result<TypedExpr> {
    if call.args.iter().any(|arg| arg.data_type != SparkType::String) {
        return Err(mismatch(call.name(), "NON_STRING_TYPE", "all arguments must be strings"));
    }
    let field = |index| StructField { name: format!("c{index}"), data_type: SparkType::String };
    let row = SparkType::Struct((0..call.args.len() - 1).map(field).collect());
    Ok(call.returning(SparkType::Array(row.into()))?.with(Details::new(true).with_parts([Details::new(true)])))
}

fn make_tuples(args: &Args) -> Result<ArrayRef> {
    let readers: Vec<_> = (0..args.arrays.len()).map(|index| args.nullable::<&str>(index)).collect();
    let (mut splitter, mut lists, mut names) = (Splitter::default(), Column::new(&args.result), Vec::new());
    for row in 0..args.rows {
        names.clear();
        names.extend(readers[1..].iter().map(|name| name(row)));
        let tuples = &mut lists.children[0];
        if readers[0](row).and_then(|document| splitter.fields(document, &names, &mut tuples.children, row)).is_none() {
            tuples.truncate(row);
        }
        tuples.end_structs(1);
        lists.end_list();
    }
    lists.into_array()
}
