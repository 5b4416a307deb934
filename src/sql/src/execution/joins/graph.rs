//! A tree of inner joins, taken apart into its inputs and the conditions between them.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{JoinSide, JoinType, NullEquality};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{PhysicalExprRef, ScalarFunctionExpr, split_conjunction};
use datafusion::physical_plan::joins::utils::JoinFilter;
use datafusion::physical_plan::joins::{CrossJoinExec, HashJoinExec, NestedLoopJoinExec};
use datafusion::physical_plan::projection::ProjectionExec;

use crate::execution::Plan;
use crate::execution::layout::has_broadcast_hint;
use crate::execution::lineage::{column_of, has_volatile};
use crate::functions::never_fails;

/// A set of inputs, with a bit for each.
pub(super) type Inputs = u32;

/// The expressions here number the columns of all inputs in a row.
#[derive(Default)]
pub(super) struct Graph {
    pub(super) inputs: Vec<Plan>,
    /// For each column, its input and its position there.
    pub(super) columns: Vec<(usize, usize)>,
    /// Sets of keys that must all be equal. Each key is of one input.
    pub(super) classes: Vec<Vec<PhysicalExprRef>>,
    /// The keys of each join as it was written, by one side of each pair.
    pub(super) written: Vec<Vec<PhysicalExprRef>>,
    /// The other conditions, each with the inputs that must be joined before it is tested.
    pub(super) conditions: Vec<(PhysicalExprRef, Inputs)>,
}

impl Graph {
    /// The graph of the joins at the top of `plan`, and the columns of `plan`, unless they must stay as they are.
    pub(super) fn of(plan: &Plan) -> Option<(Self, Vec<PhysicalExprRef>)> {
        let mut graph = Self::default();
        let outputs = graph.add(plan, 0)?;
        Some((graph, outputs))
    }

    /// The inputs whose columns `expr` reads.
    pub(super) fn inputs_of(&self, expr: &PhysicalExprRef) -> Inputs {
        collect_columns(expr).iter().fold(0, |inputs, column| inputs | 1 << self.columns[column.index()].0)
    }

    /// Adds what `node` joins, and gives its columns.
    fn add(&mut self, node: &Plan, depth: usize) -> Option<Vec<PhysicalExprRef>> {
        if let Some(projection) = node.downcast_ref::<ProjectionExec>().filter(|_| leads_to_join(node)) {
            let columns = self.add(projection.input(), depth)?;
            return projection.expr().iter().map(|item| substitute(&item.expr, &columns)).collect();
        }
        // The search for an order is cubic, and a user who gives a hint is steering.
        if self.inputs.len().max(depth) >= Inputs::BITS as usize || has_broadcast_hint(node) {
            return None;
        }
        let Some((on, filter)) = inner_join(node) else { return Some(self.add_input(node)) };
        let first_input = self.inputs.len();
        let (left, right) = (self.add(node.children()[0], depth + 1)?, self.add(node.children()[1], depth + 1)?);
        let mut written = Vec::new();
        for (left_key, right_key) in on {
            let pair = [substitute(left_key, &left)?, substitute(right_key, &right)?];
            // In another order, a key would be computed for rows that an earlier join had dropped.
            if !pair.iter().all(|key| self.inputs_of(key).count_ones() == 1 && is_safe(key)) {
                return None;
            }
            written.push(Arc::clone(&pair[0]));
            self.equate(pair);
        }
        self.written.push(written);
        if let Some(filter) = filter {
            let columns = filter.column_indices().iter();
            let columns =
                columns.map(|it| Arc::clone(&if it.side == JoinSide::Left { &left } else { &right }[it.index]));
            let whole = substitute(filter.expression(), &columns.collect::<Vec<_>>())?;
            let below = (first_input..self.inputs.len()).fold(0, |inputs, input| inputs | 1 << input);
            // One that can fail waits for the inputs that it followed, and keeps its order among its neighbours.
            for part in split_conjunction(&whole) {
                self.conditions.push((Arc::clone(part), if is_safe(part) { self.inputs_of(part) } else { below }));
            }
        }
        Some([left, right].concat())
    }

    fn add_input(&mut self, input: &Plan) -> Vec<PhysicalExprRef> {
        let (first, schema) = (self.columns.len(), input.schema());
        self.columns.extend((0..schema.fields().len()).map(|column| (self.inputs.len(), column)));
        self.inputs.push(Arc::clone(input));
        schema.fields().iter().zip(first..).map(|(field, at)| Arc::new(Column::new(field.name(), at)) as _).collect()
    }

    fn equate(&mut self, pair: [PhysicalExprRef; 2]) {
        let mut merged: Vec<_> =
            self.classes.extract_if(.., |class| pair.iter().any(|key| class.contains(key))).flatten().collect();
        for key in pair {
            if !merged.contains(&key) {
                merged.push(key);
            }
        }
        self.classes.push(merged);
    }
}

type Keys<'a> = &'a [(PhysicalExprRef, PhysicalExprRef)];

/// The keys and the further condition of `node`, if it is an inner join that may be moved.
fn inner_join(node: &Plan) -> Option<(Keys<'_>, Option<&JoinFilter>)> {
    let parts = if let Some(join) = node.downcast_ref::<HashJoinExec>() {
        let is_plain = join.null_equality() == NullEquality::NullEqualsNothing && !join.contains_projection();
        (is_plain && *join.join_type() == JoinType::Inner).then(|| (join.on(), join.filter()))
    } else if let Some(join) = node.downcast_ref::<NestedLoopJoinExec>() {
        (!join.contains_projection() && *join.join_type() == JoinType::Inner).then(|| (&[][..], join.filter()))
    } else {
        node.is::<CrossJoinExec>().then_some((&[][..], None))
    };
    parts.filter(|_| node.fetch().is_none() && !has_volatile(node))
}

/// Whether `node` only picks and widens the columns of an inner join.
fn leads_to_join(mut node: &Plan) -> bool {
    while let Some(projection) = node.downcast_ref::<ProjectionExec>() {
        node = projection.input();
        if !projection.expr().iter().all(|item| column_of(&item.expr, node).is_some()) {
            return false;
        }
    }
    inner_join(node).is_some()
}

/// Whether `expr` can be computed for any row.
fn is_safe(expr: &PhysicalExprRef) -> bool {
    let may_fail =
        |part: &PhysicalExprRef| Ok(part.downcast_ref::<ScalarFunctionExpr>().is_some_and(|it| !never_fails(it.fun())));
    expr.exists(may_fail).is_ok_and(|found| !found)
}

/// `expr`, with each column replaced by the one of `columns` at its position.
fn substitute(expr: &PhysicalExprRef, columns: &[PhysicalExprRef]) -> Option<PhysicalExprRef> {
    map_columns(expr, |column| Arc::clone(&columns[column.index()])).ok()
}

pub(super) fn map_columns(
    expr: &PhysicalExprRef,
    map: impl Fn(&Column) -> PhysicalExprRef,
) -> datafusion::error::Result<PhysicalExprRef> {
    let replace = |part: PhysicalExprRef| {
        Ok(part.downcast_ref().map(&map).map_or_else(|| Transformed::no(Arc::clone(&part)), Transformed::yes))
    };
    Ok(Arc::clone(expr).transform_up(replace)?.data)
}
