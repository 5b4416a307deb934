//! Order across tasks.

use std::sync::Arc;

use datafusion::arrow::array::{Int32Array, StringArray};

use super::*;

#[test]
fn a_sort_over_many_tasks_gives_one_order() {
    let mut rng = fastrand::Rng::with_seed(3);
    let word = |rng: &mut fastrand::Rng| (0..rng.usize(1..20)).map(|_| rng.char('a'..='c')).collect::<String>();
    let mut data: Vec<_> = (0..3000).map(|_| ((rng.u8(..9) > 0).then(|| rng.i32(-20..20)), word(&mut rng))).collect();
    let dir = tempfile::tempdir().unwrap();
    let numbers = Arc::new(Int32Array::from_iter(data.iter().map(|row| row.0)));
    let words = Arc::new(StringArray::from_iter_values(data.iter().map(|row| &row.1)));
    write_parquet(&dir.path().join("part"), 100, vec![("n", numbers), ("w", words)]);

    data.sort_by(|a, b| b.0.cmp(&a.0).then(a.1.cmp(&b.1)));
    let expected: Vec<_> =
        data.iter().map(|(n, w)| format!("{},{w}", n.map_or("NULL".to_owned(), |n| n.to_string()))).collect();
    let session = session(PROCESSES, &[]);
    for order in ["n DESC, w", "-n NULLS LAST, w || ''"] {
        let sql = format!("SELECT * FROM {} ORDER BY {order}", table(dir.path()));
        assert_eq!(rows(&session, &sql), expected);
        assert_eq!(rows(&session, &format!("{sql} LIMIT 500 OFFSET 700")), expected[700..1200]);
        assert_eq!(rows(&session, &format!("{sql} OFFSET 2000")), expected[2000..]);
    }
}

#[test]
fn a_limit_runs_only_the_tasks_that_it_needs() {
    let session = session(THREADS, &[]);
    // Each task has ten rows, and the last would fail.
    let numbers = "SELECT id FROM range(0, 1000, 1, 100) WHERE id % 10 = 0 AND 999 DIV (990 - id) > 0";
    assert_eq!(rows(&session, &format!("{numbers} LIMIT 2")), ["0", "10"]);
    assert_eq!(rows(&session, &format!("{numbers} LIMIT 2 OFFSET 30")), ["300", "310"]);
    assert_eq!(rows(&session, "SELECT id FROM range(0, 1000, 1, 100) WHERE id > 997 LIMIT 5"), ["998", "999"]);
}

#[test]
fn a_sort_of_no_rows_or_of_equal_keys_works() {
    let session = session(THREADS, &[]);
    assert_eq!(rows(&session, "SELECT id FROM range(5000) WHERE id % 2 = 3 ORDER BY id"), [""; 0]);
    assert_eq!(rows(&session, "SELECT id DIV 5000 k FROM range(5000) ORDER BY k"), ["0"; 5000]);
}

#[test]
fn a_sort_and_an_aggregate_larger_than_memory_spill() {
    let settings = [("spark.driver.memory", "48m"), ("spark.sql.shuffle.partitions", "1")];
    let session = session("local[1]", &settings);
    let wide = "SELECT id, repeat('x', 200) || id s FROM range(400000)";
    assert_eq!(
        rows(&session, &format!("SELECT count(*), max(n) FROM (SELECT count(*) n FROM ({wide}) GROUP BY s)")),
        ["400000,1"]
    );
    let sql = format!("SELECT id FROM (SELECT * FROM ({wide}) ORDER BY s OFFSET 399999)");
    assert_eq!(rows(&session, &sql), ["99999"]);
}

/// A sort with a limit is DataFusion's, and one without is ours.
#[test]
fn keys_of_every_type_sort_as_they_do_with_a_limit_and_ties_keep_their_order() {
    let session = session("local[1]", &[]);
    let mut rng = fastrand::Rng::with_seed(11);
    let keys = [
        "# % 2 = 0",
        "tinyint(# % 100)",
        "# % 3",
        "#",
        "elt(int(pmod(#, 3)) + 1, '-9223372036854775808', '0', '9223372036854775807')::BIGINT",
        "(# % 9 || repeat('9', 37))::DECIMAL(38, 0)",
        "(# % 1000 / 7)::DECIMAL(9, 2)",
        "elt(int(pmod(#, 6)) + 1, 'NaN', '-Infinity', '-0.0', '0.0', '-1.5', '2e-300')::DOUBLE",
        "float(# % 50 / 3)",
        "date_add(DATE '1970-01-01', int(# % 9))",
        "timestamp_seconds(# % 9)",
        "make_dt_interval(int(# % 4))",
        "make_ym_interval(int(# % 4))",
        "repeat('a', int(pmod(#, 23))) || repeat(chr(0), int(pmod(# DIV 23, 3)))",
        "'a long and common start ' || # % 5 || 'é'",
        "unhex(repeat(if(# > 0, 'FF', '00'), int(pmod(#, 17))))",
        "array(# % 2, nullif(# % 3, 0))",
        "struct(# % 2, string(# % 3))",
        "CAST(NULL AS INT)",
        "NULL",
    ];
    for round in 0..3 * keys.len() {
        let (mut columns, mut order) = (Vec::new(), Vec::new());
        for at in 0..rng.usize(1..5) {
            let key = if at == 0 { keys[round % keys.len()] } else { rng.choice(keys).unwrap() };
            let key = key.replace('#', &format!("xxhash64(id, {at})"));
            columns.push(format!("if(hash(id, {at}) % {} = 1, NULL, {key}) k{at}", rng.choice([1, 7]).unwrap()));
            let (direction, nulls) = (rng.choice(["ASC", "DESC"]).unwrap(), rng.choice(["FIRST", "LAST"]).unwrap());
            order.push(format!("k{at} {direction} NULLS {nulls}"));
        }
        let size = if round % 10 == 0 { 9000 } else { 300 };
        let input = format!("SELECT id, {} FROM range(0, {size}, 1, 1)", columns.join(", "));
        let sql = format!("SELECT id FROM ({input}) ORDER BY {}", order.join(", "));
        assert_eq!(rows(&session, &sql), rows(&session, &format!("{sql}, id LIMIT {size}")), "{sql}");
    }
}
