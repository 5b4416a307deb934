//! An attempt's Spark settings: `sparkConf`, and the fields of the spec that stand for a setting.

use std::collections::BTreeSet;

use crate::{DynamicAllocation, Role, SparkApplicationSpec, names, resources};
use firesteel_conf::{ConfError, ConfigEntry, SparkConf, keys};

use super::SpecError;

/// Whether the pods of executors that have ended are deleted.
pub static DELETE_ON_TERMINATION: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.kubernetes.executor.deleteOnTermination").default("true");

pub static NAMESPACE: ConfigEntry<String> = ConfigEntry::string("spark.kubernetes.namespace");
pub static DRIVER_POD_NAME: ConfigEntry<String> = ConfigEntry::<String>::parsed("spark.kubernetes.driver.pod.name")
    .check(|name| is_object_name(name, 253), "must be at most 253 lower-case letters, digits, '-' and '.'");
pub static EXECUTOR_PREFIX: ConfigEntry<String> =
    ConfigEntry::<String>::parsed("spark.kubernetes.executor.podNamePrefix").check(
        |prefix| is_object_name(prefix, 253 - names::MAX_LABEL_LENGTH + names::MAX_EXECUTOR_PREFIX_LENGTH),
        "must be at most 237 lower-case letters, digits, '-' and '.'",
    );
pub static DYNAMIC_ALLOCATION: ConfigEntry<bool> =
    ConfigEntry::boolean("spark.dynamicAllocation.enabled").default("false");
pub const PULL_POLICY: &str = "spark.kubernetes.container.image.pullPolicy";
pub const PULL_SECRETS: &str = "spark.kubernetes.container.image.pullSecrets";

/// The settings under `spark.kubernetes.` that are for the driver's own use begin so.
const DRIVER_KEYS: &str = "spark.kubernetes.allocation.";

fn is_object_name(name: &str, limit: usize) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && part.trim_matches('-') == part
            && part.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    name.len() <= limit && name.split('.').all(is_part)
}

/// The key `spark.kubernetes.<role>.<rest>`.
pub fn role_key(role: Role, rest: &str) -> String {
    format!("spark.kubernetes.{role}.{rest}")
}

/// The prefix of the keys that set a role's environment variables.
pub fn env_prefix(role: Role) -> &'static str {
    match role {
        Role::Driver => "spark.kubernetes.driverEnv.",
        Role::Executor => "spark.executorEnv.",
    }
}

/// Settings that remember which of them were read, so that one which shapes no pod is refused and not ignored.
pub struct Settings {
    pub conf: SparkConf,
    read: BTreeSet<String>,
}

impl Settings {
    /// Merges with Kubeflow's precedence: on `defaults` go top-level fields, then `sparkConf`, then `hadoopConf` and
    /// per-role fields.
    pub fn new(spec: &SparkApplicationSpec, defaults: SparkConf) -> Self {
        let mut settings = Self { conf: defaults, read: BTreeSet::new() };
        settings.set(PULL_POLICY, &spec.image_pull_policy);
        settings.set(PULL_SECRETS, &Some(spec.image_pull_secrets.join(",")));
        settings.set(resources::OVERHEAD_FACTOR.key(), &spec.memory_overhead_factor);
        settings.conf.extend(&spec.spark_conf);
        settings.set_all("spark.hadoop.", &spec.hadoop_conf);
        settings.set_all("spark.kubernetes.node.selector.", &spec.node_selector);
        settings.set(DRIVER_POD_NAME.key(), &spec.driver.pod_name);
        settings.set(keys::EXECUTOR_INSTANCES.key(), &spec.executor.instances);
        settings.set(DELETE_ON_TERMINATION.key(), &spec.executor.delete_on_termination);
        if let Some(allocation) = spec.dynamic_allocation.as_ref().filter(|allocation| allocation.enabled) {
            settings.set_dynamic_allocation(allocation);
        }
        for role in [Role::Driver, Role::Executor] {
            let (fields, keys) = (role.of(spec), resources::keys_of(role));
            // Spelled out, so that the driver and its pod's size agree whatever the engine's own defaults are.
            settings.conf.set_if_missing(keys.cores.key(), 1).set_if_missing(keys.memory.key(), "1g");
            settings.set(keys.cores.key(), &fields.cores);
            settings.set(keys.memory.key(), &fields.memory);
            settings.set(keys.overhead.key(), &fields.memory_overhead);
            settings.set(&role_key(role, "request.cores"), &fields.core_request);
            settings.set(&role_key(role, "limit.cores"), &fields.core_limit);
            settings.set(&role_key(role, "scheduler.name"), &fields.scheduler_name);
            settings.set_all(&role_key(role, "label."), &fields.labels);
            settings.set_all(&role_key(role, "annotation."), &fields.annotations);
            settings.set_all(&role_key(role, "node.selector."), &fields.node_selector);
            settings.set_all(env_prefix(role), &fields.env_vars);
            let secret_keys = fields.env_secret_key_refs.iter();
            let secret_keys = secret_keys.map(|(name, source)| (name, format!("{}:{}", source.name, source.key)));
            settings.set_all(&role_key(role, "secretKeyRef."), secret_keys);
            let secrets = fields.secrets.iter().map(|secret| (&secret.name, &secret.path));
            settings.set_all(&role_key(role, "secrets."), secrets);
        }
        settings
    }

