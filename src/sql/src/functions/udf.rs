//! A function bound to its types, as DataFusion calls it and as it travels to executors.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};

use super::args::Args;
use super::function::Function;
use super::table::lookup_internal;
use crate::conf::MapKeyDedupPolicy;
use crate::error::{Result, SqlError};
use crate::types::{SparkType, TimeZone};

/// What a kernel does with input that has no right answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Mode {
    /// It raises an error.
    Ansi,
    /// Integers wrap around, and most other failures give NULL.
    Legacy,
    /// It gives NULL, as `try_cast` and `try_add` do.
    Try,
}

/// All that a kernel knows besides its input.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    pub function: &'static Function,
    pub types: Vec<SparkType>,
    pub result: SparkType,
    pub mode: Mode,
    pub zone: TimeZone,
    pub map_keys: MapKeyDedupPolicy,
}

impl Binding {
    /// The outcome of a failure that is an error in ANSI mode and NULL otherwise.
    #[cold]
    pub fn fail<T>(&self, error: impl FnOnce() -> SqlError) -> Result<Option<T>> {
        if self.mode == Mode::Ansi { Err(error()) } else { Ok(None) }
    }

    /// The outcome of a failure that is an error without ANSI mode too.
    #[cold]
    pub fn fail_always<T>(&self, error: impl FnOnce() -> SqlError) -> Result<Option<T>> {
        if self.mode == Mode::Try { Ok(None) } else { Err(error()) }
    }

    /// `value`, or else [`Self::fail`].
    #[inline]
    pub fn or_fail<T>(&self, value: Option<T>, error: impl FnOnce() -> SqlError) -> Result<Option<T>> {
        if value.is_some() { Ok(value) } else { self.fail(error) }
    }

    /// `value`, or else [`Self::fail_always`].
    #[inline]
    pub fn or_fail_always<T>(&self, value: Option<T>, error: impl FnOnce() -> SqlError) -> Result<Option<T>> {
        if value.is_some() { Ok(value) } else { self.fail_always(error) }
    }

    pub fn evaluate_constants(&self, constants: &[ColumnarValue]) -> Result<ScalarValue> {
        Ok(ScalarValue::try_from_array(&Args::run(self, constants, 1)?, 0)?)
    }

    pub fn into_udf(self) -> Arc<ScalarUDF> {
        Arc::new(ScalarUDF::new_from_impl(Udf::new(self)))
    }

    /// DataFusion takes expressions that print alike to be the same, and has rules for its own `sum` and the like.
    /// So the name holds whatever may differ between two calls on the same arguments.
    pub fn name(&self) -> String {
        format!("{}{}<{}>", if self.mode == Mode::Try { "try_" } else { "" }, self.function.names[0], self.result)
    }

    pub(super) fn encode(&self, out: &mut Vec<u8>) -> Result<()> {
        let parts = (self.function.names[0], &self.types, &self.result, self.mode, self.zone, self.map_keys);
        postcard::to_io(&parts, out).map(drop).map_err(SqlError::other)
    }

    pub(super) fn decode(name: &str, bytes: &[u8]) -> Result<Self> {
        let (function, types, result, mode, zone, map_keys) = postcard::from_bytes(bytes)
            .map_err(|error| SqlError::other(format!("cannot decode the function {name}: {error}")))?;
        Ok(Self { function: lookup_internal(function)?, types, result, mode, zone, map_keys })
    }
}

// Each function is declared once, so its first name identifies it.
impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.names[0] == other.names[0]
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.names[0].hash(state);
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.names[0])
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Udf {
    name: String,
    signature: Signature,
    binding: Arc<Binding>,
}

impl Udf {
    fn new(binding: Binding) -> Self {
        let name = binding.name();
        let signature = match binding.types.len() {
            0 => Signature::nullary(Volatility::Immutable),
            count => Signature::any(count, Volatility::Immutable),
        };
        Self { name, signature, binding: Arc::new(binding) }
    }
}

impl ScalarUDFImpl for Udf {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> DataFusionResult<DataType> {
        Ok(self.binding.result.to_arrow())
    }

    fn is_strict(&self) -> bool {
        self.binding.function.is_strict
    }

    /// Keeps DataFusion from computing a shared part of the argument outside the call that catches its errors.
    fn short_circuits(&self) -> bool {
        self.binding.function.names[0] == super::recovery::TRY_EVAL
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> DataFusionResult<ColumnarValue> {
        Ok(if call.number_rows == 0 {
            // Constant arguments must not raise an error when there is no row.
            ColumnarValue::Array(datafusion::arrow::array::new_empty_array(call.return_type()))
        } else if call.args.iter().all(|arg| matches!(arg, ColumnarValue::Scalar(_))) {
            ColumnarValue::Scalar(self.binding.evaluate_constants(&call.args)?)
        } else {
            ColumnarValue::Array(Args::run(&self.binding, &call.args, call.number_rows)?)
        })
    }
}

/// Whether `udf` is one of ours, and depends on nothing but its arguments.
pub(crate) fn is_pure_kernel(udf: &ScalarUDF) -> bool {
    udf.inner().downcast_ref::<Udf>().is_some() && udf.signature().volatility == Volatility::Immutable
}

/// The name under which `udf` is declared, if it is one of ours.
pub(crate) fn name_of(udf: &ScalarUDF) -> Option<&'static str> {
    binding_of(udf).map(|binding| binding.function.names[0])
}

/// What `udf` was made from, if it is one of ours.
pub(super) fn binding_of(udf: &ScalarUDF) -> Option<&Binding> {
    udf.inner().downcast_ref::<Udf>().map(|udf| &*udf.binding)
}

/// `expr`, in which our functions give NULL in place of the errors of ANSI mode, wherever that makes all of it NULL.
pub(super) fn without_errors(expr: Expr) -> Result<Expr> {
    let tried = expr.transform_down(|expr| match expr {
        Expr::ScalarFunction(call) if call.func.inner().is_strict() => {
            Ok(match binding_of(&call.func).filter(|it| it.function.can_fail && it.mode == Mode::Ansi) {
                Some(binding) => {
                    Transformed::yes(Binding { mode: Mode::Try, ..binding.clone() }.into_udf().call(call.args))
                }
                None => Transformed::no(Expr::ScalarFunction(call)),
            })
        }
        Expr::Cast(_) => Ok(Transformed::no(expr)),
        _ => Ok(Transformed::new(expr, false, TreeNodeRecursion::Jump)),
    })?;
    Ok(tried.data)
}

/// Whether `udf` is one of ours that may raise an error.
pub(super) fn can_fail(udf: &ScalarUDF) -> bool {
    binding_of(udf).is_some_and(|binding| binding.function.can_fail && binding.mode != Mode::Try)
        || udf.inner().downcast_ref::<super::Closure>().is_some_and(|closure| closure.can_fail)
}

/// Whether `udf` is one of ours that gives a value for any row.
pub(crate) fn never_fails(udf: &ScalarUDF) -> bool {
    is_pure_kernel(udf) && !can_fail(udf)
}

/// Appends what [`decode_udf`] needs to make `udf` again, or nothing if it is one of DataFusion's.
pub fn encode_udf(udf: &ScalarUDF, out: &mut Vec<u8>) -> DataFusionResult<()> {
    Ok(udf.inner().downcast_ref::<Udf>().map_or(Ok(()), |udf| udf.binding.encode(out))?)
}

/// The inverse of [`encode_udf`].
pub fn decode_udf(name: &str, bytes: &[u8]) -> DataFusionResult<Arc<ScalarUDF>> {
    Ok(Binding::decode(name, bytes)?.into_udf())
}
