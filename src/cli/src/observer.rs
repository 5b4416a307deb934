//! Keeps the [`Facts`] of one application up to date.

use std::fmt::Debug;

use anyhow::Context;
use firesteel_api::{Role, labels};
use firesteel_operator::application::Application;
use firesteel_operator::pods::main_container;
use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{Event, Pod};
use kube::api::{ListParams, LogParams};
use kube::runtime::reflector::{self, Store};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Resource, ResourceExt};
use serde::de::DeserializeOwned;

use crate::cluster::Cluster;
use crate::diagnosis::{Facts, flag};
use crate::output::note;

/// How much of a driver's log is searched for the cause.
const LOG_LINES: i64 = 500;

/// Each item is a change, or why the watch broke.
type Changes = BoxStream<'static, watcher::Result<()>>;

pub struct Observer {
    cluster: Cluster,
    name: String,
    uid: String,
    app: Store<Application>,
    pods: Store<Pod>,
    events: Store<Event>,
    operators: Option<Option<Vec<Deployment>>>,
    changes: Changes,
    is_cut_off: bool,
}

impl Observer {
    /// Reads the application `name`, its pods and their events.
    pub async fn new(cluster: &Cluster, name: &str) -> anyhow::Result<Self> {
        let all = watcher::Config::default;
        let (app, pods, events) = tokio::join!(
            watch::<Application>(cluster.api(), all().fields(&format!("metadata.name={name}"))),
            watch::<Pod>(cluster.api(), all().labels(&format!("{}={name}", labels::APP_NAME))),
            watch::<Event>(cluster.api(), all().fields("type=Warning")),
        );
        let (app, app_changes) = app.map_err(|error| cluster.explain(error))?;
        let Some(uid) = app.state().first().and_then(|app| app.metadata.uid.clone()) else {
            return Err(cluster.no_such_application(name).await);
        };
        let ((pods, pod_changes), (events, event_changes)) = (or_nothing(pods), or_nothing(events));
        let changes = stream::select_all([app_changes, pod_changes, event_changes]).boxed();
        let (cluster, name) = (cluster.clone(), name.to_owned());
        Ok(Self { cluster, name, uid, app, pods, events, operators: None, changes, is_cut_off: false })
    }

    /// Waits for a change. A watch that breaks starts again by itself.
    pub async fn changed(&mut self) {
        let mut next = self.changes.next().await;
        while let Some(change) = next {
            if let (Err(error), false) = (&change, self.is_cut_off) {
                note(format!("warning: {error}; trying again"));
            }
            self.is_cut_off = change.is_err();
            next = self.changes.next().now_or_never().flatten();
        }
    }

    /// What is known now, or an error if the application has been deleted.
    pub async fn facts(&mut self) -> anyhow::Result<Facts> {
        let app = self.app.find(|app| app.metadata.uid.as_ref() == Some(&self.uid));
        let app = app.with_context(|| format!("the application {} was deleted", self.name))?;
        let mut facts = Facts { pods: self.pods.state(), events: self.events.state(), ..Facts::of(app) };
        facts.pods.sort_by_key(|pod| pod.name_any());
        if facts.is_unattended() {
            if self.operators.is_none() {
                self.operators = Some(operators(&self.cluster).await);
            }
            facts.operators = self.operators.clone().flatten();
        }
        Ok(facts)
    }

    /// The same, with the end of the driver's log where that helps.
    pub async fn facts_with_log(&mut self) -> anyhow::Result<Facts> {
        let facts = self.facts().await?;
        let Some(driver) = facts.pods_of(Role::Driver).find(|_| facts.needs_log()).cloned() else { return Ok(facts) };
        let container = Some(main_container(&driver, Role::Driver).0.to_owned());
        let params = LogParams { container, tail_lines: Some(LOG_LINES), ..LogParams::default() };
        let driver_log = self.cluster.api::<Pod>().logs(&driver.name_any(), &params).await.unwrap_or_default();
        Ok(Facts { driver_log, ..facts })
    }
}

/// The chart's Deployments, if the user may list them.
async fn operators(cluster: &Cluster) -> Option<Vec<Deployment>> {
    let is_operator = |deployment: &Deployment| flag(deployment, "--engine-image=").is_some();
    let from_charts = ListParams::default().labels("app.kubernetes.io/name,app.kubernetes.io/instance");
    Some(Api::all(cluster.client.clone()).list(&from_charts).await.ok()?.into_iter().filter(is_operator).collect())
}

/// Lists the objects, and returns them with the stream that keeps them up to date.
async fn watch<K>(api: Api<K>, selection: watcher::Config) -> kube::Result<(Store<K>, Changes)>
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static,
{
    let (store, writer) = reflector::store();
    let mut events = watcher(api, selection).default_backoff().reflect(writer).boxed();
    loop {
        match events.next().await {
            Some(Err(watcher::Error::InitialListFailed(error))) => return Err(error),
            Some(Err(error)) => return Err(kube::Error::Service(error.into())),
            Some(Ok(watcher::Event::InitDone)) | None => return Ok((store, events.map(|it| it.map(drop)).boxed())),
            Some(Ok(_)) => {}
        }
    }
}

/// A user who may read only the application still gets what its status says.
fn or_nothing<K: Resource<DynamicType = ()> + Clone>(
    watched: kube::Result<(Store<K>, Changes)>,
) -> (Store<K>, Changes) {
    watched.unwrap_or_else(|error| {
        note(format!("warning: {}", firesteel_kubernetes::describe(&error)));
        (reflector::store().0, stream::empty().boxed())
    })
}
