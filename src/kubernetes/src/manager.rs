//! The cluster manager for `k8s://` URLs.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use firesteel_conf::{SparkConf, keys};
use firesteel_core::conf::DRIVER_HOST;
use firesteel_core::{
    BackendContext, BoxError, CoarseGrainedSchedulerBackend, DriverHandle, ExecutorProvider, ExternalClusterManager,
    SchedulerBackend,
};
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::{Api, Config, ResourceExt};
use parking_lot::Mutex;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::client::{self, Master};
use crate::conf::{CONTEXT, DRIVER_POD_NAME, Limits, NAMESPACE};
use crate::error::Error;
use crate::pod_builder::{self, PodBuilder, owner_reference};
use crate::shell::{STOP_TIMEOUT, Shell};
use crate::template::Template;
use crate::{Allocator, Event};

/// Runs executors as Kubernetes pods. Give it to `SparkContextBuilder::cluster_manager`.
#[derive(Clone, Default)]
pub struct KubernetesClusterManager {
    credentials: Option<Config>,
}

impl KubernetesClusterManager {
    /// A manager that uses the pod's service account or, outside a pod, the kubeconfig.
    pub fn new() -> Self {
        Self::default()
    }

    /// A manager that uses `credentials` for the server that the master URL names.
    pub fn with_credentials(credentials: Config) -> Self {
        Self { credentials: Some(credentials) }
    }
}

impl ExternalClusterManager for KubernetesClusterManager {
    fn name(&self) -> &str {
        "Kubernetes"
    }

    fn can_create(&self, master: &str) -> bool {
        master.starts_with("k8s://")
    }

    fn cluster_address(&self, master: &str) -> Option<SocketAddr> {
        Master::parse(master).ok()?.address()
    }

    fn create_scheduler_backend(&self, context: &BackendContext) -> Result<Arc<dyn SchedulerBackend>, BoxError> {
        let conf = context.conf();
        let settings = Settings {
            master: Master::parse(context.master())?,
            credentials: self.credentials.clone(),
            conf: conf.clone(),
            cores: conf.get(&keys::EXECUTOR_CORES)?,
            arguments: context.executor_arguments()?,
            limits: Limits::new(conf)?,
        };
        let (events, inbox) = unbounded_channel();
        let provider = ExecutorPods { settings, events, inbox: Mutex::new(Some(inbox)), thread: Mutex::default() };
        Ok(CoarseGrainedSchedulerBackend::create(context, provider))
    }
}

#[derive(Clone)]
struct Settings {
    master: Master,
    credentials: Option<Config>,
    conf: SparkConf,
    cores: u32,
    arguments: Vec<OsString>,
    limits: Limits,
}

/// All that is needed to run executors.
struct Ready {
    shell: Shell,
    driver_pod: Option<Pod>,
    /// A Secret that the driver has created, by name.
    secret: Option<(Api<Secret>, String)>,
}

impl Settings {
    async fn prepare(self, driver: DriverHandle) -> Result<Ready, Error> {
        let Self { master, credentials, conf, cores, arguments, limits } = self;
        let prefix = pod_builder::prefix(&conf)?;
        let Template { pod, secret } = Template::new(&conf, &driver, &prefix)?;
        let mut builder = PodBuilder::new(pod, prefix, cores, &arguments)?;
        let driver_pod_name = conf.get_optional(&DRIVER_POD_NAME)?;
        if driver_pod_name.is_none() && builder.inherits_image() {
            return Err(Error::NoImage);
        }
        if driver.url().ip().is_loopback() {
            tracing::warn!("the driver listens on loopback, which pods cannot reach; set {}", DRIVER_HOST.key());
        }

        let client = master.client(credentials, conf.get_optional(&CONTEXT)?, conf.get_optional(&NAMESPACE)?).await?;
        let (pods, secrets) = (Api::default_namespaced(client.clone()), Api::default_namespaced(client));
        let mut driver_pod = None;
        if let Some(name) = &driver_pod_name {
            builder.set_driver_pod(driver_pod.insert(client::get_driver_pod(&pods, name).await?));
        }
        let mut created = None;
        if let Some(mut secret) = secret {
            secret.owner_references_mut().extend(driver_pod.as_ref().and_then(owner_reference));
            let secret = client::create_secret(&secrets, &secret).await?;
            // Should the driver be killed, what it leaves can then be removed in one go.
            if driver_pod.is_none() && limits.delete_on_termination {
                builder.set_owner(&secret);
            }
            created = Some((secrets, secret.name_any()));
        }
        Ok(Ready { shell: Shell::new(Allocator::new(limits), builder, pods, driver), driver_pod, secret: created })
    }
}

