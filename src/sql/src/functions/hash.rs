//! Hashes and digests.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, Int32Array, Int64Array};
use datafusion::arrow::datatypes::{DataType, IntervalMonthDayNano, IntervalUnit};
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use super::TypedExpr;
use super::args::{Native, natives};
use super::call::Call;
use super::digest::hexadecimal;
use super::function::Function;
use super::signature::{ANY, BINARY, INT, mismatch};
use super::string::build::push_hex;
use crate::error::Result;
use crate::types::SparkType::{self, Integer, Long};
use crate::types::interval::micros_of;

const SEED: u32 = 42;

pub(super) fn functions() -> Vec<Function> {
    let hasher = |names, resolver| Function::scalar(names, &[ANY], resolver).variadic().sees_nulls().never_null();
    vec![
        hasher(&["hash"], |call| hashable(call, Integer))
            .kernel(|args| Ok(Arc::new(Int32Array::from(murmur3(&args.arrays, args.rows))))),
        hasher(&["xxhash64"], |call| hashable(call, Long))
            .kernel(|args| Ok(Arc::new(Int64Array::from(xxhash64(&args.arrays, args.rows))))),
        Function::simple(&["md5"], &[BINARY], SparkType::String, hexadecimal::<Md5, 4>),
        Function::simple(&["sha1", "sha"], &[BINARY], SparkType::String, |args| args.write(digest::<Sha1>)),
        Function::simple(&["sha2"], &[BINARY, INT], SparkType::String, |args| {
            if matches!(natives::<i32>(&args.arrays[1])[..], [0 | 256]) {
                return hexadecimal::<Sha256, 8>(args);
            }
            args.try_write(|(bytes, bits): (&[u8], i32), out| {
                match bits {
                    224 => digest::<Sha224>(bytes, out),
                    0 | 256 => digest::<Sha256>(bytes, out),
                    384 => digest::<Sha384>(bytes, out),
                    512 => digest::<Sha512>(bytes, out),
                    _ => return Ok(None),
                }
                Ok(Some(()))
            })
        })
        .nullable(),
        Function::simple(&["crc32"], &[BINARY], Long, |args| {
            let fresh = crc32fast::Hasher::new();
            args.map(|bytes: &[u8]| {
                let mut hasher = fresh.clone();
                hasher.update(bytes);
                i64::from(hasher.finalize())
            })
        }),
    ]
}

fn digest<D: Digest>(bytes: &[u8], out: &mut String) {
    push_hex(out, &D::digest(bytes), false);
}

fn hashable(call: Call, result: SparkType) -> Result<TypedExpr> {
    let holds = |kind| call.args.iter().any(|arg| arg.data_type.contains(kind));
    if holds(|part| matches!(part, SparkType::Map(..))) {
        return Err(mismatch(call.name(), "HASH_MAP_TYPE", "equal maps need not have equal hashes"));
    } else if holds(|part| *part == SparkType::Variant) {
        return Err(mismatch(call.name(), "HASH_VARIANT_TYPE", "equal variants need not have equal hashes"));
    }
    call.returning(result)
}

/// Spark's `hash` of each row, by which it also partitions. A column of one value is a constant.
pub fn murmur3(columns: &[ArrayRef], rows: usize) -> Vec<i32> {
    hash_rows(columns, rows, SEED.cast_signed())
}

pub(super) fn xxhash64(columns: &[ArrayRef], rows: usize) -> Vec<i64> {
    hash_rows(columns, rows, SEED.into())
}

/// Murmur3 as Spark has it, in which each of the last bytes is a word of its own. Whole words get the standard hash.
#[inline]
pub(super) fn murmur3_bytes(bytes: &[u8], seed: u32) -> u32 {
    let mix = |hash: u32, word: u32| {
        let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        (hash ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    };
    let (words, rest) = bytes.as_chunks();
    let hash = words.iter().map(|word| u32::from_le_bytes(*word)).fold(seed, mix);
    let mut hash = rest.iter().map(|byte| byte.cast_signed() as u32).fold(hash, mix) ^ bytes.len() as u32;
    hash = (hash ^ (hash >> 16)).wrapping_mul(0x85eb_ca6b);
    hash = (hash ^ (hash >> 13)).wrapping_mul(0xc2b2_ae35);
    hash ^ (hash >> 16)
}

/// The hash so far, which is the seed for the next value: Murmur3's `i32`, or xxHash's `i64`.
trait Hash: Copy + 'static {
    fn then(self, bytes: &[u8]) -> Self;
}

impl Hash for i32 {
    #[inline]
    fn then(self, bytes: &[u8]) -> Self {
        murmur3_bytes(bytes, self.cast_unsigned()).cast_signed()
    }
}

