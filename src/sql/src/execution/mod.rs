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
mod codec;
mod dataset;
mod exchange;
mod input;
mod join_keys;
mod joins;
pub mod keys;
mod memory;
mod optimizer;
mod partitioner;
mod planner;
mod sorts;
mod stage;
mod subqueries;

use std::sync::Arc;

use datafusion::arrow::record_batch::RecordBatch;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::ExecutionPlan;
use firesteel_conf::SparkConf;
use firesteel_core::SparkContext;

pub(crate) use self::input::InputExec;
use self::optimizer::Optimizer;
use self::planner::Planner;
use crate::error::Result;

type Plan = Arc<dyn ExecutionPlan>;

/// Receives a query's rows, in order. An error cancels the query.
pub type Sink<'a> = dyn FnMut(RecordBatch) -> Result<()> + 'a;

/// Runs `plan` to its end and passes its rows to `sink`.
pub fn execute(sc: &SparkContext, conf: &SparkConf, plan: LogicalPlan, sink: &mut Sink<'_>) -> Result<()> {
    run(sc, conf, &Optimizer::for_new_query(), plan, sink)
}

fn run(
    sc: &SparkContext,
    conf: &SparkConf,
    optimizer: &Optimizer,
    plan: LogicalPlan,
    sink: &mut Sink<'_>,
) -> Result<()> {
    let plan = subqueries::inline_scalars(plan, |subquery, sink| run(sc, conf, optimizer, subquery, sink))?;
    let plan = optimizer.physical_plan(&plan)?;
    let planner = Planner::new(sc, conf, &plan)?;
    let result = planner.distribute(&plan)?;
    planner.run(&result, sink)
}
