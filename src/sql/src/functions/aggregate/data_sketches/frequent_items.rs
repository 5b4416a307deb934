//! The sketch of frequent items. The library's own hashes differently from Java's, and so would keep other items.

use std::borrow::Cow;

use datafusion::arrow::array::{Array, ArrayRef, AsArray};
use datafusion::arrow::datatypes::DataType;

use crate::error::{Result, SqlError};
use crate::functions::args::{Output, Value};
use crate::types::SparkType::{self, Boolean, Byte, Date, Decimal, Float, Integer, Short};
use crate::types::decimal;

const FAMILY: u8 = 10;
const MIN_SLOTS: usize = 8;

/// Text, or the bits of any other value.
#[derive(Clone, PartialEq)]
pub enum Item<'a> {
    Bits(i128),
    Text(Cow<'a, str>),
}

/// The one field of a struct, in which it may be NULL.
impl<'a> Value<'a> for Option<Item<'a>> {
    fn reader(array: &'a dyn Array) -> impl Fn(usize) -> Self {
        let values = array.as_struct().column(0).as_ref();
        macro_rules! bits {
            ($native:ty, $bits:expr) => {{
                let read = <$native>::reader(values);
                Box::new(move |row| Item::Bits($bits(read(row)).into()))
            }};
        }
        let read: Box<dyn Fn(usize) -> Item<'a>> = match (values.data_type(), values.data_type().primitive_width()) {
            (DataType::Boolean, _) => bits!(bool, u8::from),
            (DataType::Float32, _) => {
                bits!(f32, |it: f32| if it.is_nan() { 0x7fc0 << 16 } else { it.to_bits() as i32 })
            }
            (DataType::Float64, _) => {
                bits!(f64, |it: f64| if it.is_nan() { 0x7ff8 << 48 } else { it.to_bits() as i64 })
            }
            (_, Some(1)) => bits!(i8, i8::from),
            (_, Some(2)) => bits!(i16, i16::from),
            (_, Some(4)) => bits!(i32, i32::from),
            (_, Some(8)) => bits!(i64, i64::from),
            (_, Some(_)) => bits!(i128, i128::from),
            (_, None) => Box::new(|row| Item::Text(values.as_string_view().value(row).into())),
        };
        move |row| values.is_valid(row).then(|| read(row))
    }
}

impl Item<'_> {
    fn into_owned(self) -> Item<'static> {
        match self {
            Self::Bits(bits) => Item::Bits(bits),
            Self::Text(text) => Item::Text(text.into_owned().into()),
        }
    }

    fn bits(&self) -> i128 {
        if let Self::Bits(bits) = self { *bits } else { 0 }
    }

    fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    /// The JVM's `hashCode`, spread by the last step of Murmur3.
    fn hash(&self, data_type: &SparkType) -> usize {
        let folded = |long: i64| (long ^ (long >> 32)) as i32;
        let bits = self.bits();
        let code = match *data_type {
            SparkType::String => {
                self.text().encode_utf16().fold(0_i32, |code, unit| code.wrapping_mul(31).wrapping_add(unit.into()))
            }
            Boolean => 1237 - 6 * bits as i32,
            // Scala gives equal numbers one code, whatever their types.
            Decimal(_, scale) => match (
                (bits % decimal::pow10(scale) == 0).then(|| bits / decimal::pow10(scale)),
                decimal::to_f64(bits, scale),
            ) {
                (Some(whole), _) => i32::try_from(whole).unwrap_or(folded(whole as i64)),
                (None, double) if f64::from(double as f32) == double => (double as f32).to_bits() as i32,
                (None, double) => folded(double.to_bits() as i64),
            },
            Byte | Short | Integer | Date | Float => bits as i32,
            _ => folded(bits as i64),
        };
        let mix = |hash: u64| hash ^ (hash >> 33);
        mix(mix(mix(i64::from(code) as u64).wrapping_mul(0xff51_afd7_ed55_8ccd)).wrapping_mul(0xc4ce_b9fe_1a85_ec53))
            as usize
    }
}

/// A column of `items`.
pub fn column(items: &[Option<&Item>], data_type: &SparkType) -> Result<ArrayRef> {
    fn each<'a, T: Output>(items: &[Option<&'a Item>], of: &SparkType, value: fn(&'a Item) -> T) -> Result<ArrayRef> {
        T::collect(items.len(), of.to_arrow(), |row| Ok(items[row].map(value)))
    }
    // A float is written through the integer that has its bits.
    match (data_type, data_type.to_arrow().primitive_width()) {
        (Boolean, _) => each(items, data_type, |item| item.bits() != 0),
        (_, None) => each(items, data_type, |item| item.text()),
        (_, Some(1)) => each(items, data_type, |item| item.bits() as i8),
        (_, Some(2)) => each(items, data_type, |item| item.bits() as i16),
        (_, Some(4)) => each(items, data_type, |item| item.bits() as i32),
        (_, Some(8)) => each(items, data_type, |item| item.bits() as i64),
        (_, Some(_)) => each(items, data_type, |item| item.bits()),
    }
}

