//! Dynamic allocation, beside the real schedulers.

use firesteel_conf::SparkConf;
use firesteel_scheduler::allocation::{Decision, ExecutorAllocationManager, ExecutorBounds};
use firesteel_scheduler::*;

use crate::driver::*;

fn conf(settings: &[(&str, &str)]) -> SparkConf {
    let settings = settings.iter().chain(&[("enabled", "true")]);
    settings.map(|(key, value)| (format!("spark.dynamicAllocation.{key}"), *value)).collect()
}

fn elastic(conf: &SparkConf, cores: usize, executors: &str) -> Driver {
    let mut driver = Driver::with_conf(conf, &[]);
    driver.allocation = ExecutorAllocationManager::new(conf, cores as u32).unwrap();
    executors.chars().rev().for_each(|name| driver.add_executor(&name.to_string(), cores));
    driver
}

/// The decisions since the last call: a number for a request, and a name for an executor that is let go.
fn decided(driver: &mut Driver) -> String {
    let text = |decision| match decision {
        Decision::RequestExecutors(total) => total.to_string(),
        Decision::Retire { executor, .. } => executor.to_string(),
    };
    driver.decisions.drain(..).map(text).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_first_executor_is_asked_for_at_once_and_the_rest_double_while_tasks_wait() {
    let mut driver = elastic(&conf(&[("maxExecutors", "20"), ("sustainedSchedulerBacklogTimeout", "2s")]), 2, "");
    driver.collect(1000, &[]);
    driver.pass(999);
    assert_eq!(decided(&mut driver), "1");
    driver.pass(1);
    assert_eq!(decided(&mut driver), "2");
    driver.pass(4000);
    assert_eq!(decided(&mut driver), "4 8");
    driver.pass(60_000);
    assert_eq!(decided(&mut driver), "16 20");
    assert!(!driver.wait(), "at the maximum there is nothing to wake for");
}

#[test]
fn the_need_counts_slots_and_the_ratio() {
    for (tasks, cores, cpus, ratio, need) in
        [(9, 4, 1, "1", 3), (9, 5, 2, "1", 5), (30, 1, 1, "0.1", 3), (1, 8, 1, "0.1", 1)]
    {
        let mut driver = elastic(&conf(&[("executorAllocationRatio", ratio)]).with("spark.task.cpus", cpus), cores, "");
        driver.collect(tasks, &[]);
        driver.pass(60_000);
        assert_eq!(driver.allocation.unwrap().target(), need, "{tasks} tasks on {cores} cores");
    }
}

#[test]
fn the_target_falls_at_once_but_executors_stay_until_they_have_idled_and_never_below_the_minimum() {
    let mut driver = elastic(&conf(&[("minExecutors", "1"), ("initialExecutors", "3")]), 1, "abc");
    let job = driver.collect(3, &[]);
    for task in driver.result_tasks(job) {
        driver.pass(1000);
        driver.succeed(&task);
    }
    assert_eq!(decided(&mut driver), "2 1");
    driver.pass(57_999);
    assert_eq!(decided(&mut driver), "");
    driver.pass(1);
    assert_eq!(decided(&mut driver), "a");
    driver.pass(1_000_000);
    assert_eq!(decided(&mut driver), "b");
    let job = driver.collect(2, &[]);
    assert_eq!(driver.placement(job), "c");
}

#[test]
fn the_initial_executors_wait_one_idle_timeout_for_a_first_job() {
    let mut driver = elastic(&conf(&[("initialExecutors", "2")]), 1, "ab");
    driver.pass(59_999);
    assert_eq!(decided(&mut driver), "");
    driver.pass(1);
    assert_eq!(decided(&mut driver), "0 a b");
}

#[test]
fn executors_that_are_there_count_again_with_no_wait_so_that_a_lost_one_is_replaced() {
    let mut driver = elastic(&conf(&[]), 1, "abc");
    driver.collect(10, &[]);
    driver.lose("a", false);
    assert_eq!(decided(&mut driver), "3");
}

#[test]
fn scenario_30_an_idle_executor_is_kept_for_shuffle_output_that_a_job_needs() {
    let mut driver = elastic(&conf(&[("shuffleTracking.timeout", "100s")]), 1, "ab");
    let job = driver.collect(1, &[&shuffle(0, 2, &[])]);
    driver.finish(map(0));
    let idle = if driver.placement(job) == "a" { "b" } else { "a" };
    decided(&mut driver);
    driver.pass(1_000_000);
    assert_eq!(decided(&mut driver), "");

    driver.finish(StageKind::Result(job));
    assert_eq!(decided(&mut driver), format!("0 {idle}"));
    driver.pass(99_999);
    assert_eq!(decided(&mut driver), "");
    driver.pass(1);
    assert_eq!(decided(&mut driver).len(), 1);
}

#[test]
fn by_default_data_keeps_an_executor_until_it_is_dropped() {
    let mut driver = elastic(&conf(&[]), 1, "a");
    driver.run_map_stage(&shuffle(0, 1, &[]));
    driver.finish(map(0));
    driver.add_executor("b", 1);
    driver.send(Event::BlockCached { rdd: RddId(0), partition: 0, executor: ExecutorId::new("b") });
    driver.pass(1_000_000_000);
    assert_eq!(decided(&mut driver), "1 0");
    driver.send(Event::RddUnpersisted { rdd: RddId(0) });
    assert_eq!(decided(&mut driver), "b");
    driver.send(Event::ShuffleReleased { shuffle: ShuffleId(0) });
    assert_eq!(decided(&mut driver), "a");
}

#[test]
fn with_decommissioning_in_place_of_tracking_shuffles_keep_nobody() {
    let conf = conf(&[("shuffleTracking.enabled", "false")]).with("spark.decommission.enabled", true);
    let mut driver = elastic(&conf, 1, "a");
    driver.run_map_stage(&shuffle(0, 1, &[]));
    driver.finish(map(0));
    driver.pass(60_000);
    assert_eq!(decided(&mut driver), "1 0 a");
}

#[test]
fn a_task_that_every_executor_is_excluded_for_gets_a_new_one() {
    let mut driver = elastic(&conf(&[]).with("spark.excludeOnFailure.enabled", true), 2, "a");
    let (_busy, job) = (driver.collect(1, &[]), driver.collect(1, &[]));
    driver.fail(&driver.result_tasks(job)[0], exception(true));
    driver.pass(1000);
    assert_eq!(decided(&mut driver), "1 2");
    driver.add_executor("b", 2);
    assert_eq!(driver.placement(job), "b");
}

#[test]
fn settings_are_checked_and_bound_the_initial_number() {
    let bounds = |settings, instances| ExecutorBounds::new(&conf(settings).with("spark.executor.instances", instances));
    assert_eq!(bounds(&[("minExecutors", "2")], 0).unwrap().initial, 2);
    assert_eq!(bounds(&[("initialExecutors", "2")], 3).unwrap().initial, 3);
    assert_eq!(bounds(&[("maxExecutors", "4")], 9).unwrap().initial, 4);
    assert_eq!(bounds(&[], 0).unwrap().planned_cores(4), 200);
    for settings in [
        &[("minExecutors", "3"), ("maxExecutors", "2")][..],
        &[("minExecutors", "-1")],
        &[("maxExecutors", "0")],
        &[("executorAllocationRatio", "0")],
        &[("executorAllocationRatio", "NaN")],
        &[("schedulerBacklogTimeout", "0")],
        &[("shuffleTracking.enabled", "false")],
    ] {
        let error = ExecutorAllocationManager::new(&conf(settings), 1).unwrap_err().to_string();
        assert!(error.contains(settings[0].0), "{error}");
    }
}
