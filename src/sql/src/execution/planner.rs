//! Walks a physical plan from its leaves up, and brings each operator the rows that it needs.

use std::rc::Rc;
use std::sync::Arc;

use datafusion::datasource::memory::DataSourceExec;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::{CrossJoinExec, HashJoinExec, NestedLoopJoinExec};
use datafusion::physical_plan::limit::{GlobalLimitExec, LocalLimitExec};
use datafusion::physical_plan::placeholder_row::PlaceholderRowExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::union::UnionExec;
use datafusion::physical_plan::unnest::UnnestExec;
use datafusion::physical_plan::windows::WindowAggExec;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use firesteel_conf::SparkConf;
use firesteel_core::SparkContext;

use super::dataset::{Dataset, row_bytes};
use super::estimate::SELECTIVITY;
use super::exchange::{columns_of, project};
use super::input::InputExec;
use super::joins::Skew;
use super::layout::ArrangeExec;
use super::reuse::Reuse;
use super::sorts::sort_task;
use super::steps::StepsExec;
use super::{Plan, estimate, keys};
use crate::datasource::Splitting;
use crate::error::{Result, SqlError};
use crate::python::MapExec;

/// Bounds the default number of shuffle partitions, because the blocks of a shuffle grow with its square.
const MAX_DEFAULT_PARTITIONS: usize = 2000;

/// A limit of up to this many rows brings them to the driver, and runs no more tasks than it needs.
const MAX_TAKEN_ROWS: usize = 10_000;

