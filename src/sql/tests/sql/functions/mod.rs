//! Properties of the functions that hold for any input. What Spark answers to particular input is in `tests/cases`.

mod every_function;
mod formats;
mod kernels;
mod nested;
mod numbers;
mod queries;
mod strings;
mod text;

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::logical_expr::col;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::physical_expr::create_physical_expr;
use firesteel_sql::conf::SqlConf;
use firesteel_sql::error::Result;
use firesteel_sql::functions::{self, TypedExpr};
use firesteel_sql::types::SparkType;

fn conf(ansi: bool, zone: &str) -> SqlConf {
    SqlConf { ansi, time_zone: zone.parse().unwrap(), ..SqlConf::default() }
}

/// Columns, and the expressions that refer to them.
struct Input {
    batch: RecordBatch,
    columns: Vec<TypedExpr>,
}

impl Input {
    fn new(columns: impl IntoIterator<Item = (SparkType, ArrayRef)>) -> Self {
        let (types, arrays): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let name = |index| format!("c{index}");
        let named = arrays.into_iter().enumerate().map(|(index, array)| (name(index), array, true));
        Self {
            batch: RecordBatch::try_from_iter_with_nullable(named).unwrap(),
            columns: types.into_iter().enumerate().map(|(index, of)| TypedExpr::new(col(name(index)), of)).collect(),
        }
    }

    /// Evaluates `value`, and checks that it has the Arrow type that it was resolved to.
    fn evaluate(&self, value: &TypedExpr) -> Result<ArrayRef> {
        let schema = DFSchema::try_from(self.batch.schema())?;
        let physical = create_physical_expr(&value.expr, &schema, &ExecutionProps::new(), &Default::default())?;
        let array = physical.evaluate(&self.batch)?.into_array(self.batch.num_rows())?;
        assert_eq!(*array.data_type(), value.data_type.to_arrow(), "{}", value.expr);
        Ok(array)
    }

    /// Calls `name` with the columns as its arguments.
    fn call(&self, name: &str, conf: &SqlConf) -> Result<ArrayRef> {
        self.evaluate(&functions::call(name, self.columns.clone(), conf)?)
    }

    /// The value in a row and a column, as a constant.
    fn constant(&self, row: usize, column: usize) -> TypedExpr {
        let value = ScalarValue::try_from_array(self.batch.column(column), row).unwrap();
        TypedExpr::new(datafusion::logical_expr::lit(value), self.columns[column].data_type.clone())
    }
}

fn array(values: impl datafusion::arrow::array::Array + 'static) -> ArrayRef {
    Arc::new(values)
}

#[test]
fn the_manual_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/functions.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, functions::manual()).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap() == functions::manual();
    assert!(is_current, "docs/functions.md is stale: run this test with UPDATE_DOCS=1");
}
