//! The CSV functions.

use datafusion::arrow::array::{Array, ArrayRef, AsArray, new_empty_array};

use super::schema_text;
use crate::datasource::csv::{Csv, CsvWriter};
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::args::Args;
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::signature::{ANY, mismatch};
use crate::functions::string::build::Buffer;
use crate::types::{SparkType, StructField};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::scalar(&["from_csv"], &[ANY, ANY, ANY], from_csv)
            .optional(1)
            .kernel(|args| {
                args.format::<Csv>()?.parse_strings(args.expanded(0)?.as_string_view(), fields(&args.result))
            })
            .can_fail()
            .written("from_csv({})")
            .note("No `VARIANT` fields"),
        Function::scalar(&["to_csv"], &[ANY, ANY], to_csv)
            .optional(1)
            .kernel(|args: &Args| write(&args.format()?, &args.expanded(0)?, &args.types[0]))
            .nullable()
            .written("to_csv({})"),
        Function::scalar(&["schema_of_csv"], &[ANY, ANY], |mut call| {
            Ok(schema_text(&options(&mut call)?.infer_string(&call.sample()?)?))
        })
        .optional(1)
        .written("schema_of_csv({})"),
    ]
}

fn options(call: &mut Call) -> Result<Csv> {
    Csv::new(&mut call.take_options(&["singleVariantColumn"])?, call.conf, true)
}

/// The fields of a struct, and none of any other type.
fn fields(data_type: &SparkType) -> &[StructField] {
    if let SparkType::Struct(fields) = data_type { fields } else { &[] }
}

fn from_csv(mut call: Call) -> Result<TypedExpr> {
    let schema = call.take_schema(1)?;
    if !matches!(schema.0, SparkType::Struct(_)) {
        let message = format!("The schema for `from_csv` must be a struct, and not {}.", schema.0.sql());
        return Err(SqlError::new("INVALID_SCHEMA.NON_STRUCT_TYPE", message));
    }
    let csv = options(&mut call)?;
    call.check_parsing(&csv.damage, &schema.0)?;
    for StructField { name, data_type } in fields(&schema.0) {
        if *data_type == SparkType::Variant {
            return Err(SqlError::unsupported("`from_csv` to a VARIANT"));
        } else if data_type.is_nested() || *data_type == SparkType::Null {
            let message = format!("CSV cannot hold the field `{name}`, of the type {}.", data_type.sql());
            return Err(SqlError::new("UNSUPPORTED_DATATYPE", message));
        }
    }
    call.parsing(&csv, schema)
}

fn to_csv(mut call: Call) -> Result<TypedExpr> {
    call.type_null()?;
    let (csv, source) = (options(&mut call)?, call.arg_type(0));
    if !matches!(source, SparkType::Struct(_)) || source.contains(|part| *part == SparkType::Variant) {
        let problem = format!("it needs a struct with no variant in it, and not {}", source.sql());
        return Err(mismatch(call.name(), "UNSUPPORTED_INPUT_TYPE", problem));
    }
    // A bad pattern is found before anything runs.
    write(&csv, &new_empty_array(&source.to_arrow()), source)?;
    call.returning_with(&csv, SparkType::String)
}

fn write(csv: &Csv, structs: &ArrayRef, data_type: &SparkType) -> Result<ArrayRef> {
    let writer = CsvWriter::new(csv, fields(data_type));
    let record = writer.records(structs.as_struct().columns())?;
    // As in Spark, a record that is one NULL is NULL.
    String::build(structs.len(), |row, out| {
        Ok(structs.is_valid(row).then(|| record(out, row)).transpose()?.filter(|()| !out.is_empty()))
    })
}
