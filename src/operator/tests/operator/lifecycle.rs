use firesteel_api::State::{self, *};
use serde_json::{Value, json};

use crate::fixtures::{assert_contains, exited, merge, running, waiting};
use crate::world::{DRIVER, World};

fn on_failure(retries: u32) -> Value {
    json!({ "restartPolicy": {
        "type": "OnFailure", "onFailureRetries": retries, "onSubmissionFailureRetries": retries,
    } })
}

#[test]
fn a_successful_run_passes_through_each_state_and_then_rests() {
    let mut world = World::new(json!({}));
    world.settle();
    world.set_status(DRIVER, running("driver"));
    world.settle();
    assert_eq!(world.exit(0), None);
    assert_eq!(world.states, [Submitted, Running, Succeeding, Completed]);
    let events = [
        "SparkApplicationAdded",
        "SparkApplicationSubmitted",
        "SparkDriverRunning",
        "SparkDriverCompleted",
        "SparkApplicationCompleted",
    ];
    assert_eq!(world.events, events);
    let status = world.status();
    assert_eq!((status.submission_attempts, status.execution_attempts), (1, 1));
    assert!(status.termination_time.is_some());
    assert!(world.pods.contains_key(DRIVER), "the driver's log is the result");

    world.remove(DRIVER);
    world.wait(1_000_000);
    assert_eq!(world.step(), Default::default());
}

#[test]
fn report_10_an_eviction_and_each_other_way_for_a_driver_to_fail_gives_its_cause() {
    let mut evicted_cleanly = exited("driver", 0, "");
    merge(&mut evicted_cleanly, json!({ "phase": "Failed", "reason": "Evicted", "message": "low on memory" }));
    let mut failed_init = waiting("driver", "PodInitializing", "");
    merge(
        &mut failed_init,
        json!({ "phase": "Failed", "initContainerStatuses": exited("setup", 3, "")["containerStatuses"] }),
    );
    let cases = [
        (
            exited("driver", 1, "no such table\n"),
            "driver container failed with ExitCode: 1, Reason: Error: no such table",
        ),
        (json!({ "phase": "Failed", "reason": "OutOfcpu" }), "driver pod failed with Reason: OutOfcpu"),
        (
            json!({ "phase": "Failed", "reason": "Evicted", "message": "disk pressure" }),
            "driver pod failed with Reason: Evicted: disk pressure",
        ),
        (exited("driver", 137, ""), "driver container failed with ExitCode: 137, Reason: Error"),
        (evicted_cleanly, "driver pod failed with Reason: Evicted: low on memory"),
        (failed_init, "driver init container spark-kubernetes-setup failed with ExitCode: 3, Reason: Error"),
        (json!({ "phase": "Failed" }), "driver container status missing"),
        (waiting("driver", "InvalidImageName", "bad A:b"), "driver pod cannot start: InvalidImageName: bad A:b"),
    ];
    for (status, error) in cases {
        let mut world = World::running(json!({}));
        world.set_status(DRIVER, status);
        world.settle();
        assert_eq!((world.states.as_slice(), world.error().as_str()), ([Failing, Failed].as_slice(), error));
        assert!(world.status().termination_time.is_some());
        assert_eq!(world.pods.contains_key(DRIVER), !error.contains("cannot start"), "{error}");
    }
}

#[test]
fn a_long_termination_message_is_cut_between_characters() {
    let mut world = World::running(json!({}));
    world.set_status(DRIVER, exited("driver", 1, &"語".repeat(5000)));
    world.settle();
    assert!((4000..=4096).contains(&world.error().len()));
}

