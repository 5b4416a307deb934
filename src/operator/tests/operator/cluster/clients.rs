//! What Airflow, Argo CD, Flyte and Kueue send, and what they rely on in return.

use std::pin::pin;

use firesteel_api::{ExecutorState, State, labels};
use firesteel_operator::submission::PROPERTIES_FILE;
use futures::TryStreamExt;
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::ResourceExt;
use kube::api::{ListParams, Patch, PatchParams, PostParams};
use kube::runtime::{WatchStreamExt, watcher};
use serde_json::{Value, json};

use super::harness::{Namespace, eventually, from_json};
use crate::fixtures::{assert_contains, exited, file, manifest, running};
use crate::kubeflow::spec;

async fn stored(namespace: &Namespace, name: &str) -> Value {
    namespace.applications().get(name).await.unwrap().data
}

async fn selected(namespace: &Namespace, selector: &str) -> Vec<Pod> {
    namespace.api::<Pod>().list(&ListParams::default().labels(selector)).await.unwrap().items
}

/// The value of a setting in the application's one attempt.
async fn setting(namespace: &Namespace, name: &str, key: &str) -> Option<String> {
    let [secret] = namespace.list::<Secret>(name).await.try_into().unwrap();
    let conf = firesteel_conf::properties::parse(&file(&secret, PROPERTIES_FILE), "the Secret").unwrap();
    conf.get_raw(key).map(str::to_owned)
}

#[tokio::test]
async fn airflow_finds_the_pod_as_soon_as_there_is_a_state_and_the_cause_if_there_is_none() {
    let namespace = Namespace::new("airflow").await;
    let _operator = namespace.install().start();
    let (name, own) = ("a".repeat(63), json!({ "dag_id": "daily", "try_number": "1" }));
    let pod_name = format!("{name}-driver");
    let mut versions = pin!(watcher(namespace.applications(), watcher::Config::default()).applied_objects());
    namespace.apply(&name, spec(json!({ "labels": own, "driver": { "labels": own } }))).await;
    let state = loop {
        let app = versions.try_next().await.unwrap().unwrap();
        if let Some(state) = app.data.pointer("/status/applicationState/state") {
            break state.clone();
        }
    };
    assert_eq!(state, "SUBMITTED");
    let [driver] = selected(&namespace, "spark-role=driver,dag_id=daily,try_number=1").await.try_into().unwrap();
    assert_eq!(driver.name_any(), pod_name);
    assert_eq!(driver.spec.unwrap().containers[0].name, "spark-kubernetes-driver");

    let checked = Patch::Merge(json!({ "metadata": { "labels": { "already_checked": "True" } } }));
    namespace.api::<Pod>().patch(&pod_name, &PatchParams::default(), &checked).await.unwrap();
    namespace.set_status(&pod_name, exited("driver", 0, "")).await;
    assert_eq!(namespace.reaches(&name, State::Completed).await.driver_info.pod_name, pod_name);

    namespace.apply("refused", spec(json!({ "driver": { "serviceAccount": "nobody" } }))).await;
    let status = namespace.status_where("refused", |status| !status.application_state.state.is_new()).await;
    assert_eq!(status.application_state.state, State::Failed);
    assert_contains(&status.application_state.error_message, "\"nobody\" not found");
}

#[tokio::test]
async fn argo_cd_finds_the_default_number_of_executors_in_the_spec_and_it_overrides_nothing() {
    const KEY: &str = "spark.executor.instances";
    let namespace = Namespace::new("argo").await;
    let _operator = namespace.install().start();
    let instances = async |name| stored(&namespace, name).await["spec"]["executor"]["instances"].as_i64();
    let cases = [
        ("default", json!({}), Some(1)),
        ("field", json!({ "executor": { "instances": 2 } }), Some(2)),
        ("setting", json!({ "sparkConf": { KEY: "3" } }), None),
        ("dynamic", json!({ "dynamicAllocation": { "enabled": true } }), None),
        ("dynamic-setting", json!({ "sparkConf": { "spark.dynamicAllocation.enabled": "true" } }), None),
    ];
    for (name, changes, expected) in cases {
        namespace.apply(name, spec(changes)).await;
        namespace.reaches(name, State::Submitted).await;
        assert_eq!(instances(name).await, expected, "{name}");
    }
    assert_eq!(setting(&namespace, "setting", KEY).await.as_deref(), Some("3"));

    // A sync that replaces the object takes the default away, which must not restart the application.
    let first = namespace.reaches("default", State::Submitted).await;
    namespace.edit("default", json!({ "executor": { "instances": null } })).await;
    eventually(async || instances("default").await.ok_or("no default")).await;
    namespace.set_status("default-driver", running("driver")).await;
    assert_eq!(namespace.reaches("default", State::Running).await.submission_id, first.submission_id);

    namespace.edit("default", json!({ "sparkConf": { KEY: "4" } })).await;
    namespace.status_where("default", |status| status.submission_id != first.submission_id).await;
    assert_eq!(instances("default").await, None);
    assert_eq!(setting(&namespace, "default", KEY).await.as_deref(), Some("4"));
}

