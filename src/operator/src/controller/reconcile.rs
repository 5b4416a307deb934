//! One pass over one application: gather the facts, take the next step, write it down.

use std::sync::Arc;
use std::time::Duration;

use firesteel_api::{CreatedObject, SparkApplicationStatus, State, names};
use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{self as core, Pod, Secret};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::api::{DeleteParams, ListParams, Patch, PatchParams, Preconditions};
use kube::runtime::controller::Action as Requeue;
use kube::{Api, Resource};
use serde_json::json;
use tracing::{info, warn};

use super::{Context, submit};
use crate::application::{Application, Cached, DefaultChange};
use crate::companions::{self, COMPONENT, delete, is_refusal};
use crate::lifecycle::{self, Action, Event, START_PATIENCE};
use crate::pods::{PodView, Pods};
use crate::reconciler;

const RECONCILE_TIMEOUT: Duration = Duration::from_secs(60);
/// How many pods are deleted at once for one application.
const PARALLEL_WRITES: usize = 8;

/// A failure that may pass. The application is tried again later.
#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error(transparent)]
    Api(#[from] kube::Error),
    #[error("the API server did not answer in {RECONCILE_TIMEOUT:?}")]
    Timeout,
    #[error("{0} is in the way and is being dealt with")]
    NameInUse(String),
}

pub(super) async fn reconcile(app: Arc<Cached>, context: Arc<Context>) -> Result<Requeue, Error> {
    // Acting on a status that the operator has already replaced could start a second driver for an attempt.
    let is_stale = context.index.with(&app.metadata, |entry| entry.superseded_version == app.metadata.resource_version);
    if is_stale {
        return Ok(Requeue::await_change());
    }
    let step = tokio::time::timeout(RECONCILE_TIMEOUT, context.take_step(&app));
    let recheck_after = step.await.map_err(|_| Error::Timeout)??;
    context.index.with(&app.metadata, |entry| entry.failures = 0);
    Ok(recheck_after.map_or_else(Requeue::await_change, Requeue::requeue))
}

