//! Guesses how many rows a plan gives, from its tables' sizes and the ranges of their columns.
//!
//! The guesses decide the order of joins, and never an answer.

use std::collections::BTreeMap;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{JoinType, ScalarValue};
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{
    BinaryExpr, InListExpr, IsNotNullExpr, IsNullExpr, LikeExpr, Literal, NotExpr,
};
use datafusion::physical_expr::{PhysicalExprRef, split_conjunction};
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::{CrossJoinExec, HashJoinExec, NestedLoopJoinExec};

use super::Plan;
use super::input::{InputExec, Origin};
use super::lineage::{column_of, sources};

/// The share of rows that a condition is guessed to keep, if nothing is known of it.
pub(super) const SELECTIVITY: f64 = 0.3;
/// The same for `column = constant`, and for a pattern.
const EQUALITY: f64 = 0.08;

/// What is known of a column, in the table that it comes from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Values {
    pub(super) table_rows: f64,
    /// At most about this many differ.
    pub(super) distinct: f64,
    /// The least and the greatest, if they are stored as integers.
    pub(super) range: Option<(f64, f64)>,
}

impl Values {
    /// Of `expr` over `input`, which gives `rows` rows.
    pub(super) fn of(expr: &PhysicalExprRef, input: &Plan, rows: f64) -> Self {
        let known = column_of(expr, input).and_then(|column| Self::of_column(input, column));
        known.unwrap_or(Self { table_rows: rows, distinct: rows, range: None })
    }

    pub(super) fn of_column(mut node: &Plan, mut column: usize) -> Option<Self> {
        while let Some(&(input, source)) = sources(node, column).first() {
            (node, column) = (node.children()[input], source);
        }
        let scan = node.downcast_ref::<InputExec>()?;
        let Some(Origin::Table(table)) = &scan.origin else { return None };
        let (table_rows, range) = (table.rows().max(1.0), table.range(node.schema().field(column).name()));
        let keys = scan.key_filters.iter().filter(|filter| filter.column == column).map(|filter| filter.keys);
        let distinct = keys.chain(range.map(|(least, greatest)| greatest - least + 1.0)).fold(table_rows, f64::min);
        Some(Self { table_rows, distinct: distinct.max(1.0), range })
    }

    /// Whether it looks like the numbers of its table's rows.
    pub(super) fn is_serial(&self) -> bool {
        self.range.is_some_and(|(least, greatest)| (0.9..8.0).contains(&((greatest - least + 1.0) / self.table_rows)))
    }
}

/// About how many rows `node` gives.
#[recursive::recursive]
pub(super) fn rows(node: &Plan) -> f64 {
    let inputs = node.children();
    let below: Vec<f64> = inputs.iter().map(|input| rows(input)).collect();
    let count = if let Some(scan) = node.downcast_ref::<InputExec>() {
        scan.key_filters.iter().fold(scan.table_rows(), |rows, filter| rows * filter.share)
    } else if let Some(filter) = node.downcast_ref::<FilterExec>() {
        below[0] * selectivity(filter.predicate(), inputs[0])
    } else if let Some(step) = node.downcast_ref::<AggregateExec>().filter(|it| *it.mode() == AggregateMode::Partial) {
        let distinct = |(key, _): &(PhysicalExprRef, _)| Values::of(key, inputs[0], below[0]).distinct;
        step.group_expr().expr().iter().map(distinct).product::<f64>().min(below[0] / 2.0)
    } else if let Some(join) = node.downcast_ref::<HashJoinExec>() {
        let values =
            |(left, right): &(_, _)| (Values::of(left, inputs[0], below[0]), Values::of(right, inputs[1], below[1]));
        let matches = matching_pairs(below[0], below[1], &join.on().iter().map(values).collect::<Vec<_>>());
        joined(*join.join_type(), &below, matches * if join.filter().is_some() { SELECTIVITY } else { 1.0 })
    } else if let Some(join) = node.downcast_ref::<NestedLoopJoinExec>() {
        joined(*join.join_type(), &below, below[0] * below[1] * SELECTIVITY)
    } else if node.is::<CrossJoinExec>() {
        below[0] * below[1]
    } else {
        below.iter().sum()
    };
    count.clamp(1.0, node.fetch().map_or(f64::MAX, |limit| limit.max(1) as f64))
}

fn joined(join_type: JoinType, sides: &[f64], matches: f64) -> f64 {
    let (left, right) = (sides[0], sides[1]);
    match join_type {
        JoinType::Inner => matches,
        JoinType::Left => matches.max(left),
        JoinType::Right => matches.max(right),
        JoinType::Full => matches.max(left + right),
        JoinType::LeftSemi => matches.min(left),
        JoinType::RightSemi => matches.min(right),
        JoinType::LeftAnti | JoinType::LeftMark => left,
        JoinType::RightAnti | JoinType::RightMark => right,
    }
}

