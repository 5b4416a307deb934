//! Recovers from errors that Spark does not raise, because it evaluates a row at a time.
//!
//! Spark skips the other arguments of a strict call once one is NULL, so `a + CAST(s AS INT)` raises no error in a row
//! whose `a` is NULL. And `try_add` of dates or intervals catches whatever its operands raise. Here such a call runs on
//! whole batches like any other, and is taken apart only after it has failed. The calls are wrapped just before they
//! run, so nothing is hidden from planning.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use datafusion::arrow::array::{ArrayRef, BooleanArray, RecordBatch, new_null_array};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::compute::concat;
use datafusion::arrow::datatypes::{FieldRef, Schema};
use datafusion::common::tree_node::TreeNode;
use datafusion::error::Result;
use datafusion::logical_expr::{ColumnarValue, Operator, ScalarUDF};
use datafusion::physical_expr::expressions::{BinaryExpr, Column, InListExpr, LikeExpr, Literal};
use datafusion::physical_expr::{PhysicalExpr, PhysicalExprRef, ScalarFunctionExpr};

use super::udf::{self, binding_of};
use crate::error::SqlError;

/// The function that gives its argument, or NULL in the rows where that fails.
pub(super) const TRY_EVAL: &str = "try_eval";

/// Which of a call's errors do not count.
#[derive(Clone, Copy, Debug)]
enum Rule {
    /// Those of an argument after a NULL.
    LeftFirst,
    /// Those of a dividend whose divisor is NULL.
    RightFirst,
    /// Those of the list of an `IN` whose value is NULL.
    ValueFirst,
    /// All.
    Catch,
}

impl Rule {
    fn of(call: &PhysicalExprRef) -> Option<Self> {
        use Operator::{Eq, Gt, GtEq, Lt, LtEq, NotEq};
        if let Some(function) = call.downcast_ref::<ScalarFunctionExpr>() {
            let function = binding_of(function.fun())?.function;
            match function.names[0] {
                TRY_EVAL => Some(Self::Catch),
                "/" | "%" | "div" | "pmod" => Some(Self::RightFirst),
                _ => function.is_strict.then_some(Self::LeftFirst),
            }
        } else if let Some(binary) = call.downcast_ref::<BinaryExpr>() {
            matches!(binary.op(), Eq | NotEq | Lt | LtEq | Gt | GtEq).then_some(Self::LeftFirst)
        } else if call.is::<InListExpr>() {
            Some(Self::ValueFirst)
        } else {
            call.is::<LikeExpr>().then_some(Self::LeftFirst)
        }
    }

    /// The places of `count` arguments, in the order in which Spark evaluates them.
    fn order(self, count: usize) -> impl Iterator<Item = usize> {
        (0..count).map(move |at| if matches!(self, Self::RightFirst) { count - 1 - at } else { at })
    }
}

/// `call`, made to raise only the errors that Spark would. Its arguments have been through here already.
pub(crate) fn recovering(call: PhysicalExprRef) -> PhysicalExprRef {
    let Some(rule) = Rule::of(&call) else { return call };
    let args = call.children();
    if !matches!(rule, Rule::Catch) && !rule.order(args.len()).skip(1).any(|at| fails_by_row(args[at])) {
        return call;
    }
    // Random numbers and Python functions must not be evaluated twice.
    let is_stepwise = AtomicBool::new(calls(&call, |function| !udf::is_pure_kernel(function)));
    Arc::new(Recovering { call, rule, is_stepwise })
}

fn calls(expr: &PhysicalExprRef, test: fn(&ScalarUDF) -> bool) -> bool {
    let is_found = |part: &PhysicalExprRef| {
        let part = part.downcast_ref::<Recovering>().map_or(part, |wrapper| &wrapper.call);
        Ok(part.downcast_ref::<ScalarFunctionExpr>().is_some_and(|call| test(call.fun())))
    };
    expr.exists(is_found).unwrap_or(true)
}

