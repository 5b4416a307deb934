//! Tasks that panic, and executors that die.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use firesteel_rdd::{Data, HashPartitioner, Rdd};
use itertools::Itertools;

use crate::{CLUSTER, MASTERS, assert_fails, assert_rows, assert_rows_in_any_order, conf, sorted, start};

/// True for only the first caller, in any process.
fn is_first(marker: &Path) -> bool {
    File::create_new(marker).is_ok()
}

/// The same rows, but the first task that gets to the end of its partition then ends its process.
fn dying_once<T: Data>(rdd: &Rdd<T>, marker: PathBuf) -> Rdd<T> {
    rdd.with(marker).map_partitions(|marker, rows| {
        rows.chain(std::iter::from_fn(move || is_first(&marker).then(|| std::process::exit(9))))
    })
}

#[test]
fn a_panic_fails_the_job_with_its_message_and_no_other() {
    for master in MASTERS {
        let rdd = start(&conf(master)).range(0..100, 4);
        let broken = rdd.map(|n| if n == 77 { panic!("{n} is unlucky") } else { n });
        assert_fails(broken.count(), "77 is unlucky");
        assert_fails(broken.distinct().map_partitions(|rows| [rows.count()]).collect(), "77 is unlucky");
        assert_fails(rdd.map(|n| (n % 2, n)).reduce_by_key(|_, _| panic!("no sum")).count(), "no sum");
        assert_rows(&rdd, 0..100);
    }
}

#[test]
fn a_retried_task_counts_and_writes_once() {
    for master in MASTERS {
        let (sc, folder) = (start(&conf(master)), tempfile::tempdir().unwrap());
        let seen = sc.accumulator::<Vec<i64>>();
        let flaky = sc.range(0..100, 4).with((seen.clone(), folder.path().to_owned())).map(|(seen, folder), n| {
            seen.add(vec![n]);
            assert!(n % 25 != 20 || !is_first(&folder.join(n.to_string())), "the first attempt fails");
            n
        });
        let out = folder.path().join("out");
        flaky.save_as_text_file(&out).unwrap();
        assert_eq!(sorted(seen.value()), (0..100).collect_vec());
        assert_eq!(fs::read_dir(&out).unwrap().count(), 5);
        assert_rows(&sc.text_file(&out).unwrap(), (0..100).map(|n| n.to_string()));
    }
}

#[test]
fn a_speculated_task_counts_and_writes_once() {
    let settings = [("", "true"), (".interval", "10ms"), (".quantile", "0.5"), (".minTaskRuntime", "1ms")];
    let mut conf = conf(CLUSTER).with("spark.speculation.efficiency.enabled", false);
    conf.extend(settings.map(|(key, value)| (format!("spark.speculation{key}"), value)));
    let (sc, folder) = (start(&conf), tempfile::tempdir().unwrap());
    let count = sc.accumulator::<u64>();
    let slow = sc.range(0..4, 4).with((count.clone(), folder.path().to_owned())).map(|(count, folder), n| {
        count.add(1);
        // The first attempt waits for the second, and then they race to the end.
        if n == 3 && is_first(&folder.join("first")) {
            crate::eventually(|| folder.join("second").exists());
        } else if n == 3 {
            File::create(folder.join("second")).unwrap();
        }
        n
    });
    slow.save_as_text_file(folder.path().join("out")).unwrap();
    assert_rows(&sc.text_file(folder.path().join("out")).unwrap(), ["0", "1", "2", "3"].map(String::from));
    assert_eq!(count.value(), 4);
}

#[test]
fn random_pipelines_give_the_same_rows_while_executors_die() {
    let sc = start(&conf(CLUSTER).with("spark.executor.maxNumFailures", 100));
    for seed in 0..8 {
        println!("seed {seed}");
        let (mut random, folder) = (fastrand::Rng::with_seed(seed), tempfile::tempdir().unwrap());
        let mut rows = (0..500).map(|_| (random.u64(..200), random.u64(..100))).collect_vec();
        let read = sc.accumulator::<u64>();
        let source = sc.parallelize(rows.clone(), 4).with(read.clone()).map(|read, row| {
            read.add(1);
            row
        });
        let mut rdd = source.repartition(3);
        let fatal = random.usize(..5);
        for step in 0..5 {
            if step == fatal {
                rdd = dying_once(&rdd, folder.path().join("died"));
            }
            let sums = rows.iter().copied().into_grouping_map().sum();
            (rdd, rows) = match random.u8(..5) {
                0 => (rdd.reduce_by_key(|a, b| a + b), sums.into_iter().collect()),
                1 => {
                    let joined = rdd.join(&rdd.reduce_by_key(|a, b| a + b)).map_values(|(a, b)| a ^ b);
                    (joined, rows.iter().map(|(key, value)| (*key, value ^ sums[key])).collect())
                }
                2 => (rdd.repartition(random.usize(2..5)), rows),
                3 => (rdd.distinct().cache(), rows.into_iter().unique().collect()),
                _ => {
                    let swapped = rdd.map(|(a, b)| (b, a));
                    let sorted = swapped.repartition_and_sort_within_partitions(HashPartitioner::new(4));
                    (sorted, rows.iter().map(|&(a, b)| (b, a)).collect())
                }
            };
        }
        // The executor dies before the last stage, so that no result in hand has to be taken back.
        let grouped = rdd.map(|row| (row, ())).group_by_key().flat_map(|(row, copies)| vec![row; copies.len()]);
        assert_rows_in_any_order(&grouped, rows);
        assert!(folder.path().join("died").exists());
        assert_eq!(read.value(), 500);
    }
}
