//! `SparkApplication`: Kubeflow's `v1beta2`, plus `sql`, `engine` and the types `SQL` and `Rust`.
//!
//! The comments on these types are what `kubectl explain` shows.

#![expect(clippy::duplicated_attributes, reason = "printer columns of one type are not duplicates")]

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Volume;
use k8s_openapi::api::networking::v1::IngressTLS;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DriverSpec, ExecutorSpec, SparkApplicationStatus};

/// What to run, and the pods to run it in.
#[derive(Clone, Debug, CustomResource, Deserialize, JsonSchema, PartialEq, Serialize)]
#[kube(
    group = "sparkoperator.k8s.io",
    version = "v1beta2",
    kind = "SparkApplication",
    namespaced,
    shortname = "sparkapp",
    status = "SparkApplicationStatus",
    doc = "A Spark application: one driver pod and its executor pods.",
    annotation("api-approved.kubernetes.io", "https://github.com/kubeflow/spark-operator/pull/1298"),
    printcolumn(name = "Suspend", type_ = "boolean", json_path = ".spec.suspend"),
    printcolumn(name = "Status", type_ = "string", json_path = ".status.applicationState.state"),
    printcolumn(name = "Attempts", type_ = "string", json_path = ".status.executionAttempts"),
    printcolumn(name = "Start", type_ = "string", json_path = ".status.lastSubmissionAttemptTime"),
    printcolumn(name = "Finish", type_ = "string", json_path = ".status.terminationTime"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
pub struct SparkApplicationSpec {
    /// The language of the program.
    #[serde(rename = "type")]
    pub type_: ApplicationType,
    /// What runs the program. The default is Native for SQL and Rust, and Spark for the rest.
    pub engine: Option<Engine>,
    /// The statements of an application of type SQL, in place of mainApplicationFile.
    pub sql: Option<String>,
    /// The program: a path in the driver's container, local://, file:// or a store's URL. For type Rust it is the
    /// executable, and the default is the image's entry point.
    pub main_application_file: Option<String>,
    /// The class whose main method a Java or Scala application starts in.
    pub main_class: Option<String>,
    /// The program's arguments.
    #[serde(default)]
    pub arguments: Vec<String>,
    /// The version of Apache Spark in the image. The native engine needs none.
    pub spark_version: Option<String>,
    /// Where the driver runs. The default, cluster, gives it a pod of its own.
    pub mode: Option<DeployMode>,
    /// The Hadoop user to act as.
    pub proxy_user: Option<String>,
    /// The major version of Python.
    #[schemars(extend("enum" = ["2", "3"]))]
    pub python_version: Option<String>,

    /// The image of the driver and the executors. Native SQL and Python have a default.
    pub image: Option<String>,
    /// Always, IfNotPresent or Never.
    pub image_pull_policy: Option<String>,
    /// The names of Secrets with which to pull images.
    #[serde(default)]
    pub image_pull_secrets: Vec<String>,

    /// Spark settings. Fields of driver and executor win over them.
    #[serde(default)]
    pub spark_conf: BTreeMap<String, String>,
    /// Hadoop settings. Each key is given the prefix spark.hadoop.
    #[serde(default)]
    pub hadoop_conf: BTreeMap<String, String>,
    /// A ConfigMap of Spark's configuration files.
    pub spark_config_map: Option<String>,
    /// A ConfigMap of Hadoop's configuration files.
    pub hadoop_config_map: Option<String>,
    /// The share of memory that a pod asks for on top of it, such as "0.2".
    pub memory_overhead_factor: Option<String>,
    /// Jars, files and packages that the program needs.
    #[serde(default)]
    pub deps: Dependencies,

    /// The driver pod.
    #[serde(default)]
    pub driver: DriverSpec,
    /// The executor pods.
    #[serde(default)]
    pub executor: ExecutorSpec,
    /// Volumes for volumeMounts to refer to. A pod gets those that one of its containers mounts.
    #[serde(default)]
    pub volumes: Vec<Volume>,
    /// The labels of the nodes for both driver and executors.
    #[serde(default)]
    pub node_selector: BTreeMap<String, String>,

    /// When to run the application again.
    #[serde(default)]
    pub restart_policy: RestartPolicy,
    /// While true, the application has no pods. It starts afresh when it is resumed.
    pub suspend: Option<bool>,
    /// How long after it has completed or failed the application is deleted.
    pub time_to_live_seconds: Option<i64>,
    /// Limits on waiting for pods. There are none by default.
    pub timeouts: Option<Timeouts>,
    /// Whether a PodDisruptionBudget protects the driver.
    pub driver_pod_disruption_budget: Option<bool>,
    /// Has no effect. Use restartPolicy.onFailureRetries.
    pub failure_retries: Option<i32>,
    /// Has no effect. Use restartPolicy.onFailureRetryInterval.
    pub retry_interval: Option<i64>,

    /// Lets the number of executors follow the load.
    pub dynamic_allocation: Option<DynamicAllocation>,
    /// The scheduler that places the pods as a gang.
    pub batch_scheduler: Option<String>,
    /// Settings for batchScheduler.
    pub batch_scheduler_options: Option<BatchSchedulerOptions>,
    /// The Service and Ingress of the driver's web page.
    #[serde(rename = "sparkUIOptions")]
    pub spark_ui_options: Option<ServiceOptions>,
    /// Further ports of the driver to expose, each with a Service and an Ingress.
    #[serde(default)]
    pub driver_ingress_options: Vec<DriverIngressOptions>,
    /// How metrics are exposed.
    pub monitoring: Option<Monitoring>,
}

impl SparkApplicationSpec {
    /// The engine that the manifest names, or the default for its type.
    pub fn engine(&self) -> Engine {
        self.engine.unwrap_or(match self.type_ {
            ApplicationType::Sql | ApplicationType::Rust => Engine::Native,
            _ => Engine::Spark,
        })
    }
}

/// The language of a program.
#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
pub enum ApplicationType {
    Java,
    Scala,
    Python,
    R,
    #[serde(rename = "SQL")]
    Sql,
    Rust,
}

/// Apache Spark from the user's image, or Firesteel's own engine.
#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
pub enum Engine {
    Spark,
    Native,
}

/// Where the driver runs.
#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DeployMode {
    Cluster,
    Client,
}

