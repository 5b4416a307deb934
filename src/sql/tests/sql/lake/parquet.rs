//! Parquet's types and statistics.

use datafusion::arrow::array::*;
use datafusion::arrow::datatypes::Int32Type;

use super::*;

#[test]
fn columns_are_found_by_name_in_any_case_and_order() {
    let dir = tempfile::tempdir().unwrap();
    write_parquet(&dir.path().join("1"), 9, vec![("id", Arc::new(Int64Array::from(vec![1]))), ("n", ints(&[10]))]);
    write_parquet(&dir.path().join("2"), 9, vec![("extra", ints(&[0])), ("N", ints(&[20])), ("ID", ints(&[2]))]);
    write_parquet(&dir.path().join("3"), 9, vec![("id", ints(&[3]))]);
    let (session, files) = (session(THREADS, &[]), table(dir.path()));
    assert_eq!(rows(&session, &format!("SELECT * FROM {files}")), ["1,10", "2,20", "3,NULL"]);
    assert_eq!(rows(&session, &format!("SELECT n FROM {files} WHERE id = 2")), ["20"]);
    assert_eq!(rows(&session, &format!("SELECT id FROM {files} WHERE n IS NULL")), ["3"]);
}

#[test]
fn types_that_spark_lacks_are_read_as_spark_reads_them() {
    let dir = tempfile::tempdir().unwrap();
    let columns: Vec<(&str, ArrayRef)> = vec![
        ("byte", Arc::new(UInt8Array::from(vec![255]))),
        ("long", Arc::new(UInt64Array::from(vec![u64::MAX]))),
        ("large", Arc::new(LargeStringArray::from(vec!["a"]))),
        ("dictionary", Arc::new(DictionaryArray::<Int32Type>::from_iter(["b"]))),
        ("zoned", Arc::new(TimestampMillisecondArray::from(vec![1500]).with_timezone("Asia/Tokyo"))),
        ("local", Arc::new(TimestampMicrosecondArray::from(vec![1]))),
        ("list", Arc::new(LargeListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1), None])]))),
    ];
    write_parquet(&dir.path().join("part"), 9, columns);
    let (session, sql) = (session(THREADS, &[]), format!("SELECT * FROM {}", table(dir.path())));
    let types: Vec<_> = session.sql(&sql).unwrap().schema().iter().map(|field| field.data_type.to_string()).collect();
    assert_eq!(types, ["smallint", "decimal(20,0)", "string", "string", "timestamp", "timestamp_ntz", "array<int>"]);
    let row = "255,18446744073709551615,a,b,1970-01-01 00:00:01.5,1970-01-01 00:00:00.000001,[1, NULL]";
    assert_eq!(rows(&session, &sql), [row]);
}

#[test]
fn skipping_row_groups_never_skips_a_match() {
    let dir = tempfile::tempdir().unwrap();
    let doubles = Float64Array::from(vec![1.0, f64::NAN, 2.0, 3.0, -0.0, -1.0]);
    write_parquet(&dir.path().join("part"), 2, vec![("id", ints(&[0, 1, 2, 3, 4, 5])), ("x", Arc::new(doubles))]);
    let session = session(THREADS, &[]);
    for (filter, ids) in [("x > 5", &["1"][..]), ("x = 0", &["4"]), ("id IN (1, 4)", &["1", "4"]), ("id > 9", &[])] {
        assert_eq!(rows(&session, &format!("SELECT id FROM {} WHERE {filter}", table(dir.path()))), ids, "{filter}");
    }
}

#[test]
fn a_row_group_that_no_filter_wants_is_not_read() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("part");
    let names = Arc::new(StringArray::from(vec!["a", "b", "c", "d"]));
    write_parquet(&path, 2, vec![("ID", ints(&[0, 1, 2, 3])), ("name", names)]);
    let mut bytes = fs::read(&path).unwrap();
    bytes[4..20].fill(0xff);
    fs::write(&path, bytes).unwrap();
    let session = session(THREADS, &[]);
    rows(&session, &view(&path, "(id bigint, name string)", ""));
    for filter in ["id = 3", "name > 'c'", "id > 2 AND name IS NOT NULL"] {
        assert_eq!(rows(&session, &format!("SELECT *, _metadata.row_index FROM t WHERE {filter}")), ["3,d,3"]);
    }
    assert_eq!(rows(&session, "SELECT min(name) FROM t"), ["a"]);
    assert!(error_of(&session, "SELECT min(id) FROM t").starts_with("[FAILED_READ_FILE"));
}

