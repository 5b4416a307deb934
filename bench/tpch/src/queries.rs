//! The queries, as Spark SQL.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use tpchgen::q_and_a::queries;

use crate::{Parameters, QUERIES, TABLES};

/// The statements that make a temporary view of each table in `dir`, with no closing semicolons.
pub fn views(dir: &Path) -> Vec<String> {
    let dir = dir.to_string_lossy().replace('\\', r"\\").replace('\'', r"\'");
    let view = |table| format!("CREATE TEMPORARY VIEW {table} USING parquet OPTIONS (path '{dir}/{table}.parquet')");
    TABLES.map(view).into()
}

/// Query `number`, for data of the given scale factor: one statement, with no closing semicolon.
pub fn query(number: usize, scale: f64, parameters: Parameters) -> Result<String> {
    ensure!(QUERIES.contains(&number), "TPC-H has no query {number}");
    let template = queries::query(number as i32).with_context(|| format!("no text for query {number}"))?;
    let mut text = template.trim().trim_end_matches(';').to_owned();
    // Last first, so that `:1` does not match the start of `:10`.
    for (index, value) in parameters.of(number).iter().enumerate().rev() {
        text = text.replace(&format!(":{}", index + 1), value);
    }
    Ok(match number {
        1 => text.replace(" day (3)", " day"), // Spark's intervals take no precision
        2 | 18 | 21 => text + "\nlimit 100",
        3 => text + "\nlimit 10",
        10 => text + "\nlimit 20",
        11 => text.replace(":2", &format!("{:.10}", 0.0001 / scale)),
        15 => view_as_common_table(&text.replace(":s", "")).context("query 15 does not start with its view")?,
        _ => text,
    })
}

/// Turns "create view, select, drop view" into the specification's other form of query 15, a single statement.
fn view_as_common_table(script: &str) -> Option<String> {
    let mut statements = script.split(';');
    let (name, body) = statements.next()?.strip_prefix("create view ")?.split_once(" as\n")?;
    Some(format!("with {name} as (\n{body}\n){}", statements.next()?))
}