impl Hash for i64 {
    // Where the length is known, little of the algorithm is left.
    #[inline(always)]
    fn then(self, bytes: &[u8]) -> Self {
        twox_hash::XxHash64::oneshot(self.cast_unsigned(), bytes).cast_signed()
    }
}

fn hash_rows<H: Hash>(columns: &[ArrayRef], rows: usize, seed: H) -> Vec<H> {
    let mut hashes = vec![seed; rows];
    for column in columns {
        step(column).for_all(&mut hashes, column.len().saturating_sub(1));
    }
    hashes
}

/// Takes the value in a row into a hash.
trait RowStep<H: Hash>: Fn(H, usize) -> H {
    /// Takes each row into its own hash, with one dynamic call for all. Rows past `last` repeat that one.
    fn for_all(&self, hashes: &mut [H], last: usize) {
        hashes.iter_mut().enumerate().for_each(|(row, hash)| *hash = self(*hash, row.min(last)));
    }
}

impl<H: Hash, F: Fn(H, usize) -> H> RowStep<H> for F {}

type Step<'a, H> = Box<dyn RowStep<H> + 'a>;

fn skipping_nulls<'a, H: Hash>(array: &'a dyn Array, step: impl Fn(H, usize) -> H + 'a) -> Step<'a, H> {
    match array.nulls() {
        Some(nulls) => Box::new(move |hash: H, row: usize| if nulls.is_null(row) { hash } else { step(hash, row) }),
        None => Box::new(step),
    }
}

fn fixed<'a, T: Native, H: Hash>(array: &'a dyn Array, step: impl Fn(H, T) -> H + 'a) -> Step<'a, H> {
    let values = natives::<T>(array);
    skipping_nulls(array, move |hash, row| step(hash, values[row]))
}

fn step<H: Hash>(array: &dyn Array) -> Step<'_, H> {
    let int = |hash: H, value: i32| hash.then(&value.to_le_bytes());
    let long = |hash: H, value: i64| hash.then(&value.to_le_bytes());
    match array.data_type() {
        DataType::Null => Box::new(|hash: H, _: usize| hash),
        DataType::Boolean => {
            let values = array.as_boolean();
            skipping_nulls(array, move |hash, row| int(hash, values.value(row).into()))
        }
        DataType::Int8 => fixed(array, move |hash, value: i8| int(hash, value.into())),
        DataType::Int16 => fixed(array, move |hash, value: i16| int(hash, value.into())),
        // Adding zero turns -0.0 into 0.0.
        DataType::Float32 => fixed(array, move |hash, value: f32| {
            int(hash, if value.is_nan() { 0x7fc0_0000 } else { (value + 0.0).to_bits().cast_signed() })
        }),
        DataType::Float64 => fixed(array, move |hash, value: f64| {
            long(hash, if value.is_nan() { 0x7ff8 << 48 } else { (value + 0.0).to_bits().cast_signed() })
        }),
        DataType::Decimal128(..=18, _) => fixed(array, move |hash, value: i128| long(hash, value as i64)),
        // The fewest bytes that hold it with its sign, as from Java's `BigInteger`.
        DataType::Decimal128(..) => fixed(array, |hash: H, value: i128| {
            hash.then(&value.to_be_bytes()[((value ^ (value >> 127)).leading_zeros() as usize - 1) / 8..])
        }),
        DataType::Interval(IntervalUnit::MonthDayNano) => fixed(array, move |hash, value: IntervalMonthDayNano| {
            int(int(long(hash, micros_of(value)), value.days), value.months)
        }),
        DataType::Utf8View => {
            let values = array.as_string_view();
            skipping_nulls(array, |hash: H, row| hash.then(values.value(row).as_bytes()))
        }
        DataType::BinaryView => {
            let values = array.as_binary_view();
            skipping_nulls(array, |hash: H, row| hash.then(values.value(row)))
        }
        DataType::List(_) => sequence(array, array.as_list::<i32>().offsets(), array.as_list::<i32>().values()),
        DataType::Map(..) => sequence(array, array.as_map().offsets(), array.as_map().entries()),
        DataType::Struct(_) => {
            let fields: Vec<Step<H>> = array.as_struct().columns().iter().map(|field| step(field)).collect();
            skipping_nulls(array, move |hash, row| fields.iter().fold(hash, |hash, field| field(hash, row)))
        }
        other if other.primitive_width() == Some(4) => fixed(array, int),
        _ => fixed(array, long),
    }
}

fn sequence<'a, H: Hash>(array: &'a dyn Array, offsets: &'a [i32], items: &'a dyn Array) -> Step<'a, H> {
    let item = step(items);
    skipping_nulls(array, move |hash, row| (offsets[row] as usize..offsets[row + 1] as usize).fold(hash, &item))
}
