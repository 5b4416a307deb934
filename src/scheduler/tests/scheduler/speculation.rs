//! Second copies of slow tasks.

use firesteel_conf::SparkConf;
use firesteel_scheduler::*;

use crate::driver::*;

fn speculating() -> SparkConf {
    SparkConf::new().with("spark.speculation", true).with("spark.speculation.quantile", 0.5)
}

/// Lets the oldest task of a stage succeed in a second, and the next one get a copy. Returns the original and the copy.
fn race(driver: &mut Driver, kind: StageKind) -> (TaskDescription, TaskDescription) {
    driver.pass(1000);
    driver.succeed(&driver.tasks(kind)[0]);
    driver.pass(2000);
    let tasks = driver.tasks(kind);
    let copy = tasks.iter().find(|task| task.speculative).expect("a copy").clone();
    (tasks.into_iter().find(|task| task.partition == copy.partition).unwrap(), copy)
}

fn copies(driver: &Driver) -> usize {
    driver.launched().iter().filter(|task| task.speculative).count()
}

#[test]
fn by_default_a_copy_starts_at_three_medians_once_nine_tasks_in_ten_have_succeeded() {
    let mut driver = Driver::with_conf(&SparkConf::new().with("spark.speculation", true), &[5, 5]);
    let job = driver.collect(10, &[]);
    for task in &driver.result_tasks(job)[..9] {
        assert_eq!(driver.scheduler.next_deadline(), None);
        driver.pass(100);
        driver.succeed(task);
    }
    driver.pass(1500 - 900 - 1);
    assert_eq!(driver.placement(job), "b");
    driver.pass(1);
    assert_eq!(driver.placement(job), "ba");
    driver.pass(1_000_000);
    assert_eq!((copies(&driver), driver.scheduler.next_deadline()), (1, None), "two copies at most");
}

#[test]
fn there_are_no_copies_unless_asked_for_nor_before_the_minimum_time() {
    for (conf, first_copy) in [(SparkConf::new(), None), (speculating(), Some(100))] {
        let mut driver = Driver::with_conf(&conf, &[1, 1]);
        let job = driver.collect(2, &[]);
        driver.succeed(&driver.result_tasks(job)[0]);
        assert_eq!(driver.scheduler.next_deadline().map(|at| (at - driver.now).as_millis()), first_copy);
    }
}

#[test]
fn a_copy_avoids_its_originals_host_unless_there_is_no_other() {
    for (other_host, expected) in [(false, "ab"), (true, "ac")] {
        let mut driver = Driver::with_conf(&speculating().with("spark.speculation.task.duration.threshold", "5s"), &[]);
        driver.add_executor_on("one", "a", 4);
        let job = driver.collect(1, &[]);
        if other_host {
            driver.add_executor_on("two", "c", 1);
        }
        driver.add_executor_on("one", "b", 1);
        driver.pass(4999);
        assert_eq!(driver.placement(job), "a");
        driver.pass(1);
        assert_eq!(driver.placement(job), expected);
    }
}

#[test]
fn a_copy_that_has_no_slot_counts_as_demand_until_its_original_ends() {
    let mut driver = Driver::with_conf(&speculating(), &[2]);
    let job = driver.collect(2, &[]);
    driver.succeed(&driver.result_tasks(job)[0]);
    driver.pass(100);
    let demand = driver.scheduler.task_scheduler().demand();
    assert_eq!(demand, Demand { pending: 1, running: 1, speculative: 1, unschedulable: 0 });
    driver.drain();
    assert_eq!(copies(&driver), 0);
}

#[test]
fn a_task_that_only_has_more_to_read_is_spared_until_twice_the_threshold() {
    for (records, checks, copy_at) in [(100, true, 3000), (9000, true, 6000), (9000, false, 3000)] {
        let mut driver =
            Driver::with_conf(&speculating().with("spark.speculation.efficiency.enabled", checks), &[1, 1]);
        let job = driver.collect(2, &[]);
        let tasks = driver.result_tasks(job);
        driver.pass(1000);
        driver.send(Event::TaskProgress { task: tasks[0].id, records: 1000 });
        driver.succeed(&tasks[0]);
        driver.send(Event::TaskProgress { task: tasks[1].id, records });
        driver.pass(copy_at - 1000 - 1);
        assert_eq!(copies(&driver), 0);
        driver.pass(1);
        assert_eq!(copies(&driver), 1);
    }
}

