//! Reading pods' statuses.

use firesteel_kubernetes::{Blame, PodState, pinned_image};
use k8s_openapi::api::core::v1::Pod;
use serde_json::{Value, json};

const EXECUTOR: &str = "spark-kubernetes-executor";

pub fn container(name: &str, state: Value) -> Value {
    json!({"name": name, "state": state, "image": "", "imageID": "", "ready": false, "restartCount": 0})
}

pub fn executor_status(phase: &str, state: Value) -> Value {
    json!({"phase": phase, "containerStatuses": [container(EXECUTOR, state)]})
}

fn state(status: Value) -> PodState {
    PodState::of(&serde_json::from_value(json!({"status": status})).unwrap())
}

fn ended(reason: &str, blame: Blame) -> PodState {
    PodState::Ended { reason: reason.to_owned(), blame }
}

fn disruption(reason: &str, message: &str) -> Value {
    json!([{"type": "DisruptionTarget", "status": "True", "reason": reason, "message": message}])
}

#[test]
fn a_starting_pod_says_what_holds_it_up() {
    let waiting = |reason| state(executor_status("Pending", json!({"waiting": {"reason": reason, "message": "why"}})));
    let text = |reason| format!("container {EXECUTOR} cannot start ({reason}): why");
    assert_eq!(PodState::of(&Pod::default()), PodState::Starting);
    let bound =
        |status| PodState::of(&serde_json::from_value(json!({"spec": {"nodeName": "a"}, "status": status})).unwrap());
    assert_eq!(bound(json!({"phase": "Pending"})), PodState::Assigned);
    assert_eq!(bound(json!({"startTime": "2026-01-01T00:00:00Z"})), PodState::Starting);
    assert_eq!(waiting("ContainerCreating"), PodState::Starting);
    for reason in ["ImagePullBackOff", "CreateContainerConfigError"] {
        assert_eq!(waiting(reason), PodState::Blocked(text(reason)));
    }
    for reason in ["InvalidImageName", "ErrImageNeverPull"] {
        assert_eq!(waiting(reason), ended(&text(reason), Blame::Executor));
    }
    let condition = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "no cpu"});
    let expected = "its pod is not scheduled (Unschedulable): no cpu";
    assert_eq!(state(json!({"conditions": [condition]})), PodState::Unschedulable(expected.to_owned()));
}

#[test]
fn an_exit_is_read_from_the_container_whatever_the_phase() {
    for phase in ["Running", "Failed"] {
        let exit = |exit| state(executor_status(phase, json!({"terminated": exit})));
        assert_eq!(
            exit(json!({"exitCode": 1, "reason": "Error", "message": "no disk\r\n  left\n"})),
            ended("it exited with code 1: no disk left", Blame::Tasks)
        );
        assert_eq!(
            exit(json!({"exitCode": 137, "reason": "OOMKilled"})),
            ended("it ran out of memory (OOMKilled, exit code 137); raise spark.executor.memoryOverhead", Blame::Tasks)
        );
        assert_eq!(exit(json!({"exitCode": 0, "reason": "Completed"})), PodState::Succeeded);
    }
}

#[test]
fn a_long_log_is_cut_at_its_start() {
    for padding in ["", "x"] {
        let log = format!("{} the cause{padding}", "é".repeat(2000));
        let state = state(executor_status("Failed", json!({"terminated": {"exitCode": 1, "message": log}})));
        let PodState::Ended { reason, .. } = state else { panic!("{state:?}") };
        assert!(reason.len() < 700 && reason.contains("...é") && reason.contains("the cause"), "{reason}");
    }
}

