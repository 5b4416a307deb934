//! Replays the answers that `tests/cases/record.py` recorded from real Spark.
//! `CASES=name` picks one file there, and `CASES=/path/to/name` one elsewhere.

use std::fs;
use std::path::{Path, PathBuf};

use firesteel_sql::SparkSession;
use firesteel_sql::error::{NOT_SUPPORTED, Result, SqlError};
use firesteel_sql::types::to_text;
use serde::Deserialize;

use crate::support::session;

const ANSI: &str = "spark.sql.ansi.enabled";

#[derive(Deserialize)]
struct Case {
    sql: String,
    #[serde(default)]
    refused: bool,
    answer: Answer,
    /// Absent if it is the same.
    without_ansi: Option<Answer>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Answer {
    Table(Table),
    Failure { error: Option<String> },
}

#[derive(Deserialize)]
pub struct Table {
    /// Names and types.
    columns: Vec<(String, String)>,
    rows: Vec<Vec<Option<String>>>,
    #[serde(default)]
    ordered: bool,
}

/// `$TMP` stands for `folder`, in the statement and in its answer.
pub fn run(session: &SparkSession, sql: &str, folder: &str) -> Result<Table> {
    let frame = session.sql(&sql.replace("$TMP", folder))?;
    let columns = frame.schema().iter().map(|field| (field.name.clone(), field.data_type.to_string())).collect();
    let mut rows = Vec::new();
    for batch in frame.collect()? {
        let first = rows.len();
        rows.resize(first + batch.num_rows(), Vec::new());
        for (column, field) in batch.columns().iter().zip(frame.schema()) {
            for (row, text) in rows[first..].iter_mut().zip(&to_text(column, &field.data_type, frame.conf())?) {
                row.push(text.map(|text| text.replace(folder, "$TMP")));
            }
        }
    }
    Ok(Table { columns, rows, ordered: false })
}

/// Whether `ours` is Spark's error. Any but a refusal will do where Spark has no class, or only a provisional one.
fn is_same_error(ours: &SqlError, theirs: Option<&str>) -> bool {
    match theirs.filter(|class| !class.starts_with("_LEGACY_ERROR")) {
        Some(class) => ours.class() == Some(class),
        None => ours.class() != Some(NOT_SUPPORTED),
    }
}

fn table_differences(mut ours: Table, theirs: &Table) -> Vec<String> {
    let mut their_rows = theirs.rows.clone();
    if !theirs.ordered {
        ours.rows.sort();
        their_rows.sort();
    }
    if ours.columns.len() != theirs.columns.len() || ours.rows.len() != their_rows.len() {
        return vec![format!("ours {:?} {:?}, Spark's {:?} {their_rows:?}", ours.columns, ours.rows, theirs.columns)];
    }
    let columns = ours.columns.iter().zip(&theirs.columns).filter(|(ours, theirs)| ours != theirs);
    let mut differences: Vec<_> =
        columns.map(|(ours, theirs)| format!("column {ours:?}, Spark's {theirs:?}")).collect();
    for (our_row, their_row) in ours.rows.iter().zip(&their_rows) {
        for (((name, _), ours), theirs) in theirs.columns.iter().zip(our_row).zip(their_row) {
            if ours != theirs {
                differences.push(format!("{name} is {ours:?}, Spark's {theirs:?}, in the row of {:?}", their_row[0]));
            }
        }
    }
    differences
}

pub fn differences(ours: Result<Table>, theirs: &Answer, refused: bool) -> Vec<String> {
    match (ours, theirs) {
        (Err(SqlError::Unsupported(_)), _) if refused => Vec::new(),
        (Ok(_), _) if refused => vec!["it was not refused".to_owned()],
        (Ok(ours), Answer::Table(theirs)) => table_differences(ours, theirs),
        (Ok(ours), Answer::Failure { error }) => {
            vec![format!("ours {:?} {:?}, Spark's {error:?}", ours.columns, ours.rows)]
        }
        (Err(ours), Answer::Failure { error }) if is_same_error(&ours, error.as_deref()) => Vec::new(),
        (Err(ours), Answer::Failure { error }) => vec![format!("ours {ours}, Spark's {error:?}")],
        (Err(ours), Answer::Table(theirs)) => {
            vec![format!("ours {ours}, Spark's {:?} {:?}", theirs.columns, theirs.rows)]
        }
    }
}

/// A report for each case of a file whose answer differs from Spark's.
fn replay(path: &Path) -> Vec<String> {
    let name = path.file_name().unwrap().display();
    let answers =
        fs::read_to_string(path.with_extension("jsonl")).unwrap_or_else(|_| panic!("run record.py on {name}"));
    let (settings, cases) = answers.split_once('\n').unwrap();
    let settings: std::collections::BTreeMap<&str, &str> = serde_json::from_str(settings).unwrap();
    let cases: Vec<Case> = cases.lines().map(|line| serde_json::from_str(line).unwrap()).collect();

    let source = fs::read_to_string(path).unwrap();
    let written: String = source.lines().filter(|line| !line.starts_with("--")).collect();
    let recorded: String = cases.iter().map(|case| case.sql.replace('\n', "") + ";").collect();
    assert!(written == recorded, "{name} has changed: run record.py on it");

    let mut reports = Vec::new();
    for ansi in [true, false].into_iter().filter(|ansi| *ansi || !settings.contains_key(ANSI)) {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path().to_str().unwrap();
        let warehouse = format!("{folder}/warehouse");
        let mode = [(ANSI, if ansi { "true" } else { "false" }), ("spark.sql.warehouse.dir", &warehouse)];
        let session = session("local[2]", &mode.into_iter().chain(settings.clone()).collect::<Vec<_>>());
        for case in &cases {
            let theirs = case.without_ansi.as_ref().filter(|_| !ansi).unwrap_or(&case.answer);
            let differences = differences(run(&session, &case.sql, folder), theirs, case.refused);
            if !differences.is_empty() {
                let mode = if ansi { "" } else { ", without ANSI" };
                reports.push(format!("{name}{mode}: {}\n    {}", case.sql, differences.join("\n    ")));
            }
        }
    }
    reports
}

#[test]
fn every_case_has_the_answer_that_spark_gave() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let mut files: Vec<PathBuf> = match std::env::var_os("CASES") {
        Some(name) => vec![folder.join(name).with_extension("sql")],
        None => fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect(),
    };
    files.retain(|path| path.extension().is_some_and(|extension| extension == "sql"));
    assert!(!files.is_empty(), "there are no case files");
    let reports: Vec<String> = std::thread::scope(|scope| {
        let replays: Vec<_> = files.iter().map(|path| scope.spawn(|| replay(path))).collect();
        replays.into_iter().flat_map(|replay| replay.join().unwrap()).collect()
    });
    assert!(reports.is_empty(), "{} answers differ from Spark's:\n{}", reports.len(), reports.join("\n"));
}
