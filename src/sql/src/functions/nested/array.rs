//! The functions that make an array from the elements of others, by their positions or their order.

use std::cmp::{Ordering, Reverse};
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, StringViewBuilder, StructArray};
use datafusion::arrow::buffer::OffsetBuffer;

use super::element::index_of_zero;
use super::keys::{Key, Keys};
use super::lists::{GAP, Lists, Picks, Shape, end_to_end, gather, shifted};
use super::map::rows_with_a_null;
use super::typing::{array_details, casts_implicitly, element_details, element_of, tightest};
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::args::Args;
use crate::functions::call::{Call, different_types};
use crate::functions::function::Function;
use crate::functions::signature::{ANY, ARRAY, BOOLEAN, INT, STRING, unexpected_type};
use crate::types::{Details, SparkType, StructField, arrow_fields};

/// The length of the longest array in Spark.
const MAX_LENGTH: usize = i32::MAX as usize - 15;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::scalar(&["array_size"], &[ARRAY], |call| call.forward("count_elements")),
        Function::scalar(&["array_append"], &[ANY, ANY], |call| insert_at(call, -1)),
        Function::scalar(&["array_prepend"], &[ANY, ANY], |call| insert_at(call, 1)),
        Function::scalar(&["array_insert"], &[ANY, ANY, ANY], |mut call| {
            if !matches!(call.arg_type(0), SparkType::Array(_)) {
                return Err(call.differ("ARRAY_FUNCTION_DIFF_TYPES", 2));
            }
            call.position(1)?;
            call.meet_element(2, tightest)?;
            call.returning_same()
        })
        .kernel(insert)
        .sees_nulls()
        .can_fail()
        .nulls_by(|call| Details::new(call.args[..2].iter().all(|arg| arg.details.not_null))),
        Function::scalar(&["array_compact"], &[ARRAY], |call| call.returning_same())
            .kernel(|args| {
                let lists = Lists::of(&args.arrays[0]);
                let Some(nulls) = lists.elements.logical_nulls() else { return Ok(Arc::clone(&args.arrays[0])) };
                rearranged(args, &lists, |row| lists.range(row).filter(|&at| nulls.is_valid(at)))
            })
            .nulls_by(|call| array_details(call.has_no_null(), call.args[0].details.part(0).derived(true))),
        Function::scalar(&["array_repeat"], &[ANY, INT], |call| {
            let result = SparkType::Array(call.arg_type(0).clone().into());
            call.returning(result)
        })
        .exact()
        .kernel(repeat)
        .sees_nulls()
        .can_fail()
        .nulls_by(|call| array_details(call.args[1].details.not_null, call.args[0].details.clone())),
        Function::scalar(&["slice"], &[ARRAY, INT, INT], |call| call.returning_same()).kernel(slice).can_fail(),
        Function::scalar(&["array_reverse"], &[ARRAY], |call| call.returning_same())
            .kernel(|args| {
                let lists = Lists::of(&args.arrays[0]);
                rearranged(args, &lists, |row| lists.range(row).rev())
            })
            .internal(),
        Function::scalar(&["array_concat"], &[ANY], concat)
            .variadic()
            .kernel(|args| concatenated(args).and_then(|(shape, elements)| shape.arrays(elements)))
            .internal(),
        Function::scalar(&["flatten"], &[ANY], |call| match call.arg_type(0).clone() {
            SparkType::Array(inner) if matches!(*inner, SparkType::Array(_)) => call.returning((*inner).clone()),
            other => Err(unexpected_type(call.name(), 0, "array of arrays", &other)),
        })
        .kernel(flatten)
        .nulls_by(|call| {
            let inner = element_details(&call.args[0]);
            inner.derived(call.has_no_null() && inner.not_null)
        }),
        Function::scalar(&["arrays_zip"], &[ARRAY], |call| {
            let names = (0..call.args.len()).map(|index| index.to_string()).collect();
            zip_as(call, names)
        })
        .optional(1)
        .variadic()
        .kernel(zip),
        Function::scalar(&["sort_array"], &[ARRAY, BOOLEAN], |call| {
            call.require_order(call.arg_type(0))?;
            call.constant(1)?;
            call.returning_same()
        })
        .exact()
        .defaults([TypedExpr::boolean(true)])
        .kernel(|args| match args.nullable::<bool>(1)(0) {
            Some(false) => sorted(args, Order::DescendingThenNulls),
            _ => sorted(args, Order::NullsThenAscending),
        }),
        Function::scalar(&["array_min"], &[ARRAY], extreme).kernel(|args| furthest(args, Ordering::Less)),
        Function::scalar(&["array_max"], &[ARRAY], extreme).kernel(|args| furthest(args, Ordering::Greater)),
        Function::scalar(&["array_join"], &[ANY, STRING, STRING], |mut call| {
            let (given, strings) = (call.arg_type(0), SparkType::Array(SparkType::String.into()));
            if !casts_implicitly(given, &strings, call.conf) {
                return Err(unexpected_type(call.name(), 0, "array of strings", given));
            }
            call.coerce(0, &strings)?;
            call.returning(SparkType::String)
        })
        .optional(1)
        .exact()
        .kernel(join),
    ]
}

