//! Prometheus metrics, under Kubeflow's names.
//!
//! Counters follow the statuses that this process writes. Gauges are computed from the current objects at each scrape,
//! so they cannot drift and a restart does not reset them. A standby has neither, so a sum over replicas is right.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use firesteel_api::{ExecutorState, SparkApplicationStatus, State};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};
use kube::runtime::reflector::Store;
use parking_lot::Mutex;
use prometheus::core::Collector;
use prometheus::proto::{MetricFamily, MetricType, Summary};
use prometheus::{HistogramOpts, HistogramVec, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry, TextEncoder};

use crate::application::{Application, Cached};

/// The label of the gauge of applications by state.
const STATE: &str = "state";

/// How metrics are named and grouped.
#[derive(Clone, Debug, clap::Args)]
#[group(id = "metrics")]
#[command(next_help_heading = "Metrics")]
pub struct Options {
    /// The start of each metric's name.
    #[arg(long, value_name = "TEXT", default_value = "")]
    pub metrics_prefix: String,
    /// The applications' labels that metrics are grouped by. `namespace` is the application's.
    #[arg(long, value_name = "KEYS", value_delimiter = ',', default_value = "app_type")]
    pub metrics_labels: Vec<String>,
    /// The buckets of the time from an application's creation to its submission.
    #[arg(long, value_name = "SECONDS", value_delimiter = ',', value_parser = bucket)]
    #[arg(default_value = "0.5,1,2,4,8,16,32,64,128,256")]
    pub metrics_job_submit_latency_buckets: Vec<f64>,
    /// The buckets of the time from an application's creation until it runs.
    #[arg(long, value_name = "SECONDS", value_delimiter = ',', value_parser = bucket)]
    #[arg(default_value = "30,60,90,120,150,180,210,240,270,300")]
    pub metrics_job_start_latency_buckets: Vec<f64>,
}

fn bucket(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().ok().filter(|bound: &f64| bound.is_finite()).ok_or("expected a number of seconds")
}

/// All of the operator's metrics.
pub struct Metrics {
    /// The grouping labels, as Prometheus spells them.
    labels: Vec<String>,
    registry: Registry,
    /// The library has no summaries. These are histograms, which are exported without their buckets.
    summaries: Registry,
    seen: IntCounterVec,
    submitted: IntCounterVec,
    failed_submissions: IntCounterVec,
    succeeded: IntCounterVec,
    failed: IntCounterVec,
    executors_succeeded: IntCounterVec,
    executors_failed: IntCounterVec,
    success_time: HistogramVec,
    failure_time: HistogramVec,
    submit_latency: [HistogramVec; 2],
    start_latency: [HistogramVec; 2],
    leader: IntGauge,
    /// The lock keeps one scrape from reading what another has reset.
    gauges: Mutex<Gauges>,
}

struct Gauges {
    stores: Vec<Weak<Store<Cached>>>,
    by_state: IntGaugeVec,
    running: IntGaugeVec,
    executors_running: IntGaugeVec,
    stuck_since: IntGaugeVec,
}

/// Keeps a controller's applications in the gauges until it is dropped.
pub struct Tracked {
    _store: Arc<Store<Cached>>,
}

