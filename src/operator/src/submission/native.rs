//! Makes a shaped driver and executor run the native engine.

use firesteel_api::pods::draft::{Draft, add_pull_secrets, literal_arg, non_empty};
use firesteel_api::pods::env::{field_env, literal_env};
use firesteel_api::pods::native::complete;
use firesteel_api::pods::volumes::{read_only_at, shared_local_dirs};
use firesteel_api::{ApplicationType, resources};
use firesteel_conf::keys;

use super::{
    Attempt, CONF_DIR, Defaults, EXECUTOR_TEMPLATE_FILE, PROPERTIES_FILE, SQL_FILE, SpecError, use_template_in,
};

const MASTER: &str = "k8s://https://kubernetes.default.svc";
const PY_FILES: &str = "spark.submit.pyFiles";

/// What a native driver runs.
#[derive(Clone, Copy, Debug)]
pub enum Program {
    /// The one that the spec names.
    Application,
    /// A Spark Connect server on this port.
    ConnectServer(u16),
}

/// Sets what the program's kind implies. It comes before the pods are shaped, whose size depends on it.
pub(super) fn prepare(attempt: &mut Attempt) {
    if attempt.spec.type_ == ApplicationType::Python {
        let settings = &mut attempt.settings;
        // Python's processes live in the overhead.
        settings.conf.set_if_missing(resources::OVERHEAD_FACTOR.key(), resources::NON_JVM_OVERHEAD_FACTOR);
        settings.conf.set(resources::RESOURCE_TYPE, "python");
        settings.mark_read(resources::RESOURCE_TYPE);
        settings.set_list(PY_FILES, &attempt.spec.deps.py_files);
    }
}

pub(super) fn configure(
    attempt: &mut Attempt,
    program: Program,
    [driver, executor]: [&mut Draft; 2],
    auth_secret: &str,
    defaults: &Defaults,
) -> Result<(), SpecError> {
    choose_images(attempt.spec.type_, driver, executor, defaults)?;
    choose_accounts(driver, executor, defaults);
    let local_dirs = shared_local_dirs(&mut attempt.settings)?;
    attempt.settings.conf.set(keys::LOCAL_DIR.key(), local_dirs.join(","));
    complete(attempt, driver, Some(auth_secret))?;
    complete(attempt, executor, Some(auth_secret))?;
    attempt.settings.refuse_unread()?;
    add_command(attempt, program, driver)?;
    // The driver adds the arguments, and puts its own path here unless executors have an image of their own.
    executor.main.command = driver.main.command.clone();
    Ok(())
}

fn choose_images(
    type_: ApplicationType,
    driver: &mut Draft,
    executor: &mut Draft,
    defaults: &Defaults,
) -> Result<(), SpecError> {
    // The driver fills in its own exact image, so that a tag that moves in mid-run cannot mix two builds.
    if executor.main.image == driver.main.image {
        executor.main.image = None;
    }
    if driver.main.image.is_none() {
        driver.main.image = Some(match type_ {
            ApplicationType::Rust => {
                return Err(SpecError::Invalid("type Rust needs an image that holds the program".to_owned()));
            }
            ApplicationType::Python => defaults.python_image.clone(),
            _ => defaults.engine_image.clone(),
        });
        for pod in [driver, executor] {
            pod.main.image_pull_policy.get_or_insert_with(|| defaults.engine_image_pull_policy.clone());
            add_pull_secrets(pod, defaults.engine_image_pull_secrets.iter().map(String::as_str));
        }
    }
    Ok(())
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

fn add_command(attempt: &mut Attempt, program: Program, driver: &mut Draft) -> Result<(), SpecError> {
    let spec = attempt.spec;
    let mut files = vec![PROPERTIES_FILE, EXECUTOR_TEMPLATE_FILE];
    let mut main_file = non_empty(&spec.main_application_file);
    if let Some(sql) = &spec.sql {
        attempt.secret_data.insert(SQL_FILE.to_owned(), sql.clone());
        files.push(SQL_FILE);
        main_file = Some(format!("{CONF_DIR}/{SQL_FILE}"));
    }
    driver.mount(attempt.files_volume("spark-conf-volume-driver", &files), read_only_at(CONF_DIR));
    use_template_in(attempt, CONF_DIR);
    driver.prepend_env([field_env("SPARK_DRIVER_BIND_ADDRESS", "status.podIP")]);

    let properties = format!("{CONF_DIR}/{PROPERTIES_FILE}");
    if spec.type_ == ApplicationType::Rust {
        // The command line is all the program's own. With no file, the image's entry point runs.
        attempt.settings.conf.set(keys::MASTER.key(), MASTER);
        driver.prepend_env([literal_env("SPARK_PROPERTIES_FILE", properties)]);
        driver.main.command =
            main_file.map(|file| executable(&file).map(|path| vec![literal_arg(path)])).transpose()?;
    } else if let Program::ConnectServer(port) = program {
        driver.main.command = Some(vec!["firesteel".to_owned()]);
        driver.add_args(["serve", "--master", MASTER, "--properties-file", &properties, "--port", &port.to_string()]);
    } else {
        let main_file = main_file.ok_or_else(|| SpecError::Invalid("mainApplicationFile must be set".to_owned()))?;
        driver.main.command = Some(vec!["firesteel".to_owned()]);
        driver.add_args(["submit", "--master", MASTER, "--deploy-mode", "client", "--properties-file", &properties]);
        if let Some(py_files) = attempt.settings.text(PY_FILES) {
            driver.add_args(["--py-files", &py_files]);
        }
        driver.add_args([main_file.as_str()]);
    }
    driver.add_args(spec.arguments.iter().map(String::as_str));
    Ok(())
}

/// The path of a Rust program. The kubelet starts it, so nothing could fetch it first.
fn executable(main_file: &str) -> Result<&str, SpecError> {
    let local = ["local://", "file://", "local:", "file:"].iter().find_map(|scheme| main_file.strip_prefix(scheme));
    match (local, main_file.split_once("://")) {
        (None, Some((scheme, _))) => Err(SpecError::Invalid(format!(
            "mainApplicationFile of type Rust must be in the image or on a volume, and not on {scheme}://"
        ))),
        _ => Ok(local.unwrap_or(main_file)),
    }
}
