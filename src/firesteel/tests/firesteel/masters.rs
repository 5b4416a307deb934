//! The same script on each master that needs no cluster, and what is left when it ends.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use super::*;

const HELLO: &str = "SELECT id % 3 AS k, count(*) AS n FROM range(1000000) GROUP BY 1 ORDER BY 1";

#[test]
fn every_master_gives_the_same_rows() {
    for master in ["local", "local[3]", "local[*]", "local[2,3]", "local-cluster[2,1,512]"] {
        let (stdout, stderr) = succeed(&["sql", "--master", master, "--format", "csv", "-e", HELLO]);
        assert_eq!((stdout.as_str(), stderr.as_str()), ("k,n\n0,333334\n1,333333\n2,333333\n", ""), "{master}");
    }
}

fn kill(signal: &str, pid: &str) {
    assert!(Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, signal, pid]).status().unwrap().success());
}

fn children_of(parent: &Child) -> Vec<String> {
    let threads = std::fs::read_dir(format!("/proc/{}/task", parent.id())).unwrap();
    let lists = threads.filter_map(|thread| std::fs::read_to_string(thread.unwrap().path().join("children")).ok());
    lists.collect::<Vec<_>>().join(" ").split_whitespace().map(str::to_owned).collect()
}

#[test]
fn a_signal_stops_the_job_and_leaves_no_process_or_file() {
    for (signal, code) in [("TERM", 143), ("INT", 130)] {
        let dir = tempfile::tempdir().unwrap();
        let script = "SELECT 1 started; SELECT max(id % 7) FROM range(1000000000000000)";
        let mut command = firesteel(&["sql", "--master", "local-cluster[2,1,512]", "--format", "csv", "-e", script]);
        let mut driver =
            command.env("TMPDIR", dir.path()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(driver.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        let executors = children_of(&driver);
        assert_eq!(executors.len(), 2);

        kill(signal, &driver.id().to_string());
        let run = driver.wait_with_output().unwrap();
        assert_eq!(run.status.code(), Some(code));
        assert!(text(run.stderr).contains(&format!("SIG{signal}")));
        assert!(!executors.iter().any(|pid| Path::new("/proc").join(pid).exists()));
        assert_eq!(std::fs::read_dir(dir.path()).unwrap().count(), 0);
    }
}

#[test]
fn tpch_is_answered_alike_by_one_thread_and_by_executors_that_are_killed() {
    const SCALE: f64 = 0.01;
    let dir = tempfile::tempdir().unwrap();
    firesteel_tpch::generate(dir.path(), SCALE).unwrap();
    let mut statements = firesteel_tpch::views(dir.path());
    let query = |number| firesteel_tpch::query(number, SCALE, firesteel_tpch::Parameters::Validation).unwrap();
    statements.extend(firesteel_tpch::QUERIES.map(query));
    let script = statements.join(";\n");
    let (expected, _) = succeed(&["sql", "--master", "local", "--format", "csv", "-e", &script]);
    assert_eq!(expected.split("\n\n").count(), 22);

    let mut command = firesteel(&["sql", "--master", "local-cluster[2,1,512]", "--format", "csv", "-e", &script]);
    for setting in [
        "spark.sql.autoBroadcastJoinThreshold=20k",
        "spark.sql.adaptive.advisoryPartitionSizeInBytes=256k",
        "spark.executor.maxNumFailures=100",
    ] {
        command.args(["--conf", setting]);
    }
    let mut driver =
        command.env("RUST_LOG", "firesteel_sql=debug").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let stdout = driver.stdout.take().unwrap();
    let answers = std::thread::spawn(|| std::io::read_to_string(stdout).unwrap());
    // Each kill comes just after a shuffle was written, so that later stages find its output gone.
    let log = BufReader::new(driver.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut kills = 0;
    for (shuffle, _) in log.filter(|line| line.contains("shuffle written")).enumerate() {
        if shuffle % 11 == 5 && shuffle < 80 {
            kill("KILL", &children_of(&driver)[0]);
            kills += 1;
        }
    }
    assert!(driver.wait().unwrap().success());
    assert_eq!(kills, 7);
    assert!(answers.join().unwrap() == expected);
}
