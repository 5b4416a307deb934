//! Arrays, maps and structs: making them, and taking them apart.

mod array;
mod element;
mod keys;
mod lambda;
mod lists;
mod map;
mod sequence;
mod set;
mod typing;

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, Int32Array, StructArray, new_empty_array};
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::arrow::compute::{is_null, nullif};

pub use self::array::arrays_zip;
pub(super) use self::array::shuffled;
pub use self::element::{entries, field_of_each, item};
pub(super) use self::keys::Keys;
pub(super) use self::lambda::HigherOrder;
pub(crate) use self::lambda::{Closure, PREFIX as CLOSURE_PREFIX};
pub use self::lambda::{
    VARIABLE_NAME, close_lambdas, convert_parts, lambda, lambda_variables, part_variable, with_part,
};
use self::lists::end_to_end;
pub(super) use self::lists::{GAP, Lists, Shape, check_count, gather};
pub(super) use self::map::{checked_maps, sorted_maps};
pub(super) use self::typing::have_one_shape;
use self::typing::{array_details, element_of};
use super::TypedExpr;
use super::args::Args;
use super::call::Call;
use super::function::Function;
use super::signature::{ANY, INT, Takes, mismatch};
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::types::{Details, SparkType, StructField, arrow_fields};

pub(super) fn functions() -> Vec<Function> {
    let own = vec![
        Function::scalar(&["array"], &[ANY], |mut call| {
            let element = call.unify()?;
            call.returning(SparkType::Array(element.into()))
        })
        .optional(1)
        .variadic()
        .kernel(|args| {
            let (shape, elements) = side_by_side(&args.arrays, args.rows, element_of(&args.result))?;
            shape.arrays(elements)
        })
        .sees_nulls()
        .nulls_by(|call| array_details(true, merged_details(&call.args))),
        Function::scalar(&["named_struct"], &[ANY], named_struct)
            .optional(1)
            .variadic()
            .kernel(make_struct)
            .sees_nulls()
            .nulls_by(|call| Details::new(true).with_parts(call.args.iter().map(|arg| arg.details.clone()))),
        // The analyzer names the fields after columns where it can.
        Function::scalar(&["struct"], &[ANY], |mut call| {
            let named = |(index, value): (usize, _)| [TypedExpr::string(&format!("col{}", index + 1)), value];
            call.args = std::mem::take(&mut call.args).into_iter().enumerate().flat_map(named).collect();
            call.forward("named_struct")
        })
        .optional(1)
        .variadic(),
        Function::scalar(&["size", "cardinality"], &[&[Takes::Array, Takes::Map]], |call| {
            let (conf, size) = (call.conf, call.forward("count_elements")?);
            if conf.ansi { Ok(size) } else { Call::of("coalesce", [size, TypedExpr::int(-1)], conf)?.resolve() }
        }),
        Function::simple(&["count_elements"], &[ANY], SparkType::Integer, |args| {
            let shape = Lists::of(&args.arrays[0]).shape();
            Ok(Arc::new(Int32Array::new(shape.offsets.lengths().map(|length| length as i32).collect(), shape.nulls)))
        })
        .internal(),
        Function::scalar(&["field"], &[ANY, INT], |call| call.returning_same()).kernel(get_field).internal(),
    ];
    let others =
        [element::functions, array::functions, set::functions, sequence::functions, map::functions, lambda::functions];
    own.into_iter().chain(others.into_iter().flat_map(|functions| functions())).collect()
}

/// Of a value that is any one of `values`.
fn merged_details(values: &[TypedExpr]) -> Details {
    values.iter().map(|value| value.details.clone()).reduce(|all, next| all.or(&next)).unwrap_or(Details::new(true))
}

/// For each of `rows` rows, a list with one value of each of `columns`, which are of `data_type`.
fn side_by_side(columns: &[ArrayRef], rows: usize, data_type: &SparkType) -> Result<(Shape, ArrayRef)> {
    let mut cells = vec![0; check_count(columns.len() * rows)?];
    let shape = Shape { offsets: OffsetBuffer::from_repeated_length(columns.len(), rows), nulls: None };
    if columns.is_empty() {
        return Ok((shape, new_empty_array(&data_type.to_arrow())));
    }
    let (values, starts) = end_to_end(columns)?;
    for (index, (column, start)) in columns.iter().zip(starts).enumerate() {
        let (cells, last) = (cells.iter_mut().skip(index).step_by(columns.len()), column.len() - 1);
        cells.enumerate().for_each(|(row, cell)| *cell = (start + row.min(last)) as u32);
    }
    Ok((shape, gather(&values, &cells)?))
}

