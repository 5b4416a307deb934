//! SQL executions and their plans.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::time::SystemTime;

use axum::response::Response;
use firesteel_core::status::{OperatorData, SqlData, State};
use serde_json::{Value, json};

use super::View;
use super::json::{count_text, date, duration_text, exact_millis, millis, reply, reply_with_page, size_text};
use super::request::{Error, Params, Result};

/// A list without details gives no more of each statement.
const MAX_LISTED_BYTES: usize = 200;

/// Deeper operators are not indented further, or the text would grow with the square of a plan's depth.
const MAX_INDENT: usize = 100;

/// What a request wants of each execution.
struct Form {
    has_nodes: bool,
    has_plan_text: bool,
    now: SystemTime,
}

impl Form {
    fn new(view: &View, params: &Params) -> Result<Self> {
        let (has_nodes, has_plan_text) = (params.flag("details", true)?, params.flag("planDescription", true)?);
        Ok(Self { has_nodes, has_plan_text, now: view.now })
    }
}

/// The oldest first.
pub(super) fn list(view: &View, params: &Params) -> Result<Response> {
    let (form, executions) = (Form::new(view, params)?, view.store.sql_executions());
    let limit = if form.has_nodes || form.has_plan_text { usize::MAX } else { MAX_LISTED_BYTES };
    reply_with_page(executions.len(), params.page(executions)?.map(move |it| describe(&it, &form, limit)))
}

pub(super) fn one(view: &View, id: u64, params: &Params) -> Result<Response> {
    let found = view.store.sql_executions().into_iter().find(|execution| execution.id == id);
    let found = found.ok_or_else(|| Error::unknown("query execution id", id))?;
    reply(describe(&found, &Form::new(view, params)?, usize::MAX))
}

fn describe(execution: &SqlData, form: &Form, text_limit: usize) -> Value {
    let SqlData { description, span, operators, .. } = execution;
    let jobs = |state| Vec::from_iter(execution.jobs.iter().filter(|it| *it.1 == state).map(|(job, _)| job));
    let shown = || operators.values().filter(|_| form.has_nodes);
    let edges = shown()
        .flat_map(|to| inputs(execution, to).map(|from| json!({ "fromId": from.operator.id, "toId": to.operator.id })));
    json!({
        "id": execution.id,
        "status": match span.state() {
            State::Running => "RUNNING",
            State::Succeeded => "COMPLETED",
            _ => "FAILED",
        },
        "description": &description[..description.floor_char_boundary(text_limit)],
        "planDescription": if form.has_plan_text { plan_text(execution) } else { String::new() },
        "submissionTime": date(span.started),
        "duration": millis(span.duration(form.now)),
        "runningJobIds": jobs(State::Running),
        "successJobIds": jobs(State::Succeeded),
        "failedJobIds": jobs(State::Failed),
        "nodes": Vec::from_iter(shown().map(describe_node)),
        "edges": Vec::from_iter(edges),
        "errorMessage": span.failure,
        "omittedNodes": execution.omitted_operators,
    })
}

/// Those of an earlier execution, which filled a cache, are left out.
fn inputs<'a>(execution: &'a SqlData, of: &'a OperatorData) -> impl DoubleEndedIterator<Item = &'a OperatorData> {
    of.operator.inputs.iter().filter_map(|input| execution.operators.get(input))
}

fn describe_node(OperatorData { operator, stage, metrics }: &OperatorData) -> Value {
    let texts = metrics.iter().flat_map(|it| {
        let spill = (it.spilled_bytes > 0).then(|| ("spill size", size_text(it.spilled_bytes)));
        [("number of output rows", count_text(it.rows)), ("duration", duration_text(it.time))].into_iter().chain(spill)
    });
    json!({
        "nodeId": operator.id,
        "nodeName": operator.name,
        "metrics": Vec::from_iter(texts.map(|(name, value)| json!({ "name": name, "value": value }))),
        "detail": operator.detail,
        "stageId": stage,
        "rows": metrics.map(|it| it.rows),
        "timeMs": metrics.map(|it| exact_millis(it.time)),
        "spillBytes": metrics.map(|it| it.spilled_bytes),
    })
}

/// The plan as indented trees, the last to run first. What several operators read is written out once.
fn plan_text(execution: &SqlData) -> String {
    let read: BTreeSet<_> = execution.operators.values().flat_map(|data| &data.operator.inputs).collect();
    let roots = execution.operators.values().filter(|data| !read.contains(&data.operator.id));
    let (mut pending, mut written) = (Vec::from_iter(roots.map(|root| (root, 0))), BTreeSet::new());
    let mut text = "== Physical Plan ==\n".to_owned();
    while let Some((data @ OperatorData { operator, .. }, depth)) = pending.pop() {
        let is_new = written.insert(operator.id);
        let line = format!("{} {}", operator.name, if is_new { &operator.detail } else { "(as above)" });
        writeln!(text, "{:indent$}{}", "", line.trim_end(), indent = 2 * depth.min(MAX_INDENT)).ok();
        pending.extend(inputs(execution, data).rev().filter(|_| is_new).map(|input| (input, depth + 1)));
    }
    text
}
