//! `monitoring`. On Apache Spark: its metrics settings, and the Prometheus JMX exporter as an agent in each exposed
//! JVM. A native driver serves its own metrics and its executors', and is only marked for Prometheus to find.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use firesteel_api::{Monitoring, NamePath, Port, Prometheus, Role, RoleSpec, SparkApplicationSpec};
use firesteel_conf::ConfigEntry;
use k8s_openapi::api::core::v1::{ContainerPort, Pod};
use kube::ResourceExt;
use serde_json::json;

use super::{Kind, Plan, entries, given};
use crate::application::Application;
use crate::submission::SpecError;

const MOUNT_PATH: &str = "/etc/metrics/conf";
const PROPERTIES_FILE: &str = "metrics.properties";
const EXPORTER_FILE: &str = "prometheus.yaml";
const DEFAULT_PORT: i32 = 8090;
static NATIVE_PORT: ConfigEntry<u16> = ConfigEntry::<u16>::parsed("spark.ui.port")
    .default("4040")
    .check(|&port| port != 0, "must be fixed for monitoring");

/// The exporter reads from JMX, where Spark puts nothing unless it is told to.
const DEFAULT_PROPERTIES: &str = "*.sink.jmx.class=org.apache.spark.metrics.sink.JmxSink\n\
    *.source.jvm.class=org.apache.spark.metrics.source.JvmSource\n";

fn config_map_name(app: &Application) -> String {
    format!("{}-prom-conf", app.name())
}

/// The files that the operator has to supply, because the manifest names none in the image.
fn files(monitoring: &Monitoring) -> BTreeMap<&'static str, &str> {
    let mut files = BTreeMap::new();
    let exporter = monitoring.prometheus.as_ref();
    if given(&monitoring.metrics_properties_file).is_none() {
        let text = monitoring.metrics_properties.as_deref().or(exporter.map(|_| DEFAULT_PROPERTIES));
        files.extend(text.map(|text| (PROPERTIES_FILE, text)));
    }
    if let Some(exporter) = exporter.filter(|exporter| given(&exporter.config_file).is_none()) {
        files.insert(EXPORTER_FILE, exporter.configuration.as_deref().unwrap_or_else(|| &DEFAULT_EXPORTER_FILE));
    }
    files
}

pub(super) fn prepare(app: &Application, spec: &mut Cow<SparkApplicationSpec>) -> Result<(), SpecError> {
    let Some(monitoring) = spec.monitoring.clone() else { return Ok(()) };
    if monitoring.prometheus.as_ref().is_some_and(|exporter| exporter.jmx_exporter_jar.trim().is_empty()) {
        return Err(SpecError::Invalid("monitoring.prometheus.jmxExporterJar must be set on Apache Spark".to_owned()));
    }
    let SparkApplicationSpec { spark_conf, driver, executor, .. } = spec.to_mut();
    let files = files(&monitoring);
    let supplied = files.contains_key(PROPERTIES_FILE).then(|| format!("{MOUNT_PATH}/{PROPERTIES_FILE}"));
    if let Some(path) = supplied.or(given(&monitoring.metrics_properties_file).map(str::to_owned)) {
        spark_conf.insert("spark.metrics.conf".to_owned(), path);
    }
    if monitoring.prometheus.is_some() {
        spark_conf.insert("spark.metrics.namespace".to_owned(), format!("{}.{}", app.namespace(), app.name()));
    }
    for (role, fields, is_exposed) in [
        (Role::Driver, &mut driver.pod, monitoring.expose_driver_metrics),
        (Role::Executor, &mut executor.pod, monitoring.expose_executor_metrics),
    ] {
        // Both roles read spark.metrics.conf, exposed or not.
        if !files.is_empty() {
            fields.config_maps.push(NamePath { name: config_map_name(app), path: MOUNT_PATH.to_owned() });
        }
        if let Some(exporter) = monitoring.prometheus.as_ref().filter(|_| is_exposed) {
            add_exporter(fields, exporter, spark_conf.get(&format!("spark.{role}.extraJavaOptions")));
        }
    }
    Ok(())
}

fn add_exporter(fields: &mut RoleSpec, exporter: &Prometheus, options_in_conf: Option<&String>) {
    let port = exporter.port.unwrap_or(DEFAULT_PORT);
    let file = given(&exporter.config_file).map_or_else(|| format!("{MOUNT_PATH}/{EXPORTER_FILE}"), str::to_owned);
    let mut agent = format!("-javaagent:{}={port}:{file}", exporter.jmx_exporter_jar.trim());
    if agent.contains([' ', '\'', '"', '\\']) {
        agent = format!("\"{}\"", agent.replace('\\', r"\\").replace('"', "\\\""));
    }
    // The field replaces the setting, whose options must not be lost to the agent.
    let options = given(&fields.java_options).or(options_in_conf.map(String::as_str));
    fields.java_options = Some(options.map_or_else(|| agent.clone(), |options| format!("{options} {agent}")));
    fields.annotations.extend(scrape_annotations(port, "/metrics"));
    if !fields.ports.iter().any(|declared| declared.container_port == port) {
        let name = given(&exporter.port_name).unwrap_or("jmx-exporter").to_owned();
        fields.ports.push(Port { name, protocol: Some("TCP".to_owned()), container_port: port });
    }
}