fn named_struct(mut call: Call) -> Result<TypedExpr> {
    if !call.args.len().is_multiple_of(2) {
        return Err(SqlError::new(
            "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
            "`named_struct` takes pairs of a name and a value.",
        ));
    }
    let field = |pair: &[TypedExpr]| match pair[0].constant()?.as_ref().and_then(|name| name.try_as_str()) {
        Some(Some(name)) => Ok(StructField { name: name.to_owned(), data_type: pair[1].data_type.clone() }),
        Some(None) => Err(mismatch("named_struct", "UNEXPECTED_NULL", "a field name must not be NULL")),
        None => Err(mismatch(
            "named_struct",
            "CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING",
            "names must be constant strings",
        )),
    };
    let fields = call.args.chunks(2).map(field).collect::<Result<_>>()?;
    call.args = call.args.into_iter().skip(1).step_by(2).collect();
    call.returning(SparkType::Struct(fields))
}

fn make_struct(args: &Args) -> Result<ArrayRef> {
    let SparkType::Struct(fields) = &args.result else { unreachable!("`named_struct` is resolved to a struct type") };
    Ok(Arc::new(StructArray::try_new_with_length(arrow_fields(fields), args.all_expanded()?, None, args.rows)?))
}

/// The field at `index` of the struct `value`.
pub fn field(value: TypedExpr, index: usize) -> Result<TypedExpr> {
    let result = match &value.data_type {
        SparkType::Struct(fields) if index < fields.len() => fields[index].data_type.clone(),
        other => return Err(SqlError::other(format!("{other} has no field {index}"))),
    };
    let mut details = value.details.part(index);
    details.not_null &= value.details.not_null;
    Ok(Call::of("field", [value, TypedExpr::int(index as i32)], &SqlConf::default())?.returning(result)?.with(details))
}

fn get_field(args: &Args) -> Result<ArrayRef> {
    let index = args.nullable::<i32>(1)(0).unwrap_or_default();
    visible_field(args.expanded(0)?.as_struct(), index as usize)
}

/// A field, with NULL wherever the struct is NULL. Arrow lets it hold anything there.
pub(super) fn visible_field(parent: &StructArray, index: usize) -> Result<ArrayRef> {
    match parent.column(index) {
        child if parent.null_count() == 0 || child.data_type().is_null() => Ok(Arc::clone(child)),
        child => Ok(nullif(child, &is_null(parent)?)?),
    }
}

/// Converts a nested `array` from `source` to `target`, which has the same shape, by applying `convert` to each child
/// with its old and new type. It is not shown values that no row refers to, on which it might fail.
pub(super) fn map_children(
    array: &ArrayRef,
    source: &SparkType,
    target: &SparkType,
    convert: impl Fn(ArrayRef, &SparkType, &SparkType) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    let visible = || Lists::of(array).visible(array.len(), array.nulls().cloned());
    match (source, target) {
        (SparkType::Array(from), SparkType::Array(to)) => {
            let (shape, elements) = visible()?;
            shape.arrays(convert(elements, from, to)?)
        }
        (SparkType::Map(from_key, from), SparkType::Map(to_key, to)) => {
            let (shape, entries) = visible()?;
            let column = |index| Arc::clone(entries.as_struct().column(index));
            shape.maps(convert(column(0), from_key, to_key)?, convert(column(1), from, to)?)
        }
        (SparkType::Struct(from), SparkType::Struct(to)) => {
            let column =
                |index| convert(visible_field(array.as_struct(), index)?, &from[index].data_type, &to[index].data_type);
            let (columns, nulls) = ((0..from.len()).map(column).collect::<Result<_>>()?, array.nulls().cloned());
            Ok(Arc::new(StructArray::try_new_with_length(arrow_fields(to), columns, nulls, array.len())?))
        }
        _ => Err(SqlError::other(format!("{source} and {target} differ in shape"))),
    }
}
