//! Resolves calls: from a name and typed arguments to a typed expression.

use std::sync::Arc;

use datafusion::arrow::compute::SortOptions;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::{AggregateUDF, Expr};

use super::function::{Function, Kind, Nulls, Resolution};
use super::signature::{Param, conform, mismatch};
use super::table::{lookup, lookup_internal};
use super::udf::{Binding, Mode};
use super::{Over, TypedExpr, coerce, try_cast};
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::types::{Details, SparkType, common_type};

/// What may accompany the arguments of an aggregate or a window function.
#[derive(Clone, Debug, Default)]
pub struct Modifiers {
    pub distinct: bool,
    /// The condition of `FILTER (WHERE ...)`.
    pub filter: Option<Expr>,
    pub ignore_nulls: bool,
    pub within_group: Vec<(TypedExpr, SortOptions)>,
}

/// Resolves a call of the scalar function or the operator `name`.
pub fn call(name: &str, args: Vec<TypedExpr>, conf: &SqlConf) -> Result<TypedExpr> {
    aggregate(name, args, Modifiers::default(), conf)
}

/// Resolves a call of the aggregate function `name`. The result holds an `Expr::AggregateFunction`, perhaps wrapped.
pub fn aggregate(name: &str, args: Vec<TypedExpr>, modifiers: Modifiers, conf: &SqlConf) -> Result<TypedExpr> {
    let function = lookup(name)?;
    if function.kind() == Kind::Window {
        let message = format!("Window function `{name}` requires an OVER clause.");
        return Err(SqlError::new("WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", message));
    }
    Call { modifiers, ..Call::new(function, args, conf) }.resolve()
}

/// Resolves a call of a window or an aggregate function over a window. The result holds an `Expr::WindowFunction`,
/// perhaps wrapped.
pub fn window(name: &str, args: Vec<TypedExpr>, modifiers: Modifiers, over: Over, conf: &SqlConf) -> Result<TypedExpr> {
    let function = lookup(name)?;
    if matches!(function.kind(), Kind::Scalar | Kind::Generator) || name.starts_with("grouping") {
        let message = format!("The function `{name}` is not supported within a window function.");
        return Err(SqlError::new("UNSUPPORTED_EXPR_FOR_WINDOW", message));
    } else if modifiers.distinct {
        return Err(SqlError::new(
            "DISTINCT_WINDOW_FUNCTION_UNSUPPORTED",
            "Distinct window functions are not supported.",
        ));
    } else if modifiers.filter.is_some() {
        return Err(SqlError::new("_LEGACY_ERROR_TEMP_1030", "An aggregate over a window cannot have a FILTER."));
    } else if function.kind() == Kind::Window && over.order_by.is_empty() {
        let message = format!("Window function `{name}` requires the window to be ordered. Add an ORDER BY clause.");
        return Err(SqlError::new("_LEGACY_ERROR_TEMP_1037", message));
    }
    Call { modifiers, over: Some(over), ..Call::new(function, args, conf) }.resolve()
}

/// A call that is being resolved.
pub(super) struct Call<'a> {
    pub function: &'static Function,
    pub args: Vec<TypedExpr>,
    pub conf: &'a SqlConf,
    pub mode: Mode,
    pub modifiers: Modifiers,
    pub over: Option<Over>,
}

impl<'a> Call<'a> {
    fn new(function: &'static Function, args: Vec<TypedExpr>, conf: &'a SqlConf) -> Self {
        let mode = if conf.ansi { Mode::Ansi } else { Mode::Legacy };
        Self { function, args, conf, mode, modifiers: Modifiers::default(), over: None }
    }

    /// A call of `name`, which may be an internal function.
    pub fn of(name: &str, args: impl Into<Vec<TypedExpr>>, conf: &'a SqlConf) -> Result<Self> {
        Ok(Self::new(lookup_internal(name)?, args.into(), conf))
    }

