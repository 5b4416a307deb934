//! Tests of the examples, and with them of how a Rust application's process starts and ends.

mod manual;

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Output, Stdio};

const CLUSTER: &str = "local-cluster[2,1,64]";

/// An example whose settings and local folders are in `folder`.
fn example(folder: &Path, master: &str, args: &[&str]) -> Command {
    let settings = format!("spark.master={master}\nspark.local.dir={}/local\n", folder.display());
    fs::write(folder.join("settings"), settings).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_firesteel-examples"));
    command.args(args).current_dir(folder).env("SPARK_PROPERTIES_FILE", "settings").env_remove("RUST_LOG");
    command
}

#[track_caller]
fn assert_nothing_is_left(folder: &Path) {
    assert_eq!(fs::read_dir(folder.join("local")).into_iter().flatten().count(), 0);
}

/// The exit status, stdout and stderr of an example that may read `input` from the file of that name.
fn run(master: &str, args: &[&str], input: &str) -> (Option<i32>, String, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("input"), input).unwrap();
    let Output { status, stdout, stderr } = example(folder.path(), master, args).output().unwrap();
    assert_nothing_is_left(folder.path());
    (status.code(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

#[test]
fn the_examples_print_what_their_java_forms_do_on_apache_spark() {
    let cases: [(&[&str], &str, &str); 4] = [
        (&["pi", "100000", "4"], "", "78537 of 100000 points are inside, so pi is roughly 3.14148\n"),
        (&["word-count", "input"], "to be or\nnot to be\n", "be 2\nto 2\nnot 1\nor 1\n"),
        (&["pagerank", "input", "20"], "1 2\n1 3\n2 3\n3 1\n4 3\n1 2\n", "3 1.2077\n1 1.1789\n2 0.6521\n"),
        (&["empty-tasks", "100"], "", "0 rows\n"),
    ];
    for master in ["local[2]", CLUSTER] {
        for (args, input, expected) in cases {
            let (status, stdout, stderr) = run(master, args, input);
            assert_eq!((status, &*stdout), (Some(0), expected), "{stderr}");
        }
    }
}

#[test]
fn with_no_settings_an_application_runs_locally_and_quietly() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_firesteel-examples"));
    let output = command.args(["empty-tasks", "1"]).env_remove("RUST_LOG").output().unwrap();
    assert_eq!((output.status.code(), &*output.stdout, &*output.stderr), (Some(0), &b"0 rows\n"[..], &b""[..]));
}

#[test]
fn a_failure_ends_the_driver_with_its_cause() {
    for (master, cause) in [(CLUSTER, r#""one two" is not a link"#), ("yarn", "start-up failed at step")] {
        let (status, stdout, stderr) = run(master, &["pagerank", "input"], "one two\n");
        assert_eq!((status, &*stdout), (Some(1), ""));
        assert!(stderr[stderr.rfind("Error: ").unwrap()..].contains(cause), "{stderr}");
    }
}

#[test]
fn a_signal_ends_the_driver_and_its_executors() {
    for (signal, code) in [("TERM", 143), ("INT", 130)] {
        let folder = tempfile::tempdir().unwrap();
        let mut endless = example(folder.path(), CLUSTER, &["pi", &i64::MAX.to_string()]);
        let mut driver = endless.stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(driver.stderr.take().unwrap()).lines().map(Result::unwrap);
        log.find(|line| line.contains("executor added")).unwrap();
        assert!(
            Command::new("sh").args(["-c", &format!("kill -s {signal} {}", driver.id())]).status().unwrap().success()
        );
        // The executors share the pipe, so it ends only when they have too.
        let rest: Vec<_> = log.collect();
        assert_eq!(driver.wait().unwrap().code(), Some(code), "{rest:#?}");
        assert_nothing_is_left(folder.path());
    }
}
