//! The partial step of `ROLLUP` and `CUBE`. DataFusion's hashes each row once for each grouping set.
//!
//! This one groups the rows by all the keys first, and then merges those groups, which are usually far fewer.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::internal_datafusion_err;
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode, PhysicalGroupBy, evaluate_group_by};
use datafusion::physical_plan::empty::EmptyExec;
use futures::{StreamExt, TryStreamExt, stream};

use super::{grouping, input_of, run_on};
use crate::execution::Plan;
use crate::execution::batch::with_columns;
use crate::execution::exchange::columns_of;
use crate::execution::once::{Batches, once};

/// Merging groups changes the order in which a function sees its rows. These do not mind.
const MERGED_FUNCTIONS: [&str; 5] = ["count", "sum", "avg", "min", "max"];

pub(super) fn applies(step: &AggregateExec) -> bool {
    let sets = step.group_expr().groups();
    let is_merged = |name: &str| MERGED_FUNCTIONS.contains(&name.split('<').next().unwrap_or(name));
    *step.mode() == AggregateMode::Partial
        && sets.len() > 2
        && sets.iter().any(|blanked| !blanked.is_empty() && !blanked.contains(&true))
        && step.aggr_expr().iter().all(|call| is_merged(call.fun().name()) && !call.is_distinct())
}

pub(super) fn run(operator: Plan, session: Arc<TaskContext>) -> Result<Batches> {
    let mut input = input_of(&operator, &session)?.try_filter(|batch| std::future::ready(batch.num_rows() > 0));
    let start = async move {
        // With no rows, the empty grouping set still has one.
        let Some(first) = input.try_next().await? else { return run_on(&operator, stream::empty().boxed(), session) };
        let step = operator.downcast_ref::<AggregateExec>().ok_or_else(|| internal_datafusion_err!("not a rollup"))?;
        let (sets, schema, calls) = (step.group_expr(), step.schema(), step.aggr_expr());
        let aggregate = |mode, keys, filters, like: &dyn ExecutionPlan, rows| {
            AggregateExec::try_new(mode, keys, calls.to_vec(), filters, once(like, rows), step.input_schema())
        };

        let (all_keys, rows) =
            (PhysicalGroupBy::new_single(sets.expr().to_vec()), stream::iter([Ok(first)]).chain(input));
        let filters = step.filter_expr().to_vec();
        let finest = aggregate(AggregateMode::Partial, all_keys, filters, step.input().as_ref(), rows.boxed())?;
        let width = sets.expr().len();
        let keys = columns_of(&finest.schema())[..width].to_vec();
        let of_finest = PhysicalGroupBy::new(keys, sets.null_expr().to_vec(), sets.groups().to_vec(), true);
        let like = EmptyExec::new(Arc::clone(&schema));
        let in_each_set = move |groups: RecordBatch| {
            let with_states = |keys: Vec<_>| {
                let columns = [&keys, &groups.columns()[width..]].concat();
                Ok(with_columns(Arc::clone(&schema), columns, groups.num_rows())?)
            };
            let batches: Vec<Result<_>> =
                evaluate_group_by(&of_finest, &groups)?.into_iter().map(with_states).collect();
            Result::<_>::Ok(stream::iter(batches))
        };
        let finest = grouping::run(Arc::new(finest), Arc::clone(&session))?;
        let copies = finest.map(move |groups| in_each_set(groups?)).try_flatten();
        let merged =
            aggregate(AggregateMode::PartialReduce, sets.as_final(), vec![None; calls.len()], &like, copies.boxed())?;
        grouping::run(Arc::new(merged), session)
    };
    Ok(stream::once(start).try_flatten().boxed())
}
