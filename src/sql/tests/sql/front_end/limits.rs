use firesteel_sql::limits::{MAX_DEPTH, MAX_SCRIPT_BYTES};

use super::error_of;
use crate::support::{PROCESSES, rows, session};

fn list(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

fn nest(depth: usize, open: &str, core: &str, close: &str) -> String {
    format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn long_lists_and_chains_run() {
    let session = session(PROCESSES, &[]);
    let count_where = |condition: String| format!("SELECT count(*) FROM range(100) WHERE {condition}");
    for (query, answer) in [
        (count_where(list(2000, " OR ", |i| format!("id = {}", i * 2))), "50"),
        (count_where(list(2000, " AND ", |i| format!("id <> {}", i * 2))), "50"),
        (count_where(format!("id IN ({})", list(5000, ", ", |i| (i * 2).to_string()))), "50"),
        (format!("SELECT sum(col1) FROM VALUES {}", list(5000, ", ", |i| format!("({i}, 'x')"))), "12497500"),
        (format!("SELECT sum(a) FROM ({})", list(600, " UNION ALL ", |i| format!("SELECT {i} AS a"))), "179700"),
        (format!("SELECT CASE id {} END FROM range(7, 8)", list(1000, " ", |i| format!("WHEN {i} THEN -{i}"))), "-7"),
    ] {
        assert_eq!(rows(&session, &query), [answer], "{query:.80}");
    }
}

#[test]
fn deep_nesting_runs_and_is_accepted_up_to_the_limit() {
    let session = session(PROCESSES, &[]);
    let queries = |depth| {
        [
            format!("SELECT {} FROM range(1, 2)", list(depth, " + ", |_| "id".into())),
            format!("SELECT {} * {depth} FROM range(1, 2)", nest(depth, "(", "id", ")")),
            nest(depth, "SELECT id + 1 AS id FROM (", "SELECT * FROM range(1)", ")"),
        ]
    };
    let depth = MAX_DEPTH - 5;
    for query in queries(depth) {
        assert_eq!(rows(&session, &query), [depth.to_string()], "{query:.80}");
    }
}

/// The optimizer is not shown an expression past a certain size, so each of these is on both sides of that.
#[test]
fn large_expressions_mean_what_small_ones_do() {
    let session = session(PROCESSES, &[]);
    for depth in [5, 70] {
        let sum = nest(depth, "", "x", " + y");
        let pairs = "(SELECT id AS x, nullif(id % 2, 3) AS y FROM range(4))";
        let guarded = nest(depth, "CASE WHEN x = 0 THEN 0 ELSE ", "6 DIV x", " END");
        for (query, answer) in [
            (format!("SELECT sum({sum}) FROM {pairs}"), 6 + 2 * depth),
            (format!("SELECT sum(x) FROM {pairs} JOIN range(3) ON id = x WHERE {sum} + id > {depth} AND x > 0"), 1),
            (format!("SELECT sum({guarded}) FROM {pairs}"), 11),
            (format!("SELECT max(transform(array(x), x -> {sum})[0]) FROM {pairs}"), 3 + depth),
            (format!("SELECT {}", nest(depth, "", "size(array(now()))", " + 1")), 1 + depth),
            (
                format!(
                    "SELECT sum(x) FROM {} WHERE y = 1",
                    nest(depth, "(SELECT x + y AS x, y, 1 DIV 0 FROM ", pairs, ")")
                ),
                4 + 2 * depth,
            ),
        ] {
            assert_eq!(rows(&session, &query), [answer.to_string()], "{query:.80}");
        }
    }
}

#[test]
fn a_table_of_two_thousand_columns_is_written_read_joined_and_aggregated() {
    let (folder, session) = (tempfile::tempdir().unwrap(), session(PROCESSES, &[]));
    let (path, columns) = (folder.path().display(), list(2000, ", ", |i| format!("id + {i} AS c{i}")));
    session
        .sql(&format!("INSERT OVERWRITE DIRECTORY '{path}' USING parquet SELECT {columns} FROM range(0, 4, 1, 1)"))
        .unwrap();
    let sums = list(2000, ", ", |i| format!("sum(c{i})"));
    let query = format!("SELECT {sums} FROM parquet.`{path}` JOIN range(3) ON c0 = id WHERE c1999 > 1999");
    assert_eq!(rows(&session, &query), [list(2000, ",", |i| (3 + 2 * i).to_string())]);
}

#[test]
fn a_wide_select_list_gives_what_narrow_ones_do() {
    let session = session("local[2]", &[]);
    let columns = list(100, ", ", |i| format!("nullif(id * {i}, 2) AS c{i}"));
    let from =
        format!("FROM (SELECT {columns} FROM range(3) ORDER BY c1 LIMIT 3) a JOIN (SELECT 1 AS c7) b ORDER BY c3");
    let kinds = [
        "CASE WHEN c9 > c# THEN c1 WHEN c# IS NULL THEN c99 ELSE c# - c2 END",
        "c# IN (c2, 4, c50)",
        "transform(array(c#, a.c7), x -> x + b.c7 + c98)",
        "CAST(c# AS STRING) LIKE '%4' OR NOT c# <=> c4",
        "c#",
    ];
    let item = |i: usize| kinds[i % kinds.len()].replace('#', &(i + 10).to_string());
    let part = |start: usize| rows(&session, &format!("SELECT {} {from}", list(30, ", ", |i| item(start + i))));
    let parts = [0, 30, 60].map(part);
    let joined: Vec<_> = (0..3).map(|row| list(3, ",", |at| parts[at][row].clone())).collect();
    assert_eq!(rows(&session, &format!("SELECT {} {from}", list(90, ", ", item))), joined);
}

#[test]
fn what_is_past_a_limit_is_refused_and_does_not_overflow_the_stack() {
    let deep = 5_000;
    for script in [
        format!("SELECT {}", nest(deep, "(", "1", ")")),
        format!("SELECT {}", nest(deep, "abs(", "1", ")")),
        format!("SELECT {}", nest(deep, "NOT ", "true", "")),
        format!("SELECT {}", nest(deep, "CASE WHEN true THEN ", "1", " END")),
        format!("SELECT {}", nest(100_000, "", "1", " + 1")),
        format!("SELECT {}", nest(deep, "", "1", " DIV 1")),
        format!("SELECT {}", nest(deep, "", "1", "::INT")),
        format!("SELECT CAST(NULL AS {})", nest(deep, "ARRAY<", "INT", ">")),
        nest(deep, "SELECT * FROM (", "SELECT 1", ")"),
        format!("SELECT 1 FROM {}", nest(deep, "(", "range(1)", ")")),
        format!("SELECT 1 FROM {}", list(deep, ", ", |_| "range(1)".into())),
        list(deep, " EXCEPT ", |_| "SELECT 1".into()),
        format!("SELECT {}", nest(deep, "- ", "a", "")),
        format!("SELECT {}", nest(deep, "", "a", "[0].b:c")),
        format!("SELECT {}", nest(deep, "a[", "0", "]")),
        format!("SELECT {}", nest(deep, "x -> ", "x", "")),
        format!("SELECT {}", nest(deep, "f(a => ", "1", ")")),
        format!("SELECT {}", nest(deep, "f() OVER (ORDER BY ", "1", ")")),
        format!("SELECT {}", nest(30, "(", "1", &format!("{})", " + 1".repeat(30)))),
        format!("SELECT 1 GROUP BY {}", nest(deep, "GROUPING SETS (", "1", ")")),
        format!("SELECT * FROM {}", nest(deep, "f(TABLE(FROM ", "t", "))")),
        nest(deep, "", "FROM t", " LATERAL VIEW explode(a) e"),
        nest(deep, "", "FROM t", " PIVOT (max(a) FOR b IN (1))"),
        nest(deep, "", "FROM t", " |> WHERE true"),
        nest(deep, "FROM t, LATERAL (", "SELECT 1", ")"),
        nest(deep, "WITH RECURSIVE t AS (", "SELECT 1", ") TABLE t"),
        nest(600, "SELECT /*+ h((", "SELECT 1", ")) */ 1"),
        "SET spark.sql.variable.substitute=false; SET b=${b}; RESET spark.sql.variable.substitute; SELECT ${b}"
            .to_owned(),
        "CREATE TEMP FUNCTION f() RETURN 1; CREATE OR REPLACE TEMP FUNCTION f() RETURN f(); SELECT f()".to_owned(),
        // Each of these doubles at every level.
        format!("SELECT {} FROM range(1)", nest(60, "CASE ", "id", " WHEN 1 THEN 1 WHEN 2 THEN 2 END")),
        format!("SELECT {}", nest(60, "CAST(", "CAST(id AS STRING)", " LIKE ANY ('a%b', 'b%a') AS STRING)"))
            + " FROM range(1)",
        nest(60, "SELECT f() OVER w, f() OVER w WINDOW w AS (ORDER BY (", "SELECT 1", "))"),
        format!("SELECT id AS a0, {} FROM range(1)", list(60, ", ", |i| format!("a{i} + a{i} AS a{}", i + 1))),
        format!(
            "WITH t0 AS (SELECT 1), {} TABLE t60",
            list(60, ", ", |i| format!("t{} AS (SELECT 1 FROM t{i}, t{i})", i + 1))
        ),
        nest(60, "SELECT (SELECT count(*) FROM range(1) WHERE id < n) AS n FROM (", "SELECT 1 AS n", ")"),
        // Each of these is flat as written, and deep once written out.
        format!("SELECT id AS a0, {} FROM range(1)", list(2000, ", ", |i| format!("a{i} + 1 AS a{}", i + 1))),
        format!(
            "WITH t0 AS (SELECT 1), {} TABLE t2000",
            list(2000, ", ", |i| format!("t{} AS (SELECT 1 FROM t{i})", i + 1))
        ),
        " ".repeat(MAX_SCRIPT_BYTES + 1),
    ] {
        let error = error_of(&script);
        assert_eq!(error.class(), Some("STATEMENT_TOO_COMPLEX"), "{script:.80}: {:.200}", error.to_string());
    }
}
