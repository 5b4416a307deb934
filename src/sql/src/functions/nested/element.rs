//! One element of an array or of a map: `a[0]`, `m['k']`, and a field of each struct in an array.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, Int32Array, StructArray};
use datafusion::logical_expr::Expr;

use super::keys::Keys;
use super::lists::{GAP, Lists, gather};
use super::typing::{array_details, casts_implicitly, element_details, element_of, tightest, value_of};
use super::visible_field;
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::args::Args;
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::signature::{ANY, INT, INTEGRAL, unexpected_type};
use crate::functions::udf::Mode;
use crate::types::{Details, SparkType, StructField, arrow_fields};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::scalar(&["element_at"], &[ANY, ANY], element_at).kernel(counted_from_one).can_fail(),
        // The index 0 is an error here too, so this is not the mode in which nothing fails.
        Function::scalar(&["try_element_at"], &[ANY, ANY], |call| {
            Call { mode: Mode::Legacy, ..call }.forward("element_at")
        }),
        Function::scalar(&["get"], &[ANY, INT], |call| {
            call.require_array(0)?;
            call.trying().forward("array_item")
        }),
        Function::scalar(&["array_item"], &[ANY, INTEGRAL], |mut call| {
            call.coerce(1, &SparkType::Long)?;
            of_array(call)
        })
        .kernel(counted_from_zero)
        .can_fail()
        .internal(),
        Function::scalar(&["map_item"], &[ANY, ANY], |call| {
            let (result, details) = (value_of(call.arg_type(0)).clone(), call.args[0].details.part(1).derived(false));
            Ok(call.returning(result)?.with(details))
        })
        .kernel(map_item)
        .internal(),
        Function::scalar(&["field_of_each"], &[ANY, INT], |call| call.returning_same()).kernel(each_field).internal(),
        Function::scalar(&["entries"], &[ANY], |call| call.returning_same()).kernel(list_entries).internal(),
    ]
}

/// `collection[key]`: the element of an array at a position from 0, or the value of a map.
pub fn item(collection: TypedExpr, key: TypedExpr, conf: &SqlConf) -> Result<TypedExpr> {
    match collection.data_type.clone() {
        SparkType::Array(_) => Call::of("array_item", [collection, key], conf)?.resolve(),
        SparkType::Map(wanted, _) if casts_implicitly(&key.data_type, &wanted, conf) => {
            let mut call = Call::of("map_item", [collection, key], conf)?;
            call.coerce(1, &wanted)?;
            call.require_order(&wanted)?;
            call.resolve()
        }
        SparkType::Map(wanted, _) => Err(unexpected_type("[]", 1, &wanted.to_string(), &key.data_type)),
        other => Err(unexpected_type("[]", 0, "array or map", &other)),
    }
}

fn element_at(mut call: Call) -> Result<TypedExpr> {
    match call.arg_type(0) {
        SparkType::Array(_) => {
            call.position(1)?;
            of_array(call)
        }
        SparkType::Map(..) => {
            call.meet_element(1, tightest)?;
            call.forward("map_item")
        }
        other => Err(unexpected_type(call.name(), 0, "array or map", other)),
    }
}

/// Resolves a call that gives one element of its first argument.
fn of_array(call: Call) -> Result<TypedExpr> {
    let (array, element) = (&call.args[0], element_details(&call.args[0]));
    // With a constant index, Spark rules out NULL only for an array that is written out.
    let is_written_out = match &array.expr {
        Expr::ScalarFunction(made) => made.name().starts_with("array<"),
        other => other.as_literal().is_some(),
    };
    let is_index_constant = call.args[1].value().is_some() && call.args[1].details.not_null;
    let result = element_of(&array.data_type).clone();
    let (is_known, is_ansi) = (call.has_no_null() && element.not_null, call.mode == Mode::Ansi);
    let found = call.returning(result)?;
    let not_null = match found.value() {
        Some(value) if is_index_constant => is_known && !value.is_null(),
        _ => is_known && is_ansi && (is_written_out || !is_index_constant),
    };
    Ok(found.with(element.derived(not_null)))
}

/// The element that `locate` finds in each row from the index and the range of the row's elements.
fn pick<T: Copy>(
    args: &Args,
    index: impl Fn(usize) -> Option<T>,
    locate: impl Fn(T, Range<usize>) -> Result<Option<usize>>,
) -> Result<ArrayRef> {
    let (lists, mut found) = (Lists::of(&args.arrays[0]), vec![GAP; args.rows]);
    for (row, found) in found.iter_mut().enumerate() {
        if let Some((index, range)) = index(row).zip(lists.get(row))
            && let Some(at) = locate(index, range)?
        {
            *found = at as u32;
        }
    }
    gather(if let SparkType::Map(..) = args.types[0] { lists.column(1) } else { &lists.elements }, &found)
}

