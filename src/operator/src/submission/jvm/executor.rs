//! Makes the executor template survive Spark's driver, which writes its own values on top of it.
//!
//! The template is complete. So a setting that the driver would apply twice, or less exactly, is taken out of the
//! properties, and a part of the template that the driver overwrites is put into them.

use firesteel_api::{Role, labels, resources};
use firesteel_conf::{ConfigEntry, SparkConf};
use k8s_openapi::api::core::v1::EnvVar;

use super::service::{DRIVER_HOST, DRIVER_PORT};
use super::{CONF_DIR, SPARK_USER};
use crate::submission::{Attempt, SpecError};
use firesteel_api::pods::draft::{Draft, non_empty};
use firesteel_api::pods::env::{field_env, literal_env};
use firesteel_api::pods::settings::{PULL_POLICY, PULL_SECRETS, env_prefix, role_key};

const ROLE: Role = Role::Executor;
static DECOMMISSION: ConfigEntry<bool> = ConfigEntry::boolean("spark.decommission.enabled").default("false");

const LOCAL_DIRS: &str = "SPARK_LOCAL_DIRS";
/// The variables that the driver sets after those of `spark.executorEnv.*`, so that nothing can replace them.
const FINAL_VARIABLES: [&str; 3] = ["SPARK_EXECUTOR_POD_IP", "SPARK_EXECUTOR_POD_NAME", LOCAL_DIRS];
/// The labels that the driver sets, and refuses to find among its settings.
const DRIVERS_LABELS: [&str; 4] =
    [labels::SPARK_ROLE, labels::SPARK_APP_SELECTOR, labels::SPARK_APP_NAME, labels::SPARK_VERSION];

pub(super) fn configure(attempt: &mut Attempt, pod: &mut Draft) -> Result<(), SpecError> {
    drop_applied_settings(attempt, pod);
    keep_env(attempt, pod)?;
    keep_memory_limit(attempt, pod)?;

    let conf = &mut attempt.settings.conf;
    conf.set(role_key(ROLE, "podTemplateContainerName"), ROLE.container());
    conf.extend(pod.main.image_pull_policy.clone().map(|policy| (PULL_POLICY, policy)));
    if let Some(seconds) = pod.spec.termination_grace_period_seconds {
        let key = role_key(ROLE, "terminationGracePeriodSeconds");
        if ROLE.of(attempt.spec).termination_grace_period_seconds.is_some() || !conf.contains(&key) {
            conf.set(key, format!("{seconds}s"));
        }
    }
    if pod.main.lifecycle.is_some() && conf.get(&DECOMMISSION)? {
        let key = DECOMMISSION.key();
        attempt.warnings.push(format!("executor.lifecycle has no effect: with {key}, Spark sets its own hook"));
    }
    Ok(())
}

fn drop_applied_settings(attempt: &mut Attempt, pod: &mut Draft) {
    let pull_secrets = attempt.settings.text(PULL_SECRETS).unwrap_or_default();
    if let Some(secrets) = &mut pod.spec.image_pull_secrets {
        secrets.retain(|secret| pull_secrets.split(',').all(|name| name.trim() != secret.name));
    }
    let conf = &mut attempt.settings.conf;
    retain(conf, &role_key(ROLE, "secrets."), |_, _| false);
    retain(conf, &role_key(ROLE, "secretKeyRef."), |_, _| false);
    retain(conf, &role_key(ROLE, "label."), |key, _| !DRIVERS_LABELS.contains(&key));
    retain(conf, &role_key(ROLE, "annotation."), |_, value| is_trimmed(value) || value.contains("{{EXECUTOR_ID}}"));
    // PySpark also gives these to its workers, unexpanded. They stay wherever that agrees with the template.
    let env = pod.main.env.as_deref().unwrap_or_default();
    retain(conf, env_prefix(ROLE), |name, value| {
        let last = env.iter().rfind(|variable| variable.name == name).and_then(|variable| variable.value.as_deref());
        last == Some(value) && is_trimmed(value) && !value.contains("$(")
    });
}

