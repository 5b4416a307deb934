//! A call over a window, as DataFusion plans it and as it travels to executors.

use std::sync::Arc;

use datafusion::arrow::datatypes::{Field, FieldRef};
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::expr::WindowFunction;
use datafusion::logical_expr::function::{PartitionEvaluatorArgs, WindowUDFFieldArgs};
use datafusion::logical_expr::{Expr, PartitionEvaluator, Signature, SortExpr, Volatility, WindowUDF, WindowUDFImpl};
use serde::{Deserialize, Serialize};

use super::Evaluator;
use crate::error::{Result, SqlError};
use crate::functions::aggregate::Aggregation;

/// Where a frame starts or ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Edge {
    /// Where the partition does.
    Unbounded,
    /// At the row that is this far ahead.
    Rows(isize),
    /// Where the rows with the same sort keys do.
    Peers,
    /// Where the one sort key passes the row's value of one of [`Over::bounds`].
    Bound,
}

/// A window.
#[derive(Clone, Debug)]
pub struct Over {
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<SortExpr>,
    pub edges: [Edge; 2],
    /// One for each [`Edge::Bound`], of the sort key's type.
    pub bounds: Vec<Expr>,
}

impl Over {
    pub(in crate::functions) fn apply(self, call: Arc<Aggregation>, args: Vec<Expr>) -> Expr {
        let mut function = WindowFunction::new(WindowCall::udwf(call, self.edges), [args, self.bounds].concat());
        (function.params.partition_by, function.params.order_by) = (self.partition_by, self.order_by);
        function.into()
    }
}

/// A function and its frame, whose bounds follow the arguments. DataFusion sees a frame of the whole partition.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct WindowCall {
    name: String,
    signature: Signature,
    pub(in crate::functions) call: Arc<Aggregation>,
    pub edges: [Edge; 2],
}

impl WindowCall {
    fn udwf(call: Arc<Aggregation>, edges: [Edge; 2]) -> Arc<WindowUDF> {
        let signature = match call.types.len() + edges.iter().filter(|edge| **edge == Edge::Bound).count() {
            0 => Signature::nullary(Volatility::Immutable),
            count => Signature::any(count, Volatility::Immutable),
        };
        Arc::new(WindowUDF::new_from_impl(Self { name: format!("{}{edges:?}", call.name()), signature, call, edges }))
    }

    pub fn of(udwf: &WindowUDF) -> Result<&Self> {
        udwf.inner()
            .downcast_ref()
            .ok_or_else(|| SqlError::other(format!("{} is not our window function", udwf.name())))
    }

    pub fn evaluator(&self) -> Result<Box<dyn Evaluator>> {
        match self.call.function.evaluator {
            Some(build) => build(&self.call),
            None => Ok(self.call.aggregator()?.for_frames()),
        }
    }
}

impl WindowUDFImpl for WindowCall {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn field(&self, args: WindowUDFFieldArgs) -> DataFusionResult<FieldRef> {
        Ok(Arc::new(Field::new(args.name(), self.call.result.to_arrow(), true)))
    }

    fn partition_evaluator(&self, _: PartitionEvaluatorArgs) -> DataFusionResult<Box<dyn PartitionEvaluator>> {
        Ok(Box::new(Unused))
    }
}

/// DataFusion asks for an evaluator while it plans. Only our own operator runs the call.
#[derive(Debug)]
struct Unused;

impl PartitionEvaluator for Unused {}

/// Appends what [`decode_udwf`] needs to make `udwf` again.
pub fn encode_udwf(udwf: &WindowUDF, out: &mut Vec<u8>) -> DataFusionResult<()> {
    let window = WindowCall::of(udwf)?;
    postcard::to_io(&window.edges, &mut *out).map_err(SqlError::other)?;
    Ok(window.call.encode(out)?)
}

/// The inverse of [`encode_udwf`].
pub fn decode_udwf(name: &str, bytes: &[u8]) -> DataFusionResult<Arc<WindowUDF>> {
    let (edges, rest) = postcard::take_from_bytes(bytes).map_err(SqlError::other)?;
    Ok(WindowCall::udwf(Aggregation::decode(name, rest)?, edges))
}
