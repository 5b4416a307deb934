//! KLL sketches of quantiles. Past `k` values they choose at random, as Spark's do.

use std::fmt::Write;
use std::marker::PhantomData;

use datafusion::arrow::array::ArrayRef;
use datasketches::codec::Value as Encoded;
use datasketches::common::{NonNanFloat, SearchCriteria};
use datasketches::kll::KllSketch;
use serde::Deserialize;

use super::invalid;
use crate::error::{Result, SqlError};
use crate::functions::aggregate::integer_option;
use crate::functions::aggregate::percentile::{array_without_nulls, flattened};
use crate::functions::aggregate::sketch::{Sketch, sketching};
use crate::functions::args::{Args, Native, Row, natives, primitive_array};
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::nested::Lists;
use crate::functions::signature::{ANY, BINARY, INT, NUMERIC, mismatch, unexpected_type};
use crate::functions::udf::Binding;
use crate::functions::{TypedExpr, cast};
use crate::types::SparkType::{self, Array, Binary, Double, Float, Long};
use crate::types::text::write_floating;

const DEFAULT_K: u16 = 200;

pub(super) fn functions() -> Vec<Function> {
    macro_rules! family {
        ($suffix:literal, $native:ty) => {
            [
                Function::aggregate(&[concat!("kll_sketch_agg_", $suffix)], &[ANY, INT], of_numbers::<$native>)
                    .optional(1)
                    .exact()
                    .aggregator(sketching::<Kll<$native>>)
                    .never_null(),
                Function::aggregate(&[concat!("kll_merge_agg_", $suffix)], &[BINARY, INT], sized)
                    .optional(1)
                    .exact()
                    .aggregator(sketching::<Kll<$native>>)
                    .never_null(),
                Function::simple(&[concat!("kll_sketch_merge_", $suffix)], &[BINARY, BINARY], Binary, merge::<$native>),
                Function::simple(&[concat!("kll_sketch_get_n_", $suffix)], &[BINARY], Long, |args| {
                    args.try_map(|bytes: &[u8]| Ok(Some(read::<$native>(bytes)?.total_weight() as i64)))
                }),
                Function::scalar(&[concat!("kll_sketch_get_quantile_", $suffix)], &[BINARY, ANY], |call| {
                    lookup(call, Double, <$native>::TYPE)
                })
                .kernel(quantiles::<$native>),
                Function::scalar(&[concat!("kll_sketch_get_rank_", $suffix)], &[BINARY, ANY], |call| {
                    lookup(call, <$native>::TYPE, Double)
                })
                .kernel(ranks::<$native>),
                Function::simple(&[concat!("kll_sketch_to_string_", $suffix)], &[BINARY], SparkType::String, |args| {
                    args.try_map(|bytes: &[u8]| summary::<$native>(bytes).map(Some))
                }),
            ]
        };
    }
    [family!("bigint", i64), family!("float", f32), family!("double", f64)]
        .into_iter()
        .flatten()
        .map(Function::can_fail)
        .collect()
}

/// What a sketch is of.
trait Number: Native {
    type Item: Copy + Ord + Encoded + Send + 'static;
    const TYPE: SparkType;
    /// In the name of the Java class.
    const PLURAL: &str;

    /// `None` for NaN, which a sketch passes over.
    fn item(self) -> Option<Self::Item>;
    fn of(item: Self::Item) -> Self;
    fn write(self, out: &mut String);
}

impl Number for i64 {
    type Item = i64;
    const TYPE: SparkType = Long;
    const PLURAL: &str = "Longs";

    fn item(self) -> Option<i64> {
        Some(self)
    }

    fn of(item: i64) -> i64 {
        item
    }

    fn write(self, out: &mut String) {
        *out += &self.to_string();
    }
}

macro_rules! floating {
    ($native:ty, $type:expr, $plural:literal) => {
        impl Number for $native {
            type Item = NonNanFloat<$native>;
            const TYPE: SparkType = $type;
            const PLURAL: &str = $plural;

            fn item(self) -> Option<Self::Item> {
                NonNanFloat::<$native>::new(self).ok()
            }

            fn of(item: Self::Item) -> Self {
                item.into_inner()
            }

            fn write(self, out: &mut String) {
                write_floating(out, self);
            }
        }
    };
}

floating!(f32, Float, "Floats");
floating!(f64, Double, "Doubles");

