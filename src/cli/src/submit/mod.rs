//! `firesteel submit` in cluster mode: creates a `SparkApplication`, and follows it.

mod manifest;
mod uploads;

use std::cell::Cell;
use std::io::{self, Write};
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
pub use firesteel_api::Engine;
use firesteel_api::{Role, State};
use firesteel_conf::{ConfigEntry, SparkConf, keys};
use firesteel_kubernetes::conf::{CONTEXT, NAMESPACE};
use firesteel_operator::application::Application;
use firesteel_operator::pods::main_exit;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::api::{ApiResource, DeleteParams, DynamicObject, LogParams, PostParams};
use kube::config::AuthInfo;
use kube::{Api, Resource, ResourceExt};

use self::manifest::Manifest;
use crate::cluster::{Cluster, Flags, object_name};
use crate::diagnosis::Facts;
use crate::follow::follow;
use crate::logs::{self, Line, started_pod};
use crate::output::{Output, note, print, printable};
use crate::report::Report;

pub static WAIT: ConfigEntry<bool> = ConfigEntry::boolean("spark.kubernetes.submission.waitAppCompletion")
    .default("true")
    .doc("Whether firesteel submit follows an application in cluster mode to its end, or only prints its name.");

/// The settings by which `submit` itself logs in begin so.
const CREDENTIALS: &str = "spark.kubernetes.authenticate.submission.";

/// What to submit.
pub struct Request {
    pub conf: SparkConf,
    pub main_file: String,
    pub arguments: Vec<String>,
    pub main_class: Option<String>,
    pub proxy_user: Option<String>,
    pub engine: Option<Engine>,
    /// A flag that was given and that only a JVM can honour.
    pub jvm_flag: Option<&'static str>,
    pub flags: Flags,
    /// Whether only to print the manifest.
    pub is_dry_run: bool,
    /// Whether all of a native driver's own log is shown, and not only its warnings.
    pub is_verbose: bool,
}

/// The application ended as FAILED.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ApplicationFailed {
    message: String,
    /// The driver's exit code, or 1 if it has none.
    pub exit_code: u8,
}

impl Request {
    /// Submits the application. Before it is followed, `on_created` gets what to tell a user who leaves early.
    pub fn run(mut self, on_created: impl FnOnce(String) -> io::Result<()>) -> anyhow::Result<()> {
        let namespace = self.conf.get_optional(&NAMESPACE)?.map(|name| object_name(&name)).transpose();
        self.flags.namespace = namespace.map_err(|rule| anyhow!("invalid {}: {rule}", NAMESPACE.key()))?;
        self.flags.context = self.conf.get_optional(&CONTEXT)?;
        let (is_followed, manifest) = (self.conf.get(&WAIT)?, Manifest::new(&self)?);
        if self.is_dry_run {
            return self.flags.output.unwrap_or(Output::Yaml).print(&manifest.application);
        }
        crate::block_on(async {
            let cluster = self.connect().await?;
            let app = create(&cluster, &manifest).await?;
            let name = app.name();
            note(format!("{name}: created in the namespace {}", cluster.namespace));
            if !is_followed {
                return match self.flags.output {
                    Some(output) => output.print(&Report::new(&Facts::of(app.clone()))),
                    None => print(name),
                };
            }
            let (resume, stop) = (cluster.command("logs -f", name), cluster.command("kill", name));
            on_created(format!("{name} goes on in the cluster. Follow it with {resume}, or stop it with {stop}"))?;
            self.follow(&cluster, name, manifest.engine).await
        })
    }

    /// As in Spark, the master names the server, and the settings or else the kubeconfig give the credentials.
    async fn connect(&self) -> anyhow::Result<Cluster> {
        let master = self.conf.get(&keys::MASTER)?;
        let server = match master.trim() {
            "k8s://" => None,
            url => firesteel_kubernetes::named_server(url).map_err(anyhow::Error::from_boxed)?,
        };
        let given = |name: &str| self.conf.get_raw(&format!("{CREDENTIALS}{name}")).map(str::to_owned);
        let login = AuthInfo {
            token: given("oauthToken").map(Into::into),
            token_file: given("oauthTokenFile"),
            client_certificate: given("clientCertFile"),
            client_key: given("clientKeyFile"),
            ..AuthInfo::default()
        };
        let has_login = login.token.is_some() || login.token_file.is_some() || login.client_key.is_some();
        let mut config = match (self.flags.config(server.as_ref()).await, server) {
            (Ok(mut config), Some(server)) => {
                config.cluster_url = server.cluster_url;
                config
            }
            (Err(_), Some(server)) if has_login => server,
            (config, _) => config?,
        };
        if has_login {
            config.auth_info = login;
        }
        if let Some(path) = given("caCertFile") {
            config.root_cert_file = Some(path.into());
        }
        Cluster::new(config, &self.flags)
    }

