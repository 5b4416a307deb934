//! Databases, tables and views. They last as long as the application; only files outlive it.
//!
//! Each method holds a lock only while it looks at a map, so that a session can run several statements at once.

mod entry;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use firesteel_core::SparkContext;
use parking_lot::Mutex;
use regex::RegexBuilder;

pub use self::entry::{Body, Entry, FileView, QueryView, Table};
use crate::analyzer::quoted;
use crate::conf::SqlConf;
use crate::datasource::store::Location;
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::plan::{Expr, SqlFunction};
use crate::python::{Kind, PythonFunction};

/// The name of the only catalog.
pub const CATALOG: &str = "spark_catalog";
pub const DEFAULT_DATABASE: &str = "default";
/// The database of global temporary views.
pub const GLOBAL_TEMP: &str = "global_temp";

/// One session's view of the catalog.
pub struct Catalog {
    context: Option<SparkContext>,
    current_database: Mutex<String>,
    temporary: Mutex<BTreeMap<String, Arc<Entry>>>,
    /// By their names in lower case, and whether they give tables.
    functions: Mutex<BTreeMap<(String, bool), Arc<PythonFunction>>>,
    sql_functions: Mutex<BTreeMap<String, Arc<SqlFunction>>>,
    variables: Mutex<BTreeMap<String, Variable>>,
    shared: Arc<Mutex<Shared>>,
}

/// What `DECLARE` makes.
#[derive(Clone)]
pub(crate) struct Variable {
    /// A literal.
    pub value: TypedExpr,
    pub default: Expr,
}

/// What all sessions of an application see.
struct Shared {
    databases: BTreeMap<String, Database>,
    entries: BTreeMap<Identifier, Arc<Entry>>,
    /// The tables whose files a statement is making or removing.
    reserved: BTreeSet<Identifier>,
}

/// What is known of a database.
#[derive(Clone, Default)]
pub struct Database {
    pub comment: Option<String>,
    /// With none, it is in the warehouse.
    pub location: Option<Location>,
}

/// The full name of a table or a view, in lower case unless names are case-sensitive.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identifier {
    /// A session's temporary view has none.
    pub database: Option<String>,
    pub name: String,
}

impl Identifier {
    pub fn is_temporary(&self) -> bool {
        self.database.as_deref().is_none_or(|database| database == GLOBAL_TEMP)
    }
}

impl fmt::Display for Identifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quoted(self.database.iter().chain([&self.name])))
    }
}

fn replace<T>(map: &mut BTreeMap<String, T>, key: String, value: Option<T>) -> bool {
    match value {
        Some(value) => map.insert(key, value).is_some(),
        None => map.remove(&key).is_some(),
    }
}

impl Default for Catalog {
    fn default() -> Self {
        Self::new(None)
    }
}

impl Catalog {
    /// An empty catalog. With no `context`, its statements can run no jobs.
    pub fn new(context: Option<SparkContext>) -> Self {
        let default = Database { comment: Some("default database".to_owned()), location: None };
        let databases = BTreeMap::from([(DEFAULT_DATABASE.to_owned(), default)]);
        let shared = Shared { databases, entries: BTreeMap::new(), reserved: BTreeSet::new() };
        Self::sharing(context, Arc::new(Mutex::new(shared)))
    }

    /// The catalog of another session of the same application.
    pub fn for_new_session(&self) -> Self {
        Self::sharing(self.context.clone(), Arc::clone(&self.shared))
    }

    fn sharing(context: Option<SparkContext>, shared: Arc<Mutex<Shared>>) -> Self {
        Self {
            context,
            current_database: Mutex::new(DEFAULT_DATABASE.to_owned()),
            temporary: Mutex::default(),
            functions: Mutex::default(),
            sql_functions: Mutex::default(),
            variables: Mutex::default(),
            shared,
        }
    }

    pub(crate) fn register_function(&self, function: Arc<PythonFunction>) {
        self.sql_functions.lock().remove(&function.name.to_lowercase());
        self.functions.lock().insert((function.name.to_lowercase(), function.kind == Kind::Table), function);
    }

    /// The function that the session has registered as `name`, which is in lower case.
    pub(crate) fn function(&self, name: &str, gives_table: bool) -> Option<Arc<PythonFunction>> {
        self.functions.lock().get(&(name.to_owned(), gives_table)).cloned()
    }

