//! The way to the cluster, and what to do about its refusals.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::anyhow;
use firesteel_api::spelling;
use firesteel_kubernetes::describe;
use firesteel_operator::application::Application;
use k8s_openapi::NamespaceResourceScope;
use kube::api::ListParams;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config, Resource, ResourceExt};

use crate::output::Output;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_SUGGESTIONS: usize = 5;

/// The flags that mean what they do to kubectl.
#[derive(Clone, Default, PartialEq, clap::Args)]
pub struct Flags {
    /// The namespace [default: that of the context]
    #[arg(short, long, value_parser = object_name)]
    pub namespace: Option<String>,

    /// The context of the kubeconfig to use [default: its current one]
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,

    /// The kubeconfig file [default: $KUBECONFIG, ~/.kube/config, or else this pod's service account]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,

    /// Print for a program to read
    #[arg(short, long, value_name = "FORMAT")]
    pub output: Option<Output>,
}

/// The name of an object, which goes into URLs and selectors.
pub fn object_name(name: &str) -> Result<String, &'static str> {
    let is_valid = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'));
    is_valid.then(|| name.to_owned()).ok_or("a name has only lower-case letters, digits, '-' and '.'")
}

/// The same, with or without the kind that kubectl puts before it.
pub fn application_name(text: &str) -> Result<String, &'static str> {
    object_name(text.split_once('/').filter(|(kind, _)| kind.starts_with("sparkapp")).map_or(text, |(_, name)| name))
}

impl Flags {
    /// The server and credentials of the kubeconfig. With a `server`, a context for that one is preferred.
    pub(crate) async fn config(&self, server: Option<&Config>) -> anyhow::Result<Config> {
        let from_file = async {
            let file = self.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from)?;
            let context = self.context.clone().or_else(|| context_of(&file, server?));
            Config::from_custom_kubeconfig(file, &KubeConfigOptions { context, ..Default::default() }).await
        };
        let is_chosen = self.kubeconfig.is_some() || self.context.is_some();
        from_file.await.or_else(|error| Config::incluster().ok().filter(|_| !is_chosen).ok_or(error)).map_err(|error| {
            anyhow!(
                "cannot find a cluster: {error}\nTo fix: set KUBECONFIG or --kubeconfig, and choose one of \
                 `kubectl config get-contexts` with --context"
            )
        })
    }

    pub(crate) async fn connect(&self) -> anyhow::Result<Cluster> {
        Cluster::new(self.config(None).await?, self)
    }

    /// These flags, for a command that the user is told to run.
    fn spelled_out(&self, namespace: &str) -> String {
        let context = self.context.as_ref().map(|name| format!(" --context {name}")).unwrap_or_default();
        let file = self.kubeconfig.as_ref().map(|path| format!(" --kubeconfig {}", path.display())).unwrap_or_default();
        format!("-n {namespace}{context}{file}")
    }
}

/// A context whose cluster is `server`: the current one, if it is such a one.
fn context_of(file: &Kubeconfig, server: &Config) -> Option<String> {
    let address = |url: &str| url.trim_end_matches('/').trim_end_matches(":443").to_owned();
    let wanted = address(&server.cluster_url.to_string());
    let server_of = |name: &str| file.clusters.iter().find(|it| it.name == name)?.cluster.as_ref()?.server.as_deref();
    let fitting = file.contexts.iter().filter(|named| {
        named.context.as_ref().and_then(|context| server_of(&context.cluster)).is_some_and(|url| address(url) == wanted)
    });
    fitting.min_by_key(|named| file.current_context.as_ref() != Some(&named.name)).map(|named| named.name.clone())
}

/// One namespace of a cluster.
#[derive(Clone)]
pub struct Cluster {
    pub client: Client,
    pub namespace: String,
    server: String,
    flags: Flags,
}

impl Cluster {
    pub fn new(mut config: Config, flags: &Flags) -> anyhow::Result<Self> {
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        let namespace = flags.namespace.clone().unwrap_or_else(|| config.default_namespace.clone());
        let server = config.cluster_url.to_string();
        let client = Client::try_from(config)
            .map_err(|error| anyhow!("cannot use the credentials for {server}: {error}\nTo fix: log in again"))?;
        Ok(Self { client, namespace, server, flags: flags.clone() })
    }

    pub fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    /// A command that the user may run on the application `name`.
    pub fn command(&self, verb: &str, name: &str) -> String {
        format!("`firesteel {verb} {name} {}`", self.flags.spelled_out(&self.namespace))
    }

    /// The cause of a failed request, with its cure.
    pub fn explain(&self, error: kube::Error) -> anyhow::Error {
        let (cause, Self { namespace, server, .. }) = (describe(&error), self);
        let kube::Error::Api(status) = &error else {
            return anyhow!(
                "{cause} ({server})\nTo fix: check that the cluster is up and that you are logged in, \
                 or choose another with --context"
            );
        };
        let missing_kind = status.details.as_ref().map_or("", |details| &details.kind);
        match (status.code, missing_kind) {
            (401, _) => anyhow!("{server} does not accept your credentials: {cause}\nTo fix: log in again"),
            (403, _) => anyhow!(
                "{cause}\nTo fix: choose another namespace with -n, or ask the cluster's administrator: \
                 `kubectl -n {namespace} auth can-i --list` shows your rights"
            ),
            (404, "namespaces") => {
                anyhow!("{cause}\nTo fix: correct -n, or run `kubectl create namespace {namespace}`")
            }
            (404, "") => anyhow!(
                "{server} has no SparkApplication resource\nTo fix: install Firesteel's chart, \
                 or choose another cluster with --context"
            ),
            _ => anyhow!(cause),
        }
    }

    /// The error for a name that no application has, with those that may have been meant.
    pub async fn no_such_application(&self, name: &str) -> anyhow::Error {
        let (all, named) = (ListParams::default(), ListParams::default().fields(&format!("metadata.name={name}")));
        let (here, anywhere) = (self.api::<Application>(), Api::<Application>::all(self.client.clone()));
        let (here, anywhere) = tokio::join!(here.list_metadata(&all), anywhere.list_metadata(&named));
        let is_alike = |other: &String| {
            other.starts_with(name) || name.starts_with(other) || spelling::closest(name, [other.as_str()]).is_some()
        };
        let alike = here.into_iter().flatten().map(|app| app.name_any()).filter(is_alike);
        let elsewhere =
            anywhere.into_iter().flatten().filter_map(|app| Some(format!("{name} -n {}", app.namespace()?)));
        let meant: Vec<_> = elsewhere.chain(alike).take(MAX_SUGGESTIONS).collect();
        let cure = match meant.as_slice() {
            [] => "`firesteel list -A` shows those that exist".to_owned(),
            meant => format!("did you mean {}?", meant.join(", or ")),
        };
        anyhow!("there is no application {name} in the namespace {}\nTo fix: {cure}", self.namespace)
    }
}
