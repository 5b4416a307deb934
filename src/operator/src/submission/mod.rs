//! Builds the objects of one attempt from a spec, as `spark-submit` and Kubeflow's webhook would between them.
//! It makes no API call.
//!
//! [`firesteel_api::pods`] shapes a pod of each role. Then `native` or `jvm` makes those pods run their engine.

mod account;
mod jvm;
mod native;
mod spark_defaults;
mod support;

use std::collections::BTreeMap;

pub use firesteel_api::pods::SpecError;
pub use firesteel_api::pods::settings::DELETE_ON_TERMINATION;
use firesteel_api::pods::settings::{self, Settings};
use firesteel_api::pods::{Attempt, draft};
use firesteel_api::{DriverInfo, Engine, Role, labels, names, spelling};
use firesteel_conf::{ConfError, keys, properties};
use k8s_openapi::api::core::v1::{ConfigMap, Pod, Secret};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use kube::{Resource, ResourceExt};
use uuid::Uuid;

pub use account::{DRIVER_POD_VERBS, OwnAccount, account_instructions, own_account};
pub use native::Program;
pub use spark_defaults::spark_config_map;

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

/// What an application gets when its manifest does not say.
#[derive(Clone, Debug, clap::Args)]
pub struct Defaults {
    /// The image of the native engine.
    #[arg(long, value_name = "IMAGE", default_value = concat!("firesteel:", env!("CARGO_PKG_VERSION")))]
    pub engine_image: String,
    /// The image of the native engine with Python, for scripts and Connect servers.
    #[arg(long, value_name = "IMAGE", default_value = concat!("firesteel-python:", env!("CARGO_PKG_VERSION")))]
    pub python_image: String,
    /// The pull policy for those images.
    #[arg(long, value_name = "POLICY", default_value = "IfNotPresent")]
    #[arg(value_parser = ["Always", "IfNotPresent", "Never"])]
    pub engine_image_pull_policy: String,
    /// Secrets with which to pull those images, separated by commas.
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub engine_image_pull_secrets: Vec<String>,
    /// The service account of native drivers whose manifest names none.
    #[arg(long, value_name = "NAME", default_value = "firesteel-spark")]
    pub driver_service_account: String,
    /// Spark settings for each application that neither sets spark.eventLog.dir nor turns its event log off.
    #[arg(long, value_name = "JSON", default_value = "{}")]
    #[arg(value_parser = addons::from_json::<BTreeMap<String, String>>)]
    pub event_log_conf: BTreeMap<String, String>,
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
    build_program(app, Program::Application, submission_id, auth_secret, defaults, config_map)
}

