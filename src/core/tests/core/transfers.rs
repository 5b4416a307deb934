//! Blocks between processes: compression, broadcast among peers, silent peers, and migration.

use std::thread;

use firesteel_conf::SparkConf;
use firesteel_core::{Broadcast, SparkContext, StorageLevel, TaskContext};
use serde::{Deserialize, Serialize};

use crate::cache::Dataset;
use crate::manual::Manual;
use crate::support::*;

#[derive(Serialize, Deserialize)]
struct ReadValue(Broadcast<Rows>);

impl Step for ReadValue {
    fn run(&self, _: usize, task: &TaskContext) -> Computed {
        Ok(Box::new(Vec::clone(&*self.0.value(task)?).into_iter().map(Ok)))
    }
}

/// Only the driver's word, or a peer's own silence, ends a wait in these applications.
fn patient() -> SparkConf {
    conf(Manual::URL).with("spark.network.timeout", "1d").with("spark.shuffle.io.connectionTimeout", "1d")
}

fn served_by_driver(sc: &SparkContext) -> u64 {
    sc.metrics().snapshot()["blocks.bytesServed"]
}

fn failed_tasks(sc: &SparkContext) -> u64 {
    sc.stop();
    sc.status().stages().iter().map(|stage| stage.tasks.failed).sum()
}

#[test]
fn each_codec_shrinks_the_blocks_whose_switch_is_on() {
    #[derive(Serialize, Deserialize)]
    struct Same;
    impl Step for Same {
        fn run(&self, _: usize, _: &TaskContext) -> Computed {
            one_chunk(vec![u64::MAX; 200_000])
        }
    }
    for (codec, is_on) in
        [("lz4", true), ("ZSTD", true), ("org.apache.spark.io.SnappyCompressionCodec", true), ("lz4", false)]
    {
        let switches = ["spark.shuffle.compress", "spark.rdd.compress", "spark.broadcast.compress"];
        let conf = switches
            .into_iter()
            .fold(with_quick_heartbeats(conf("local-cluster[1,1,1]")), |conf, key| conf.with(key, is_on));
        let sc = start(&conf.with("spark.io.compression.codec", codec));
        let expected = vec![u64::MAX; 200_000];
        let check = |what, bytes: u64| assert_eq!(bytes < 200_000, is_on, "{codec}, {what}: {bytes}");

        let shuffle = sc.shuffle(tasks(1, Same), Modulo(1)).unwrap();
        assert!(rows(&sc, &read(&shuffle)) == expected);
        eventually("the spill is reported", || metric(&sc, "blocks.bytesOnDisk") > 0);
        check("shuffle", metric(&sc, "blocks.bytesOnDisk"));
        drop(shuffle);
        eventually("it is freed", || metric(&sc, "blocks.bytesOnDisk") == 0);

        let cached = Dataset::new(&sc, StorageLevel::DISK_ONLY, 1, 0);
        assert!((0..2).all(|_| rows(&sc, &tasks(1, cached.with(Same))) == expected));
        eventually("the block is reported", || metric(&sc, "blocks.bytesOnDisk") > 0);
        check("cache", metric(&sc, "blocks.bytesOnDisk"));

        assert!(rows(&sc, &tasks(1, ReadValue(sc.broadcast(vec![expected.clone()]).unwrap()))) == expected);
        check("broadcast", served_by_driver(&sc));
    }
    let error = SparkContext::new(&conf("local").with("spark.io.compression.codec", "lzf")).unwrap_err().to_string();
    assert!(error.contains("spark.io.compression.codec") && error.contains("must be lz4, zstd or snappy"), "{error}");
}

#[test]
fn chunks_of_any_size_survive_being_cut_into_pieces() {
    let sc = start(&conf("local-cluster[2,1,1]").with("spark.broadcast.blockSize", "1k"));
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..20 {
        let chunk = |rng: &mut fastrand::Rng| (0..rng.usize(..3) * rng.usize(..400)).map(|_| rng.u64(..)).collect();
        let chunks: Vec<Rows> = (0..rng.usize(..6)).map(|_| chunk(&mut rng)).collect();
        let read = sc.collect(&tasks(2, ReadValue(sc.broadcast(chunks.clone()).unwrap()))).unwrap();
        assert_eq!(read, [chunks.clone(), chunks].concat());
    }
}

#[test]
fn the_driver_serves_a_broadcast_once_however_many_executors_read_it() {
    let conf = with_quick_heartbeats(conf("local-cluster[6,1,64]")).with("spark.broadcast.blockSize", "64k");
    let sc = start(&conf.with("spark.broadcast.compress", false));
    // Each of these takes six bytes, after three for their number and one that tells the compression.
    let (value, size) = (sc.broadcast(vec![vec![1 << 40; 200_000]]).unwrap(), 1_200_004);
    assert_eq!(rows(&sc, &tasks(6, Sum(ReadValue(value.clone())))), [200_000 << 40; 6]);
    assert_eq!(served_by_driver(&sc), size);
    eventually("executors report what they passed on", || metric(&sc, "blocks.bytesServed") == 6 * size);
    assert!(sc.status().executors().iter().all(|executor| executor.metrics["blocks.bytesServed"] <= 2 * size));
}

