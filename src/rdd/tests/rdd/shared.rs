//! Broadcast variables and accumulators.

use std::collections::{BTreeMap, HashMap};
use std::panic::{self, AssertUnwindSafe};

use firesteel_rdd::Accumulate;
use serde::{Deserialize, Serialize};

use crate::{CLUSTER, MASTERS, assert_fails, assert_rows, conf, local, start};

#[test]
fn a_broadcast_lives_as_long_as_a_dataset_that_uses_it() {
    for master in MASTERS {
        let sc = start(&conf(master));
        let names = sc.broadcast((0..5000).map(|n| (n, n.to_string())).collect::<HashMap<i64, _>>()).unwrap();
        assert_eq!(names[&7], "7");
        let named = sc.range(0..6000, 3).with(names).flat_map(|names, n| names.get(&n).cloned());
        assert_eq!(named.distinct().count().unwrap(), 5000);
        assert_rows(&named, (0..5000).map(|n| n.to_string()));
    }
}

#[test]
fn accumulators_add_up_over_stages_and_jobs() {
    for master in MASTERS {
        let sc = start(&conf(master));
        let (sum, by_parity) = (sc.accumulator::<i64>(), sc.accumulator::<BTreeMap<i64, u64>>());
        sum.add(1);
        let seen = sc.range(0..100, 5).with(sum.clone()).filter(|sum, &n| {
            sum.add(n);
            true
        });
        let shuffled = seen.repartition(3);
        for _ in 0..2 {
            shuffled.with(by_parity.clone()).foreach(|counts, n| counts.add([(n % 2, 1)].into())).unwrap();
        }
        // The second job did not run the map stage.
        assert_eq!((sum.value(), by_parity.value()), (4951, [(0, 100), (1, 100)].into()));
        sum.reset();
        assert_eq!((seen.count().unwrap(), sum.value()), (100, 4950));
    }
}

#[test]
fn shared_variables_that_are_misused_say_so() {
    let sc = start(&conf(CLUSTER).with("spark.task.maxFailures", 1));
    let (rdd, total) = (sc.range(0..1, 1), sc.accumulator::<u64>());
    assert_fails(rdd.with(total.clone()).map(|total, _| total.value()).count(), "only the driver can read");
    let in_a_row = rdd.with(total).map(|total, _| total.clone());
    assert_fails(in_a_row.persist(firesteel_rdd::StorageLevel::DISK_ONLY).count(), "cannot be part of a row");
    let (own, other) = (sc.broadcast(1).unwrap(), local().broadcast(2).unwrap());
    assert_fails(rdd.with((own, other)).map(|(_, it), _| **it).count(), "broadcast");
}

#[test]
fn a_merge_that_panics_spoils_only_its_accumulator() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Small(u8);
    impl Accumulate for Small {
        fn merge(&mut self, other: Self) {
            self.0 = self.0.checked_add(other.0).unwrap();
        }
    }
    let sc = local();
    let small = sc.accumulator::<Small>();
    sc.range(0..2, 2).with(small.clone()).foreach(|small, _| small.add(Small(200))).unwrap();
    assert!(panic::catch_unwind(AssertUnwindSafe(|| small.value())).is_err());
    assert_eq!(sc.range(0..2, 2).count().unwrap(), 2);
}
