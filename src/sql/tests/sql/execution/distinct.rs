//! Several `DISTINCT` aggregates in one query give what each gives alone, from a subquery of distinct rows.

use super::*;

#[test]
fn distinct_aggregates_beside_others_see_only_their_own_rows() {
    let session = session(THREADS, &[]);
    let mut rng = fastrand::Rng::with_seed(5);
    let arguments = ["a", "b", "a + 1", "CAST(NULL AS INT)", "3"];
    for size in [0, 1, 200, 200, 200, 200] {
        let t = format!("(SELECT id % 3 g, nullif(id % 7, 0) a, nullif(id % 11, 4) b FROM range({size}))");
        let (mut together, mut alone) = (Vec::new(), Vec::new());
        for _ in 0..4 {
            let (function, argument) = (rng.choice(["count", "sum", "avg"]).unwrap(), rng.choice(arguments).unwrap());
            let (quantifier, filter) =
                (rng.choice(["DISTINCT", "ALL"]).unwrap(), rng.choice(["true", "b > 5"]).unwrap());
            together.push(format!("{function}({quantifier} {argument}) FILTER (WHERE {filter})"));
            let values = format!("SELECT {quantifier} {argument} v FROM {t} WHERE {filter} AND {{group}}");
            alone.push(format!("(SELECT {function}(v) FROM ({values}))"));
        }
        let (together, alone) = (together.join(", "), alone.join(", "));
        let expected = |group: &str| rows(&session, &format!("SELECT {}", alone.replace("{group}", group))).remove(0);
        assert_eq!(rows(&session, &format!("SELECT {together} FROM {t}")), [expected("true")], "{together}");
        let groups: Vec<_> = (0..size.min(3)).map(|group| expected(&format!("g = {group}"))).collect();
        assert_eq!(rows(&session, &format!("SELECT {together} FROM {t} GROUP BY g ORDER BY g")), groups, "{together}");
    }
}

#[test]
fn the_argument_of_a_distinct_aggregate_cannot_fail_on_a_row_that_its_filter_drops() {
    let sql = "SELECT count(DISTINCT 6 DIV id) FILTER (WHERE id > 0), count(DISTINCT id), count(*) FROM range(6)";
    assert_eq!(rows(&session(THREADS, &[]), sql), ["4,6,6"]);
}
