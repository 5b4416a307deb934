//! Functions in whole queries: across processes, and on columns from Parquet.

use std::fs::File;

use datafusion::arrow::array::{
    Int32Builder, ListArray, MapBuilder, RecordBatch, StringArray, StringBuilder, StructArray,
};
use datafusion::arrow::datatypes::{DataType, Field, Float64Type};
use datafusion::parquet::arrow::ArrowWriter;

use super::array;
use crate::support::{PROCESSES, error_of, rows, session};

#[test]
fn aggregates_do_not_depend_on_how_rows_are_spread_over_tasks() {
    let query = |slices: usize, groups: &str| {
        format!(
            "SELECT sum(i), avg(i), sum(m), avg(m), avg(m * m), min(d), max(d), bit_and(i), bit_xor(i), median(i),
                 round(stddev(i), 6), sum(DISTINCT m), count(DISTINCT i, m), size(collect_set(d)),
                 size(collect_list(m)), max_by(id, -id), sum(i * INTERVAL 1 HOUR), sum(m) FILTER (WHERE i > 50),
                 round(covar_samp(i, m), 6), round(kurtosis(i), 6), percentile(m, array(0.1, 0.7), i), mode(i, true),
                 approx_percentile(i, 0.5), approx_count_distinct(id), listagg(i) WITHIN GROUP (ORDER BY m, id),
                 md5(bitmap_construct_agg(id)), md5(count_min_sketch(i, 0.1D, 0.9D, 1)), min(array(m, i)),
                 md5(theta_sketch_agg(id, 5)), hll_sketch_estimate(hll_sketch_agg(i)), approx_top_k(i * 0, 2),
                 rank() OVER (ORDER BY sum(i), min(id))
             FROM (SELECT id, nullif(id * id % 101, 4) i, CAST(id % 997 / 8 AS DECIMAL(15,2)) m, sqrt(id % 13 - 1) d
                   FROM range(0, 3000, 1, {slices}))
             {groups}"
        )
    };
    let (one_task, cluster) = (session("local[1]", &[]), session(PROCESSES, &[]));
    for groups in ["", "GROUP BY id % 40 ORDER BY id % 40"] {
        assert_eq!(rows(&cluster, &query(9, groups)), rows(&one_task, &query(1, groups)));
    }
    // Each task's sum is in range, and only their total is not.
    let error = error_of(&cluster, "SELECT sum(id + 4611686018427387904) FROM range(0, 4, 1, 4)");
    assert!(error.contains("[ARITHMETIC_OVERFLOW]"), "{error}");
    assert_eq!(rows(&cluster, "SELECT count(DISTINCT current_timestamp()) FROM range(0, 100, 1, 8)"), ["1"]);
}

#[test]
fn a_frame_has_the_aggregates_of_the_rows_that_a_join_finds() {
    let (session, mut rng) = (session("local[2]", &[]), fastrand::Rng::with_seed(3));
    let calls =
        ["sum(b.v)", "count(b.v)", "max(string(b.v))", "min_by(b.v, b.id)", "mode(b.v, true)", "percentile(b.v, 0.3)"];
    for _ in 0..12 {
        let table =
            format!("(SELECT id, id DIV 250 g, id DIV 3 k, nullif(id * {} % 13, 0) v FROM range(300))", rng.u8(1..13));
        let (unit, key) = if rng.bool() { ("ROWS", "id") } else { ("RANGE", "k") };
        let low = [-1000, rng.i32(-40..10)][rng.usize(..2)];
        let high = [1000, low.max(-40) + rng.i32(0..60)][rng.usize(..2)];
        let window = format!("PARTITION BY g ORDER BY {key} {unit} BETWEEN {low} FOLLOWING AND {high} FOLLOWING");
        let over = calls.map(|call| format!("{call} OVER w")).join(", ");
        let joined =
            format!("{table} a LEFT JOIN {table} b ON a.g = b.g AND b.{key} - a.{key} BETWEEN {low} AND {high}");
        assert_eq!(
            rows(&session, &format!("SELECT id, {over} FROM {table} b WINDOW w AS ({window}) ORDER BY id")),
            rows(&session, &format!("SELECT a.id, {} FROM {joined} GROUP BY a.id ORDER BY a.id", calls.join(", "))),
            "{window}"
        );
    }
}

#[test]
fn nested_columns_from_parquet_pass_through_and_display_as_in_spark() {
    let list = ListArray::from_iter_primitive::<Float64Type, _, _>([Some(vec![Some(1e10), None]), None, Some(vec![])]);
    let mut map = MapBuilder::new(None, StringBuilder::new(), Int32Builder::new());
    for (key, value) in [("a", Some(1)), ("b", None)] {
        map.keys().append_value(key);
        map.values().append_option(value);
    }
    [true, false, true].into_iter().for_each(|is_valid| map.append(is_valid).unwrap());
    let names = array(StringArray::from(vec!["x", "hidden", "z"]));
    let fields = vec![Field::new("name", DataType::Utf8, false)];
    let record = StructArray::new(fields.into(), vec![names], Some(vec![true, false, true].into()));
    let batch =
        RecordBatch::try_from_iter([("l", array(list)), ("m", array(map.finish())), ("s", array(record))]).unwrap();

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("nested.parquet");
    let mut writer = ArrowWriter::try_new(File::create(&path).unwrap(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();

    let session = session(PROCESSES, &[]);
    let select = |columns| rows(&session, &format!("SELECT {columns} FROM parquet.`{}` ORDER BY l", path.display()));
    assert_eq!(select("*"), ["NULL,NULL,NULL", "[],{},{z}", "[1.0E10, NULL],{a -> 1, b -> NULL},{x}"]);
    assert_eq!(select("CAST(m AS STRING), size(m), s.name"), ["NULL,NULL,NULL", "{},0,z", "{a -> 1, b -> null},2,x"]);
    assert_eq!(select("CAST(m AS MAP<STRING, DOUBLE>)"), ["NULL", "{}", "{a -> 1.0, b -> NULL}"]);
    assert_eq!(select("coalesce(l, array(0)), if(l IS NULL, NULL, m)")[..2], ["[0.0],NULL", "[],{}"]);
}

#[test]
fn calls_that_double_their_argument_are_refused_before_they_exhaust_memory() {
    let session = session("local[1]", &[]);
    let nest = |template: &str, depth| (0..depth).fold("id".to_owned(), |inner, _| template.replace('?', &inner));
    for template in ["nullif(?, 1)", "nanvl(?, 1)", "coalesce(?, 1 / id)", "int(? BETWEEN 0 AND 1)"] {
        assert_eq!(rows(&session, &format!("SELECT {} = 2 FROM range(2, 3)", nest(template, 3))).len(), 1);
        let error = error_of(&session, &format!("SELECT {} FROM range(2, 3)", nest(template, 20)));
        assert!(error.contains("[STATEMENT_TOO_COMPLEX]"), "{template}: {error}");
    }
}
