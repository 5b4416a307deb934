//! Metrics in Prometheus' text format, at Spark's paths and under its names.

use std::collections::BTreeMap;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use firesteel_conf::{ConfError, keys};
use prometheus::proto::{Counter, Gauge, LabelPair, Metric, MetricFamily, MetricType};
use prometheus::{TEXT_FORMAT, TextEncoder};

use super::WebContext;
use crate::env::DRIVER_ID;
use crate::{MetricsSnapshot, conf};

const MIB: f64 = (1 << 20) as f64;

/// Spark's metrics of each executor: the name after `metrics_executor_`, what it adds up, and their unit.
const OF_EXECUTORS: [(&str, &[&str], f64); 13] = [
    ("rddBlocks", &["blocks.cached"], 1.0),
    ("memoryUsed_bytes", &["memory.storage"], 1.0),
    ("diskUsed_bytes", &["blocks.bytesOnDisk"], 1.0),
    ("maxMemory_bytes", &["memory.budget"], 1.0),
    ("totalCores", &["executor.cores"], 1.0),
    ("maxTasks", &["executor.slots"], 1.0),
    ("activeTasks", &["tasks.active"], 1.0),
    ("failedTasks_total", &["tasks.failed"], 1.0),
    ("completedTasks_total", &["tasks.succeeded"], 1.0),
    ("totalTasks_total", &["tasks.active", "tasks.succeeded", "tasks.failed", "tasks.killed"], 1.0),
    ("totalDuration_seconds_total", &["tasks.runMicros"], 1e6),
    ("totalShuffleRead_bytes_total", &["shuffle.bytesRead"], 1.0),
    ("totalShuffleWrite_bytes_total", &["shuffle.bytesWritten"], 1.0),
];

type Writer = fn(&WebContext, &mut Families);

pub(super) fn routes(context: &WebContext) -> Result<Router, ConfError> {
    if !context.conf.get(&conf::PROMETHEUS_ENABLED)? {
        return Ok(Router::new());
    }
    let page = |writers: &'static [Writer]| {
        let context = context.clone();
        get(move || {
            let mut families = Families::default();
            writers.iter().for_each(|write| write(&context, &mut families));
            std::future::ready(match TextEncoder::new().encode_to_string(&Vec::from_iter(families.0.into_values())) {
                Ok(text) => Ok(([(header::CONTENT_TYPE, TEXT_FORMAT)], text)),
                Err(error) => Err((StatusCode::INTERNAL_SERVER_ERROR, error.to_string())),
            })
        })
    };
    let pages: [(&str, &'static [Writer]); 3] = [
        ("/metrics", &[driver, executors]),
        ("/metrics/prometheus", &[driver]),
        ("/metrics/executors/prometheus", &[executors]),
    ];
    // Spark's documentation gives the paths with a slash at the end.
    let add =
        |router: Router, (path, writers)| router.route(path, page(writers)).route(&format!("{path}/"), page(writers));
    Ok(pages.into_iter().fold(Router::new(), add))
}

/// The driver's metrics, as Spark's `PrometheusServlet` names them.
fn driver(context: &WebContext, families: &mut Families) {
    let setting = |key| context.conf.get_raw(key);
    let namespace = setting(conf::METRICS_NAMESPACE.key()).or(setting(keys::APP_ID.key())).unwrap_or_default();
    let mut add = |name: &str, value| {
        families.add(&format!("metrics_{namespace}_driver_{name}_Value"), &[("type", "gauges")], value);
    };
    let (metrics, overview) = (context.metrics.snapshot(), context.status.overview());
    let jobs = overview.jobs;
    metrics.iter().for_each(|(name, &value)| add(name, value as f64));
    add("DAGScheduler_job_activeJobs", jobs.active as f64);
    add("DAGScheduler_job_allJobs", (jobs.active + jobs.succeeded + jobs.failed) as f64);
    add("DAGScheduler_stage_runningStages", overview.stages.active as f64);
    let processes = processes(context);
    let total = |name| processes.values().map(|metrics| sum(metrics, &[name])).sum::<f64>() / MIB;
    add("BlockManager_memory_maxMem_MB", total("memory.budget").floor());
    add("BlockManager_memory_memUsed_MB", total("memory.storage").floor());
    add("BlockManager_disk_diskSpaceUsed_MB", total("blocks.bytesOnDisk").floor());
}

/// The metrics of each process: those that Spark has under its names, and then all under their own.
fn executors(context: &WebContext, families: &mut Families) {
    let setting = |key| context.conf.get_raw(key).unwrap_or_default();
    let (id, name) = (setting(keys::APP_ID.key()), setting(keys::APP_NAME.key()));
    for (executor, metrics) in processes(context) {
        let labels = [("application_id", id), ("application_name", name), ("executor_id", &executor)];
        for (name, parts, unit) in OF_EXECUTORS {
            families.add(&format!("metrics_executor_{name}"), &labels, sum(&metrics, parts) / unit);
        }
        metrics.iter().for_each(|(name, &value)| families.add(&format!("firesteel_{name}"), &labels, value as f64));
    }
}

/// The driver's metrics now, and those of each living executor as of its last heartbeat.
fn processes(context: &WebContext) -> BTreeMap<String, MetricsSnapshot> {
    let living = context.status.executors().into_iter().filter(|executor| executor.span.ended.is_none());
    let mut processes: BTreeMap<_, _> = living.map(|executor| (executor.id.to_string(), executor.metrics)).collect();
    processes.insert(DRIVER_ID.to_owned(), context.metrics.snapshot());
    processes
}

fn sum(metrics: &MetricsSnapshot, names: &[&str]) -> f64 {
    names.iter().filter_map(|&name| metrics.get(name)).sum::<u64>() as f64
}

#[derive(Default)]
struct Families(BTreeMap<String, MetricFamily>);

impl Families {
    /// Names may hold any text, from the application's id or a plugin.
    fn add(&mut self, name: &str, labels: &[(&str, &str)], value: f64) {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let label = |&(name, value): &(&str, &str)| {
            let mut label = LabelPair::default();
            label.set_name(name.to_owned());
            label.set_value(value.to_owned());
            label
        };
        let mut metric = Metric::from_label(labels.iter().map(label).collect());
        let family = self.0.entry(name.clone()).or_default();
        if name.ends_with("_total") {
            let mut counter = Counter::default();
            counter.set_value(value);
            metric.set_counter(counter);
            family.set_field_type(MetricType::COUNTER);
        } else {
            let mut gauge = Gauge::default();
            gauge.set_value(value);
            metric.set_gauge(gauge);
            family.set_field_type(MetricType::GAUGE);
        }
        family.set_name(name);
        family.mut_metric().push(metric);
    }
}
