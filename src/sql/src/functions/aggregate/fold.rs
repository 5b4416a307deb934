//! Aggregates whose state is a few numbers.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BooleanArray};
use datafusion::arrow::datatypes::{DataType, i256};
use datafusion::common::ScalarValue;
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::{Accumulator, EmitTo, GroupsAccumulator};

use super::udaf::{Aggregation, Aggregator, wanted_rows};
use crate::error::Result;
use crate::functions::args::{Native, Output, Row, natives, primitive_array};
use crate::functions::udf::Binding;
use crate::functions::window::{Evaluator, Frames};

/// An aggregate that folds the rows of a group, but for those with a NULL, into a few numbers.
pub trait Fold: Copy + Send + Sync + 'static {
    type Value: for<'a> Row<'a>;
    type State: State;
    type Output: Output;
    /// Whether the result is the same to the last digit wherever states are merged.
    const IS_ASSOCIATIVE: bool;

    fn add(state: &mut Self::State, value: Self::Value);
    /// The rows of `other` come after those of `state`.
    fn merge(state: &mut Self::State, other: Self::State);
    fn finish(self, state: Self::State, binding: &Binding) -> Result<Option<Self::Output>>;
}

/// Numbers, which are shuffled as one column for each.
pub trait State: Copy + Send + Sync {
    /// That of a group with no rows.
    const EMPTY: Self;

    fn types() -> Vec<DataType>;
    fn to_columns(states: &[Self]) -> Vec<ArrayRef>;
    fn reader(columns: &[ArrayRef]) -> impl Fn(usize) -> Self;
}

/// A number in a [`State`].
pub trait Part: Native {
    const TYPE: DataType;
    const ZERO: Self;
}

impl Part for i64 {
    const TYPE: DataType = DataType::Int64;
    const ZERO: Self = 0;
}

impl Part for i128 {
    const TYPE: DataType = DataType::Decimal128(38, 0);
    const ZERO: Self = 0;
}

impl Part for i256 {
    const TYPE: DataType = DataType::Decimal256(76, 0);
    const ZERO: Self = i256::ZERO;
}

impl Part for f64 {
    const TYPE: DataType = DataType::Float64;
    const ZERO: Self = 0.0;
}

fn column<S, P: Part>(states: &[S], part: impl Fn(&S) -> P) -> ArrayRef {
    primitive_array(states.iter().map(part).collect(), None, P::TYPE)
}

impl<A: Part, B: Part> State for (A, B) {
    const EMPTY: Self = (A::ZERO, B::ZERO);

    fn types() -> Vec<DataType> {
        vec![A::TYPE, B::TYPE]
    }

    fn to_columns(states: &[Self]) -> Vec<ArrayRef> {
        vec![column(states, |state| state.0), column(states, |state| state.1)]
    }

    fn reader(columns: &[ArrayRef]) -> impl Fn(usize) -> Self {
        let (a, b) = (natives::<A>(&columns[0]), natives::<B>(&columns[1]));
        move |row| (a[row], b[row])
    }
}

impl<P: Part, const N: usize> State for [P; N] {
    const EMPTY: Self = [P::ZERO; N];

    fn types() -> Vec<DataType> {
        vec![P::TYPE; N]
    }

    fn to_columns(states: &[Self]) -> Vec<ArrayRef> {
        (0..N).map(|at| column(states, |state| state[at])).collect()
    }

    fn reader(columns: &[ArrayRef]) -> impl Fn(usize) -> Self {
        let columns: [_; N] = std::array::from_fn(|at| natives::<P>(&columns[at]));
        move |row| std::array::from_fn(|at| columns[at][row])
    }
}

/// The aggregator of `fold`.
pub fn folding<F: Fold>(call: &Arc<Aggregation>, fold: F) -> Result<Box<dyn Aggregator>> {
    Ok(Box::new(Folding { fold, call: Arc::clone(call), states: Vec::new(), has_merged: false }))
}

#[derive(Clone)]
struct Folding<F: Fold> {
    fold: F,
    call: Arc<Aggregation>,
    states: Vec<F::State>,
    has_merged: bool,
}

impl<F: Fold> Aggregator for Folding<F> {
    fn state_types(&self) -> Vec<DataType> {
        F::State::types()
    }

    fn for_groups(&self) -> Box<dyn GroupsAccumulator> {
        Box::new(self.clone())
    }

    fn for_all_rows(&self) -> Box<dyn Accumulator> {
        Box::new(Self { states: vec![F::State::EMPTY], ..self.clone() })
    }

    fn for_frames(&self) -> Box<dyn Evaluator> {
        let call = Arc::clone(&self.call);
        Box::new(Sliding { fold: self.fold, call, front: Vec::new(), back: F::State::EMPTY, in_back: 0..0 })
    }
}

/// Calls `visit` with the number and the value of each row that has no NULL and passes `filter`.
#[inline]
fn for_each_value<'a, T: Row<'a>>(
    columns: &'a [ArrayRef],
    filter: Option<&BooleanArray>,
    mut visit: impl FnMut(usize, T),
) {
    if columns[0].is_empty() {
        return;
    }
    let read = T::reader(columns);
    match wanted_rows(columns, filter) {
        None => (0..columns[0].len()).for_each(|row| visit(row, read(row))),
        Some(wanted) => wanted.valid_indices().for_each(|row| visit(row, read(row))),
    }
}

/// In a function that makes no call, the state stays in registers.
#[inline(never)]
fn added<F: Fold>(mut state: F::State, values: impl Iterator<Item = F::Value>) -> F::State {
    values.for_each(|value| F::add(&mut state, value));
    state
}

