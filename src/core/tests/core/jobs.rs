use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use firesteel_core::{JobError, SparkContext, TaskContext, TaskError};
use serde::{Deserialize, Serialize};

use crate::support::*;

/// Fails so many attempts at each partition, and then returns the number of the attempt.
#[derive(Serialize, Deserialize)]
struct FailFirst(u32);

impl Step for FailFirst {
    fn run(&self, _: usize, task: &TaskContext) -> Computed {
        match task.attempt_number() {
            attempt if attempt < self.0 => Err(TaskError::failed(format!("attempt {attempt} broke"))),
            attempt => one_chunk(vec![attempt.into()]),
        }
    }
}

#[test]
fn a_job_computes_just_the_partitions_asked_for() {
    for master in MASTERS {
        let sc = SparkContext::new(&conf(master)).unwrap();
        let (caller, mut results) = (thread::current().id(), Vec::new());
        let note = |partition, chunks: Vec<Rows>| {
            assert_eq!(thread::current().id(), caller);
            results.push((partition, chunks.concat()));
            Ok::<_, JobError>(())
        };
        sc.run_job(&tasks(9, Numbers(2)), [7, 2], note).unwrap();
        results.sort();
        assert_eq!(results, [(2, vec![4, 5]), (7, vec![14, 15])]);
        assert!(rows(&sc, &tasks(0, Numbers(2))).is_empty());
        let error = sc.run_job(&tasks(2, Numbers(2)), [2], |_, _| Ok::<_, JobError>(())).unwrap_err();
        assert!(error.message.contains("out of range"), "{error}");
    }
}

#[test]
fn a_task_gets_as_many_attempts_as_the_master_allows() {
    for (master, attempts) in [("local[2]", 1), ("local[2,3]", 3), ("local-cluster[2,1,64]", 4)] {
        let sc = SparkContext::new(&conf(master)).unwrap();
        assert_eq!(rows(&sc, &tasks(3, FailFirst(attempts - 1))), [u64::from(attempts - 1); 3]);
        let error = sc.collect(&tasks(3, FailFirst(attempts))).unwrap_err().message;
        assert!(error.contains(&format!("failed {attempts} time")), "{error}");
        assert!(error.ends_with(&format!("attempt {} broke", attempts - 1)), "{error}");
    }
}

#[test]
fn a_users_error_is_not_retried_and_keeps_its_class() {
    #[derive(Serialize, Deserialize)]
    struct Divide;
    impl Step for Divide {
        fn run(&self, _: usize, task: &TaskContext) -> Computed {
            Err(TaskError::user("DIVIDE_BY_ZERO", format!("in attempt {}", task.attempt_number())))
        }
    }
    for master in MASTERS {
        let error = SparkContext::new(&conf(master)).unwrap().collect(&tasks(2, Divide)).unwrap_err();
        assert_eq!(error, JobError { class: Some("DIVIDE_BY_ZERO".to_owned()), message: "in attempt 0".to_owned() });
    }
}

#[test]
fn a_panic_fails_its_task_and_spares_the_slot() {
    #[derive(Serialize, Deserialize)]
    struct Panic;
    impl Step for Panic {
        fn run(&self, partition: usize, _: &TaskContext) -> Computed {
            // This panics without the report on standard error.
            std::panic::resume_unwind(Box::new(format!("no row {partition}")))
        }
    }
    for master in MASTERS {
        let sc = SparkContext::new(&conf(master)).unwrap();
        let error = sc.collect(&tasks(1, Panic)).unwrap_err();
        assert!(error.message.ends_with("the task panicked: no row 0"), "{error}");
        assert_eq!(rows(&sc, &tasks(2, Numbers(1))), [0, 1]);
    }
}

#[test]
fn an_error_in_the_callback_kills_the_other_tasks() {
    #[derive(Serialize, Deserialize)]
    struct EndlessAfterFirst;
    impl Step for EndlessAfterFirst {
        fn run(&self, partition: usize, _: &TaskContext) -> Computed {
            let empty = std::iter::repeat_with(|| {
                thread::sleep(std::time::Duration::from_millis(1));
                Ok(Vec::new())
            });
            Ok(Box::new(empty.take(if partition == 0 { 0 } else { usize::MAX })))
        }
    }
    for master in MASTERS {
        let sc = start(&conf(master));
        let enough = JobError { class: None, message: "enough".to_owned() };
        assert_eq!(sc.run_job(&tasks(9, EndlessAfterFirst), 0..9, |_, _| Err(enough.clone())), Err(enough));
        // Both slots were taken by endless tasks.
        assert_eq!(rows(&sc, &tasks(2, Numbers(1))), [0, 1]);
    }
}

