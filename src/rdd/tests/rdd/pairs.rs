//! The operations of keys and values, and partitioners.

use std::collections::BTreeMap;

use firesteel_rdd::{HashPartitioner, Partitioner, RangePartitioner, Rdd, SparkContext};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    assert_fails, assert_rows, assert_rows_in_any_order, conf, for_each_seed, local, some_length, sorted, start,
};

type Pairs = Vec<(String, u64)>;

fn pairs(random: &mut fastrand::Rng) -> Pairs {
    let length = some_length(random);
    (0..length).map(|_| (format!("key {}", random.usize(..=length / 3)), random.u64(..100))).collect()
}

fn groups(pairs: &Pairs) -> BTreeMap<String, Vec<u64>> {
    pairs.iter().cloned().into_group_map().into_iter().collect()
}

/// With no partitioner, or with one that the other side of a join may share.
fn dataset(sc: &SparkContext, pairs: &Pairs, random: &mut fastrand::Rng) -> Rdd<(String, u64)> {
    let rdd = sc.parallelize(pairs.clone(), random.usize(1..5));
    match random.u8(..4) {
        0 => rdd.partition_by(HashPartitioner::new(3)),
        1 => rdd.partition_by(RangePartitioner::new(3, &rdd).unwrap()),
        2 => rdd.shuffle_partitions(random.usize(1..5)),
        _ => rdd,
    }
}

#[test]
fn reductions_match_maps() {
    for_each_seed(10, |sc, random| {
        let rows = pairs(random);
        let (rdd, groups) = (dataset(sc, &rows, random), groups(&rows));
        let each = |f: fn(&Vec<u64>) -> u64| groups.iter().map(move |(key, values)| (key.clone(), f(values)));

        assert_rows_in_any_order(&rdd.reduce_by_key(|a, b| a + b), each(|values| values.iter().sum()));
        assert_rows_in_any_order(
            &rdd.fold_by_key(50, u64::max),
            each(|values| values.iter().fold(50, |a, b| a.max(*b))),
        );
        assert_rows_in_any_order(&rdd.group_by_key(), groups.clone());
        let lists = rdd.combine_by_key(|n| vec![n], |list, n| [list, vec![n]].concat(), |a, b| [a, b].concat());
        assert_rows_in_any_order(&lists.flat_map_values(|list| list), rows.clone());
        assert_eq!(rdd.count_by_key().unwrap(), each(|values| values.len() as u64).collect());
        assert_eq!(rdd.lookup(&"key 0".to_owned()).unwrap(), groups.get("key 0").cloned().unwrap_or_default());
        assert_rows(&rdd.sort_by_key().unwrap(), rows.into_iter().sorted_by_key(|row| row.0.clone()));
    });
}

#[test]
fn joins_match_nested_loops() {
    for_each_seed(10, |sc, random| {
        let (left_rows, right_rows) = (pairs(random), pairs(random));
        let (left, right) = (dataset(sc, &left_rows, random), dataset(sc, &right_rows, random));
        let (left_groups, right_groups) = (groups(&left_rows), groups(&right_rows));
        let keys = || left_groups.keys().chain(right_groups.keys()).unique().cloned();
        let sides = |key: &String| [&left_groups, &right_groups].map(|it| it.get(key).cloned().unwrap_or_default());
        let mut full = Vec::new();
        for key in keys() {
            let [left, right] = sides(&key).map(|side| side.into_iter().map(Some).pad_using(1, |_| None));
            full.extend(left.cartesian_product(right).map(|pair| (key.clone(), pair)));
        }
        let all = || full.iter().cloned();

        assert_rows_in_any_order(&left.cogroup(&right), keys().map(|key| (key.clone(), sides(&key).into())));
        assert_rows_in_any_order(&left.full_outer_join(&right), all());
        assert_rows_in_any_order(&left.join(&right), all().filter_map(|(k, (v, w))| Some((k, (v?, w?)))));
        assert_rows_in_any_order(&left.left_outer_join(&right), all().filter_map(|(k, (v, w))| Some((k, (v?, w)))));
        assert_rows_in_any_order(&left.right_outer_join(&right), all().filter_map(|(k, (v, w))| Some((k, (v, w?)))));
        let alone = left_rows.iter().filter(|(key, _)| !right_groups.contains_key(key));
        assert_rows_in_any_order(&left.subtract_by_key(&right), alone.cloned());
        assert_rows_in_any_order(&left.union(&right), [left_rows.clone(), right_rows.clone()].concat());
    });
}

