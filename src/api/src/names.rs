//! The names of an application's objects and containers.

use sha2::{Digest, Sha256};

/// The driver's container in the driver pod.
pub const DRIVER_CONTAINER: &str = "spark-kubernetes-driver";
/// The executor's container in an executor pod.
pub const EXECUTOR_CONTAINER: &str = "spark-kubernetes-executor";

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
    let hash = hex::encode(&Sha256::digest(base)[..4]);
    let room = limit.saturating_sub(hash.len() + suffix.len() + 2);
    let kept = base[..base.floor_char_boundary(room)].trim_end_matches(['-', '.']);
    format!("{kept}-{hash}-{suffix}")
}
