//! What all of an application's executor pods have in common.

use std::fs::File;
use std::io::Read;

use firesteel_api::pods::settings::{self, Settings, role_key};
use firesteel_api::pods::{Attempt, draft, native};
use firesteel_api::{Role, SparkApplicationSpec, labels, names};
use firesteel_conf::SparkConf;
use firesteel_core::{DriverHandle, executor_env};
use k8s_openapi::api::core::v1::{Pod, PodTemplateSpec, Secret};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::ResourceExt;
use serde_json::json;

use crate::conf::{CONTEXT, IMAGE, POD_TEMPLATE_FILE};
use crate::error::Error;

/// The API server takes no larger request.
const MAX_TEMPLATE_BYTES: u64 = 3 << 20;

/// The settings that begin so shape a driver's pod, which a driver that runs already cannot do.
const DRIVER_POD_KEYS: [&str; 2] = ["spark.kubernetes.driver.", "spark.kubernetes.driverEnv."];

/// A pod with a container called [`names::EXECUTOR_CONTAINER`].
pub(crate) struct Template {
    pub(crate) pod: Pod,
    /// One that the pod refers to, and that has yet to be created.
    pub(crate) secret: Option<Secret>,
}

impl Template {
    /// The operator's template is complete. Any other driver builds its own, as the operator would have.
    pub(crate) fn new(conf: &SparkConf, driver: &DriverHandle, prefix: &str) -> Result<Self, Error> {
        let read = |path: String| read(&path).map_err(|reason| Error::Template { path, reason });
        match conf.get_optional(&POD_TEMPLATE_FILE)?.map(read).transpose()? {
            Some(pod) if is_complete(&pod) => Ok(Self { pod, secret: None }),
            base => Self::from_settings(conf, base, driver, prefix),
        }
    }

    fn from_settings(conf: &SparkConf, base: Option<Pod>, driver: &DriverHandle, prefix: &str) -> Result<Self, Error> {
        let mut spec: SparkApplicationSpec =
            serde_json::from_value(json!({ "type": "Rust" })).expect("the type is the only required field");
        let mut settings = Settings::new(&spec, conf.clone());
        spec.image = settings.text(IMAGE.key());
        let fields = &mut spec.executor.pod;
        fields.template = base.map(|pod| Box::new(PodTemplateSpec { metadata: Some(pod.metadata), spec: pod.spec }));
        fields.image = settings.text(&role_key(Role::Executor, "container.image"));
        let account_of = |role| format!("spark.kubernetes.authenticate.{role}.serviceAccountName");
        let [own_account, shared_account] = [Role::Executor, Role::Driver].map(|role| settings.text(&account_of(role)));
        let needs_token = own_account.is_some();
        fields.service_account = own_account.or(shared_account);

        let secret_name = names::run_secret(prefix, &uuid::Uuid::new_v4().to_string());
        let mut attempt = Attempt::new(&spec, settings, driver.application_id().to_owned(), secret_name);
        let mut pod = draft::shape(&mut attempt, Role::Executor)?;
        pod.spec.automount_service_account_token.get_or_insert(needs_token);
        // Whoever brings a Secret needs no right to create one.
        let has_secret = pod.main.env.iter().flatten().any(|variable| variable.name == executor_env::AUTH_SECRET);
        native::complete(&mut attempt, &mut pod, Some(driver.secret()).filter(|_| !has_secret))?;
        check_settings(&mut attempt)?;

        let selector = [(labels::SPARK_APP_SELECTOR.to_owned(), attempt.application_id.clone())];
        let metadata = ObjectMeta { labels: Some(selector.into()), ..ObjectMeta::default() };
        let secret = (!attempt.secret_data.is_empty()).then(|| attempt.secret(metadata)).transpose()?;
        Ok(Self { pod: pod.into_pod(), secret })
    }
}

fn is_complete(pod: &Pod) -> bool {
    let mut containers = pod.spec.iter().flat_map(|spec| &spec.containers);
    pod.labels().contains_key(labels::BUILT_BY) && containers.any(|it| it.name == names::EXECUTOR_CONTAINER)
}

/// Refuses the `spark.kubernetes.*` settings that mean nothing here, and warns of those that mean nothing in Spark too.
fn check_settings(attempt: &mut Attempt) -> Result<(), Error> {
    let Attempt { settings, warnings, .. } = attempt;
    let driver_pod = settings::DRIVER_POD_NAME.key();
    let (namespace, prefix) = (settings::NAMESPACE.key(), settings::EXECUTOR_PREFIX.key());
    let deletion = settings::DELETE_ON_TERMINATION.key();
    for key in [CONTEXT.key(), POD_TEMPLATE_FILE.key(), driver_pod, namespace, prefix, deletion] {
        settings.mark_read(key);
    }
    for prefix in DRIVER_POD_KEYS {
        let keys = settings.with_prefix(prefix).into_iter().map(|(rest, _)| format!("{prefix}{rest}"));
        let ignored = keys.filter(|key| key != driver_pod);
        warnings.extend(ignored.map(|key| format!("{key} has no effect: the driver is running already")));
    }
    warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    Ok(settings.refuse_unread()?)
}

fn read(path: &str) -> Result<Pod, String> {
    let mut text = String::new();
    File::open(path)
        .and_then(|file| file.take(MAX_TEMPLATE_BYTES + 1).read_to_string(&mut text))
        .map_err(|error| error.to_string())?;
    if text.len() as u64 > MAX_TEMPLATE_BYTES {
        return Err(format!("it is larger than {} MiB", MAX_TEMPLATE_BYTES >> 20));
    }
    yaml_serde::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| error.to_string())
}
