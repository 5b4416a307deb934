//! Schedules on the wall clock.

use std::collections::BTreeSet;
use std::time::Duration;

use firesteel_api::{ScheduledSparkApplication, ScheduledSparkApplicationStatus as Status, State};
use futures::{StreamExt, TryStreamExt};
use kube::api::{Patch, PatchParams, WatchEvent, WatchParams};
use kube::{Resource, ResourceExt};
use serde_json::{Value, json};

use super::harness::{Namespace, eventually, try_run};
use crate::fixtures::{assert_contains, exited, merge};

impl Namespace {
    fn try_schedule(&self, name: &str, changes: Value) -> Result<String, String> {
        let mut spec = json!({ "template": { "type": "SQL", "sql": "SELECT 1" } });
        if changes["template"]["type"].is_string() {
            spec = json!({});
        }
        merge(&mut spec, changes);
        let metadata = json!({ "name": name, "labels": { "team": "a" } });
        let kind = ScheduledSparkApplication::kind(&());
        let object =
            json!({ "apiVersion": "sparkoperator.k8s.io/v1beta2", "kind": kind, "metadata": metadata, "spec": spec });
        try_run("kubectl", &["-n", self.name, "apply", "-f-"], &object.to_string())
    }

    /// Applies a schedule, whose template is a SQL application unless it names a type.
    pub fn schedule(&self, name: &str, spec: Value) {
        self.try_schedule(name, spec).unwrap();
    }

    pub async fn schedule_where(&self, name: &str, holds: impl Fn(&Status) -> bool) -> Status {
        eventually(async || {
            let status = self.api::<ScheduledSparkApplication>().get(name).await.unwrap().status.unwrap_or_default();
            if holds(&status) { Ok(status) } else { Err(status) }
        })
        .await
    }

    async fn run_after(&self, name: &str, earlier: &str) -> Status {
        self.schedule_where(name, |status| status.last_run_name != earlier).await
    }
}

#[tokio::test]
async fn a_corrected_schedule_runs_forbids_overlap_and_prunes_its_history() {
    let namespace = Namespace::new("schedule").await;
    let _operator = namespace.install().start();
    let bad_template = json!({ "schedule": "@daily", "template": { "driver": { "memory": "2Gi" } } });
    assert_contains(&namespace.try_schedule("job", bad_template).unwrap_err(), "spec.template.driver.memory");
    namespace.schedule("job", json!({ "schedule": "often" }));
    namespace.schedule_where("job", |status| status.schedule_state == "FailedValidation").await;
    namespace.schedule("job", json!({ "schedule": "0 0 29 2 *", "timeZone": "Europe/Oslo" }));
    namespace.schedule_where("job", |status| status.schedule_state == "Scheduled").await;
    namespace.schedule("job", json!({ "schedule": "@every 1s", "concurrencyPolicy": "Forbid" }));

    let mut names = vec![namespace.run_after("job", "").await.last_run_name];
    let run = namespace.applications().get(&names[0]).await.unwrap();
    assert_eq!(json!(run.labels()), json!({ "team": "a", "sparkoperator.k8s.io/scheduled-app-name": "job" }));
    assert_eq!((run.owner_references()[0].name.as_str(), run.owner_references()[0].controller), ("job", None));
    namespace.schedule_where("job", |status| status.reason.contains("had not ended")).await;
    assert_eq!(namespace.objects("sparkapplications").len(), 1);

    for index in 0..2 {
        namespace.reaches(&names[index], State::Submitted).await;
        namespace.set_status(&format!("{}-driver", names[index]), exited("driver", 0, "")).await;
        let status = namespace.run_after("job", &names[index]).await;
        assert_eq!(status.past_successful_run_names, names[index..]);
        names.push(status.last_run_name);
    }
    let left: Vec<_> =
        namespace.objects("sparkapplications").iter().map(|run| run["metadata"]["name"].clone()).collect();
    assert_eq!(left, names[1..]);
}

#[tokio::test]
async fn replace_keeps_one_run_and_no_tick_runs_twice_while_the_operator_is_killed() {
    let namespace = Namespace::new("schedule-kills").await;
    let release = namespace.install();
    let version = namespace.applications().list(&Default::default()).await.unwrap().metadata.resource_version.unwrap();
    let mut events = namespace.applications().watch(&WatchParams::default(), &version).await.unwrap().boxed();
    let template = json!({ "suspend": true });
    namespace.schedule("job", json!({ "schedule": "@every 1s", "concurrencyPolicy": "Replace", "template": template }));

    let (mut rng, mut last) = (fastrand::Rng::with_seed(5), String::new());
    for _ in 0..4 {
        let operator = release.start();
        let status = namespace.run_after("job", &last).await;
        drop(operator);
        // As if the operator had been killed between creating the run and recording it.
        let tick =
            namespace.schedule_where("job", |_| true).await.last_run_name.rsplit_once('-').unwrap().1.parse().unwrap();
        let rewound = json!({ "nextRun": jiff::Timestamp::from_nanosecond(tick).unwrap(), "lastRunName": last });
        if namespace.objects("sparkapplications").iter().any(|run| run["metadata"]["name"] == status.last_run_name) {
            let patch = Patch::Merge(json!({ "status": rewound }));
            namespace
                .api::<ScheduledSparkApplication>()
                .patch_status("job", &PatchParams::default(), &patch)
                .await
                .unwrap();
        }
        let operator = release.start();
        operator.logged(" ready").await;
        tokio::time::sleep(Duration::from_millis(rng.u64(0..200))).await;
        drop(operator);
        last = namespace.schedule_where("job", |_| true).await.last_run_name;
    }
    let _operator = release.start();
    let last = namespace.run_after("job", &last).await.last_run_name;

    let (mut created, mut alive) = (BTreeSet::new(), 0);
    while !created.contains(&last) {
        match events.try_next().await.unwrap().unwrap() {
            WatchEvent::Added(run) => {
                assert!(created.insert(run.name_any()), "{} ran twice", run.name_any());
                assert_eq!(std::mem::replace(&mut alive, 1), 0, "two runs overlapped");
            }
            WatchEvent::Deleted(_) => alive -= 1,
            _ => {}
        }
    }
}

#[tokio::test]
async fn applications_run_where_theirs_is_the_only_definition() {
    let namespace = Namespace::alone("one-definition").await;
    let optional = ["-f", "crds/scheduledsparkapplications.yaml", "-f", "crds/sparkconnects.yaml"];
    namespace.kubectl(&[&["delete"], &optional[..]].concat());
    let operator = namespace.install().start();
    namespace.apply("job", json!({})).await;
    namespace.reaches("job", State::Submitted).await;

    namespace.kubectl(&[&["apply"], &optional[..]].concat());
    eventually(async || namespace.try_schedule("later", json!({ "schedule": "@yearly" }))).await;
    namespace.schedule_where("later", |status| status.schedule_state == "Scheduled").await;
    drop(operator);
}
