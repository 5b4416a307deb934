//! Fair sharing, and `fairscheduler.xml`.

use firesteel_conf::SparkConf;
use firesteel_scheduler::*;
use tempfile::NamedTempFile;

use crate::driver::*;

const POOLS: &str = r#"<?xml version="1.0"?>
<!-- Whatever is left out has its default. -->
<allocations>
  <pool name="heavy"><weight> 3 </weight><minShare/></pool>
  <pool name="urgent"><minShare>7</minShare></pool>
  <pool name="team"><schedulingMode>fair</schedulingMode></pool>
</allocations>"#;

fn fair() -> SparkConf {
    SparkConf::new().with("spark.scheduler.mode", "FAIR")
}

fn with_file(content: impl AsRef<[u8]>) -> (SparkConf, NamedTempFile) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    (fair().with("spark.scheduler.allocation.file", format!("file://{}", file.path().display())), file)
}

fn submit_to(driver: &mut Driver, pool: &str, num_tasks: usize) -> JobId {
    driver.properties.set(JobProperties::POOL, Some(pool).filter(|pool| !pool.is_empty()));
    driver.collect(num_tasks, &[])
}

/// How jobs in these pools share some slots, at first and after each slot has been handed on.
fn shares<const N: usize>(conf: &SparkConf, slots: usize, pools: [&str; N]) -> [usize; N] {
    let mut driver = Driver::with_conf(conf, &[]);
    let jobs = pools.map(|pool| submit_to(&mut driver, pool, 100));
    driver.add_executor("a", slots);
    let first = jobs.map(|job| driver.result_tasks(job).len());
    driver.running.clone().values().for_each(|task| drop(driver.succeed(task)));
    assert_eq!(jobs.map(|job| driver.result_tasks(job).len()), first);
    driver.drain();
    first
}

#[test]
fn fifo_mode_ignores_pools() {
    assert_eq!(shares(&SparkConf::new(), 8, ["b", "a"]), [8, 0]);
}

#[test]
fn with_no_file_jobs_share_the_default_pool_and_other_pools_are_fifo_inside() {
    assert_eq!(shares(&fair(), 9, ["", "", "default"]), [3, 3, 3]);
    assert_eq!(shares(&fair(), 9, ["y", "y", "x"]), [4, 0, 5], "a tie goes by name");
}

#[test]
fn the_file_gives_minimum_shares_first_and_then_weights() {
    let (conf, _file) = with_file(format!("\u{feff}{POOLS}"));
    assert_eq!(shares(&conf, 8, ["", "heavy"]), [2, 6]);
    assert_eq!(shares(&conf, 6, ["heavy", "urgent"]), [0, 6]);
    assert_eq!(shares(&conf, 15, ["", "heavy", "urgent"]), [2, 6, 7]);
    assert_eq!(shares(&conf, 8, ["", "", "team", "team"]), [4, 0, 2, 2]);
}

#[test]
fn a_newcomer_gets_the_slots_that_come_free_and_nothing_is_killed_for_it() {
    let mut driver = Driver::with_conf(&fair(), &[4]);
    let (long, short) = (submit_to(&mut driver, "long", 100), submit_to(&mut driver, "short", 100));
    for expected in [0, 1, 2, 2] {
        assert_eq!((driver.result_tasks(short).len(), driver.killed.len()), (expected, 0));
        driver.succeed(&driver.result_tasks(long)[0]);
    }
}

#[test]
fn scenario_10_a_shared_stages_new_attempt_runs_in_the_remaining_jobs_pool() {
    let (conf, _file) = with_file(POOLS);
    let mut driver = Driver::with_conf(&conf, &[1]);
    let input = shuffle(1, 2, &[&shuffle(0, 0, &[])]);
    let first = driver.collect(1, &[&input]);
    submit_to(&mut driver, "busy", 100);
    driver.properties.set(JobProperties::POOL, Some("urgent"));
    let second = driver.collect(1, &[&input]);
    driver.cancel(first);
    driver.fail_fetch(&driver.tasks(map(1))[0], 0, &ExecutorId::new("gone"));
    driver.wait();
    driver.add_executor("b", 2);
    assert_eq!(driver.tasks(map(1)).len(), 2);
    driver.drain();
    assert_eq!(driver.results[&second], Ok(None));
}

#[test]
fn a_bad_file_is_refused_with_its_name_and_the_cause() {
    let pool = |body: &str| format!("<allocations>\n<pool name='p'>{body}</pool></allocations>").into_bytes();
    let cases = [
        (pool("<weight>0</weight>"), "pool \"p\" on line 2: invalid weight \"0\""),
        (pool("<minShare>-1</minShare>"), "invalid minShare \"-1\""),
        (pool("<schedulingMode>NONE</schedulingMode>"), "must be FIFO or FAIR"),
        (pool("<wieght>2</wieght>"), "<wieght> is none of"),
        (pool("</pool><pool name='p'>"), "pool \"p\" is defined again on line 2"),
        (pool("</pool><pool>"), "the pool on line 2 has no name"),
        (pool("<weight>"), "is not valid XML"),
        (Vec::new(), "is not valid XML"),
        (b"<!DOCTYPE a [<!ENTITY b 'c'>]><a>&b;</a>".to_vec(), "is not valid XML"),
        (b"<a>\xff</a>".to_vec(), "cannot be read"),
        (b"<a>".repeat(300_000), "has more than 16000 XML nodes"),
        (vec![b' '; (1 << 20) + 1], "is larger than 1 MiB"),
    ];
    for (content, cause) in cases {
        let (conf, file) = with_file(content);
        let error = TaskScheduler::new(&conf).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains(file.path().to_str().unwrap()), "{error}");
    }
    for (location, cause) in [("/no/such/file.xml", "cannot be read"), ("hdfs:///pools.xml", "the driver's own")] {
        let error = TaskScheduler::new(&fair().with("spark.scheduler.allocation.file", location)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
