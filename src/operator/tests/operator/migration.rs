//! Taking over from Kubeflow's operator, in each state that it can leave.

use firesteel_api::State::*;
use serde_json::{Value, json};

use crate::fixtures::{exited, merge, running, waiting};
use crate::kubeflow::{self, SUBMISSION};
use crate::world::{DRIVER, World};

/// An application in `state`, with a driver in `driver`'s status unless that is null.
fn left_in(state: &str, spec: Value, driver: Value) -> World {
    let mut world = World::new(kubeflow::spec(spec));
    world.app["status"] = kubeflow::status("job", state);
    if !driver.is_null() {
        world.create(kubeflow::pod(&world.app, "driver", SUBMISSION));
        world.set_status(DRIVER, driver);
    }
    world
}

#[test]
fn each_state_goes_on_as_it_would_have() {
    let (none, live, pending) = (Value::Null, running("driver"), waiting("driver", "ContainerCreating", ""));
    let (succeeded, failed) = (exited("driver", 0, ""), exited("driver", 1, ""));
    let (plain, suspended) = (json!({}), json!({ "suspend": true }));
    let always = json!({ "restartPolicy": { "type": "Always" } });
    // The state, the spec and the driver that were left; then the state to come, and whether with a new driver.
    let cases = [
        ("SUBMITTED", &plain, &pending, Submitted, false),
        ("SUBMITTED", &plain, &live, Running, false),
        ("RUNNING", &always, &live, Running, false),
        ("RUNNING", &plain, &succeeded, Completed, false),
        ("RUNNING", &plain, &failed, Failed, false),
        ("RUNNING", &plain, &none, Failed, false),
        ("UNKNOWN", &plain, &live, Running, false),
        ("SUCCEEDING", &plain, &succeeded, Completed, false),
        ("SUCCEEDING", &always, &succeeded, Submitted, true),
        ("FAILING", &plain, &failed, Failed, false),
        ("FAILING", &always, &failed, Submitted, true),
        ("COMPLETED", &plain, &succeeded, Completed, false),
        ("COMPLETED", &always, &none, Completed, false),
        ("FAILED", &always, &failed, Failed, false),
        ("FAILED", &suspended, &none, Failed, false),
        ("SUBMISSION_FAILED", &plain, &none, Failed, false),
        ("SUBMISSION_FAILED", &always, &none, Submitted, true),
        ("PENDING_RERUN", &always, &failed, Submitted, true),
        ("INVALIDATING", &plain, &live, Submitted, true),
        ("SUSPENDING", &suspended, &live, Suspended, false),
        ("SUSPENDED", &suspended, &none, Suspended, false),
        ("RESUMING", &plain, &none, Submitted, true),
    ];
    for (state, spec, driver, expected, is_rerun) in cases {
        let mut world = left_in(state, spec.clone(), driver.clone());
        world.settle();
        let (status, case) = (world.status(), format!("{state} with {spec} and {driver}"));
        assert_eq!((world.state(), world.drivers.len()), (expected, usize::from(is_rerun)), "{case}");
        assert_eq!(status.submission_id == SUBMISSION, !is_rerun, "{case}");
        assert_eq!(world.pods.contains_key(DRIVER), is_rerun || !driver.is_null() && expected != Suspended, "{case}");
        assert_eq!(status.termination_time.is_some(), expected.is_terminal(), "{case}");
        assert_eq!(world.removed == ["job-ui-svc"], is_rerun || !expected.is_active(), "{case}");
        assert_eq!(status.observed_generation, Some(1), "{case}");
    }
}

#[test]
fn a_driver_that_was_not_recorded_yet_is_adopted() {
    for state in ["", "PENDING_RERUN", "RESUMING", "SUBMISSION_FAILED"] {
        let mut world = left_in(state, json!({}), Value::Null);
        world.create(kubeflow::pod(&world.app, "driver", "the-next"));
        world.create(kubeflow::pod(&world.app, "executor", "the-next"));
        world.set_status(DRIVER, running("driver"));
        world.settle();
        assert_eq!((world.state(), world.drivers.len(), world.pods.len()), (Running, 0, 2), "{state}");
        assert_eq!(world.status().submission_id, "the-next");
    }
}

#[test]
fn a_run_that_kubeflow_lost_track_of_is_left_to_finish() {
    for (submission, error) in [(SUBMISSION, "driver pod not found"), ("another", "driver pod already exist")] {
        let mut world = left_in("FAILED", json!({}), Value::Null);
        world.app["status"]["applicationState"]["errorMessage"] = json!(error);
        for role in ["driver", "executor"] {
            let name = world.create(kubeflow::pod(&world.app, role, submission)).name;
            world.set_status(&name, running(role));
        }
        world.settle();
        assert_eq!((world.state(), world.pods.len()), (Failed, 2), "{error}");
    }
}

#[test]
fn an_adopted_run_is_restarted_by_an_edit_even_if_nothing_owns_its_driver() {
    let mut world = left_in("RUNNING", json!({}), running("driver"));
    merge(&mut world.pods.get_mut(DRIVER).unwrap()["metadata"], json!({ "ownerReferences": null }));
    world.restart_operator();
    world.settle();
    world.pods_linger = true;
    world.edit(json!({ "arguments": ["2"] }));
    world.settle();
    assert_eq!((world.state(), world.drivers.len()), (PendingRerun, 0));
    world.remove(DRIVER);
    world.settle();
    assert_eq!((world.state(), world.drivers.len()), (Submitted, 1));
}

#[test]
fn a_run_whose_spec_this_operator_would_refuse_is_followed_to_its_end() {
    let spec = json!({ "sparkConf": { "spark.master": "k8s://a" }, "driver": { "cores": "many" } });
    let mut world = left_in("RUNNING", spec, running("driver"));
    // The template gave Spark's container a name of its own.
    world.pods.get_mut(DRIVER).unwrap()["spec"]["containers"][0]["name"] = json!("spark-kubernetes-main");
    let mut status = exited("main", 0, "");
    status["phase"] = json!("Running");
    world.set_status(DRIVER, status);
    world.settle();
    assert_eq!(world.state(), Completed);
}

#[test]
fn report_14_a_failure_that_was_stored_without_a_time_gets_one_and_expires() {
    let mut world = left_in("FAILED", json!({ "timeToLiveSeconds": 3600 }), Value::Null);
    assert_eq!(world.settle(), Some(3600));
    world.wait(3600);
    world.restart_operator();
    world.settle();
    assert!(world.is_expired);
}
