//! Makes a shaped driver and executor run the native engine.

use k8s_openapi::api::core::v1::{
    Capabilities, EmptyDirVolumeSource, EnvVar, EnvVarSource, KeyToPath, ObjectFieldSelector, SeccompProfile,
};

use super::pod::{Draft, add_pull_secrets, secret_env};
use super::volumes::{read_only_at, secret_volume};
use super::{Attempt, CONF_DIR, Defaults, EXECUTOR_TEMPLATE_FILE, PROPERTIES_FILE, SQL_FILE};

const MASTER: &str = "k8s://https://kubernetes.default.svc";
const AUTH_SECRET_KEY: &str = "auth-secret";

pub(super) fn configure(
    attempt: &mut Attempt,
    driver: &mut Draft,
    executor: &mut Draft,
    auth_secret: &str,
    defaults: &Defaults,
) {
    choose_images(driver, executor, defaults);
    choose_accounts(driver, executor, defaults);
    attempt.secret_data.insert(AUTH_SECRET_KEY.to_owned(), auth_secret.to_owned());
    for pod in [&mut *driver, executor] {
        let secret = secret_env("_SPARK_AUTH_SECRET", &attempt.secret_name, AUTH_SECRET_KEY);
        pod.main.env.get_or_insert_default().insert(0, secret);
        // With thousands of Services in a namespace, their variables keep a container from starting.
        pod.spec.enable_service_links.get_or_insert(false);
        pod.ensure_writable("spark-tmp", "/tmp", EmptyDirVolumeSource::default());
        restrict(pod);
    }
    add_command(attempt, driver);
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
    let mut volume = secret_volume("spark-conf-volume-driver".to_owned(), &attempt.secret_name);
    let files = files.into_iter().map(|file| KeyToPath { key: file.to_owned(), path: file.to_owned(), mode: None });
    volume.secret.get_or_insert_default().items = Some(files.collect());
    driver.mount(volume, read_only_at(CONF_DIR));

    let pod_ip = ObjectFieldSelector { field_path: "status.podIP".to_owned(), api_version: None };
    let value_from = Some(EnvVarSource { field_ref: Some(pod_ip), ..EnvVarSource::default() });
    let bind_address = EnvVar { name: "SPARK_DRIVER_BIND_ADDRESS".to_owned(), value: None, value_from };
    driver.main.env.get_or_insert_default().insert(0, bind_address);

    let properties = format!("{CONF_DIR}/{PROPERTIES_FILE}");
    let flags = ["submit", "--master", MASTER, "--deploy-mode", "client", "--properties-file", &properties, &main_file];
    let args = flags.into_iter().chain(spec.arguments.iter().map(String::as_str));
    driver.main.command = Some(vec!["firesteel".to_owned()]);
    // Kubernetes expands $(NAME) in arguments, and reads $$ as $.
    driver.main.args = Some(args.map(|arg| arg.replace('$', "$$")).collect());
}
