//! The files that a write makes, and what a failed one leaves.

use std::collections::BTreeSet;

use firesteel_sql::plan::SaveMode::{Append, ErrorIfExists, Ignore, Overwrite};
use regex::Regex;
use tempfile::tempdir;

use super::{put, save, saved, saving, tree};
use crate::support::{PROCESSES, THREADS, rows, session};

/// The paths in `folder`, with the job's id as `ID`.
fn names(folder: &std::path::Path) -> Vec<String> {
    let id = Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").unwrap();
    tree(folder).iter().map(|path| id.replace(path, "ID").into_owned()).collect()
}

#[test]
fn files_are_named_and_divided_as_spark_does() {
    let session = session(THREADS, &[]);
    let written = |query: &str, partition_by: &[&str], max_records: &str| {
        let folder = tempdir().unwrap();
        let mut write = saving(query, folder.path(), Append, partition_by);
        write.options.push(("maxRecordsPerFile".to_owned(), max_records.to_owned()));
        save(&session, write).unwrap();
        names(folder.path()).join(" ").replace(".snappy.parquet", "")
    };
    let two_tasks = "SELECT id, id % 2 AS p FROM range(0, 6, 1, 2)";
    assert_eq!(written(two_tasks, &[], "0"), "_SUCCESS part-00000-ID-c000 part-00001-ID-c000");
    assert_eq!(written(two_tasks, &[], "3"), "_SUCCESS part-00000-ID-c000 part-00001-ID-c000");
    assert_eq!(
        written(&format!("{two_tasks} WHERE id < 3"), &[], "2"),
        "_SUCCESS part-00000-ID-c000 part-00000-ID-c001"
    );
    assert_eq!(
        written(&format!("{two_tasks} WHERE id > 2"), &["p"], "1"),
        "_SUCCESS p=0/part-00001-ID.c000 p=1/part-00001-ID.c000 p=1/part-00001-ID.c001"
    );
    assert_eq!(written(&format!("{two_tasks} WHERE id < 0"), &[], "0"), "_SUCCESS part-00000-ID-c000");
    assert_eq!(written(&format!("{two_tasks} WHERE false"), &[], "0"), "_SUCCESS part-00000-ID-c000");
    assert_eq!(written(&format!("{two_tasks} WHERE id < 0"), &["p"], "0"), "_SUCCESS");
}

#[test]
fn each_task_writes_one_file_to_each_of_its_partitions_with_the_rows_in_order() {
    let (session, mut random) = (session(PROCESSES, &[]), fastrand::Rng::with_seed(5));
    for partitions in [16, 17, 300] {
        let folder = tempdir().unwrap();
        // The first batches have few partitions, so that some files are open when the task turns to sorting.
        let (step, early) = (random.u32(1..50), random.u32(8192..12_000));
        let query = format!(
            "SELECT concat('a long value ', IF(id < {early}, 0, id DIV {step} % {partitions})) AS p, id, id % 1 AS q \
             FROM range(0, 40000, 1, 2)"
        );
        save(&session, saving(&query, folder.path(), Append, &["q", "p"])).unwrap();
        let expected = rows(&session, &format!("SELECT id, q, p FROM ({query}) ORDER BY p, id"));
        let mut found = rows(&session, &format!("SELECT * FROM parquet.`{}`", folder.path().display()));
        found.sort_by_key(|row| row.rsplit(',').next().unwrap().to_owned());
        let by_file = |rows: &[String], first: bool| {
            let is_first = |row: &&String| row.split(',').next().unwrap().parse::<u32>().unwrap() < 20_000;
            rows.iter().filter(|row| is_first(row) == first).cloned().collect::<Vec<_>>()
        };
        assert!([true, false].iter().all(|&first| by_file(&found, first) == by_file(&expected, first)));
        assert!(names(folder.path()).iter().all(|name| name == "_SUCCESS" || name.contains(".c000.")));
    }
}

#[test]
fn any_text_survives_as_a_partition_value() {
    let (session, folder, mut random) = (session(THREADS, &[]), tempdir().unwrap(), fastrand::Rng::with_seed(7));
    let alphabet: Vec<char> = (0..128u8).map(char::from).chain("é日本🔥\u{a0}\u{85}%%..//".chars()).collect();
    let mut values: BTreeSet<String> = [".", "..", " ", "%2F", "_a", "a._COPYING_x", "null"].map(String::from).into();
    values.extend((0..200).map(|_| (0..random.usize(1..6)).map(|_| random.choice(&alphabet).unwrap()).collect()));
    let literals: Vec<_> = values.iter().map(|value| format!("(1, string(X'{}'))", hex::encode(value))).collect();
    let location = folder.path().display();
    rows(&session, &format!("CREATE TABLE t (a INT, `p/q` STRING) PARTITIONED BY (`p/q`) LOCATION '{location}'"));
    rows(&session, "SET spark.sql.sources.partitionOverwriteMode=dynamic");
    for _ in 0..2 {
        rows(&session, &format!("INSERT OVERWRITE t VALUES {}", literals.join(", ")));
    }
    assert_eq!(rows(&session, "SELECT `p/q` FROM t ORDER BY 1"), Vec::from_iter(values));
}

#[test]
fn save_modes_say_what_becomes_of_a_folder_that_exists() {
    let session = session(THREADS, &[]);
    for (mode, expected) in [(Append, &["1", "2"][..]), (Overwrite, &["2"]), (Ignore, &["1"]), (ErrorIfExists, &["1"])]
    {
        let parent = tempdir().unwrap();
        let folder = &parent.path().join("a/b");
        save(&session, saving("SELECT 1 AS a", folder, mode, &[])).unwrap();
        put(&folder.join(".hidden"), "");
        let class =
            save(&session, saving("SELECT 2 AS a", folder, mode, &[])).err().map(|it| it.class().unwrap().to_owned());
        assert_eq!(class.as_deref(), (mode == ErrorIfExists).then_some("PATH_ALREADY_EXISTS"));
        assert_eq!(saved(&session, folder), expected);
        assert_eq!(folder.join(".hidden").exists(), mode != Overwrite);
    }
}