/// Plans and runs the stages of one query.
pub(super) struct Planner<'a> {
    pub(super) sc: &'a SparkContext,
    /// The same for all hash shuffles of the query, so that any two on equal keys can be joined.
    pub(super) shuffle_partitions: usize,
    pub(super) advisory_partition_size: u64,
    pub(super) min_partition_size: u64,
    pub(super) broadcast_threshold: Option<u64>,
    pub(super) skew: Skew,
    pub(super) splitting: Splitting,
    pub(super) reuse: Rc<Reuse>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(sc: &'a SparkContext, conf: &SparkConf, plan: &Plan, reuse: Rc<Reuse>) -> Result<Self> {
        let parallelism = sc.default_parallelism().max(1);
        let advisory_partition_size = conf.get(&keys::ADVISORY_PARTITION_SIZE)?;
        let scans = InputExec::all_in(plan).into_iter();
        let scanned: f64 = scans.map(|scan| scan.table_rows() * row_bytes(&scan.schema())).sum();
        // Partitions can be merged and never split, so there are twice as many as the input would fill.
        let by_size = ((2.0 * scanned / advisory_partition_size as f64) as usize).min(MAX_DEFAULT_PARTITIONS);
        let by_size = reuse.partitions(by_size.max(1).next_multiple_of(2 * parallelism));
        Ok(Self {
            sc,
            shuffle_partitions: conf.get_optional(&keys::SHUFFLE_PARTITIONS)?.unwrap_or(by_size),
            advisory_partition_size,
            min_partition_size: conf.get(&keys::MIN_PARTITION_SIZE)?,
            broadcast_threshold: conf.get(&keys::BROADCAST_THRESHOLD)?,
            skew: Skew::new(conf)?,
            splitting: Splitting::new(conf, parallelism)?,
            reuse,
        })
    }

    /// Runs all stages below `node` but the last, and returns that one.
    #[recursive::recursive]
    pub(super) fn distribute(&self, node: &Plan) -> Result<Dataset> {
        let input = || self.distribute(node.children()[0]);
        if node.is::<InputExec>() {
            Ok(Dataset::new(Arc::clone(node), estimate::rows(node)))
        } else if node.is::<DataSourceExec>() || node.is::<PlaceholderRowExec>() || node.is::<EmptyExec>() {
            // Rows that are written in the query itself.
            Ok(Dataset::new(Arc::clone(node), 1.0))
        } else if node.is::<ProjectionExec>()
            || node.is::<StepsExec>()
            || node.is::<MapExec>()
            || node.is::<UnnestExec>()
        {
            in_each_task(node, input()?)
        } else if node.is::<FilterExec>() {
            let filtered = in_each_task(node, input()?)?;
            Ok(Dataset { rows: filtered.rows * SELECTIVITY, ..filtered })
        } else if let Some(aggregate) = node.downcast_ref::<AggregateExec>() {
            self.aggregate(aggregate)
        } else if node.is::<HashJoinExec>() || node.is::<NestedLoopJoinExec>() || node.is::<CrossJoinExec>() {
            self.join(node)
        } else if let Some(sort) = node.downcast_ref::<SortExec>() {
            self.sort(self.distribute_to_meet(node)?, sort.expr(), sort.fetch())
        } else if let Some(limit) = node.downcast_ref::<GlobalLimitExec>() {
            self.limit(limit, input()?)
        } else if node.is::<LocalLimitExec>() {
            // The global limit above adds its own, when it knows that there are several tasks.
            input()
        } else if let Some(keys) = window_keys(node) {
            in_each_task(node, self.cluster(input()?, &keys)?)
        } else if let Some(layout) = node.downcast_ref::<ArrangeExec>() {
            self.arrange(layout)
        } else if node.is::<CoalescePartitionsExec>() {
            input()
        } else if node.is::<UnionExec>() {
            self.union(node)
        } else {
            Err(SqlError::unsupported(format!("the operator {}", node.name())))
        }
    }

    /// DataFusion plans every aggregate as a final step directly above a partial one.
    fn aggregate(&self, last: &AggregateExec) -> Result<Dataset> {
        let first = last.input().downcast_ref::<AggregateExec>();
        let first = first.ok_or_else(|| SqlError::other("an aggregate has no partial step"))?;
        let groups = first.group_expr();
        let input = self.distribute_to_meet(last.input())?;
        let step = |mode, like: &AggregateExec, input: Dataset, schema| {
            input.map(schema, |plan| {
                let (functions, filters) = (like.aggr_expr().to_vec(), like.filter_expr().to_vec());
                let groups = like.group_expr().clone();
                let step = AggregateExec::try_new(mode, groups, functions, filters, plan, like.input_schema())?;
                with_required_order(Arc::new(step))
            })
        };

        // Grouping sets blank out keys, so rows from different tasks can fall into one group.
        let whole_groups = groups.is_single() && input.is_clustered_by(&groups.input_exprs());
        let output = if whole_groups || self.is_single(&input) {
            let rows = input.rows * SELECTIVITY;
            step(AggregateMode::Single, first, input, last.schema())?.with_rows(rows)
        } else {
            let partial = step(AggregateMode::Partial, first, input, first.schema())?;
            let keys = last.group_expr().input_exprs();
            let partial =
                if keys.is_empty() { self.gather(partial)? } else { self.hash_shuffle(partial, &keys)?.by_partition() };
            step(AggregateMode::FinalPartitioned, last, partial, last.schema())?
        };
        Ok(if groups.is_true_no_grouping() { output.with_rows(1.0) } else { output })
    }

    fn limit(&self, limit: &GlobalLimitExec, mut input: Dataset) -> Result<Dataset> {
        if let Some(fetch) = limit.fetch() {
            let needed = fetch.saturating_add(limit.skip());
            let rows = input.rows.min(needed as f64);
            input = input.map(limit.schema(), |plan| Ok(Arc::new(LocalLimitExec::new(plan, needed))))?.with_rows(rows);
            if needed <= MAX_TAKEN_ROWS && !self.is_single(&input) {
                input = self.take(&input, needed)?;
            }
        }
        let global = |plan| Ok(Arc::new(GlobalLimitExec::new(plan, limit.skip(), limit.fetch())) as Plan);
        self.gather(input)?.map(limit.schema(), global)
    }

    /// A union moves no rows: the tasks of its branches become the tasks of one stage.
    fn union(&self, union: &Plan) -> Result<Dataset> {
        let schema = union.schema();
        let (mut fragments, mut rows) = (Vec::new(), 0.0);
        for branch in union.children() {
            let branch = self.distribute(branch)?;
            rows += branch.rows;
            for plan in branch.fragments {
                let columns = columns_of(&plan.schema()).into_iter().zip(schema.fields());
                let renamed = columns.map(|((column, _), field)| (column, field.name().clone())).collect();
                fragments.push(project(plan, renamed)?);
            }
        }
        Ok(Dataset { row_bytes: row_bytes(&schema), schema, fragments, rows })
    }
}

/// Adds a copy of `node`, which has one input, to each task.
pub(super) fn in_each_task(node: &Plan, input: Dataset) -> Result<Dataset> {
    input.map(node.schema(), |plan| with_required_order(replace_children_if_necessary(Arc::clone(node), vec![plan])?))
}

/// Sorts the one input of `node`, if it needs an order that its input does not have.
fn with_required_order(node: Plan) -> Result<Plan> {
    let Some(Some(required)) = node.required_input_ordering().pop() else { return Ok(node) };
    let (required, input) = (required.into_single(), Arc::clone(node.children()[0]));
    if input.equivalence_properties().ordering_satisfy_requirement(required.clone())? {
        return Ok(node);
    }
    Ok(replace_children_if_necessary(node, vec![sort_task(input, &required.into(), None)])?)
}

pub(super) fn window_keys(node: &Plan) -> Option<Vec<PhysicalExprRef>> {
    // The functions of one operator have the same keys.
    node.downcast_ref::<WindowAggExec>().map(|window| window.window_expr()[0].partition_by().to_vec())
}
