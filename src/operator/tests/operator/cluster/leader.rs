//! Leader election, under the chart's rights.

use firesteel_api::State;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::api::core::v1::Pod;
use serde_json::json;

use super::harness::{Namespace, Operator, Release, eventually};
use crate::fixtures::{assert_contains, running};

/// Longer than any test, so that only a release can hand the Lease over.
const LONG: (&str, &str) = ("1h", "50m");
const SHORT: (&str, &str) = ("12s", "8s");

fn install(namespace: &Namespace, (lease, deadline): (&str, &str)) -> Release {
    let election = "controller.leaderElection";
    namespace.install_with(&format!(
        "spark.jobNamespaces={{{}}},{election}.leaseDuration={lease},{election}.renewDeadline={deadline},\
         {election}.retryPeriod=200ms",
        namespace.name
    ))
}

fn lock(namespace: &Namespace) -> String {
    format!("{}-controller-lock", namespace.name)
}

async fn lease(namespace: &Namespace) -> LeaseSpec {
    eventually(async || namespace.api::<Lease>().get(&lock(namespace)).await).await.spec.unwrap()
}

/// Waits until `operator` leads, and returns its identity.
async fn leads(operator: &Operator) -> String {
    operator.logged("leading identity=").await.trim_matches('"').to_owned()
}

async fn leader_and_standby(release: &Release) -> (Operator, Operator) {
    let leader = release.start();
    leads(&leader).await;
    let standby = release.start();
    standby.logged("standing by").await;
    (leader, standby)
}

/// The time on the first line of the log that has `marker`.
fn time_of(operator: &Operator, marker: &str) -> jiff::Timestamp {
    operator.log().lines().find(|line| line.contains(marker)).unwrap().split(' ').next().unwrap().parse().unwrap()
}

#[tokio::test]
async fn a_standby_is_ready_and_idle_and_takes_over_as_soon_as_the_leader_exits() {
    let namespace = Namespace::new("handover").await;
    let (mut leader, standby) = leader_and_standby(&install(&namespace, LONG)).await;
    namespace.apply("first", json!({})).await;
    namespace.reaches("first", State::Submitted).await;
    assert_contains(&standby.get("health probes", "/readyz").await, " 200 OK");
    standby.exports("/metrics", &["spark_operator_leader 0"]).await;
    assert!(!standby.log().contains("watching"));

    leader.terminate().await;
    let identity = leads(&standby).await;
    let lease = lease(&namespace).await;
    assert_eq!((lease.holder_identity, lease.lease_transitions), (Some(identity), Some(1)));
    assert!(time_of(&leader, "no longer watching") < time_of(&standby, "leading"));
    namespace.apply("second", json!({})).await;
    namespace.reaches("second", State::Submitted).await;
    standby.exports("/metrics", &["spark_operator_leader 1"]).await;
}

#[tokio::test]
async fn one_of_the_standbys_takes_over_from_a_killed_leader_and_restarts_nothing() {
    let namespace = Namespace::new("failover").await;
    let release = install(&namespace, SHORT);
    let (leader, standby) = leader_and_standby(&release).await;
    let standbys = [standby, release.start()];
    namespace.apply("job", json!({})).await;
    namespace.reaches("job", State::Submitted).await;
    let driver = async || namespace.api::<Pod>().get("job-driver").await.unwrap().metadata.uid;
    let before = driver().await;

    drop(leader);
    namespace.set_status("job-driver", running("driver")).await;
    assert_eq!(namespace.reaches("job", State::Running).await.submission_attempts, 1);
    assert_eq!(driver().await, before);
    assert_eq!(standbys.iter().filter(|standby| standby.log().contains("leading")).count(), 1);
}

#[tokio::test]
async fn a_leader_that_cannot_renew_stops_before_another_starts() {
    let namespace = Namespace::new("deposed").await;
    let mut leader = install(&namespace, SHORT).start();
    leads(&leader).await;
    // This one is the administrator, and so keeps its rights.
    let flags = "--leader-election --leader-election-lock-name=deposed-controller-lock \
                 --leader-election-lock-namespace=deposed --namespaces=deposed --health-probe-port=0 --metrics-port=0";
    let standby = Operator::start(&flags.split(' ').map(str::to_owned).collect::<Vec<_>>(), None);
    standby.logged("standing by").await;

    namespace.kubectl(&["delete", "rolebinding", &lock(&namespace)]);
    leads(&standby).await;
    assert_eq!(leader.exit_status().await.code(), Some(1));
    assert_contains(&leader.log(), "the Lease was not renewed for 8s");
    assert!(time_of(&leader, "stopping at once") < time_of(&standby, "leading"));
}

#[tokio::test]
async fn a_leader_outlasts_edits_and_the_deletion_of_its_lease_but_not_another_holder() {
    let namespace = Namespace::new("edited-lease").await;
    let (mut leader, mut standby) = leader_and_standby(&install(&namespace, LONG)).await;
    let lock = lock(&namespace);
    for meddling in [["label", "lease", &lock, "a=b"], ["delete", "lease", &lock, "--wait=false"]] {
        namespace.kubectl(&meddling);
        let renewed = lease(&namespace).await.renew_time;
        eventually(async || (lease(&namespace).await.renew_time != renewed).then_some(()).ok_or(meddling)).await;
        assert_eq!(lease(&namespace).await.holder_identity, Some(leads(&leader).await));
    }

    namespace.kubectl(&["patch", "lease", &lock, "--type=merge", "-p", r#"{"spec":{"holderIdentity":"other"}}"#]);
    assert_eq!(leader.exit_status().await.code(), Some(1));
    assert_contains(&leader.log(), r#"now held by "other""#);
    standby.terminate().await;
    assert_eq!(lease(&namespace).await.holder_identity.unwrap(), "other");
}