#[test]
fn cancelling_and_stopping_fail_a_running_job() {
    for master in MASTERS {
        let sc = SparkContext::new(&conf(master)).unwrap();
        let interrupted_by = |interrupt: &dyn Fn()| {
            let (_dir, gate) = gate();
            thread::scope(|scope| {
                let job = scope.spawn(|| sc.collect(&tasks(1, Gated(gate.clone(), Numbers(1)))));
                gate.wait_for_arrivals(1);
                interrupt();
                job.join().unwrap().unwrap_err().message
            })
        };
        assert_eq!(interrupted_by(&|| sc.cancel_all_jobs("not now")), "job cancelled: not now");
        assert_eq!(interrupted_by(&|| sc.stop()), "the SparkContext has been stopped");
        assert_eq!(sc.collect(&tasks(1, Numbers(1))).unwrap_err().message, "the SparkContext has been stopped");
    }
}

#[test]
fn results_get_through_up_to_the_limit_for_a_job() {
    for master in MASTERS {
        let sc = SparkContext::new(&conf(master).with("spark.driver.maxResultSize", "2m")).unwrap();
        assert_eq!(rows(&sc, &tasks(2, Numbers(100_000))), Vec::from_iter(0..200_000));
        for (count, each) in [(1, u64::MAX), (1000, 50_000)] {
            let error = sc.collect(&tasks(count, Numbers(each))).unwrap_err();
            assert_eq!(error.message, "the result is larger than spark.driver.maxResultSize (2097152 bytes)");
        }
    }
}

#[test]
fn results_do_not_pile_up_behind_a_slow_caller() {
    let sc = start(&conf("local").with("spark.driver.maxResultSize", "100k"));
    let stall = |_, _| {
        eventually("the job is cancelled", || sc.status().jobs().iter().any(|job| job.span.failure.is_some()));
        Ok::<_, JobError>(())
    };
    let error = sc.run_job(&tasks(100, Numbers(4096)), 0..100, stall).unwrap_err();
    assert!(error.message.contains("spark.driver.maxResultSize"), "{error}");
}

#[test]
fn an_executor_decodes_a_stage_once() {
    #[derive(Default, Serialize, Deserialize)]
    struct Count(#[serde(skip)] AtomicU64);
    impl Step for Count {
        fn run(&self, _: usize, _: &TaskContext) -> Computed {
            one_chunk(vec![self.0.fetch_add(1, Ordering::Relaxed)])
        }
    }
    for master in ["local[2]", "local-cluster[1,2,64]"] {
        let mut counts = rows(&start(&conf(master)), &tasks(20, Count::default()));
        counts.sort();
        assert_eq!(counts, Vec::from_iter(0..20));
    }
}

#[test]
fn a_stage_that_cannot_be_serialized_is_refused() {
    #[derive(Serialize, Deserialize)]
    enum Unsendable {
        #[serde(skip)]
        Handle,
    }
    impl Step for Unsendable {
        fn run(&self, _: usize, _: &TaskContext) -> Computed {
            one_chunk(Vec::new())
        }
    }
    let error = start(&conf("local")).collect(&tasks(1, Unsendable::Handle)).unwrap_err();
    assert!(error.message.contains("cannot be serialized"), "{error}");
}

#[test]
fn the_right_to_commit_passes_on_when_its_holder_fails() {
    #[derive(Serialize, Deserialize)]
    struct Commit;
    impl Step for Commit {
        fn run(&self, partition: usize, task: &TaskContext) -> Computed {
            task.request_commit()?;
            FailFirst(1).run(partition, task)
        }
    }
    for master in MASTERS {
        assert_eq!(rows(&start(&conf(master)), &tasks(3, Commit)), [1, 1, 1]);
    }
}

#[test]
fn jobs_and_tasks_work_inside_an_async_runtime() {
    fn in_runtime<T>(work: impl FnOnce() -> T) -> T {
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async { work() })
    }
    #[derive(Serialize, Deserialize)]
    struct InRuntime(Read);
    impl Step for InRuntime {
        fn run(&self, partition: usize, task: &TaskContext) -> Computed {
            in_runtime(|| one_chunk(self.0.run(partition, task)?.collect::<Result<Vec<_>, _>>()?.concat()))
        }
    }
    for master in MASTERS {
        in_runtime(|| {
            let sc = start(&conf(master));
            let shuffle = sc.shuffle(tasks(4, Numbers(5)), Modulo(2)).unwrap();
            let job = tasks(2, InRuntime(Read(shuffle.handle()))).reading(&shuffle);
            assert_eq!(rows(&sc, &job), by_remainder(20, 2));
        });
    }
}
