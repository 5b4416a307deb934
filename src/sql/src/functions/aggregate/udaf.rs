//! An aggregate function bound to its types and constants, as DataFusion calls it and as it travels to executors.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, BooleanArray, new_empty_array};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::ScalarValue;
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::utils::AggregateOrderSensitivity;
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, EmitTo, GroupsAccumulator, Signature, Volatility,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::gather::distinct;
use crate::error::{Result, SqlError};
use crate::functions::udf::Binding;
use crate::functions::window::Evaluator;

/// All that an aggregate or a window function knows besides its input.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Aggregation {
    binding: Binding,
    /// What the call's constant arguments say. They are then no longer among its arguments.
    options: Vec<u8>,
}

impl Deref for Aggregation {
    type Target = Binding;

    fn deref(&self) -> &Binding {
        &self.binding
    }
}

impl Aggregation {
    pub fn new(binding: Binding, options: &impl Serialize) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { binding, options: postcard::to_stdvec(options).map_err(SqlError::other)? }))
    }

    /// What `udaf` was made from, if it is one of ours.
    pub fn of(udaf: &AggregateUDF) -> Option<&Self> {
        udaf.inner().downcast_ref::<Udaf>().map(|udaf| &*udaf.call)
    }

    /// If so, any text among them is ASCII too.
    pub fn has_ascii_options(&self) -> bool {
        self.options.is_ascii()
    }

    pub fn options<T: DeserializeOwned>(&self) -> Result<T> {
        postcard::from_bytes(&self.options).map_err(SqlError::other)
    }

    /// A name that holds whatever may differ between two calls on the same arguments.
    pub fn name(&self) -> String {
        self.options.iter().fold(self.binding.name(), |name, byte| name + &format!("{byte:02x}"))
    }

    pub fn aggregator(self: &Arc<Self>) -> Result<Box<dyn Aggregator>> {
        let missing = || SqlError::other(format!("{} is not an aggregate function", self.name()));
        self.function.aggregator.ok_or_else(missing)?(self)
    }

    pub fn into_udaf(self: Arc<Self>) -> Arc<AggregateUDF> {
        let signature = Signature::any(self.types.len(), Volatility::Immutable);
        Arc::new(AggregateUDF::new_from_impl(Udaf { name: self.name(), signature, call: self }))
    }

    pub fn encode(&self, out: &mut Vec<u8>) -> Result<()> {
        postcard::to_io(&self.options, &mut *out).map_err(SqlError::other)?;
        self.binding.encode(out)
    }

    pub fn decode(name: &str, bytes: &[u8]) -> Result<Arc<Self>> {
        let (options, rest) = postcard::take_from_bytes(bytes).map_err(SqlError::other)?;
        Ok(Arc::new(Self { binding: Binding::decode(name, rest)?, options }))
    }
}

/// The ways to run one aggregate: a [`super::fold::Fold`], a [`super::sketch::Sketch`] or a [`super::gather::Gather`].
pub trait Aggregator: Send + Sync {
    /// The columns in which a partial result is shuffled.
    fn state_types(&self) -> Vec<DataType>;
    fn for_groups(&self) -> Box<dyn GroupsAccumulator>;
    fn for_frames(&self) -> Box<dyn Evaluator>;

    /// For a query with no grouping keys.
    fn for_all_rows(&self) -> Box<dyn Accumulator> {
        Box::new(OneGroup { groups: self.for_groups().into(), zeros: Vec::new() })
    }
}

/// Makes the aggregator for a call.
pub type Builder = fn(&Arc<Aggregation>) -> Result<Box<dyn Aggregator>>;

/// The rows that pass `filter` and in which none of `columns` is NULL, unless that is all of them.
pub fn wanted_rows(columns: &[ArrayRef], filter: Option<&BooleanArray>) -> Option<NullBuffer> {
    let passes = filter.and_then(|filter| NullBuffer::union(Some(&filter.values().clone().into()), filter.nulls()));
    let wanted = columns.iter().fold(passes, |all, it| NullBuffer::union(all.as_ref(), it.logical_nulls().as_ref()));
    wanted.filter(|wanted| wanted.null_count() > 0)
}

