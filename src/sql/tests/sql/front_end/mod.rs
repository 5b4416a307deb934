//! The parser, the analyzer and the session, in what the cases recorded from Spark cannot show.

mod limits;
mod refusals;
mod scripts;
mod subqueries;
mod tpch;

use firesteel_conf::SparkConf;
use firesteel_sql::analyzer::Query;
use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::parser::parse_script;
use firesteel_sql::session::SessionState;

/// Analyzes a script in a new session, and gives the query of its last statement.
fn analyze(script: &str) -> Result<Option<Query>> {
    let session = SessionState::new(SparkConf::new())?;
    parse_script(script, &SparkConf::new())?.into_iter().try_fold(None, |_, statement| session.run(statement))
}

#[track_caller]
fn error_of(script: &str) -> SqlError {
    analyze(script).err().unwrap_or_else(|| panic!("accepted: {script:.200}"))
}
