//! The calls to the API server, each with a time limit.

use std::fmt::Debug;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use firesteel_api::names::FAILED_CREATE;
use firesteel_core::BoxError;
use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference, Pod, Secret};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use kube::api::{DeleteParams, ObjectMeta, PostParams};
use kube::config::KubeConfigOptions;
use kube::{Api, Client, Config};
use serde::de::DeserializeOwned;

use crate::CreateError;
use crate::error::{Error, describe};

/// Admission webhooks may take this long between them.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(35);
/// For a pod with nothing to finish. With 0, the object would go while its containers still ran.
const SHORT_GRACE_SECONDS: u32 = 1;

/// The API server that a `k8s://` URL names.
#[derive(Clone, Debug)]
pub(crate) enum Master {
    /// The one that the driver's pod runs under. It is reached by address, which saves asking DNS.
    InCluster,
    At(Box<Config>),
}

impl Master {
    /// As in Spark, the scheme may be left out. Plain HTTP is refused: it would expose the credentials.
    pub(crate) fn parse(url: &str) -> Result<Self, Error> {
        let invalid = || Error::Master(url.to_owned());
        let address = url.strip_prefix("k8s://").ok_or_else(invalid)?;
        let address = if address.contains("://") { address.to_owned() } else { format!("https://{address}") };
        let config = Config::new(address.parse().map_err(|_| invalid())?);
        match (config.cluster_url.scheme_str(), config.cluster_url.host()) {
            (Some("https"), Some("kubernetes.default.svc" | "kubernetes.default.svc.cluster.local")) => {
                Ok(Self::InCluster)
            }
            (Some("https"), Some(host)) if !host.is_empty() => Ok(Self::At(Box::new(config))),
            _ => Err(invalid()),
        }
    }

    /// Where the server is, if that can be found out.
    pub(crate) fn address(&self) -> Option<SocketAddr> {
        let url = match self {
            Self::InCluster => Config::incluster().ok()?.cluster_url,
            Self::At(server) => server.cluster_url.clone(),
        };
        (url.host()?.trim_matches(['[', ']']), url.port_u16().unwrap_or(443)).to_socket_addrs().ok()?.next()
    }

    /// A client for `namespace`, with the `given` credentials, those of a kubeconfig's `context`, or the process's own.
    pub(crate) async fn client(
        &self,
        given: Option<Config>,
        context: Option<String>,
        namespace: Option<String>,
    ) -> Result<Client, Error> {
        let mut config = match (given, self) {
            (Some(config), _) => config,
            (None, _) if context.is_some() => {
                Config::from_kubeconfig(&KubeConfigOptions { context, ..Default::default() })
                    .await
                    .map_err(credentials)?
            }
            (None, Self::InCluster) => Config::incluster().map_err(credentials)?,
            (None, Self::At(_)) => Config::infer().await.map_err(credentials)?,
        };
        if let Self::At(server) = self {
            config.cluster_url = server.cluster_url.clone();
        }
        config.default_namespace = namespace.unwrap_or(config.default_namespace);
        Client::try_from(config).map_err(credentials)
    }
}

/// The server that a `k8s://` URL names, with no credentials. It is `None` for the one that this pod runs under.
pub fn named_server(url: &str) -> Result<Option<Config>, BoxError> {
    Ok(match Master::parse(url)? {
        Master::InCluster => None,
        Master::At(server) => Some(*server),
    })
}

fn credentials(error: impl ToString) -> Error {
    Error::Credentials(error.to_string())
}

/// A new pod's network can take a moment to work, so this tries for about 13 s.
pub(crate) async fn get_driver_pod(pods: &Api<Pod>, name: &str) -> Result<Pod, Error> {
    let pod = with_retries(7, || pods.get(name)).await;
    pod.map_err(|error| Error::DriverPod { name: name.to_owned(), reason: describe(&error) })
}

/// Tries once, because a driver that may not read Secrets could not tell its own from another.
pub(crate) async fn create_secret(secrets: &Api<Secret>, secret: &Secret) -> Result<Secret, Error> {
    with_timeout(secrets.create(&PostParams::default(), secret)).await.map_err(|error| Error::Secret(describe(&error)))
}

/// Tries once: the allocator decides what follows a failure.
pub(crate) async fn create(pods: &Api<Pod>, pod: &Pod) -> Result<(), CreateError> {
    let Err(error) = with_timeout(pods.create(&PostParams::default(), pod)).await else { return Ok(()) };
    let message = describe(&error);
    Err(match &error {
        kube::Error::Api(status) if status.is_already_exists() => CreateError::NameTaken,
        // Quotas answer 403, like a missing permission, and differ only in their words.
        _ if message.contains("exceeded quota") || message.contains("status unknown for quota") => {
            CreateError::Deferred(message)
        }
        kube::Error::Api(status) if matches!(status.code, 401 | 409 | 429) => CreateError::Deferred(message),
        _ if is_refusal(&error) => CreateError::Refused(message),
        _ => CreateError::Unknown(message),
    })
}

/// Records an event about the `driver`'s pod, from which the operator learns why there are no executors.
pub(crate) async fn report_refusal(client: Client, driver: ObjectReference, cause: String) {
    let event = Event {
        metadata: ObjectMeta { generate_name: driver.name.clone(), ..ObjectMeta::default() },
        involved_object: driver,
        type_: Some("Warning".to_owned()),
        reason: Some(FAILED_CREATE.to_owned()),
        message: Some(format!("cannot create an executor pod: {cause}")),
        source: Some(EventSource { component: Some("firesteel".to_owned()), host: None }),
        first_timestamp: Some(Time(Timestamp::now())),
        last_timestamp: Some(Time(Timestamp::now())),
        ..Event::default()
    };
    // The log has the cause too, so an account need not have this right.
    if let Err(error) = with_timeout(Api::default_namespaced(client).create(&PostParams::default(), &event)).await {
        tracing::debug!(cause = describe(&error), "cannot record an event");
    }
}

/// An object that cannot be deleted is left to the garbage collector, which removes it with its owner.
pub(crate) async fn delete<K: Clone + Debug + DeserializeOwned>(objects: &Api<K>, name: &str, graceful: bool) {
    let params =
        DeleteParams { grace_period_seconds: (!graceful).then_some(SHORT_GRACE_SECONDS), ..Default::default() };
    match with_retries(5, || objects.delete(name, &params)).await {
        Ok(_) => {}
        Err(kube::Error::Api(status)) if status.is_not_found() => {}
        Err(error) => tracing::warn!(cause = describe(&error), "cannot delete {name}"),
    }
}

/// Whether asking again would get the same answer. A 401 is not such a one: tokens are renewed.
pub(crate) fn is_refusal(error: &kube::Error) -> bool {
    match error {
        kube::Error::Api(status) => matches!(status.code, 400 | 403 | 404 | 405 | 413 | 422),
        kube::Error::BuildRequest(_) => true,
        _ => false,
    }
}

async fn with_retries<T, F>(retries: usize, request: impl Fn() -> F) -> kube::Result<T>
where
    F: Future<Output = kube::Result<T>>,
{
    let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(100)).with_max_times(retries);
    (|| with_timeout(request())).retry(backoff).when(|error| !is_refusal(error)).await
}

async fn with_timeout<T>(request: impl Future<Output = kube::Result<T>>) -> kube::Result<T> {
    tokio::time::timeout(REQUEST_TIMEOUT, request).await.map_err(|elapsed| kube::Error::Service(elapsed.into()))?
}
