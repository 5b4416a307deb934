//! One pass over one application: gather the facts, take the next step, write it down.

use std::sync::Arc;
use std::time::Duration;

use firesteel_api::{SparkApplication, SparkApplicationStatus, State, names};
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{self as core, Pod, Secret};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};
use kube::api::{DeleteParams, ListParams, PostParams, Preconditions};
use kube::core::{PartialObjectMeta, Request};
use kube::runtime::controller::Action as Requeue;
use kube::{Api, Resource};
use serde::de::DeserializeOwned;
use serde_json::json;
use tracing::{info, warn};

use super::{Context, submit};
use crate::application::Application;
use crate::lifecycle::{self, Action, Event};
use crate::pods::{Obstacle, PodView, Pods};

const RECONCILE_TIMEOUT: Duration = Duration::from_secs(60);
/// How many pods are deleted, or events written, at once for one application.
const PARALLEL_WRITES: usize = 8;
/// How long a pod may take to start on its node before its events are searched for the reason.
const START_PATIENCE: Duration = Duration::from_secs(4);
const COMPONENT: &str = "firesteel-operator";

/// A failure that may pass. The application is tried again later.
#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error(transparent)]
    Api(#[from] kube::Error),
    #[error("the API server did not answer in {RECONCILE_TIMEOUT:?}")]
    Timeout,
    #[error("pod {0} is in the way and is being dealt with")]
    NameInUse(String),
}

pub(super) async fn reconcile(app: Arc<Application>, context: Arc<Context>) -> Result<Requeue, Error> {
    // Acting on a status that the operator has already replaced could start a second driver for an attempt.
    let is_stale = context.index.with(&app, |entry| entry.superseded_version == app.metadata.resource_version);
    if is_stale {
        return Ok(Requeue::await_change());
    }
    let step = tokio::time::timeout(RECONCILE_TIMEOUT, context.take_step(&app));
    let recheck_after = step.await.map_err(|_| Error::Timeout)??;
    context.index.with(&app, |entry| entry.failures = 0);
    Ok(recheck_after.map_or_else(Requeue::await_change, Requeue::requeue))
}

pub(super) fn retry_later(app: Arc<Application>, error: &Error, context: Arc<Context>) -> Requeue {
    let failures = context.index.with(&app, |entry| {
        entry.failures = entry.failures.saturating_add(1);
        entry.failures
    });
    let delay = Duration::from_millis(50 << failures.min(9));
    warn!(%error, ?delay, "will try again");
    Requeue::requeue(delay)
}

impl Context {
    /// The objects of kind `K` in the application's namespace.
    pub(super) fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(
        &self,
        app: &Application,
    ) -> Api<K> {
        Api::namespaced(self.client.clone(), app.namespace())
    }

    async fn take_step(&self, app: &Application) -> Result<Option<Duration>, Error> {
        let mut pods = self.index.with(app, |entry| entry.pods.clone());
        self.confirm_missing_driver(app, &mut pods).await?;
        let explain_after = self.explain_slow_start(app, &mut pods).await;

        let step = lifecycle::next_step(app, &pods, Timestamp::now());
        match step.action {
            Some(Action::Update(status)) => self.write_status(app, &status, Vec::new()).await?,
            Some(Action::Submit(id)) => {
                let (status, warnings) = submit::submit(self, app, &id).await?;
                let warnings = warnings.into_iter().map(|text| Event::warning("SparkApplicationFieldIgnored", text));
                self.write_status(app, &status, warnings.collect()).await?;
            }
            Some(Action::Expire) => {
                info!("time to live is over");
                let ObjectMeta { uid, resource_version, .. } = app.metadata.clone();
                self.delete::<Application>(app, app.name(), Preconditions { uid, resource_version }).await?;
            }
            None => self.index.with(app, |entry| {
                // Only what this step has seen: the watch has gone on meanwhile.
                entry.pods.forget(|pod| pods.get(&pod.uid) == Some(pod) && lifecycle::is_accounted_for(app, pod));
            }),
        }
        stream::iter(step.delete_pods)
            .map(|pod| async move {
                self.delete::<Pod>(app, &pod.name, Preconditions { uid: Some(pod.uid), resource_version: None }).await
            })
            .buffer_unordered(PARALLEL_WRITES)
            .try_collect::<()>()
            .await?;
        Ok(step.recheck_after.into_iter().chain(explain_after).min())
    }

    /// The watch may lag behind, so a driver counts as lost only when the API server itself has none.
    async fn confirm_missing_driver(&self, app: &Application, pods: &mut Pods) -> kube::Result<()> {
        let name = &app.status.driver_info.pod_name;
        let is_expected = app.status.application_state.state.is_active() && !name.is_empty();
        if is_expected
            && lifecycle::current_driver(app, pods).is_none()
            && let Some(driver) = self.api::<Pod>(app).get_opt(name).await?.as_ref().and_then(PodView::of)
        {
            pods.observe(driver);
        }
        Ok(())
    }

