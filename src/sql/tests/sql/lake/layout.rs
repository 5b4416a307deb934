//! Folders, patterns and the options that choose files.

use std::time::{Duration, SystemTime};

use firesteel_conf::SparkConf;
use firesteel_sql::datasource::{DataSource, Location};

use super::*;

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
fn patterns_match_as_hadoops_do() {
    let dir = folder_of(&["a/1", "a/2", "ab/1", "b/c/1", "[x]/1", "_work/1", "a/.1"]);
    let session = session(THREADS, &[]);
    let ids = |pattern| try_rows(&session, &format!("SELECT id FROM {}", table(&dir.path().join(pattern))));
    for (pattern, expected) in [
        ("a*", "0 1 2"),
        ("?/1", "0"),
        ("*/1", "4 0 2"),
        ("_*/1", "5"),
        ("a/[^1]", "1"),
        ("a/[0-1]", "0"),
        ("{a/2,b/{c,d},a/2}", "1 3"),
        ("a{,b}/1", "0 2"),
        (r"\[x\]", "4"),
        ("b/../a/./1", "0"),
    ] {
        assert_eq!(ids(pattern).unwrap().join(" "), expected, "{pattern}");
    }
    for (pattern, cause) in [
        ("z*", "[PATH_NOT_FOUND] Path does not exist: file:/"),
        ("a/1/x", "[PATH_NOT_FOUND]"),
        ("{a", "a brace is not closed"),
        ("[a", "Illegal file pattern"),
        (&"{a,b}".repeat(40), "more than 10000 alternatives"),
        ("b", "b/c/1 is not in the folder itself"),
        ("a/.1", "a/.1 has the name of a hidden file"),
    ] {
        let error = ids(pattern).unwrap_err().to_string();
        assert!(error.contains(cause), "{pattern}: {error}");
    }
}

#[test]
fn a_list_of_paths_is_read_in_its_order() {
    let dir = folder_of(&["a/1", "b/1", "b/2"]);
    let paths = ["b/2", "a", "b"].map(|path| dir.path().join(path).display().to_string());
    let files = DataSource::new("PARQUET", &[], &SparkConf::new()).unwrap().open(&paths, None, None).unwrap();
    let root = Location::parse(&format!("file://{}/", dir.path().display()), &SparkConf::new()).unwrap();
    let names: Vec<_> = files.files().filter_map(|file| file.location.relative_to(&root)).collect();
    assert_eq!(names, ["b/2", "a/1", "b/1", "b/2"]);
}

