//! The `xpath` functions: XPath 1.0, with the habits of the JVM's.

mod evaluate;
mod parse;

use datafusion::arrow::array::ArrayRef;

use self::evaluate::{Evaluator, Value};
use super::document::{Dialect, Document, Kind};
use crate::datasource::textual::Column;
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::args::Args;
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::signature::STRING;
use crate::types::SparkType;

pub(super) fn functions() -> Vec<Function> {
    macro_rules! xpath {
        ($($name:literal),+ => $result:expr) => {
            Function::scalar(&[$($name),+], &[STRING, STRING], |call| resolve(call, $result))
        };
    }
    let functions = [
        xpath!("xpath" => SparkType::Array(SparkType::String.into()))
            .note("Here and below: no DOCTYPE, `id`, `lang` or `namespace::`"),
        xpath!("xpath_boolean" => SparkType::Boolean),
        xpath!("xpath_short" => SparkType::Short),
        xpath!("xpath_int" => SparkType::Integer),
        xpath!("xpath_long" => SparkType::Long),
        xpath!("xpath_float" => SparkType::Float),
        xpath!("xpath_double", "xpath_number" => SparkType::Double),
        xpath!("xpath_string" => SparkType::String),
    ];
    functions.map(|function| function.kernel(kernel).exact().can_fail().nullable()).into()
}

fn resolve(mut call: Call, result: SparkType) -> Result<TypedExpr> {
    let path = call.constant(1)?;
    // A bad path is an error only once there is a document.
    if let Some(Err(refusal @ SqlError::Unsupported(_))) = path.try_as_str().flatten().map(parse::parse) {
        return Err(refusal);
    }
    call.args[1] = TypedExpr::folded(path, SparkType::String);
    call.returning(result)
}

fn kernel(args: &Args) -> Result<ArrayRef> {
    let (texts, path) = (args.nullable::<&str>(0), args.nullable::<&str>(1)(0).unwrap_or_default());
    let (expr, mut document, mut column) =
        (parse::parse(path), Document::new(Dialect::Tree), Column::new(&args.result));
    for row in 0..args.rows {
        let Some(text) = texts(row).filter(|text| !text.is_empty() && !path.is_empty()) else {
            column.push_null();
            continue;
        };
        let expr = expr.as_ref().map_err(Clone::clone)?;
        if !document.parse(text)? {
            return Err(SqlError::other(format!(
                "This is not an XML document: {}",
                &text[..text.floor_char_boundary(500)]
            )));
        }
        let evaluator = Evaluator(&document);
        push(evaluator, evaluator.evaluate_at_root(expr)?, &mut column)?;
    }
    column.into_array()
}

fn push(evaluator: Evaluator, value: Value, column: &mut Column) -> Result<()> {
    match column.data_type() {
        SparkType::Boolean => column.push(u8::from(value.is_true())),
        SparkType::Short => column.push(evaluator.number(&value) as i32 as i16),
        SparkType::Integer => column.push(evaluator.number(&value) as i32),
        SparkType::Long => column.push(evaluator.number(&value) as i64),
        SparkType::Float => column.push(evaluator.number(&value) as f32),
        SparkType::Double => column.push(evaluator.number(&value)),
        SparkType::String => column.push_text((*evaluator.string(&value)).into()),
        _ => {
            for at in value.into_nodes()? {
                match &evaluator.0.nodes[at] {
                    node if matches!(node.kind, Kind::Root | Kind::Element) => column.children[0].push_null(),
                    node => column.children[0].push_text(evaluator.0.first_section(node).into()),
                }
            }
            column.end_list();
        }
    }
    Ok(())
}
