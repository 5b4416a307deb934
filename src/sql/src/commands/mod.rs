//! Carries out the statements that read or change the catalog, and those that write files.

mod assignment;
mod databases;
mod insert;
pub mod keys;
mod routines;
mod save;
mod show;
mod tables;
mod views;

use std::sync::Arc;

use firesteel_conf::SparkConf;

pub use self::show::{ColumnInfo, DatabaseInfo, TableInfo};
use crate::analyzer::{self, Query};
use crate::catalog::{self, Body, Catalog, Entry, Identifier, Table};
use crate::conf::SqlConf;
use crate::datasource::store::Location;
use crate::datasource::write::Write;
use crate::datasource::write::commit::Destination;
use crate::error::{Result, SqlError};
use crate::execution;
use crate::plan::{CreateView, Name, Plan, ViewKind};

/// What one statement runs under. The settings are those from when it started.
pub(crate) struct Command<'a> {
    pub catalog: &'a Catalog,
    pub conf: &'a SparkConf,
    pub sql_conf: &'a SqlConf,
}

impl Command<'_> {
    pub fn analyze(&self, plan: &Plan) -> Result<Query> {
        analyzer::analyze(plan, self.catalog, self.conf)
    }

    /// Has a cached table, or a view over files, list them again. Any other table does that for each query.
    pub fn refresh_table(&self, name: &[String]) -> Result<()> {
        match self.find(name)?.1 {
            view if matches!(view.body, Body::Query(_)) => self.catalog.entries().iter().for_each(|it| it.1.refresh()),
            entry => entry.refresh(),
        }
        Ok(())
    }

    /// With a `query`, it first makes that a temporary view.
    pub fn cache_table(&self, name: Name, query: Option<Plan>, is_lazy: bool) -> Result<()> {
        if let Some(query) = query {
            self.create_view(CreateView::new(name.clone(), ViewKind::Temporary, query))?;
        }
        self.find(&name)?.1.set_cached(true);
        match self.catalog.context().filter(|_| !is_lazy) {
            Some(context) => {
                execution::fill_caches(context, self.conf, self.analyze(&Plan::Table(name))?.plan).map(drop)
            }
            None => Ok(()),
        }
    }

    pub fn uncache_table(&self, name: &[String], if_exists: bool) -> Result<()> {
        match self.catalog.find(name, self.sql_conf)? {
            Some((_, entry)) => entry.set_cached(false),
            None if if_exists => {}
            None => return Err(catalog::not_found(name)),
        }
        Ok(())
    }

    pub fn is_cached(&self, name: &[String]) -> Result<bool> {
        Ok(self.find(name)?.1.is_cached())
    }

    pub fn refresh_path(&self, path: &str) -> Result<()> {
        self.catalog.refresh(&Location::parse(path, self.conf)?);
        Ok(())
    }

    fn find(&self, name: &[String]) -> Result<(Identifier, Arc<Entry>)> {
        self.catalog.find(name, self.sql_conf)?.ok_or_else(|| catalog::not_found(name))
    }

    /// Gives the paths of the new files within their root.
    fn write(&self, write: Write, destination: Destination) -> Result<Vec<String>> {
        let context = self.catalog.context().ok_or_else(|| SqlError::other("A write needs a SparkContext."))?;
        let root = write.root;
        let written = write.run(destination, context, self.conf);
        // A write that fails may have passed its commit point.
        self.catalog.refresh(root);
        written
    }

    fn position<'n>(&self, name: &str, names: impl IntoIterator<Item = &'n String>) -> Option<usize> {
        names.into_iter().position(|other| self.sql_conf.same_name(other, name))
    }
}

/// The table that `entry` must be for `operation`.
fn table_of<'a>(id: &Identifier, entry: &'a Entry, operation: &str) -> Result<&'a Table> {
    match &entry.body {
        Body::Table(table) => Ok(table),
        Body::Files(_) | Body::Query(_) => {
            let message = format!("{operation} expects a table, but {id} is a view.");
            Err(SqlError::new("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", message))
        }
    }
}

/// Fails unless `name` can be that of a database or a table, and so of a folder.
fn check_name(name: &str) -> Result<()> {
    if !name.is_empty() && name.chars().all(|ch| ch.is_ascii_alphanumeric() || ch == '_') {
        return Ok(());
    }
    let message = format!("`{name}` is not a valid name for a table or a schema: use letters, digits and _.");
    Err(SqlError::new("INVALID_SCHEMA_OR_RELATION_NAME", message))
}

fn already_exists(id: &Identifier) -> SqlError {
    SqlError::new("TABLE_OR_VIEW_ALREADY_EXISTS", format!("Cannot create {id}, because it already exists."))
}
