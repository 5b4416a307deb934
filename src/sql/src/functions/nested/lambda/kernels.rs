//! Runs lambdas on the elements of all rows at once, or on one element of each row at a time.

use std::cmp::Reverse;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int32Array};
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::arrow::compute::{filter as filter_array, prep_null_mask_filter};

use super::closure::Body;
use crate::error::Result;
use crate::functions::args::Args;
use crate::functions::nested::array::aligned;
use crate::functions::nested::keys::{KeySet, Keys};
use crate::functions::nested::lists::{GAP, Lists, Picks, Shape, end_to_end, gather};
use crate::functions::nested::map::{checked_maps, stored_keys};
use crate::functions::nested::typing::element_of;
use crate::types::SparkType;

/// The elements of the first argument, or its keys and its values, and what `body` gives for each.
fn on_each(args: &Args, body: &Body) -> Result<(Shape, Vec<ArrayRef>, ArrayRef)> {
    let (shape, elements) = Lists::of(&args.arrays[0]).visible(args.rows, args.nulls())?;
    let variables = match args.types[0] {
        SparkType::Map(..) => elements.as_struct().columns().to_vec(),
        _ if body.uses(1) => vec![elements, Arc::new(Int32Array::from(shape.positions()))],
        _ => vec![elements],
    };
    let results = body.run(&variables, || shape.owners())?;
    Ok((shape, variables, results))
}

pub fn transform(args: &Args, bodies: &[Body]) -> Result<ArrayRef> {
    let (shape, _, results) = on_each(args, &bodies[0])?;
    shape.arrays(results)
}

pub fn transform_keys(args: &Args, bodies: &[Body]) -> Result<ArrayRef> {
    let (shape, mut entries, keys) = on_each(args, &bodies[0])?;
    checked_maps(args, shape, keys, entries.remove(1))
}

pub fn transform_values(args: &Args, bodies: &[Body]) -> Result<ArrayRef> {
    let (shape, mut entries, values) = on_each(args, &bodies[0])?;
    shape.maps(entries.remove(0), values)
}

/// Of an array or of a map.
pub fn filter(args: &Args, bodies: &[Body]) -> Result<ArrayRef> {
    let (shape, variables, results) = on_each(args, &bodies[0])?;
    let keep =
        if results.null_count() > 0 { &prep_null_mask_filter(results.as_boolean()) } else { results.as_boolean() };
    let lengths = (0..args.rows).map(|row| shape.range(row).map(|at| usize::from(keep.values().value(at))).sum());
    let shape = Shape { offsets: OffsetBuffer::from_lengths(lengths), nulls: shape.nulls.clone() };
    match args.types[0] {
        SparkType::Map(..) => shape.maps(filter_array(&variables[0], keep)?, filter_array(&variables[1], keep)?),
        _ => shape.arrays(filter_array(&variables[0], keep)?),
    }
}

/// `exists`, which stops at an element for which `body` is true, or `forall`, which stops at false.
pub fn until(args: &Args, body: &Body, stop: bool) -> Result<ArrayRef> {
    // An error may have come from an element after the stop, which Spark does not reach.
    let Ok((shape, _, results)) = on_each(args, body) else { return step_until(args, body, stop) };
    let results = results.as_boolean();
    args.collect(|row| {
        let is_stop = |at| results.values().value(at) == stop && results.is_valid(at);
        if shape.range(row).any(is_stop) {
            return Ok(Some(stop));
        }
        let is_valid = shape.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        Ok((is_valid && (results.null_count() == 0 || shape.range(row).all(|at| results.is_valid(at))))
            .then_some(!stop))
    })
}

