//! Orders rows across tasks.

use std::sync::Arc;

use datafusion::functions::math::random;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{LexOrdering, PhysicalExprRef, PhysicalSortExpr, ScalarFunctionExpr};
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::limit::LocalLimitExec;
use datafusion::physical_plan::sorts::sort::SortExec;

use super::Plan;
use super::dataset::Dataset;
use super::exchange::project;
use super::optimizer::SESSION;
use super::partitioner::{Direction, Routing, sortable_rows};
use super::planner::Planner;
use crate::error::Result;

/// As in Spark. It keeps partitions within about a tenth of their fair size.
const SAMPLES_PER_PARTITION: usize = 100;

/// Up to this many first rows are kept in a heap, which cannot spill. More come from a full sort.
const MAX_TOP_ROWS: usize = 20_000;

impl Planner<'_> {
    /// Sorts `input` so that reading the tasks in turn gives `order`, and keeps only `fetch` rows if that is given.
    pub(super) fn sort(&self, mut input: Dataset, order: &LexOrdering, fetch: Option<usize>) -> Result<Dataset> {
        let schema = Arc::clone(&input.schema);
        let sort_tasks = |input: Dataset| input.map(Arc::clone(&schema), |plan| Ok(sort_task(plan, order, fetch)));
        if !self.is_single(&input) {
            input = if fetch.is_some() {
                self.gather(sort_tasks(input)?)?
            } else if input.bytes() <= self.advisory_partition_size as f64 {
                self.gather(input)?
            } else {
                let keys: Vec<_> = order.iter().map(|key| Arc::clone(&key.expr)).collect();
                let routing = self.sample_ranges(input.clone(), order, self.shuffle_partitions)?;
                self.shuffle(input, &keys, routing)?.by_partition()
            };
        }
        let rows = input.rows.min(fetch.map_or(f64::MAX, |fetch| fetch as f64));
        Ok(sort_tasks(input)?.with_rows(rows))
    }

    /// Picks bounds that divide `input` evenly. Like Spark, this computes the input's keys an extra time.
    pub(super) fn sample_ranges(&self, input: Dataset, order: &LexOrdering, partitions: usize) -> Result<Routing> {
        // The rows that draw the lowest random numbers are a fair sample, however uneven the tasks are.
        let draw =
            ScalarFunctionExpr::try_new(random(), Vec::new(), &input.schema, Arc::clone(SESSION.config_options()))?;
        let columns = order.iter().map(|key| Arc::clone(&key.expr)).chain([Arc::new(draw) as PhysicalExprRef]);
        let columns: Vec<_> = columns.enumerate().map(|(index, column)| (column, format!("sample_{index}"))).collect();
        let by_draw = PhysicalSortExpr::new_default(Arc::new(Column::new(&columns[order.len()].1, order.len())));
        let schema = project(Arc::new(EmptyExec::new(Arc::clone(&input.schema))), columns.clone())?.schema();
        let drawn = input.map(schema, |plan| project(plan, columns.clone()))?;
        let size = (partitions * SAMPLES_PER_PARTITION).min(MAX_TOP_ROWS.max(10 * partitions));
        let sample = self.sort(drawn, &[by_draw].into(), Some(size))?;

        let directions = order.iter().map(|key| key.options);
        let order: Vec<_> =
            directions.map(|key| Direction { descending: key.descending, nulls_first: key.nulls_first }).collect();
        let mut keys = Vec::new();
        self.run(&sample, &mut |batch| {
            let rows = sortable_rows(&batch.columns()[..order.len()], &order)?;
            keys.extend(rows.iter().map(|row| row.data().to_vec()));
            Ok(())
        })?;
        keys.sort_unstable();
        let cuts =
            (1..partitions).filter_map(|cut| keys.get((cut * keys.len()).div_ceil(partitions).saturating_sub(1)));
        let mut bounds: Vec<_> = cuts.cloned().collect();
        bounds.dedup();
        Ok(Routing::Range { order, bounds })
    }
}

/// Sorts the rows of one task.
pub(super) fn sort_task(input: Plan, order: &LexOrdering, fetch: Option<usize>) -> Plan {
    let sort = SortExec::new(order.clone(), input).with_preserve_partitioning(true);
    match fetch {
        Some(fetch) if fetch > MAX_TOP_ROWS => Arc::new(LocalLimitExec::new(Arc::new(sort), fetch)),
        _ => Arc::new(sort.with_fetch(fetch)),
    }
}
