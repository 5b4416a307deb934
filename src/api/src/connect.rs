//! `SparkConnect`: Kubeflow's `v1alpha1`.

#![expect(clippy::duplicated_attributes, reason = "printer columns of one type are not duplicates")]

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{PodTemplateSpec, Service};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DynamicAllocation, Engine};

/// The server and its executors.
#[derive(Clone, Debug, CustomResource, Deserialize, JsonSchema, PartialEq, Serialize)]
#[kube(
    group = "sparkoperator.k8s.io",
    version = "v1alpha1",
    kind = "SparkConnect",
    namespaced,
    shortname = "sparkconn",
    status = "SparkConnectStatus",
    doc = "A Spark Connect server, which the operator keeps running.",
    annotation("api-approved.kubernetes.io", "https://github.com/kubeflow/spark-operator/pull/1298"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Status", type_ = "string", json_path = ".status.state"),
    printcolumn(name = "PodName", type_ = "string", json_path = ".status.server.podName")
)]
#[serde(rename_all = "camelCase")]
pub struct SparkConnectSpec {
    /// What the server runs on. The default is Spark. A Native server wants the token in the Secret <name>-token.
    pub engine: Option<Engine>,
    /// The version of Apache Spark in the image. The native engine needs none.
    pub spark_version: Option<String>,
    /// The image of each role whose template names none. The native engine has a default.
    pub image: Option<String>,
    /// Spark settings. Fields of server and executor win over them.
    #[serde(default)]
    pub spark_conf: BTreeMap<String, String>,
    /// Hadoop settings. A key that lacks the prefix spark.hadoop. is given it.
    #[serde(default)]
    pub hadoop_conf: BTreeMap<String, String>,
    /// The server pod and its Service.
    #[serde(default)]
    pub server: ConnectServer,
    /// The executor pods.
    #[serde(default)]
    pub executor: ConnectExecutor,
    /// Lets the number of executors follow the load.
    pub dynamic_allocation: Option<DynamicAllocation>,
}

impl SparkConnectSpec {
    /// The engine that the manifest names, or Apache Spark.
    pub fn engine(&self) -> Engine {
        self.engine.unwrap_or(Engine::Spark)
    }
}

/// The fields that the server and the executors both have.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct ConnectPod {
    /// Cores to use. The default is 1.
    #[schemars(range(min = 1))]
    pub cores: Option<i32>,
    /// The JVM's heap, or the native engine's budget, such as 512m or 2g. The default is 1g.
    pub memory: Option<String>,
    /// The pod to start from. On Apache Spark, the server's requests and limits come only from here.
    pub template: Option<Box<PodTemplateSpec>>,
}

/// The server pod and its Service.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct ConnectServer {
    #[serde(flatten)]
    pub pod: ConnectPod,
    /// The Service to start from. The operator adds its selector and the server's ports.
    pub service: Option<Box<Service>>,
}

/// The executor pods.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct ConnectExecutor {
    #[serde(flatten)]
    pub pod: ConnectPod,
    /// How many executors to keep. The default is 2. Spark takes 0 only with dynamic allocation.
    #[schemars(range(min = 0))]
    pub instances: Option<i32>,
}

/// How the server is doing.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SparkConnectStatus {
    /// Ready or NotReady; or Failed, if no server pod can be created.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub state: String,
    /// ServerPodReady; and UpToDate, which is false while the pod or the Service does not follow the spec.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// Where the server is.
    pub server: ConnectServerStatus,
    /// How many executor pods are in each phase.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub executors: BTreeMap<String, u32>,
    /// When an operator first saw the resource.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_time: Option<Time>,
    /// When this status last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_update_time: Option<Time>,
    /// The generation of the spec that this status describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// A digest of the spec, without server.service, that the server pod runs.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub spec_hash: String,
}

/// Where a server is.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ConnectServerStatus {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub pod_name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub pod_ip: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub service_name: String,
}
