//! Shuffles and broadcast values.

use std::ops::Range;
use std::sync::Arc;
use std::thread;

use firesteel_core::{Broadcast, ShuffleHandle, TaskContext};
use serde::{Deserialize, Serialize};

use crate::support::*;

#[derive(Serialize, Deserialize)]
struct ReadRange(ShuffleHandle<Rows>, Range<usize>);

impl Step for ReadRange {
    fn run(&self, _: usize, task: &TaskContext) -> Computed {
        task.read_shuffle(&self.0, self.1.clone())
    }
}

#[derive(Serialize, Deserialize)]
struct ReadBroadcast(Broadcast<Rows>);

impl Step for ReadBroadcast {
    fn run(&self, _: usize, task: &TaskContext) -> Computed {
        one_chunk(self.0.value(task)?.concat())
    }
}

#[test]
fn any_range_of_any_shuffle_is_read_in_map_order() {
    let mut rng = fastrand::Rng::with_seed(7);
    for master in MASTERS {
        let sc = start(&conf(master));
        for _ in 0..30 {
            let (maps, each, reducers) = (rng.usize(0..6), rng.u64(0..40), rng.usize(1..9));
            let shuffle = sc.shuffle(tasks(maps, Numbers(each)), Modulo(reducers)).unwrap();
            let from = rng.usize(0..=reducers);
            let range = from..rng.usize(from..=reducers);
            let mut expected: Rows = (0..maps as u64 * each).collect();
            expected.retain(|row| range.contains(&(*row as usize % reducers)));
            expected.sort_by_key(|row| (row / each, *row as usize % reducers));
            let job = tasks(1, ReadRange(shuffle.handle(), range.clone())).reading(&shuffle);
            assert_eq!(rows(&sc, &job), expected, "{master}: {maps} x {each} rows, {range:?} of {reducers}");
        }
    }
}

#[test]
fn a_map_stage_reports_its_sizes_and_runs_once() {
    for master in MASTERS {
        let sc = start(&conf(master));
        let shuffle = sc.shuffle(tasks(2, Numbers(5)), Modulo(4)).unwrap();
        let (first, second) = (sc.submit_map_stage(&shuffle), sc.submit_map_stage(&shuffle));
        let statistics = first.wait().unwrap();
        assert_eq!(statistics.rows_by_partition, [3, 3, 2, 2]);
        assert!(statistics.bytes_by_partition.iter().all(|&bytes| bytes >= 16));
        assert_eq!(second.wait().unwrap(), statistics);
        assert_eq!(rows(&sc, &read(&shuffle)), by_remainder(10, 4));
        sc.stop();
        assert_eq!(attempts(&sc).iter().map(|stage| stage.tasks.succeeded).collect::<Vec<_>>(), [2, 4]);
    }
}

#[test]
fn output_beyond_the_budget_spills_and_reads_back_the_same() {
    for (master, compress) in [("local[2]", true), ("local-cluster[2,1,1]", true), ("local-cluster[2,1,1]", false)] {
        let dir = tempfile::tempdir().unwrap();
        let conf = with_quick_heartbeats(conf(master))
            .with("spark.driver.memory", "1m")
            .with("spark.reducer.maxSizeInFlight", "1m")
            .with("spark.shuffle.compress", compress)
            .with("spark.local.dir", format!("{0}/a, {0}/b", dir.path().display()));
        let sc = start(&conf);
        // Each map task writes more than the budget, and more than one page for each reader.
        let shuffle = sc.shuffle(tasks(2, Numbers(200_000)), Modulo(2)).unwrap();
        assert_eq!(rows(&sc, &read(&shuffle)), by_remainder(400_000, 2));
        assert!(!files(dir.path()).is_empty());
        eventually("spills are reported", || metric(&sc, "blocks.bytesSpilled") > 0);
        drop(shuffle);
        eventually("the spill files are removed", || files(dir.path()).is_empty());
        sc.stop();
        assert_eq!(dir.path().join("a").read_dir().unwrap().count(), 0);
    }
}

#[test]
fn output_within_the_budget_is_never_written_or_fetched_on_one_process() {
    let sc = start(&conf("local[2]"));
    let shuffle = sc.shuffle(tasks(3, Numbers(10_000)), Modulo(2)).unwrap();
    assert_eq!(rows(&sc, &read(&shuffle)), by_remainder(30_000, 2));
    assert_eq!((metric(&sc, "blocks.bytesSpilled"), metric(&sc, "blocks.bytesFetched")), (0, 0));
}

