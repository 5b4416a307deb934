use std::fmt::Debug;
use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::rc::Rc;
use std::sync::Once;
use std::time::{Duration, Instant};

use firesteel_api::{SparkApplicationStatus, State, labels};
use firesteel_operator::application::Application;
use firesteel_operator::submission::EXECUTOR_TEMPLATE_FILE;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{Event, Pod, Secret};
use kube::api::{DeleteParams, DynamicObject, ListParams, Patch, PatchParams, PostParams};
use kube::core::ApiResource;
use kube::{Api, Client, Resource};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::fixtures::{file, manifest, merge};

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
pub const BINARY: &str = env!("CARGO_BIN_EXE_firesteel-operator");

/// Tests share the server, each in its own namespace. One whose operator watches them all has it alone.
static SERVER: RwLock<()> = RwLock::const_new(());

/// Runs a command from the project's root and returns its output, or its errors.
pub fn try_run(program: &str, args: &[&str], input: &str) -> Result<String, String> {
    assert!(
        std::env::var_os("FIRESTEEL_TEST_APISERVER").is_some(),
        "this test needs its own API server. Run: e2e/apiserver cargo test --workspace --test operator"
    );
    let mut command = Command::new(program);
    command.args(args).current_dir(ROOT).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

pub fn run(program: &str, args: &[&str], input: &str) -> String {
    try_run(program, args, input).unwrap_or_else(|errors| panic!("{program} {args:?}: {errors}"))
}

/// Polls until `probe` gives `Ok`. Its last `Err` explains a timeout.
pub async fn eventually<T, E: Debug>(mut probe: impl AsyncFnMut() -> Result<T, E>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        match probe().await {
            Ok(value) => return value,
            Err(seen) => assert!(Instant::now() < deadline, "timed out; last saw {seen:#?}"),
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

/// A running `firesteel-operator`. Dropping it kills it.
pub struct Operator {
    pub process: Child,
    log: NamedTempFile,
    _kubeconfig: Option<Rc<NamedTempFile>>,
}

impl Operator {
    /// Starts the binary with these arguments, as the administrator unless `kubeconfig` is given.
    pub fn start(args: &[String], kubeconfig: Option<Rc<NamedTempFile>>) -> Self {
        let log = NamedTempFile::new().unwrap();
        let mut command = Command::new(BINARY);
        command.args(args).env_remove("RUST_LOG").stderr(log.reopen().unwrap());
        command.envs(kubeconfig.iter().map(|file| ("KUBECONFIG", file.path())));
        Self { process: command.spawn().unwrap(), log, _kubeconfig: kubeconfig }
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }

    /// Waits for `marker` in the log, and returns the rest of its line.
    pub async fn logged(&self, marker: &str) -> String {
        let rest = |log: &str| Some(log.split_once(marker)?.1.split_once('\n')?.0.to_owned());
        eventually(async || rest(&self.log()).ok_or_else(|| self.log())).await
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
        if std::thread::panicking() {
            eprintln!("The operator's log:\n{}", self.log());
        }
    }
}

/// A namespace that enforces the `restricted` Pod Security level.
pub struct Namespace {
    pub name: &'static str,
    pub client: Client,
    _share: Option<RwLockReadGuard<'static, ()>>,
    _whole: Option<RwLockWriteGuard<'static, ()>>,
}

/// What the chart would run.
pub struct Release {
    pub deployment: Value,
    kubeconfig: Rc<NamedTempFile>,
}

impl Release {
    /// Starts the operator with the Deployment's arguments and its service account's token.
    pub fn start(&self) -> Operator {
        let args = self.deployment["spec"]["template"]["spec"]["containers"][0]["args"].as_array().unwrap();
        let args = args.iter().map(|arg| arg.as_str().unwrap().replace("port=8081", "port=0").replace("=8080", "=0"));
        self.start_with(&args.collect::<Vec<_>>())
    }

    pub fn start_with(&self, args: &[String]) -> Operator {
        Operator::start(args, Some(self.kubeconfig.clone()))
    }
}

impl Namespace {
    pub async fn new(name: &'static str) -> Self {
        Self::create(name, Some(SERVER.read().await), None).await
    }

    /// A namespace beside which no other test runs.
    pub async fn alone(name: &'static str) -> Self {
        Self::create(name, None, Some(SERVER.write().await)).await
    }

    /// A second namespace for the test that has this one.
    pub async fn sibling(&self, name: &'static str) -> Self {
        Self::create(name, None, None).await
    }

    async fn create(
        name: &'static str,
        _share: Option<RwLockReadGuard<'static, ()>>,
        _whole: Option<RwLockWriteGuard<'static, ()>>,
    ) -> Self {
        static DEFINITION: Once = Once::new();
        DEFINITION.call_once_force(|_| drop(run("kubectl", &["apply", "-f", "crds"], "")));
        let namespace = Self { name, client: Client::try_default().await.unwrap(), _share, _whole };
        let metadata = json!({ "name": name, "labels": { "pod-security.kubernetes.io/enforce": "restricted" } });
        let object: k8s_openapi::api::core::v1::Namespace = from_json(json!({ "metadata": metadata }));
        Api::all(namespace.client.clone()).create(&PostParams::default(), &object).await.unwrap();
        eventually(async || namespace.applications().list(&ListParams::default()).await).await;
        namespace
    }

    /// Installs the chart for this namespace alone. With no Lease to wait for, a killed operator is replaced at once.
    pub fn install(&self) -> Release {
        self.install_with(&format!("spark.jobNamespaces={{{}}},controller.leaderElection.enable=false", self.name))
    }

    /// Installs the chart in this namespace, as a release of the same name.
    pub fn install_with(&self, values: &str) -> Release {
        let objects = run("helm", &["template", self.name, "charts/firesteel", "-n", self.name, "--set", values], "");
        let applied: Value = serde_json::from_str(&run("kubectl", &["apply", "-f-", "-ojson"], &objects)).unwrap();
        let deployment = applied["items"].as_array().unwrap().iter().find(|item| item["kind"] == "Deployment").unwrap();
        self.release(deployment.clone())
    }

    /// The release whose Deployment is in this namespace.
    pub fn release(&self, deployment: Value) -> Release {
        let account = deployment["spec"]["template"]["spec"]["serviceAccountName"].as_str().unwrap();

        let admin = std::fs::read_to_string(std::env::var("KUBECONFIG").unwrap()).unwrap();
        let mut config: Value = yaml_serde::from_str(&admin).unwrap();
        config["users"][0]["user"] = json!({ "token": self.kubectl(&["create", "token", account]).trim() });
        let kubeconfig = NamedTempFile::new().unwrap();
        std::fs::write(&kubeconfig, config.to_string()).unwrap();
        Release { deployment, kubeconfig: Rc::new(kubeconfig) }
    }

    pub fn kubectl(&self, args: &[&str]) -> String {
        run("kubectl", &[&["-n", self.name], args].concat(), "")
    }

    pub fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), self.name)
    }

    pub fn applications(&self) -> Api<DynamicObject> {
        Api::namespaced_with(self.client.clone(), self.name, &ApiResource::erase::<Application>(&()))
    }

    pub async fn try_apply(&self, name: &str, spec: Value) -> kube::Result<DynamicObject> {
        self.applications().create(&PostParams::default(), &from_json(manifest(name, spec))).await
    }

    pub async fn apply(&self, name: &str, spec: Value) {
        self.try_apply(name, spec).await.unwrap();
    }

    pub async fn edit(&self, name: &str, spec: Value) {
        self.applications().patch(name, &PatchParams::default(), &Patch::Merge(json!({ "spec": spec }))).await.unwrap();
    }

    pub async fn status_where(
        &self,
        name: &str,
        holds: impl Fn(&SparkApplicationStatus) -> bool,
    ) -> SparkApplicationStatus {
        eventually(async || {
            let status = self.api::<Application>().get(name).await.unwrap().status;
            if holds(&status) { Ok(status) } else { Err(status) }
        })
        .await
    }

    pub async fn reaches(&self, name: &str, state: State) -> SparkApplicationStatus {
        self.status_where(name, |status| status.application_state.state == state).await
    }

    /// Waits for the application to fail, and returns why.
    pub async fn failure(&self, name: &str) -> String {
        self.reaches(name, State::Failed).await.application_state.error_message
    }

    pub async fn set_status(&self, pod: &str, status: Value) {
        let patch = Patch::Merge(json!({ "status": status }));
        self.api::<Pod>().patch_status(pod, &PatchParams::default(), &patch).await.unwrap();
    }

    /// Gives a pod a node, after which only a forced deletion removes it.
    pub fn bind(&self, pod: &str) {
        let binding =
            json!({ "apiVersion": "v1", "kind": "Binding", "metadata": { "name": pod }, "target": { "name": "node" } });
        run("kubectl", &["-n", self.name, "create", "-f-"], &binding.to_string());
    }

    pub async fn remove_pod(&self, name: &str) {
        self.api::<Pod>().delete(name, &DeleteParams::default().grace_period(0)).await.unwrap();
    }

    /// Creates `<app>-exec-<id>` from the template in the application's one Secret.
    pub async fn create_executor(&self, app: &str, id: u32) -> String {
        let [secret] = self.list::<Secret>(app).await.try_into().unwrap();
        let mut pod: Value = serde_json::from_str(&file(&secret, EXECUTOR_TEMPLATE_FILE)).unwrap();
        let name = format!("{app}-exec-{id}");
        merge(&mut pod["metadata"], json!({ "name": name }));
        pod["spec"]["containers"][0]["image"] = json!("the-drivers");
        self.api::<Pod>().create(&PostParams::default(), &from_json(pod)).await.unwrap();
        name
    }

    /// The objects that carry the application's label.
    pub async fn list<K>(&self, app: &str) -> Vec<K>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned,
    {
        self.api().list(&ListParams::default().labels(&format!("{}={app}", labels::APP_NAME))).await.unwrap().items
    }

    /// Waits for an event about `app`, and returns its message.
    pub async fn event(&self, app: &str, reason: &str) -> String {
        let params = ListParams::default().fields(&format!("involvedObject.name={app},reason={reason}"));
        eventually(async || {
            self.api::<Event>().list(&params).await.unwrap().items.pop().and_then(|event| event.message).ok_or(reason)
        })
        .await
    }
}

pub fn from_json<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}