/// When to run an application again.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RestartPolicy {
    /// The default is Never. Always has no limit on retries, and also follows a success.
    #[serde(rename = "type")]
    pub type_: Option<RestartPolicyType>,
    /// With OnFailure, how many times to run again after the driver fails. The default is none.
    pub on_failure_retries: Option<u32>,
    /// With OnFailure, how many times to try again after the driver pod is refused. The default is none.
    pub on_submission_failure_retries: Option<u32>,
    /// Seconds from the start of a failed run to the next, times the failures in a row. The default is 5.
    #[schemars(range(min = 1))]
    pub on_failure_retry_interval: Option<i64>,
    /// The same, after the driver pod is refused.
    #[schemars(range(min = 1))]
    pub on_submission_failure_retry_interval: Option<i64>,
}

/// Limits on waiting for pods, in seconds. Changing them does not restart the application.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Timeouts {
    /// The run fails if its driver pod is pending for this long.
    #[schemars(range(min = 1))]
    pub driver_start_seconds: Option<i64>,
    /// The run fails if an executor pod has been pending for this long and none is running.
    #[schemars(range(min = 1))]
    pub executor_start_seconds: Option<i64>,
    /// An old driver pod that outlasts its grace period by this long is removed by force. If its node is only cut
    /// off, it may still be running beside the next driver.
    #[schemars(range(min = 0))]
    pub force_removal_seconds: Option<i64>,
}

/// Which endings are followed by another run.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
pub enum RestartPolicyType {
    #[default]
    Never,
    OnFailure,
    Always,
}

