//! The frame of a window.

use datafusion::common::ScalarValue;
use datafusion::logical_expr::Expr as DfExpr;

use super::Analyzer;
use super::scope::{Attribute, Scope};
use super::window::SortKey;
use crate::error::{Result, SqlError};
use crate::functions::{self, Edge, TypedExpr};
use crate::plan::{Frame, FrameBound};
use crate::types::IntervalField::Day;
use crate::types::SparkType::{
    CalendarInterval, Date, DayTimeInterval, Decimal, Integer, Timestamp, TimestampNtz, YearMonthInterval,
};

fn mismatch<T>(subclass: &str, message: impl Into<String>) -> Result<T> {
    Err(SqlError::new(format!("DATATYPE_MISMATCH.{subclass}"), message))
}

impl Analyzer<'_> {
    /// The text of a frame in a window that is ordered by `keys`, its edges, and their bounds.
    pub(super) fn frame(
        &mut self,
        frame: &Frame,
        keys: &[SortKey],
        scope: Scope,
    ) -> Result<(String, [Edge; 2], Vec<DfExpr>)> {
        let key = if let (false, [key]) = (frame.rows, keys) { Some(key) } else { None };
        let (start, end) =
            (self.offset(&frame.start, frame.rows, key, scope)?, self.offset(&frame.end, frame.rows, key, scope)?);
        if frame.start == FrameBound::Following(None) || frame.end == FrameBound::Preceding(None) {
            return mismatch("SPECIFIED_WINDOW_FRAME_INVALID_BOUND", "The frame starts after it ends.");
        } else if let (Some(low), Some(high)) = (&start.1, &end.1) {
            let is_reversed = || functions::call(">", vec![low.clone(), high.clone()], &self.conf)?.constant();
            if low.data_type != high.data_type {
                return mismatch("SPECIFIED_WINDOW_FRAME_DIFF_TYPES", "The bounds of the frame have different types.");
            } else if low.data_type.is_atomic() && is_reversed()? == Some(true.into()) {
                return mismatch("SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON", "The frame starts after it ends.");
            }
        }
        let mut bounds = Vec::new();
        let mut edge = |bound: &FrameBound, offset: Option<TypedExpr>| match (bound, offset, key) {
            (FrameBound::CurrentRow, ..) if frame.rows => Ok(Edge::Rows(0)),
            (_, Some(offset), _) if frame.rows => match offset.constant()? {
                Some(ScalarValue::Int32(Some(ahead))) => Ok(Edge::Rows(ahead as isize)),
                _ => mismatch("UNEXPECTED_NULL", "The bound of a ROWS frame must not be NULL."),
            },
            (FrameBound::Preceding(None) | FrameBound::Following(None), ..) => Ok(Edge::Unbounded),
            _ if keys.is_empty() => mismatch("RANGE_FRAME_WITHOUT_ORDER", "A RANGE frame needs ORDER BY."),
            (_, None, _) => Ok(Edge::Peers),
            (_, _, None) => mismatch("RANGE_FRAME_MULTI_ORDER", "A RANGE frame with an offset needs exactly one key."),
            (_, Some(offset), Some(key)) => {
                bounds.push(functions::normalize(self.moved(key, offset)?).expr);
                Ok(Edge::Bound)
            }
        };
        let edges = [edge(&frame.start, start.1)?, edge(&frame.end, end.1)?];
        Ok((format!("{} BETWEEN {} AND {}", if frame.rows { "ROWS" } else { "RANGE" }, start.0, end.0), edges, bounds))
    }

    /// The text of `bound`, and if it has an offset, how far ahead it is. `key` is the only one of a RANGE frame.
    fn offset(
        &mut self,
        bound: &FrameBound,
        rows: bool,
        key: Option<&SortKey>,
        scope: Scope,
    ) -> Result<(String, Option<TypedExpr>)> {
        let (given, is_behind) = match bound {
            FrameBound::CurrentRow => return Ok(("CURRENT ROW".to_owned(), None)),
            FrameBound::Preceding(None) => return Ok(("UNBOUNDED PRECEDING".to_owned(), None)),
            FrameBound::Following(None) => return Ok(("UNBOUNDED FOLLOWING".to_owned(), None)),
            FrameBound::Preceding(Some(offset)) => (self.expr(offset, scope)?, true),
            FrameBound::Following(Some(offset)) => (self.expr(offset, scope)?, false),
            FrameBound::Offset(ahead) => {
                let narrow = i32::try_from(*ahead).ok().map(TypedExpr::int);
                (Attribute::new(ahead.to_string(), narrow.unwrap_or(TypedExpr::long(*ahead))), false)
            }
        };
        if given.value.constant()?.is_none() {
            return Err(SqlError::new("_LEGACY_ERROR_TEMP_0064", "The bound of a frame must be a literal."));
        }
        let mut text = format!("{} {}", given.name, if is_behind { "PRECEDING" } else { "FOLLOWING" });
        let Attribute { name, mut value, .. } =
            if is_behind { self.call("negative", vec![given.clone()])? } else { given };
        if let Some(target) = key.map(|it| &it.key.value.data_type)
            && ![&Date, &Timestamp, &value.data_type].contains(&target)
            && let Ok(cast) = functions::cast(value.clone(), target, &self.conf)
        {
            let inner = name.strip_prefix("negative(").filter(|_| is_behind).map(|rest| format!("(- {rest}"));
            (text, value) = (format!("{} FOLLOWING", inner.unwrap_or(name)), cast);
        }
        let found = &value.data_type;
        if !(*found == Integer
            || (!rows && (found.is_numeric() || found.is_ansi_interval() || *found == CalendarInterval)))
        {
            return mismatch(
                "SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE",
                format!("This frame cannot have a bound of type {}.", found.sql()),
            );
        }
        Ok((text, Some(value)))
    }

    /// The value of the sort key that is `ahead` of each row's own.
    fn moved(&self, key: &SortKey, ahead: TypedExpr) -> Result<TypedExpr> {
        let (value, call) = (key.key.value.clone(), |name, args| functions::call(name, args, &self.conf));
        let data_type = value.data_type.clone();
        match (&data_type, &ahead.data_type) {
            (Date, Integer | YearMonthInterval(..) | DayTimeInterval(Day, Day)) => {}
            (Timestamp | TimestampNtz, CalendarInterval | YearMonthInterval(..) | DayTimeInterval(..)) => {}
            (key, offset) if key == offset => {}
            (key, offset) => {
                let message = format!("A RANGE frame over {} cannot have a bound of type {}.", key.sql(), offset.sql());
                return mismatch("RANGE_FRAME_INVALID_TYPE", message);
            }
        }
        let ahead = if key.ascending { ahead } else { call("negative", vec![ahead])? };
        match data_type {
            Decimal(..) => functions::decimal_bound(value, ahead, &self.conf),
            _ => call("+", vec![value, ahead]),
        }
    }
}
