//! From lines, ours or Apache Spark's, to a status store.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use firesteel_core::status::{AppStatusStore, ApplicationInfo, BlockSize, Operator, Redactor, StartupStep};
use firesteel_core::{ListenerEvent, OperatorMetrics, StorageLevel, TaskMetrics};
use firesteel_scheduler::{
    ExecutorId, ExecutorLossReason, FetchFailure, HostId, JobId, JobProperties, RddId, ShuffleId, StageAttempt,
    StageId, StageInfo, StageKind, TaskDescription, TaskFailure, TaskId, TaskLocality, TaskLocation,
};
use serde_json::from_slice;

use super::objects::*;
use super::spark_plan::{SparkPlan, Totals};
use super::{FORMAT, event_name, from_micros};

/// Why a line was passed over.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LineError {
    #[error("a line does not begin with the key \"Event\", as those of an event log do")]
    NoEvent,
    #[error("an event is damaged: {0}")]
    Json(#[from] serde_json::Error),
    #[error("a query's plan is damaged or too deep")]
    Plan,
    #[error("it is from a later release of Firesteel, in format {0}")]
    Later(u32),
}

/// Records a log's lines in a store.
pub(crate) struct Decoder<'a> {
    store: &'a AppStatusStore,
    /// For Apache Spark's logs, whose SQL and messages may hold credentials and be of any length.
    redactor: &'a Redactor,
    start: LogStart,
    settings: Texts,
    /// That of the last event. Some of Spark's have none.
    time: SystemTime,
    /// Apache Spark replaces a plan as it runs, so each waits here for its execution's end.
    plans: BTreeMap<u64, SparkPlan>,
    totals: Totals,
}

impl<'a> Decoder<'a> {
    pub(crate) fn new(store: &'a AppStatusStore, redactor: &'a Redactor) -> Self {
        let (start, settings, plans, totals) = Default::default();
        Self { store, redactor, start, settings, time: SystemTime::UNIX_EPOCH, plans, totals }
    }

    /// Whether `line` is one of those that tell of the application as a whole.
    pub(crate) fn is_for_listing(line: &[u8]) -> bool {
        let listed = [LogStart::NAME, EnvironmentUpdate::NAME, ApplicationStart::NAME, ApplicationEnd::NAME];
        event_name(line).is_some_and(|name| listed.contains(&name))
    }

    /// Takes in a line. An event that we do not know is no error.
    pub(crate) fn read(&mut self, line: &[u8]) -> Result<(), LineError> {
        let name = event_name(line).ok_or(LineError::NoEvent)?;
        if let Some(event) = self.decode(name, line)? {
            self.record(event);
        }
        Ok(())
    }

    /// Records the plans of the executions that the log leaves running.
    pub(crate) fn finish(mut self) {
        while let Some(&execution) = self.plans.keys().next() {
            self.record_plan(execution);
        }
    }

    fn is_native(&self) -> bool {
        self.start.own.format.is_some()
    }

    fn record(&self, mut event: ListenerEvent) {
        if !self.is_native() {
            event.redact(self.redactor);
        }
        self.store.record(&event, self.time);
    }

    /// Notes the time of the event at hand. Spark writes one that it lacks as 0 or -1.
    fn at(&mut self, millis: i64, own: &Own) {
        let micros = own.micros.or_else(|| u64::try_from(millis).ok().map(|millis| millis.saturating_mul(1000)));
        self.time = micros.filter(|&micros| micros > 0).map_or(self.time, from_micros);
    }

