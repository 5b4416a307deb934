//! A `SparkApplication` as the controller keeps it and as it reads it.

use firesteel_api::{RestartPolicy, Role, SparkApplication, SparkApplicationSpec, SparkApplicationStatus, Timeouts};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::Resource;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::companions::COMPONENT;
use crate::json;

/// The fields that can be edited without a restart.
const LIVE_FIELDS: [&str; 3] = ["suspend", "timeToLiveSeconds", "timeouts"];

/// An application that always decodes. One whose spec does not fit the Rust types carries the reason
/// instead, so that it fails alone and does not break the watch that all the others arrive by.
#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = SparkApplication)]
#[serde(from = "Stored")]
pub struct Application {
    pub metadata: ObjectMeta,
    pub spec: Result<Box<SparkApplicationSpec>, String>,
    /// A digest of the parts of the spec whose change restarts the application.
    pub spec_hash: String,
    pub policy: Policy,
    pub status: SparkApplicationStatus,
}

/// The fields that steer the lifecycle. They hold even if the rest of the spec does not decode.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Policy {
    pub restart_policy: RestartPolicy,
    pub suspend: bool,
    pub time_to_live_seconds: Option<i64>,
    pub timeouts: Timeouts,
    /// Whether the driver adds and removes executors as it sees fit.
    #[serde(skip)]
    pub has_dynamic_allocation: bool,
}

impl Application {
    /// The application's name.
    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    /// The namespace of the application and of all its objects.
    pub fn namespace(&self) -> &str {
        self.metadata.namespace.as_deref().unwrap_or_default()
    }

    /// What tells this application from an earlier one of the same name.
    pub fn uid(&self) -> &str {
        self.metadata.uid.as_deref().unwrap_or_default()
    }
}

/// An application between reconciles. Its spec is text, because Kubernetes' types take up to ten times the room.
#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = SparkApplication)]
#[serde(from = "Stored")]
pub struct Cached {
    pub metadata: ObjectMeta,
    pub status: SparkApplicationStatus,
    /// What must change in the stored spec, if anything.
    pub default_change: Option<DefaultChange>,
    spec: Result<Box<str>, Box<str>>,
    spec_hash: Box<str>,
    policy: Policy,
}

/// Argo CD and Kueue read the number of executors from the stored spec, where Kubeflow's webhook puts its default.
/// A default in the schema would also land beside `sparkConf`'s key and dynamic allocation, and override them.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum DefaultChange {
    /// Nothing gives the number.
    Store,
    /// The operator stored it, and an edit has since given the number in another way.
    Withdraw,
}

impl DefaultChange {
    /// What `executor.instances` must become.
    pub fn instances(self) -> Option<i32> {
        (self == Self::Store).then_some(1)
    }
}

impl Cached {
    /// The application with its spec decoded.
    pub fn decode(&self) -> Application {
        Application {
            metadata: self.metadata.clone(),
            spec: self.spec.as_deref().map_err(|reason| reason.to_string()).and_then(|text| decode("spec", text)),
            spec_hash: self.spec_hash.to_string(),
            policy: self.policy,
            status: self.status.clone(),
        }
    }

    /// The paths of the fields in the pod templates that `app`, decoded from this, has no place for.
    pub fn unknown_fields(&self, app: &Application) -> Vec<String> {
        let (Ok(text), Ok(spec)) = (&self.spec, &app.spec) else { return Vec::new() };
        let in_template = |role: Role| {
            let understood = json!(role.of(spec).template.as_ref()?);
            let given: Value = serde_json::from_str(text).ok()?;
            Some(json::unknown_fields(&format!("{role}.template"), &given[role.to_string()]["template"], &understood))
        };
        [Role::Driver, Role::Executor].into_iter().filter_map(in_template).flatten().collect()
    }
}

#[derive(Deserialize)]
struct Stored {
    metadata: ObjectMeta,
    #[serde(default, deserialize_with = "crate::json::shallow")]
    spec: Value,
    status: Option<Value>,
}

