//! What the controller remembers of each application. All of it can be lost in a restart.

use std::collections::{HashMap, HashSet};
use std::pin::pin;
use std::sync::Arc;

use firesteel_api::labels;
use futures::StreamExt;
use futures::channel::{mpsc, oneshot};
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::runtime::WatchStreamExt;
use kube::runtime::reflector::ObjectRef;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, ResourceExt};
use parking_lot::Mutex;
use tracing::warn;

use super::PAGE_SIZE;
use crate::application::Cached;
use crate::pods::{PodView, Pods};
use crate::scope::Scope;

/// An application's namespace and name.
type Key = (String, String);

/// What is remembered of one application.
#[derive(Default)]
pub(super) struct Entry {
    pub pods: Pods,
    /// The resource version that the operator's last write replaced. The watch may not have caught up yet.
    pub superseded_version: Option<String>,
    /// A driver that was created and is not in the status yet. The watch may not have brought it either.
    pub unrecorded_driver: Option<Box<PodView>>,
    /// The generation of the spec in which the operator was not allowed to store a default.
    pub unpatchable_generation: Option<i64>,
    /// How many reconciles have failed in a row.
    pub failures: u32,
}

#[derive(Default)]
pub(super) struct Index {
    entries: Mutex<HashMap<Key, Entry>>,
}

impl Index {
    /// Follows the operator's pods, and returns once they have all been listed.
    /// The stream names each application whose pods change.
    pub async fn watch(scope: &Scope) -> (Arc<Self>, mpsc::UnboundedReceiver<ObjectRef<Cached>>) {
        let index = Arc::new(Self::default());
        let (changed, changes) = mpsc::unbounded();
        let (listed, has_listed) = oneshot::channel();
        let follow = index.clone().follow(scope.api(), changed, listed);
        tokio::spawn(scope.stop.clone().run_until_cancelled_owned(follow));
        // The watch retries until it has listed, so this fails only if the scope was stopped first.
        if has_listed.await.is_err() {
            std::future::pending::<()>().await;
        }
        (index, changes)
    }

    async fn follow(
        self: Arc<Self>,
        pods: Api<Pod>,
        changed: mpsc::UnboundedSender<ObjectRef<Cached>>,
        listed: oneshot::Sender<()>,
    ) {
        let selector = format!("{}=true", labels::LAUNCHED_BY_OPERATOR);
        let config = watcher::Config::default().labels(&selector).page_size(PAGE_SIZE);
        let mut events = pin!(watcher(pods, config).default_backoff());
        let mut listed = Some(listed);
        let mut listing = Vec::new();
        while let Some(event) = events.next().await {
            let keys = match event {
                Ok(Event::Apply(pod)) => Vec::from_iter(self.apply(&pod, false)),
                Ok(Event::Delete(pod)) => Vec::from_iter(self.apply(&pod, true)),
                Ok(Event::Init) => {
                    listing.clear();
                    continue;
                }
                Ok(Event::InitApply(pod)) => {
                    listing.extend(identify(&pod));
                    continue;
                }
                Ok(Event::InitDone) => {
                    let keys = self.replace_all(std::mem::take(&mut listing));
                    listed.take().map(|listed| listed.send(()));
                    keys
                }
                Err(error) => {
                    warn!(%error, "cannot watch pods");
                    continue;
                }
            };
            for (namespace, name) in keys {
                if changed.unbounded_send(ObjectRef::new(&name).within(&namespace)).is_err() {
                    return;
                }
            }
        }
    }

    /// Returns the pod's application if anything that matters to it has changed.
    fn apply(&self, pod: &Pod, is_deleted: bool) -> Option<Key> {
        let (key, pod) = identify(pod)?;
        let uid = pod.uid.clone();
        let mut entries = self.entries.lock();
        let pods = &mut entries.entry(key.clone()).or_default().pods;
        let before = pods.get(&uid).cloned();
        pods.observe(pod);
        if is_deleted {
            pods.mark_gone(|pod| pod.uid == uid);
        }
        (pods.get(&uid) != before.as_ref()).then_some(key)
    }

    fn replace_all(&self, listing: Vec<(Key, PodView)>) -> Vec<Key> {
        let mut entries = self.entries.lock();
        let existing: HashSet<&String> = listing.iter().map(|(_, pod)| &pod.uid).collect();
        for entry in entries.values_mut() {
            entry.pods.mark_gone(|pod| !existing.contains(&pod.uid));
        }
        for (key, pod) in listing {
            entries.entry(key).or_default().pods.observe(pod);
        }
        entries.keys().cloned().collect()
    }

    /// Gives `action` what is remembered of `app`.
    pub fn with<T>(&self, app: &ObjectMeta, action: impl FnOnce(&mut Entry) -> T) -> T {
        let key = (app.namespace.clone().unwrap_or_default(), app.name.clone().unwrap_or_default());
        action(self.entries.lock().entry(key).or_default())
    }

    /// Drops what was kept for an application that does not exist, apart from pods that still do.
    pub fn forget_application(&self, namespace: &str, name: &str) {
        let key = (namespace.to_owned(), name.to_owned());
        let mut entries = self.entries.lock();
        let Some(mut pods) = entries.remove(&key).map(|entry| entry.pods) else { return };
        pods.forget(|_| true);
        if !pods.is_empty() {
            entries.insert(key, Entry { pods, ..Entry::default() });
        }
    }
}

fn identify(pod: &Pod) -> Option<(Key, PodView)> {
    Some(((pod.namespace()?, pod.labels().get(labels::APP_NAME)?.clone()), PodView::of(pod)?))
}
