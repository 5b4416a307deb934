//! A `SparkApplication` as the controller reads it.

use firesteel_api::{SparkApplication, SparkApplicationSpec, SparkApplicationStatus};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::Resource;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};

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
    pub status: SparkApplicationStatus,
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

#[derive(Deserialize)]
struct Stored {
    metadata: ObjectMeta,
    #[serde(default)]
    spec: Value,
    status: Option<Value>,
}

impl From<Stored> for Application {
    fn from(Stored { metadata, spec: mut stored_spec, status }: Stored) -> Self {
        let (spec, status) = match status.map(|status| decode("status", &status)).transpose() {
            Ok(status) => (decode("spec", &stored_spec), status.unwrap_or_default()),
            Err(reason) => (Err(reason), SparkApplicationStatus::default()),
        };
        if let Some(fields) = stored_spec.as_object_mut() {
            fields.remove("suspend");
            fields.remove("timeToLiveSeconds");
        }
        stored_spec.sort_all_objects();
        let spec_hash = hex::encode(&Sha256::digest(stored_spec.to_string())[..8]);
        // These two repeat the whole spec, and every application is kept in memory.
        let metadata = ObjectMeta { managed_fields: None, annotations: None, ..metadata };
        Self { metadata, spec, spec_hash, status }
    }
}

fn decode<T: DeserializeOwned>(part: &str, value: &Value) -> Result<T, String> {
    T::deserialize(value).map_err(|error| {
        // The YAML decoder reads JSON too, and unlike the JSON one it names the field.
        match yaml_serde::from_str::<T>(&value.to_string()) {
            Err(with_field) => format!("cannot decode {part}: {with_field}"),
            Ok(_) => format!("cannot decode {part}: {error}"),
        }
    })
}
