//! Joins give the same rows in any order, and whichever scans their keys are passed into.

use std::sync::Arc;

use datafusion::arrow::array::{Int32Array, Int64Array, StringArray};

use super::*;

const FACTS: usize = 60_000;

/// `k` is in order, `far` spreads too widely for a bitmap, and `g` has NULLs.
fn write_facts(path: &Path) {
    let mut rng = fastrand::Rng::with_seed(1);
    let groups: Vec<_> = (0..FACTS).map(|_| (rng.u8(..9) > 0).then(|| rng.i32(0..3000))).collect();
    let far = groups.iter().map(|group| group.map(|group| i64::from(group) << 40));
    let names = groups.iter().map(|group| group.map(|group| format!("a name that is long, {group}")));
    let columns: Vec<(&str, ArrayRef)> = vec![
        ("k", Arc::new(Int32Array::from_iter_values((0..FACTS as i32).map(|row| row / 3 - 50)))),
        ("far", Arc::new(Int64Array::from_iter(far))),
        ("name", Arc::new(StringArray::from_iter(names))),
        ("g", Arc::new(Int32Array::from(groups))),
    ];
    write_parquet(path, 7000, columns);
}

/// No key passes a limit, so this is the same table with every row read.
fn unfiltered(table: &str) -> String {
    format!("(SELECT * FROM {table} LIMIT {FACTS})")
}

#[test]
fn keys_that_are_passed_into_a_scan_drop_no_row_that_counts() {
    let dir = tempfile::tempdir().unwrap();
    write_facts(&dir.path().join("f"));
    let session = session("local-cluster[2,1,512]", &[("spark.sql.adaptive.advisoryPartitionSizeInBytes", "1m")]);
    let facts = table(&dir.path().join("f"));
    let few = "(SELECT id * 7 - 9 k, (id * 7) << 40 far, 'a name that is long, ' || id * 7 name FROM range(40) \
               UNION ALL SELECT NULL, NULL, NULL) s";
    let queries = [
        "count(*), sum(f.g), max(f.name) FROM $ f JOIN # ON f.k = s.k",
        "count(*), sum(f.k) FROM $ f JOIN # ON f.far = s.far AND f.name = s.name",
        "count(*), count(f.k) FROM $ f RIGHT JOIN # ON f.g = s.k",
        "count(*), count(s.k) FROM $ f LEFT JOIN # ON f.g = s.k",
        "count(*) FROM $ f ANTI JOIN # ON f.g = s.k",
        "count(*) FROM # ANTI JOIN $ f ON f.g = s.k",
        "count(*) FROM $ f SEMI JOIN # ON f.g = s.k",
        "count(*) FROM $ f JOIN # ON f.g <=> s.k",
        "count(*) FROM $ f JOIN # ON f.g = s.k AND s.far = -1",
        "sum(n) FROM (SELECT g, count(*) n FROM $ GROUP BY g) f JOIN # ON f.g = s.k",
        "sum(n) FROM (SELECT k, rank() OVER (PARTITION BY g ORDER BY k) n FROM $) f JOIN # ON f.k = s.k",
        "sum(n) FROM (SELECT g, rank() OVER (PARTITION BY g ORDER BY k) n FROM $) f JOIN # ON f.g = s.k",
        "count(*) FROM (SELECT k FROM $ UNION ALL SELECT g FROM $) f JOIN # ON f.k = s.k",
        "count(*), count(b) FROM (SELECT a.g, b.k b FROM $ a LEFT JOIN $ b ON a.g = b.k * 2) f JOIN # ON f.g = s.k",
        "count(*) FROM (SELECT g FROM $ a WHERE NOT EXISTS (SELECT 1 FROM $ b WHERE b.k = a.g AND b.g < 999)) f \
         JOIN # ON f.g = s.k",
    ];
    for query in queries {
        let run = |facts: &str| rows(&session, &format!("SELECT {}", query.replace('#', few).replace('$', facts)));
        assert_eq!(run(&facts), run(&unfiltered(&facts)), "{query}");
    }
}

#[test]
fn keys_keep_a_scan_from_opening_other_partitions() {
    let dir = tempfile::tempdir().unwrap();
    for day in ["day=1", "day=2"] {
        std::fs::create_dir(dir.path().join(day)).unwrap();
        write_facts(&dir.path().join(day).join("f"));
    }
    std::fs::create_dir(dir.path().join("day=3")).unwrap();
    std::fs::write(dir.path().join("day=3/f"), "not Parquet").unwrap();
    let session = session(THREADS, &[]);
    let joined = |day| format!("SELECT count(*) FROM {} JOIN range({day}, {day} + 1) ON day = id", table(dir.path()));
    assert_eq!(rows(&session, &joined(2)), [FACTS.to_string()]);
    assert!(error_of(&session, &joined(3)).contains("not a Parquet file"));
}

#[test]
fn random_graphs_of_inner_joins_give_the_rows_of_a_plain_loop() {
    let session = session(THREADS, &[]);
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..40 {
        let sizes: Vec<i64> = (0..rng.usize(3..6)).map(|_| rng.i64(1..9)).collect();
        // Each table has the columns `a`, which is its row's number, and `b`, a narrower remainder of that.
        let column = |rng: &mut fastrand::Rng| (rng.usize(..sizes.len()), rng.bool());
        let conditions: Vec<_> =
            (0..rng.usize(2..7)).map(|_| (column(&mut rng), rng.u8(..4) > 0, column(&mut rng))).collect();
        let name = |(table, is_b): (usize, bool)| format!("t{table}.{}", if is_b { "b" } else { "a" });
        let text = conditions
            .iter()
            .map(|&(l, equal, r)| format!("{} {} {}", name(l), if equal { "=" } else { "<=" }, name(r)));
        let tables =
            sizes.iter().enumerate().map(|(at, n)| format!("(SELECT id a, int(id % 3) b FROM range({n})) t{at}"));
        let sql = format!(
            "SELECT t2.a, t0.b, t1.a FROM {} WHERE {}",
            tables.collect::<Vec<_>>().join(", "),
            text.collect::<Vec<_>>().join(" AND ")
        );
        let expected = (0..sizes.iter().product()).filter_map(|row: i64| {
            let value = |(table, is_b): (usize, bool)| {
                row / sizes[..table].iter().product::<i64>() % sizes[table] % if is_b { 3 } else { i64::MAX }
            };
            let holds = conditions.iter().all(|&(l, equal, r)| value(l) == value(r) || !equal && value(l) < value(r));
            holds.then(|| format!("{},{},{}", value((2, false)), value((0, true)), value((1, false))))
        });
        assert_eq!(sorted(rows(&session, &sql)), sorted(expected.collect()), "{sql}");
    }
}

#[test]
fn a_condition_that_can_fail_sees_no_row_that_an_earlier_join_drops() {
    let session = session(THREADS, &[]);
    let sql = "SELECT count(*) FROM range(3) a JOIN range(1, 5000) b ON a.id = b.id \
               JOIN range(3) c ON a.id = c.id AND 6 / (a.id + c.id) > 1";
    assert_eq!(rows(&session, sql), ["2"]);
}