    async fn follow(&self, cluster: &Cluster, name: &str, engine: Engine) -> anyhow::Result<()> {
        let take = |line: Line| match own_log_level(line.text).filter(|_| engine == Engine::Native) {
            None => line.print(self.flags.output),
            Some(level) if self.is_verbose || matches!(level, "WARN" | "ERROR") => {
                Ok(io::stderr().write_all(line.text)?)
            }
            Some(_) => Ok(()),
        };
        // The result matters more than the log, so a log that cannot be read or written does not end the following.
        let has_reader = Cell::new(true);
        let copy = async |pod: Arc<Pod>| {
            let params = LogParams { follow: true, ..LogParams::default() };
            match logs::read(cluster, &pod, Role::Driver, params, take).await {
                Err(error) if error.is::<io::Error>() => has_reader.set(false),
                Err(error) => note(format!("warning: cannot show the driver's output: {error:#}")),
                Ok(()) => {}
            }
            Ok(())
        };
        let driver = |facts: &Facts| started_pod(facts, None).filter(|_| has_reader.get());
        let facts = follow(cluster, name, driver, copy).await?.facts_with_log().await?;
        let report = Report::new(&facts);
        if let Some(output) = self.flags.output {
            // A reader that has left must not hide the result.
            output.print(&report).ok();
        }
        if facts.state() == State::Completed {
            note(format!("{name}: COMPLETED"));
            return Ok(());
        }
        let exit =
            facts.pods_of(Role::Driver).find_map(|pod| u8::try_from(main_exit(pod, Role::Driver)?.exit_code).ok());
        let cause = report.diagnosis.problem.map(|problem| format!(": {problem}")).unwrap_or_default();
        let message = printable(&format!("{name} FAILED{cause}"));
        Err(ApplicationFailed { message, exit_code: exit.unwrap_or(1).max(1) }.into())
    }
}

/// A pod's log mixes stdout and stderr. This gives the level of a line that the native engine has logged.
fn own_log_level(line: &[u8]) -> Option<&str> {
    let mut words = str::from_utf8(line).ok()?.split_ascii_whitespace();
    words.next().filter(|time| time.ends_with('Z'))?.parse::<Timestamp>().ok()?;
    words.next().filter(|level| ["TRACE", "DEBUG", "INFO", "WARN", "ERROR"].contains(level))
}

/// The application comes first, so that it owns the Secret of its files from the start. Its pod waits for that.
async fn create(cluster: &Cluster, manifest: &Manifest) -> anyhow::Result<Arc<Application>> {
    let kind = ApiResource::erase::<Application>(&());
    let api = Api::<DynamicObject>::namespaced_with(cluster.client.clone(), &cluster.namespace, &kind);
    let params = PostParams { field_manager: Some("firesteel".to_owned()), ..PostParams::default() };
    let created = api.create(&params, &serde_json::from_value(manifest.application.clone())?).await;
    let created = created.map_err(|error| cluster.explain(error))?;
    let app: Application = serde_json::from_value(serde_json::to_value(created)?)?;
    if let Some(mut secret) = manifest.files.clone() {
        secret.owner_references_mut().extend(app.owner_ref(&()));
        if let Err(error) = cluster.api::<Secret>().create(&params, &secret).await {
            let withdrawn = api.delete(app.name(), &DeleteParams::background()).await;
            ensure!(
                withdrawn.is_ok(),
                "cannot upload the files, nor delete {}: {}",
                app.name(),
                cluster.explain(error)
            );
            return Err(cluster.explain(error)).context("cannot upload the files");
        }
    }
    Ok(Arc::new(app))
}
