use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::*;

const AWKWARD: &str = r#"SELECT * FROM VALUES (1, 'a,"b"\nc', 1.50), (NULL, '', NULL), (-3, '漢字', 0) t(n, `s,t`, d)"#;

fn print(format: &str, script: &str) -> String {
    let (stdout, stderr) = succeed(&["sql", "--format", format, "-e", script]);
    assert_eq!(stderr, "");
    stdout
}

#[test]
fn a_table_is_laid_out_as_spark_shows_it() {
    let expected = r#"+----+--------+----+
|n   |s,t     |d   |
+----+--------+----+
|1   |a,"b"\nc|1.50|
|NULL|        |NULL|
|-3  |漢字    |0.00|
+----+--------+----+
"#;
    assert_eq!(print("table", AWKWARD), expected);
}

#[test]
fn csv_tells_null_from_the_empty_string() {
    assert_eq!(print("csv", AWKWARD), "n,\"s,t\",d\n1,\"a,\"\"b\"\"\nc\",1.50\n,\"\",\n-3,漢字,0.00\n");
}

#[test]
fn json_keeps_numbers_and_nesting() {
    let rows = [
        r#"{"n":1,"s,t":"a,\"b\"\nc","d":1.50}"#,
        r#"{"n":null,"s,t":"","d":null}"#,
        r#"{"n":-3,"s,t":"漢字","d":0.00}"#,
    ];
    assert_eq!(print("json", AWKWARD).lines().collect::<Vec<_>>(), rows);
    let sql =
        "SELECT double('NaN') a, 1e10 b, true c, date'2024-02-29' d, array(named_struct('x', 'y'), NULL) e, NULL f";
    assert_eq!(
        print("json", sql),
        r#"{"a":"NaN","b":1.0E10,"c":true,"d":"2024-02-29","e":[{"x":"y"},null],"f":null}"#.to_owned() + "\n"
    );
}

#[test]
fn each_result_has_one_header_and_nothing_is_cut_short() {
    let script = "CREATE TEMP VIEW v AS SELECT id FROM range(0, 30000, 1, 7); SELECT id FROM v; \
                  SELECT id AS none FROM v WHERE id < 0; SELECT repeat('x', 100000) AS long";
    let ids: String = (0..30_000).map(|id| format!("{id}\n")).collect();
    let long = "x".repeat(100_000);
    assert!(print("csv", script) == format!("id\n{ids}\nnone\n\nlong\n{long}\n"));
    let table = print("table", script);
    assert_eq!(table.lines().count(), (30_000 + 4) + 1 + 4 + 1 + (1 + 4));
    assert!(table.contains(&format!("\n|{long}|\n")) && table.contains("\n|29999|\n"));
}

#[test]
fn a_failing_statement_keeps_earlier_results_and_stops_the_script() {
    let run = firesteel(&["sql", "--format", "csv", "-e", "SELECT 1 a; SELECT 1 / id FROM range(1); SELECT 3"])
        .output()
        .unwrap();
    assert_eq!((run.status.code(), text(run.stdout).as_str()), (Some(1), "a\n1\n"));
    assert!(text(run.stderr).contains("error: statement 2 of 3: [DIVIDE_BY_ZERO]"));
}

#[test]
fn a_reader_that_leaves_early_is_no_error() {
    let mut command = firesteel(&["sql", "--format", "csv", "-e", "SELECT * FROM range(1000000)"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "id");
    let run = child.wait_with_output().unwrap();
    assert_eq!((run.status.code(), text(run.stderr).as_str()), (Some(0), ""));
}
