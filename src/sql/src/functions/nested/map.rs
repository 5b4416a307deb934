//! Making maps, and taking them apart.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::buffer::{BooleanBuffer, NullBuffer};

use super::array::concatenated;
use super::element::entries;
use super::keys::{KeySet, Keys};
use super::lists::{Lists, Picks, Shape, gather};
use super::typing::{array_details, element_of, map_details, value_of, wider};
use super::{merged_details, side_by_side, visible_field};
use crate::conf::MapKeyDedupPolicy;
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::args::Args;
use crate::functions::call::{Call, unify};
use crate::functions::function::Function;
use crate::functions::predicate::normalize_array;
use crate::functions::signature::{ANY, ARRAY, MAP, mismatch, unexpected_type};
use crate::functions::udf::Binding;
use crate::types::{Details, SparkType, to_text};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::scalar(&["map"], &[ANY], map).optional(1).variadic().kernel(make_map).sees_nulls().can_fail(),
        Function::scalar(&["map_from_arrays"], &[ARRAY, ARRAY], |call| {
            let result = call.map_type(element_of(call.arg_type(0)), element_of(call.arg_type(1)))?;
            call.returning(result)
        })
        .kernel(from_arrays)
        .can_fail()
        .nulls_by(|call| map_details(call.has_no_null(), &call.args[0].details.part(0), &call.args[1].details.part(0))),
        Function::scalar(&["map_from_entries"], &[ANY], |call| match call.arg_type(0) {
            SparkType::Array(entry)
                if let SparkType::Struct(fields) = &**entry
                    && let [key, value] = &fields[..] =>
            {
                let result = call.map_type(&key.data_type, &value.data_type)?;
                call.returning(result)
            }
            other => Err(unexpected_type(call.name(), 0, "array of structs with two fields", other)),
        })
        .kernel(from_entries)
        .can_fail()
        .nulls_by(|call| {
            let entry = call.args[0].details.part(0);
            map_details(call.has_no_null() && entry.not_null, &entry.part(0), &entry.part(1))
        }),
        Function::scalar(&["map_concat"], &[ANY], map_concat)
            .optional(1)
            .variadic()
            .kernel(|args| {
                let (shape, entries) = concatenated(args)?;
                from_structs(args, shape, &entries)
            })
            .can_fail(),
        Function::scalar(&["map_keys"], &[MAP], |call| part(call, element_of, 0)).kernel(|args| column(args, 0)),
        Function::scalar(&["map_values"], &[MAP], |call| part(call, value_of, 1)).kernel(|args| column(args, 1)),
        Function::scalar(&["map_entries"], &[MAP], |mut call| {
            let (not_null, [map]) = (call.has_no_null(), call.take()?);
            let entries = entries(map, false)?;
            let details = entries.details.derived(not_null);
            Ok(entries.with(details))
        }),
        Function::scalar(&["map_contains_key"], &[ANY, ANY], |mut call| {
            call.require_typed(&[1])?;
            if !matches!(call.arg_type(0), SparkType::Map(..)) {
                return Err(call.differ("MAP_FUNCTION_DIFF_TYPES", 1));
            }
            call.meet_element(1, wider)?;
            call.map_arg(0, |call, map| call.call("map_keys", [map]))?;
            call.forward("array_contains")
        }),
    ]
}