/// How a number is stored: after a tag for its type if it has one, in so many bytes. The rest have a length.
fn layout(data_type: &SparkType) -> Option<(Option<u8>, usize)> {
    match data_type {
        Byte => Some((Some(2), 1)),
        Short => Some((Some(3), 2)),
        Float => Some((Some(6), 4)),
        Integer | Date | Decimal(..=9, _) => Some((Some(9), 4)),
        SparkType::String | Decimal(19.., _) => None,
        _ => Some((None, 8)),
    }
}

struct Entry {
    item: Item<'static>,
    hash: usize,
    count: i64,
}

/// A hash table with linear probing. When it is full, all counts are lowered by their median, and those that reach 0 go.
pub struct FrequentItems {
    slots: Vec<Option<Entry>>,
    max_slots: usize,
    used: usize,
    total: i64,
    /// How far the counts have been lowered.
    lowered: i64,
    pub nulls: i64,
    text_bytes: usize,
}

impl FrequentItems {
    /// One that counts up to `tracked` items exactly.
    pub fn new(tracked: i32) -> Self {
        Self::with_slots(MIN_SLOTS, ((tracked as usize * 4).div_ceil(3).next_power_of_two()).max(MIN_SLOTS))
    }

    fn with_slots(slots: usize, max_slots: usize) -> Self {
        let slots = std::iter::repeat_with(|| None).take(slots).collect();
        Self { slots, max_slots, used: 0, total: 0, lowered: 0, nulls: 0, text_bytes: 0 }
    }

    pub fn heap_bytes(&self) -> usize {
        size_of_val(&self.slots[..]) + self.text_bytes
    }

    pub fn add(&mut self, item: Item, count: i64, data_type: &SparkType) {
        self.total = self.total.saturating_add(count);
        self.put(item.hash(data_type), item, count);
        if self.used > self.slots.len() / 4 * 3 && self.slots.len() < self.max_slots {
            let old = std::mem::replace(self, Self::with_slots(2 * self.slots.len(), self.max_slots));
            (self.total, self.lowered, self.nulls) = (old.total, old.lowered, old.nulls);
            old.slots.into_iter().flatten().for_each(|entry| self.put(entry.hash, entry.item, entry.count));
        } else if self.used > self.slots.len() / 4 * 3 {
            self.purge();
        }
    }

    fn put(&mut self, hash: usize, item: Item, count: i64) {
        let mask = self.slots.len() - 1;
        let mut at = hash & mask;
        while let Some(entry) = &mut self.slots[at] {
            if entry.hash == hash && entry.item == item {
                entry.count = entry.count.saturating_add(count);
                return;
            }
            at = (at + 1) & mask;
        }
        (self.used, self.text_bytes) = (self.used + 1, self.text_bytes + item.text().len());
        self.slots[at] = Some(Entry { item: item.into_owned(), hash, count });
    }

    fn purge(&mut self) {
        let sampled = (self.slots.len() / 4 * 3).min(1024);
        let mut sample: Vec<_> = self.slots.iter().flatten().map(|entry| entry.count).take(sampled).collect();
        let median = *sample.select_nth_unstable(sampled / 2).1;
        self.lowered = self.lowered.saturating_add(median);
        self.slots.iter_mut().flatten().for_each(|entry| entry.count -= median);
        let (mask, free) = (self.slots.len() - 1, self.slots.iter().rposition(Option::is_none).unwrap_or(0));
        for mut hole in (0..free).rev().chain((free..=mask).rev()) {
            let Some(gone) = self.slots[hole].take_if(|entry| entry.count <= 0) else { continue };
            (self.used, self.text_bytes) = (self.used - 1, self.text_bytes - gone.item.text().len());
            // Entries that were pushed past the hole move back.
            let mut at = (hole + 1) & mask;
            while let Some(entry) = &self.slots[at] {
                if at.wrapping_sub(entry.hash) & mask >= at.wrapping_sub(hole) & mask {
                    self.slots.swap(hole, at);
                    hole = at;
                }
                at = (at + 1) & mask;
            }
        }
    }

    /// In strides of the golden ratio, so that filling another table from this one makes no long runs.
    fn entries(&self) -> impl Iterator<Item = &Entry> {
        let stride = (self.slots.len() as f64 * 0.618_033_988_749_894_9) as usize | 1;
        (0..self.slots.len()).filter_map(move |step| self.slots[step * stride % self.slots.len()].as_ref())
    }

    pub fn merge(&mut self, other: &Self, data_type: &SparkType) {
        let total = self.total.saturating_add(other.total);
        other.entries().for_each(|entry| self.add(entry.item.clone(), entry.count, data_type));
        (self.total, self.lowered) = (total, self.lowered.saturating_add(other.lowered));
        self.nulls = self.nulls.saturating_add(other.nulls);
    }

