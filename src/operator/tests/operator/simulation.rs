//! Random histories of crashes, edits, suspensions and pod failures.

use std::collections::HashSet;

use firesteel_api::{State, labels};
use serde_json::json;

use crate::fixtures::{decode, exited, running};
use crate::world::{DRIVER, World};

fn live_driver(world: &World) -> bool {
    world
        .pods
        .get(DRIVER)
        .is_some_and(|pod| pod["status"]["phase"] != "Succeeded" && pod["status"]["phase"] != "Failed")
}

fn remove_terminating(world: &mut World) {
    let terminating = world.pods.iter().filter(|(_, pod)| pod["metadata"].get("deletionTimestamp").is_some());
    for name in terminating.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
        world.remove(&name);
    }
}

fn disturb(world: &mut World, rng: &mut fastrand::Rng, turn: usize) {
    match rng.u32(0..16) {
        0 => world.edit(json!({ "sql": format!("SELECT {}", rng.u32(0..3)) })),
        1 => world.edit(json!({ "suspend": rng.bool() })),
        2 => world.wait(rng.u64(0..20)),
        3 => world.refuses_pods = rng.u32(0..4) == 0,
        4 | 5 => remove_terminating(world),
        6 if live_driver(world) => world.set_status(DRIVER, running("driver")),
        7 if live_driver(world) => world.set_status(DRIVER, exited("driver", rng.i32(0..2), "")),
        8 if live_driver(world) => world.create_executor(turn),
        9 | 10 => {
            world.loses_write = true;
            world.step();
            world.loses_write = false;
            if rng.bool() {
                world.restart_operator();
            }
        }
        _ => drop(world.step()),
    }
}

#[test]
fn every_attempt_has_one_driver_and_the_newest_spec_runs_last() {
    for seed in 0..200 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let policy = rng.choice(["Never", "OnFailure", "Always"]).unwrap();
        let mut world = World::new(json!({
            "restartPolicy": { "type": policy, "onFailureRetries": 2, "onSubmissionFailureRetries": 2 },
        }));
        world.pods_linger = true;
        let mut recorded = HashSet::new();
        for turn in 0..80 {
            // `World::create` panics if a driver is created beside another.
            disturb(&mut world, rng, turn);
            recorded.insert(world.status().submission_id);
        }
        (world.pods_linger, world.refuses_pods) = (false, false);
        world.edit(json!({ "suspend": false, "sql": "SELECT 'last'", "restartPolicy": null }));
        remove_terminating(&mut world);
        world.step();
        recorded.insert(world.status().submission_id);
        world.settle();
        recorded.insert(world.status().submission_id);

        let distinct: HashSet<String> = world.drivers.iter().cloned().collect();
        assert_eq!(distinct.len(), world.drivers.len(), "seed {seed}: two drivers for one attempt");
        assert!(distinct.is_subset(&recorded), "seed {seed}: a driver that no status named");
        assert_eq!(world.pods.keys().collect::<Vec<_>>(), [DRIVER], "seed {seed}");
        let built_from = &world.pods[DRIVER]["metadata"]["annotations"][labels::SPEC_HASH];
        assert_eq!(*built_from, decode(&world.app).spec_hash, "seed {seed}");
        assert_eq!(world.exit(0), None, "seed {seed}");
        assert_eq!((world.state(), world.status().execution_attempts), (State::Completed, 1), "seed {seed}");
    }
}

#[test]
fn crashes_never_change_the_number_of_runs() {
    for seed in 0..100 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let retries = rng.usize(0..4);
        let mut world = World::new(json!({ "restartPolicy": { "type": "OnFailure", "onFailureRetries": retries } }));
        while world.state() != State::Failed {
            world.loses_write = rng.bool();
            let step = world.step();
            world.restart_operator();
            world.wait(step.recheck_after.unwrap_or_default().as_secs());
            if live_driver(&world) && rng.bool() {
                world.set_status(DRIVER, exited("driver", 1, ""));
            }
        }
        assert_eq!(world.drivers.len(), retries + 1, "seed {seed}");
        assert_eq!(world.status().execution_attempts as usize, retries + 1, "seed {seed}");
    }
}