pub(super) fn retry_later(app: Arc<Cached>, error: &Error, context: Arc<Context>) -> Requeue {
    let failures = context.index.with(&app.metadata, |entry| {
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

    async fn take_step(&self, cached: &Cached) -> Result<Option<Duration>, Error> {
        let app = &cached.decode();
        if let Some(change) = cached.default_change
            && self.change_default(app, change).await?
        {
            return Ok(None);
        }
        let mut pods = self.known_pods(app);
        self.confirm_missing_driver(app, &mut pods).await?;
        let explain_after = self.explain_slow_start(app, &mut pods).await;

        let step = lifecycle::next_step(app, &pods, &self.options.limits, Timestamp::now());
        self.remove_objects(app, &step.remove_objects).await?;
        match step.action {
            Some(Action::Update(status)) => self.write_status(app, &status, Vec::new()).await?,
            Some(Action::Submit(id)) => {
                let (status, mut warnings) = submit::submit(self, app, &id).await?;
                let unknown = cached.unknown_fields(app);
                if !unknown.is_empty() {
                    warnings
                        .push(Event::ignored_field(format!("unknown fields have no effect: {}", unknown.join(", "))));
                }
                self.write_status(app, &status, warnings).await?;
            }
            Some(Action::Expire) => {
                info!("time to live is over");
                let ObjectMeta { uid, resource_version, .. } = app.metadata.clone();
                delete(&self.api::<Cached>(app), app.name(), Preconditions { uid, resource_version }).await?;
            }
            None => self.index.with(&app.metadata, |entry| {
                // Only what this step has seen: the watch has gone on meanwhile.
                entry.pods.forget(|pod| pods.get(&pod.uid) == Some(pod) && lifecycle::is_accounted_for(app, pod));
            }),
        }
        stream::iter(step.delete_pods)
            .map(|pod| async move { delete(&self.api::<Pod>(app), &pod.name, same_pod(&pod)).await })
            .buffer_unordered(PARALLEL_WRITES)
            .try_collect::<()>()
            .await?;
        if let Some(pod) = step.force_out {
            self.force_out(app, &pod).await?;
        }
        Ok(step.recheck_after.into_iter().chain(explain_after).min())
    }

    /// Stores or withdraws the default number of executors. Returns whether the application has changed.
    async fn change_default(&self, app: &Application, change: DefaultChange) -> kube::Result<bool> {
        let ObjectMeta { generation, resource_version, deletion_timestamp, .. } = &app.metadata;
        let was_refused = self.index.with(&app.metadata, |entry| entry.unpatchable_generation == *generation);
        if was_refused || app.status.application_state.state.is_terminal() || deletion_timestamp.is_some() {
            return Ok(false);
        }
        let patch = Patch::Merge(json!({
            "metadata": { "resourceVersion": resource_version },
            "spec": { "executor": { "instances": change.instances() } },
        }));
        let params = PatchParams { field_manager: Some(COMPONENT.to_owned()), ..PatchParams::default() };
        let is_changed = match self.api::<Cached>(app).patch_metadata(app.name(), &params, &patch).await {
            // A webhook may undo the change, and then no event would bring the application back.
            Ok(patched) => patched.metadata.generation != *generation,
            Err(kube::Error::Api(error)) if error.is_conflict() || error.is_not_found() => return Ok(true),
            // The application runs as well without it.
            Err(kube::Error::Api(error)) if is_refusal(&error) => {
                warn!(error = error.message, "cannot store the default of executor.instances");
                false
            }
            Err(error) => return Err(error),
        };
        self.index.with(&app.metadata, |entry| match is_changed {
            true => entry.superseded_version.clone_from(resource_version),
            false => entry.unpatchable_generation = *generation,
        });
        Ok(is_changed)
    }

    fn known_pods(&self, app: &Application) -> Pods {
        self.index.with(&app.metadata, |entry| {
            entry.unrecorded_driver.take_if(|driver| {
                driver.submission_id == app.status.submission_id
                    || driver.owner.as_deref() != Some(app.uid())
                    || entry.pods.get(&driver.uid).is_some()
            });
            let mut pods = entry.pods.clone();
            if let Some(driver) = &entry.unrecorded_driver {
                pods.observe(PodView::clone(driver));
            }
            pods
        })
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

    /// Only events tell of a volume that cannot be mounted, or of a refused executor. Returns when to search again.
    async fn explain_slow_start(&self, app: &Application, pods: &mut Pods) -> Option<Duration> {
        let (pod, since) = lifecycle::silent_pod(app, pods)?;
        let age = Duration::try_from(Timestamp::now().duration_since(since)).unwrap_or_default();
        if age >= START_PATIENCE {
            let warnings = ListParams::default().fields(&format!("involvedObject.uid={},type=Warning", pod.uid));
            match self.api::<core::Event>(app).list(&warnings).await {
                Ok(events) => pods.observe(pod.explained_by(&events)),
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
        let Some(written) = reconciler::write_status(&self.client, app, status).await? else { return Ok(()) };
        if Some(written) != *version {
            self.index.with(&app.metadata, |entry| entry.superseded_version.clone_from(version));
        }
        if from != to {
            info!(?from, ?to, "state changed");
        }
        self.metrics.observe(app, status);
        for event in lifecycle::events_between(app.name(), &app.status, status).into_iter().chain(warnings) {
            self.recorder.record(app, event);
        }
        Ok(())
    }

    async fn force_out(&self, app: &Application, pod: &PodView) -> kube::Result<()> {
        let at_once = DeleteParams::background().grace_period(0).preconditions(same_pod(pod));
        match self.api::<Pod>(app).delete(&pod.name, &at_once).await {
            Err(kube::Error::Api(error)) if error.is_not_found() || error.is_conflict() => return Ok(()),
            result => result?,
        };
        let message = format!("Driver {} did not terminate and was removed by force", pod.name);
        self.recorder.record(app, Event::warning("SparkDriverForcedOut", message));
        Ok(())
    }

    /// Deletes companions that the application has no more use for.
    pub(super) async fn remove_objects(&self, app: &Application, objects: &[CreatedObject]) -> kube::Result<()> {
        let removals = objects.iter().map(|object| companions::remove(&self.client, &app.metadata, object));
        try_join_all(removals.map(unless_forbidden)).await.map(drop)
    }

    /// Deletes the Secret of an attempt that has no more use for it.
    pub(super) async fn delete_secret(&self, app: &Application, submission_id: &str) -> kube::Result<()> {
        if submission_id.is_empty() {
            return Ok(());
        }
        let name = names::run_secret(app.name(), submission_id);
        unless_forbidden(delete(&self.api::<Secret>(app), &name, Preconditions::default())).await
    }
}

/// An object that the operator may not delete must not hold up its application, with which it goes in the end.
async fn unless_forbidden(removal: impl Future<Output = kube::Result<()>>) -> kube::Result<()> {
    match removal.await {
        Err(kube::Error::Api(status)) if status.is_forbidden() => {
            warn!(error = status.message, "an object stays until its application is deleted");
            Ok(())
        }
        result => result,
    }
}

fn same_pod(pod: &PodView) -> Preconditions {
    Preconditions { uid: Some(pod.uid.clone()), resource_version: None }
}
