//! Persisted datasets: levels, eviction, replicas and cleaning.

use std::path::PathBuf;
use std::sync::Arc;
use std::{fs, thread};

use firesteel_conf::SparkConf;
use firesteel_core::{
    Cache, Chunks, Dependency, Determinism, Partitioner, Rdd, ShuffleWriter, SparkContext, StorageLevel, TaskContext,
    TaskError,
};
use firesteel_scheduler::Lineage;
use serde::{Deserialize, Serialize};

use crate::support::*;

/// This many numbers take 1 MiB, less a little for the pieces that hold them.
const MIB_OF_ROWS: u64 = 4096 * 31;

/// Caches a step, and leaves a file each time that it has to take it.
#[derive(Serialize, Deserialize)]
pub struct Cached<S> {
    cache: Cache,
    log: PathBuf,
    step: S,
}

impl<S: Step> Step for Cached<S> {
    fn run(&self, partition: usize, task: &TaskContext) -> Computed {
        self.cache.get_or_compute(partition, task, || {
            fs::write(self.log.join(task.task_attempt_id().to_string()), "")?;
            self.step.run(partition, task)
        })
    }
}

/// Numbers that are persisted.
pub struct Dataset {
    sc: SparkContext,
    pub cache: Cache,
    log: tempfile::TempDir,
    partitions: usize,
    each: u64,
}

impl Dataset {
    pub fn new(sc: &SparkContext, level: StorageLevel, partitions: usize, each: u64) -> Self {
        Self { sc: sc.clone(), cache: sc.cache(level), log: tempfile::tempdir().unwrap(), partitions, each }
    }

    pub fn with<S: Step>(&self, step: S) -> Cached<S> {
        Cached { cache: self.cache.clone(), log: self.log.path().to_owned(), step }
    }

    fn computations(&self) -> usize {
        files(self.log.path()).len()
    }

    /// Checks all its rows, and returns how many partitions had to be computed for that.
    pub fn scan(&self) -> usize {
        let before = self.computations();
        let all = rows(&self.sc, &tasks(self.partitions, self.with(Numbers(self.each))));
        assert!(all.into_iter().eq(0..self.partitions as u64 * self.each), "{:?}", self.cache);
        self.computations() - before
    }

    /// How many executors hold each partition.
    pub fn copies(&self) -> Vec<usize> {
        (0..self.partitions).map(|partition| self.cache.locations(partition).len()).collect()
    }
}

fn one_slot(mib: usize) -> SparkConf {
    conf("local").with("spark.driver.memory", format!("{mib}m"))
}