#[tokio::test]
async fn flyte_runs_a_manifest_of_its_old_types_and_reads_the_links_and_the_result() {
    let namespace = Namespace::new("flyte").await;
    let _operator = namespace.install().start();
    let role = json!({ "image": "task:1", "schedulerName": "", "hostNetwork": false, "cores": 1, "memory": "1000M" });
    let changes = json!({
        "type": "Python",
        "sparkVersion": "",
        "serviceAccount": "spark-operator-spark",
        "mainClass": null,
        "mainApplicationFile": "local:///usr/local/bin/entrypoint.py",
        "arguments": ["pyflyte-execute", "--inputs", "s3://bucket/inputs.pb"],
        "sparkConf": {
            "spark.kubernetes.executor.podNamePrefix": "f1a2-n0-0",
            "spark.kubernetes.driver.limit.cores": "1",
            "spark.kubernetes.driverEnv.FLYTE_START_TIME": "1",
        },
        "deps": {},
        "restartPolicy": { "type": "OnFailure", "onSubmissionFailureRetries": 14 },
        "driver": role,
        "executor": role,
    });
    let mut app = manifest("f1a2-n0-0", spec(changes));
    app["status"] = json!({ "applicationState": { "state": "" }, "driverInfo": {}, "terminationTime": null });
    namespace.applications().create(&PostParams::default(), &from_json(app)).await.unwrap();

    let status = namespace.status_where("f1a2-n0-0", |status| !status.application_state.state.is_new()).await;
    assert_eq!(status.application_state.state, State::Submitted, "{status:?}");
    let driver = namespace.api::<Pod>().get(&status.driver_info.pod_name).await.unwrap();
    assert_eq!(driver.labels()[labels::SPARK_APP_SELECTOR], status.spark_application_id);
    assert_eq!(driver.spec.unwrap().scheduler_name.unwrap(), "default-scheduler");
    let prefix = setting(&namespace, "f1a2-n0-0", "spark.kubernetes.executor.podNamePrefix").await;
    assert_eq!(prefix.as_deref(), Some("f1a2-n0-0"));

    // Flyte retries a failed run itself.
    namespace.set_status(&status.driver_info.pod_name, exited("driver", 1, "")).await;
    let status = namespace.reaches("f1a2-n0-0", State::Failed).await;
    assert_eq!(status.application_state.error_message, "driver container failed with ExitCode: 1, Reason: Error");
    assert_eq!((status.execution_attempts, status.termination_time.is_some()), (1, true));
}

#[tokio::test]
async fn kueue_gets_one_driver_for_each_admission_and_none_in_between() {
    let namespace = Namespace::new("kueue").await;
    let _operator = namespace.install().start();
    let mut app = manifest("job", spec(json!({ "suspend": true })));
    app["metadata"]["labels"] = json!({ "kueue.x-k8s.io/queue-name": "team" });
    namespace.applications().create(&PostParams::default(), &from_json(app)).await.unwrap();
    let mut pods = pin!(watcher(namespace.api::<Pod>(), watcher::Config::default()).applied_objects());
    let mut drivers = Vec::new();

    for pool in ["spot", "reserved"] {
        namespace.reaches("job", State::Suspended).await;
        eventually(async || namespace.list::<Pod>("job").await.pop().map_or(Ok(()), Err)).await;
        assert_eq!(stored(&namespace, "job").await["spec"]["executor"]["instances"], 1, "Kueue counts by this");

        let placed =
            json!({ "nodeSelector": { "pool": pool }, "tolerations": [{ "key": pool, "operator": "Exists" }] });
        namespace.edit("job", json!({ "suspend": false, "driver": placed, "executor": placed })).await;
        let id = namespace.reaches("job", State::Submitted).await.submission_id;
        let driver = loop {
            let pod = pods.try_next().await.unwrap().unwrap();
            if pod.labels()[labels::SPARK_ROLE] == "driver" && !drivers.contains(&pod.uid()) {
                break pod;
            }
        };
        drivers.push(driver.uid());
        assert_eq!(driver.labels()[labels::SUBMISSION_ID], id);
        assert!(!driver.labels().contains_key("kueue.x-k8s.io/queue-name"));
        assert_eq!(driver.spec.unwrap().node_selector.unwrap()["pool"], pool);

        namespace.set_status("job-driver", running("driver")).await;
        let executor = namespace.create_executor("job", 1).await;
        namespace.set_status(&executor, running("executor")).await;
        namespace
            .status_where("job", |status| status.executor_state.get(&executor) == Some(&ExecutorState::Running))
            .await;
        let selector = format!("{}=job,spark-role=executor,{}={id}", labels::APP_NAME, labels::SUBMISSION_ID);
        assert_eq!(selected(&namespace, &selector).await.len(), 1);

        // An eviction is two writes.
        namespace.edit("job", json!({ "suspend": true })).await;
        let restored = json!({ "nodeSelector": null, "tolerations": null });
        namespace.edit("job", json!({ "driver": restored, "executor": restored })).await;
    }
    namespace.reaches("job", State::Suspended).await;
}
