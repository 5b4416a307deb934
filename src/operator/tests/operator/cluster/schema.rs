//! What the definition refuses at apply.

use firesteel_api::crd::DENIED_CONF_KEYS;
use serde_json::json;

use super::harness::{Namespace, try_run};
use crate::fixtures::{assert_contains, manifest};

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
    let typo = manifest("job", json!({ "driver": { "template": { "spec": { "tolleration": [] } } } }));
    let refusal = try_run("kubectl", &["-n", namespace.name, "apply", "-f-"], &typo.to_string()).unwrap_err();
    assert_contains(&refusal, "unknown field \"spec.driver.template.spec.tolleration\"");
}

#[tokio::test]
async fn good_specs_are_stored_as_they_were_written() {
    let namespace = Namespace::new("accepted").await;
    let specs = [
        json!({ "driver": { "memory": "512" }, "executor": { "memory": "2GB", "memoryOverhead": "0" } }),
        json!({ "type": "Python", "engine": "Native", "sql": null, "mainApplicationFile": "a.py" }),
        json!({ "driver": { "template": { "spec": { "schedulingGates": [{ "name": "queue" }] } } } }),
        json!({ "volumes": [{ "name": "a", "emptyDir": { "sizeLimit": "1Gi" } }] }),
    ];
    for (index, spec) in specs.into_iter().enumerate() {
        let stored = namespace.try_apply(&format!("job-{index}"), spec.clone()).await.unwrap();
        assert_eq!(stored.data["spec"], manifest("job", spec)["spec"]);
    }
}
