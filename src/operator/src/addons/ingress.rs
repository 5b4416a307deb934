//! The Services and Ingresses for the driver's web page and for `driverIngressOptions`.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use firesteel_api::names::{self, MAX_LABEL_LENGTH};
use firesteel_api::{Engine, ServiceOptions, SparkApplicationSpec};
use firesteel_conf::ConfigEntry;
use kube::ResourceExt;
use regex::{Captures, Regex};
use serde_json::json;

use super::{Kind, Options, Plan, driver_selector, given};
use crate::application::Application;
use crate::submission::SpecError;

static UI_ENABLED: ConfigEntry<bool> = ConfigEntry::boolean("spark.ui.enabled").default("true");
static UI_PORT: ConfigEntry<u16> = ConfigEntry::<u16>::parsed("spark.ui.port").default("4040");

/// Where an Ingress is reached.
struct Url {
    /// All of it, with a scheme.
    address: String,
    /// Empty for any host.
    host: String,
    /// Without a slash at its end, and so empty for the root.
    path: String,
}

impl Url {
    fn of(format: &str, app: &Application, submission_id: &str) -> Result<Self, String> {
        Self::expand(format, app.name(), app.namespace(), &names::application_id(submission_id))
    }

    fn expand(format: &str, name: &str, namespace: &str, id: &str) -> Result<Self, String> {
        static VARIABLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\{\{ *\$app(Name|Namespace|Id) *\}\}").expect("the pattern is valid"));
        let text = VARIABLE.replace_all(format.trim(), |found: &Captures| match &found[1] {
            "Name" => name,
            "Namespace" => namespace,
            _ => id,
        });
        if text.contains(['{', '}']) || text.contains(char::is_whitespace) {
            return Err("must be a URL whose only variables are {{$appName}}, {{$appNamespace}} and {{$appId}}".into());
        }
        // A URL parser would refuse a format that is only a path, which makes a rule for every host.
        let (scheme, rest) = text.split_once("://").unwrap_or(("http", &text));
        let location = rest.split(['?', '#']).next().unwrap_or_default();
        let (authority, path) = location.split_at(location.find('/').unwrap_or(location.len()));
        Ok(Self {
            address: format!("{scheme}://{rest}"),
            host: authority.split(':').next().unwrap_or_default().to_ascii_lowercase(),
            path: path.trim_end_matches('/').to_owned(),
        })
    }
}

/// Refuses an operator-wide format at start-up, before it can cost any application its Ingress.
pub(super) fn check_format(format: &str) -> Result<String, String> {
    Url::expand(format, "name", "namespace", "id").map(|_| format.trim().to_owned())
}

fn ui_url(app: &Application, submission_id: &str, options: &Options) -> Option<Url> {
    let is_wanted = options.enable_ui_service && !options.ingress_url_format.is_empty();
    is_wanted.then(|| Url::of(&options.ingress_url_format, app, submission_id).ok()).flatten()
}

/// Under a path, Spark's page has to write that path into its links. The native page's links are relative.
pub(super) fn prepare(
    app: &Application,
    spec: &mut Cow<SparkApplicationSpec>,
    submission_id: &str,
    options: &Options,
) -> Result<(), SpecError> {
    check_entries(spec)?;
    let is_spark = spec.engine() == Engine::Spark;
    if let Some(url) = ui_url(app, submission_id, options).filter(|url| is_spark && !url.path.is_empty()) {
        for (key, value) in [("spark.ui.proxyBase", url.path), ("spark.ui.proxyRedirectUri", "/".to_owned())] {
            spec.to_mut().spark_conf.entry(key.to_owned()).or_insert(value);
        }
    }
    Ok(())
}

fn check_entries(spec: &SparkApplicationSpec) -> Result<(), SpecError> {
    let (mut ports, mut formats) = (BTreeSet::new(), BTreeSet::new());
    for (index, entry) in spec.driver_ingress_options.iter().enumerate() {
        let fault = match (entry.service.service_port, given(&entry.ingress_url_format)) {
            (None, _) => "servicePort is required",
            (_, None) => "ingressURLFormat is required",
            (Some(port), _) if !(1..=65535).contains(&port) => "servicePort must be from 1 to 65535",
            (Some(port), _) if !ports.insert(port) => "servicePort repeats that of an earlier entry",
            (_, Some(format)) if !formats.insert(format) => "ingressURLFormat repeats that of an earlier entry",
            _ => continue,
        };
        return Err(SpecError::Invalid(format!("driverIngressOptions[{index}].{fault}")));
    }
    Ok(())
}

