//! A real driver is killed in mid-write.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use super::{firesteel, succeed};

const PARTITIONS: usize = 200;

/// The names in `folder`, which may be missing.
fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().into_string().unwrap()).collect()
}

/// Whether some job in `table` has `path` in its folder.
fn job_has(table: &Path, path: &str) -> bool {
    names(&table.join("_firesteel")).iter().any(|job| table.join("_firesteel").join(job).join(path).exists())
}

#[test]
fn a_driver_that_is_killed_in_mid_write_leaves_one_whole_version_and_the_next_run_tidies_up() {
    let folder = tempfile::tempdir().unwrap();
    let table = folder.path();
    let script = |statement: &str| {
        format!(
            "CREATE TABLE t (version INT) USING csv PARTITIONED BY (p INT) LOCATION '{}'; REPAIR TABLE t; {statement}",
            table.display()
        )
    };
    let overwrite = |version| script(&format!("INSERT OVERWRITE t SELECT {version}, id FROM range({PARTITIONS})"));
    succeed(&["sql", "-e", &overwrite(0)]);

    let moments: [&dyn Fn() -> bool; 4] = [
        &|| job_has(table, "files/0-1"),
        &|| job_has(table, "journal"),
        &|| names(&table.join("p=1")).len() == 2,
        &|| job_has(table, "outcome"),
    ];
    let mut current = 0;
    for (version, has_come) in (1..).zip(moments) {
        let mut command = firesteel(&["sql", "-e", &overwrite(version)]);
        let mut driver = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while !has_come() && driver.try_wait().unwrap().is_none() {}
        driver.kill().unwrap();
        let has_succeeded = driver.wait().unwrap().success();

        // The query comes before and after a write that adds nothing.
        let query = "SELECT version, count(DISTINCT p), count(*) FROM t GROUP BY version";
        let next = script(&format!("{query}; INSERT INTO t SELECT * FROM t WHERE false; {query}"));
        let (output, _) = succeed(&["sql", "--format", "csv", "-e", &next]);
        let rows: Vec<_> = output.lines().filter(|line| line.starts_with(char::is_numeric)).collect();
        let whole = |version| vec![format!("{version},{PARTITIONS},{PARTITIONS}"); 2];
        if has_succeeded || rows != whole(current) {
            assert_eq!(rows, whole(version));
            current = version;
        }
        assert_eq!(names(table).len(), PARTITIONS + 1, "only _SUCCESS is beside the partitions");
        assert!((0..PARTITIONS).all(|p| names(&table.join(format!("p={p}"))).len() == 1));
    }
}
