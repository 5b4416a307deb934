//! The driver's ports, and the headless Service that gives it a name for executors to call.

use firesteel_api::{labels, names};
use firesteel_conf::{ConfError, ConfigEntry};
use k8s_openapi::api::core::v1::{Service, ServicePort, ServiceSpec};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::is_spark_3;
use crate::application::Application;
use crate::submission::{Attempt, SpecError, child_metadata};
use firesteel_api::pods::draft::append;

pub(super) const DRIVER_HOST: &str = "spark.driver.host";
pub(super) static DRIVER_PORT: ConfigEntry<u16> = ConfigEntry::<u16>::parsed("spark.driver.port")
    .default("7078")
    .check(|&port| port > 0, "must be a fixed port, because the driver's Service names it");
static DRIVER_BLOCK_MANAGER_PORT: ConfigEntry<u16> = ConfigEntry::parsed("spark.driver.blockManager.port");
static BLOCK_MANAGER_PORT: ConfigEntry<u16> = ConfigEntry::parsed("spark.blockManager.port").default("7079");
static UI_PORT: ConfigEntry<u16> = ConfigEntry::parsed("spark.ui.port").default("4040");
static CONNECT_PORT: ConfigEntry<u16> = ConfigEntry::parsed("spark.connect.grpc.binding.port").default("15002");

static IP_FAMILIES: ConfigEntry<String> = ConfigEntry::<String>::parsed("spark.kubernetes.driver.service.ipFamilies")
    .check(
        |families| ["IPv4", "IPv6", "IPv4,IPv6", "IPv6,IPv4"].contains(&families.as_str()),
        "must be IPv4, IPv6, or both with a comma between",
    );
static IP_FAMILY_POLICY: ConfigEntry<String> =
    ConfigEntry::<String>::parsed("spark.kubernetes.driver.service.ipFamilyPolicy").default("SingleStack").check(
        |policy| ["SingleStack", "PreferDualStack", "RequireDualStack"].contains(&policy.as_str()),
        "must be SingleStack, PreferDualStack or RequireDualStack",
    );

/// The driver's ports by name, except those that it picks at random.
pub(super) struct Ports(pub Vec<(&'static str, i32)>);

impl Ports {
    /// Reads the ports, and fixes in the properties those that Spark would otherwise pick at random.
    pub fn new(attempt: &mut Attempt) -> Result<Self, ConfError> {
        let conf = &mut attempt.settings.conf;
        let rpc = conf.get(&DRIVER_PORT)?;
        let blocks = conf.get_optional(&DRIVER_BLOCK_MANAGER_PORT)?.unwrap_or(conf.get(&BLOCK_MANAGER_PORT)?);
        conf.set(DRIVER_PORT.key(), rpc).set(DRIVER_BLOCK_MANAGER_PORT.key(), blocks);
        let connect = if is_spark_3(attempt.spec) { 0 } else { conf.get(&CONNECT_PORT)? };
        let ports = [
            ("driver-rpc-port", rpc),
            ("blockmanager", blocks),
            ("spark-ui", conf.get(&UI_PORT)?),
            ("spark-connect", connect),
        ];
        Ok(Self(ports.into_iter().filter(|port| port.1 != 0).map(|(name, port)| (name, port.into())).collect()))
    }
}

/// Builds the Service, and makes its name the driver's.
pub(super) fn headless(
    attempt: &mut Attempt,
    app: &Application,
    submission_id: &str,
    ports: &Ports,
) -> Result<Service, SpecError> {
    let (fields, settings) = (&attempt.spec.driver, &mut attempt.settings);
    if let Some(key) = [DRIVER_HOST, "spark.driver.bindAddress"].into_iter().find(|key| settings.conf.contains(key)) {
        return Err(SpecError::Invalid(format!("sparkConf may not set {key}: the driver's pod and Service decide it")));
    }
    let name = names::driver_service(app.name(), submission_id);
    settings.conf.set(DRIVER_HOST, format!("{name}.{}.svc", app.namespace()));

    let mut chosen = |kind: &str, field| {
        let prefix = format!("spark.kubernetes.driver.service.{kind}.");
        settings.set_all(&prefix, field);
        settings.with_prefix(&prefix)
    };
    let application_id = (labels::SPARK_APP_SELECTOR.to_owned(), attempt.application_id.clone());
    let mut metadata = child_metadata(app, &name);
    append(&mut metadata.labels, chosen("label", &fields.service_labels).into_iter().chain([application_id.clone()]));
    append(&mut metadata.annotations, chosen("annotation", &fields.service_annotations));

    let ports = ports.0.iter().map(|&(name, port)| ServicePort {
        name: Some(name.to_owned()),
        port,
        target_port: Some(IntOrString::Int(port)),
        ..ServicePort::default()
    });
    let families = settings.conf.get_optional(&IP_FAMILIES)?;
    let spec = ServiceSpec {
        cluster_ip: Some("None".to_owned()),
        // Unset, it is the cluster's own family. Spark's default of IPv4 fails on a cluster that has only IPv6.
        ip_families: families.map(|families| families.split(',').map(str::to_owned).collect()),
        ip_family_policy: Some(settings.get(&IP_FAMILY_POLICY)?),
        selector: Some([application_id, (labels::SPARK_ROLE.to_owned(), labels::ROLE_DRIVER.to_owned())].into()),
        ports: Some(ports.collect()),
        ..ServiceSpec::default()
    };
    Ok(Service { metadata, spec: Some(spec), status: None })
}
