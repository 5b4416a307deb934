//! The objects that accompany a driver pod: Services, Ingresses, ConfigMaps, PodGroups and the like.
//!
//! They are all created before the pod, and the status lists them, so that they can be removed whatever becomes of
//! the spec and of the operator's flags. Every call here is safe to repeat.

use firesteel_api::{CreatedObject, labels};
use kube::api::{DeleteParams, DynamicObject, ObjectMeta, PostParams, Preconditions};
use kube::core::{ApiResource, GroupVersionKind, Status, TypeMeta};
use kube::{Api, Client, ResourceExt};
use serde::Serialize;

/// The operator's name in events and managed fields.
pub const COMPONENT: &str = "firesteel-operator";

/// One object of an attempt.
#[derive(Clone, Debug)]
pub struct Companion {
    /// It has a type, a name and an owner.
    pub object: DynamicObject,
    /// Whether the driver cannot do without it. If another is refused, that is only a warning.
    pub is_required: bool,
    /// Whether it is removed as soon as the run ends. Otherwise it stays for as long as the driver pod.
    pub ends_with_run: bool,
}

impl Companion {
    /// An object that the driver needs, and that stays with its pod. It must serialize with `apiVersion` and `kind`.
    pub fn required(object: &impl Serialize) -> Self {
        let object = serde_json::to_value(object).and_then(serde_json::from_value);
        Self { object: object.expect("a Kubernetes object has metadata"), is_required: true, ends_with_run: false }
    }

    /// An object that the driver can do without.
    pub fn best_effort(object: &impl Serialize) -> Self {
        Self { is_required: false, ..Self::required(object) }
    }

    /// The same, removed as soon as the run ends.
    pub fn until_run_ends(self) -> Self {
        Self { ends_with_run: true, ..self }
    }

    /// How the status lists it.
    pub fn reference(&self) -> CreatedObject {
        let TypeMeta { api_version, kind } = self.object.types.clone().unwrap_or_default();
        CreatedObject { api_version, kind, name: self.object.name_any(), ends_with_run: self.ends_with_run }
    }
}

/// Why an object was not created.
#[derive(Debug, thiserror::Error)]
pub enum CreateError {
    /// The cluster will not have it. The text names the object.
    #[error("{0}")]
    Refused(String),
    /// An earlier object of its name has yet to go.
    #[error("{0} is in the way and is being dealt with")]
    NameInUse(String),
    /// It is not known whether it exists.
    #[error(transparent)]
    Api(#[from] kube::Error),
}

/// Creates `companion` for the attempt `submission_id`, and returns it as stored.
///
/// What an earlier attempt of the same owner left under its name is replaced. Anybody else's is left alone.
pub async fn create(
    client: &Client,
    namespace: &str,
    submission_id: &str,
    companion: &Companion,
) -> Result<DynamicObject, CreateError> {
    let reference = companion.reference();
    let (api, described) = (api(client, namespace, &reference), format!("{} {}", reference.kind, reference.name));
    let mut object = companion.object.clone();
    object.labels_mut().insert(labels::SUBMISSION_ID.to_owned(), submission_id.to_owned());
    let refused = |status: &Status| CreateError::Refused(format!("cannot create {described}: {}", status.message));

    for _ in 0..2 {
        let refusal = match api.create(&post_params(), &object).await {
            Err(kube::Error::Api(status)) if is_refusal(&status) => status,
            result => return Ok(result?),
        };
        // The operator may not read Secrets, so their names must be one attempt's alone.
        if reference.kind == "Secret" {
            return if refusal.is_already_exists() { Ok(object) } else { Err(refused(&refusal)) };
        }
        // Admission comes first, so even a full quota does not rule out that an earlier try created it.
        let existing = match api.get(&reference.name).await {
            Err(kube::Error::Api(status)) if status.code == 404 && refusal.is_already_exists() => continue,
            Err(kube::Error::Api(status)) if is_refusal(&status) => return Err(refused(&refusal)),
            result => result?,
        };
        if !have_same_owner(&existing, &object) {
            return Err(CreateError::Refused(format!("{described} already exists and belongs to something else")));
        }
        let is_current = existing.labels().get(labels::SUBMISSION_ID).is_some_and(|id| id == submission_id);
        if is_current && existing.metadata.deletion_timestamp.is_none() {
            return Ok(existing);
        }
        delete(&api, &reference.name, Preconditions { uid: existing.uid(), resource_version: None }).await?;
    }
    Err(CreateError::NameInUse(described))
}

/// Deletes an object that `owner` has in its status, unless it is gone or is not that owner's after all.
pub async fn remove(client: &Client, owner: &ObjectMeta, object: &CreatedObject) -> kube::Result<()> {
    let api = api(client, owner.namespace.as_deref().unwrap_or_default(), object);
    if object.kind == "Secret" {
        let is_owners = owner.name.as_ref().is_some_and(|name| object.name.starts_with(&format!("{name}-")));
        return if is_owners { delete(&api, &object.name, Preconditions::default()).await } else { Ok(()) };
    }
    let existing = match api.get_metadata(&object.name).await {
        Err(kube::Error::Api(status)) if status.code == 404 => return Ok(()),
        result => result?,
    };
    if existing.owner_references().iter().any(|reference| Some(&reference.uid) == owner.uid.as_ref()) {
        delete(&api, &object.name, Preconditions { uid: existing.uid(), resource_version: None }).await?;
    }
    Ok(())
}

/// Owners are compared by name, so that one which was deleted and applied again takes over its namesake's objects.
fn have_same_owner(one: &DynamicObject, other: &DynamicObject) -> bool {
    let owners = other.owner_references();
    one.owner_references().iter().any(|one| owners.iter().any(|other| one.kind == other.kind && one.name == other.name))
}

fn api(client: &Client, namespace: &str, object: &CreatedObject) -> Api<DynamicObject> {
    let (group, version) = object.api_version.split_once('/').unwrap_or(("", &object.api_version));
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, &object.kind));
    Api::namespaced_with(client.clone(), namespace, &resource)
}

/// Deletes an object, unless it is gone already or is not the one that `preconditions` describe.
pub async fn delete<K>(api: &Api<K>, name: &str, preconditions: Preconditions) -> kube::Result<()>
where
    K: Clone + std::fmt::Debug + serde::de::DeserializeOwned,
{
    match api.delete(name, &DeleteParams::background().preconditions(preconditions)).await {
        Err(kube::Error::Api(status)) if status.code == 404 || status.is_conflict() => Ok(()),
        result => result.map(drop),
    }
}

/// The parameters of all that the operator creates or replaces.
pub fn post_params() -> PostParams {
    PostParams { field_manager: Some(COMPONENT.to_owned()), ..PostParams::default() }
}

/// Whether the API server has turned a write down, as opposed to being too busy or failing midway.
pub fn is_refusal(status: &Status) -> bool {
    matches!(status.code, 400 | 403 | 404 | 413 | 422)
        || status.is_already_exists()
        || status.message.contains("webhook")
}
