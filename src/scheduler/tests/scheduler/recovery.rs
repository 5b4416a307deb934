//! Lost shuffle output.

use std::sync::Arc;

use firesteel_conf::SparkConf;
use firesteel_scheduler::*;

use crate::driver::*;

fn indeterminate(id: u32, num_maps: usize) -> Arc<Shuffle> {
    shuffle_of(id, dataset(num_maps, Determinism::Indeterminate, &[]))
}

/// Lets `reader` fail to fetch from shuffle 0, and that shuffle be made again.
fn fail_one_attempt_of(driver: &mut Driver, reader: &TaskDescription) {
    driver.fail_fetch(reader, 0, &driver.first_holder(0));
    driver.wait();
    driver.finish(map(0));
}

fn fail_one_attempt(driver: &mut Driver, reader: StageKind) {
    fail_one_attempt_of(driver, &driver.tasks(reader)[0]);
}

/// A job of `readers` tasks, which have just started on a shuffle with one map output on each of `a` and `b`.
fn reading(input: &Arc<Shuffle>, readers: usize) -> (Driver, JobId, Vec<TaskDescription>) {
    let mut driver = Driver::new(&[8, 8]);
    let job = driver.collect(readers, &[input]);
    driver.finish(map(0));
    let tasks = driver.result_tasks(job);
    (driver, job, tasks)
}

#[test]
fn scenario_01_many_fetch_failures_in_one_attempt_count_once_and_only_lost_output_is_remade() {
    let (mut driver, job, tasks) = reading(&shuffle(0, 2, &[]), 8);
    let epoch = driver.outputs.epoch();
    tasks.iter().for_each(|task| driver.fail_fetch(task, 0, &ExecutorId::new("a")));
    assert_eq!((driver.outputs.epoch(), driver.running.len()), (epoch + 1, 0));
    driver.wait();
    assert_eq!(driver.tasks(map(0))[0].epoch, epoch + 1);
    driver.drain();
    assert_eq!((driver.attempts(map(0)), driver.attempts(StageKind::Result(job))), (vec![2, 1], vec![8, 8]));
}

#[test]
fn executors_that_die_together_cost_one_attempt() {
    let (mut driver, _, tasks) = reading(&shuffle(0, 2, &[]), 2);
    driver.fail_fetch(&tasks[0], 0, &ExecutorId::new("a"));
    driver.send(Event::DeadlineReached);
    driver.fail_fetch(&tasks[1], 0, &ExecutorId::new("b"));
    driver.drain();
    assert_eq!(driver.attempts(map(0)), [2, 2]);
}

#[test]
fn scenario_02_four_failed_attempts_in_a_row_fail_the_job() {
    let (mut driver, job, _) = reading(&shuffle(0, 2, &[]), 1);
    (0..3).for_each(|_| fail_one_attempt(&mut driver, StageKind::Result(job)));
    assert!(driver.results.is_empty());
    fail_one_attempt(&mut driver, StageKind::Result(job));
    assert!(matches!(driver.failure(job), JobFailure::FetchesFailed { attempts: 4, .. }));
    driver.drain();
}

#[test]
fn scenario_03_the_job_after_an_abort_still_recovers_from_a_fetch_failure() {
    let input = shuffle(0, 2, &[]);
    let (mut driver, job, _) = reading(&input, 1);
    (0..4).for_each(|_| fail_one_attempt(&mut driver, StageKind::Result(job)));
    assert!(driver.results[&job].is_err());

    let next = driver.collect(1, &[&input]);
    driver.finish(map(0));
    fail_one_attempt(&mut driver, StageKind::Result(next));
    driver.drain();
    assert_eq!(driver.results[&next], Ok(None));
}

#[test]
fn scenario_02_a_success_resets_the_count_of_failed_attempts() {
    let mut driver = Driver::new(&[1]);
    let job = driver.collect(1, &[&shuffle(1, 1, &[&shuffle(0, 1, &[])])]);
    for _ in 0..2 {
        driver.finish(map(0));
        (0..3).for_each(|_| fail_one_attempt(&mut driver, map(1)));
        driver.finish(map(1));
        driver.fail_fetch(&driver.result_tasks(job)[0], 1, &ExecutorId::new("a"));
        driver.wait();
    }
    driver.drain();
    assert_eq!(driver.results[&job], Ok(None));
}

