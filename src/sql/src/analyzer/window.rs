//! Window functions.

use std::sync::Arc;

use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan, SortExpr, Window as WindowNode, lit};

use super::expr::is_window;
use super::scope::{Attribute, Scope};
use super::{Analyzer, build, constant_integer};
use crate::error::{Result, SqlError};
use crate::functions::{self, Edge, Kind, Modifiers, Over, TypedExpr};
use crate::plan::{Frame, FrameBound, Function, SortOrder, Window};

/// A key of `ORDER BY`, in a window or in `WITHIN GROUP`.
pub(super) struct SortKey {
    pub key: Attribute,
    pub ascending: bool,
    pub nulls_first: bool,
}

/// How a generated name shows `keys`.
pub(super) fn order_name(keys: &[SortKey]) -> String {
    let name = |SortKey { key, ascending, nulls_first }: &SortKey| {
        let (direction, nulls) = (if *ascending { "ASC" } else { "DESC" }, if *nulls_first { "FIRST" } else { "LAST" });
        format!("{} {direction} NULLS {nulls}", key.name)
    };
    format!("ORDER BY {}", keys.iter().map(name).collect::<Vec<_>>().join(", "))
}

impl Analyzer<'_> {
    pub(super) fn sort_keys(&mut self, order: &[SortOrder], scope: Scope) -> Result<Vec<SortKey>> {
        let key = |&SortOrder { ref expr, ascending, nulls_first }| {
            Ok(SortKey { key: self.expr(expr, scope)?, ascending, nulls_first })
        };
        order.iter().map(key).collect()
    }

    pub(super) fn window_function(&mut self, call: &Function, window: &Window, scope: Scope) -> Result<Attribute> {
        let kind = functions::lookup(&call.name)?.kind();
        let (name, args, modifiers) = self.arguments(call, scope)?;
        let (partition_by, order) =
            (self.exprs(&window.partition_by, scope)?, self.sort_keys(&window.order_by, scope)?);
        let sort = |it: &SortKey| super::select::sort_exprs(it.key.clone(), it.ascending, it.nulls_first);
        let order_by = order.iter().map(sort).collect::<Result<Vec<_>>>()?.concat();
        let mut clauses = Vec::new();
        if let Some(key) = partition_by.iter().find(|key| !key.value.data_type.is_orderable()) {
            let message = format!("Cannot partition by \"{}\", whose type is {}.", key.name, key.value.data_type.sql());
            return Err(SqlError::new("EXPRESSION_TYPE_IS_NOT_ORDERABLE", message));
        } else if !partition_by.is_empty() {
            let names: Vec<_> = partition_by.iter().map(|key| key.name.as_str()).collect();
            clauses.push(format!("PARTITION BY {}", names.join(", ")));
        }
        clauses.extend((!order.is_empty()).then(|| order_name(&order)));
        let (default, offset_frame) = (default_frame(call, kind, !order.is_empty()), offset_frame_name(call, &args)?);
        let frame = window.frame.as_ref().unwrap_or(&default);
        let needs_whole = matches!(call.name.as_str(), "median" | "percentile_cont" | "percentile_disc")
            || (!call.within_group.is_empty() && call.name != "mode");
        if offset_frame.is_some() && window.frame.is_some() {
            return Err(SqlError::new("_LEGACY_ERROR_TEMP_1035", format!("Window function {name} takes no frame.")));
        } else if kind == Kind::Window && call.name != "nth_value" && *frame != default && !order.is_empty() {
            return Err(SqlError::new("_LEGACY_ERROR_TEMP_1036", format!("Window function {name} takes no frame.")));
        }
        let (frame_name, edges, bounds) = self.frame(frame, &order, scope)?;
        clauses.push(offset_frame.unwrap_or(frame_name));
        let partition_by = partition_by.into_iter().map(|key| functions::normalize(key.value).expr).collect();
        let over = Over { partition_by, order_by, edges, bounds };
        let value = functions::window(&call.name, args, modifiers, over, &self.conf)?;
        if needs_whole && (!order.is_empty() || *frame != default) {
            let message = format!("The window of {name} can have neither ORDER BY nor a frame.");
            return Err(SqlError::new("INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC", message));
        }
        Ok(Attribute::new(format!("{name} OVER ({})", clauses.join(" ")), value))
    }

    /// Computes the window functions in `exprs` on top of `plan`, and puts their columns in their place.
    pub(super) fn compute_windows(&self, mut plan: LogicalPlan, exprs: &mut [&mut DfExpr]) -> Result<LogicalPlan> {
        plan = self.python_windows(plan, exprs)?;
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
        let over = Over { partition_by: keys, order_by, edges: [Edge::Unbounded; 2], bounds: Vec::new() };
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
