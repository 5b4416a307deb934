//! What every pod of the native engine needs.

use k8s_openapi::api::core::v1::{Capabilities, EmptyDirVolumeSource, SeccompProfile};

use super::draft::Draft;
use super::env::secret_env;
use super::volumes::add_local_dirs;
use super::{Attempt, SpecError};

const AUTH_SECRET_KEY: &str = "auth-secret";

/// Gives a shaped pod its folders, and the secret by which a driver and its executors know each other.
pub fn complete(attempt: &mut Attempt, pod: &mut Draft, auth_secret: Option<&str>) -> Result<(), SpecError> {
    add_local_dirs(attempt, pod)?;
    if let Some(auth_secret) = auth_secret {
        attempt.secret_data.insert(AUTH_SECRET_KEY.to_owned(), auth_secret.to_owned());
        pod.prepend_env([secret_env("_SPARK_AUTH_SECRET", &attempt.secret_name, AUTH_SECRET_KEY)]);
    }
    // With thousands of Services in a namespace, their variables keep a container from starting.
    pod.spec.enable_service_links.get_or_insert(false);
    pod.ensure_writable("spark-tmp", "/tmp", EmptyDirVolumeSource::default());
    restrict(pod);
    Ok(())
}

/// Meets the `restricted` Pod Security level wherever the manifest has not chosen otherwise.
/// All of it is set on Spark's container, so that the user's other containers run as they are.
fn restrict(pod: &mut Draft) {
    let outer = pod.spec.security_context.clone().unwrap_or_default();
    let context = pod.main.security_context.get_or_insert_default();
    if outer.run_as_non_root.is_none() && context.run_as_user.or(outer.run_as_user) != Some(0) {
        context.run_as_non_root.get_or_insert(true);
    }
    if outer.seccomp_profile.is_none() {
        let profile = SeccompProfile { type_: "RuntimeDefault".to_owned(), localhost_profile: None };
        context.seccomp_profile.get_or_insert(profile);
    }
    let capabilities =
        context.capabilities.get_or_insert(Capabilities { add: None, drop: Some(vec!["ALL".to_owned()]) });
    // The API server refuses a container that is given these powers and also denied escalation.
    if context.privileged != Some(true) && !capabilities.add.iter().flatten().any(|name| name.ends_with("SYS_ADMIN")) {
        context.allow_privilege_escalation.get_or_insert(false);
    }
    context.read_only_root_filesystem.get_or_insert(true);
}
