//! `approx_top_k`, and its steps.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, Int32Array, Int64Array, StructArray, new_null_array};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use serde::{Deserialize, Serialize};

use super::frequent_items::{FrequentItems, Item, column};
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::aggregate::percentile::flattened;
use crate::functions::aggregate::sketch::{Sketch, sketching};
use crate::functions::args::{Args, Output, Row};
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::signature::{ANY, INT, mismatch, unexpected_type};
use crate::functions::table::lookup;
use crate::functions::udf::Binding;
use crate::types::SparkType::{self, Binary, Boolean, Integer, Long};
use crate::types::{Details, StructField, arrow_fields};

const MAX_TRACKED: i32 = 1_000_000;

pub(super) fn functions() -> Vec<Function> {
    let (k, tracked) = (TypedExpr::int(5), TypedExpr::int(10_000));
    let of_state = |_: &Call| Details::new(true).with_parts([true, true, false, true].map(Details::new));
    let of_top =
        |_: &Call| Details::new(true).with_parts([Details::new(true).with_parts([false, true].map(Details::new))]);
    vec![
        Function::aggregate(&["approx_top_k"], &[ANY, INT, INT], |mut call| {
            check_k(positive(&call, 1)?, positive(&call, 2)?)?;
            let (k, conf) = (call.args.remove(1), call.conf);
            let state = accumulate(Call { function: lookup("approx_top_k_accumulate")?, ..call }, true)?;
            Call::of("approx_top_k_estimate", [state, k], conf)?.resolve()
        })
        .defaults([k.clone(), tracked.clone()])
        .nulls_by(of_top),
        Function::aggregate(&["approx_top_k_accumulate"], &[ANY, INT], |call| accumulate(call, false))
            .defaults([tracked])
            .aggregator(sketching::<Top>)
            .nulls_by(of_state),
        Function::aggregate(&["approx_top_k_combine"], &[ANY, INT], |mut call| {
            let is_given = call.args[1].constant()? != Some((-1).into());
            let (item, tracked) = (item_of_state(&call)?, is_given.then(|| max_tracked(&call)).transpose()?);
            let top = Top { item, tracked, keeps_slots: false };
            call.args.truncate(1);
            call.aggregated(state_type(&top.item), &top)
        })
        .defaults([TypedExpr::int(-1)])
        .aggregator(sketching::<Top>)
        .nulls_by(of_state),
        Function::scalar(&["approx_top_k_estimate"], &[ANY, INT], |call| {
            let entry = struct_of([("item", item_of_state(&call)?), ("count", Long)]);
            positive(&call, 1)?;
            call.returning(SparkType::Array(entry.into()))
        })
        .defaults([k])
        .kernel(estimate)
        .can_fail()
        .nulls_by(of_top),
    ]
}

fn accumulate(call: Call, keeps_slots: bool) -> Result<TypedExpr> {
    let top = Top { item: item_type(&call, call.arg_type(0))?, tracked: Some(max_tracked(&call)?), keeps_slots };
    // A NULL counts too.
    let boxed = call.call("struct", [call.args[0].clone()])?;
    call.with_args([boxed]).aggregated(state_type(&top.item), &top)
}

fn struct_of<const N: usize>(fields: [(&str, SparkType); N]) -> SparkType {
    SparkType::Struct(fields.map(|(name, data_type)| StructField { name: name.into(), data_type }).into())
}

fn state_type(item: &SparkType) -> SparkType {
    struct_of([
        ("sketch", Binary),
        ("maxItemsTracked", Integer),
        ("itemDataType", item.clone()),
        ("itemDataTypeDDL", SparkType::String),
    ])
}

fn unfit(call: &Call, problem: &str) -> SqlError {
    mismatch(call.name(), "TYPE_CHECK_FAILURE_WITH_HINT", problem)
}

fn item_type(call: &Call, item: &SparkType) -> Result<SparkType> {
    let is_taken = item.is_numeric() || item.is_datetime() || matches!(item, Boolean | SparkType::String);
    is_taken.then(|| item.clone()).ok_or_else(|| unfit(call, &format!("it cannot count values of type {}", item.sql())))
}

fn item_of_state(call: &Call) -> Result<SparkType> {
    let SparkType::Struct(fields) = call.arg_type(0) else {
        return Err(unexpected_type(call.name(), 0, "struct", call.arg_type(0)));
    };
    match fields.iter().map(|field| &field.data_type).collect::<Vec<_>>()[..] {
        [Binary, Integer, item, SparkType::String] => item_type(call, item),
        _ => Err(unfit(call, "the first argument must come from `approx_top_k_accumulate`")),
    }
}

fn positive(call: &Call, index: usize) -> Result<i32> {
    let message = format!("Argument {} of `{}` must be a positive number.", index + 1, call.name());
    match call.args[index].constant()? {
        Some(ScalarValue::Int32(Some(value @ 1..))) => Ok(value),
        Some(ScalarValue::Int32(Some(_))) => Err(SqlError::new("APPROX_TOP_K_NON_POSITIVE_ARG", message)),
        Some(_) => Err(SqlError::new("APPROX_TOP_K_NULL_ARG", message)),
        None => Err(unfit(call, &format!("argument {} must be a constant", index + 1))),
    }
}

fn max_tracked(call: &Call) -> Result<i32> {
    let message = format!("At most {MAX_TRACKED} items can be tracked.");
    Some(positive(call, 1)?)
        .filter(|tracked| *tracked <= MAX_TRACKED)
        .ok_or_else(|| SqlError::new("APPROX_TOP_K_MAX_ITEMS_TRACKED_EXCEEDS_LIMIT", message))
}

