use std::thread;

use firesteel_core::{SparkContext, TaskContext};
use serde::{Deserialize, Serialize};

use crate::support::*;

const MIB: usize = 1 << 20;

/// Asks for each amount in turn, and returns 1 for each that is granted. It releases none.
#[derive(Serialize, Deserialize)]
pub struct Acquire(pub Vec<usize>);

impl Step for Acquire {
    fn run(&self, _: usize, task: &TaskContext) -> Computed {
        one_chunk(self.0.iter().map(|&bytes| task.memory().try_acquire(bytes).into()).collect())
    }
}

fn with_4_mib() -> SparkContext {
    start(&conf("local[2]").with("spark.driver.memory", "4m"))
}

#[test]
fn a_task_gets_the_budget_and_no_more_and_gives_it_back_at_its_end() {
    for sc in [with_4_mib(), start(&conf("local-cluster[1,2,4]"))] {
        for _ in 0..2 {
            let wanted = vec![usize::MAX, 3 * MIB, 2 * MIB, MIB, 1, 0];
            assert_eq!(rows(&sc, &tasks(1, Acquire(wanted))), [0, 1, 0, 1, 0, 1]);
        }
    }
}

#[test]
fn stored_blocks_make_way_for_a_task_only_if_that_helps() {
    let sc = with_4_mib();
    let shuffle = sc.shuffle(tasks(2, Numbers(100_000)), Modulo(2)).unwrap();
    sc.run_map_stage(&shuffle).unwrap();
    assert_eq!(rows(&sc, &tasks(1, Acquire(vec![5 * MIB]))), [0]);
    assert_eq!(metric(&sc, "blocks.bytesSpilled"), 0);
    assert_eq!(rows(&sc, &tasks(1, Acquire(vec![4 * MIB]))), [1]);
    assert_eq!(metric(&sc, "memory.storage"), 0);
    assert_eq!(rows(&sc, &read(&shuffle)), by_remainder(200_000, 2));
}

#[test]
fn a_task_waits_for_its_share_and_is_refused_more() {
    #[derive(Serialize, Deserialize)]
    struct Hog(Gate);
    impl Step for Hog {
        fn run(&self, _: usize, task: &TaskContext) -> Computed {
            task.memory().acquire(task.memory().limit());
            self.0.pass(task);
            task.memory().release(usize::MAX);
            one_chunk(vec![task.memory().used() as u64])
        }
    }
    let (sc, (_dir, gate)) = (with_4_mib(), gate());
    thread::scope(|scope| {
        scope.spawn(|| assert_eq!(rows(&sc, &tasks(1, Hog(gate.clone()))), [0]));
        gate.wait_for_arrivals(1);
        assert_eq!(rows(&sc, &tasks(1, Acquire(vec![2 * MIB + 1]))), [0]);
        // A task that is killed stops waiting, and so frees the only other slot.
        let has_started = |stage: usize| sc.status().stages().get(stage).is_some_and(|it| it.tasks.active == 1);
        let shuffle = sc.shuffle(tasks(1, Acquire(vec![MIB])), Modulo(1)).unwrap();
        let cancelled = sc.submit_map_stage(&shuffle);
        eventually("the third job's task starts", || has_started(2));
        drop(cancelled);
        scope.spawn(|| assert_eq!(rows(&sc, &tasks(1, Acquire(vec![2 * MIB]))), [1]));
        eventually("the fourth job's task starts", || has_started(3));
        gate.open();
    });
    assert_eq!(metric(&sc, "memory.execution"), 0);
}

#[test]
fn tasks_that_compete_for_memory_all_finish_and_leave_none_taken() {
    #[derive(Serialize, Deserialize)]
    struct Churn;
    impl Step for Churn {
        fn run(&self, partition: usize, task: &TaskContext) -> Computed {
            let (mut rng, task) = (fastrand::Rng::with_seed(partition as u64), task.clone());
            Ok(Box::new(Numbers(20_000).run(partition, &task)?.inspect(move |_| {
                if !task.memory().try_acquire(rng.usize(..MIB / 2)) {
                    task.memory().release(rng.usize(..MIB));
                }
            })))
        }
    }
    let sc = start(&conf("local[6]").with("spark.driver.memory", "1m"));
    let shuffle = sc.shuffle(tasks(24, Churn), Modulo(3)).unwrap();
    assert_eq!(rows(&sc, &read(&shuffle)), by_remainder(480_000, 3));
    assert_eq!(metric(&sc, "memory.execution"), 0);
}

#[test]
fn only_a_driver_that_runs_tasks_sizes_its_budget_by_the_machine() {
    let budget = |master| {
        let mut conf = conf(master);
        conf.remove("spark.memory.fraction");
        SparkContext::new(&conf).unwrap().metrics().snapshot()["memory.budget"]
    };
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let available = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    assert!((available / 2..available).contains(&budget("local")));
    assert_eq!(budget("local-cluster[1,1,64]"), (1 << 30) * 6 / 10);
}

#[test]
fn a_borrower_cannot_take_back_what_a_waiting_task_needs() {
    /// Takes all, and then gives a little back and takes it again until it is refused.
    #[derive(Serialize, Deserialize)]
    struct Borrower(Gate);
    impl Step for Borrower {
        fn run(&self, _: usize, task: &TaskContext) -> Computed {
            assert!(task.memory().try_acquire(4 * MIB));
            self.0.pass(task);
            eventually("it is refused", || {
                task.memory().release(1);
                !task.memory().try_acquire(1)
            });
            one_chunk(vec![task.memory().share() as u64])
        }
    }
    let (sc, (_dir, gate)) = (with_4_mib(), gate());
    thread::scope(|scope| {
        scope.spawn(|| assert_eq!(rows(&sc, &tasks(1, Borrower(gate.clone()))), [2 << 20]));
        gate.wait_for_arrivals(1);
        gate.open();
        assert_eq!(rows(&sc, &tasks(1, Acquire(vec![2 * MIB]))), [1]);
    });
}

#[test]
fn memory_that_nobody_counts_evicts_blocks_near_the_processs_limit() {
    #[derive(Serialize, Deserialize)]
    struct Leak;
    impl Step for Leak {
        fn run(&self, _: usize, _: &TaskContext) -> Computed {
            one_chunk(vec![std::hint::black_box(vec![1u8; 128 * MIB].leak()).len() as u64])
        }
    }
    let sc = start(&with_quick_heartbeats(conf("local-cluster[1,1,64]")).with("spark.firesteel.memory.limit", "128m"));
    let shuffle = sc.shuffle(tasks(2, Numbers(10_000)), Modulo(2)).unwrap();
    sc.run_map_stage(&shuffle).unwrap();
    eventually("the output is in memory", || metric(&sc, "memory.storage") > 0);
    assert_eq!(metric(&sc, "blocks.bytesSpilled"), 0);
    rows(&sc, &tasks(1, Leak));
    eventually("it is on disk", || metric(&sc, "memory.storage") == 0 && metric(&sc, "blocks.bytesSpilled") > 0);
    assert_eq!(rows(&sc, &read(&shuffle)), by_remainder(20_000, 2));
}
