//! Parquet files and folders, and `range`.

use std::fs;
use std::sync::Arc;

use datafusion::arrow::array::*;
use datafusion::arrow::datatypes::Int32Type;

use super::*;

fn ints(values: &[i32]) -> ArrayRef {
    Arc::new(Int32Array::from(values.to_vec()))
}

#[test]
fn a_folder_is_its_visible_files() {
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path().join("my data #1 100%25 é");
    fs::create_dir_all(folder.join("_temporary")).unwrap();
    write_parquet(&folder.join("a b.parquet"), 9, vec![("id", ints(&[1, 2]))]);
    write_parquet(&folder.join("c%20d"), 9, vec![("id", ints(&[3]))]);
    for (name, content) in [("_SUCCESS", ""), (".a.crc", "x"), ("empty", ""), ("e._COPYING_", "x")] {
        fs::write(folder.join(name), content).unwrap();
    }
    let session = session(PROCESSES, &[]);
    assert_eq!(rows(&session, &format!("SELECT * FROM {}", table(&folder))), ["1", "2", "3"]);
    rows(&session, &format!("CREATE TEMPORARY VIEW t USING parquet OPTIONS (path 'file://{}/')", folder.display()));
    assert_eq!(rows(&session, "SELECT count(*) FROM t"), ["3"]);
}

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
fn a_file_that_cannot_be_read_is_named() {
    let session = session(THREADS, &[]);
    let spoilers: [fn(&Path); 3] = [
        |path| fs::write(path, "id\n1\n").unwrap(),
        |path| fs::write(path, b"PAR1 cut short \x09\0\0\0PAR1").unwrap(),
        |path| write_parquet(path, 9, vec![("id", Arc::new(Float64Array::from(vec![1.5])))]),
    ];
    for spoil in spoilers {
        let dir = tempfile::tempdir().unwrap();
        write_parquet(&dir.path().join("good"), 9, vec![("id", ints(&[1]))]);
        spoil(&dir.path().join("spoiled"));
        let error = error_of(&session, &format!("SELECT id FROM {}", table(dir.path())));
        assert!(error.starts_with("[FAILED_READ_FILE") && error.contains("/spoiled"), "{error}");
    }
}

#[test]
fn a_path_that_is_no_plain_table_is_refused_by_name() {
    let session = session(THREADS, &[]);
    let dir = tempfile::tempdir().unwrap();
    let refusal = |path: &Path| error_of(&session, &format!("SELECT * FROM {}", table(path)));
    assert!(refusal(dir.path()).starts_with("[UNABLE_TO_INFER_SCHEMA]"));
    assert!(refusal(&dir.path().join("absent")).starts_with("[PATH_NOT_FOUND] Path does not exist: file:/"));
    assert!(refusal(&dir.path().join("*.parquet")).contains("patterns in paths"));
    assert!(refusal(Path::new("s3a://key:secret@bucket/table")).ends_with("paths that begin with s3a:// yet."));
    write_parquet(&dir.path().join("part"), 9, vec![("id", ints(&[1]))]);
    for (folder, name) in [("_delta_log", "Delta"), ("day=1", "partitioned"), ("metadata", "folders within")] {
        fs::create_dir(dir.path().join(folder)).unwrap();
        assert!(refusal(dir.path()).contains(name), "{folder}");
        fs::remove_dir(dir.path().join(folder)).unwrap();
    }
}

#[test]
fn range_gives_each_number_once_however_it_is_sliced() {
    let session = session(THREADS, &[]);
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..60 {
        let scale = [1, i64::MAX / 20][rng.usize(..2)];
        let (start, end, step) =
            (rng.i64(-20..=20) * scale, rng.i64(-20..=20) * scale, [-7, -1, 1, 3][rng.usize(..4)] * scale);
        let numbers = std::iter::successors(Some(start), |id| id.checked_add(step));
        let expected: Vec<_> =
            numbers.take_while(|&id| if step > 0 { id < end } else { id > end }).map(|id| id.to_string()).collect();
        let sql = format!("SELECT * FROM range({start}, {end}, {step}, {})", rng.u8(1..9));
        assert_eq!(rows(&session, &sql), expected, "{sql}");
    }
}
