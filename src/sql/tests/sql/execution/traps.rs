//! Ways in which a DataFusion plan gives wrong rows, with no error, once it is split over processes.
//!
//! Joins that give rows of their build side are in `joins`, and the global sort is in `sorts`.

use std::sync::Arc;

use datafusion::arrow::array::{Int64Array, StringArray};

use super::*;

/// A folder of 6 files with the ids 0 to 5999, in row groups of 100, each with a long text.
fn numbered_files() -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    for file in 0..6 {
        let ids = file * 1000..(file + 1) * 1000;
        let texts = Arc::new(StringArray::from_iter_values(ids.clone().map(|id| format!("{id:0>1000}"))));
        let columns = vec![("id", Arc::new(Int64Array::from_iter_values(ids)) as _), ("text", texts as _)];
        write_parquet(&dir.path().join(format!("part-{file}")), 100, columns);
    }
    dir
}

#[test]
fn tasks_do_not_steal_each_others_files() {
    let dir = numbered_files();
    let session = session(PROCESSES, &[]);
    for bytes in ["128m", "2m", "70k"] {
        rows(&session, &format!("SET spark.sql.files.maxPartitionBytes={bytes}"));
        let sql = format!("SELECT count(*), count(DISTINCT id), sum(id) FROM {}", table(dir.path()));
        assert_eq!(rows(&session, &sql), ["6000,6000,17997000"], "{bytes}");
    }
}

#[test]
fn no_scan_waits_for_a_dynamic_filter_from_another_stage() {
    let dir = numbered_files();
    let files = table(dir.path());
    for settings in [&[], NO_BROADCAST] {
        let session = session(PROCESSES, settings);
        let join = format!("SELECT count(*), sum(f.id) FROM range(0, 6000, 1500) r JOIN {files} f ON r.id = f.id");
        assert_eq!(rows(&session, &join), ["4,9000"]);
        assert_eq!(rows(&session, &format!("SELECT id FROM {files} ORDER BY id DESC LIMIT 2")), ["5999", "5998"]);
        assert_eq!(rows(&session, &format!("SELECT min(id), max(id) FROM {files}")), ["0,5999"]);
    }
}

#[test]
fn not_in_sees_a_null_in_any_partition() {
    for settings in [&[], NO_BROADCAST] {
        let session = session(PROCESSES, settings);
        let count = |inner: &str| {
            let outer = "(SELECT nullif(id, 99) k FROM range(100))";
            rows(&session, &format!("SELECT count(*) FROM {outer} WHERE k NOT IN ({inner})"))
        };
        assert_eq!(count("SELECT nullif(id, 77) FROM range(40)"), ["59"]);
        assert_eq!(count("SELECT nullif(id, 33) FROM range(40)"), ["0"]);
        assert_eq!(count("SELECT nullif(id, 33) FROM range(40) WHERE id % 50 = 45"), ["100"]);
    }
}

#[test]
fn a_nested_loop_join_that_spills_does_not_wait_for_other_partitions() {
    let session = session("local[2]", &[("spark.driver.memory", "32m")]);
    // The left side cannot be copied, so each task holds all 60 MB of the right.
    let wide = "(SELECT id, repeat('x', 1000) || id s FROM range(60000))";
    let sql = format!("SELECT count(*), count(s) FROM range(0, 8, 1, 4) l LEFT JOIN {wide} r ON r.id < l.id");
    assert_eq!(rows(&session, &sql), ["29,28"]);
}

#[test]
fn scalar_subqueries_reach_every_stage() {
    let session = session(PROCESSES, NO_BROADCAST);
    let top = "(SELECT max(id) FROM range(100) WHERE id < (SELECT count(*) FROM range(50)))";
    let sql = format!(
        "SELECT id % 2, sum(id + {top}) - {top} FROM range(0, 1000, 1, 3) WHERE id > {top} * 20 GROUP BY 1 ORDER BY 1"
    );
    assert_eq!(rows(&session, &sql), ["0,9302", "1,10341"]);
    assert_eq!(rows(&session, "SELECT (SELECT id FROM range(9) WHERE id > 9) FROM range(2)"), ["NULL", "NULL"]);
    // The two rows are in different tasks.
    let error = error_of(&session, "SELECT (SELECT id FROM range(100) WHERE id IN (0, 99))");
    assert!(error.starts_with("[SCALAR_SUBQUERY_TOO_MANY_ROWS]"), "{error}");
}

#[test]
fn inputs_that_are_consumed_whole_are_not_trimmed() {
    for settings in [&[], NO_BROADCAST] {
        let session = session(PROCESSES, settings);
        let groups = "(SELECT id % 10 k FROM range(0, 100, 1, 3) GROUP BY 1)";
        assert_eq!(
            rows(&session, &format!("SELECT count(*), sum(a.k * b.k) FROM {groups} a, {groups} b")),
            ["100,2025"]
        );
        assert_eq!(
            rows(&session, &format!("SELECT count(*) FROM (SELECT * FROM {groups} LIMIT 7), range(50)")),
            ["350"]
        );
        assert_eq!(
            rows(&session, &format!("SELECT max(n) FROM (SELECT row_number() OVER (ORDER BY k) n FROM {groups})")),
            ["10"]
        );
    }
}

