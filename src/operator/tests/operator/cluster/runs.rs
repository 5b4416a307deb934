//! Applications from apply to deletion.

use firesteel_api::{ExecutorState, State, labels};
use firesteel_operator::application::Application;
use firesteel_operator::submission::SQL_FILE;
use k8s_openapi::api::core::v1::{Event, Pod, Secret};
use kube::ResourceExt;
use kube::api::PostParams;
use serde_json::json;

use super::harness::{Namespace, eventually, from_json, run};
use crate::fixtures::{assert_contains, exited, file, manifest, running, waiting};

#[tokio::test]
async fn hello_completes_with_both_executors_and_leaves_nothing_behind() {
    let namespace = Namespace::new("hello").await;
    let operator = namespace.install().start();
    namespace.kubectl(&["apply", "-f", "manifests/examples/hello.yaml"]);
    let status = namespace.reaches("hello", State::Submitted).await;
    let driver = namespace.api::<Pod>().get("hello-driver").await.unwrap();
    assert_eq!(status.driver_info.pod_name, "hello-driver");
    assert_eq!(driver.labels()[labels::SUBMISSION_ID], status.submission_id);
    assert_eq!(driver.labels()[labels::SPARK_APP_SELECTOR], status.spark_application_id);

    // The executors come and go before the kubelet has said anything of the driver.
    for executor in [namespace.create_executor("hello", 1).await, namespace.create_executor("hello", 2).await] {
        namespace.remove_pod(&executor).await;
    }
    namespace.set_status("hello-driver", exited("driver", 0, "")).await;
    let status = namespace.reaches("hello", State::Completed).await;
    assert_eq!(status.executor_state.into_values().collect::<Vec<_>>(), [ExecutorState::Completed; 2]);
    assert_eq!(namespace.event("hello", "SparkApplicationCompleted").await, "SparkApplication hello completed");
    let table = namespace.kubectl(&["get", "sparkapp"]);
    let cells: Vec<&str> = table.split_whitespace().take(10).collect();
    assert_eq!(cells.join(" "), "NAME SUSPEND STATUS ATTEMPTS START FINISH AGE hello COMPLETED 1");
    assert!(!operator.log().contains("WARN"), "{}", operator.log());

    drop(operator);
    namespace.kubectl(&["delete", "sparkapp", "hello"]);
    eventually(async || {
        let left = (namespace.list::<Pod>("hello").await.len(), namespace.list::<Secret>("hello").await.len());
        if left == (0, 0) { Ok(()) } else { Err(left) }
    })
    .await;
}

#[tokio::test]
async fn the_examples_and_the_longest_name_give_pods_that_the_api_server_accepts() {
    let namespace = Namespace::new("examples").await;
    let _operator = namespace.install().start();
    namespace.kubectl(&["apply", "-f", "manifests/examples"]);
    let longest = "a".repeat(63);
    let config_maps = json!([{ "name": "settings.v1".repeat(9), "path": "/settings" }]);
    namespace.apply(&longest, json!({ "executor": { "configMaps": config_maps }, "sparkVersion": "4.1.3" })).await;
    for name in ["hello", "script-file", "parquet-on-claim", &longest] {
        namespace.reaches(name, State::Submitted).await;
        namespace.create_executor(name, 1).await;
        namespace.status_where(name, |status| status.executor_state.len() == 1).await;
    }
    assert_contains(&namespace.event(&longest, "SparkApplicationFieldIgnored").await, "sparkVersion has no effect");
}

#[tokio::test]
async fn a_lost_executor_has_failed_and_a_failed_driver_gives_its_message() {
    let namespace = Namespace::new("losses").await;
    let _operator = namespace.install().start();
    for (name, code) in [("survives", 0), ("fails", 1)] {
        let driver = format!("{name}-driver");
        namespace.apply(name, json!({})).await;
        namespace.reaches(name, State::Submitted).await;
        namespace.set_status(&driver, running("driver")).await;
        namespace.remove_pod(&namespace.create_executor(name, 1).await).await;
        namespace.create_executor(name, 2).await;
        namespace.set_status(&driver, exited("driver", code, "[TABLE_OR_VIEW_NOT_FOUND] t")).await;
        eventually(async || match namespace.list::<Pod>(name).await.len() {
            1 => Ok(()),
            pods => Err(pods),
        })
        .await;
    }
    let executors = namespace.reaches("survives", State::Completed).await.executor_state;
    assert_eq!(executors.into_values().collect::<Vec<_>>(), [ExecutorState::Failed, ExecutorState::Completed]);
    assert_contains(&namespace.failure("fails").await, "ExitCode: 1, Reason: Error: [TABLE_OR_VIEW_NOT_FOUND] t");
}

