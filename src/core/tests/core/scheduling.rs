//! Pools, locality, speculation and exclusion, on real executors.

use std::sync::Arc;
use std::thread;

use firesteel_core::{
    Cache, Chunks, ExecutorId, Rdd, SparkContext, StorageLevel, TaskContext, TaskError, TaskLocation,
};
use firesteel_scheduler::Lineage;
use serde::{Deserialize, Serialize};

use crate::manual::Manual;
use crate::support::*;

const CLUSTER: &str = "local-cluster[2,1,64]";

/// Gives its executor's number.
#[derive(Serialize, Deserialize)]
struct Whereabouts;

impl Step for Whereabouts {
    fn run(&self, _: usize, task: &TaskContext) -> Computed {
        one_chunk(vec![task.executor_id().parse().unwrap()])
    }
}

/// A dataset that is persisted, or that prefers an executor for each partition.
#[derive(Serialize, Deserialize)]
struct Placed<R> {
    inner: R,
    cache: Option<Cache>,
    executors: Vec<u64>,
}

impl<R: Rdd> Rdd for Placed<R> {
    type Chunk = R::Chunk;
    type Partition = R::Partition;

    fn name(&self) -> String {
        self.inner.name()
    }

    fn partitions(&self) -> Vec<R::Partition> {
        self.inner.partitions()
    }

    fn dependencies(&self) -> Vec<firesteel_core::Dependency> {
        self.inner.dependencies()
    }

    fn lineage(&self, num_partitions: usize) -> Arc<Lineage> {
        let mut lineage = Arc::into_inner(self.inner.lineage(num_partitions)).unwrap();
        lineage.cache = self.cache.as_ref().map(Cache::id);
        lineage.locations = self.executors.iter().map(|id| vec![TaskLocation::Executor(ExecutorId::new(id))]).collect();
        Arc::new(lineage)
    }

    fn compute(&self, partition: R::Partition, task: &TaskContext) -> Result<Chunks<R::Chunk>, TaskError> {
        match &self.cache {
            Some(cache) => cache.get_or_compute(task.partition_id(), task, || self.inner.compute(partition, task)),
            None => self.inner.compute(partition, task),
        }
    }
}

fn on(executors: &[u64]) -> Placed<Tasks<Whereabouts>> {
    Placed { inner: tasks(executors.len(), Whereabouts), cache: None, executors: executors.into() }
}

