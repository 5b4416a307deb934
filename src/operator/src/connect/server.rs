//! The objects of a Connect server. Its pod is a driver, so [`submission`] builds it.

use std::collections::BTreeMap;

use firesteel_api::names::{self, MAX_LABEL_LENGTH};
use firesteel_api::pods::env::secret_env;
use firesteel_api::{ConnectPod, Engine, Role, SparkConnectSpec, labels};
use firesteel_conf::{ConfigEntry, SparkConf, keys};
use k8s_openapi::api::core::v1::{Container, Pod, Probe, Secret, Service, ServicePort, TCPSocketAction};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::{Resource, ResourceExt};
use serde_json::json;

use super::Connect;
use crate::addons;
use crate::application::hash;
use crate::companions::Companion;
use crate::submission::{self, Defaults, EXECUTOR_TEMPLATE_FILE, Program, SpecError, Submission, random_secret};

const MAIN_CLASS: &str = "org.apache.spark.sql.connect.service.SparkConnectServer";
/// The variable from which a native server takes its token, and the key of its Secret that holds it.
const TOKEN: (&str, &str) = ("SPARK_CONNECT_AUTHENTICATE_TOKEN", "token");

/// A port of a server's Service: name, number, protocol, and the setting that moves the pod's end of it.
type Port = (&'static str, u16, &'static str, &'static str);

/// Apache Spark's. A native server has only the last.
const PORTS: [Port; 4] = [
    ("driver-rpc", 7078, "tcp", "spark.driver.port"),
    ("blockmanager", 7079, "tcp", "spark.driver.blockManager.port"),
    ("web-ui", 4040, "http", "spark.ui.port"),
    CONNECT_PORT,
];
const CONNECT_PORT: Port = ("spark-connect-server", 15002, "grpc", "spark.connect.grpc.binding.port");

/// One life of a server.
#[derive(Clone, Debug)]
pub struct Server {
    pub pod: Pod,
    /// Its properties, and the Service by which executors reach it. They are to be owned by the pod.
    pub companions: Vec<Companion>,
    /// A new token for a native server. It outlives the pod, and one that exists already is kept.
    pub token: Option<Secret>,
    /// Fields that were accepted but have no effect.
    pub warnings: Vec<String>,
}

/// The name of the server pod of `connect`.
pub fn pod_name(connect: &Connect) -> String {
    format!("{}-server", connect.name_any())
}

/// Builds a server. `id` tells it from the earlier ones of `connect`.
pub fn build(connect: &Connect, spec: &SparkConnectSpec, id: &str, defaults: &Defaults) -> Result<Server, SpecError> {
    let invalid = |error: serde_json::Error| SpecError::Invalid(error.to_string());
    let app = serde_json::from_value(json!({ "metadata": connect.metadata, "spec": as_application(connect, spec) }));
    let addons = addons::Options { enable_ui_service: false, ..addons::Options::default() };
    let defaults = Defaults { addons, ..defaults.clone() };
    let program = Program::ConnectServer(port(spec, CONNECT_PORT));
    let Submission { mut secret, mut companions, driver: mut pod, warnings, .. } =
        submission::build_program(&app.map_err(invalid)?, program, id, &random_secret(), &defaults, None)?;
    let token = (spec.engine() == Engine::Native).then(|| token(connect));

    claim(&mut pod.metadata, connect);
    pod.metadata.owner_references = Some(owner(connect));
    pod.labels_mut().extend(selector(connect));
    pod.annotations_mut().insert(labels::SPEC_HASH.to_owned(), connect.spec_hash());
    if let Some(main) = pod.spec.as_mut().and_then(|pod| pod.containers.first_mut()) {
        match &token {
            // First, so that a template can take the token from a Secret of its own.
            Some(token) => main.env.get_or_insert_default().insert(0, secret_env(TOKEN.0, &token.name_any(), TOKEN.1)),
            None => {
                main.resources = main_container(&spec.server.pod, Role::Driver).and_then(|main| main.resources.clone());
            }
        }
        let socket = TCPSocketAction { port: target_port(spec, CONNECT_PORT), host: None };
        let probe = Probe { tcp_socket: Some(socket), ..Probe::default() };
        main.startup_probe.get_or_insert(Probe {
            period_seconds: Some(1),
            failure_threshold: Some(600),
            ..probe.clone()
        });
        main.readiness_probe.get_or_insert(probe);
    }

    if let Some(template) = secret.data.as_mut().and_then(|files| files.get_mut(EXECUTOR_TEMPLATE_FILE)) {
        let mut executor: Pod = serde_json::from_slice(&template.0).map_err(invalid)?;
        claim(&mut executor.metadata, connect);
        template.0 = serde_json::to_vec(&executor).map_err(invalid)?;
    }
    for Companion { object, .. } in &mut companions {
        if let Some(service) = object.data.get_mut("spec").filter(|spec| spec["clusterIP"] == "None") {
            service["selector"][labels::SPARK_ROLE] = json!(labels::ROLE_CONNECT_SERVER);
            // The server waits for its executors before it opens the port that makes it ready.
            service["publishNotReadyAddresses"] = json!(true);
        }
    }
    companions.insert(0, Companion::required(&secret));
    for companion in &mut companions {
        claim(&mut companion.object.metadata, connect);
    }
    Ok(Server { pod, companions, token, warnings })
}

fn token(connect: &Connect) -> Secret {
    let name = Some(format!("{}-token", connect.name_any()));
    let mut metadata = ObjectMeta { name, namespace: connect.namespace(), ..ObjectMeta::default() };
    claim(&mut metadata, connect);
    metadata.owner_references = Some(owner(connect));
    Secret { metadata, string_data: Some([(TOKEN.1.to_owned(), random_secret())].into()), ..Secret::default() }
}

/// The `SparkApplication` spec whose driver is the server.
fn as_application(connect: &Connect, spec: &SparkConnectSpec) -> serde_json::Value {
    let mut conf = spec.spark_conf.clone();
    conf.entry("spark.kubernetes.executor.podNamePrefix".to_owned()).or_insert_with(|| connect.name_any());
    let is_dynamic = spec.dynamic_allocation.as_ref().is_some_and(|allocation| allocation.enabled)
        || conf.get("spark.dynamicAllocation.enabled").is_some_and(|on| on.trim().eq_ignore_ascii_case("true"));
    if !is_dynamic {
        conf.entry(keys::EXECUTOR_INSTANCES.key().to_owned()).or_insert_with(|| "2".to_owned());
    }
    let hadoop = spec.hadoop_conf.iter().map(|(key, value)| (key.strip_prefix("spark.hadoop.").unwrap_or(key), value));
    let [mut driver, mut executor] =
        [(&spec.server.pod, Role::Driver), (&spec.executor.pod, Role::Executor)].map(|(pod, role)| {
            let mut fields = json!(pod);
            // Unlike an application's, a server's templates win over spec.image.
            fields["image"] = json!(main_container(pod, role).map(|main| &main.image));
            fields
        });
    driver["podName"] = json!(pod_name(connect));
    executor["instances"] = json!(spec.executor.instances);
    let (type_, main_class) = match spec.engine() {
        Engine::Spark => ("Scala", Some(MAIN_CLASS)),
        // Its clients send functions in Python.
        Engine::Native => ("Python", None),
    };
    json!({
        "type": type_,
        "engine": spec.engine(),
        "mainClass": main_class,
        "sparkVersion": spec.spark_version,
        "image": spec.image,
        "sparkConf": conf,
        "hadoopConf": BTreeMap::from_iter(hadoop),
        "dynamicAllocation": spec.dynamic_allocation,
        "driver": driver,
        "executor": executor,
    })
}

fn main_container(pod: &ConnectPod, role: Role) -> Option<&Container> {
    let containers = &pod.template.as_ref()?.spec.as_ref()?.containers;
    containers.iter().find(|container| container.name == role.container()).or(containers.first())
}

/// Takes from an object what would make it a `SparkApplication`'s, and marks it as the server's.
fn claim(metadata: &mut ObjectMeta, connect: &Connect) {
    let all = metadata.labels.get_or_insert_default();
    all.remove(labels::APP_NAME);
    all.remove(labels::MUTATED_BY_OPERATOR);
    all.insert(labels::CONNECT_NAME.to_owned(), connect.name_any());
    metadata.owner_references = None;
}

fn owner(connect: &Connect) -> Vec<OwnerReference> {
    let owner = connect.controller_owner_ref(&());
    Vec::from_iter(owner.map(|owner| OwnerReference { block_owner_deletion: Some(true), ..owner }))
}

/// Kubeflow's server pods have these labels too.
fn selector(connect: &Connect) -> [(String, String); 3] {
    [
        (labels::LAUNCHED_BY_OPERATOR, "true"),
        (labels::CONNECT_NAME, &connect.name_any()),
        (labels::SPARK_ROLE, labels::ROLE_CONNECT_SERVER),
    ]
    .map(|(key, value)| (key.to_owned(), value.to_owned()))
}

/// A setting that is not a port is refused when the pod is built.
fn port(spec: &SparkConnectSpec, (_, default, _, key): Port) -> u16 {
    let mut conf = SparkConf::new();
    conf.extend(spec.spark_conf.get_key_value(key));
    conf.get(&ConfigEntry::<u16>::parsed(key)).ok().filter(|&port| port != 0).unwrap_or(default)
}

fn target_port(spec: &SparkConnectSpec, service_port: Port) -> IntOrString {
    IntOrString::Int(port(spec, service_port).into())
}

/// The Service that clients call, with a digest of itself in an annotation. It outlives each server pod.
pub fn service(connect: &Connect, spec: &SparkConnectSpec) -> Service {
    let given = spec.server.service.as_deref().cloned().unwrap_or_default();
    let name = given.metadata.name.filter(|name| !name.is_empty());
    let mut fields = given.spec.unwrap_or_default();
    fields.selector.get_or_insert_default().extend(selector(connect));
    let ports = fields.ports.get_or_insert_default();
    let served: &[Port] = if spec.engine() == Engine::Spark { &PORTS } else { &[CONNECT_PORT] };
    for port @ (name, number, protocol, _) in served.iter().copied() {
        match ports.iter_mut().find(|own| own.name.as_deref() == Some(name) || own.port == i32::from(number)) {
            Some(own) => {
                own.name.get_or_insert_with(|| name.to_owned());
                own.target_port.get_or_insert_with(|| target_port(spec, port));
            }
            None => ports.push(ServicePort {
                name: Some(name.to_owned()),
                port: number.into(),
                target_port: Some(target_port(spec, port)),
                app_protocol: Some(protocol.to_owned()),
                ..ServicePort::default()
            }),
        }
    }
    let mut metadata = ObjectMeta {
        name: name.or_else(|| Some(names::shortened(&connect.name_any(), "server", MAX_LABEL_LENGTH))),
        namespace: connect.namespace(),
        labels: given.metadata.labels,
        annotations: given.metadata.annotations,
        ..ObjectMeta::default()
    };
    claim(&mut metadata, connect);
    metadata.owner_references = Some(owner(connect));
    let mut service = Service { metadata, spec: Some(fields), status: None };
    service.labels_mut().insert(labels::CREATED_BY_OPERATOR.to_owned(), "true".to_owned());
    let digest = hash(json!(service));
    service.annotations_mut().insert(labels::SPEC_HASH.to_owned(), digest.into());
    service
}
