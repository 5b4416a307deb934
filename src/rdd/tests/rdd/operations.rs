//! The operations of any dataset.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use crate::{assert_fails, assert_rows, assert_rows_in_any_order, for_each_seed, local, some_length, sorted};

fn numbers(random: &mut fastrand::Rng) -> Vec<i64> {
    let spread = [3, 1000][random.usize(..2)];
    (0..some_length(random)).map(|_| random.i64(-spread..spread)).collect()
}

#[test]
fn transformations_match_iterators() {
    for_each_seed(10, |sc, random| {
        let (rows, others) = (numbers(random), numbers(random));
        let (rdd, other) = (sc.parallelize(rows.clone(), random.usize(1..6)), sc.parallelize(others.clone(), 3));
        let (each, bound, partitions) = (|| rows.iter().copied(), random.i64(-2..2), random.usize(1..7));

        assert_rows(&rdd.map(|n| n.to_string()), each().map(|n| n.to_string()));
        assert_rows(&rdd.with(bound).filter(|bound, n| n > bound), each().filter(|&n| n > bound));
        assert_rows(&rdd.flat_map(|n| 0..n % 4), each().flat_map(|n| 0..n % 4));
        assert_rows(&rdd.map_partitions(|rows| rows.map(|n| -n)), each().map(|n| -n));
        assert_rows(&rdd.map_partitions_with_index(|index, _| [index]), 0..rdd.num_partitions());
        assert_rows(&rdd.union(&other).union(&rdd), each().chain(others.clone()).chain(each()));
        assert_rows(&rdd.coalesce(partitions), each());
        assert_eq!(rdd.coalesce(partitions).num_partitions(), partitions.min(rdd.num_partitions()));
        assert_rows(&rdd.zip(&rdd.map(|n| n + 1)), each().map(|n| (n, n + 1)));
        let even = rdd.filter(|n| n % 2 == 0).zip_with_index().unwrap();
        assert_rows(&even, each().filter(|n| n % 2 == 0).zip(0..));
        assert_rows(&rdd.sort_by(|n| Reverse(n / 7)).unwrap(), each().sorted_by_key(|n| Reverse(n / 7)));

        assert_rows_in_any_order(&rdd.cartesian(&sc.range(0..3, 2)), each().cartesian_product(0..3));
        assert_rows_in_any_order(&rdd.distinct(), each().unique());
        let set: BTreeSet<_> = others.into_iter().collect();
        assert_rows_in_any_order(&rdd.intersection(&other), each().unique().filter(|n| set.contains(n)));
        assert_rows_in_any_order(&rdd.subtract(&other), each().filter(|n| !set.contains(n)));
        assert_rows_in_any_order(&rdd.group_by(|n| n % 3), each().into_group_map_by(|n| n % 3));

        let dealt = rdd.repartition(partitions).glom().collect().unwrap();
        assert_eq!((dealt.len(), sorted(dealt.concat())), (partitions, sorted(each())));
        assert!(dealt.iter().all(|part| part.len().abs_diff(rows.len() / partitions) <= rdd.num_partitions()));
    });
}

#[test]
fn actions_match_iterators() {
    for_each_seed(10, |sc, random| {
        let rows = numbers(random);
        let (rdd, each) = (sc.parallelize(rows.clone(), random.usize(1..9)), || rows.iter().copied());
        let count = [0, 1, random.usize(..=rows.len()), usize::MAX][random.usize(..4)];

        assert_eq!(rdd.count().unwrap(), rows.len() as u64);
        assert_eq!(rdd.is_empty().unwrap(), rows.is_empty());
        assert_eq!(rdd.first().unwrap(), each().next());
        assert_eq!(rdd.take(count).unwrap(), each().take(count).collect_vec());
        assert_eq!(rdd.top(count).unwrap(), each().sorted().rev().take(count).collect_vec());
        assert_eq!(rdd.take_ordered(count).unwrap(), each().sorted().take(count).collect_vec());
        assert_eq!((rdd.min().unwrap(), rdd.max().unwrap()), (each().min(), each().max()));
        assert_eq!((rdd.sum().unwrap(), rdd.fold(0, |a, b| a + b).unwrap()), (each().sum(), each().sum()));
        // Joining text is not commutative.
        let text = each().map(|n| n.to_string()).reduce(|a, b| a + &b);
        assert_eq!(rdd.map(|n| n.to_string()).reduce(|a, b| a + &b).unwrap(), text);
        let joined = rdd.aggregate(String::new(), |text, n| text + &n.to_string(), |a, b| a + &b);
        assert_eq!(joined.unwrap(), text.unwrap_or_default());
        let counts: HashMap<_, _> = each().counts().into_iter().map(|(n, count)| (n, count as u64)).collect();
        assert_eq!(rdd.count_by_value().unwrap(), counts);
        assert_eq!(rdd.to_local_iterator().map(Result::unwrap).collect_vec(), rows);
    });
}

