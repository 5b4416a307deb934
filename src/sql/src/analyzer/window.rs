//! Window functions.

use std::sync::Arc;

use datafusion::common::ScalarValue;
use datafusion::logical_expr::{
    Expr as DfExpr, LogicalPlan, SortExpr, Window as WindowNode, WindowFrame, WindowFrameBound, WindowFrameUnits, lit,
};

use super::expr::is_window;
use super::scope::{Attribute, Scope};
use super::{Analyzer, build, constant_integer};
use crate::error::{Result, SqlError};
use crate::functions::{self, Kind, Modifiers, Over, TypedExpr};
use crate::plan::{Expr, Frame, FrameBound, Function, Literal, Window};
use crate::types::{SparkType, TimeZone};

const UNBOUNDED: ScalarValue = ScalarValue::UInt64(None);

impl Analyzer<'_> {
    pub(super) fn window_function(&mut self, call: &Function, window: &Window, scope: Scope) -> Result<Attribute> {
        let kind = functions::lookup(&call.name)?.kind();
        let (name, args, modifiers) = self.arguments(call, scope)?;
        let mut clauses = Vec::new();
        let partition_by = self.exprs(&window.partition_by, scope)?;
        if !partition_by.is_empty() {
            let names: Vec<_> = partition_by.iter().map(|key| key.name.as_str()).collect();
            clauses.push(format!("PARTITION BY {}", names.join(", ")));
        }
        let (mut order_by, mut key_types, mut names) = (Vec::new(), Vec::new(), Vec::new());
        for order in &window.order_by {
            let key = self.expr(&order.expr, scope)?;
            let direction = if order.ascending { "ASC" } else { "DESC" };
            names.push(format!("{} {direction} NULLS {}", key.name, if order.nulls_first { "FIRST" } else { "LAST" }));
            key_types.push(key.value.data_type.clone());
            order_by.push(SortExpr::new(super::select::sort_key(key)?, order.ascending, order.nulls_first));
        }
        if !names.is_empty() {
            clauses.push(format!("ORDER BY {}", names.join(", ")));
        } else if kind == Kind::Window {
            let message = format!("Window function {name} requires the window to be ordered. Add ORDER BY.");
            return Err(SqlError::new("_LEGACY_ERROR_TEMP_1037", message));
        }
        let default = default_frame(call, kind, !order_by.is_empty());
        if kind == Kind::Window && call.name != "nth_value" && window.frame.as_ref().is_some_and(|it| *it != default) {
            return Err(SqlError::new("_LEGACY_ERROR_TEMP_1036", format!("Window function {name} takes no frame.")));
        }
        let (frame_name, frame) = self.frame(window.frame.as_ref().unwrap_or(&default), &key_types, scope)?;
        clauses.push(offset_frame_name(call, &args)?.unwrap_or(frame_name));
        let partition_by = partition_by.into_iter().map(|key| functions::normalize(key.value).expr).collect();
        let value = functions::window(&call.name, args, modifiers, Over { partition_by, order_by, frame }, &self.conf)?;
        Ok(Attribute::new(format!("{name} OVER ({})", clauses.join(" ")), value))
    }

    /// The frame's text and the frame, in a window that is ordered by keys of these types.
    fn frame(&mut self, frame: &Frame, keys: &[SparkType], scope: Scope) -> Result<(String, WindowFrame)> {
        let mismatch = |class: &str, message| Err(SqlError::new(format!("DATATYPE_MISMATCH.{class}"), message));
        let is_whole = (&frame.start, &frame.end) == (&FrameBound::Preceding(None), &FrameBound::Following(None));
        if !frame.rows && !is_whole && keys.is_empty() {
            return mismatch("RANGE_FRAME_WITHOUT_ORDER", "A RANGE frame needs ORDER BY.");
        }
        if !frame.rows && !is_whole && keys.iter().any(|key| key.contains(|it| matches!(it, SparkType::Struct(_)))) {
            return Err(SqlError::unsupported("a RANGE frame that is ordered by a struct"));
        }
        let (start_name, start) = self.bound(&frame.start, frame.rows, keys, scope)?;
        let (end_name, end) = self.bound(&frame.end, frame.rows, keys, scope)?;
        use WindowFrameBound::{CurrentRow, Following, Preceding};
        match (&start, &end) {
            (Following(unbounded), _) | (_, Preceding(unbounded)) if unbounded.is_null() => {
                return mismatch("SPECIFIED_WINDOW_FRAME_INVALID_BOUND", "The frame starts after it ends.");
            }
            (Preceding(low), Preceding(high)) | (Following(high), Following(low))
                if !low.is_null() && !high.is_null() && low < high =>
            {
                return mismatch("SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON", "The frame starts after it ends.");
            }
            (Following(after), Preceding(_) | CurrentRow) | (CurrentRow, Preceding(after))
                if ScalarValue::new_zero(&after.data_type()).ok().as_ref() != Some(after) =>
            {
                return mismatch("SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON", "The frame starts after it ends.");
            }
            _ => {}
        }
        let name = format!("{} BETWEEN {start_name} AND {end_name}", if frame.rows { "ROWS" } else { "RANGE" });
        let units = if frame.rows || is_whole { WindowFrameUnits::Rows } else { WindowFrameUnits::Range };
        Ok((name, WindowFrame::new_bounds(units, start, end)))
    }

    fn bound(
        &mut self,
        bound: &FrameBound,
        rows: bool,
        keys: &[SparkType],
        scope: Scope,
    ) -> Result<(String, WindowFrameBound)> {
        let (direction, offset, make): (_, _, fn(_) -> _) = match bound {
            FrameBound::CurrentRow => return Ok(("CURRENT ROW".to_owned(), WindowFrameBound::CurrentRow)),
            FrameBound::Preceding(offset) => ("PRECEDING", offset, WindowFrameBound::Preceding),
            FrameBound::Following(offset) => ("FOLLOWING", offset, WindowFrameBound::Following),
            FrameBound::Offset(offset) => {
                let distance = Some(Expr::Literal(Literal::Number(offset.unsigned_abs().to_string())));
                let bound = if *offset < 0 { FrameBound::Preceding(distance) } else { FrameBound::Following(distance) };
                return Ok((format!("{offset} FOLLOWING"), self.bound(&bound, rows, keys, scope)?.1));
            }
        };
        let Some(offset) = offset else { return Ok((format!("UNBOUNDED {direction}"), make(UNBOUNDED))) };
        let Attribute { name, value, .. } = self.expr(offset, scope)?;
        let offset = match keys {
            _ if rows => constant_integer(&value)?.flatten().and_then(|it| u64::try_from(it).ok()).map(Into::into),
            [key] => self.range_offset(value, key)?,
            _ => {
                let message = "A RANGE frame with an offset needs exactly one ORDER BY key.";
                return Err(SqlError::new("DATATYPE_MISMATCH.RANGE_FRAME_MULTI_ORDER", message));
            }
        };
        let offset = offset.ok_or_else(|| SqlError::unsupported(format!("the frame bound {name} {direction} here")))?;
        Ok((format!("{name} {direction}"), make(offset)))
    }

    /// `offset` in the form that DataFusion adds to a sort key of the type `key`, if that gives Spark's frame.
    fn range_offset(&self, offset: TypedExpr, key: &SparkType) -> Result<Option<ScalarValue>> {
        if key.is_numeric() && offset.data_type.is_numeric() {
            let Some(offset) = functions::cast(offset, key, &self.conf)?.constant()? else { return Ok(None) };
            return Ok((offset >= ScalarValue::new_zero(&offset.data_type())?).then_some(offset));
        }
        // DataFusion knows nothing of the session's zone, where a day may not be 24 hours long.
        let is_time =
            *key == SparkType::TimestampNtz || (*key == SparkType::Timestamp && self.conf.time_zone == TimeZone::UTC);
        let is_date = *key == SparkType::Date;
        Ok(match offset.constant()? {
            Some(ScalarValue::Int32(Some(days @ 0..))) if is_date => Some(ScalarValue::new_interval_mdn(0, days, 0)),
            Some(ScalarValue::IntervalYearMonth(Some(months @ 0..))) if is_date || is_time => {
                Some(ScalarValue::new_interval_mdn(months, 0, 0))
            }
            Some(ScalarValue::DurationMicrosecond(Some(micros @ 0..))) if is_time => {
                micros.checked_mul(1000).map(|nanos| ScalarValue::new_interval_mdn(0, 0, nanos))
            }
            _ => None,
        })
    }

    /// Computes the window functions in `exprs` on top of `plan`, and puts their columns in their place.
    pub(super) fn compute_windows(&self, mut plan: LogicalPlan, exprs: &mut [&mut DfExpr]) -> Result<LogicalPlan> {
        let is_innermost = |expr: &DfExpr| {
            is_window(expr) && !build::contains(expr, |inner| !std::ptr::eq(inner, expr) && is_window(inner))
        };
        let keys = |expr: &DfExpr| match expr {
            DfExpr::WindowFunction(call) => Some((call.params.partition_by.clone(), call.params.order_by.clone())),
            _ => None,
        };
        loop {
            let mut calls = build::find(exprs.iter().map(|expr| &**expr), is_innermost)?;
            let Some(first) = calls.first().map(keys) else { return Ok(plan) };
            // One operator computes the functions that need the same order.
            calls.retain(|call| keys(call) == first);
            let (mut named, mut pairs) = (Vec::new(), Vec::new());
            for call in calls {
                let column = self.fresh("window");
                named.push(build::named(call.clone(), &column));
                pairs.push((call, DfExpr::Column(column)));
            }
            plan = LogicalPlan::Window(WindowNode::try_new(named, Arc::new(plan))?);
            for expr in exprs.iter_mut() {
                **expr = build::substitute(std::mem::take(*expr), &pairs)?;
            }
        }
    }

    /// `plan` with each row's position, from 1, among those with the same `keys`, and an expression for it.
    pub(super) fn number_rows(
        &self,
        plan: LogicalPlan,
        keys: Vec<DfExpr>,
        mut order_by: Vec<SortExpr>,
    ) -> Result<(LogicalPlan, DfExpr)> {
        if order_by.is_empty() {
            order_by.push(lit(1).sort(true, true));
        }
        let over = Over { partition_by: keys, order_by, frame: WindowFrame::new(Some(true)) };
        let mut number = functions::window("row_number", Vec::new(), Modifiers::default(), over, &self.conf)?.expr;
        Ok((self.compute_windows(plan, &mut [&mut number])?, number))
    }
}

fn default_frame(call: &Function, kind: Kind, is_ordered: bool) -> Frame {
    let rows = !is_ordered || (kind == Kind::Window && !matches!(call.name.as_str(), "nth_value" | "cume_dist"));
    let end = if is_ordered { FrameBound::CurrentRow } else { FrameBound::Following(None) };
    Frame { rows, start: FrameBound::Preceding(None), end }
}

/// Spark shows `lag` and `lead` with a frame of the one row that they read.
fn offset_frame_name(call: &Function, args: &[TypedExpr]) -> Result<Option<String>> {
    let sign = match call.name.as_str() {
        "lag" => -1,
        "lead" => 1,
        _ => return Ok(None),
    };
    let offset = args.get(1).map(constant_integer).transpose()?.flatten().flatten().unwrap_or(1).saturating_mul(sign);
    Ok(Some(format!("ROWS BETWEEN {offset} FOLLOWING AND {offset} FOLLOWING")))
}
