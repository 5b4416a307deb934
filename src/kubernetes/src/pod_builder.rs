//! Executor pods, made from the template.

use std::fs::File;
use std::io::Read;

use firesteel_api::{labels, names};
use firesteel_conf::{SparkConf, keys};
use firesteel_core::{DriverHandle, executor_env};
use k8s_openapi::api::core::v1::{Container, EnvVar, EnvVarSource, ObjectFieldSelector, Pod};
use kube::{Resource, ResourceExt};

use crate::conf::{POD_NAME_PREFIX, POD_TEMPLATE_FILE};
use crate::error::Error;
use crate::image::{driver_container, pinned_image};
use crate::pod_state::cannot_pull_image;

/// The API server takes no larger request.
const MAX_TEMPLATE_BYTES: u64 = 3 << 20;

/// Makes this application's executor pods, and knows them again.
#[derive(Clone)]
pub(crate) struct PodBuilder {
    /// All that executors have in common.
    template: Pod,
    prefix: String,
    cores: u32,
    /// The driver pod's uid.
    owner: Option<String>,
    inherits_image: bool,
    /// Replaces the template's image, unless `pin_has_failed`.
    pinned_image: Option<String>,
    pin_has_failed: bool,
}

impl PodBuilder {
    /// Reads the template, and adds the command.
    pub(crate) fn new(conf: &SparkConf) -> Result<Self, Error> {
        let path = conf.get_optional(&POD_TEMPLATE_FILE)?.ok_or(Error::NoTemplate)?;
        let mut template = read_template(&path).map_err(|reason| Error::Template { path, reason })?;
        // The kubelet would start a new process under an id that has been used.
        template.spec.get_or_insert_default().restart_policy = Some("Never".to_owned());
        let container = executor_container(&mut template);
        container.command = Some(vec![std::env::current_exe()?.to_string_lossy().into_owned(), "executor".to_owned()]);
        container.args = None;
        // The end of its log then says why an executor failed, even after its pod is deleted.
        container.termination_message_policy.get_or_insert_with(|| "FallbackToLogsOnError".to_owned());
        let inherits_image = container.image.as_deref().is_none_or(str::is_empty);
        let prefix = match conf.get_optional(&POD_NAME_PREFIX)? {
            Some(prefix) => prefix,
            None => default_prefix(&conf.get(&keys::APP_NAME)?),
        };
        let cores = conf.get(&keys::EXECUTOR_CORES)?;
        Ok(Self { template, prefix, cores, owner: None, inherits_image, pinned_image: None, pin_has_failed: false })
    }

    pub(crate) fn cores(&self) -> u32 {
        self.cores
    }

    /// Whether executors run the driver's image, because the template names none.
    pub(crate) fn inherits_image(&self) -> bool {
        self.inherits_image
    }

    /// Makes `driver` the pods' owner, and the source of their image.
    pub(crate) fn set_driver_pod(&mut self, driver: &Pod) {
        self.owner = driver.uid();
        // To block the owner's deletion would take the right to update its finalizers.
        let owner = driver.controller_owner_ref(&()).map(|mut owner| {
            owner.block_owner_deletion = None;
            owner
        });
        self.template.owner_references_mut().extend(owner);
        if let Some(source) = driver_container(driver).filter(|_| self.inherits_image) {
            let container = executor_container(&mut self.template);
            container.image = source.image.clone();
            container.image_pull_policy = container.image_pull_policy.take().or(source.image_pull_policy.clone());
            self.pin_image(driver);
        }
    }

    /// Gives later pods the digest that `driver` runs, so that a tag that moves cannot mix builds.
    pub(crate) fn pin_image(&mut self, driver: &Pod) {
        self.pinned_image = pinned_image(driver);
    }

    /// Goes back to the tag if `pod` cannot pull the digest, and says whether that is so. A node can
    /// hold an image that no registry does. Should the tag be another build, the driver refuses it.
    pub(crate) fn unpin_if_unpullable(&mut self, pod: &Pod) -> bool {
        let mut images = pod.spec.iter().flat_map(|spec| &spec.containers).filter_map(|it| it.image.as_ref());
        let is_unpullable = cannot_pull_image(pod) && images.any(|image| Some(image) == self.pinned_image.as_ref());
        self.pin_has_failed |= is_unpullable;
        is_unpullable
    }

