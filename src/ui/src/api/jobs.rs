//! Jobs and stages.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use axum::response::Response;
use firesteel_core::status::{JobData, StageData, State, TaskData, Tasks};
use firesteel_scheduler::{JobProperties, StageAttempt, StageId, StageKind, TaskFailure};
use serde_json::{Value, json};

use super::json::{Pieces, array, date, each, enclosed, merged, millis, piece, reply, reply_in_pieces, text};
use super::request::{Error, Params, Result};
use super::{View, tasks};

pub(super) fn job_status(state: State) -> &'static str {
    match state {
        State::Running => "RUNNING",
        State::Succeeded => "SUCCEEDED",
        _ => "FAILED",
    }
}

fn stage_status(state: State) -> &'static str {
    match state {
        State::Pending => "PENDING",
        State::Running => "ACTIVE",
        State::Succeeded => "COMPLETE",
        State::Failed | State::Killed => "FAILED",
        State::Skipped => "SKIPPED",
    }
}

/// How many tasks of each stage attempt were killed, by the reason.
struct Kills(BTreeMap<StageAttempt, BTreeMap<String, u64>>);

impl Kills {
    fn new(view: &View) -> Self {
        let mut kills = Self(BTreeMap::new());
        for task in (view.overview.tasks.killed > 0).then(|| view.store.tasks()).iter().flat_map(Tasks::iter) {
            let reason = match task.failure.as_deref() {
                Some(TaskFailure::Killed { reason }) => reason.clone(),
                Some(denied @ TaskFailure::CommitDenied) => denied.to_string(),
                _ => continue,
            };
            *kills.0.entry(task.task.stage).or_default().entry(reason).or_default() += 1;
        }
        kills
    }

    fn of_job(&self, job: &JobData) -> BTreeMap<&str, u64> {
        let attempts = |&stage| StageAttempt { stage, attempt: 0 }..=StageAttempt { stage, attempt: u32::MAX };
        let mut all = BTreeMap::new();
        for (reason, count) in job.stages.iter().flat_map(|stage| self.0.range(attempts(stage))).flat_map(|it| it.1) {
            *all.entry(reason.as_str()).or_default() += count;
        }
        all
    }
}

/// The newest first.
pub(super) fn list(view: &View, params: &Params) -> Result<Response> {
    let statuses = params.statuses("status", &["RUNNING", "SUCCEEDED", "FAILED", "UNKNOWN"])?;
    let wanted =
        view.store.jobs().into_iter().rev().filter(move |job| statuses.contains(&job_status(job.span.state())));
    let kills = Kills::new(view);
    reply_in_pieces(array(wanted.map(move |job| piece(text(describe_job(&job, &kills))))))
}

pub(super) fn one(view: &View, id: u32) -> Result<Response> {
    reply(describe_job(&*find_job(view, id)?, &Kills::new(view)))
}

fn find_job(view: &View, id: u32) -> Result<Arc<JobData>> {
    view.store.jobs().into_iter().find(|job| job.id.0 == id).ok_or_else(|| Error::unknown("job", id))
}

fn describe_job(job: &JobData, kills: &Kills) -> Value {
    let identity = json!({
        "jobId": job.id,
        "name": job.name,
        "description": job.description,
        "submissionTime": date(job.span.started),
        "completionTime": job.span.ended.map(date),
        "stageIds": job.stages,
        "jobGroup": job.properties.get(JobProperties::GROUP),
        "jobTags": Vec::from_iter(job.properties.tags()),
        "status": job_status(job.span.state()),
        "failureReason": job.span.failure,
        "sqlExecutionId": job.sql_execution,
    });
    let progress = json!({
        "numTasks": job.num_tasks,
        "numActiveTasks": job.tasks.active,
        "numCompletedTasks": job.tasks.succeeded,
        "numSkippedTasks": job.skipped_tasks,
        "numFailedTasks": job.tasks.failed,
        "numKilledTasks": job.tasks.killed,
        "numCompletedIndices": job.completed,
        "numActiveStages": job.stage_attempts.active,
        "numCompletedStages": job.stage_attempts.succeeded,
        "numSkippedStages": job.skipped_stages,
        "numFailedStages": job.stage_attempts.failed,
        "killedTasksSummary": kills.of_job(job),
    });
    merged([identity, progress])
}