fn map(mut call: Call) -> Result<TypedExpr> {
    if !call.args.len().is_multiple_of(2) {
        return Err(SqlError::new("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "`map` takes pairs of a key and a value."));
    }
    let side = |first: usize, subclass: &str| {
        let given = call.args.iter().skip(first).step_by(2).cloned().collect();
        unify("map", given, call.conf).map_err(|error| match error.class() {
            Some("DATATYPE_MISMATCH.DATA_DIFF_TYPES") => {
                mismatch("map", subclass, "the keys must have one type, and so must the values")
            }
            _ => error,
        })
    };
    let ((keys, key), (values, value)) =
        (side(0, "CREATE_MAP_KEY_DIFF_TYPES")?, side(1, "CREATE_MAP_VALUE_DIFF_TYPES")?);
    let (result, details) =
        (call.map_type(&key, &value)?, map_details(true, &merged_details(&keys), &merged_details(&values)));
    call.args = [keys, values].concat();
    Ok(call.returning(result)?.with(details))
}

/// Takes all the keys, and then all the values.
fn make_map(args: &Args) -> Result<ArrayRef> {
    let (keys, values) = args.arrays.split_at(args.arrays.len() / 2);
    let key_type = element_of(&args.result);
    let keys: Vec<_> = keys.iter().map(|key| stored_keys(key, key_type)).collect::<Result<_>>()?;
    let (shape, values) = side_by_side(values, args.rows, value_of(&args.result))?;
    let all_keys = side_by_side(&keys, args.rows, key_type)?.1;
    // Keys are mostly constants, and then the first row speaks for all.
    if keys.iter().all(|key| key.len() == 1) {
        let (first_row, keys) = side_by_side(&keys, 1, key_type)?;
        if !has_duplicates(args, &first_row, &keys)? {
            return shape.maps(all_keys, values);
        }
    }
    checked_maps(args, shape, all_keys, values)
}

fn map_concat(mut call: Call) -> Result<TypedExpr> {
    if let Some(other) = call.args.iter().find(|arg| !matches!(arg.data_type, SparkType::Map(..))) {
        let problem = format!("it takes maps, not {}", other.data_type.sql());
        return Err(mismatch(call.name(), "MAP_CONCAT_DIFF_TYPES", problem));
    } else if call.args.is_empty() {
        let strings = SparkType::Map(SparkType::String.into(), SparkType::String.into());
        return Ok(Call::of("map", [], call.conf)?.returning(strings)?.with(Details::new(true)));
    }
    let result = call.unify()?;
    call.map_type(element_of(&result), value_of(&result))?;
    call.returning(result)
}

/// The keys or the values, as an array. Spark's schema allows NULL in either.
fn part(call: Call, part_type: fn(&SparkType) -> &SparkType, index: usize) -> Result<TypedExpr> {
    let details = array_details(call.has_no_null(), call.args[0].details.part(index).derived(false));
    let result = SparkType::Array(part_type(call.arg_type(0)).clone().into());
    Ok(call.returning(result)?.with(details))
}

fn column(args: &Args, index: usize) -> Result<ArrayRef> {
    let maps = Lists::of(&args.arrays[0]);
    maps.shape().arrays(Arc::clone(maps.column(index)))
}

fn from_arrays(args: &Args) -> Result<ArrayRef> {
    let side = |index: usize| Lists::of(&args.arrays[index]).visible(args.rows, args.nulls());
    let ((shape, keys), (value_shape, values)) = (side(0)?, side(1)?);
    if shape.offsets != value_shape.offsets {
        return Err(SqlError::new("_LEGACY_ERROR_TEMP_2128", "A map needs as many keys as values."));
    }
    checked_maps(args, shape, keys, values)
}

fn from_entries(args: &Args) -> Result<ArrayRef> {
    let lists = Lists::of(&args.arrays[0]);
    let (shape, entries) = lists.visible(args.rows, rows_with_a_null(&lists, args.rows))?;
    from_structs(args, shape, &entries)
}

/// The rows that are NULL, or have a NULL element.
pub(super) fn rows_with_a_null(lists: &Lists, rows: usize) -> Option<NullBuffer> {
    let Some(nulls) = lists.elements.logical_nulls() else { return lists.shape().nulls };
    let is_whole = |row| lists.get(row).is_some_and(|mut range| range.all(|at| nulls.is_valid(at)));
    Some(BooleanBuffer::collect_bool(rows, is_whole).into())
}

fn from_structs(args: &Args, shape: Shape, entries: &ArrayRef) -> Result<ArrayRef> {
    let keys = stored_keys(&visible_field(entries.as_struct(), 0)?, element_of(&args.result))?;
    checked_maps(args, shape, keys, visible_field(entries.as_struct(), 1)?)
}

/// Spark stores the key -0.0 as 0.0, but leaves it alone inside an array or a struct.
pub(super) fn stored_keys(keys: &ArrayRef, data_type: &SparkType) -> Result<ArrayRef> {
    if data_type.is_floating() { normalize_array(Arc::clone(keys), data_type) } else { Ok(Arc::clone(keys)) }
}

/// Whether a row has a key twice. Fails for a NULL key, and for a duplicate unless the settings allow it.
fn has_duplicates(binding: &Binding, shape: &Shape, keys: &ArrayRef) -> Result<bool> {
    let key_type = element_of(&binding.result);
    let (comparable, mut seen, mut found) = (Keys::new(keys, key_type)?, KeySet::default(), false);
    for row in 0..shape.rows() {
        seen.clear();
        for at in shape.range(row) {
            let key =
                comparable.get(at).ok_or_else(|| SqlError::new("NULL_MAP_KEY", "A map cannot have NULL as a key."))?;
            found |= seen.insert(Some(key)).is_some();
            if found && binding.map_keys == MapKeyDedupPolicy::Exception {
                let text = to_text(&keys.slice(at, 1), key_type, &Default::default())?;
                let message = format!(
                    "A map has the key {} twice. With spark.sql.mapKeyDedupPolicy=LAST_WIN, its last value is kept.",
                    text.value(0)
                );
                return Err(SqlError::new("DUPLICATED_MAP_KEY", message));
            }
        }
    }
    Ok(found)
}

/// A column of maps of the type `binding.result`. A NULL key is an error, and a duplicate is one too, or takes its last
/// value, as `spark.sql.mapKeyDedupPolicy` says. A row that is NULL must have no entries.
pub fn checked_maps(binding: &Binding, shape: Shape, keys: ArrayRef, values: ArrayRef) -> Result<ArrayRef> {
    if !has_duplicates(binding, &shape, &keys)? {
        return shape.maps(keys, values);
    }
    let (comparable, mut seen) = (Keys::new(&keys, element_of(&binding.result))?, KeySet::default());
    let mut last_values = Vec::new();
    let picks = Picks::of(shape.rows(), shape.nulls.clone(), |row, first_keys| {
        let start = last_values.len();
        seen.clear();
        for at in shape.range(row) {
            match seen.insert(comparable.get(at)) {
                Some(earlier) => last_values[start + earlier] = at as u32,
                None => {
                    first_keys.push(at);
                    last_values.push(at as u32);
                }
            }
        }
        Ok(())
    })?;
    picks.shape.maps(gather(&keys, &picks.indices)?, gather(&values, &last_values)?)
}

/// `maps`, each with its entries in the order of their keys, so that equal maps look alike.
pub fn sorted_maps(maps: &ArrayRef, key_type: &SparkType) -> Result<ArrayRef> {
    let (rows, maps) = (maps.len(), Lists::of(maps));
    let keys = Keys::new(maps.column(0), key_type)?;
    let picks = Picks::of(rows, maps.shape().nulls, |row, picks| {
        picks.extend(maps.range(row))?;
        picks.row().sort_by_key(|&at| keys.get(at as usize));
        Ok(())
    })?;
    picks.shape.maps(gather(maps.column(0), &picks.indices)?, gather(maps.column(1), &picks.indices)?)
}