    pub(crate) fn name(&self, id: u32) -> String {
        names::executor_pod(&self.prefix, id)
    }

    /// The id of the executor in `pod`, unless that belongs to another driver with the same application id.
    pub(crate) fn executor_id(&self, pod: &Pod) -> Option<u32> {
        let id = pod.labels().get(labels::SPARK_EXECUTOR_ID)?.parse().ok()?;
        let is_owned = self.owner.as_ref().is_none_or(|uid| pod.owner_references().iter().any(|it| it.uid == *uid));
        (is_owned && pod.name_any() == self.name(id)).then_some(id)
    }

    pub(crate) fn build(&self, id: u32, driver: &DriverHandle) -> Pod {
        let mut pod = self.template.clone();
        pod.metadata.name = Some(self.name(id));
        pod.metadata.namespace = None;
        let id = id.to_string();
        let own_labels = selector_labels(driver).into_iter().chain([(labels::SPARK_EXECUTOR_ID, id.as_str())]);
        pod.labels_mut().extend(own_labels.map(|(key, value)| (key.to_owned(), value.to_owned())));

        let literal = |(name, value): (&str, _)| EnvVar { name: name.to_owned(), value: Some(value), value_from: None };
        let mut env: Vec<_> = driver.executor_env(&id, self.cores).into_iter().map(literal).collect();
        let pod_ip = ObjectFieldSelector { field_path: "status.podIP".to_owned(), api_version: None };
        env.push(EnvVar {
            name: executor_env::EXECUTOR_POD_IP.to_owned(),
            value: None,
            value_from: Some(EnvVarSource { field_ref: Some(pod_ip), ..EnvVarSource::default() }),
        });
        let container = executor_container(&mut pod);
        // Ours come first, so that the user's can refer to them, and cannot be replaced.
        let mut users = container.env.take().unwrap_or_default();
        users.retain(|user| env.iter().all(|own| own.name != user.name));
        env.extend(users);
        container.env = Some(env);
        container.image = self.pinned_image.clone().filter(|_| !self.pin_has_failed).or(container.image.take());
        pod
    }
}

/// Selects the application's executor pods.
pub(crate) fn selector(driver: &DriverHandle) -> String {
    selector_labels(driver).map(|(key, value)| format!("{key}={value}")).join(",")
}

fn selector_labels(driver: &DriverHandle) -> [(&str, &str); 2] {
    [(labels::SPARK_APP_SELECTOR, driver.application_id()), (labels::SPARK_ROLE, labels::ROLE_EXECUTOR)]
}

fn read_template(path: &str) -> Result<Pod, String> {
    let mut text = String::new();
    File::open(path)
        .and_then(|file| file.take(MAX_TEMPLATE_BYTES + 1).read_to_string(&mut text))
        .map_err(|error| error.to_string())?;
    if text.len() as u64 > MAX_TEMPLATE_BYTES {
        return Err(format!("it is larger than {} MiB", MAX_TEMPLATE_BYTES >> 20));
    }
    let pod: Pod = yaml_serde::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| error.to_string())?;
    let mut containers = pod.spec.iter().flat_map(|spec| &spec.containers);
    let container = containers
        .find(|container| container.name == names::EXECUTOR_CONTAINER)
        .ok_or_else(|| format!("it has no container called {}", names::EXECUTOR_CONTAINER))?;
    // The driver does not add it, because it would stand in the pod for anybody to read.
    let secret = executor_env::AUTH_SECRET;
    if container.env_from.is_none() && container.env.iter().flatten().all(|variable| variable.name != secret) {
        return Err(format!("its container must get {secret} from the same Secret as the driver"));
    }
    Ok(pod)
}

fn executor_container(pod: &mut Pod) -> &mut Container {
    let mut containers = pod.spec.iter_mut().flat_map(|spec| &mut spec.containers);
    containers.find(|container| container.name == names::EXECUTOR_CONTAINER).expect("the template was checked for it")
}

fn default_prefix(app_name: &str) -> String {
    let name = app_name.to_ascii_lowercase();
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let base = if words.is_empty() { "spark".to_owned() } else { words.join("-") };
    names::shortened(&base, &uuid::Uuid::new_v4().simple().to_string()[..12], names::MAX_EXECUTOR_PREFIX_LENGTH)
}
