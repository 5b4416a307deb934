//! Passes the keys of the side of a join that has run into the scans of the side that has not.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, RecordBatch, UInt64Array};
use datafusion::arrow::datatypes::{DataType, UInt64Type};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{BinaryExpr, Column, lit};
use datafusion::physical_expr::{PhysicalExprRef, conjunction_opt};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use firesteel_core::{Broadcast, TaskContext, TaskError};
use serde::{Deserialize, Serialize};

use crate::datasource::{KeySet, KeyTest};
use crate::error::Result;
use crate::execution::Plan;
use crate::execution::batch::Batch;
use crate::execution::dataset::Dataset;
use crate::execution::estimate::{self, Values};
use crate::execution::exchange::{Shuffle, project};
use crate::execution::input::{InputExec, Origin};
use crate::execution::lineage::{column_of, has_volatile, sources};
use crate::execution::planner::Planner;

/// The driver holds eight bytes for each while it makes their set.
const MAX_KEYS: f64 = 8e6;
/// A smaller scan takes less time than the job that gathers the keys.
const MIN_SCANNED_ROWS: f64 = 50_000.0;
/// A filter is worth its cost if it is guessed to keep at most this share of the rows.
const MAX_SHARE: f64 = 0.7;

/// Keeps the rows of a scan whose value in `column` is among the keys of a join above it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::execution) struct KeyFilter {
    pub(in crate::execution) column: usize,
    /// About how many keys there are.
    pub(in crate::execution) keys: f64,
    /// About what share of the rows pass.
    pub(in crate::execution) share: f64,
    first: Option<i64>,
    words: Broadcast<Batch>,
}

impl KeyFilter {
    pub(in crate::execution) fn test(&self, task: &TaskContext) -> Result<KeyTest, TaskError> {
        let words = self.words.value(task)?[0].0.column(0).as_primitive::<UInt64Type>().values().clone();
        Ok(KeyTest::new(self.column, KeySet { first: self.first, words }))
    }
}

/// The values that a key has in the side that has run.
#[derive(Clone)]
pub(in crate::execution) struct Keys {
    count: f64,
    least: i64,
    greatest: i64,
    first: Option<i64>,
    words: Broadcast<Batch>,
}

/// A key of the side that has run, and the key of the other that must equal it.
pub(super) struct KeyPair {
    pub(super) known: PhysicalExprRef,
    pub(super) values: Values,
    pub(super) wanted: PhysicalExprRef,
}

impl KeyPair {
    /// Whether it is worth learning how many rows there are, when the guess is `rows`. Filters often keep far fewer.
    pub(super) fn may_filter(&self, rows: f64, other: &Plan) -> bool {
        self.can_filter(rows / 10.0, other)
    }

    /// Whether the keys of `rows` rows would spare some scan of `other` much work.
    fn can_filter(&self, rows: f64, other: &Plan) -> bool {
        let mut found = false;
        let is_flat = self.wanted.data_type(&other.schema()).is_ok_and(|key| !key.is_nested() && !key.is_null());
        if let Some(column) = column_of(&self.wanted, other).filter(|_| is_flat && rows <= MAX_KEYS) {
            _ = rewrite_scans(other, column, &mut |scan, column| {
                found |= self.share(rows, scan, column).is_some();
                Ok(None)
            });
        }
        found
    }

    /// About what share of a scan has one of `keys` keys in `column`, if that is worth testing.
    fn share(&self, keys: f64, scan: &Plan, column: usize) -> Option<f64> {
        let target = Values::of_column(scan, column)?;
        let keys = keys.min(self.values.distinct);
        // With no range to go by, a few keys are tried: the scan stops testing if they drop nothing.
        let choices = if target.range.is_some() { target.distinct } else { self.values.distinct.min(target.distinct) };
        let is_cheap = target.range.is_none() && keys * 100.0 < target.table_rows;
        let is_worth = target.table_rows >= MIN_SCANNED_ROWS && 2.0 * keys < estimate::rows(scan).max(MIN_SCANNED_ROWS);
        (is_worth && (keys <= MAX_SHARE * choices || is_cheap)).then(|| (keys / choices).min(1.0))
    }
}

