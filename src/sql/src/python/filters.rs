//! Keeps filters above the functions that give tables.

use std::sync::Arc;

use datafusion::common::tree_node::Transformed;
use datafusion::error::Result;
use datafusion::logical_expr::LogicalPlan;
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};

/// DataFusion's rule that pushes filters down. It would move one that uses no column, such as `rand() < 0.1`, from
/// a function's output to its input.
#[derive(Debug)]
pub(crate) struct KeepFilters(pub(crate) Arc<dyn OptimizerRule + Send + Sync>);

impl OptimizerRule for KeepFilters {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        self.0.apply_order()
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        let mut below = &plan;
        while let LogicalPlan::Filter(filter) = below {
            below = &filter.input;
        }
        if super::map::is_map(below) { Ok(Transformed::no(plan)) } else { self.0.rewrite(plan, config) }
    }
}