    pub(crate) fn function_names(&self) -> Vec<String> {
        let in_python: Vec<_> = self.functions.lock().keys().map(|(name, _)| name.clone()).collect();
        self.sql_functions.lock().keys().cloned().chain(in_python).collect()
    }

    pub(crate) fn sql_function(&self, name: &str) -> Option<Arc<SqlFunction>> {
        self.sql_functions.lock().get(name).cloned()
    }

    /// Defines or drops a function, and tells whether the session had one of that name, in any language.
    pub(crate) fn set_sql_function(&self, name: String, function: Option<Arc<SqlFunction>>) -> bool {
        let in_python = [false, true].map(|gives_table| self.functions.lock().remove(&(name.clone(), gives_table)));
        replace(&mut self.sql_functions.lock(), name, function) || in_python.iter().any(Option::is_some)
    }

    pub(crate) fn variable(&self, key: &str) -> Option<Variable> {
        self.variables.lock().get(key).cloned()
    }

    /// Defines or drops a variable, and tells whether there was one.
    pub(crate) fn set_variable(&self, key: String, variable: Option<Variable>) -> bool {
        replace(&mut self.variables.lock(), key, variable)
    }

    /// Where jobs run, such as those that infer a schema.
    pub fn context(&self) -> Option<&SparkContext> {
        self.context.as_ref()
    }

    /// Has the tables and views over files in or around `location` list them again.
    pub(crate) fn refresh(&self, location: &Location) {
        for (_, entry) in self.entries() {
            if entry.roots().iter().any(|root| contains(root, location) || contains(location, root)) {
                entry.refresh();
            }
        }
    }

    pub fn current_database(&self) -> String {
        self.current_database.lock().clone()
    }

    pub(crate) fn use_database(&self, name: String) -> Result<()> {
        self.database(&name)?;
        *self.current_database.lock() = name;
        Ok(())
    }

    /// The database that `name` means, whether or not it exists. An empty name is the current one's.
    pub(crate) fn database_name(&self, name: &[String], conf: &SqlConf) -> Result<String> {
        match name {
            [] => Ok(self.current_database()),
            [database] => Ok(conf.name_key(database)),
            [catalog, database] if catalog.eq_ignore_ascii_case(CATALOG) => Ok(conf.name_key(database)),
            _ => Err(too_many_parts(name)),
        }
    }

    pub(crate) fn database(&self, name: &str) -> Result<Database> {
        self.shared.lock().databases.get(name).cloned().ok_or_else(|| no_database(name))
    }

    pub(crate) fn database_names(&self) -> Vec<String> {
        self.shared.lock().databases.keys().cloned().collect()
    }

    /// Tells whether the name was free.
    pub(crate) fn add_database(&self, name: &str, database: Database) -> bool {
        let databases = &mut self.shared.lock().databases;
        !databases.contains_key(name) && databases.insert(name.to_owned(), database).is_none()
    }

    /// Removes a database, which must be empty.
    pub(crate) fn remove_database(&self, name: &str) -> Result<()> {
        let mut state = self.shared.lock();
        if state.entries.keys().chain(&state.reserved).any(|id| id.database.as_deref() == Some(name)) {
            let message = format!("Cannot drop the schema `{name}`, which holds objects. Use DROP SCHEMA ... CASCADE.");
            return Err(SqlError::new("SCHEMA_NOT_EMPTY", message));
        }
        state.databases.remove(name);
        Ok(())
    }

    /// What `name` means as that of a lasting table or view, when `database` is the current one.
    pub(crate) fn identifier_in(&self, name: &[String], database: &str, conf: &SqlConf) -> Result<Identifier> {
        let (last, qualifier) = name.split_last().ok_or_else(|| not_found(name))?;
        let database = if qualifier.is_empty() { database.to_owned() } else { self.database_name(qualifier, conf)? };
        Ok(Identifier { database: Some(database), name: conf.name_key(last) })
    }

    pub(crate) fn identifier(&self, name: &[String], conf: &SqlConf) -> Result<Identifier> {
        self.identifier_in(name, &self.current_database(), conf)
    }

    /// What `name` stands for. A temporary view hides a table of the same name.
    pub(crate) fn find(&self, name: &[String], conf: &SqlConf) -> Result<Option<(Identifier, Arc<Entry>)>> {
        let candidates = temporary(name, conf).into_iter().chain([self.identifier(name, conf)?]);
        Ok(candidates.into_iter().find_map(|id| self.get(&id).map(|entry| (id, entry))))
    }

