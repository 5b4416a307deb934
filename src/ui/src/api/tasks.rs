//! Tasks, one by one and in summaries.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, SystemTime};

use axum::response::Response;
use firesteel_core::TaskMetrics;
use firesteel_core::status::{Counts, State, TaskData, Tasks};
use firesteel_scheduler::{ExecutorId, StageAttempt, TaskLocality};
use serde_json::{Map, Value, json};

use super::json::{date, each, merged, millis, reply, reply_with_page, since_epoch};
use super::request::{Error, Params, Result};
use super::{View, executors};

pub(super) const STATUSES: [&str; 5] = ["RUNNING", "SUCCESS", "FAILED", "KILLED", "UNKNOWN"];

/// Spark's metrics that the native engine lacks: of tasks and stages, of shuffle reads, and of push-based shuffles.
pub(super) const UNMEASURED: &str = "executorDeserializeTime executorDeserializeCpuTime executorCpuTime jvmGcTime \
    resultSerializationTime memoryBytesSpilled";
const UNMEASURED_READS: &str = "fetchWaitTime remoteBytesReadToDisk remoteReqsDuration";
const UNMEASURED_PUSHES: &str = "corruptMergedBlockChunks mergedFetchFallbackCount remoteMergedBlocksFetched \
    localMergedBlocksFetched remoteMergedChunksFetched localMergedChunksFetched remoteMergedBytesRead \
    localMergedBytesRead remoteMergedReqsDuration";

type SortKey = fn(&TaskData, SystemTime) -> u128;

/// Spark has only `id` and `runtime`.
const SORT_KEYS: [(&str, SortKey); 14] = [
    ("id", |task, _| task.task.id.0.into()),
    ("index", |task, _| task.task.partition as u128),
    ("attempt", |task, _| task.task.attempt.into()),
    ("launchTime", |task, _| since_epoch(task.started).as_nanos()),
    ("duration", |task, now| task.duration(now).as_nanos()),
    ("runtime", |task, _| task.metrics.run_time.as_nanos()),
    ("executorId", |task, _| executors::rank(&task.task.executor).into()),
    ("status", |task, _| status(task.state()).as_bytes()[0].into()),
    ("input", |task, _| by_bytes(task.metrics.input_bytes, task.metrics.input_records)),
    ("output", |task, _| by_bytes(task.metrics.output_bytes, task.metrics.output_records)),
    ("shuffleRead", |task, _| task.metrics.shuffle_read_bytes().into()),
    ("shuffleWrite", |task, _| task.metrics.shuffle_write_bytes.into()),
    ("spill", |task, _| task.metrics.spilled_bytes.into()),
    ("peakMemory", |task, _| task.metrics.peak_memory.into()),
];

/// Rows decide where there are no bytes, as for `range`.
fn by_bytes(bytes: u64, records: u64) -> u128 {
    (u128::from(bytes) << 64) | u128::from(records)
}

pub(super) fn status(state: State) -> &'static str {
    match state {
        State::Running => "RUNNING",
        State::Succeeded => "SUCCESS",
        State::Killed => "KILLED",
        _ => "FAILED",
    }
}

/// All tasks, with what it takes to describe them.
pub(super) struct Context {
    pub(super) all: Tasks,
    pub(super) now: SystemTime,
    hosts: HashMap<ExecutorId, String>,
}

impl Context {
    pub(super) fn new(view: &View) -> Self {
        let host = |address: &str| address.rsplit_once(':').map_or(address, |(host, _)| host).to_owned();
        let hosts = view.store.executors().into_iter().map(|executor| (executor.id, host(&executor.address)));
        Self { all: view.store.tasks(), now: view.now, hosts: hosts.collect() }
    }

    /// The task at a position in `all`.
    pub(super) fn describe(&self, at: usize) -> Value {
        let data @ TaskData { task, metrics, .. } = &self.all[at];
        json!({
            "taskId": task.id,
            "index": task.partition,
            "attempt": task.attempt,
            "partitionId": task.partition,
            "launchTime": date(data.started),
            "duration": millis(data.duration(self.now)),
            "executorId": task.executor,
            "host": self.hosts.get(&task.executor).map_or("", String::as_str),
            "status": status(data.state()),
            "taskLocality": match task.locality {
                TaskLocality::ProcessLocal => "PROCESS_LOCAL",
                TaskLocality::NodeLocal => "NODE_LOCAL",
                TaskLocality::Any => "ANY",
            },
            "speculative": task.speculative,
            "accumulatorUpdates": [],
            "errorMessage": data.failure.as_ref().map(ToString::to_string),
            "taskMetrics": describe_metrics(metrics),
            "executorLogs": {},
            "schedulerDelay": scheduler_delay(data),
            "gettingResultTime": 0,
        })
    }
}

