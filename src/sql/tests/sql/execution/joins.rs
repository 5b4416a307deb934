//! Every kind of join, by every strategy, against a plain nested loop.

use std::path::Path;
use std::sync::Arc;

use datafusion::arrow::array::Int32Array;

use super::*;

/// A key that may be null, and a value that never is.
type Row = (Option<i32>, i32);

fn random_table(rng: &mut fastrand::Rng, path: &Path, rows: usize) -> Vec<Row> {
    let rows: Vec<Row> = (0..rows).map(|_| ((rng.u8(..6) > 0).then(|| rng.i32(0..12)), rng.i32(0..9))).collect();
    let keys = Arc::new(Int32Array::from_iter(rows.iter().map(|row| row.0)));
    let values = Arc::new(Int32Array::from_iter_values(rows.iter().map(|row| row.1)));
    write_parquet(path, 4, vec![("k", keys), ("v", values)]);
    rows
}

fn show(row: Option<&Row>) -> String {
    let number = |value: Option<i32>| value.map_or("NULL".to_owned(), |value| value.to_string());
    format!("{},{}", number(row.and_then(|row| row.0)), number(row.map(|row| row.1)))
}

fn expected(kind: &str, left: &[Row], right: &[Row], on: fn(&Row, &Row) -> bool) -> Vec<String> {
    let pair = |l, r| format!("{},{}", show(l), show(r));
    let mut rows = Vec::new();
    for l in left {
        let matches: Vec<_> = right.iter().filter(|r| on(l, r)).collect();
        match kind {
            "SEMI" | "ANTI" => rows.extend((matches.is_empty() == (kind == "ANTI")).then(|| show(Some(l)))),
            "LEFT" | "FULL" if matches.is_empty() => rows.push(pair(Some(l), None)),
            _ => rows.extend(matches.into_iter().map(|r| pair(Some(l), Some(r)))),
        }
    }
    if matches!(kind, "RIGHT" | "FULL") {
        rows.extend(right.iter().filter(|r| !left.iter().any(|l| on(l, r))).map(|r| pair(None, Some(r))));
    }
    sorted(rows)
}

