//! Slots, retries and lost executors.

use firesteel_conf::SparkConf;
use firesteel_scheduler::*;

use crate::driver::*;

#[test]
fn tasks_are_spread_over_executors_and_fill_every_slot() {
    let mut driver = Driver::new(&[3, 1, 2]);
    let job = driver.collect(10, &[]);
    assert_eq!(driver.placement(job), "abcaca");
    driver.add_executor("d", 2);
    driver.add_executor("d", 2);
    assert_eq!(partitions(&driver.result_tasks(job)), (0..8).collect::<Vec<_>>());
}

#[test]
fn a_freed_slot_goes_to_the_earliest_job_even_if_its_stage_is_newer() {
    let mut driver = Driver::new(&[1]);
    let first = driver.collect(1, &[&shuffle(0, 1, &[])]);
    driver.collect(1, &[]);
    driver.finish(map(0));
    assert_eq!(driver.result_tasks(first).len(), 1);
}

#[test]
fn a_task_is_retried_first_and_its_fourth_failure_fails_the_job() {
    let mut driver = Driver::new(&[2]);
    let job = driver.collect(5, &[]);
    for attempt in 0..4 {
        let task = driver.result_tasks(job).pop().unwrap();
        assert_eq!((task.partition, task.attempt), (1, attempt));
        driver.fail(&task, exception(true));
    }
    assert_eq!(driver.failure(job).to_string(), "task 1 in stage 0.0 failed 4 times, last on executor a: boom");
    assert_eq!(driver.killed.len(), 1);
    driver.drain();
}

#[test]
fn an_error_not_worth_retrying_fails_the_job_at_once_and_keeps_its_class() {
    let mut driver = Driver::new(&[1]);
    let job = driver.collect(1, &[&shuffle(0, 2, &[])]);
    driver.fail(&driver.tasks(map(0))[0], exception(false));
    assert!(
        matches!(driver.failure(job), JobFailure::TaskFailed { failures: 1, cause, .. } if cause == exception(false))
    );
    driver.assert_at_rest();
}

#[test]
fn kills_and_denied_commits_are_not_counted() {
    let mut driver = Driver::new(&[1]);
    let job = driver.collect(1, &[]);
    for _ in 0..5 {
        driver.fail(&driver.result_tasks(job)[0], TaskFailure::CommitDenied);
        let task = driver.result_tasks(job).remove(0);
        driver.send(Event::TaskKillRequested { task: task.id, reason: "stuck".to_owned() });
        assert!(driver.killed.contains(&task.id));
        driver.fail(&task, exception(false));
    }
    driver.drain();
    assert_eq!(driver.results[&job], Ok(None));
}

#[test]
fn four_crashed_executors_fail_a_job_and_four_deleted_ones_do_not() {
    for crashed in [true, false] {
        let mut driver = Driver::new(&[]);
        let job = driver.collect(1, &[]);
        for name in ["a", "b", "c", "d"] {
            driver.add_executor(name, 1);
            driver.lose(name, crashed);
        }
        driver.add_executor("e", 1);
        driver.drain();
        let expected = "task 0 in stage 0.0 failed 4 times, last on executor d: executor d was lost: its pod ended";
        assert_eq!(
            driver.results[&job].clone().err().map(|why| why.to_string()).as_deref(),
            crashed.then_some(expected)
        );
    }
}

#[test]
fn a_disconnected_executors_tasks_wait_for_the_reason() {
    let mut driver = Driver::new(&[2, 2]);
    let job = driver.collect(1, &[]);
    driver.disconnect("a");
    assert_eq!(driver.result_tasks(job)[0].executor.as_str(), "a");
    assert_eq!(driver.scheduler.task_scheduler().free_slots(), 2);
    driver.lose("a", false);
    assert_eq!(driver.result_tasks(job)[0].executor.as_str(), "b");
}

#[test]
fn reports_after_an_executors_loss_change_nothing() {
    let mut driver = Driver::new(&[1]);
    let job = driver.collect(1, &[]);
    let task = driver.result_tasks(job).remove(0);
    driver.lose("a", true);
    let before = driver.log.len();
    driver.succeed(&task);
    driver.lose("a", true);
    driver.disconnect("a");
    assert_eq!((driver.log.len(), driver.scheduler.task_scheduler().free_slots()), (before, 0));
}

