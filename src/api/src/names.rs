//! The names of an application's objects and containers.

use sha2::{Digest, Sha256};

/// The driver's container in the driver pod.
pub const DRIVER_CONTAINER: &str = "spark-kubernetes-driver";
/// The executor's container in an executor pod.
pub const EXECUTOR_CONTAINER: &str = "spark-kubernetes-executor";

/// The reason of the event that a native driver records about its own pod when it cannot create an executor's.
pub const FAILED_CREATE: &str = "FailedCreate";

/// The longest label value, volume name or host name.
pub const MAX_LABEL_LENGTH: usize = 63;
/// The longest prefix of executor pod names: it leaves room for `-exec-` and ten digits in a host name.
pub const MAX_EXECUTOR_PREFIX_LENGTH: usize = 47;

/// The driver pod's default name. It is never shortened, because Airflow derives it too.
pub fn driver_pod(app_name: &str) -> String {
    format!("{app_name}-driver")
}

/// The name of an executor's pod.
pub fn executor_pod(prefix: &str, executor_id: impl std::fmt::Display) -> String {
    format!("{prefix}-exec-{executor_id}")
}

/// `<base>-<suffix>` in at most `limit` characters. A base that has to be cut is followed by a hash
/// of all of it, so that different bases keep different names.
pub fn shortened(base: &str, suffix: &str, limit: usize) -> String {
    if base.len() + 1 + suffix.len() <= limit {
        return format!("{base}-{suffix}");
    }
    let hash = digest(base);
    let room = limit.saturating_sub(hash.len() + suffix.len() + 2);
    let kept = base[..base.floor_char_boundary(room)].trim_end_matches(['-', '.']);
    format!("{kept}-{hash}-{suffix}")
}

/// The Secret that holds the properties, script, executor template and shared secret of one attempt.
pub fn run_secret(app_name: &str, submission_id: &str) -> String {
    format!("{app_name}-{}-conf", short_id(submission_id))
}

/// The headless Service of one attempt's driver on Apache Spark.
pub fn driver_service(app_name: &str, submission_id: &str) -> String {
    // Older applications may have names that a Service cannot.
    let is_label = app_name.starts_with(|c: char| c.is_ascii_lowercase()) && !app_name.contains('.');
    let suffix = format!("{}-driver-svc", short_id(submission_id));
    shortened(if is_label { app_name } else { "spark" }, &suffix, MAX_LABEL_LENGTH)
}

/// `spark.app.name` as the value of a label, by Spark's rule.
pub fn app_name_label(name: &str) -> String {
    let name = name.to_lowercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let label = words.join("-");
    label[..label.len().min(MAX_LABEL_LENGTH)].trim_end_matches('-').to_owned()
}

/// The default prefix of the names of one attempt's executor pods.
pub fn executor_prefix(app_name: &str, submission_id: &str) -> String {
    shortened(app_name, short_id(submission_id), MAX_EXECUTOR_PREFIX_LENGTH)
}

/// The application id of one attempt, in the form that Spark uses on Kubernetes.
pub fn application_id(submission_id: &str) -> String {
    format!("spark-{}", submission_id.replace('-', ""))
}

/// The service account, Role and RoleBinding that the operator makes for one application's driver.
pub fn own_service_account(app_name: &str, app_uid: &str) -> String {
    format!("{app_name}-{}-spark", short_id(app_uid))
}

/// The volume for the ConfigMap or Secret `source`, whose name may be longer than a volume's or hold dots.
pub fn volume(source: &str, suffix: &str) -> String {
    if !source.contains('.') {
        return shortened(source, suffix, MAX_LABEL_LENGTH);
    }
    shortened(&format!("{}-{}", source.replace('.', "-"), digest(source)), suffix, MAX_LABEL_LENGTH)
}

fn short_id(uuid: &str) -> &str {
    &uuid[..uuid.floor_char_boundary(8)]
}

fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..4])
}