#[test]
fn a_stage_has_a_limit_on_all_its_attempts() {
    let conf = SparkConf::new().with("spark.stage.maxAttempts", 2).with("spark.stage.maxConsecutiveAttempts", 1);
    let mut driver = Driver::with_conf(&conf, &[]);
    let job = driver.run_map_stage(&shuffle(0, 1, &[]));
    for name in ["a", "b"] {
        driver.add_executor(name, 1);
        driver.disconnect(name);
        driver.succeed(&driver.tasks(map(0))[0]);
    }
    assert_eq!(driver.failure(job), JobFailure::TooManyAttempts { stage: StageId(0), attempts: 2 });
}

#[test]
fn scenario_04_a_fetch_failure_from_an_earlier_attempt_is_ignored() {
    let (mut driver, job, tasks) = reading(&shuffle(0, 2, &[]), 2);
    fail_one_attempt(&mut driver, StageKind::Result(job));
    driver.fail_fetch(&tasks[1], 0, &ExecutorId::new("b"));
    assert!(driver.outputs.is_available(ShuffleId(0)));
    driver.drain();
    assert_eq!(driver.attempts(StageKind::Result(job)), [2, 2]);
}

#[test]
fn scenario_05_output_reported_by_an_executor_already_lost_is_made_again() {
    let mut driver = Driver::new(&[1, 1]);
    let job = driver.collect(1, &[&shuffle(0, 2, &[])]);
    let tasks = driver.tasks(map(0));
    driver.disconnect("a");
    tasks.iter().for_each(|task| drop(driver.succeed(task)));
    assert_eq!((partitions(&driver.tasks(map(0))), driver.result_tasks(job)), (vec![0], vec![]));
    driver.drain();
    assert_eq!(driver.first_holder(0).as_str(), "b");
}

#[test]
fn scenario_06_old_and_new_attempts_together_complete_a_stage() {
    let mut driver = Driver::new(&[3]);
    let job = driver.collect(1, &[&shuffle(1, 3, &[&shuffle(0, 1, &[])])]);
    driver.finish(map(0));
    let old = driver.tasks(map(1));
    driver.fail_fetch(&old[0], 0, &ExecutorId::new("gone"));
    driver.wait();
    let new = driver.tasks(map(1)).pop().unwrap();
    assert_eq!((new.stage.attempt, new.partition), (1, 0));

    driver.succeed(&old[1]);
    assert_eq!(partitions(&driver.tasks(map(1))), [0, 2, 2], "partition 1 is not launched again");
    driver.succeed(&new);
    driver.succeed(&old[2]);
    assert_eq!((driver.result_tasks(job).len(), driver.killed.len()), (1, 1));
    let writers: Vec<_> = driver.outputs.statuses(ShuffleId(1)).unwrap().iter().map(|status| status.task).collect();
    assert_eq!(writers, [new.id, old[1].id, old[2].id]);
    driver.drain();
}

#[test]
fn scenario_07_a_stale_success_from_a_dead_executor_does_not_close_the_live_attempt() {
    let mut driver = Driver::new(&[2, 2]);
    driver.run_map_stage(&shuffle(1, 2, &[&shuffle(0, 0, &[])]));
    let old = driver.tasks(map(1));
    driver.fail_fetch(&old[1], 0, &ExecutorId::new("gone"));
    driver.disconnect("a");
    driver.wait();
    driver.succeed(&old[0]);
    driver.drain();
    assert_eq!((driver.attempts(map(1)), driver.first_holder(1).as_str()), (vec![2, 2], "b"));
}

/// The driver checks, with every event, that no stage has two live attempts.
#[test]
fn scenario_07_a_third_attempt_follows_one_that_a_dead_executors_success_has_closed() {
    let mut driver = Driver::new(&[2, 2]);
    driver.run_map_stage(&shuffle(1, 2, &[&shuffle(0, 0, &[])]));
    let old = driver.tasks(map(1));
    driver.fail_fetch(&old[1], 0, &ExecutorId::new("gone"));
    driver.wait();
    driver.disconnect("a");
    driver.tasks(map(1)).iter().rev().for_each(|task| drop(driver.succeed(task)));
    driver.drain();
    assert_eq!(driver.attempts(map(1)), [2, 2, 1]);
    assert!(driver.outputs.statuses(ShuffleId(1)).unwrap().iter().all(|status| status.executor.as_str() == "b"));
}

