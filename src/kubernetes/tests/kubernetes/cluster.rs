//! A namespace on the real API server, with a driver pod and an account that has only a driver's rights.

use std::fmt::Debug;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use firesteel_api::labels::BUILT_BY;
use firesteel_conf::SparkConf;
use firesteel_core::{Chunks, Rdd, SparkContext, TaskContext, TaskError};
use firesteel_kubernetes::KubernetesClusterManager;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{Namespace, Pod, Secret, ServiceAccount};
use k8s_openapi::api::rbac::v1::{Role, RoleBinding};
use kube::api::{DeleteParams, ListParams, Patch, PatchParams, PostParams};
use kube::{Api, Client, Config, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::runtime::Runtime;

pub const DRIVER_VERBS: [&str; 5] = ["get", "list", "watch", "create", "delete"];

/// One that is complete, as the operator's is.
pub fn template() -> Value {
    let secret = json!({"name": "_SPARK_AUTH_SECRET", "valueFrom": {"secretKeyRef": {"name": "run", "key": "secret"}}});
    let env =
        json!([secret, {"name": "SPARK_EXECUTOR_ID", "value": "7"}, {"name": "TAG", "value": "$(SPARK_EXECUTOR_ID)"}]);
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"labels": {"team": "data-{{EXECUTOR_ID}}", BUILT_BY: "firesteel"}},
        "spec": {"containers": [{"name": "agent", "image": "agent:1"}, {"name": "spark-kubernetes-executor", "env": env}]},
    })
}

/// Waits for `probe` to give something. The limit is there only to turn a hang into a failure.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        match probe() {
            Some(found) => return found,
            None => assert!(start.elapsed() < Duration::from_secs(90), "still waiting until {what}"),
        }
        thread::sleep(Duration::from_millis(20));
    }
}

#[derive(Serialize, Deserialize)]
struct OnePartition;

impl Rdd for OnePartition {
    type Chunk = Vec<u8>;
    type Partition = ();

    fn name(&self) -> String {
        "one partition".to_owned()
    }

    fn partitions(&self) -> Vec<()> {
        vec![()]
    }

    fn compute(&self, (): (), _: &TaskContext) -> Result<Chunks<Vec<u8>>, TaskError> {
        Ok(Box::new(std::iter::empty()))
    }
}

/// Waits for a job to fail, as it must where no pod runs, and returns the message.
#[track_caller]
pub fn job_failure(sc: &SparkContext) -> String {
    let sc = sc.clone();
    let job: JoinHandle<_> = thread::spawn(move || sc.collect(&OnePartition));
    eventually("the job fails", || job.is_finished().then_some(()));
    job.join().unwrap().unwrap_err().message
}

pub struct Cluster {
    runtime: Runtime,
    client: Client,
    namespace: String,
    driver_credentials: Config,
    template: NamedTempFile,
    pub conf: SparkConf,
}

impl Cluster {
    pub fn new(verbs: &[&str]) -> Self {
        Self::with_rules(json!([{"apiGroups": [""], "resources": ["pods"], "verbs": verbs}]))
    }

    /// For a driver with no operator, which needs no template and makes its own Secret.
    pub fn for_client_mode() -> Self {
        let mut cluster = Self::with_rules(json!([
            {"apiGroups": [""], "resources": ["pods"], "verbs": DRIVER_VERBS},
            {"apiGroups": [""], "resources": ["secrets"], "verbs": ["create", "delete"]},
        ]));
        cluster.conf.set("spark.executor.instances", 1).remove("spark.kubernetes.executor.podTemplateFile");
        cluster
    }