impl Planner<'_> {
    fn keys_of(&self, shuffle: &Arc<Shuffle>, key: &PhysicalExprRef) -> Result<Keys> {
        if let Some((_, keys)) = shuffle.key_sets.lock().iter().find(|(known, _)| known == key) {
            return Ok(keys.clone());
        }
        let known = shuffle.by_partition();
        let only_key = project(Arc::clone(&known.fragments[0]), vec![(Arc::clone(key), "key".to_owned())])?;
        let mut numbers = Vec::with_capacity(known.rows as usize);
        self.run(&Dataset::new(only_key, known.rows), &mut |batch| {
            let (all, nulls) = (KeySet::numbers(batch.column(0))?, batch.column(0).nulls());
            match nulls {
                Some(nulls) => numbers.extend(nulls.valid_indices().map(|row| all[row])),
                None => numbers.extend_from_slice(&all),
            }
            Ok(())
        })?;
        let (least, greatest) = (numbers.iter().min().map_or(0, |it| *it), numbers.iter().max().map_or(0, |it| *it));
        let set = KeySet::new(&numbers, least, greatest);
        let count = set.len().unwrap_or(numbers.len()) as f64;
        let words = RecordBatch::try_from_iter([("words", Arc::new(UInt64Array::new(set.words, None)) as ArrayRef)])?;
        let keys = Keys { count, least, greatest, first: set.first, words: self.sc.broadcast(vec![Batch(words)])? };
        shuffle.key_sets.lock().push((Arc::clone(key), keys.clone()));
        Ok(keys)
    }

    /// `other`, with scans that drop the rows whose key no row of `known` has.
    pub(super) fn filter_scans(&self, known: &Arc<Shuffle>, pair: &KeyPair, other: Plan) -> Result<Plan> {
        let column = column_of(&pair.wanted, &other).filter(|_| pair.can_filter(known.by_partition().rows, &other));
        let Some(column) = column else { return Ok(other) };
        let Keys { count: keys, least, greatest, first, words } = self.keys_of(known, &pair.known)?;
        let filtered = rewrite_scans(&other, column, &mut |node, column| {
            let (Some(scan), Some(share)) = (node.downcast_ref::<InputExec>(), pair.share(keys, node, column)) else {
                return Ok(None);
            };
            let mut scan = scan.clone();
            scan.key_filters.push(KeyFilter { column, keys, share, first, words: words.clone() });
            let bounds = [(Operator::GtEq, least), (Operator::LtEq, greatest)];
            let bounds = bounds.into_iter().filter_map(|(operator, bound)| compare(&scan, column, operator, bound));
            scan.predicate = conjunction_opt(scan.predicate.iter().cloned().chain(bounds));
            Ok(Some(Arc::new(scan)))
        })?;
        Ok(filtered.unwrap_or(other))
    }
}

/// A condition on an integer column, by which whole row groups are skipped.
fn compare(scan: &InputExec, column: usize, operator: Operator, bound: i64) -> Option<PhysicalExprRef> {
    let field = Arc::clone(&scan.schema().fields()[column]);
    let data_type: &DataType = Some(field.data_type()).filter(|it| KeySet::is_integer(it))?;
    let bound = ScalarValue::from(bound).cast_to(data_type).ok()?;
    Some(Arc::new(BinaryExpr::new(Arc::new(Column::new(field.name(), column)), operator, lit(bound))))
}

/// Lets `rewrite` replace each scan of a table whose rows reach `column` of `node`. Gives `None` if it replaced none.
#[recursive::recursive]
fn rewrite_scans(
    node: &Plan,
    column: usize,
    rewrite: &mut dyn FnMut(&Plan, usize) -> Result<Option<Plan>>,
) -> Result<Option<Plan>> {
    if node.downcast_ref::<InputExec>().is_some_and(|scan| matches!(scan.origin, Some(Origin::Table(_)))) {
        return rewrite(node, column);
    }
    if has_volatile(node) {
        return Ok(None);
    }
    let (mut inputs, mut is_changed) = (node.children().into_iter().cloned().collect::<Vec<_>>(), false);
    for (input, column) in sources(node, column) {
        if let Some(rewritten) = rewrite_scans(&inputs[input], column, rewrite)? {
            (inputs[input], is_changed) = (rewritten, true);
        }
    }
    Ok(if is_changed { Some(replace_children_if_necessary(Arc::clone(node), inputs)?) } else { None })
}