    fn decode(&mut self, name: &str, line: &[u8]) -> Result<Option<ListenerEvent>, LineError> {
        Ok(Some(match name {
            TaskStart::NAME => {
                let TaskStart { stage, stage_attempt, task: info, own } = from_slice(line)?;
                self.at(info.launched, &own);
                ListenerEvent::TaskStart { task: task(stage, stage_attempt, info, &own) }
            }
            TaskEnd::NAME => {
                let TaskEnd { stage, stage_attempt, reason, task: info, own, metrics, .. } = from_slice(line)?;
                self.at(info.finished, &own);
                let operator = |&[id, rows, nanos, spilled_bytes]: &[u64; 4]| OperatorMetrics {
                    id,
                    rows,
                    time: Duration::from_nanos(nanos),
                    spilled_bytes,
                };
                ListenerEvent::TaskEnd {
                    task: task(stage, stage_attempt, info, &own),
                    failure: task_failure(reason, &own),
                    metrics: metrics.map(|metrics| task_metrics(&metrics, &own)),
                    operators: own.operators.iter().flatten().map(operator).collect(),
                }
            }
            StageSubmitted::NAME => {
                let StageSubmitted { stage, own, .. } = from_slice(line)?;
                self.at(stage.submitted.unwrap_or(0), &own);
                ListenerEvent::StageSubmitted {
                    attempt: stage.attempt,
                    num_tasks: stage.num_tasks,
                    stage: stage_info(stage),
                }
            }
            StageCompleted::NAME => {
                let StageCompleted { stage, own } = from_slice(line)?;
                self.at(stage.completed.unwrap_or(0), &own);
                let id = StageId(stage.id);
                let total = |it: &Accumulable| Some((it.id, (Some(id), it.total.as_str()?.parse().ok()?)));
                self.totals.extend(stage.accumulables.iter().filter(|_| !self.plans.is_empty()).filter_map(total));
                ListenerEvent::StageCompleted {
                    stage: StageAttempt { stage: id, attempt: stage.attempt },
                    failure: stage.failure,
                }
            }
            JobStart::NAME => {
                let JobStart { job, time, stages, properties: texts, own, .. } = from_slice(line)?;
                self.at(time, &own);
                let mut properties = JobProperties::default();
                texts.iter().for_each(|(key, value)| properties.set(key, Some(value)));
                ListenerEvent::JobStart {
                    job: JobId(job),
                    stages: stages.into_iter().map(stage_info).collect(),
                    properties,
                }
            }
            JobEnd::NAME => {
                let JobEnd { job, time, result, own } = from_slice(line)?;
                self.at(time, &own);
                let failure = result.exception.map(|exception| exception.message.unwrap_or(result.name));
                ListenerEvent::JobEnd { job: JobId(job), failure }
            }
            LogStart::NAME => {
                self.start = from_slice(line)?;
                return self
                    .start
                    .own
                    .format
                    .filter(|&it| it > FORMAT)
                    .map_or(Ok(None), |it| Err(LineError::Later(it)));
            }
            EnvironmentUpdate::NAME => {
                self.settings = from_slice::<EnvironmentUpdate>(line)?.settings;
                return Ok(None);
            }
            ApplicationStart::NAME => ListenerEvent::ApplicationStart(Arc::new(self.application(from_slice(line)?))),
            ApplicationEnd::NAME => {
                let ApplicationEnd { time, exit_code, own } = from_slice(line)?;
                self.at(time, &own);
                let exit = (exit_code != 0).then(|| format!("the driver exited with code {exit_code}"));
                ListenerEvent::ApplicationEnd { failure: own.failure.or(exit) }
            }
            ExecutorAdded::NAME => {
                let ExecutorAdded { time, executor, info, own } = from_slice(line)?;
                self.at(time, &own);
                ListenerEvent::ExecutorAdded {
                    executor: ExecutorId::new(executor),
                    address: own.address.unwrap_or(info.host),
                    host: own.node.map(HostId::new),
                    cores: info.cores,
                }
            }
            ExecutorRemoved::NAME => {
                let ExecutorRemoved { time, executor, reason: message, own } = from_slice(line)?;
                self.at(time, &own);
                let is_orderly = || ["killed by driver", "ecommission"].iter().any(|words| message.contains(words));
                let was_retired = own.was_retired.unwrap_or_else(is_orderly);
                let reason = ExecutorLossReason { message, caused_by_app: own.caused_by_app.unwrap_or(false) };
                ListenerEvent::ExecutorRemoved { executor: ExecutorId::new(executor), reason, was_retired }
            }
            ExecutorMetrics::NAME => {
                let ExecutorMetrics { micros, executor, metrics } = from_slice(line)?;
                self.time = from_micros(micros);
                ListenerEvent::ExecutorMetrics { executor: ExecutorId::new(executor), metrics }
            }
            _ if EXCLUSIONS.as_flattened().contains(&name) => {
                let Exclusion { time, own, executor, host } = from_slice(line)?;
                self.at(time, &own);
                let node = || TaskLocation::Host(HostId::new(host.unwrap_or_default()));
                let target = executor.map(ExecutorId::new).map_or_else(node, TaskLocation::Executor);
                ListenerEvent::Exclusion { target, excluded: name.ends_with("Excluded") }
            }
            DatasetPersisted::NAME => {
                let dataset: DatasetPersisted = from_slice(line)?;
                self.time = from_micros(dataset.micros);
                let DatasetPersisted { rdd, name, use_disk, use_memory, deserialized, replication, .. } = dataset;
                let level = StorageLevel { use_disk, use_memory, deserialized, replication };
                ListenerEvent::DatasetPersisted { rdd: RddId(rdd), name, level, num_partitions: dataset.partitions }
            }
            BlockUpdated::NAME => {
                let BlockUpdated { micros, rdd, partition, executor, bytes } = from_slice(line)?;
                self.time = from_micros(micros);
                let size = bytes.map(|(memory, disk)| BlockSize { memory, disk });
                ListenerEvent::BlockUpdated { rdd: RddId(rdd), partition, executor: ExecutorId::new(executor), size }
            }
            Unpersist::NAME => {
                let Unpersist { rdd, own } = from_slice(line)?;
                self.at(0, &own);
                ListenerEvent::DatasetUnpersisted { rdd: RddId(rdd) }
            }
            _ => return self.decode_sql(name, line),
        }))
    }

