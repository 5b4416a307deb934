//! A column of any type that is filled a value at a time. Unlike Arrow's builders, it can take values back.

use datafusion::arrow::array::{
    ArrayData, ArrayRef, BinaryViewArray, BooleanBufferBuilder, StringViewArray, make_array, make_view,
};
use datafusion::arrow::buffer::{BooleanBuffer, Buffer, MutableBuffer, NullBuffer, ScalarBuffer};
use datafusion::arrow::datatypes::{ArrowNativeType, DataType, ToByteSlice};

use super::bytes::{Slice, load};
use crate::error::Result;
use crate::types::SparkType;
use crate::types::interval::Units;
use crate::types::variant::Builder;

/// Text up to this length is held in its view.
const INLINE_BYTES: usize = 12;

/// For each such length, the bits of the text.
const INLINE_MASKS: [u128; INLINE_BYTES + 1] = {
    let mut masks = [0; INLINE_BYTES + 1];
    let mut length = 0;
    while length <= INLINE_BYTES {
        masks[length] = (1 << (8 * length)) - 1;
        length += 1;
    }
    masks
};

/// A buffer of text is not added to past this size, so that offsets into it fit in a view.
const FULL_BYTES: usize = 1 << 30;

pub(crate) struct Column {
    data_type: SparkType,
    len: usize,
    /// `width` bytes a row: the value, a byte for a boolean, a view, or where the elements of an array or a map end.
    values: MutableBuffer,
    width: usize,
    /// The text and bytes that are too long for their views.
    data: Vec<u8>,
    /// What `data` held when it was full.
    full: Vec<Buffer>,
    /// The rows that are NULL, in order.
    nulls: Vec<u32>,
    /// The elements of an array, the keys and the values of a map, the fields of a struct, or the two parts of a variant.
    pub(crate) children: Vec<Column>,
}

impl Column {
    pub(crate) fn new(data_type: &SparkType) -> Self {
        let (width, children) = match data_type {
            SparkType::Boolean => (1, vec![]),
            SparkType::String | SparkType::Binary => (size_of::<u128>(), vec![]),
            SparkType::Array(element) => (size_of::<i32>(), vec![Self::new(element)]),
            SparkType::Map(key, value) => (size_of::<i32>(), vec![Self::new(key), Self::new(value)]),
            SparkType::Struct(fields) => (0, fields.iter().map(|field| Self::new(&field.data_type)).collect()),
            SparkType::Variant => (0, vec![Self::new(&SparkType::Binary), Self::new(&SparkType::Binary)]),
            other => (other.to_arrow().primitive_width().unwrap_or(0), vec![]),
        };
        Self {
            data_type: data_type.clone(),
            len: 0,
            values: MutableBuffer::new(0),
            width,
            data: vec![],
            full: vec![],
            nulls: vec![],
            children,
        }
    }

