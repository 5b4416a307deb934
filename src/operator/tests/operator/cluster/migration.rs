//! Objects that were stored under Kubeflow's definition, by its operator.

use firesteel_api::{ExecutorState, State, crd};
use k8s_openapi::api::core::v1::{Pod, Service};
use kube::ResourceExt;
use kube::api::{Patch, PatchParams, PostParams};
use serde_json::{Value, json};

use super::harness::{Namespace, eventually, from_json, run};
use crate::fixtures::{assert_contains, exited, running};
use crate::kubeflow::{self, SUBMISSION};

fn drop_rules(schema: &mut Value) {
    match schema {
        Value::Object(fields) => {
            fields.shift_remove("x-kubernetes-validations");
            fields.values_mut().for_each(drop_rules);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_rules),
        _ => {}
    }
}

/// Applies `definition`, and waits until the API server goes by it.
async fn define(namespace: &Namespace, definition: &Value, has_rules: bool) {
    run("kubectl", &["apply", "-f-"], &definition.to_string());
    let (bad, trial) =
        (from_json(crate::fixtures::manifest("1st", json!({}))), PostParams { dry_run: true, field_manager: None });
    eventually(async || {
        let result = namespace.applications().create(&trial, &bad).await;
        if result.is_err() == has_rules { Ok(()) } else { Err(result) }
    })
    .await;
}

/// Stores an application in `state` with its driver, executor and Service. Returns the driver's uid.
async fn store(namespace: &Namespace, name: &str, spec: Value, state: &str) -> Option<String> {
    let app = json!(namespace.try_apply(name, kubeflow::spec(spec)).await.unwrap());
    let status = Patch::Merge(json!({ "status": kubeflow::status(name, state) }));
    namespace.applications().patch_status(name, &PatchParams::default(), &status).await.unwrap();
    let metadata = json!({ "name": format!("{name}-ui-svc"), "ownerReferences": kubeflow::owner(&app) });
    // Some of the names here are no Service's.
    let service = from_json(json!({ "metadata": metadata, "spec": { "ports": [{ "port": 4040 }] } }));
    let is_created = namespace.api::<Service>().create(&PostParams::default(), &service).await.is_ok();
    assert_eq!(is_created, !name.contains('.'));
    for role in ["executor", "driver"] {
        let pod = from_json(kubeflow::pod(&app, role, SUBMISSION));
        let pod = namespace.api::<Pod>().create(&PostParams::default(), &pod).await.unwrap();
        let status = if state == "RUNNING" { running(role) } else { exited(role, 0, "") };
        namespace.set_status(&pod.name_any(), status).await;
    }
    driver_uid(namespace, name).await
}

async fn driver_uid(namespace: &Namespace, name: &str) -> Option<String> {
    namespace.api::<Pod>().get(&format!("{name}-driver")).await.unwrap().uid()
}

#[tokio::test]
async fn stored_applications_are_adopted_even_if_the_rules_would_refuse_them_today() {
    let namespace = Namespace::alone("adoption").await;
    let release = namespace.install();
    let mut without_rules = crd::spark_application();
    drop_rules(&mut without_rules);
    define(&namespace, &without_rules, false).await;
    let lax = json!({
        "sparkConf": { "spark.kubernetes.container.image": "spark:3" },
        "nodeSelector": { "a": "b" },
        "driver": { "memory": "1Gi", "nodeSelector": { "c": "d" } },
    });
    let cases = [("plain", json!({}), "RUNNING"), ("1st.lax", lax, "RUNNING"), ("done", json!({}), "COMPLETED")];
    let mut drivers = Vec::new();
    for (name, spec, state) in cases {
        drivers.push((name, store(&namespace, name, spec, state).await));
    }
    define(&namespace, &crd::spark_application(), true).await;

    let _operator = release.start();
    for name in ["plain", "1st.lax"] {
        let status = namespace.status_where(name, |status| status.observed_generation.is_some()).await;
        assert_eq!((status.application_state.state, status.execution_attempts), (State::Running, 1));
        assert_eq!(status.executor_state.into_values().collect::<Vec<_>>(), [ExecutorState::Running]);
        namespace.edit(name, json!({ "timeToLiveSeconds": 3600 })).await;
    }
    namespace.api::<Service>().get("plain-ui-svc").await.unwrap();
    for (name, uid) in drivers {
        namespace.set_status(&format!("{name}-driver"), exited("driver", 0, "")).await;
        namespace.kubectl(&["wait", "--for=condition=Completed", "--timeout=120s", "sparkapp", name]);
        assert_eq!(namespace.reaches(name, State::Completed).await.submission_id, SUBMISSION);
        assert_eq!(driver_uid(&namespace, name).await, uid);
    }
    assert_eq!(namespace.kubectl(&["get", "services", "-oname"]), "");

    // What the rules refuse is not run again.
    namespace.edit("1st.lax", json!({ "arguments": ["2"] })).await;
    assert_contains(&namespace.failure("1st.lax").await, "sparkConf may not set spark.kubernetes.container.image");
}