    fn decode_sql(&mut self, name: &str, line: &[u8]) -> Result<Option<ListenerEvent>, LineError> {
        Ok(match name {
            SqlStart::NAME => {
                let SqlStart { execution, description, time, own, .. } = from_slice(line)?;
                self.at(time, &own);
                if !self.is_native() {
                    self.plans.insert(execution, SparkPlan::parse(line).unwrap_or_default());
                }
                Some(ListenerEvent::SqlStart { execution, description })
            }
            SqlPlan::NAME => {
                let SqlPlan { micros, execution, operators } = from_slice(line)?;
                self.time = from_micros(micros);
                let convert = |PlanOperator { id, name, detail, inputs }| Operator { id, name, detail, inputs };
                Some(ListenerEvent::SqlPlan { execution, operators: operators.into_iter().map(convert).collect() })
            }
            SqlPlanUpdate::NAME if !self.plans.is_empty() => {
                if let Some(plan) = self.plans.get_mut(&from_slice::<SqlPlanUpdate>(line)?.execution) {
                    *plan = SparkPlan::parse(line).ok_or(LineError::Plan)?;
                }
                None
            }
            SqlMetrics::NAME if !self.plans.is_empty() => {
                let totals = from_slice::<SqlMetrics>(line)?.totals.into_iter();
                self.totals.extend(totals.filter_map(|(id, total)| Some((id, (None, total.try_into().ok()?)))));
                None
            }
            SqlEnd::NAME => {
                let SqlEnd { execution, time, own, failure } = from_slice(line)?;
                self.at(time, &own);
                self.record_plan(execution);
                Some(ListenerEvent::SqlEnd { execution, failure: failure.filter(|message| !message.is_empty()) })
            }
            _ => None,
        })
    }

    fn record_plan(&mut self, execution: u64) {
        let Some(plan) = self.plans.remove(&execution) else { return };
        let metrics = plan.take_metrics(&mut self.totals);
        self.record(ListenerEvent::SqlPlan { execution, operators: plan.0.into_iter().map(|(it, _)| it).collect() });
        metrics.into_iter().for_each(|(stage, metrics)| self.store.set_operator_metrics(execution, stage, metrics));
        if self.plans.is_empty() {
            self.totals.clear();
        }
    }

    fn application(&mut self, ApplicationStart { name, id, time, user, own }: ApplicationStart) -> ApplicationInfo {
        self.at(time, &own);
        let settings = std::mem::take(&mut self.settings);
        let sparks = || Some(format!("{}:{}", settings.get("spark.driver.host")?, settings.get("spark.driver.port")?));
        let step = |(name, started, nanos)| StartupStep {
            name,
            started: from_micros(started),
            duration: Duration::from_nanos(nanos),
        };
        ApplicationInfo {
            id,
            name,
            user,
            spark_version: self.start.spark_version.clone(),
            started: own.started.map_or(self.time, from_micros),
            driver: own.address.or_else(sparks).unwrap_or_default(),
            startup: own.startup.into_iter().flatten().map(step).collect(),
            settings: settings.into_iter().collect(),
        }
    }
}