/// [`build_with`], where a native driver runs `program`.
pub fn build_program(
    app: &Application,
    program: Program,
    submission_id: &str,
    auth_secret: &str,
    defaults: &Defaults,
    config_map: Option<&ConfigMap>,
) -> Result<Submission, SpecError> {
    let spec = app.spec.as_deref().map_err(|reason| SpecError::Invalid(reason.clone()))?;
    let spec = &*addons::prepare(app, spec, submission_id, &defaults.addons)?;
    let mut warnings = support::without_effect(spec);
    let mut settings = Settings::new(spec, spark_defaults::read(app, config_map, &mut warnings)?);
    spark_defaults::add_event_log(&mut settings.conf, &defaults.event_log_conf);
    support::check(app, spec, &settings.conf)?;
    warnings.extend(spelling::misspelt_settings(settings.conf.iter().map(|(key, _)| key)));
    let secret_name = names::run_secret(app.name(), submission_id);
    let mut attempt = Attempt::new(spec, settings, names::application_id(submission_id), secret_name);
    attempt.warnings = warnings;
    attempt.inherited_labels = app.labels().clone();
    attempt.inherited_labels.retain(|key, _| !key.starts_with(labels::KUEUE_PREFIX));
    attempt.reserved_labels = vec![
        (labels::APP_NAME, app.name().to_owned()),
        (labels::LAUNCHED_BY_OPERATOR, "true".to_owned()),
        (labels::BUILT_BY, "firesteel".to_owned()),
        (labels::SUBMISSION_ID, submission_id.to_owned()),
    ];
    match spec.engine() {
        Engine::Native => native::prepare(&mut attempt),
        Engine::Spark => jvm::prepare(&mut attempt)?,
    }
    let driver_name = identify(&mut attempt, app, submission_id)?;
    let mut driver = draft::shape(&mut attempt, Role::Driver)?;
    let mut executor = draft::shape(&mut attempt, Role::Executor)?;
    warn_of_unused_volumes(&mut attempt, [&driver, &executor]);

    let uses_default_account = spec.engine() == Engine::Native && driver.spec.service_account_name.is_none();
    let mut companions = Vec::new();
    match spec.engine() {
        Engine::Native => {
            native::configure(&mut attempt, program, [&mut driver, &mut executor], auth_secret, defaults)?
        }
        Engine::Spark => companions.push(jvm::configure(&mut attempt, app, submission_id, &mut driver, &mut executor)?),
    }

    for pod in [&mut driver, &mut executor] {
        pod.metadata.namespace = app.metadata.namespace.clone();
        let is_plain = pod.role.of(spec).template.is_none();
        draft::append(&mut pod.metadata.labels, is_plain.then(|| (labels::MUTATED_BY_OPERATOR.into(), "true".into())));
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
    let mut metadata = child_metadata(app, &attempt.secret_name);
    metadata.labels.get_or_insert_default().insert(labels::SUBMISSION_ID.to_owned(), submission_id.to_owned());
    let secret = attempt.secret(metadata)?;
    Ok(Submission { secret, companions, driver, driver_info, uses_default_account, warnings: attempt.warnings })
}

/// Sets the properties by which the driver knows itself and its pods, and returns its pod's name.
fn identify(attempt: &mut Attempt, app: &Application, submission_id: &str) -> Result<String, SpecError> {
    let Attempt { settings, warnings, application_id, .. } = attempt;
    let (name, conf) = (app.name(), &mut settings.conf);
    for key in [keys::APP_ID.key(), keys::DEPLOY_MODE.key()].into_iter().filter(|key| conf.contains(key)) {
        warnings.push(format!("sparkConf {key} has no effect: the operator sets it"));
    }
    conf.remove(keys::DEPLOY_MODE.key());
    conf.set(keys::APP_ID.key(), application_id)
        .set_if_missing(keys::APP_NAME.key(), name)
        .set_if_missing(settings::NAMESPACE.key(), app.namespace())
        .set_if_missing(settings::DRIVER_POD_NAME.key(), names::driver_pod(name))
        .set_if_missing(settings::EXECUTOR_PREFIX.key(), names::executor_prefix(name, submission_id));

    // The driver reads these, and a bad value is better found before it has a pod.
    if !settings.get(&settings::DYNAMIC_ALLOCATION)? {
        settings.conf.set_if_missing(keys::EXECUTOR_INSTANCES.key(), 1);
        settings.get(&keys::EXECUTOR_INSTANCES)?;
    }
    settings.get(&settings::EXECUTOR_PREFIX)?;
    settings.get(&DELETE_ON_TERMINATION)?;
    let namespace = settings.get(&settings::NAMESPACE)?;
    if namespace != app.namespace() {
        let rule = format!("must be the application's own namespace, {}", app.namespace());
        return Err(ConfError::invalid(settings::NAMESPACE.key(), &namespace, rule).into());
    }
    Ok(settings.get(&settings::DRIVER_POD_NAME)?)
}

fn warn_of_unused_volumes(attempt: &mut Attempt, pods: [&draft::Draft; 2]) {
    let unused = attempt.spec.volumes.iter().filter(|volume| !pods.iter().any(|pod| pod.has_volume(&volume.name)));
    attempt.warnings.extend(unused.map(|volume| format!("volume {} has no effect: nothing mounts it", volume.name)));
}

/// Tells the driver that the executor template is mounted in `folder`.
fn use_template_in(attempt: &mut Attempt, folder: &str) {
    let key = settings::role_key(Role::Executor, "podTemplateFile");
    attempt.settings.conf.set(key, format!("{folder}/{EXECUTOR_TEMPLATE_FILE}"));
}

/// A new secret, of 244 random bits.
pub(crate) fn random_secret() -> String {
    format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())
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