    pub fn resolve(mut self) -> Result<TypedExpr> {
        self.args = self.function.signature.apply(self.name(), std::mem::take(&mut self.args), self.conf)?;
        let function = self.function;
        let TypedExpr { expr, data_type, details, .. } = match &function.resolution {
            Resolution::Returns(result) => self.returning(result.clone()),
            Resolution::With(resolver) => resolver(self),
        }?;
        let not_null = match function.nulls {
            Nulls::Always => false,
            Nulls::Never => true,
            Nulls::IfAny | Nulls::By(_) => details.not_null,
        };
        Ok(TypedExpr::new(expr, data_type).with(details.derived(not_null)))
    }

    /// Whether no argument may be NULL.
    pub fn has_no_null(&self) -> bool {
        self.args.iter().all(|arg| arg.details.not_null)
    }

    /// Of a `result` that has the parts of those arguments that are of its type.
    pub fn like_args(&self, result: &SparkType, not_null: bool) -> Details {
        let alike = self.args.iter().filter(|arg| arg.data_type == *result).map(|arg| arg.details.clone());
        alike.reduce(|all, next| all.or(&next)).unwrap_or_default().derived(not_null)
    }

    pub fn details(&self, result: &SparkType) -> Details {
        match self.function.nulls {
            Nulls::IfAny => self.like_args(result, self.has_no_null() && self.mode != Mode::Try),
            Nulls::Always => self.like_args(result, false),
            Nulls::Never => self.like_args(result, true),
            Nulls::By(rule) => rule(self),
        }
    }

    /// Resolves this as a call of `name`.
    pub fn forward(self, name: &str) -> Result<TypedExpr> {
        Self { function: lookup_internal(name)?, ..self }.resolve()
    }

    /// Resolves a call of the scalar function `name`, in the same mode.
    pub fn call(&self, name: &str, args: impl Into<Vec<TypedExpr>>) -> Result<TypedExpr> {
        Self { mode: self.mode, ..Self::of(name, args, self.conf)? }.resolve()
    }

    /// The same call, giving NULL in place of an error.
    pub fn trying(self) -> Self {
        Self { mode: Mode::Try, ..self }
    }

    pub fn with_args(self, args: impl Into<Vec<TypedExpr>>) -> Self {
        Self { args: args.into(), ..self }
    }

