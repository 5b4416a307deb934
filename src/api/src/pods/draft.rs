//! Shapes a driver or an executor pod from the role's template, its fields and the settings.
//! Nothing here depends on the engine.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Engine, Role, RoleSpec, labels, names, resources};
use firesteel_conf::{ByteUnit, ConfError, keys, parse_size};
use k8s_openapi::api::core::v1::{Container, ContainerPort, LocalObjectReference, Pod, PodSpec};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use super::settings::{PULL_POLICY, PULL_SECRETS, Settings, role_key};
use super::{Attempt, SpecError, env, volumes};

/// A pod with Spark's container held apart from the others.
pub struct Draft {
    pub role: Role,
    pub metadata: ObjectMeta,
    pub spec: PodSpec,
    pub main: Container,
    pub memory_limit_mib: u64,
    /// The volumes that settings give this pod. Those of an executor on Apache Spark are left for its driver to add.
    pub volumes_from_settings: BTreeSet<String>,
}

impl Draft {
    /// Spark's container goes first, where `kubectl logs` and Airflow look for it.
    pub fn into_pod(mut self) -> Pod {
        self.spec.containers.insert(0, self.main);
        Pod { metadata: self.metadata, spec: Some(self.spec), status: None }
    }

    pub fn has_volume(&self, name: &str) -> bool {
        self.volumes_from_settings.contains(name)
            || self.spec.volumes.iter().flatten().any(|volume| volume.name == name)
    }

    /// Adds arguments that reach the program as they are.
    pub fn add_args<'a>(&mut self, args: impl IntoIterator<Item = &'a str>) {
        append(&mut self.main.args, args.into_iter().map(literal_arg));
    }

    pub fn set_memory(&mut self, request_mib: u64, limit_mib: u64) {
        let resources = self.main.resources.get_or_insert_default();
        for (amounts, mib) in [(&mut resources.requests, request_mib), (&mut resources.limits, limit_mib)] {
            append(amounts, [("memory".to_owned(), Quantity(format!("{mib}Mi")))]);
        }
        self.memory_limit_mib = limit_mib;
    }
}

/// A word of a container's command. Kubernetes would expand `$(NAME)`, and read `$$` as `$`.
pub fn literal_arg(arg: &str) -> String {
    arg.replace('$', "$$")
}

/// The pod of `role`, with all that the manifest says of it.
pub fn shape(attempt: &mut Attempt, role: Role) -> Result<Draft, SpecError> {
    let fields = role.of(attempt.spec);
    let mut pod = from_template(attempt, role);
    add_metadata(attempt, &mut pod)?;
    add_image(attempt, &mut pod);
    add_resources(attempt, &mut pod)?;
    env::add_all(attempt, &mut pod)?;
    add_placement(attempt, &mut pod);
    add_plain_fields(fields, &mut pod);
    volumes::add_all(attempt, &mut pod)?;
    Ok(pod)
}

fn from_template(attempt: &mut Attempt, role: Role) -> Draft {
    let template = role.of(attempt.spec).template.as_deref().cloned().unwrap_or_default();
    let (metadata, mut spec) = (template.metadata.unwrap_or_default(), template.spec.unwrap_or_default());
    let index = spec.containers.iter().position(|container| container.name == role.container()).unwrap_or(0);
    let mut main = if spec.containers.is_empty() { Container::default() } else { spec.containers.remove(index) };
    // Apache Spark's image has an entry point, which a template may replace.
    let is_native = attempt.spec.engine() == Engine::Native;
    let overridden = [
        ("metadata.name", metadata.name.is_some() || metadata.generate_name.is_some()),
        ("metadata.namespace", metadata.namespace.is_some()),
        ("metadata.ownerReferences", metadata.owner_references.is_some()),
        ("restartPolicy", spec.restart_policy.as_ref().is_some_and(|policy| policy != "Never")),
        ("command", is_native && main.command.take().is_some()),
        ("args", is_native && main.args.take().is_some()),
    ];
    for (field, _) in overridden.into_iter().filter(|(_, is_set)| *is_set) {
        attempt.warnings.push(format!("{field} in {role}.template has no effect: Firesteel sets it"));
    }
    spec.restart_policy = Some("Never".to_owned());
    spec.service_account_name = spec.service_account_name.take().or(spec.service_account.take());
    let metadata = ObjectMeta {
        labels: metadata.labels,
        annotations: metadata.annotations,
        finalizers: metadata.finalizers,
        ..ObjectMeta::default()
    };
    role.container().clone_into(&mut main.name);
    Draft { role, metadata, spec, main, memory_limit_mib: 0, volumes_from_settings: BTreeSet::new() }
}

