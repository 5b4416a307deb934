//! Runs our aggregate functions in each of the ways that DataFusion asks for: for many groups at once, for one
//! group, over distinct values and over a sliding window.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray, ListArray, new_empty_array};
use datafusion::arrow::buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use datafusion::arrow::compute::{concat, filter, is_not_null};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::arrow::row::{RowConverter, SortField};
use datafusion::common::ScalarValue;
use datafusion::common::hash_utils::RandomState;
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::{Accumulator, EmitTo, GroupsAccumulator};

use super::args::{Native, Output, natives, primitive_array};
use super::udf::Binding;
use crate::error::Result;
use crate::types::SparkType;

/// An aggregate that folds the values of a group, but for its NULLs, into a few numbers.
pub trait Fold: Send + Sync + 'static {
    type Value: Native;
    /// Its default is the state of an empty group.
    type State: State;
    type Output: Output;

    fn add(state: &mut Self::State, value: Self::Value);
    fn merge(state: &mut Self::State, other: Self::State);
    fn finish(state: Self::State, binding: &Binding) -> Result<Option<Self::Output>>;
}

/// A tuple of numbers, which is shuffled as one column for each.
pub trait State: Copy + Default + Send + Sync {
    fn types() -> Vec<DataType>;
    fn to_columns(states: &[Self]) -> Vec<ArrayRef>;
    fn reader(columns: &[ArrayRef]) -> impl Fn(usize) -> Self;
}

/// A number in a [`State`].
pub trait Part: Native {
    const TYPE: DataType;
}

impl Part for i64 {
    const TYPE: DataType = DataType::Int64;
}

impl Part for i128 {
    const TYPE: DataType = DataType::Decimal128(38, 0);
}

impl Part for f64 {
    const TYPE: DataType = DataType::Float64;
}

macro_rules! tuple_state {
    ($($part:ident $index:tt),+) => {
        impl<$($part: Part),+> State for ($($part,)+) {
            fn types() -> Vec<DataType> {
                vec![$($part::TYPE),+]
            }

            fn to_columns(states: &[Self]) -> Vec<ArrayRef> {
                vec![$(primitive_array(states.iter().map(|state| state.$index).collect(), None, $part::TYPE)),+]
            }

            fn reader(columns: &[ArrayRef]) -> impl Fn(usize) -> Self {
                let columns = ($(natives::<$part>(&columns[$index]),)+);
                move |row| ($(columns.$index[row],)+)
            }
        }
    };
}

tuple_state!(A 0, B 1);
tuple_state!(A 0, B 1, C 2);

/// Computes an aggregate from all the values of a group, but for its NULLs.
type Finish = fn(&Arc<Binding>, ArrayRef) -> DataFusionResult<ScalarValue>;

/// Drops values that cannot change an aggregate, whatever is added later.
type Reduce = fn(&Binding, ArrayRef) -> DataFusionResult<ArrayRef>;

/// How an aggregate function is computed for the types that it is bound to.
pub struct Aggregator {
    fold: Option<Folding>,
    finish: Finish,
    reduce: Option<Reduce>,
}

struct Folding {
    state_types: fn() -> Vec<DataType>,
    groups: fn(Arc<Binding>) -> Box<dyn GroupsAccumulator>,
    single: fn(Arc<Binding>) -> Box<dyn Accumulator>,
}

impl Aggregator {
    pub fn fold<F: Fold>() -> Self {
        let fold = Folding {
            state_types: F::State::types,
            groups: |binding| Box::new(Groups::<F> { states: Vec::new(), binding }),
            single: |binding| Box::new(Single::<F> { state: Default::default(), binding }),
        };
        let finish: Finish = |binding, values| {
            let mut single = Single::<F> { state: Default::default(), binding: Arc::clone(binding) };
            single.update_batch(&[values])?;
            single.evaluate()
        };
        Self { fold: Some(fold), finish, reduce: None }
    }

    /// An aggregate that needs all the values of a group at once.
    pub fn holistic(finish: Finish, reduce: Option<Reduce>) -> Self {
        Self { fold: None, finish, reduce }
    }

    pub fn is_fold(&self) -> bool {
        self.fold.is_some()
    }

    pub fn groups_accumulator(&self, binding: &Arc<Binding>) -> Option<Box<dyn GroupsAccumulator>> {
        self.fold.as_ref().map(|fold| (fold.groups)(Arc::clone(binding)))
    }

