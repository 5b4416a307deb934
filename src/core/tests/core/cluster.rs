//! `local-cluster`, and the loss of its executors.

use std::thread;

use firesteel_core::{ShuffleDependency, SparkContext, TaskContext};
use serde::{Deserialize, Serialize};

use crate::support::*;

const CLUSTER: &str = "local-cluster[2,1,64]";

/// Why the executor was lost, once the driver knows.
fn loss_of(sc: &SparkContext, id: &str) -> String {
    let loss = || sc.status().executors().into_iter().find(|executor| executor.id.as_str() == id)?.span.failure;
    eventually("the executor is lost", || loss().is_some());
    loss().unwrap()
}

#[test]
fn output_lost_between_stages_is_made_again_from_lineage() {
    let sc = start(&conf(CLUSTER));
    let first = sc.shuffle(tasks(4, Numbers(300)), Modulo(2)).unwrap();
    let second = sc.shuffle(read(&first), Modulo(4)).unwrap();
    drop(first);
    assert_eq!(rows(&sc, &read(&second)), by_remainder(1200, 4));
    signal("KILL", pids(&sc)[&1]);
    assert_eq!(rows(&sc, &read(&second)), by_remainder(1200, 4));
    assert!(loss_of(&sc, "1").contains("SIGKILL"));
    eventually("it is replaced", || pids(&sc).into_keys().eq([2, 3]));
}

#[test]
fn an_executor_killed_during_either_stage_costs_no_rows() {
    for in_map_stage in [true, false] {
        let sc = start(&conf(CLUSTER));
        let victim = pids(&sc)[&2];
        let ((_a, map_gate), (_b, reduce_gate)) = (gate(), gate());
        let (closed, open) = if in_map_stage { (&map_gate, &reduce_gate) } else { (&reduce_gate, &map_gate) };
        open.open();
        let shuffle = sc.shuffle(tasks(6, Gated(map_gate.clone(), Numbers(100))), Modulo(3)).unwrap();
        let job = tasks(3, Gated(reduce_gate.clone(), Read(shuffle.handle()))).reading(&shuffle);
        thread::scope(|scope| {
            scope.spawn(|| assert_eq!(rows(&sc, &job), by_remainder(600, 3)));
            closed.wait_for_arrivals(2);
            signal("KILL", victim);
            closed.open();
        });
    }
}

#[test]
fn executors_that_die_at_random_cost_no_rows() {
    /// Ends its process in about one task of twelve, after any number of chunks.
    #[derive(Serialize, Deserialize)]
    struct Mortal<S>(u64, S);
    impl<S: Step> Step for Mortal<S> {
        fn run(&self, partition: usize, task: &TaskContext) -> Computed {
            let mut rng = fastrand::Rng::with_seed(self.0 << 32 | task.task_attempt_id());
            // Deaths cease in the end, or the job might not.
            let is_doomed = rng.u8(..12) == 0 && task.task_attempt_id() < 100;
            let fatal = is_doomed.then(|| rng.usize(..3));
            let chunks = self.1.run(partition, task)?.enumerate();
            Ok(Box::new(
                chunks.map(move |(index, chunk)| if fatal == Some(index) { std::process::exit(1) } else { chunk }),
            ))
        }
    }
    let limits = ["spark.task.maxFailures", "spark.stage.maxConsecutiveAttempts", "spark.executor.maxNumFailures"];
    let conf = limits.into_iter().fold(conf("local-cluster[3,2,64]"), |conf, key| conf.with(key, 1000));
    let mut deaths = 0;
    for seed in 0..3 {
        let sc = start(&conf);
        let mut shuffle = sc.shuffle(tasks(8, Mortal(seed, Numbers(500))), Modulo(7)).unwrap();
        let read = |shuffle: &ShuffleDependency<Rows>| {
            tasks(shuffle.num_partitions(), Mortal(seed, Read(shuffle.handle()))).reading(shuffle)
        };
        for partitions in [9, 5, 8] {
            shuffle = sc.shuffle(read(&shuffle), Modulo(partitions)).unwrap();
        }
        let mut result = rows(&sc, &read(&shuffle));
        result.sort();
        assert_eq!(result, Vec::from_iter(0..4000), "seed {seed}");
        sc.stop();
        // However often stages were run again, the status store counts each partition once.
        let (job, overview) = (sc.status().jobs().remove(0), sc.status().overview());
        assert_eq!((job.completed, job.num_tasks, overview.stages.active), (37, 37, 0), "seed {seed}");
        deaths += sc.status().executors().iter().filter(|executor| executor.span.failure.is_some()).count();
    }
    assert!(deaths > 0);
}