fn step_until(args: &Args, body: &Body, stop: bool) -> Result<ArrayRef> {
    let lists = Lists::of(&args.arrays[0]);
    let mut answers: Vec<_> = (0..args.rows).map(|row| lists.get(row).map(|_| !stop)).collect();
    let mut open: Vec<_> = (0..args.rows as u32).collect();
    for position in 0.. {
        open.retain(|&row| answers[row as usize] != Some(stop) && position < lists.range(row as usize).len());
        if open.is_empty() {
            break;
        }
        let results = body.run(&[elements_at(&lists, &open, position)?], || open.clone())?;
        for (&row, result) in open.iter().zip(results.as_boolean()).filter(|(_, result)| *result != Some(!stop)) {
            answers[row as usize] = result;
        }
    }
    Ok(Arc::new(BooleanArray::from(answers)))
}

/// The element at `position` in each of `rows`.
fn elements_at(lists: &Lists, rows: &[u32], position: usize) -> Result<ArrayRef> {
    let indices: Vec<_> = rows.iter().map(|&row| (lists.range(row as usize).start + position) as u32).collect();
    gather(&lists.elements, &indices)
}

pub fn aggregate(args: &Args, bodies: &[Body]) -> Result<ArrayRef> {
    // With the longest arrays first, those that have an element at some position are always the first few.
    let lists = Lists::of(&args.arrays[0]);
    let length = |row: &u32| lists.range(*row as usize).len();
    let mut rows: Vec<_> = (0..args.rows as u32).filter(|&row| lists.get(row as usize).is_some()).collect();
    rows.sort_by_key(|row| Reverse(length(row)));
    let (mut totals, mut finished) = (gather(&args.expanded(1)?, &rows)?, Vec::new());
    for position in 0..rows.first().map_or(0, length) {
        let open = &rows[..rows.partition_point(|row| length(row) > position)];
        if open.len() < totals.len() {
            // A slice would keep the totals of all the other rows alive.
            finished.push(gather(&totals, &Vec::from_iter(open.len() as u32..totals.len() as u32))?);
        }
        let variables = [totals.slice(0, open.len()), elements_at(&lists, open, position)?];
        totals = bodies[0].run(&variables, || open.to_vec())?;
    }
    let mut totals = end_to_end(std::iter::once(&totals).chain(finished.iter().rev()))?.0;
    if let Some(finish) = bodies.get(1) {
        totals = finish.run(&[totals], || rows.clone())?;
    }
    let mut places = vec![GAP; args.rows];
    rows.iter().enumerate().for_each(|(place, &row)| places[row as usize] = place as u32);
    gather(&totals, &places)
}

pub fn zip_with(args: &Args, bodies: &[Body]) -> Result<ArrayRef> {
    let (shape, pairs) = aligned(args)?;
    let results = bodies[0].run(&pairs, || shape.owners())?;
    shape.arrays(results)
}

pub fn map_zip_with(args: &Args, bodies: &[Body]) -> Result<ArrayRef> {
    let (maps, key_type) = ([0, 1].map(|side| Lists::of(&args.arrays[side])), element_of(&args.result));
    let (keys, starts) = end_to_end(maps.iter().map(|maps| maps.column(0)))?;
    let (comparable, mut seen, mut values) = (Keys::new(&keys, key_type)?, KeySet::default(), [Vec::new(), Vec::new()]);
    let picks = Picks::of(args.rows, args.nulls(), |row, picks| {
        let first = values[0].len();
        seen.clear();
        for (side, at) in (0..2).flat_map(|side| maps[side].range(row).map(move |at| (side, at))) {
            let entry = seen.insert(comparable.get(starts[side] + at)).unwrap_or_else(|| {
                picks.push(starts[side] + at);
                values.iter_mut().for_each(|values| values.push(GAP));
                values[0].len() - 1 - first
            });
            // A map from a file may have a key twice. The first counts.
            values[side][first + entry] = values[side][first + entry].min(at as u32);
        }
        Ok(())
    })?;
    let keys = stored_keys(&gather(&keys, &picks.indices)?, key_type)?;
    let variables = [Arc::clone(&keys), gather(maps[0].column(1), &values[0])?, gather(maps[1].column(1), &values[1])?];
    let results = bodies[0].run(&variables, || picks.shape.owners())?;
    picks.shape.maps(keys, results)
}