    pub(crate) fn get(&self, id: &Identifier) -> Option<Arc<Entry>> {
        match id.database {
            None => self.temporary.lock().get(&id.name).cloned(),
            Some(_) => self.shared.lock().entries.get(id).cloned(),
        }
    }

    /// The session's temporary views, and then everything in all databases.
    pub(crate) fn entries(&self) -> Vec<(Identifier, Arc<Entry>)> {
        let temporary = self.temporary.lock().clone().into_iter();
        let temporary = temporary.map(|(name, entry)| (Identifier { database: None, name }, entry));
        temporary.chain(self.shared.lock().entries.clone()).collect()
    }

    /// Adds `entry`, and tells whether it did: it replaces another only if `replace` is set.
    pub(crate) fn put(&self, id: &Identifier, entry: Entry, replace: bool) -> bool {
        fn put<K: Ord>(map: &mut BTreeMap<K, Arc<Entry>>, key: K, entry: Entry, replace: bool) -> bool {
            let is_free = replace || !map.contains_key(&key);
            if is_free {
                map.insert(key, Arc::new(entry));
            }
            is_free
        }
        match id.database {
            None => put(&mut self.temporary.lock(), id.name.clone(), entry, replace),
            Some(_) => put(&mut self.shared.lock().entries, id.clone(), entry, replace),
        }
    }

    /// Tells whether there was such an entry.
    pub(crate) fn remove(&self, id: &Identifier) -> bool {
        let removed = match id.database {
            None => self.temporary.lock().remove(&id.name),
            Some(_) => self.shared.lock().entries.remove(id),
        };
        removed.is_some()
    }

    /// Keeps other statements from creating or dropping `id`, and from dropping its database.
    pub(crate) fn reserve(&self, id: &Identifier) -> Result<Reservation<'_>> {
        let mut state = self.shared.lock();
        let database = id.database.as_deref().unwrap_or_default();
        if !state.databases.contains_key(database) {
            return Err(no_database(database));
        } else if !state.reserved.insert(id.clone()) {
            return Err(SqlError::other(format!("Another statement is creating or dropping {id}.")));
        }
        Ok(Reservation { shared: &self.shared, id: id.clone() })
    }
}

/// See [`Catalog::reserve`].
pub(crate) struct Reservation<'a> {
    shared: &'a Mutex<Shared>,
    id: Identifier,
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.shared.lock().reserved.remove(&self.id);
    }
}

/// What `name` means as that of a session's temporary view, if it can be one.
pub(crate) fn temporary(name: &[String], conf: &SqlConf) -> Option<Identifier> {
    let [name] = name else { return None };
    Some(Identifier { database: None, name: conf.name_key(name) })
}

/// Whether `name` matches a pattern of `SHOW`: alternatives between `|`, in which `*` stands for anything.
pub fn matches_pattern(name: &str, pattern: &str) -> bool {
    // As in Spark, the rest of an alternative is a regular expression, and one that is not valid matches nothing.
    pattern.trim().split('|').any(|alternative| {
        let regex =
            RegexBuilder::new(&format!("^(?:{})$", alternative.replace('*', ".*"))).case_insensitive(true).build();
        regex.is_ok_and(|regex| regex.is_match(name))
    })
}

/// Whether two locations are one place, whatever settings they reach it with.
pub(crate) fn is_same(left: &Location, right: &Location) -> bool {
    left.relative_to(right) == Some("")
}

/// Whether `inner` is `folder`, or is within it.
pub(crate) fn contains(folder: &Location, inner: &Location) -> bool {
    inner.relative_to(folder).is_some()
}

pub fn not_found(name: &[String]) -> SqlError {
    SqlError::new("TABLE_OR_VIEW_NOT_FOUND", format!("The table or view {} cannot be found.", quoted(name)))
}

fn no_database(name: &str) -> SqlError {
    SqlError::new("SCHEMA_NOT_FOUND", format!("The schema `{name}` cannot be found."))
}

fn too_many_parts(database: &[String]) -> SqlError {
    let message =
        format!("{CATALOG} is the only catalog, and {} is not the name of a database in it.", quoted(database));
    SqlError::new("REQUIRES_SINGLE_PART_NAMESPACE", message)
}