fn read<T: Number>(bytes: &[u8]) -> Result<KllSketch<T::Item>> {
    KllSketch::deserialize(bytes).map_err(|_| invalid("KLL"))
}

fn of_numbers<T: Number>(mut call: Call) -> Result<TypedExpr> {
    let given = call.arg_type(0);
    if !(*given == T::TYPE || if T::TYPE == Long { given.is_integral() } else { *given == Float }) {
        return Err(unexpected_type(call.name(), 0, &T::TYPE.to_string(), given));
    }
    call.coerce(0, &T::TYPE)?;
    sized(call)
}

fn sized(mut call: Call) -> Result<TypedExpr> {
    let k = match (call.args.len() > 1).then(|| integer_option(&call, 1)).transpose()? {
        Some(k @ 8..=65535) => Some(k as u16),
        Some(k) => {
            return Err(mismatch(
                call.name(),
                "TYPE_CHECK_FAILURE_WITH_HINT",
                format!("k must be from 8 to 65535, not {k}"),
            ));
        }
        None => None,
    };
    call.args.truncate(1);
    call.aggregated(Binary, &k)
}

/// A sketch of numbers, or of other sketches. Without a `k`, those decide it.
#[derive(Deserialize)]
#[serde(bound = "")]
struct Kll<T>(Option<u16>, PhantomData<T>);

/// A number or a sketch.
struct Input<'a, T>(Result<T, &'a [u8]>);

impl<'a, T: Number> Row<'a> for Input<'a, T> {
    fn reader(arrays: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let read = if arrays[0].data_type().is_numeric() {
            Ok(<T as Row>::reader(arrays))
        } else {
            Err(<&[u8]>::reader(arrays))
        };
        move |row| Self(read.as_ref().map(|number| number(row)).map_err(|sketch| sketch(row)))
    }
}

impl<T: Number> Kll<T> {
    fn started<'a>(&self, state: &'a mut Option<KllSketch<T::Item>>, k: u16) -> Result<&'a mut KllSketch<T::Item>> {
        match state {
            Some(sketch) => Ok(sketch),
            None => Ok(state.insert(KllSketch::new(self.0.unwrap_or(k)).map_err(SqlError::other)?)),
        }
    }
}

impl<T: Number> Sketch for Kll<T> {
    type Value<'a> = Input<'a, T>;
    type State = Option<KllSketch<T::Item>>;
    type Output = Vec<u8>;

    fn empty(&self) -> Result<Self::State> {
        Ok(None)
    }

    fn add(&self, state: &mut Self::State, Input(input): Input<T>) -> Result<()> {
        match input.map(T::item) {
            Ok(Some(item)) => self.started(state, DEFAULT_K)?.update(item),
            Ok(None) => {}
            Err(bytes) => {
                let other = read::<T>(bytes)?;
                self.started(state, other.k())?.merge(&other);
            }
        }
        Ok(())
    }

    fn merge(&self, state: &mut Self::State, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() { Ok(()) } else { self.add(state, Input(Err(bytes))) }
    }

    fn write(&self, state: Self::State, out: &mut Vec<u8>) -> Result<()> {
        out.extend(state.map(|sketch| sketch.serialize()).unwrap_or_default());
        Ok(())
    }

    fn finish(&self, state: &mut Self::State, _: &Binding) -> Result<Option<Vec<u8>>> {
        Ok(Some(self.started(&mut state.clone(), DEFAULT_K)?.serialize()))
    }

    fn heap_bytes(&self, state: &Self::State) -> usize {
        state.as_ref().map_or(0, KllSketch::estimated_size)
    }
}

fn merge<T: Number>(args: &Args) -> Result<ArrayRef> {
    args.try_map(|(left, right): (&[u8], &[u8])| {
        let mut sketch = read::<T>(left)?;
        sketch.merge(&read::<T>(right)?);
        Ok(Some(sketch.serialize()))
    })
}

/// Resolves a call that looks up one constant of the type `key`, or an array of them.
fn lookup(mut call: Call, key: SparkType, value: SparkType) -> Result<TypedExpr> {
    call.constant(1)?;
    let (key, result) = match call.arg_type(1) {
        // Spark casts no array that may hold NULL. In one that needs no cast, it reads NULL as 0.
        Array(element) if **element == key || (element.is_numeric() && call.args[1].details.part(0).not_null) => {
            (Array(key.into()), Array(value.into()))
        }
        _ => call.conform(1, NUMERIC).map(|()| (key, value))?,
    };
    call.map_arg(1, |call, it| cast(it, &key, call.conf))?;
    let details = array_without_nulls(&call).derived(call.has_no_null());
    Ok(call.returning(result)?.with(details))
}

