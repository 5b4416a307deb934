//! The event logs of real drivers, and `firesteel history`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use firesteel::SparkConf;
use firesteel::process::{context_builder, open_bucket};
use firesteel_ui::api::Applications;
use firesteel_ui::history::History;

use super::{fail, firesteel, succeed};

#[test]
fn a_replayed_store_equals_the_live_one_though_the_bus_has_no_room() {
    let folder = tempfile::tempdir().unwrap();
    let conf = SparkConf::from_iter([
        ("spark.master", "local[2]"),
        ("spark.app.name", "a"),
        ("spark.eventLog.enabled", "true"),
    ])
    .with("spark.scheduler.listenerbus.eventqueue.capacity", 1)
    .with("spark.eventLog.dir", folder.path().display())
    .with("spark.history.fs.logDirectory", folder.path().display());
    let context = context_builder(&conf).create().unwrap();
    let session = firesteel::sql::SparkSession::new(context.clone()).unwrap();
    let run = |statement| session.sql(statement).and_then(|result| result.collect());
    run("CACHE TABLE t AS SELECT id % 7 AS k, count(*) FROM range(0, 100, 1, 3) GROUP BY 1").unwrap();
    run("SELECT 1 div (k - 3) FROM t").unwrap_err();
    assert_eq!(firesteel::SparkContext::from(context.clone()).range(0..5000, 5000).count().unwrap(), 5000);
    context.stop();

    let history = History::open(&conf, open_bucket).unwrap();
    let (live, replayed) = (context.status(), history.store(context.application_id()).unwrap().unwrap());
    assert!(live.overview().tasks.succeeded > 5000 && live.sql_executions().len() >= 2);
    assert_eq!(replayed.overview().application, live.overview().application);
    assert_eq!(replayed.jobs(), live.jobs());
    assert_eq!(replayed.stages(), live.stages());
    assert!(replayed.tasks().iter().eq(live.tasks().iter()));
    assert_eq!(replayed.executors(), live.executors());
    assert_eq!(replayed.datasets(), live.datasets());
    assert_eq!(replayed.sql_executions(), live.sql_executions());
}

#[test]
fn the_server_shows_a_failed_run_on_loopback_and_its_log_holds_no_secret() {
    let folder = tempfile::tempdir().unwrap();
    let dir = folder.path().display().to_string();
    let settings = [
        "--conf=spark.eventLog.enabled=true",
        &format!("--conf=spark.eventLog.dir={dir}"),
        "--conf=spark.eventLog.rolling.enabled=false",
        "--conf=spark.eventLog.compress=false",
        "--conf=spark.app.id=failed",
        "--conf=spark.hadoop.fs.s3a.secret.key=hunter2-hunter2",
    ];
    let query = "SELECT raise_error('hunter2-hunter2 is wrong ' || id) FROM range(1)";
    fail(&[&["sql", "-e", query], &settings[..]].concat());
    let log = std::fs::read_to_string(folder.path().join("failed")).unwrap();
    assert!(log.contains("is wrong 0") && !log.contains("hunter2"), "{log}");

    let mut server = firesteel(&["history", "--dir", &dir, "--port=0"]).stdout(Stdio::piped()).spawn().unwrap();
    let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let get = |path: &str| {
        let (mut connection, mut reply) = (TcpStream::connect(url.trim_start_matches("http://"))?, Vec::new());
        write!(connection, "GET {path} HTTP/1.0\r\n\r\n")?;
        connection.read_to_end(&mut reply).map(|_| String::from_utf8_lossy(&reply).into_owned())
    };
    let replies = [
        ("/", "text/html"),
        ("/api/v1/version", r#""history":true"#),
        ("/api/v1/applications", r#""completed":true"#),
        ("/api/v1/applications/failed/summary", r#""state":"FAILED""#),
        ("/api/v1/applications/failed/jobs", "is wrong 0"),
        ("/api/v1/applications/failed/logs", "\r\n\r\nPK"),
        ("/api/v1/applications/other/logs", " 404 "),
    ]
    .map(|(path, expected)| (get(path), expected));
    server.kill().and_then(|()| server.wait()).unwrap();
    assert!(url.starts_with("http://127.0.0.1:"), "{url}");
    for (reply, expected) in replies {
        assert!(reply.as_ref().unwrap().contains(expected), "{expected} in {reply:?}");
    }
}

#[test]
fn a_folder_that_cannot_be_used_is_named_and_matters_only_if_the_log_is_on() {
    let query = ["sql", "-e", "SELECT 1", "--conf=spark.eventLog.dir=hdfs://name/logs"];
    succeed(&query);
    let error = fail(&[&query[..], &["--conf=spark.eventLog.enabled=true"]].concat());
    assert!(error.contains("spark.eventLog.dir") && error.contains("hdfs://"), "{error}");
    assert!(fail(&["history", "--port=0", "--dir=/no/such"]).contains("/no/such (spark.history.fs.logDirectory)"));
}