#[tokio::test]
async fn applications_that_cannot_start_fail_alone_and_say_why() {
    let namespace = Namespace::new("failures").await;
    let squatter = json!({ "metadata": { "name": "taken-driver" }, "spec": {
        "serviceAccountName": "failures-spark",
        "securityContext": { "runAsNonRoot": true, "seccompProfile": { "type": "RuntimeDefault" } },
        "containers": [{ "name": "c", "image": "i", "securityContext": {
            "allowPrivilegeEscalation": false, "capabilities": { "drop": ["ALL"] },
        } }],
    } });
    let release = namespace.install();
    namespace.api::<Pod>().create(&PostParams::default(), &from_json(squatter)).await.unwrap();
    let cases = [
        // Kubernetes' schema allows a wider integer here than its types do.
        (
            "undecodable",
            json!({ "executor": { "lifecycle": { "preStop": { "tcpSocket": { "port": 1_u64 << 40 } } } } }),
            "cannot decode spec",
        ),
        ("java", json!({ "type": "Java", "sql": null, "mainApplicationFile": "a.jar" }), "must name an image"),
        ("memory", json!({ "sparkConf": { "spark.executor.memory": "2Gi" } }), "\"2Gi\" for spark.executor.memory"),
        ("account", json!({ "driver": { "serviceAccount": "nobody" } }), "serviceaccount \"nobody\" not found"),
        ("root", json!({ "driver": { "securityContext": { "runAsUser": 0 } } }), "violates PodSecurity"),
        ("label", json!({ "driver": { "labels": { "a": "b c" } } }), "metadata.labels: Invalid value"),
        ("taken", json!({}), "a pod named taken-driver already exists"),
    ];
    for (name, spec, _) in &cases {
        namespace.apply(name, spec.clone()).await;
    }
    let _operator = release.start();
    namespace.apply("good", json!({})).await;
    namespace.reaches("good", State::Submitted).await;
    for (name, _, expected) in cases {
        assert_contains(&namespace.failure(name).await, expected);
        assert_contains(&namespace.event(name, "SparkApplicationSubmissionFailed").await, expected);
        assert_eq!(namespace.list::<Secret>(name).await.len(), 0);
    }
    assert!(namespace.api::<Pod>().get("taken-driver").await.unwrap().metadata.deletion_timestamp.is_none());
}

#[tokio::test]
async fn report_06_a_driver_that_is_stuck_shows_why() {
    let namespace = Namespace::new("stuck").await;
    let _operator = namespace.install().start();
    namespace.apply("job", json!({})).await;
    namespace.reaches("job", State::Submitted).await;
    namespace.bind("job-driver");
    namespace.set_status("job-driver", waiting("driver", "ContainerCreating", "")).await;
    let uid = namespace.api::<Pod>().get("job-driver").await.unwrap().uid();
    let event = json!({
        "metadata": { "name": "mount" },
        "involvedObject": { "kind": "Pod", "namespace": namespace.name, "name": "job-driver", "uid": uid },
        "type": "Warning",
        "reason": "FailedMount",
        "message": "configmap \"scripts\" not found",
    });
    namespace.api::<Event>().create(&PostParams::default(), &from_json(event)).await.unwrap();
    let status = namespace.status_where("job", |status| !status.application_state.error_message.is_empty()).await;
    let expected = "driver pod job-driver is pending: FailedMount: configmap \"scripts\" not found\n\
                    To fix: correct the ConfigMap's name, or create it: \
                    `kubectl -n stuck create configmap scripts --from-file=FILE`";
    assert_eq!(status.application_state.error_message, expected);

    namespace.set_status("job-driver", waiting("driver", "InvalidImageName", "bad name")).await;
    assert_contains(&namespace.failure("job").await, "InvalidImageName: bad name");
}

