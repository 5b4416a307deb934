//! Sessions for tests, and their rows as text.

use datafusion::arrow::array::Array;
use firesteel_conf::SparkConf;
use firesteel_core::SparkContext;
use firesteel_sql::SparkSession;
use firesteel_sql::error::Result;
use firesteel_sql::types::to_text;

/// Two executor processes, so that nothing can be shared through memory by accident.
pub const PROCESSES: &str = "local-cluster[2,2,512]";
pub const THREADS: &str = "local[3]";

pub type Settings<'a> = &'a [(&'a str, &'a str)];

/// A context that spreads even a few rows over many tasks.
pub fn context(master: &str, settings: Settings) -> SparkContext {
    let mut conf = SparkConf::from_iter([
        ("spark.master", master),
        ("spark.app.name", "test"),
        ("spark.firesteel.executorArgs", "executor_process --exact --nocapture"),
        ("spark.sql.shuffle.partitions", "7"),
        ("spark.sql.adaptive.advisoryPartitionSizeInBytes", "64"),
        ("spark.sql.files.openCostInBytes", "1"),
    ]);
    conf.extend(settings.iter().copied());
    SparkContext::new(&conf).unwrap()
}

pub fn session(master: &str, settings: Settings) -> SparkSession {
    SparkSession::new(context(master, settings)).unwrap()
}

/// The rows of `sql` in their order, each as its values joined by commas.
pub fn try_rows(session: &SparkSession, sql: &str) -> Result<Vec<String>> {
    let frame = session.sql(sql)?;
    let mut rows = Vec::new();
    for batch in frame.collect()? {
        let columns = batch.columns().iter().zip(frame.schema());
        let texts = columns
            .map(|(column, field)| to_text(column, &field.data_type, frame.conf()))
            .collect::<Result<Vec<_>>>()?;
        for row in 0..batch.num_rows() {
            let cells: Vec<_> =
                texts.iter().map(|text| if text.is_null(row) { "NULL" } else { text.value(row) }).collect();
            rows.push(cells.join(","));
        }
    }
    Ok(rows)
}

#[track_caller]
pub fn rows(session: &SparkSession, sql: &str) -> Vec<String> {
    try_rows(session, sql).unwrap_or_else(|error| panic!("{sql}: {error}"))
}

#[track_caller]
pub fn error_of(session: &SparkSession, sql: &str) -> String {
    try_rows(session, sql).expect_err(sql).to_string()
}