#[derive(Clone, Serialize, Deserialize)]
struct Modulo {
    divisor: i64,
    partitions: usize,
}

fn modulo(divisor: i64) -> Modulo {
    Modulo { divisor, partitions: 3 }
}

impl Partitioner<i64> for Modulo {
    fn num_partitions(&self) -> usize {
        self.partitions
    }

    fn partition(&self, key: &i64) -> usize {
        (key % self.divisor) as usize
    }
}

#[test]
fn a_users_partitioner_places_the_rows() {
    let rdd = local().range(0..7, 2).map(|n| (6 - n, ()));
    let sorted = rdd.repartition_and_sort_within_partitions(modulo(3));
    assert_rows(&sorted.keys().glom(), [vec![0, 3, 6], vec![1, 4], vec![2, 5]]);
    assert!(sorted.is_partitioned_by(&modulo(3)) && !sorted.is_partitioned_by(&modulo(2)));
    assert!(!sorted.map(|row| row).is_partitioned_by(&modulo(3)));
    assert!(rdd.shuffle_partitioner(modulo(2)).reduce_by_key(|(), ()| ()).is_partitioned_by(&modulo(2)));
    assert_fails(rdd.partition_by(modulo(4)).count(), "the partitioner chose partition 3, and has only 3");
    assert_fails(rdd.partition_by(modulo(4)).lookup(&3), "the partitioner chose partition 3, and has only 3");
}

#[test]
fn datasets_with_one_partitioner_are_not_shuffled_again() {
    let sc = local();
    let ones = |divisor| sc.range(0..300, 2).map(|n| (n, n)).partition_by(modulo(divisor)).map_values(|_| 1);
    let (left, right) = (ones(3), ones(3).filter(|_| true));
    let grouped = left.union(&right).reduce_by_key(|a, b| a + b).partition_by(modulo(3)).group_by_key();
    assert_rows_in_any_order(&grouped.join(&right), (0..300).map(|n| (n, (vec![2], 1))));
    // One for each input, and the result.
    assert_eq!(sc.status().stages().len(), 3);
    assert_eq!(left.join(&ones(2)).count().unwrap(), 300);
}

#[test]
fn shuffles_make_as_many_partitions_as_sparks_do() {
    let partitions = |sc: &SparkContext| {
        let pairs = |partitions| sc.range(0..100, partitions).map(|n| (n, n));
        let partitioned = pairs(1).partition_by(HashPartitioner::new(2));
        [pairs(5).join(&pairs(7)), partitioned.join(&pairs(7)), partitioned.join(&pairs(20))]
            .map(|it| it.num_partitions())
    };
    assert_eq!(partitions(&local()), [7, 2, 20]);
    assert_eq!(partitions(&start(&conf("local").with("spark.default.parallelism", 3))), [3, 2, 3]);
}

#[test]
fn partitioners_spread_skewed_input_evenly() {
    let sc = local();
    let rdd = sc.range(0..20_000, 1).union(&sc.range(-70..0, 7)).map(|n| (n << 20, ()));
    for spread in [rdd.partition_by(HashPartitioner::new(8)), rdd.sort_by_key().unwrap()] {
        let sizes = sorted(spread.map_partitions(|rows| [rows.count()]).collect().unwrap());
        assert!(sizes.len() == 8 && sizes[0] > 1250 && sizes[7] < 3750, "{sizes:?}");
    }
}
