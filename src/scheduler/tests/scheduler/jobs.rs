//! Jobs and stages when nothing is lost.

use std::sync::Arc;

use firesteel_conf::SparkConf;
use firesteel_scheduler::Determinism::Determinate;
use firesteel_scheduler::*;

use crate::driver::*;

fn narrow(parents: &[&Arc<Lineage>]) -> Arc<Lineage> {
    let dependencies = parents.iter().map(|&parent| Dependency::Narrow(parent.clone(), Partitions::Same)).collect();
    Arc::new(Lineage::new("narrow", 1, dependencies))
}

#[test]
fn lineage_is_cut_at_shuffles_and_parents_run_first() {
    let mut driver = Driver::new(&[8]);
    let (left, right) = (shuffle(0, 2, &[]), shuffle(1, 3, &[]));
    let (read_left, read_both) = (dataset(1, Determinate, &[&left]), dataset(1, Determinate, &[&left, &right]));
    let job = driver.submit(narrow(&[&narrow(&[&read_left]), &read_both]), vec![0]);

    let Action::JobStarted { stages, .. } = &driver.log[0] else { panic!("{:?}", driver.log) };
    assert_eq!(stages.iter().map(|stage| stage.kind).collect::<Vec<_>>(), [map(0), map(1), StageKind::Result(job)]);
    assert_eq!(stages[2].parents, [StageId(0), StageId(1)]);
    assert_eq!(driver.running.len(), 5);
    driver.finish(map(0));
    assert_eq!(driver.result_tasks(job), []);
    driver.finish(map(1));
    assert_eq!(driver.result_tasks(job).len(), 1);
    driver.drain();
    assert_eq!(driver.results[&job], Ok(None));
}

#[test]
fn results_are_numbered_by_their_place_in_the_request() {
    let mut driver = Driver::new(&[1]);
    let job = driver.submit(dataset(9, Determinate, &[]), vec![7, 2]);
    let first = driver.result_tasks(job).remove(0);
    assert_eq!(first.partition, 7);
    assert!(driver.succeed(&first).contains(&Action::DeliverResult { job, index: 0 }));
    driver.drain();
    assert_eq!(driver.delivered[&job], [0, 1]);
}

#[test]
fn a_repeated_or_unknown_partition_is_refused() {
    let mut driver = Driver::new(&[1]);
    for (partitions, partition) in [(vec![0, 2], 2), (vec![1, 1], 1)] {
        let job = driver.submit(dataset(2, Determinate, &[]), partitions);
        assert_eq!(driver.failure(job), JobFailure::InvalidPartition { partition, num_partitions: 2 });
    }
    driver.assert_at_rest();
}

#[test]
fn empty_jobs_and_shuffles_need_no_executor() {
    let mut driver = Driver::new(&[]);
    let job = driver.collect(0, &[&shuffle(0, 4, &[])]);
    assert_eq!(driver.results[&job], Ok(None));
    let job = driver.run_map_stage(&shuffle(1, 0, &[]));
    assert_eq!(driver.results[&job].clone().unwrap().unwrap().rows_by_partition, [0, 0]);
    driver.assert_at_rest();
}

#[test]
fn a_map_stage_job_reports_sizes_and_later_jobs_skip_its_stage() {
    let mut driver = Driver::new(&[2]);
    let input = shuffle(0, 3, &[]);
    let first = driver.run_map_stage(&input);
    driver.drain();
    let sizes = MapOutputStatistics { bytes_by_partition: vec![30, 60], rows_by_partition: vec![3, 6] };
    assert_eq!(driver.results[&first], Ok(Some(sizes)));

    let again = driver.run_map_stage(&input);
    assert_eq!(driver.results[&again], driver.results[&first]);
    driver.collect(2, &[&input]);
    driver.drain();
    assert_eq!(driver.attempts(map(0)), [3]);
}

#[test]
fn scenario_10_a_shared_stage_outlives_the_first_job_and_takes_the_next_ones_priority() {
    let mut driver = Driver::new(&[1, 1]);
    let input = shuffle(0, 2, &[]);
    let first = driver.collect(1, &[&input]);
    let between = driver.collect(4, &[]);
    let last = driver.collect(1, &[&input]);
    driver.cancel(first);
    assert!(matches!(driver.failure(first), JobFailure::Cancelled { .. }) && driver.killed.is_empty());

    driver.finish(map(0));
    driver.lose("a", false);
    assert_eq!(driver.attempts(map(0)), [2], "its reader has yet to notice");
    driver.finish(StageKind::Result(between));
    let reader = driver.result_tasks(last).remove(0);
    let urgent = driver.collect(1, &[]);
    driver.fail_fetch(&reader, 0, &ExecutorId::new("a"));
    driver.wait();
    let latest = driver.collect(1, &[]);
    driver.finish(StageKind::Result(urgent));
    assert_eq!((driver.tasks(map(0)).len(), driver.result_tasks(latest).len()), (1, 0));
    driver.drain();
    assert_eq!(driver.results[&last], Ok(None));
}