#[test]
fn scenario_17_a_success_that_races_with_its_executors_loss_ends_the_attempt_once() {
    for success_comes_after in 0..3 {
        let mut driver = Driver::new(&[1, 1]);
        let job = driver.collect(2, &[]);
        let task = driver.result_tasks(job).remove(0);
        for step in 0..3 {
            if step == success_comes_after {
                driver.succeed(&task);
                driver.succeed(&task);
            }
            if step == 0 { driver.disconnect("a") } else { driver.lose("a", true) }
        }
        driver.drain();
        let ends =
            driver.log.iter().filter(|action| matches!(action, Action::TaskEnded { task: it, .. } if *it == task));
        assert_eq!((ends.count(), driver.delivered[&job].len()), (1, 2));
        assert_eq!(driver.launched().len(), if success_comes_after == 2 { 3 } else { 2 });
        assert_eq!(driver.scheduler.task_scheduler().free_slots(), 1);
    }
}

#[test]
fn a_decommissioned_executor_finishes_its_tasks_takes_no_more_and_charges_none() {
    let mut driver = Driver::with_conf(&SparkConf::new().with("spark.task.maxFailures", 1), &[2, 1]);
    let job = driver.collect(9, &[]);
    driver.decommission("a");
    driver.succeed(&driver.result_tasks(job)[0]);
    assert_eq!((driver.delivered[&job].len(), driver.placement(job).as_str()), (1, "ba"));
    driver.lose("a", true);
    driver.drain();
    assert_eq!(driver.results[&job], Ok(None));
}

#[test]
fn migrated_output_outlives_the_executor_that_made_it() {
    let mut driver = Driver::new(&[1, 1, 1]);
    driver.run_map_stage(&shuffle(0, 2, &[]));
    let task = driver.tasks(map(0)).remove(0);
    driver.succeed(&task);
    let epoch = driver.outputs.epoch();
    for to in ["unknown", "c", "b"] {
        let (from, to) = (ExecutorId::new("a"), ExecutorId::new(to));
        driver.send(Event::MapOutputMigrated { shuffle: ShuffleId(0), task: task.id, from, to });
    }
    assert_eq!(driver.outputs.epoch(), epoch + 1);
    assert!(driver.outputs.shuffles_on(&ExecutorId::new("c")).eq([ShuffleId(0)]));
    driver.lose("a", false);
    assert_eq!(driver.resubmitted(), 0);
    driver.lose("c", false);
    driver.drain();
    assert_eq!((driver.resubmitted(), driver.attempts(map(0))), (1, vec![2]));
}

#[test]
fn a_task_takes_its_cpus_and_an_executor_that_is_too_small_stops_the_application() {
    let mut driver = Driver::with_conf(&SparkConf::new().with("spark.task.cpus", 2), &[5]);
    let job = driver.collect(9, &[]);
    assert_eq!(driver.scheduler.task_scheduler().demand(), Demand { pending: 7, running: 2, ..Demand::default() });
    driver.add_executor("b", 1);
    assert_eq!(driver.failure(job).to_string(), "spark.task.cpus is 2, but executor b has only 1");
}

#[test]
fn finished_map_tasks_of_a_lost_executor_are_resubmitted_in_the_same_attempt() {
    let mut driver = Driver::new(&[1, 1]);
    driver.run_map_stage(&shuffle(0, 2, &[]));
    driver.succeed(&driver.tasks(map(0))[0]);
    driver.lose("a", true);
    driver.drain();
    assert_eq!((driver.resubmitted(), driver.attempts(map(0))), (1, vec![2]));
    assert_eq!(driver.first_holder(0).as_str(), "b");
}

#[test]
fn scenario_18_delivered_results_and_zombies_are_not_resubmitted() {
    let mut driver = Driver::new(&[2, 2]);
    let job = driver.collect(2, &[]);
    driver.succeed(&driver.result_tasks(job)[0]);
    driver.run_map_stage(&shuffle(1, 3, &[&shuffle(0, 0, &[])]));
    let (on_a, on_b): (Vec<_>, Vec<_>) =
        driver.tasks(map(1)).into_iter().partition(|task| task.executor.as_str() == "a");
    driver.succeed(&on_a[0]);
    driver.fail_fetch(&on_b[0], 0, &ExecutorId::new("gone"));
    driver.lose("a", false);
    driver.drain();
    assert_eq!(driver.resubmitted(), 0);
}

/// Work that grew with the tasks or the executors for each task would take hours here.
#[test]
fn a_large_stage_runs_on_a_large_cluster() {
    let mut driver = Driver::new(&[]);
    driver.run_map_stage(&shuffle(0, 60_000, &[]));
    (0..10_000).for_each(|executor| driver.add_executor(&executor.to_string(), 2));
    driver.drain();
    assert_eq!(driver.outputs.statistics(ShuffleId(0)).unwrap().rows_by_partition, [60_000, 120_000]);
}