impl Metrics {
    /// Fails if the options give a name or a bucket that Prometheus does not allow.
    pub fn new(options: &Options) -> prometheus::Result<Self> {
        let keys = options.metrics_labels.iter().map(|key| key.trim()).filter(|key| !key.is_empty());
        let mut labels: Vec<String> = keys.map(spelled).collect();
        labels.sort_unstable();
        labels.dedup();
        if let Some(label) = labels.iter().find(|label| [STATE, "le"].contains(&label.as_str())) {
            return Err(prometheus::Error::Msg(format!("the label {label} is reserved")));
        }
        let names: Vec<&str> = labels.iter().map(String::as_str).collect();
        let (registry, summaries) = (Registry::new(), Registry::new());
        let opts = |name: &str, help: &str| Opts::new(spelled(&format!("{}{name}", options.metrics_prefix)), help);
        let counter = |name, help| register(&registry, IntCounterVec::new(opts(name, help), &names));
        let gauge = |name, help, names: &[&str]| register(&registry, IntGaugeVec::new(opts(name, help), names));
        let summary = |name, help| register(&summaries, HistogramVec::new(opts(name, help).into(), &names));
        let latency = |name, help, buckets: &[f64]| {
            if !buckets.is_sorted_by(|lower, upper| lower < upper) {
                return Err(prometheus::Error::Msg(format!("the buckets of {name} must increase")));
            }
            let histogram = HistogramOpts::from(opts(&format!("{name}_histogram"), help)).buckets(buckets.to_vec());
            Ok([summary(name, help)?, register(&registry, HistogramVec::new(histogram, &names))?])
        };
        let gauges = Gauges {
            stores: Vec::new(),
            by_state: gauge("spark_application_state", "Applications in each state", &[&names[..], &[STATE]].concat())?,
            running: gauge("spark_application_running_count", "Applications that are running", &names)?,
            executors_running: gauge("spark_executor_running_count", "Executors that are running", &names)?,
            stuck_since: gauge(
                "spark_application_stuck_since_seconds",
                "When the application that has waited longest for this reason in its namespace became stuck",
                &["app_namespace", "app_name", "reason"],
            )?,
        };
        let leader = IntGauge::with_opts(opts("spark_operator_leader", "1 if this process leads, 0 on a standby"));
        Ok(Self {
            seen: counter("spark_application_count", "New applications")?,
            submitted: counter("spark_application_submit_count", "Attempts that gave a driver pod")?,
            failed_submissions: counter("spark_application_failed_submission_count", "Attempts that gave none")?,
            succeeded: counter("spark_application_success_count", "Applications that completed")?,
            failed: counter("spark_application_failure_count", "Applications that failed")?,
            executors_succeeded: counter("spark_executor_success_count", "Executors that completed")?,
            executors_failed: counter("spark_executor_failure_count", "Executors that failed")?,
            success_time: summary("spark_application_success_execution_time_seconds", "Last attempt to completion")?,
            failure_time: summary("spark_application_failure_execution_time_seconds", "Last attempt to failure")?,
            submit_latency: latency(
                "spark_application_submit_latency_seconds",
                "Creation to the first submission",
                &options.metrics_job_submit_latency_buckets,
            )?,
            start_latency: latency(
                "spark_application_start_latency_seconds",
                "Creation to the start of the first run",
                &options.metrics_job_start_latency_buckets,
            )?,
            leader: register(&registry, leader)?,
            gauges: Mutex::new(gauges),
            labels,
            registry,
            summaries,
        })
    }

    /// Records that this process runs the controllers.
    pub fn lead(&self) {
        self.leader.set(1);
    }

    /// Counts the applications of `store` in the gauges.
    #[must_use]
    pub fn track(&self, store: Store<Cached>) -> Tracked {
        let store = Arc::new(store);
        let stores = &mut self.gauges.lock().stores;
        stores.retain(|store| store.strong_count() > 0);
        stores.push(Arc::downgrade(&store));
        Tracked { _store: store }
    }

    /// Counts what has happened to `app`, whose status has just been replaced by `new`.
    pub fn observe(&self, app: &Application, new: &SparkApplicationStatus) {
        let (old, group) = (&app.status, self.group(&app.metadata));
        let count = |counter: &IntCounterVec, happened: bool| {
            // Adding nothing makes the series exist, without which a rate misses the first event.
            counter.with_label_values(&group).inc_by(happened.into());
        };
        let time = |histograms: &[&HistogramVec], start: &Option<Time>, end: Option<Timestamp>| {
            let Some((Time(start), end)) = start.as_ref().zip(end) else { return };
            for histogram in histograms {
                histogram.with_label_values(&group).observe(end.duration_since(*start).as_secs_f64().max(0.0));
            }
        };
        let (from, to) = (old.application_state.state, new.application_state.state);
        let entered = |state| from != state && to == state;
        let was_submitted = new.execution_attempts > old.execution_attempts;
        count(&self.seen, from.is_new() && !to.is_new());
        count(&self.submitted, was_submitted);
        count(&self.failed_submissions, !was_submitted && new.submission_attempts > old.submission_attempts);
        count(&self.succeeded, entered(State::Completed));
        count(&self.failed, entered(State::Failed));
        count(&self.executors_succeeded, false);
        count(&self.executors_failed, false);
        for (pod, state) in new.executor_state.iter().filter(|(_, state)| state.is_final()) {
            let counter =
                if *state == ExecutorState::Completed { &self.executors_succeeded } else { &self.executors_failed };
            count(counter, old.executor_state.get(pod) != Some(state));
        }

        let (created, now) = (&app.metadata.creation_timestamp, Some(Timestamp::now()));
        if was_submitted && from.is_new() {
            time(&self.submit_latency.each_ref(), created, now);
        }
        // After an edit the attempts count from one again, but the condition of the earlier run stays.
        let has_run = old.conditions.iter().any(|condition| condition.type_ == "Running");
        if entered(State::Running) && new.execution_attempts == 1 && !has_run {
            time(&self.start_latency.each_ref(), created, now);
        }
        for (state, summary) in [(State::Completed, &self.success_time), (State::Failed, &self.failure_time)] {
            if entered(state) {
                time(&[summary], &new.last_submission_attempt_time, new.termination_time.as_ref().map(|time| time.0));
            }
        }
    }

