//! What each event does to the status store's tables.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::SystemTime;

use firesteel_conf::{ConfError, SparkConf};
use firesteel_scheduler::{
    ExecutorId, JobId, JobProperties, RddId, StageAttempt, StageId, StageInfo, TaskDescription, TaskFailure, TaskId,
    TaskLocation,
};

use super::tables::{Table, TaskLog};
use super::{
    ApplicationData, Counts, DatasetData, ExecutorData, JobData, ListenerEvent, OperatorData, Overview,
    SQL_EXECUTION_ID, Span, SqlData, StageData, State, TaskData,
};
use crate::{OperatorMetrics, TaskMetrics, TaskReport, conf};

/// The most operators that are kept of one execution.
const MAX_OPERATORS: usize = 2000;

/// How much of its execution's text describes a job.
const JOB_DESCRIPTION_BYTES: usize = 200;

#[derive(Debug)]
pub(super) struct Tables {
    pub(super) overview: Overview,
    pub(super) jobs: Table<JobId, JobData>,
    pub(super) stages: Table<StageAttempt, StageData>,
    pub(super) active_stages: BTreeSet<StageAttempt>,
    pub(super) running: BTreeMap<TaskId, (TaskData, Vec<OperatorMetrics>)>,
    pub(super) ended: TaskLog,
    pub(super) executors: Table<ExecutorId, ExecutorData>,
    pub(super) datasets: BTreeMap<RddId, Arc<DatasetData>>,
    pub(super) sql: Table<u64, SqlData>,
}

impl Tables {
    pub(super) fn new(conf: &SparkConf) -> Result<Self, ConfError> {
        Ok(Self {
            overview: Overview::default(),
            jobs: Table::new(conf.get(&conf::RETAINED_JOBS)?),
            stages: Table::new(conf.get(&conf::RETAINED_STAGES)?),
            active_stages: BTreeSet::new(),
            running: BTreeMap::new(),
            ended: TaskLog::new(conf.get(&conf::RETAINED_TASKS)?),
            executors: Table::with_ended_limit(conf.get(&conf::RETAINED_DEAD_EXECUTORS)?),
            datasets: BTreeMap::new(),
            sql: Table::new(conf.get(&conf::RETAINED_EXECUTIONS)?),
        })
    }

