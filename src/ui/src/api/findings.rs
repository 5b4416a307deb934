//! What has made stages slow: skew, spills and stragglers, each with its numbers and what to try.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use axum::response::Response;
use firesteel_core::status::{StageData, State, TaskData};
use serde_json::{Value, json};

use super::json::{count_text, duration_text, exact_millis, reply, size_text};
use super::request::{Params, Result};
use super::{View, jobs};

const MAX_FINDINGS: usize = 100;

/// A task stands out if it has more than this many times the rows, or the time, of a typical one.
const FACTOR: u32 = 3;

/// Less than this beyond a typical task's is not worth anyone's attention.
const NOTABLE_TIME: Duration = Duration::from_secs(1);
const NOTABLE_ROWS: u64 = 1_000_000;

struct Finding<'a> {
    kind: &'static str,
    /// The worst.
    task: Option<&'a TaskData>,
    /// Rows, bytes or milliseconds.
    value: Value,
    median: Value,
    message: String,
    advice: &'static str,
}

/// Those of the newest stage first.
pub(super) fn answer(view: &View, params: &Params) -> Result<Response> {
    let (chosen, all) = (jobs::chosen_stages(view, params)?, view.store.tasks());
    let mut stages = view.store.stages();
    stages.retain(|stage| chosen.as_ref().is_none_or(|chosen| chosen.contains(&stage.id)));
    let mut by_stage = HashMap::<_, Vec<_>>::new();
    all.iter().for_each(|task| by_stage.entry(task.task.stage).or_default().push(task));
    let findings = stages.iter().rev().flat_map(|stage| {
        let tasks = by_stage.get(&stage.id).map_or(&[][..], Vec::as_slice);
        let uneven = unevenness(stage, tasks, view.now);
        uneven.into_iter().chain(spill(stage, tasks)).map(|finding| describe(stage, finding))
    });
    reply(Vec::from_iter(findings.take(MAX_FINDINGS)))
}

fn describe(stage: &StageData, Finding { kind, task, value, median, message, advice }: Finding) -> Value {
    json!({
        "kind": kind,
        "stageId": stage.id.stage,
        "attemptId": stage.id.attempt,
        "sqlExecutionId": stage.sql_execution,
        "taskId": task.map(|task| task.task.id),
        "executorId": task.map(|task| &task.task.executor),
        "value": value,
        "median": median,
        "message": message,
        "advice": advice,
    })
}

/// The lower one, so that of two tasks the smaller is typical.
fn median<T: Ord + Copy>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut values = Vec::from_iter(values);
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable(middle).1)
}

/// The task with far the most rows, and the slowest of those that are slow without having many.
fn unevenness<'a>(stage: &StageData, tasks: &[&'a TaskData], now: SystemTime) -> Vec<Finding<'a>> {
    let succeeded = || tasks.iter().filter(|task| task.state() == State::Succeeded);
    let rows = |task: &TaskData| task.metrics.records_read();
    let typical = median(succeeded().map(|task| rows(task))).zip(median(succeeded().map(|task| task.duration(now))));
    // The first tasks to end are the smallest, and not yet typical.
    let is_half_done = stage.completed >= (stage.num_tasks as u64).div_ceil(2);
    let Some((typical_rows, typical_time)) = typical.filter(|_| is_half_done) else { return Vec::new() };
    let has_many_rows = |task: &TaskData| rows(task) > typical_rows.saturating_mul(FACTOR.into());
    let is_late = |task: &TaskData| task.duration(now) >= typical_time.saturating_add(NOTABLE_TIME);
    // A task that was killed may have been overtaken by its speculative copy.
    let suspects = || tasks.iter().copied().filter(|task| task.state() != State::Failed);

    let matters = |task: &TaskData| is_late(task) || rows(task) >= typical_rows.saturating_add(NOTABLE_ROWS);
    let largest = suspects().filter(|task| has_many_rows(task) && matters(task)).max_by_key(|task| rows(task));
    let skew = largest.map(|task| Finding {
        kind: "skew",
        task: Some(task),
        value: rows(task).into(),
        median: typical_rows.into(),
        message: format!(
            "Task {} read {} rows in {}. The median task read {} in {}.",
            task.task.id,
            count_text(rows(task)),
            duration_text(task.duration(now)),
            count_text(typical_rows),
            duration_text(typical_time),
        ),
        advice: if task.metrics.shuffle_read_records > task.metrics.input_records {
            "A few keys have most of the rows, and the rows of a key go to one task. Filter out NULL and placeholder \
             keys first, add a second key, or raise spark.sql.autoBroadcastJoinThreshold so that a join's smaller side \
             is broadcast."
        } else {
            "One part of the input is far larger than the others. Write it in more files or row groups, avoid \
             compression that cannot be split such as gzip, or repartition after reading."
        },
    });

    let is_slow = |task: &TaskData| is_late(task) && task.duration(now) > typical_time.saturating_mul(FACTOR);
    let slowest = suspects().filter(|task| is_slow(task) && !has_many_rows(task)).max_by_key(|task| task.duration(now));
    let straggler = slowest.map(|task| Finding {
        kind: "straggler",
        task: Some(task),
        value: exact_millis(task.duration(now)).into(),
        median: exact_millis(typical_time).into(),
        message: format!(
            "Task {} {} {} on executor {}, with no unusual number of rows. The median task took {}.",
            task.task.id,
            if task.ended.is_some() { "took" } else { "has run for" },
            duration_text(task.duration(now)),
            task.task.executor,
            duration_text(typical_time),
        ),
        advice: "Look for a busy node, a CPU limit or a slow store, or for rows that cost much more than others, as in \
                 a join that multiplies them. With spark.speculation=true another executor runs a copy of a slow task.",
    });
    skew.into_iter().chain(straggler).collect()
}

fn spill<'a>(stage: &StageData, tasks: &[&'a TaskData]) -> Option<Finding<'a>> {
    let spilled = Some(stage.metrics.spilled_bytes).filter(|&bytes| bytes > 0)?;
    let spillers = || tasks.iter().copied().filter(|task| task.metrics.spilled_bytes > 0);
    let worst = spillers().max_by_key(|task| task.metrics.spilled_bytes);
    let mut message = format!("Tasks wrote {} to disk for want of memory.", size_text(spilled));
    if let Some(TaskData { task, metrics, .. }) = worst {
        let (count, most) = (spillers().count(), size_text(metrics.spilled_bytes));
        message += &format!(" {count} of {} spilled, and task {} the most, {most}.", tasks.len(), task.id);
    }
    Some(Finding {
        kind: "spill",
        task: worst,
        value: spilled.into(),
        median: median(tasks.iter().map(|task| task.metrics.spilled_bytes)).into(),
        message,
        advice: "Raise spark.executor.memory (spark.driver.memory on a local master), or make tasks smaller with a \
                 lower spark.sql.adaptive.advisoryPartitionSizeInBytes or a higher spark.sql.shuffle.partitions.",
    })
}
