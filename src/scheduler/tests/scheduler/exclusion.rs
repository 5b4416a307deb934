//! Executors and nodes that tasks fail on.

use firesteel_conf::SparkConf;
use firesteel_scheduler::*;

use crate::driver::*;

fn excluding() -> SparkConf {
    SparkConf::new().with("spark.excludeOnFailure.enabled", true)
}

/// Executors `a`, `b` and `c` on the node `bad`, and `d` on `good`, with one slot each.
fn two_nodes(conf: &SparkConf) -> Driver {
    let mut driver = Driver::with_conf(conf, &[]);
    for (host, name) in [("good", "d"), ("bad", "c"), ("bad", "b"), ("bad", "a")] {
        driver.add_executor_on(host, name, 1);
    }
    driver
}

/// Runs a job to its end. Tasks fail on the executors in `broken`, sooner than others succeed. Returns those failures.
fn run(driver: &mut Driver, num_tasks: usize, broken: &str) -> String {
    let job = driver.collect(num_tasks, &[]);
    let mut failures = String::new();
    while let Some(task) = driver.result_tasks(job).into_iter().min_by_key(|it| !broken.contains(it.executor.as_str()))
    {
        if broken.contains(task.executor.as_str()) {
            failures += task.executor.as_str();
            driver.fail(&task, exception(true));
        } else {
            driver.succeed(&task);
        }
    }
    assert_eq!(driver.results[&job], Ok(None));
    failures
}

fn executors_killed(driver: &Driver) -> String {
    let name = |action: &Action| match action {
        Action::KillExecutor { executor, .. } => Some(executor.to_string()),
        _ => None,
    };
    driver.log.iter().filter_map(name).collect()
}

fn exclusions(driver: &Driver) -> Vec<String> {
    let text = |action: &Action| match action {
        Action::ExclusionChanged { target, excluded } => Some(format!("{}{target}", if *excluded { '+' } else { '-' })),
        _ => None,
    };
    driver.log.iter().filter_map(text).collect()
}

#[test]
fn a_task_avoids_an_executor_after_one_failure_and_a_node_after_two() {
    assert_eq!(run(&mut two_nodes(&excluding()), 1, "abc"), "ab");
    assert_eq!(run(&mut two_nodes(&SparkConf::new()), 1, "abc"), "abc");
}

#[test]
fn a_stage_avoids_an_executor_after_two_tasks_and_a_node_after_two_executors() {
    let conf = SparkConf::new().with("spark.excludeOnFailure.taskAndStage.enabled", true);
    let mut driver = two_nodes(&conf);
    assert_eq!(run(&mut driver, 20, "a"), "aa");
    let before = driver.launched().len();
    assert_eq!(run(&mut driver, 20, "ab").len(), 4, "a new stage starts afresh");
    assert_eq!(driver.launched()[before..].iter().filter(|task| task.executor.as_str() == "c").count(), 1);
    assert_eq!(exclusions(&driver), [""; 0]);
}

#[test]
fn failures_in_stages_that_succeed_exclude_executors_and_then_their_node_for_an_hour() {
    let mut driver = two_nodes(&excluding());
    assert_eq!(run(&mut driver, 20, "a"), "aa");
    assert_eq!(run(&mut driver, 20, "a"), "");
    driver.pass(1000);
    assert_eq!(run(&mut driver, 20, "ab"), "bb");
    driver.add_executor_on("bad", "e", 1);
    assert_eq!(run(&mut driver, 20, "abce"), "");
    assert_eq!(exclusions(&driver), ["+executor a", "+executor b", "+node bad"]);

    let job = driver.collect(9, &[]);
    driver.pass(3_599_999);
    assert_eq!(driver.placement(job), "d", "the node keeps a out after its own time is up");
    driver.pass(1);
    assert_eq!(driver.placement(job).len(), 5);
    assert_eq!(exclusions(&driver)[3..], ["-executor a", "-executor b", "-node bad"]);
    assert_eq!(executors_killed(&driver), "");
    driver.drain();
}

#[test]
fn old_failures_and_those_of_a_stage_that_failed_exclude_nothing() {
    let mut driver = Driver::with_conf(&excluding(), &[1, 1]);
    let job = driver.collect(4, &[]);
    driver.fail(&driver.result_tasks(job)[0], exception(true));
    driver.fail(&driver.result_tasks(job)[1], exception(false));
    driver.drain();
    for _ in 0..3 {
        assert_eq!(run(&mut driver, 2, "a"), "a");
        driver.pass(3_600_000);
    }
    assert_eq!(exclusions(&driver), [""; 0]);
}

#[test]
fn an_excluded_executor_is_killed_on_request_and_a_fetch_failure_can_exclude_one() {
    let conf = excluding()
        .with("spark.excludeOnFailure.killExcludedExecutors", true)
        .with("spark.excludeOnFailure.application.fetchFailure.enabled", true);
    let mut driver = Driver::with_conf(&conf, &[1, 1, 1]);
    run(&mut driver, 20, "c");
    let job = driver.collect(1, &[&shuffle(0, 2, &[])]);
    driver.finish(map(0));
    driver.fail_fetch(&driver.result_tasks(job)[0], 0, &ExecutorId::new("a"));
    assert_eq!(executors_killed(&driver), "ca");
    driver.drain();
    assert_eq!((driver.results[&job].is_ok(), driver.first_holder(0).as_str()), (true, "b"));
}

#[test]
fn scenario_20_a_task_that_every_executor_is_excluded_for_gets_a_new_one_or_fails_its_job() {
    for is_replaced in [true, false] {
        let mut driver = Driver::with_conf(&excluding(), &[1, 1]);
        let job = driver.collect(1, &[]);
        (0..2).for_each(|_| drop(driver.fail(&driver.result_tasks(job)[0], exception(true))));
        assert_eq!(executors_killed(&driver), "a");
        assert_eq!(driver.scheduler.task_scheduler().demand().unschedulable, 1);
        driver.lose("a", false);
        driver.pass(119_999);
        assert!(driver.results.is_empty());
        if is_replaced {
            driver.add_executor("c", 1);
        }
        driver.pass(1);
        driver.drain();
        let expected = "task 0 in stage 0.0 can run nowhere: every executor is excluded for it \
                        (spark.excludeOnFailure.*); the stage's last failure was: boom";
        let failure = driver.results[&job].clone().err().map(|why| why.to_string());
        assert_eq!(failure.as_deref(), (!is_replaced).then_some(expected));
        assert_eq!(executors_killed(&driver), "a");
    }
}

#[test]
fn scenario_20_a_busy_executor_is_replaced_only_once_it_is_idle() {
    let mut driver = Driver::with_conf(&excluding(), &[2]);
    let job = driver.collect(2, &[]);
    let tasks = driver.result_tasks(job);
    driver.fail(&tasks[0], exception(true));
    assert_eq!(executors_killed(&driver), "");
    driver.succeed(&tasks[1]);
    assert_eq!(executors_killed(&driver), "a");
}

#[test]
fn a_new_stage_is_not_left_hanging_when_the_application_excludes_every_executor() {
    let mut driver = Driver::with_conf(&excluding(), &[1, 1]);
    run(&mut driver, 20, "a");
    driver.lose("b", false);
    let job = driver.collect(1, &[]);
    assert_eq!(executors_killed(&driver), "a");
    driver.pass(120_000);
    assert!(matches!(driver.failure(job), JobFailure::Unschedulable { cause: None, .. }));
}