    pub fn accumulator(&self, binding: &Arc<Binding>, is_distinct: bool) -> Box<dyn Accumulator> {
        match &self.fold {
            Some(fold) if !is_distinct => (fold.single)(Arc::clone(binding)),
            _ if is_distinct => self.buffered(binding, Some(without_repeats), FIRST_COMPACTION),
            _ => self.buffered(binding, self.reduce, FIRST_COMPACTION),
        }
    }

    /// An accumulator that keeps all its values. Over a sliding window it adds up each frame anew, as Spark does:
    /// subtracting what leaves the frame would change the last digits of a float, and could not undo a NaN.
    pub fn sliding(&self, binding: &Arc<Binding>) -> Box<dyn Accumulator> {
        self.buffered(binding, self.reduce, usize::MAX)
    }

    fn buffered(&self, binding: &Arc<Binding>, reduce: Option<Reduce>, compact_at: usize) -> Box<dyn Accumulator> {
        let binding = Arc::clone(binding);
        Box::new(Buffered { chunks: Vec::new(), bytes: 0, compact_at, reduce, finish: self.finish, binding })
    }

    pub fn state_fields(&self, binding: &Binding, name: &str, is_distinct: bool) -> Vec<FieldRef> {
        let types = match &self.fold {
            Some(fold) if !is_distinct => (fold.state_types)(),
            _ => vec![DataType::List(binding.types[0].element_field())],
        };
        let field = |(index, data_type)| Arc::new(Field::new(format!("{name}[{index}]"), data_type, true));
        types.into_iter().enumerate().map(field).collect()
    }
}

/// Calls `visit` with the number and the value of each row that is not NULL and passes `filter`.
#[inline]
fn for_each_value<T: Native>(values: &dyn Array, filter: Option<&BooleanArray>, mut visit: impl FnMut(usize, T)) {
    let passes = filter.and_then(|filter| NullBuffer::union(Some(&filter.values().clone().into()), filter.nulls()));
    let wanted = NullBuffer::union(values.nulls(), passes.as_ref());
    let values = natives::<T>(values);
    match wanted.filter(|wanted| wanted.null_count() > 0) {
        None => values.iter().enumerate().for_each(|(row, value)| visit(row, *value)),
        Some(wanted) => wanted.valid_indices().for_each(|row| visit(row, values[row])),
    }
}

fn finish_all<F: Fold>(states: &[F::State], binding: &Binding) -> Result<ArrayRef> {
    F::Output::collect(states.len(), binding.result.to_arrow(), |group| F::finish(states[group], binding))
}

struct Groups<F: Fold> {
    states: Vec<F::State>,
    binding: Arc<Binding>,
}

impl<F: Fold> GroupsAccumulator for Groups<F> {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        group_count: usize,
    ) -> DataFusionResult<()> {
        self.states.resize(group_count, Default::default());
        let states = self.states.as_mut_slice();
        for_each_value(&values[0], filter, |row, value| F::add(&mut states[groups[row]], value));
        Ok(())
    }

    fn merge_batch(&mut self, columns: &[ArrayRef], groups: &[usize], group_count: usize) -> DataFusionResult<()> {
        self.states.resize(group_count, Default::default());
        let read = F::State::reader(columns);
        groups.iter().enumerate().for_each(|(row, group)| F::merge(&mut self.states[*group], read(row)));
        Ok(())
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> DataFusionResult<ArrayRef> {
        Ok(finish_all::<F>(&emit_to.take_needed(&mut self.states), &self.binding)?)
    }

    fn state(&mut self, emit_to: EmitTo) -> DataFusionResult<Vec<ArrayRef>> {
        Ok(F::State::to_columns(&emit_to.take_needed(&mut self.states)))
    }

    fn convert_to_state(&self, values: &[ArrayRef], filter: Option<&BooleanArray>) -> DataFusionResult<Vec<ArrayRef>> {
        let mut states = vec![Default::default(); values[0].len()];
        for_each_value(&values[0], filter, |row, value| F::add(&mut states[row], value));
        Ok(F::State::to_columns(&states))
    }

    fn size(&self) -> usize {
        self.states.capacity() * size_of::<F::State>()
    }

    fn shrink_to_fit(&mut self) {
        self.states.shrink_to_fit();
    }
}

struct Single<F: Fold> {
    state: F::State,
    binding: Arc<Binding>,
}

impl<F: Fold> fmt::Debug for Single<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.binding.fmt(f)
    }
}

impl<F: Fold> Accumulator for Single<F> {
    fn update_batch(&mut self, values: &[ArrayRef]) -> DataFusionResult<()> {
        let mut state = self.state;
        for_each_value(&values[0], None, |_, value| F::add(&mut state, value));
        self.state = state;
        Ok(())
    }