#[test]
fn report_13_the_drivers_exit_ends_the_run_and_starts_the_time_to_live_whatever_its_sidecars_do() {
    for phase in ["Running", "Failed"] {
        let mut world = World::running(json!({ "timeToLiveSeconds": 60 }));
        let mut status = exited("driver", 0, "");
        status["phase"] = json!(phase);
        status["containerStatuses"].as_array_mut().unwrap().insert(0, running("proxy")["containerStatuses"][0].take());
        world.set_status(DRIVER, status);
        assert_eq!((world.settle(), world.state()), (Some(60), Completed));
        assert_eq!(world.status().termination_time.unwrap().0, world.now);
    }
}

#[test]
fn report_16_a_deleted_driver_is_no_success_even_if_it_exits_cleanly() {
    for restarts in [false, true] {
        let mut world = World::running(json!({}));
        world.terminate(DRIVER);
        let mut status = exited("driver", 0, "");
        status["containerStatuses"][0]["state"]["terminated"]["finishedAt"] = json!(world.now);
        world.set_status(DRIVER, status);
        if restarts {
            world.restart_operator();
        }
        world.settle();
        assert_eq!(world.state(), Failed);
        assert_contains(&world.error(), "driver pod not found");
        assert!(world.events.contains(&"SparkDriverNotFound"));
    }
}

#[test]
fn report_08_a_driver_that_succeeds_and_is_deleted_between_two_reconciles_has_succeeded() {
    let mut world = World::running(json!({}));
    world.set_status(DRIVER, exited("driver", 0, ""));
    world.terminate(DRIVER);
    world.remove(DRIVER);
    world.settle();
    assert_eq!((world.state(), world.remembered_pods()), (Completed, 0));
}