/// The lists that spark-submit takes as flags.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Dependencies {
    /// Jars for the class path, as spark-submit's --jars.
    pub jars: Vec<String>,
    /// Files for each executor's working folder, as --files.
    pub files: Vec<String>,
    /// Modules and .zip files that Python may import, as --py-files.
    pub py_files: Vec<String>,
    /// Archives to unpack in each executor's working folder, as --archives.
    pub archives: Vec<String>,
    /// Maven coordinates of further jars, as --packages.
    pub packages: Vec<String>,
    /// Dependencies of those to leave out, as group:artifact.
    pub exclude_packages: Vec<String>,
    /// Further Maven repositories to find them in.
    pub repositories: Vec<String>,
}

/// The spark.dynamicAllocation settings. The rest count only when enabled is true.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DynamicAllocation {
    /// The other fields count only if this is true.
    #[serde(default)]
    pub enabled: bool,
    /// How many executors to start with.
    pub initial_executors: Option<i32>,
    /// The fewest to keep.
    pub min_executors: Option<i32>,
    /// The most to ask for.
    pub max_executors: Option<i32>,
    /// Whether an executor is kept for the shuffle output that it holds. The default is true.
    pub shuffle_tracking_enabled: Option<bool>,
    /// For how many milliseconds an idle one is kept for that.
    pub shuffle_tracking_timeout: Option<i64>,
}

/// Where and how a batch scheduler queues the application.
#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BatchSchedulerOptions {
    /// The queue of Volcano or YuniKorn.
    pub queue: Option<String>,
    /// The priority class of Volcano's PodGroup.
    pub priority_class_name: Option<String>,
    /// What the PodGroup asks for. The default is what the driver and the initial executors request.
    #[serde(default)]
    pub resources: BTreeMap<String, Quantity>,
}

/// A Service for one port of the driver, and its Ingress.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServiceOptions {
    /// The Service's port.
    pub service_port: Option<i32>,
    /// That port's name.
    pub service_port_name: Option<String>,
    /// The Service's type. The default is ClusterIP.
    pub service_type: Option<String>,
    /// Annotations for the Service.
    pub service_annotations: BTreeMap<String, String>,
    /// Labels for the Service.
    pub service_labels: BTreeMap<String, String>,
    /// Annotations for the Ingress, in place of the operator's.
    pub ingress_annotations: BTreeMap<String, String>,
    /// The TLS section of the Ingress, in place of the operator's.
    #[serde(rename = "ingressTLS")]
    pub ingress_tls: Vec<IngressTLS>,
}

/// One further port of the driver to expose.
#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct DriverIngressOptions {
    #[serde(flatten)]
    pub service: ServiceOptions,
    /// The Ingress's URL. It may hold {{$appName}}, {{$appNamespace}} and {{$appId}}.
    #[serde(rename = "ingressURLFormat")]
    pub ingress_url_format: Option<String>,
}

/// How the driver and the executors expose metrics.
#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Monitoring {
    /// Whether Prometheus is told to scrape the driver's metrics.
    pub expose_driver_metrics: bool,
    /// The same for the executors'.
    pub expose_executor_metrics: bool,
    /// The text of Apache Spark's metrics.properties.
    pub metrics_properties: Option<String>,
    /// The path of that file in the image, in place of the text.
    pub metrics_properties_file: Option<String>,
    pub prometheus: Option<Prometheus>,
}

/// The Prometheus JMX exporter. The native engine needs none, and takes only port and portName.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Prometheus {
    /// The path of the exporter's jar in the image.
    #[serde(default)]
    pub jmx_exporter_jar: String,
    /// The port to serve on. The default is 8090, or 4040 on the native engine.
    #[schemars(range(min = 1024, max = 49151))]
    pub port: Option<i32>,
    /// That port's name.
    pub port_name: Option<String>,
    /// The path of the exporter's rules in the image, in place of configuration.
    pub config_file: Option<String>,
    /// The text of the exporter's rules.
    pub configuration: Option<String>,
}
