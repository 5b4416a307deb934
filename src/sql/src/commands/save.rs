//! `DataFrameWriter.save` and `saveAsTable`, in each mode, and `INSERT OVERWRITE DIRECTORY`.

use super::{Command, keys, table_of};
use crate::catalog::{Entry, Identifier, is_same};
use crate::datasource::DataSource;
use crate::datasource::write::{self, Write};
use crate::error::{Result, SqlError};
use crate::plan::{CreateTable, Insert, Save, SaveMode, SaveTarget};

impl Command<'_> {
    pub fn save(&self, save: Save) -> Result<()> {
        let SaveTarget::Table(name) = &save.target else { return self.save_files(save) };
        let id = self.catalog.identifier(name, self.sql_conf)?;
        if let Some(entry) = self.catalog.get(&id).filter(|_| save.mode == SaveMode::Append) {
            return self.append_to_table(&id, &entry, save);
        }
        let table = CreateTable::new(name.clone());
        let Save { query, format, options, partition_by, buckets, mode, .. } = save;
        self.create_table_in_mode(
            CreateTable { query: Some(query), format, options, partition_by, buckets, ..table },
            mode,
        )
    }

    fn save_files(&self, Save { query, format, options, partition_by, mode, .. }: Save) -> Result<()> {
        let format = format.map_or_else(|| self.conf.get(&keys::DEFAULT_FORMAT), Ok)?;
        let source = DataSource::new(&format, &options, self.conf)?;
        let path = source.path.as_ref().ok_or_else(|| SqlError::other("A write needs a path, and none was given."))?;
        let (root, query) = (&source.location(path)?, self.analyze(&query)?);
        let partition_by = self.partition_positions(&query.columns(), &partition_by)?;
        let mut destination = write::destination(root, self.conf)?;
        match mode {
            SaveMode::Ignore if destination.exists() => return Ok(()),
            SaveMode::ErrorIfExists if destination.exists() || !destination.claim_if_empty()? => {
                let message = format!("Path {root} already exists. Set the mode to \"overwrite\" to replace it.");
                return Err(SqlError::new("PATH_ALREADY_EXISTS", message));
            }
            _ => {}
        }
        let overwrite = (mode == SaveMode::Overwrite).then(Vec::new);
        self.write(
            Write { source: &source, root, query, partition_by, buckets: None, overwrite, is_whole: false },
            destination,
        )
        .map(drop)
    }

    /// Matches columns by name, once it is plain that the writer describes the table as it is.
    fn append_to_table(&self, id: &Identifier, entry: &Entry, save: Save) -> Result<()> {
        let table = table_of(id, entry, "saveAsTable")?;
        let differs = |what: &str, existing: String, given: String| {
            let message = format!("The {what} of the existing table {id} is {existing}, and not {given}.");
            Err(SqlError::new("_LEGACY_ERROR_TEMP_1160", message))
        };
        let format = save.format.map_or_else(|| self.conf.get(&keys::DEFAULT_FORMAT), Ok)?;
        let (existing, given) = (table.source(self.conf)?, DataSource::new(&format, &save.options, self.conf)?);
        if existing.format.name() != given.format.name() {
            return differs("format", table.format.clone(), format);
        } else if let Some(location) = given.path.as_ref().map(|path| given.location(path)).transpose()?
            && !is_same(&location, &table.location)
        {
            return differs("location", table.location.to_string(), location.to_string());
        }
        let same = |(left, right): (&String, &String)| self.sql_conf.same_name(left, right);
        if table.partition_by.len() != save.partition_by.len()
            || !table.partition_by.iter().zip(&save.partition_by).all(same)
        {
            return differs("partitioning", format!("{:?}", table.partition_by), format!("{:?}", save.partition_by));
        }
        if table.buckets != save.buckets {
            return differs("bucketing", format!("{:?}", table.buckets), format!("{:?}", save.buckets));
        }
        let query = self.analyze(&save.query)?;
        if query.schema.len() != entry.columns.len() {
            return differs("number of columns", entry.columns.len().to_string(), query.schema.len().to_string());
        }
        // A list of columns matches by name at the top, and by position within structs, as this must.
        let columns = query.schema.iter().map(|field| field.name.clone()).collect();
        let insert = Insert { columns, options: save.options, ..Insert::new(Vec::new(), save.query) };
        self.insert_rows(id, entry, &insert, Some(query))
    }
}
