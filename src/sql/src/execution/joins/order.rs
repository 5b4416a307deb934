//! Orders inner joins: again and again, the two parts whose join looks smallest are joined.
//!
//! Only the last join of that order is kept to. Its sides are ordered afresh when their turn comes, by which time the
//! keys of what has run tell more.

use std::collections::BTreeSet;
use std::sync::Arc;

use datafusion::arrow::datatypes::Schema;
use datafusion::common::{JoinSide, JoinType};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{PhysicalExprRef, conjunction_opt};
use datafusion::physical_plan::joins::utils::{ColumnIndex, JoinFilter};
use datafusion::physical_plan::joins::{CrossJoinExec, HashJoinExecBuilder, NestedLoopJoinExec, PartitionMode};

use super::graph::{Graph, Inputs, map_columns};
use crate::error::Result;
use crate::execution::Plan;
use crate::execution::estimate::{self, SELECTIVITY, Values, matching_pairs};
use crate::execution::exchange::project;

/// The joins at the top of `plan` in a better order, and the expressions over that which give the columns of `plan`.
pub(super) fn reorder(plan: &Plan) -> Result<Option<(Plan, Vec<PhysicalExprRef>)>> {
    let Some((graph, outputs)) = Graph::of(plan).filter(|(graph, _)| graph.inputs.len() > 2) else { return Ok(None) };
    let class_of = |key| graph.classes.iter().position(|class| class.contains(key));
    let written = graph.written.iter().filter(|keys| !keys.is_empty());
    let written = written.map(|keys| keys.iter().filter_map(class_of).collect()).collect();
    let mut search = Search { parts: parts_of(&graph)?, conditions: graph.conditions.clone(), written, outputs };
    loop {
        let pairs = (1..search.parts.len()).flat_map(|right| (0..right).map(move |left| (left, right)));
        let ranked = pairs.map(|pair| (search.rank(&search.parts[pair.0], &search.parts[pair.1]), pair));
        let ((_, rows), (left, right)) =
            ranked.min_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).expect("there are two parts");
        let (right, left) = (search.parts.remove(right), search.parts.remove(left));
        let joined = search.join(left, right, rows)?;
        if search.parts.is_empty() {
            let outputs = search.outputs.iter().map(|output| bind(output, &joined.columns)).collect::<Result<_>>()?;
            return Ok(Some((joined.plan, outputs)));
        }
        let joined = search.trim(joined)?;
        search.parts.push(joined);
    }
}

/// Some inputs, joined.
struct Part {
    plan: Plan,
    inputs: Inputs,
    rows: f64,
    /// The graph's numbers of the columns of `plan`.
    columns: Vec<usize>,
    /// For each class, those of its keys here that are not yet known to be equal.
    keys: Vec<Vec<(PhysicalExprRef, Values)>>,
}

fn parts_of(graph: &Graph) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for (input, plan) in graph.inputs.iter().enumerate() {
        let (inputs, rows) = (1 << input, estimate::rows(plan));
        let columns: Vec<_> = (0..graph.columns.len()).filter(|&column| graph.columns[column].0 == input).collect();
        let described = |key: &PhysicalExprRef| Ok((Arc::clone(key), Values::of(&bind(key, &columns)?, plan, rows)));
        let own = |class: &Vec<_>| class.iter().filter(|key| graph.inputs_of(key) == inputs).map(described).collect();
        let keys = graph.classes.iter().map(own).collect::<Result<_>>()?;
        parts.push(Part { plan: Arc::clone(plan), inputs, rows, columns, keys });
    }
    // Keys that refer to one small table take no more values than it has rows, whichever two of them meet.
    for class in 0..graph.classes.len() {
        let fewest =
            parts.iter().flat_map(|part| &part.keys[class]).map(|key| key.1.table_rows).fold(f64::MAX, f64::min);
        let keys = parts.iter_mut().flat_map(|part| &mut part.keys[class]);
        keys.for_each(|(_, values)| values.distinct = values.distinct.min(fewest));
    }
    Ok(parts)
}

/// How safe it is to join two parts, from the safest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Link {
    /// By all keys of a join that the query has, or by the numbers of a table's rows.
    Trusted,
    /// By keys that may have few values, so that the join could be far larger than it looks.
    Partial,
    None,
}

struct Search {
    parts: Vec<Part>,
    /// Those that no join tests yet.
    conditions: Vec<(PhysicalExprRef, Inputs)>,
    /// The classes of the keys of each join as it was written.
    written: Vec<Vec<usize>>,
    outputs: Vec<PhysicalExprRef>,
}