fn check_k(k: i32, tracked: i32) -> Result<()> {
    let message = || format!("The top {k} items cannot be told when only {tracked} are tracked.");
    (k <= tracked).then_some(()).ok_or_else(|| SqlError::new("APPROX_TOP_K_MAX_ITEMS_TRACKED_LESS_THAN_K", message()))
}

/// A value to count, or a sketch with the number of items that it tracks.
enum Input<'a> {
    Item(Option<Item<'a>>),
    Sketch((&'a [u8], i32)),
}

impl<'a> Row<'a> for Input<'a> {
    fn reader(arrays: &'a [ArrayRef]) -> impl Fn(usize) -> Self {
        let fields = arrays[0].as_struct().columns();
        let read =
            if fields.len() == 1 { Ok(<Option<Item>>::reader(arrays)) } else { Err(<(&[u8], i32)>::reader(fields)) };
        move |row| read.as_ref().map_or_else(|sketch| Self::Sketch(sketch(row)), |item| Self::Item(item(row)))
    }
}

#[derive(Serialize, Deserialize)]
struct Top {
    item: SparkType,
    /// Without this, the sketches that are combined must agree on it.
    tracked: Option<i32>,
    /// Spark's `approx_top_k` never writes its last sketch. Reading one may move items, and reorder equal counts.
    keeps_slots: bool,
}

impl Sketch for Top {
    type Value<'a> = Input<'a>;
    type State = (FrequentItems, Option<i32>);
    type Output = State;
    const SHOWS_MERGE: bool = true;

    fn empty(&self) -> Result<Self::State> {
        Ok((FrequentItems::new(self.tracked.unwrap_or(MAX_TRACKED)), self.tracked))
    }

    fn add(&self, (sketch, tracked): &mut Self::State, input: Input) -> Result<()> {
        match input {
            Input::Item(Some(item)) => sketch.add(item, 1, &self.item),
            Input::Item(None) => sketch.nulls += 1,
            Input::Sketch((_, theirs)) if self.tracked.is_none() && *tracked.get_or_insert(theirs) != theirs => {
                let message = "The sketches track different numbers of items. Say how many the result should.";
                return Err(SqlError::new("APPROX_TOP_K_SKETCH_SIZE_NOT_MATCH", message));
            }
            Input::Sketch((bytes, _)) => sketch.merge(&FrequentItems::read(bytes, &self.item)?, &self.item),
        }
        Ok(())
    }

    fn merge(&self, state: &mut Self::State, bytes: &[u8]) -> Result<()> {
        let Some((tracked, bytes)) = bytes.split_first_chunk() else { return Ok(()) };
        self.add(state, Input::Sketch((bytes, i32::from_le_bytes(*tracked))))
    }

    fn write(&self, (sketch, tracked): Self::State, out: &mut Vec<u8>) -> Result<()> {
        if let Some(tracked) = tracked {
            out.extend(tracked.to_le_bytes());
            sketch.write(&self.item, false, out);
        }
        Ok(())
    }

    fn finish(&self, (sketch, tracked): &mut Self::State, _: &Binding) -> Result<Option<State>> {
        let mut bytes = Vec::new();
        sketch.write(&self.item, self.keeps_slots, &mut bytes);
        Ok(Some(State(bytes, tracked.ok_or_else(|| SqlError::other("There is no sketch to combine."))?)))
    }

    fn heap_bytes(&self, (sketch, _): &Self::State) -> usize {
        sketch.heap_bytes()
    }
}

/// A sketch, and how many items it tracks.
struct State(Vec<u8>, i32);

impl Output for State {
    fn collect(rows: usize, data_type: DataType, f: impl FnMut(usize) -> Result<Option<Self>>) -> Result<ArrayRef> {
        let DataType::Struct(fields) = data_type else { unreachable!("a state is a struct") };
        let states: Vec<_> = (0..rows).map(f).filter_map(Result::transpose).collect::<Result<_>>()?;
        let definition = match SparkType::from_arrow(fields[2].data_type())? {
            SparkType::String => "item string not null".to_owned(),
            other => format!("item {} NOT NULL", other.sql()),
        };
        let columns = vec![
            <&[u8]>::collect(rows, DataType::BinaryView, |row| Ok(Some(&states[row].0)))?,
            Arc::new(Int32Array::from_iter_values(states.iter().map(|state| state.1))),
            new_null_array(fields[2].data_type(), rows),
            <&str>::collect(rows, DataType::Utf8View, |_| Ok(Some(&definition)))?,
        ];
        Ok(Arc::new(StructArray::try_new(fields, columns, None)?))
    }
}

fn estimate(args: &Args) -> Result<ArrayRef> {
    let SparkType::Array(entry) = &args.result else { unreachable!("the top items are an array") };
    let SparkType::Struct(fields) = &**entry else { unreachable!("an entry is a struct") };
    let (item, nulls) = (&fields[0].data_type, args.nulls());
    let (states, ks) = (<(&[u8], i32)>::reader(args.arrays[0].as_struct().columns()), <i32>::reader(&args.arrays[1..]));
    let top = |row| {
        let ((bytes, tracked), k) = (states(row), ks(row));
        check_k(k, tracked)?;
        Ok(FrequentItems::read(bytes, item)?.top(k as usize))
    };
    let tops = (0..args.rows).map(|row| nulls.as_ref().is_none_or(|it| it.is_valid(row)).then(|| top(row)).transpose());
    let (shape, entries) = flattened(tops.collect::<Result<Vec<_>>>()?.into_iter());
    let items = column(&entries.iter().map(|(item, _)| item.as_ref()).collect::<Vec<_>>(), item)?;
    let counts = Arc::new(Int64Array::from_iter_values(entries.iter().map(|(_, count)| *count)));
    shape.arrays(Arc::new(StructArray::try_new(arrow_fields(fields), vec![items, counts], None)?))
}
