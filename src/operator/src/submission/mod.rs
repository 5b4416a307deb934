//! Builds the objects of one attempt from a spec, as `spark-submit` and Kubeflow's webhook would between them.
//! It makes no API call.
//!
//! `settings` merges the spec's fields with `sparkConf`. `pod`, `env` and `volumes` shape a pod of either role from
//! the result, whatever the engine. Then `native` or `jvm` makes those pods run their engine.

mod account;
mod env;
mod jvm;
mod native;
mod pod;
mod settings;
mod spark_defaults;
mod support;
mod volumes;

use std::collections::BTreeMap;

use firesteel_api::{DriverInfo, Engine, Role, SparkApplicationSpec, labels, names};
use firesteel_conf::{ConfError, keys, properties};
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::{ConfigMap, KeyToPath, Pod, Secret, Volume};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use kube::Resource;

pub use account::{DRIVER_POD_VERBS, OwnAccount, account_instructions, own_account};
pub use settings::DELETE_ON_TERMINATION;
pub use spark_defaults::spark_config_map;

use self::settings::Settings;
use crate::addons::{self, Addons};
use crate::application::Application;
use crate::companions::Companion;

/// Where a native driver finds the files of its attempt's Secret.
pub const CONF_DIR: &str = "/opt/firesteel/conf";
/// The Secret's key for the driver's properties file.
pub const PROPERTIES_FILE: &str = "spark.properties";
/// The Secret's key for the executor pod template.
pub const EXECUTOR_TEMPLATE_FILE: &str = "executor-pod-template.json";
/// The Secret's key for the inline `sql`.
pub const SQL_FILE: &str = "main.sql";
/// The most that a Secret can hold.
const MAX_SECRET_SIZE: usize = 1 << 20;

/// What an application gets when its manifest does not say.
#[derive(Clone, Debug, clap::Args)]
pub struct Defaults {
    /// The image of the native engine.
    #[arg(long, value_name = "IMAGE", default_value = concat!("firesteel:", env!("CARGO_PKG_VERSION")))]
    pub engine_image: String,
    /// The pull policy for that image.
    #[arg(long, value_name = "POLICY", default_value = "IfNotPresent")]
    #[arg(value_parser = ["Always", "IfNotPresent", "Never"])]
    pub engine_image_pull_policy: String,
    /// Secrets with which to pull that image, separated by commas.
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub engine_image_pull_secrets: Vec<String>,
    /// The service account of native drivers whose manifest names none.
    #[arg(long, value_name = "NAME", default_value = "firesteel-spark")]
    pub driver_service_account: String,
    #[command(flatten)]
    pub addons: addons::Options,
}

/// The objects of one attempt, in the order in which they are created.
#[derive(Clone, Debug)]
pub struct Submission {
    /// Everything that may hold a credential: properties, SQL, the executor template and the shared secret.
    pub secret: Secret,
    pub companions: Vec<Companion>,
    pub driver: Pod,
    /// Where the driver's web page will be.
    pub driver_info: DriverInfo,
    /// Whether the driver runs as [`Defaults::driver_service_account`] because the manifest names no account.
    pub uses_default_account: bool,
    /// Fields that were accepted but have no effect.
    pub warnings: Vec<String>,
}

