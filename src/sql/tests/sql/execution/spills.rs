//! Operators whose input is many times their memory give the rows that they would with plenty.

use super::*;

/// One task gets all the rows, in a process that has a fraction of the memory that they take.
const TIGHT: Settings = &[
    ("spark.driver.memory", "24m"),
    ("spark.sql.shuffle.partitions", "1"),
    ("spark.sql.autoBroadcastJoinThreshold", "-1"),
];

/// About 60 MB of rows, whose key `k` is the expression `key` of `id`.
fn wide(key: &str) -> String {
    format!("(SELECT {key} k, id v, repeat('x', 1000) || id s FROM range(60000))")
}

fn assert_same_with_little_memory(queries: impl IntoIterator<Item = String>) {
    let (tight, roomy) = (session("local[1]", TIGHT), session("local[1]", &TIGHT[1..]));
    for sql in queries {
        assert_eq!(rows(&tight, &sql), rows(&roomy, &sql), "{sql}");
    }
}

#[test]
fn every_kind_of_join_spills() {
    // A third of each side has no key, and another third no match.
    let (l, r) = (wide("if(id % 3 = 0, NULL, id)"), wide("if(id % 3 = 1, NULL, id DIV 2 * 2)"));
    let on = "l.k = r.k AND l.s <= r.s";
    let outer = ["INNER", "LEFT", "RIGHT", "FULL"].map(|kind| {
        format!("SELECT count(*), sum(l.v), sum(r.v), count(l.s), count(r.s) FROM {l} l {kind} JOIN {r} r ON {on}")
    });
    let filtering =
        ["SEMI", "ANTI"].map(|kind| format!("SELECT count(*), sum(v) FROM {l} l {kind} JOIN {r} r ON {on}"));
    let marking = format!("SELECT count(*), sum(v) FROM {l} l WHERE v < 9 OR EXISTS (SELECT 1 FROM {r} r WHERE {on})");
    assert_same_with_little_memory(outer.into_iter().chain(filtering).chain([marking]));
}

#[test]
fn a_join_spills_when_one_key_has_most_rows_of_a_side() {
    let (skewed, even) = (wide("if(id % 10 = 0, id, 7)"), wide("id"));
    assert_same_with_little_memory([(&skewed, &even), (&even, &skewed)].map(|(l, r)| {
        format!("SELECT count(*), sum(l.v), sum(r.v) FROM {l} l JOIN {r} r ON l.k = r.k AND l.s >= r.s")
    }));
}

#[test]
fn nothing_above_a_join_relies_on_an_order_that_spilling_loses() {
    let numbered = format!("(SELECT *, row_number() OVER (PARTITION BY k ORDER BY v) n FROM {})", wide("id DIV 4"));
    let joined = format!("{numbered} l JOIN {} r ON l.k = r.k AND l.s <> r.s", wide("id"));
    let ranked = format!("SELECT l.n, row_number() OVER (PARTITION BY l.k ORDER BY l.v) m FROM {joined}");
    assert_same_with_little_memory([format!("SELECT count(*), sum(n * m) FROM ({ranked})")]);
}

#[test]
fn a_join_with_no_keys_spills() {
    let few = "(SELECT id FROM range(1000000000) LIMIT 3)";
    let sql = format!("SELECT count(*), max(l.s || r.id) FROM {} l", wide("id"));
    assert_same_with_little_memory(
        ["CROSS JOIN {} r", "FULL JOIN {} r ON l.v < r.id"].map(|join| format!("{sql} {}", join.replace("{}", few))),
    );
}

#[test]
fn operators_that_share_a_task_all_spill() {
    let grouped = format!("(SELECT k, max(s) s FROM {} GROUP BY k)", wide("id"));
    let joined = format!("SELECT l.s || r.s s FROM {grouped} l JOIN {grouped} r ON l.k = r.k");
    assert_same_with_little_memory([
        format!("SELECT count(*), max(n) FROM (SELECT count(*) n FROM ({joined}) GROUP BY s)"),
        format!("SELECT right(s, 5) FROM (SELECT * FROM ({joined}) ORDER BY s OFFSET 59998)"),
        format!("SELECT count(DISTINCT s), count(DISTINCT k) FROM {}", wide("id DIV 2")),
    ]);
}

#[test]
fn the_first_rows_of_a_sort_do_not_keep_the_rest_alive() {
    // The first rows come from all over the input.
    let scattered = wide("id * 7919 % 60000");
    assert_same_with_little_memory(
        [10, 2000, 50000]
            .map(|limit| format!("SELECT sum(v), max(s) FROM (SELECT * FROM {scattered} ORDER BY k LIMIT {limit})")),
    );
}

#[test]
fn a_window_over_small_partitions_needs_little_memory() {
    let functions = ["rank() OVER (PARTITION BY k ORDER BY s)", "count(*) OVER (PARTITION BY k)"];
    assert_same_with_little_memory(
        functions.map(|call| format!("SELECT sum(n), max(s) FROM (SELECT s, {call} n FROM {})", wide("id % 500"))),
    );
}

#[test]
fn a_window_holds_only_the_rows_that_its_frames_still_need() {
    let calls = "rank() OVER w + sum(v) OVER w + lag(v, 3) OVER w + last(v, true) OVER w + max(v) OVER w";
    let sql = format!("SELECT sum(n), max(s) FROM (SELECT s, {calls} n FROM {} WINDOW w AS (ORDER BY k))", wide("id"));
    assert_same_with_little_memory([sql]);
}

#[test]
fn aggregates_that_keep_rows_spill() {
    let groups = "SELECT collect_list(s) l, first(s) f, median(v) m FROM";
    let sql = format!(
        "SELECT sum(size(l)), sum(length(f) DIV 1000), sum(m) FROM ({groups} {} GROUP BY k)",
        wide("id % 20000")
    );
    assert_same_with_little_memory([sql]);
}

#[test]
fn a_window_partition_that_outgrows_memory_fails_clearly() {
    for call in ["count(*) OVER ()", "lead(s, 100000) OVER (ORDER BY v)"] {
        let sql = format!("SELECT max(n), max(s) FROM (SELECT s, {call} n FROM {})", wide("id"));
        let error = error_of(&session("local[1]", TIGHT), &sql);
        assert!(error.contains("window") && error.contains("spark.executor.memory"), "{error}");
    }
}
