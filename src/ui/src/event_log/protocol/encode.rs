//! From events to lines.

use std::collections::{BTreeMap, HashMap};
use std::time::SystemTime;

use firesteel_core::status::{ApplicationInfo, Operator, SPARK_VERSION};
use firesteel_core::{ListenerEvent, OperatorMetrics, TaskMetrics};
use firesteel_scheduler::{
    ExecutorId, JobId, JobProperties, StageAttempt, StageId, StageInfo, StageKind, TaskDescription, TaskFailure,
    TaskId, TaskLocality, TaskLocation,
};
use serde::Serialize;

use super::objects::*;
use super::{FORMAT, micros, millis, nanos, spark_plan};

/// How often heartbeats are logged during a job. They tell how long a driver lived that was killed amid long tasks.
const HEARTBEAT_MILLIS: i64 = 60_000;

/// Spark's events repeat what earlier ones said, so it remembers all that is under way.
#[derive(Default)]
pub(crate) struct Encoder {
    excluded: Vec<String>,
    /// The lines of the last event, and where each ends.
    text: Vec<u8>,
    ends: Vec<usize>,
    hosts: HashMap<ExecutorId, String>,
    /// The latest heartbeats. They wait while no job runs, so that the log of an idle driver does not grow.
    heartbeats: BTreeMap<ExecutorId, ExecutorMetrics>,
    next_heartbeats: i64,
    jobs: BTreeMap<JobId, (Vec<StageId>, JobProperties)>,
    stages: HashMap<StageAttempt, Stage>,
    launched: HashMap<TaskId, i64>,
    plans: HashMap<u64, Vec<Operator>>,
    /// The rows, nanoseconds and spilled bytes of those plans' operators.
    totals: HashMap<u64, [u64; 3]>,
}

impl Encoder {
    /// `excluded` has the names of the events to leave out, separated by commas.
    pub(crate) fn new(excluded: &str) -> Self {
        let excluded = excluded.split(',').map(|name| name.trim().to_owned()).collect();
        let mut encoder = Self { excluded, ..Self::default() };
        let own = Own { format: Some(FORMAT), version: Some(env!("CARGO_PKG_VERSION").into()), ..Own::default() };
        encoder.write(&LogStart { spark_version: SPARK_VERSION.into(), own });
        encoder
    }

    /// Gives `take` each line for `event`, with its line feed.
    pub(crate) fn encode(&mut self, event: &ListenerEvent, time: SystemTime, mut take: impl FnMut(&[u8])) {
        self.add(event, time);
        let mut start = 0;
        for end in self.ends.drain(..) {
            take(&self.text[start..end]);
            start = end;
        }
        self.text.clear();
    }

    fn write<E: Event>(&mut self, event: &E) {
        self.write_as(E::NAME, event);
    }

