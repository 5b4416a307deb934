//! Which fetch failures count toward `spark.stage.maxConsecutiveAttempts`.

use firesteel_conf::SparkConf;
use firesteel_scheduler::*;

use crate::driver::*;

#[derive(Clone, Copy, Debug)]
enum News {
    Decommissioned,
    Disconnected,
    Lost {
        caused_by_app: bool,
    },
    /// The reader names the executor.
    FetchFailed,
    /// The reader found that the driver knew of no location.
    OutputMissing,
    /// Longer than a stage rests.
    TimePasses,
}
use News::*;

const DELETED: News = Lost { caused_by_app: false };
const CRASHED: News = Lost { caused_by_app: true };

/// Whether a job outlives ten executors that hold its input, when the driver hears of each one's end in this order.
fn survives(conf: &SparkConf, news: &[News]) -> bool {
    let mut driver = Driver::with_conf(conf, &[]);
    let job = driver.collect(1, &[&shuffle(0, 1, &[])]);
    for round in 0..10 {
        let (source, reader) = (format!("source {round}"), format!("reader {round}"));
        driver.add_executor(&source, 1);
        driver.add_executor(&reader, 1);
        driver.finish(map(0));
        let Some(task) = driver.result_tasks(job).pop() else { break };
        assert_eq!((driver.first_holder(0).as_str(), task.executor.as_str()), (&*source, &*reader));
        for item in news {
            match *item {
                Decommissioned => driver.decommission(&source),
                Disconnected => driver.disconnect(&source),
                Lost { caused_by_app } => driver.lose(&source, caused_by_app),
                FetchFailed | OutputMissing => {
                    driver.decommission(&reader);
                    let executor = matches!(item, FetchFailed).then(|| ExecutorId::new(&source));
                    let failure = FetchFailure { shuffle: ShuffleId(0), executor, message: "refused".to_owned() };
                    driver.fail(&task, TaskFailure::FetchFailed(failure));
                }
                TimePasses => driver.pass(1000),
            }
        }
        driver.pass(1000);
    }
    driver.add_executor("last", 1);
    driver.drain();
    match &driver.results[&job] {
        Ok(_) => true,
        Err(JobFailure::FetchesFailed { attempts: 4, .. }) => false,
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn deleted_executors_cost_no_attempts_and_crashed_ones_do_in_whatever_order_the_news_comes() {
    let conf = SparkConf::new().with("spark.task.maxFailures", 99);
    for (end, is_forgiven) in [(DELETED, true), (CRASHED, false)] {
        let orders: [&[News]; 7] = [
            &[end, FetchFailed],
            &[end, OutputMissing],
            &[FetchFailed, end],
            &[FetchFailed, TimePasses, end],
            &[FetchFailed, Disconnected, TimePasses, end],
            &[Disconnected, FetchFailed, TimePasses, end],
            &[Disconnected, OutputMissing, TimePasses, end],
        ];
        for news in orders {
            assert_eq!(survives(&conf, news), is_forgiven, "{news:?}");
        }
    }
}

#[test]
fn even_the_last_attempt_waits_for_the_reason() {
    let mut driver = Driver::with_conf(&SparkConf::new().with("spark.stage.maxConsecutiveAttempts", 1), &[1, 1]);
    let job = driver.collect(1, &[&shuffle(0, 1, &[])]);
    driver.finish(map(0));
    driver.fail_fetch(&driver.result_tasks(job)[0], 0, &ExecutorId::new("a"));
    driver.pass(50);
    driver.disconnect("a");
    driver.pass(5000);
    driver.lose("a", false);
    driver.drain();
    assert_eq!(driver.results[&job], Ok(None));
}

#[test]
fn scenario_14_fetch_failures_from_a_decommissioning_executor_are_not_charged() {
    assert!(survives(&SparkConf::new(), &[Decommissioned, FetchFailed]));
    assert!(survives(&SparkConf::new(), &[Decommissioned, CRASHED, FetchFailed]));
    let strict = SparkConf::new().with("spark.stage.ignoreDecommissionFetchFailure", false);
    assert!(!survives(&strict, &[Decommissioned, FetchFailed]));
}
