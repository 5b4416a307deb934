use firesteel_api::ExecutorState::{self, *};
use serde_json::json;

use crate::fixtures::{exited, running};
use crate::world::{DRIVER, World};

fn states(world: &World) -> Vec<ExecutorState> {
    world.status().executor_state.into_values().collect()
}

/// Reconciles fall anywhere among the events, or nowhere.
fn maybe_reconcile(world: &mut World, rng: &mut fastrand::Rng, busyness: u32) {
    while rng.u32(0..4) < busyness {
        world.step();
    }
}

/// The driver deletes `executors` and exits. Kubelets then report in any order, with any exit code or none.
fn shut_down(world: &mut World, rng: &mut fastrand::Rng, busyness: u32, executors: [&str; 2]) {
    for name in executors {
        world.terminate(name);
        maybe_reconcile(world, rng, busyness);
    }
    let mut pods = [executors[0], executors[1], DRIVER];
    rng.shuffle(&mut pods);
    for name in pods {
        if name == DRIVER {
            world.set_status(DRIVER, exited("driver", 0, ""));
        } else {
            if let Some(code) = rng.choice([Some(0), Some(137), Some(143), None]).unwrap() {
                world.set_status(name, exited("executor", code, ""));
                maybe_reconcile(world, rng, busyness);
            }
            world.remove(name);
        }
        maybe_reconcile(world, rng, busyness);
    }
    world.settle();
}

fn start_executor(world: &mut World, rng: &mut fastrand::Rng, busyness: u32, id: usize) {
    world.create_executor(id);
    maybe_reconcile(world, rng, busyness);
    if rng.bool() {
        world.set_status(&format!("exec-{id}"), running("executor"));
        maybe_reconcile(world, rng, busyness);
    }
}

/// A driver that was created but may not be in the status yet, with two executors.
fn start(rng: &mut fastrand::Rng, busyness: u32) -> World {
    let mut world = World::new(json!({}));
    world.loses_write = rng.bool();
    world.step();
    start_executor(&mut world, rng, busyness, 1);
    start_executor(&mut world, rng, busyness, 2);
    world
}

#[test]
fn report_12_executors_of_a_successful_run_complete_in_any_order_of_events() {
    for seed in 0..300 {
        let (rng, busyness) = (&mut fastrand::Rng::with_seed(seed), seed as u32 % 4);
        let mut world = start(rng, busyness);
        shut_down(&mut world, rng, busyness, ["exec-1", "exec-2"]);
        assert_eq!(states(&world), [Completed, Completed], "seed {seed}");
        assert!(!world.events.contains(&"SparkExecutorFailed"), "seed {seed}");
        assert_eq!(world.remembered_pods(), 1, "seed {seed}");
    }
}

#[test]
fn an_executor_deleted_in_mid_run_has_failed_in_any_order_of_events() {
    for seed in 0..300 {
        let (rng, busyness) = (&mut fastrand::Rng::with_seed(seed), seed as u32 % 4);
        let mut world = start(rng, busyness);
        world.terminate("exec-2");
        maybe_reconcile(&mut world, rng, busyness);
        if rng.bool() {
            world.set_status("exec-2", exited("executor", rng.choice([0, 143]).unwrap(), ""));
            world.remove("exec-2");
            maybe_reconcile(&mut world, rng, busyness);
        }
        start_executor(&mut world, rng, busyness, 3);
        shut_down(&mut world, rng, busyness, ["exec-1", "exec-3"]);
        assert_eq!(states(&world), [Completed, Failed, Completed], "seed {seed}");
    }
}

#[test]
fn an_executor_that_crashes_has_failed_even_if_it_is_deleted_at_once() {
    let mut world = World::running(json!({}));
    world.create_executor(1);
    world.set_status("exec-1", exited("executor", 137, ""));
    world.terminate("exec-1");
    world.remove("exec-1");
    world.exit(0);
    assert_eq!(states(&world), [Failed]);
}

#[test]
fn executors_that_go_while_the_operator_is_down_are_settled_by_what_follows() {
    for (is_replaced, code, expected) in [(true, 0, Failed), (false, 0, Completed), (false, 1, Failed)] {
        let mut world = World::running(json!({}));
        world.create_executor(1);
        world.settle();
        world.remove("exec-1");
        if is_replaced {
            world.create_executor(2);
        }
        world.restart_operator();
        world.settle();
        assert_eq!(states(&world)[0], if is_replaced { Failed } else { Unknown });
        world.exit(code);
        assert_eq!(states(&world)[0], expected);
    }
}

#[test]
fn executors_that_a_dead_driver_leaves_are_deleted_unless_the_manifest_keeps_them() {
    let by_setting = json!({ "sparkConf": { "spark.kubernetes.executor.deleteOnTermination": "false" } });
    let by_field = json!({ "executor": { "deleteOnTermination": false } });
    for (spec, is_kept) in [(json!({}), false), (by_setting, true), (by_field, true)] {
        let mut world = World::running(spec);
        world.create_executor(1);
        world.exit(137);
        assert_eq!((states(&world), world.pods.contains_key("exec-1")), (vec![Failed], is_kept));
        world.edit(json!({ "sql": "SELECT 2" }));
        world.settle();
        assert!(!world.pods.contains_key("exec-1"));
    }
}

#[test]
fn report_15_the_oldest_finished_executors_give_way_and_live_ones_never_do() {
    let mut world = World::running(json!({}));
    let limit = world.limits.max_tracked_executor_per_app;
    let last = limit + 11;
    for id in 1..=last {
        world.create_executor(id);
        if id > 1 {
            world.set_status(&format!("exec-{id}"), exited("executor", 1, ""));
        }
    }
    world.settle();
    let listed = world.status().executor_state;
    assert_eq!(listed.len(), limit + 1);
    let is_listed = [1, 2, 11, 12, last].map(|id| listed.contains_key(&format!("exec-{id}")));
    assert_eq!(is_listed, [true, false, false, true, true]);
}

#[test]
fn under_dynamic_allocation_a_released_executor_has_completed_and_an_evicted_one_has_failed() {
    let mut world = World::running(json!({}));
    // The generation stays, so this is not an edit.
    world.app["spec"]["sparkConf"] = json!({ "spark.dynamicAllocation.enabled": "true" });
    world.create_executor(1);
    world.create_executor(2);
    world.settle();
    let mut evicted = running("executor");
    evicted["conditions"] =
        json!([{ "type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler" }]);
    world.set_status("exec-2", evicted);
    for name in ["exec-1", "exec-2"] {
        world.terminate(name);
        world.remove(name);
    }
    world.settle();
    assert_eq!(states(&world), [Completed, Failed]);
    world.create_executor(3);
    world.settle();
    assert_eq!(states(&world), [Completed, Failed, Pending]);
}
