//! The `driver` and `executor` parts of a spec.

use std::collections::BTreeMap;
use std::fmt;

use k8s_openapi::api::core::v1::{
    Affinity, Container, EnvFromSource, EnvVar, HostAlias, Lifecycle, PodDNSConfig, PodSecurityContext,
    PodTemplateSpec, SecurityContext, Toleration, VolumeMount,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{SparkApplicationSpec, labels, names};

/// The two kinds of pod. Each displays as the word that Spark's keys and labels use for it.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Role {
    Driver,
    Executor,
}

impl Role {
    /// The name of the container that runs Spark.
    pub fn container(self) -> &'static str {
        match self {
            Self::Driver => names::DRIVER_CONTAINER,
            Self::Executor => names::EXECUTOR_CONTAINER,
        }
    }

    /// What `spec` says of this role's pods.
    pub fn of(self, spec: &SparkApplicationSpec) -> &RoleSpec {
        match self {
            Self::Driver => &spec.driver.pod,
            Self::Executor => &spec.executor.pod,
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Driver => labels::ROLE_DRIVER,
            Self::Executor => labels::ROLE_EXECUTOR,
        })
    }
}

/// The driver pod.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DriverSpec {
    #[serde(flatten)]
    pub pod: RoleSpec,
    /// The pod's name. The default is the application's, followed by -driver.
    pub pod_name: Option<String>,
    /// The URL at which the driver reaches the API server.
    pub kubernetes_master: Option<String>,
    /// Annotations for the driver's headless Service.
    pub service_annotations: BTreeMap<String, String>,
    /// Labels for the driver's headless Service.
    pub service_labels: BTreeMap<String, String>,
}

/// The executor pods.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExecutorSpec {
    #[serde(flatten)]
    pub pod: RoleSpec,
    /// How many executors to keep. The default is 1.
    #[schemars(range(min = 1))]
    pub instances: Option<i32>,
    /// Whether the pods of executors that have ended are deleted. The default is true.
    pub delete_on_termination: Option<bool>,
}

/// The fields that the driver and the executors both have.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RoleSpec {
    /// Cores to use and to request. The default is 1.
    #[schemars(range(min = 1))]
    pub cores: Option<i32>,
    /// The CPU request, such as 500m, if it differs from cores.
    pub core_request: Option<String>,
    /// The CPU limit. The default is none.
    pub core_limit: Option<String>,
    /// The memory budget, such as 512m or 2g. The default is 1g. The pod asks for this plus memoryOverhead.
    pub memory: Option<String>,
    /// Memory on top of the budget. The default is a share of it, and at least 384m.
    pub memory_overhead: Option<String>,
    /// The memory limit, such as 4g or 4Gi. The default is the request.
    /// Apache Spark keeps an executor's request equal to it.
    pub memory_limit: Option<String>,
    /// GPUs to ask for.
    pub gpu: Option<Gpu>,

    /// The image, in place of spec.image.
    pub image: Option<String>,
    /// Options for the JVM.
    pub java_options: Option<String>,
    /// The pod's service account. The driver's must be allowed to manage pods. Executors default to the driver's.
    pub service_account: Option<String>,
    /// Labels for the pod, beside the application's own.
    pub labels: BTreeMap<String, String>,
    /// Annotations for the pod.
    pub annotations: BTreeMap<String, String>,
    /// The pod to start from. All other fields are applied on top of it.
    pub template: Option<Box<PodTemplateSpec>>,

    /// Environment variables.
    pub env: Vec<EnvVar>,
    /// ConfigMaps and Secrets whose keys become environment variables.
    pub env_from: Vec<EnvFromSource>,
    /// Deprecated: use env.
    pub env_vars: BTreeMap<String, String>,
    /// Deprecated: use env.
    pub env_secret_key_refs: BTreeMap<String, NameKey>,

    /// Mounts of spec.volumes. Those named spark-local-dir-* take spilled data.
    pub volume_mounts: Vec<VolumeMount>,
    /// ConfigMaps to mount.
    pub config_maps: Vec<NamePath>,
    /// Secrets to mount.
    pub secrets: Vec<SecretMount>,

    /// Containers that run first.
    pub init_containers: Vec<Container>,
    /// Containers that run beside Spark's.
    pub sidecars: Vec<Container>,
    /// Ports to declare on Spark's container.
    pub ports: Vec<Port>,
    /// Hooks of Spark's container.
    pub lifecycle: Option<Box<Lifecycle>>,
    /// The security context of Spark's container.
    pub security_context: Option<Box<SecurityContext>>,
    /// The security context of the pod.
    pub pod_security_context: Option<Box<PodSecurityContext>>,

    /// The labels of the nodes to run on. It cannot be combined with spec.nodeSelector.
    pub node_selector: BTreeMap<String, String>,
    /// As in a pod.
    pub affinity: Option<Box<Affinity>>,
    /// As in a pod.
    pub tolerations: Vec<Toleration>,
    /// As in a pod.
    pub scheduler_name: Option<String>,
    /// As in a pod.
    pub priority_class_name: Option<String>,
    /// As in a pod. It also sets dnsPolicy to ClusterFirstWithHostNet.
    pub host_network: Option<bool>,
    /// As in a pod.
    pub host_aliases: Vec<HostAlias>,
    /// As in a pod.
    pub dns_config: Option<PodDNSConfig>,
    /// As in a pod.
    pub share_process_namespace: Option<bool>,
    /// As in a pod.
    pub termination_grace_period_seconds: Option<i64>,
}

/// A number of GPUs of one kind.
#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct Gpu {
    /// The resource's name, such as nvidia.com/gpu.
    pub name: String,
    pub quantity: i64,
}

impl Gpu {
    /// Whether this asks for any GPU at all.
    pub fn is_wanted(&self) -> bool {
        !self.name.is_empty() && self.quantity > 0
    }
}

/// One key of a Secret.
#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct NameKey {
    pub name: String,
    pub key: String,
}

/// A ConfigMap and the folder to mount it on.
#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct NamePath {
    pub name: String,
    pub path: String,
}

/// A Secret and the folder to mount it on.
#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SecretMount {
    pub name: String,
    pub path: String,
    /// GCPServiceAccount sets GOOGLE_APPLICATION_CREDENTIALS, and HadoopDelegationToken HADOOP_TOKEN_FILE_LOCATION.
    pub secret_type: Option<String>,
}

/// A port of Spark's container.
#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Port {
    pub name: String,
    pub protocol: Option<String>,
    pub container_port: i32,
}
