//! Runs an analyzed plan on the executors.
//!
//! ```text
//! logical plan --optimizer--> physical plan for one partition --planner--> stages --> tasks
//! ```
//!
//! DataFusion plans a query as if for one thread, and [`planner`] decides where rows must move between tasks. So
//! each task runs a whole DataFusion plan of one partition, whose leaves read the task's share of the input. No
//! operator ever has sibling partitions to share state with, which is what goes wrong when DataFusion's own parallel
//! plans are split over processes.

mod batch;
mod budget;
mod cache;
mod codec;
pub(crate) mod columns;
mod dataset;
mod dependencies;
mod distinct;
mod estimate;
mod exchange;
mod input;
mod join_keys;
mod joins;
pub mod keys;
mod layout;
mod lineage;
pub(crate) mod local;
mod metrics;
mod once;
mod optimizer;
mod partitioner;
mod planner;
mod raw;
mod recursion;
mod results;
mod reuse;
pub(crate) mod sealed;
mod sink;
mod sorts;
mod stage;
pub(crate) mod steps;
mod subqueries;
mod task_rows;
mod undivided;

use std::rc::Rc;
use std::sync::Arc;

use datafusion::arrow::record_batch::RecordBatch;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::{ExecutionPlan, displayable};
use firesteel_conf::SparkConf;
use firesteel_core::SparkContext;

pub(crate) use self::batch::{array_bytes, compact_array};
pub use self::cache::Cache;
pub(crate) use self::cache::{cached, uncached};
use self::dataset::Dataset;
pub(crate) use self::input::{InputExec, Task};
pub use self::layout::{Layout, arrange};
pub use self::local::local_relation;
use self::optimizer::Optimizer;
use self::planner::Planner;
pub(crate) use self::raw::keeping_bytes;
pub(crate) use self::recursion::recursion;
use self::reuse::Reuse;
pub(crate) use self::sink::TaskSink;
pub(crate) use self::task_rows::TaskRows;
use crate::error::Result;
use crate::functions::raw::Form;

type Plan = Arc<dyn ExecutionPlan>;

/// Receives a query's rows, in order. An error cancels the query.
pub type Sink<'a> = dyn FnMut(RecordBatch) -> Result<()> + 'a;

/// Runs `plan` to its end and passes its rows to `sink`.
pub fn execute(sc: &SparkContext, conf: &SparkConf, plan: LogicalPlan, sink: &mut Sink<'_>) -> Result<()> {
    let (planner, result) = distribute(sc, conf, &Optimizer::for_new_query(), plan)?;
    planner.run(&result, sink)
}

/// Runs `plan` into `sink` on the executors.
///
/// Gives the summary of each task, in their order. There is at least one task, even with no rows.
pub(crate) fn execute_into<S: TaskSink>(
    sc: &SparkContext,
    conf: &SparkConf,
    plan: LogicalPlan,
    sink: S,
) -> Result<Vec<S::Summary>> {
    let (planner, result) = distribute(sc, conf, &Optimizer::for_new_query(), plan)?;
    planner.run_into(&result, sink)
}

/// Fills the caches in `plan`, and gives a plan that reads their rows and no longer says where those came from.
pub(crate) fn fill_caches(sc: &SparkContext, conf: &SparkConf, plan: LogicalPlan) -> Result<LogicalPlan> {
    let optimizer = Optimizer::for_new_query();
    cache::scan(plan, |input| distribute(sc, conf, &optimizer, input))
}

/// How `plan` would run, and if `is_extended` its logical plans too. Where rows move between tasks is decided later,
/// from their true sizes.
pub fn explain(plan: &LogicalPlan, is_extended: bool) -> Result<String> {
    let optimizer = Optimizer::for_new_query();
    let optimized = optimizer.optimize(&recursion::outline(uncached(plan.clone(), |_| true)?)?)?;
    let physical = optimizer.physical_plan(&optimized)?;
    let physical = format!("== Physical Plan ==\n{}", displayable(physical.as_ref()).indent(false));
    if !is_extended {
        return Ok(physical);
    }
    let (analyzed, optimized) = (plan.display_indent(), optimized.display_indent());
    Ok(format!("== Analyzed Logical Plan ==\n{analyzed}\n\n== Optimized Logical Plan ==\n{optimized}\n\n{physical}"))
}

/// Runs all stages but the last.
fn distribute<'a>(
    sc: &'a SparkContext,
    conf: &SparkConf,
    optimizer: &Optimizer,
    plan: LogicalPlan,
) -> Result<(Planner<'a>, Dataset)> {
    distribute_sharing(sc, conf, optimizer, plan, &Rc::default())
}

fn distribute_sharing<'a>(
    sc: &'a SparkContext,
    conf: &SparkConf,
    optimizer: &Optimizer,
    plan: LogicalPlan,
    reuse: &Rc<Reuse>,
) -> Result<(Planner<'a>, Dataset)> {
    let plan = keeping_bytes(plan, Form::Valid)?;
    let plan = cache::scan(plan, |input| distribute(sc, conf, optimizer, input))?;
    let plan =
        recursion::Runner { sc, conf, distribute: |level| distribute(sc, conf, optimizer, level) }.run_all(plan)?;
    let plan = subqueries::inline_scalars(plan, |subquery, sink| {
        let (planner, result) = distribute_sharing(sc, conf, optimizer, subquery, reuse)?;
        planner.run(&result, sink)
    })?;
    let plan = optimizer.physical_plan(&optimizer.optimize(&plan)?)?;
    let planner = Planner::new(sc, conf, &plan, Rc::clone(reuse))?;
    let result = planner.distribute(&plan)?;
    Ok((planner, result))
}