#[test]
fn a_task_is_retried_only_when_both_its_copies_have_failed() {
    let mut driver = Driver::with_conf(&speculating(), &[1, 1]);
    let job = driver.collect(2, &[]);
    let (original, copy) = race(&mut driver, StageKind::Result(job));
    driver.fail(&original, exception(true));
    assert_eq!(driver.result_tasks(job), std::slice::from_ref(&copy));
    driver.fail(&copy, exception(true));
    let retry = driver.result_tasks(job).remove(0);
    assert_eq!((retry.attempt, retry.speculative), (2, false));
    driver.drain();
}

#[test]
fn a_copy_that_is_denied_the_commit_is_not_launched_again() {
    let mut driver = Driver::with_conf(&speculating(), &[1, 1]);
    let job = driver.collect(2, &[]);
    let (original, copy) = race(&mut driver, StageKind::Result(job));
    let may_commit =
        [&original, &copy].map(|task| driver.commits.can_commit(task.stage.stage, task.partition, task.id));
    assert_eq!(may_commit, [true, false]);
    driver.fail(&copy, TaskFailure::CommitDenied);
    driver.pass(60_000);
    assert_eq!(driver.result_tasks(job), [original]);
}

#[test]
fn scenario_08_the_original_ends_the_job_after_its_copy_failed_to_fetch_and_the_repair_is_cancelled() {
    let mut driver = Driver::with_conf(&speculating(), &[1, 1]);
    let job = driver.collect(2, &[&shuffle(0, 2, &[])]);
    driver.finish(map(0));
    let (original, copy) = race(&mut driver, StageKind::Result(job));
    driver.fail_fetch(&copy, 0, &driver.first_holder(0));
    driver.wait();
    let repair = driver.tasks(map(0)).remove(0);
    driver.succeed(&original);
    assert_eq!(driver.results[&job], Ok(None));
    assert!(driver.killed.contains(&repair.id));
    driver.drain();
}

#[test]
fn scenario_15_a_map_task_reruns_if_the_winners_executor_dies_and_not_if_the_losers_does() {
    for (winner_dies, loser_has_ended) in [(true, true), (true, false), (false, true), (false, false)] {
        let mut driver = Driver::with_conf(&speculating().with("spark.speculation.quantile", 0.3), &[1, 1, 1]);
        driver.run_map_stage(&shuffle(0, 3, &[]));
        driver.add_executor("d", 1);
        let (loser, winner) = race(&mut driver, map(0));
        driver.succeed(&winner);
        if loser_has_ended {
            driver.succeed(&loser);
        }
        driver.lose(if winner_dies { &winner } else { &loser }.executor.as_str(), true);
        driver.fail(&loser, TaskFailure::Killed { reason: String::new() });
        driver.drain();
        let runs = driver.launched().iter().filter(|task| task.partition == winner.partition).count();
        assert_eq!((runs, driver.resubmitted()), if winner_dies { (3, 1) } else { (2, 0) });
        assert_eq!(driver.attempts(map(0)), [3]);
    }
}

#[test]
fn scenario_16_of_two_copies_that_both_finish_one_succeeds_and_one_is_killed() {
    for copy_wins in [true, false] {
        let mut driver = Driver::with_conf(&speculating(), &[1, 1]);
        let job = driver.collect(2, &[]);
        let (original, copy) = race(&mut driver, StageKind::Result(job));
        let (winner, loser) = if copy_wins { (copy, original) } else { (original, copy) };
        assert!(driver.succeed(&winner).contains(&Action::MergeAccumulators { task: winner.id }));
        assert!(driver.killed.contains(&loser.id));
        let failure = Some(TaskFailure::Killed { reason: "another attempt succeeded".to_owned() });
        assert_eq!(driver.succeed(&loser), [Action::TaskEnded { task: loser, failure }]);
        driver.assert_at_rest();
    }
}
