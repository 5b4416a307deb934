//! The functions that look for a value in an array, or take arrays as sets.

use std::ops::Range;

use datafusion::arrow::array::ArrayRef;

use super::array::rearranged;
use super::keys::{KeySet, Keys};
use super::lists::{Lists, Picks, end_to_end, shifted};
use super::typing::{Meeting, array_details, element_details, element_of, tightest, wider};
use crate::error::Result;
use crate::functions::TypedExpr;
use crate::functions::args::{Args, Output};
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::signature::{ANY, ARRAY};
use crate::types::{Details, SparkType};

pub(super) fn functions() -> Vec<Function> {
    let of_two =
        |names, kernel| Function::scalar(names, &[ANY, ANY], |call| two_arrays(call)?.returning_same()).kernel(kernel);
    vec![
        Function::scalar(&["array_contains"], &[ANY, ANY], |call| search(call, wider, SparkType::Boolean))
            .kernel(contains)
            .nulls_by(unless_an_element_is_null),
        Function::scalar(&["array_position"], &[ANY, ANY], |call| search(call, tightest, SparkType::Long)).kernel(
            |args| {
                let position = |range: Range<usize>, found: Option<usize>| found.map_or(0, |at| at - range.start + 1);
                find(args, &Lists::of(&args.arrays[0]), |range, found| Some(position(range, found) as i64))
            },
        ),
        Function::scalar(&["array_remove"], &[ANY, ANY], |mut call| {
            if !matches!(call.arg_type(0), SparkType::Array(_)) {
                return Err(call.differ("ARRAY_FUNCTION_DIFF_TYPES", 1));
            }
            let element = call.meet_element(1, tightest)?;
            call.require_order(&element)?;
            call.returning_same()
        })
        .kernel(remove),
        Function::scalar(&["array_distinct"], &[ARRAY], |call| {
            call.require_order(call.arg_type(0))?;
            call.returning_same()
        })
        .kernel(union),
        of_two(&["array_union"], union),
        of_two(&["array_intersect"], |args| sift(args, true)).nulls_by(|call| {
            let (left, right) = (element_details(&call.args[0]), element_details(&call.args[1]));
            array_details(call.has_no_null(), left.or(&right).derived(left.not_null || right.not_null))
        }),
        of_two(&["array_except"], |args| sift(args, false))
            .nulls_by(|call| call.args[0].details.derived(call.has_no_null())),
        Function::scalar(&["arrays_overlap"], &[ANY, ANY], |call| two_arrays(call)?.returning(SparkType::Boolean))
            .kernel(overlap)
            .nulls_by(unless_an_element_is_null),
    ]
}

fn unless_an_element_is_null(call: &Call) -> Details {
    let mut arrays = call.args.iter().filter(|arg| arg.data_type == *call.arg_type(0));
    Details::new(call.has_no_null() && arrays.all(|array| array.details.part(0).not_null))
}

fn search(mut call: Call, meeting: Meeting, result: SparkType) -> Result<TypedExpr> {
    // `array_position` first casts a NULL to the type of the elements.
    let is_cast = result == SparkType::Long && matches!(call.arg_type(0), SparkType::Array(_));
    call.require_typed(if is_cast { &[0] } else { &[0, 1] })?;
    call.require_array(0)?;
    let element = call.meet_element(1, meeting)?;
    call.require_typed(&[1])?;
    call.require_order(&element)?;
    call.returning(result)
}

/// Casts both arguments to one type of array.
fn two_arrays(mut call: Call) -> Result<Call> {
    let common = match (call.arg_type(0), call.arg_type(1)) {
        (left @ SparkType::Array(_), right @ SparkType::Array(_)) => call.meet(left, right, tightest),
        _ => None,
    };
    let common = common.ok_or_else(|| call.differ("BINARY_ARRAY_DIFF_TYPES", 1))?;
    (0..2).try_for_each(|index| call.coerce(index, &common))?;
    call.require_order(&common)?;
    Ok(call)
}

/// Looks for the second argument in `lists`. `result` is given the range of the row's elements and the first match.
fn find<O: Output>(
    args: &Args,
    lists: &Lists,
    result: impl Fn(Range<usize>, Option<usize>) -> Option<O>,
) -> Result<ArrayRef> {
    let (keys, wanted) = (Keys::new(&lists.elements, &args.types[1])?, Keys::new(&args.arrays[1], &args.types[1])?);
    let (finder, last) = (keys.finder(lists, args.rows), args.arrays[1].len() - 1);
    args.collect(|row| {
        let given = lists.get(row).zip(wanted.get(row.min(last)));
        Ok(given.and_then(|(range, key)| result(range.clone(), finder(Some(key), range))))
    })
}

