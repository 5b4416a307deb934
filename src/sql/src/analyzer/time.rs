//! Time windows, which filter and multiply the rows below a select list, and `TIME` literals.

use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan, LogicalPlanBuilder, when};

use super::scope::{Attribute, Scope};
use super::{Analyzer, build};
use crate::error::{Result, SqlError};
use crate::functions::{self, Edge, Modifiers, Over, TimeWindow, TypedExpr};
use crate::plan::{Expr, Function, GroupBy, Literal, Select};
use crate::types::{SparkType, parse, text};

/// The microseconds since midnight of `TIME 'text'`.
fn time_literal(text: &str) -> Result<i64> {
    let invalid = || format!("The value of the typed literal TIME is invalid: '{text}'.");
    parse::time(text).ok_or_else(|| SqlError::new("INVALID_TYPED_LITERAL", invalid()))
}

impl Analyzer<'_> {
    /// Resolves `call` if it is a time window, or takes a `TIME` literal.
    pub(super) fn time_function(&mut self, call: &Function, scope: Scope) -> Result<Option<Attribute>> {
        let makes_timestamp = call.name.trim_start_matches("try_").starts_with("make_timestamp");
        match (call.name.as_str(), &call.args[..]) {
            _ if !call.is_plain() => Ok(None),
            (name @ ("window" | "session_window"), args) => {
                let args = self.exprs(args, scope)?;
                let mut window = self.call(name, args)?;
                // `window_time` knows a window by this, wherever the column goes.
                let kind = if name == "window" { "time" } else { "session" };
                window.value.details.metadata = Some(format!(r#"{{"spark.{kind}Window":true}}"#).into());
                Ok(Some(window))
            }
            (name, [date, Expr::Literal(Literal::Time(time)), zone @ ..]) if makes_timestamp && zone.len() < 2 => {
                let (function, time, mut written) = (functions::lookup(name)?, time_literal(time)?, String::new());
                text::write_time(&mut written, time);
                let mut args =
                    vec![self.expr(date, scope)?, Attribute::new(format!("TIME '{written}'"), TypedExpr::null())];
                args.extend(self.exprs(zone, scope)?);
                let (names, args): (Vec<(_, SparkType)>, _) =
                    args.into_iter().map(|arg| ((arg.name, arg.value.data_type.clone()), arg.value)).unzip();
                let value = functions::timestamp_on(name, args, Some(time), &self.conf)?;
                Ok(Some(Attribute::new(function.column_name(name, &names, false), value)))
            }
            _ => Ok(None),
        }
    }

    /// Lets the rest of `select` name the column that a time window among its keys or its items adds to `input`.
    pub(super) fn expose_time_window(&mut self, select: &Select, input: &mut Vec<Attribute>) -> Result<()> {
        let keys = match &select.group_by {
            Some(GroupBy::Keys(keys) | GroupBy::Sets(keys, _)) => &keys[..],
            _ => &[],
        };
        let window = keys.iter().chain(select.items.iter().map(|item| &item.expr)).find(
            |expr| matches!(expr, Expr::Function(call) if matches!(call.name.as_str(), "window" | "session_window")),
        );
        let can_wait = |class: &str| class.starts_with("UNRESOLVED_COLUMN") || class.starts_with("DATATYPE_MISMATCH");
        match window.map(|window| self.expr(window, Scope::of(input))) {
            // It may use an alias from the select list, which is not resolved yet. And a window with unfit arguments
            // adds no column in Spark, which reports a use of that column first.
            Some(Err(error)) if !error.class().is_some_and(can_wait) => return Err(error),
            Some(Ok(window)) if !input.iter().any(|column| self.conf.same_name(&column.name, &window.name)) => {
                input.push(Attribute { hidden: true, ..window });
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives each row of `plan` its time window, or repeats it for each, if `keys` or `exprs` call for one.
    pub(super) fn compute_time_windows(
        &self,
        plan: LogicalPlan,
        keys: &mut [TypedExpr],
        exprs: &mut [&mut DfExpr],
    ) -> Result<LogicalPlan> {
        let all = keys.iter().map(|key| &key.expr).chain(exprs.iter().map(|expr| &**expr));
        let call = match &build::find(all, TimeWindow::is)?[..] {
            [] => return Ok(plan),
            [call] if !build::contains(call, |inner| inner != call && TimeWindow::is(inner)) => call.clone(),
            _ => return Err(SqlError::new("_LEGACY_ERROR_TEMP_1039", "A query can have only one time window.")),
        };
        let window = TimeWindow::of(&call, &self.conf)?;
        let (time, starts, column) = (window.time(), window.starts()?, self.fresh("start"));
        let mut plan = build::filter(plan, [time.expr.is_not_null()])?;
        plan = build::extend(plan, vec![build::named(starts.expr, &column)])?;
        if starts.data_type != time.data_type {
            plan = LogicalPlanBuilder::new(plan).unnest_column(column.clone())?.build()?;
        }
        let mut start = TypedExpr::new(DfExpr::Column(column), time.data_type);
        let mut end = window.end(start.clone())?;
        if window.is_session() {
            let column = self.fresh("end");
            let last = build::named(std::mem::replace(&mut end.expr, DfExpr::Column(column.clone())), &column);
            plan = build::filter(build::extend(plan, vec![last])?, [end.expr.clone().gt(start.expr.clone())])?;
            if keys.iter().any(|key| key.expr == call) {
                let others = keys.iter().filter(|key| !build::contains(&key.expr, TimeWindow::is));
                let others = others.map(|key| functions::normalize(key.clone()).expr).collect();
                plan = self.merge_sessions(plan, others, &mut start, &mut end)?;
            }
        } else {
            // The start tells the window, and is quicker to group by than a struct.
            keys.iter_mut().filter(|key| key.expr == call).for_each(|key| *key = start.clone());
        }
        let pairs = [(call, window.between(start, end)?.expr)];
        for expr in keys.iter_mut().map(|key| &mut key.expr).chain(exprs.iter_mut().map(|expr| &mut **expr)) {
            *expr = build::substitute(std::mem::take(expr), &pairs)?;
        }
        Ok(plan)
    }

    /// Widens each row's `start` and `end` to those of all the rows with its `keys` that overlap or touch in a chain.
    fn merge_sessions(
        &self,
        plan: LogicalPlan,
        mut keys: Vec<DfExpr>,
        start: &mut TypedExpr,
        end: &mut TypedExpr,
    ) -> Result<LogicalPlan> {
        let latest = |value: TypedExpr, keys: &[DfExpr], order_by, end| {
            let over =
                Over { partition_by: keys.to_vec(), order_by, edges: [Edge::Unbounded, end], bounds: Vec::new() };
            functions::window("max", vec![value], Modifiers::default(), over, &self.conf)
        };
        let order = vec![start.expr.clone().sort(true, true)];
        let reach = latest(end.clone(), &keys, order.clone(), Edge::Rows(-1))?.expr;
        let opening = when(reach.gt_eq(start.expr.clone()).is_not_true(), start.expr.clone()).end()?;
        *start = latest(TypedExpr::new(opening, start.data_type.clone()), &keys, order, Edge::Peers)?;
        let plan = self.compute_windows(plan, &mut [&mut start.expr])?;
        keys.push(start.expr.clone());
        *end = latest(end.clone(), &keys, Vec::new(), Edge::Unbounded)?;
        self.compute_windows(plan, &mut [&mut end.expr])
    }
}
