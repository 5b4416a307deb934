//! Where tasks run, how long they wait for it, and what the cache spares them.

use std::sync::Arc;

use firesteel_conf::SparkConf;
use firesteel_scheduler::TaskLocality::{Any, NodeLocal, ProcessLocal};
use firesteel_scheduler::*;

use crate::driver::*;

fn executor(name: char) -> TaskLocation {
    TaskLocation::Executor(ExecutorId::new(name))
}

/// A source with a partition for each letter, which prefers that executor; `-` prefers none.
fn source(executors: &str) -> Lineage {
    let mut lineage = Lineage::new("source", executors.len(), Vec::new());
    lineage.locations = executors.chars().map(|name| Vec::from_iter((name != '-').then(|| executor(name)))).collect();
    lineage
}

fn persisted(rdd: u32, num_partitions: usize, dependency: Dependency) -> Arc<Lineage> {
    let mut lineage = Lineage::new("persisted", num_partitions, vec![dependency]);
    lineage.cache = Some(RddId(rdd));
    Arc::new(lineage)
}

fn reading(shuffle: &Arc<Shuffle>) -> Dependency {
    Dependency::Shuffle(shuffle.clone(), Partitions::Same)
}

fn cache(driver: &mut Driver, rdd: u32, holders: &str) {
    for (partition, name) in holders.chars().enumerate().filter(|&(_, name)| name != '-') {
        driver.send(Event::BlockCached { rdd: RddId(rdd), partition, executor: ExecutorId::new(name) });
    }
}

fn run(driver: &mut Driver, lineage: impl Into<Arc<Lineage>>) -> JobId {
    let lineage = lineage.into();
    driver.submit(lineage.clone(), (0..lineage.num_partitions).collect())
}

/// The executors of a job's running tasks, in the order of their partitions.
fn places(driver: &Driver, job: JobId) -> String {
    let mut tasks = driver.result_tasks(job);
    tasks.sort_by_key(|task| task.partition);
    tasks.iter().map(|task| task.executor.as_str()).collect()
}

fn localities(driver: &Driver) -> Vec<TaskLocality> {
    driver.launched().iter().map(|task| task.locality).collect()
}

/// `a` and `b` on the node `one`, and `c` on `two`, with one slot each.
fn two_nodes(conf: &SparkConf) -> Driver {
    let mut driver = Driver::with_conf(conf, &[]);
    [("one", "a"), ("one", "b"), ("two", "c")]
        .into_iter()
        .for_each(|(host, name)| driver.add_executor_on(host, name, 1));
    driver
}

#[test]
fn tasks_go_where_they_prefer_and_those_with_no_preference_or_no_hope_wait_for_nothing() {
    let mut driver = Driver::new(&[1, 1, 1, 1, 1]);
    let job = run(&mut driver, source("-baaz"));
    assert_eq!(places(&driver, job), "cbad");
    assert_eq!(localities(&driver), [ProcessLocal, ProcessLocal, ProcessLocal, Any]);
}

#[test]
fn each_level_is_waited_for_in_turn() {
    let cases = [
        (SparkConf::new(), 3000, 3000),
        (SparkConf::new().with("spark.locality.wait", "1s").with("spark.locality.wait.node", "5s"), 1000, 5000),
    ];
    for (conf, process, node) in cases {
        let mut driver = two_nodes(&conf);
        let job = run(&mut driver, source("aaa"));
        for (wait, before, after) in [(process, "a", "ab"), (node, "ab", "abc")] {
            driver.pass(wait - 1);
            assert_eq!(places(&driver, job), before);
            driver.pass(1);
            assert_eq!(places(&driver, job), after);
        }
        assert_eq!(localities(&driver), [ProcessLocal, NodeLocal, Any]);
    }
    let mut driver = two_nodes(&SparkConf::new().with("spark.locality.wait", 0));
    let job = run(&mut driver, source("aaa"));
    assert_eq!(places(&driver, job), "abc");
}

#[test]
fn a_preferred_host_is_any_of_its_executors_even_one_that_comes_later() {
    let mut driver = two_nodes(&SparkConf::new());
    let mut lineage = source("----");
    lineage.locations.fill(vec![TaskLocation::Host(HostId::new("one"))]);
    let job = run(&mut driver, lineage);
    driver.add_executor_on("one", "d", 1);
    assert_eq!((places(&driver, job).as_str(), localities(&driver)), ("bad", vec![NodeLocal; 3]));
    driver.pass(3000);
    assert_eq!(places(&driver, job), "badc");
}

