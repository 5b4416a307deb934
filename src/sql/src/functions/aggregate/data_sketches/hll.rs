//! HyperLogLog sketches.

use datafusion::common::ScalarValue;
use datasketches::hll::{HllSketch, HllType, HllUnion};
use serde::Deserialize;

use super::{Item, invalid, take_size};
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::aggregate::sketch::{Sketch, sketching};
use crate::functions::function::Function;
use crate::functions::signature::{BINARY, BOOLEAN, INT, Param, Takes};
use crate::functions::udf::Binding;
use crate::types::SparkType::{Binary, Long};

const DEFAULT_LG_K: u8 = 12;

pub(super) fn functions() -> Vec<Function> {
    const ITEM: Param = &[Takes::Int, Takes::Bigint, Takes::String, Takes::Binary];
    let functions = [
        Function::aggregate(&["hll_sketch_agg"], &[ITEM, INT], |mut call| {
            match take_size(&mut call, "HLL_K_MUST_BE_CONSTANT")? {
                lg_k @ 4..=21 => call.aggregated(Binary, &(lg_k as u8)),
                other => {
                    Err(SqlError::new("HLL_INVALID_LG_K", format!("`lgConfigK` must be from 4 to 21, not {other}.")))
                }
            }
        })
        .defaults([TypedExpr::int(DEFAULT_LG_K.into())])
        .aggregator(sketching::<OfItems>)
        .never_null(),
        Function::aggregate(&["hll_union_agg"], &[BINARY, BOOLEAN], |mut call| {
            let mixes_sizes = call.constant(1)? == ScalarValue::from(true);
            call.args.truncate(1);
            call.aggregated(Binary, &mixes_sizes)
        })
        .defaults([TypedExpr::boolean(false)])
        .aggregator(sketching::<Union>)
        .never_null(),
        Function::simple(&["hll_sketch_estimate"], &[BINARY], Long, |args| {
            args.try_map(|bytes: &[u8]| Ok(Some(read(bytes)?.estimate().round() as i64)))
        })
        .can_fail(),
        Function::simple(&["hll_union"], &[BINARY, BINARY, BOOLEAN], Binary, |args| {
            args.try_map(|(left, right, mixes_sizes): (&[u8], &[u8], bool)| {
                let (left, right) = (read(left)?, read(right)?);
                check_sizes(left.lg_config_k(), right.lg_config_k(), mixes_sizes)?;
                Ok(Some(updatable(&united(&left, &right)?)))
            })
        })
        .defaults([TypedExpr::boolean(false)])
        .can_fail(),
    ];
    functions.map(Function::exact).into()
}

fn read(bytes: &[u8]) -> Result<HllSketch> {
    HllSketch::deserialize(bytes).map_err(|_| invalid("HLL"))
}

fn check_sizes(left: u8, right: u8, mixes_sizes: bool) -> Result<()> {
    let message = || format!("The sketches have different values of `lgConfigK`: {left} and {right}.");
    (mixes_sizes || left == right).then_some(()).ok_or_else(|| SqlError::new("HLL_UNION_DIFFERENT_LG_K", message()))
}

fn united(left: &HllSketch, right: &HllSketch) -> Result<HllSketch> {
    let mut union = HllUnion::new(left.lg_config_k().min(right.lg_config_k())).map_err(SqlError::other)?;
    union.update(left);
    union.update(right);
    Ok(union.to_sketch(HllType::Hll8))
}

/// The form that Spark gives. Unlike the library's compact one, it has the empty slots of a list or a set.
fn updatable(sketch: &HllSketch) -> Vec<u8> {
    const COMPACT: u8 = 8;
    let mut bytes = sketch.serialize();
    bytes[5] &= !COMPACT;
    let (lg_slots, mode) = (bytes[4], bytes[7] & 3);
    if mode == 0 {
        bytes.resize(8 + (4 << lg_slots), 0);
    } else if mode == 1 {
        let mut slots = vec![0; 1 << lg_slots];
        for coupon in bytes.split_off(12).as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)) {
            let stride = ((coupon & ((1 << 26) - 1)) >> lg_slots | 1) as usize;
            let mut slot = coupon as usize % slots.len();
            while slots[slot] != 0 {
                slot = (slot + stride) % slots.len();
            }
            slots[slot] = coupon;
        }
        bytes.extend(slots.iter().flat_map(|slot| slot.to_le_bytes()));
    }
    bytes
}

/// A sketch with 2 to this power of registers.
#[derive(Deserialize)]
struct OfItems(u8);

impl Sketch for OfItems {
    type Value<'a> = Item<'a>;
    type State = HllSketch;
    type Output = Vec<u8>;

    fn empty(&self) -> Result<HllSketch> {
        HllSketch::new(self.0, HllType::Hll8).map_err(SqlError::other)
    }

    fn add(&self, sketch: &mut HllSketch, item: Item) -> Result<()> {
        if !item.is_empty() {
            sketch.update(item);
        }
        Ok(())
    }

    fn merge(&self, sketch: &mut HllSketch, bytes: &[u8]) -> Result<()> {
        *sketch = united(sketch, &read(bytes)?)?;
        Ok(())
    }

    fn write(&self, sketch: HllSketch, out: &mut Vec<u8>) -> Result<()> {
        out.extend(sketch.serialize());
        Ok(())
    }

    fn finish(&self, sketch: &mut HllSketch, _: &Binding) -> Result<Option<Vec<u8>>> {
        Ok(Some(updatable(sketch)))
    }

    fn heap_bytes(&self, sketch: &HllSketch) -> usize {
        sketch.estimated_size()
    }
}

/// The union of sketches, and whether they may differ in size.
#[derive(Deserialize)]
struct Union(bool);

impl Sketch for Union {
    type Value<'a> = &'a [u8];
    type State = Option<HllUnion>;
    type Output = Vec<u8>;

    fn empty(&self) -> Result<Self::State> {
        Ok(None)
    }

    fn add(&self, state: &mut Self::State, bytes: &[u8]) -> Result<()> {
        let sketch = read(bytes)?;
        let union = state.take().map_or_else(|| HllUnion::new(sketch.lg_config_k()), Ok).map_err(SqlError::other)?;
        check_sizes(union.lg_config_k(), sketch.lg_config_k(), self.0)?;
        state.insert(union).update(&sketch);
        Ok(())
    }

    fn merge(&self, state: &mut Self::State, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() { Ok(()) } else { self.add(state, bytes) }
    }

    fn write(&self, state: Self::State, out: &mut Vec<u8>) -> Result<()> {
        out.extend(state.map(|union| union.serialize(HllType::Hll8)).unwrap_or_default());
        Ok(())
    }

    fn finish(&self, state: &mut Self::State, _: &Binding) -> Result<Option<Vec<u8>>> {
        let sketch =
            state.as_ref().map_or_else(|| OfItems(DEFAULT_LG_K).empty(), |it| Ok(it.to_sketch(HllType::Hll8)))?;
        Ok(Some(updatable(&sketch)))
    }

    fn heap_bytes(&self, state: &Self::State) -> usize {
        state.as_ref().map_or(0, HllUnion::estimated_size)
    }
}
