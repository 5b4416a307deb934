//! Aggregates whose state is a structure of its own, which is shuffled as bytes.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, BinaryViewBuilder, BooleanArray};
use datafusion::arrow::datatypes::DataType;
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::udaf::{Aggregation, Aggregator, wanted_rows};
use crate::error::{Result, SqlError};
use crate::functions::args::{Output, Row};
use crate::functions::udf::Binding;
use crate::functions::window::{Evaluator, Frames, once_for_each_frame};

/// An aggregate that takes in the rows of a group that have no NULL. Its own fields are the options of the call.
pub trait Sketch: DeserializeOwned + Send + Sync + 'static {
    type Value<'a>: Row<'a>;
    type State: Send + 'static;
    type Output: Output;
    /// Whether even a merge into nothing shows in the result. Spark always aggregates in two steps.
    const SHOWS_MERGE: bool = false;

    fn empty(&self) -> Result<Self::State>;
    fn add(&self, state: &mut Self::State, value: Self::Value<'_>) -> Result<()>;
    /// Takes in what [`Self::write`] wrote.
    fn merge(&self, state: &mut Self::State, bytes: &[u8]) -> Result<()>;
    fn write(&self, state: Self::State, out: &mut Vec<u8>) -> Result<()>;
    /// Over a window, more rows may be added afterwards.
    fn finish(&self, state: &mut Self::State, binding: &Binding) -> Result<Option<Self::Output>>;
    /// About how much memory `state` owns. It is asked for each row, so it must be quick.
    fn heap_bytes(&self, state: &Self::State) -> usize;
}

/// A [`Sketch::write`] for plain data.
pub fn write_plain(state: &impl Serialize, out: &mut Vec<u8>) -> Result<()> {
    postcard::to_io(state, out).map(drop).map_err(SqlError::other)
}

/// The inverse of [`write_plain`].
pub fn read_plain<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(SqlError::other)
}

/// The aggregator of the sketch that the options of `call` describe.
pub fn sketching<S: Sketch>(call: &Arc<Aggregation>) -> Result<Box<dyn Aggregator>> {
    Ok(Box::new(Sketching { sketch: Arc::new(call.options::<S>()?), call: Arc::clone(call) }))
}

struct Sketching<S> {
    sketch: Arc<S>,
    call: Arc<Aggregation>,
}

impl<S: Sketch> Sketching<S> {
    fn groups(&self) -> Groups<S> {
        Groups {
            sketch: Arc::clone(&self.sketch),
            call: Arc::clone(&self.call),
            states: Vec::new(),
            heap_bytes: 0,
            has_merged: false,
        }
    }
}

impl<S: Sketch> Aggregator for Sketching<S> {
    fn state_types(&self) -> Vec<DataType> {
        vec![DataType::BinaryView]
    }

    fn for_groups(&self) -> Box<dyn GroupsAccumulator> {
        Box::new(self.groups())
    }

    fn for_frames(&self) -> Box<dyn Evaluator> {
        once_for_each_frame(Growing { sketch: Arc::clone(&self.sketch), call: Arc::clone(&self.call), state: None })
    }
}

struct Groups<S: Sketch> {
    sketch: Arc<S>,
    call: Arc<Aggregation>,
    states: Vec<S::State>,
    heap_bytes: usize,
    has_merged: bool,
}

impl<S: Sketch> Groups<S> {
    fn resize(&mut self, count: usize) -> Result<()> {
        while self.states.len() < count {
            let state = self.sketch.empty()?;
            self.heap_bytes += self.sketch.heap_bytes(&state);
            self.states.push(state);
        }
        Ok(())
    }

    #[inline]
    fn change(&mut self, group: usize, change: impl FnOnce(&S, &mut S::State) -> Result<()>) -> Result<()> {
        let state = &mut self.states[group];
        let before = self.sketch.heap_bytes(state);
        change(&self.sketch, state)?;
        self.heap_bytes = self.heap_bytes + self.sketch.heap_bytes(state) - before;
        Ok(())
    }

    fn take(&mut self, emit_to: EmitTo) -> Vec<S::State> {
        let states = emit_to.take_needed(&mut self.states);
        self.heap_bytes -= states.iter().map(|state| self.sketch.heap_bytes(state)).sum::<usize>();
        states
    }

