//! Makes variants, one after another, in buffers that are used again.

use indexmap::IndexSet;

use super::*;

/// The most bytes in a value and in a dictionary, as in Spark.
const MAX_BYTES: usize = 128 << 20;

#[derive(Default)]
pub struct Builder {
    value: Vec<u8>,
    metadata: Vec<u8>,
    /// The keys of all the variants so far. Most come again, and so take no memory of their own.
    keys: IndexSet<Box<[u8]>, foldhash::fast::RandomState>,
    /// For each of `keys`, its number in this variant's dictionary if it is there.
    ids: Vec<Option<usize>>,
    /// The places in `keys` of those in the dictionary.
    dictionary: Vec<usize>,
    /// For each part of the objects and arrays that are open: the place of its key, and where it starts.
    parts: Vec<(usize, usize)>,
}

/// An object or an array whose parts are being added.
#[derive(Clone, Copy)]
pub struct Open {
    start: usize,
    first_part: usize,
}

/// The fewest bytes that hold `number`.
fn width(number: usize) -> u8 {
    (number.max(1).ilog2() / 8 + 1).min(4) as u8
}

#[inline]
fn put(out: &mut Vec<u8>, number: usize, width: u8) {
    let end = out.len() + usize::from(width);
    out.extend_from_slice(&(number as u32).to_le_bytes());
    out.truncate(end);
}

impl Builder {
    /// Starts a new variant.
    pub fn clear(&mut self) {
        self.value.clear();
        self.parts.clear();
        self.dictionary.drain(..).for_each(|key| self.ids[key] = None);
    }

    /// The value and the metadata of the variant that has been added.
    pub fn finish(&mut self) -> Result<[&[u8]; 2]> {
        let keys = self.dictionary.iter().map(|key| &self.keys[*key]);
        let width = width(keys.clone().map(|key| key.len()).sum::<usize>().max(keys.len()));
        self.metadata.clear();
        self.metadata.push(VERSION | (width - 1) << 6);
        put(&mut self.metadata, keys.len(), width);
        let mut end = 0;
        for len in std::iter::once(0).chain(keys.clone().map(|key| key.len())) {
            end += len;
            put(&mut self.metadata, end, width);
        }
        keys.for_each(|key| self.metadata.extend_from_slice(key));
        if self.value.len().max(self.metadata.len()) > MAX_BYTES {
            let message = format!("A VARIANT value may have at most {} MiB.", MAX_BYTES >> 20);
            return Err(SqlError::new("VARIANT_SIZE_LIMIT", message));
        }
        Ok([&self.value, &self.metadata])
    }

    #[inline]
    fn primitive(&mut self, id: u8, bytes: &[u8]) {
        self.value.push(id << 2 | PRIMITIVE);
        self.value.extend_from_slice(bytes);
    }

    fn sized(&mut self, id: u8, bytes: &[u8]) {
        self.primitive(id, &(bytes.len() as u32).to_le_bytes());
        self.value.extend_from_slice(bytes);
    }