    fn merge_batch(&mut self, columns: &[ArrayRef]) -> DataFusionResult<()> {
        (0..columns[0].len()).map(F::State::reader(columns)).for_each(|other| F::merge(&mut self.state, other));
        Ok(())
    }

    fn evaluate(&mut self) -> DataFusionResult<ScalarValue> {
        ScalarValue::try_from_array(&finish_all::<F>(&[self.state], &self.binding)?, 0)
    }

    fn state(&mut self) -> DataFusionResult<Vec<ScalarValue>> {
        F::State::to_columns(&[self.state]).iter().map(|column| ScalarValue::try_from_array(column, 0)).collect()
    }

    fn size(&self) -> usize {
        size_of::<Self>()
    }
}

const FIRST_COMPACTION: usize = 4096;

#[derive(Debug)]
struct Buffered {
    chunks: Vec<ArrayRef>,
    /// The size of `chunks`, counting only the part of a shared buffer that each refers to.
    bytes: usize,
    /// The size at which `reduce` is next applied.
    compact_at: usize,
    reduce: Option<Reduce>,
    finish: Finish,
    binding: Arc<Binding>,
}

impl Buffered {
    fn push(&mut self, chunk: ArrayRef) -> DataFusionResult<()> {
        self.bytes += chunk.to_data().get_slice_memory_size()?;
        self.chunks.push(chunk);
        Ok(())
    }

    fn add(&mut self, chunk: ArrayRef) -> DataFusionResult<()> {
        self.push(chunk)?;
        if self.reduce.is_some() && self.bytes > self.compact_at {
            let values = self.values()?;
            self.take_all()?;
            self.push(values)?;
            self.compact_at = FIRST_COMPACTION + 2 * self.bytes;
        }
        Ok(())
    }

    /// Takes all that was added, NULLs and repeats included.
    fn take_all(&mut self) -> DataFusionResult<ArrayRef> {
        self.bytes = 0;
        Ok(match &std::mem::take(&mut self.chunks)[..] {
            [] => new_empty_array(&self.binding.types[0].to_arrow()),
            chunks => concat(&chunks.iter().map(AsRef::as_ref).collect::<Vec<_>>())?,
        })
    }

    /// The values that the aggregate sees.
    fn values(&mut self) -> DataFusionResult<ArrayRef> {
        let all = self.take_all()?;
        self.push(Arc::clone(&all))?;
        let values = if all.logical_null_count() == 0 { all } else { filter(&all, &is_not_null(&all)?)? };
        match self.reduce {
            Some(reduce) => reduce(&self.binding, values),
            None => Ok(values),
        }
    }
}

/// The first of each of `values`.
pub fn without_repeats(_: &Binding, values: ArrayRef) -> DataFusionResult<ArrayRef> {
    let converter = RowConverter::new(vec![SortField::new(values.data_type().clone())])?;
    let rows = converter.convert_columns(std::slice::from_ref(&values))?;
    let mut seen = HashSet::with_hasher(RandomState::default());
    let is_first = BooleanBuffer::collect_bool(values.len(), |index| seen.insert(rows.row(index)));
    Ok(filter(&values, &is_first.into())?)
}

/// One array value that holds `elements`.
pub fn list_of(elements: ArrayRef, element_type: &SparkType) -> DataFusionResult<ScalarValue> {
    let offsets = OffsetBuffer::from_lengths([elements.len()]);
    Ok(ScalarValue::List(Arc::new(ListArray::try_new(element_type.element_field(), offsets, elements, None)?)))
}

impl Accumulator for Buffered {
    fn update_batch(&mut self, values: &[ArrayRef]) -> DataFusionResult<()> {
        self.add(Arc::clone(&values[0]))
    }

    fn merge_batch(&mut self, columns: &[ArrayRef]) -> DataFusionResult<()> {
        columns[0].as_list::<i32>().iter().flatten().try_for_each(|values| self.add(values))
    }

    fn retract_batch(&mut self, values: &[ArrayRef]) -> DataFusionResult<()> {
        let (all, count) = (self.take_all()?, values[0].len());
        self.push(all.slice(count, all.len() - count))
    }

    fn supports_retract_batch(&self) -> bool {
        true
    }

    fn evaluate(&mut self) -> DataFusionResult<ScalarValue> {
        let values = self.values()?;
        (self.finish)(&self.binding, values)
    }

    fn state(&mut self) -> DataFusionResult<Vec<ScalarValue>> {
        Ok(vec![list_of(self.values()?, &self.binding.types[0])?])
    }

    fn size(&self) -> usize {
        size_of::<Self>() + self.bytes + self.chunks.capacity() * size_of::<ListArray>()
    }
}