#[test]
fn options_choose_files() {
    let dir = folder_of(&["a.parquet", "b.other", "deep/er/c.parquet", "deep/_hidden/d.parquet"]);
    let new_year_2020 = SystemTime::UNIX_EPOCH + Duration::from_secs(1_577_836_800);
    fs::File::open(dir.path().join("a.parquet")).unwrap().set_modified(new_year_2020).unwrap();
    let session = session(THREADS, &[]);
    for (options, ids) in [
        ("", "0 1"),
        (", RECURSIVEFILELOOKUP 'True'", "0 1 2"),
        (", recursiveFileLookup 'true', pathGlobFilter '*.{parquet,pq}'", "0 2"),
        (", modifiedBefore '2020-01-01T00:00:01'", "0"),
        (", modifiedAfter '2020-01-01T00:00:00'", "1"),
        (", modifiedAfter '2020-01-01T00:00:00', timeZone 'Asia/Tokyo'", "0 1"),
    ] {
        rows(&session, &view(dir.path(), "", options));
        assert_eq!(rows(&session, "SELECT * FROM t").join(" "), ids, "{options}");
    }
    for (options, cause) in [
        (", header 'true'", "the Parquet option `header`"),
        (", mergeSchema 'yes'", "`mergeSchema` cannot be 'yes'"),
        (", modifiedAfter 'soon'", "`modifiedAfter` cannot be 'soon'"),
        (", pathGlobFilter '*.csv'", "a.parquet is ruled out by the options"),
    ] {
        let error = error_of(&session, &view(dir.path(), "", options));
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn each_row_is_read_once_however_files_are_cut_and_packed() {
    let (dir, mut rng, mut count) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(6), 0);
    for file in 0..12 {
        let ids: Vec<_> = (count..count + rng.i32(0..400)).collect();
        count += ids.len() as i32;
        write_parquet(&dir.path().join(format!("{file:02}")), rng.usize(5..200), vec![("id", ints(&ids))]);
    }
    let (session, expected) = (session(THREADS, &[]), (0..count).map(|id| id.to_string()).collect::<Vec<_>>());
    for bytes in [150, 997, 5000, 1 << 20] {
        rows(&session, &format!("SET spark.sql.files.maxPartitionBytes={bytes}"));
        assert_eq!(rows(&session, &format!("SELECT * FROM {}", table(dir.path()))), expected, "{bytes}");
    }
}

#[test]
fn a_table_with_a_log_is_refused_from_above_and_from_within() {
    let session = session(THREADS, &[]);
    for (log, kind) in [
        ("_delta_log/0.json", "Delta"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("metadata/00000-a.metadata.json", "Iceberg"),
    ] {
        let dir = folder_of(&["lake/t/data/p=1/a.parquet", &format!("lake/t/{log}")]);
        let query = |path| format!("SELECT id FROM {}", table(&dir.path().join(path)));
        for path in ["lake", "lake/*", "lake/t", "lake/t/data", "lake/t/data/p=1", "lake/t/data/*/*.parquet"] {
            let error = error_of(&session, &query(path));
            assert!(error.contains(&format!("{kind} tables")) && error.contains("JVM engine"), "{path}: {error}");
        }
        assert_eq!(rows(&session, &query("lake/t/data/p=1/a.parquet")), ["0"]);
    }
    let dir = folder_of(&["metadata/a", "t/a", "stream/a", "stream/_spark_metadata/0"]);
    assert_eq!(rows(&session, &format!("SELECT id FROM {}", table(&dir.path().join("t")))), ["1"]);
    assert!(error_of(&session, &format!("SELECT id FROM {}", table(&dir.path().join("stream")))).contains("streaming"));
}

#[test]
fn other_formats_and_stores_are_refused_by_name() {
    let session = session(THREADS, &[]);
    for format in ["delta", "iceberg", "orc", "avro", "jdbc", "hive"] {
        let error = error_of(&session, &format!("SELECT * FROM {format}.`/t`"));
        assert!(error.contains(&format!("the format {format} (use the JVM engine")), "{error}");
    }
    for (path, cause) in
        [("hdfs://user:secret@host/t", "hdfs://"), ("s3a://key:secret@bucket/t", "no credentials in it")]
    {
        let error = error_of(&session, &format!("SELECT * FROM parquet.`{path}`"));
        assert!(error.contains(cause) && !error.contains("secret"), "{error}");
    }
}

#[test]
fn rows_know_their_file() {
    let dir = folder_of(&["p=a b/1", "p=c/2"]);
    let (session, root) = (session(PROCESSES, &[]), dir.path().display());
    rows(&session, &view(dir.path(), "", ""));
    let names = [format!("file://{root}/p=a%20b/1"), format!("file://{root}/p=c/2")];
    for sql in [
        "SELECT input_file_name() FROM t",
        "SELECT input_file_name() FROM (SELECT id + 1 AS n FROM t WHERE id >= 0) WHERE n > 0",
        "WITH w AS (SELECT id FROM t) SELECT input_file_name() FROM w",
        "SELECT input_file_name() FROM (SELECT * FROM t WHERE id = 0 UNION ALL SELECT * FROM t WHERE id = 1)",
        "SELECT f FROM (SELECT input_file_name() AS f, count(*) FROM t GROUP BY 1) ORDER BY f",
    ] {
        assert_eq!(rows(&session, sql), names, "{sql}");
    }
    assert_eq!(rows(&session, "SELECT * FROM t WHERE input_file_name() LIKE '%2'"), ["1,c"]);
    assert_eq!(rows(&session, "SELECT input_file_name() FROM range(1)"), [""]);
    let blocks = "SELECT input_file_block_start(), input_file_block_length() = _metadata.file_block_length FROM t";
    assert_eq!(rows(&session, blocks), ["0,true", "0,true"]);
    assert!(error_of(&session, "SELECT input_file_name() FROM t JOIN t u USING (id)").contains("after a join"));
    let described = rows(&session, "SELECT u.*, _metadata.file_path, u._metadata.file_name FROM t u");
    assert_eq!(described, [format!("0,a b,file:{root}/p=a%20b/1,1"), format!("1,c,file:{root}/p=c/2,2")]);
}