    /// Everything, in Prometheus' text format.
    pub fn render(&self) -> String {
        let gauges = self.gauges.lock();
        let mut totals: BTreeMap<Vec<String>, ([i64; STATES.len()], i64)> = BTreeMap::new();
        let apps: Vec<_> = gauges.stores.iter().filter_map(Weak::upgrade).flat_map(|store| store.state()).collect();
        for app in &apps {
            let (by_state, executors) = totals.entry(self.group(&app.metadata)).or_default();
            for (count, (state, _)) in by_state.iter_mut().zip(STATES) {
                *count += i64::from(app.status.application_state.state == state);
            }
            *executors +=
                app.status.executor_state.values().filter(|&&pod| pod == ExecutorState::Running).count() as i64;
        }
        for gauge in [&gauges.by_state, &gauges.running, &gauges.executors_running, &gauges.stuck_since] {
            gauge.reset();
        }
        for ((namespace, reason), (since, name)) in longest_stuck(&apps) {
            gauges.stuck_since.with_label_values(&[namespace, name, reason]).set(since);
        }
        for (group, (by_state, executors)) in totals {
            gauges.executors_running.with_label_values(&group).set(executors);
            for (count, (state, name)) in by_state.into_iter().zip(STATES) {
                gauges.by_state.with_label_values(&[&group[..], &[name.to_owned()]].concat()).set(count);
                if state == State::Running {
                    gauges.running.with_label_values(&group).set(count);
                }
            }
        }
        let mut families = self.registry.gather();
        families.extend(self.summaries.gather().into_iter().map(without_buckets));
        TextEncoder.encode_to_string(&families).expect("gathered families have names and are not empty")
    }

    /// The application's value for each grouping label.
    fn group(&self, app: &ObjectMeta) -> Vec<String> {
        let value = |label: &String| match app.labels.iter().flatten().find(|(key, _)| spelled(key) == *label) {
            Some((_, value)) => value.as_str(),
            None if label == "namespace" => app.namespace.as_deref().unwrap_or_default(),
            None => "Unknown",
        };
        self.labels.iter().map(|label| value(label).to_owned()).collect()
    }
}

/// For each namespace and reason, when the first application became stuck, and its name. A full cluster can hold up
/// thousands, which must not each be a series and an alert.
fn longest_stuck(apps: &[Arc<Cached>]) -> BTreeMap<(&str, &str), (i64, &str)> {
    let mut longest = BTreeMap::new();
    for app in apps {
        let stuck = app.status.conditions.iter().find(|found| found.type_ == "Stuck" && found.status == "True");
        if let Some(stuck) = stuck
            && let Some(Time(since)) = &stuck.last_transition_time
            && let (Some(namespace), Some(name)) = (&app.metadata.namespace, &app.metadata.name)
        {
            let this = (since.as_second(), name.as_str());
            let first = longest.entry((namespace.as_str(), stuck.reason.as_str())).or_insert(this);
            *first = this.min(*first);
        }
    }
    longest
}

/// Each state, and its name in the gauge.
const STATES: [(State, &str); 14] = [
    (State::New, "NEW"),
    (State::Submitted, "SUBMITTED"),
    (State::Running, "RUNNING"),
    (State::Succeeding, "SUCCEEDING"),
    (State::Failing, "FAILING"),
    (State::Completed, "COMPLETED"),
    (State::Failed, "FAILED"),
    (State::SubmissionFailed, "SUBMISSION_FAILED"),
    (State::PendingRerun, "PENDING_RERUN"),
    (State::Invalidating, "INVALIDATING"),
    (State::Suspending, "SUSPENDING"),
    (State::Suspended, "SUSPENDED"),
    (State::Resuming, "RESUMING"),
    (State::Unknown, "UNKNOWN"),
];

/// A Kubernetes name as Prometheus allows it.
fn spelled(name: &str) -> String {
    name.replace(['-', '.', '/'], "_")
}

fn register<C: Collector + Clone + 'static>(registry: &Registry, made: prometheus::Result<C>) -> prometheus::Result<C> {
    let collector = made?;
    registry.register(Box::new(collector.clone()))?;
    Ok(collector)
}

fn without_buckets(mut family: MetricFamily) -> MetricFamily {
    family.set_field_type(MetricType::SUMMARY);
    for metric in family.mut_metric() {
        let mut summary = Summary::default();
        summary.set_sample_count(metric.get_histogram().get_sample_count());
        summary.set_sample_sum(metric.get_histogram().get_sample_sum());
        metric.set_summary(summary);
    }
    family
}