    #[inline]
    pub(crate) fn data_type(&self) -> &SparkType {
        &self.data_type
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The memory that a row takes even if it is all NULL.
    pub(super) fn least_row_bytes(&self) -> usize {
        let fields = self.children.iter().filter(|_| self.width == 0);
        self.width + size_of::<u32>() + fields.map(Self::least_row_bytes).sum::<usize>()
    }

    /// Appends a value of the column's native type, or a `u8` for a boolean.
    #[inline(always)]
    pub(crate) fn push<T: ArrowNativeType + ToByteSlice>(&mut self, value: T) {
        assert!(size_of::<T>() == self.width && !matches!(self.data_type, SparkType::String));
        self.values.push(value);
        self.len += 1;
    }

    /// Appends to a column of strings or of binary values.
    #[inline(always)]
    pub(crate) fn push_text(&mut self, slice: Slice) {
        let text = slice.as_str();
        let view = match INLINE_MASKS.get(text.len()) {
            Some(mask) => {
                (u128::from_le_bytes(load(slice.text.as_bytes(), slice.start)) & mask) << 32 | text.len() as u128
            }
            None => self.long_view(text.as_bytes()),
        };
        self.values.push(view);
        self.len += 1;
    }

    pub(crate) fn push_binary(&mut self, bytes: &[u8]) {
        let view = if bytes.len() > INLINE_BYTES { self.long_view(bytes) } else { make_view(bytes, 0, 0) };
        self.push(view);
    }

    #[inline(always)]
    fn long_view(&mut self, bytes: &[u8]) -> u128 {
        if self.data.len() > FULL_BYTES {
            self.full.push(std::mem::take(&mut self.data).into());
        }
        let place = (self.data.len() as u128) << 32 | self.full.len() as u128;
        self.data.extend_from_slice(bytes);
        place << 64 | u128::from(u32::from_le_bytes(load(bytes, 0))) << 32 | u128::from(bytes.len() as u32)
    }

    /// Appends the calendar interval in `text`, or else NULL.
    pub(crate) fn push_interval(&mut self, text: &str) {
        match Units::parse(text) {
            Ok(units) => self.push(units.to_calendar()),
            Err(_) => self.push_null(),
        }
    }

    /// Appends the variant that `builder` has been given.
    pub(crate) fn push_variant(&mut self, builder: &mut Builder) -> Result<()> {
        builder.finish().map(|parts| self.push_variant_bytes(parts))
    }

    /// Appends a variant's value and metadata. Rows often have the same metadata, and then share it.
    pub(crate) fn push_variant_bytes(&mut self, [value, metadata]: [&[u8]; 2]) {
        self.children[0].push_binary(value);
        let column = &mut self.children[1];
        let last =
            column.values.typed_data::<u128>().last().map(|view| (*view as u32, (view >> 64) as u32, view >> 96));
        match last.map(|(len, buffer, offset)| (len as usize, buffer as usize, offset as usize)) {
            Some((len, buffer, offset))
                if len > INLINE_BYTES && buffer == column.full.len() && column.data[offset..][..len] == *metadata =>
            {
                column.repeat_last()
            }
            _ => column.push_binary(metadata),
        }
        self.len += 1;
    }

    /// Appends the last string again, and shares its text.
    pub(super) fn repeat_last(&mut self) {
        let view = self.values.typed_data::<u128>()[self.len - 1];
        self.values.push(view);
        self.len += 1;
    }

    /// Ends an array or a map whose elements have been appended.
    pub(crate) fn end_list(&mut self) {
        self.push(self.children[0].len as i32);
    }

    /// Whether this is a column of arrays, with elements whose array has not been ended.
    pub(crate) fn has_open_list(&self) -> bool {
        matches!(self.data_type, SparkType::Array(_)) && self.children[0].len > self.ended_elements()
    }

    fn ended_elements(&self) -> usize {
        self.values.typed_data::<i32>().last().map_or(0, |end| *end as usize)
    }

    /// Ends so many structs. A field that has got no value in them is NULL.
    #[inline]
    pub(crate) fn end_structs(&mut self, count: usize) {
        self.len += count;
        for field in &mut self.children {
            field.pad(self.len);
        }
    }

    pub(crate) fn push_null(&mut self) {
        self.nulls.push(self.len as u32);
        match self.data_type {
            SparkType::Array(_) | SparkType::Map(..) => self.end_list(),
            SparkType::Struct(_) | SparkType::Variant => self.end_structs(1),
            _ => {
                self.values.extend_zeros(self.width);
                self.len += 1;
            }
        }
    }

    /// Appends NULLs until there are `len` rows.
    #[inline]
    pub(crate) fn pad(&mut self, len: usize) {
        while self.len < len {
            self.push_null();
        }
    }

    /// Keeps the first `len` rows, and drops the parts of any unfinished value.
    #[cold]
    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        self.values.truncate(self.len * self.width);
        self.nulls.truncate(self.nulls.partition_point(|row| (*row as usize) < len));
        let elements = match self.data_type {
            SparkType::Array(_) | SparkType::Map(..) => self.ended_elements(),
            _ => self.len,
        };
        self.children.iter_mut().for_each(|child| child.truncate(elements));
    }

    pub(crate) fn into_array(mut self) -> Result<ArrayRef> {
        self.finish().map(make_array)
    }

    /// Takes out all the rows.
    pub(crate) fn finish(&mut self) -> Result<ArrayData> {
        let len = std::mem::take(&mut self.len);
        let nulls = (!self.nulls.is_empty()).then(|| {
            let mut valid = BooleanBufferBuilder::new(len);
            valid.append_n(len, true);
            self.nulls.drain(..).for_each(|row| valid.set_bit(row as usize, false));
            NullBuffer::new(valid.finish())
        });
        // The next batch is most likely of the same size.
        let values = Buffer::from(std::mem::replace(&mut self.values, MutableBuffer::new(len * self.width)));
        let mut children = self.children.iter_mut().map(Self::finish).collect::<Result<Vec<_>>>()?;
        let data_type = self.data_type.to_arrow();
        let offsets = || std::iter::once(0).chain(values.typed_data::<i32>().iter().copied()).collect();
        let buffers = match &data_type {
            DataType::Null => return Ok(ArrayData::new_null(&data_type, len)),
            DataType::Utf8View | DataType::BinaryView => return self.finish_views(values.into(), nulls),
            DataType::Boolean => vec![BooleanBuffer::collect_bool(len, |row| values[row] != 0).into_inner()],
            DataType::Struct(_) => vec![],
            DataType::List(_) => vec![offsets()],
            DataType::Map(entries, _) => {
                let entries = ArrayData::builder(entries.data_type().clone()).len(children[0].len());
                children = vec![entries.child_data(children).build()?];
                vec![offsets()]
            }
            _ => vec![values],
        };
        Ok(ArrayData::builder(data_type).len(len).nulls(nulls).buffers(buffers).child_data(children).build()?)
    }

    fn finish_views(&mut self, views: ScalarBuffer<u128>, nulls: Option<NullBuffer>) -> Result<ArrayData> {
        let next = Vec::with_capacity(self.data.len() + self.data.len() / 16);
        let data = std::mem::replace(&mut self.data, next);
        let buffers: Vec<Buffer> = self.full.drain(..).chain((!data.is_empty()).then(|| data.into())).collect();
        if self.data_type == SparkType::Binary {
            return Ok(BinaryViewArray::try_new(views, buffers, nulls)?.into());
        }
        #[expect(unsafe_code, reason = "Arrow would check each string again, which costs as much as parsing it")]
        // SAFETY: in a column of strings, each view is zero or was made by `push_text` from a `str`.
        Ok(unsafe { StringViewArray::new_unchecked(views, buffers.into(), nulls) }.into())
    }
}
