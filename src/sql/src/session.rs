//! The entry point: runs statements against a session's catalog and settings.

use std::collections::BTreeSet;
use std::sync::Arc;

use firesteel_conf::SparkConf;
use firesteel_core::SparkContext;
use parking_lot::Mutex;

use crate::analyzer::Query;
use crate::catalog::{Catalog, GLOBAL_TEMP, Identifier};
use crate::commands::{ColumnInfo, Command, DatabaseInfo, TableInfo};
use crate::conf::{self, SqlConf};
use crate::error::{Result, SqlError};
use crate::execution::{self, Cache};
use crate::plan::{Plan, Shared, Statement, Transform};
use crate::python::PythonFunction;
use crate::{DataFrame, limits, parser};

/// The starts of the keys that are read only while the driver starts.
const STATIC_KEYS: [&str; 9] = [
    "spark.master",
    "spark.driver.",
    "spark.executor.",
    "spark.dynamicAllocation.",
    "spark.kubernetes.",
    "spark.local.dir",
    "spark.scheduler.mode",
    "spark.sql.warehouse.dir",
    "spark.task.",
];

/// Runs SQL on a [`SparkContext`]. Several threads may use it at once: no statement waits for another's job.
pub struct SparkSession {
    context: SparkContext,
    state: SessionState,
}

impl SparkSession {
    /// A session with an empty catalog, and with the context's settings.
    pub fn new(context: SparkContext) -> Result<Self> {
        let state = SessionState::with_catalog(context.conf().clone(), Catalog::new(Some(context.clone())))?;
        Ok(Self { context, state })
    }

    /// A session with settings and temporary views of its own, which shares this one's tables and global views.
    #[must_use]
    pub fn new_session(&self) -> Self {
        let SessionState { initial, catalog, .. } = &self.state;
        let (settings, catalog) = (Mutex::new(initial.clone()), catalog.for_new_session());
        Self { context: self.context.clone(), state: SessionState { initial: initial.clone(), settings, catalog } }
    }

    pub fn context(&self) -> &SparkContext {
        &self.context
    }

    /// The settings as they are now.
    pub fn conf(&self) -> Arc<SparkConf> {
        self.state.settings().conf
    }

    /// Changes a setting, or with no `value` gives it back the application's.
    pub fn set(&self, key: &str, value: Option<String>) -> Result<()> {
        self.state.set(key, value)
    }

    /// Parses and [runs](Self::run) one statement.
    pub fn sql(&self, text: &str) -> Result<DataFrame> {
        match parser::parse_statement_under(text, &self.conf())? {
            query @ Statement::Query(_) => self.run(query).map(|frame| frame.with_text(text)),
            command => self.context.with_sql_execution(text, || self.run(command)),
        }
    }

    /// Carries out a command at once. A query is only analyzed: it runs when its rows are asked for.
    pub fn run(&self, statement: Statement) -> Result<DataFrame> {
        let settings = self.state.settings();
        let query = self.state.run_under(&settings, statement)?;
        Ok(DataFrame::new(self.context.clone(), settings.conf, settings.sql_conf, query))
    }

    /// Analyzes a query.
    pub fn analyze(&self, plan: &Plan) -> Result<DataFrame> {
        let settings = self.state.settings();
        let query = self.state.command(&settings).analyze(plan)?;
        Ok(DataFrame::new(self.context.clone(), settings.conf, settings.sql_conf, Some(query)))
    }

    /// Lets this session's queries call `function` by its name.
    pub fn register_function(&self, function: Arc<PythonFunction>) {
        self.state.catalog.register_function(function);
    }

    /// The names, in lower case, of all functions that queries can call in `database`, or in the current one.
    pub fn functions(&self, database: Option<&str>) -> Result<BTreeSet<String>> {
        self.state.command(&self.state.settings()).functions(database.map(str::to_owned).as_slice(), true, true)
    }

    pub fn is_cached(&self, name: &[String]) -> Result<bool> {
        self.state.command(&self.state.settings()).is_cached(name)
    }

    /// Computes the rows of `plan`, and gives a leaf that reads them.
    pub fn checkpoint(&self, plan: Plan) -> Result<Plan> {
        let settings = self.state.settings();
        let query =
            self.state.command(&settings).analyze(&plan.then([Transform::Cache(Shared::new(Cache::default()))]))?;
        let plan = limits::with_deep_stack(0, || execution::fill_caches(&self.context, &settings.conf, query.plan))?;
        Ok(Plan::Analyzed(Shared::new(Query { plan, ..query })))
    }

    /// Tells whether there was such a view.
    pub fn drop_temp_view(&self, name: &str, global: bool) -> bool {
        let name = self.state.sql_conf().name_key(name);
        self.state.catalog.remove(&Identifier { database: global.then(|| GLOBAL_TEMP.to_owned()), name })
    }

    pub fn current_database(&self) -> String {
        self.state.catalog.current_database()
    }

    pub fn databases(&self) -> Result<Vec<DatabaseInfo>> {
        self.state.command(&self.state.settings()).databases()
    }

    /// The tables and views of `database`, or of the current one, and then the session's temporary views.
    pub fn tables(&self, database: Option<&str>) -> Result<Vec<TableInfo>> {
        self.state.command(&self.state.settings()).tables(database.map(str::to_owned).as_slice())
    }

