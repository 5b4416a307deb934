//! The entry point: runs statements against a session's views and settings.

use std::sync::{Arc, LazyLock};

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{Field, Schema};
use firesteel_conf::SparkConf;
use firesteel_core::SparkContext;
use parking_lot::Mutex;
use regex::Regex;

use crate::analyzer::{self, Query};
use crate::catalog::{self, Catalog, View};
use crate::conf::{self, SqlConf};
use crate::error::{Result, SqlError};
use crate::plan::{Expr, Literal, Plan, Statement, ViewBody};
use crate::types::StructField;
use crate::{execution, limits, parser};

/// The starts of the keys that are read only while the driver starts.
const STATIC_KEYS: [&str; 8] = [
    "spark.master",
    "spark.driver.",
    "spark.executor.",
    "spark.dynamicAllocation.",
    "spark.kubernetes.",
    "spark.local.dir",
    "spark.scheduler.mode",
    "spark.task.",
];

/// The keys whose values are not shown: Spark's default `spark.redaction.regex`, and the keys of Azure accounts.
static SECRET_KEYS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)secret|password|token|access[.]?key|account[.]key").expect("the pattern is valid")
});

/// Runs SQL on a [`SparkContext`].
pub struct SparkSession {
    context: SparkContext,
    state: Mutex<SessionState>,
}

impl SparkSession {
    /// A session with no views, and with the context's settings.
    pub fn new(context: SparkContext) -> Result<Self> {
        Ok(Self { state: Mutex::new(SessionState::new(context.conf().clone())?), context })
    }

    /// Parses and [runs](Self::run) one statement.
    pub fn sql(&self, text: &str) -> Result<DataFrame> {
        self.run(parser::parse_statement(text)?)
    }

    /// Carries out a command at once. A query is only analyzed: it runs when its rows are asked for.
    pub fn run(&self, statement: Statement) -> Result<DataFrame> {
        let mut state = self.state.lock();
        let query = state.run(statement)?;
        Ok(DataFrame {
            context: self.context.clone(),
            spark_conf: state.conf.clone(),
            conf: state.sql_conf.clone(),
            query,
        })
    }
}

/// The result of a statement.
pub struct DataFrame {
    context: SparkContext,
    spark_conf: SparkConf,
    conf: SqlConf,
    query: Option<Query>,
}

impl DataFrame {
    /// The SQL settings that the statement ran under, which say how its values are shown.
    pub fn conf(&self) -> &SqlConf {
        &self.conf
    }

    /// Spark's names and types of the columns. A statement with no result has none.
    pub fn schema(&self) -> &[StructField] {
        self.query.as_ref().map_or(&[], |query| &query.schema)
    }

    /// Runs the query, and passes its rows to `sink` in order. An error from `sink` cancels it.
    pub fn for_each_batch(&self, mut sink: impl FnMut(RecordBatch) -> Result<()>) -> Result<()> {
        let Some(Query { plan, schema }) = &self.query else { return Ok(()) };
        let fields = schema.iter().map(|field| Field::new(&field.name, field.data_type.to_arrow(), true));
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        let mut rename =
            |batch: RecordBatch| sink(RecordBatch::try_new(Arc::clone(&schema), batch.columns().to_vec())?);
        limits::with_deep_stack(0, || execution::execute(&self.context, &self.spark_conf, plan.clone(), &mut rename))
    }

    /// Runs the query, and gathers all its rows in the driver's memory.
    pub fn collect(&self) -> Result<Vec<RecordBatch>> {
        let mut batches = Vec::new();
        self.for_each_batch(|batch| {
            batches.push(batch);
            Ok(())
        })?;
        Ok(batches)
    }
}

impl Drop for DataFrame {
    // A plan is dropped recursively, and may be deeper than the caller's stack allows.
    fn drop(&mut self) {
        if let Some(query) = self.query.take() {
            limits::with_deep_stack(0, || drop(query));
        }
    }
}