#[test]
fn a_job_in_another_pool_overtakes_an_earlier_one_in_fair_mode() {
    /// The first task waits at one gate, and the others at another.
    #[derive(Serialize, Deserialize)]
    struct TwoGates(Gate, Gate);
    impl Step for TwoGates {
        fn run(&self, partition: usize, task: &TaskContext) -> Computed {
            if partition == 0 { &self.0 } else { &self.1 }.pass(task);
            one_chunk(Vec::new())
        }
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, r#"<allocations><pool name="urgent"><minShare>1</minShare></pool></allocations>"#).unwrap();
    for master in MASTERS {
        let conf = conf(master).with("spark.scheduler.allocation.file", file.path().display());
        let sc = start(&conf.with("spark.scheduler.mode", "FAIR"));
        let ((_a, first), (_b, rest)) = (gate(), gate());
        thread::scope(|scope| {
            scope.spawn(|| rows(&sc, &tasks(9, TwoGates(first.clone(), rest.clone()))));
            first.wait_for_arrivals(1);
            sc.set_local_property("spark.scheduler.pool", Some("urgent"));
            let urgent = sc.submit_map_stage(&sc.shuffle(tasks(3, Numbers(1)), Modulo(1)).unwrap());
            first.open();
            assert_eq!(urgent.wait().unwrap().rows_by_partition, [3]);
            rest.open();
        });
    }
    std::fs::write(&file, "<allocations>").unwrap();
    let conf = conf("local")
        .with("spark.scheduler.mode", "FAIR")
        .with("spark.scheduler.allocation.file", file.path().display());
    assert!(SparkContext::new(&conf).unwrap_err().to_string().contains("is not valid XML"));
}

#[test]
fn tasks_wait_for_the_executors_that_they_prefer() {
    let sc = start(&conf(CLUSTER).with("spark.locality.wait", "1h"));
    assert_eq!(rows(&sc, &on(&[2, 2, 2, 1, 2, 2])), [2, 2, 2, 1, 2, 2]);
}

#[test]
fn the_wait_for_a_busy_executor_ends_with_no_other_event() {
    let sc = start(&conf(CLUSTER).with("spark.locality.wait", "50ms"));
    let (_dir, gate) = gate();
    let blocker = Placed { inner: tasks(1, Gated(gate.clone(), Whereabouts)), cache: None, executors: vec![1] };
    thread::scope(|scope| {
        scope.spawn(|| assert_eq!(rows(&sc, &blocker), [1]));
        gate.wait_for_arrivals(1);
        assert_eq!(rows(&sc, &on(&[1])), [2]);
        gate.open();
    });
}

#[test]
fn cached_partitions_draw_their_tasks_and_spare_a_lost_shuffle() {
    let sc = start(&conf(CLUSTER).with("spark.locality.wait", "1h"));
    let victim = pids(&sc)[&1];
    let shuffle = sc.shuffle(on(&[1, 1]), Modulo(4)).unwrap();
    let cache = Some(sc.cache(StorageLevel::MEMORY_ONLY));
    assert_eq!(rows(&sc, &Placed { inner: read(&shuffle), cache: cache.clone(), executors: vec![2; 4] }), [1, 1]);
    signal("KILL", victim);
    eventually("it is replaced", || sc.status().executors().len() == 3);

    assert_eq!(rows(&sc, &Placed { inner: read(&shuffle), cache, executors: vec![3; 4] }), [1, 1]);
    sc.stop();
    assert_eq!(attempts(&sc).len(), 4, "the map stage ran only once");
    assert_eq!(sc.status().executors()[2].tasks.succeeded, 0);
}

#[test]
fn a_stuck_task_is_overtaken_by_its_copy_and_killed() {
    #[derive(Serialize, Deserialize)]
    struct Straggler(Gate);
    impl Step for Straggler {
        fn run(&self, partition: usize, task: &TaskContext) -> Computed {
            if (partition, task.attempt_number()) == (0, 0) {
                self.0.pass(task);
            }
            task.request_commit()?;
            one_chunk(vec![task.attempt_number().into()])
        }
    }
    let sc = start(&conf(CLUSTER).with("spark.speculation", true));
    let (_dir, gate) = gate();
    assert_eq!(rows(&sc, &tasks(2, Straggler(gate))), [1, 0]);
    eventually("the original is killed", || sc.status().stages().first().is_some_and(|stage| stage.tasks.killed == 1));
}

#[test]
fn tasks_leave_an_executor_that_fails_them_and_one_that_fails_all_is_replaced() {
    /// Fails on the executors up to this number.
    #[derive(Serialize, Deserialize)]
    struct Allergic(u64);
    impl Step for Allergic {
        fn run(&self, _: usize, task: &TaskContext) -> Computed {
            let executor = task.executor_id().parse().unwrap();
            if executor <= self.0 { Err(TaskError::failed("the disk is bad")) } else { one_chunk(vec![executor]) }
        }
    }
    let conf = conf(CLUSTER).with("spark.excludeOnFailure.enabled", true).with("spark.locality.wait", "20ms");
    let sc = start(&conf.with("spark.excludeOnFailure.application.maxFailedTasksPerExecutor", 1));
    assert_eq!(rows(&sc, &Placed { inner: tasks(6, Allergic(1)), cache: None, executors: vec![1; 6] }), [2; 6]);
    assert_eq!(rows(&sc, &on(&[1, 1, 1])), [2; 3], "it is excluded from the application");

    assert_eq!(rows(&sc, &tasks(1, Allergic(2))), [3]);
    sc.stop();
    let loss = sc.status().executors()[0].span.failure.clone().unwrap();
    assert!(loss.contains("it is excluded for task 0"), "{loss}");
}

#[test]
fn a_job_outlives_any_number_of_deleted_holders_of_its_input_but_only_three_crashed_ones() {
    for caused_by_app in [false, true] {
        let (sc, manual) = Manual::context(&conf(Manual::URL).with("spark.locality.wait", "1h"));
        let (_dir, gate) = gate();
        let mut executors = vec![manual.launch("1"), manual.launch("100")];
        eventually("both register", || sc.status().executors().len() == 2);
        let source = Placed { inner: tasks(1, Numbers(3)), cache: None, executors: vec![1] };
        let shuffle = sc.shuffle(source, Modulo(1)).unwrap();
        let inner = tasks(1, Turnstile(gate.clone(), Read(shuffle.handle()))).reading(&shuffle);
        let reader = Placed { inner, cache: None, executors: vec![100] };
        let outcome = thread::scope(|scope| {
            let job = scope.spawn(|| sc.collect(&reader));
            for holder in 1..=if caused_by_app { 4 } else { 6 } {
                eventually("the reader arrives", || gate.0.join("waiting").exists());
                // The newest executor gets the next task that has no place to prefer.
                executors.push(manual.launch(&(holder + 1).to_string()));
                manual.driver().executor_lost(&holder.to_string(), "its pod is gone", caused_by_app);
                eventually("the driver knows of both", || {
                    let known = sc.status().executors();
                    (known.len(), known.iter().filter(|it| it.span.failure.is_some()).count()) == (holder + 2, holder)
                });
                std::fs::remove_file(gate.0.join("waiting")).unwrap();
            }
            gate.open();
            job.join().unwrap()
        });
        match outcome {
            Ok(chunks) => assert!(!caused_by_app && chunks == [[0, 1, 2]]),
            Err(error) => assert!(caused_by_app && error.message.contains("failed 4 times in a row"), "{error}"),
        }
    }
}

/// Leaves a file, and takes a step once the test has removed that or opened the gate.
#[derive(Serialize, Deserialize)]
struct Turnstile<S>(Gate, S);

impl<S: Step> Step for Turnstile<S> {
    fn run(&self, partition: usize, task: &TaskContext) -> Computed {
        let (waiting, open) = (self.0.0.join("waiting"), self.0.0.join("open"));
        std::fs::write(&waiting, "")?;
        eventually("the test lets the task on", || !waiting.exists() || open.exists());
        self.1.run(partition, task)
    }
}

#[test]
fn a_task_that_needs_more_cores_than_an_executor_has_fails_the_job() {
    let sc = SparkContext::new(&conf("local[2]").with("spark.task.cpus", 3)).unwrap();
    let error = sc.collect(&tasks(1, Numbers(1))).unwrap_err();
    assert_eq!(error.message, "spark.task.cpus is 3, but executor driver has only 2");
}
