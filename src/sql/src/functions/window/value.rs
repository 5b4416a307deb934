//! Functions that give the value of another row.

use std::collections::VecDeque;
use std::ops::Range;

use datafusion::arrow::array::{ArrayRef, BooleanArray};
use datafusion::arrow::compute::kernels::zip::zip;
use serde::{Deserialize, Serialize};

use super::{Edge, Evaluator, Frames, positive, reframe};
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::aggregate::{Aggregation, boolean_option, integer_option};
use crate::functions::call::Call;
use crate::functions::function::{Function, fill};
use crate::functions::signature::{ANY, INT, unexpected_type};
use crate::types::SparkType;

pub(super) fn functions() -> Vec<Function> {
    let neighbour = |names, resolver| {
        Function::window(names, &[ANY, INT, ANY, ANY], resolver)
            .defaults([TypedExpr::int(1), TypedExpr::null(), TypedExpr::boolean(false)])
            .evaluator(Nth::evaluator)
            .written_by(|name, args| fill(&format!("{name}({{}}, {{}}, {{}})"), args))
            .nulls_by(|call| call.like_args(call.arg_type(0), call.args.len() == 2 && call.has_no_null()))
    };
    vec![
        neighbour(&["lag"], |call| shifted(call, -1)),
        neighbour(&["lead"], |call| shifted(call, 1)),
        Function::window(&["nth_value"], &[ANY, INT, ANY], |mut call| {
            let ignores_nulls = boolean_option(&call, 2)? || call.modifiers.ignore_nulls;
            let (nth, result) =
                (Nth { n: positive(&call, 1)?, from_end: false, ignores_nulls }, call.arg_type(0).clone());
            call.args.truncate(1);
            call.aggregated(result, &nth)
        })
        .defaults([TypedExpr::boolean(false)])
        .evaluator(Nth::evaluator)
        .written_by(|_, args| match args {
            [_, _, (flag, _)] if flag == "true" => fill("nth_value({}, {}) ignore nulls", args),
            _ => fill("nth_value({}, {})", args),
        }),
    ]
}

/// `lead`, or with a `direction` of -1 `lag`.
fn shifted(mut call: Call, direction: isize) -> Result<TypedExpr> {
    let (result, default) = (call.arg_type(0).clone(), call.arg_type(2).clone());
    if call.constant(1)?.is_null() {
        return Err(SqlError::new("_LEGACY_ERROR_TEMP_1035", format!("The offset of `{}` is NULL.", call.name())));
    }
    let ahead = integer_option(&call, 1)? as isize * direction;
    let ignores_nulls = (boolean_option(&call, 3)? || call.modifiers.ignore_nulls) && ahead != 0;
    let casts_implicitly = match (&default, &result) {
        (SparkType::Null, _) => true,
        (SparkType::String, to) => to.is_numeric() || to.is_datetime() || *to == SparkType::Binary || call.conf.ansi,
        (from, SparkType::String) => from.is_atomic(),
        (from, to) if from.is_nested() => std::mem::discriminant(from) == std::mem::discriminant(to),
        (from, to) => (from.is_numeric() && to.is_numeric()) || (from.is_datetime() && to.is_datetime()),
    };
    if default != result && (!casts_implicitly || call.coerce(2, &result).is_err()) {
        return Err(unexpected_type(call.name(), 2, &result.to_string(), &default));
    }
    let [value, _, default, _] = call.take()?;
    let has_default = default.value().is_none_or(|default| !default.is_null());
    call.args = [value].into_iter().chain(has_default.then_some(default)).collect();
    match (ignores_nulls, ahead < 0) {
        (false, _) => reframe(&mut call, Edge::Rows(ahead), Edge::Rows(ahead)),
        (true, true) => reframe(&mut call, Edge::Unbounded, Edge::Rows(-1)),
        (true, false) => reframe(&mut call, Edge::Rows(1), Edge::Unbounded),
    }
    let n = if ignores_nulls { ahead.unsigned_abs() } else { 1 };
    call.aggregated(result, &Nth { n, from_end: ahead < 0, ignores_nulls })
}

/// The value of one row of a frame. If there is no such row, any second argument takes its place.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Nth {
    /// From 1.
    pub n: usize,
    pub from_end: bool,
    /// Whether only rows with a value count.
    pub ignores_nulls: bool,
}

impl Nth {
    pub fn evaluator(call: &Aggregation) -> Result<Box<dyn Evaluator>> {
        Ok(Box::new(Values { nth: call.options()?, valued: VecDeque::new(), seen: 0 }))
    }
}

struct Values {
    nth: Nth,
    /// When NULLs are ignored, the rows of the frame that have a value, as far as they matter.
    valued: VecDeque<usize>,
    /// The first row that has not been looked at for that.
    seen: usize,
}

impl Evaluator for Values {
    fn evaluate(&mut self, rows: &Frames) -> Result<ArrayRef> {
        let Nth { n, from_end, ignores_nulls } = self.nth;
        let (has_value, mut found) = (rows.has_no_null(&rows.args[..1]), Vec::new());
        let mut pick = |frame: &Range<usize>| {
            if !ignores_nulls {
                return (frame.len() >= n).then(|| if from_end { frame.end - n } else { frame.start + n - 1 });
            }
            while self.valued.pop_front_if(|row| *row < frame.start).is_some() {}
            self.seen = self.seen.max(frame.start);
            while self.seen < frame.end && (from_end || self.valued.len() < n) {
                self.valued.extend(has_value(self.seen).then_some(self.seen));
                self.valued.drain(..self.valued.len().saturating_sub(n));
                self.seen += 1;
            }
            (self.valued.len() == n).then(|| self.valued[if from_end { 0 } else { n - 1 }])
        };
        let values = rows.values_at(|frame| {
            let row = pick(frame);
            found.push(row.is_some());
            row
        })?;
        let Some(default) = rows.args.get(1) else { return Ok(values) };
        Ok(zip(&BooleanArray::from(found), &values, &default.slice(rows.first - rows.offset, values.len()))?)
    }

    fn needs_from(&self, last: &Range<usize>, _: bool) -> usize {
        match self.nth {
            Nth { ignores_nulls: true, .. } => self.valued.front().copied().unwrap_or(self.seen),
            Nth { from_end: true, n, .. } => last.end.saturating_sub(n).max(last.start),
            Nth { .. } => last.start,
        }
    }
}
