//! Arrays, maps and structs: making them, and taking them apart.

use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, ListArray, MapArray, StructArray, UInt32Array, new_empty_array,
};
use datafusion::arrow::buffer::{NullBuffer, OffsetBuffer};
use datafusion::arrow::compute::{interleave, is_null, nullif, take};
use datafusion::arrow::datatypes::DataType;

use super::TypedExpr;
use super::args::Args;
use super::call::Call;
use super::function::Function;
use super::signature::{ANY, INT, mismatch, unexpected_type};
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::types::{Details, SparkType, StructField, arrow_fields};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::scalar(&["array"], &[ANY], |mut call| {
            let element = call.unify()?;
            call.returning(SparkType::Array(element.into()))
        })
        .optional(1)
        .variadic()
        .kernel(make_array)
        .sees_nulls()
        .nulls_by(|call| {
            let element = call.args.first().map(|first| call.like_args(&first.data_type, call.has_no_null()));
            Details::new(true).with_parts([element.unwrap_or(Details::new(true))])
        }),
        Function::scalar(&["named_struct"], &[ANY], named_struct)
            .optional(1)
            .variadic()
            .kernel(make_struct)
            .sees_nulls()
            .nulls_by(|call| Details::new(true).with_parts(call.args.iter().map(|arg| arg.details.clone()))),
        Function::scalar(&["size", "cardinality"], &[ANY], |call| match call.arg_type(0) {
            SparkType::Array(_) | SparkType::Map(..) if call.conf.ansi => call.returning(SparkType::Integer),
            SparkType::Array(_) | SparkType::Map(..) => {
                let conf = call.conf;
                Call::of("coalesce", [call.returning(SparkType::Integer)?, TypedExpr::int(-1)], conf)?.resolve()
            }
            other => Err(unexpected_type(call.name(), 0, "array or map", other)),
        })
        .kernel(size),
        Function::scalar(&["field"], &[ANY, INT], |call| call.returning_same()).kernel(get_field).internal(),
    ]
}

fn make_array(args: &Args) -> Result<ArrayRef> {
    let SparkType::Array(element) = &args.result else { unreachable!("`array` is resolved to an array type") };
    let columns: Vec<&dyn Array> = args.arrays.iter().map(AsRef::as_ref).collect();
    let cells = |row: usize| columns.iter().enumerate().map(move |(index, column)| (index, row.min(column.len() - 1)));
    let values = match columns.len() {
        0 => new_empty_array(&element.to_arrow()),
        _ => interleave(&columns, &(0..args.rows).flat_map(cells).collect::<Vec<_>>())?,
    };
    let offsets = OffsetBuffer::from_repeated_length(columns.len(), args.rows);
    Ok(Arc::new(ListArray::try_new(element.element_field(), offsets, values, None)?))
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

fn size(args: &Args) -> Result<ArrayRef> {
    let input = &args.arrays[0];
    let offsets = input.as_map_opt().map_or_else(|| input.as_list::<i32>().offsets(), MapArray::offsets);
    args.collect(|row| Ok(input.is_valid(row).then(|| offsets[row + 1] - offsets[row])))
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

/// The elements that rows which are not NULL refer to, and the offsets of the rows among them.
fn visible_elements(
    offsets: &OffsetBuffer<i32>,
    nulls: Option<&NullBuffer>,
    elements: &dyn Array,
) -> Result<(OffsetBuffer<i32>, ArrayRef)> {
    let range = |row: usize| match nulls {
        Some(nulls) if nulls.is_null(row) => 0..0,
        _ => offsets[row] as u32..offsets[row + 1] as u32,
    };
    let ranges = (0..offsets.len() - 1).map(range);
    let elements = take(elements, &UInt32Array::from_iter_values(ranges.clone().flatten()), None)?;
    Ok((OffsetBuffer::from_lengths(ranges.map(|range| range.len())), elements))
}

/// Converts a nested `array` from `source` to `target`, which has the same shape, by applying `convert` to each child
/// with its old and new type. It is not shown values that no row refers to, on which it might fail.
pub(super) fn map_children(
    array: &ArrayRef,
    source: &SparkType,
    target: &SparkType,
    convert: impl Fn(ArrayRef, &SparkType, &SparkType) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    let nulls = array.nulls().cloned();
    Ok(match (source, target, target.to_arrow()) {
        (SparkType::Array(from), SparkType::Array(to), DataType::List(field)) => {
            let list = array.as_list::<i32>();
            let (offsets, elements) = visible_elements(list.offsets(), list.nulls(), list.values())?;
            Arc::new(ListArray::try_new(field, offsets, convert(elements, from, to)?, nulls)?)
        }
        (SparkType::Map(from_key, from), SparkType::Map(to_key, to), DataType::Map(field, _)) => {
            let (offsets, entries) =
                visible_elements(array.as_map().offsets(), array.nulls(), array.as_map().entries())?;
            let column = |index| Arc::clone(entries.as_struct().column(index));
            let columns = vec![convert(column(0), from_key, to_key)?, convert(column(1), from, to)?];
            let DataType::Struct(entry) = field.data_type() else { unreachable!("the entries of a map are structs") };
            let entries = StructArray::try_new(entry.clone(), columns, None)?;
            Arc::new(MapArray::try_new(field, offsets, entries, nulls, false)?)
        }
        (SparkType::Struct(from), SparkType::Struct(to), DataType::Struct(fields)) => {
            let column =
                |index| convert(visible_field(array.as_struct(), index)?, &from[index].data_type, &to[index].data_type);
            let columns = (0..from.len()).map(column).collect::<Result<_>>()?;
            Arc::new(StructArray::try_new_with_length(fields, columns, nulls, array.len())?)
        }
        _ => return Err(SqlError::unsupported(format!("casting {} to {}", source.sql(), target.sql()))),
    })
}