    fn write_as(&mut self, name: &str, fields: &impl Serialize) {
        #[derive(Serialize)]
        struct Line<'a, T> {
            #[serde(rename = "Event")]
            name: &'a str,
            #[serde(flatten)]
            fields: &'a T,
        }
        if !self.excluded.iter().any(|excluded| excluded == name) {
            serde_json::to_writer(&mut self.text, &Line { name, fields }).expect("all keys are text");
            self.text.push(b'\n');
            self.ends.push(self.text.len());
        }
    }

    fn add(&mut self, event: &ListenerEvent, at: SystemTime) {
        let (time, micros) = (millis(at), micros(at));
        let own = Own { micros: Some(micros), ..Own::default() };
        match event {
            ListenerEvent::ApplicationStart(info) => self.start_application(info, own),
            ListenerEvent::ApplicationEnd { failure } => {
                self.write_heartbeats();
                let own = Own { failure: failure.clone(), ..own };
                self.write(&ApplicationEnd { time, exit_code: failure.is_some().into(), own });
            }
            ListenerEvent::ExecutorAdded { executor, address, host: node, cores } => {
                let host = address.rsplit_once(':').map_or(&**address, |(host, _)| host).to_owned();
                self.hosts.insert(executor.clone(), host.clone());
                let info = ExecutorInfo { host, cores: *cores, ..Default::default() };
                let own = Own { address: Some(address.clone()), node: node.as_ref().map(ToString::to_string), ..own };
                self.write(&ExecutorAdded { time, executor: executor.to_string(), info, own });
            }
            ListenerEvent::ExecutorRemoved { executor, reason, was_retired } => {
                self.hosts.remove(executor);
                if let Some(heartbeat) = self.heartbeats.remove(executor) {
                    self.write(&heartbeat);
                }
                let own = Own { was_retired: Some(*was_retired), caused_by_app: Some(reason.caused_by_app), ..own };
                self.write(&ExecutorRemoved { time, executor: executor.to_string(), reason: reason.to_string(), own });
            }
            ListenerEvent::ExecutorMetrics { executor, metrics } => {
                let heartbeat = ExecutorMetrics { micros, executor: executor.to_string(), metrics: metrics.clone() };
                self.heartbeats.insert(executor.clone(), heartbeat);
                if !self.jobs.is_empty() && time >= self.next_heartbeats {
                    self.next_heartbeats = time + HEARTBEAT_MILLIS;
                    self.write_heartbeats();
                }
            }
            ListenerEvent::Exclusion { target, excluded } => {
                let (executor, host) = match target {
                    TaskLocation::Executor(executor) => (Some(executor.to_string()), None),
                    TaskLocation::Host(host) => (None, Some(host.to_string())),
                };
                let name = EXCLUSIONS[usize::from(host.is_some())][usize::from(*excluded)];
                self.write_as(name, &Exclusion { time, own, executor, host });
            }
            ListenerEvent::JobStart { job, stages, properties } => {
                self.jobs.insert(*job, (stages.iter().map(|info| info.id).collect(), properties.clone()));
                let (stage_ids, stages) = stages.iter().map(|info| (info.id.0, stage(info))).unzip();
                self.write(&JobStart { job: job.0, time, stages, stage_ids, properties: texts(properties), own });
            }
            ListenerEvent::JobEnd { job, failure } => {
                self.jobs.remove(job);
                self.write_heartbeats();
                let name = if failure.is_some() { "JobFailed" } else { "JobSucceeded" }.to_owned();
                let exception = failure.is_some().then(|| Exception { message: failure.clone(), ..Default::default() });
                self.write(&JobEnd { job: job.0, time, result: JobResult { name, exception }, own });
            }
            &ListenerEvent::StageSubmitted { stage: ref info, attempt, num_tasks } => {
                let stage = Stage { attempt, num_tasks, submitted: Some(time), ..stage(info) };
                self.stages.insert(StageAttempt { stage: info.id, attempt }, stage.clone());
                let first_job = self.jobs.values().find(|(stages, _)| stages.contains(&info.id));
                let properties = first_job.map(|(_, properties)| texts(properties)).unwrap_or_default();
                self.write(&StageSubmitted { stage, properties, own });
            }
            ListenerEvent::StageCompleted { stage: id, failure } => {
                let submitted = self.stages.remove(id).unwrap_or_default();
                let (attempt, completed, failure) = (id.attempt, Some(time), failure.clone());
                self.write(&StageCompleted {
                    stage: Stage { id: id.stage.0, attempt, completed, failure, ..submitted },
                    own,
                });
            }
            ListenerEvent::TaskStart { task } => {
                self.launched.insert(task.id, time);
                let line = self.task(task, time, own);
                self.write(&line);
            }
            // Its end will tell all.
            ListenerEvent::TaskProgress(_) => {}
            ListenerEvent::TaskEnd { task, failure, metrics, operators } => {
                self.end_task(task, failure.as_ref(), metrics.as_ref(), operators, time, own)
            }
            ListenerEvent::DatasetPersisted { rdd, name, level, num_partitions } => self.write(&DatasetPersisted {
                micros,
                rdd: rdd.0,
                name: name.clone(),
                use_disk: level.use_disk,
                use_memory: level.use_memory,
                deserialized: level.deserialized,
                replication: level.replication,
                partitions: *num_partitions,
            }),
            &ListenerEvent::BlockUpdated { rdd, partition, ref executor, size } => {
                let bytes = size.map(|size| (size.memory, size.disk));
                self.write(&BlockUpdated { micros, rdd: rdd.0, partition, executor: executor.to_string(), bytes });
            }
            ListenerEvent::DatasetUnpersisted { rdd } => self.write(&Unpersist { rdd: rdd.0, own }),
            &ListenerEvent::SqlStart { execution, ref description } => {
                self.plans.insert(execution, Vec::new());
                let (description, plan) = (description.clone(), Unused(spark_plan::tree(&[])));
                self.write(&SqlStart { execution, description, plan, time, own, ..Default::default() });
            }
            &ListenerEvent::SqlPlan { execution, ref operators } => {
                if let Some(plan) = self.plans.get_mut(&execution) {
                    let kept = &operators[..operators.len().min(spark_plan::MAX_OPERATORS - plan.len())];
                    self.totals.extend(kept.iter().map(|operator| (operator.id, [0; 3])));
                    plan.extend_from_slice(kept);
                }
                let convert = |Operator { id, name, detail, inputs }| PlanOperator { id, name, detail, inputs };
                self.write(&SqlPlan { micros, execution, operators: operators.iter().cloned().map(convert).collect() });
            }
            &ListenerEvent::SqlEnd { execution, ref failure } => {
                self.write_plan(execution);
                self.write(&SqlEnd { execution, time, own, failure: Some(failure.clone().unwrap_or_default()) });
            }
        }
    }

    fn start_application(&mut self, info: &ApplicationInfo, own: Own) {
        let ApplicationInfo { id, name, user, started, driver, settings, startup, .. } = info.clone();
        self.write(&EnvironmentUpdate { settings: settings.into_iter().collect(), ..Default::default() });
        let startup = startup.into_iter().map(|step| (step.name, micros(step.started), nanos(step.duration))).collect();
        let own = Own { started: Some(micros(started)), address: Some(driver), startup: Some(startup), ..own };
        self.write(&ApplicationStart { name, id, time: millis(started), user, own });
    }

    fn write_heartbeats(&mut self) {
        std::mem::take(&mut self.heartbeats).values().for_each(|heartbeat| self.write(heartbeat));
    }

    /// Spark's event holds the whole plan, so one for each stage would make the log grow with their square.
    fn write_plan(&mut self, execution: u64) {
        let Some(operators) = self.plans.remove(&execution).filter(|plan| !plan.is_empty()) else { return };
        let tree = spark_plan::tree(&operators);
        self.write(&SqlPlanUpdate { execution, plan_text: Unused(spark_plan::text(&tree)), plan: Unused(tree) });
        let totals = operators.iter().filter_map(|operator| self.totals.remove_entry(&operator.id));
        let totals = totals.flat_map(|(id, totals)| spark_plan::accumulators(id, totals)).collect();
        self.write(&SqlMetrics { execution, totals });
    }

    /// What both the start and the end of a task say.
    fn task(&self, task: &TaskDescription, launched: i64, own: Own) -> TaskStart {
        let info = Task {
            id: task.id.0,
            index: task.partition,
            attempt: task.attempt,
            launched,
            executor: task.executor.to_string(),
            host: self.hosts.get(&task.executor).cloned().unwrap_or_default(),
            locality: match task.locality {
                TaskLocality::ProcessLocal => Locality::ProcessLocal,
                TaskLocality::NodeLocal => Locality::NodeLocal,
                TaskLocality::Any => Locality::Any,
            },
            speculative: task.speculative,
            partition: Some(task.partition as i64),
            ..Task::default()
        };
        let own = Own { epoch: Some(task.epoch), ..of_kind(task.kind, own) };
        TaskStart { stage: task.stage.stage.0, stage_attempt: task.stage.attempt, task: info, own }
    }

    fn end_task(
        &mut self,
        task: &TaskDescription,
        failure: Option<&TaskFailure>,
        metrics: Option<&TaskMetrics>,
        operators: &[OperatorMetrics],
        finished: i64,
        mut own: Own,
    ) {
        let operators: Vec<_> = operators.iter().map(|it| [it.id, it.rows, nanos(it.time), it.spilled_bytes]).collect();
        for [id, values @ ..] in operators.iter().filter(|_| failure.is_none()) {
            let totals = self.totals.get_mut(id).into_iter().flatten();
            totals.zip(values).for_each(|(total, &value)| *total = total.saturating_add(value));
        }
        own.operators = (!operators.is_empty()).then_some(operators);
        own.run_nanos = metrics.map(|metrics| nanos(metrics.run_time));
        if let Some(&TaskFailure::Exception { retryable, .. }) = failure {
            own.retryable = Some(retryable);
        }
        let kind = Unused(if matches!(task.kind, StageKind::Result(_)) { "ResultTask" } else { "ShuffleMapTask" });
        let (reason, launched) = (reason(task, failure), self.launched.remove(&task.id).unwrap_or(finished));
        let killed = matches!(failure, Some(TaskFailure::Killed { .. } | TaskFailure::CommitDenied));
        let TaskStart { stage, stage_attempt, task, own } = self.task(task, launched, own);
        let task = Task { finished, failed: failure.is_some() && !killed, killed, ..task };
        self.write(&TaskEnd { stage, stage_attempt, kind, reason, task, own, metrics: metrics.map(task_metrics) });
    }
}