    fn with_rules(rules: Value) -> Self {
        // Any other kubeconfig would be somebody's real cluster.
        assert!(std::env::var_os("FIRESTEEL_TEST_APISERVER").is_some(), "run this test under e2e/apiserver");
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let mut config = runtime.block_on(Config::infer()).unwrap();
        let client = runtime.block_on(async { Client::try_from(config.clone()) }).unwrap();
        let namespace = format!("executors-{}", fastrand::u64(..));
        config.auth_info.impersonate = Some("driver".to_owned());
        let template_file = NamedTempFile::new().unwrap();
        let conf = SparkConf::new()
            .with("spark.master", format!("k8s://{}", config.cluster_url))
            .with("spark.app.name", "My Job")
            .with("spark.firesteel.executorArgs", "executor $(HOME)")
            .with("spark.app.id", "spark-1")
            .with("spark.kubernetes.namespace", &namespace)
            .with("spark.kubernetes.driver.pod.name", "driver")
            .with("spark.kubernetes.executor.podNamePrefix", "job")
            .with("spark.kubernetes.executor.podTemplateFile", template_file.path().display());
        let cluster = Self { runtime, client, namespace, driver_credentials: config, template: template_file, conf };
        cluster.write_template(&template().to_string());
        cluster.prepare(rules);
        cluster
    }

    fn prepare(&self, rules: Value) {
        let namespace = serde_json::from_value(json!({"metadata": {"name": self.namespace}})).unwrap();
        let namespaces = Api::<Namespace>::all(self.client.clone());
        self.runtime.block_on(namespaces.create(&PostParams::default(), &namespace)).unwrap();
        self.create::<ServiceAccount>("default", json!({}));
        self.create::<Role>("driver", json!({"rules": rules}));
        let role = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "driver"});
        self.create::<RoleBinding>(
            "driver",
            json!({"roleRef": role, "subjects": [{"kind": "User", "name": "driver"}]}),
        );
        let containers =
            json!([{"name": "proxy", "image": "proxy:1"}, {"name": "spark-kubernetes-driver", "image": "engine:1"}]);
        self.create::<Pod>("driver", json!({"spec": {"containers": containers}}));
        let as_driver = self.runtime.block_on(async { Client::try_from(self.driver_credentials.clone()) }).unwrap();
        let pods = Api::<Pod>::namespaced(as_driver, &self.namespace);
        eventually("the role applies", || self.runtime.block_on(pods.get("driver")).ok());
    }

    fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    pub fn create<K>(&self, name: &str, mut object: Value)
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned + Serialize,
    {
        object["metadata"]["name"] = json!(name);
        let object = serde_json::from_value(object).unwrap();
        self.runtime.block_on(self.api::<K>().create(&PostParams::default(), &object)).unwrap();
    }

    /// Writes what a kubelet or a controller would.
    pub fn set_status<K>(&self, name: &str, status: Value)
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned,
    {
        let patch = Patch::Merge(json!({"status": status}));
        self.runtime.block_on(self.api::<K>().patch_status(name, &PatchParams::default(), &patch)).unwrap();
    }

    pub fn delete_pod(&self, name: &str) {
        self.runtime.block_on(self.api::<Pod>().delete(name, &DeleteParams::default())).unwrap();
    }

    /// Returns the file's path.
    pub fn write_template(&self, text: &str) -> String {
        std::fs::write(self.template.path(), text).unwrap();
        self.template.path().display().to_string()
    }

    pub fn start(&self) -> Result<SparkContext, String> {
        let manager = KubernetesClusterManager::with_credentials(self.driver_credentials.clone());
        SparkContext::builder(&self.conf).cluster_manager(manager).create().map_err(|error| error.to_string())
    }

    /// Waits for a pod to exist.
    #[track_caller]
    pub fn pod(&self, name: &str) -> Pod {
        eventually(name, || self.runtime.block_on(self.api::<Pod>().get_opt(name)).unwrap())
    }

    pub fn secrets(&self) -> Vec<Secret> {
        self.runtime.block_on(self.api::<Secret>().list(&ListParams::default())).unwrap().items
    }

    pub fn executor_pods(&self) -> Vec<String> {
        let executors = ListParams::default().labels("spark-role=executor");
        self.runtime.block_on(self.api::<Pod>().list(&executors)).unwrap().iter().map(Pod::name_any).collect()
    }

    /// Waits until the executor pods are exactly those with these ids.
    #[track_caller]
    pub fn await_executors(&self, ids: &[u32]) {
        let names: Vec<_> = ids.iter().map(|id| format!("job-exec-{id}")).collect();
        eventually(&format!("the pods are {names:?}"), || (self.executor_pods() == names).then_some(()));
    }
}