fn add_metadata(attempt: &mut Attempt, pod: &mut Draft) -> Result<(), SpecError> {
    let role = pod.role;
    let mut own = attempt.reserved_labels.clone();
    own.extend([(labels::SPARK_ROLE, role.to_string()), (labels::SPARK_APP_SELECTOR, attempt.application_id.clone())]);
    let chosen = with_ids(attempt, role, "label.");
    if let Some((key, _)) = chosen.iter().find(|(key, value)| own.iter().any(|own| own.0 == key && own.1 != *value)) {
        return Err(SpecError::Invalid(format!("the {role} label {key} is reserved: Firesteel sets it")));
    }
    let all = pod.metadata.labels.get_or_insert_default();
    let name = attempt.settings.conf.get(&keys::APP_NAME)?;
    all.insert(labels::SPARK_APP_NAME.to_owned(), names::app_name_label(&name));
    all.extend(attempt.inherited_labels.clone());
    all.extend(chosen);
    all.extend(own.into_iter().map(|(key, value)| (key.to_owned(), value)));
    append(&mut pod.metadata.annotations, with_ids(attempt, role, "annotation."));
    Ok(())
}

/// A role's labels or annotations, with Spark's placeholders filled in. An executor's id is for its driver to fill in.
fn with_ids(attempt: &mut Attempt, role: Role, kind: &str) -> Vec<(String, String)> {
    let id = &attempt.application_id;
    let entries = attempt.settings.with_prefix(&role_key(role, kind)).into_iter();
    let fill = |text: String| match (role, text.replace("{{APP_ID}}", id)) {
        (Role::Driver, text) => text.replace("{{EXECUTOR_ID}}", ""),
        (Role::Executor, text) => text,
    };
    entries.map(|(key, text)| (key, fill(text))).collect()
}

fn add_image(attempt: &mut Attempt, pod: &mut Draft) {
    let image = non_empty(&pod.role.of(attempt.spec).image).or_else(|| non_empty(&attempt.spec.image));
    replace(&mut pod.main.image, image);
    replace(&mut pod.main.image_pull_policy, attempt.settings.text(PULL_POLICY));
    let secrets = attempt.settings.text(PULL_SECRETS).unwrap_or_default();
    add_pull_secrets(pod, secrets.split(',').map(str::trim).filter(|name| !name.is_empty()));
}

/// Adds the image pull secrets with these names.
pub fn add_pull_secrets<'a>(pod: &mut Draft, names: impl Iterator<Item = &'a str>) {
    append(&mut pod.spec.image_pull_secrets, names.map(|name| LocalObjectReference { name: name.to_owned() }));
}

fn add_resources(attempt: &mut Attempt, pod: &mut Draft) -> Result<(), SpecError> {
    let (role, settings) = (pod.role, &mut attempt.settings);
    let fields = role.of(attempt.spec);
    settings.mark_read(resources::OVERHEAD_FACTOR.key());
    let memory = resources::pod_memory_mib(&settings.conf, role, resources::DEFAULT_OVERHEAD_FACTOR)?;
    let cores = settings.get(resources::keys_of(role).cores)?;
    let mut cpu = |key: &str| -> Result<Option<(String, f64)>, ConfError> {
        let key = role_key(role, key);
        let invalid = |text: &str| ConfError::invalid(&key, text, "must be a number of cores, such as 2 or 500m");
        settings.text(&key).map(|text| Ok((text.clone(), millicores(&text).ok_or_else(|| invalid(&text))?))).transpose()
    };
    let request = cpu("request.cores")?.unwrap_or_else(|| (cores.to_string(), f64::from(cores) * 1000.0));
    let limit = cpu("limit.cores")?;
    // The API server would say so too, but of an executor only after the driver has started.
    if let Some(limit) = limit.as_ref().filter(|limit| limit.1 < request.1) {
        return Err(SpecError::Invalid(format!(
            "{role}.coreLimit {} is below the CPU request of {}; lower coreRequest or raise the limit",
            limit.0, request.0
        )));
    }
    let memory_limit = non_empty(&fields.memory_limit).map(|text| memory_limit_mib(role, &text, memory)).transpose()?;
    pod.set_memory(memory, memory_limit.unwrap_or(memory));

    let gpu = fields.gpu.iter().filter(|gpu| gpu.is_wanted()).map(|gpu| (gpu.name.clone(), gpu.quantity.to_string()));
    let limits = limit.map(|limit| ("cpu".to_owned(), limit.0)).into_iter().chain(custom_resources(settings, role)?);
    let resources = pod.main.resources.get_or_insert_default();
    append(&mut resources.requests, [("cpu".to_owned(), Quantity(request.0))]);
    append(&mut resources.limits, limits.chain(gpu).map(|(name, amount)| (name, Quantity(amount))));
    Ok(())
}

