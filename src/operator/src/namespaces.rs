//! Which namespaces the operator serves: those that are named, and those that a selector matches at the moment.

use std::collections::BTreeSet;
use std::future::ready;

use futures::stream::{self, BoxStream, StreamExt};
use k8s_openapi::api::core::v1::Namespace;
use kube::api::ListParams;
use kube::core::PartialObjectMeta;
use kube::runtime::{WatchStreamExt, reflector, watcher};
use kube::{Api, Client};
use tracing::warn;

use crate::scope::{StartError, check_access};

/// Names of namespaces, or `None` alone for all of them.
pub type Namespaces = BTreeSet<Option<String>>;

/// Which namespaces to serve.
#[derive(Clone, Debug, clap::Args)]
#[group(id = "namespace-choice")]
pub struct Options {
    /// The namespaces to watch, separated by commas. Without this or a selector, all are watched.
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = name)]
    pub namespaces: Vec<String>,
    /// Also watch each namespace while its labels match, as in `team=data,env in (prod,staging)`.
    #[arg(long, value_name = "SELECTOR")]
    pub namespace_selector: Option<String>,
}

fn name(text: &str) -> Result<String, &'static str> {
    let name = text.trim();
    let is_valid = name.len() <= 63 && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    is_valid.then(|| name.to_owned()).ok_or("a namespace's name is at most 63 lower-case letters, digits and hyphens")
}

impl Options {
    /// The namespaces that are served whatever their labels.
    pub fn named(&self) -> Namespaces {
        if self.selector().is_none() && (self.namespaces.is_empty() || self.names_all()) {
            return Namespaces::from([None]);
        }
        self.namespaces.iter().cloned().map(Some).collect()
    }

    /// The selector, if there is one and it can add anything.
    pub fn selector(&self) -> Option<&str> {
        self.namespace_selector.as_deref().map(str::trim).filter(|selector| !selector.is_empty() && !self.names_all())
    }

    /// As in Kubeflow, an empty name stands for all namespaces.
    fn names_all(&self) -> bool {
        self.namespaces.iter().any(String::is_empty)
    }

    /// Checks that the API server accepts the selector.
    pub async fn check_selector(&self, client: &Client) -> Result<(), StartError> {
        let Some(selector) = self.selector() else { return Ok(()) };
        check_access(&Api::<Namespace>::all(client.clone()), ListParams::default().labels(selector)).await
    }

    /// The namespaces to serve, at first and after each change.
    pub fn follow(&self, client: Client) -> BoxStream<'static, Namespaces> {
        let named = self.named();
        let first = stream::once(ready(named.clone()));
        let Some(selector) = self.selector() else { return first.boxed() };
        // The API server reports a namespace that stops matching as deleted.
        let (selected, writer) = reflector::store::<PartialObjectMeta<Namespace>>();
        let events = watcher(Api::all(client), watcher::Config::default().labels(selector));
        let changes = events.default_backoff().reflect(writer).filter_map(move |event| {
            ready(match event {
                Ok(watcher::Event::Init | watcher::Event::InitApply(_)) => None,
                Ok(_) => {
                    let names = selected.state().into_iter().filter_map(|namespace| namespace.metadata.name.clone());
                    Some(names.map(Some).chain(named.iter().cloned()).collect())
                }
                Err(error) => {
                    warn!(%error, "cannot watch namespaces");
                    None
                }
            })
        });
        first.chain(changes).boxed()
    }
}