#[test]
fn every_level_computes_a_partition_once_and_is_freed_with_its_handle() {
    let names = ["MEMORY_ONLY", "memory_only_ser", "MEMORY_AND_DISK", "MEMORY_AND_DISK_SER_2", "DISK_ONLY", "OFF_HEAP"];
    for master in MASTERS {
        let dir = tempfile::tempdir().unwrap();
        let sc = start(&with_quick_heartbeats(conf(master)).with("spark.local.dir", dir.path().display()));
        for level in names.map(|name| name.parse::<StorageLevel>().unwrap()) {
            let dataset = Dataset::new(&sc, level, 5, 5000);
            assert_eq!([dataset.scan(), dataset.scan(), dataset.scan()], [5, 0, 0], "{master}: {level}");
            assert_eq!(files(dir.path()).is_empty(), level.use_memory, "{master}: {level}");
            drop(dataset);
            let held = || ["blocks.stored", "memory.storage", "blocks.bytesOnDisk"].map(|name| metric(&sc, name));
            eventually("all is freed", || held() == [0; 3] && files(dir.path()).is_empty());
        }
        let none = Dataset::new(&sc, StorageLevel::NONE, 2, 10);
        assert_eq!([none.scan(), none.scan()], [2, 2]);
    }
    assert!("RAM".parse::<StorageLevel>().unwrap_err().to_string().starts_with(r#""RAM" is not a storage level"#));
    assert_eq!(StorageLevel::MEMORY_AND_DISK_2.to_string(), "Disk Memory Deserialized 2x Replicated");
}

#[test]
fn after_unpersist_partitions_are_computed_each_time() {
    for master in MASTERS {
        let sc = start(&with_quick_heartbeats(conf(master)));
        let dataset = Dataset::new(&sc, StorageLevel::MEMORY_ONLY, 3, 100);
        assert_eq!((dataset.scan(), dataset.copies(), dataset.cache.is_unpersisted()), (3, vec![1; 3], false));
        dataset.cache.unpersist();
        assert_eq!((dataset.scan(), dataset.scan(), dataset.copies()), (3, 3, vec![0; 3]));
        eventually("all is freed", || metric(&sc, "blocks.stored") == 0);
    }
}

#[test]
fn a_dataset_larger_than_memory_keeps_what_fits_and_does_not_evict_itself() {
    let sc = start(&one_slot(4));
    let in_memory = Dataset::new(&sc, StorageLevel::MEMORY_ONLY, 6, MIB_OF_ROWS);
    assert_eq!([in_memory.scan(), in_memory.scan(), in_memory.scan()], [6, 2, 2]);
    assert_eq!((in_memory.copies(), metric(&sc, "blocks.bytesSpilled")), (vec![1, 1, 1, 1, 0, 0], 0));
    drop(in_memory);
    let with_disk = Dataset::new(&sc, StorageLevel::MEMORY_AND_DISK, 6, MIB_OF_ROWS);
    assert_eq!([with_disk.scan(), with_disk.scan()], [6, 0]);
    assert!(metric(&sc, "blocks.bytesOnDisk") > 0 && metric(&sc, "memory.storage") <= 4 << 20);
}

#[test]
fn the_least_recently_used_dataset_is_evicted() {
    for level in [StorageLevel::MEMORY_ONLY, StorageLevel::MEMORY_AND_DISK] {
        let sc = start(&one_slot(2));
        let [first, second, third] = [(); 3].map(|()| Dataset::new(&sc, level, 1, MIB_OF_ROWS));
        assert_eq!([first.scan(), second.scan(), first.scan(), third.scan(), first.scan()], [1, 1, 0, 1, 0]);
        assert_eq!(second.copies(), [usize::from(level.use_disk)]);
        assert_eq!(metric(&sc, "blocks.bytesSpilled") > 0, level.use_disk);
        assert_eq!(second.scan(), usize::from(!level.use_disk));
    }
}

#[test]
fn tasks_evict_cached_partitions_only_down_to_the_storage_fraction() {
    let sc = start(&one_slot(4));
    let dataset = Dataset::new(&sc, StorageLevel::MEMORY_ONLY, 4, MIB_OF_ROWS);
    dataset.scan();
    let acquire = |bytes| rows(&sc, &tasks(1, crate::memory::Acquire(vec![bytes])));
    assert_eq!((acquire(3 << 20), dataset.copies()), (vec![0], vec![1; 4]));
    assert_eq!((acquire(2 << 20), dataset.copies()), (vec![1], vec![0, 0, 1, 1]));
}

#[test]
fn a_partition_that_is_evicted_while_it_is_written_or_read_gives_all_its_rows() {
    /// Takes the whole budget for a moment after its first chunk.
    #[derive(Serialize, Deserialize)]
    struct Squeeze<S>(S);
    impl<S: Step> Step for Squeeze<S> {
        fn run(&self, partition: usize, task: &TaskContext) -> Computed {
            let (chunks, task) = (self.0.run(partition, task)?.enumerate(), task.clone());
            Ok(Box::new(chunks.map(move |(index, chunk)| {
                if index == 1 {
                    assert!(task.memory().try_acquire(task.memory().limit()));
                    task.memory().release(usize::MAX);
                }
                chunk
            })))
        }
    }
    let sc = start(&one_slot(4).with("spark.memory.storageFraction", 0));
    for level in [StorageLevel::MEMORY_ONLY, StorageLevel::MEMORY_AND_DISK] {
        let [written, read] = [(); 2].map(|()| Dataset::new(&sc, level, 1, 20_000));
        assert!(rows(&sc, &tasks(1, written.with(Squeeze(Numbers(20_000))))).into_iter().eq(0..20_000));
        assert!(rows(&sc, &tasks(1, Squeeze(read.with(Numbers(20_000))))).into_iter().eq(0..20_000));
        assert_eq!([written.scan(), read.scan()], [usize::from(!level.use_disk); 2]);
    }
}

#[test]
fn a_partition_whose_computation_fails_is_not_kept() {
    #[derive(Serialize, Deserialize)]
    struct FailMidway(bool);
    impl Step for FailMidway {
        fn run(&self, partition: usize, task: &TaskContext) -> Computed {
            let panics = self.0;
            let fail = move || if panics { panic!("midway") } else { Err(TaskError::failed("midway")) };
            Ok(Box::new(Numbers(10).run(partition, task)?.chain(std::iter::once_with(fail))))
        }
    }
    let sc = start(&conf("local"));
    for panics in [false, true] {
        let dataset = Dataset::new(&sc, StorageLevel::MEMORY_AND_DISK, 1, 20);
        assert!(sc.collect(&tasks(1, dataset.with(FailMidway(panics)))).unwrap_err().message.ends_with("midway"));
        assert_eq!(dataset.scan(), 1);
    }
}

#[test]
fn tasks_that_want_a_partition_at_once_compute_it_once() {
    let (sc, (_dir, gate)) = (start(&conf("local[3]")), gate());
    let dataset = Dataset::new(&sc, StorageLevel::MEMORY_ONLY, 1, 3);
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| assert_eq!(rows(&sc, &tasks(1, dataset.with(Gated(gate.clone(), Numbers(3))))), [0, 1, 2]));
        }
        eventually("all three run", || metric(&sc, "tasks.active") == 3);
        gate.open();
    });
    assert_eq!(dataset.computations(), 1);
}