fn texts(properties: &JobProperties) -> Texts {
    properties.iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}

fn of_kind(kind: StageKind, own: Own) -> Own {
    match kind {
        StageKind::ShuffleMap(shuffle) => Own { shuffle: Some(shuffle.0), ..own },
        StageKind::Result(job) => Own { job: Some(job.0), ..own },
    }
}

fn stage(info: &StageInfo) -> Stage {
    Stage {
        id: info.id.0,
        name: info.name.clone(),
        num_tasks: info.num_partitions,
        parents: info.parents.iter().map(|parent| parent.0).collect(),
        own: of_kind(info.kind, Own { partitions: Some(info.num_partitions), ..Own::default() }),
        ..Stage::default()
    }
}

fn reason(task: &TaskDescription, failure: Option<&TaskFailure>) -> Reason {
    let of = |kind| Reason { kind, ..Reason::default() };
    match failure.cloned() {
        None => of(ReasonKind::Success),
        Some(TaskFailure::Resubmitted) => of(ReasonKind::Resubmitted),
        Some(TaskFailure::CommitDenied) => of(ReasonKind::TaskCommitDenied),
        Some(TaskFailure::Killed { reason }) => Reason { kill_reason: Some(reason), ..of(ReasonKind::TaskKilled) },
        Some(TaskFailure::Exception { class, message, .. }) => Reason {
            class: Some(class.unwrap_or_else(|| NO_CLASS.to_owned())),
            description: Some(message),
            stack: Some(Unused([])),
            updates: Some(Unused([])),
            ..of(ReasonKind::ExceptionFailure)
        },
        Some(TaskFailure::FetchFailed(fetch)) => Reason {
            shuffle: Some(fetch.shuffle.0),
            // Spark's value for output that has no known task.
            map: Some(-1),
            reduce: Some(task.partition as i64),
            message: Some(fetch.message),
            executor: fetch.executor.map(|executor| executor.to_string()),
            ..of(ReasonKind::FetchFailed)
        },
        Some(TaskFailure::ExecutorLost { executor, reason }) => Reason {
            executor: Some(executor.to_string()),
            caused_by_app: Some(reason.caused_by_app),
            loss_reason: Some(reason.message),
            ..of(ReasonKind::ExecutorLostFailure)
        },
    }
}

fn task_metrics(metrics: &TaskMetrics) -> Metrics {
    Metrics {
        run_millis: metrics.run_time.as_millis() as i64,
        peak_memory: metrics.peak_memory,
        result_bytes: metrics.result_bytes,
        spilled_bytes: metrics.spilled_bytes,
        shuffle_read: ShuffleRead {
            remote_blocks: metrics.shuffle_read_remote_blocks,
            local_blocks: metrics.shuffle_read_local_blocks,
            remote_bytes: metrics.shuffle_read_remote_bytes,
            local_bytes: metrics.shuffle_read_local_bytes,
            records: metrics.shuffle_read_records,
            ..ShuffleRead::default()
        },
        shuffle_write: ShuffleWrite {
            bytes: metrics.shuffle_write_bytes,
            records: metrics.shuffle_write_records,
            ..ShuffleWrite::default()
        },
        input: Input { bytes: metrics.input_bytes, records: metrics.input_records },
        output: Output { bytes: metrics.output_bytes, records: metrics.output_records },
        ..Metrics::default()
    }
}