/// Apache Spark does not say which shuffle a stage writes, so each of its stages passes for a job's last.
fn kind(own: &Own) -> StageKind {
    own.shuffle.map_or(StageKind::Result(JobId(own.job.unwrap_or(0))), |id| StageKind::ShuffleMap(ShuffleId(id)))
}

fn stage_info(stage: Stage) -> StageInfo {
    StageInfo {
        id: StageId(stage.id),
        kind: kind(&stage.own),
        name: stage.name,
        num_partitions: stage.own.partitions.unwrap_or(stage.num_tasks),
        parents: stage.parents.into_iter().map(StageId).collect(),
    }
}

fn task(stage: u32, stage_attempt: u32, info: Task, own: &Own) -> TaskDescription {
    TaskDescription {
        id: TaskId(info.id),
        executor: ExecutorId::new(info.executor),
        stage: StageAttempt { stage: StageId(stage), attempt: stage_attempt },
        kind: kind(own),
        partition: info.partition.and_then(|partition| partition.try_into().ok()).unwrap_or(info.index),
        attempt: info.attempt,
        epoch: own.epoch.unwrap_or(0),
        locality: match info.locality {
            Locality::ProcessLocal => TaskLocality::ProcessLocal,
            Locality::NodeLocal => TaskLocality::NodeLocal,
            Locality::Any => TaskLocality::Any,
        },
        speculative: info.speculative,
    }
}

fn task_failure(reason: Reason, own: &Own) -> Option<TaskFailure> {
    let other = |message: &str| TaskFailure::Exception { class: None, message: message.to_owned(), retryable: true };
    Some(match reason.kind {
        ReasonKind::Success => return None,
        ReasonKind::Resubmitted => TaskFailure::Resubmitted,
        ReasonKind::TaskCommitDenied => TaskFailure::CommitDenied,
        ReasonKind::TaskKilled => TaskFailure::Killed { reason: reason.kill_reason.unwrap_or_default() },
        ReasonKind::ExceptionFailure => TaskFailure::Exception {
            message: reason.description.or_else(|| reason.class.clone()).unwrap_or_default(),
            class: reason.class.filter(|class| class != NO_CLASS),
            retryable: own.retryable.unwrap_or(true),
        },
        ReasonKind::FetchFailed => TaskFailure::FetchFailed(FetchFailure {
            shuffle: ShuffleId(reason.shuffle.unwrap_or(0)),
            executor: reason.executor.map(ExecutorId::new),
            message: reason.message.unwrap_or_default(),
        }),
        ReasonKind::ExecutorLostFailure => TaskFailure::ExecutorLost {
            executor: ExecutorId::new(reason.executor.unwrap_or_default()),
            reason: ExecutorLossReason {
                message: reason.loss_reason.unwrap_or_default(),
                caused_by_app: reason.caused_by_app.unwrap_or(true),
            },
        },
        ReasonKind::TaskResultLost => other("its result was lost"),
        ReasonKind::UnknownReason => other("the reason is not known"),
    })
}

fn task_metrics(metrics: &Metrics, own: &Own) -> TaskMetrics {
    let in_millis = Duration::from_millis(metrics.run_millis.try_into().unwrap_or(0));
    TaskMetrics {
        run_time: own.run_nanos.map_or(in_millis, Duration::from_nanos),
        input_records: metrics.input.records,
        input_bytes: metrics.input.bytes,
        output_records: metrics.output.records,
        output_bytes: metrics.output.bytes,
        shuffle_read_records: metrics.shuffle_read.records,
        shuffle_read_local_bytes: metrics.shuffle_read.local_bytes,
        shuffle_read_remote_bytes: metrics.shuffle_read.remote_bytes,
        shuffle_read_local_blocks: metrics.shuffle_read.local_blocks,
        shuffle_read_remote_blocks: metrics.shuffle_read.remote_blocks,
        shuffle_write_records: metrics.shuffle_write.records,
        shuffle_write_bytes: metrics.shuffle_write.bytes,
        spilled_bytes: metrics.spilled_bytes,
        peak_memory: metrics.peak_memory,
        result_bytes: metrics.result_bytes,
    }
}
