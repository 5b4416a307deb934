//! The steps of an aggregate that has keys. DataFusion's hash every row, and compare keys a column at a time.
//!
//! Here each key becomes a word or two. Those need no table while they ascend, and no hash while their range is small.
//! DataFusion's operator takes over where that would not help, and when the groups must spill.

mod groups;
mod index;
mod numbering;
mod packing;

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::FieldRef;
use datafusion::common::internal_datafusion_err;
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::ExecutionPlanProperties;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateInputMode, AggregateMode, AggregateOutputMode};
use futures::stream::Fuse;
use futures::{StreamExt, TryStreamExt, stream};

use self::groups::Groups;
use self::numbering::Numbering;
use super::{input_of, rows_that_fit, run_in_small_batches, run_on};
use crate::execution::Plan;
use crate::execution::batch::BATCH_ROWS;
use crate::execution::once::{Batches, once};

pub(super) fn run(operator: Plan, session: Arc<TaskContext>) -> Result<Batches> {
    let input = input_of(&operator, &session)?;
    let step = Step { operator, session };
    if !step.is_supported()? {
        return step.by_datafusion(input);
    }
    let input = input.try_filter(|batch| std::future::ready(batch.num_rows() > 0)).boxed().fuse();
    Ok(stream::once(step.start(input)).try_flatten().boxed())
}

struct Step {
    operator: Plan,
    session: Arc<TaskContext>,
}

impl Step {
    fn aggregate(&self) -> Result<&AggregateExec> {
        self.operator.downcast_ref().ok_or_else(|| internal_datafusion_err!("not an aggregate"))
    }

    fn is_supported(&self) -> Result<bool> {
        let step = self.aggregate()?;
        let keys = step.group_expr().group_schema(&step.input().schema())?;
        // Lists and sketches may be of any size, and so need shorter batches.
        let is_small = |state: &FieldRef| !state.data_type().is_nested() && !state.data_type().is_binary();
        let are_states_small = step.aggr_expr().iter().all(|call| {
            call.groups_accumulator_supported() && call.state_fields().is_ok_and(|states| states.iter().all(is_small))
        });
        // On an input that is known to be sorted, DataFusion holds one group at a time.
        let is_unordered = self.operator.output_ordering().is_none();
        Ok(are_states_small && is_unordered && keys.fields().iter().all(|key| Numbering::supports(key.data_type())))
    }

    fn by_datafusion(self, input: Batches) -> Result<Batches> {
        match self.aggregate()?.mode().output_mode() {
            AggregateOutputMode::Partial => run_on(&self.operator, input, self.session),
            AggregateOutputMode::Final => Ok(run_in_small_batches(self.operator, input, self.session)),
        }
    }

    async fn start(self, mut input: Fuse<Batches>) -> Result<Batches> {
        // With no rows, an empty grouping set still has one.
        let Some(first) = input.try_next().await? else { return self.by_datafusion(input.boxed()) };
        let whole = |first: RecordBatch, rest| stream::iter([Ok(first)]).chain(rest).boxed();
        if rows_that_fit(&first, &self.session)? < BATCH_ROWS {
            return self.by_datafusion(whole(first, input));
        }
        let mut groups = Groups::new(self.aggregate()?, &self.session)?;
        groups.add(&first)?;
        if groups.has_varied_strings() {
            return self.by_datafusion(whole(first, input));
        }
        let mode = *self.aggregate()?.mode();
        let is_futile = |groups: &Groups| mode == AggregateMode::Partial && groups.is_futile();
        while groups.fits()
            && !is_futile(&groups)
            && let Some(batch) = input.try_next().await?
        {
            groups.add(&batch)?;
        }
        if mode.output_mode() == AggregateOutputMode::Final && !input.is_done() {
            return self.spill(groups, input.boxed());
        }
        let goes_on = !input.is_done();
        let rows = groups.into_rows(mode.output_mode(), self.operator.schema())?;
        // The next step merges what a partial one gives twice.
        Ok(if goes_on { rows.chain(self.by_datafusion(input.boxed())?).boxed() } else { rows })
    }

    /// Has DataFusion merge `groups` with those of the `rest` of the input.
    fn spill(self, groups: Groups, rest: Batches) -> Result<Batches> {
        let step = self.aggregate()?;
        let before = |rest, like: &Plan| {
            Result::<_>::Ok(groups.into_rows(AggregateOutputMode::Partial, like.schema())?.chain(rest))
        };
        if step.mode().input_mode() == AggregateInputMode::Partial {
            let states = before(rest, step.input())?;
            return self.by_datafusion(states.boxed());
        }
        let with = |mode, keys, input| -> Result<Plan> {
            let (calls, filters) = (step.aggr_expr().to_vec(), step.filter_expr().to_vec());
            Ok(Arc::new(AggregateExec::try_new(mode, keys, calls, filters, input, step.input_schema())?))
        };
        let partial = with(AggregateMode::Partial, step.group_expr().clone(), once(step.input().as_ref(), rest))?;
        let states = before(partial.execute(0, Arc::clone(&self.session))?.boxed(), &partial)?;
        let last = with(AggregateMode::Final, step.group_expr().as_final(), partial)?;
        Ok(run_in_small_batches(last, states.boxed(), self.session))
    }
}
