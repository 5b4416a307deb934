//! `input_file_name()`. It is no function of its row, so each call is replaced by a hidden column of the scan below it.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::tree_node::TreeNodeRecursion::{Continue, Stop};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, ScalarValue, internal_err};
use datafusion::datasource::source_as_provider;
use datafusion::error::Result;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{
    ColumnarValue, Expr, LogicalPlan, Projection, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Union,
    Volatility, lit,
};

use super::FileTable;
use super::metadata::FILE_NAME;
use crate::error::SqlError;

#[derive(Debug, PartialEq, Eq, Hash)]
struct Marker(Signature);

impl ScalarUDFImpl for Marker {
    fn name(&self) -> &str {
        "input_file_name"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(DataType::Utf8View)
    }

    fn invoke_with_args(&self, _: ScalarFunctionArgs) -> Result<ColumnarValue> {
        internal_err!("input_file_name() was not bound to a scan")
    }
}

/// A call, for [`bind`] to replace.
pub(crate) fn call() -> Expr {
    ScalarUDF::new_from_impl(Marker(Signature::nullary(Volatility::Stable))).call(Vec::new())
}

fn is_call(expr: &Expr) -> bool {
    matches!(expr, Expr::ScalarFunction(call) if call.func.inner().is::<Marker>())
}

/// Replaces the calls in `plan`, which has no subqueries left and has not been optimized.
pub(crate) fn bind(plan: LogicalPlan) -> Result<LogicalPlan> {
    let mut calls = 0;
    let bound = plan.transform_up(|node| {
        let stop_at_call = |expr: &Expr| Ok(if is_call(expr) { Stop } else { Continue });
        if node.apply_expressions(|expr| expr.apply(stop_at_call))? == Continue {
            return Ok(Transformed::no(node));
        }
        calls += 1;
        let (name, columns) = (format!("{FILE_NAME}{calls}"), node.schema().columns());
        let (node, value) = if reads_files(&node)? {
            if node.inputs().len() > 1 {
                return Err(refusal());
            }
            let node = node.map_children(|input| with_file_name(input, &name).map(Transformed::yes))?.data;
            (node, Expr::Column(Column::new_unqualified(name)))
        } else {
            (node, no_file())
        };
        let names = NamePreserver::new(&node);
        let replace =
            |expr: Expr| Ok(if is_call(&expr) { Transformed::yes(value.clone()) } else { Transformed::no(expr) });
        let node = node.map_expressions(|expr| {
            let name = names.save(&expr);
            Ok(expr.transform_up(replace)?.update_data(|expr| name.restore(expr)))
        })?;
        Ok(Transformed::yes(project(node.data.recompute_schema()?, columns.into_iter().map(Expr::Column))?))
    });
    Ok(bound?.data)
}

fn no_file() -> Expr {
    lit(ScalarValue::Utf8View(Some(String::new())))
}

fn refusal() -> datafusion::error::DataFusionError {
    SqlError::unsupported("input_file_name() after a join, an aggregate, a sort or a limit (select it before)").into()
}

fn is_file_scan(plan: &LogicalPlan) -> bool {
    let LogicalPlan::TableScan(scan) = plan else { return false };
    source_as_provider(&scan.source).is_ok_and(|provider| provider.is::<FileTable>())
}

fn reads_files(plan: &LogicalPlan) -> Result<bool> {
    plan.exists(|node| Ok(is_file_scan(node)))
}

fn project(input: LogicalPlan, columns: impl IntoIterator<Item = Expr>) -> Result<LogicalPlan> {
    Ok(LogicalPlan::Projection(Projection::try_new(columns.into_iter().collect(), Arc::new(input))?))
}

/// `plan` with one more column at its end, `name`, which holds the name of each row's file.
#[recursive::recursive]
fn with_file_name(plan: LogicalPlan, name: &str) -> Result<LogicalPlan> {
    let columns = plan.schema().columns().into_iter().map(Expr::Column);
    let below = |plan: LogicalPlan| plan.map_children(|input| with_file_name(input, name).map(Transformed::yes));
    let (plan, value) = match plan {
        LogicalPlan::TableScan(ref scan) if is_file_scan(&plan) => {
            let value = Expr::Column(Column::new(Some(scan.table_name.clone()), FILE_NAME));
            (plan, value)
        }
        LogicalPlan::Projection(Projection { expr, input, .. }) => {
            let input = with_file_name(Arc::unwrap_or_clone(input), name)?;
            return project(input, expr.into_iter().chain([Expr::Column(Column::new_unqualified(name))]));
        }
        LogicalPlan::Union(Union { inputs, .. }) => {
            let inputs =
                inputs.into_iter().map(|input| with_file_name(Arc::unwrap_or_clone(input), name).map(Arc::new));
            return Ok(LogicalPlan::Union(Union::try_new_with_loose_types(inputs.collect::<Result<_>>()?)?));
        }
        LogicalPlan::Filter(_) | LogicalPlan::SubqueryAlias(_) | LogicalPlan::Unnest(_) => {
            let plan = below(plan)?.data.recompute_schema()?;
            let value = Expr::Column(plan.schema().qualified_field_with_unqualified_name(name)?.into());
            (plan, value)
        }
        _ if reads_files(&plan)? => return Err(refusal()),
        _ => (plan, no_file()),
    };
    project(plan, columns.chain([value.alias(name)]))
}
