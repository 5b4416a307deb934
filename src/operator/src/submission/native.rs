//! Makes a shaped driver and executor run the native engine.

use firesteel_conf::keys;
use k8s_openapi::api::core::v1::{Capabilities, EmptyDirVolumeSource, SeccompProfile};

use super::env::{field_env, secret_env};
use super::pod::{Draft, add_pull_secrets};
use super::volumes::{add_local_dirs, read_only_at, shared_local_dirs};
use super::{Attempt, CONF_DIR, Defaults, EXECUTOR_TEMPLATE_FILE, PROPERTIES_FILE, SQL_FILE, SpecError};

const MASTER: &str = "k8s://https://kubernetes.default.svc";
const AUTH_SECRET_KEY: &str = "auth-secret";

pub(super) fn configure(
    attempt: &mut Attempt,
    driver: &mut Draft,
    executor: &mut Draft,
    auth_secret: &str,
    defaults: &Defaults,
) -> Result<(), SpecError> {
    choose_images(driver, executor, defaults);
    choose_accounts(driver, executor, defaults);
    let local_dirs = shared_local_dirs(&mut attempt.settings)?;
    attempt.settings.conf.set(keys::LOCAL_DIR.key(), local_dirs.join(","));
    attempt.secret_data.insert(AUTH_SECRET_KEY.to_owned(), auth_secret.to_owned());
    for pod in [&mut *driver, executor] {
        add_local_dirs(attempt, pod)?;
        pod.prepend_env([secret_env("_SPARK_AUTH_SECRET", &attempt.secret_name, AUTH_SECRET_KEY)]);
        // With thousands of Services in a namespace, their variables keep a container from starting.
        pod.spec.enable_service_links.get_or_insert(false);
        pod.ensure_writable("spark-tmp", "/tmp", EmptyDirVolumeSource::default());
        restrict(pod);
    }
    attempt.settings.refuse_unread()?;
    add_command(attempt, driver);
    Ok(())
}

fn choose_images(driver: &mut Draft, executor: &mut Draft, defaults: &Defaults) {
    // The driver fills in its own exact image, so that a tag that moves in mid-run cannot mix two builds.
    if executor.main.image == driver.main.image {
        executor.main.image = None;
    }
    if driver.main.image.is_none() {
        driver.main.image = Some(defaults.engine_image.clone());
        for pod in [driver, executor] {
            pod.main.image_pull_policy.get_or_insert_with(|| defaults.engine_image_pull_policy.clone());
            add_pull_secrets(pod, defaults.engine_image_pull_secrets.iter().map(String::as_str));
        }
    }
}

fn choose_accounts(driver: &mut Draft, executor: &mut Draft, defaults: &Defaults) {
    let account = driver.spec.service_account_name.get_or_insert_with(|| defaults.driver_service_account.clone());
    driver.spec.automount_service_account_token.get_or_insert(true);
    if executor.spec.service_account_name.is_none() {
        // Executors share the driver's cloud identity, which is tied to the account, but not its right to manage pods.
        executor.spec.service_account_name = Some(account.clone());
        executor.spec.automount_service_account_token.get_or_insert(false);
    }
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

fn add_command(attempt: &mut Attempt, driver: &mut Draft) {
    let spec = attempt.spec;
    let mut files = vec![PROPERTIES_FILE, EXECUTOR_TEMPLATE_FILE];
    let mut main_file = spec.main_application_file.as_deref().unwrap_or_default().trim().to_owned();
    if let Some(sql) = &spec.sql {
        attempt.secret_data.insert(SQL_FILE.to_owned(), sql.clone());
        files.push(SQL_FILE);
        main_file = format!("{CONF_DIR}/{SQL_FILE}");
    }
    driver.mount(attempt.files_volume("spark-conf-volume-driver", &files), read_only_at(CONF_DIR));
    attempt.use_template_in(CONF_DIR);
    driver.prepend_env([field_env("SPARK_DRIVER_BIND_ADDRESS", "status.podIP")]);

    let properties = format!("{CONF_DIR}/{PROPERTIES_FILE}");
    let flags = ["submit", "--master", MASTER, "--deploy-mode", "client", "--properties-file", &properties, &main_file];
    driver.main.command = Some(vec!["firesteel".to_owned()]);
    driver.add_args(flags.into_iter().chain(spec.arguments.iter().map(String::as_str)));
}
