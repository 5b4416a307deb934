//! Follows a column of a plan down to the scans that it comes from.

use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{JoinSide, JoinType};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::expressions::{CastExpr, Column};
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_plan::ExecutionPlanProperties;
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::{CrossJoinExec, HashJoinExec, NestedLoopJoinExec};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::union::UnionExec;

use super::Plan;
use super::planner::window_keys;

/// The column that `expr` is, as it is or as a wider integer.
pub(super) fn column_of(expr: &PhysicalExprRef, input: &Plan) -> Option<usize> {
    let Some(cast) = expr.downcast_ref::<CastExpr>() else { return expr.downcast_ref().map(Column::index) };
    let (from, to) = (cast.expr().data_type(&input.schema()).ok()?, cast.cast_type());
    let widens = from.is_signed_integer() && to.is_signed_integer() && from.primitive_width() <= to.primitive_width();
    column_of(cast.expr(), input).filter(|_| widens)
}

/// Whether `node` itself calls a function such as `rand`, whose values depend on the rows that came before.
pub(super) fn has_volatile(node: &Plan) -> bool {
    let stop_at_volatile =
        &mut |expr: &_| Ok(if is_volatile(expr) { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue });
    !matches!(node.apply_expressions(stop_at_volatile), Ok(TreeNodeRecursion::Continue))
}

/// The inputs of `node`, each with one of its columns, whose rows with some value there matter only to the rows of
/// `node` that have that value in `column`. The input that the column is copied from comes first.
pub(super) fn sources(node: &Plan, column: usize) -> Vec<(usize, usize)> {
    let inputs = node.children();
    let from = |expr: &PhysicalExprRef| column_of(expr, inputs[0]).map(|column| (0, column));
    if node.is::<UnionExec>() {
        (0..inputs.len()).map(|input| (input, column)).collect()
    } else if let Some(join) = node.downcast_ref::<HashJoinExec>().filter(|join| !join.contains_projection()) {
        join_sources(&inputs, *join.join_type(), join.on(), column)
    } else if let Some(join) = node.downcast_ref::<NestedLoopJoinExec>().filter(|join| !join.contains_projection()) {
        join_sources(&inputs, *join.join_type(), &[], column)
    } else if node.is::<CrossJoinExec>() {
        join_sources(&inputs, JoinType::Inner, &[], column)
    } else if let Some(projection) = node.downcast_ref::<ProjectionExec>() {
        from(&projection.expr()[column].expr).into_iter().collect()
    } else if let Some(filter) = node.downcast_ref::<FilterExec>() {
        vec![(0, filter.projection().as_ref().map_or(column, |kept| kept[column]))]
    } else if let Some(aggregate) = node.downcast_ref::<AggregateExec>().filter(|it| it.group_expr().is_single()) {
        aggregate.group_expr().expr().get(column).and_then(|(key, _)| from(key)).into_iter().collect()
    } else if let Some(keys) = window_keys(node) {
        keys.iter().filter_map(from).filter(|&(_, key)| key == column).take(1).collect()
    } else if node.is::<CoalescePartitionsExec>() && node.fetch().is_none() {
        vec![(0, column)]
    } else {
        Vec::new()
    }
}

fn join_sources(
    inputs: &[&Plan],
    join_type: JoinType,
    on: &[(PhysicalExprRef, PhysicalExprRef)],
    column: usize,
) -> Vec<(usize, usize)> {
    use JoinType::*;
    let left_width = inputs[0].schema().fields().len();
    let (side, column) = match join_type {
        Inner | Left | LeftSemi | LeftAnti | LeftMark if column < left_width => (JoinSide::Left, column),
        Inner | Right if column >= left_width => (JoinSide::Right, column - left_width),
        RightSemi | RightAnti => (JoinSide::Right, column),
        // The join may put NULL in this column, or it is the mark.
        _ => return Vec::new(),
    };
    let (own, other) = if side == JoinSide::Left { (0, 1) } else { (1, 0) };
    let this: PhysicalExprRef = std::sync::Arc::new(Column::new(inputs[own].schema().field(column).name(), column));
    let equal = inputs[own].equivalence_properties().eq_group();
    let across = on.iter().find_map(|(left, right)| {
        let (near, far) = if side == JoinSide::Left { (left, right) } else { (right, left) };
        let is_key = column_of(near, inputs[own]) == Some(column) || equal.exprs_equal(near, &this);
        column_of(far, inputs[other]).filter(|_| is_key)
    });
    std::iter::once((own, column)).chain(across.map(|key| (other, key))).collect()
}
