//! The image that executors inherit from the driver.

use firesteel_api::names::DRIVER_CONTAINER;
use k8s_openapi::api::core::v1::{Container, Pod};

/// The driver's container: the one that the operator names so, or else the first.
pub(crate) fn driver_container(pod: &Pod) -> Option<&Container> {
    let containers = &pod.spec.as_ref()?.containers;
    containers.iter().find(|container| container.name == DRIVER_CONTAINER).or(containers.first())
}

/// What the kubelet says the driver runs. It says so about a second after the driver has started.
pub(crate) fn image_id(driver: &Pod) -> Option<&str> {
    let name = &driver_container(driver)?.name;
    let status = driver.status.as_ref()?.container_statuses.iter().flatten().find(|status| status.name == *name)?;
    Some(status.image_id.as_str()).filter(|id| !id.is_empty())
}

/// The driver's image by digest, if the pod's status gives one that other nodes can pull.
///
/// An image that was loaded into a node, as kind does, has no digest, or one under a made-up repository.
pub fn pinned_image(driver: &Pod) -> Option<String> {
    let container = driver_container(driver).filter(|it| it.image_pull_policy.as_deref() != Some("Never"))?;
    let image = container.image.as_deref().filter(|image| !image.contains('@'))?;
    let repository = image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(image, |(name, _)| name);
    let id = image_id(driver)?;
    let (pulled_from, digest) = id.strip_prefix("docker-pullable://").unwrap_or(id).split_once('@')?;
    (short_name(pulled_from) == short_name(repository)).then(|| format!("{repository}@{digest}"))
}

/// A repository without the parts that are implied for Docker Hub.
fn short_name(repository: &str) -> &str {
    let name = repository.strip_prefix("docker.io/").unwrap_or(repository);
    name.strip_prefix("library/").unwrap_or(name)
}
