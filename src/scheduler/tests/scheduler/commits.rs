//! Who may commit a partition.

use firesteel_scheduler::*;

use crate::driver::*;

fn can_commit(driver: &mut Driver, task: &TaskDescription) -> bool {
    driver.commits.can_commit(task.stage.stage, task.partition, task.id)
}

#[test]
fn scenario_19_a_failed_holder_gives_way_and_its_late_request_is_refused() {
    let mut driver = Driver::new(&[1, 1]);
    let job = driver.collect(1, &[]);
    let first = driver.result_tasks(job).remove(0);
    assert!(can_commit(&mut driver, &first) && can_commit(&mut driver, &first));
    driver.lose("a", false);
    let second = driver.result_tasks(job).remove(0);
    assert!(!can_commit(&mut driver, &first) && can_commit(&mut driver, &second));
    driver.drain();
    assert!(!can_commit(&mut driver, &second), "the stage has ended");
}

#[test]
fn a_holder_keeps_its_right_when_the_stage_is_retried() {
    let mut driver = Driver::new(&[4]);
    let job = driver.collect(2, &[&shuffle(0, 1, &[])]);
    driver.finish(map(0));
    let old = driver.result_tasks(job);
    assert!(can_commit(&mut driver, &old[0]));
    driver.fail_fetch(&old[1], 0, &ExecutorId::new("a"));
    driver.wait();
    driver.finish(map(0));
    let new = driver.result_tasks(job).split_off(1);
    assert!(!can_commit(&mut driver, &new[0]) && can_commit(&mut driver, &new[1]));
    driver.succeed(&old[0]);
    assert!(!can_commit(&mut driver, &new[0]));
    driver.fail(&new[0], TaskFailure::CommitDenied);
    assert_eq!(driver.result_tasks(job), new[1..]);
}

#[test]
fn a_denied_task_is_not_retried_until_the_earlier_attempts_holder_has_failed() {
    let mut driver = Driver::new(&[4]);
    let job = driver.collect(2, &[&shuffle(0, 0, &[])]);
    let old = driver.result_tasks(job);
    assert!(can_commit(&mut driver, &old[0]));
    driver.fail_fetch(&old[1], 0, &ExecutorId::new("gone"));
    driver.wait();
    let new = driver.result_tasks(job).split_off(1);
    driver.fail(&new[0], TaskFailure::CommitDenied);
    assert_eq!(driver.result_tasks(job), [old[0].clone(), new[1].clone()]);
    driver.fail(&old[0], exception(true));
    let retry = driver.result_tasks(job).pop().unwrap();
    assert!(retry.partition == 0 && can_commit(&mut driver, &retry));
    driver.drain();
}

#[test]
fn a_map_task_that_has_succeeded_keeps_its_right_while_its_output_lasts() {
    let mut driver = Driver::new(&[4]);
    driver.run_map_stage(&shuffle(1, 2, &[&shuffle(0, 0, &[])]));
    let old = driver.tasks(map(1));
    driver.fail_fetch(&old[1], 0, &ExecutorId::new("gone"));
    driver.wait();
    let new = driver.tasks(map(1)).remove(1);
    assert!(can_commit(&mut driver, &old[0]));
    driver.succeed(&old[0]);
    assert!(new.partition == 0 && !can_commit(&mut driver, &new));
}

#[test]
fn a_map_task_whose_output_was_lost_can_commit_again() {
    let mut driver = Driver::new(&[1, 1]);
    driver.run_map_stage(&shuffle(0, 2, &[]));
    let first = driver.tasks(map(0)).remove(0);
    assert!(can_commit(&mut driver, &first));
    driver.succeed(&first);
    driver.lose("a", false);
    driver.add_executor("c", 1);
    let again = driver.tasks(map(0)).pop().unwrap();
    assert!(again.partition == first.partition && can_commit(&mut driver, &again));
}