/// The arrays of the elements of `lists` at the indices that `pick` gives for each row in which no argument is NULL.
pub(super) fn rearranged<I: Iterator<Item = usize>>(
    args: &Args,
    lists: &Lists,
    pick: impl Fn(usize) -> I,
) -> Result<ArrayRef> {
    Picks::of(args.rows, args.nulls(), |row, picks| picks.extend(pick(row)))?.arrays(&lists.elements)
}

/// `length`, if Spark has arrays that long. `blamed` is the subclass of the error.
pub(super) fn check_length(length: usize, blamed: &str) -> Result<usize> {
    if length <= MAX_LENGTH {
        return Ok(length);
    }
    let message = format!("An array cannot have {length} elements. The most is {MAX_LENGTH}.");
    Err(SqlError::new(format!("COLLECTION_SIZE_LIMIT_EXCEEDED.{blamed}"), message))
}

fn insert_at(mut call: Call, position: i32) -> Result<TypedExpr> {
    call.require_array(0)?;
    call.meet_element(1, tightest)?;
    call.args.insert(1, TypedExpr::int(position));
    call.forward("array_insert")
}

fn insert(args: &Args) -> Result<ArrayRef> {
    let (lists, position, items) = (Lists::of(&args.arrays[0]), args.nullable::<i32>(1), &args.arrays[2]);
    let (elements, starts) = end_to_end([&lists.elements, items])?;
    let nulls = Args { arrays: args.arrays[..2].to_vec(), ..*args }.nulls();
    let picks = Picks::of(args.rows, nulls, |row, picks| {
        let (range, position) = (lists.range(row), position(row).unwrap_or_default());
        let steps =
            check_length(position.unsigned_abs() as usize, "FUNCTION")?.checked_sub(1).ok_or_else(index_of_zero)?;
        // A position beyond either end is reached over NULLs.
        let (within, gaps) = (steps.min(range.len()), steps.saturating_sub(range.len()));
        let (split, before) = if position > 0 { (range.start + within, gaps) } else { (range.end - within, 0) };
        picks.extend(range.start..split)?;
        picks.gaps(before)?;
        picks.push(starts[1] + row.min(items.len() - 1));
        picks.gaps(gaps - before)?;
        picks.extend(split..range.end)
    })?;
    picks.arrays(&elements)
}

fn repeat(args: &Args) -> Result<ArrayRef> {
    let (items, count) = (&args.arrays[0], args.nullable::<i32>(1));
    let picks = Picks::of(args.rows, args.expanded(1)?.nulls().cloned(), |row, picks| {
        let count = check_length(count(row).unwrap_or_default().max(0) as usize, "PARAMETER")?;
        picks.extend(std::iter::repeat_n(row.min(items.len() - 1), count))
    })?;
    picks.arrays(items)
}