#[tokio::test]
async fn report_04_retries_and_expiry_need_no_outside_event() {
    let namespace = Namespace::new("timers").await;
    let _operator = namespace.install().start();
    let policy = json!({ "type": "OnFailure", "onSubmissionFailureRetries": 2, "onSubmissionFailureRetryInterval": 1 });
    namespace.apply("job", json!({ "restartPolicy": policy, "driver": { "serviceAccount": "nobody" } })).await;
    let status = namespace.reaches("job", State::Failed).await;
    assert_eq!((status.submission_attempts, status.execution_attempts), (3, 0));
    namespace.edit("job", json!({ "timeToLiveSeconds": 2 })).await;
    eventually(async || namespace.api::<Application>().get_opt("job").await.unwrap().map_or(Ok(()), Err)).await;
}

#[tokio::test]
async fn edits_and_suspension_wait_for_the_old_driver_and_keep_one_secret() {
    let namespace = Namespace::new("edits").await;
    let release = namespace.install();
    let operator = release.start();
    namespace.apply("job", json!({})).await;
    let first = namespace.reaches("job", State::Submitted).await;
    namespace.bind("job-driver");

    drop(operator);
    namespace.edit("job", json!({ "sql": "SELECT 2" })).await;
    let _operator = release.start();
    namespace.reaches("job", State::PendingRerun).await;
    eventually(async || {
        namespace.api::<Pod>().get("job-driver").await.unwrap().metadata.deletion_timestamp.ok_or("no deletion")
    })
    .await;
    namespace.remove_pod("job-driver").await;
    let second = namespace.reaches("job", State::Submitted).await;
    assert_ne!(first.submission_id, second.submission_id);
    let scripts: Vec<_> = namespace.list::<Secret>("job").await.iter().map(|secret| file(secret, SQL_FILE)).collect();
    assert_eq!(scripts, ["SELECT 2"]);

    namespace.edit("job", json!({ "suspend": true })).await;
    namespace.reaches("job", State::Suspended).await;
    assert_eq!(namespace.list::<Secret>("job").await.len(), 0);
    namespace.edit("job", json!({ "suspend": false })).await;
    assert_eq!(namespace.reaches("job", State::Submitted).await.execution_attempts, 2);
    namespace.remove_pod("job-driver").await;
    assert_contains(&namespace.failure("job").await, "driver pod not found");
}

#[tokio::test]
async fn an_application_that_is_deleted_and_applied_again_gets_a_new_driver() {
    let namespace = Namespace::new("again").await;
    let _operator = namespace.install().start();
    for _ in 0..3 {
        namespace.apply("job", json!({})).await;
        let status = namespace.reaches("job", State::Submitted).await;
        let driver = namespace.api::<Pod>().get("job-driver").await.unwrap();
        assert_eq!((&driver.labels()[labels::SUBMISSION_ID], status.submission_attempts), (&status.submission_id, 1));
        namespace.applications().delete("job", &Default::default()).await.unwrap();
    }
}

#[tokio::test]
async fn unknown_fields_of_a_template_are_reported_and_break_no_watch_however_deep_they_go() {
    let namespace = Namespace::new("templates").await;
    let release = namespace.install();
    let resources = json!({ "requests": { "cpu": 0.5, "memory": "1Gi" }, "limits": { "cpu": 1 } });
    let pod = json!({
        "securityContext": { "capabilities": {} },
        "containers": [{ "name": "spark-kubernetes-driver", "nest": "HERE", "resources": resources }],
    });
    let apply = |name| {
        let deep = format!("{}1{}", r#"{"a":"#.repeat(500), "}".repeat(500));
        let text = manifest(name, json!({ "driver": { "template": { "spec": pod } } })).to_string();
        run("kubectl", &["-n", namespace.name, "apply", "-f-"], &text.replace(r#""HERE""#, &deep));
    };
    apply("listed");
    let _operator = release.start();
    namespace.reaches("listed", State::Submitted).await;
    apply("watched");
    namespace.reaches("watched", State::Submitted).await;
    let events = ["get", "events", "--field-selector=involvedObject.name=watched", "-ojsonpath={..message}"];
    let expected =
        "no effect: driver.template.spec.containers[0].nest, driver.template.spec.securityContext.capabilities";
    eventually(async || Some(namespace.kubectl(&events)).filter(|text| text.contains(expected)).ok_or(expected)).await;
}
