//! What an application may have beside its pods: Services and Ingresses for the driver's ports, a Prometheus
//! exporter, a gang for a batch scheduler, and a PodDisruptionBudget.
//!
//! [`prepare`] rewrites the spec before the pods are built, and [`complete`] makes the objects once they are.

mod gang;
mod ingress;
mod monitoring;
mod requests;

use std::borrow::Cow;
use std::collections::BTreeMap;

use clap::ArgAction;
use firesteel_api::{DriverInfo, Engine, SparkApplicationSpec, labels};
use firesteel_conf::SparkConf;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::api::networking::v1::IngressTLS;
use kube::ResourceExt;
use kube::core::{DynamicObject, TypeMeta};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::application::Application;
use crate::companions::Companion;
use crate::submission::{SpecError, child_metadata};

/// The operator-wide settings. The flags have Kubeflow's names.
#[derive(Clone, Debug, clap::Args)]
#[group(id = "addons")]
pub struct Options {
    /// Whether drivers get a Service for their web page. A native one needs sparkUIOptions or an Ingress for that.
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set)]
    pub enable_ui_service: bool,
    /// Gives that Service an Ingress at this URL, which may hold {{$appName}}, {{$appNamespace}} and {{$appId}}.
    #[arg(long, value_name = "URL", default_value = "", value_parser = ingress::check_format)]
    pub ingress_url_format: String,
    /// The class of every Ingress.
    #[arg(long, value_name = "NAME", default_value = "")]
    pub ingress_class_name: String,
    /// The TLS list of an Ingress whose manifest gives none.
    // The full path keeps clap from taking the list for a repeated flag.
    #[arg(long, value_name = "JSON", default_value = "[]", value_parser = from_json::<Vec<IngressTLS>>)]
    pub ingress_tls: std::vec::Vec<IngressTLS>,
    /// The annotations of an Ingress whose manifest gives none.
    #[arg(long, value_name = "JSON", default_value = "{}", value_parser = from_json::<BTreeMap<String, String>>)]
    pub ingress_annotations: BTreeMap<String, String>,
    /// Whether batchScheduler makes a gang of an application's pods.
    #[arg(long, value_name = "BOOL", default_value_t = false, action = ArgAction::Set)]
    pub enable_batch_scheduler: bool,
    /// The batch scheduler of applications that name no scheduler.
    #[arg(long, value_name = "NAME", default_value = "")]
    pub default_batch_scheduler: String,
    /// The schedulers that run the coscheduling plugin of scheduler-plugins, separated by commas.
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub kube_scheduler_names: Vec<String>,
    /// Whether driverPodDisruptionBudget is honoured.
    #[arg(long, value_name = "BOOL", default_value_t = false, action = ArgAction::Set)]
    pub enable_driver_pdb: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            enable_ui_service: true,
            ingress_url_format: String::new(),
            ingress_class_name: String::new(),
            ingress_tls: Vec::new(),
            ingress_annotations: BTreeMap::new(),
            enable_batch_scheduler: false,
            default_batch_scheduler: String::new(),
            kube_scheduler_names: Vec::new(),
            enable_driver_pdb: false,
        }
    }
}

pub(crate) fn from_json<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_str(text)
}

/// The objects of one attempt beside its pods and their configuration.
#[derive(Clone, Debug, Default)]
pub struct Addons {
    pub companions: Vec<Companion>,
    /// Where the web page will be if its objects are accepted.
    pub driver_info: DriverInfo,
    /// Fields that were accepted but have no effect.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy)]
enum Kind {
    ConfigMap,
    VolcanoPodGroup,
    CoschedulingPodGroup,
    Service,
    Ingress,
    DisruptionBudget,
}

/// The spec to build the pods from: `spec` with the settings, ports, mounts and marks that its add-ons need.
pub fn prepare<'a>(
    app: &Application,
    spec: &'a SparkApplicationSpec,
    submission_id: &str,
    options: &Options,
) -> Result<Cow<'a, SparkApplicationSpec>, SpecError> {
    let mut spec = Cow::Borrowed(spec);
    ingress::prepare(app, &mut spec, submission_id, options)?;
    if spec.engine() == Engine::Native {
        monitoring::prepare_native(&mut spec);
    } else {
        monitoring::prepare(app, &mut spec)?;
    }
    gang::prepare(app, &mut spec, options)?;
    Ok(spec)
}

/// The objects that go with `driver`, which was built from the spec that [`prepare`] gave.
/// `executor` asks for the resources that each executor will.
pub fn complete(
    app: &Application,
    spec: &SparkApplicationSpec,
    submission_id: &str,
    conf: &SparkConf,
    driver: &mut Pod,
    executor: &Pod,
    options: &Options,
) -> Result<Addons, SpecError> {
    let mut plan = Plan { app, spec, submission_id, conf, options, addons: Addons::default() };
    ingress::complete(&mut plan)?;
    if spec.engine() == Engine::Spark {
        monitoring::complete(&mut plan);
    } else {
        monitoring::complete_native(&mut plan, driver)?;
    }
    gang::complete(&mut plan, driver, executor)?;
    if spec.driver_pod_disruption_budget == Some(true) {
        if options.enable_driver_pdb {
            let budget = json!({ "minAvailable": 1, "selector": { "matchLabels": driver_selector(app) } });
            plan.add(Kind::DisruptionBudget, &driver.name_any(), json!({ "spec": budget }));
        } else {
            plan.ignore("driverPodDisruptionBudget", "the chart's controller.driverPodDisruptionBudget.enable is off");
        }
    }
    Ok(plan.addons)
}

/// The add-ons of an attempt while they are being made.
struct Plan<'a> {
    app: &'a Application,
    spec: &'a SparkApplicationSpec,
    submission_id: &'a str,
    conf: &'a SparkConf,
    options: &'a Options,
    addons: Addons,
}

impl Plan<'_> {
    fn add(&mut self, kind: Kind, name: &str, data: Value) -> &mut DynamicObject {
        let (api_version, kind, is_required, ends_with_run) = match kind {
            Kind::ConfigMap => ("v1", "ConfigMap", true, false),
            Kind::VolcanoPodGroup => ("scheduling.volcano.sh/v1beta1", "PodGroup", true, true),
            Kind::CoschedulingPodGroup => ("scheduling.x-k8s.io/v1alpha1", "PodGroup", true, true),
            Kind::Service => ("v1", "Service", false, true),
            Kind::Ingress => ("networking.k8s.io/v1", "Ingress", false, true),
            Kind::DisruptionBudget => ("policy/v1", "PodDisruptionBudget", false, true),
        };
        let types = Some(TypeMeta { api_version: api_version.to_owned(), kind: kind.to_owned() });
        let object = DynamicObject { types, metadata: child_metadata(self.app, name), data };
        &mut self.addons.companions.push_mut(Companion { object, is_required, ends_with_run }).object
    }

    fn ignore(&mut self, field: &str, why: &str) {
        self.addons.warnings.push(format!("{field} has no effect: {why}"));
    }
}

fn driver_selector(app: &Application) -> Value {
    json!({ labels::APP_NAME: app.name(), labels::SPARK_ROLE: labels::ROLE_DRIVER })
}

fn entries<const N: usize>(pairs: [(&str, &str); N]) -> [(String, String); N] {
    pairs.map(|(key, value)| (key.to_owned(), value.to_owned()))
}

/// An empty field counts as unset, because Go clients send them so.
fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