fn check_all_joins(session: &SparkSession, seed: u64) {
    type Condition = (&'static str, fn(&Row, &Row) -> bool);
    let conditions: [Condition; 5] = [
        ("l.k = r.k", |l, r| l.0.is_some() && l.0 == r.0),
        ("l.k <=> r.k", |l, r| l.0 == r.0),
        ("l.k = r.k AND l.v < r.v", |l, r| l.0.is_some() && l.0 == r.0 && l.1 < r.1),
        ("l.k + 1 = r.v AND l.v = r.k", |l, r| l.0.map(|k| k + 1) == Some(r.1) && Some(l.1) == r.0),
        ("l.v > r.v + 6", |l, r| l.1 > r.1 + 6),
    ];
    let mut rng = fastrand::Rng::with_seed(seed);
    // Either side gets to be the smaller one, and to be empty.
    for (left_rows, right_rows) in [(9, 40), (40, 9), (0, 9), (9, 0)] {
        let dir = tempfile::tempdir().unwrap();
        let (left_path, right_path) = (dir.path().join("l"), dir.path().join("r"));
        let left = random_table(&mut rng, &left_path, left_rows);
        let right = random_table(&mut rng, &right_path, right_rows);
        let (l, r) = (table(&left_path), table(&right_path));
        for (condition, on) in conditions {
            for kind in ["INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"] {
                let sql = format!("SELECT * FROM {l} l {kind} JOIN {r} r ON {condition}");
                assert_eq!(sorted(rows(session, &sql)), expected(kind, &left, &right, on), "{sql}");
            }
            // An EXISTS under OR is a mark join.
            let sql = format!("SELECT * FROM {l} l WHERE v = 0 OR EXISTS (SELECT 1 FROM {r} r WHERE {condition})");
            let kept = left.iter().filter(|l| l.1 == 0 || right.iter().any(|r| on(l, r)));
            assert_eq!(sorted(rows(session, &sql)), sorted(kept.map(|l| show(Some(l))).collect()), "{sql}");
        }
    }
}

#[test]
fn joins_that_may_broadcast_neither_lose_nor_repeat_rows() {
    check_all_joins(&session(PROCESSES, &[]), 1);
}

#[test]
fn joins_that_must_shuffle_neither_lose_nor_repeat_rows() {
    check_all_joins(&session(THREADS, NO_BROADCAST), 2);
}

#[test]
fn rows_that_are_already_partitioned_are_reused_only_on_the_same_keys() {
    let session = session(THREADS, NO_BROADCAST);
    let pairs = "(SELECT id % 10 a, id % 7 b, count(*) n FROM range(0, 700, 1, 3) GROUP BY 1, 2)";
    for (condition, count) in [
        ("l.a = r.a AND l.b = r.b", 70),
        ("l.a = r.b AND l.b = r.a", 49),
        ("l.b = r.b AND l.a = r.a", 70),
        ("l.a = r.a", 490),
    ] {
        let sql = format!("SELECT count(*) FROM {pairs} l JOIN {pairs} r ON {condition}");
        assert_eq!(rows(&session, &sql), [count.to_string()], "{condition}");
    }
    // The nulls that an outer join adds are in whichever partition the other side's key put them.
    for (kind, key) in [("LEFT", "r.id"), ("FULL", "r.id"), ("FULL", "l.id"), ("RIGHT", "l.id")] {
        let join = format!("range(0, 60) l {kind} JOIN range(30, 90) r ON l.id = r.id");
        let sql = format!("SELECT count(*) FROM {join} GROUP BY {key} HAVING {key} IS NULL");
        assert_eq!(rows(&session, &sql), ["30"], "{sql}");
    }
}

#[test]
fn a_test_for_a_key_does_not_visit_each_pair_of_equal_keys() {
    // Ten billion pairs would outlast any test run.
    let session = session(THREADS, &[("spark.sql.adaptive.advisoryPartitionSizeInBytes", "1m")]);
    let (few, many) = ("(SELECT id % 2 k FROM range(150000))", "(SELECT id % 3 k FROM range(210000))");
    for (sql, count) in [
        (format!("{many} l SEMI JOIN {few} r ON l.k = r.k"), 140_000),
        (format!("{few} l ANTI JOIN {many} r ON l.k = r.k"), 0),
        (format!("{many} l WHERE k = 2 OR EXISTS (SELECT 1 FROM {few} r WHERE l.k = r.k)"), 210_000),
        (format!("({many} INTERSECT {few})"), 2),
    ] {
        assert_eq!(rows(&session, &format!("SELECT count(*) FROM {sql}")), [count.to_string()], "{sql}");
    }
}

#[test]
fn joins_whose_skewed_partitions_are_divided_neither_lose_nor_repeat_rows() {
    let every_partition = [
        NO_BROADCAST[0],
        ("spark.sql.adaptive.skewJoin.skewedPartitionFactor", "0"),
        ("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "0"),
    ];
    check_all_joins(&session(THREADS, &every_partition), 8);
}

#[test]
fn the_rows_of_a_common_key_are_joined_by_several_tasks_and_still_grouped_as_one() {
    let settings = [NO_BROADCAST[0], ("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "1k")];
    let session = session(PROCESSES, &settings);
    let events = "(SELECT if(id % 10 = 0, id % 70, 1) k FROM range(0, 70000, 1, 4))";
    for join in [format!("{events} JOIN range(70) ON k = id"), format!("range(70) RIGHT JOIN {events} ON k = id")] {
        let tasks = format!("SELECT count(DISTINCT task) FROM (SELECT id, spark_partition_id() task FROM {join})");
        assert_eq!(rows(&session, &format!("{tasks} WHERE id = 1")), ["4"]);
        let counts = format!("SELECT id, count(*) FROM {join} GROUP BY id ORDER BY id LIMIT 3");
        assert_eq!(rows(&session, &counts), ["0,1000", "1,63000", "10,1000"]);
    }
}
