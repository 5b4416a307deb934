//! Shapes a driver or an executor pod from the role's template, its fields and the settings.
//! Nothing here depends on the engine.

use std::collections::BTreeMap;

use firesteel_api::{Role, RoleSpec, SecretType, labels, names, resources};
use firesteel_conf::{ByteUnit, ConfError, parse_size};
use k8s_openapi::api::core::v1::{
    Container, ContainerPort, EnvVar, EnvVarSource, LocalObjectReference, Pod, PodSpec, SecretKeySelector,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::ResourceExt;

use super::settings::{PULL_POLICY, PULL_SECRETS, env_prefix, role_key};
use super::{Attempt, SpecError, volumes};

/// A pod with Spark's container held apart from the others.
pub(super) struct Draft {
    pub role: Role,
    pub metadata: ObjectMeta,
    pub spec: PodSpec,
    pub main: Container,
}

impl Draft {
    /// Spark's container goes first, where `kubectl logs` and Airflow look for it.
    pub fn into_pod(mut self) -> Pod {
        self.spec.containers.insert(0, self.main);
        Pod { metadata: self.metadata, spec: Some(self.spec), status: None }
    }

    pub fn has_volume(&self, name: &str) -> bool {
        self.spec.volumes.iter().flatten().any(|volume| volume.name == name)
    }
}

/// The pod of `role`, with all that the manifest says of it.
pub(super) fn shape(attempt: &mut Attempt, role: Role) -> Result<Draft, SpecError> {
    let fields = role.of(attempt.spec);
    let mut pod = from_template(attempt, role);
    add_metadata(attempt, &mut pod)?;
    add_image(attempt, &mut pod);
    add_resources(attempt, &mut pod)?;
    add_env(attempt, &mut pod)?;
    add_placement(attempt, &mut pod);
    add_plain_fields(fields, &mut pod);
    volumes::add_all(attempt, &mut pod)?;
    Ok(pod)
}

fn from_template(attempt: &mut Attempt, role: Role) -> Draft {
    let template = role.of(attempt.spec).template.as_deref().cloned().unwrap_or_default();
    let (metadata, mut spec) = (template.metadata.unwrap_or_default(), template.spec.unwrap_or_default());
    let index = spec.containers.iter().position(|container| container.name == role.container()).unwrap_or(0);
    let main = if spec.containers.is_empty() { Container::default() } else { spec.containers.remove(index) };
    let overridden = [
        ("metadata.name", metadata.name.is_some() || metadata.generate_name.is_some()),
        ("metadata.namespace", metadata.namespace.is_some()),
        ("metadata.ownerReferences", metadata.owner_references.is_some()),
        ("restartPolicy", spec.restart_policy.as_ref().is_some_and(|policy| policy != "Never")),
        ("command", main.command.is_some()),
        ("args", main.args.is_some()),
    ];
    for (field, _) in overridden.into_iter().filter(|(_, is_set)| *is_set) {
        attempt.warnings.push(format!("{field} in {role}.template has no effect: the operator sets it"));
    }
    spec.restart_policy = Some("Never".to_owned());
    spec.service_account_name = spec.service_account_name.take().or(spec.service_account.take());
    let metadata = ObjectMeta {
        namespace: attempt.app.metadata.namespace.clone(),
        labels: metadata.labels,
        annotations: metadata.annotations,
        finalizers: metadata.finalizers,
        ..ObjectMeta::default()
    };
    let main = Container { name: role.container().to_owned(), command: None, args: None, ..main };
    Draft { role, metadata, spec, main }
}

fn add_metadata(attempt: &mut Attempt, pod: &mut Draft) -> Result<(), SpecError> {
    let (app, role) = (attempt.app, pod.role);
    let own = [
        (labels::APP_NAME, app.name().to_owned()),
        (labels::LAUNCHED_BY_OPERATOR, "true".to_owned()),
        (labels::SUBMISSION_ID, attempt.id.to_owned()),
        (labels::SPARK_ROLE, role.to_string()),
        (labels::SPARK_APP_SELECTOR, names::application_id(attempt.id)),
    ];
    let chosen = attempt.settings.with_prefix(&role_key(role, "label."));
    if let Some((key, _)) = chosen.iter().find(|(key, value)| own.iter().any(|own| own.0 == key && own.1 != *value)) {
        return Err(SpecError::Invalid(format!("the {role} label {key} is reserved: the operator sets it")));
    }
    let all = pod.metadata.labels.get_or_insert_default();
    all.insert(labels::SPARK_APP_NAME.to_owned(), app.name().to_owned());
    all.extend(app.labels().clone().into_iter().filter(|(key, _)| !key.starts_with(labels::KUEUE_PREFIX)));
    all.extend(chosen);
    all.extend(own.map(|(key, value)| (key.to_owned(), value)));
    if role.of(attempt.spec).template.is_none() {
        all.insert(labels::MUTATED_BY_OPERATOR.to_owned(), "true".to_owned());
    }
    append(&mut pod.metadata.annotations, attempt.settings.with_prefix(&role_key(role, "annotation.")));
    Ok(())
}

fn add_image(attempt: &mut Attempt, pod: &mut Draft) {
    let image = non_empty(&pod.role.of(attempt.spec).image).or_else(|| non_empty(&attempt.spec.image));
    replace(&mut pod.main.image, image);
    replace(&mut pod.main.image_pull_policy, attempt.settings.text(PULL_POLICY));
    let secrets = attempt.settings.text(PULL_SECRETS).unwrap_or_default();
    add_pull_secrets(pod, secrets.split(',').map(str::trim).filter(|name| !name.is_empty()));
}

/// Adds the image pull secrets with these names.
pub(super) fn add_pull_secrets<'a>(pod: &mut Draft, names: impl Iterator<Item = &'a str>) {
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
    let memory_limit = match non_empty(&fields.memory_limit) {
        Some(text) => memory_limit(role, &text, memory)?,
        None => format!("{memory}Mi"),
    };
    let gpu = fields.gpu.iter().filter(|gpu| gpu.is_wanted()).map(|gpu| (gpu.name.as_str(), gpu.quantity.to_string()));
    let limits = [("memory", memory_limit)].into_iter().chain(limit.map(|limit| ("cpu", limit.0))).chain(gpu);
    let quantity = |(name, amount): (&str, String)| (name.to_owned(), Quantity(amount));
    let resources = pod.main.resources.get_or_insert_default();
    append(&mut resources.requests, [("cpu", request.0), ("memory", format!("{memory}Mi"))].map(quantity));
    append(&mut resources.limits, limits.map(quantity));
    Ok(())
}

