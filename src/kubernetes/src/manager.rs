//! The cluster manager for `k8s://` URLs.

use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use firesteel_core::{
    BackendContext, BoxError, CoarseGrainedSchedulerBackend, DriverHandle, ExecutorProvider, ExternalClusterManager,
    SchedulerBackend,
};
use k8s_openapi::api::core::v1::Pod;
use kube::Config;
use parking_lot::Mutex;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::client::{Master, get_driver_pod};
use crate::conf::{DRIVER_POD_NAME, Limits, NAMESPACE};
use crate::error::Error;
use crate::pod_builder::PodBuilder;
use crate::shell::Shell;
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

    fn create_scheduler_backend(&self, context: &BackendContext) -> Result<Arc<dyn SchedulerBackend>, BoxError> {
        let conf = context.conf();
        let settings = Settings {
            master: Master::parse(context.master())?,
            credentials: self.credentials.clone(),
            namespace: conf.get_optional(&NAMESPACE)?,
            driver_pod: conf.get_optional(&DRIVER_POD_NAME)?,
            limits: Limits::new(conf)?,
            builder: PodBuilder::new(conf)?,
        };
        if settings.driver_pod.is_none() && settings.builder.inherits_image() {
            return Err(Error::NoImage.into());
        }
        let (events, inbox) = unbounded_channel();
        let provider = ExecutorPods { settings, events, inbox: Mutex::new(Some(inbox)), thread: Mutex::default() };
        Ok(CoarseGrainedSchedulerBackend::create(context, provider))
    }
}

#[derive(Clone)]
struct Settings {
    master: Master,
    credentials: Option<Config>,
    namespace: Option<String>,
    driver_pod: Option<String>,
    limits: Limits,
    builder: PodBuilder,
}

impl Settings {
    async fn connect(mut self, driver: DriverHandle) -> Result<(Shell, Option<Pod>), Error> {
        let pods = self.master.pods(self.credentials, self.namespace.as_deref()).await?;
        let mut driver_pod = None;
        if let Some(name) = &self.driver_pod {
            self.builder.set_driver_pod(driver_pod.insert(get_driver_pod(&pods, name).await?));
        }
        Ok((Shell::new(Allocator::new(self.limits), self.builder, pods, driver), driver_pod))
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
        (self.settings.limits.instances as usize).saturating_mul(self.settings.builder.cores() as usize)
    }

    /// Waits for the driver's pod to be read, so that wrong credentials or a wrong name fail the start.
    fn start(&self, driver: DriverHandle) -> Result<(), BoxError> {
        let inbox = self.inbox.lock().take().ok_or("the Kubernetes backend has been started before")?;
        let settings = self.settings.clone();
        let (started, outcome) = mpsc::channel();
        let serve = async move {
            match settings.connect(driver).await {
                Ok((shell, driver_pod)) => {
                    started.send(Ok(())).ok();
                    shell.run(driver_pod, inbox).await;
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