#[test]
fn ranges_reach_the_ends_of_their_type() {
    let sc = local();
    #[expect(clippy::reversed_empty_ranges)]
    for range in [-5..9000, 3..3, 5..-5, i64::MAX - 5000..i64::MAX, i64::MIN..i64::MIN + 3] {
        assert_rows(&sc.range(range.clone(), 4), range);
    }
    let firsts = sc.range(i64::MIN..i64::MAX, 2).map_partitions(|rows| rows.take(1));
    assert_rows(&firsts, [i64::MIN, -1]);
    assert_eq!(sc.range(0..i64::MAX, 1).flat_map(|n| n..i64::MAX).take(2).unwrap(), [0, 1]);
}

#[test]
fn samples_repeat_and_have_the_size_asked_for() {
    let rdd = local().range(0..20_000, 4);
    for (with_replacement, fraction) in [(false, 0.0), (false, 0.25), (false, 1.0), (true, 0.25), (true, 2.0)] {
        let sample = rdd.sample(with_replacement, fraction, 7).collect().unwrap();
        assert!((sample.len() as f64 - fraction * 20_000.0).abs() <= fraction * 1000.0, "{}", sample.len());
        assert_eq!(sample.iter().all_unique(), !with_replacement);
        assert_rows(&rdd.sample(with_replacement, fraction, 7), sample);
    }
    assert_ne!(rdd.sample(false, 0.5, 1).collect().unwrap(), rdd.sample(false, 0.5, 2).collect().unwrap());
}

#[test]
fn a_dataset_with_no_partitions_is_empty() {
    let sc = local();
    let none = sc.union(Vec::<firesteel_rdd::Rdd<i64>>::new());
    assert_rows(&none.distinct().coalesce(1).repartition(2).sort_by(|&n| n).unwrap(), []);
    assert_rows(&none.coalesce(3).zip_with_index().unwrap(), []);
    assert_rows(&sc.range(0..5, 2).cartesian(&none), []);
    assert_rows(&sc.union([&none, &sc.range(0..5, 2), &none]), 0..5);
}

#[test]
fn bad_arguments_fail_the_action_by_name() {
    let sc = local();
    let rdd = sc.range(0..10, 2);
    for (bad, name) in [
        (sc.range(0..10, 0), "range"),
        (sc.parallelize([1], usize::MAX), "parallelize"),
        (rdd.repartition(0), "repartition"),
        (rdd.coalesce(0), "coalesce"),
        (rdd.shuffle_partitions(0).distinct(), "reduce_by_key"),
    ] {
        assert_fails(
            bad.map(|n| n + 1).distinct().count(),
            &format!("{name}: the number of partitions must be from 1"),
        );
    }
    assert_fails(rdd.shuffle_partitions(0).sort_by(|&n| n), "the number of partitions must be from 1");
    assert_fails(rdd.sample(false, 1.5, 0).count(), "sample: the fraction must be from 0 to 1");
    assert_fails(rdd.sample(true, f64::NAN, 0).count(), "sample: the fraction");
    assert_fails(rdd.zip(&sc.range(0..10, 3)).count(), "one dataset has 2 partitions and the other 3");
    assert_fails(rdd.zip(&sc.range(0..9, 2)).count(), "zip: partition 0 has more rows in one dataset");
    assert_fails(rdd.union(&local().range(0..1, 1)).count(), "belongs to another SparkContext");
}