#[test]
fn a_partition_is_read_from_another_executor_or_by_the_driver() {
    /// Every task reads the first partition.
    #[derive(Serialize, Deserialize)]
    struct First<S>(S);
    impl<S: Step> Step for First<S> {
        fn run(&self, _: usize, task: &TaskContext) -> Computed {
            self.0.run(0, task)
        }
    }
    // It is larger than a page, and than the budget of any process.
    let each = 1_600_000;
    for master in ["local[2]", "local-cluster[2,1,2]"] {
        let sc = start(&conf(master).with("spark.driver.memory", "2m"));
        let dataset = Dataset::new(&sc, StorageLevel::MEMORY_AND_DISK, 1, each);
        assert!(sc.take_cached::<Rows>(&dataset.cache, 0).unwrap().is_none());
        sc.collect(&tasks(1, Sum(dataset.with(Numbers(each))))).unwrap();
        assert_eq!(rows(&sc, &tasks(2, Sum(First(dataset.with(Numbers(each)))))), [each * (each - 1) / 2; 2]);
        let taken = sc.take_cached::<Rows>(&dataset.cache, 0).unwrap().unwrap();
        assert!(taken.flat_map(Result::unwrap).eq(0..each));
        assert_eq!((dataset.computations(), dataset.copies()), (1, vec![0]));
    }
}

#[test]
fn replicas_outlive_an_executor_and_single_copies_are_computed_again() {
    let sc = start(&conf("local-cluster[3,1,64]"));
    let levels = [StorageLevel::MEMORY_ONLY, StorageLevel::MEMORY_ONLY_2, StorageLevel::DISK_ONLY_3];
    let datasets = levels.map(|level| Dataset::new(&sc, level, 3, 5000));
    for dataset in &datasets {
        assert_eq!((dataset.scan(), dataset.copies()), (3, vec![usize::from(dataset.cache.level().replication); 3]));
    }
    signal("KILL", pids(&sc)[&1]);
    eventually("the driver knows", || datasets[2].copies() == [2; 3]);
    assert_eq!(datasets.each_ref().map(Dataset::scan), [1, 0, 0]);
}

#[test]
fn a_partition_whose_file_is_damaged_is_computed_again() {
    let dir = tempfile::tempdir().unwrap();
    let sc = start(&conf("local[1,2]").with("spark.local.dir", dir.path().display()));
    let dataset = Dataset::new(&sc, StorageLevel::DISK_ONLY, 2, 100);
    dataset.scan();
    files(dir.path()).iter().for_each(|file| fs::write(file, "").unwrap());
    assert_eq!([dataset.scan(), dataset.scan()], [2, 0]);
}

#[test]
fn one_contexts_cache_does_not_read_anothers_blocks() {
    let (sc, other) = (start(&conf("local")), start(&conf("local")));
    let [ours, theirs] = [(&sc, 3), (&other, 5)].map(|(sc, each)| Dataset::new(sc, StorageLevel::MEMORY_ONLY, 1, each));
    ours.scan();
    assert_eq!(rows(&sc, &tasks(1, theirs.with(Numbers(5)))).len(), 5);
}