fn out_of_bounds(class: &str, index: i32, length: usize, remedy: &str) -> SqlError {
    SqlError::new(class, format!("An array of {length} elements has no index {index}. `{remedy}` gives NULL instead."))
}

/// The error for the position 0 in a function that counts from 1.
pub(super) fn index_of_zero() -> SqlError {
    SqlError::new("INVALID_INDEX_OF_ZERO", "There is no index 0: the first element is 1, and the last is -1.")
}

fn counted_from_zero(args: &Args) -> Result<ArrayRef> {
    pick(args, args.nullable::<i64>(1), |index, range| {
        // Spark keeps the low 32 bits.
        let (index, length) = (index as i32, range.len());
        let found = usize::try_from(index).ok().filter(|index| *index < length).map(|index| range.start + index);
        args.or_fail(found, || out_of_bounds("INVALID_ARRAY_INDEX", index, length, "get"))
    })
}

fn counted_from_one(args: &Args) -> Result<ArrayRef> {
    pick(args, args.nullable::<i32>(1), |index, range| match index.unsigned_abs() as usize {
        0 => Err(index_of_zero()),
        steps if steps > range.len() => {
            args.fail(|| out_of_bounds("INVALID_ARRAY_INDEX_IN_ELEMENT_AT", index, range.len(), "try_element_at"))
        }
        steps => Ok(Some(if index > 0 { range.start + steps - 1 } else { range.end - steps })),
    })
}

fn map_item(args: &Args) -> Result<ArrayRef> {
    let maps = Lists::of(&args.arrays[0]);
    let (keys, wanted) = (Keys::new(maps.column(0), &args.types[1])?, Keys::new(&args.arrays[1], &args.types[1])?);
    let last = args.arrays[1].len() - 1;
    let finder = keys.finder(&maps, args.rows);
    pick(args, |row| wanted.get(row.min(last)), |key, range| Ok(finder(Some(key), range)))
}

/// The field at `index` of each struct in the array `value`.
pub fn field_of_each(value: TypedExpr, index: usize) -> Result<TypedExpr> {
    let result = match &value.data_type {
        SparkType::Array(element) if let SparkType::Struct(fields) = &**element => fields[index].data_type.clone(),
        other => return Err(SqlError::other(format!("{other} is no array of structs"))),
    };
    let (element, field) = (value.details.part(0), value.details.part(0).part(index));
    let details = array_details(value.details.not_null, field.derived(element.not_null && field.not_null));
    let conf = SqlConf::default();
    let call = Call::of("field_of_each", [value, TypedExpr::int(index as i32)], &conf)?;
    Ok(call.returning(SparkType::Array(result.into()))?.with(details))
}

fn each_field(args: &Args) -> Result<ArrayRef> {
    let (lists, index) = (Lists::of(&args.expanded(0)?), args.nullable::<i32>(1)(0).unwrap_or_default());
    lists.shape().arrays(visible_field(lists.elements.as_struct(), index as usize)?)
}

/// An array or a map as an array of structs, with the fields that `explode` gives, or `posexplode`.
pub fn entries(collection: TypedExpr, with_positions: bool) -> Result<TypedExpr> {
    let (given, not_null) = (&collection.details, Details::new(true));
    let mut fields = match &collection.data_type {
        SparkType::Array(element) => vec![("col", &**element, given.part(0))],
        SparkType::Map(key, value) => {
            vec![("key", &**key, given.part(0).derived(true)), ("value", &**value, given.part(1))]
        }
        other => return Err(unexpected_type("explode", 0, "array or map", other)),
    };
    fields.splice(..0, with_positions.then(|| ("pos", &SparkType::Integer, not_null.clone())));
    let details = Details::default().with_parts([not_null.with_parts(fields.iter().map(|field| field.2.clone()))]);
    let fields =
        fields.into_iter().map(|(name, data_type, _)| StructField { name: name.into(), data_type: data_type.clone() });
    let (result, conf) = (SparkType::Array(SparkType::Struct(fields.collect()).into()), SqlConf::default());
    Ok(Call::of("entries", [collection], &conf)?.returning(result)?.with(details))
}

fn list_entries(args: &Args) -> Result<ArrayRef> {
    let SparkType::Struct(fields) = element_of(&args.result) else { unreachable!("an entry is a struct") };
    let lists = Lists::of(&args.expanded(0)?);
    let mut columns = match args.types[0] {
        SparkType::Map(..) => lists.elements.as_struct().columns().to_vec(),
        _ => vec![Arc::clone(&lists.elements)],
    };
    if fields.len() > columns.len() {
        columns.insert(0, Arc::new(Int32Array::from(lists.shape().positions())));
    }
    lists.shape().arrays(Arc::new(StructArray::try_new(arrow_fields(fields), columns, None)?))
}
