//! The shell around [`crate::lifecycle`]: watches in, API calls out.

mod events;
mod index;
mod reconcile;
mod submit;

use std::sync::Arc;

use futures::StreamExt;
use k8s_openapi::api::core::v1::Pod;
use kube::Client;
use kube::runtime::controller::{self, Controller};
use kube::runtime::{WatchStreamExt, reflector, watcher};
use tracing::warn;

use self::events::Recorder;
use self::index::Index;
use crate::application::Cached;
use crate::lifecycle::Limits;
use crate::metrics::Metrics;
use crate::scope::{Scope, StartError};
use crate::submission::Defaults;

/// How many objects one request lists. A page is held whole, with its managed fields, until it is made compact.
const PAGE_SIZE: u32 = 200;

/// How the controller runs.
#[derive(Clone, Debug, clap::Args)]
#[group(id = "controller")]
pub struct Options {
    /// How many applications to work on at once, for each namespace that is named.
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = clap::value_parser!(u16).range(1..))]
    pub workers: u16,
    #[command(flatten)]
    pub limits: Limits,
    #[command(flatten)]
    pub defaults: Defaults,
}

/// What every reconcile of one scope shares.
struct Context {
    client: Client,
    options: Options,
    index: Arc<Index>,
    recorder: Recorder,
    metrics: Arc<Metrics>,
}

/// Lists the pods of `scope`, and returns the controller of its applications, which runs until the scope is stopped.
pub async fn start(scope: &Scope, options: &Options) -> Result<impl Future<Output = ()> + Send + use<>, StartError> {
    scope.check_access::<Cached>().await?;
    scope.check_access::<Pod>().await?;

    // An application must not be judged before its pods are known.
    let (index, changed) = Index::watch(scope).await;
    let (recorder, event_writer) = Recorder::new(scope.client.clone());
    let context = Context {
        client: scope.client.clone(),
        options: options.clone(),
        index: index.clone(),
        recorder,
        metrics: scope.metrics.clone(),
    };
    let (store, writer) = reflector::store();
    let tracked = scope.metrics.track(store.clone());
    let applications = watcher(scope.api::<Cached>(), watcher::Config::default().page_size(PAGE_SIZE));
    let controller = Controller::for_stream(applications.default_backoff().reflect(writer).touched_objects(), store)
        .with_config(controller::Config::default().concurrency(options.workers))
        .reconcile_on(changed)
        .graceful_shutdown_on(scope.stopped())
        .run(reconcile::reconcile, reconcile::retry_later, Arc::new(context))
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
    // The block drops the controller when it ends, and the recorder with it, which lets the writer finish.
    let controller = async move {
        controller.await;
        drop(tracked);
    };
    Ok(async move {
        tokio::join!(controller, event_writer);
    })
}