    /// A kubelet reports a volume that it cannot mount only in events. Returns when to search them again.
    async fn explain_slow_start(&self, app: &Application, pods: &mut Pods) -> Option<Duration> {
        let pod = lifecycle::awaited_pod(app, pods).filter(|pod| pod.is_scheduled && pod.obstacle.is_none())?;
        let age = Duration::try_from(Timestamp::now().duration_since(pod.created)).unwrap_or_default();
        if age >= START_PATIENCE {
            let warnings = ListParams::default().fields(&format!("involvedObject.uid={},type=Warning", pod.uid));
            match self.api::<core::Event>(app).list(&warnings).await {
                Ok(events) => {
                    let current =
                        events.into_iter().filter(|event| event.reason.as_deref() != Some("FailedScheduling"));
                    let latest = current.max_by_key(|event| event.metadata.creation_timestamp.clone());
                    let obstacle =
                        latest.and_then(|event| Some(Obstacle { reason: event.reason?, message: event.message? }));
                    pods.observe(PodView { obstacle, ..pod.clone() });
                }
                Err(error) => warn!(%error, "cannot list the events of a pending pod"),
            }
        }
        Some((age / 2).clamp(START_PATIENCE, Duration::from_secs(60)))
    }

    /// Replaces the status unless the application has changed since it was read, and then reports what happened.
    async fn write_status(
        &self,
        app: &Application,
        status: &SparkApplicationStatus,
        warnings: Vec<Event>,
    ) -> kube::Result<()> {
        let (from, to) = (app.status.application_state.state, status.application_state.state);
        if from != to && matches!(to, State::PendingRerun | State::Suspended) {
            self.delete_secret(app, &app.status.submission_id).await?;
        }
        let version = &app.metadata.resource_version;
        let body = json!({
            "apiVersion": SparkApplication::api_version(&()),
            "kind": SparkApplication::kind(&()),
            "metadata": { "name": app.name(), "uid": app.uid(), "resourceVersion": version },
            "status": status,
        });
        let request = Request::new(Application::url_path(&(), Some(app.namespace())))
            .replace_subresource("status", app.name(), &post_params(), body.to_string().into_bytes())
            .map_err(kube::Error::BuildRequest)?;
        let written = match self.client.request::<PartialObjectMeta<Application>>(request).await {
            // The change that got in first brings the application back here.
            Err(kube::Error::Api(error)) if error.is_conflict() || error.is_not_found() => return Ok(()),
            result => result?,
        };
        if written.metadata.resource_version != *version {
            self.index.with(app, |entry| entry.superseded_version.clone_from(version));
        }
        if from != to {
            info!(?from, ?to, "state changed");
        }
        let events = lifecycle::events_between(app.name(), &app.status, status).into_iter().chain(warnings);
        stream::iter(events).for_each_concurrent(PARALLEL_WRITES, |event| self.publish(app, event)).await;
        Ok(())
    }

    async fn publish(&self, app: &Application, event: Event) {
        let now = Some(Time(Timestamp::now()));
        let event = core::Event {
            metadata: ObjectMeta {
                name: Some(names::shortened(app.name(), &uuid::Uuid::new_v4().simple().to_string(), 253)),
                ..ObjectMeta::default()
            },
            involved_object: app.object_ref(&()),
            type_: Some(if event.is_warning { "Warning" } else { "Normal" }.to_owned()),
            reason: Some(event.reason.to_owned()),
            message: Some(event.message),
            source: Some(core::EventSource { component: Some(COMPONENT.to_owned()), host: None }),
            count: Some(1),
            first_timestamp: now.clone(),
            last_timestamp: now,
            ..core::Event::default()
        };
        if let Err(error) = self.api(app).create(&post_params(), &event).await {
            warn!(%error, "cannot record an event");
        }
    }

    /// Deletes the Secret of an attempt that has no more use for it.
    pub(super) async fn delete_secret(&self, app: &Application, submission_id: &str) -> kube::Result<()> {
        if submission_id.is_empty() {
            return Ok(());
        }
        self.delete::<Secret>(app, &names::run_secret(app.name(), submission_id), Preconditions::default()).await
    }

    /// Deletes an object, unless it is gone already or is not the one that `preconditions` describe.
    async fn delete<K>(&self, app: &Application, name: &str, preconditions: Preconditions) -> kube::Result<()>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + std::fmt::Debug + DeserializeOwned,
    {
        match self.api::<K>(app).delete(name, &DeleteParams::background().preconditions(preconditions)).await {
            Err(kube::Error::Api(error)) if error.is_not_found() || error.is_conflict() => Ok(()),
            result => result.map(drop),
        }
    }
}

pub(super) fn post_params() -> PostParams {
    PostParams { field_manager: Some(COMPONENT.to_owned()), ..PostParams::default() }
}