#[test]
fn cancelling_kills_tasks_whose_slots_are_free_once_they_report() {
    let mut driver = Driver::new(&[2]);
    let job = driver.collect(1, &[&shuffle(0, 5, &[])]);
    let tasks = driver.tasks(map(0));
    driver.cancel(job);
    driver.cancel(job);
    assert_eq!((driver.killed.len(), driver.scheduler.task_scheduler().free_slots()), (2, 0));
    driver.fail(&tasks[0], TaskFailure::Killed { reason: "cancelled".to_owned() });
    driver.succeed(&tasks[1]);
    assert_eq!(driver.scheduler.task_scheduler().free_slots(), 2);
    driver.assert_at_rest();
}

#[test]
fn cancelling_a_stage_fails_the_jobs_that_include_it() {
    let mut driver = Driver::new(&[1]);
    let input = shuffle(0, 1, &[]);
    let jobs = [driver.collect(1, &[&input]), driver.run_map_stage(&input), driver.collect(1, &[])];
    driver.send(Event::StageCancelled { stage: StageId(99), reason: String::new() });
    driver.send(Event::StageCancelled { stage: StageId(0), reason: String::new() });
    driver.drain();
    assert_eq!(jobs.map(|job| driver.results[&job].is_ok()), [false, false, true]);
}

#[test]
fn a_group_or_a_tag_cancels_its_jobs_and_on_request_its_later_ones() {
    let labels = [JobLabel::Group("nightly".to_owned()), JobLabel::Tag("etl".to_owned())];
    for (label, future_jobs) in labels.iter().flat_map(|label| [(label, false), (label, true)]) {
        let mut driver = Driver::new(&[4]);
        let input = shuffle(0, 1, &[]);
        driver.properties.set(JobProperties::GROUP, Some("etl"));
        driver.properties.set(JobProperties::TAGS, Some("nightly,etl2"));
        let bystander = driver.collect(1, &[&input]);
        driver.properties.set(JobProperties::GROUP, Some("nightly"));
        driver.properties.set(JobProperties::TAGS, Some("other,etl"));
        let jobs = [driver.collect(1, &[]), driver.run_map_stage(&input)];
        driver.send(Event::JobsCancelled { label: label.clone(), future_jobs, reason: "enough".to_owned() });
        assert_eq!(jobs.map(|job| driver.failure(job).to_string()), ["job cancelled: enough"; 2]);
        assert_eq!(driver.killed.len(), 1, "the shared stage runs on");
        let later = driver.collect(1, &[]);
        driver.drain();
        assert_eq!((driver.results[&bystander].is_ok(), driver.results[&later].is_ok()), (true, !future_jobs));
    }
}

#[test]
fn only_the_latest_cancelled_groups_are_remembered() {
    let mut driver = Driver::with_conf(&SparkConf::new().with("spark.scheduler.numCancelledJobGroupsToTrack", 2), &[]);
    for group in ["a", "b", "b", "c"] {
        let label = JobLabel::Group(group.to_owned());
        driver.send(Event::JobsCancelled { label, future_jobs: true, reason: String::new() });
    }
    let is_refused = |group| {
        driver.properties.set(JobProperties::GROUP, Some(group));
        let job = driver.collect(0, &[]);
        driver.results[&job].is_err()
    };
    assert_eq!(["a", "b", "c"].map(is_refused), [false, true, true]);
}

#[test]
fn scenario_22_results_count_toward_the_size_limit_and_map_output_does_not() {
    // A map task writes 30 bytes, and a result task returns 1.
    let mut driver = Driver::with_conf(&SparkConf::new().with("spark.driver.maxResultSize", 3), &[2]);
    let input = shuffle(0, 50, &[]);
    let jobs = [3, 3, 9].map(|partitions| driver.collect(partitions, &[&input]));
    driver.drain();
    assert_eq!(jobs.map(|job| driver.results[&job].is_ok()), [true, true, false]);
    assert_eq!(driver.failure(jobs[2]), JobFailure::ResultTooLarge { limit: 3 });
    assert_eq!(driver.delivered[&jobs[2]].len(), 3);
}