fn describe_metrics(metrics: &TaskMetrics) -> Value {
    let read = json!({
        "remoteBlocksFetched": metrics.shuffle_read_remote_blocks,
        "localBlocksFetched": metrics.shuffle_read_local_blocks,
        "remoteBytesRead": metrics.shuffle_read_remote_bytes,
        "localBytesRead": metrics.shuffle_read_local_bytes,
        "recordsRead": metrics.shuffle_read_records,
        "shufflePushReadMetrics": each(UNMEASURED_PUSHES, 0),
    });
    let measured = json!({
        "executorRunTime": millis(metrics.run_time),
        "resultSize": metrics.result_bytes,
        "diskBytesSpilled": metrics.spilled_bytes,
        "peakExecutionMemory": metrics.peak_memory,
        "inputMetrics": { "bytesRead": metrics.input_bytes, "recordsRead": metrics.input_records },
        "outputMetrics": { "bytesWritten": metrics.output_bytes, "recordsWritten": metrics.output_records },
        "shuffleReadMetrics": merged([read, each(UNMEASURED_READS, 0)]),
        "shuffleWriteMetrics": {
            "bytesWritten": metrics.shuffle_write_bytes,
            "writeTime": 0,
            "recordsWritten": metrics.shuffle_write_records,
        },
    });
    merged([measured, each(UNMEASURED, 0)])
}

/// The time that a task spent on its way to the executor and back. Unknown unless that reported its end.
fn scheduler_delay(task: &TaskData) -> u64 {
    let ended = task.ended.filter(|_| !task.metrics.run_time.is_zero());
    ended.map_or(0, |ended| millis(task.duration(ended).saturating_sub(task.metrics.run_time)))
}

pub(super) fn list(view: &View, stage: StageAttempt, params: &Params) -> Result<Response> {
    let statuses = params.statuses("status", &STATUSES)?;
    let read_order = |text: &str| {
        let text = text.to_ascii_lowercase().replace("increasing_", "").replace("decreasing_", "-");
        let (_, key) = SORT_KEYS.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim_start_matches('-')))?;
        Some((*key, text.starts_with('-')))
    };
    let expected = format!("one of {}, after a minus for descending order", SORT_KEYS.map(|it| it.0).join(", "));
    let (key, is_descending) = params.first("sortBy", &expected, read_order)?.unwrap_or((SORT_KEYS[0].1, false));
    let tasks = Context::new(view);
    let is_wanted = |task: &TaskData| task.task.stage == stage && statuses.contains(&status(task.state()));
    let wanted = tasks.all.iter().enumerate().filter(|(_, task)| is_wanted(task));
    let mut wanted = Vec::from_iter(wanted.map(|(at, task)| (key(task, view.now), task.task.id, at)));
    match is_descending {
        true => wanted.sort_unstable_by_key(|&it| Reverse(it)),
        false => wanted.sort_unstable(),
    }
    reply_with_page(wanted.len(), params.page(wanted)?.map(move |(_, _, at)| tasks.describe(at)))
}

pub(super) fn summary(view: &View, stage: StageAttempt, params: &Params) -> Result<Response> {
    let (quantiles, tasks) = (params.quantiles([0.05, 0.25, 0.5, 0.75, 0.95])?, view.store.tasks());
    let of_stage = Vec::from_iter(tasks.iter().filter(|task| task.task.stage == stage));
    let none = || Error::NotFound(format!("No tasks reported metrics for {} / {} yet.", stage.stage, stage.attempt));
    reply(distributions(&of_stage, &quantiles, view.now).ok_or_else(none)?)
}

/// The `quantiles` of `values`, of which there are some.
fn spread(values: impl Iterator<Item = u64>, quantiles: &[f64]) -> Value {
    let mut values = Vec::from_iter(values);
    values.sort_unstable();
    let value = |quantile| values[((quantile * values.len() as f64) as usize).min(values.len() - 1)] as f64;
    quantiles.iter().map(value).collect()
}

