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
    // DataFusion's planning takes cubic time in an expression's depth, which is too slow here at the limit.
    for query in queries(100) {
        assert_eq!(rows(&session, &query), ["100"], "{query:.80}");
    }
    for query in queries(MAX_DEPTH - 5) {
        assert!(session.sql(&query).is_ok(), "{query:.80}");
    }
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
        // Each of these doubles at every level.
        format!("SELECT {} FROM range(1)", nest(60, "CASE ", "id", " WHEN 1 THEN 1 WHEN 2 THEN 2 END")),
        format!("SELECT {}", nest(60, "CAST(", "CAST(id AS STRING)", " LIKE ANY ('a%b', 'b%a') AS STRING)"))
            + " FROM range(1)",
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