/// Passes the driver's news to the [`Shell`], which has a thread of its own.
struct ExecutorPods {
    settings: Settings,
    events: UnboundedSender<Event>,
    /// Until the thread takes it.
    inbox: Mutex<Option<UnboundedReceiver<Event>>>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl ExecutorPods {
    fn send(&self, event: Event) {
        // This fails only once the shell has stopped.
        self.events.send(event).ok();
    }

    /// Returns false for an id that is not one of ours.
    fn send_about(&self, executor_id: &str, event: impl FnOnce(u32) -> Event) -> bool {
        executor_id.parse().map(|id| self.send(event(id))).is_ok()
    }
}

impl ExecutorProvider for ExecutorPods {
    fn default_application_id(&self) -> String {
        format!("spark-{}", uuid::Uuid::new_v4().simple())
    }

    fn requested_cores(&self) -> usize {
        self.settings.limits.bounds.planned_cores(self.settings.cores)
    }

    fn executor_cores(&self) -> Option<u32> {
        Some(self.settings.cores)
    }

    fn request_total_executors(&self, total: u32) {
        self.send(Event::TargetSet(total));
    }

    /// Waits for the driver's pod to be read, so that wrong credentials or a wrong name fail the start.
    fn start(&self, driver: DriverHandle) -> Result<(), BoxError> {
        let inbox = self.inbox.lock().take().ok_or("the Kubernetes backend has been started before")?;
        let settings = self.settings.clone();
        let (started, outcome) = mpsc::channel();
        let serve = async move {
            match settings.prepare(driver).await {
                Ok(Ready { shell, driver_pod, secret }) => {
                    started.send(Ok(())).ok();
                    shell.run(driver_pod, inbox).await;
                    if let Some((secrets, name)) = secret {
                        tokio::time::timeout(STOP_TIMEOUT, client::delete(&secrets, &name, true)).await.ok();
                    }
                }
                Err(error) => drop(started.send(Err(error))),
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::Io)?;
        let thread = thread::Builder::new().name("executor-pods".to_owned()).spawn(move || {
            runtime.block_on(serve);
            // A look-up of the server's name that hangs must not hold up the driver's exit.
            runtime.shutdown_background();
        });
        *self.thread.lock() = Some(thread.map_err(Error::Io)?);
        Ok(outcome.recv()??)
    }

    fn admit(&self, executor_id: &str) -> Result<(), String> {
        let is_ours = self.send_about(executor_id, Event::Registered);
        is_ours.then_some(()).ok_or_else(|| "this driver gave no pod that id".to_owned())
    }

    fn executor_disconnected(&self, executor_id: &str) {
        self.send_about(executor_id, Event::Disconnected);
    }

    fn kill_executor(&self, executor_id: &str) {
        self.send_about(executor_id, |id| Event::Abandoned(id, "the driver gave it up".to_owned()));
    }

    fn executor_leaving(&self, executor_id: &str) {
        self.send_about(executor_id, Event::Leaving);
    }

    fn set_node_excluded(&self, node: &str, is_excluded: bool) {
        self.send(Event::NodeExcluded(node.to_owned(), is_excluded));
    }

    fn stopping(&self) {
        self.send(Event::Stopping);
    }

    fn stop(&self) {
        self.send(Event::Stopped);
        if let Some(thread) = self.thread.lock().take() {
            // The panic hook has already reported a panic.
            thread.join().ok();
        }
    }
}
