//! A pod's volumes and mounts, from the spec's fields and from `spark.kubernetes.<role>.volumes.*`.

use std::collections::BTreeSet;
use std::path::Path;

use firesteel_api::names;
use firesteel_conf::{ConfError, ConfigEntry, keys};
use k8s_openapi::api::core::v1::{
    ConfigMapVolumeSource, EmptyDirVolumeSource, HostPathVolumeSource, NFSVolumeSource,
    PersistentVolumeClaimVolumeSource, SecretVolumeSource, Volume, VolumeMount,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use super::pod::{Draft, append, literal_env};
use super::settings::{Settings, role_key};
use super::{Attempt, SpecError};

/// Mounts whose names begin so take spilled data.
const LOCAL_DIR_PREFIX: &str = "spark-local-dir-";
const DEFAULT_LOCAL_DIR: &str = "/var/data/spark-local";
static LOCAL_DIRS_IN_MEMORY: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.kubernetes.local.dirs.tmpfs").default("false");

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

pub(super) fn read_only_at(path: &str) -> VolumeMount {
    VolumeMount { read_only: Some(true), ..at(path) }
}

pub(super) fn secret_volume(name: String, secret: &str) -> Volume {
    let source = SecretVolumeSource { secret_name: Some(secret.to_owned()), ..SecretVolumeSource::default() };
    Volume { name, secret: Some(source), ..Volume::default() }
}

/// Adds every volume and mount that the manifest gives this role.
pub(super) fn add_all(attempt: &mut Attempt, pod: &mut Draft) -> Result<(), SpecError> {
    let (role, spec) = (pod.role, attempt.spec);
    add_from_settings(&mut attempt.settings, pod)?;
    for (secret, path) in attempt.settings.with_prefix(&role_key(role, "secrets.")) {
        pod.mount(secret_volume(names::volume(&secret, "volume"), &secret), read_only_at(path.trim()));
    }
    for config_map in &role.of(spec).config_maps {
        let source = ConfigMapVolumeSource { name: config_map.name.clone(), ..ConfigMapVolumeSource::default() };
        let name = names::volume(&config_map.name, "vol");
        pod.mount(Volume { name, config_map: Some(source), ..Volume::default() }, read_only_at(&config_map.path));
    }
    for mount in &role.of(spec).volume_mounts {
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

/// Keys have the form `<type>.<name>.mount.<field>` or `<type>.<name>.options.<field>`.
fn add_from_settings(settings: &mut Settings, pod: &mut Draft) -> Result<(), SpecError> {
    let prefix = role_key(pod.role, "volumes.");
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
                volume.empty_dir = Some(EmptyDirVolumeSource { medium: fields.optional("options.medium"), size_limit });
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
                if claim_name == "OnDemand" || claim_name.contains("SPARK_EXECUTOR_ID") {
                    let what = format!("a claim for each pod (sparkConf {}options.claimName)", fields.prefix);
                    return Err(SpecError::Unsupported(vec![what]));
                }
                volume.persistent_volume_claim = Some(PersistentVolumeClaimVolumeSource { claim_name, read_only });
            }
            _ => {
                return Err(SpecError::Invalid(format!(
                    "sparkConf {}*: the volume type must be emptyDir, hostPath, nfs or persistentVolumeClaim",
                    fields.prefix
                )));
            }
        }
        let (sub_path, sub_path_expr) = (fields.optional("mount.subPath"), fields.optional("mount.subPathExpr"));
        pod.mount(volume, VolumeMount { read_only, sub_path, sub_path_expr, ..at(&fields.required("mount.path")?) });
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
}

/// Gives both pods somewhere to spill: their `spark-local-dir-*` mounts, or else an emptyDir on each folder of
/// `spark.local.dir`. As in Spark, `SPARK_LOCAL_DIRS` tells each pod which are its own.
pub(super) fn add_local_dirs(attempt: &mut Attempt, driver: &mut Draft, executor: &mut Draft) -> Result<(), SpecError> {
    let settings = &mut attempt.settings;
    let medium = settings.get(&LOCAL_DIRS_IN_MEMORY)?.then(|| "Memory".to_owned());
    let setting = settings.text(keys::LOCAL_DIR.key()).unwrap_or_else(|| DEFAULT_LOCAL_DIR.to_owned());
    let shared: Vec<String> = setting.split(',').map(|dir| dir.trim().to_owned()).collect();
    if !shared.iter().all(|dir| dir.starts_with('/')) {
        return Err(ConfError::invalid(keys::LOCAL_DIR.key(), &setting, "each folder must be an absolute path").into());
    }
    settings.conf.set(keys::LOCAL_DIR.key(), shared.join(","));
    for pod in [driver, executor] {
        let mut dirs = pod.local_dirs();
        if dirs.is_empty() {
            for (number, dir) in (1..).zip(&shared) {
                let source = EmptyDirVolumeSource { medium: medium.clone(), size_limit: None };
                pod.ensure_writable(&format!("{LOCAL_DIR_PREFIX}{number}"), dir, source);
            }
            dirs.clone_from(&shared);
        }
        pod.main.env.get_or_insert_default().insert(0, literal_env("SPARK_LOCAL_DIRS", dirs.join(",")));
    }
    Ok(())
}
