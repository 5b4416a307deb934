//! Hides functional dependencies from the rules of DataFusion that act on them, because it derives false ones.
//!
//! If `k` is the key of one input of a join, it takes `k` to decide every column of a later `GROUP BY k, x`. It would
//! then drop `x` from the groupings and the sorts above.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, FunctionalDependencies};
use datafusion::error::Result;
use datafusion::logical_expr::LogicalPlan;
use datafusion::optimizer::{OptimizerConfig, OptimizerRule};

/// Any rule that builds an aggregate derives them again, so they are forgotten just before each of these.
pub(super) const RULES_THAT_USE_DEPENDENCIES: [&str; 3] =
    ["eliminate_join", "eliminate_duplicated_expr", "optimize_projections"];

#[derive(Debug)]
pub(super) struct ForgetDependencies;

impl OptimizerRule for ForgetDependencies {
    fn name(&self) -> &str {
        "forget_dependencies"
    }

    fn rewrite(&self, plan: LogicalPlan, _: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        plan.transform_up(|mut plan| {
            // The other operators have their input's schema, or one without dependencies.
            let schema = match &mut plan {
                LogicalPlan::Aggregate(it) => &mut it.schema,
                LogicalPlan::Join(it) => &mut it.schema,
                LogicalPlan::Projection(it) => &mut it.schema,
                LogicalPlan::SubqueryAlias(it) => &mut it.schema,
                LogicalPlan::Unnest(it) => &mut it.schema,
                LogicalPlan::Window(it) => &mut it.schema,
                _ => return Ok(Transformed::no(plan)),
            };
            let has_some = !schema.functional_dependencies().is_empty();
            if has_some {
                *schema =
                    Arc::new(DFSchema::clone(schema).with_functional_dependencies(FunctionalDependencies::empty())?);
            }
            Ok(Transformed::new_transformed(plan, has_some))
        })
    }
}