#[test]
fn a_failed_attempt_leaves_no_output() {
    #[derive(Serialize, Deserialize)]
    struct FailMidway;
    impl Step for FailMidway {
        fn run(&self, partition: usize, task: &TaskContext) -> Computed {
            let failure = (task.attempt_number() == 0).then(|| Err(firesteel_core::TaskError::failed("midway")));
            Ok(Box::new(Numbers(10).run(partition, task)?.chain(failure)))
        }
    }
    let sc = start(&conf("local[2,2]"));
    let shuffle = sc.shuffle(tasks(3, FailMidway), Modulo(2)).unwrap();
    assert_eq!(rows(&sc, &read(&shuffle)), by_remainder(30, 2));
    assert_eq!(metric(&sc, "blocks.stored"), 3);
}

#[test]
fn data_is_kept_while_lineage_needs_it_and_freed_afterwards() {
    for master in MASTERS {
        let sc = start(&with_quick_heartbeats(conf(master)));
        let last = {
            let value = sc.broadcast(vec![vec![0, 1], vec![2]]).unwrap();
            let first = sc.shuffle(tasks(2, ReadBroadcast(value)), Modulo(2)).unwrap();
            sc.shuffle(read(&first), Modulo(3)).unwrap()
        };
        assert_eq!(rows(&sc, &read(&last)), [0, 0, 1, 1, 2, 2]);
        // Each executor process keeps the value's one piece too.
        let copies = if sc.is_local() { 1 } else { 3 };
        eventually("the value and four map outputs are stored", || metric(&sc, "blocks.stored") == copies + 4);
        drop(last);
        eventually("all is freed", || metric(&sc, "blocks.stored") + metric(&sc, "memory.storage") == 0);
    }
}

#[test]
fn a_lineage_deeper_than_the_stack_can_be_dropped() {
    let sc = start(&conf("local"));
    let value = sc.broadcast(vec![vec![1]]).unwrap();
    let first = sc.shuffle(tasks(1, ReadBroadcast(value)), Modulo(1)).unwrap();
    drop((0..20_000).fold(first, |parent, _| sc.shuffle(read(&parent), Modulo(1)).unwrap()));
    eventually("the value at its root is freed", || metric(&sc, "blocks.stored") == 0);
}

#[test]
fn an_executor_fetches_a_broadcast_value_once() {
    #[derive(Serialize, Deserialize)]
    struct Inspect(Broadcast<Rows>);
    impl Step for Inspect {
        fn run(&self, _: usize, task: &TaskContext) -> Computed {
            let value = self.0.value(task)?;
            one_chunk(vec![value.iter().flatten().sum(), Arc::as_ptr(&value).addr() as u64])
        }
    }
    for master in ["local[2]", "local-cluster[1,2,64]"] {
        // The value is larger than the driver's budget, so it is read from disk.
        let sc = start(&conf(master).with("spark.driver.memory", "1m").with("spark.broadcast.compress", false));
        let value = sc.broadcast(vec![vec![1 << 40; 100_000]; 3]).unwrap();
        assert!(metric(&sc, "blocks.bytesSpilled") > 0);
        let mut seen = sc.collect(&tasks(4, Inspect(value.clone()))).unwrap();
        seen.extend(sc.collect(&tasks(4, Inspect(value))).unwrap());
        assert!(seen.iter().all(|row| row[0] == 300_000 << 40 && row[1] == seen[0][1]), "{seen:?}");
        assert!(rows(&sc, &tasks(1, ReadBroadcast(sc.broadcast(Vec::new()).unwrap()))).is_empty());
    }
}

#[test]
fn concurrent_jobs_share_a_shuffle() {
    for master in MASTERS {
        let sc = start(&conf(master));
        let shuffle = sc.shuffle(tasks(5, Numbers(100)), Modulo(3)).unwrap();
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert_eq!(rows(&sc, &read(&shuffle)), by_remainder(500, 3)));
            }
        });
    }
}

#[test]
fn misuse_of_a_shuffle_is_an_error() {
    let (sc, other) = (start(&conf("local")), start(&conf("local")));
    let shuffle = sc.shuffle(tasks(1, Numbers(4)), Modulo(2)).unwrap();
    let beyond = sc.collect(&tasks(1, ReadRange(shuffle.handle(), 1..3)).reading(&shuffle)).unwrap_err();
    assert_eq!(beyond.message, "partition range 1..3 is out of bounds: the shuffle has 2 partitions");
    let foreign = "shuffle 0 belongs to another SparkContext";
    assert_eq!(other.collect(&read(&shuffle)).unwrap_err().message, foreign);
    assert_eq!(other.run_map_stage(&shuffle).unwrap_err().message, foreign);
    assert_eq!(other.shuffle(read(&shuffle), Modulo(2)).unwrap_err().message, foreign);
}
