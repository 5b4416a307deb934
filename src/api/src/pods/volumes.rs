//! A pod's volumes and mounts, from the spec's fields and from `spark.kubernetes.<role>.volumes.*`.

use std::collections::BTreeSet;
use std::path::Path;

use crate::{Engine, Role, names};
use firesteel_conf::{ConfError, ConfigEntry, keys};
use k8s_openapi::api::core::v1::{
    ConfigMapVolumeSource, EmptyDirVolumeSource, EphemeralVolumeSource, HostPathVolumeSource, NFSVolumeSource,
    PersistentVolumeClaimSpec, PersistentVolumeClaimTemplate, PersistentVolumeClaimVolumeSource, SecretVolumeSource,
    Volume, VolumeMount, VolumeResourceRequirements,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use super::draft::{Draft, append, non_empty};
use super::env::literal_env;
use super::settings::{Settings, role_key};
use super::{Attempt, SpecError};

/// Mounts whose names begin so take spilled data.
const LOCAL_DIR_PREFIX: &str = "spark-local-dir-";
const DEFAULT_LOCAL_DIR: &str = "/var/data/spark-local";
static LOCAL_DIRS_IN_MEMORY: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.kubernetes.local.dirs.tmpfs").default("false");
/// As the name of a claim, this asks for a new claim for each pod.
const ON_DEMAND: &str = "OnDemand";
static LEGACY_ACCESS_MODE: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.kubernetes.legacy.useReadWriteOnceAccessMode").default("false");

impl Draft {
    /// Adds `volume`, and mounts it in Spark's container.
    pub fn mount(&mut self, volume: Volume, mount: VolumeMount) {
        append(&mut self.main.volume_mounts, [VolumeMount { name: volume.name.clone(), ..mount }]);
        if !self.spec.volumes.iter().flatten().any(|existing| *existing == volume) {
            append(&mut self.spec.volumes, [volume]);
        }
    }

    /// Mounts an emptyDir on `path`, unless a writable volume covers that path already.
    pub fn ensure_writable(&mut self, name: &str, path: &str, source: EmptyDirVolumeSource) {
        let covers = |mount: &VolumeMount| match mount.read_only {
            Some(true) => Path::new(path) == Path::new(&mount.mount_path),
            _ => Path::new(path).starts_with(&mount.mount_path),
        };
        if !self.main.volume_mounts.iter().flatten().any(covers) {
            self.mount(Volume { name: name.to_owned(), empty_dir: Some(source), ..Volume::default() }, at(path));
        }
    }

    fn local_dirs(&self) -> Vec<String> {
        let mounts = self.main.volume_mounts.iter().flatten();
        mounts.filter(|mount| mount.name.starts_with(LOCAL_DIR_PREFIX)).map(|mount| mount.mount_path.clone()).collect()
    }
}

fn at(path: &str) -> VolumeMount {
    VolumeMount { mount_path: path.to_owned(), ..VolumeMount::default() }
}

pub fn read_only_at(path: &str) -> VolumeMount {
    VolumeMount { read_only: Some(true), ..at(path) }
}

pub fn secret_volume(name: &str, secret: &str) -> Volume {
    let source = SecretVolumeSource { secret_name: Some(secret.to_owned()), ..SecretVolumeSource::default() };
    Volume { name: name.to_owned(), secret: Some(source), ..Volume::default() }
}

pub fn config_map_volume(name: &str, config_map: &str) -> Volume {
    let source = ConfigMapVolumeSource { name: config_map.to_owned(), ..ConfigMapVolumeSource::default() };
    Volume { name: name.to_owned(), config_map: Some(source), ..Volume::default() }
}

/// Adds every volume and mount that the manifest gives this role.
pub fn add_all(attempt: &mut Attempt, pod: &mut Draft) -> Result<(), SpecError> {
    let (role, spec) = (pod.role, attempt.spec);
    let mounts = move_claims_to_settings(attempt, role);
    add_from_settings(attempt, pod)?;
    for (secret, path) in attempt.settings.with_prefix(&role_key(role, "secrets.")) {
        pod.mount(secret_volume(&names::volume(&secret, "volume"), &secret), read_only_at(path.trim()));
    }
    for config_map in &role.of(spec).config_maps {
        let volume = config_map_volume(&names::volume(&config_map.name, "vol"), &config_map.name);
        pod.mount(volume, read_only_at(&config_map.path));
    }
    let conf_dirs = [
        (&spec.spark_config_map, "spark-configmap-volume", "/etc/spark/conf", "SPARK_CONF_DIR"),
        (&spec.hadoop_config_map, "hadoop-configmap-volume", "/etc/hadoop/conf", "HADOOP_CONF_DIR"),
    ];
    for (config_map, volume, path, variable) in conf_dirs {
        if let Some(config_map) = non_empty(config_map) {
            pod.mount(config_map_volume(volume, &config_map), read_only_at(path));
            pod.prepend_env([literal_env(variable, path)]);
        }
    }
    for mount in mounts {
        if pod.has_volume(&mount.name) || spec.volumes.iter().any(|volume| volume.name == mount.name) {
            append(&mut pod.main.volume_mounts, [mount.clone()]);
        } else {
            // Kubeflow drops such a mount, so refusing it would break manifests that run there.
            let name = &mount.name;
            attempt.warnings.push(format!("{role}.volumeMounts {name} has no effect: volumes has none of that name"));
        }
    }
    let containers =
        [&pod.main].into_iter().chain(&pod.spec.containers).chain(pod.spec.init_containers.iter().flatten());
    let used: BTreeSet<&String> = containers
        .flat_map(|container| {
            let devices = container.volume_devices.iter().flatten().map(|device| &device.name);
            container.volume_mounts.iter().flatten().map(|mount| &mount.name).chain(devices)
        })
        .collect();
    let missing = spec.volumes.iter().filter(|volume| used.contains(&volume.name) && !pod.has_volume(&volume.name));
    let missing: Vec<Volume> = missing.cloned().collect();
    append(&mut pod.spec.volumes, missing);
    Ok(())
}

fn is_for_each_pod(claim_name: &str) -> bool {
    claim_name == ON_DEMAND || claim_name.contains("SPARK_EXECUTOR_ID")
}

/// Kubeflow turns `spark-local-dir-*` mounts into settings, and so their claims can have Spark's special names.
/// Returns the role's other mounts.
fn move_claims_to_settings<'a>(attempt: &mut Attempt<'a>, role: Role) -> Vec<&'a VolumeMount> {
    let mut others = Vec::new();
    for mount in &role.of(attempt.spec).volume_mounts {
        let volume = attempt.spec.volumes.iter().find(|volume| volume.name == mount.name);
        match volume.and_then(|volume| volume.persistent_volume_claim.as_ref()) {
            Some(claim) if mount.name.starts_with(LOCAL_DIR_PREFIX) && is_for_each_pod(&claim.claim_name) => {
                let key =
                    |field: &str| role_key(role, &format!("volumes.persistentVolumeClaim.{}.{field}", mount.name));
                attempt.settings.set(&key("options.claimName"), &Some(&claim.claim_name));
                attempt.settings.set(&key("mount.path"), &Some(&mount.mount_path));
                attempt.settings.set(&key("mount.subPath"), &mount.sub_path);
            }
            _ => others.push(mount),
        }
    }
    others
}