#[test]
fn random_jobs_on_a_small_budget_give_their_rows_and_leave_nothing() {
    let levels = [StorageLevel::MEMORY_ONLY, StorageLevel::MEMORY_ONLY_SER_2, StorageLevel::MEMORY_AND_DISK_2];
    for master in ["local[4]", "local-cluster[2,2,1]"] {
        let conf = with_quick_heartbeats(conf(master)).with("spark.driver.memory", "1m");
        let sc = start(&conf.with("spark.task.maxFailures", 1).with("spark.rdd.compress", true));
        let datasets = levels.map(|level| Dataset::new(&sc, level, 5, 40_000));
        // Together they are far beyond the budget, so the last evicts the first and then spills.
        assert_eq!(datasets.each_ref().map(Dataset::scan), [5; 3]);
        eventually("that is reported", || {
            metric(&sc, "blocks.discarded") > 0 && metric(&sc, "blocks.bytesSpilled") > 0
        });
        let work = |mut rng: fastrand::Rng| {
            for _ in 0..5 {
                let dataset = &datasets[rng.usize(..3)];
                if rng.bool() {
                    dataset.scan();
                    continue;
                }
                let shuffle = sc.shuffle(tasks(5, dataset.with(Numbers(40_000))), Modulo(3)).unwrap();
                assert!(rows(&sc, &read(&shuffle)) == by_remainder(200_000, 3));
            }
        };
        thread::scope(|scope| (0..3).for_each(|seed| drop(scope.spawn(move || work(fastrand::Rng::with_seed(seed))))));
        drop(datasets);
        let held = ["blocks.stored", "blocks.bytesOnDisk", "memory.storage", "memory.cached"];
        eventually("all is freed", || held.map(|name| metric(&sc, name)) == [0; 4]);
    }
}

#[test]
fn partitions_cached_from_input_that_is_rolled_back_are_dropped() {
    /// Sends a row elsewhere in each attempt.
    #[derive(Serialize, Deserialize)]
    struct AtRandom;
    impl Partitioner<Rows> for AtRandom {
        fn num_partitions(&self) -> usize {
            4
        }
        fn write(
            &self,
            input: Chunks<Rows>,
            out: &mut ShuffleWriter<Rows>,
            task: &TaskContext,
        ) -> Result<(), TaskError> {
            let mut rng = fastrand::Rng::with_seed(task.task_attempt_id());
            input.flat_map(Result::unwrap).try_for_each(|row| out.push(rng.usize(..4), vec![row]))
        }
    }
    /// Tells the scheduler of a dataset's cache, or else that it is indeterminate.
    #[derive(Serialize, Deserialize)]
    struct Marked<R>(R, Option<Cache>);
    impl<R: Rdd<Chunk = Rows, Partition = usize>> Rdd for Marked<R> {
        type Chunk = Rows;
        type Partition = usize;
        fn name(&self) -> String {
            self.0.name()
        }
        fn partitions(&self) -> Vec<usize> {
            self.0.partitions()
        }
        fn dependencies(&self) -> Vec<Dependency> {
            self.0.dependencies()
        }
        fn lineage(&self, num_partitions: usize) -> Arc<Lineage> {
            let mut lineage = Arc::into_inner(self.0.lineage(num_partitions)).unwrap();
            match &self.1 {
                Some(cache) => lineage.cache = Some(cache.id()),
                None => lineage.determinism = Determinism::Indeterminate,
            }
            Arc::new(lineage)
        }
        fn compute(&self, partition: usize, task: &TaskContext) -> Computed {
            self.0.compute(partition, task)
        }
    }
    let sc = start(&conf("local-cluster[2,1,64]"));
    let spread = sc.shuffle(Marked(tasks(2, Numbers(100)), None), AtRandom).unwrap();
    let dataset = Dataset::new(&sc, StorageLevel::MEMORY_ONLY, 4, 0);
    let sorted = || {
        let cached =
            Marked(tasks(4, dataset.with(Read(spread.handle()))).reading(&spread), Some(dataset.cache.clone()));
        let mut all = rows(&sc, &read(&sc.shuffle(cached, Modulo(1)).unwrap()));
        all.sort();
        all
    };
    assert!(sorted().into_iter().eq(0..200));
    signal("KILL", pids(&sc)[&1]);
    eventually("the driver knows", || dataset.copies().contains(&0));
    assert!(dataset.copies().contains(&1));
    assert!(sorted().into_iter().eq(0..200));
}
