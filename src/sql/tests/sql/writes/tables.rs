//! The catalog, where Spark is no guide or SQL text cannot reach.

use std::sync::mpsc;

use firesteel_sql::SparkSession;
use firesteel_sql::parser::parse_statement;
use firesteel_sql::plan::SaveMode::{self, Append, ErrorIfExists, Ignore, Overwrite};
use firesteel_sql::plan::{CreateView, Save, SaveTarget, Statement, ViewKind};
use tempfile::{TempDir, tempdir};

use super::{save, saved, saving, tree};
use crate::support::{THREADS, error_of, rows, session};

fn with_warehouse() -> (SparkSession, TempDir) {
    let folder = tempdir().unwrap();
    (session(THREADS, &[("spark.sql.warehouse.dir", folder.path().to_str().unwrap())]), folder)
}

/// `saveAsTable("t")`
fn as_table(query: &str, mode: SaveMode, partition_by: &[&str]) -> Save {
    let save = saving(query, "".as_ref(), mode, partition_by);
    Save { target: SaveTarget::Table(vec!["t".to_owned()]), options: Vec::new(), ..save }
}

#[test]
fn save_modes_say_what_becomes_of_a_table_that_exists() {
    let (session, _warehouse) = with_warehouse();
    rows(&session, "SET spark.sql.sources.partitionOverwriteMode=dynamic");
    let cases = [(Append, &["1,2", "3,4"][..]), (Overwrite, &["3,4"]), (Ignore, &["1,2"]), (ErrorIfExists, &["1,2"])];
    for (mode, expected) in cases {
        save(&session, as_table("SELECT 1 AS a, 2 AS p", mode, &["p"])).unwrap();
        let outcome = save(&session, as_table("SELECT 4 AS P, 3 AS A", mode, &["p"]));
        assert_eq!(outcome.is_err(), mode == ErrorIfExists, "{outcome:?}");
        assert_eq!(rows(&session, "SELECT * FROM t ORDER BY 1"), expected);
        rows(&session, "DROP TABLE t");
    }
}

#[test]
fn a_table_outlives_a_save_that_does_not_fit_or_fails() {
    let (session, warehouse) = with_warehouse();
    save(&session, as_table("SELECT 1 AS a, 2 AS p", Append, &["p"])).unwrap();
    let before = tree(warehouse.path());
    for (write, cause) in [
        (as_table("SELECT 1 AS a, 2 AS p", Append, &[]), "partitioning"),
        (as_table("SELECT 1 AS b, 2 AS p", Append, &["p"]), "`b`"),
        (as_table("SELECT 1 AS a, 2 AS p, 3 AS b", Append, &["p"]), "number of columns"),
        (as_table("SELECT 1 DIV (a - 1) AS b FROM t", Overwrite, &[]), "DIVIDE_BY_ZERO"),
    ] {
        let error = save(&session, write).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!((rows(&session, "TABLE t"), tree(warehouse.path())), (vec!["1,2".to_owned()], before.clone()));
    }
    save(&session, as_table("SELECT string(a + p) AS sum FROM t", Overwrite, &[])).unwrap();
    assert_eq!(rows(&session, "SELECT sum FROM t"), ["3"]);
}

#[test]
fn creating_and_dropping_remove_no_files_but_a_managed_table_s_own() {
    let (session, warehouse) = with_warehouse();
    let at = |path: &str| warehouse.path().join(path);
    for folder in ["t", "d.db/stranger", "mine/stranger", "external"] {
        save(&session, saving("SELECT 7 AS a", &at(folder), Append, &[])).unwrap();
    }
    let before = tree(warehouse.path());
    for create in ["t (a INT)", "t AS SELECT 1", "e LOCATION 'external' AS SELECT 1"] {
        for clause in ["", "IF NOT EXISTS"] {
            let error = error_of(&session, &format!("CREATE TABLE {clause} {create}"));
            assert!(error.contains("LOCATION_ALREADY_EXISTS"), "{error}");
        }
    }
    for mode in [Append, Overwrite, Ignore] {
        assert_eq!(
            save(&session, as_table("SELECT 1", mode, &[])).unwrap_err().class(),
            Some("LOCATION_ALREADY_EXISTS")
        );
    }
    for (name, clause) in [("d", ""), ("e", "LOCATION 'mine'")] {
        rows(&session, &format!("CREATE DATABASE {name} {clause}"));
        rows(&session, &format!("CREATE TABLE {name}.own AS SELECT 1 AS a"));
        rows(&session, &format!("CREATE TABLE {name}.other LOCATION 'stranger'"));
        rows(&session, &format!("DROP DATABASE {name} CASCADE"));
    }
    assert_eq!(tree(warehouse.path()), before);

    rows(&session, "CREATE TABLE outer AS SELECT 1 AS a");
    rows(&session, "CREATE TABLE nested LOCATION 'outer/nested' AS SELECT 2 AS a");
    rows(&session, "DROP TABLE outer");
    assert_eq!(rows(&session, "TABLE nested"), ["2"]);

    let append = saving("SELECT 8 AS a", &at("external"), Append, &[]);
    save(&session, Save { target: SaveTarget::Table(vec!["t".to_owned()]), ..append }).unwrap();
    rows(&session, "DROP TABLE t");
    assert_eq!(saved(&session, &at("external")), ["7", "8"]);
}