#[test]
fn another_containers_failure_ends_the_executor_but_is_not_its_tasks_fault() {
    let (running, exited) =
        (container(EXECUTOR, json!({"running": {}})), |code| json!({"terminated": {"exitCode": code}}));
    let beside =
        |code| state(json!({"phase": "Running", "containerStatuses": [container("agent", exited(code)), running]}));
    assert_eq!(beside(0), PodState::Running);
    assert_eq!(beside(2), ended("container agent exited with code 2", Blame::Executor));

    let init = [container("setup", exited(3))];
    let restarting = json!({"phase": "Running", "initContainerStatuses": init, "containerStatuses": [running]});
    assert_eq!(state(restarting), PodState::Running);
    let failed = json!({"phase": "Failed", "initContainerStatuses": init});
    assert_eq!(state(failed), ended("container setup exited with code 3", Blame::Executor));
}

#[test]
fn tasks_are_not_charged_with_what_the_cluster_does() {
    let killed = |reason: &str, conditions| {
        let mut status = executor_status("Failed", json!({"terminated": {"exitCode": 137}}));
        (status["reason"], status["message"], status["conditions"]) =
            (json!(reason), json!("over its limit"), conditions);
        state(status)
    };
    assert_eq!(
        killed("Terminated", disruption("TerminationByKubelet", "node shutdown")),
        ended("its pod was stopped (TerminationByKubelet): node shutdown", Blame::Nobody)
    );
    assert_eq!(
        killed("Evicted", disruption("TerminationByKubelet", "node is low on memory")),
        ended("its pod was evicted: node is low on memory", Blame::Executor)
    );
    assert_eq!(killed("Evicted", json!([])), ended("its pod was evicted: over its limit", Blame::Tasks));
    assert_eq!(
        state(json!({"phase": "Failed", "reason": "OutOfcpu", "message": "rejected"})),
        ended("its pod ended (OutOfcpu): rejected", Blame::Executor)
    );
}

#[test]
fn a_deletion_explains_any_exit() {
    let (running, exited) = (json!({"running": {}}), json!({"terminated": {"exitCode": 143}}));
    for (state, grace, kind) in [
        (running.clone(), 30, PodState::Terminating as fn(_) -> _),
        (running, 0, PodState::Deleted),
        (exited, 30, PodState::Deleted),
    ] {
        let mut status = executor_status("Running", state);
        status["conditions"] = disruption("PreemptionByScheduler", "for a higher priority");
        let metadata = json!({"deletionTimestamp": "2026-01-01T00:00:00Z", "deletionGracePeriodSeconds": grace});
        let pod = json!({"metadata": metadata, "status": status});
        let expected = "its pod was deleted (PreemptionByScheduler): for a higher priority";
        assert_eq!(PodState::of(&serde_json::from_value(pod).unwrap()), kind(expected.to_owned()));
    }
}

#[test]
fn an_image_is_pinned_only_to_a_digest_of_its_own_repository() {
    let pin = |image: &str, policy: &str, id: &str| {
        let mut status = container("main", json!({}));
        status["imageID"] = json!(id);
        let spec = json!({"containers": [{"name": "main", "image": image, "imagePullPolicy": policy}]});
        pinned_image(&serde_json::from_value(json!({"spec": spec, "status": {"containerStatuses": [status]}})).unwrap())
    };
    for (image, id, expected) in [
        ("example.test/engine:1", "example.test/engine@sha256:aa", Some("example.test/engine@sha256:aa")),
        ("example.test:5000/engine", "example.test:5000/engine@sha256:aa", Some("example.test:5000/engine@sha256:aa")),
        ("engine:1", "docker.io/library/engine@sha256:aa", Some("engine@sha256:aa")),
        ("team/engine:1", "docker-pullable://team/engine@sha256:aa", Some("team/engine@sha256:aa")),
        ("engine:1", "docker.io/library/import-2026-01-01@sha256:aa", None),
        ("engine:1", "sha256:aa", None),
        ("engine:1", "", None),
        ("engine@sha256:bb", "docker.io/library/engine@sha256:aa", None),
    ] {
        assert_eq!(pin(image, "IfNotPresent", id).as_deref(), expected, "{image} as {id}");
        assert_eq!(pin(image, "Never", id), None);
    }
}
