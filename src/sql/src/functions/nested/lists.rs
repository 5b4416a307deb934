//! Reading and building columns of arrays and of maps. A map is read as a list of its entries.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, ListArray, MapArray, StructArray, UInt32Array};
use datafusion::arrow::buffer::{BooleanBuffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use datafusion::arrow::compute::{concat, take};
use datafusion::arrow::datatypes::{DataType, Field, UInt32Type};

use crate::error::{Result, SqlError};
use crate::limits::MAX_ELEMENTS;

/// In place of the index of an element, a NULL.
pub const GAP: u32 = u32::MAX;

/// A column of arrays or of maps, or one constant.
pub struct Lists {
    /// The elements, or a struct of the keys and the values. Some may belong to no row.
    pub elements: ArrayRef,
    offsets: OffsetBuffer<i32>,
    nulls: Option<NullBuffer>,
    /// The list of each row, if rows share lists, as the elements that a lambda sees share those of their row.
    shared: Option<ScalarBuffer<u32>>,
}

impl Lists {
    pub fn of(array: &dyn Array) -> Self {
        if let Some(shared) = array.as_dictionary_opt::<UInt32Type>() {
            return Self { shared: Some(shared.keys().values().clone()), ..Self::of(shared.values()) };
        }
        let (offsets, elements): (_, &dyn Array) = match array.as_map_opt() {
            Some(map) => (map.offsets(), map.entries()),
            None => (array.as_list::<i32>().offsets(), array.as_list::<i32>().values()),
        };
        let (first, end) = (offsets[0], offsets[offsets.len() - 1]);
        let offsets = match first {
            0 => offsets.clone(),
            _ => OffsetBuffer::new(offsets.iter().map(|offset| offset - first).collect()),
        };
        let elements = elements.slice(first as usize, (end - first) as usize);
        Self { elements, offsets, nulls: array.nulls().cloned(), shared: None }
    }

    /// Where the elements of `row` are, unless it is NULL.
    #[inline]
    pub fn get(&self, row: usize) -> Option<Range<usize>> {
        let at = self.shared.as_ref().map_or_else(|| row.min(self.offsets.len() - 2), |lists| lists[row] as usize);
        let is_valid = self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(at));
        is_valid.then(|| self.offsets[at] as usize..self.offsets[at + 1] as usize)
    }

    /// As [`Self::get`], with no elements for a NULL.
    #[inline]
    pub fn range(&self, row: usize) -> Range<usize> {
        self.get(row).unwrap_or_default()
    }

    /// Whether all rows have the same list.
    pub fn is_constant(&self) -> bool {
        self.offsets.len() == 2
    }

    /// Of maps, the keys or the values.
    pub fn column(&self, index: usize) -> &ArrayRef {
        self.elements.as_struct().column(index)
    }

    /// How all of [`Self::elements`] fall into lists.
    pub fn shape(&self) -> Shape {
        Shape { offsets: self.offsets.clone(), nulls: self.nulls.clone() }
    }

    /// The elements of those of `rows` rows that are not among `nulls`, and no others, on which a function might fail.
    pub fn visible(&self, rows: usize, nulls: Option<NullBuffer>) -> Result<(Shape, ArrayRef)> {
        let hides =
            |nulls: &NullBuffer| (!nulls.inner()).set_indices().any(|at| self.offsets[at] < self.offsets[at + 1]);
        if self.offsets.len() == rows + 1 && !nulls.as_ref().is_some_and(hides) {
            return Ok((Shape { offsets: self.offsets.clone(), nulls }, Arc::clone(&self.elements)));
        }
        let picks = Picks::of(rows, nulls, |row, picks| picks.extend(self.range(row)))?;
        Ok((picks.shape, gather(&self.elements, &picks.indices)?))
    }
}

/// How elements fall into rows.
#[derive(Clone)]
pub struct Shape {
    pub offsets: OffsetBuffer<i32>,
    pub nulls: Option<NullBuffer>,
}

impl Shape {
    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn range(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    /// The row of each element.
    pub fn owners(&self) -> Vec<u32> {
        self.for_each_element(|row, _| row as u32)
    }

    /// The position of each element in its row, from 0.
    pub fn positions(&self) -> Vec<i32> {
        self.for_each_element(|_, position| position as i32)
    }

    fn for_each_element<T>(&self, value: impl Fn(usize, usize) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.offsets[self.rows()] as usize);
        for (row, length) in self.offsets.lengths().enumerate() {
            values.extend((0..length).map(|position| value(row, position)));
        }
        values
    }

    /// A column of arrays.
    pub fn arrays(self, elements: ArrayRef) -> Result<ArrayRef> {
        let field = Arc::new(Field::new("element", elements.data_type().clone(), true));
        Ok(Arc::new(ListArray::try_new(field, self.offsets, elements, self.nulls)?))
    }

