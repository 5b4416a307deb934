//! A few rows that have to meet are read by one task, unless that could show.

use super::*;

#[test]
fn only_few_rows_with_exact_results_skip_their_shuffle() {
    let session = session("local[2]", &[]);
    let stages = || session.context().status().stages().len();
    for (sql, expected, is_one_stage) in [
        ("SELECT count(*), sum(id), max(id) FROM range(1000) WHERE id % 2 = 0", "500,249500,998", true),
        ("SELECT id % 2, count(*) FROM range(9) GROUP BY 1 ORDER BY 2", "1,4 0,5", true),
        ("SELECT id FROM range(4) ORDER BY -id", "3 2 1 0", true),
        ("SELECT count(*) FROM range(100000)", "100000", false),
        ("SELECT max(id) FROM range(0, 10, 1, 2)", "9", false),
        ("SELECT max(spark_partition_id()) FROM range(10)", "1", false),
        ("SELECT count(*) FROM range(10) WHERE spark_partition_id() = 1", "5", false),
        ("SELECT sum(if(id = 0, 1e16, 1e0)) - 1e16 FROM range(4)", "2.0", false),
    ] {
        let before = stages();
        assert_eq!(rows(&session, sql).join(" "), expected, "{sql}");
        assert_eq!(stages() - before == 1, is_one_stage, "{sql}");
    }
}
