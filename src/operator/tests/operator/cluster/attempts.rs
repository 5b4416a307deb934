//! The objects of an attempt: what is there before the pod, what is repaired, and what is removed.

use firesteel_api::{State, labels};
use firesteel_operator::application::Application;
use firesteel_operator::lifecycle;
use k8s_openapi::api::core::v1::{Pod, Secret, Service};
use kube::ResourceExt;
use kube::api::{Patch, PatchParams, PostParams};
use serde_json::{Value, json};

use super::harness::{Namespace, eventually, from_json};
use crate::fixtures::{assert_contains, build_attempt, exited, running};
use crate::kubeflow::{self, SUBMISSION, spec};

/// The submission id of each of the application's Services.
async fn services(namespace: &Namespace, app: &str) -> Vec<String> {
    let services = namespace.list::<Service>(app).await;
    services.iter().map(|service| service.labels()[labels::SUBMISSION_ID].clone()).collect()
}

async fn create_ui_service(namespace: &Namespace, app: &str, owners: Value) {
    let metadata = json!({ "name": format!("{app}-ui-svc"), "ownerReferences": owners });
    let service = from_json(json!({ "metadata": metadata, "spec": { "ports": [{ "port": 1 }] } }));
    namespace.api::<Service>().create(&PostParams::default(), &service).await.unwrap();
}

#[tokio::test]
async fn report_11_all_that_a_driver_needs_precedes_it_and_a_half_finished_submission_is_completed() {
    let namespace = Namespace::new("repair").await;
    let release = namespace.install();
    namespace.apply("whole", spec(json!({}))).await;
    let stored = json!(namespace.try_apply("half", spec(json!({}))).await.unwrap());
    let app: Application = from_json(stored.clone());
    let secret = build_attempt(&app, &lifecycle::submission_id(&app, &app.spec_hash)).unwrap().secret;
    namespace.api::<Secret>().create(&PostParams::default(), &secret).await.unwrap();
    create_ui_service(&namespace, "half", kubeflow::owner(&stored)).await;

    let _operator = release.start();
    for name in ["whole", "half"] {
        let status = namespace.reaches(name, State::Submitted).await;
        assert_eq!(services(&namespace, name).await, [status.submission_id.as_str(); 2]);
        let ui = namespace.api::<Service>().get(&format!("{name}-ui-svc")).await.unwrap();
        let address = format!("{}:4040", ui.spec.as_ref().unwrap().cluster_ip.as_ref().unwrap());
        assert_eq!(status.driver_info.web_ui_address, Some(address));
        let [secret] = namespace.list::<Secret>(name).await.try_into().unwrap();
        let [driver] = namespace.list::<Pod>(name).await.try_into().unwrap();
        // One etcd numbers every write.
        let order = [secret.resource_version(), ui.resource_version(), driver.resource_version()];
        let [secret, ui, driver] = order.map(|version| version.unwrap().parse::<u64>().unwrap());
        assert!(secret < driver && ui < driver);
    }
}

#[tokio::test]
async fn objects_go_with_their_attempt_and_a_strangers_is_left_alone() {
    let namespace = Namespace::new("companions").await;
    let release = namespace.install();
    create_ui_service(&namespace, "taken", json!([])).await;
    let operator = release.start();
    namespace.apply("taken", spec(json!({}))).await;
    assert_eq!(namespace.reaches("taken", State::Submitted).await.driver_info.web_ui_service_name, None);
    assert_contains(&namespace.event("taken", "SparkApplicationObjectNotCreated").await, "Service taken-ui-svc");
    namespace.set_status("taken-driver", exited("driver", 0, "")).await;
    namespace.reaches("taken", State::Completed).await;
    namespace.api::<Service>().get("taken-ui-svc").await.unwrap();

    namespace.apply("refused", spec(json!({ "driver": { "serviceAccount": "nobody" } }))).await;
    namespace.failure("refused").await;
    assert_eq!(services(&namespace, "refused").await.len(), 0);

    // The status is lost, as in a crash just before its write, and the new spec no longer tells what was made.
    namespace.apply("job", spec(json!({}))).await;
    let first = namespace.reaches("job", State::Submitted).await;
    drop(operator);
    let lost = Patch::Merge(json!({ "status": null }));
    namespace.applications().patch_status("job", &PatchParams::default(), &lost).await.unwrap();
    let native = json!({ "type": "SQL", "sql": "SELECT 1", "mainClass": null, "mainApplicationFile": null });
    namespace.edit("job", native).await;
    let _operator = release.start();
    let is_next = |id: &String| !id.is_empty() && *id != first.submission_id;
    let second = namespace.status_where("job", |status| is_next(&status.submission_id)).await;
    assert_eq!((second.application_state.state, services(&namespace, "job").await.len()), (State::Submitted, 0));
}

#[tokio::test]
async fn report_07_a_driver_that_the_watch_has_not_brought_is_not_lost() {
    let namespace = Namespace::new("lagging").await;
    let release = namespace.install();
    let app = json!(namespace.try_apply("job", spec(json!({}))).await.unwrap());
    let status = Patch::Merge(json!({ "status": kubeflow::status("job", "SUBMITTED") }));
    namespace.applications().patch_status("job", &PatchParams::default(), &status).await.unwrap();
    // Without this label the pod never reaches the operator's cache.
    let mut driver: Pod = from_json(kubeflow::pod(&app, "driver", SUBMISSION));
    driver.labels_mut().remove(labels::LAUNCHED_BY_OPERATOR);
    namespace.api::<Pod>().create(&PostParams::default(), &driver).await.unwrap();
    namespace.set_status("job-driver", running("driver")).await;

    let _operator = release.start();
    let status = namespace.status_where("job", |status| status.observed_generation.is_some()).await;
    assert_eq!(status.application_state.state, State::Running);
}

#[tokio::test]
async fn report_09_timeouts_end_a_driver_that_neither_starts_nor_goes() {
    let namespace = Namespace::new("forced").await;
    let _operator = namespace.install().start();
    let policy = json!({ "type": "OnFailure", "onFailureRetries": 1, "onFailureRetryInterval": 1 });
    namespace.apply("job", json!({ "restartPolicy": policy, "driver": { "terminationGracePeriodSeconds": 1 } })).await;
    namespace.reaches("job", State::Submitted).await;
    namespace.bind("job-driver");
    namespace.edit("job", json!({ "timeouts": { "driverStartSeconds": 1, "forceRemovalSeconds": 1 } })).await;
    assert_contains(&namespace.event("job", "SparkDriverForcedOut").await, "job-driver did not terminate");
    assert_eq!(namespace.failure("job").await, "driver pod job-driver did not start within 1 seconds");
    namespace.kubectl(&["wait", "--for=condition=Failed", "sparkapp/job"]);
    eventually(async || namespace.list::<Pod>("job").await.pop().map_or(Ok(()), Err)).await;
}
