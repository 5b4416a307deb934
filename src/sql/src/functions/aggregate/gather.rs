//! Aggregates that keep rows of any type until a group is complete. All groups share the same few arrays.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BooleanArray, UInt32Array, new_empty_array};
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::arrow::compute::{concat, take_arrays};
use datafusion::arrow::datatypes::DataType;
use datafusion::arrow::row::{RowConverter, SortField};
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};

use super::udaf::{Aggregation, Aggregator, wanted_rows};
use crate::error::Result;
use crate::execution::{array_bytes, compact_array};
use crate::functions::nested::{Lists, Shape, check_count};
use crate::functions::window::{Evaluator, Frames, once_for_each_frame};
use crate::types::SparkType;

/// An aggregate over the rows of a group, in the order in which they came.
pub trait Gather: Send + Sync + 'static {
    /// The argument whose NULLs make a row count for nothing.
    fn required(&self) -> Option<usize> {
        Some(0)
    }

    /// Whether [`Self::reduce`] does anything.
    fn reduces(&self) -> bool {
        false
    }

    /// Drops or merges rows, so that the result stays the same whatever is added later.
    fn reduce(&self, rows: Grouped, _call: &Aggregation) -> Result<Grouped> {
        Ok(rows)
    }

    /// The result for each list of `shape`, from reduced rows.
    fn finish(&self, shape: Shape, columns: Vec<ArrayRef>, call: &Arc<Aggregation>) -> Result<ArrayRef>;

    /// A quicker way over a window than to gather each frame.
    fn for_frames(&self) -> Option<Box<dyn Evaluator>> {
        None
    }
}

/// Rows, and the group of each.
pub struct Grouped {
    pub columns: Vec<ArrayRef>,
    pub groups: Vec<u32>,
    pub group_count: usize,
}

impl Grouped {
    /// The rows at `indices`.
    pub fn select(&self, indices: Vec<u32>) -> Result<Self> {
        let groups = indices.iter().map(|&row| self.groups[row as usize]).collect();
        Ok(Self { columns: take_arrays(&self.columns, &UInt32Array::from(indices), None)?, groups, ..*self })
    }

    /// The rows that pass `test`, which sees them in order.
    pub fn retain(&self, mut test: impl FnMut(usize) -> bool) -> Result<Self> {
        self.select((0..self.groups.len() as u32).filter(|&row| test(row as usize)).collect())
    }

    /// The rows, group by group, by a counting sort.
    pub fn into_lists(self) -> Result<(Shape, Vec<ArrayRef>)> {
        check_count(self.groups.len())?;
        let mut next = vec![0; self.group_count];
        self.groups.iter().for_each(|&group| next[group as usize] += 1);
        let shape = Shape { offsets: OffsetBuffer::from_lengths(next.iter().copied()), nulls: None };
        if self.groups.is_sorted() {
            return Ok((shape, self.columns));
        }
        next.iter_mut().zip(shape.offsets.iter()).for_each(|(next, start)| *next = *start as usize);
        let mut order = vec![0; self.groups.len()];
        for (&group, row) in self.groups.iter().zip(0_u32..) {
            order[next[group as usize]] = row;
            next[group as usize] += 1;
        }
        Ok((shape, take_arrays(&self.columns, &UInt32Array::from(order), None)?))
    }
}

/// The aggregator of `gather`.
pub fn gathering(call: &Arc<Aggregation>, gather: impl Gather) -> Result<Box<dyn Aggregator>> {
    Ok(Box::new(Gathering { gather: Arc::new(gather), call: Arc::clone(call) }))
}

#[derive(Clone)]
struct Gathering {
    gather: Arc<dyn Gather>,
    call: Arc<Aggregation>,
}

impl Gathering {
    fn required<'a>(&self, columns: &'a [ArrayRef]) -> &'a [ArrayRef] {
        self.gather.required().map_or(&[], |at| &columns[at..=at])
    }

    /// Those of `columns`' rows that count.
    fn wanted(&self, columns: &[ArrayRef], groups: Vec<u32>, filter: Option<&BooleanArray>) -> Result<Grouped> {
        let rows = Grouped { columns: columns.to_vec(), group_count: groups.len(), groups };
        match wanted_rows(self.required(columns), filter) {
            Some(wanted) => rows.select(wanted.inner().set_indices_u32().collect()),
            None => Ok(rows),
        }
    }

    fn finish(&self, rows: Grouped) -> Result<ArrayRef> {
        let (shape, columns) = rows.into_lists()?;
        self.gather.finish(shape, columns, &self.call)
    }
}