fn slice(args: &Args) -> Result<ArrayRef> {
    let (lists, start, length) = (Lists::of(&args.arrays[0]), args.nullable::<i32>(1), args.nullable::<i32>(2));
    let invalid = |what: &str, rule: &str| {
        SqlError::new(format!("INVALID_PARAMETER_VALUE.{what}"), format!("In `slice`, {rule}."))
    };
    let picks = Picks::of(args.rows, args.nulls(), |row, picks| {
        let range = lists.range(row);
        let skipped = match start(row).unwrap_or_default() {
            0 => return Err(invalid("START", "the start counts from 1, or back from -1, and cannot be 0")),
            start @ 1.. => start as usize - 1,
            start => range.len().checked_sub(start.unsigned_abs() as usize).unwrap_or(range.len()),
        };
        let length = usize::try_from(length(row).unwrap_or_default());
        let length = length.map_err(|_| invalid("LENGTH", "the length cannot be negative"))?;
        picks.extend(range.start + skipped..range.end.min(range.start + skipped + length))
    })?;
    picks.arrays(&lists.elements)
}

fn concat(mut call: Call) -> Result<TypedExpr> {
    // Spark takes what is not an array for a string.
    if call.args.iter().any(|arg| !matches!(arg.data_type, SparkType::Array(_))) {
        let is_other = |given: &SparkType| matches!(given, SparkType::Map(..) | SparkType::Struct(_));
        return Err(match call.args.iter().position(|arg| is_other(&arg.data_type)) {
            Some(index) => unexpected_type("concat", index, "string or binary or array", call.arg_type(index)),
            None => {
                let types: Vec<_> = call.args.into_iter().map(|arg| arg.data_type).collect();
                different_types("concat", &types)
            }
        });
    }
    let result = call.unify()?;
    call.returning(result)
}

/// In each row, the elements of all the arguments, which are arrays or maps.
pub(super) fn concatenated(args: &Args) -> Result<(Shape, ArrayRef)> {
    let lists: Vec<_> = args.arrays.iter().map(|array| Lists::of(array)).collect();
    let (elements, starts) = end_to_end(lists.iter().map(|lists| &lists.elements))?;
    let picks = Picks::of(args.rows, args.nulls(), |row, picks| {
        lists.iter().zip(&starts).try_for_each(|(lists, start)| picks.extend(shifted(lists.range(row), *start)))
    })?;
    Ok((picks.shape, gather(&elements, &picks.indices)?))
}

fn flatten(args: &Args) -> Result<ArrayRef> {
    let outer = Lists::of(&args.arrays[0]);
    let inner = Lists::of(&outer.elements).shape();
    let offsets = outer.shape().offsets.iter().map(|&list| inner.offsets[list as usize]).collect();
    let offsets = OffsetBuffer::new(offsets);
    Shape { offsets, nulls: rows_with_a_null(&outer, args.rows) }.arrays(Lists::of(&outer.elements).elements)
}

/// `arrays_zip(arrays)`, with these names for the fields.
pub fn arrays_zip(arrays: Vec<TypedExpr>, names: Vec<String>, conf: &SqlConf) -> Result<TypedExpr> {
    let mut call = Call::of("arrays_zip", arrays, conf)?;
    (0..names.len()).try_for_each(|index| call.conform(index, ARRAY))?;
    zip_as(call, names)
}

fn zip_as(call: Call, names: Vec<String>) -> Result<TypedExpr> {
    let field = |(name, arg): (_, &TypedExpr)| StructField { name, data_type: element_of(&arg.data_type).clone() };
    let result = SparkType::Array(SparkType::Struct(names.into_iter().zip(&call.args).map(field).collect()).into());
    let fields = Details::new(true).with_parts(call.args.iter().map(|arg| arg.details.part(0).derived(false)));
    let details = array_details(call.has_no_null(), fields);
    Ok(call.returning(result)?.with(details))
}

/// The elements of each argument, with NULLs after them to make it as long as the longest in its row.
pub(super) fn aligned(args: &Args) -> Result<(Shape, Vec<ArrayRef>)> {
    let lists: Vec<_> = args.arrays.iter().map(|array| Lists::of(array)).collect();
    let longest = |row| lists.iter().map(|lists| lists.range(row).len()).max().unwrap_or_default();
    let (mut shape, mut columns) = (Picks::of(args.rows, None, |_, _| Ok(()))?.shape, Vec::new());
    for lists in &lists {
        let picks = Picks::of(args.rows, args.nulls(), |row, picks| {
            picks.extend(lists.range(row))?;
            picks.gaps(longest(row) - lists.range(row).len())
        })?;
        columns.push(gather(&lists.elements, &picks.indices)?);
        shape = picks.shape;
    }
    Ok((shape, columns))
}

