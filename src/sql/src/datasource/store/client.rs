//! Connections to object stores, and the threads that they run on.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;

use async_trait::async_trait;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey, resolve_bucket_region};
use object_store::azure::MicrosoftAzureBuilder;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::{ClientConfigKey, ClientOptions, ObjectStore, RetryConfig};
use parking_lot::Mutex;
use regex::Regex;
use tokio::runtime::Runtime;
use tokio::task::AbortHandle;

use super::settings::{Bucket, Service};

/// Tasks have no I/O driver of their own, and share connections through this one.
static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    #[expect(deprecated, reason = "it is the provider that kube uses, and a process can have only one")]
    let provider = rustls::crypto::ring::default_provider();
    _ = provider.install_default();
    tokio::runtime::Builder::new_multi_thread().thread_name("object-store").enable_all().build()
});

/// Work on the stores' threads. Dropping it cancels the work.
pub(super) struct Pending<T> {
    result: mpsc::Receiver<io::Result<T>>,
    task: Option<AbortHandle>,
}

impl<T: Send + 'static> Pending<T> {
    pub(super) fn start(work: impl Future<Output = io::Result<T>> + Send + 'static) -> Self {
        let (sender, result) = mpsc::sync_channel(1);
        let runtime = RUNTIME.as_ref().map_err(|error| _ = sender.send(Err(io::Error::other(error.to_string()))));
        let task = runtime.ok().map(|runtime| runtime.spawn(async move { _ = sender.send(work.await) }).abort_handle());
        Self { result, task }
    }

    /// A channel is used because, unlike an executor's `block_on`, it may be waited for inside another.
    pub(super) fn wait(self) -> io::Result<T> {
        self.result.recv().unwrap_or_else(|_| Err(io::Error::other("the request was abandoned")))
    }

    /// Lets the work go on with nobody waiting.
    pub(super) fn detach(mut self) {
        self.task = None;
    }
}

impl<T> Drop for Pending<T> {
    fn drop(&mut self) {
        self.task.iter().for_each(AbortHandle::abort);
    }
}

/// A bucket's client. A process has one for each set of settings.
#[derive(Clone)]
pub(super) struct Client {
    pub(super) store: Arc<dyn ObjectStore>,
    secrets: Arc<[String]>,
}

impl Client {
    pub(super) fn of(bucket: &Arc<Bucket>) -> io::Result<Self> {
        static CLIENTS: LazyLock<Mutex<HashMap<Arc<Bucket>, Client>>> = LazyLock::new(Mutex::default);
        if let Some(client) = CLIENTS.lock().get(bucket) {
            return Ok(client.clone());
        }
        let (settings, connecting) = (bucket.settings_with_environment(), Arc::clone(bucket));
        let client = Pending::start(async move {
            let secrets: Arc<[_]> = super::settings::secrets(&settings).into();
            let store = connect(&connecting, settings).await.map_err(|error| redacted(&error, &secrets))?;
            Ok(Self { store, secrets })
        });
        let client = client.wait()?;
        Ok(CLIENTS.lock().entry(Arc::clone(bucket)).or_insert(client).clone())
    }

    /// Starts `request`, whose error comes back with no credentials in it.
    pub(super) fn start<T: Send + 'static>(
        &self,
        request: impl Future<Output = object_store::Result<T>> + Send + 'static,
    ) -> Pending<T> {
        let client = self.clone();
        Pending::start(async move { request.await.map_err(|error| client.error(&error)) })
    }

    pub(super) fn error(&self, error: &object_store::Error) -> io::Error {
        redacted(error, &self.secrets)
    }
}

