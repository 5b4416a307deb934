//! `CREATE DATABASE`, `DROP DATABASE` and `USE`.

use super::{Command, check_name, keys};
use crate::catalog::{CATALOG, DEFAULT_DATABASE, Database, GLOBAL_TEMP};
use crate::datasource::store::Location;
use crate::error::{Result, SqlError};

impl Command<'_> {
    pub fn create_database(
        &self,
        name: &[String],
        if_not_exists: bool,
        comment: Option<String>,
        location: Option<String>,
    ) -> Result<()> {
        let name = self.ordinary_database(name)?;
        check_name(&name)?;
        let in_warehouse = |path: String| Location::parse(&within(&self.warehouse()?, &path), self.conf);
        let location = location.map(in_warehouse).transpose()?;
        if self.catalog.add_database(&name, Database { comment, location }) || if_not_exists {
            return Ok(());
        }
        Err(SqlError::new("SCHEMA_ALREADY_EXISTS", format!("Cannot create the schema `{name}`: it already exists.")))
    }

    pub fn drop_database(&self, name: &[String], if_exists: bool, cascade: bool) -> Result<()> {
        let name = self.catalog.database_name(name, self.sql_conf)?;
        if name == DEFAULT_DATABASE {
            return Err(SqlError::new("UNSUPPORTED_FEATURE.DROP_DATABASE", "The default database cannot be dropped."));
        }
        let database = match self.catalog.database(&name) {
            Err(_) if if_exists => return Ok(()),
            found => found?,
        };
        let folder = self.database_location(&name)?;
        for (id, _) in self.catalog.entries().iter().filter(|(id, _)| cascade && id.database.as_ref() == Some(&name)) {
            self.drop_entry(id)?;
        }
        self.catalog.remove_database(&name)?;
        // Spark removes the folder with all that is in it, though much of that may never have been the database's.
        if database.location.is_none() { folder.delete_if_empty() } else { Ok(()) }
    }

    pub fn use_database(&self, name: &[String]) -> Result<()> {
        if matches!(name, [name] if name.eq_ignore_ascii_case(CATALOG)) {
            return Ok(());
        }
        self.catalog.use_database(self.ordinary_database(name)?)
    }

    /// The folder of the database's managed tables.
    pub(super) fn database_location(&self, name: &str) -> Result<Location> {
        match self.catalog.database(name)?.location {
            Some(location) => Ok(location),
            None if name == DEFAULT_DATABASE => self.warehouse(),
            None => Ok(self.warehouse()?.child(&format!("{name}.db"))),
        }
    }

    fn warehouse(&self) -> Result<Location> {
        Location::parse(&self.conf.get(&keys::WAREHOUSE_DIR)?, self.conf)
    }

    fn ordinary_database(&self, name: &[String]) -> Result<String> {
        let name = self.catalog.database_name(name, self.sql_conf)?;
        if name == GLOBAL_TEMP {
            let message = format!("{GLOBAL_TEMP} is only for global temporary views, as in {GLOBAL_TEMP}.name.");
            return Err(SqlError::new("_LEGACY_ERROR_TEMP_1068", message));
        }
        Ok(name)
    }
}

/// `path`, which starts from `folder` if it is relative.
pub(super) fn within(folder: &Location, path: &str) -> String {
    let is_relative =
        !path.is_empty() && !path.starts_with('/') && !path.split('/').next().is_some_and(|it| it.contains(':'));
    if is_relative { format!("{folder}/{path}") } else { path.to_owned() }
}