fn look_up<T: Number, K: Native, V: Native>(
    args: &Args,
    find: impl Fn(&KllSketch<T::Item>, K) -> Result<Option<V>>,
) -> Result<ArrayRef> {
    let find = |sketch: &_, key| find(sketch, key)?.ok_or_else(|| invalid("KLL"));
    let Array(value) = &args.result else {
        return args.try_map(|(bytes, key): (&[u8], K)| find(&read::<T>(bytes)?, key).map(Some));
    };
    let (sketches, lists) = (args.nullable::<&[u8]>(0), Lists::of(&args.arrays[1]));
    let keys = natives::<K>(&lists.elements);
    let row = |row| {
        let Some((bytes, range)) = sketches(row).zip(lists.get(row)) else { return Ok(None) };
        let sketch = read::<T>(bytes)?;
        keys[range].iter().map(|key| find(&sketch, *key)).collect::<Result<_>>().map(Some)
    };
    let (shape, values) = flattened((0..args.rows).map(row).collect::<Result<Vec<_>>>()?.into_iter());
    shape.arrays(primitive_array(values, None, value.to_arrow()))
}

fn quantiles<T: Number>(args: &Args) -> Result<ArrayRef> {
    look_up::<T, f64, T>(args, |sketch, rank| match sketch.quantile(rank, SearchCriteria::Inclusive) {
        Err(_) if !sketch.is_empty() => {
            Err(SqlError::new("KLL_SKETCH_INVALID_QUANTILE_RANGE", "A rank must be from 0 to 1."))
        }
        found => Ok(found.ok().flatten().map(T::of)),
    })
}

fn ranks<T: Number>(args: &Args) -> Result<ArrayRef> {
    look_up::<T, T, f64>(args, |sketch, value| match value.item() {
        Some(item) => Ok(sketch.rank(&item, SearchCriteria::Inclusive)),
        None => Ok((!sketch.is_empty()).then_some(0.0)),
    })
}

/// The Java library's description of a sketch, part of which only the bytes tell.
fn summary<T: Number>(bytes: &[u8]) -> Result<String> {
    let sketch = read::<T>(bytes)?;
    let (bytes, retained) = (sketch.serialize(), sketch.num_retained());
    let (levels, free) = match bytes.get(20..24).filter(|_| sketch.total_weight() > 1) {
        Some(&[a, b, c, d]) => (usize::from(bytes[18]), u32::from_le_bytes([a, b, c, d]) as usize),
        _ => (1, usize::from(sketch.k()) - retained),
    };
    let item = |item: Option<&T::Item>| {
        let mut text = if item.is_none() { "NaN".to_owned() } else { String::new() };
        item.into_iter().for_each(|item| T::of(*item).write(&mut text));
        text
    };
    let lines = [
        ("K", sketch.k().to_string()),
        ("Dynamic min K", sketch.min_k().to_string()),
        ("M", bytes[6].to_string()),
        ("N", sketch.total_weight().to_string()),
        ("Epsilon", format!("{:.3}%", 100.0 * sketch.normalized_rank_error())),
        ("Epsilon PMF", format!("{:.3}%", 100.0 * sketch.normalized_pmf_error())),
        ("Empty", sketch.is_empty().to_string()),
        ("Estimation Mode", sketch.is_estimation_mode().to_string()),
        ("Levels", levels.to_string()),
        ("Level 0 Sorted", (bytes[3] & 2 != 0).to_string()),
        ("Capacity Items", (retained + free).to_string()),
        ("Retained Items", retained.to_string()),
        ("Free Space", free.to_string()),
        ("ReadOnly", false.to_string()),
        ("Updatable Storage Bytes", (24 + 4 * levels + (2 + retained + free) * size_of::<T>()).to_string()),
        ("Compact Storage Bytes", bytes.len().to_string()),
        ("Min Item", item(sketch.min_item())),
        ("Max Item", item(sketch.max_item())),
    ];
    let mut text = format!("\n### KllKll{}Sketch Summary:\n", T::PLURAL);
    lines.iter().try_for_each(|(name, value)| writeln!(text, "   {name:23}: {value}")).map_err(SqlError::other)?;
    Ok(text + "### End sketch summary\n")
}
