//! Replays the answers that `tests/formats/record.py` recorded from real Spark. `FORMAT_CASES` names another file.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use firesteel_sql::SparkSession;
use firesteel_sql::error::Result;
use serde::Deserialize;

use super::parts;
use crate::recorded::{Answer, Table, differences, run};
use crate::support::session;

#[derive(Deserialize)]
struct Case {
    write: Vec<String>,
    read: Vec<String>,
    files: BTreeMap<String, Content>,
    source: Option<String>,
    /// What Spark wrote.
    #[serde(default)]
    written: BTreeMap<String, Content>,
    answer: Answer,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Binary { base64: String },
}

impl Content {
    fn bytes(&self) -> Vec<u8> {
        match self {
            Self::Text(text) => text.clone().into_bytes(),
            Self::Binary { base64 } => BASE64_STANDARD.decode(base64).unwrap(),
        }
    }
}

/// How the result of the last statement, or the first error, differs from Spark's.
fn compare<'a>(
    session: &SparkSession,
    statements: impl IntoIterator<Item = &'a String>,
    folder: &Path,
    answer: &Answer,
) -> Vec<String> {
    let results = statements.into_iter().map(|sql| run(session, sql, folder.to_str().unwrap()));
    let ours = results.collect::<Result<Vec<Table>>>().map(|mut tables| tables.pop().unwrap());
    match (ours, answer) {
        // Spark gives no class for the failure of a task, and finds some errors there that are found here at once.
        (Err(_), Answer::Failure { error }) if !error.as_ref().is_some_and(|class| is_kept(class)) => Vec::new(),
        (ours, _) => differences(ours, answer, false),
    }
}

/// Whether programs can count on this error class.
fn is_kept(class: &str) -> bool {
    ["UNSUPPORTED_DATA_TYPE", "CODEC", "COLUMN_ALREADY", "INVALID_CORRUPT", "INVALID_JSON"]
        .iter()
        .any(|start| class.starts_with(start))
}

fn replay(session: &SparkSession, case: &Case) -> Vec<String> {
    let mut found = Vec::new();
    if !case.write.is_empty() {
        let parent = tempfile::tempdir().unwrap();
        let ours = parent.path().join("data");
        fs::write(ours.with_extension("json"), case.source.as_deref().unwrap_or("")).unwrap();
        found = compare(session, case.write.iter().chain(&case.read), &ours, &case.answer);
        for (name, theirs) in &case.written {
            let extension = name.strip_prefix("part").unwrap();
            match &parts(&ours)[..] {
                [path] if path.to_str().unwrap().ends_with(extension) => {
                    let (ours, theirs) = (fs::read(path).unwrap(), theirs.bytes());
                    let is_compressed = extension.matches('.').count() > 1;
                    let mut lines = ours.split(|byte| *byte == b'\n').zip(theirs.split(|byte| *byte == b'\n'));
                    if !is_compressed && ours != theirs {
                        let (ours, theirs) = lines.find(|(ours, theirs)| ours != theirs).unwrap_or((&ours, &theirs));
                        found.push(format!("wrote {}, and Spark {}", ours.escape_ascii(), theirs.escape_ascii()));
                    }
                }
                others => found.push(format!("wrote {others:?}, and Spark one {extension}")),
            }
        }
    }
    if case.write.is_empty() || !case.written.is_empty() {
        let theirs = tempfile::tempdir().unwrap();
        case.files
            .iter()
            .chain(&case.written)
            .for_each(|(name, content)| fs::write(theirs.path().join(name), content.bytes()).unwrap());
        found.extend(compare(session, &case.read, theirs.path(), &case.answer));
    }
    found
}

#[test]
fn files_are_read_and_written_as_spark_did() {
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/answers.jsonl");
    let path = std::env::var_os("FORMAT_CASES").map_or_else(default, PathBuf::from);
    let (session, answers) = (session("local[1]", &[]), fs::read_to_string(&path).unwrap());
    let mut reports = Vec::new();
    for (index, line) in answers.lines().enumerate() {
        let case: Case = serde_json::from_str(line).unwrap();
        let found = replay(&session, &case);
        if !found.is_empty() {
            let sql = case.write.last().unwrap_or(&case.read[0]);
            reports.push(format!("line {}: {sql:.400}\n    {}", index + 1, found.join("\n    ")));
        }
    }
    assert!(answers.lines().count() > 100, "{} has too few cases", path.display());
    assert!(reports.is_empty(), "{} cases of {} differ:\n{}", reports.len(), path.display(), reports.join("\n"));
}