/// A session's views and settings: all that analysis needs.
pub struct SessionState {
    /// What `RESET` goes back to.
    initial_conf: SparkConf,
    conf: SparkConf,
    sql_conf: SqlConf,
    catalog: Catalog,
}

impl SessionState {
    /// Fails if a SQL setting in `conf` is invalid, or asks for behaviour that is not supported.
    pub fn new(conf: SparkConf) -> Result<Self> {
        Ok(Self { sql_conf: checked(&conf)?, initial_conf: conf.clone(), conf, catalog: Catalog::default() })
    }

    /// The SQL settings as they are now.
    pub fn sql_conf(&self) -> &SqlConf {
        &self.sql_conf
    }

    /// Applies `statement`, and gives the query for its result, if it has one.
    pub fn run(&mut self, statement: Statement) -> Result<Option<Query>> {
        limits::with_deep_stack(0, || self.apply(statement))
    }

    fn apply(&mut self, statement: Statement) -> Result<Option<Query>> {
        match statement {
            Statement::Query(plan) => return analyzer::analyze(&plan, &self.catalog, &self.conf).map(Some),
            Statement::CreateTempView { name, body, replace } => {
                let view = match body {
                    ViewBody::Query { columns, query } => {
                        View::Query(Box::new(analyzer::define_view(&name, columns, query, &self.catalog, &self.conf)?))
                    }
                    ViewBody::DataSource { format, options } => {
                        View::Table(catalog::open_source(&format, options, &self.conf)?)
                    }
                };
                self.catalog.create_view(&name, view, replace, &self.sql_conf)?;
            }
            Statement::DropView { name, if_exists } => {
                let dropped = matches!(&name[..], [name] if self.catalog.drop_view(name, &self.sql_conf));
                if !dropped && !if_exists {
                    return Err(catalog::not_found(&format!("`{}`", name.join("`.`"))));
                }
            }
            Statement::Set { key, value } => {
                if let Some(value) = value {
                    self.set(&key, Some(value))?;
                }
                return self.show_setting(key).map(Some);
            }
            Statement::Reset { key: Some(key) } => {
                self.set(&key, self.initial_conf.get_raw(&key).map(str::to_owned))?
            }
            Statement::Reset { key: None } => self.replace_conf(self.initial_conf.clone())?,
        }
        Ok(None)
    }

    fn set(&mut self, key: &str, value: Option<String>) -> Result<()> {
        if STATIC_KEYS.iter().any(|start| key.starts_with(start)) {
            let message = format!("Cannot change \"{key}\" while the application runs. Set it when submitting.");
            return Err(SqlError::new("CANNOT_MODIFY_CONFIG", message));
        }
        let mut conf = self.conf.clone();
        conf.remove(key);
        conf.extend(value.map(|value| (key, value)));
        self.replace_conf(conf)
    }

    fn replace_conf(&mut self, conf: SparkConf) -> Result<()> {
        self.sql_conf = checked(&conf)?;
        self.conf = conf;
        Ok(())
    }

    /// The one row that `SET` gives.
    fn show_setting(&self, key: String) -> Result<Query> {
        let value = match self.conf.get_raw(&key).or_else(|| conf::default_text(&key)) {
            Some(_) if SECRET_KEYS.is_match(&key) => "*********(redacted)",
            Some(value) => value,
            None => "<undefined>",
        };
        let row = [&key, value].map(|text| Expr::Literal(Literal::String(text.to_owned())));
        let (input, columns) = (Box::new(Plan::Values(vec![row.into()])), vec!["key".to_owned(), "value".to_owned()]);
        analyzer::analyze(&Plan::Alias { input, name: None, columns }, &self.catalog, &self.conf)
    }
}

fn checked(conf: &SparkConf) -> Result<SqlConf> {
    match conf.iter().find(|(key, value)| conf::changes_meaning(key, value)) {
        Some((key, value)) => Err(SqlError::unsupported(format!("the setting {key}={value}"))),
        None => Ok(SqlConf::new(conf)?),
    }
}