/// Keys have the form `<type>.<name>.mount.<field>` or `<type>.<name>.options.<field>`.
fn add_from_settings(attempt: &mut Attempt, pod: &mut Draft) -> Result<(), SpecError> {
    // Apache Spark's driver makes and reuses its executors' claims, so their volumes are only checked here.
    let is_for_driver_to_add = pod.role == Role::Executor && attempt.spec.engine() == Engine::Spark;
    let (settings, prefix) = (&mut attempt.settings, role_key(pod.role, "volumes."));
    let volumes: BTreeSet<(String, String)> = settings
        .conf
        .with_prefix(&prefix)
        .filter_map(|(key, _)| {
            let mut parts = key.split('.').map(str::to_owned);
            Some((parts.next()?, parts.next()?))
        })
        .collect();
    for (kind, name) in volumes {
        let mut fields = VolumeSettings { settings, prefix: format!("{prefix}{kind}.{name}.") };
        let read_only = fields.flag("mount.readOnly")?;
        let mut volume = Volume { name, ..Volume::default() };
        match kind.as_str() {
            "emptyDir" => {
                let size_limit = fields.optional("options.sizeLimit").map(Quantity);
                volume.empty_dir = Some(EmptyDirVolumeSource {
                    medium: fields.optional("options.medium"),
                    size_limit,
                    ..Default::default()
                });
            }
            "hostPath" => {
                let path = fields.required("options.path")?;
                volume.host_path = Some(HostPathVolumeSource { path, type_: fields.optional("options.type") });
            }
            "nfs" => {
                let (path, server) = (fields.required("options.path")?, fields.required("options.server")?);
                volume.nfs = Some(NFSVolumeSource { path, server, read_only: None });
            }
            "persistentVolumeClaim" => {
                let claim_name = fields.required("options.claimName")?;
                if claim_name == ON_DEMAND {
                    volume.ephemeral = Some(fields.claim_for_each_pod()?);
                } else if is_for_driver_to_add || !(is_for_each_pod(&claim_name) || fields.asks_for_new_claim()) {
                    volume.persistent_volume_claim = Some(PersistentVolumeClaimVolumeSource { claim_name, read_only });
                } else {
                    let key = fields.key("options.claimName");
                    return Err(SpecError::Invalid(format!(
                        "sparkConf {key} must be {ON_DEMAND}, or name a claim that exists and needs no storageClass"
                    )));
                }
            }
            _ => {
                return Err(SpecError::Invalid(format!(
                    "sparkConf {}*: the volume type must be emptyDir, hostPath, nfs or persistentVolumeClaim",
                    fields.prefix
                )));
            }
        }
        let (sub_path, sub_path_expr) = (fields.optional("mount.subPath"), fields.optional("mount.subPathExpr"));
        let mount = VolumeMount { read_only, sub_path, sub_path_expr, ..at(&fields.required("mount.path")?) };
        pod.volumes_from_settings.insert(volume.name.clone());
        if !is_for_driver_to_add {
            pod.mount(volume, mount);
        }
    }
    Ok(())
}

