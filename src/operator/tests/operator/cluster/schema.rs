//! What the definition refuses at apply.

use firesteel_api::crd::DENIED_CONF_KEYS;
use serde_json::{Value, json};

use super::harness::{Namespace, try_run};
use crate::fixtures::{assert_contains, manifest};

fn ingress(port: u16, url: &str) -> Value {
    json!({ "servicePort": port, "servicePortName": "web", "ingressURLFormat": url })
}

#[tokio::test]
async fn bad_specs_are_refused_with_the_field_and_the_cause() {
    let namespace = Namespace::new("refused").await;
    let cases = [
        (json!({ "sql": null }), "exactly one of sql and mainApplicationFile"),
        (json!({ "mainApplicationFile": "a.sql" }), "exactly one of sql and mainApplicationFile"),
        (json!({ "type": "Scala" }), "sql needs type SQL"),
        (json!({ "type": "Cobol" }), "spec.type: Unsupported value"),
        (json!({ "engine": "Spark" }), "engine must be Native"),
        (json!({ "driver": { "memory": "2Gi" } }), "spec.driver.memory"),
        (json!({ "executor": { "memory": "1.5g" } }), "such as 512m or 2g"),
        (json!({ "executor": { "memoryOverhead": "lots" } }), "spec.executor.memoryOverhead"),
        (json!({ "executor": { "cores": 0 } }), "spec.executor.cores"),
        (json!({ "executor": { "instances": 0 } }), "spec.executor.instances"),
        (json!({ "driver": { "coreRequest": "half" } }), "spec.driver.coreRequest"),
        (json!({ "imagePullPolicy": "Sometimes" }), "must be Always, IfNotPresent or Never"),
        (json!({ "timeouts": { "driverStartSeconds": 0 } }), "spec.timeouts.driverStartSeconds"),
        (json!({ "driverIngressOptions": [{ "ingressURLFormat": "a" }] }), "its own servicePort"),
        (json!({ "driverIngressOptions": [ingress(1, "a"), ingress(1, "b")] }), "its own servicePort"),
        (json!({ "driverIngressOptions": [ingress(1, "a"), ingress(2, "a")] }), "its own ingressURLFormat"),
        (json!({ "restartPolicy": { "onFailureRetries": -1 } }), "onFailureRetries"),
        (json!({ "nodeSelector": { "a": "b" }, "executor": { "nodeSelector": { "c": "d" } } }), "cannot be combined"),
    ];
    let denied = DENIED_CONF_KEYS.map(|key| (json!({ "sparkConf": { key: "hunter2" } }), key));
    for (spec, expected) in cases.into_iter().chain(denied) {
        let refusal = namespace.try_apply("job", spec).await.unwrap_err().to_string();
        assert_contains(&refusal, expected);
        assert!(!refusal.contains("hunter2"), "{refusal}");
    }
    for name in ["1st", "a.b", &"a".repeat(64)] {
        assert_contains(&namespace.try_apply(name, json!({})).await.unwrap_err().to_string(), "metadata.name must be");
    }
    let typo = manifest("job", json!({ "driver": { "tolleration": [] } }));
    let refusal = try_run("kubectl", &["-n", namespace.name, "apply", "-f-"], &typo.to_string()).unwrap_err();
    assert_contains(&refusal, "unknown field \"spec.driver.tolleration\"");
}

#[tokio::test]
async fn good_specs_are_stored_as_they_were_written() {
    let namespace = Namespace::new("accepted").await;
    let specs = [
        json!({ "driver": { "memory": "512" }, "executor": { "memory": "2GB", "memoryOverhead": "0" } }),
        json!({ "type": "Python", "engine": "Native", "sql": null, "mainApplicationFile": "a.py" }),
        json!({ "driver": { "template": { "spec": { "schedulingGates": [{ "name": "queue" }] } } } }),
        json!({ "driverIngressOptions": [ingress(1, "a"), ingress(2, "b")] }),
        json!({ "imagePullPolicy": "", "driver": { "memory": "", "coreLimit": "1200m", "coreRequest": "0.5" } }),
        json!({ "volumes": [{ "name": "a", "emptyDir": { "sizeLimit": "1Gi" } }] }),
    ];
    for (index, spec) in specs.into_iter().enumerate() {
        let stored = namespace.try_apply(&format!("job-{index}"), spec.clone()).await.unwrap();
        assert_eq!(stored.data["spec"], manifest("job", spec)["spec"]);
    }
}

#[tokio::test]
async fn an_edit_cannot_bring_in_what_apply_refuses() {
    let namespace = Namespace::new("edited").await;
    namespace.apply("job", json!({ "sparkConf": { "a": "b" }, "driver": { "memory": "1g" } })).await;
    for spec in [json!({ "sparkConf": { "spark.master": "local" } }), json!({ "driver": { "memory": "1Gi" } })] {
        let patch = json!({ "spec": spec }).to_string();
        let args = ["-n", namespace.name, "patch", "sparkapp", "job", "--type=merge", "-p", &patch];
        assert_contains(&try_run("kubectl", &args, "").unwrap_err(), "is invalid");
    }
}

#[tokio::test]
async fn report_31_plain_kubectl_apply_installs_the_definitions() {
    // The harness has applied them so, and the annotation is what overflows.
    let namespace = Namespace::new("applied").await;
    let stored = namespace.kubectl(&["apply", "view-last-applied", "crd", "sparkapplications.sparkoperator.k8s.io"]);
    assert_contains(&stored, "mainApplicationFile");
}