#[test]
fn a_job_that_finishes_without_a_repair_cancels_it() {
    let (mut driver, job, old) = reading(&shuffle(0, 2, &[]), 2);
    fail_one_attempt(&mut driver, StageKind::Result(job));
    let new = driver.result_tasks(job).split_off(1);
    driver.succeed(&new[0]);
    driver.fail_fetch(&new[1], 0, &driver.first_holder(0));
    driver.wait();
    let repair = driver.tasks(map(0)).remove(0);
    driver.succeed(&old[1]);
    assert_eq!(driver.results[&job], Ok(None));
    assert!(driver.killed.contains(&repair.id));
    driver.drain();
}

#[test]
fn scenario_09_a_later_job_remakes_only_the_lost_output_of_stages_that_it_would_skip() {
    let mut driver = Driver::new(&[1, 1]);
    let first = shuffle(0, 2, &[]);
    let second = shuffle(1, 2, &[&first]);
    for shuffle in [&first, &second] {
        driver.run_map_stage(shuffle);
        driver.drain();
    }
    driver.lose("a", false);
    assert!(driver.running.is_empty(), "nobody needs it yet");
    let job = driver.collect(2, &[&second]);
    driver.drain();
    assert_eq!((driver.attempts(map(0)), driver.attempts(map(1))), (vec![2, 1], vec![2, 1]));
    assert_eq!(driver.results[&job], Ok(None));
}

#[test]
fn scenario_11_lost_indeterminate_output_reruns_its_stage_and_all_that_follows_in_full() {
    let mut driver = Driver::new(&[4, 4]);
    let source = indeterminate(0, 2);
    let unused = shuffle(2, 1, &[&source]);
    driver.run_map_stage(&unused);
    driver.drain();
    let spared = driver.first_holder(2);
    let victim = ExecutorId::new(if spared.as_str() == "a" { "b" } else { "a" });

    let job = driver.collect(1, &[&shuffle(1, 4, &[&source])]);
    let (kept, doomed): (Vec<_>, Vec<_>) = driver.tasks(map(1)).into_iter().partition(|task| task.executor == spared);
    driver.succeed(&kept[0]);
    driver.fail_fetch(&doomed[0], 0, &victim);
    driver.wait();
    driver.succeed(&kept[1]);
    driver.drain();
    assert_eq!((driver.attempts(map(0)), driver.attempts(map(1))), (vec![2, 2], vec![4, 4]));
    assert!(!driver.outputs.is_available(ShuffleId(2)), "it was made from the discarded rows");
    assert_eq!(driver.results[&job], Ok(None));
}

#[test]
fn scenario_12_a_result_made_from_lost_indeterminate_output_fails_the_job() {
    let (mut driver, job, tasks) = reading(&indeterminate(0, 2), 2);
    driver.succeed(&tasks[0]);
    driver.fail_fetch(&tasks[1], 0, &ExecutorId::new("a"));
    driver.drain();
    assert_eq!(driver.failure(job), JobFailure::CannotRollBack { shuffle: ShuffleId(0) });
}

#[test]
fn scenario_13_so_does_one_that_is_delivered_while_the_stage_rests() {
    let (mut driver, job, tasks) = reading(&indeterminate(0, 2), 2);
    driver.fail_fetch(&tasks[1], 0, &ExecutorId::new("a"));
    driver.pass(199);
    driver.succeed(&tasks[0]);
    driver.drain();
    assert_eq!(driver.failure(job), JobFailure::CannotRollBack { shuffle: ShuffleId(0) });
    assert_eq!(driver.delivered[&job], [0]);
}

#[test]
fn a_commit_from_lost_indeterminate_output_fails_the_job() {
    let (mut driver, job, tasks) = reading(&indeterminate(0, 2), 2);
    assert!(driver.commits.can_commit(tasks[0].stage.stage, 0, tasks[0].id));
    fail_one_attempt_of(&mut driver, &tasks[1]);
    assert_eq!(driver.failure(job), JobFailure::CannotRollBack { shuffle: ShuffleId(0) });
}

#[test]
fn a_rolled_back_task_can_neither_commit_nor_deliver() {
    let (mut driver, job, tasks) = reading(&indeterminate(0, 2), 2);
    fail_one_attempt_of(&mut driver, &tasks[1]);
    assert!(!driver.commits.can_commit(tasks[0].stage.stage, 0, tasks[0].id));
    driver.succeed(&tasks[0]);
    assert!(driver.delivered[&job].is_empty());
    driver.drain();
    assert_eq!(driver.results[&job], Ok(None));
}
