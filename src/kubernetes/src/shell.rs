//! Feeds the allocator from the watch and the driver, and carries out its actions.

use std::future::{pending, ready};
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use firesteel_core::DriverHandle;
use futures::future::Either;
use futures::{FutureExt, StreamExt};
use k8s_openapi::api::core::v1::{ObjectReference, Pod};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Resource, ResourceExt};
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinSet;
use tokio::time::{sleep_until, timeout};

use crate::error::describe;
use crate::image::image_id;
use crate::pod_builder::{PodBuilder, selector};
use crate::pod_state::node_of;
use crate::{Action, Allocator, CreateError, Event, PodState, client};

/// How long a stopping driver waits for the API server.
pub(crate) const STOP_TIMEOUT: Duration = Duration::from_secs(10);
/// Each request on its way takes a connection.
const MAX_DELETIONS_AT_ONCE: usize = 32;
/// The least time between two events about refused pods.
const REPORT_INTERVAL: Duration = Duration::from_secs(60);

pub(crate) struct Shell {
    allocator: Allocator,
    builder: PodBuilder,
    pods: Api<Pod>,
    driver: DriverHandle,
    /// Requests on their way, each with the event that its answer is.
    requests: JoinSet<Option<Event>>,
    deletions: Arc<Semaphore>,
    driver_pod: Option<ObjectReference>,
    last_report: Option<Instant>,
}

impl Shell {
    pub(crate) fn new(allocator: Allocator, builder: PodBuilder, pods: Api<Pod>, driver: DriverHandle) -> Self {
        let deletions = Arc::new(Semaphore::new(MAX_DELETIONS_AT_ONCE));
        Self {
            allocator,
            builder,
            pods,
            driver,
            requests: JoinSet::new(),
            deletions,
            driver_pod: None,
            last_report: None,
        }
    }

    /// Runs until `events` brings [`Event::Stopped`] or closes, and the pods have been deleted.
    pub(crate) async fn run(mut self, driver_pod: Option<Pod>, mut events: mpsc::UnboundedReceiver<Event>) {
        self.driver_pod = driver_pod.as_ref().map(|pod| pod.object_ref(&()));
        // Pods are not held back for the watch: its first list shows whatever it has missed.
        self.handle(Event::Woken);
        let config = watcher::Config::default().labels(&selector(&self.driver));
        let mut watch = pin!(watcher(self.pods.clone(), config).default_backoff());
        let unresolved = driver_pod.filter(|pod| self.builder.inherits_image() && image_id(pod).is_none());
        let resolved = unresolved.map(|pod| with_image_id(self.pods.clone(), pod.name_any()));
        let mut resolved = pin!(or_never(resolved).fuse());
        loop {
            let deadline = self.allocator.next_deadline().map(|at| sleep_until(at.into()));
            tokio::select! {
                // An executor's exit must not be seen before the news that it was told to exit.
                biased;
                event = events.recv() => match event {
                    None | Some(Event::Stopped) => break,
                    Some(event) => self.handle(event),
                },
                Some(answer) = self.requests.join_next() => self.answered(answer),
                Some(change) = watch.next() => self.observe(change),
                Some(pod) = &mut resolved => self.builder.pin_image(&pod),
                () = or_never(deadline) => self.handle(Event::Woken),
            }
        }
        self.handle(Event::Stopped);
        let settle = async {
            while let Some(answer) = self.requests.join_next().await {
                self.answered(answer);
            }
        };
        if timeout(STOP_TIMEOUT, settle).await.is_err() {
            tracing::warn!(
                "the API server is slow to delete the executor pods; some may stay until the driver's pod goes"
            );
        }
    }

    fn observe(&mut self, change: watcher::Result<watcher::Event<Pod>>) {
        match change {
            Ok(watcher::Event::Init) => self.handle(Event::ListStarted),
            Ok(watcher::Event::InitDone) => self.handle(Event::ListFinished),
            Ok(watcher::Event::Apply(pod) | watcher::Event::InitApply(pod)) => self.pod_seen(&pod, PodState::of(&pod)),
            Ok(watcher::Event::Delete(pod)) => self.pod_seen(&pod, PodState::deleted(&pod)),
            Err(watcher::Error::InitialListFailed(error) | watcher::Error::WatchStartFailed(error))
                if client::is_refusal(&error) =>
            {
                self.driver.fail_application(format!("cannot watch the executor pods: {}", describe(&error)));
            }
            Err(error) => tracing::warn!(%error, "the watch on executor pods broke, and will start again"),
        }
    }

    fn pod_seen(&mut self, pod: &Pod, state: PodState) {
        let Some(id) = self.builder.executor_id(pod) else { return };
        if let Some(node) = node_of(pod) {
            self.handle(Event::PodScheduled(id, node.to_owned()));
        }
        self.handle(Event::PodSeen(id, state));
        if self.builder.unpin_if_unpullable(pod) {
            self.handle(Event::Misbuilt(id, "the driver's image cannot be pulled by digest".to_owned()));
        }
    }

    fn handle(&mut self, event: Event) {
        if let Event::CreateAnswered(_, Err(CreateError::Deferred(cause) | CreateError::Refused(cause))) = &event
            && let Some(driver_pod) = &self.driver_pod
            && self.last_report.is_none_or(|time| time.elapsed() >= REPORT_INTERVAL)
        {
            self.last_report = Some(Instant::now());
            tokio::spawn(client::report_refusal(self.pods.clone().into_client(), driver_pod.clone(), cause.clone()));
        }
        for action in self.allocator.handle(event, Instant::now()) {
            self.act(action);
        }
    }

    fn act(&mut self, action: Action) {
        let pods = self.pods.clone();
        match action {
            Action::CreatePod(id) => {
                let pod = self.builder.build(id, &self.driver, &self.allocator.avoided_nodes(Instant::now()));
                self.requests.spawn(async move {
                    tracing::debug!(executor = id, "asking for an executor pod");
                    let answer = client::create(&pods, &pod).await;
                    if answer.is_ok() {
                        tracing::info!(executor = id, pod = pod.name_any(), "created an executor pod");
                    }
                    Some(Event::CreateAnswered(id, answer))
                });
            }
            Action::DeletePod { id, graceful } => {
                let (name, deletions) = (self.builder.name(id), self.deletions.clone());
                self.requests.spawn(async move {
                    let _permit = deletions.acquire().await;
                    client::delete(&pods, &name, graceful).await;
                    None
                });
            }
            Action::RemoveExecutor { id, reason, caused_by_app } => {
                self.driver.executor_lost(&id.to_string(), reason, caused_by_app);
            }
            Action::Decommission { id, reason } => self.driver.decommission(&id.to_string(), reason),
            Action::Warn(message) => tracing::warn!("{message}"),
            Action::FailApplication(message) => self.driver.fail_application(message),
        }
    }

    fn answered(&mut self, answer: Result<Option<Event>, tokio::task::JoinError>) {
        match answer {
            Ok(event) => event.into_iter().for_each(|event| self.handle(event)),
            Err(error) => self.driver.fail_application(format!("a request for an executor pod broke down: {error}")),
        }
    }
}

/// The pod called `name`, once its status says which image it runs.
async fn with_image_id(pods: Api<Pod>, name: String) -> Option<Pod> {
    let versions = watcher::watch_object(pods, &name).default_backoff();
    pin!(versions.filter_map(|pod| ready(pod.ok().flatten().filter(|pod| image_id(pod).is_some())))).next().await
}

fn or_never<F: Future>(future: Option<F>) -> impl Future<Output = F::Output> {
    future.map_or_else(|| Either::Right(pending()), Either::Left)
}