#[test]
fn a_fetch_failure_is_recovered_from_even_if_the_task_swallows_it() {
    #[derive(Serialize, Deserialize)]
    struct Careless(Read);
    impl Step for Careless {
        fn run(&self, partition: usize, task: &TaskContext) -> Computed {
            one_chunk(self.0.run(partition, task).into_iter().flatten().flatten().flatten().collect())
        }
    }
    let dir = tempfile::tempdir().unwrap();
    let sc = start(&conf("local").with("spark.driver.memory", "1m").with("spark.local.dir", dir.path().display()));
    let shuffle = sc.shuffle(tasks(2, Numbers(100_000)), Modulo(2)).unwrap();
    sc.run_map_stage(&shuffle).unwrap();
    let spilled = files(dir.path());
    assert!(!spilled.is_empty());
    spilled.iter().for_each(|file| std::fs::write(file, "").unwrap());
    let job = tasks(2, Careless(Read(shuffle.handle()))).reading(&shuffle);
    assert_eq!(rows(&sc, &job), by_remainder(200_000, 2));
}

#[test]
fn a_frozen_executor_expires_and_is_replaced() {
    let sc = start(&with_quick_heartbeats(conf(CLUSTER)).with("spark.network.timeout", "4s"));
    let shuffle = sc.shuffle(tasks(4, Numbers(100)), Modulo(2)).unwrap();
    sc.run_map_stage(&shuffle).unwrap();
    let frozen = pids(&sc)[&1];
    signal("STOP", frozen);
    // One task goes to the frozen executor, and the other stalls in fetching from it.
    assert_eq!(rows(&sc, &read(&shuffle)), by_remainder(400, 2));
    assert!(loss_of(&sc, "1").contains("no heartbeat for 4s"));
    eventually("it is killed and replaced", || !is_running(frozen) && pids(&sc).len() == 2);
}

#[test]
fn a_task_that_kills_its_executors_fails_its_job() {
    #[derive(Serialize, Deserialize)]
    struct Exit;
    impl Step for Exit {
        fn run(&self, _: usize, _: &TaskContext) -> Computed {
            std::process::exit(7)
        }
    }
    let sc = SparkContext::new(&conf(CLUSTER)).unwrap();
    let error = sc.collect(&tasks(1, Exit)).unwrap_err().message;
    assert!(error.contains("failed 4 times") && error.contains("exit status: 7"), "{error}");
}

#[test]
fn executors_that_never_start_fail_the_application() {
    // With these arguments the binary runs no test and exits.
    let conf = conf(CLUSTER).with("spark.firesteel.executorArgs", "nothing --exact");
    let sc = SparkContext::new(&conf).unwrap();
    for _ in 0..2 {
        let error = sc.collect(&tasks(1, Numbers(1))).unwrap_err().message;
        assert!(error.starts_with("5 executors failed, which is more than spark.executor.maxNumFailures"), "{error}");
    }
}

#[test]
fn dropping_the_context_leaves_no_process_or_file() {
    let dir = tempfile::tempdir().unwrap();
    let sc = start(&conf("local-cluster[3,1,1]").with("spark.local.dir", dir.path().display()));
    let shuffle = sc.shuffle(tasks(3, Numbers(150_000)), Modulo(2)).unwrap();
    sc.run_map_stage(&shuffle).unwrap();
    assert!(!files(dir.path()).is_empty());
    let pids = pids(&sc);
    signal("STOP", pids[&1]);
    signal("KILL", pids[&2]);
    drop(sc);
    assert!(!pids.into_values().any(is_running));
    assert_eq!(dir.path().read_dir().unwrap().count(), 0);
}
