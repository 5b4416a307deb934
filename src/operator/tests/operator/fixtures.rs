//! Manifests and pod statuses that several modules use.

use firesteel_operator::application::Application;
use firesteel_operator::submission::{self, Defaults, EXECUTOR_TEMPLATE_FILE, PROPERTIES_FILE, SpecError, Submission};
use serde_json::{Value, json};

/// Applies a JSON merge patch.
pub fn merge(target: &mut Value, patch: Value) {
    match (target, patch) {
        (Value::Object(target), Value::Object(patch)) => {
            for (key, value) in patch {
                if value.is_null() {
                    target.remove(&key);
                } else {
                    merge(target.entry(key).or_insert(json!({})), value);
                }
            }
        }
        (target, patch) => *target = patch,
    }
}

/// A SQL application with `spec` merged into its own.
pub fn manifest(name: &str, spec: Value) -> Value {
    let mut manifest = json!({
        "apiVersion": "sparkoperator.k8s.io/v1beta2",
        "kind": "SparkApplication",
        "metadata": { "name": name },
        "spec": { "type": "SQL", "sql": "SELECT 1" },
    });
    merge(&mut manifest["spec"], spec);
    manifest
}

/// The application `job`, as an API server would have stored it.
pub fn stored(spec: Value) -> Value {
    let mut object = manifest("job", spec);
    merge(&mut object["metadata"], json!({ "namespace": "team", "uid": "app-uid", "generation": 1 }));
    object
}

pub fn decode(object: &Value) -> Application {
    serde_json::from_value(object.clone()).unwrap()
}

pub fn defaults() -> Defaults {
    Defaults {
        engine_image: "engine:1".to_owned(),
        python_image: "python:1".to_owned(),
        engine_image_pull_policy: "IfNotPresent".to_owned(),
        engine_image_pull_secrets: vec!["engine-pull".to_owned()],
        driver_service_account: "spark".to_owned(),
        event_log_conf: Default::default(),
        addons: firesteel_operator::addons::Options::default(),
    }
}

pub fn build_attempt(app: &Application, id: &str) -> Result<Submission, SpecError> {
    submission::build(app, id, "the-shared-secret", &defaults())
}

pub fn build(spec: Value) -> Result<Submission, SpecError> {
    build_attempt(&decode(&stored(spec)), "0a1b2c3d-0000")
}

pub fn file(secret: &k8s_openapi::api::core::v1::Secret, key: &str) -> String {
    String::from_utf8(secret.data.as_ref().unwrap()[key].0.clone()).unwrap()
}

pub fn properties(submission: &Submission) -> firesteel_conf::SparkConf {
    firesteel_conf::properties::parse(&file(&submission.secret, PROPERTIES_FILE), "the Secret").unwrap()
}

/// The driver pod and the executor template.
pub fn both_pods(submission: &Submission) -> [Value; 2] {
    [json!(submission.driver), serde_json::from_str(&file(&submission.secret, EXECUTOR_TEMPLATE_FILE)).unwrap()]
}

/// A pod status in which the container of `role` has the given state.
fn pod_status(role: &str, phase: &str, state: Value) -> Value {
    let container = json!({
        "name": format!("spark-kubernetes-{role}"),
        "state": state,
        "image": "engine:1",
        "imageID": "",
        "ready": false,
        "restartCount": 0,
    });
    json!({ "phase": phase, "containerStatuses": [container] })
}

pub fn waiting(role: &str, reason: &str, message: &str) -> Value {
    pod_status(role, "Pending", json!({ "waiting": { "reason": reason, "message": message } }))
}

pub fn running(role: &str) -> Value {
    pod_status(role, "Running", json!({ "running": {} }))
}

pub fn exited(role: &str, code: i32, message: &str) -> Value {
    let (phase, reason) = if code == 0 { ("Succeeded", "Completed") } else { ("Failed", "Error") };
    pod_status(role, phase, json!({ "terminated": { "exitCode": code, "reason": reason, "message": message } }))
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in {text:?}");
}
