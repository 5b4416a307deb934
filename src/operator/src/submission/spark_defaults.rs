//! The settings that lie beneath a manifest's: the `spark-defaults.conf` of `sparkConfigMap`, and then the operator's.

use std::collections::BTreeMap;

use firesteel_api::crd;
use firesteel_conf::{SparkConf, properties};
use k8s_openapi::api::core::v1::ConfigMap;

use super::SpecError;
use crate::application::Application;
use firesteel_api::pods::settings::NAMESPACE;

const FILE: &str = "spark-defaults.conf";

/// The name of the ConfigMap that [`super::build_with`] wants for `app`.
pub fn spark_config_map(app: &Application) -> Option<&str> {
    app.spec.as_ref().ok()?.spark_config_map.as_deref().map(str::trim).filter(|name| !name.is_empty())
}

/// Kubeflow ignores the file, so one that sets what a manifest may not gives only a warning.
pub(super) fn read(
    app: &Application,
    config_map: Option<&ConfigMap>,
    warnings: &mut Vec<String>,
) -> Result<SparkConf, SpecError> {
    let Some(name) = spark_config_map(app) else { return Ok(SparkConf::new()) };
    let Some(config_map) = config_map else {
        warnings.push(format!("{FILE} in sparkConfigMap {name} has no effect: the ConfigMap could not be read"));
        return Ok(SparkConf::new());
    };
    let text = config_map.data.as_ref().and_then(|files| files.get(FILE)).map_or("", String::as_str);
    let origin = format!("{FILE} of sparkConfigMap {name}");
    let mut conf = properties::parse(text, &origin)?;
    let reserved = [NAMESPACE.key(), "spark.driver.host", "spark.driver.bindAddress"];
    for key in crd::DENIED_CONF_KEYS.into_iter().chain(reserved) {
        if conf.remove(key).is_some() {
            warnings.push(format!("{key} in {origin} has no effect: the operator sets it"));
        }
    }
    Ok(conf)
}

/// An application that logs elsewhere or nowhere gets none of `settings`, which may mount a claim that it lacks.
pub(super) fn add_event_log(conf: &mut SparkConf, settings: &BTreeMap<String, String>) {
    let is_off = conf.get_raw("spark.eventLog.enabled").is_some_and(|text| text.trim().eq_ignore_ascii_case("false"));
    if !is_off && !conf.contains("spark.eventLog.dir") {
        for (key, value) in settings {
            conf.set_if_missing(key, value);
        }
    }
}
