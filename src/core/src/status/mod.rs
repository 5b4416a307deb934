//! The `AppStatusStore`: what the application has done so far, as its events tell it.

mod data;
mod event;
mod record;
mod redaction;
mod tables;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use firesteel_conf::{ConfError, SparkConf};
use parking_lot::Mutex;

pub use self::data::{
    ApplicationData, Counts, DatasetData, ExecutorData, JobData, OperatorData, Overview, Span, SqlData, StageData,
    State, TaskData,
};
pub use self::event::{ApplicationInfo, BlockSize, ListenerEvent, Operator, SQL_EXECUTION_ID, StartupStep};
use self::record::Tables;
pub use self::redaction::{REDACTED, Redactor};
pub use self::tables::Tasks;
use crate::{OperatorMetrics, StageId};

/// The release of Apache Spark whose behaviour the native engine has.
pub const SPARK_VERSION: &str = "4.1.3";

/// The user that the application runs as.
pub fn current_user() -> String {
    // A pod often runs as a user id that has no name.
    std::env::var("SPARK_USER").or_else(|_| whoami::username()).unwrap_or_else(|_| "spark".to_owned())
}

/// The time in whole microseconds, which an event log can hold exactly.
pub(crate) fn now() -> SystemTime {
    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    SystemTime::UNIX_EPOCH + Duration::new(since_epoch.as_secs(), since_epoch.subsec_micros() * 1000)
}

/// Keeps the latest jobs, stages, tasks, executors and SQL executions. It has heard of a job's end before the job's
/// caller does.
///
/// A reader gets rows that it shares with the store, so it holds up the scheduler only for a moment.
#[derive(Debug)]
pub struct AppStatusStore(Mutex<Tables>);

impl AppStatusStore {
    /// An empty store, with the limits in `conf`.
    pub fn new(conf: &SparkConf) -> Result<Self, ConfError> {
        Tables::new(conf).map(Mutex::new).map(Self)
    }

    /// Takes in an event that happened at `time`. Events may be missing or out of order, as in a damaged log.
    pub fn record(&self, event: &ListenerEvent, time: SystemTime) {
        self.0.lock().record(event, time);
    }

    /// Replaces what an operator has done, for a log that has totals and not what each task did.
    pub fn set_operator_metrics(&self, execution: u64, stage: Option<StageId>, metrics: OperatorMetrics) {
        if let Some(data) = self.0.lock().sql.get_mut(&execution).and_then(|it| it.operators.get_mut(&metrics.id)) {
            (data.stage, data.metrics) = (stage, Some(metrics));
        }
    }

    pub fn overview(&self) -> Overview {
        self.0.lock().overview.clone()
    }

    /// The jobs, oldest first.
    pub fn jobs(&self) -> Vec<Arc<JobData>> {
        self.0.lock().jobs.snapshot()
    }

    /// The attempts at stages, and the stages that are pending or skipped, in the order of their ids.
    pub fn stages(&self) -> Vec<Arc<StageData>> {
        let tables = self.0.lock();
        let mut stages = tables.stages.snapshot();
        for (task, _) in tables.running.values() {
            if let Ok(at) = stages.binary_search_by_key(&task.task.stage, |stage| stage.id) {
                Arc::make_mut(&mut stages[at]).metrics.add(&task.metrics);
            }
        }
        stages
    }

    /// The attempts that are running, with the metrics of only those tasks that have ended.
    pub fn active_stages(&self) -> Vec<Arc<StageData>> {
        let tables = self.0.lock();
        tables.active_stages.iter().filter_map(|id| tables.stages.rows.get(id)).cloned().collect()
    }

    /// The attempts at tasks, of all stages.
    pub fn tasks(&self) -> Tasks {
        let tables = self.0.lock();
        Tasks { ended: tables.ended.clone(), running: tables.running.values().map(|(task, _)| task.clone()).collect() }
    }

    /// The executors, living and lost.
    pub fn executors(&self) -> Vec<ExecutorData> {
        let shared = self.0.lock().executors.snapshot();
        shared.into_iter().map(Arc::unwrap_or_clone).collect()
    }

    /// The datasets that are persisted.
    pub fn datasets(&self) -> Vec<Arc<DatasetData>> {
        self.0.lock().datasets.values().cloned().collect()
    }

    /// The SQL executions, oldest first.
    pub fn sql_executions(&self) -> Vec<Arc<SqlData>> {
        let tables = self.0.lock();
        let mut executions = tables.sql.snapshot();
        for (TaskData { task, .. }, operators) in tables.running.values() {
            let execution = tables.stages.rows.get(&task.stage).and_then(|stage| stage.sql_execution);
            if let Some(Ok(at)) = execution.map(|id| executions.binary_search_by_key(&id, |data| data.id)) {
                Arc::make_mut(&mut executions[at]).add(task.stage.stage, operators, true);
            }
        }
        executions
    }
}
