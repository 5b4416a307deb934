//! The operator is killed at random. With `FIRESTEEL_TEST_LONG` set, 50 times while 200 applications run.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::pin::pin;
use std::time::{Duration, Instant};

use firesteel_api::{State, labels};
use firesteel_operator::application::Application;
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::{Pod, Secret, Service};
use kube::ResourceExt;
use kube::api::ListParams;
use kube::runtime::{WatchStreamExt, watcher};
use serde_json::json;

use super::harness::{Namespace, Operator, eventually};
use crate::fixtures::{exited, running};
use crate::kubeflow;

/// What is to become of an application.
#[derive(Clone, Copy)]
struct Fate {
    retries: usize,
    /// How many of its drivers fail before one would succeed.
    failures: usize,
}

/// The uid and submission id of every driver that was ever created, by application.
type Drivers = RefCell<BTreeMap<String, Vec<(String, String)>>>;

async fn record_drivers(namespace: &Namespace, drivers: &Drivers) {
    let mut pods = pin!(watcher(namespace.api::<Pod>(), watcher::Config::default()).touched_objects());
    while let Some(pod) = pods.try_next().await.unwrap() {
        let driver = (pod.uid().unwrap(), pod.labels()[labels::SUBMISSION_ID].clone());
        let mut drivers = drivers.borrow_mut();
        let known = drivers.entry(pod.labels()[labels::APP_NAME].clone()).or_default();
        if !known.contains(&driver) {
            known.push(driver);
        }
    }
}

/// Moves each chosen driver on by one phase, as a kubelet would. Returns whether any moved.
async fn advance(
    namespace: &Namespace,
    fates: &BTreeMap<String, Fate>,
    drivers: &Drivers,
    mut is_chosen: impl FnMut() -> bool,
) -> bool {
    let pods = namespace.api::<Pod>().list(&ListParams::default()).await.unwrap();
    let moves = pods.into_iter().filter(|_| is_chosen()).filter_map(|pod| {
        let app = &pod.labels()[labels::APP_NAME];
        let run = drivers.borrow().get(app)?.iter().position(|(uid, _)| Some(uid) == pod.metadata.uid.as_ref())?;
        let status = match pod.status.as_ref()?.phase.as_deref()? {
            "Pending" => running("driver"),
            "Running" => exited("driver", i32::from(run < fates[app].failures), ""),
            _ => return None,
        };
        Some((pod.name_any(), status))
    });
    let moved = stream::iter(moves).map(async |(pod, status)| namespace.set_status(&pod, status).await);
    moved.buffer_unordered(4).count().await > 0
}

/// Waits until the operator is in the middle of its work. It may have none, if its predecessor's last write did it.
async fn until_busy(operator: &Operator) {
    operator.logged(" ready").await;
    let deadline = Instant::now() + Duration::from_secs(10);
    while !operator.log().contains("state changed") && Instant::now() < deadline {
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
}

#[tokio::test]
async fn report_01_each_attempt_has_exactly_one_driver_and_a_restart_at_rest_writes_nothing() {
    let (applications, kills) = if std::env::var_os("FIRESTEEL_TEST_LONG").is_some() { (200, 50) } else { (24, 12) };
    let namespace = Namespace::new("crashes").await;
    let release = namespace.install();
    let start = |workers: u16| {
        let fixed = ["--namespaces=crashes", "--driver-service-account=crashes-spark", "--health-probe-port=0"];
        release.start_with(&[fixed.map(String::from).as_slice(), &[format!("--workers={workers}")]].concat())
    };
    let mut rng = fastrand::Rng::with_seed(3);
    let mut fates = BTreeMap::new();
    for name in (0..applications).map(|index| format!("job-{index}")) {
        let fate = Fate { retries: rng.usize(0..3), failures: rng.usize(0..4) };
        let policy = json!({ "type": "OnFailure", "onFailureRetries": fate.retries, "onFailureRetryInterval": 1 });
        let spec = json!({ "restartPolicy": policy });
        namespace.apply(&name, if rng.bool() { kubeflow::spec(spec) } else { spec }).await;
        fates.insert(name, fate);
    }
    let all = async || namespace.api::<Application>().list(&ListParams::default()).await.unwrap().items;

    let drivers = Drivers::default();
    let crashes = async {
        for _ in 0..kills {
            // The kills are spread over the applications' whole lives, which are about four moves long.
            let has_moved = advance(&namespace, &fates, &drivers, || rng.usize(0..kills) < 4).await;
            let operator = start(32);
            if has_moved || drivers.borrow().len() < applications {
                until_busy(&operator).await;
            }
            advance(&namespace, &fates, &drivers, || rng.usize(0..kills) < 1).await;
            tokio::time::sleep(Duration::from_millis(rng.u64(0..100))).await;
            println!("killed after {} changes of state", operator.log().matches("state changed").count());
        }
        let _operator = start(32);
        eventually(async || {
            advance(&namespace, &fates, &drivers, || true).await;
            all().await.into_iter().find(|app| !app.status.application_state.state.is_terminal()).map_or(Ok(()), Err)
        })
        .await;
    };
    tokio::select! {
        () = record_drivers(&namespace, &drivers) => panic!("the watch ended"),
        () = crashes => {}
    }
    let ended = all().await;
    assert_eq!(ended.len(), applications);
    for app in &ended {
        let (name, Fate { retries, failures }) = (app.name(), fates[app.name()]);
        let (state, runs) =
            (if failures > retries { State::Failed } else { State::Completed }, failures.min(retries) + 1);
        let status = &app.status;
        assert_eq!(status.application_state.state, state, "{name}");
        assert_eq!([status.submission_attempts as usize, status.execution_attempts as usize], [runs; 2], "{name}");
        let ids: Vec<String> = drivers.borrow()[name].iter().map(|(_, id)| id.clone()).collect();
        assert_eq!((ids.len(), BTreeSet::from_iter(&ids).len()), (runs, runs), "{name}");
        assert_eq!(ids.last(), Some(&status.submission_id), "{name}");
        assert_eq!(namespace.list::<Secret>(name).await.len(), 1, "{name}");
        assert_eq!(namespace.list::<Service>(name).await.len(), status.created_objects.len(), "{name}");
    }

    // The one worker of a new operator has looked at every application by the time it has submitted a later one.
    let operator = start(1);
    operator.logged(" ready").await;
    namespace.apply("later", json!({})).await;
    namespace.reaches("later", State::Submitted).await;
    let versions = |apps: &[Application]| -> Vec<_> {
        apps.iter().filter(|app| app.name() != "later").map(ResourceExt::resource_version).collect()
    };
    assert_eq!(versions(&all().await), versions(&ended));
}
