//! The groups of one step of an aggregate, each with its key and the state of each function.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, RecordBatch, UInt32Array, new_empty_array};
use datafusion::arrow::compute::{BatchCoalescer, filter_record_batch, take_arrays};
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr_common::utils::evaluate_expressions_to_arrays;
use datafusion::physical_plan::aggregates::{
    AggregateExec, AggregateInputMode, AggregateOutputMode, PhysicalGroupBy, aggregate_expressions, evaluate_group_by,
};
use futures::{StreamExt, stream};

use super::index::KeyIndex;
use super::numbering::Numbering;
use crate::execution::batch::{array_bytes, batch_rows, with_columns};
use crate::execution::once::Batches;

/// The index numbers its groups in 32 bits.
const MAX_GROUPS: usize = 1 << 30;

/// After this many rows it is plain whether grouping makes them fewer.
const TRIAL_ROWS: usize = 100_000;

struct Function {
    args: Vec<PhysicalExprRef>,
    filter: Option<PhysicalExprRef>,
    states: Box<dyn GroupsAccumulator>,
}

impl Function {
    /// The arguments in `batch`, and which rows they are of if not of all. They must not fail on the others.
    fn evaluate(&self, batch: &RecordBatch) -> Result<(Vec<ArrayRef>, Option<Vec<usize>>)> {
        let Some(filter) = &self.filter else { return Ok((evaluate_expressions_to_arrays(&self.args, batch)?, None)) };
        let passes = filter.evaluate(batch)?.into_array(batch.num_rows())?;
        let passes = passes.as_boolean();
        let rows: Vec<_> = passes.values().set_indices().filter(|row| passes.is_valid(*row)).collect();
        let args = if rows.is_empty() {
            self.args.iter().map(|arg| Ok(new_empty_array(&arg.data_type(batch.schema_ref())?))).collect()
        } else {
            evaluate_expressions_to_arrays(&self.args, &filter_record_batch(batch, passes)?)
        };
        Ok((args?, Some(rows)))
    }
}

pub(super) struct Groups {
    group_by: PhysicalGroupBy,
    input: AggregateInputMode,
    numberings: Vec<Numbering>,
    index: KeyIndex,
    keys: BatchCoalescer,
    key_bytes: usize,
    functions: Vec<Function>,
    /// How many were added, counting each once for each grouping set.
    rows: usize,
    memory: MemoryReservation,
}

impl Groups {
    pub(super) fn new(step: &AggregateExec, session: &TaskContext) -> Result<Self> {
        let (group_by, input) = (step.group_expr().clone(), step.mode().input_mode());
        let schema = group_by.group_schema(&step.input().schema())?;
        let args = aggregate_expressions(step.aggr_expr(), step.mode(), schema.fields().len())?;
        let functions = step.aggr_expr().iter().zip(args).zip(step.filter_expr()).map(|((call, args), filter)| {
            let filter = filter.clone().filter(|_| input == AggregateInputMode::Raw);
            Ok(Function { args, filter, states: call.create_groups_accumulator()? })
        });
        Ok(Self {
            group_by,
            input,
            numberings: schema.fields().iter().map(Numbering::new).collect::<Result<_>>()?,
            index: KeyIndex::default(),
            keys: BatchCoalescer::new(Arc::clone(&schema), batch_rows(&schema)),
            key_bytes: 0,
            functions: functions.collect::<Result<_>>()?,
            rows: 0,
            memory: MemoryConsumer::new("An aggregate").with_can_spill(true).register(session.memory_pool()),
        })
    }