/// Why a spec cannot run.
#[derive(Debug, thiserror::Error)]
pub enum SpecError {
    /// The fields are wrong in themselves.
    #[error("{0}")]
    Invalid(String),
    /// A setting, or the field that stands for it, has a bad value.
    #[error(transparent)]
    Conf(#[from] ConfError),
    /// The fields are Kubeflow's or Spark's, and Firesteel cannot honour them.
    #[error("not supported yet: {}", .0.join(", "))]
    Unsupported(Vec<String>),
}

/// [`build_with`], for an application that has no `sparkConfigMap`.
pub fn build(
    app: &Application,
    submission_id: &str,
    auth_secret: &str,
    defaults: &Defaults,
) -> Result<Submission, SpecError> {
    build_with(app, submission_id, auth_secret, defaults, None)
}

/// Builds the attempt `submission_id`. A native driver and its executors authenticate each other with `auth_secret`.
/// `config_map` is the one that [`spark_config_map`] names, if it could be read.
pub fn build_with(
    app: &Application,
    submission_id: &str,
    auth_secret: &str,
    defaults: &Defaults,
    config_map: Option<&ConfigMap>,
) -> Result<Submission, SpecError> {
    let spec = app.spec.as_deref().map_err(|reason| SpecError::Invalid(reason.clone()))?;
    let spec = &*addons::prepare(app, spec, submission_id, &defaults.addons)?;
    let mut warnings = support::without_effect(spec);
    let settings = Settings::new(spec, spark_defaults::read(app, config_map, &mut warnings)?);
    support::check(app, spec, &settings.conf)?;
    let mut attempt = Attempt {
        app,
        spec,
        id: submission_id,
        settings,
        secret_name: names::run_secret(app.name(), submission_id),
        secret_data: BTreeMap::new(),
        warnings,
    };
    if spec.engine() == Engine::Spark {
        jvm::prepare(&mut attempt)?;
    }
    let driver_name = attempt.identify()?;
    let mut driver = pod::shape(&mut attempt, Role::Driver)?;
    let mut executor = pod::shape(&mut attempt, Role::Executor)?;
    attempt.warn_of_unused_volumes([&driver, &executor]);

    let uses_default_account = spec.engine() == Engine::Native && driver.spec.service_account_name.is_none();
    let mut companions = Vec::new();
    match spec.engine() {
        Engine::Native => native::configure(&mut attempt, &mut driver, &mut executor, auth_secret, defaults)?,
        Engine::Spark => companions.push(jvm::configure(&mut attempt, &mut driver, &mut executor)?),
    }

    driver.metadata.name = Some(driver_name);
    driver.metadata.owner_references = Some(vec![controller_reference(app)]);
    driver.metadata.annotations.get_or_insert_default().insert(labels::SPEC_HASH.to_owned(), app.spec_hash.clone());
    executor.metadata.owner_references = Some(app.owner_ref(&()).into_iter().collect());
    let (mut driver, executor) = (driver.into_pod(), executor.into_pod());
    let Addons { companions: others, driver_info, warnings } =
        addons::complete(app, spec, submission_id, &attempt.settings.conf, &mut driver, &executor, &defaults.addons)?;
    companions.extend(others);
    attempt.warnings.extend(warnings);

    let template = serde_json::to_string(&executor).map_err(|error| SpecError::Invalid(error.to_string()))?;
    attempt.secret_data.insert(EXECUTOR_TEMPLATE_FILE.to_owned(), template);
    attempt.secret_data.insert(PROPERTIES_FILE.to_owned(), properties::write(&attempt.settings.conf));
    let secret = attempt.secret()?;
    Ok(Submission { secret, companions, driver, driver_info, uses_default_account, warnings: attempt.warnings })
}

/// An attempt while it is being built.
struct Attempt<'a> {
    app: &'a Application,
    spec: &'a SparkApplicationSpec,
    id: &'a str,
    settings: Settings,
    secret_name: String,
    secret_data: BTreeMap<String, String>,
    warnings: Vec<String>,
}