#[test]
fn a_broadcast_value_that_no_task_uses_makes_way_and_is_not_fetched_again() {
    let sc = start(&conf("local-cluster[1,1,4]"));
    let value = sc.broadcast(vec![(0..200_000).collect::<Rows>()]).unwrap();
    let sum = || rows(&sc, &tasks(1, Sum(ReadValue(value.clone()))));
    let (expected, served) = (sum(), served_by_driver(&sc));
    assert_eq!(rows(&sc, &tasks(1, crate::memory::Acquire(vec![4 << 20]))), [1]);
    assert_eq!((sum(), served_by_driver(&sc)), (expected, served));
}

#[test]
fn a_peer_that_is_silent_but_not_reported_is_given_up() {
    let (sc, manual) = Manual::context(&patient().with("spark.shuffle.io.connectionTimeout", "1s"));
    let first = manual.launch("1");
    let value = sc.broadcast(vec![vec![7]]).unwrap();
    let shuffle = sc.shuffle(tasks(1, ReadValue(value.clone())), Modulo(1)).unwrap();
    sc.run_map_stage(&shuffle).unwrap();
    let once = served_by_driver(&sc);
    // The first executor is kept busy, so that no task goes to it.
    let (_dir, gate) = gate();
    let _busy = sc.submit_map_stage(&sc.shuffle(tasks(1, Gated(gate.clone(), Numbers(0))), Modulo(1)).unwrap());
    gate.wait_for_arrivals(1);
    signal("STOP", first.pid());
    let _second = manual.launch("2");
    // The map output is given up, and so is the value's piece when the map task runs again.
    assert_eq!(rows(&sc, &read(&shuffle)), [7]);
    assert_eq!(served_by_driver(&sc), 2 * once);
}

#[test]
fn a_decommissioned_executor_finishes_its_task_and_hands_its_blocks_over() {
    // The budget is small, so some of the blocks come from disk.
    let conf = patient().with("spark.decommission.enabled", true).with("spark.executor.memory", "1m");
    let (sc, manual) = Manual::context(&conf);
    let mut leaver = manual.launch("1");
    let cached = Dataset::new(&sc, StorageLevel::MEMORY_AND_DISK, 2, 1000);
    cached.scan();
    let (_dir, gate) = gate();
    let early = sc.shuffle(tasks(3, Numbers(100_000)), Modulo(4)).unwrap();
    let late = sc.shuffle(tasks(1, Gated(gate.clone(), Numbers(10))), Modulo(2)).unwrap();
    sc.run_map_stage(&early).unwrap();
    let running = sc.submit_map_stage(&late);
    gate.wait_for_arrivals(1);
    let _heirs = [manual.launch("2"), manual.launch("3")];
    eventually("the others register", || sc.status().executors().len() == 3);

    signal("TERM", leaver.pid());
    gate.open();
    running.wait().unwrap();
    assert_eq!(leaver.exit().0, 0);
    eventually("the driver knows", || cached.copies() == [1, 1]);
    assert!(rows(&sc, &read(&early)) == by_remainder(300_000, 4));
    assert_eq!((rows(&sc, &read(&late)), cached.scan()), (by_remainder(10, 2), 0));
    assert_eq!(failed_tasks(&sc), 0);
    // No map task ran twice.
    assert_eq!(attempts(&sc).iter().map(|stage| stage.num_tasks).collect::<Vec<_>>(), [2, 3, 1, 4, 2, 2]);
}

#[test]
fn a_reader_follows_map_output_that_has_moved() {
    let (sc, manual) = Manual::context(&patient().with("spark.decommission.enabled", true));
    let mut leaver = manual.launch("1");
    let shuffle = sc.shuffle(tasks(2, Numbers(10)), Modulo(1)).unwrap();
    sc.run_map_stage(&shuffle).unwrap();
    let _heir = manual.launch("2");
    eventually("it registers", || sc.status().executors().len() == 2);
    /// Learns where the output is, and reads it again once the gate opens. Only the heir waits.
    #[derive(Serialize, Deserialize)]
    struct Twice(Read, Gate);
    impl Step for Twice {
        fn run(&self, _: usize, task: &TaskContext) -> Computed {
            self.0.run(0, task)?.for_each(drop);
            if task.executor_id() == "2" {
                self.1.pass(task);
            }
            self.0.run(0, task)
        }
    }
    let (_dir, gate) = gate();
    thread::scope(|scope| {
        let job = scope.spawn(|| rows(&sc, &tasks(2, Twice(Read(shuffle.handle()), gate.clone())).reading(&shuffle)));
        gate.wait_for_arrivals(1);
        signal("TERM", leaver.pid());
        assert_eq!(leaver.exit().0, 0);
        manual.driver().executor_lost("1", "its pod has ended", false);
        eventually("the driver knows", || sc.status().executors()[0].span.ended.is_some());
        gate.open();
        assert_eq!(job.join().unwrap(), [by_remainder(20, 1), by_remainder(20, 1)].concat());
    });
    assert_eq!(failed_tasks(&sc), 0);
}

#[test]
fn an_executor_with_no_heir_leaves_and_its_output_is_made_again() {
    let (sc, manual) = Manual::context(&patient().with("spark.decommission.enabled", true));
    let mut leaver = manual.launch("1");
    let shuffle = sc.shuffle(tasks(2, Numbers(10)), Modulo(2)).unwrap();
    sc.run_map_stage(&shuffle).unwrap();
    signal("TERM", leaver.pid());
    assert_eq!(leaver.exit().0, 0);
    let _next = manual.launch("2");
    assert_eq!(rows(&sc, &read(&shuffle)), by_remainder(20, 2));
}