impl From<Stored> for Application {
    fn from(stored: Stored) -> Self {
        Cached::from(stored).decode()
    }
}

impl From<Stored> for Cached {
    fn from(Stored { metadata, mut spec, status }: Stored) -> Self {
        let policy =
            Policy { has_dynamic_allocation: is_dynamic(&spec), ..Policy::deserialize(&spec).unwrap_or_default() };
        let default_change = default_change(&metadata, &spec);
        if default_change == Some(DefaultChange::Withdraw) {
            spec["executor"].as_object_mut().map(|executor| executor.shift_remove("instances"));
        }
        let (text, mut status): (_, SparkApplicationStatus) =
            match status.map(|status| decode("status", &status.to_string())).transpose() {
                Ok(status) => (Ok(spec.to_string().as_str().into()), status.unwrap_or_default()),
                Err(reason) => (Err(reason.into()), SparkApplicationStatus::default()),
            };
        status.conditions.shrink_to_fit();
        status.created_objects.shrink_to_fit();
        // The hash is the same before and after the default is stored.
        if default_change == Some(DefaultChange::Store) {
            spec["executor"]["instances"] = json!(DefaultChange::Store.instances());
        }
        // These two repeat the whole spec.
        let metadata = ObjectMeta { managed_fields: None, annotations: None, ..metadata };
        Self { metadata, status, default_change, spec: text, spec_hash: hash(spec), policy }
    }
}

/// A digest of `spec` that does not depend on the order of its fields.
pub(crate) fn hash(mut spec: Value) -> Box<str> {
    if let Some(fields) = spec.as_object_mut() {
        // A client in Go writes back blanks, such as `deps: {}`, for the fields that it found unset.
        fields.retain(|name, value| !LIVE_FIELDS.contains(&name.as_str()) && *value != json!({}) && value != "");
    }
    spec.sort_all_objects();
    hex::encode(&Sha256::digest(spec.to_string())[..8]).into()
}

fn is_dynamic(spec: &Value) -> bool {
    let is_on = |key| spec["sparkConf"][key].as_str().is_some_and(|value| value.trim().eq_ignore_ascii_case("true"));
    spec["dynamicAllocation"]["enabled"] == true
        || is_on("spark.dynamicAllocation.enabled")
        || is_on("spark.streaming.dynamicAllocation.enabled")
}

fn default_change(metadata: &ObjectMeta, spec: &Value) -> Option<DefaultChange> {
    let setting = spec["sparkConf"]["spark.executor.instances"].as_str();
    let is_needed = setting.is_none_or(|count| count.trim().is_empty()) && !is_dynamic(spec);
    if spec["executor"]["instances"].is_null() {
        let has_room = spec.is_object() && spec.get("executor").is_none_or(Value::is_object);
        return (is_needed && has_room).then_some(DefaultChange::Store);
    }
    let is_the_operators = metadata.managed_fields.iter().flatten().any(|entry| {
        let is_listed = |fields: &Value| fields.pointer("/f:spec/f:executor/f:instances").is_some();
        // An operator that creates an application from a schedule owns its type too, and has copied the number.
        let has_created = |fields: &Value| fields.pointer("/f:spec/f:type").is_some();
        entry.manager.as_deref() == Some(COMPONENT)
            && entry.fields_v1.as_ref().is_some_and(|fields| is_listed(&fields.0) && !has_created(&fields.0))
    });
    (is_the_operators && !is_needed).then_some(DefaultChange::Withdraw)
}

/// Decodes the `part` of an object, or says which field is at fault.
pub fn decode<T: DeserializeOwned>(part: &str, json: &str) -> Result<T, String> {
    serde_json::from_str(json).map_err(|error| {
        // Tracking the path takes time, so only a failure pays for it.
        let with_field = serde_json::from_str(json).map(serde_path_to_error::deserialize::<Value, T>);
        match with_field {
            Ok(Err(with_field)) => format!("cannot decode {part}: {with_field}"),
            _ => format!("cannot decode {part}: {error}"),
        }
    })
}