impl Search {
    fn rank(&self, left: &Part, right: &Part) -> (Link, f64) {
        let pair = |class: usize| Some((left.keys[class].first()?.1, right.keys[class].first()?.1));
        let keys: Vec<_> = (0..left.keys.len()).filter_map(pair).collect();
        let is_written = self.written.iter().any(|classes| classes.iter().all(|&class| pair(class).is_some()));
        let link = match keys[..] {
            [] => Link::None,
            _ if is_written || keys.iter().any(|(left, right)| left.is_serial() || right.is_serial()) => Link::Trusted,
            _ => Link::Partial,
        };
        let is_tested = self.conditions.iter().any(|(_, needed)| needed & !(left.inputs | right.inputs) == 0);
        (link, (matching_pairs(left.rows, right.rows, &keys) * if is_tested { SELECTIVITY } else { 1.0 }).max(1.0))
    }

    fn join(&mut self, left: Part, right: Part, rows: f64) -> Result<Part> {
        let (mut on, mut keys) = (Vec::new(), Vec::new());
        for (ours, theirs) in left.keys.into_iter().zip(right.keys) {
            if ours.is_empty() || theirs.is_empty() {
                keys.push([ours, theirs].concat());
                continue;
            }
            for (our, their) in
                ours.iter().map(|our| (our, &theirs[0])).chain(theirs[1..].iter().map(|it| (&ours[0], it)))
            {
                on.push((bind(&our.0, &left.columns)?, bind(&their.0, &right.columns)?));
            }
            let fewest = ours.into_iter().chain(theirs).min_by(|a, b| a.1.distinct.total_cmp(&b.1.distinct));
            keys.push(fewest.into_iter().collect());
        }
        let inputs = left.inputs | right.inputs;
        let ready =
            self.conditions.extract_if(.., |(_, needed)| *needed & !inputs == 0).map(|(condition, _)| condition);
        let sides = [(JoinSide::Left, &left.plan, &left.columns), (JoinSide::Right, &right.plan, &right.columns)];
        let filter = conjunction_opt(ready).map(|condition| join_filter(&condition, sides)).transpose()?;
        let plan: Plan = if !on.is_empty() {
            let join = HashJoinExecBuilder::new(left.plan, right.plan, on, JoinType::Inner);
            join.with_filter(filter).with_partition_mode(PartitionMode::CollectLeft).build_exec()?
        } else if filter.is_some() {
            Arc::new(NestedLoopJoinExec::try_new(left.plan, right.plan, filter, &JoinType::Inner, None)?)
        } else {
            Arc::new(CrossJoinExec::new(left.plan, right.plan))
        };
        Ok(Part { plan, inputs, rows, columns: [left.columns, right.columns].concat(), keys })
    }

    /// Drops the columns of `part` that nothing will read.
    fn trim(&self, mut part: Part) -> Result<Part> {
        for (class, keys) in part.keys.iter_mut().enumerate() {
            if self.parts.iter().all(|other| other.keys[class].is_empty()) {
                keys.clear();
            }
        }
        let conditions = self.conditions.iter().map(|(condition, _)| condition);
        let read = columns_in(part.keys.iter().flatten().map(|(key, _)| key).chain(conditions).chain(&self.outputs));
        let schema = part.plan.schema();
        let kept =
            part.columns.iter().zip(schema.fields()).enumerate().filter(|(_, (column, _))| read.contains(column));
        let (columns, items) = kept
            .map(|(at, (column, field))| {
                (*column, (Arc::new(Column::new(field.name(), at)) as _, field.name().clone()))
            })
            .unzip();
        Ok(Part { plan: project(part.plan, items)?, columns, ..part })
    }
}

fn join_filter(condition: &PhysicalExprRef, sides: [(JoinSide, &Plan, &Vec<usize>); 2]) -> Result<JoinFilter> {
    let read = columns_in([condition]);
    let (mut columns, mut indices, mut fields) = (Vec::new(), Vec::new(), Vec::new());
    for (side, plan, own) in sides {
        for (index, column) in own.iter().enumerate().filter(|(_, column)| read.contains(column)) {
            columns.push(*column);
            indices.push(ColumnIndex { index, side });
            fields.push(Arc::clone(&plan.schema().fields()[index]));
        }
    }
    Ok(JoinFilter::new(bind(condition, &columns)?, indices, Arc::new(Schema::new(fields))))
}

fn columns_in<'a>(exprs: impl IntoIterator<Item = &'a PhysicalExprRef>) -> BTreeSet<usize> {
    exprs.into_iter().flat_map(collect_columns).map(|column| column.index()).collect()
}

/// One of the graph's expressions, over a plan that has the graph's `columns`.
fn bind(expr: &PhysicalExprRef, columns: &[usize]) -> Result<PhysicalExprRef> {
    let position = |column: &Column| columns.iter().position(|&it| it == column.index()).expect("it was kept");
    Ok(map_columns(expr, |column| Arc::new(Column::new(column.name(), position(column))))?)
}
