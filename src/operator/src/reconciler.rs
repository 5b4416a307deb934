//! What the controllers have in common: the write of a status, and the loop of the kinds that need no more.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::core::Request;
use kube::runtime::controller::{self, Action, Controller};
use kube::{Client, Resource};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tracing::warn;

use crate::companions::post_params;
use crate::scope::Scope;

/// The pause before another try at what has failed or was refused.
pub(crate) const RETRY: Duration = Duration::from_secs(5);
const WORKERS: u16 = 16;
const TIMEOUT: Duration = Duration::from_secs(60);

/// Calls `reconcile` for each object that needs it, until `scope` is stopped.
pub(crate) fn run<K, C, F>(
    controller: Controller<K>,
    scope: &Scope,
    context: C,
    reconcile: fn(Arc<K>, Arc<C>) -> F,
) -> impl Future<Output = ()> + Send + use<K, C, F>
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static,
    C: Send + Sync + 'static,
    F: Future<Output = kube::Result<Action>> + Send + 'static,
{
    let in_time = move |object, context| async move {
        let result = tokio::time::timeout(TIMEOUT, reconcile(object, context)).await;
        result.unwrap_or_else(|elapsed| Err(kube::Error::Service(elapsed.into())))
    };
    let retry = |_, error: &kube::Error, _| {
        warn!(%error, "will try again");
        Action::requeue(RETRY)
    };
    controller
        .with_config(controller::Config::default().concurrency(WORKERS))
        .graceful_shutdown_on(scope.stopped())
        .run(in_time, retry, Arc::new(context))
        .for_each(|result| {
            if let Err(controller::Error::QueueError(error)) = result {
                warn!(kind = %K::kind(&()), %error, "cannot watch");
            }
            std::future::ready(())
        })
}

/// All that is read of the answer to a write. The rest is skipped, however large or deep it is.
#[derive(Deserialize)]
struct Written {
    metadata: Version,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    resource_version: String,
}

/// Replaces the status of `object` and returns its new version, unless it has changed since it was read.
/// In that case the change brings it back to its controller.
pub(crate) async fn write_status<K: Resource<DynamicType = ()>>(
    client: &Client,
    object: &K,
    status: &impl Serialize,
) -> kube::Result<Option<String>> {
    let ObjectMeta { name, namespace, uid, resource_version, .. } = object.meta();
    let body = json!({
        "apiVersion": K::api_version(&()),
        "kind": K::kind(&()),
        "metadata": { "name": name, "uid": uid, "resourceVersion": resource_version },
        "status": status,
    });
    let request = Request::new(K::url_path(&(), namespace.as_deref()))
        .replace_subresource("status", name.as_deref().unwrap_or_default(), &post_params(), body.to_string().into())
        .map_err(kube::Error::BuildRequest)?;
    match client.request::<Written>(request).await {
        Err(kube::Error::Api(error)) if error.is_conflict() || error.is_not_found() => Ok(None),
        result => Ok(Some(result?.metadata.resource_version)),
    }
}