#[test]
fn local_launches_do_not_extend_the_wait_while_slots_stand_idle_and_a_stage_waits_only_once() {
    let mut driver = Driver::new(&[1, 1]);
    let job = run(&mut driver, source(&"a".repeat(20)));
    for _ in 0..3 {
        assert_eq!(places(&driver, job), "a");
        driver.succeed(&driver.result_tasks(job)[0]);
        driver.pass(1000);
    }
    for _ in 0..6 {
        assert_eq!(driver.result_tasks(job).len(), 2);
        driver.succeed(&driver.result_tasks(job)[0]);
    }
}

#[test]
fn the_wait_begins_when_a_slot_is_first_declined_and_a_later_job_may_use_that_slot() {
    let mut driver = Driver::new(&[1, 1]);
    let choosy = run(&mut driver, source("aba"));
    let later = driver.collect(1, &[]);
    driver.pass(60_000);
    driver.succeed(&driver.result_tasks(choosy)[1]);
    assert_eq!((places(&driver, choosy).as_str(), places(&driver, later).as_str()), ("a", "b"));
    driver.pass(3000);
    driver.succeed(&driver.result_tasks(later)[0]);
    assert_eq!(places(&driver, choosy), "ab");
}

#[test]
fn scenario_21_no_time_is_spent_waiting_for_a_decommissioned_executor() {
    for is_known_beforehand in [true, false] {
        let mut driver = two_nodes(&SparkConf::new());
        let blocker = run(&mut driver, source("a"));
        if is_known_beforehand {
            driver.decommission("a");
        }
        let job = run(&mut driver, source("aa"));
        assert_eq!(driver.result_tasks(job).is_empty(), !is_known_beforehand);
        driver.decommission("a");
        assert_eq!((places(&driver, blocker).as_str(), places(&driver, job).as_str()), ("a", "bc"));
    }
}

#[test]
fn a_task_whose_executor_has_gone_does_not_wait_with_the_others() {
    let mut driver = Driver::new(&[1, 1, 1]);
    let job = run(&mut driver, source("abab"));
    driver.decommission("b");
    assert_eq!((partitions(&driver.result_tasks(job)), places(&driver, job).as_str()), (vec![0, 1, 3], "abc"));
}

#[test]
fn the_cache_comes_before_a_datasets_own_locations_and_those_before_its_ancestors() {
    let mut driver = Driver::new(&[9, 9, 9, 9]);
    let mut middle = source("bb-");
    middle.dependencies = vec![Dependency::Narrow(Arc::new(source("ccc")), Partitions::Same)];
    middle.cache = Some(RddId(0));
    cache(&mut driver, 0, "d");
    let job = run(&mut driver, Lineage::new("last", 3, vec![Dependency::Narrow(Arc::new(middle), Partitions::Same)]));
    assert_eq!(places(&driver, job), "dbc");
}

#[test]
fn preferences_pass_through_unions_and_coalescing() {
    let mut driver = Driver::new(&[9, 9, 9, 9]);
    let branch =
        |names, child_start| Dependency::Narrow(Arc::new(source(names)), Partitions::Range { child_start, len: 2 });
    let union = Arc::new(Lineage::new("union", 4, vec![branch("d-", 0), branch("cb", 2)]));
    let groups = Partitions::Listed([vec![3], vec![1, 2], vec![0]].into());
    let job = run(&mut driver, Lineage::new("coalesced", 3, vec![Dependency::Narrow(union, groups)]));
    assert_eq!(places(&driver, job), "bcd");
}

