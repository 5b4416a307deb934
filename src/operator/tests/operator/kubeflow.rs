//! Objects in the form in which Kubeflow's operator leaves them.

use serde_json::{Value, json};

use crate::fixtures::merge;

/// The submission id of the attempt that [`status`] describes.
pub const SUBMISSION: &str = "5f0c2c8e-7d3b-4a59-9b1e-0d6f3a8c2e41";

/// A Scala application that passes the `restricted` Pod Security level, with `changes` merged into it.
pub fn spec(changes: Value) -> Value {
    let role = json!({ "serviceAccount": "spark-operator-spark", "securityContext": restricted() });
    let mut spec = json!({
        "type": "Scala",
        "image": "spark:4",
        "sparkVersion": "4.0.0",
        "mainClass": "Job",
        "mainApplicationFile": "local:///job.jar",
        "driver": role,
        "executor": role,
    });
    merge(&mut spec, changes);
    // The result is a patch to a SQL application.
    spec["sql"] = Value::Null;
    spec
}

fn restricted() -> Value {
    json!({
        "runAsNonRoot": true,
        "allowPrivilegeEscalation": false,
        "capabilities": { "drop": ["ALL"] },
        "seccompProfile": { "type": "RuntimeDefault" },
    })
}

/// The status of the application `name` in its first attempt. It has no termination time, as is often so.
pub fn status(name: &str, state: &str) -> Value {
    json!({
        "applicationState": { "state": state },
        "sparkApplicationId": "spark-1",
        "submissionID": SUBMISSION,
        "submissionAttempts": 1,
        "executionAttempts": 1,
        "lastSubmissionAttemptTime": "2025-12-31T00:00:00Z",
        "terminationTime": null,
        "driverInfo": { "podName": format!("{name}-driver"), "webUIServiceName": format!("{name}-ui-svc") },
    })
}

/// The reference by which an object belongs to `app`.
pub fn owner(app: &Value) -> Value {
    let (name, uid) = (&app["metadata"]["name"], &app["metadata"]["uid"]);
    json!([{ "apiVersion": app["apiVersion"], "kind": app["kind"], "name": name, "uid": uid, "controller": true }])
}

/// The driver of `app`, or its one executor.
pub fn pod(app: &Value, role: &str, submission: &str) -> Value {
    let name = app["metadata"]["name"].as_str().unwrap();
    json!({
        "metadata": {
            "name": if role == "driver" { format!("{name}-driver") } else { format!("{name}-exec-1") },
            "labels": {
                "spark-role": role,
                "spark-app-selector": "spark-1",
                "sparkoperator.k8s.io/app-name": name,
                "sparkoperator.k8s.io/launched-by-spark-operator": "true",
                "sparkoperator.k8s.io/submission-id": submission,
            },
            "ownerReferences": owner(app),
        },
        "spec": {
            "serviceAccountName": "spark-operator-spark",
            "containers": [
                { "name": format!("spark-kubernetes-{role}"), "image": "spark:4", "securityContext": restricted() },
            ],
        },
    })
}