    /// Takes in a batch that has some rows.
    pub(super) fn add(&mut self, batch: &RecordBatch) -> Result<()> {
        let args = self.functions.iter().map(|function| function.evaluate(batch)).collect::<Result<Vec<_>>>()?;
        for keys in evaluate_group_by(&self.group_by, batch)? {
            let (groups, count) = (self.find(&keys, batch.num_rows())?, self.index.len());
            for (function, (args, rows)) in self.functions.iter_mut().zip(&args) {
                let passing: Option<Vec<_>> = rows.as_ref().map(|rows| rows.iter().map(|row| groups[*row]).collect());
                let groups = passing.as_ref().unwrap_or(&groups);
                match self.input {
                    AggregateInputMode::Raw => function.states.update_batch(args, groups, None, count)?,
                    AggregateInputMode::Partial => function.states.merge_batch(args, groups, count)?,
                }
            }
        }
        Ok(())
    }

    /// The group of each row.
    fn find(&mut self, keys: &[ArrayRef], rows: usize) -> Result<Vec<usize>> {
        let mut numbers = Vec::new();
        self.numberings.iter_mut().zip(keys).try_for_each(|(numbering, key)| numbering.add(key, &mut numbers))?;
        let found = self.index.insert(&numbers, rows);
        self.rows += rows;
        if let new @ 1.. = found.new_rows.len() {
            let keys = take_arrays(keys, &UInt32Array::from(found.new_rows), None)?;
            self.key_bytes += keys.iter().map(array_bytes).sum::<usize>();
            self.keys.push_batch(with_columns(self.keys.schema(), keys, new)?)?;
        }
        Ok(found.groups)
    }

    /// Reserves what the groups have grown to, and says whether they may grow on.
    pub(super) fn fits(&self) -> bool {
        let dictionaries = self.numberings.iter().filter_map(Numbering::dictionary).map(|values| values.size());
        let states = self.functions.iter().map(|function| function.states.size());
        let bytes = self.index.size() + self.key_bytes + dictionaries.chain(states).sum::<usize>();
        self.memory.try_resize(bytes).is_ok() && self.index.len() < MAX_GROUPS
    }

    /// Whether several columns have a new string in most rows. One table of whole keys is then quicker than one of each.
    pub(super) fn has_varied_strings(&self) -> bool {
        let dictionaries = self.numberings.iter().filter_map(Numbering::dictionary);
        dictionaries.filter(|values| 2 * values.len() > self.rows).count() > 1
    }

    /// Whether nearly every row has made a group. Without hashing that costs little, so it is given longer to change.
    pub(super) fn is_futile(&self) -> bool {
        let percent = if self.index.is_hashed() { 80 } else { 99 };
        self.rows >= TRIAL_ROWS && 100 * self.index.len() > percent * self.rows
    }

    /// The groups in the order in which they came, as rows of `schema`.
    pub(super) fn into_rows(self, output: AggregateOutputMode, schema: SchemaRef) -> Result<Batches> {
        let Self { index, numberings, mut keys, key_bytes, functions, memory, .. } = self;
        let (mut columns, is_empty) = (Vec::new(), index.len() == 0);
        drop((index, numberings));
        for mut function in functions.into_iter().filter(|_| !is_empty) {
            match output {
                AggregateOutputMode::Partial => columns.extend(function.states.state(EmitTo::All)?),
                AggregateOutputMode::Final => columns.push(function.states.evaluate(EmitTo::All)?),
            }
        }
        memory.resize(key_bytes + columns.iter().map(array_bytes).sum::<usize>());
        keys.finish_buffered_batch()?;
        let mut start = 0;
        let batches = std::iter::from_fn(move || keys.next_completed_batch()).map(move |keys| {
            let (_held_until_the_end, rows) = (&memory, keys.num_rows());
            let values = columns.iter().map(|column| column.slice(start, rows));
            let all = keys.columns().iter().cloned().chain(values).collect();
            start += rows;
            Ok(with_columns(Arc::clone(&schema), all, rows)?)
        });
        // Unlike a stream of an iterator, this lets go of the groups as soon as the last has been taken.
        Ok(stream::unfold(batches, |mut batches| async { Some((batches.next()?, batches)) }).boxed())
    }
}