#[test]
fn a_schema_may_widen_reorder_respell_and_add_at_any_depth() {
    let (dir, session) = (tempfile::tempdir().unwrap(), session(THREADS, &[]));
    let row = "1 i, 1.5f f, 1.25 d, date'2024-01-31' t, array(named_struct('a', 1, 'b', 'x'), NULL) s";
    rows(&session, &format!("INSERT OVERWRITE DIRECTORY '{}' USING parquet SELECT {row}", dir.path().display()));
    let wider = "(S array<struct<B: binary, c: date, A: double>>, t timestamp_ntz, \
                 d decimal(10, 4), f double, i decimal(12, 2), absent array<int>)";
    rows(&session, &view(dir.path(), wider, ""));
    let expected = "[{[78], NULL, 1.0}, NULL],2024-01-31 00:00:00,1.2500,1.5,1.00,NULL";
    assert_eq!(rows(&session, "SELECT * FROM t"), [expected]);
    for column in ["i string", "f int", "d decimal(3, 1)", "t timestamp", "s array<struct<b: int>>", "s map<int, int>"]
    {
        rows(&session, &view(dir.path(), &format!("({column})"), ""));
        let error = error_of(&session, "SELECT * FROM t");
        assert!(error.contains("DATA_TYPE_MISMATCH] Encountered error while reading file file:/"), "{error}");
    }
}

#[test]
fn schemas_are_merged_on_request() {
    // Enough files for a job.
    let dir = tempfile::tempdir().unwrap();
    for file in 0..40 {
        let name = ["a", "b", "A"][file % 3];
        write_parquet(&dir.path().join(format!("{file:02}")), 9, vec![("id", ints(&[1])), (name, ints(&[1]))]);
    }
    let session = session(PROCESSES, &[]);
    rows(&session, &view(dir.path(), "", ", mergeSchema 'true'"));
    assert_eq!(types(&session, "SELECT * FROM t"), "id int, a int, b int");
    assert_eq!(rows(&session, "SELECT sum(id), sum(a), sum(b) FROM t"), ["40,27,13"]);
    write_parquet(&dir.path().join("other"), 9, vec![("b", Arc::new(Int64Array::from(vec![1])))]);
    let error = error_of(&session, &view(dir.path(), "", ", mergeSchema 'true'"));
    assert!(error.starts_with("[CANNOT_MERGE_SCHEMAS]") && error.contains("`b`"), "{error}");
}

#[test]
fn what_is_written_is_read_back_with_its_types_in_every_codec() {
    let session = session(THREADS, &[]);
    let query = "SELECT id, string(id % 3) AS `a b.c`, NULL AS nothing, interval '3' month * id AS months, \
                 if(id % 5 = 0, NULL, array(named_struct('t', interval '1:02' hour to minute))) AS nested, \
                 timestamp'0001-01-01 01:02:03.456789' AS t, \
                 timestamp_ntz'9999-12-31' AS n, cast(id AS decimal(38, 9)) AS d FROM range(0, 300, 1, 2)";
    for (codec, extension) in [
        ("none", "000.parquet"),
        ("Snappy", ".snappy.parquet"),
        ("gzip", ".gz.parquet"),
        ("brotli", ".br.parquet"),
        ("lz4", ".lz4hadoop.parquet"),
        ("lz4_raw", ".lz4raw.parquet"),
        ("zstd", ".zstd.parquet"),
    ] {
        let dir = tempfile::tempdir().unwrap();
        let options = format!("OPTIONS (path '{}', compression '{codec}')", dir.path().display());
        rows(&session, &format!("INSERT OVERWRITE DIRECTORY USING parquet {options} {query}"));
        let back = format!("SELECT * FROM {} ORDER BY id", table(&dir.path().join(format!("part-*{extension}"))));
        assert_eq!((types(&session, &back), rows(&session, &back)), (types(&session, query), rows(&session, query)));
    }
}
