//! Generators, which make several rows from one. Each gives an array with a struct for each of its rows.

use super::call::Call;
use super::function::Function;
use super::signature::{ANY, mismatch, unexpected_type};
use super::{TypedExpr, entries};
use crate::error::Result;
use crate::limits;
use crate::types::SparkType;

/// How many rows `stack` may add that hold nothing but NULL.
const MAX_EMPTY_ROWS: usize = 1000;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::generator(&["explode", "explode_outer"], &[ANY], |mut call| entries(call.args.remove(0), false))
            .parameter_names(&["collection"]),
        Function::generator(&["posexplode", "posexplode_outer"], &[ANY], |mut call| entries(call.args.remove(0), true))
            .parameter_names(&["collection"]),
        Function::generator(&["inline", "inline_outer"], &[ANY], |mut call| match call.arg_type(0) {
            SparkType::Array(element) if matches!(**element, SparkType::Struct(_)) => Ok(call.args.remove(0)),
            other => Err(unexpected_type("inline", 0, "array<struct>", other)),
        })
        .parameter_names(&["input"]),
        Function::generator(&["stack"], &[ANY, ANY], stack).variadic(),
    ]
}

fn stack(call: Call) -> Result<TypedExpr> {
    if *call.arg_type(0) != SparkType::Integer {
        return Err(unexpected_type("stack", 0, "int", call.arg_type(0)));
    }
    let values = &call.args[1..];
    let rows = match call.constant(0)? {
        datafusion::common::ScalarValue::Int32(Some(rows @ 1..)) => rows as usize,
        _ => return Err(mismatch("stack", "VALUE_OUT_OF_RANGE", "the number of rows must be positive")),
    };
    if rows > values.len() + MAX_EMPTY_ROWS {
        return Err(limits::exceeded(format!(
            "`stack` may make at most {MAX_EMPTY_ROWS} rows more than it has values."
        )));
    }
    let width = values.len().div_ceil(rows);
    let mut structs = vec![Vec::new(); rows];
    for column in 0..width {
        let cells = || values.iter().skip(column).step_by(width);
        let first = cells().find(|cell| cell.data_type != SparkType::Null).unwrap_or(&values[column]);
        let data_type = &first.data_type;
        // Only a NULL that is written as such takes the type of its column.
        for other in cells().filter(|cell| cell.data_type != SparkType::Null || !cell.is_literal) {
            let problem = if other.data_type != *data_type {
                format!("column {column} is both {} and {}", data_type.sql(), other.data_type.sql())
            } else if !first.details.has_same_nulls_inside(&other.details, data_type) {
                format!(
                    "the values of column {column} differ in which parts may be NULL; cast each to {}",
                    data_type.sql()
                )
            } else {
                continue;
            };
            return Err(mismatch("stack", "STACK_COLUMN_DIFF_TYPES", problem));
        }
        for (row, fields) in structs.iter_mut().enumerate() {
            let value = match values.get(row * width + column).filter(|value| value.data_type == *data_type) {
                Some(value) => value.clone().with(value.details.derived(false)),
                None => TypedExpr::null_of(data_type.clone())?,
            };
            fields.extend([TypedExpr::string(&format!("col{column}")), value]);
        }
    }
    let structs = structs.into_iter().map(|fields| call.call("named_struct", fields));
    call.call("array", structs.collect::<Result<Vec<_>>>()?)
}
