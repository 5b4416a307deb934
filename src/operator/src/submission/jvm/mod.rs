//! Makes a shaped driver and executor run Apache Spark, as `spark-submit` does in cluster mode.
//!
//! The driver's image runs `spark-submit` once more, in client mode, with the properties that are written here. It
//! fetches the program and its dependencies, so every path in a manifest is the driver's, and the operator opens none.

mod driver;
mod executor;
mod program;
mod service;

use firesteel_api::{SparkApplicationSpec, labels, names};
use firesteel_conf::keys;

pub(super) use self::program::prepare;
use super::{Attempt, SpecError};
use crate::application::Application;
use crate::companions::Companion;
use firesteel_api::pods::draft::{Draft, non_empty};
use firesteel_api::pods::settings::role_key;

/// Where Spark's containers find their properties.
const CONF_DIR: &str = "/opt/spark/conf";
/// The user whom Spark's images run as.
const SPARK_USER: &str = "spark";

/// Completes both pods and the properties. Returns the Service by which executors reach the driver.
pub(super) fn configure(
    attempt: &mut Attempt,
    app: &Application,
    submission_id: &str,
    driver: &mut Draft,
    executor: &mut Draft,
) -> Result<Companion, SpecError> {
    for pod in [&mut *driver, &mut *executor] {
        record_image_and_account(attempt, pod)?;
    }
    let ports = service::Ports::new(attempt)?;
    let service = service::headless(attempt, app, submission_id, &ports)?;
    driver::configure(attempt, driver, &ports)?;
    executor::configure(attempt, executor)?;

    let master = attempt.settings.text("spark.kubernetes.driver.master");
    let master = master.as_deref().unwrap_or("https://kubernetes.default.svc").trim_start_matches("k8s://");
    let conf = &mut attempt.settings.conf;
    conf.set(keys::MASTER.key(), format!("k8s://{master}"))
        .set(keys::DEPLOY_MODE.key(), "cluster")
        .set("spark.kubernetes.submitInDriver", true);
    if let Some(version) = non_empty(&attempt.spec.spark_version).filter(|version| is_label_value(version)) {
        driver.metadata.labels.get_or_insert_default().insert(labels::SPARK_VERSION.to_owned(), version);
    }
    Ok(Companion::required(&service).until_run_ends())
}

/// The driver takes its executors' image and account from its properties, whatever the template says.
fn record_image_and_account(attempt: &mut Attempt, pod: &Draft) -> Result<(), SpecError> {
    let (role, conf) = (pod.role, &mut attempt.settings.conf);
    let image = non_empty(&pod.main.image)
        .ok_or_else(|| SpecError::Invalid(format!("image or {role}.image must name an image of Apache Spark")))?;
    let shared = non_empty(&attempt.spec.image);
    if shared.as_ref() != Some(&image) {
        conf.set(role_key(role, "container.image"), image);
    }
    conf.extend(shared.map(|image| ("spark.kubernetes.container.image", image)));
    let account = non_empty(&role.of(attempt.spec).service_account);
    conf.extend(account.map(|name| (format!("spark.kubernetes.authenticate.{role}.serviceAccountName"), name)));
    Ok(())
}

/// Whether the manifest says that the image holds Spark 3. With no version, it is taken to hold Spark 4.
fn is_spark_3(spec: &SparkApplicationSpec) -> bool {
    non_empty(&spec.spark_version).is_some_and(|version| version.trim_start_matches('v').starts_with("3."))
}

fn is_label_value(text: &str) -> bool {
    let is_inner = |c: char| matches!(c, '-' | '_' | '.');
    text.len() <= names::MAX_LABEL_LENGTH
        && text.trim_matches(is_inner) == text
        && text.chars().all(|c| c.is_ascii_alphanumeric() || is_inner(c))
}
