//! Functions whose values depend on the task, and on how many rows it has given them so far.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Float64Array, Int32Array, Int64Array, StringViewBuilder};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::{
    ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, TypeSignature, Volatility,
};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::call::Call;
use super::function::Function;
use super::nested::shuffled;
use super::poisson::Poisson;
use super::random::{Twister, XorShift};
use super::signature::{ANY, ARRAY, INT, NUMERIC, Param, Takes};
use super::string::build::Buffer;
use super::{TypedExpr, cast};
use crate::error::{Result, SqlError};
use crate::execution::Task;
use crate::types::{Details, SparkType};

/// How the names of these functions start.
pub(crate) const PREFIX: &str = "task:";

const SEED: Param = &[Takes::Int, Takes::Bigint];

pub(super) fn functions() -> Vec<Function> {
    let random = |names, params, resolver| {
        let note = "With a seed, Spark's values, if the rows are in the same partitions.";
        Function::scalar(names, params, resolver).optional(1).note(note)
    };
    vec![
        random(&["rand", "random"], &[SEED], |call| Ok(Kind::Uniform(sole_seed(&call)?).call()))
            .exact()
            .named("rand")
            .never_null(),
        random(&["randn"], &[SEED], |call| Ok(Kind::Normal(sole_seed(&call)?).call())).exact().never_null(),
        random(&["uniform"], &[NUMERIC, NUMERIC, SEED], uniform).exact(),
        random(&["randstr"], &[INT, SEED], |call| match call.constant(0)? {
            ScalarValue::Int32(Some(length @ 0..)) => Ok(Kind::Text(seed(&call, 1)?, length as usize).call()),
            ScalarValue::Int32(None) => Ok(TypedExpr::string("")),
            length => Err(SqlError::new("INVALID_PARAMETER_VALUE.LENGTH", format!("The length {length} is negative."))),
        })
        .never_null(),
        random(&["uuid"], &[ANY], |call| Ok(Kind::Uuid(literal_seed(&call, 0)?).call())).written("uuid()").never_null(),
        random(&["shuffle"], &[ARRAY, ANY], |mut call| {
            let shuffle = Kind::Shuffle(literal_seed(&call, 1)?).udf(Task::default());
            let TypedExpr { expr, data_type, details, .. } = call.args.swap_remove(0);
            Ok(TypedExpr::new(shuffle.call(vec![expr]), data_type).with(details))
        })
        .written("shuffle({})"),
        Function::scalar(&["spark_partition_id"], &[], |_| Ok(Kind::Partition.call()))
            .named("SPARK_PARTITION_ID")
            .never_null(),
        Function::scalar(&["monotonically_increasing_id"], &[], |_| Ok(Kind::RowId.call())).never_null(),
    ]
}

/// The constant at `index`, or any seed if the call has none.
fn seed(call: &Call, index: usize) -> Result<i64> {
    Ok(match (index < call.args.len()).then(|| call.constant(index)).transpose()? {
        Some(ScalarValue::Int32(Some(seed))) => seed.into(),
        Some(ScalarValue::Int64(Some(seed))) => seed,
        Some(_) => 0,
        None => fastrand::i64(..),
    })
}

fn literal_seed(call: &Call, index: usize) -> Result<i64> {
    match call.args.get(index) {
        Some(arg) if arg.is_literal && matches!(arg.data_type, SparkType::Integer | SparkType::Long) => {
            seed(call, index)
        }
        Some(arg) if arg.data_type != SparkType::Null => {
            let message = format!("The seed of `{}` must be an integer literal.", call.name());
            Err(SqlError::new("INVALID_PARAMETER_VALUE.LONG", message))
        }
        _ => Ok(fastrand::i64(..)),
    }
}

fn sole_seed(call: &Call) -> Result<i64> {
    match call.args.first().map(TypedExpr::constant).transpose()? {
        Some(None) => Err(SqlError::new("SEED_EXPRESSION_IS_UNFOLDABLE", "The seed must be a constant.")),
        _ => seed(call, 0),
    }
}

