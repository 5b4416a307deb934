//! The JSON objects of a log, with the fields that we use or that Spark cannot do without.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};

/// An object that is a whole line.
pub(super) trait Event: Serialize {
    const NAME: &str;
}

/// Declares objects, each with its event's name if it has one. The fields after a semicolon are optional.
macro_rules! objects {
    ($(
        $(#[$doc:meta])*
        $name:ident $(= $event:literal)? {
            $($key:literal => $field:ident: $type:ty),*
            $(; $($(#[$optional_doc:meta])* $optional_key:literal => $optional:ident: $optional_type:ty),*)?
        }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Default, Serialize, Deserialize)]
        #[serde(default)]
        pub(super) struct $name {
            $(#[serde(rename = $key)] pub(super) $field: $type,)*
            $($(
                $(#[$optional_doc])*
                #[serde(rename = $optional_key, skip_serializing_if = "Option::is_none")]
                pub(super) $optional: Option<$optional_type>,
            )*)?
        }
        $(impl Event for $name {
            const NAME: &str = $event;
        })?
    )*};
}

/// A field that is written for Spark, and never read.
#[derive(Clone, Default, Serialize)]
pub(super) struct Unused<T>(pub(super) T);

impl<'de, T: Default> Deserialize<'de> for Unused<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        IgnoredAny::deserialize(deserializer).map(|_| Self::default())
    }
}

type Zero = Unused<u8>;
type EmptyList = Unused<[u8; 0]>;
type EmptyMap = Unused<Texts>;
pub(super) type Texts = BTreeMap<String, String>;

objects! {
    /// What we add to one of Spark's objects. In Apache Spark's logs it is all absent.
    Own {;
        /// The event's time, in microseconds since 1970.
        "micros" => micros: u64,
        "format" => format: u32,
        "version" => version: String,
        "startedMicros" => started: u64,
        /// Each step's name, its start in microseconds, and its nanoseconds.
        "startup" => startup: Vec<(String, u64, u64)>,
        "failure" => failure: String,
        "address" => address: String,
        "node" => node: String,
        "retired" => was_retired: bool,
        "causedByApp" => caused_by_app: bool,
        /// What a stage or a task makes: the output of a shuffle, or else the result of a job.
        "shuffle" => shuffle: u32,
        "job" => job: u32,
        "partitions" => partitions: usize,
        "epoch" => epoch: u64,
        "runNanos" => run_nanos: u64,
        "retryable" => retryable: bool,
        /// Each operator's id, rows, nanoseconds and spilled bytes.
        "operators" => operators: Vec<[u64; 4]>
    }

    LogStart = "SparkListenerLogStart" { "Spark Version" => spark_version: String, "Firesteel" => own: Own }
    EnvironmentUpdate = "SparkListenerEnvironmentUpdate" {
        "JVM Information" => jvm: EmptyMap,
        "Spark Properties" => settings: Texts,
        "Hadoop Properties" => hadoop: EmptyMap,
        "System Properties" => system: EmptyMap,
        "Classpath Entries" => classpath: EmptyMap
    }
    ApplicationStart = "SparkListenerApplicationStart" {
        "App Name" => name: String,
        "App ID" => id: String,
        "Timestamp" => time: i64,
        "User" => user: String,
        "Firesteel" => own: Own
    }
    ApplicationEnd = "SparkListenerApplicationEnd" {
        "Timestamp" => time: i64,
        "ExitCode" => exit_code: i32,
        "Firesteel" => own: Own
    }

    ExecutorAdded = "SparkListenerExecutorAdded" {
        "Timestamp" => time: i64,
        "Executor ID" => executor: String,
        "Executor Info" => info: ExecutorInfo,
        "Firesteel" => own: Own
    }
    ExecutorInfo { "Host" => host: String, "Total Cores" => cores: u32, "Log Urls" => logs: EmptyMap }
    ExecutorRemoved = "SparkListenerExecutorRemoved" {
        "Timestamp" => time: i64,
        "Executor ID" => executor: String,
        "Removed Reason" => reason: String,
        "Firesteel" => own: Own
    }
    ExecutorMetrics = "firesteel.ExecutorMetrics" {
        "micros" => micros: u64,
        "executor" => executor: String,
        "metrics" => metrics: BTreeMap<String, u64>
    }
    /// Any of the four [`EXCLUSIONS`].
    Exclusion {
        "time" => time: i64,
        "Firesteel" => own: Own;
        "executorId" => executor: String,
        "hostId" => host: String
    }

    JobStart = "SparkListenerJobStart" {
        "Job ID" => job: u32,
        "Submission Time" => time: i64,
        "Stage Infos" => stages: Vec<Stage>,
        "Stage IDs" => stage_ids: Vec<u32>,
        "Properties" => properties: Texts,
        "Firesteel" => own: Own
    }
    JobEnd = "SparkListenerJobEnd" {
        "Job ID" => job: u32,
        "Completion Time" => time: i64,
        "Job Result" => result: JobResult,
        "Firesteel" => own: Own
    }
    JobResult { "Result" => name: String; "Exception" => exception: Exception }
    Exception { "Stack Trace" => stack: EmptyList; "Message" => message: String }

    StageSubmitted = "SparkListenerStageSubmitted" {
        "Stage Info" => stage: Stage,
        "Properties" => properties: Texts,
        "Firesteel" => own: Own
    }
    StageCompleted = "SparkListenerStageCompleted" { "Stage Info" => stage: Stage, "Firesteel" => own: Own }
    Stage {
        "Stage ID" => id: u32,
        "Stage Attempt ID" => attempt: u32,
        "Stage Name" => name: String,
        "Number of Tasks" => num_tasks: usize,
        "RDD Info" => rdds: EmptyList,
        "Parent IDs" => parents: Vec<u32>,
        "Accumulables" => accumulables: Vec<Accumulable>,
        "Firesteel" => own: Own;
        "Submission Time" => submitted: i64,
        "Completion Time" => completed: i64,
        "Failure Reason" => failure: String
    }
    Accumulable { "ID" => id: u64, "Value" => total: serde_json::Value }

    TaskStart = "SparkListenerTaskStart" {
        "Stage ID" => stage: u32,
        "Stage Attempt ID" => stage_attempt: u32,
        "Task Info" => task: Task,
        "Firesteel" => own: Own
    }
    TaskEnd = "SparkListenerTaskEnd" {
        "Stage ID" => stage: u32,
        "Stage Attempt ID" => stage_attempt: u32,
        "Task Type" => kind: Unused<&'static str>,
        "Task End Reason" => reason: Reason,
        "Task Info" => task: Task,
        "Firesteel" => own: Own;
        "Task Metrics" => metrics: Metrics
    }
    Task {
        "Task ID" => id: u64,
        "Index" => index: usize,
        "Attempt" => attempt: u32,
        "Launch Time" => launched: i64,
        "Executor ID" => executor: String,
        "Host" => host: String,
        "Locality" => locality: Locality,
        "Speculative" => speculative: bool,
        "Getting Result Time" => getting_result: Zero,
        "Finish Time" => finished: i64,
        "Failed" => failed: bool,
        "Killed" => killed: bool;
        "Partition ID" => partition: i64
    }
    /// Each kind has only some of the fields.
    Reason {
        "Reason" => kind: ReasonKind;
        "Class Name" => class: String,
        "Description" => description: String,
        "Stack Trace" => stack: EmptyList,
        "Accumulator Updates" => updates: EmptyList,
        "Shuffle ID" => shuffle: u32,
        "Map ID" => map: i64,
        "Reduce ID" => reduce: i64,
        "Message" => message: String,
        "Kill Reason" => kill_reason: String,
        "Executor ID" => executor: String,
        "Exit Caused By App" => caused_by_app: bool,
        "Loss Reason" => loss_reason: String
    }
    Metrics {
        "Executor Deserialize Time" => deserializing: Zero,
        "Executor Run Time" => run_millis: i64,
        "Peak Execution Memory" => peak_memory: u64,
        "Result Size" => result_bytes: u64,
        "JVM GC Time" => collecting: Zero,
        "Result Serialization Time" => serializing: Zero,
        "Memory Bytes Spilled" => memory_spilled: Zero,
        "Disk Bytes Spilled" => spilled_bytes: u64,
        "Shuffle Read Metrics" => shuffle_read: ShuffleRead,
        "Shuffle Write Metrics" => shuffle_write: ShuffleWrite,
        "Input Metrics" => input: Input,
        "Output Metrics" => output: Output
    }
    ShuffleRead {
        "Remote Blocks Fetched" => remote_blocks: u64,
        "Local Blocks Fetched" => local_blocks: u64,
        "Fetch Wait Time" => waiting: Zero,
        "Remote Bytes Read" => remote_bytes: u64,
        "Local Bytes Read" => local_bytes: u64,
        "Total Records Read" => records: u64
    }
    ShuffleWrite {
        "Shuffle Bytes Written" => bytes: u64,
        "Shuffle Write Time" => writing: Zero,
        "Shuffle Records Written" => records: u64
    }
    Input { "Bytes Read" => bytes: u64, "Records Read" => records: u64 }
    Output { "Bytes Written" => bytes: u64, "Records Written" => records: u64 }

    DatasetPersisted = "firesteel.DatasetPersisted" {
        "micros" => micros: u64,
        "rdd" => rdd: u32,
        "name" => name: String,
        "useDisk" => use_disk: bool,
        "useMemory" => use_memory: bool,
        "deserialized" => deserialized: bool,
        "replication" => replication: u8,
        "partitions" => partitions: usize
    }
    BlockUpdated = "firesteel.BlockUpdated" {
        "micros" => micros: u64,
        "rdd" => rdd: u32,
        "partition" => partition: usize,
        "executor" => executor: String;
        /// In memory and on disk. Absent if the block was dropped.
        "bytes" => bytes: (u64, u64)
    }
    Unpersist = "SparkListenerUnpersistRDD" { "RDD ID" => rdd: u32, "Firesteel" => own: Own }

    SqlStart = "org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart" {
        "executionId" => execution: u64,
        "description" => description: String,
        "details" => details: Unused<String>,
        "physicalPlanDescription" => plan_text: Unused<String>,
        "sparkPlanInfo" => plan: Unused<PlanNode>,
        "time" => time: i64,
        "modifiedConfigs" => settings: EmptyMap,
        "Firesteel" => own: Own
    }
    SqlPlan = "firesteel.SqlPlan" {
        "micros" => micros: u64,
        "execution" => execution: u64,
        "operators" => operators: Vec<PlanOperator>
    }
    PlanOperator { "id" => id: u64, "name" => name: String, "detail" => detail: String, "inputs" => inputs: Vec<u64> }
    SqlPlanUpdate = "org.apache.spark.sql.execution.ui.SparkListenerSQLAdaptiveExecutionUpdate" {
        "executionId" => execution: u64,
        "physicalPlanDescription" => plan_text: Unused<String>,
        "sparkPlanInfo" => plan: Unused<PlanNode>
    }
    PlanNode {
        "nodeName" => name: String,
        "simpleString" => text: String,
        "children" => children: Vec<PlanNode>,
        "metadata" => metadata: EmptyMap,
        "metrics" => metrics: Vec<PlanMetric>
    }
    PlanMetric { "name" => name: String, "accumulatorId" => accumulator: u64, "metricType" => kind: String }
    SqlMetrics = "org.apache.spark.sql.execution.ui.SparkListenerDriverAccumUpdates" {
        "executionId" => execution: u64,
        "accumUpdates" => totals: Vec<(u64, i64)>
    }
    SqlEnd = "org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd" {
        "executionId" => execution: u64,
        "time" => time: i64,
        "Firesteel" => own: Own;
        /// Empty after a success.
        "errorMessage" => failure: String
    }
}

/// The names of the events for an executor and for a node, as it is let back in and as it is excluded.
pub(super) const EXCLUSIONS: [[&str; 2]; 2] = [
    [
        "org.apache.spark.scheduler.SparkListenerExecutorUnexcluded",
        "org.apache.spark.scheduler.SparkListenerExecutorExcluded",
    ],
    ["org.apache.spark.scheduler.SparkListenerNodeUnexcluded", "org.apache.spark.scheduler.SparkListenerNodeExcluded"],
];

/// The class of a task's error that has none of Spark's.
pub(super) const NO_CLASS: &str = "Error";

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum Locality {
    #[default]
    #[serde(alias = "NO_PREF")]
    ProcessLocal,
    NodeLocal,
    #[serde(other)]
    Any,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) enum ReasonKind {
    Success,
    Resubmitted,
    FetchFailed,
    ExceptionFailure,
    TaskKilled,
    TaskCommitDenied,
    ExecutorLostFailure,
    TaskResultLost,
    #[default]
    #[serde(other)]
    UnknownReason,
}