fn scrape_annotations(port: i32, path: &str) -> [(String, String); 3] {
    entries([("prometheus.io/scrape", "true"), ("prometheus.io/port", &port.to_string()), ("prometheus.io/path", path)])
}

pub(super) fn prepare_native(spec: &mut Cow<SparkApplicationSpec>) {
    if let Some(port) = spec.monitoring.as_ref().and_then(|monitoring| monitoring.prometheus.as_ref()?.port) {
        spec.to_mut().spark_conf.insert(NATIVE_PORT.key().to_owned(), port.to_string());
    }
}

pub(super) fn complete_native(plan: &mut Plan, driver: &mut Pod) -> Result<(), SpecError> {
    let Some(monitoring) = &plan.spec.monitoring else { return Ok(()) };
    let exporter = monitoring.prometheus.clone().unwrap_or_default();
    for (field, text) in [
        ("metricsProperties", &monitoring.metrics_properties),
        ("metricsPropertiesFile", &monitoring.metrics_properties_file),
        ("prometheus.jmxExporterJar", &Some(exporter.jmx_exporter_jar)),
        ("prometheus.configFile", &exporter.config_file),
        ("prometheus.configuration", &exporter.configuration),
    ] {
        if given(text).is_some() {
            plan.ignore(&format!("monitoring.{field}"), "the native driver serves Prometheus itself");
        }
    }
    let path = match (monitoring.expose_driver_metrics, monitoring.expose_executor_metrics) {
        (true, true) => "/metrics",
        (true, false) => "/metrics/prometheus",
        (false, true) => "/metrics/executors/prometheus",
        (false, false) => return Ok(()),
    };
    let port = plan.conf.get(&NATIVE_PORT)?.into();
    driver.annotations_mut().extend(scrape_annotations(port, path));
    let main = driver.spec.as_mut().and_then(|spec| spec.containers.first_mut()).expect("Spark's container is first");
    let ports = main.ports.get_or_insert_default();
    if !ports.iter().any(|declared| declared.container_port == port) {
        let name = Some(given(&exporter.port_name).unwrap_or("metrics").to_owned());
        ports.push(ContainerPort { name, container_port: port, ..ContainerPort::default() });
    }
    Ok(())
}

pub(super) fn complete(plan: &mut Plan) {
    let Some(monitoring) = &plan.spec.monitoring else { return };
    let files = files(monitoring);
    if !files.is_empty() {
        plan.add(Kind::ConfigMap, &config_map_name(plan.app), json!({ "data": files }));
    }
    if monitoring.prometheus.is_none() && (monitoring.expose_driver_metrics || monitoring.expose_executor_metrics) {
        plan.ignore("exposing metrics in monitoring", "it needs monitoring.prometheus");
    }
}

/// Gives Spark's beans the series names and labels that dashboards made for Kubeflow's operator query.
/// A bean is named `<namespace>.<application>.<driver or executor id>.<source>.<metric>`.
static DEFAULT_EXPORTER_FILE: LazyLock<String> = LazyLock::new(|| {
    const EXECUTOR: Option<&str> = Some("executor_id");
    // The middle of the bean's name, its attribute, the series, and the label that takes group 3.
    let table = [
        (r"driver\.(BlockManager|DAGScheduler|LiveListenerBus|jvm)", "Value", "driver_$3_$4", None),
        (r"driver\.(DAGScheduler|LiveListenerBus|HiveExternalCatalog|CodeGenerator)", "Count", "driver_$3_$4", None),
        (r"driver\.(.+)\.StreamingMetrics\.streaming", "Value", "streaming_driver_$4", None),
        (r"driver\.spark\.streaming\.(.+)", "Value", "structured_streaming_driver_$4", Some("query_name")),
        (r"(\w+)\.executor", "Value", "executor_$4", EXECUTOR),
        (r"(\w+)\.executor", "Count", "executor_$4", EXECUTOR),
        (r"(\d+)\.(jvm|NettyBlockTransfer)", "Value", "executor_$4_$5", EXECUTOR),
        (r"(\d+)\.(HiveExternalCatalog|CodeGenerator)", "Count", "executor_$4_$5", EXECUTOR),
    ];
    let rules = table.map(|(middle, attribute, series, label)| {
        let (suffix, type_) = if attribute == "Count" { ("_count", "COUNTER") } else { ("", "GAUGE") };
        let mut labels = BTreeMap::from([("app_namespace", "$1"), ("app_id", "$2")]);
        labels.extend(label.map(|label| (label, "$3")));
        json!({
            "pattern": format!(r"metrics<name=([^.]+)\.([^.]+)\.{middle}\.([^,>]+)(?:, type=\w+)?><>{attribute}"),
            "name": format!("spark_{series}{suffix}"),
            "type": type_,
            "labels": labels,
        })
    });
    format!("{:#}\n", json!({ "lowercaseOutputName": true, "rules": rules }))
});
