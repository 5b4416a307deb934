//! One element of an array or of a map: `a[0]`, `m['k']`, and a field of each struct in an array.

use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, Int32Array, ListArray, StructArray, UInt32Array, make_comparator,
};
use datafusion::arrow::compute::{SortOptions, take};

use super::TypedExpr;
use super::args::Args;
use super::call::Call;
use super::function::Function;
use super::nested::visible_field;
use super::predicate::normalize_array;
use super::signature::{ANY, INT, INTEGRAL, unexpected_type};
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::types::{Details, SparkType, StructField, arrow_fields, common_type};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::scalar(&["array_item"], &[ANY, ANY], |call| call.returning_same())
            .kernel(array_item)
            .can_fail()
            .internal(),
        Function::scalar(&["map_item"], &[ANY, ANY], |call| call.returning_same()).kernel(map_item).internal(),
        Function::scalar(&["field_of_each"], &[ANY, INT], |call| call.returning_same()).kernel(each_field).internal(),
        Function::scalar(&["entries"], &[ANY], |call| call.returning_same()).kernel(list_entries).internal(),
    ]
}

/// `collection[key]`: the element of an array at a position from 0, or the value of a map.
pub fn item(collection: TypedExpr, key: TypedExpr, conf: &SqlConf) -> Result<TypedExpr> {
    let (data_type, details) = (collection.data_type.clone(), collection.details.clone());
    let (call, result, part) = match &data_type {
        SparkType::Array(element) => {
            let mut call = Call::of("array_item", [collection, key], conf)?;
            call.conform(1, INTEGRAL)?;
            call.coerce(1, &SparkType::Long)?;
            (call, element, 0)
        }
        SparkType::Map(key_type, value) => {
            let given = key.data_type.clone();
            if !key_type.is_orderable() || common_type(&[(**key_type).clone(), given.clone()], conf).is_none() {
                return Err(unexpected_type("[]", 1, &key_type.to_string(), &given));
            }
            let mut call = Call::of("map_item", [collection, key], conf)?;
            call.coerce(1, key_type)?;
            (call, value, 1)
        }
        other => return Err(unexpected_type("[]", 0, "array or map", other)),
    };
    Ok(call.returning((**result).clone())?.with(details.part(part).derived(false)))
}

fn array_item(args: &Args) -> Result<ArrayRef> {
    let (list, position) = (args.arrays[0].as_list::<i32>(), args.nullable::<i64>(1));
    let index = |row: usize| {
        let at = row.min(list.len() - 1);
        let Some(position) = position(row).filter(|_| list.is_valid(at)) else { return Ok(None) };
        let (start, length) = (list.offsets()[at], list.value_length(at));
        args.or_fail((0..length.into()).contains(&position).then(|| start as u32 + position as u32), || {
            let message = format!(
                "The index {position} is out of bounds. The array has {length} elements. Use the SQL function `get()` \
                 to get NULL instead."
            );
            SqlError::new("INVALID_ARRAY_INDEX", message)
        })
    };
    Ok(take(list.values(), &(0..args.rows).map(index).collect::<Result<UInt32Array>>()?, None)?)
}

fn map_item(args: &Args) -> Result<ArrayRef> {
    let (map, wanted) = (args.arrays[0].as_map(), &args.arrays[1]);
    let normal = |keys: &ArrayRef| normalize_array(Arc::clone(keys), &args.types[1]);
    let compare = make_comparator(&normal(map.keys())?, &normal(wanted)?, SortOptions::default())?;
    let index = |row: usize| {
        let (at, key) = (row.min(map.len() - 1), row.min(wanted.len() - 1));
        let mut entries = map.offsets()[at] as u32..map.offsets()[at + 1] as u32;
        entries.find(|&entry| compare(entry as usize, key).is_eq()).filter(|_| map.is_valid(at))
    };
    Ok(take(map.values(), &(0..args.rows).map(index).collect::<UInt32Array>(), None)?)
}

/// The field at `index` of each struct in the array `value`.
pub fn field_of_each(value: TypedExpr, index: usize) -> Result<TypedExpr> {
    let result = match &value.data_type {
        SparkType::Array(element) if let SparkType::Struct(fields) = &**element => fields[index].data_type.clone(),
        other => return Err(SqlError::other(format!("{other} is no array of structs"))),
    };
    let (element, field) = (value.details.part(0), value.details.part(0).part(index));
    let details = Details::new(value.details.not_null).with_parts([field.derived(element.not_null && field.not_null)]);
    let conf = SqlConf::default();
    let call = Call::of("field_of_each", [value, TypedExpr::int(index as i32)], &conf)?;
    Ok(call.returning(SparkType::Array(result.into()))?.with(details))
}

fn each_field(args: &Args) -> Result<ArrayRef> {
    let SparkType::Array(element) = &args.result else { unreachable!("`field_of_each` is resolved to an array type") };
    let (input, index) = (args.expanded(0)?, args.nullable::<i32>(1)(0).unwrap_or_default());
    let list = input.as_list::<i32>();
    let values = visible_field(list.values().as_struct(), index as usize)?;
    Ok(Arc::new(ListArray::try_new(element.element_field(), list.offsets().clone(), values, list.nulls().cloned())?))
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
    let SparkType::Array(entry) = &args.result else { unreachable!("`entries` is resolved to an array type") };
    let SparkType::Struct(fields) = &**entry else { unreachable!("an entry is a struct") };
    let input = args.expanded(0)?;
    let (offsets, mut columns) = match input.as_map_opt() {
        Some(map) => (map.offsets(), map.entries().columns().to_vec()),
        None => (input.as_list::<i32>().offsets(), vec![Arc::clone(input.as_list::<i32>().values())]),
    };
    if fields.len() > columns.len() {
        let mut positions = vec![0; columns[0].len()];
        for bounds in offsets.windows(2) {
            (bounds[0]..bounds[1]).for_each(|at| positions[at as usize] = at - bounds[0]);
        }
        columns.insert(0, Arc::new(Int32Array::from(positions)));
    }
    let entries = Arc::new(StructArray::try_new(arrow_fields(fields), columns, None)?);
    Ok(Arc::new(ListArray::try_new(entry.element_field(), offsets.clone(), entries, input.nulls().cloned())?))
}
