//! Bitmaps of 32,768 bits, with which distinct integers are counted a bucket at a time.

use serde::Deserialize;

use super::sketch::{Sketch, sketching};
use crate::error::{Result, SqlError};
use crate::functions::call::Call;
use crate::functions::function::{Function, Resolver};
use crate::functions::signature::{ANY, BIGINT, unexpected_type};
use crate::functions::udf::Binding;
use crate::types::SparkType::Binary;

const BYTES: usize = 4096;
const BITS: i64 = 8 * BYTES as i64;

pub(super) fn functions() -> Vec<Function> {
    let of_bitmaps: Resolver = |call| bitmap(call)?.returning(Binary);
    vec![
        Function::aggregate(&["bitmap_construct_agg"], &[BIGINT], |call| call.returning(Binary))
            .aggregator(sketching::<Construct>)
            .never_null(),
        Function::aggregate(&["bitmap_or_agg"], &[ANY], of_bitmaps)
            .aggregator(sketching::<Combine<false>>)
            .never_null(),
        Function::aggregate(&["bitmap_and_agg"], &[ANY], of_bitmaps)
            .aggregator(sketching::<Combine<true>>)
            .never_null(),
    ]
}

/// Not even NULL is cast to a bitmap.
fn bitmap(call: Call) -> Result<Call> {
    if *call.arg_type(0) == Binary {
        Ok(call)
    } else {
        Err(unexpected_type(call.name(), 0, "binary", call.arg_type(0)))
    }
}

/// The `AND` of bitmaps, or else their `OR`. A short one ends in zeros.
#[derive(Deserialize)]
struct Combine<const AND: bool>;

impl<const AND: bool> Sketch for Combine<AND> {
    type Value<'a> = &'a [u8];
    type State = Vec<u8>;
    type Output = Vec<u8>;

    fn empty(&self) -> Result<Vec<u8>> {
        Ok(if AND { vec![u8::MAX; BYTES] } else { Vec::new() })
    }

    fn add(&self, bits: &mut Vec<u8>, other: &[u8]) -> Result<()> {
        bits.resize(if AND { bits.len().min(other.len()) } else { bits.len().max(other.len().min(BYTES)) }, 0);
        bits.iter_mut().zip(other).for_each(|(a, b)| *a = if AND { *a & b } else { *a | b });
        Ok(())
    }

    fn merge(&self, bits: &mut Vec<u8>, other: &[u8]) -> Result<()> {
        self.add(bits, other)
    }

    fn write(&self, bits: Vec<u8>, out: &mut Vec<u8>) -> Result<()> {
        out.extend(bits);
        Ok(())
    }

    fn finish(&self, bits: &mut Vec<u8>, _: &Binding) -> Result<Option<Vec<u8>>> {
        let mut whole = bits.clone();
        whole.resize(BYTES, 0);
        Ok(Some(whole))
    }

    fn heap_bytes(&self, bits: &Vec<u8>) -> usize {
        bits.capacity()
    }
}

/// The bitmap with the given positions set.
#[derive(Deserialize)]
struct Construct(Combine<false>);

impl Sketch for Construct {
    type Value<'a> = i64;
    type State = Vec<u8>;
    type Output = Vec<u8>;

    fn empty(&self) -> Result<Vec<u8>> {
        self.0.empty()
    }

    fn add(&self, bits: &mut Vec<u8>, position: i64) -> Result<()> {
        if !(0..BITS).contains(&position) {
            let message = format!("A bitmap has the positions 0 to {}, and not {position}.", BITS - 1);
            return Err(SqlError::new("INVALID_BITMAP_POSITION", message));
        }
        let byte = position as usize / 8;
        bits.resize(bits.len().max(byte + 1), 0);
        bits[byte] |= 1 << (position % 8);
        Ok(())
    }

    fn merge(&self, bits: &mut Vec<u8>, other: &[u8]) -> Result<()> {
        self.0.merge(bits, other)
    }

    fn write(&self, bits: Vec<u8>, out: &mut Vec<u8>) -> Result<()> {
        self.0.write(bits, out)
    }

    fn finish(&self, bits: &mut Vec<u8>, binding: &Binding) -> Result<Option<Vec<u8>>> {
        self.0.finish(bits, binding)
    }

    fn heap_bytes(&self, bits: &Vec<u8>) -> usize {
        bits.capacity()
    }
}
