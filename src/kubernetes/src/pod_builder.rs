//! Executor pods, made from the template.

use std::collections::BTreeSet;
use std::ffi::OsString;

use firesteel_api::pods::draft::literal_arg;
use firesteel_api::pods::env::{field_env, literal_env};
use firesteel_api::{labels, names};
use firesteel_conf::{ConfError, SparkConf, keys};
use firesteel_core::{DriverHandle, executor_env};
use k8s_openapi::api::core::v1::{Container, NodeSelectorRequirement, NodeSelectorTerm, Pod, PreferredSchedulingTerm};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::{Resource, ResourceExt};

use crate::conf::POD_NAME_PREFIX;
use crate::error::Error;
use crate::image::{driver_container, pinned_image};
use crate::pod_state::cannot_pull_image;

/// Makes this application's executor pods, and knows them again.
pub(crate) struct PodBuilder {
    /// All that executors have in common.
    template: Pod,
    prefix: String,
    cores: u32,
    /// The uid of the pods' owner.
    owner: Option<String>,
    inherits_image: bool,
    /// Replaces the template's image, unless `pin_has_failed`.
    pinned_image: Option<String>,
    pin_has_failed: bool,
}

impl PodBuilder {
    /// Adds the command to the pod of a [`crate::template::Template`].
    pub(crate) fn new(mut template: Pod, prefix: String, cores: u32, arguments: &[OsString]) -> Result<Self, Error> {
        // The kubelet would start a new process under an id that has been used.
        template.spec.get_or_insert_default().restart_policy = Some("Never".to_owned());
        let container = executor_container(&mut template);
        let inherits_image = container.image.as_deref().is_none_or(str::is_empty);
        // Another image may hold the program in another place.
        if inherits_image {
            container.command = Some(vec![literal_arg(&std::env::current_exe()?.to_string_lossy())]);
        }
        container.args = Some(arguments.iter().map(|argument| literal_arg(&argument.to_string_lossy())).collect());
        // The end of its log then says why an executor failed, even after its pod is deleted.
        container.termination_message_policy.get_or_insert_with(|| "FallbackToLogsOnError".to_owned());
        Ok(Self { template, prefix, cores, owner: None, inherits_image, pinned_image: None, pin_has_failed: false })
    }

    /// Whether executors run the driver's image, because the template names none.
    pub(crate) fn inherits_image(&self) -> bool {
        self.inherits_image
    }

    /// The pods are deleted with `owner`.
    pub(crate) fn set_owner(&mut self, owner: &impl Resource<DynamicType = ()>) {
        self.owner = owner.uid();
        self.template.owner_references_mut().extend(owner_reference(owner));
    }

    /// Makes `driver` the pods' owner, and the source of their image.
    pub(crate) fn set_driver_pod(&mut self, driver: &Pod) {
        self.set_owner(driver);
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

    pub(crate) fn build(&self, id: u32, driver: &DriverHandle, avoided_nodes: &BTreeSet<&str>) -> Pod {
        let mut pod = self.template.clone();
        pod.metadata.name = Some(self.name(id));
        pod.metadata.namespace = None;
        let id = id.to_string();
        let own_labels = selector_labels(driver).into_iter().chain([(labels::SPARK_EXECUTOR_ID, id.as_str())]);
        pod.labels_mut().extend(own_labels.map(|(key, value)| (key.to_owned(), value.to_owned())));

        let metadata = &mut pod.metadata;
        for (_, text) in metadata.labels.iter_mut().chain(&mut metadata.annotations).flatten() {
            *text = text.replace("{{EXECUTOR_ID}}", &id);
        }
        avoid_nodes(&mut pod, avoided_nodes);

        let mut env =
            Vec::from_iter(driver.executor_env(&id, self.cores).into_iter().map(|it| literal_env(it.0, it.1)));
        env.push(field_env(executor_env::EXECUTOR_POD_IP, "status.podIP"));
        env.push(field_env(executor_env::NODE_NAME, "spec.nodeName"));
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

/// To block the owner's deletion would take the right to update its finalizers.
pub(crate) fn owner_reference(owner: &impl Resource<DynamicType = ()>) -> Option<OwnerReference> {
    owner.controller_owner_ref(&()).map(|reference| OwnerReference { block_owner_deletion: None, ..reference })
}

/// It is only a preference: a node that is suspected is better than none.
fn avoid_nodes(pod: &mut Pod, nodes: &BTreeSet<&str>) {
    if nodes.is_empty() {
        return;
    }
    // A requirement on a field takes one value.
    let other_than = |node: &&str| NodeSelectorRequirement {
        key: "metadata.name".to_owned(),
        operator: "NotIn".to_owned(),
        values: Some(vec![(*node).to_owned()]),
    };
    let preference =
        NodeSelectorTerm { match_fields: Some(nodes.iter().map(other_than).collect()), ..Default::default() };
    let affinity = pod.spec.get_or_insert_default().affinity.get_or_insert_default();
    let terms =
        &mut affinity.node_affinity.get_or_insert_default().preferred_during_scheduling_ignored_during_execution;
    terms.get_or_insert_default().push(PreferredSchedulingTerm { preference, weight: 100 });
}

fn executor_container(pod: &mut Pod) -> &mut Container {
    let mut containers = pod.spec.iter_mut().flat_map(|spec| &mut spec.containers);
    containers.find(|container| container.name == names::EXECUTOR_CONTAINER).expect("the template was checked for it")
}

/// What the names of the executor pods begin with.
pub(crate) fn prefix(conf: &SparkConf) -> Result<String, ConfError> {
    if let Some(prefix) = conf.get_optional(&POD_NAME_PREFIX)? {
        return Ok(prefix);
    }
    let name = names::app_name_label(&conf.get(&keys::APP_NAME)?);
    let random = &uuid::Uuid::new_v4().simple().to_string()[..12];
    Ok(names::shortened(if name.is_empty() { "spark" } else { &name }, random, names::MAX_EXECUTOR_PREFIX_LENGTH))
}