    /// Adds `value`, with any parts that it has.
    #[inline(always)]
    pub fn add(&mut self, value: Value) -> Result<()> {
        match value {
            Value::Null => self.primitive(NULL, &[]),
            Value::Boolean(value) => self.primitive(if value { TRUE } else { FALSE }, &[]),
            Value::Long(value) => {
                let bits = i64::BITS + 1 - (value ^ value >> 63).leading_zeros();
                let width = bits.div_ceil(8).next_power_of_two();
                self.primitive(INT8 + width.ilog2() as u8, &value.to_le_bytes()[..width as usize]);
            }
            Value::Float(value) => self.primitive(FLOAT, &if value.is_nan() { f32::NAN } else { value }.to_le_bytes()),
            Value::Double(value) => {
                self.primitive(DOUBLE, &if value.is_nan() { f64::NAN } else { value }.to_le_bytes())
            }
            Value::Decimal(digits, scale) => {
                let precision = decimal::digits(digits).max(scale);
                let size = u8::from(precision > 9) + u8::from(precision > 18);
                self.primitive(DECIMAL32 + size, &[scale]);
                self.value.extend_from_slice(&digits.to_le_bytes()[..4 << size]);
            }
            Value::String(text) if text.len() < 64 => {
                self.value.push((text.len() as u8) << 2 | SHORT_STRING);
                self.value.extend_from_slice(text.as_bytes());
            }
            Value::String(text) => self.sized(STRING, text.as_bytes()),
            Value::Binary(bytes) => self.sized(BINARY, bytes),
            Value::Date(days) => self.primitive(DATE, &days.to_le_bytes()),
            Value::Timestamp(micros) => self.primitive(TIMESTAMP, &micros.to_le_bytes()),
            Value::TimestampNtz(micros) => self.primitive(TIMESTAMP_NTZ, &micros.to_le_bytes()),
            Value::Uuid(uuid) => self.primitive(UUID, &uuid.to_be_bytes()),
            Value::Array(parts) => return self.add_parts(parts, false),
            Value::Object(parts) => return self.add_parts(parts, true),
        }
        Ok(())
    }

    #[recursive::recursive]
    fn add_parts(&mut self, parts: Parts, is_object: bool) -> Result<()> {
        let open = self.open();
        for index in 0..parts.len {
            if is_object {
                self.field(parts.key(index)?)
            } else {
                self.element()
            }
            self.add(parts.get(index)?.value()?)?;
        }
        self.close(open, is_object)
    }

    pub fn open(&self) -> Open {
        Open { start: self.value.len(), first_part: self.parts.len() }
    }

    /// Says that the next value is an element of the array that is open.
    pub fn element(&mut self) {
        self.parts.push((0, self.value.len()));
    }

    /// Says that the next value is the field `key` of the object that is open.
    pub fn field(&mut self, key: &str) {
        let key = self.keys.get_index_of(key.as_bytes()).unwrap_or_else(|| {
            self.ids.push(None);
            self.keys.insert_full(key.as_bytes().into()).0
        });
        if self.ids[key].is_none() {
            self.ids[key] = Some(self.dictionary.len());
            self.dictionary.push(key);
        }
        self.parts.push((key, self.value.len()));
    }

    /// Ends an object or an array. An object must not have a key twice.
    pub fn close(&mut self, Open { start, first_part }: Open, is_object: bool) -> Result<()> {
        let (parts, size) = (&mut self.parts[first_part..], self.value.len() - start);
        let (is_large, offset_width) = (parts.len() > u8::MAX.into(), width(size));
        // The header is made where the metadata will be.
        let header = &mut self.metadata;
        header.clear();
        header.push(ARRAY | (offset_width - 1) << 2 | u8::from(is_large) << 4);
        put(header, parts.len(), if is_large { 4 } else { 1 });
        if is_object {
            parts.sort_unstable_by(|left, right| compare_keys(&self.keys[left.0], &self.keys[right.0]));
            if let Some(pair) = parts.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                let key = String::from_utf8_lossy(&self.keys[pair[0].0]);
                return Err(SqlError::new("VARIANT_DUPLICATE_KEY", format!("An object has the key `{key}` twice.")));
            }
            let ids = parts.iter().filter_map(|(key, _)| self.ids[*key]);
            let id_width = width(ids.clone().max().unwrap_or(0));
            header[0] = OBJECT | (offset_width - 1) << 2 | (id_width - 1) << 4 | u8::from(is_large) << 6;
            ids.for_each(|id| put(header, id, id_width));
        }
        parts.iter().for_each(|(_, at)| put(header, at - start, offset_width));
        put(header, size, offset_width);
        self.parts.truncate(first_part);
        self.value.extend_from_slice(header);
        self.value.copy_within(start..start + size, start + header.len());
        self.value[start..start + header.len()].copy_from_slice(header);
        Ok(())
    }
}