    pub(super) fn record(&mut self, event: &ListenerEvent, time: SystemTime) {
        self.overview.revision += 1;
        if let Some(application) = &mut self.overview.application {
            application.updated = application.updated.max(time);
        }
        match event {
            ListenerEvent::ApplicationStart(info) => {
                let span = Span::start(info.started);
                self.overview.application = Some(ApplicationData { info: info.clone(), span, updated: time });
            }
            ListenerEvent::ApplicationEnd { failure } => {
                if let Some(application) = &mut self.overview.application {
                    application.span.end(time, failure.as_ref());
                }
            }
            &ListenerEvent::ExecutorAdded { ref executor, ref address, ref host, cores } => {
                let data = self.add_executor(executor, time);
                (data.address, data.host, data.cores) = (address.clone(), host.clone(), cores);
                self.overview.cores = self.overview.cores.saturating_add(cores.into());
                self.overview.first_executor.get_or_insert(time);
            }
            ListenerEvent::ExecutorRemoved { executor, reason, was_retired } => {
                self.remove_executor(executor, &reason.message, *was_retired, time)
            }
            ListenerEvent::ExecutorMetrics { executor, metrics } => {
                if let Some(data) = self.executors.get_mut(executor) {
                    data.metrics.clone_from(metrics);
                }
            }
            ListenerEvent::Exclusion { target, excluded } => {
                let is_target = |data: &&mut Arc<ExecutorData>| match target {
                    TaskLocation::Executor(executor) => data.id == *executor,
                    TaskLocation::Host(host) => data.host.as_ref() == Some(host),
                };
                let targets = self.executors.rows.values_mut().filter(is_target);
                targets.for_each(|data| Arc::make_mut(data).is_excluded = *excluded);
            }
            ListenerEvent::JobStart { job, stages, properties } => self.start_job(*job, stages, properties, time),
            ListenerEvent::JobEnd { job, failure } => self.end_job(*job, failure.as_ref(), time),
            ListenerEvent::StageSubmitted { stage, attempt, num_tasks } => {
                self.start_stage(stage, *attempt, *num_tasks, time)
            }
            ListenerEvent::StageCompleted { stage, failure } => self.end_stage(*stage, failure.as_ref(), time),
            ListenerEvent::TaskStart { task } => self.start_task(task, time),
            ListenerEvent::TaskProgress(reports) => {
                for TaskReport { task, metrics, operators } in reports {
                    if let Some((data, known)) = self.running.get_mut(task) {
                        data.metrics = *metrics;
                        known.clone_from(operators);
                    }
                }
            }
            // That task has been counted already, as a success.
            ListenerEvent::TaskEnd { task, failure: Some(TaskFailure::Resubmitted), .. } => {
                self.count_task(task, |_, completed| *completed = completed.saturating_sub(1))
            }
            ListenerEvent::TaskEnd { task, failure, metrics, operators } => {
                self.end_task(task, failure.as_ref(), *metrics, operators, time)
            }
            &ListenerEvent::DatasetPersisted { rdd, ref name, level, num_partitions } => {
                let data = DatasetData { id: rdd, name: name.clone(), level, num_partitions, blocks: BTreeMap::new() };
                self.datasets.insert(rdd, Arc::new(data));
            }
            ListenerEvent::BlockUpdated { rdd, partition, executor, size } => {
                let Some(data) = self.datasets.get_mut(rdd) else { return };
                let blocks = Arc::make_mut(Arc::make_mut(data).blocks.entry(executor.clone()).or_default());
                match size {
                    Some(size) => blocks.insert(*partition, *size),
                    None => blocks.remove(partition),
                };
            }
            ListenerEvent::DatasetUnpersisted { rdd } => drop(self.datasets.remove(rdd)),
            &ListenerEvent::SqlStart { execution: id, ref description } => {
                let (jobs, operators, omitted_operators) = Default::default();
                let (description, span) = (description.as_str().into(), Span::start(time));
                self.sql.insert(id, SqlData { id, description, jobs, operators, omitted_operators, span });
                self.overview.sql_executions.note(State::Running);
            }
            ListenerEvent::SqlPlan { execution, operators } => {
                let Some(data) = self.sql.get_mut(execution) else { return };
                let room = MAX_OPERATORS.saturating_sub(data.operators.len());
                for operator in operators.iter().take(room).cloned().map(Arc::new) {
                    data.operators.insert(operator.id, OperatorData { operator, stage: None, metrics: None });
                }
                data.omitted_operators += operators.len().saturating_sub(room);
            }
            ListenerEvent::SqlEnd { execution, failure } => {
                let Some(data) = self.sql.get_mut(execution) else { return };
                self.overview.sql_executions.note(data.span.end(time, failure.as_ref()));
                self.sql.end(*execution);
            }
        }
    }

    fn add_executor(&mut self, id: &ExecutorId, time: SystemTime) -> &mut ExecutorData {
        self.overview.executors.note(State::Running);
        let data = ExecutorData::new(id.clone(), time);
        Arc::make_mut(self.executors.rows.entry(id.clone()).insert_entry(Arc::new(data)).into_mut())
    }

    fn remove_executor(&mut self, id: &ExecutorId, reason: &String, was_retired: bool, time: SystemTime) {
        let data = match self.executors.get_mut(id) {
            Some(data) => data,
            None => self.add_executor(id, time),
        };
        data.span.end(time, Some(reason));
        data.was_retired = was_retired;
        let cores = data.cores.into();
        self.overview.cores = self.overview.cores.saturating_sub(cores);
        self.overview.executors.note(if was_retired { State::Succeeded } else { State::Failed });
        self.executors.end(id.clone());
        let held = self.datasets.values_mut().filter(|data| data.blocks.contains_key(id));
        held.for_each(|data| drop(Arc::make_mut(data).blocks.remove(id)));
    }