#[test]
fn each_branch_of_a_union_is_read_once() {
    let session = session(PROCESSES, NO_BROADCAST);
    let union = "SELECT id k FROM range(0, 10, 1, 3) UNION ALL SELECT count(*) FROM range(5) UNION ALL SELECT NULL \
                 UNION ALL SELECT id % 4 FROM range(0, 100, 1, 3) GROUP BY 1";
    assert_eq!(rows(&session, &format!("SELECT count(*), count(k), sum(k) FROM ({union})")), ["16,15,56"]);
    let joined = format!("SELECT k, count(*) FROM ({union}) JOIN range(3, 6) ON k = id GROUP BY k ORDER BY k");
    assert_eq!(rows(&session, &joined), ["3,2", "4,1", "5,2"]);
}

/// Routing by arrival, as round-robin does, would let a task that runs again send its rows elsewhere.
#[test]
fn rows_take_the_same_route_in_every_run() {
    let sql = "SELECT k, n FROM (SELECT id % 500 k, count(*) n FROM range(20000) GROUP BY 1) JOIN range(400) ON k = id";
    let first = rows(&session(PROCESSES, NO_BROADCAST), sql);
    assert_eq!(first.len(), 400);
    for _ in 0..3 {
        assert_eq!(rows(&session(PROCESSES, NO_BROADCAST), sql), first);
    }
}

#[test]
fn a_few_strings_do_not_drag_their_pages_along() {
    let dir = numbered_files();
    // The texts take 6 MB, and the 60 that are kept 60 kB.
    let session = session(PROCESSES, &[("spark.driver.maxResultSize", "1m")]);
    let kept = format!("FROM {} WHERE id % 100 = 7", table(dir.path()));
    for sql in [format!("SELECT text {kept}"), format!("SELECT named_struct('s', text) {kept} ORDER BY id")] {
        let batches = session.sql(&sql).unwrap().collect().unwrap();
        assert_eq!(batches.iter().map(RecordBatch::num_rows).sum::<usize>(), 60);
    }
}

#[test]
fn a_few_rows_do_not_count_as_the_buffers_that_they_were_built_in() {
    let session = session(THREADS, &[("spark.driver.maxResultSize", "1m")]);
    let sql =
        "SELECT id, 'long enough to leave the view ' || id, array(id) FROM range(0, 20000, 1, 200) WHERE id % 100 = 7";
    assert_eq!(rows(&session, sql).len(), 200);
}

#[test]
fn a_query_has_one_clock_and_no_state_that_outlives_a_task() {
    let session = session(PROCESSES, NO_BROADCAST);
    let times = "SELECT current_timestamp() t FROM range(0, 100, 1, 10) UNION ALL SELECT (SELECT current_timestamp())";
    assert_eq!(rows(&session, &format!("SELECT count(DISTINCT t) FROM ({times})")), ["1"]);
    assert_ne!(rows(&session, "SELECT current_timestamp()"), rows(&session, "SELECT current_timestamp()"));
    // Many tasks of one stage run on each executor, and a table that is named twice is read twice.
    let twice = "WITH t AS (SELECT id FROM range(0, 200, 1, 20)) SELECT count(*) FROM t a JOIN t b ON a.id = b.id + 50";
    assert_eq!(rows(&session, twice), ["150"]);
}

#[test]
fn all_executors_hash_every_type_alike() {
    let session = session(PROCESSES, &[]);
    let keys = [
        "id % 50",
        "CAST(id % 50 AS STRING)",
        "repeat('long enough to leave the view ', CAST(id % 2 AS INT)) || id % 50",
        "CAST(id % 50 AS DECIMAL(20, 2))",
        "CAST(id % 50 AS DOUBLE) * if(id < 5000, 1, -1) * if(id % 50 = 0, 1, if(id < 5000, 1, -1))",
        "nullif(id % 50, 3), nullif(id % 5, 1)",
        "named_struct('a', id % 50, 'b', 'x' || id % 2)",
    ];
    for key in keys {
        let sql = format!("SELECT count(*), min(n) FROM (SELECT count(*) n FROM range(0, 10000, 1, 9) GROUP BY {key})");
        assert_eq!(rows(&session, &sql), ["50,200"], "{key}");
    }
}

#[test]
fn a_plan_is_not_limited_by_the_size_of_a_message() {
    let session = session(PROCESSES, &[]);
    // The constant is folded on the driver, and so travels in the plan.
    let sql = "SELECT max(length(repeat('x', 20000000) || id)) FROM range(2)";
    assert_eq!(rows(&session, sql), ["20000001"]);
}