impl Attempt<'_> {
    /// Sets the properties by which the driver knows itself and its pods, and returns its pod's name.
    fn identify(&mut self) -> Result<String, SpecError> {
        let (name, conf) = (self.app.name(), &mut self.settings.conf);
        for key in [keys::APP_ID.key(), keys::DEPLOY_MODE.key()].into_iter().filter(|key| conf.contains(key)) {
            self.warnings.push(format!("sparkConf {key} has no effect: the operator sets it"));
        }
        conf.remove(keys::DEPLOY_MODE.key());
        conf.set(keys::APP_ID.key(), names::application_id(self.id))
            .set_if_missing(keys::APP_NAME.key(), name)
            .set_if_missing(settings::NAMESPACE.key(), self.app.namespace())
            .set_if_missing(settings::DRIVER_POD_NAME.key(), names::driver_pod(name))
            .set_if_missing(settings::EXECUTOR_PREFIX.key(), names::executor_prefix(name, self.id));

        // The driver reads these, and a bad value is better found before it has a pod.
        if !self.settings.get(&settings::DYNAMIC_ALLOCATION)? {
            self.settings.conf.set_if_missing(keys::EXECUTOR_INSTANCES.key(), 1);
            self.settings.get(&keys::EXECUTOR_INSTANCES)?;
        }
        self.settings.get(&settings::EXECUTOR_PREFIX)?;
        self.settings.get(&DELETE_ON_TERMINATION)?;
        let namespace = self.settings.get(&settings::NAMESPACE)?;
        if namespace != self.app.namespace() {
            let rule = format!("must be the application's own namespace, {}", self.app.namespace());
            return Err(ConfError::invalid(settings::NAMESPACE.key(), &namespace, rule).into());
        }
        Ok(self.settings.get(&settings::DRIVER_POD_NAME)?)
    }

    fn warn_of_unused_volumes(&mut self, pods: [&pod::Draft; 2]) {
        let unused = self.spec.volumes.iter().filter(|volume| !pods.iter().any(|pod| pod.has_volume(&volume.name)));
        self.warnings.extend(unused.map(|volume| format!("volume {} has no effect: nothing mounts it", volume.name)));
    }

    /// A volume that holds these files of the attempt's Secret.
    fn files_volume(&self, name: &str, files: &[&str]) -> Volume {
        let mut volume = volumes::secret_volume(name, &self.secret_name);
        let files =
            files.iter().map(|&file| KeyToPath { key: file.to_owned(), path: file.to_owned(), ..Default::default() });
        volume.secret.get_or_insert_default().items = Some(files.collect());
        volume
    }

    /// Tells the driver that the executor template is mounted in `folder`.
    fn use_template_in(&mut self, folder: &str) {
        let key = settings::role_key(Role::Executor, "podTemplateFile");
        self.settings.conf.set(key, format!("{folder}/{EXECUTOR_TEMPLATE_FILE}"));
    }

    fn secret(&mut self) -> Result<Secret, SpecError> {
        let size: usize = self.secret_data.values().map(String::len).sum();
        if size > MAX_SECRET_SIZE {
            return Err(SpecError::Invalid(format!(
                "sql, sparkConf and the executor's fields come to {size} bytes, and the limit is {MAX_SECRET_SIZE}; \
                 put a long script on a volume and name it in mainApplicationFile"
            )));
        }
        let mut metadata = child_metadata(self.app, &self.secret_name);
        metadata.labels.get_or_insert_default().insert(labels::SUBMISSION_ID.to_owned(), self.id.to_owned());
        let data = std::mem::take(&mut self.secret_data).into_iter().map(|(key, text)| (key, ByteString(text.into())));
        // Immutable, so that no kubelet keeps a watch on it.
        Ok(Secret { metadata, data: Some(data.collect()), immutable: Some(true), ..Secret::default() })
    }
}

fn controller_reference(app: &Application) -> OwnerReference {
    OwnerReference { block_owner_deletion: Some(true), ..app.controller_owner_ref(&()).unwrap_or_default() }
}

/// The metadata of an object, other than a pod, that is deleted with `app`.
pub(crate) fn child_metadata(app: &Application, name: &str) -> ObjectMeta {
    let labels = [(labels::APP_NAME, app.name()), (labels::CREATED_BY_OPERATOR, "true")];
    ObjectMeta {
        name: Some(name.to_owned()),
        namespace: app.metadata.namespace.clone(),
        labels: Some(labels.map(|(key, value)| (key.to_owned(), value.to_owned())).into()),
        owner_references: Some(vec![controller_reference(app)]),
        ..ObjectMeta::default()
    }
}
