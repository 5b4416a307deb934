//! The diagnosis, which needs no cluster. `e2e/cli` and `e2e/suite` run the commands.

use std::sync::Arc;

use firesteel_cli::{Facts, diagnose};
use serde_json::{Value, from_value, json};

const START: &str = "2026-01-01T00:00:00Z";

/// An application with the status `state` and `error`, `seconds` after it and its pods were created.
fn facts(type_: &str, state: &str, error: &str, seconds: u64) -> Facts {
    let app = json!({
        "metadata": { "name": "job", "namespace": "team", "uid": "app", "creationTimestamp": START },
        "spec": { "type": type_ },
        "status": {
            "applicationState": { "state": state, "errorMessage": error },
            "submissionID": "attempt",
            "driverInfo": { "podName": "driver" },
            "conditions": [{ "type": "Running", "status": "True", "lastTransitionTime": START }],
        },
    });
    let now = START.parse::<jiff::Timestamp>().unwrap() + std::time::Duration::from_secs(seconds);
    Facts { now, ..Facts::of(Arc::new(from_value(app).unwrap())) }
}

/// Adds a pod whose name begins with its role, and whose container is in `state`.
fn add_pod(facts: &mut Facts, name: &str, state: Value) {
    let role = name.split('-').next().unwrap();
    let labels = json!({ "spark-role": role, "sparkoperator.k8s.io/submission-id": "attempt" });
    let phase = if state["waiting"].is_null() { "Running" } else { "Pending" };
    let pod = json!({
        "metadata": { "name": name, "uid": name, "labels": labels, "creationTimestamp": START },
        "status": { "phase": phase, "containerStatuses": [{ "name": format!("spark-kubernetes-{role}"), "state": state }] },
    });
    facts.pods.push(Arc::new(from_value(pod).unwrap()));
}

fn add_event(facts: &mut Facts, uid: &str, reason: &str, message: &str) {
    let event = json!({ "metadata": {}, "involvedObject": { "uid": uid }, "reason": reason, "message": message });
    facts.events.push(Arc::new(from_value(event).unwrap()));
}

fn problem(facts: &Facts) -> String {
    diagnose(facts).problem.map(|problem| problem.to_string()).unwrap_or_default()
}

#[test]
fn a_pods_events_count_only_after_a_moment_and_only_while_it_is_pending() {
    let creating = json!({ "waiting": { "reason": "ContainerCreating" } });
    for (state, seconds, is_stuck) in
        [(&creating, 1, false), (&creating, 9, true), (&json!({ "running": {} }), 9, false)]
    {
        let mut facts = facts("SQL", "SUBMITTED", "", seconds);
        add_pod(&mut facts, "driver", state.clone());
        add_event(&mut facts, "driver", "FailedMount", "secret \"keys\" not found");
        add_event(&mut facts, "another pod", "FailedMount", "configmap \"other\" not found");
        assert_eq!(problem(&facts).contains("kubectl -n team create secret generic keys"), is_stuck);
        assert_eq!(problem(&facts).is_empty(), !is_stuck);
    }
}

#[test]
fn trouble_with_executors_is_the_problem_until_one_runs_and_then_a_warning() {
    let mut facts = facts("SQL", "RUNNING", "", 9);
    add_pod(&mut facts, "driver", json!({ "running": {} }));
    add_event(&mut facts, "driver", "FailedCreate", "cannot create an executor pod: exceeded quota: small");
    assert!(problem(&facts).contains("executor.cores") && diagnose(&facts).warnings.is_empty());
    add_pod(&mut facts, "executor-1", json!({ "waiting": { "reason": "ErrImagePull" } }));
    assert!(problem(&facts).contains("executor.image"));
    add_pod(&mut facts, "executor-2", json!({ "running": {} }));
    assert_eq!(problem(&facts), "");
    assert!(diagnose(&facts).warnings[0].cause.starts_with("executor pod executor-1 is pending: ErrImagePull"));
    facts.pods.remove(0);
    add_pod(&mut facts, "driver", json!({ "terminated": { "exitCode": 1 } }));
    assert_eq!(diagnose(&facts), Default::default());
}

#[test]
fn the_last_exception_in_the_log_explains_an_exit_code() {
    for (line, cure) in [
        ("Exception in thread \"main\" java.lang.ClassNotFoundException: Mian", "mainClass"),
        ("Error: Failed to load class Mian.", "mainClass"),
        ("Caused by: java.lang.OutOfMemoryError: Java heap space", "raise driver.memory"),
        ("ModuleNotFoundError: No module named 'helper'", "deps.pyFiles"),
        ("python3: can't open file '/job.py': [Errno 2] No such file or directory", "correct the path"),
    ] {
        let log =
            format!("KeyError: 1\n{line}\n\tat Main.run(Main.java:1)\n26/01/01 00:00:01 INFO Hook: no Error: done\n");
        let failed = |error| problem(&Facts { driver_log: log.clone(), ..facts("Java", "FAILED", error, 9) });
        let said = failed("driver container failed with ExitCode: 1, Reason: Error");
        assert!(said.contains(line) && said.contains(cure), "{said}");
        assert!(!failed("driver pod failed with Reason: Evicted").contains(line));
    }
}

#[test]
fn a_missing_operator_is_told_from_one_that_looks_elsewhere() {
    let operator = |flag: &str, ready: u32| {
        let spec = json!({ "template": { "spec": { "containers": [{ "args": [flag] }] } } });
        let metadata = json!({ "name": "controller", "namespace": "ops" });
        from_value(json!({ "metadata": metadata, "spec": spec, "status": { "readyReplicas": ready } })).unwrap()
    };
    for (operators, expected) in [
        (None, "chart is installed and its pod is ready, and add team to"),
        (Some(vec![]), "none is installed"),
        (Some(vec![operator("--namespaces=a,teams", 1)]), "it watches only a,teams"),
        (Some(vec![operator("--namespace-selector=x=y", 1)]), "labelled x=y"),
        (Some(vec![operator("--namespaces=a", 1), operator("--namespaces=b,team", 0)]), "it has no ready pod"),
        (Some(vec![operator("--workers=1", 1)]), "kubectl -n ops logs deployment/controller"),
    ] {
        assert_eq!(problem(&Facts { operators: operators.clone(), ..facts("SQL", "", "", 1) }), "");
        let is_only_busy = expected.contains("logs");
        assert_eq!(
            problem(&Facts { operators: operators.clone(), ..facts("SQL", "", "", 9) }).is_empty(),
            is_only_busy
        );
        let said = problem(&Facts { operators, ..facts("SQL", "", "", 99) });
        assert!(said.contains(expected), "{said}");
    }
    for (seconds, is_missed) in [(9, false), (99, true)] {
        let mut stale = facts("SQL", "RUNNING", "", seconds);
        add_pod(&mut stale, "driver", json!({ "terminated": { "exitCode": 0, "finishedAt": START } }));
        assert_eq!(problem(&stale).starts_with("no operator is acting on it"), is_missed);
    }
}
