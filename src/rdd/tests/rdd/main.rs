//! Tests of `firesteel-rdd`, most of them against plain collections, in the driver and on executor processes.

mod faults;
mod lineage;
mod operations;
mod pairs;
mod shared;
mod spill;
mod text;

use std::fmt::Debug;

use firesteel_conf::SparkConf;
use firesteel_rdd::{Data, Rdd, SparkContext};

/// One master that runs tasks in the driver, and one that runs them in other processes.
const MASTERS: [&str; 2] = ["local[2,4]", CLUSTER];
const CLUSTER: &str = "local-cluster[2,1,64]";

/// The way in for executors, which must be this same binary. In the test run itself, no driver has launched it.
#[test]
fn executor_process() {
    firesteel_core::run_executor_if_launched();
    assert!(firesteel_core::run_executor().is_err());
}

fn conf(master: &str) -> SparkConf {
    SparkConf::new()
        .with("spark.master", master)
        .with("spark.app.name", "test")
        .with("spark.ui.enabled", false)
        .with("spark.firesteel.executorArgs", "executor_process --exact --nocapture")
}

fn start(conf: &SparkConf) -> SparkContext {
    firesteel_core::SparkContext::new(conf).unwrap().into()
}

fn local() -> SparkContext {
    start(&conf("local[2]"))
}

/// Runs `case` on each master with each of so many seeds, and names the one that fails.
fn for_each_seed(seeds: u64, case: impl Fn(&SparkContext, &mut fastrand::Rng)) {
    for master in MASTERS {
        let sc = start(&conf(master));
        for seed in 0..seeds {
            println!("seed {seed} on {master}");
            case(&sc, &mut fastrand::Rng::with_seed(seed));
        }
    }
}

/// No rows, a few, or more than one chunk.
fn some_length(random: &mut fastrand::Rng) -> usize {
    let most = [0, 3, 50, 50, 6000][random.usize(..5)];
    random.usize(..=most)
}

fn sorted<T: Ord>(rows: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort();
    rows
}

#[track_caller]
fn assert_rows<T: Data + Debug + PartialEq>(rdd: &Rdd<T>, expected: impl IntoIterator<Item = T>) {
    assert_eq!(rdd.collect().unwrap(), expected.into_iter().collect::<Vec<_>>());
}

#[track_caller]
fn assert_rows_in_any_order<T: Data + Debug + Ord>(rdd: &Rdd<T>, expected: impl IntoIterator<Item = T>) {
    assert_eq!(sorted(rdd.collect().unwrap()), sorted(expected));
}

#[track_caller]
fn assert_fails<T: Debug>(result: firesteel_rdd::Result<T>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

/// Waits for `condition`. The limit is there only to turn a hang into a failure.
#[track_caller]
fn eventually(mut condition: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while !condition() {
        assert!(start.elapsed().as_secs() < 120, "the condition never held");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}