fn merged<F: Fold>(mut state: F::State, other: F::State) -> F::State {
    F::merge(&mut state, other);
    state
}

impl<F: Fold> GroupsAccumulator for Folding<F> {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        group_count: usize,
    ) -> DataFusionResult<()> {
        self.states.resize(group_count, F::State::EMPTY);
        let states = self.states.as_mut_slice();
        for_each_value(values, filter, |row, value| F::add(&mut states[groups[row]], value));
        Ok(())
    }

    fn merge_batch(&mut self, columns: &[ArrayRef], groups: &[usize], group_count: usize) -> DataFusionResult<()> {
        self.states.resize(group_count, F::State::EMPTY);
        self.has_merged = true;
        let read = F::State::reader(columns);
        groups.iter().enumerate().for_each(|(row, group)| F::merge(&mut self.states[*group], read(row)));
        Ok(())
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> DataFusionResult<ArrayRef> {
        let states = emit_to.take_needed(&mut self.states);
        // Spark always aggregates in two steps, and even a merge into nothing may change a last digit.
        let state = |group| if self.has_merged { states[group] } else { merged::<F>(F::State::EMPTY, states[group]) };
        let finish = |group| self.fold.finish(state(group), &self.call);
        Ok(F::Output::collect(states.len(), self.call.result.to_arrow(), finish)?)
    }

    fn state(&mut self, emit_to: EmitTo) -> DataFusionResult<Vec<ArrayRef>> {
        Ok(F::State::to_columns(&emit_to.take_needed(&mut self.states)))
    }

    fn convert_to_state(&self, values: &[ArrayRef], filter: Option<&BooleanArray>) -> DataFusionResult<Vec<ArrayRef>> {
        let mut states = vec![F::State::EMPTY; values[0].len()];
        for_each_value(values, filter, |row, value| F::add(&mut states[row], value));
        Ok(F::State::to_columns(&states))
    }

    fn size(&self) -> usize {
        self.states.capacity() * size_of::<F::State>()
    }

    fn shrink_to_fit(&mut self) {
        self.states.shrink_to_fit();
    }
}

impl<F: Fold> fmt::Debug for Folding<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.call.fmt(f)
    }
}

impl<F: Fold> Accumulator for Folding<F> {
    fn update_batch(&mut self, values: &[ArrayRef]) -> DataFusionResult<()> {
        if !values[0].is_empty() {
            let (read, state) = (F::Value::reader(values), self.states[0]);
            self.states[0] = match wanted_rows(values, None) {
                None => added::<F>(state, (0..values[0].len()).map(&read)),
                Some(wanted) => added::<F>(state, wanted.valid_indices().map(&read)),
            };
        }
        Ok(())
    }

    fn merge_batch(&mut self, columns: &[ArrayRef]) -> DataFusionResult<()> {
        GroupsAccumulator::merge_batch(self, columns, &vec![0; columns[0].len()], 1)
    }

    fn evaluate(&mut self) -> DataFusionResult<ScalarValue> {
        ScalarValue::try_from_array(&GroupsAccumulator::evaluate(&mut self.clone(), EmitTo::All)?, 0)
    }

    fn state(&mut self) -> DataFusionResult<Vec<ScalarValue>> {
        F::State::to_columns(&self.states).iter().map(|column| ScalarValue::try_from_array(column, 0)).collect()
    }

    fn size(&self) -> usize {
        size_of::<Self>()
    }
}

/// A fold over frames. One that grows takes in only its new rows. One that slides is a queue of two stacks if the fold
/// is associative. Otherwise it is added up anew, as in Spark: subtracting what leaves would change a float's digits.
struct Sliding<F: Fold> {
    fold: F,
    call: Arc<Aggregation>,
    /// The states of the last row before `in_back`, of the last two rows, and so on to the start of the frame.
    front: Vec<F::State>,
    back: F::State,
    in_back: Range<usize>,
}

impl<F: Fold> Evaluator for Sliding<F> {
    fn evaluate(&mut self, rows: &Frames) -> Result<ArrayRef> {
        /// Up to this length, adding up anew is as quick as the queue.
        const SHORT: usize = 16;
        let (read, is_wanted) = (F::Value::reader(rows.args), rows.has_no_null(rows.args));
        let add = |mut state: F::State, range: Range<usize>| {
            range.filter(|row| is_wanted(*row)).for_each(|row| F::add(&mut state, read(row - rows.offset)));
            state
        };
        F::Output::collect(rows.frames.len(), self.call.result.to_arrow(), |at| {
            let frame = &rows.frames[at];
            if frame.start > self.in_back.start {
                let slides = F::IS_ASSOCIATIVE && frame.len() > SHORT && frame.start < self.in_back.end;
                let middle = if slides { frame.end } else { frame.start };
                self.front.clear();
                for row in (frame.start..middle).rev() {
                    let rest = self.front.last().copied().unwrap_or(F::State::EMPTY);
                    self.front.push(merged::<F>(add(F::State::EMPTY, row..row + 1), rest));
                }
                (self.back, self.in_back) = (F::State::EMPTY, middle..middle);
            }
            self.front.truncate(self.in_back.start - frame.start);
            self.back = add(self.back, self.in_back.end..frame.end);
            self.in_back.end = frame.end;
            self.fold.finish(self.front.last().map_or(self.back, |front| merged::<F>(*front, self.back)), &self.call)
        })
    }

    fn needs_from(&self, last: &Range<usize>, only_grows: bool) -> usize {
        if only_grows { last.end } else { last.start }
    }
}
