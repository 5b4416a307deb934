//! The shell around [`crate::lifecycle`]: watches in, API calls out.

mod index;
mod reconcile;
mod submit;

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use futures::StreamExt;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::Pod;
use kube::api::ListParams;
use kube::runtime::controller::{self, Controller};
use kube::runtime::reflector::{self, Store};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Resource};
use serde::de::DeserializeOwned;
use tokio::sync::watch;
use tracing::{info, warn};

use self::index::Index;
use crate::application::Application;
use crate::submission::Defaults;

/// How the controller runs.
#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// The namespaces to watch, separated by commas. The default is all of them.
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub namespaces: Vec<String>,
    /// How many applications to work on at once, for each namespace that is named.
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = clap::value_parser!(u16).range(1..))]
    pub workers: u16,
    #[command(flatten)]
    pub defaults: Defaults,
}

/// Why the controller cannot start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(
        "the cluster has no SparkApplication resource; install it with: firesteel-operator crds | kubectl apply -f -"
    )]
    MissingDefinition,
    #[error("{0}; grant the operator the chart's roles, or narrow --namespaces")]
    Forbidden(String),
    #[error("cannot reach the Kubernetes API server: {0}")]
    Unreachable(kube::Error),
}

/// What every reconcile of one watch shares.
struct Context {
    client: Client,
    defaults: Defaults,
    index: Arc<Index>,
}

/// Runs the controller until `shutdown` turns true. `ready` is set once it knows of every application and pod.
pub async fn run(
    client: Client,
    options: Options,
    ready: watch::Sender<bool>,
    shutdown: watch::Receiver<bool>,
) -> Result<(), StartError> {
    let mut scopes: Vec<Option<&str>> = options.namespaces.iter().map(|name| Some(name.trim())).collect();
    scopes.sort_unstable();
    scopes.dedup();
    // As in Kubeflow, an empty name stands for all namespaces.
    if scopes.is_empty() || scopes.contains(&Some("")) {
        scopes = vec![None];
    }
    let mut stores = Vec::new();
    let mut controllers = Vec::new();
    for scope in scopes {
        let (store, controller) = start(&client, scope, &options, shutdown.clone()).await?;
        stores.push(store);
        controllers.push(tokio::spawn(controller));
    }
    for store in stores {
        if store.wait_until_ready().await.is_err() {
            return Ok(());
        }
    }
    info!(namespaces = ?options.namespaces, "ready");
    ready.send_replace(true);
    // A controller ends only on shutdown or by a panic, and the process must not outlive it in silence.
    if let Err(error) = futures::future::try_join_all(controllers).await {
        std::panic::resume_unwind(error.into_panic());
    }
    Ok(())
}

async fn start(
    client: &Client,
    namespace: Option<&str>,
    options: &Options,
    mut shutdown: watch::Receiver<bool>,
) -> Result<(Store<Application>, impl Future<Output = ()> + use<>), StartError> {
    let (applications, pods) = (scoped::<Application>(client, namespace), scoped::<Pod>(client, namespace));
    check_access(&applications).await?;
    check_access(&pods).await?;

    // An application must not be judged before its pods are known.
    let (index, changed) = Index::watch(pods).await;
    let context =
        Arc::new(Context { client: client.clone(), defaults: options.defaults.clone(), index: index.clone() });
    let (store, writer) = reflector::store();
    let touched = watcher(applications, watcher::Config::default()).default_backoff().reflect(writer).touched_objects();
    let controller = Controller::for_stream(touched, store.clone())
        .with_config(controller::Config::default().concurrency(options.workers))
        .reconcile_on(changed)
        .graceful_shutdown_on(async move { drop(shutdown.wait_for(|&stop| stop).await) })
        .run(reconcile::reconcile, reconcile::retry_later, context)
        .for_each(move |result| {
            match result {
                Ok(_) | Err(controller::Error::ReconcilerFailed(..)) => {}
                Err(controller::Error::ObjectNotFound(app)) => {
                    index.forget_application(app.namespace.as_deref().unwrap_or_default(), &app.name);
                }
                Err(error) => warn!(error = &error as &dyn std::error::Error, "cannot watch applications"),
            }
            std::future::ready(())
        });
    Ok((store, controller))
}

fn scoped<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(
    client: &Client,
    namespace: Option<&str>,
) -> Api<K> {
    namespace.map_or_else(|| Api::all(client.clone()), |namespace| Api::namespaced(client.clone(), namespace))
}

/// A watch would retry these errors for ever, with nothing to tell the user what is missing.
async fn check_access<K: Resource + Clone + Debug + DeserializeOwned>(api: &Api<K>) -> Result<(), StartError> {
    // A definition or a role that was applied together with the operator takes a moment to have effect.
    let patience = ConstantBuilder::new().with_delay(Duration::from_millis(250)).with_max_times(20);
    let one = ListParams::default().limit(1);
    match (|| api.list_metadata(&one)).retry(patience).await {
        Ok(_) => Ok(()),
        Err(kube::Error::Api(status)) if status.code == 404 => Err(StartError::MissingDefinition),
        Err(kube::Error::Api(status)) if status.is_forbidden() => Err(StartError::Forbidden(status.message)),
        Err(error) => Err(StartError::Unreachable(error)),
    }
}