fn zip(args: &Args) -> Result<ArrayRef> {
    let SparkType::Struct(fields) = element_of(&args.result) else { unreachable!("`arrays_zip` gives structs") };
    let (shape, columns) = aligned(args)?;
    let length = columns.first().map_or(0, |column| column.len());
    shape.arrays(Arc::new(StructArray::try_new_with_length(arrow_fields(fields), columns, None, length)?))
}

/// `arrays`, each in a random order. `below` draws a number under its argument.
pub fn shuffled(arrays: &dyn Array, mut below: impl FnMut(u32) -> u32) -> Result<ArrayRef> {
    let lists = Lists::of(arrays);
    let picks = Picks::of(arrays.len(), arrays.nulls().cloned(), |row, picks| {
        picks.extend(lists.range(row))?;
        let row = picks.row();
        (0..row.len()).for_each(|at| row.swap(at, below(at as u32 + 1) as usize));
        Ok(())
    })?;
    picks.arrays(&lists.elements)
}

/// The direction of a sort, and the place of NULL in it.
#[derive(Clone, Copy)]
pub(super) enum Order {
    NullsThenAscending,
    AscendingThenNulls,
    DescendingThenNulls,
}

/// Sorts each array of the first argument. Equal elements keep their order.
pub(super) fn sorted(args: &Args, order: Order) -> Result<ArrayRef> {
    let lists = Lists::of(&args.arrays[0]);
    let keys = Keys::new(&lists.elements, element_of(&args.types[0]))?;
    let mut keyed: Vec<(Key, usize)> = Vec::new();
    let picks = Picks::of(args.rows, args.nulls(), |row, picks| {
        keyed.clear();
        keyed.extend(lists.range(row).map(|at| (keys.get(at), at)));
        match order {
            Order::NullsThenAscending => keyed.sort_unstable(),
            Order::AscendingThenNulls => keyed.sort_unstable_by_key(|&(key, at)| (key.is_none(), key, at)),
            Order::DescendingThenNulls => keyed.sort_unstable_by_key(|&(key, at)| (Reverse(key), at)),
        }
        picks.extend(keyed.iter().map(|(_, at)| *at))
    })?;
    picks.arrays(&lists.elements)
}

fn extreme(call: Call) -> Result<TypedExpr> {
    let (result, details) = (element_of(call.arg_type(0)).clone(), call.args[0].details.part(0).derived(false));
    call.require_order(&result)?;
    Ok(call.returning(result)?.with(details))
}

/// In each array, the first of the elements that are furthest in the direction `wanted`. NULLs are skipped.
fn furthest(args: &Args, wanted: Ordering) -> Result<ArrayRef> {
    let lists = Lists::of(&args.arrays[0]);
    let keys = Keys::new(&lists.elements, &args.result)?;
    let best = |row| {
        let keyed = lists.range(row).filter_map(|at| Some((keys.get(at)?, at as u32)));
        keyed.reduce(|best, next| if next.0.cmp(&best.0) == wanted { next } else { best }).map_or(GAP, |(_, at)| at)
    };
    gather(&lists.elements, &(0..args.rows).map(best).collect::<Vec<_>>())
}

fn join(args: &Args) -> Result<ArrayRef> {
    let (lists, nulls, delimiter) = (Lists::of(&args.arrays[0]), args.nulls(), args.nullable::<&str>(1));
    let (strings, replacement) =
        (lists.elements.as_string_view(), args.arrays.get(2).map(|_| args.nullable::<&str>(2)));
    let (mut results, mut joined) = (StringViewBuilder::with_capacity(args.rows), String::new());
    for row in 0..args.rows {
        let (delimiter, replacement) =
            (delimiter(row).unwrap_or_default(), replacement.as_ref().and_then(|it| it(row)));
        let items = lists.range(row).filter_map(|at| strings.is_valid(at).then(|| strings.value(at)).or(replacement));
        joined.clear();
        for (index, item) in items.enumerate() {
            joined.extend([if index > 0 { delimiter } else { "" }, item]);
            if joined.len() > MAX_LENGTH {
                return Err(SqlError::other("`array_join` cannot make a string of more than 2 GiB."));
            }
        }
        results.append_option(nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then_some(&joined));
    }
    Ok(Arc::new(results.finish()))
}