struct VolumeSettings<'a> {
    settings: &'a mut Settings,
    prefix: String,
}

impl VolumeSettings<'_> {
    fn key(&self, field: &str) -> String {
        format!("{}{field}", self.prefix)
    }

    fn optional(&mut self, field: &str) -> Option<String> {
        self.settings.text(&self.key(field))
    }

    fn required(&mut self, field: &str) -> Result<String, ConfError> {
        self.optional(field).ok_or_else(|| ConfError::Missing { key: self.key(field) })
    }

    fn flag(&mut self, field: &str) -> Result<Option<bool>, ConfError> {
        let Some(text) = self.optional(field) else { return Ok(None) };
        let invalid = |_| ConfError::invalid(&self.key(field), &text, "must be true or false");
        text.to_ascii_lowercase().parse().map(Some).map_err(invalid)
    }

    fn asks_for_new_claim(&mut self) -> bool {
        self.optional("options.storageClass").is_some() && self.optional("options.sizeLimit").is_some()
    }

    /// Kubernetes makes this claim with the pod, and deletes it with the pod.
    fn claim_for_each_pod(&mut self) -> Result<EphemeralVolumeSource, ConfError> {
        let mode = if self.settings.get(&LEGACY_ACCESS_MODE)? { "ReadWriteOnce" } else { "ReadWriteOncePod" };
        let requests = Some([("storage".to_owned(), Quantity(self.required("options.sizeLimit")?))].into());
        let spec = PersistentVolumeClaimSpec {
            access_modes: Some(vec![mode.to_owned()]),
            storage_class_name: Some(self.required("options.storageClass")?),
            resources: Some(VolumeResourceRequirements { requests, limits: None }),
            ..PersistentVolumeClaimSpec::default()
        };
        let mut metadata = ObjectMeta::default();
        append(&mut metadata.labels, self.settings.with_prefix(&self.key("label.")));
        append(&mut metadata.annotations, self.settings.with_prefix(&self.key("annotation.")));
        let template = PersistentVolumeClaimTemplate { metadata: Some(metadata), spec };
        Ok(EphemeralVolumeSource { volume_claim_template: Some(template) })
    }
}

/// The folders of `spark.local.dir`.
pub fn shared_local_dirs(settings: &mut Settings) -> Result<Vec<String>, ConfError> {
    let setting = settings.text(keys::LOCAL_DIR.key()).unwrap_or_else(|| DEFAULT_LOCAL_DIR.to_owned());
    let dirs: Vec<String> = setting.split(',').map(|dir| dir.trim().to_owned()).collect();
    if !dirs.iter().all(|dir| dir.starts_with('/')) {
        return Err(ConfError::invalid(keys::LOCAL_DIR.key(), &setting, "each folder must be an absolute path"));
    }
    Ok(dirs)
}

/// Gives a pod somewhere to spill: its `spark-local-dir-*` mounts, or else an emptyDir on each folder of
/// `spark.local.dir`. As in Spark, `SPARK_LOCAL_DIRS` tells the pod which are its own. Returns them: one at least.
pub fn add_local_dirs(attempt: &mut Attempt, pod: &mut Draft) -> Result<Vec<String>, ConfError> {
    let medium = attempt.settings.get(&LOCAL_DIRS_IN_MEMORY)?.then(|| "Memory".to_owned());
    let mut dirs = pod.local_dirs();
    if dirs.is_empty() {
        dirs = shared_local_dirs(&mut attempt.settings)?;
        for (number, dir) in (1..).zip(&dirs) {
            let source = EmptyDirVolumeSource { medium: medium.clone(), ..Default::default() };
            pod.ensure_writable(&format!("{LOCAL_DIR_PREFIX}{number}"), dir, source);
        }
    }
    pod.prepend_env([literal_env("SPARK_LOCAL_DIRS", dirs.join(","))]);
    Ok(dirs)
}
