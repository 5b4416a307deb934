//! An expression with its Spark type.

use datafusion::arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{ColumnarValue, Expr, Volatility};
use datafusion::physical_expr::create_physical_expr;

use crate::error::Result;
use crate::types::{Details, SparkType};

/// A DataFusion expression whose Arrow type is exactly `data_type.to_arrow()`.
#[derive(Clone, Debug)]
pub struct TypedExpr {
    pub expr: Expr,
    pub data_type: SparkType,
    /// What a schema would say of it. Two expressions that differ only in this are equal.
    pub details: Details,
    /// Whether the query has a literal here, and not an expression that was folded to one. Beside a decimal, a
    /// literal integer counts for its own digits only.
    pub(super) is_literal: bool,
}

impl PartialEq for TypedExpr {
    fn eq(&self, other: &Self) -> bool {
        (&self.expr, &self.data_type, self.is_literal) == (&other.expr, &other.data_type, other.is_literal)
    }
}

impl TypedExpr {
    /// An expression that is not a literal, such as a column.
    pub fn new(expr: Expr, data_type: SparkType) -> Self {
        Self { expr, data_type, details: Details::default(), is_literal: false }
    }

    #[must_use]
    pub fn with(self, details: Details) -> Self {
        Self { details, ..self }
    }

    /// A literal. `value` has the Arrow form of `data_type`.
    pub fn literal(value: ScalarValue, data_type: SparkType) -> Self {
        Self { details: Details::new(!value.is_null()), expr: Expr::Literal(value, None), data_type, is_literal: true }
    }

    /// The literal `NULL`.
    pub fn null() -> Self {
        Self::literal(ScalarValue::Null, SparkType::Null)
    }

    /// A `BOOLEAN` literal.
    pub fn boolean(value: bool) -> Self {
        Self::literal(value.into(), SparkType::Boolean)
    }

    /// An `INT` literal.
    pub fn int(value: i32) -> Self {
        Self::literal(value.into(), SparkType::Integer)
    }

    /// A `BIGINT` literal.
    pub fn long(value: i64) -> Self {
        Self::literal(value.into(), SparkType::Long)
    }

    /// A `STRING` literal.
    pub fn string(value: &str) -> Self {
        Self::literal(ScalarValue::Utf8View(Some(value.to_owned())), SparkType::String)
    }

    /// A `BINARY` literal.
    pub fn binary(value: Vec<u8>) -> Self {
        Self::literal(ScalarValue::BinaryView(Some(value)), SparkType::Binary)
    }

    /// A value that was computed while resolving.
    pub(super) fn folded(value: ScalarValue, data_type: SparkType) -> Self {
        Self { is_literal: false, ..Self::literal(value, data_type) }
    }

    /// The NULL of `data_type`.
    pub(super) fn null_of(data_type: SparkType) -> Result<Self> {
        Ok(Self::folded(ScalarValue::try_new_null(&data_type.to_arrow())?, data_type))
    }

    /// The value, if the expression is a literal or was folded to one.
    pub(super) fn value(&self) -> Option<&ScalarValue> {
        self.expr.as_literal()
    }

    /// The value of an expression that depends on neither a row nor the time. Evaluating it may fail.
    pub fn constant(&self) -> Result<Option<ScalarValue>> {
        if let Some(value) = self.value() {
            return Ok(Some(value.clone()));
        }
        let varies = |expr: &Expr| match expr {
            Expr::ScalarFunction(call) => call.func.signature().volatility != Volatility::Immutable,
            Expr::Literal(..) | Expr::BinaryExpr(_) | Expr::Not(_) | Expr::IsNull(_) | Expr::IsNotNull(_) => false,
            Expr::Case(_) | Expr::Cast(_) | Expr::InList(_) | Expr::Like(_) => false,
            _ => true,
        };
        if self.expr.exists(|expr| Ok(varies(expr)))? {
            return Ok(None);
        }
        let (props, context) = (ExecutionProps::new(), PhysicalPlanningContext::default());
        let physical = create_physical_expr(&self.expr, &DFSchema::empty(), &props, &context)?;
        let physical = physical.transform_up(|part| Ok(Transformed::yes(super::recovering(part))))?.data;
        Ok(Some(match physical.evaluate(&one_row()?)? {
            ColumnarValue::Scalar(value) => value,
            ColumnarValue::Array(array) => ScalarValue::try_from_array(&array, 0)?,
        }))
    }
}

fn one_row() -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(1));
    Ok(RecordBatch::try_new_with_options(DFSchema::empty().inner().clone(), Vec::new(), &options)?)
}
