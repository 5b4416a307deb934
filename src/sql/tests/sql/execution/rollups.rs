//! `ROLLUP` and `CUBE` give what a union of their grouping sets gives.

use super::*;

#[test]
fn each_grouping_set_has_the_rows_that_it_has_alone() {
    let session = session(THREADS, &[]);
    let calls = "count(*), count(v), sum(v) FILTER (WHERE v > 3), avg(decimal(v)), min(string(v)), max(v)";
    for size in [0, 1, 2, 30000] {
        let t = format!("(SELECT nullif(id % 3, 0) a, string(id % 4) b, nullif(id % 11, 5) v FROM range({size}))");
        for (grouping, sets) in [
            ("ROLLUP (a, b)", &["a, b", "a, NULL", "NULL, NULL"][..]),
            ("CUBE (a, b)", &["a, b", "a, NULL", "NULL, b", "NULL, NULL"]),
            ("GROUPING SETS ((a, b), (b), (b))", &["a, b", "NULL, b", "NULL, b"]),
        ] {
            let alone = |set| rows(&session, &format!("SELECT {set}, {calls} FROM {t} GROUP BY 1, 2"));
            let together = rows(&session, &format!("SELECT a, b, {calls} FROM {t} GROUP BY {grouping}"));
            assert_eq!(sorted(together), sorted(sets.iter().flat_map(alone).collect()), "{grouping} of {size} rows");
        }
    }
}