    pub fn name(&self) -> &'static str {
        self.function.names[0]
    }

    pub fn arg_type(&self, index: usize) -> &SparkType {
        &self.args[index].data_type
    }

    /// Takes the arguments, of which the signature says that there are `N`.
    pub fn take<const N: usize>(&mut self) -> Result<[TypedExpr; N]> {
        let count = self.args.len();
        std::mem::take(&mut self.args).try_into().map_err(|_| self.function.signature.wrong_count(self.name(), count))
    }

    /// Casts the argument at `index` to `target`. In a `try_` function, the cast is tried too.
    pub fn coerce(&mut self, index: usize, target: &SparkType) -> Result<()> {
        let cast = if self.mode == Mode::Try && *self.arg_type(index) == SparkType::String { try_cast } else { coerce };
        self.map_arg(index, |call, arg| cast(arg, target, call.conf))
    }

    /// Casts the argument at `index` to what `param` takes.
    pub fn conform(&mut self, index: usize, param: Param) -> Result<()> {
        self.map_arg(index, |call, arg| conform(call.name(), index, arg, param, call.conf))
    }

    pub fn map_arg(&mut self, index: usize, map: impl FnOnce(&Self, TypedExpr) -> Result<TypedExpr>) -> Result<()> {
        let arg = std::mem::replace(&mut self.args[index], TypedExpr::null());
        self.args[index] = map(self, arg)?;
        Ok(())
    }

    /// Casts all arguments to their common type, and gives it.
    pub fn unify(&mut self) -> Result<SparkType> {
        let (args, common) = unify(self.name(), std::mem::take(&mut self.args), self.conf)?;
        self.args = args;
        Ok(common)
    }

    /// The value of the argument at `index`, which must be a constant.
    pub fn constant(&self, index: usize) -> Result<ScalarValue> {
        let problem = || format!("argument {} must be a constant", index + 1);
        self.args[index].constant()?.ok_or_else(|| mismatch(self.name(), "NON_FOLDABLE_INPUT", problem()))
    }

    /// Fails unless values of `data_type` can be compared.
    pub fn require_order(&self, data_type: &SparkType) -> Result<()> {
        require_order(self.name(), data_type)
    }

    pub fn binding(&self, result: SparkType) -> Binding {
        let types = self.args.iter().map(|arg| arg.data_type.clone()).collect();
        Binding {
            function: self.function,
            types,
            result,
            mode: self.mode,
            zone: self.conf.time_zone,
            map_keys: self.conf.map_keys,
        }
    }

    pub fn take_exprs(&mut self) -> Vec<Expr> {
        std::mem::take(&mut self.args).into_iter().map(|arg| arg.expr).collect()
    }

    /// Applies the function's own kernel or aggregator to the arguments. A scalar call on constants is folded.
    pub fn returning(self, result: SparkType) -> Result<TypedExpr> {
        let details = self.details(&result);
        Ok(self.applied(result)?.with(details))
    }

    fn applied(mut self, result: SparkType) -> Result<TypedExpr> {
        if self.function.aggregator.is_some() {
            return self.aggregated(result, &());
        }
        let binding = self.binding(result.clone());
        if self.function.is_strict && self.args.iter().any(|arg| arg.value().is_some_and(ScalarValue::is_null)) {
            return TypedExpr::null_of(result);
        }
        // A call that fails is left for run time, because a condition may keep it from being reached.
        let constants: Option<Vec<_>> = self.args.iter().map(|arg| arg.value().cloned().map(Into::into)).collect();
        if let Some(Ok(value)) = constants.map(|constants| binding.evaluate_constants(&constants)) {
            return Ok(TypedExpr::folded(value, result));
        }
        Ok(TypedExpr::new(binding.into_udf().call(self.take_exprs()), result))
    }

    /// As [`Self::returning`], with the type of the first argument.
    pub fn returning_same(self) -> Result<TypedExpr> {
        let result = self.arg_type(0).clone();
        self.returning(result)
    }

    /// Applies `udaf` to the arguments of a call that has no window.
    pub fn aggregating(mut self, udaf: Arc<AggregateUDF>, result: SparkType) -> TypedExpr {
        let (details, args) = (self.details(&result), self.take_exprs());
        let Modifiers { distinct, filter, .. } = self.modifiers;
        let function = AggregateFunction::new_udf(udaf, args, distinct, filter.map(Box::new), Vec::new(), None);
        TypedExpr::new(Expr::AggregateFunction(function), result).with(details)
    }
}

/// Casts `values`, which are arguments of `function`, to their common type.
pub(super) fn unify(function: &str, values: Vec<TypedExpr>, conf: &SqlConf) -> Result<(Vec<TypedExpr>, SparkType)> {
    let mut types: Vec<_> = values.iter().map(|value| value.data_type.clone()).collect();
    types.dedup();
    let common = common_type(&types, conf).ok_or_else(|| different_types(function, &types))?;
    Ok((values.into_iter().map(|value| coerce(value, &common, conf)).collect::<Result<_>>()?, common))
}

pub(super) fn different_types(function: &str, types: &[SparkType]) -> SqlError {
    let names: Vec<_> = types.iter().map(SparkType::sql).collect();
    mismatch(function, "DATA_DIFF_TYPES", format!("the inputs must have one type, but have {}", names.join(", ")))
}

pub(super) fn require_order(function: &str, data_type: &SparkType) -> Result<()> {
    let problem = || format!("values of type {} have no order", data_type.sql());
    data_type.is_orderable().then_some(()).ok_or_else(|| mismatch(function, "INVALID_ORDERING_TYPE", problem()))
}
