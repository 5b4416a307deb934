use std::fs;

use super::*;

fn file(dir: &tempfile::TempDir, name: &str, content: impl AsRef<[u8]>) -> String {
    let path = dir.path().join(name);
    fs::write(&path, content).unwrap();
    path.to_str().unwrap().to_owned()
}

#[test]
fn a_flag_beats_conf_which_beats_the_properties_file() {
    let dir = tempfile::tempdir().unwrap();
    let script = file(&dir, "job.sql", "SELECT 7 / 0 AS q");
    let settings = "spark.master yarn\nspark.sql.ansi.enabled false\nspark.firesteel.sql.format=json\n";
    let properties = file(&dir, "spark.properties", settings);
    let flags = ["--master", "local", "--conf", "spark.master=spark://x", "-c", "spark.firesteel.sql.format=csv"];
    let (stdout, _) =
        succeed(&[&["submit", "--properties-file", &properties], &flags[..], &[&format!("local://{script}")]].concat());
    assert_eq!(stdout, "q\n\n");
}

#[test]
fn the_ten_start_up_steps_are_logged_in_order_on_stderr() {
    let dir = tempfile::tempdir().unwrap();
    let (stdout, stderr) = succeed(&["submit", &file(&dir, "job.sql", "CREATE TEMP VIEW v AS SELECT 1")]);
    assert_eq!(stdout, "");
    let steps: Vec<_> = stderr.lines().filter(|line| line.contains("step=") && line.contains("duration=")).collect();
    assert_eq!(steps.len(), 10, "{stderr}");
    (1..).zip(steps).for_each(|(number, line)| assert!(line.contains(&format!("step={number}}}")), "{line}"));
}

#[test]
fn a_script_as_people_save_it_runs_like_a_clean_one() {
    let dir = tempfile::tempdir().unwrap();
    let script =
        file(&dir, "saved.SQL", "\u{feff}-- note; one\r\n\r\n  select 1 AS a ;;\r\n\tSELECT ';' b  \r\n-- end");
    assert_eq!(succeed(&["sql", "--format", "CSV", "-f", &script]).0, "a\n1\n\nb\n;\n");
}

#[test]
fn bad_input_is_refused_with_its_name_and_cause() {
    let dir = tempfile::tempdir().unwrap();
    let (good, utf16) = (file(&dir, "good.sql", "SELECT 1"), file(&dir, "utf16.sql", b"\xff\xfeS\0"));
    let cases: [(&[&str], &[&str]); 16] = [
        (&["submit", "/absent/job.sql"], &["/absent/job.sql", "No such file"]),
        (&["submit", &utf16], &["utf16.sql", "UTF-8"]),
        (&["submit", "hdfs://host/job.sql"], &["hdfs://"]),
        (&["submit", "job.R"], &["job.R", "R application"]),
        (&["submit", &good, "argument"], &["no arguments"]),
        (&["submit", "--jars", "a.jar", &good], &["--jars"]),
        (&["submit", "--supervise", &good], &["--supervise"]),
        (&["submit", "--deploy-mode", "cluster", &good], &["--master k8s://"]),
        (&["submit", "--driver-memory", "1.5g", &good], &["spark.driver.memory", "1.5g"]),
        (&["submit", "--properties-file", "/absent/p", &good], &["/absent/p"]),
        (&["sql", "--conf", "novalue", "-e", "SELECT 1"], &["KEY=VALUE"]),
        (&["sql", "--master", "yarn", "-e", "SELECT 1"], &["yarn"]),
        (&["sql", "-e", "SELECT 1; SELEC 2"], &["PARSE_SYNTAX_ERROR"]),
        (&["sql", "-e", "-- report\rSELECT 1"], &["line 1", "carriage return"]),
        (&["sql", "-e", "SELECT 1\n-- C:\\\n+ 1"], &["line 2", "backslash"]),
        (&["sql", "-e", "SELECT * FROM nowhere"], &["TABLE_OR_VIEW_NOT_FOUND", "nowhere"]),
    ];
    for (args, words) in cases {
        let error = fail(args);
        assert!(words.iter().all(|word| error.contains(word)), "{args:?}: {error}");
    }
}