struct OneGroup {
    groups: parking_lot::Mutex<Box<dyn GroupsAccumulator>>,
    zeros: Vec<usize>,
}

impl fmt::Debug for OneGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("OneGroup")
    }
}

impl Accumulator for OneGroup {
    fn update_batch(&mut self, values: &[ArrayRef]) -> DataFusionResult<()> {
        self.zeros.resize(values[0].len(), 0);
        self.groups.get_mut().update_batch(values, &self.zeros, None, 1)
    }

    fn merge_batch(&mut self, columns: &[ArrayRef]) -> DataFusionResult<()> {
        self.zeros.resize(columns[0].len(), 0);
        self.groups.get_mut().merge_batch(columns, &self.zeros, 1)
    }

    fn evaluate(&mut self) -> DataFusionResult<ScalarValue> {
        ScalarValue::try_from_array(&self.groups.get_mut().evaluate(EmitTo::All)?, 0)
    }

    fn state(&mut self) -> DataFusionResult<Vec<ScalarValue>> {
        self.groups.get_mut().state(EmitTo::All)?.iter().map(|column| ScalarValue::try_from_array(column, 0)).collect()
    }

    fn size(&self) -> usize {
        self.groups.lock().size()
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Udaf {
    name: String,
    signature: Signature,
    call: Arc<Aggregation>,
}

impl Udaf {
    fn aggregator(&self, is_distinct: bool) -> Result<Box<dyn Aggregator>> {
        if is_distinct { distinct(&self.call) } else { self.call.aggregator() }
    }

    fn for_all_rows(&self, is_distinct: bool) -> DataFusionResult<Box<dyn Accumulator>> {
        // The one group must be there even if no row comes.
        let mut accumulator = self.aggregator(is_distinct)?.for_all_rows();
        let empty = self.call.types.iter().map(|it| new_empty_array(&it.to_arrow()));
        accumulator.update_batch(&empty.collect::<Vec<_>>())?;
        Ok(accumulator)
    }
}

impl AggregateUDFImpl for Udaf {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> DataFusionResult<DataType> {
        Ok(self.call.result.to_arrow())
    }

    fn accumulator(&self, args: AccumulatorArgs) -> DataFusionResult<Box<dyn Accumulator>> {
        self.for_all_rows(args.is_distinct)
    }

    fn state_fields(&self, args: StateFieldsArgs) -> DataFusionResult<Vec<FieldRef>> {
        let field = |(index, data_type)| Arc::new(Field::new(format!("{}[{index}]", args.name), data_type, true));
        Ok(self.aggregator(args.is_distinct)?.state_types().into_iter().enumerate().map(field).collect())
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs) -> bool {
        true
    }

    fn groups_accumulator_supported_for_types(&self, _: &[DataType], _: bool) -> Option<bool> {
        Some(true)
    }

    fn create_groups_accumulator(&self, args: AccumulatorArgs) -> DataFusionResult<Box<dyn GroupsAccumulator>> {
        Ok(self.aggregator(args.is_distinct)?.for_groups())
    }

    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        AggregateOrderSensitivity::Insensitive
    }

    fn default_value(&self, _: &DataType) -> DataFusionResult<ScalarValue> {
        self.for_all_rows(false)?.evaluate()
    }
}

/// The name under which `udaf` is declared, by us or by DataFusion.
pub fn aggregate_name(udaf: &AggregateUDF) -> &str {
    Aggregation::of(udaf).map_or(udaf.name(), |call| call.function.names[0])
}

/// Appends what [`decode_udaf`] needs to make `udaf` again, or nothing if it is one of DataFusion's.
pub fn encode_udaf(udaf: &AggregateUDF, out: &mut Vec<u8>) -> DataFusionResult<()> {
    Ok(udaf.inner().downcast_ref::<Udaf>().map_or(Ok(()), |udaf| udaf.call.encode(out))?)
}

/// The inverse of [`encode_udaf`].
pub fn decode_udaf(name: &str, bytes: &[u8]) -> DataFusionResult<Arc<AggregateUDF>> {
    Ok(Aggregation::decode(name, bytes)?.into_udaf())
}
