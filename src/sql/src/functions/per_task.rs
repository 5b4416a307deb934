//! Functions whose values depend on the task, and on how many rows it has given them so far.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Float64Array, Int32Array, Int64Array};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::{ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::TypedExpr;
use super::function::Function;
use super::signature::BIGINT;
use crate::error::{Result, SqlError};
use crate::execution::Task;
use crate::types::SparkType;

/// How the names of these functions start.
pub(crate) const PREFIX: &str = "task:";

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::scalar(&["rand", "random"], &[BIGINT], |call| {
            let seed = if call.args.is_empty() { ScalarValue::from(fastrand::i64(..)) } else { call.constant(0)? };
            Ok(Kind::Random(if let ScalarValue::Int64(Some(seed)) = seed { seed } else { 0 }).call())
        })
        .optional(1)
        .never_null()
        .note("With a seed, Spark's numbers, if the rows are in the same partitions."),
        Function::scalar(&["spark_partition_id"], &[], |_| Ok(Kind::Partition.call()))
            .named("SPARK_PARTITION_ID")
            .never_null(),
        Function::scalar(&["monotonically_increasing_id"], &[], |_| Ok(Kind::RowId.call())).never_null(),
    ]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Kind {
    Random(i64),
    Partition,
    RowId,
}

impl Kind {
    fn data_type(self) -> SparkType {
        match self {
            Self::Random(_) => SparkType::Double,
            Self::Partition => SparkType::Integer,
            Self::RowId => SparkType::Long,
        }
    }

    fn udf(self, task: Task) -> ScalarUDF {
        let (name, signature) = (format!("{PREFIX}{self:?}"), Signature::nullary(Volatility::Volatile));
        PerTask { kind: self, name, signature, task, state: Mutex::default() }.into()
    }

    fn call(self) -> TypedExpr {
        TypedExpr::new(self.udf(Task::default()).call(Vec::new()), self.data_type())
    }
}

/// Each attempt at a task decodes its own, and so starts afresh.
#[derive(Debug)]
pub(crate) struct PerTask {
    kind: Kind,
    name: String,
    signature: Signature,
    task: Task,
    /// The generator's state, or the next id.
    state: Mutex<Option<u64>>,
}

impl PartialEq for PerTask {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

impl Eq for PerTask {}

impl Hash for PerTask {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind.hash(state);
    }
}

impl PerTask {
    pub(crate) fn encode(&self, out: &mut Vec<u8>) -> Result<()> {
        postcard::to_io(&self.kind, out).map(drop).map_err(SqlError::other)
    }

    pub(crate) fn decode(bytes: &[u8], task: Task) -> Result<ScalarUDF> {
        Ok(postcard::from_bytes::<Kind>(bytes).map_err(SqlError::other)?.udf(task))
    }
}

impl ScalarUDFImpl for PerTask {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> DataFusionResult<DataType> {
        Ok(self.kind.data_type().to_arrow())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> DataFusionResult<ColumnarValue> {
        let (partition, rows, mut state) = (self.task.context()?.partition_id(), call.number_rows, self.state.lock());
        let values: ArrayRef = match self.kind {
            Kind::Partition => Arc::new(Int32Array::from_value(partition as i32, rows)),
            Kind::RowId => {
                let next = state.get_or_insert((partition as u64) << 33);
                let first = std::mem::replace(next, *next + rows as u64) as i64;
                Arc::new(Int64Array::from_iter_values(first..first + rows as i64))
            }
            Kind::Random(seed) => {
                let state = state.get_or_insert_with(|| spread(seed.wrapping_add(partition as i64)));
                let mut bits = |count: u32| {
                    *state ^= *state << 21;
                    *state ^= *state >> 35;
                    *state ^= *state << 4;
                    *state & ((1 << count) - 1)
                };
                let next = |_| ((bits(26) << 27) + bits(27)) as f64 / (1_u64 << 53) as f64;
                Arc::new(Float64Array::from_iter_values((0..rows).map(next)))
            }
        };
        Ok(ColumnarValue::Array(values))
    }
}

/// The first state of Spark's xorshift generator: two Murmur3 hashes of the seed's bytes, highest first.
fn spread(seed: i64) -> u64 {
    let hash = |start: u32| {
        let words = [(seed >> 32) as u32, seed as u32].map(u32::swap_bytes);
        let mix = |hash: u32, word: u32| {
            let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
            (hash ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
        };
        let mut hash = words.into_iter().fold(start, mix) ^ 8;
        hash = (hash ^ (hash >> 16)).wrapping_mul(0x85eb_ca6b);
        hash = (hash ^ (hash >> 13)).wrapping_mul(0xc2b2_ae35);
        hash ^ (hash >> 16)
    };
    let low = hash(0x3c07_4a61);
    (u64::from(hash(low)) << 32) | u64::from(low)
}