    fn start_job(&mut self, id: JobId, stages: &[StageInfo], properties: &JobProperties, time: SystemTime) {
        let sql_execution = properties.get(SQL_EXECUTION_ID).and_then(|id| id.parse().ok());
        let mut description = properties.get(JobProperties::DESCRIPTION).map(Arc::from);
        if let Some(execution) = sql_execution.and_then(|execution| self.sql.get_mut(&execution)) {
            execution.jobs.insert(id, State::Running);
            let text = &execution.description;
            description.get_or_insert_with(|| text[..text.floor_char_boundary(JOB_DESCRIPTION_BYTES)].into());
        }
        let mut job = JobData {
            id,
            name: stages.iter().max_by_key(|stage| stage.id).map(|last| last.name.clone()).unwrap_or_default(),
            description,
            properties: properties.clone(),
            sql_execution,
            stages: stages.iter().map(|stage| stage.id).collect(),
            stage_attempts: Counts::default(),
            skipped_stages: 0,
            num_tasks: stages.iter().fold(0, |sum, stage| sum.saturating_add(stage.num_partitions as u64)),
            skipped_tasks: 0,
            completed: 0,
            tasks: Counts::default(),
            span: Span::start(time),
        };
        for info in stages {
            let Some(shared) = self.last_attempt(info.id).and_then(|id| self.stages.get_mut(&id)) else {
                let pending = pending(info, Some(&job));
                self.stages.insert(pending.id, pending);
                continue;
            };
            shared.jobs.push(id);
            job.completed = job.completed.saturating_add(shared.completed);
            if shared.state == State::Running {
                job.stage_attempts.active += 1;
                job.tasks.active += shared.tasks.active;
            }
        }
        self.jobs.insert(id, job);
        self.overview.jobs.note(State::Running);
    }

    fn end_job(&mut self, id: JobId, failure: Option<&String>, time: SystemTime) {
        let Some(job) = self.jobs.get_mut(&id) else { return };
        let state = job.span.end(time, failure);
        self.overview.jobs.note(state);
        if let Some(execution) = job.sql_execution.and_then(|execution| self.sql.get_mut(&execution)) {
            execution.jobs.insert(id, state);
        }
        let (mut skipped_stages, mut skipped_tasks) = (0, 0u64);
        for stage in job.stages.clone() {
            let first = StageAttempt { stage, attempt: 0 };
            let Some(data) = self.stages.get_mut(&first).filter(|data| data.span.is_none()) else { continue };
            skipped_stages += 1;
            skipped_tasks = skipped_tasks.saturating_add(data.num_tasks as u64);
            let is_running = |job| self.jobs.rows.get(job).is_some_and(|job| job.span.ended.is_none());
            if data.state == State::Pending && !data.jobs.iter().any(is_running) {
                data.state = State::Skipped;
                self.stages.end(first);
            }
        }
        if let Some(job) = self.jobs.get_mut(&id) {
            (job.skipped_stages, job.skipped_tasks) = (skipped_stages, skipped_tasks);
        }
        self.jobs.end(id);
    }

    fn last_attempt(&self, stage: StageId) -> Option<StageAttempt> {
        let attempts = StageAttempt { stage, attempt: 0 }..=StageAttempt { stage, attempt: u32::MAX };
        self.stages.rows.range(attempts).next_back().map(|(&id, _)| id)
    }

    fn start_stage(&mut self, info: &StageInfo, attempt: u32, num_tasks: usize, time: SystemTime) {
        let last = self.last_attempt(info.id).map(|id| self.stages.rows[&id].clone());
        let jobs = last.as_ref().map(|last| last.jobs.clone()).unwrap_or_default();
        let spared = info.num_partitions.saturating_sub(num_tasks) as u64;
        let id = StageAttempt { stage: info.id, attempt };
        for job in &jobs {
            let Some(job) = self.jobs.get_mut(job).filter(|job| job.span.ended.is_none()) else { continue };
            job.stage_attempts.note(State::Running);
            match last.as_deref().filter(|last| last.span.is_some()) {
                // The job wants only some partitions, or finds some made.
                None => job.num_tasks = job.num_tasks.saturating_sub(spared),
                // The partitions that this attempt makes are missing, though an earlier one may have made them.
                Some(last) => {
                    let was_missing = (last.num_tasks as u64).saturating_sub(last.completed);
                    job.completed = job.completed.saturating_add(was_missing).saturating_sub(num_tasks as u64);
                }
            }
        }
        let pending = pending(info, jobs.iter().find_map(|job| self.jobs.rows.get(job)).map(Arc::as_ref));
        let span = Some(Span::start(time));
        self.stages.insert(id, StageData { id, state: State::Running, jobs, num_tasks, span, ..pending });
        self.active_stages.insert(id);
        self.overview.stages.note(State::Running);
    }

