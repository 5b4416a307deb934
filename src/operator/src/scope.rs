//! The part of the cluster that one set of controllers looks after.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use k8s_openapi::NamespaceResourceScope;
use kube::api::ListParams;
use kube::{Api, Client, Resource};
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

use crate::metrics::Metrics;

/// One namespace or all of them, for as long as this process is in charge there.
#[derive(Clone)]
pub struct Scope {
    pub client: Client,
    /// `None` stands for all namespaces.
    pub namespace: Option<String>,
    pub metrics: Arc<Metrics>,
    pub stop: CancellationToken,
}

/// Why a controller cannot start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("the cluster has no {0} resource; install it with: firesteel-operator crds | kubectl apply -f -")]
    MissingDefinition(String),
    #[error("{0}; grant the operator the chart's roles, or narrow --namespaces")]
    Forbidden(String),
    #[error("the API server refuses the request: {0}")]
    BadRequest(String),
    #[error("cannot reach the Kubernetes API server: {0}")]
    Unreachable(kube::Error),
}

impl Scope {
    /// The objects of kind `K` in this scope.
    pub fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        match &self.namespace {
            Some(namespace) => Api::namespaced(self.client.clone(), namespace),
            None => Api::all(self.client.clone()),
        }
    }

    /// Ends when the process shuts down or the namespace is no longer selected.
    pub fn stopped(&self) -> impl Future<Output = ()> + Send + Sync + use<> {
        self.stop.clone().cancelled_owned()
    }

    /// Checks that the objects of kind `K` can be listed.
    pub async fn check_access<K>(&self) -> Result<(), StartError>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned,
    {
        check_access(&self.api::<K>(), ListParams::default()).await
    }
}

/// A watch would retry these errors for ever, with nothing to tell the user what is missing.
pub(crate) async fn check_access<K>(api: &Api<K>, selection: ListParams) -> Result<(), StartError>
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned,
{
    // A definition or a role that was applied together with the operator takes a moment to have effect.
    let patience = ConstantBuilder::new().with_delay(Duration::from_millis(250)).with_max_times(20);
    let one = selection.limit(1);
    match (|| api.list_metadata(&one)).retry(patience).await {
        Ok(_) => Ok(()),
        Err(kube::Error::Api(status)) if status.code == 404 => Err(StartError::MissingDefinition(K::kind(&()).into())),
        Err(kube::Error::Api(status)) if status.code == 400 => Err(StartError::BadRequest(status.message)),
        Err(kube::Error::Api(status)) if status.is_forbidden() => Err(StartError::Forbidden(status.message)),
        Err(error) => Err(StartError::Unreachable(error)),
    }
}