    /// The table or view that `name` stands for, if any.
    pub fn table_info(&self, name: &[String]) -> Result<Option<TableInfo>> {
        self.state.command(&self.state.settings()).table_info(name)
    }

    pub fn columns(&self, name: &[String]) -> Result<Vec<ColumnInfo>> {
        self.state.command(&self.state.settings()).columns(name)
    }
}

/// A session's catalog and settings: all that analysis needs.
pub struct SessionState {
    /// What `RESET` goes back to.
    initial: Settings,
    settings: Mutex<Settings>,
    catalog: Catalog,
}

#[derive(Clone)]
struct Settings {
    conf: Arc<SparkConf>,
    sql_conf: SqlConf,
}

impl Settings {
    fn new(conf: SparkConf) -> Result<Self> {
        if let Some((key, value)) = conf.iter().find(|(key, value)| conf::changes_meaning(key, value)) {
            return Err(SqlError::unsupported(format!("the setting {key}={value}")));
        }
        Ok(Self { sql_conf: SqlConf::new(&conf)?, conf: Arc::new(conf) })
    }
}

impl SessionState {
    /// One that can run no jobs. Fails if a SQL setting in `conf` is invalid, or asks for what is not supported.
    pub fn new(conf: SparkConf) -> Result<Self> {
        Self::with_catalog(conf, Catalog::default())
    }

    fn with_catalog(conf: SparkConf, catalog: Catalog) -> Result<Self> {
        let initial = Settings::new(conf)?;
        Ok(Self { settings: Mutex::new(initial.clone()), initial, catalog })
    }

    /// The SQL settings as they are now.
    pub fn sql_conf(&self) -> SqlConf {
        self.settings().sql_conf
    }

    /// Applies `statement`, and gives the query for its result, if it has one.
    pub fn run(&self, statement: Statement) -> Result<Option<Query>> {
        self.run_under(&self.settings(), statement)
    }

    fn settings(&self) -> Settings {
        self.settings.lock().clone()
    }

    fn command<'a>(&'a self, settings: &'a Settings) -> Command<'a> {
        Command { catalog: &self.catalog, conf: &settings.conf, sql_conf: &settings.sql_conf }
    }

    fn run_under(&self, settings: &Settings, statement: Statement) -> Result<Option<Query>> {
        limits::with_deep_stack(0, || self.apply(&self.command(settings), statement))
    }

    fn apply(&self, command: &Command, statement: Statement) -> Result<Option<Query>> {
        match statement {
            Statement::Query(plan) => return command.analyze(&plan).map(Some),
            Statement::Show(show) => return command.show(show).map(Some),
            Statement::Set { key, value } => {
                if value.is_some() {
                    self.set(&key, value)?;
                }
                return self.command(&self.settings()).show_setting(&key).map(Some);
            }
            Statement::Reset { key: Some(key) } => self.set(&key, None)?,
            Statement::Reset { key: None } => *self.settings.lock() = self.initial.clone(),
            Statement::CreateDatabase { name, if_not_exists, comment, location } => {
                command.create_database(&name, if_not_exists, comment, location)?
            }
            Statement::DropDatabase { name, if_exists, cascade } => command.drop_database(&name, if_exists, cascade)?,
            Statement::Define(definition) => command.define(definition)?,
            Statement::Use(name) => command.use_database(&name)?,
            Statement::CreateTable(create) => command.create_table(*create)?,
            Statement::DropTable { name, if_exists } => command.drop_table(&name, if_exists)?,
            Statement::CreateView(create) => command.create_view(*create)?,
            Statement::DropView { name, if_exists } => command.drop_view(&name, if_exists)?,
            Statement::Insert(insert) => command.insert(*insert)?,
            Statement::Save(save) => command.save(*save)?,
            Statement::Truncate { table, partition } => command.truncate(&table, &partition)?,
            Statement::RefreshTable(name) => command.refresh_table(&name)?,
            Statement::RefreshPath(path) => command.refresh_path(&path)?,
            Statement::RepairTable(name) => command.repair_table(&name)?,
            Statement::CacheTable { name, query, is_lazy } => command.cache_table(name, query, is_lazy)?,
            Statement::UncacheTable { name, if_exists } => command.uncache_table(&name, if_exists)?,
            Statement::ClearCache => self.catalog.entries().iter().for_each(|(_, entry)| entry.set_cached(false)),
        }
        Ok(None)
    }

    fn set(&self, key: &str, value: Option<String>) -> Result<()> {
        if STATIC_KEYS.iter().any(|start| key.starts_with(start)) {
            let message = format!("Cannot change \"{key}\" while the application runs. Set it when submitting.");
            return Err(SqlError::new("CANNOT_MODIFY_CONFIG", message));
        }
        let mut settings = self.settings.lock();
        let mut conf = SparkConf::clone(&settings.conf);
        conf.remove(key);
        conf.extend(value.or_else(|| self.initial.conf.get_raw(key).map(str::to_owned)).map(|value| (key, value)));
        *settings = Settings::new(conf)?;
        Ok(())
    }
}