/// The newest first.
pub(super) fn stages(view: &View, params: &Params) -> Result<Response> {
    let statuses = params.statuses("status", &["ACTIVE", "COMPLETE", "FAILED", "PENDING", "SKIPPED"])?;
    let writer = StageWriter::new(view, params, false)?;
    let mut stages = view.store.stages();
    stages.retain(|stage| statuses.contains(&stage_status(stage.state)) && writer.has_wanted_tasks(stage));
    reply_in_pieces(array(stages.into_iter().rev().map(move |stage| writer.write(&stage))))
}

pub(super) fn attempts(view: &View, stage: u32, params: &Params) -> Result<Response> {
    let writer = StageWriter::new(view, params, true)?;
    reply_in_pieces(array(find_attempts(view, stage)?.into_iter().map(move |stage| writer.write(&stage))))
}

pub(super) fn attempt(view: &View, stage: Arc<StageData>, params: &Params) -> Result<Response> {
    reply_in_pieces(StageWriter::new(view, params, true)?.write(&stage))
}

fn find_attempts(view: &View, stage: u32) -> Result<Vec<Arc<StageData>>> {
    let mut attempts = view.store.stages();
    attempts.retain(|data| data.id.stage == StageId(stage));
    if attempts.is_empty() { Err(Error::unknown("stage", stage)) } else { Ok(attempts) }
}

pub(super) fn find_attempt(view: &View, stage: u32, attempt: u32) -> Result<Arc<StageData>> {
    let attempts = find_attempts(view, stage)?;
    attempts.iter().find(|data| data.id.attempt == attempt).cloned().ok_or_else(|| {
        let found = Vec::from_iter(attempts.iter().map(|data| data.id.attempt.to_string())).join(",");
        Error::NotFound(format!("unknown attempt for stage {stage}.  Found attempts: [{found}]"))
    })
}

/// The stage attempts that `stage`, `attempt`, `job` and `sql` narrow a request to. `None` if it has none of them.
pub(super) fn chosen_stages(view: &View, params: &Params) -> Result<Option<BTreeSet<StageAttempt>>> {
    let (stage, attempt) = (params.number("stage")?, params.number::<u32>("attempt")?);
    let (job, sql) = (params.number("job")?, params.number("sql")?);
    if stage.is_none() && job.is_none() && sql.is_none() {
        return Ok(None);
    }
    let job = job.map(|job| find_job(view, job)).transpose()?;
    let mut stages = stage.map_or_else(|| Ok(view.store.stages()), |stage| find_attempts(view, stage))?;
    stages.retain(|data| {
        attempt.is_none_or(|attempt| data.id.attempt == attempt)
            && job.as_ref().is_none_or(|job| data.jobs.contains(&job.id))
            && sql.is_none_or(|sql| data.sql_execution == Some(sql))
    });
    Ok(Some(stages.iter().map(|data| data.id).collect()))
}

/// Writes stages with as much about their tasks as a request asks for.
struct StageWriter {
    kills: Kills,
    with_tasks: bool,
    task_statuses: Vec<&'static str>,
    /// Those of the summaries, if any are wanted.
    quantiles: Option<Vec<f64>>,
    tasks: Arc<tasks::Context>,
    /// The positions of each attempt's tasks, if they are needed.
    positions: HashMap<StageAttempt, Vec<usize>>,
}

impl StageWriter {
    fn new(view: &View, params: &Params, has_tasks_by_default: bool) -> Result<Self> {
        let with_tasks = params.flag("details", has_tasks_by_default)?;
        let quantiles = params.quantiles([0.0, 0.25, 0.5, 0.75, 1.0])?;
        let quantiles = params.flag("withSummaries", false)?.then_some(quantiles);
        let (tasks, mut positions) = (Arc::new(tasks::Context::new(view)), HashMap::<_, Vec<_>>::new());
        if with_tasks || quantiles.is_some() {
            tasks.all.iter().enumerate().for_each(|(at, task)| positions.entry(task.task.stage).or_default().push(at));
        }
        let task_statuses = params.statuses("taskStatus", &tasks::STATUSES)?;
        Ok(Self { kills: Kills::new(view), with_tasks, task_statuses, quantiles, tasks, positions })
    }

    fn wants(&self, task: &TaskData) -> bool {
        self.task_statuses.contains(&tasks::status(task.state()))
    }

    fn tasks_of(&self, stage: &StageData) -> impl Iterator<Item = (usize, &TaskData)> {
        self.positions.get(&stage.id).into_iter().flatten().map(|&at| (at, &self.tasks.all[at]))
    }

    fn has_wanted_tasks(&self, stage: &StageData) -> bool {
        let is_filtered = self.with_tasks && self.task_statuses != tasks::STATUSES;
        !is_filtered || self.tasks_of(stage).any(|(_, task)| self.wants(task))
    }