/// About how many pairs of a left and a right row agree on `keys`. Each is taken to be the key of its smaller table.
pub(super) fn matching_pairs(left_rows: f64, right_rows: f64, keys: &[(Values, Values)]) -> f64 {
    let choices = |&(left, right): &(Values, Values)| {
        let (rows, key) = if left.table_rows <= right.table_rows { (left_rows, left) } else { (right_rows, right) };
        // A table may have keys that the other never refers to, as a calendar does.
        left.distinct.min(right.distinct).max(key.distinct.min(rows))
    };
    // Several columns of one table take no more values together than it has rows.
    let combinations = |side: fn(&(Values, Values)) -> f64| {
        let mut tables: Vec<f64> = keys.iter().map(side).collect();
        tables.sort_by(f64::total_cmp);
        tables.dedup();
        tables.iter().product::<f64>()
    };
    let most = combinations(|key| key.0.table_rows).min(combinations(|key| key.1.table_rows));
    left_rows * right_rows / keys.iter().map(choices).product::<f64>().min(most).max(1.0)
}

/// About what share of the rows of `input` pass `condition`.
#[recursive::recursive]
fn selectivity(condition: &PhysicalExprRef, input: &Plan) -> f64 {
    // For each column, the shares of its range that lie below the lower bound and below the upper one.
    let mut windows: BTreeMap<usize, (f64, f64)> = BTreeMap::new();
    let mut share = 1.0;
    for part in split_conjunction(condition) {
        match bound(part, input) {
            Some((column, low, high)) => {
                let window = windows.entry(column).or_insert((0.0, 1.0));
                *window = (window.0.max(low), window.1.min(high));
            }
            None => share *= selectivity_of_one(part, input),
        }
    }
    windows.values().fold(share, |share, (low, high)| share * (high - low).max(1e-4))
}

fn selectivity_of_one(condition: &PhysicalExprRef, input: &Plan) -> f64 {
    let one_value = |expr| match column_of(expr, input).and_then(|column| Values::of_column(input, column)) {
        Some(Values { distinct, range: Some(_), .. }) => 1.0 / distinct,
        Some(Values { distinct, .. }) => EQUALITY.max(1.0 / distinct),
        None => EQUALITY,
    };
    let unless = |is_negated, share: f64| if is_negated { 1.0 - share.min(0.9) } else { share.min(1.0) };
    if let Some(binary) = condition.downcast_ref::<BinaryExpr>() {
        let (left, right) = (binary.left(), binary.right());
        match (binary.op(), right.downcast_ref().map(Literal::value)) {
            (Operator::Or, _) => (selectivity(left, input) + selectivity(right, input)).min(1.0),
            (Operator::IsNotDistinctFrom, Some(ScalarValue::Boolean(Some(true)))) => selectivity(left, input),
            (Operator::Eq | Operator::NotEq, _) => unless(*binary.op() == Operator::NotEq, one_value(left)),
            _ => SELECTIVITY,
        }
    } else if let Some(list) = condition.downcast_ref::<InListExpr>() {
        unless(list.negated(), one_value(list.expr()) * list.len() as f64)
    } else if let Some(like) = condition.downcast_ref::<LikeExpr>() {
        unless(like.negated(), EQUALITY)
    } else if let Some(not) = condition.downcast_ref::<NotExpr>() {
        unless(true, selectivity(not.arg(), input))
    } else if condition.is::<IsNullExpr>() || condition.is::<IsNotNullExpr>() {
        unless(condition.is::<IsNotNullExpr>(), EQUALITY)
    } else {
        SELECTIVITY
    }
}

/// For `column < constant` and the like: the column, and the part of its range that passes.
fn bound(condition: &PhysicalExprRef, input: &Plan) -> Option<(usize, f64, f64)> {
    let binary = condition.downcast_ref::<BinaryExpr>()?;
    let constant = stored_number(binary.right().downcast_ref::<Literal>()?.value())?;
    let column = column_of(binary.left(), input)?;
    let (least, greatest) = Values::of_column(input, column)?.range?;
    let below = |value: f64| ((value - least) / (greatest - least + 1.0)).clamp(0.0, 1.0);
    match binary.op() {
        Operator::Lt => Some((column, 0.0, below(constant))),
        Operator::LtEq => Some((column, 0.0, below(constant + 1.0))),
        Operator::Gt => Some((column, below(constant + 1.0), 1.0)),
        Operator::GtEq => Some((column, below(constant), 1.0)),
        _ => None,
    }
}

/// The integer that a file holds for `value`.
fn stored_number(value: &ScalarValue) -> Option<f64> {
    match value {
        ScalarValue::Decimal128(unscaled, ..) => unscaled.map(|unscaled| unscaled as f64),
        _ if value.data_type().is_integer() || value.data_type().is_temporal() => {
            i64::try_from(value.cast_to(&DataType::Int64).ok()?).ok().map(|number| number as f64)
        }
        _ => None,
    }
}
