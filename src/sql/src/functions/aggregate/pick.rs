//! Aggregates that give one of a group's values.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, make_comparator};
use datafusion::arrow::compute::SortOptions;
use datafusion::common::ScalarValue;
use datafusion::functions_aggregate::min_max::{max_udaf, min_udaf};
use datafusion::logical_expr::Expr;

use super::fold::{Fold, folding};
use super::gather::{Gather, Grouped, gathering};
use super::udaf::{Aggregation, Aggregator};
use crate::error::{Result, SqlError};
use crate::functions::args::{Floating, with_floating};
use crate::functions::call::Call;
use crate::functions::function::{Function, fill};
use crate::functions::nested::{GAP, Shape, gather};
use crate::functions::signature::{ANY, BOOLEAN};
use crate::functions::udf::Binding;
use crate::functions::window::{Evaluator, Frames, Nth};
use crate::functions::{TypedExpr, normalize};

pub(super) fn functions() -> Vec<Function> {
    let edge = |names, resolver| {
        Function::aggregate(names, &[ANY, ANY], resolver)
            .optional(1)
            .evaluator(Nth::evaluator)
            .written_by(|name, args| fill(&format!("{name}({{}})"), args))
    };
    vec![
        Function::aggregate(&["min"], &[ANY], extreme::<false>).aggregator(own_extreme::<false>),
        Function::aggregate(&["max"], &[ANY], extreme::<true>).aggregator(own_extreme::<true>),
        Function::aggregate(&["min_by"], &[ANY, ANY], extreme_by).aggregator(|it| by_key(it, false, true)),
        Function::aggregate(&["max_by"], &[ANY, ANY], extreme_by).aggregator(|it| by_key(it, true, true)),
        Function::aggregate(&["bool_and", "every"], &[BOOLEAN], |call| call.forward("min")),
        Function::aggregate(&["bool_or", "any", "some"], &[BOOLEAN], |call| call.forward("max")),
        edge(&["first", "first_value", "any_value"], |call| first_or_last(call, false))
            .aggregator(|it| gathering(it, Pick::First)),
        edge(&["last", "last_value"], |call| first_or_last(call, true)).aggregator(|it| gathering(it, Pick::Last)),
    ]
}

fn extreme<const MAX: bool>(mut call: Call) -> Result<TypedExpr> {
    let result = call.arg_type(0).clone();
    call.require_order(&result)?;
    call.modifiers.distinct = false;
    if result.is_nested() {
        call.args.push(normalize(call.args[0].clone()));
    }
    // DataFusion does not take NaN to be the largest value, nor a nested NULL to be the smallest.
    if result.is_floating() || result.is_nested() || call.over.is_some() {
        return call.returning(result);
    }
    Ok(call.aggregating(if MAX { max_udaf() } else { min_udaf() }, result))
}

fn own_extreme<const MAX: bool>(call: &Arc<Aggregation>) -> Result<Box<dyn Aggregator>> {
    if call.result.is_floating() {
        return with_floating!(call.result, T => folding(call, Extreme::<T, MAX>(PhantomData)));
    }
    by_key(call, MAX, false)
}

fn extreme_by(mut call: Call) -> Result<TypedExpr> {
    call.require_order(call.arg_type(1))?;
    call.map_arg(1, |_, key| Ok(normalize(key)))?;
    call.modifiers.distinct = false;
    call.returning_same()
}

fn by_key(call: &Arc<Aggregation>, is_max: bool, last_wins: bool) -> Result<Box<dyn Aggregator>> {
    gathering(call, Pick::Best { key: call.types.len() - 1, is_max, last_wins })
}

fn first_or_last(mut call: Call, from_end: bool) -> Result<TypedExpr> {
    let ignores_nulls = match call.args.get(1).map(|flag| flag.value().filter(|_| flag.is_literal)) {
        None => call.modifiers.ignore_nulls,
        Some(Some(ScalarValue::Boolean(Some(flag)))) => call.modifiers.ignore_nulls || *flag,
        Some(_) => {
            let message = format!("The second argument of `{}` must be TRUE or FALSE.", call.name());
            return Err(SqlError::new("_LEGACY_ERROR_TEMP_1210", message));
        }
    };
    call.args.truncate(1);
    call.modifiers.distinct = false;
    if ignores_nulls && call.over.is_none() {
        let has_value = call.args[0].expr.clone().is_not_null();
        call.modifiers.filter =
            Some(call.modifiers.filter.take().map_or(has_value.clone(), |it| Expr::and(it.is_true(), has_value)));
    }
    let result = call.arg_type(0).clone();
    call.aggregated(result, &Nth { n: 1, from_end, ignores_nulls })
}

