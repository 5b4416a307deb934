//! The life of the process: check the cluster, win the election, run the controllers of each namespace, hand over.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::select_ok;
use futures::{FutureExt, StreamExt};
use k8s_openapi::api::core::v1::Pod;
use kube::Client;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tracing::{error, info};

use crate::application::Application;
use crate::leader::{self, Candidate, Deposed};
use crate::metrics::Metrics;
use crate::namespaces::{self, Namespaces};
use crate::scope::{Scope, StartError};
use crate::{connect, controller, scheduled};

/// How long work in progress may go on after a scope is stopped. Cutting it short is safe.
const STOP_GRACE: Duration = Duration::from_secs(3);
/// The pause before another try at a controller that could not start.
const START_RETRY: Duration = Duration::from_secs(10);

/// What the operator does, and where.
#[derive(Clone, Debug, clap::Args)]
#[group(id = "manager")]
pub struct Options {
    #[command(flatten)]
    pub namespaces: namespaces::Options,
    #[command(flatten)]
    pub controller: controller::Options,
    #[command(flatten)]
    pub scheduled: scheduled::Options,
    #[command(flatten)]
    pub election: leader::Options,
}

/// Why the operator has stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "--leader-election-retry-period must be less than the renew deadline, and that less than the lease duration"
    )]
    UnsafeElection,
    #[error(transparent)]
    Start(#[from] StartError),
    #[error(transparent)]
    Deposed(#[from] Deposed),
}

/// Runs until `shutdown`. `ready` is set once this process could do the work, whether or not it is its turn.
/// After an error the process must exit, because another may be about to lead.
pub async fn run(
    client: Client,
    options: Options,
    metrics: Arc<Metrics>,
    ready: watch::Sender<bool>,
    shutdown: CancellationToken,
) -> Result<(), Error> {
    if !options.election.is_safe() {
        return Err(Error::UnsafeElection);
    }
    let cluster = Scope { client: client.clone(), namespace: None, metrics, stop: shutdown.clone() };
    let candidate = options.election.is_elected.then(|| Candidate::new(client, options.election.clone()));
    match shutdown.run_until_cancelled(check(&cluster, &options, candidate.as_ref())).await {
        Some(checked) => checked?,
        None => return Ok(()),
    }
    ready.send_replace(true);
    info!("ready");

    let Some(candidate) = candidate else {
        serve(cluster, options).await;
        return Ok(());
    };
    if let Some(term) = shutdown.run_until_cancelled(candidate.acquire()).await {
        tokio::select! {
            biased;
            deposed = candidate.hold(term) => {
                error!("no longer the leader; stopping at once");
                return Err(deposed.into());
            }
            () = serve(cluster, options) => {}
        }
    }
    candidate.release().await;
    Ok(())
}

/// Fails if the operator could do nothing at all. One namespace that it may not read does not stop the others.
async fn check(cluster: &Scope, options: &Options, candidate: Option<&Candidate>) -> Result<(), StartError> {
    if let Some(candidate) = candidate {
        candidate.check_access().await?;
    }
    if options.namespaces.selector().is_some() {
        return options.namespaces.check_selector(&cluster.client).await;
    }
    let checks = options.namespaces.named().into_iter().map(|namespace| {
        let scope = Scope { namespace, ..cluster.clone() };
        async move {
            scope.check_access::<Application>().await?;
            scope.check_access::<Pod>().await
        }
        .boxed()
    });
    select_ok(checks).await.map(drop)
}

/// Keeps one set of controllers running for each namespace that is wanted, until `cluster` is stopped.
async fn serve(cluster: Scope, options: Options) {
    cluster.metrics.lead();
    let options = Arc::new(options);
    let mut changes = options.namespaces.follow(cluster.client.clone()).fuse();
    let mut wanted = Namespaces::new();
    // A namespace stays here until its controllers have ended, so one that comes back never has two sets.
    let mut running: HashMap<Option<String>, CancellationToken> = HashMap::new();
    let mut tasks = JoinSet::new();
    loop {
        let is_stopping = cluster.stop.is_cancelled();
        tokio::select! {
            Some(namespaces) = changes.next(), if !is_stopping => wanted = namespaces,
            Some(ended) = tasks.join_next() => {
                // The process must not outlive a controller's panic in silence.
                running.remove(&ended.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())));
            }
            () = cluster.stopped(), if !is_stopping => {}
            else => return,
        }
        for (_, stop) in running.iter().filter(|(namespace, _)| !wanted.contains(namespace)) {
            stop.cancel();
        }
        for namespace in wanted.iter().filter(|_| !cluster.stop.is_cancelled()) {
            running.entry(namespace.clone()).or_insert_with(|| {
                let stop = cluster.stop.child_token();
                let scope = Scope { namespace: namespace.clone(), stop: stop.clone(), ..cluster.clone() };
                tasks.spawn(serve_scope(scope, options.clone()));
                stop
            });
        }
    }
}

/// Runs every controller in `scope` until it is stopped, and returns its namespace.
async fn serve_scope(scope: Scope, options: Arc<Options>) -> Option<String> {
    let namespace = scope.namespace.as_deref().unwrap_or("*");
    info!(namespace, "watching");
    let controllers = async {
        tokio::join!(
            keep_trying(&scope, || controller::start(&scope, &options.controller)),
            keep_trying(&scope, || scheduled::start(&scope, options.scheduled)),
            keep_trying(&scope, || connect::start(&scope, &options.controller.defaults)),
        )
    };
    tokio::select! {
        _ = controllers => assert!(scope.stop.is_cancelled(), "the controllers ended by themselves"),
        () = scope.stopped().then(|()| tokio::time::sleep(STOP_GRACE)) => {}
    }
    info!(namespace, "no longer watching");
    scope.namespace
}

/// Starts a controller and runs it to its end. One that cannot start yet does not hold up the others.
async fn keep_trying<Start, Run>(scope: &Scope, start: impl Fn() -> Start)
where
    Start: Future<Output = Result<Run, StartError>>,
    Run: Future<Output = ()>,
{
    let mut reported = String::new();
    while let Some(started) = scope.stop.run_until_cancelled(start()).await {
        match started {
            Ok(controller) => return controller.await,
            Err(error) if error.to_string() == reported => {}
            Err(error) => {
                error!(namespace = scope.namespace, %error, "cannot start a controller; will keep trying");
                reported = error.to_string();
            }
        }
        scope.stop.run_until_cancelled(tokio::time::sleep(START_RETRY)).await;
    }
}