impl Aggregator for Gathering {
    fn state_types(&self) -> Vec<DataType> {
        self.call.types.iter().map(|data_type| DataType::List(data_type.element_field())).collect()
    }

    fn for_groups(&self) -> Box<dyn GroupsAccumulator> {
        let (chunks, groups) = (Vec::new(), Vec::new());
        Box::new(Groups { how: self.clone(), chunks, groups, group_count: 0, bytes: 0, reduced_bytes: 0 })
    }

    fn for_frames(&self) -> Box<dyn Evaluator> {
        self.gather.for_frames().unwrap_or_else(|| once_for_each_frame(Framed { how: self.clone(), head: None }))
    }
}

struct Groups {
    how: Gathering,
    /// The columns of each batch.
    chunks: Vec<Vec<ArrayRef>>,
    groups: Vec<u32>,
    group_count: usize,
    bytes: usize,
    /// What `bytes` was when the rows were last reduced.
    reduced_bytes: usize,
}

impl Groups {
    fn push(&mut self, rows: Grouped) -> Result<()> {
        let columns: Vec<_> = rows.columns.iter().map(compact_array).collect::<Result<_, _>>()?;
        self.bytes += columns.iter().map(array_bytes).sum::<usize>() + size_of_val(&rows.groups[..]);
        self.chunks.push(columns);
        self.groups.extend(rows.groups);
        Ok(())
    }

    fn add(&mut self, rows: Grouped, group_count: usize) -> DataFusionResult<()> {
        /// Fewer bytes are not worth reducing.
        const SLACK: usize = 256 << 10;
        self.group_count = group_count;
        self.push(rows)?;
        if self.how.gather.reduces() && self.bytes > 3 * self.reduced_bytes + SLACK {
            let rows = self.take(EmitTo::All)?;
            self.group_count = group_count;
            self.push(rows)?;
            self.reduced_bytes = self.bytes;
        }
        Ok(())
    }

    fn take(&mut self, emit_to: EmitTo) -> Result<Grouped> {
        let chunks = std::mem::take(&mut self.chunks);
        let column = |(at, data_type): (usize, &SparkType)| match &chunks[..] {
            [] => Ok(new_empty_array(&data_type.to_arrow())),
            chunks => concat(&chunks.iter().map(|chunk| chunk[at].as_ref()).collect::<Vec<_>>()),
        };
        let columns = self.how.call.types.iter().enumerate().map(column).collect::<Result<_, _>>()?;
        drop(chunks);
        let (groups, group_count) = (std::mem::take(&mut self.groups), std::mem::take(&mut self.group_count));
        (self.bytes, self.reduced_bytes) = (0, 0);
        let all = self.how.gather.reduce(Grouped { columns, groups, group_count }, &self.how.call)?;
        let EmitTo::First(count) = emit_to else { return Ok(all) };
        let mut rest = all.retain(|row| all.groups[row] as usize >= count)?;
        rest.groups.iter_mut().for_each(|group| *group -= count as u32);
        self.group_count = group_count - count;
        self.push(rest)?;
        Ok(Grouped { group_count: count, ..all.retain(|row| (all.groups[row] as usize) < count)? })
    }
}

fn to_state(rows: Grouped) -> DataFusionResult<Vec<ArrayRef>> {
    let (shape, columns) = rows.into_lists()?;
    Ok(columns.into_iter().map(|column| shape.clone().arrays(column)).collect::<Result<_>>()?)
}

impl GroupsAccumulator for Groups {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        group_count: usize,
    ) -> DataFusionResult<()> {
        self.add(self.how.wanted(values, groups.iter().map(|&group| group as u32).collect(), filter)?, group_count)
    }

    fn merge_batch(&mut self, columns: &[ArrayRef], groups: &[usize], group_count: usize) -> DataFusionResult<()> {
        let owners = Lists::of(&columns[0]).shape().owners();
        let groups = owners.into_iter().map(|row| groups[row as usize] as u32).collect();
        let columns = columns.iter().map(|lists| Lists::of(lists).elements).collect();
        self.add(Grouped { columns, groups, group_count }, group_count)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> DataFusionResult<ArrayRef> {
        let rows = self.take(emit_to)?;
        Ok(self.how.finish(rows)?)
    }

    fn state(&mut self, emit_to: EmitTo) -> DataFusionResult<Vec<ArrayRef>> {
        to_state(self.take(emit_to)?)
    }

    fn convert_to_state(&self, values: &[ArrayRef], filter: Option<&BooleanArray>) -> DataFusionResult<Vec<ArrayRef>> {
        to_state(self.how.wanted(values, (0..values[0].len() as u32).collect(), filter)?)
    }

    fn size(&self) -> usize {
        // To give the rows, it copies them.
        2 * self.bytes
    }
}

