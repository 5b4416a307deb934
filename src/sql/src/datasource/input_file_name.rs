//! `input_file_name()` and its like. They are no functions of their row, so each call is replaced by a hidden column of
//! the scan below it.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::tree_node::TreeNodeRecursion::{Continue, Stop};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, internal_err};
use datafusion::datasource::source_as_provider;
use datafusion::error::Result;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{
    ColumnarValue, Expr, LogicalPlan, Projection, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, TableScan,
    Union, Volatility,
};

use super::FileTable;
use super::metadata::{FILE_NAME, METADATA};
use crate::error::SqlError;
use crate::functions::{TypedExpr, field};
use crate::types::SparkType;

/// What a call asks about the file that a row is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fact {
    Name,
    BlockStart,
    BlockLength,
}

impl Fact {
    /// A call, for [`bind`] to replace.
    pub(crate) fn call(self) -> TypedExpr {
        let marker = ScalarUDF::new_from_impl(Marker(self, Signature::nullary(Volatility::Stable)));
        TypedExpr::new(marker.call(Vec::new()), self.without_file().data_type)
    }

    fn without_file(self) -> TypedExpr {
        if self == Self::Name { TypedExpr::string("") } else { TypedExpr::long(-1) }
    }

    fn of_scan(self, scan: &TableScan) -> Result<Expr> {
        let column = |name| Expr::Column(Column::new(Some(scan.table_name.clone()), name));
        let index = match self {
            Self::Name => return Ok(column(FILE_NAME)),
            Self::BlockStart => 3,
            Self::BlockLength => 4,
        };
        let data_type = SparkType::from_arrow(scan.source.schema().field_with_name(METADATA)?.data_type())?;
        Ok(field(TypedExpr::new(column(METADATA), data_type), index)?.expr)
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Marker(Fact, Signature);

impl ScalarUDFImpl for Marker {
    fn name(&self) -> &str {
        ["input_file_name", "input_file_block_start", "input_file_block_length"][self.0 as usize]
    }

    fn signature(&self) -> &Signature {
        &self.1
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.0.without_file().data_type.to_arrow())
    }

    fn invoke_with_args(&self, _: ScalarFunctionArgs) -> Result<ColumnarValue> {
        internal_err!("{}() was not bound to a scan", self.name())
    }
}

/// Replaces the calls in `plan`, which has no subqueries left and has not been optimized.
pub(crate) fn bind(plan: LogicalPlan) -> Result<LogicalPlan> {
    [Fact::Name, Fact::BlockStart, Fact::BlockLength].into_iter().try_fold(plan, bind_fact)
}

fn bind_fact(plan: LogicalPlan, fact: Fact) -> Result<LogicalPlan> {
    let is_call = |expr: &Expr| match expr {
        Expr::ScalarFunction(call) => call.func.inner().downcast_ref::<Marker>().is_some_and(|marker| marker.0 == fact),
        _ => false,
    };
    let mut calls = 0;
    let bound = plan.transform_up(|node| {
        let stop_at_call = |expr: &Expr| Ok(if is_call(expr) { Stop } else { Continue });
        if node.apply_expressions(|expr| expr.apply(stop_at_call))? == Continue {
            return Ok(Transformed::no(node));
        }
        calls += 1;
        let (name, columns) = (format!("#{fact:?}{calls}"), node.schema().columns());
        let (node, value) = if reads_files(&node)? {
            if node.inputs().len() > 1 {
                return Err(refusal());
            }
            let node = node.map_children(|input| with_fact(input, fact, &name).map(Transformed::yes))?.data;
            (node, Expr::Column(Column::new_unqualified(name)))
        } else {
            (node, fact.without_file().expr)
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

/// `plan` with one more column at its end, `name`, which holds `fact` for each row.
#[recursive::recursive]
fn with_fact(plan: LogicalPlan, fact: Fact, name: &str) -> Result<LogicalPlan> {
    let columns = plan.schema().columns().into_iter().map(Expr::Column);
    let below = |plan: LogicalPlan| plan.map_children(|input| with_fact(input, fact, name).map(Transformed::yes));
    let (plan, value) = match plan {
        LogicalPlan::TableScan(ref scan) if is_file_scan(&plan) => {
            let value = fact.of_scan(scan)?;
            (plan, value)
        }
        LogicalPlan::Projection(Projection { expr, input, .. }) => {
            let input = with_fact(Arc::unwrap_or_clone(input), fact, name)?;
            return project(input, expr.into_iter().chain([Expr::Column(Column::new_unqualified(name))]));
        }
        LogicalPlan::Union(Union { inputs, .. }) => {
            let inputs =
                inputs.into_iter().map(|input| with_fact(Arc::unwrap_or_clone(input), fact, name).map(Arc::new));
            return Ok(LogicalPlan::Union(Union::try_new_with_loose_types(inputs.collect::<Result<_>>()?)?));
        }
        LogicalPlan::Filter(_) | LogicalPlan::SubqueryAlias(_) | LogicalPlan::Unnest(_) => {
            let plan = below(plan)?.data.recompute_schema()?;
            let value = Expr::Column(plan.schema().qualified_field_with_unqualified_name(name)?.into());
            (plan, value)
        }
        _ if reads_files(&plan)? => return Err(refusal()),
        _ => (plan, fact.without_file().expr),
    };
    project(plan, columns.chain([value.alias(name)]))
}
