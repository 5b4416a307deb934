//! Conditions, and pods that do not start or do not go.

use firesteel_api::State::*;
use serde_json::json;

use crate::fixtures::{assert_contains, merge, running, waiting};
use crate::world::{DRIVER, World};

#[test]
fn conditions_follow_the_run_and_keep_the_time_of_their_last_change() {
    let mut world = World::new(json!({}));
    let submitted = world.now;
    world.step();
    assert_eq!(world.step(), Default::default(), "conditions need no write of their own");
    assert_eq!(world.conditions(), ["Submitted"]);
    world.wait(10);
    world.set_status(DRIVER, running("driver"));
    world.settle();
    assert_eq!(world.conditions(), ["Submitted", "Running"]);
    world.exit(3);
    assert_eq!(world.conditions(), ["Submitted", "Failed", "Finished"]);
    let conditions = world.status().conditions;
    assert_eq!(conditions[0].last_transition_time.as_ref().unwrap().0, submitted);
    assert_contains(&conditions.iter().find(|condition| condition.type_ == "Failed").unwrap().message, "ExitCode: 3");

    // The write that takes in the new generation also withdraws the old result.
    world.edit(json!({ "sql": "SELECT 2" }));
    world.step();
    assert_eq!((world.conditions().len(), world.status().observed_generation), (0, Some(2)));
    world.settle();
    world.exit(0);
    assert_eq!(world.conditions(), ["Submitted", "Finished", "Completed"]);
}

#[test]
fn a_failure_that_is_retried_is_not_the_condition_failed() {
    let mut world = World::running(json!({ "restartPolicy": { "type": "Always" } }));
    world.exit(1);
    assert_eq!((world.state(), world.conditions()), (Failing, vec!["Submitted".to_owned()]));
    world.edit(json!({ "suspend": true }));
    world.settle();
    assert_eq!(world.conditions(), ["Suspended"]);
}

#[test]
fn report_06_a_driver_that_does_not_start_fails_only_on_request_and_is_retried() {
    let mut world = World::new(json!({ "restartPolicy": { "type": "OnFailure", "onFailureRetries": 1 } }));
    world.settle();
    world.set_status(DRIVER, waiting("driver", "ErrImagePull", "404"));
    world.wait(50);
    assert_eq!((world.settle(), world.conditions()), (None, vec!["Submitted".to_owned(), "Stuck".to_owned()]));
    assert_eq!(world.status().conditions[1].reason, "ErrImagePull");

    world.edit(json!({ "timeouts": { "driverStartSeconds": 60 } }));
    assert_eq!((world.settle(), world.drivers.len()), (Some(10), 1));
    world.wait(10);
    assert_eq!((world.settle(), world.drivers.len()), (Some(60), 2));
    assert_eq!(world.conditions(), ["Submitted"]);
    world.set_status(DRIVER, waiting("driver", "ErrImagePull", "404"));
    world.wait(60);
    world.settle();
    assert_eq!(world.error(), "driver pod job-driver did not start within 60 seconds: ErrImagePull: 404");
    assert_eq!((world.state(), world.pods.len()), (Failed, 0));
}

#[test]
fn the_executors_timeout_counts_only_while_none_runs() {
    for one_runs in [true, false] {
        let mut world = World::running(json!({ "timeouts": { "driverStartSeconds": 1, "executorStartSeconds": 30 } }));
        world.wait(100);
        world.create_executor(1);
        world.wait(10);
        world.create_executor(2);
        assert_eq!(world.settle(), Some(20));
        if one_runs {
            world.set_status("exec-2", running("executor"));
        }
        world.wait(20);
        world.settle();
        if one_runs {
            assert_eq!(world.state(), Running);
        } else {
            assert_eq!(world.error(), "executor pod exec-1 did not start within 30 seconds");
            assert_eq!((world.state(), world.pods.len()), (Failed, 0));
        }
    }
}

#[test]
fn report_03_a_driver_that_is_slow_to_go_is_looked_at_again_in_every_state_that_waits_for_it() {
    for (edit, state) in [(json!({ "sql": "SELECT 2" }), PendingRerun), (json!({ "suspend": true }), Suspended)] {
        let mut world = World::running(json!({}));
        world.pods_linger = true;
        world.edit(edit);
        world.settle();
        world.edit(json!({ "suspend": false }));
        world.restart_operator();
        assert_eq!((world.settle(), world.state()), (Some(60), state));
        world.remove(DRIVER);
        world.settle();
        assert_eq!((world.state(), world.drivers.len()), (Submitted, 2));
    }
}

/// The node's pods are evicted, and no kubelet ever confirms it.
fn with_lost_node() -> World {
    let mut world = World::running(json!({ "restartPolicy": { "type": "Always" } }));
    world.pods_linger = true;
    world.wait(1000);
    world.terminate(DRIVER);
    world
}

#[test]
fn report_09_a_driver_on_a_lost_node_is_reported_and_forced_out_only_on_request() {
    let mut world = with_lost_node();
    world.settle();
    world.wait(100);
    assert_eq!((world.settle(), world.state(), world.drivers.len()), (None, PendingRerun, 1));
    assert_contains(&world.error(), "delete pod job-driver --force");
    assert_eq!(world.conditions(), ["Stuck"]);

    world.edit(json!({ "timeouts": { "forceRemovalSeconds": 120 } }));
    assert_eq!((world.settle(), world.drivers.len()), (Some(50), 1));
    world.wait(50);
    world.settle();
    assert_eq!((world.state(), world.drivers.len(), world.error().as_str()), (Submitted, 2, ""));
}

#[test]
fn force_is_not_tried_again_on_a_pod_that_a_finalizer_holds() {
    let mut world = with_lost_node();
    world.edit(json!({ "timeouts": { "forceRemovalSeconds": 0 } }));
    let held = json!({ "deletionGracePeriodSeconds": 0, "finalizers": ["example.com/hold"] });
    merge(&mut world.pods.get_mut(DRIVER).unwrap()["metadata"], held);
    world.restart_operator();
    world.wait(100);
    world.settle();
    assert_eq!(world.drivers.len(), 1);
    assert_contains(&world.error(), "check its finalizers");
}