#[test]
fn a_view_over_files_sees_new_ones_after_a_write_or_a_refresh_and_a_table_always() {
    let (session, warehouse) = with_warehouse();
    rows(&session, "CREATE TABLE t AS SELECT 1 AS a");
    let folder = warehouse.path().join("t");
    rows(&session, &format!("CREATE TEMP VIEW v USING parquet OPTIONS (path '{}')", folder.display()));
    let file = folder.join(tree(&folder).last().unwrap());
    let refreshes = ["REFRESH TABLE v".to_owned(), format!("REFRESH '{}'", warehouse.path().display())];
    for (count, refresh) in (1..).zip(refreshes) {
        std::fs::copy(&file, folder.join(format!("copy-{count}"))).unwrap();
        assert_eq!((rows(&session, "TABLE v").len(), rows(&session, "TABLE t").len()), (count, count + 1));
        rows(&session, &refresh);
        assert_eq!(rows(&session, "TABLE v").len(), count + 1);
    }
    rows(&session, "INSERT INTO t VALUES (2)");
    assert_eq!(rows(&session, "TABLE v").len(), 4);
}

#[test]
fn a_dataframe_s_view_sees_what_is_written_to_its_tables() {
    let (session, _warehouse) = with_warehouse();
    rows(&session, "CREATE TABLE t AS SELECT 1 AS a");
    let frame = session.sql("SELECT a, (SELECT sum(a) FROM t) AS total FROM t").unwrap();
    let view = CreateView::new(vec!["t".to_owned()], ViewKind::Temporary, frame.into_plan());
    session.run(Statement::CreateView(Box::new(view))).unwrap();
    rows(&session, "INSERT INTO default.t VALUES (2)");
    assert_eq!(rows(&session, "SELECT * FROM t ORDER BY a"), ["1,3", "2,3"]);
    rows(&session, "INSERT OVERWRITE default.t VALUES (5)");
    assert_eq!(rows(&session, "TABLE t"), ["5,5"]);
}

#[test]
fn sessions_share_tables_and_global_views_and_nothing_else() {
    let (first, _warehouse) = with_warehouse();
    let second = first.new_session();
    for statement in ["CREATE DATABASE d", "USE d", "CREATE TABLE t AS SELECT 1 AS a", "SET a=b"] {
        rows(&first, statement);
    }
    rows(&first, "CREATE TEMP VIEW v AS TABLE t");
    rows(&first, "CREATE GLOBAL TEMP VIEW g AS TABLE t");
    assert_eq!(rows(&second, "SELECT * FROM d.t, global_temp.g"), ["1,1"]);
    assert!(error_of(&second, "TABLE v").contains("TABLE_OR_VIEW_NOT_FOUND"));
    assert_eq!((second.current_database(), rows(&second, "SET a")), ("default".into(), vec!["a,<undefined>".into()]));
    assert!(second.drop_temp_view("G", true) && !first.drop_temp_view("g", true));
}

#[test]
fn a_session_answers_while_one_of_its_statements_writes() {
    let (session, warehouse) = with_warehouse();
    let (done, is_done) = mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            done.send(error_of(
                &session,
                "CREATE TABLE t AS SELECT * FROM range(0, 1000000000000000, 1, 1) WHERE id % 7 = 7",
            ))
        });
        while !tree(warehouse.path()).iter().any(|path| path.contains("/files/0")) {
            assert!(is_done.try_recv().is_err());
            std::thread::yield_now();
        }
        assert_eq!(rows(&session, "SHOW TABLES"), [""; 0]);
        assert!(error_of(&session, "CREATE TABLE t (a INT)").contains("Another statement"));
        session.context().cancel_all_jobs("the test has seen enough");
    });
    assert!(is_done.recv().unwrap().contains("cancel"));
    assert!(tree(warehouse.path()).is_empty());
}

#[test]
fn a_command_that_is_cut_short_or_lacks_a_word_never_panics_the_parser() {
    let cases = [include_str!("../../cases/catalog.sql"), include_str!("../../cases/inserts.sql")].concat();
    let mut refused = 0;
    for statement in cases.lines().filter(|line| !line.starts_with("--") && !line.starts_with("SELECT")) {
        let spaced = statement.replace('(', "( ").replace(')', " )");
        let words: Vec<_> = spaced.split(' ').collect();
        for at in 0..words.len() {
            for damaged in [words[..at].join(" "), [&words[..at], &words[at + 1..]].concat().join(" ")] {
                let Err(error) = parse_statement(&damaged) else { continue };
                assert!(error.class().is_some(), "{damaged}: {error}");
                refused += 1;
            }
        }
    }
    assert!(refused > 1000);
}

#[test]
fn descriptions_give_locations_and_no_credentials() {
    let (session, warehouse) = with_warehouse();
    let secrets = "OPTIONS (fs.s3a.secret.key 'hush') TBLPROPERTIES (password 'hush')";
    rows(&session, &format!("CREATE TABLE t (a INT) {secrets}"));
    let shown =
        ["DESCRIBE EXTENDED t", "SHOW TBLPROPERTIES t", "DESCRIBE DATABASE default"].map(|sql| rows(&session, sql));
    assert!(shown[0].contains(&format!("Location,file:{}/t,", warehouse.path().display())));
    assert!(shown[2].contains(&format!("Location,file:{}", warehouse.path().display())));
    assert!(!shown.concat().concat().contains("hush"));
}
