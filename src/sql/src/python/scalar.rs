//! A Python function in an expression. Each batch is one call of a worker.

use std::hash::{Hash, Hasher};

use datafusion::arrow::array::new_empty_array;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::tree_node::TreeNode;
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, TypeSignature, Volatility,
};

use super::Definition;
use super::pool::{Instance, Worker};
use super::process::{Reply, out_of_turn};
use crate::error::{Result, SqlError};
use crate::execution::Task;
use crate::types::convert;

/// How the names of these functions start.
pub(crate) const PREFIX: &str = "python:";

/// Whether `expr` calls a Python function.
pub(crate) fn is_called_in(expr: &Expr) -> bool {
    let is_call = |expr: &Expr| Ok(matches!(expr, Expr::ScalarFunction(call) if call.name().starts_with(PREFIX)));
    expr.exists(is_call).unwrap_or(true)
}

#[derive(Debug)]
pub(crate) struct PythonUdf {
    name: String,
    signature: Signature,
    instance: Instance,
    task: Task,
}

impl PartialEq for PythonUdf {
    fn eq(&self, other: &Self) -> bool {
        self.instance.definition == other.instance.definition
    }
}

impl Eq for PythonUdf {}

impl Hash for PythonUdf {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl PythonUdf {
    pub(crate) fn call(definition: Definition, args: Vec<Expr>) -> Expr {
        // As in Spark, it is called for each row even if its arguments are constant.
        let is_pure = definition.function.is_deterministic && args.iter().any(Expr::any_column_refs);
        Self::udf(definition, is_pure, Task::default()).call(args)
    }

    fn udf(definition: Definition, is_pure: bool, task: Task) -> ScalarUDF {
        // DataFusion takes calls that print alike to be the same, and every lambda has one name.
        let mut digest = std::hash::DefaultHasher::new();
        definition.hash(&mut digest);
        let name = format!("{PREFIX}{}<{:x}>", definition.function.name, digest.finish());
        let volatility = if is_pure { Volatility::Immutable } else { Volatility::Volatile };
        let signature = Signature::one_of(vec![TypeSignature::Nullary, TypeSignature::VariadicAny], volatility);
        Self { name, signature, instance: Instance::new(definition), task }.into()
    }

    pub(crate) fn definition(&self) -> &Definition {
        &self.instance.definition
    }

    pub(crate) fn encode(&self, out: &mut Vec<u8>) -> Result<()> {
        let is_pure = self.signature.volatility == Volatility::Immutable;
        postcard::to_io(&(&self.instance.definition, is_pure), out).map(drop).map_err(SqlError::other)
    }

    pub(crate) fn decode(bytes: &[u8], task: Task) -> Result<ScalarUDF> {
        let (definition, is_pure) = postcard::from_bytes(bytes).map_err(SqlError::other)?;
        Ok(Self::udf(definition, is_pure, task))
    }
}

impl ScalarUDFImpl for PythonUdf {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> DataFusionResult<DataType> {
        Ok(self.instance.definition.outputs[0].data_type.to_arrow())
    }

    /// It fails on the driver, where the optimizer then leaves the call for the tasks.
    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> DataFusionResult<ColumnarValue> {
        let (task, rows) = (self.task.context()?, call.number_rows);
        if rows == 0 {
            return Ok(ColumnarValue::Array(new_empty_array(call.return_type())));
        }
        let columns = call.args.iter().map(|arg| arg.to_array(rows)).collect::<DataFusionResult<Vec<_>>>()?;
        let mut worker = Worker::start(&self.instance, task.conf(), Some(task))?;
        worker.process.send_rows(&columns, rows)?;
        let Reply::Rows(result) = worker.process.receive(Some(task))? else { return Err(out_of_turn().into()) };
        worker.release();
        Ok(ColumnarValue::Array(convert(result.column(0), call.return_type())?))
    }
}
