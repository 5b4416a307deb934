//! Lineages that are deeper than a stack, and persisting.

use firesteel_rdd::{HashPartitioner, StorageLevel};

use crate::{MASTERS, assert_rows, assert_rows_in_any_order, conf, local, start};

#[test]
fn a_long_chain_of_narrow_steps_runs_and_drops() {
    for master in MASTERS {
        let mut rdd = start(&conf(master)).parallelize(0..4, 2);
        for _ in 0..20_000 {
            rdd = rdd.map(|n| n + 1);
        }
        assert_rows(&rdd, 20_000..20_004);
    }
}

#[test]
fn a_long_chain_of_shuffles_runs_and_drops() {
    let mut rdd = local().parallelize([(0, 0), (1, 1)], 1);
    for _ in 0..2000 {
        rdd = rdd.map(|(key, value)| (key + 1, value)).reduce_by_key(|a, b| a + b);
    }
    assert_rows_in_any_order(&rdd, [(2000, 0), (2001, 1)]);
}

#[test]
fn a_dataset_that_is_read_twice_in_each_round_costs_no_more_if_persisted() {
    let mut rdd = local().parallelize([(0, 1_u64), (1, 0)], 2).partition_by(HashPartitioner::new(2));
    for _ in 0..60 {
        rdd = rdd.join(&rdd).map_values(|(a, b)| a + b).cache();
    }
    assert_rows_in_any_order(&rdd, [(0, 1 << 60), (1, 0)]);
}

#[test]
fn persisted_rows_are_computed_once_until_they_are_unpersisted() {
    for master in MASTERS {
        let sc = start(&conf(master));
        for level in [StorageLevel::MEMORY_ONLY, StorageLevel::MEMORY_AND_DISK_SER, StorageLevel::DISK_ONLY] {
            let computed = sc.accumulator::<u64>();
            let rdd = sc.range(0..1000, 4).with(computed.clone()).map(|computed, n| {
                computed.add(1);
                n.to_string()
            });
            // Made before the call, which holds for it all the same.
            let distinct = rdd.distinct();
            rdd.persist(level);
            assert_eq!((distinct.count().unwrap(), rdd.storage_level()), (1000, level));
            assert_rows(&rdd.coalesce(1), (0..1000).map(|n| n.to_string()));
            assert_eq!(computed.value(), 1000, "{level} on {master}");
            rdd.unpersist();
            assert_eq!((rdd.count().unwrap(), computed.value(), rdd.storage_level()), (1000, 2000, StorageLevel::NONE));
        }
    }
}