/// The amounts of `spark.<role>.resource.<name>.amount`, by the names that Kubernetes knows them by.
fn custom_resources(settings: &mut Settings, role: Role) -> Result<Vec<(String, String)>, ConfError> {
    let prefix = format!("spark.{role}.resource.");
    let mut amounts = Vec::new();
    for (key, text) in settings.with_prefix(&prefix) {
        let Some(name) = key.strip_suffix(".amount") else { continue };
        let invalid = |_| ConfError::invalid(&format!("{prefix}{key}"), &text, "must be a whole number");
        let amount: u64 = text.trim().parse().map_err(invalid)?;
        if amount > 0 {
            let key = format!("{prefix}{name}.vendor");
            let vendor = settings.text(&key).ok_or(ConfError::Missing { key })?;
            amounts.push((format!("{vendor}/{name}"), amount.to_string()));
        }
    }
    Ok(amounts)
}

fn millicores(text: &str) -> Option<f64> {
    let (number, scale) = text.strip_suffix('m').map_or((text, 1000.0), |number| (number, 1.0));
    let is_decimal = number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    number.parse::<f64>().ok().filter(|_| is_decimal).map(|number| (number * scale).round())
}

/// Takes Spark's suffixes and Kubernetes' binary ones. To Kubernetes, `512m` would be half a byte.
fn memory_limit_mib(role: Role, text: &str, request_mib: u64) -> Result<u64, SpecError> {
    let invalid = |rule: String| SpecError::Invalid(format!("invalid value {text:?} for {role}.memoryLimit: {rule}"));
    let bytes = parse_size(text.strip_suffix('i').unwrap_or(text), ByteUnit::MiB)
        .map_err(|_| invalid("must be a whole number with a unit, such as 4g or 4Gi".to_owned()))?;
    match bytes >> 20 {
        limit if limit < request_mib => Err(invalid(format!("must be at least memory plus overhead, {request_mib}Mi"))),
        limit => Ok(limit),
    }
}

fn add_placement(attempt: &mut Attempt, pod: &mut Draft) {
    let settings = &mut attempt.settings;
    let mut selector = BTreeMap::from_iter(settings.with_prefix("spark.kubernetes.node.selector."));
    selector.extend(settings.with_prefix(&role_key(pod.role, "node.selector.")));
    append(&mut pod.spec.node_selector, selector);
    replace(&mut pod.spec.scheduler_name, settings.text("spark.kubernetes.scheduler.name"));
    replace(&mut pod.spec.scheduler_name, settings.text(&role_key(pod.role, "scheduler.name")));
}

/// The fields that no setting stands for. Lists add to the template's, and the rest replace it.
fn add_plain_fields(fields: &RoleSpec, pod: &mut Draft) {
    let (spec, main) = (&mut pod.spec, &mut pod.main);
    spec.containers.extend(fields.sidecars.clone());
    append(&mut spec.init_containers, fields.init_containers.clone());
    append(&mut spec.tolerations, fields.tolerations.clone());
    append(&mut spec.host_aliases, fields.host_aliases.clone());
    let ports = fields.ports.iter().map(|port| ContainerPort {
        name: Some(port.name.clone()),
        protocol: non_empty(&port.protocol),
        container_port: port.container_port,
        ..ContainerPort::default()
    });
    append(&mut main.ports, ports);

    replace(&mut spec.service_account_name, non_empty(&fields.service_account));
    replace(&mut spec.priority_class_name, non_empty(&fields.priority_class_name));
    replace(&mut spec.affinity, fields.affinity.as_deref().cloned());
    replace(&mut spec.dns_config, fields.dns_config.clone());
    replace(&mut spec.security_context, fields.pod_security_context.as_deref().cloned());
    replace(&mut spec.share_process_namespace, fields.share_process_namespace);
    replace(&mut spec.termination_grace_period_seconds, fields.termination_grace_period_seconds);
    replace(&mut spec.host_network, fields.host_network);
    replace(&mut main.security_context, fields.security_context.as_deref().cloned());
    replace(&mut main.lifecycle, fields.lifecycle.as_deref().cloned());
    if fields.host_network == Some(true) {
        spec.dns_policy = Some("ClusterFirstWithHostNet".to_owned());
    }
}

/// The text without spaces around it, unless nothing is left.
pub fn non_empty(text: &Option<String>) -> Option<String> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}

fn replace<T>(field: &mut Option<T>, value: Option<T>) {
    if value.is_some() {
        *field = value;
    }
}

/// Adds to a list or a map of a Kubernetes object, which stays unset if there is nothing to add.
pub fn append<T, C: Default + Extend<T>>(collection: &mut Option<C>, items: impl IntoIterator<Item = T>) {
    let mut items = items.into_iter().peekable();
    if items.peek().is_some() {
        collection.get_or_insert_default().extend(items);
    }
}