fn uniform(mut call: Call) -> Result<TypedExpr> {
    use SparkType::{Decimal, Double, Float};
    let result = match (call.arg_type(0), call.arg_type(1)) {
        (Double, _) | (_, Double) => Double,
        (Float, _) | (_, Float) => Float,
        (Decimal(p1, s1), Decimal(p2, s2)) if p1 - s1 >= p2 - s2 && s1 >= s2 => Decimal(*p1, *s1),
        (_, decimal @ Decimal(..)) | (decimal @ Decimal(..), _) => decimal.clone(),
        (low, high) => if low.as_decimal() < high.as_decimal() { high } else { low }.clone(),
    };
    (0..2).try_for_each(|index| call.constant(index).and_then(|_| call.coerce(index, &Double)))?;
    let fraction = Kind::Uniform(seed(&call, 2)?).call().with(Details::new(true));
    let width = call.call("-", [call.args[1].clone(), call.args[0].clone()])?;
    cast(call.call("+", [call.args[0].clone(), call.call("*", [width, fraction])?])?, &result, call.conf)
}

/// How many times a sample with replacement takes the row.
pub(crate) fn poisson(mean: f64, seed: i64) -> TypedExpr {
    Kind::Poisson { mean_bits: mean.to_bits(), seed }.call()
}

/// Those that are random have a seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Kind {
    Uniform(i64),
    Normal(i64),
    /// With a length.
    Text(i64, usize),
    Uuid(i64),
    /// It takes an array, and has its type.
    Shuffle(i64),
    Poisson {
        mean_bits: u64,
        seed: i64,
    },
    Partition,
    RowId,
}

impl Kind {
    fn data_type(self) -> SparkType {
        match self {
            Self::Uniform(_) | Self::Normal(_) => SparkType::Double,
            Self::Text(..) | Self::Uuid(_) => SparkType::String,
            Self::Partition | Self::Poisson { .. } => SparkType::Integer,
            Self::RowId => SparkType::Long,
            Self::Shuffle(_) => SparkType::Null,
        }
    }

    fn udf(self, task: Task) -> ScalarUDF {
        let signature = Signature::one_of(vec![TypeSignature::Nullary, TypeSignature::Any(1)], Volatility::Volatile);
        let name = format!("{PREFIX}{self:?}");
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
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    rows: i64,
    numbers: Option<XorShift>,
    twister: Option<Twister>,
    poisson: Option<Poisson>,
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

    fn return_type(&self, args: &[DataType]) -> DataFusionResult<DataType> {
        Ok(args.first().cloned().unwrap_or_else(|| self.kind.data_type().to_arrow()))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> DataFusionResult<ColumnarValue> {
        let (partition, rows, mut state) = (self.task.context()?.partition_id(), call.number_rows, self.state.lock());
        let State { rows: given, numbers, twister, poisson } = &mut *state;
        let own = |seed: i64| seed.wrapping_add(partition as i64);
        let values: ArrayRef = match self.kind {
            Kind::Partition => Arc::new(Int32Array::from_value(partition as i32, rows)),
            Kind::Poisson { mean_bits, seed } => {
                let poisson = poisson.get_or_insert_with(|| Poisson::new(f64::from_bits(mean_bits), seed, partition));
                Arc::new(Int32Array::from_iter_values((0..rows).map(|_| poisson.draw())))
            }
            Kind::RowId => {
                let first = ((partition as i64) << 33) + std::mem::replace(given, *given + rows as i64);
                Arc::new(Int64Array::from_iter_values(first..first + rows as i64))
            }
            Kind::Uniform(seed) | Kind::Normal(seed) => {
                let numbers = numbers.get_or_insert_with(|| XorShift::new(own(seed)));
                let next = |_| if self.kind == Kind::Normal(seed) { numbers.normal() } else { numbers.uniform() };
                Arc::new(Float64Array::from_iter_values((0..rows).map(next)))
            }
            Kind::Text(seed, length) => {
                let numbers = numbers.get_or_insert_with(|| XorShift::new(own(seed)));
                String::build(rows, |_, out| {
                    out.extend((0..length).map(|_| numbers.alphanumeric()));
                    Ok(Some(()))
                })?
            }
            Kind::Shuffle(seed) => {
                let twister = twister.get_or_insert_with(|| Twister::new(own(seed)));
                shuffled(&call.args[0].to_array(rows)?, |bound| twister.below(bound))?
            }
            Kind::Uuid(seed) => {
                let (uuids, mut text) = (twister.get_or_insert_with(|| Twister::new(own(seed))), [0; 36]);
                let mut texts = StringViewBuilder::with_capacity(rows);
                (0..rows).for_each(|_| texts.append_value(uuids.uuid().hyphenated().encode_lower(&mut text)));
                Arc::new(texts.finish())
            }
        };
        Ok(ColumnarValue::Array(values))
    }
}