#[test]
fn a_reader_goes_to_most_of_its_input_but_never_waits_for_it() {
    for (is_on, slots, expected) in [(true, 2, "bb"), (true, 1, "ba"), (false, 2, "ca")] {
        let conf = SparkConf::new().with("spark.shuffle.reduceLocality.enabled", is_on);
        let mut driver = Driver::with_conf(&conf, &[1, slots]);
        let input = shuffle(0, 2, &[]);
        driver.run_map_stage(&input);
        for (task, bytes) in driver.tasks(map(0)).iter().zip([19, 81]) {
            let sizes = MapSizes { bytes: vec![bytes; 2], rows: vec![1; 2] };
            driver.send(Event::TaskEnded { task: task.id, outcome: Ok(TaskOutput::Map(sizes)) });
        }
        if !is_on {
            driver.decommission("b");
            driver.add_executor("c", 1);
        }
        let job = run(&mut driver, Lineage::new("reader", 2, vec![reading(&input)]));
        assert_eq!(places(&driver, job), expected);
    }
}

#[test]
fn a_stage_skips_the_parents_of_a_dataset_only_while_all_of_it_is_cached() {
    type Change = fn(&mut Driver);
    let changes: [(Change, bool); 5] = [
        (|_| {}, true),
        (|driver| driver.lose("a", false), true),
        (|driver| driver.lose("b", false), false),
        (|driver| drop(driver.send(Event::RddUnpersisted { rdd: RddId(0) })), false),
        (
            |driver| {
                drop(driver.send(Event::BlockDropped { rdd: RddId(0), partition: 1, executor: ExecutorId::new("b") }))
            },
            false,
        ),
    ];
    for (change, skips) in changes {
        let mut driver = Driver::new(&[2, 2, 2]);
        cache(&mut driver, 0, "ab");
        cache(&mut driver, 0, "cz");
        change(&mut driver);
        let cached = Dependency::Narrow(persisted(0, 2, reading(&shuffle(0, 1, &[]))), Partitions::Same);
        run(&mut driver, Lineage::new("join", 2, vec![cached, reading(&shuffle(1, 1, &[]))]));
        driver.drain();
        assert_eq!((driver.attempts(map(0)).is_empty(), driver.attempts(map(1))), (skips, vec![1]));
    }
}

#[test]
fn a_task_that_finds_no_block_after_all_has_the_skipped_parent_run() {
    let mut driver = Driver::new(&[1]);
    cache(&mut driver, 0, "a");
    let job = run(&mut driver, persisted(0, 1, reading(&shuffle(0, 1, &[]))));
    let failure = driver.outputs.statuses(ShuffleId(0)).unwrap_err();
    driver.fail(&driver.result_tasks(job)[0], TaskFailure::FetchFailed(failure));
    driver.drain();
    assert_eq!((driver.attempts(map(0)), driver.results[&job].is_ok()), (vec![1], true));
}

#[test]
fn a_rollback_does_not_reach_past_an_empty_shuffle() {
    let mut driver = Driver::new(&[4]);
    let random = shuffle_of(0, dataset(1, Determinism::Indeterminate, &[]));
    let reader = shuffle_of(2, persisted(0, 1, reading(&shuffle(1, 0, &[&random]))));
    driver.run_map_stage(&reader);
    driver.run_map_stage(&random);
    assert_eq!((driver.running.len(), driver.killed.len()), (2, 0));
    driver.drain();
}

#[test]
fn a_rollback_drops_what_was_cached_from_the_old_rows_once_their_readers_have_stopped() {
    let mut driver = Driver::new(&[4, 4]);
    let random = shuffle_of(0, dataset(2, Determinism::Indeterminate, &[]));
    let parents = [persisted(0, 2, reading(&random)), persisted(1, 2, reading(&shuffle(1, 0, &[])))];
    let parents = parents.map(|parent| Dependency::Narrow(parent, Partitions::Same));
    let job = run(&mut driver, Lineage::new("join", 2, parents.into()));
    driver.finish(map(0));
    let readers = driver.result_tasks(job);
    driver.fail_fetch(&readers[0], 0, &ExecutorId::new("a"));
    driver.pass(10_000);
    assert!(driver.killed.contains(&readers[1].id) && driver.tasks(map(0)).is_empty());

    cache(&mut driver, 0, "-b");
    driver.succeed(&readers[1]);
    let before = driver.log.len();
    driver.drain();
    let drops = driver.log[before..].iter().filter(|action| matches!(action, Action::DropCachedBlocks { .. }));
    assert!(drops.eq([&Action::DropCachedBlocks { rdd: RddId(0) }]));
    assert!(!driver.scheduler.dag_scheduler().has_cached_blocks(&ExecutorId::new("b")));
    assert_eq!(driver.results[&job], Ok(None));
}
