//! Which specs can run. Every field is applied, refused here by name, or reported as having no effect.

use firesteel_api::{ApplicationType, Dependencies, DeployMode, Engine, Role, SparkApplicationSpec, crd, names};
use firesteel_conf::SparkConf;

use super::SpecError;
use crate::application::Application;

/// Settings that ask `spark-submit` to fetch something.
const DEPENDENCY_KEYS: [&str; 5] =
    ["spark.jars", "spark.jars.packages", "spark.files", "spark.archives", "spark.submit.pyFiles"];

/// Refuses a spec that is wrong in itself or asks for what is not built.
///
/// The definition's rules catch most of the first kind, but not in objects that were stored before it was installed.
pub(super) fn check(app: &Application, spec: &SparkApplicationSpec, conf: &SparkConf) -> Result<(), SpecError> {
    if let Some(reason) = contradiction(app, spec) {
        return Err(SpecError::Invalid(reason));
    }
    let unsupported = if spec.engine() == Engine::Native { beyond_native_engine(spec, conf) } else { Vec::new() };
    if unsupported.is_empty() { Ok(()) } else { Err(SpecError::Unsupported(unsupported)) }
}

fn contradiction(app: &Application, spec: &SparkApplicationSpec) -> Option<String> {
    if let Some(key) = crd::DENIED_CONF_KEYS.iter().find(|&&key| spec.spark_conf.contains_key(key)) {
        return Some(crd::denial(key));
    }
    let is_sql = spec.type_ == ApplicationType::Sql;
    let has_role_selector = !(spec.driver.pod.node_selector.is_empty() && spec.executor.pod.node_selector.is_empty());
    let is_blank = |text: &String| text.trim().is_empty();
    let file = spec.main_application_file.as_ref();
    let reason = if app.name().len() > names::MAX_LABEL_LENGTH {
        "metadata.name must be at most 63 characters"
    } else if is_sql && spec.sql.is_some() == file.is_some() {
        crd::ONE_SQL_SOURCE
    } else if is_sql && spec.engine() != Engine::Native {
        "engine must be Native for type SQL"
    } else if spec.type_ == ApplicationType::Rust && spec.engine() != Engine::Native {
        "engine must be Native for type Rust"
    } else if !is_sql && spec.sql.is_some() {
        "sql needs type SQL"
    } else if spec.sql.as_ref().is_some_and(is_blank) {
        "sql is empty"
    } else if is_sql && file.is_some_and(is_blank) {
        "mainApplicationFile is empty"
    } else if file.is_some_and(|file| file.trim().starts_with('-')) {
        "mainApplicationFile must not begin with '-'"
    } else if spec.engine() == Engine::Native
        && file.into_iter().chain(&spec.deps.py_files).any(|url| has_password(url))
    {
        "the URL of mainApplicationFile or deps.pyFiles must not hold a credential: give it in hadoopConf or env"
    } else if has_role_selector && !spec.node_selector.is_empty() {
        crd::ONE_NODE_SELECTOR
    } else {
        return None;
    };
    Some(reason.to_owned())
}

/// Such a URL would stand in the pod's command for anybody to read.
fn has_password(url: &str) -> bool {
    // A secret key may hold a slash, so the authority's end says nothing.
    let before_host = url.split_once("://").and_then(|(_, rest)| rest.split_once('@'));
    before_host.and_then(|(user, _)| user.split_once(':')).is_some_and(|(name, _)| !name.contains('/'))
}

fn is_set(text: &Option<String>) -> bool {
    text.as_ref().is_some_and(|text| !text.is_empty())
}

fn beyond_native_engine(spec: &SparkApplicationSpec, conf: &SparkConf) -> Vec<String> {
    if !matches!(spec.type_, ApplicationType::Sql | ApplicationType::Python | ApplicationType::Rust) {
        return vec![format!("type {:?} on the native engine, which has no JVM", spec.type_)];
    }
    let is_python = spec.type_ == ApplicationType::Python;
    let py_files = if is_python { spec.deps.py_files.clone() } else { Vec::new() };
    let fields = [
        ("mainClass", is_set(&spec.main_class)),
        ("proxyUser", is_set(&spec.proxy_user)),
        ("pythonVersion", is_set(&spec.python_version) && !(is_python && spec.python_version.as_deref() == Some("3"))),
        ("hadoopConfigMap", is_set(&spec.hadoop_config_map)),
        ("deps", spec.deps != Dependencies { py_files, ..Dependencies::default() }),
        ("driver.kubernetesMaster", is_set(&spec.driver.kubernetes_master)),
        ("driver.serviceAnnotations", !spec.driver.service_annotations.is_empty()),
        ("driver.serviceLabels", !spec.driver.service_labels.is_empty()),
        ("driver.javaOptions", is_set(&spec.driver.pod.java_options)),
        ("executor.javaOptions", is_set(&spec.executor.pod.java_options)),
    ];
    let fields = fields.into_iter().filter(|(_, is_set)| *is_set).map(|(name, _)| name.to_owned());
    let settings = conf.iter().filter(|&(key, value)| match key {
        "spark.submit.pyFiles" if is_python => false,
        key if key.starts_with("spark.driver.resource.") || key.starts_with("spark.executor.resource.") => true,
        key => DEPENDENCY_KEYS.contains(&key) && !value.trim().is_empty(),
    });
    fields.chain(settings.map(|(key, _)| format!("sparkConf {key}"))).collect()
}

/// Warnings for the fields that Kubeflow also accepts to no effect, or that mean nothing to the native engine.
pub(super) fn without_effect(spec: &SparkApplicationSpec) -> Vec<String> {
    let is_idle_gpu = |role: Role| role.of(spec).gpu.as_ref().is_some_and(|gpu| !gpu.is_wanted());
    let has_version = spec.engine() == Engine::Native && is_set(&spec.spark_version);
    let allocation = spec.dynamic_allocation.clone().unwrap_or_default();
    [
        (has_version, "sparkVersion", "the native engine does not run Apache Spark"),
        (spec.failure_retries.is_some(), "failureRetries", "use restartPolicy.onFailureRetries"),
        (spec.retry_interval.is_some(), "retryInterval", "use restartPolicy.onFailureRetryInterval"),
        (spec.mode == Some(DeployMode::Client), "mode client", "the driver always has a pod of its own"),
        (!allocation.enabled && allocation != Default::default(), "dynamicAllocation", "it is not enabled"),
        (is_idle_gpu(Role::Driver), "driver.gpu", "it needs a name and a quantity above 0"),
        (is_idle_gpu(Role::Executor), "executor.gpu", "it needs a name and a quantity above 0"),
    ]
    .into_iter()
    .filter(|(applies, ..)| *applies)
    .map(|(_, field, why)| format!("{field} has no effect: {why}"))
    .collect()
}
