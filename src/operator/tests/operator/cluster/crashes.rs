//! The operator is killed at random.

use std::collections::{BTreeMap, BTreeSet};
use std::pin::pin;
use std::time::Duration;

use firesteel_api::{State, labels};
use firesteel_operator::application::Application;
use futures::TryStreamExt;
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::ResourceExt;
use kube::api::ListParams;
use kube::runtime::{WatchStreamExt, watcher};
use serde_json::json;

use super::harness::Namespace;
use crate::fixtures::exited;

const APPLICATIONS: usize = 12;
const RUNS: usize = 3;

/// Fails each application's first drivers, and lets its last succeed. Records the submission id of each.
async fn act_as_kubelet(namespace: &Namespace, drivers: &mut BTreeMap<String, Vec<String>>) {
    let mut pods = pin!(watcher(namespace.api::<Pod>(), watcher::Config::default()).applied_objects());
    let mut seen = BTreeSet::new();
    while let Some(pod) = pods.try_next().await.unwrap() {
        if seen.insert(pod.uid()) {
            let ids = drivers.entry(pod.labels()[labels::APP_NAME].clone()).or_default();
            ids.push(pod.labels()[labels::SUBMISSION_ID].clone());
            namespace.set_status(&pod.name_any(), exited("driver", i32::from(ids.len() < RUNS), "")).await;
        }
    }
}

#[tokio::test]
async fn each_attempt_has_exactly_one_driver_and_a_restart_at_rest_writes_nothing() {
    let namespace = Namespace::new("crashes").await;
    let release = namespace.install();
    let names: Vec<String> = (0..APPLICATIONS).map(|index| format!("job-{index}")).collect();
    let policy = json!({ "type": "OnFailure", "onFailureRetries": RUNS - 1, "onFailureRetryInterval": 1 });
    let mut drivers = BTreeMap::new();
    let crashes = async {
        let mut rng = fastrand::Rng::with_seed(3);
        for name in names.iter().map(Some).chain([None; 12]) {
            if let Some(name) = name {
                namespace.apply(name, json!({ "restartPolicy": policy })).await;
            }
            let operator = release.start();
            operator.logged(" ready").await;
            tokio::time::sleep(Duration::from_millis(rng.u64(0..100))).await;
        }
        let _operator = release.start();
        for name in &names {
            assert_eq!(namespace.reaches(name, State::Completed).await.execution_attempts as usize, RUNS);
        }
    };
    tokio::select! {
        () = act_as_kubelet(&namespace, &mut drivers) => panic!("the watch ended"),
        () = crashes => {}
    }
    for name in &names {
        assert_eq!((drivers[name].len(), BTreeSet::from_iter(&drivers[name]).len()), (RUNS, RUNS), "{name}");
        assert_eq!(namespace.list::<Secret>(name).await.len(), 1, "{name}");
    }

    // The one worker of a new operator has looked at every application by the time it has submitted a later one.
    let versions = async || {
        let apps = namespace.api::<Application>().list(&ListParams::default()).await.unwrap();
        let apps = apps.iter().filter(|app| app.name() != "later").map(ResourceExt::resource_version);
        apps.collect::<Vec<_>>()
    };
    let before = versions().await;
    let operator = release.start_with(
        &["--namespaces=crashes", "--workers=1", "--driver-service-account=crashes-spark", "--health-probe-port=0"]
            .map(String::from),
    );
    operator.logged(" ready").await;
    namespace.apply("later", json!({})).await;
    namespace.reaches("later", State::Submitted).await;
    assert_eq!(versions().await, before);
}