pub(super) fn complete(plan: &mut Plan) -> Result<(), SpecError> {
    add_ui(plan)?;
    for (index, entry) in plan.spec.driver_ingress_options.iter().enumerate() {
        let port = entry.service.service_port.unwrap_or_default();
        let url = Url::of(given(&entry.ingress_url_format).unwrap_or_default(), plan.app, plan.submission_id)
            .map_err(|rule| SpecError::Invalid(format!("driverIngressOptions[{index}].ingressURLFormat {rule}")))?;
        let [service, ingress] = ["driver", "ing"]
            .map(|word| names::shortened(plan.app.name(), &format!("{word}-{port}"), MAX_LABEL_LENGTH));
        add_service(plan, &service, &entry.service, &format!("driver-ing-{port}"), port);
        add_ingress(plan, &ingress, &entry.service, &url, &service, port);
    }
    Ok(())
}

fn add_ui(plan: &mut Plan) -> Result<(), SpecError> {
    let is_native = plan.spec.engine() == Engine::Native;
    let url = ui_url(plan.app, plan.submission_id, plan.options);
    // Each object delays the driver, and `firesteel ui` needs no Service.
    if is_native && url.is_none() && plan.spec.spark_ui_options.is_none() {
        return Ok(());
    }
    let target = plan.conf.get(&UI_PORT)?;
    let obstacle = if !plan.options.enable_ui_service {
        Some("the chart's controller.uiService.enable is off")
    } else if !plan.conf.get(&UI_ENABLED)? {
        Some("spark.ui.enabled is false")
    } else {
        (target == 0).then_some("spark.ui.port is 0, so the port is not known")
    };
    if let Some(why) = obstacle {
        if plan.spec.spark_ui_options.is_some() {
            plan.ignore("sparkUIOptions", why);
        }
        return Ok(());
    }
    // As in Kubeflow, the Service's port follows spark.ui.port only when there are no options at all.
    let fields = plan.spec.spark_ui_options.clone().map_or_else(ServiceOptions::default, |fields| ServiceOptions {
        service_port: fields.service_port.or(Some(4040)),
        ..fields
    });
    let service = names::shortened(plan.app.name(), "ui-svc", MAX_LABEL_LENGTH);
    let port = add_service(plan, &service, &fields, "spark-driver-ui-port", target.into());
    if let Some(mut url) = url {
        let ingress = names::shortened(plan.app.name(), "ui-ingress", MAX_LABEL_LENGTH);
        add_ingress(plan, &ingress, &fields, &url, &service, port);
        // Relative links stay under a path only if it ends in a slash.
        if is_native && !url.path.is_empty() && url.address.ends_with(&url.path) {
            url.address.push('/');
        }
        plan.addons.driver_info.web_ui_ingress_name = Some(ingress);
        plan.addons.driver_info.web_ui_ingress_address = Some(url.address);
    } else if !(fields.ingress_annotations.is_empty() && fields.ingress_tls.is_empty()) {
        plan.ignore("the Ingress part of sparkUIOptions", "the chart's controller.uiIngress is off");
    }
    plan.addons.driver_info.web_ui_service_name = Some(service);
    plan.addons.driver_info.web_ui_port = Some(port);
    Ok(())
}

/// Returns the Service's port.
fn add_service(plan: &mut Plan, name: &str, fields: &ServiceOptions, default_port_name: &str, target: i32) -> i32 {
    let port = fields.service_port.unwrap_or(target);
    let port_name = given(&fields.service_port_name).unwrap_or(default_port_name);
    let spec = json!({
        "type": given(&fields.service_type).unwrap_or("ClusterIP"),
        "selector": driver_selector(plan.app),
        "ports": [{ "name": port_name, "port": port, "targetPort": target }],
    });
    let service = plan.add(Kind::Service, name, json!({ "spec": spec }));
    service.annotations_mut().clone_from(&fields.service_annotations);
    for (key, value) in fields.service_labels.clone() {
        service.labels_mut().entry(key).or_insert(value);
    }
    port
}

fn add_ingress(plan: &mut Plan, name: &str, fields: &ServiceOptions, url: &Url, service: &str, port: i32) {
    let options = plan.options;
    let tls = if fields.ingress_tls.is_empty() { &options.ingress_tls } else { &fields.ingress_tls };
    let own = &fields.ingress_annotations;
    let mut annotations = if own.is_empty() { &options.ingress_annotations } else { own }.clone();
    let path = if url.path.is_empty() {
        "/".to_owned()
    } else {
        // The driver serves from its root, so ingress-nginx has to take the path off again.
        annotations.insert("nginx.ingress.kubernetes.io/rewrite-target".to_owned(), "/$2".to_owned());
        format!("{}(/|$)(.*)", url.path)
    };
    let backend = json!({ "service": { "name": service, "port": { "number": port } } });
    let paths = json!([{ "path": path, "pathType": "ImplementationSpecific", "backend": backend }]);
    let mut spec = json!({ "rules": [{ "host": url.host, "http": { "paths": paths } }], "tls": tls });
    if !options.ingress_class_name.is_empty() {
        spec["ingressClassName"] = json!(options.ingress_class_name);
    }
    *plan.add(Kind::Ingress, name, json!({ "spec": spec })).annotations_mut() = annotations;
}