/// Which row has the value.
#[derive(Clone, Copy)]
enum Pick {
    First,
    Last,
    /// The one with the largest or the smallest of the argument `key`.
    Best {
        key: usize,
        is_max: bool,
        /// Whether of rows with equal keys it is the last.
        last_wins: bool,
    },
}

impl Pick {
    /// Says whether the second of two rows, which comes later, takes the place of the first.
    fn judge(self, columns: &[ArrayRef]) -> Result<impl Fn(usize, usize) -> bool + use<>> {
        let compare = match self {
            Self::Best { key, .. } => Some(make_comparator(&columns[key], &columns[key], SortOptions::default())?),
            Self::First | Self::Last => None,
        };
        Ok(move |old, new| match (self, &compare) {
            (Self::Best { is_max, last_wins, .. }, Some(compare)) => match compare(new, old) {
                Ordering::Equal => last_wins,
                order => order.is_gt() == is_max,
            },
            _ => matches!(self, Self::Last),
        })
    }
}

impl Gather for Pick {
    fn required(&self) -> Option<usize> {
        if let Self::Best { key, .. } = self { Some(*key) } else { None }
    }

    fn reduces(&self) -> bool {
        true
    }

    fn reduce(&self, rows: Grouped, _: &Aggregation) -> Result<Grouped> {
        let (replaces, mut best) = (self.judge(&rows.columns)?, vec![GAP; rows.group_count]);
        for (row, &group) in rows.groups.iter().enumerate() {
            let best = &mut best[group as usize];
            if *best == GAP || replaces(*best as usize, row) {
                *best = row as u32;
            }
        }
        best.retain(|&row| row != GAP);
        rows.select(best)
    }

    fn finish(&self, shape: Shape, columns: Vec<ArrayRef>, _: &Arc<Aggregation>) -> Result<ArrayRef> {
        let rows = (0..shape.rows()).map(|group| shape.range(group).next().map_or(GAP, |row| row as u32));
        gather(&columns[0], &rows.collect::<Vec<_>>())
    }

    fn for_frames(&self) -> Option<Box<dyn Evaluator>> {
        Some(Box::new(Contenders { pick: *self, rows: VecDeque::new(), seen: 0 }))
    }
}

/// The rows of a frame that no later row has displaced, so that the first is the best.
struct Contenders {
    pick: Pick,
    rows: VecDeque<usize>,
    seen: usize,
}

impl Evaluator for Contenders {
    fn evaluate(&mut self, rows: &Frames) -> Result<ArrayRef> {
        let replaces = self.pick.judge(rows.args)?;
        let is_wanted = rows.has_no_null(&rows.args[rows.args.len() - 1..]);
        rows.values_at(|frame| {
            while self.rows.pop_front_if(|row| *row < frame.start).is_some() {}
            for row in (self.seen.max(frame.start)..frame.end).filter(|row| is_wanted(*row)) {
                while self.rows.pop_back_if(|old| replaces(*old - rows.offset, row - rows.offset)).is_some() {}
                self.rows.push_back(row);
            }
            self.seen = frame.end;
            self.rows.front().copied()
        })
    }

    fn needs_from(&self, last: &Range<usize>, _: bool) -> usize {
        self.rows.front().copied().unwrap_or(last.end)
    }
}

/// `min` of floats, or with `MAX` `max`. The state is the value so far, and whether there is one.
#[derive(Clone, Copy)]
struct Extreme<T, const MAX: bool>(PhantomData<T>);

impl<T: Floating, const MAX: bool> Fold for Extreme<T, MAX> {
    type Value = T;
    type State = (f64, i64);
    type Output = T;
    const IS_ASSOCIATIVE: bool = true;

    fn add(state: &mut (f64, i64), value: T) {
        Self::merge(state, (value.widen(), 1));
    }

    fn merge(state: &mut (f64, i64), other: (f64, i64)) {
        let (low, high) = if MAX { (state.0, other.0) } else { (other.0, state.0) };
        if other.1 != 0 && (state.1 == 0 || low < high || (high.is_nan() && !low.is_nan())) {
            *state = other;
        }
    }

    fn finish(self, (value, seen): (f64, i64), _: &Binding) -> Result<Option<T>> {
        Ok((seen != 0).then(|| T::narrow(value)))
    }
}