fn contains(args: &Args) -> Result<ArrayRef> {
    let lists = Lists::of(&args.arrays[0]);
    let nulls = lists.elements.logical_nulls();
    find(args, &lists, |mut range, found| {
        (found.is_some() || nulls.as_ref().is_none_or(|nulls| range.all(|at| nulls.is_valid(at))))
            .then_some(found.is_some())
    })
}

fn remove(args: &Args) -> Result<ArrayRef> {
    let (lists, last) = (Lists::of(&args.arrays[0]), args.arrays[1].len() - 1);
    let (keys, unwanted) = (&Keys::new(&lists.elements, &args.types[1])?, Keys::new(&args.arrays[1], &args.types[1])?);
    rearranged(args, &lists, |row| {
        let unwanted = unwanted.get(row.min(last));
        lists.range(row).filter(move |&at| keys.get(at) != unwanted)
    })
}

/// The arguments, with their elements end to end.
struct Sets {
    lists: Vec<Lists>,
    starts: Vec<usize>,
    elements: ArrayRef,
    keys: Keys,
}

impl Sets {
    fn of(args: &Args) -> Result<Self> {
        let lists: Vec<_> = args.arrays.iter().map(|array| Lists::of(array)).collect();
        let (elements, starts) = end_to_end(lists.iter().map(|lists| &lists.elements))?;
        Ok(Self { keys: Keys::with_signed_zeros(&elements, element_of(&args.types[0]))?, lists, starts, elements })
    }

    fn range(&self, index: usize, row: usize) -> Range<usize> {
        shifted(self.lists[index].range(row), self.starts[index])
    }

    /// Makes `set` hold the elements of the second argument in `row`. A constant is read once.
    fn read_second<'a>(&'a self, row: usize, set: &mut Option<KeySet<'a>>) {
        if set.is_none() || !self.lists[1].is_constant() {
            let set = set.get_or_insert_default();
            set.clear();
            self.range(1, row).for_each(|at| _ = set.insert(self.keys.get(at)));
        }
    }
}

/// The distinct elements of all arguments.
fn union(args: &Args) -> Result<ArrayRef> {
    let (sets, mut seen) = (Sets::of(args)?, KeySet::default());
    let picks = Picks::of(args.rows, args.nulls(), |row, picks| {
        seen.clear();
        let all = (0..sets.lists.len()).flat_map(|index| sets.range(index, row));
        all.filter(|&at| seen.insert(sets.keys.get(at)).is_none()).for_each(|at| picks.push(at));
        Ok(())
    })?;
    picks.arrays(&sets.elements)
}

/// The distinct elements of the first argument that are in the second, or that are not.
fn sift(args: &Args, is_in_second: bool) -> Result<ArrayRef> {
    let (sets, mut seen, mut second) = (Sets::of(args)?, KeySet::default(), None);
    let picks = Picks::of(args.rows, args.nulls(), |row, picks| {
        sets.read_second(row, &mut second);
        seen.clear();
        picks.extend(sets.range(0, row).filter(|&at| {
            let key = sets.keys.get(at);
            second.as_ref().is_some_and(|set| set.find(key).is_some()) == is_in_second && seen.insert(key).is_none()
        }))
    })?;
    picks.arrays(&sets.elements)
}

fn overlap(args: &Args) -> Result<ArrayRef> {
    let (sets, nulls, mut second) = (Sets::of(args)?, args.nulls(), None);
    args.collect(|row| {
        if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return Ok(None);
        } else if sets.range(0, row).is_empty() || sets.range(1, row).is_empty() {
            return Ok(Some(false));
        }
        sets.read_second(row, &mut second);
        let is_in_second = |key| second.as_ref().is_some_and(|set| set.find(key).is_some());
        let mut first = sets.range(0, row).map(|at| sets.keys.get(at));
        let overlaps = first.clone().any(|key| key.is_some() && is_in_second(key));
        Ok((overlaps || !(is_in_second(None) || first.any(|key| key.is_none()))).then_some(overlaps))
    })
}
