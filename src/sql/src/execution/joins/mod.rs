//! Chooses between broadcasting and shuffling the sides of a join, from the true size of the smaller one.

mod existence;
mod graph;
mod key_filter;
mod order;
mod skew;

use std::sync::Arc;

use datafusion::common::{JoinType, NullEquality};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::joins::utils::JoinFilter;
use datafusion::physical_plan::joins::{CrossJoinExec, HashJoinExec, NestedLoopJoinExec, PartitionMode};
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};

pub(super) use self::existence::group_tested_sides;
use self::key_filter::KeyPair;
pub(super) use self::key_filter::{KeyFilter, Keys};
pub(super) use self::skew::Skew;
use super::Plan;
use super::dataset::{Dataset, row_bytes};
use super::estimate::{self, Values};
use super::exchange::project;
use super::input::InputExec;
use super::layout::has_broadcast_hint;
use super::partitioner::Routing;
use super::planner::Planner;
use crate::error::{Result, SqlError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Side {
    Left,
    Right,
}

impl Side {
    fn other(self) -> Self {
        if self == Self::Left { Self::Right } else { Self::Left }
    }

    /// Turns a left and a right thing into this side's and the other's, and back.
    fn first<T>(self, left: T, right: T) -> (T, T) {
        if self == Self::Left { (left, right) } else { (right, left) }
    }

    fn smaller(left: &Dataset, right: &Dataset) -> Self {
        if left.bytes() <= right.bytes() { Self::Left } else { Self::Right }
    }

    /// Whether a join gives a row of this side for having, or not having, any match at all.
    ///
    /// Only a task that sees all of a row's possible matches can decide that. If such a side were copied to many
    /// tasks, each would decide from its own share of the other side, and rows would be repeated or made up.
    fn is_decided_alone(self, join_type: JoinType) -> bool {
        match join_type {
            JoinType::Inner => false,
            JoinType::Full => true,
            JoinType::Left | JoinType::LeftSemi | JoinType::LeftAnti | JoinType::LeftMark => self == Self::Left,
            JoinType::Right | JoinType::RightSemi | JoinType::RightAnti | JoinType::RightMark => self == Self::Right,
        }
    }

    /// Whether a join gives nothing for a row of this side that has no match.
    fn needs_match(self, join_type: JoinType) -> bool {
        !self.is_decided_alone(join_type) || matches!(join_type, JoinType::LeftSemi | JoinType::RightSemi)
    }
}

impl Planner<'_> {
    /// Runs a join of any kind, and the inner joins below it in the order that looks best.
    pub(super) fn join(&self, node: &Plan) -> Result<Dataset> {
        let Some((joined, columns)) = order::reorder(node)? else { return self.one_join(node) };
        let columns: Vec<_> =
            columns.into_iter().zip(node.schema().fields().iter().map(|it| it.name().clone())).collect();
        self.one_join(&joined)?.map(node.schema(), |plan| project(plan, columns.clone()))
    }

    fn one_join(&self, node: &Plan) -> Result<Dataset> {
        match (node.downcast_ref(), node.downcast_ref()) {
            (Some(join), _) => self.hash_join(join),
            (_, Some(join)) => self.nested_loop_join(join),
            _ => self.cross_join(node),
        }
    }

    fn hash_join(&self, join: &HashJoinExec) -> Result<Dataset> {
        if join.null_aware {
            // It depends on a null in any partition. The analyzer writes NOT IN without it.
            return Err(SqlError::unsupported("null-aware joins"));
        }
        let join_type = *join.join_type();
        let build_on = |build: Side, mode, left, right| -> Result<Plan> {
            // A join that spills gives its rows in another order than they came in.
            let inputs = vec![without_order(left), without_order(right)];
            let copy = join.builder().with_new_children(inputs)?.with_partition_mode(mode);
            let copy = copy.reset_state().recompute_properties().build()?;
            // DataFusion builds its hash table from the left input.
            Ok(if build == Side::Right { copy.swap_inputs(mode)? } else { Arc::new(copy) })
        };
        let broadcast = |copied, left, right| build_on(copied, PartitionMode::CollectLeft, left, right);

        let is_hinted = |side: &Side| has_broadcast_hint(side.first(join.left(), join.right()).0);
        let mut hinted = [Side::Right, Side::Left].into_iter().filter(is_hinted);
        if let Some(side) = hinted.find(|side| !side.is_decided_alone(join_type)) {
            let (copied, divided) = side.first(self.distribute(join.left())?, self.distribute(join.right())?);
            let (copied, rows) = (self.shuffle(copied, &[], Routing::Single)?, divided.rows);
            return Ok(join_each_task(join, side, self.replicate(&copied)?, divided, broadcast)?.with_rows(rows));
        }

        let (left_keys, right_keys): (Vec<PhysicalExprRef>, Vec<_>) = join.on().iter().cloned().unzip();
        let guess = |side: &Plan| Dataset::new(Arc::clone(side), estimate::rows(side));
        let (left, right) = (guess(join.left()), guess(join.right()));
        let side = Side::smaller(&left, &right);
        let (small_plan, large_plan) = side.first(join.left(), join.right());
        let (small_rows, large_rows) = side.first(left.rows, right.rows);
        let (small_keys, large_keys) = side.first(left_keys, right_keys);
        let pair = |(known, wanted): (&PhysicalExprRef, &PhysicalExprRef)| {
            let values = Values::of(known, small_plan, small_rows);
            KeyPair { known: Arc::clone(known), values, wanted: Arc::clone(wanted) }
        };
        let drops_rows = side.other().needs_match(join_type) && join.null_equality() == NullEquality::NullEqualsNothing;
        let pairs: Vec<_> = small_keys.iter().zip(&large_keys).filter(|_| drops_rows).map(pair).collect();

        let mut small = self.distribute(small_plan)?;
        let (mut large_plan, mut written) = (Arc::clone(large_plan), None);
        let may_copy = !side.is_decided_alone(join_type) && self.fits_broadcast(small.bytes());
        if may_copy
            || !small.is_partitioned_by(&small_keys)
            || pairs.iter().any(|it| it.may_filter(small_rows, &large_plan))
        {
            // It is written by hash, so that nothing is wasted if it turns out too large to broadcast.
            let shuffle = written.insert(self.hash_shuffle(small, &small_keys)?);
            small = shuffle.by_partition();
            // Rows that are drawn again after a loss might have other keys.
            for pair in pairs.iter().filter(|_| shuffle.is_repeatable) {
                large_plan = self.filter_scans(shuffle, pair, large_plan)?;
            }
        }
        let mut large = self.distribute(&large_plan)?;
        let large_is_ready = large.is_partitioned_by(&large_keys);
        let can_copy = !side.is_decided_alone(join_type) || self.is_single(&large);
        if let Some(shuffle) =
            written.as_ref().filter(|_| can_copy && !large_is_ready && self.fits_broadcast(small.bytes()))
        {
            let rows = large.rows.min(large_rows).max(small.rows);
            return Ok(join_each_task(join, side, self.replicate(shuffle)?, large, broadcast)?.with_rows(rows));
        }
        if !large_is_ready {
            let shuffle = self.hash_shuffle(large, &large_keys)?;
            large = shuffle.by_partition();
            if let Some(written) = &written {
                let divides = |of, other: Side| !other.is_decided_alone(join_type) && self.skew.is_in(of);
                let divides_large = divides(&shuffle, side);
                if divides_large || divides(written, side.other()) {
                    (small, large) = (written.for_skewed_join(!divides_large), shuffle.for_skewed_join(divides_large));
                }
            }
        }

        let (mut left, mut right) = side.first(small, large);
        let build = Side::smaller(&left, &right);
        let plan = build_on(build, PartitionMode::Partitioned, left.fragments.remove(0), right.fragments.remove(0))?;
        Ok(Dataset { schema: join.schema(), ..Dataset::new(plan, left.rows.max(right.rows)) })
    }

    fn nested_loop_join(&self, join: &NestedLoopJoinExec) -> Result<Dataset> {
        let (left, right) = (self.distribute(join.left())?, self.distribute(join.right())?);
        self.join_by_copying(join, *join.join_type(), left, right, |copied, left, right| {
            nested_loops(copied, left, right, join.filter().cloned(), *join.join_type())
        })
    }

    fn cross_join(&self, join: &Plan) -> Result<Dataset> {
        let (left, right) = (self.distribute(join.children()[0])?, self.distribute(join.children()[1])?);
        self.join_by_copying(join.as_ref(), JoinType::Inner, left, right, |copied, left, right| {
            // DataFusion's cross join is quicker than its nested loops, but cannot spill.
            if InputExec::all_in(copied.first(&left, &right).0).iter().any(|input| !input.is_broadcast()) {
                return nested_loops(copied, left, right, None, JoinType::Inner);
            }
            let copy = CrossJoinExec::new(left, right);
            Ok(if copied == Side::Right { copy.swap_inputs()? } else { Arc::new(copy) })
        })
    }

    /// Joins where any row may match any other, by giving one whole side, however large, to each task of the other.
    fn join_by_copying(
        &self,
        join: &dyn ExecutionPlan,
        join_type: JoinType,
        left: Dataset,
        right: Dataset,
        make: impl Fn(Side, Plan, Plan) -> Result<Plan>,
    ) -> Result<Dataset> {
        let smaller = Side::smaller(&left, &right);
        let side = [smaller, smaller.other()].into_iter().find(|side| !side.is_decided_alone(join_type));
        let rows = if join_type == JoinType::Inner { left.rows * right.rows } else { left.rows.max(right.rows) };
        let (copied, mut divided) = side.unwrap_or(smaller).first(left, right);
        if side.is_none() {
            divided = self.gather(divided)?;
        }
        let copied = self.replicate(&self.shuffle(copied, &[], Routing::Single)?)?;
        Ok(join_each_task(join, side.unwrap_or(smaller), copied, divided, make)?.with_rows(rows))
    }
}

fn nested_loops(build: Side, left: Plan, right: Plan, filter: Option<JoinFilter>, kind: JoinType) -> Result<Plan> {
    let join = NestedLoopJoinExec::try_new(without_order(left), without_order(right), filter, &kind, None)?;
    Ok(if build == Side::Right { join.swap_inputs()? } else { Arc::new(join) })
}

/// `plan`, with no promise of an order for the operators above it to build on.
pub(super) fn without_order(plan: Plan) -> Plan {
    // With one partition to merge, this operator only passes its input on.
    if plan.output_ordering().is_some() { Arc::new(CoalescePartitionsExec::new(plan)) } else { plan }
}

/// Joins `copied`, which is on `side`, with each task's rows of `divided`. `make` takes the left input first.
fn join_each_task(
    join: &dyn ExecutionPlan,
    side: Side,
    copied: Plan,
    divided: Dataset,
    make: impl Fn(Side, Plan, Plan) -> Result<Plan>,
) -> Result<Dataset> {
    let joined = divided.map(join.schema(), |plan| {
        let (left, right) = side.first(Arc::clone(&copied), plan);
        make(side, left, right)
    })?;
    Ok(Dataset { row_bytes: row_bytes(&joined.schema), ..joined })
}