async fn connect(bucket: &Bucket, settings: Vec<(String, String)>) -> object_store::Result<Arc<dyn ObjectStore>> {
    let mut retry = RetryConfig::default();
    retry.max_retries = bucket.retries.unwrap_or(retry.max_retries);
    // A large request may take any time, so long as it moves.
    let options = ClientOptions::new().with_timeout_disabled().with_read_timeout(Duration::from_secs(200));
    macro_rules! configured {
        ($builder:ty) => {{
            let builder = <$builder>::new().with_client_options(options.clone());
            // The environment may hold variables that are meant for other programs.
            let known = settings.into_iter().filter_map(|(key, value)| Some((key.parse().ok()?, value)));
            let builder = known.fold(builder, |builder, (key, value)| builder.with_config(key, value));
            builder.with_retry(retry).with_http_connector(WholeReplies)
        }};
    }
    Ok(match bucket.service {
        Service::S3 => {
            use AmazonS3ConfigKey::{DefaultRegion, Endpoint, Region, S3Endpoint};
            let mut builder = configured!(AmazonS3Builder).with_bucket_name(bucket.name());
            let is_placed = [Region, DefaultRegion, Endpoint, S3Endpoint].map(|key| builder.get_config_value(&key));
            if is_placed.iter().all(Option::is_none) {
                builder = builder.with_region(resolve_bucket_region(bucket.name(), &options).await?);
            }
            Arc::new(builder.build()?)
        }
        Service::Gcs => Arc::new(configured!(GoogleCloudStorageBuilder).with_bucket_name(bucket.name()).build()?),
        Service::Azure => Arc::new(configured!(MicrosoftAzureBuilder).with_container_name(bucket.name()).build()?),
    })
}

/// The error with its causes, and without `secrets` or what a server repeats of the request.
fn redacted(error: &object_store::Error, secrets: &[String]) -> io::Error {
    static REPLY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)<\?xml.*|<Error.*").expect("it is valid"));
    static REASON: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"<(?:Code|Message)>([^<\n]*)").expect("it is valid"));
    let mut text = String::new();
    for cause in std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source()) {
        let cause = cause.to_string();
        if !text.contains(&cause) {
            text.extend([if text.is_empty() { "" } else { ": " }, &cause]);
        }
    }
    let reasons = |reply: &regex::Captures| {
        REASON.captures_iter(&reply[0]).map(|reason| reason[1].to_owned()).collect::<Vec<_>>().join(": ")
    };
    let text = REPLY.replace(&text, reasons).into_owned();
    let text = secrets.iter().fold(text, |text, secret| text.replace(secret, "(redacted)"));
    let kind = match error {
        // A missing bucket is a mistake in the path, and not a file that may be taken as gone.
        object_store::Error::NotFound { .. } if !text.contains("NoSuchBucket") => ErrorKind::NotFound,
        object_store::Error::PermissionDenied { .. } => ErrorKind::PermissionDenied,
        _ if text.contains("403 Forbidden") => ErrorKind::PermissionDenied,
        _ => ErrorKind::Other,
    };
    io::Error::new(kind, text)
}

/// Makes `object_store` repeat any request whose connection drops. By itself it gives up if that happens in the reply
/// to a listing, or in a request that it does not know to be safe to repeat, as all of ours are.
#[derive(Debug)]
struct WholeReplies;

impl HttpConnector for WholeReplies {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let connect = |options: &ClientOptions| ReqwestConnector::default().connect(options);
        let allows_http = options.get_config_value(&ClientConfigKey::AllowHttp).is_some_and(|value| value == "true");
        let client = match connect(options) {
            // An image with no certificates can still reach a store that has no TLS.
            Err(_) if allows_http => connect(&options.clone().with_no_system_certificates(true))?,
            client => client?,
        };
        Ok(HttpClient::new(WholeReplyClient(client)))
    }
}

#[derive(Debug)]
struct WholeReplyClient(HttpClient);

#[async_trait]
impl HttpService for WholeReplyClient {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let repeatable = |error: HttpError| match error.kind() {
            HttpErrorKind::InvalidRequest => error,
            _ => HttpError::new(HttpErrorKind::Request, error),
        };
        let is_range = request.headers().contains_key("range");
        let response = self.0.execute(request).await.map_err(repeatable)?;
        // The library resumes the bytes of a file where they broke off.
        if is_range && response.status().is_success() {
            return Ok(response);
        }
        let (head, body) = response.into_parts();
        Ok(HttpResponse::from_parts(head, body.bytes().await.map_err(repeatable)?.into()))
    }
}
