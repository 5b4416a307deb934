//! Executors of `local-cluster` that come and go with the load, decommission, or fall silent.

use std::thread;

use firesteel_conf::SparkConf;
use firesteel_core::SparkContext;

use crate::support::*;

fn dynamic(master: &str) -> SparkConf {
    conf(master).with("spark.dynamicAllocation.enabled", true).with("spark.dynamicAllocation.executorIdleTimeout", 0)
}

/// Why each executor so far has gone, if it has.
fn ends(sc: &SparkContext) -> Vec<Option<String>> {
    sc.status().executors().into_iter().map(|executor| executor.span.failure).collect()
}

#[test]
fn executors_come_with_tasks_up_to_the_masters_number_and_go_once_their_shuffle_is_dropped() {
    let sc = SparkContext::new(&dynamic("local-cluster[2,1,64]").with("spark.executor.maxNumFailures", 0)).unwrap();
    assert_eq!(sc.default_parallelism(), 2);
    let (_dir, gate) = gate();
    let shuffle = sc.shuffle(tasks(8, Gated(gate.clone(), Numbers(100))), Modulo(2)).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| sc.run_map_stage(&shuffle).unwrap());
        gate.wait_for_arrivals(2);
        gate.open();
    });
    assert_eq!(rows(&sc, &read(&shuffle)), by_remainder(800, 2));
    assert_eq!(ends(&sc), [None, None]);

    drop(shuffle);
    let is_retired =
        |end: &Option<String>| end.as_ref().is_some_and(|why| why.contains("dynamic allocation let it go"));
    eventually("both are let go", || ends(&sc).iter().all(is_retired));
    assert!(sc.status().executors().iter().all(|executor| executor.was_retired));
    assert_eq!(rows(&sc, &tasks(1, Numbers(3))), [0, 1, 2]);
}

#[test]
fn a_local_master_passes_over_dynamic_allocation() {
    let sc = SparkContext::new(&dynamic("local[2]")).unwrap();
    (0..2).for_each(|_| assert_eq!(rows(&sc, &tasks(1, Numbers(3))), [0, 1, 2]));
    assert_eq!(ends(&sc), [None]);
}

#[test]
fn a_decommissioning_executor_is_replaced_at_once_and_killed_without_blame_if_it_takes_too_long() {
    let conf = conf("local-cluster[1,2,64]")
        .with("spark.decommission.enabled", true)
        .with("spark.executor.decommission.forceKillTimeout", "1s")
        .with("spark.executor.maxNumFailures", 0)
        .with("spark.task.maxFailures", 1);
    let sc = start(&conf);
    let (victim, (_dir, gate)) = (pids(&sc)[&1], gate());
    thread::scope(|scope| {
        scope.spawn(|| assert_eq!(rows(&sc, &tasks(1, Gated(gate.clone(), Numbers(3)))), [0, 1, 2]));
        gate.wait_for_arrivals(1);
        signal("TERM", victim);
        gate.wait_for_arrivals(2);
        gate.open();
    });
    eventually("the driver says why", || ends(&sc)[0].as_ref().is_some_and(|why| why.contains("forceKillTimeout")));
}

#[test]
fn the_limit_on_silence_has_its_own_setting_which_must_leave_room_for_a_heartbeat() {
    let key = "spark.storage.blockManagerHeartbeatTimeoutMs";
    let error = SparkContext::new(&conf("local").with(key, "2s")).err().unwrap().to_string();
    assert!(error.contains(key) && error.contains("must be more than spark.executor.heartbeatInterval"), "{error}");

    let sc = start(&with_quick_heartbeats(conf("local-cluster[1,2,64]")).with(key, "3s"));
    signal("STOP", pids(&sc)[&1]);
    eventually("it expires", || ends(&sc)[0].as_ref().is_some_and(|why| why.contains(&format!("for 3s ({key})"))));
}
