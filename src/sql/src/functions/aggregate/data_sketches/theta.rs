//! Theta sketches.

use datasketches::theta::{
    CompactThetaSketch, ThetaANotB, ThetaIntersection, ThetaSketch, ThetaSketchBuilder, ThetaUnion, ThetaUnionBuilder,
};
use serde::{Deserialize, Serialize};

use super::{Item, invalid, take_size};
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::aggregate::sketch::{Sketch, sketching};
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::signature::{ANY, BINARY, INT, unexpected_type};
use crate::functions::udf::Binding;
use crate::types::SparkType::{self, Array, Binary, Double, Float, Integer, Long};

pub(super) fn functions() -> Vec<Function> {
    let aggregate = |names, params, resolver| {
        Function::aggregate(names, params, resolver).aggregator(sketching::<Theta>).never_null()
    };
    let size = || [TypedExpr::int(12)];
    let functions = [
        aggregate(&["theta_sketch_agg"], &[ANY, INT], |call| match call.arg_type(0) {
            Integer | Long | Float | Double | SparkType::String | Binary => sized(call, Theta::OfItems),
            Array(element) if matches!(**element, Integer | Long) => sized(call, Theta::OfItems),
            other => Err(unexpected_type(call.name(), 0, "a number, string, binary or array of integers", other)),
        })
        .defaults(size()),
        aggregate(&["theta_union_agg"], &[BINARY, INT], |call| sized(call, Theta::Union)).defaults(size()),
        aggregate(&["theta_intersection_agg"], &[BINARY], |call| call.aggregated(Binary, &Theta::Intersection)),
        Function::simple(&["theta_sketch_estimate"], &[BINARY], Long, |args| {
            args.try_map(|bytes: &[u8]| Ok(Some(read(bytes)?.estimate().round() as i64)))
        }),
        Function::simple(&["theta_union"], &[BINARY, BINARY, INT], Binary, |args| {
            args.try_map(|(left, right, size): (&[u8], &[u8], i32)| Theta::Union(lg_k(size)?).of_two(left, right, args))
        })
        .defaults(size()),
        Function::simple(&["theta_intersection"], &[BINARY, BINARY], Binary, |args| {
            args.try_map(|(left, right): (&[u8], &[u8])| Theta::Intersection.of_two(left, right, args))
        }),
        Function::simple(&["theta_difference"], &[BINARY, BINARY], Binary, |args| {
            args.try_map(|(left, right): (&[u8], &[u8])| {
                let difference = ThetaANotB::new().compute(&read(left)?, &read(right)?, true);
                Ok(Some(written(&difference.map_err(|_| invalid("THETA"))?)))
            })
        }),
    ];
    functions.map(|function| function.exact().can_fail()).into()
}

fn sized(mut call: Call, kind: fn(u8) -> Theta) -> Result<TypedExpr> {
    let size = lg_k(take_size(&mut call, "THETA_LG_NOM_ENTRIES_MUST_BE_CONSTANT")?)?;
    call.aggregated(Binary, &kind(size))
}

fn lg_k(size: i32) -> Result<u8> {
    let message = || format!("`lgNomEntries` must be from 4 to 26, not {size}.");
    (4..=26)
        .contains(&size)
        .then_some(size as u8)
        .ok_or_else(|| SqlError::new("THETA_INVALID_LG_NOM_ENTRIES", message()))
}

fn read(bytes: &[u8]) -> Result<CompactThetaSketch> {
    CompactThetaSketch::deserialize(bytes).map_err(|_| invalid("THETA"))
}

fn written(sketch: &CompactThetaSketch) -> Vec<u8> {
    /// A flag that only the Java library sets.
    const SINGLE_ITEM: u8 = 0x20;
    let mut bytes = sketch.serialize_compressed();
    if sketch.num_retained() == 1 && !sketch.is_estimation_mode() {
        bytes[5] |= SINGLE_ITEM;
    }
    bytes
}

/// A sketch keeps about 2 to the given power of hashes.
#[derive(Serialize, Deserialize)]
enum Theta {
    OfItems(u8),
    Union(u8),
    Intersection,
}

enum State {
    OfItems(ThetaSketch),
    Union(ThetaUnion),
    Intersection(ThetaIntersection),
}

impl State {
    /// `None` for the intersection of no sketches.
    fn bytes(&mut self) -> Option<Vec<u8>> {
        match self {
            Self::OfItems(sketch) => {
                sketch.trim();
                Some(written(&sketch.compact(true)))
            }
            Self::Union(union) => Some(written(&union.to_sketch(true))),
            Self::Intersection(all) => all.to_sketch(true).map(|sketch| written(&sketch)),
        }
    }
}

impl Theta {
    fn of_two(&self, left: &[u8], right: &[u8], binding: &Binding) -> Result<Option<Vec<u8>>> {
        let mut state = self.empty()?;
        [left, right].into_iter().try_for_each(|bytes| self.add(&mut state, Item::Bytes(bytes)))?;
        self.finish(&mut state, binding)
    }
}

impl Sketch for Theta {
    type Value<'a> = Item<'a>;
    type State = State;
    type Output = Vec<u8>;

    fn empty(&self) -> Result<State> {
        match *self {
            Self::OfItems(lg_k) => ThetaSketchBuilder::default().lg_k(lg_k).build().map(State::OfItems),
            Self::Union(lg_k) => ThetaUnionBuilder::default().lg_k(lg_k).build().map(State::Union),
            Self::Intersection => Ok(State::Intersection(ThetaIntersection::new())),
        }
        .map_err(SqlError::other)
    }

    fn add(&self, state: &mut State, item: Item) -> Result<()> {
        match (state, item) {
            (State::Union(union), Item::Bytes(bytes)) => union.update(&read(bytes)?).map_err(|_| invalid("THETA"))?,
            (State::Intersection(all), Item::Bytes(bytes)) => {
                all.update(&read(bytes)?).map_err(|_| invalid("THETA"))?
            }
            (State::OfItems(sketch), item) if !item.is_empty() => sketch.update(item),
            _ => {}
        }
        Ok(())
    }

    fn merge(&self, state: &mut State, bytes: &[u8]) -> Result<()> {
        if let State::OfItems(sketch) = state {
            let (own, lg_k) = (sketch.compact(true).serialize(), sketch.lg_k());
            *state = Self::Union(lg_k).empty()?;
            self.add(state, Item::Bytes(&own))?;
        }
        if bytes.is_empty() { Ok(()) } else { self.add(state, Item::Bytes(bytes)) }
    }

    fn write(&self, mut state: State, out: &mut Vec<u8>) -> Result<()> {
        out.extend(state.bytes().unwrap_or_default());
        Ok(())
    }

    fn finish(&self, state: &mut State, _: &Binding) -> Result<Option<Vec<u8>>> {
        state.bytes().map(Some).ok_or_else(|| SqlError::other("An intersection needs at least one sketch."))
    }

    fn heap_bytes(&self, state: &State) -> usize {
        match state {
            State::OfItems(sketch) => sketch.estimated_size(),
            State::Union(union) => union.estimated_size(),
            State::Intersection(all) => all.estimated_size(),
        }
    }
}