#[test]
fn accumulators_are_merged_once_for_each_partition_however_often_it_is_computed() {
    let mut driver = Driver::new(&[1, 1]);
    let input = shuffle(0, 4, &[]);
    driver.run_map_stage(&input);
    driver.drain();
    driver.lose("a", false);
    driver.collect(3, &[&input]);
    driver.drain();
    assert_eq!(driver.attempts(map(0)), [4, 2]);
    assert_eq!(driver.log.iter().filter(|action| matches!(action, Action::MergeAccumulators { .. })).count(), 4 + 3);
}

#[test]
fn stopping_fails_later_jobs_too_with_the_first_reason_but_cancelling_all_does_not() {
    let mut driver = Driver::new(&[]);
    let cancelled = driver.collect(1, &[]);
    driver.send(Event::AllJobsCancelled { reason: "interrupted".to_owned() });
    assert_eq!(driver.failure(cancelled).to_string(), "job cancelled: interrupted");
    let active = driver.collect(1, &[]);
    driver.send(Event::Stopped { reason: "no executors".to_owned() });
    driver.send(Event::Stopped { reason: "shutting down".to_owned() });
    let later = driver.run_map_stage(&shuffle(0, 1, &[]));
    assert_eq!([active, later].map(|job| driver.failure(job).to_string()), ["no executors"; 2]);
    driver.assert_at_rest();
}

#[test]
fn an_aborted_stage_spares_a_job_that_does_not_need_it() {
    let mut driver = Driver::new(&[1, 1]);
    let early = shuffle(0, 2, &[]);
    let late = shuffle(1, 1, &[&early]);
    driver.run_map_stage(&late);
    driver.drain();
    let other = if driver.first_holder(1).as_str() == "a" { "b" } else { "a" };
    driver.lose(other, false);
    driver.add_executor("c", 1);

    let (needs_it, skips_it) = (driver.run_map_stage(&early), driver.collect(1, &[&late]));
    driver.fail(&driver.tasks(map(0))[0], exception(false));
    driver.drain();
    assert!(driver.results[&needs_it].is_err() && driver.results[&skips_it].is_ok());
}

#[test]
fn a_released_shuffle_is_forgotten_once_no_job_includes_it() {
    let mut driver = Driver::new(&[1]);
    let job = driver.collect(1, &[&shuffle(0, 1, &[])]);
    driver.finish(map(0));
    driver.send(Event::ShuffleReleased { shuffle: ShuffleId(0) });
    assert!(driver.outputs.is_available(ShuffleId(0)));
    driver.finish(StageKind::Result(job));
    assert_eq!(driver.outputs.num_shuffles(), 0);
    assert_eq!(driver.outputs.statuses(ShuffleId(0)).unwrap_err().executor, None);
}

#[test]
fn deep_and_much_shared_lineage_overflows_no_stack() {
    let mut lineage = dataset(1, Determinate, &[]);
    for id in 0..10_000 {
        lineage = dataset(1, Determinate, &[&shuffle_of(id, lineage)]);
    }
    for _ in 0..30_000 {
        lineage = narrow(&[&lineage, &lineage]);
    }
    let mut driver = Driver::new(&[1]);
    let job = driver.submit(lineage, vec![0]);
    assert_eq!(driver.tasks(map(0)).len(), 1);
    driver.cancel(job);
    driver.drain();
}

#[test]
fn a_bad_setting_is_refused_by_name() {
    let cases = [
        ("spark.stage.maxConsecutiveAttempts", "0"),
        ("spark.stage.maxAttempts", "0"),
        ("spark.task.maxFailures", "0"),
        ("spark.task.cpus", "0"),
        ("spark.scheduler.mode", "LIFO"),
        ("spark.locality.wait.node", "1.5s"),
        ("spark.speculation.quantile", "1.1"),
        ("spark.speculation.multiplier", "NaN"),
        ("spark.speculation.interval", "0"),
        ("spark.excludeOnFailure.timeout", "0"),
        ("spark.excludeOnFailure.stage.maxFailedTasksPerExecutor", "0"),
        ("spark.excludeOnFailure.task.maxTaskAttemptsPerNode", "4"),
    ];
    let features = SparkConf::new().with("spark.speculation", true).with("spark.excludeOnFailure.enabled", true);
    for (key, value) in cases {
        let conf = features.clone().with(key, value);
        let error = DagScheduler::new(&conf).err().or(TaskScheduler::new(&conf).err()).expect(key);
        assert!(error.to_string().contains(key), "{error}");
    }
}
