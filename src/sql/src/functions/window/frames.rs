//! What a function sees of a window.

use std::ops::Range;

use datafusion::arrow::array::{Array, ArrayRef};
use datafusion::arrow::buffer::BooleanBuffer;
use datafusion::arrow::compute::concat;

use crate::error::Result;
use crate::functions::nested::{GAP, gather};

/// Some consecutive rows and their frames. A row is known by its position in the task's whole sorted input.
#[derive(Clone, Copy)]
pub struct Frames<'a> {
    /// The arguments, for all the rows that are held.
    pub args: &'a [ArrayRef],
    /// For all the rows that are held, whether the keys of the partition or of the order differ from the row before.
    pub new_peers: &'a BooleanBuffer,
    /// The position of the first row that is held.
    pub offset: usize,
    /// The position of the row that has the first of `frames`.
    pub first: usize,
    /// Neither their starts nor their ends ever move back, also from one call to the next.
    pub frames: &'a [Range<usize>],
}

impl<'a> Frames<'a> {
    /// Says of a position whether none of `columns` is NULL there.
    pub fn has_no_null(&self, columns: &'a [ArrayRef]) -> impl Fn(usize) -> bool + use<'a> {
        let nulls: Vec<_> = columns.iter().filter_map(Array::logical_nulls).collect();
        let offset = self.offset;
        move |row| nulls.iter().all(|nulls| nulls.is_valid(row - offset))
    }

    /// For each frame, the first argument at the position that `pick` gives, or NULL.
    pub fn values_at(&self, mut pick: impl FnMut(&Range<usize>) -> Option<usize>) -> Result<ArrayRef> {
        let rows = self.frames.iter().map(|frame| pick(frame).map_or(GAP, |row| (row - self.offset) as u32));
        let mut rows: Vec<_> = rows.collect();
        // `gather` looks at every nested value that it is given.
        let picked = || rows.iter().copied().filter(|row| *row != GAP);
        let (low, high) = (picked().min().unwrap_or(0), picked().max().unwrap_or(0));
        rows.iter_mut().filter(|row| **row != GAP).for_each(|row| *row -= low);
        gather(&self.args[0].slice(low as usize, (high - low) as usize + 1), &rows)
    }
}

/// Computes one function for all the rows of a task, in order.
pub trait Evaluator: Send {
    /// A value for each frame.
    fn evaluate(&mut self, rows: &Frames) -> Result<ArrayRef>;

    /// The first row that it may yet read, after the frame `last`. Earlier ones are dropped, which lets a partition
    /// be larger than memory. A frame `only_grows` if it starts where its partition does.
    fn needs_from(&self, last: &Range<usize>, _only_grows: bool) -> usize {
        last.start
    }
}

/// `inner`, which looks at nothing but its frames, and is asked only once for rows that share one.
pub fn once_for_each_frame(inner: impl Evaluator + 'static) -> Box<dyn Evaluator> {
    Box::new(Once { inner, last: None })
}

struct Once<E> {
    inner: E,
    /// The last frame and its value.
    last: Option<(Range<usize>, ArrayRef)>,
}

impl<E: Evaluator> Evaluator for Once<E> {
    fn evaluate(&mut self, rows: &Frames) -> Result<ArrayRef> {
        let known = self.last.take().filter(|(frame, _)| *frame == rows.frames[0]).map(|(_, value)| value);
        let (mut frames, mut places) = (Vec::new(), Vec::with_capacity(rows.frames.len()));
        for run in rows.frames.chunk_by(|a, b| a == b) {
            places.resize(places.len() + run.len(), frames.len() as u32);
            frames.push(run[0].clone());
        }
        let values = match known {
            None => self.inner.evaluate(&Frames { frames: &frames, ..*rows })?,
            Some(known) if frames.len() == 1 => known,
            Some(known) => concat(&[&known, &self.inner.evaluate(&Frames { frames: &frames[1..], ..*rows })?])?,
        };
        self.last = frames.pop().map(|frame| (frame, values.slice(frames.len(), 1)));
        if values.len() == places.len() { Ok(values) } else { gather(&values, &places) }
    }

    fn needs_from(&self, last: &Range<usize>, only_grows: bool) -> usize {
        self.inner.needs_from(last, only_grows)
    }
}