    fn set_dynamic_allocation(&mut self, allocation: &DynamicAllocation) {
        let key = |name: &str| format!("spark.dynamicAllocation.{name}");
        self.set(&key("initialExecutors"), &allocation.initial_executors);
        self.set(&key("minExecutors"), &allocation.min_executors);
        self.set(&key("maxExecutors"), &allocation.max_executors);
        self.set(&key("shuffleTracking.enabled"), &allocation.shuffle_tracking_enabled);
        self.set(&key("shuffleTracking.timeout"), &allocation.shuffle_tracking_timeout);
        // Kubernetes has no external shuffle service.
        self.conf.set(key("enabled"), true).set_if_missing(key("shuffleTracking.enabled"), true);
    }

    /// An empty field counts as unset, because Go clients such as Flyte send them so.
    pub fn set(&mut self, key: &str, value: &Option<impl ToString>) {
        if let Some(text) = value.as_ref().map(ToString::to_string).filter(|text| !text.is_empty()) {
            self.conf.set(key, text);
        }
    }

    /// Sets `key` to the items of `list` that are not blank, if there are any.
    pub fn set_list(&mut self, key: &str, list: &[String]) {
        let items: Vec<&str> = list.iter().map(|item| item.trim()).filter(|item| !item.is_empty()).collect();
        self.set(key, &Some(items.join(",")));
    }

    /// Sets each of `entries` under `prefix`.
    pub fn set_all<'a>(&mut self, prefix: &str, entries: impl IntoIterator<Item = (&'a String, impl Into<String>)>) {
        self.conf.extend(entries.into_iter().map(|(key, value)| (format!("{prefix}{key}"), value)));
    }

    /// The entry's value or default.
    pub fn get<T>(&mut self, entry: &ConfigEntry<T>) -> Result<T, ConfError> {
        self.mark_read(entry.key());
        self.conf.get(entry)
    }

    /// The text of `key` without spaces around it, unless nothing is left.
    pub fn text(&mut self, key: &str) -> Option<String> {
        self.mark_read(key);
        self.conf.get_raw(key).map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
    }

    /// The settings whose keys begin with `prefix`, which is removed.
    pub fn with_prefix(&mut self, prefix: &str) -> Vec<(String, String)> {
        let entries: Vec<_> =
            self.conf.with_prefix(prefix).map(|(key, text)| (key.to_owned(), text.to_owned())).collect();
        self.read.extend(entries.iter().map(|(key, _)| format!("{prefix}{key}")));
        entries
    }

    /// Notes that `key` has had its effect.
    pub fn mark_read(&mut self, key: &str) {
        self.read.insert(key.to_owned());
    }

    /// Refuses the `spark.kubernetes.*` settings that nothing has read and that the driver will not.
    pub fn refuse_unread(&self) -> Result<(), SpecError> {
        let unread = self.conf.iter().map(|(key, _)| key).filter(|&key| {
            key.starts_with("spark.kubernetes.") && !self.read.contains(key) && !key.starts_with(DRIVER_KEYS)
        });
        let unread: Vec<String> = unread.map(|key| format!("sparkConf {key}")).collect();
        if unread.is_empty() { Ok(()) } else { Err(SpecError::Unsupported(unread)) }
    }
}