/// The quantiles of each metric among the tasks that succeeded, if any did.
pub(super) fn distributions(tasks: &[&TaskData], quantiles: &[f64], now: SystemTime) -> Option<Value> {
    let tasks = Vec::from_iter(tasks.iter().filter(|task| task.state() == State::Succeeded));
    tasks.first()?;
    let of = |metric: fn(&TaskMetrics) -> u64| spread(tasks.iter().map(|task| metric(&task.metrics)), quantiles);
    let zeros = Value::from(vec![0.0; quantiles.len()]);
    let read = json!({
        "readBytes": of(TaskMetrics::shuffle_read_bytes),
        "readRecords": of(|it| it.shuffle_read_records),
        "remoteBlocksFetched": of(|it| it.shuffle_read_remote_blocks),
        "localBlocksFetched": of(|it| it.shuffle_read_local_blocks),
        "remoteBytesRead": of(|it| it.shuffle_read_remote_bytes),
        "totalBlocksFetched": of(|it| it.shuffle_read_remote_blocks.saturating_add(it.shuffle_read_local_blocks)),
        "shufflePushReadMetricsDist": each(UNMEASURED_PUSHES, zeros.clone()),
    });
    let measured = json!({
        "quantiles": quantiles,
        "duration": spread(tasks.iter().map(|task| millis(task.duration(now))), quantiles),
        "executorRunTime": of(|it| millis(it.run_time)),
        "resultSize": of(|it| it.result_bytes),
        "gettingResultTime": zeros,
        "schedulerDelay": spread(tasks.iter().map(|task| scheduler_delay(task)), quantiles),
        "peakExecutionMemory": of(|it| it.peak_memory),
        "diskBytesSpilled": of(|it| it.spilled_bytes),
        "inputMetrics": { "bytesRead": of(|it| it.input_bytes), "recordsRead": of(|it| it.input_records) },
        "outputMetrics": { "bytesWritten": of(|it| it.output_bytes), "recordsWritten": of(|it| it.output_records) },
        "shuffleReadMetrics": merged([read, each(UNMEASURED_READS, zeros.clone())]),
        "shuffleWriteMetrics": {
            "writeBytes": of(|it| it.shuffle_write_bytes),
            "writeRecords": of(|it| it.shuffle_write_records),
            "writeTime": zeros,
        },
    });
    Some(merged([measured, each(UNMEASURED, zeros)]))
}

/// What each executor has done of `tasks`.
pub(super) fn by_executor(tasks: &[&TaskData], now: SystemTime) -> Map<String, Value> {
    let mut sums = BTreeMap::<_, (Duration, Counts, TaskMetrics)>::new();
    for task in tasks {
        let (time, counts, metrics) = sums.entry(&task.task.executor).or_default();
        *time = time.saturating_add(task.duration(now));
        counts.note(task.state());
        metrics.add(&task.metrics);
    }
    let describe = |(time, counts, metrics): (Duration, Counts, TaskMetrics)| {
        json!({
            "taskTime": millis(time),
            "failedTasks": counts.failed,
            "succeededTasks": counts.succeeded,
            "killedTasks": counts.killed,
            "inputBytes": metrics.input_bytes,
            "inputRecords": metrics.input_records,
            "outputBytes": metrics.output_bytes,
            "outputRecords": metrics.output_records,
            "shuffleRead": metrics.shuffle_read_bytes(),
            "shuffleReadRecords": metrics.shuffle_read_records,
            "shuffleWrite": metrics.shuffle_write_bytes,
            "shuffleWriteRecords": metrics.shuffle_write_records,
            "memoryBytesSpilled": 0,
            "diskBytesSpilled": metrics.spilled_bytes,
            "isBlacklistedForStage": false,
            "isExcludedForStage": false,
        })
    };
    sums.into_iter().map(|(executor, sums)| (executor.to_string(), describe(sums))).collect()
}

/// The quantiles of each number in the summaries of [`by_executor`], if there are any.
pub(super) fn executor_distributions(summaries: &Map<String, Value>, quantiles: &[f64]) -> Option<Value> {
    let numbers = summaries.values().next()?.as_object()?.iter().filter(|(_, value)| value.is_number());
    let of = |name: &str| spread(summaries.values().filter_map(|summary| summary[name].as_u64()), quantiles);
    Some(merged([json!({ "quantiles": quantiles }), numbers.map(|(name, _)| (name, of(name))).collect()]))
}