#[test]
fn a_write_that_fails_leaves_the_folder_as_it_was() {
    let (session, parent) = (session(PROCESSES, &[]), tempdir().unwrap());
    let folder = &parent.path().join("old");
    save(&session, saving("SELECT id, string(id % 2) AS p FROM range(4)", folder, Append, &["p"])).unwrap();
    put(&folder.join("p=file"), "in the way");
    let before = tree(parent.path());
    let failures = [
        // The other tasks are making files as fast as they can when this one fails.
        ("string(IF(id < 20000, id, 1 DIV (id - 29999)))", "DIVIDE_BY_ZERO"),
        ("IF(id = 29999, repeat('x', 300), 'a')", "at most 255 bytes"),
    ];
    let query = |value| format!("SELECT id, {value} AS p FROM range(0, 30000, 1, 3)");
    for (value, cause) in failures {
        for (target, mode) in [(folder, Append), (folder, Overwrite), (&parent.path().join("new/table"), Append)] {
            let error = save(&session, saving(&query(value), target, mode, &["p"])).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
            assert_eq!(tree(parent.path()), before);
        }
    }
    // Here all tasks succeed, and the driver has published files when it fails.
    for mode in [Append, Overwrite] {
        let error = save(&session, saving(&query("IF(id = 29999, 'file', 'a')"), folder, mode, &["p"])).unwrap_err();
        assert!(error.to_string().contains("old/p=file"), "{error}");
        assert_eq!(tree(parent.path()), before);
    }
}

#[test]
fn a_query_may_overwrite_what_it_reads() {
    let (session, folder) = (session(THREADS, &[]), tempdir().unwrap());
    save(&session, saving("SELECT id FROM range(3)", folder.path(), Append, &[])).unwrap();
    let path = folder.path().display();
    rows(&session, &format!("CREATE TEMP VIEW v USING parquet OPTIONS (path '{path}')"));
    rows(&session, &format!("CREATE TABLE t LOCATION '{path}'"));
    rows(&session, "INSERT OVERWRITE t SELECT id + 10 FROM v");
    rows(&session, "INSERT OVERWRITE v SELECT id + 100 FROM t");
    rows(&session, &format!("INSERT OVERWRITE DIRECTORY '{path}' USING parquet SELECT id + 1000 AS id FROM v"));
    assert_eq!(rows(&session, "SELECT * FROM v ORDER BY id"), ["1110", "1111", "1112"]);
}

#[test]
fn an_overwrite_finds_a_partition_however_its_folder_is_spelled() {
    let session = session(THREADS, &[]);
    for (mode, insert) in [("static", "PARTITION (m = 1, s) VALUES (9, 'a b')"), ("dynamic", "VALUES (9, 1, 'a b')")] {
        let folder = tempdir().unwrap();
        for partition in ["m=01/s=a%20b", "M=1/s=a b", "m=2/s=a b"] {
            save(&session, saving("SELECT 0 AS a", &folder.path().join(partition), Append, &[])).unwrap();
        }
        let clauses = format!("LOCATION '{}' OPTIONS (partitionOverwriteMode '{mode}')", folder.path().display());
        rows(&session, &format!("CREATE TABLE {mode} (a INT) PARTITIONED BY (m INT, s STRING) {clauses}"));
        rows(&session, &format!("MSCK REPAIR TABLE {mode}"));
        rows(&session, &format!("INSERT OVERWRITE {mode} {insert}"));
        assert_eq!(rows(&session, &format!("SELECT * FROM {mode} ORDER BY m")), ["9,1,a b", "0,2,a b"]);
    }
}

#[test]
fn jobs_that_append_to_one_folder_at_once_all_succeed() {
    let (session, folder) = (session(THREADS, &[]), tempdir().unwrap());
    let append = |writer| {
        for _ in 0..5 {
            let query = format!("SELECT {writer} AS a, id % 3 AS p FROM range(6)");
            save(&session, saving(&query, folder.path(), Append, &["p"])).unwrap();
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|writer| drop(scope.spawn(move || append(writer)))));
    let counts = format!("SELECT a, count(*) FROM parquet.`{}` GROUP BY a ORDER BY a", folder.path().display());
    assert_eq!(rows(&session, &counts), ["0,30", "1,30", "2,30", "3,30"]);
    assert!(tree(folder.path()).iter().all(|path| path == "_SUCCESS" || path.contains("/part-")));
}

#[test]
fn what_is_not_a_plain_folder_is_not_written_over() {
    let (session, parent) = (session(THREADS, &[]), tempdir().unwrap());
    put(&parent.path().join("file"), "mine");
    put(&parent.path().join("delta/_delta_log/00000000000000000000.json"), "{}");
    put(&parent.path().join("elsewhere/data"), "mine");
    put(&parent.path().join("linked/_SUCCESS"), "");
    std::os::unix::fs::symlink("../elsewhere", parent.path().join("linked/p=1")).unwrap();
    let before = tree(parent.path());
    for (target, cause) in [("file", "not a folder"), ("delta", "Delta"), ("delta/p=1", "Delta"), ("linked", "a link")]
    {
        let write = saving("SELECT 1 AS a, 1 AS p", &parent.path().join(target), Overwrite, &["p"]);
        let error = save(&session, write).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(tree(parent.path()), before);
    }
}