#[test]
fn report_06_a_pending_pod_shows_what_it_waits_for_until_it_starts() {
    let unschedulable = json!({
        "phase": "Pending",
        "conditions": [{ "type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "no claim" }],
    });
    let mut world = World::new(json!({}));
    world.settle();
    let mut expect = |pod: &str, status: Value, state: State, error: &str| {
        if !world.pods.contains_key(pod) {
            world.create_executor(1);
        }
        world.set_status(pod, status);
        world.settle();
        assert_eq!((world.state(), world.error().as_str()), (state, error));
    };
    expect(DRIVER, unschedulable.clone(), Submitted, "driver pod job-driver is pending: Unschedulable: no claim");
    expect(DRIVER, waiting("driver", "ContainerCreating", ""), Submitted, "");
    expect(
        DRIVER,
        waiting("driver", "ErrImagePull", "404"),
        Submitted,
        "driver pod job-driver is pending: ErrImagePull: 404",
    );
    expect(DRIVER, running("driver"), Running, "");
    expect("exec-1", unschedulable, Running, "executor pod exec-1 is pending: Unschedulable: no claim");
    expect("exec-1", running("executor"), Running, "");
}

#[test]
fn report_04_n_retries_are_n_plus_one_runs_at_growing_intervals() {
    let mut world = World::running(on_failure(2));
    for delay in [5, 10] {
        assert_eq!(world.exit(1), Some(delay));
        world.wait(delay - 1);
        assert_eq!((world.settle(), world.state()), (Some(1), Failing));
        world.wait(1);
        world.settle();
        assert_eq!((world.state(), world.error().as_str()), (Submitted, ""));
    }
    assert_eq!(world.exit(1), None);
    assert_eq!((world.state(), world.drivers.len(), world.status().execution_attempts), (Failed, 3, 3));
}

#[test]
fn on_failure_without_a_count_does_not_retry() {
    let mut world = World::running(json!({ "restartPolicy": { "type": "OnFailure" } }));
    world.exit(1);
    assert_eq!(world.state(), Failed);
}

#[test]
fn report_05_the_delay_is_capped_and_a_long_run_resets_it() {
    let mut world = World::running(json!({ "restartPolicy": { "type": "Always", "onFailureRetryInterval": 120 } }));
    for delay in [120, 240, 300, 300] {
        assert_eq!(world.exit(1), Some(delay));
        world.wait(delay);
        world.settle();
    }
    world.wait(3600);
    world.exit(1);
    assert_eq!(world.state(), Submitted);
    assert_eq!(world.exit(1), Some(240));
}

#[test]
fn always_runs_again_at_once_after_a_success() {
    let mut world = World::running(json!({ "restartPolicy": { "type": "Always" } }));
    world.exit(0);
    assert_eq!(world.states, [Succeeding, PendingRerun, Submitted]);
    assert_eq!(world.status().termination_time, None);
}

#[test]
fn refused_pods_are_retried_by_their_own_count() {
    let mut world = World::running(on_failure(2));
    world.refuses_pods = true;
    world.exit(1);
    while let Some(delay) = world.settle() {
        world.wait(delay);
    }
    let status = world.status();
    assert_eq!(world.states, [Failing, PendingRerun, SubmissionFailed, Failed]);
    assert_eq!((status.submission_attempts, status.execution_attempts), (4, 1));
    assert_eq!(world.error(), "exceeded quota");
}

#[test]
fn a_spec_that_cannot_run_fails_at_once_under_any_policy_and_runs_when_it_is_mended() {
    for bad in [json!({ "driver": { "memory": "1Gi" } }), json!({ "driver": { "cores": "many" } })] {
        let mut world = World::new(json!({ "restartPolicy": { "type": "Always" } }));
        world.edit(bad);
        assert_eq!(world.settle(), None);
        assert_eq!(world.states, [Failed]);
        assert_contains(&world.error(), "driver");
        assert!(world.status().termination_time.is_some());
        world.edit(json!({ "driver": null }));
        world.settle();
        assert_eq!((world.state(), world.status().submission_attempts), (Submitted, 1));
    }
}

#[test]
fn report_02_an_edit_restarts_once_and_only_after_the_old_driver_has_gone() {
    let mut world = World::running(json!({}));
    world.pods_linger = true;
    world.edit(json!({ "sql": "SELECT 2" }));
    assert_eq!(world.settle(), Some(60));
    world.edit(json!({ "sql": "SELECT 3" }));
    world.wait(60);
    world.settle();
    assert_contains(&world.error(), "job-driver has not terminated");
    world.remove(DRIVER);
    world.settle();
    assert_eq!(world.states, [Invalidating, PendingRerun, Submitted]);
    assert_eq!((world.drivers.len(), world.status().execution_attempts, world.error().as_str()), (2, 1, ""));
}

#[test]
fn a_deletion_that_a_crash_cut_short_is_repeated_unless_a_finalizer_holds_the_pod() {
    for (finalizers, state) in [(json!([]), Submitted), (json!(["example.com/hold"]), PendingRerun)] {
        let mut world = World::running(json!({}));
        world.pods_linger = true;
        world.edit(json!({ "sql": "SELECT 2" }));
        world.settle();
        let marked = json!({ "deletionGracePeriodSeconds": 0, "finalizers": finalizers });
        merge(&mut world.pods.get_mut(DRIVER).unwrap()["metadata"], marked);
        world.pods_linger = false;
        world.restart_operator();
        world.settle();
        assert_eq!(world.state(), state);
    }
}

#[test]
fn report_01_a_driver_whose_status_write_was_lost_is_adopted() {
    let mut world = World::new(json!({}));
    world.loses_write = true;
    world.step();
    world.restart_operator();
    world.settle();
    assert_eq!((world.states.as_slice(), world.drivers.len()), ([Submitted].as_slice(), 1));
    assert_eq!(world.status().submission_id, world.drivers[0]);
}

#[test]
fn an_edit_between_the_pods_creation_and_the_status_write_is_not_missed() {
    let mut world = World::new(json!({}));
    world.loses_write = true;
    world.step();
    world.edit(json!({ "sql": "SELECT 2" }));
    world.settle();
    assert_eq!(world.states, [Submitted, Invalidating, PendingRerun, Submitted]);
}

#[test]
fn time_to_live_timeouts_defaults_and_metadata_are_not_edits() {
    let mut world = World::running(json!({}));
    world.edit(json!({
        "timeToLiveSeconds": 100, "suspend": false, "timeouts": { "driverStartSeconds": 5 },
        "executor": { "instances": 1 }, "deps": {}, "driver": {}, "sparkVersion": "",
    }));
    world.app["metadata"]["labels"] = json!({ "team": "a" });
    world.settle();
    assert_eq!((world.states.len(), world.status().observed_generation), (0, Some(2)));
}

#[test]
fn report_14_time_to_live_counts_from_the_end_across_restarts() {
    let mut world = World::running(json!({ "timeToLiveSeconds": 100 }));
    world.wait(500);
    assert_eq!(world.exit(1), Some(100));
    world.wait(99);
    world.restart_operator();
    assert_eq!((world.settle(), world.is_expired), (Some(1), false));
    world.wait(1);
    world.settle();
    assert!(world.is_expired);

    for (seconds, is_expired) in [(0, true), (i64::MIN, true), (i64::MAX, false)] {
        let mut world = World::running(json!({ "timeToLiveSeconds": seconds }));
        world.exit(0);
        assert_eq!(world.is_expired, is_expired);
    }
}

#[test]
fn the_operators_time_to_live_counts_where_the_spec_has_none() {
    for (spec, seconds) in [(json!({}), 30), (json!({ "timeToLiveSeconds": 100 }), 100)] {
        let mut world = World::running(spec);
        world.limits.default_time_to_live_seconds = 30;
        assert_eq!(world.exit(0), Some(seconds));
    }
}

#[test]
fn a_spec_that_does_not_decode_still_expires() {
    let mut world = World::new(json!({ "timeToLiveSeconds": 10, "driver": { "cores": "many" } }));
    assert_eq!((world.settle(), world.state()), (Some(10), Failed));
}

#[test]
fn suspending_removes_the_pods_and_keeps_the_counters() {
    let mut world = World::running(json!({}));
    world.create_executor(1);
    world.edit(json!({ "suspend": true }));
    world.settle();
    assert!(world.pods.is_empty() && world.status().executor_state.is_empty());
    world.edit(json!({ "suspend": false }));
    world.settle();
    assert_eq!(world.states, [Suspending, Suspended, Resuming, Submitted]);
    assert_eq!(world.status().execution_attempts, 2);
}

#[test]
fn an_admission_that_edits_and_resumes_in_one_write_gives_one_driver() {
    let mut world = World::new(json!({ "suspend": true }));
    world.settle();
    assert_eq!((world.state(), world.drivers.len()), (Suspended, 0));
    world.edit(json!({ "suspend": false, "driver": { "nodeSelector": { "pool": "spot" } } }));
    world.settle();
    assert_eq!((world.state(), world.drivers.len()), (Submitted, 1));
    assert_eq!(world.pods[DRIVER]["spec"]["nodeSelector"]["pool"], "spot");
}

#[test]
fn a_result_that_is_in_outranks_a_suspension() {
    let mut world = World::running(json!({}));
    world.edit(json!({ "suspend": true }));
    world.exit(0);
    assert_eq!(world.state(), Completed);
}

#[test]
fn a_new_application_publishes_nothing_while_its_namesakes_driver_goes() {
    let mut world = World::running(json!({}));
    world.pods_linger = true;
    merge(&mut world.app, json!({ "metadata": { "uid": "second-uid" }, "status": null }));
    world.settle();
    assert!(world.app.get("status").is_none());
    world.remove(DRIVER);
    world.settle();
    assert_eq!((world.states.as_slice(), world.drivers.len()), ([Submitted].as_slice(), 2));
}

#[test]
fn an_application_that_is_being_deleted_is_left_alone() {
    let mut world = World::new(json!({}));
    world.app["metadata"]["deletionTimestamp"] = json!(world.now);
    assert_eq!(world.step(), Default::default());
}