/// A constant that fails is an error beside a NULL too, because Spark folds it first.
fn fails_by_row(arg: &PhysicalExprRef) -> bool {
    calls(arg, udf::can_fail) && arg.exists(|part| Ok(part.is::<Column>())).unwrap_or(true)
}

#[derive(Debug)]
struct Recovering {
    call: PhysicalExprRef,
    rule: Rule,
    /// It stays set after the first failure. Otherwise each level of nested calls would double the attempts.
    is_stepwise: AtomicBool,
}

impl Recovering {
    /// Evaluates one argument after the other, each only in the rows that reach it, and then the call on their values.
    fn stepwise(&self, batch: &RecordBatch) -> Result<ColumnarValue> {
        let mut args: Vec<_> = self.call.children().into_iter().cloned().collect();
        let (mut reached, mut columns) = (None::<NullBuffer>, Vec::new());
        for at in self.rule.order(args.len()) {
            let value = match &reached {
                Some(rows) if fails_by_row(&args[at]) => {
                    args[at].evaluate_selection(batch, &BooleanArray::from(rows.inner().clone()))?
                }
                _ => args[at].evaluate(batch)?,
            };
            let column = value.into_array(batch.num_rows())?;
            if at == 0 || !matches!(self.rule, Rule::ValueFirst) {
                reached = NullBuffer::union(reached.as_ref(), column.logical_nulls().as_ref());
            }
            // Kernels prepare a constant only once.
            if !args[at].is::<Literal>() {
                args[at] = Arc::new(Column::new("", columns.len()));
                columns.push(("", column, true));
            }
        }
        Arc::clone(&self.call).with_new_children(args)?.evaluate(&RecordBatch::try_from_iter_with_nullable(columns)?)
    }

    /// Halves `batch` until the rows that fail are alone.
    fn caught(&self, batch: &RecordBatch) -> Result<ArrayRef> {
        let (rows, half) = (batch.num_rows(), batch.num_rows() / 2);
        match self.call.evaluate(batch) {
            Ok(value) => value.into_array(rows),
            Err(error) if matches!(SqlError::find(&error), None | Some(SqlError::Unsupported(_))) => Err(error),
            Err(_) if half == 0 => Ok(new_null_array(&self.call.data_type(batch.schema_ref())?, rows)),
            Err(_) => {
                Ok(concat(&[&self.caught(&batch.slice(0, half))?, &self.caught(&batch.slice(half, rows - half))?])?)
            }
        }
    }
}

impl PhysicalExpr for Recovering {
    fn evaluate(&self, batch: &RecordBatch) -> Result<ColumnarValue> {
        if matches!(self.rule, Rule::Catch) {
            return self.caught(batch).map(ColumnarValue::Array);
        } else if !self.is_stepwise.load(Relaxed)
            && let Ok(value) = self.call.evaluate(batch)
        {
            return Ok(value);
        }
        self.is_stepwise.store(true, Relaxed);
        self.stepwise(batch)
    }

    fn return_field(&self, schema: &Schema) -> Result<FieldRef> {
        self.call.return_field(schema)
    }

    fn children(&self) -> Vec<&PhysicalExprRef> {
        self.call.children()
    }

    fn with_new_children(self: Arc<Self>, children: Vec<PhysicalExprRef>) -> Result<PhysicalExprRef> {
        Arc::clone(&self.call).with_new_children(children).map(recovering)
    }

    fn is_volatile_node(&self) -> bool {
        self.call.is_volatile_node()
    }

    fn fmt_sql(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.call.fmt_sql(f)
    }
}

impl fmt::Display for Recovering {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.call, f)
    }
}

impl PartialEq for Recovering {
    fn eq(&self, other: &Self) -> bool {
        *self.call == *other.call
    }
}

impl Eq for Recovering {}

impl Hash for Recovering {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.call.hash(state);
    }
}
