//! Shapes a driver or an executor pod from a spec and its settings. It makes no API call.
//!
//! The operator builds its pods with this. So does a native driver that has no operator, from settings alone.
//!
//! `settings` merges the spec's fields with `sparkConf`. `draft`, `env` and `volumes` shape a pod of either role from
//! the result, whatever the engine. `native` adds what every pod of the native engine needs.

pub mod draft;
pub mod env;
pub mod native;
pub mod settings;
pub mod volumes;

use std::collections::BTreeMap;

use firesteel_conf::ConfError;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::{KeyToPath, Secret, Volume};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use self::settings::Settings;
use crate::SparkApplicationSpec;

/// The most that a Secret can hold.
const MAX_SECRET_SIZE: usize = 1 << 20;

/// Why a spec cannot run.
#[derive(Debug, thiserror::Error)]
pub enum SpecError {
    /// The fields are wrong in themselves.
    #[error("{0}")]
    Invalid(String),
    /// A setting, or the field that stands for it, has a bad value.
    #[error(transparent)]
    Conf(#[from] ConfError),
    /// The fields are Kubeflow's or Spark's, and Firesteel cannot honour them.
    #[error("not supported yet: {}", .0.join(", "))]
    Unsupported(Vec<String>),
}

/// One run of an application, while its pods are being built.
pub struct Attempt<'a> {
    pub spec: &'a SparkApplicationSpec,
    pub application_id: String,
    pub settings: Settings,
    /// Labels of both roles, which a role's own replace.
    pub inherited_labels: BTreeMap<String, String>,
    /// Labels of both roles, which nothing may replace.
    pub reserved_labels: Vec<(&'static str, String)>,
    /// The Secret that takes everything that may hold a credential.
    pub secret_name: String,
    pub secret_data: BTreeMap<String, String>,
    /// Fields that were accepted but have no effect.
    pub warnings: Vec<String>,
}

impl<'a> Attempt<'a> {
    /// An attempt with no labels of its own, and nothing in its Secret.
    pub fn new(
        spec: &'a SparkApplicationSpec,
        settings: Settings,
        application_id: String,
        secret_name: String,
    ) -> Self {
        Self {
            spec,
            application_id,
            settings,
            inherited_labels: BTreeMap::new(),
            reserved_labels: Vec::new(),
            secret_name,
            secret_data: BTreeMap::new(),
            warnings: Vec::new(),
        }
    }

    /// A volume that holds these files of the attempt's Secret.
    pub fn files_volume(&self, name: &str, files: &[&str]) -> Volume {
        let mut volume = volumes::secret_volume(name, &self.secret_name);
        let files =
            files.iter().map(|&file| KeyToPath { key: file.to_owned(), path: file.to_owned(), ..Default::default() });
        volume.secret.get_or_insert_default().items = Some(files.collect());
        volume
    }

    /// The attempt's Secret, which takes all of `secret_data`.
    pub fn secret(&mut self, metadata: ObjectMeta) -> Result<Secret, SpecError> {
        let size: usize = self.secret_data.values().map(String::len).sum();
        if size > MAX_SECRET_SIZE {
            return Err(SpecError::Invalid(format!(
                "sql, sparkConf and the executor's fields come to {size} bytes, and the limit is {MAX_SECRET_SIZE}; \
                 put a long script on a volume and name it in mainApplicationFile"
            )));
        }
        let metadata = ObjectMeta { name: Some(self.secret_name.clone()), ..metadata };
        let data = std::mem::take(&mut self.secret_data).into_iter().map(|(key, text)| (key, ByteString(text.into())));
        // Immutable, so that no kubelet keeps a watch on it.
        Ok(Secret { metadata, data: Some(data.collect()), immutable: Some(true), ..Secret::default() })
    }
}