/// Removes the settings under `prefix` that `keep` turns down. It is given the rest of the key, and the value.
fn retain(conf: &mut SparkConf, prefix: &str, keep: impl Fn(&str, &str) -> bool) {
    let dropped = conf.with_prefix(prefix).filter(|(key, value)| !keep(key, value));
    for key in dropped.map(|(key, _)| format!("{prefix}{key}")).collect::<Vec<_>>() {
        conf.remove(&key);
    }
}

/// Spark trims the values of its properties.
fn is_trimmed(value: &str) -> bool {
    value.trim_matches(|c| c <= ' ') == value
}

/// The driver's variables follow the template's. So the template could neither refer to them nor replace them.
fn keep_env(attempt: &mut Attempt, pod: &mut Draft) -> Result<(), SpecError> {
    let drivers = drivers_variables(attempt)?;
    let env = pod.main.env.as_deref().unwrap_or_default();
    let last = |name: &str| env.iter().rfind(|variable| variable.name == name);
    for variable in drivers.iter().map(|own| own.name.as_str()).chain([LOCAL_DIRS]).filter_map(last) {
        let name = variable.name.as_str();
        let reason = match &variable.value {
            _ if FINAL_VARIABLES.contains(&name) => "Spark sets it last",
            None => "only a literal value can replace Spark's",
            Some(value) => {
                attempt.settings.conf.set(format!("{}{name}", env_prefix(ROLE)), value);
                continue;
            }
        };
        attempt.warnings.push(format!("the executors' variable {name} has no effect: {reason}"));
    }
    let is_mentioned = |own: &EnvVar| {
        let reference = format!("$({})", own.name);
        env.iter().filter_map(|variable| variable.value.as_ref()).any(|value| value.contains(&reference))
    };
    let mentioned: Vec<EnvVar> = drivers.into_iter().filter(is_mentioned).collect();
    pod.prepend_env(mentioned);
    Ok(())
}

/// The variables that the driver gives an executor, in a form that a template can hold.
fn drivers_variables(attempt: &Attempt) -> Result<[EnvVar; 10], SpecError> {
    let (conf, keys) = (&attempt.settings.conf, resources::keys_of(ROLE));
    let (host, port) = (conf.get_raw(DRIVER_HOST).unwrap_or_default(), conf.get(&DRIVER_PORT)?);
    let label = |name: &str, label: &str| field_env(name, &format!("metadata.labels['{label}']"));
    Ok([
        literal_env("SPARK_USER", non_empty(&attempt.spec.proxy_user).as_deref().unwrap_or(SPARK_USER)),
        literal_env("SPARK_DRIVER_URL", format!("spark://CoarseGrainedScheduler@{host}:{port}")),
        literal_env("SPARK_EXECUTOR_CORES", conf.get(keys.cores)?.to_string()),
        literal_env("SPARK_EXECUTOR_MEMORY", format!("{}m", conf.get(keys.memory)? >> 20)),
        literal_env("SPARK_APPLICATION_ID", &attempt.application_id),
        literal_env("SPARK_CONF_DIR", CONF_DIR),
        label("SPARK_EXECUTOR_ID", labels::SPARK_EXECUTOR_ID),
        label("SPARK_RESOURCE_PROFILE_ID", "spark-exec-resourceprofile-id"),
        field_env("SPARK_EXECUTOR_POD_IP", "status.podIP"),
        field_env("SPARK_EXECUTOR_POD_NAME", "metadata.name"),
    ])
}

/// The driver sets an executor's request and limit to one figure, so only more overhead can raise the limit.
fn keep_memory_limit(attempt: &mut Attempt, pod: &mut Draft) -> Result<(), SpecError> {
    let conf = &mut attempt.settings.conf;
    let request = resources::pod_memory_mib(conf, ROLE, resources::DEFAULT_OVERHEAD_FACTOR)?;
    if pod.memory_limit_mib > request {
        let overhead = resources::overhead_mib(conf, ROLE, resources::DEFAULT_OVERHEAD_FACTOR)?;
        let limit = pod.memory_limit_mib;
        conf.set(resources::keys_of(ROLE).overhead.key(), format!("{}m", overhead + limit - request));
        pod.set_memory(limit, limit);
        attempt.warnings.push(format!(
            "executor.memoryLimit also raises the request from {request}Mi to {limit}Mi: Spark keeps the two equal"
        ));
    }
    Ok(())
}