/// Gathers the rows of each frame. Of a long frame that grows, it keeps the start in its reduced form.
struct Framed {
    how: Gathering,
    /// The rows that are reduced, and what is left of them.
    head: Option<(Range<usize>, Vec<ArrayRef>)>,
}

impl Framed {
    /// The reduced rows of each of `frames`, which all start with the rows of any `self.head`.
    fn gather(&self, rows: &Frames, frames: &[Range<usize>]) -> Result<Grouped> {
        let start = self.head.as_ref().map_or(frames[0].start, |(head, _)| head.end);
        let end = frames[frames.len() - 1].end;
        let mut columns: Vec<_> = rows.args.iter().map(|arg| arg.slice(start - rows.offset, end - start)).collect();
        let mut held = 0;
        if let Some((_, head)) = &self.head {
            held = head[0].len();
            columns = head.iter().zip(&columns).map(|(a, b)| concat(&[a, b])).collect::<Result<_, _>>()?;
        }
        check_count(frames.iter().map(|frame| held + frame.end - frame.start.max(start)).sum())?;
        let is_wanted = rows.has_no_null(self.how.required(rows.args));
        let (mut indices, mut groups) = (Vec::new(), Vec::new());
        for (frame, group) in frames.iter().zip(0..) {
            let others = (frame.start.max(start)..frame.end).filter(|row| is_wanted(*row));
            indices.extend((0..held).chain(others.map(|row| row - start + held)).map(|index| index as u32));
            groups.resize(indices.len(), group);
        }
        let columns = take_arrays(&columns, &UInt32Array::from(indices), None)?;
        self.how.gather.reduce(Grouped { columns, groups, group_count: frames.len() }, &self.how.call)
    }
}

impl Evaluator for Framed {
    fn evaluate(&mut self, rows: &Frames) -> Result<ArrayRef> {
        const LONG: usize = 128;
        let mut results = Vec::new();
        let is_long = |frame: &Range<usize>| frame.len() > LONG;
        let alike =
            |a: &Range<usize>, b: &Range<usize>| is_long(a) == is_long(b) && (!is_long(a) || a.start == b.start);
        for frames in rows.frames.chunk_by(alike).flat_map(|run| run.chunks(if is_long(&run[0]) { 32 } else { 1024 })) {
            let has_head = is_long(&frames[0]) && self.how.gather.reduces();
            self.head.take_if(|(head, _)| !has_head || head.start != frames[0].start);
            if has_head && (frames.len() > 1 || self.head.is_some()) {
                self.head = Some((frames[0].clone(), self.gather(rows, &frames[..1])?.columns));
            }
            results.push(self.how.finish(self.gather(rows, frames)?)?);
        }
        Ok(concat(&results.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
    }
}

/// The aggregate of `call` over distinct rows. Most such calls are planned as groupings, and do not get here.
pub fn distinct(call: &Arc<Aggregation>) -> Result<Box<dyn Aggregator>> {
    gathering(call, Distinct)
}

struct Distinct;

impl Gather for Distinct {
    fn required(&self) -> Option<usize> {
        None
    }

    fn reduces(&self) -> bool {
        true
    }

    fn reduce(&self, rows: Grouped, _: &Aggregation) -> Result<Grouped> {
        let fields = rows.columns.iter().map(|column| SortField::new(column.data_type().clone()));
        let keys = RowConverter::new(fields.collect())?.convert_columns(&rows.columns)?;
        let mut seen = HashSet::with_hasher(foldhash::fast::RandomState::default());
        rows.retain(|row| seen.insert((rows.groups[row], keys.row(row))))
    }

    fn finish(&self, shape: Shape, columns: Vec<ArrayRef>, call: &Arc<Aggregation>) -> Result<ArrayRef> {
        let groups: Vec<_> = shape.owners().into_iter().map(|group| group as usize).collect();
        let mut inner = call.aggregator()?.for_groups();
        inner.update_batch(&columns, &groups, None, shape.rows())?;
        Ok(inner.evaluate(EmitTo::All)?)
    }
}