    fn end_stage(&mut self, id: StageAttempt, failure: Option<&String>, time: SystemTime) {
        self.active_stages.remove(&id);
        let Some(StageData { span: Some(span), state, jobs, .. }) = self.stages.get_mut(&id) else {
            return;
        };
        *state = span.end(time, failure);
        for job in jobs {
            let Some(job) = self.jobs.get_mut(job).filter(|job| job.stage_attempts.active > 0) else { continue };
            job.stage_attempts.note(*state);
        }
        self.overview.stages.note(*state);
        self.stages.end(id);
    }

    fn start_task(&mut self, task: &TaskDescription, time: SystemTime) {
        let metrics = TaskMetrics::default();
        let data = TaskData { task: task.clone(), started: time, ended: None, failure: None, metrics };
        self.running.insert(task.id, (data, Vec::new()));
        self.count_task(task, |counts, _| counts.note(State::Running));
        self.overview.first_task.get_or_insert(time);
        if let Some(stage) = self.stages.get_mut(&task.stage) {
            stage.first_task.get_or_insert(time);
        }
    }

    fn end_task(
        &mut self,
        task: &TaskDescription,
        failure: Option<&TaskFailure>,
        metrics: Option<TaskMetrics>,
        operators: &[OperatorMetrics],
        time: SystemTime,
    ) {
        let Some((mut data, _)) = self.running.remove(&task.id) else { return };
        (data.ended, data.failure, data.metrics) =
            (Some(time), failure.cloned().map(Arc::new), metrics.unwrap_or_default());
        self.count_task(task, |counts, completed| {
            counts.note(State::after(failure));
            *completed = completed.saturating_add(failure.is_none().into());
        });
        if let Some(executor) = self.executors.get_mut(&task.executor) {
            executor.task_metrics.add(&data.metrics);
        }
        if let Some(stage) = self.stages.get_mut(&task.stage) {
            stage.metrics.add(&data.metrics);
            if let Some(execution) = stage.sql_execution.and_then(|execution| self.sql.get_mut(&execution)) {
                execution.add(task.stage.stage, operators, failure.is_none());
            }
        }
        self.ended.push(data);
    }

    /// Changes the counts of all that a task is part of, and how many partitions those have made.
    fn count_task(&mut self, task: &TaskDescription, change: impl Fn(&mut Counts, &mut u64)) {
        change(&mut self.overview.tasks, &mut 0);
        if let Some(executor) = self.executors.get_mut(&task.executor) {
            change(&mut executor.tasks, &mut 0);
        }
        let Some(stage) = self.stages.get_mut(&task.stage) else { return };
        change(&mut stage.tasks, &mut stage.completed);
        for job in &stage.jobs {
            if let Some(job) = self.jobs.get_mut(job) {
                change(&mut job.tasks, &mut job.completed);
            }
        }
    }
}

/// A stage of `job` that has not run.
fn pending(info: &StageInfo, job: Option<&JobData>) -> StageData {
    StageData {
        id: StageAttempt { stage: info.id, attempt: 0 },
        info: info.clone(),
        state: State::Pending,
        jobs: job.iter().map(|job| job.id).collect(),
        description: job.and_then(|job| job.description.clone()),
        properties: job.map(|job| job.properties.clone()).unwrap_or_default(),
        sql_execution: job.and_then(|job| job.sql_execution),
        num_tasks: info.num_partitions,
        completed: 0,
        tasks: Counts::default(),
        metrics: TaskMetrics::default(),
        first_task: None,
        span: None,
    }
}