fn millicores(text: &str) -> Option<f64> {
    let (number, scale) = text.strip_suffix('m').map_or((text, 1000.0), |number| (number, 1.0));
    let is_decimal = number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    number.parse::<f64>().ok().filter(|_| is_decimal).map(|number| (number * scale).round())
}

/// Takes Spark's suffixes and Kubernetes' binary ones. To Kubernetes, `512m` would be half a byte.
fn memory_limit(role: Role, text: &str, request_mib: u64) -> Result<String, SpecError> {
    let invalid = |rule: String| SpecError::Invalid(format!("invalid value {text:?} for {role}.memoryLimit: {rule}"));
    let bytes = parse_size(text.strip_suffix('i').unwrap_or(text), ByteUnit::MiB)
        .map_err(|_| invalid("must be a whole number with a unit, such as 4g or 4Gi".to_owned()))?;
    match bytes >> 20 {
        limit if limit < request_mib => Err(invalid(format!("must be at least memory plus overhead, {request_mib}Mi"))),
        limit => Ok(format!("{limit}Mi")),
    }
}

/// Later variables win, and may refer to earlier ones as `$(NAME)`.
fn add_env(attempt: &mut Attempt, pod: &mut Draft) -> Result<(), SpecError> {
    let (role, fields) = (pod.role, pod.role.of(attempt.spec));
    let mut env = Vec::new();
    for (index, (name, value)) in attempt.settings.with_prefix(env_prefix(role)).into_iter().enumerate() {
        // Only a literal value has its references expanded.
        env.push(if looks_secret(&name) && !value.contains("$(") {
            let key = format!("{role}-env-{index}");
            attempt.secret_data.insert(key.clone(), value);
            secret_env(&name, &attempt.secret_name, &key)
        } else {
            literal_env(&name, value)
        });
    }
    let prefix = role_key(role, "secretKeyRef.");
    for (name, source) in attempt.settings.with_prefix(&prefix) {
        let (secret, key) = source.trim().split_once(':').ok_or_else(|| {
            SpecError::Invalid(format!("sparkConf {prefix}{name} must name a Secret and its key, as name:key"))
        })?;
        env.push(secret_env(&name, secret, key));
    }
    env.extend(fields.secrets.iter().filter_map(|secret| {
        let (name, file) = match secret.secret_type? {
            SecretType::Generic => return None,
            SecretType::GcpServiceAccount => ("GOOGLE_APPLICATION_CREDENTIALS", "key.json"),
            SecretType::HadoopDelegationToken => ("HADOOP_TOKEN_FILE_LOCATION", "hadoop.token"),
        };
        Some(literal_env(name, format!("{}/{file}", secret.path.trim_end_matches('/'))))
    }));
    append(&mut pod.main.env, env.into_iter().chain(fields.env.clone()));
    append(&mut pod.main.env_from, fields.env_from.clone());
    Ok(())
}

/// The words of Spark's default `spark.redaction.regex`.
fn looks_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['_', '.'], "");
    ["secret", "password", "token", "accesskey"].iter().any(|word| name.contains(word))
}

pub(super) fn literal_env(name: &str, value: String) -> EnvVar {
    EnvVar { name: name.to_owned(), value: Some(value), value_from: None }
}

pub(super) fn secret_env(name: &str, secret: &str, key: &str) -> EnvVar {
    let selector = SecretKeySelector { name: secret.to_owned(), key: key.to_owned(), optional: None };
    let source = EnvVarSource { secret_key_ref: Some(selector), ..EnvVarSource::default() };
    EnvVar { name: name.to_owned(), value: None, value_from: Some(source) }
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

fn non_empty(text: &Option<String>) -> Option<String> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}

fn replace<T>(field: &mut Option<T>, value: Option<T>) {
    if value.is_some() {
        *field = value;
    }
}

/// Adds to a list or a map of a Kubernetes object, which stays unset if there is nothing to add.
pub(super) fn append<T, C: Default + Extend<T>>(collection: &mut Option<C>, items: impl IntoIterator<Item = T>) {
    let mut items = items.into_iter().peekable();
    if items.peek().is_some() {
        collection.get_or_insert_default().extend(items);
    }
}
