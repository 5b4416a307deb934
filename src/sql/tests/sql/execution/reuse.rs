//! A query runs a stage once, however often it reads it, and stages that only look alike are kept apart.

use super::*;

/// The rows of `sql`, and how many rows it read from tables.
fn with_input(session: &SparkSession, sql: &str) -> (Vec<String>, u64) {
    let input = || session.context().status().stages().iter().map(|stage| stage.metrics.input_records).sum::<u64>();
    let before = input();
    (sorted(rows(session, sql)), input() - before)
}

#[test]
fn a_table_that_is_used_again_is_computed_once_in_each_query() {
    for settings in [&[], NO_BROADCAST] {
        let session = session(PROCESSES, settings);
        let with = "WITH t AS (SELECT a.id % 4 k, sum(b.id) n FROM range(1000) a JOIN range(10) b ON a.id % 10 = b.id GROUP BY 1)";
        for (query, expected) in [
            ("SELECT k FROM t WHERE n = (SELECT max(n) FROM t)", &["1", "3"][..]),
            ("SELECT l.k, r.n - l.n FROM t l JOIN t r ON l.k + 2 = r.k", &["0,0", "1,0"]),
            ("SELECT min(n) FROM t UNION ALL SELECT max(n) FROM t", &["1000", "1250"]),
        ] {
            let (rows, input) = with_input(&session, &format!("{with} {query}"));
            assert_eq!((rows, input), (expected.iter().map(|row| (*row).to_owned()).collect(), 1010), "{query}");
        }
    }
}

#[test]
fn equal_plans_of_other_tables_or_with_other_keys_are_not_shared() {
    let session = session(THREADS, NO_BROADCAST);
    let sums = "SELECT (SELECT sum(id) FROM range(0, 100, 1, 2)), (SELECT sum(id) FROM range(0, 200, 1, 2))";
    assert_eq!(rows(&session, sums), ["4950,19900"]);
    let by_two_keys = "WITH t AS (SELECT id a, 99 - id b FROM range(100)) SELECT count(*), sum(l.b - r.a) FROM t l JOIN t r ON l.a = r.b";
    assert_eq!(rows(&session, by_two_keys), ["100,0"]);
}