    /// Up to `k` items that are surely frequent, and NULL, with their estimated counts, largest first.
    pub fn top(&self, k: usize) -> Vec<(Option<Item<'static>>, i64)> {
        let sure = self.entries().filter(|entry| entry.count >= self.lowered);
        let items = sure.map(|entry| (Some(&entry.item), entry.count.saturating_add(self.lowered)));
        let mut top: Vec<_> = items.chain((self.nulls > 0).then_some((None, self.nulls))).collect();
        top.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        top.into_iter().take(k).map(|(item, count)| (item.cloned(), count)).collect()
    }

    /// The library's form, and then the count of NULLs as Spark adds it. If it `keeps_slots`, the items start at a
    /// free slot, so that reading puts each back where it was.
    pub fn write(&self, data_type: &SparkType, keeps_slots: bool, out: &mut Vec<u8>) {
        let (words, flags) = if self.used == 0 { (1, 5) } else { (4, 0) };
        out.extend([words, 1, FAMILY, self.max_slots.ilog2() as u8, self.slots.len().ilog2() as u8, flags, 0, 0]);
        let start = self.slots.iter().position(|slot| !keeps_slots || slot.is_none()).unwrap_or(0);
        let entries: Vec<_> = self.slots[start..].iter().chain(&self.slots[..start]).flatten().collect();
        if self.used > 0 {
            let numbers =
                [self.used as i64, self.total, self.lowered].into_iter().chain(entries.iter().map(|it| it.count));
            out.extend(numbers.flat_map(i64::to_le_bytes));
        }
        if *data_type == Boolean {
            let byte = |eight: &[&Entry]| eight.iter().rev().fold(0, |byte, entry| byte << 1 | entry.item.bits() as u8);
            out.extend(entries.chunks(8).map(byte));
        }
        for Entry { item, .. } in entries.into_iter().filter(|_| *data_type != Boolean) {
            let (bits, wide) = (item.bits(), item.bits().to_be_bytes());
            match (layout(data_type), item) {
                (Some((tag, width)), _) => out.extend(tag.iter().chain(&bits.to_le_bytes()[..width])),
                (None, item) => {
                    let shortest = &wide[((bits ^ (bits >> 127)).leading_zeros() as usize - 1) / 8..];
                    let bytes = if let Item::Text(text) = item { text.as_bytes() } else { shortest };
                    out.extend((bytes.len() as u32).to_le_bytes().iter().chain(bytes));
                }
            }
        }
        out.extend(self.nulls.to_be_bytes());
    }

    pub fn read(bytes: &[u8], data_type: &SparkType) -> Result<Self> {
        Self::parse(bytes, data_type)
            .ok_or_else(|| SqlError::other("The value is not a valid sketch of frequent items."))
    }

    fn parse(bytes: &[u8], data_type: &SparkType) -> Option<Self> {
        let (mut rest, nulls) = bytes.split_last_chunk()?;
        let mut take = |count: usize| rest.split_off(..count);
        let signed = |bytes: &[u8]| {
            bytes.iter().rev().fold(-i128::from(bytes[bytes.len() - 1] >> 7), |all, it| all << 8 | i128::from(*it))
        };
        let &[words, 1, FAMILY, lg_max @ 3..=21, lg_slots @ 3..=21, ..] = take(8)? else { return None };
        let mut sketch = Self::with_slots(1 << lg_slots.min(lg_max), 1 << lg_max);
        if words > 1 {
            let (used, total, lowered) = (signed(&take(8)?[..4]), signed(take(8)?), signed(take(8)?));
            let counts = take(usize::try_from(used).ok()? * 8)?.chunks(8).map(|count| signed(count) as i64);
            let flags = take(if *data_type == Boolean { counts.len().div_ceil(8) } else { 0 })?;
            for (at, count) in counts.enumerate() {
                let item = match layout(data_type) {
                    _ if *data_type == Boolean => Item::Bits((flags[at / 8] >> (at % 8) & 1).into()),
                    Some((tag, width)) => Item::Bits(signed(take(tag.iter().len()).and_then(|_| take(width))?)),
                    None => match usize::try_from(signed(take(4)?)).ok().and_then(&mut take)? {
                        text if *data_type == SparkType::String => Item::Text(String::from_utf8_lossy(text)),
                        digits => Item::Bits(
                            digits.iter().fold(-i128::from(digits.first()? >> 7), |all, it| all << 8 | i128::from(*it)),
                        ),
                    },
                };
                sketch.add(item, (count > 0).then_some(count)?, data_type);
            }
            (sketch.total, sketch.lowered) = (total as i64, lowered as i64);
        }
        Some(Self { nulls: i64::from_be_bytes(*nulls), ..sketch })
    }
}