    fn written(&self, states: impl Iterator<Item = Result<S::State>>) -> DataFusionResult<Vec<ArrayRef>> {
        let (mut column, mut bytes) = (BinaryViewBuilder::new(), Vec::new());
        for state in states {
            bytes.clear();
            self.sketch.write(state?, &mut bytes)?;
            column.try_append_value(&bytes)?;
        }
        Ok(vec![Arc::new(column.finish())])
    }
}

impl<S: Sketch> GroupsAccumulator for Groups<S> {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        group_count: usize,
    ) -> DataFusionResult<()> {
        self.resize(group_count)?;
        if groups.is_empty() {
            return Ok(());
        }
        let (read, wanted) = (S::Value::reader(values), wanted_rows(values, filter));
        let mut rows = (0..groups.len()).filter(|row| wanted.as_ref().is_none_or(|wanted| wanted.is_valid(*row)));
        Ok(rows.try_for_each(|row| self.change(groups[row], |sketch, state| sketch.add(state, read(row))))?)
    }

    fn merge_batch(&mut self, columns: &[ArrayRef], groups: &[usize], group_count: usize) -> DataFusionResult<()> {
        self.resize(group_count)?;
        self.has_merged = true;
        let mut others = columns[0].as_binary_view().bytes_iter().zip(groups);
        Ok(others.try_for_each(|(bytes, group)| self.change(*group, |sketch, state| sketch.merge(state, bytes)))?)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> DataFusionResult<ArrayRef> {
        let mut states = self.take(emit_to);
        if S::SHOWS_MERGE && !self.has_merged {
            for state in &mut states {
                let mut bytes = Vec::new();
                self.sketch.write(std::mem::replace(state, self.sketch.empty()?), &mut bytes)?;
                self.sketch.merge(state, &bytes)?;
            }
        }
        let (count, data_type) = (states.len(), self.call.result.to_arrow());
        Ok(S::Output::collect(count, data_type, |group| self.sketch.finish(&mut states[group], &self.call))?)
    }

    fn state(&mut self, emit_to: EmitTo) -> DataFusionResult<Vec<ArrayRef>> {
        let states = self.take(emit_to);
        self.written(states.into_iter().map(Ok))
    }

    fn convert_to_state(&self, values: &[ArrayRef], filter: Option<&BooleanArray>) -> DataFusionResult<Vec<ArrayRef>> {
        let (read, wanted) = ((!values[0].is_empty()).then(|| S::Value::reader(values)), wanted_rows(values, filter));
        self.written((0..values[0].len()).map(|row| {
            let mut state = self.sketch.empty()?;
            if let Some(read) = read.as_ref().filter(|_| wanted.as_ref().is_none_or(|wanted| wanted.is_valid(row))) {
                self.sketch.add(&mut state, read(row))?;
            }
            Ok(state)
        }))
    }

    fn size(&self) -> usize {
        self.states.capacity() * size_of::<S::State>() + self.heap_bytes
    }
}

/// A sketch over frames. It starts anew whenever the start of the frame moves, as in Spark.
struct Growing<S: Sketch> {
    sketch: Arc<S>,
    call: Arc<Aggregation>,
    /// The state of the last frame.
    state: Option<(Range<usize>, S::State)>,
}

impl<S: Sketch> Evaluator for Growing<S> {
    fn evaluate(&mut self, rows: &Frames) -> Result<ArrayRef> {
        let (read, is_wanted) = (S::Value::reader(rows.args), rows.has_no_null(rows.args));
        S::Output::collect(rows.frames.len(), self.call.result.to_arrow(), |at| {
            let frame = rows.frames[at].clone();
            let (from, mut state) = match self.state.take() {
                Some((last, state)) if last.start == frame.start => (last.end, state),
                _ => (frame.start, self.sketch.empty()?),
            };
            for row in (from..frame.end).filter(|row| is_wanted(*row)) {
                self.sketch.add(&mut state, read(row - rows.offset))?;
            }
            self.sketch.finish(&mut self.state.insert((frame, state)).1, &self.call)
        })
    }

    fn needs_from(&self, last: &Range<usize>, only_grows: bool) -> usize {
        if only_grows { last.end } else { last.start }
    }
}
