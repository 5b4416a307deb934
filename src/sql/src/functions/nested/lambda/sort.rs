//! Sorts arrays by a comparator that is a lambda, and so is asked about many pairs at once.
//!
//! A short array is sorted by the very comparisons that Java makes, so that a comparator which never says "equal" gives
//! Spark's order too. A longer one is cut into short runs, which are then merged.

use std::ops::Range;

use datafusion::arrow::array::{Array, ArrayRef, AsArray};
use datafusion::arrow::datatypes::Int32Type;

use super::closure::Body;
use crate::error::{Result, SqlError};
use crate::functions::args::Args;
use crate::functions::nested::lists::{Lists, gather};
use crate::types::SparkType;

/// The longest array that Java sorts by insertion alone.
const RUN: usize = 31;

/// Work that goes on by asking, one pair at a time, whether an element comes before another.
trait Asking {
    /// The places in the order of the two elements, unless the work is done.
    fn question(&self) -> Option<(usize, usize)>;

    fn answer(&mut self, is_before: bool, order: &mut [u32]);
}

struct Sorter<'a> {
    comparator: &'a Body<'a>,
    elements: ArrayRef,
    owners: Vec<u32>,
    /// The elements of each row, as far as they are sorted.
    order: Vec<u32>,
}

impl Sorter<'_> {
    /// Answers the questions of all `work` together, until there are none.
    fn finish(&mut self, work: &mut [impl Asking]) -> Result<()> {
        let mut open: Vec<_> = work.iter_mut().collect();
        loop {
            open.retain(|work| work.question().is_some());
            if open.is_empty() {
                return Ok(());
            }
            let pairs = open.iter().filter_map(|work| work.question());
            let (left, right): (Vec<_>, Vec<_>) =
                pairs.map(|(left, right)| (self.order[left], self.order[right])).unzip();
            let variables = [gather(&self.elements, &left)?, gather(&self.elements, &right)?];
            let signs =
                self.comparator.run(&variables, || left.iter().map(|&at| self.owners[at as usize]).collect())?;
            if signs.null_count() > 0 {
                let message =
                    "The comparator of `array_sort` gave NULL. It must give a negative, zero or positive INT.";
                return Err(SqlError::new("COMPARATOR_RETURNS_NULL", message));
            }
            let signs = signs.as_primitive::<Int32Type>().values();
            open.iter_mut().zip(signs).for_each(|(work, sign)| work.answer(*sign < 0, &mut self.order));
        }
    }
}

/// Sorts a run: it finds how far the run starts in order or in reverse, and then inserts the rest by binary search.
struct Insertion {
    run: Range<usize>,
    /// The first element that is not yet in order.
    next: usize,
    is_reversed: bool,
    /// Where `next` may belong, once the start has been found.
    places: Option<Range<usize>>,
}

impl Asking for Insertion {
    fn question(&self) -> Option<(usize, usize)> {
        (self.next < self.run.end).then(|| (self.next, self.places.as_ref().map_or(self.next - 1, middle)))
    }

    fn answer(&mut self, is_before: bool, order: &mut [u32]) {
        let start = self.run.start;
        let Some(places) = &mut self.places else {
            self.is_reversed |= is_before && self.next == start + 1;
            let goes_on = is_before == self.is_reversed;
            self.next += usize::from(goes_on);
            if !goes_on || self.next == self.run.end {
                self.places = Some(start..self.next);
                if self.is_reversed {
                    order[start..self.next].reverse();
                }
            }
            return;
        };
        halve(places, is_before);
        if Range::is_empty(places) {
            order[places.start..=self.next].rotate_right(1);
            self.next += 1;
            *places = start..self.next;
        }
    }
}

/// Finds the place of an element in the sorted run before its own.
struct Search {
    element: usize,
    places: Range<usize>,
}

impl Asking for Search {
    fn question(&self) -> Option<(usize, usize)> {
        (!self.places.is_empty()).then(|| (self.element, middle(&self.places)))
    }

    fn answer(&mut self, is_before: bool, _: &mut [u32]) {
        halve(&mut self.places, is_before);
    }
}

fn middle(places: &Range<usize>) -> usize {
    places.start.midpoint(places.end)
}

fn halve(places: &mut Range<usize>, is_before: bool) {
    *places = if is_before { places.start..middle(places) } else { middle(places) + 1..places.end };
}

pub fn by_comparator(args: &Args, bodies: &[Body]) -> Result<ArrayRef> {
    let (shape, elements) = Lists::of(&args.arrays[0]).visible(args.rows, args.nulls())?;
    if args.result == SparkType::Array(SparkType::Null.into()) {
        return shape.arrays(elements);
    }
    let runs = |width: usize| {
        let of_row =
            move |row: Range<usize>| row.clone().step_by(width).map(move |start| start..row.end.min(start + width));
        (0..args.rows).map(|row| shape.range(row)).flat_map(of_row)
    };
    let order = (0..elements.len() as u32).collect();
    let mut sorter = Sorter { comparator: &bodies[0], elements, owners: shape.owners(), order };
    let insertion = |run: Range<usize>| Insertion { next: run.start + 1, run, is_reversed: false, places: None };
    sorter.finish(&mut runs(RUN).map(insertion).collect::<Vec<_>>())?;
    let longest = shape.offsets.lengths().max().unwrap_or_default();
    for width in (0..).map(|level| RUN << level).take_while(|width| *width < longest) {
        let pairs =
            || runs(2 * width).filter(|pair| pair.len() > width).map(|pair| (pair.start, pair.start + width, pair.end));
        let searches =
            |(start, second, end)| (second..end).map(move |element| Search { element, places: start..second });
        let mut searches: Vec<_> = pairs().flat_map(searches).collect();
        sorter.finish(&mut searches)?;
        let (mut searches, mut merged) = (searches.iter(), Vec::new());
        for (start, second, end) in pairs() {
            let mut taken = start;
            for search in searches.by_ref().take(end - second) {
                // An inconsistent comparator may find places that go backwards.
                let place = search.places.start.max(taken);
                merged.extend(&sorter.order[taken..place]);
                merged.push(sorter.order[search.element]);
                taken = place;
            }
            merged.extend(&sorter.order[taken..second]);
            sorter.order[start..end].copy_from_slice(&merged);
            merged.clear();
        }
    }
    shape.clone().arrays(gather(&sorter.elements, &sorter.order)?)
}