    fn write(&self, stage: &StageData) -> Pieces {
        let all = Vec::from_iter(self.tasks_of(stage).map(|(_, task)| task));
        let (by_executor, now) = (tasks::by_executor(&all, self.tasks.now), self.tasks.now);
        let quantiles = self.quantiles.as_deref();
        let summaries = json!({
            "killedTasksSummary": self.kills.0.get(&stage.id).unwrap_or(&BTreeMap::new()),
            "taskMetricsDistributions": quantiles.and_then(|it| tasks::distributions(&all, it, now)),
            "executorMetricsDistributions": quantiles.and_then(|it| tasks::executor_distributions(&by_executor, it)),
            "executorSummary": self.with_tasks.then_some(by_executor),
        });
        let mut fields = text(merged([describe_stage(stage), summaries]));
        if !self.with_tasks {
            return piece(fields);
        }
        let wanted = Vec::from_iter(self.tasks_of(stage).filter(|(_, task)| self.wants(task)).map(|(at, _)| at));
        let tasks = self.tasks.clone();
        let entry = move |at| piece(format!("\"{}\":{}", tasks.all[at].task.id, text(tasks.describe(at))));
        // The tasks go in before the closing brace.
        fields.pop();
        enclosed(fields + ",\"tasks\":{", wanted.into_iter().map(entry), "}}")
    }
}

fn describe_stage(stage: &StageData) -> Value {
    let (metrics, span) = (&stage.metrics, stage.span.as_ref());
    let progress = json!({
        "status": stage_status(stage.state),
        "stageId": stage.id.stage,
        "attemptId": stage.id.attempt,
        "numTasks": stage.num_tasks,
        "numActiveTasks": stage.tasks.active,
        "numCompleteTasks": stage.tasks.succeeded,
        "numFailedTasks": stage.tasks.failed,
        "numKilledTasks": stage.tasks.killed,
        "numCompletedIndices": stage.completed,
        "submissionTime": span.map(|span| date(span.started)),
        "firstTaskLaunchedTime": stage.first_task.map(date),
        "completionTime": span.and_then(|span| span.ended).map(date),
        "failureReason": span.and_then(|span| span.failure.as_ref()),
    });
    let identity = json!({
        "name": stage.info.name,
        "description": stage.description,
        "details": "",
        "schedulingPool": stage.properties.get(JobProperties::POOL).unwrap_or("default"),
        "rddIds": [],
        "accumulatorUpdates": [],
        "isShufflePushEnabled": false,
        "parentIds": stage.info.parents,
        "jobIds": stage.jobs,
        "shuffleId": if let StageKind::ShuffleMap(shuffle) = stage.info.kind { Some(shuffle) } else { None },
        "sqlExecutionId": stage.sql_execution,
    });
    let measured = json!({
        "executorRunTime": millis(metrics.run_time),
        "resultSize": metrics.result_bytes,
        "diskBytesSpilled": metrics.spilled_bytes,
        "peakExecutionMemory": metrics.peak_memory,
        "inputBytes": metrics.input_bytes,
        "inputRecords": metrics.input_records,
        "outputBytes": metrics.output_bytes,
        "outputRecords": metrics.output_records,
        "shuffleRemoteBlocksFetched": metrics.shuffle_read_remote_blocks,
        "shuffleLocalBlocksFetched": metrics.shuffle_read_local_blocks,
        "shuffleRemoteBytesRead": metrics.shuffle_read_remote_bytes,
        "shuffleLocalBytesRead": metrics.shuffle_read_local_bytes,
        "shuffleReadBytes": metrics.shuffle_read_bytes(),
        "shuffleReadRecords": metrics.shuffle_read_records,
        "shuffleWriteBytes": metrics.shuffle_write_bytes,
        "shuffleWriteRecords": metrics.shuffle_write_records,
    });
    let zeros = "shuffleFetchWaitTime shuffleRemoteBytesReadToDisk shuffleCorruptMergedBlockChunks \
        shuffleMergedFetchFallbackCount shuffleMergedRemoteBlocksFetched shuffleMergedLocalBlocksFetched \
        shuffleMergedRemoteChunksFetched shuffleMergedLocalChunksFetched shuffleMergedRemoteBytesRead \
        shuffleMergedLocalBytesRead shuffleRemoteReqsDuration shuffleMergedRemoteReqsDuration shuffleWriteTime \
        resourceProfileId shuffleMergersCount";
    merged([progress, identity, measured, each(tasks::UNMEASURED, 0), each(zeros, 0)])
}