    /// A column of maps, whose keys are known to be distinct and not NULL. Otherwise see [`super::checked_maps`].
    pub fn maps(self, keys: ArrayRef, values: ArrayRef) -> Result<ArrayRef> {
        let key = Field::new("key", keys.data_type().clone(), false);
        let fields = vec![key, Field::new("value", values.data_type().clone(), true)];
        let entries = StructArray::try_new(fields.into(), vec![keys, values], None)?;
        let field = Arc::new(Field::new("entries", entries.data_type().clone(), false));
        Ok(Arc::new(MapArray::try_new(field, self.offsets, entries, self.nulls, false)?))
    }
}

/// The indices, among existing elements, of the elements of new lists.
pub struct Picks {
    pub shape: Shape,
    pub indices: Vec<u32>,
}

/// Takes the indices for one row.
pub struct Picker {
    indices: Vec<u32>,
    start: usize,
}

impl Picks {
    /// Calls `pick` for each of `rows` rows that is not among `nulls`.
    pub fn of(
        rows: usize,
        nulls: Option<NullBuffer>,
        mut pick: impl FnMut(usize, &mut Picker) -> Result<()>,
    ) -> Result<Self> {
        let (mut picker, mut offsets) = (Picker { indices: Vec::new(), start: 0 }, Vec::with_capacity(rows + 1));
        offsets.push(0);
        for row in 0..rows {
            if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
                pick(row, &mut picker)?;
                picker.start = check_count(picker.indices.len())?;
            }
            offsets.push(picker.start as i32);
        }
        Ok(Self { shape: Shape { offsets: OffsetBuffer::new(offsets.into()), nulls }, indices: picker.indices })
    }

    /// A column of arrays of what was picked from `elements`.
    pub fn arrays(self, elements: &dyn Array) -> Result<ArrayRef> {
        self.shape.arrays(gather(elements, &self.indices)?)
    }
}

impl Picker {
    #[inline]
    pub fn push(&mut self, index: usize) {
        self.indices.push(index as u32);
    }

    #[inline]
    pub fn extend(&mut self, indices: impl IntoIterator<Item = usize>) -> Result<()> {
        let indices = indices.into_iter();
        check_count(self.indices.len() + indices.size_hint().0)?;
        self.indices.extend(indices.map(|index| index as u32));
        Ok(())
    }

    /// Adds `count` NULLs.
    pub fn gaps(&mut self, count: usize) -> Result<()> {
        self.extend(std::iter::repeat_n(GAP as usize, count))
    }

    /// What the row has so far.
    pub fn row(&mut self) -> &mut [u32] {
        &mut self.indices[self.start..]
    }
}

/// `count`, if a column may have so many elements.
#[inline]
pub fn check_count(count: usize) -> Result<usize> {
    if count <= MAX_ELEMENTS {
        return Ok(count);
    }
    let message = format!("The arrays or maps in one batch of rows may have at most {MAX_ELEMENTS} elements in all.");
    Err(SqlError::new("COLLECTION_SIZE_LIMIT_EXCEEDED.FUNCTION", message))
}

/// The values at `indices`, which may repeat or be [`GAP`].
pub fn gather(values: &dyn Array, indices: &[u32]) -> Result<ArrayRef> {
    if let Some(counts) = element_counts(values) {
        check_count(indices.iter().filter_map(|&index| counts.get(index as usize)).sum())?;
    }
    let nulls = indices.contains(&GAP).then(|| BooleanBuffer::collect_bool(indices.len(), |at| indices[at] != GAP));
    let indices = indices.iter().map(|&index| if index == GAP { 0 } else { index });
    Ok(take(values, &UInt32Array::new(indices.collect(), nulls.map(NullBuffer::new)), None)?)
}

/// How many elements each value holds at all depths, if the type has arrays or maps.
pub fn element_counts(values: &dyn Array) -> Option<Vec<usize>> {
    match values.data_type() {
        DataType::List(_) | DataType::Map(..) => {
            let lists = Lists::of(values);
            let inner = element_counts(&lists.elements);
            let count = |at: Range<usize>| at.len() + inner.as_ref().map_or(0, |inner| inner[at].iter().sum());
            Some((0..values.len()).map(|row| count(lists.range(row))).collect())
        }
        DataType::Struct(_) => {
            let fields = values.as_struct().columns().iter().filter_map(|field| element_counts(field));
            fields.reduce(|all, next| all.iter().zip(next).map(|(a, b)| a + b).collect())
        }
        _ => None,
    }
}

/// `sources` end to end, to pick from, and where each starts.
pub fn end_to_end<'a>(sources: impl IntoIterator<Item = &'a ArrayRef>) -> Result<(ArrayRef, Vec<usize>)> {
    let sources: Vec<&dyn Array> = sources.into_iter().map(AsRef::as_ref).collect();
    let starts = sources.iter().scan(0, |end, source| Some(std::mem::replace(end, *end + source.len()))).collect();
    Ok((concat(&sources)?, starts))
}

/// The indices in `range`, among elements that have moved up by `start`.
#[inline]
pub fn shifted(range: Range<usize>, start: usize) -> Range<usize> {
    range.start + start..range.end + start
}
