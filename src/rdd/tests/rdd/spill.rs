//! Data many times the size of the memory budget.

use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering};

use firesteel_core::estimate_size;
use firesteel_rdd::SparkContext;
use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize};

use crate::{assert_rows, assert_rows_in_any_order, conf, start};

const ROWS: i64 = 40_000;

fn small() -> SparkContext {
    start(&conf("local").with("spark.driver.memory", "1m"))
}

/// A key whose hash it shares with two others.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Colliding(i64);

impl Hash for Colliding {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.0 / 3).hash(state);
    }
}

fn row(n: i64) -> (Colliding, String) {
    (Colliding(n * 7919 % (ROWS / 4)), format!("{n:040}"))
}

#[test]
fn spilled_groups_joins_and_sorts_match_collections() {
    let (rdd, rows) = (small().range(0..ROWS, 2).map(row), || (0..ROWS).map(row));
    assert_rows_in_any_order(&rdd.group_by_key(), rows().into_group_map());
    let largest = rows().into_grouping_map().max();
    assert_rows_in_any_order(&rdd.reduce_by_key(String::max), largest.clone());
    let joined = rows().map(|(key, value)| (key.clone(), (value, largest[&key].clone())));
    assert_rows_in_any_order(&rdd.join(&rdd.reduce_by_key(String::max)), joined);
    assert_rows(&rdd.sort_by_key().unwrap(), rows().sorted_by_key(|row| row.0.clone()));
}

static ALIVE: AtomicUsize = AtomicUsize::new(0);
static MOST_ALIVE: AtomicUsize = AtomicUsize::new(0);

/// A row that counts its bytes for as long as it is in memory.
#[derive(Serialize)]
struct Counted(String);

impl Counted {
    fn new(text: String) -> Self {
        MOST_ALIVE.fetch_max(ALIVE.fetch_add(text.len(), Ordering::Relaxed) + text.len(), Ordering::Relaxed);
        Self(text)
    }
}

impl Clone for Counted {
    fn clone(&self) -> Self {
        Self::new(self.0.clone())
    }
}

impl<'de> Deserialize<'de> for Counted {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::new)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        ALIVE.fetch_sub(self.0.len(), Ordering::Relaxed);
    }
}

#[test]
fn rows_in_memory_stay_near_the_budget() {
    let sc = start(&conf("local").with("spark.driver.memory", "4m"));
    let (total, count) = (40 << 20, 4000);
    let wide = |n: i64| Counted::new(n.to_string().repeat(10 << 10)[..10 << 10].to_owned());
    let rdd = sc.range(0..count, 1).map(move |n| (n, wide(n)));
    let grown = sc.range(0..count, 1).map(|n| (n, n)).combine_by_key(wide, |row, _| row, |row, _| row);
    let sorted = rdd.shuffle_partitions(1).sort_by_key().unwrap();
    for (name, counted) in [
        ("map", rdd.values()),
        ("reduce", rdd.reduce_by_key(|row, _| row).values()),
        ("combine", grown.values()),
        ("group", rdd.group_by_key().flat_map(|(_, rows)| rows)),
        ("join", rdd.join(&rdd).map(|(_, (row, _))| row)),
        ("sort and group", sorted.group_by_key().flat_map(|(_, rows)| rows)),
    ] {
        MOST_ALIVE.store(0, Ordering::Relaxed);
        assert_eq!(counted.count().unwrap(), count as u64);
        let most = MOST_ALIVE.load(Ordering::Relaxed);
        assert!(most < total / 7, "{name} held {most} bytes");
    }
}

#[test]
fn sizes_count_what_a_value_owns() {
    assert_eq!(estimate_size(&(1_u8, 2_u64)), 16);
    assert!((8000..8100).contains(&estimate_size(&vec![0_u64; 1000])));
    assert!((40_000..60_000).contains(&estimate_size(&Some(vec!["a".to_owned(); 1000]))));
}
