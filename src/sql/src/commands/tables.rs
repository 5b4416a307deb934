//! Creating, emptying and dropping tables.
//!
//! A managed table's folder is empty when the table is created, so all that is in it later is the table's own. No
//! other table's files are removed by creating or dropping it.

use super::databases::within;
use super::{Command, already_exists, check_name, keys, table_of};
use crate::catalog::{self, Body, Entry, Identifier, Table, is_same};
use crate::datasource::DataSource;
use crate::datasource::store::{self, Location};
use crate::datasource::write::{self, Write, partitions};
use crate::error::{Result, SqlError};
use crate::plan::{Column, CreateTable, PartitionSpec, SaveMode};
use crate::types::StructField;

impl Command<'_> {
    pub fn create_table(&self, create: CreateTable) -> Result<()> {
        let mode = if create.if_not_exists { SaveMode::Ignore } else { SaveMode::ErrorIfExists };
        self.create_table_in_mode(create, mode)
    }

    /// `mode` says what becomes of a table of that name, and of files at an external table's location.
    pub(super) fn create_table_in_mode(&self, mut create: CreateTable, mode: SaveMode) -> Result<()> {
        let id = self.catalog.identifier(&create.name, self.sql_conf)?;
        check_name(&id.name)?;
        let query = create.query.take().map(|query| self.analyze(&query)).transpose()?;
        if let Some(query) = &query {
            create.columns = query.columns();
        } else if let Some(like) = create.like.take() {
            self.copy_definition(&like, &mut create)?;
        }
        let partition_by = self.partition_positions(&create.columns, &create.partition_by)?;

        let _reservation = self.catalog.reserve(&id)?;
        let replaced = match (self.catalog.get(&id), mode) {
            (None, _) => None,
            (Some(_), SaveMode::Ignore) => return Ok(()),
            (Some(entry), SaveMode::Overwrite) => Some(table_of(&id, &entry, "Overwriting")?.clone()),
            (Some(_), _) => return Err(already_exists(&id)),
        };
        let format = create.format.map_or_else(|| self.conf.get(&keys::DEFAULT_FORMAT), Ok)?;
        let source = DataSource::new(&format, &create.options, self.conf)?;
        let folder = self.database_location(id.database.as_deref().unwrap_or_default())?;
        let location = match &source.path {
            Some(path) => source.location(&within(&folder, path))?,
            None => folder.child(&id.name),
        };
        create.options.retain(|(key, _)| !key.eq_ignore_ascii_case("path"));
        let data = (0..create.columns.len()).filter(|at| !partition_by.contains(at));
        let mut columns: Vec<_> =
            data.chain(partition_by.iter().copied()).map(|at| create.columns[at].clone()).collect();
        let mut table = Table {
            format,
            options: create.options,
            location,
            partition_by: partition_by.iter().map(|&at| create.columns[at].field.name.clone()).collect(),
            buckets: create.buckets,
            is_managed: source.path.is_none(),
            written: Default::default(),
        };

        if table.is_managed || query.is_some() {
            let (root, mut destination) = (&table.location, write::destination(&table.location, self.conf)?);
            let may_hold_files = match table.is_managed {
                true => replaced.as_ref().is_some_and(|old| old.is_managed && is_same(&old.location, root)),
                false => matches!(mode, SaveMode::Append | SaveMode::Overwrite),
            };
            if !may_hold_files && (!destination.claim_if_empty()? || (table.is_managed && self.is_taken(root))) {
                let message =
                    format!("Cannot create {id}: its location {root} is in use. Remove it, or choose another.");
                return Err(SqlError::new("LOCATION_ALREADY_EXISTS", message));
            }
            match query {
                Some(query) => {
                    let overwrite = (may_hold_files && mode == SaveMode::Overwrite).then(Vec::new);
                    // A replaced table keeps none of its partitions, which may be of another schema.
                    let is_whole = table.is_managed || replaced.is_some();
                    let buckets = table.buckets.as_ref();
                    let write = Write { source: &source, root, query, partition_by, buckets, overwrite, is_whole };
                    self.write(write, destination)?;
                }
                None if columns.is_empty() => return Err(no_schema(&id)),
                None => root.create_folder()?,
            }
        } else {
            // To Spark, a table with a schema and no PARTITIONED BY has no partitions to track, and reads all folders.
            let is_tracked = columns.is_empty() || !partition_by.is_empty();
            if partition_by.is_empty() {
                self.learn_from_files(&id, &mut table, &mut columns)?;
            }
            *table.written.lock() = (is_tracked && !table.partition_by.is_empty()).then(Default::default);
        }
        let location = table.location.clone();
        let entry = Entry::new(columns, create.comment, create.properties, Body::Table(table));
        self.catalog.put(&id, entry, true);
        match replaced {
            Some(old) if old.is_managed && !catalog::contains(&old.location, &location) => {
                self.remove_files(&old.location)
            }
            _ => Ok(()),
        }
    }

    /// `LIKE`
    fn copy_definition(&self, like: &[String], create: &mut CreateTable) -> Result<()> {
        let (_, entry) = self.find(like)?;
        create.columns.clone_from(&entry.columns);
        if let Body::Table(table) = &entry.body {
            create.partition_by.clone_from(&table.partition_by);
            create.buckets.clone_from(&table.buckets);
            if create.format.is_none() {
                create.format = Some(table.format.clone());
                create.options.splice(0..0, table.options.iter().cloned());
            }
        }
        Ok(())
    }

    /// Where the columns `names` are among `columns`, if a table can be partitioned by them.
    pub(super) fn partition_positions(&self, columns: &[Column], names: &[String]) -> Result<Vec<usize>> {
        if columns.is_empty() && !names.is_empty() {
            let message = "A table with no columns listed takes its partitions, too, from its files.";
            return Err(SqlError::new("SPECIFY_PARTITION_IS_NOT_ALLOWED", message));
        }
        let all = || columns.iter().map(|column| &column.field.name);
        self.sql_conf.check_distinct(all())?;
        let position = |name: &String| {
            let at = self.position(name, all()).ok_or_else(|| {
                let message = format!("The partition column `{name}` is not among the columns.");
                SqlError::new("COLUMN_NOT_DEFINED_IN_TABLE", message)
            })?;
            let data_type = &columns[at].field.data_type;
            if !data_type.is_atomic() {
                let message = format!("Cannot use {} for the partition column `{name}`.", data_type.sql());
                return Err(SqlError::new("INVALID_PARTITION_COLUMN_DATA_TYPE", message));
            }
            Ok(at)
        };
        let positions = names.iter().map(position).collect::<Result<Vec<_>>>()?;
        self.sql_conf.check_distinct(names)?;
        if !names.is_empty() && names.len() == columns.len() {
            return Err(SqlError::new("ALL_PARTITION_COLUMNS_NOT_ALLOWED", "Cannot use all columns for partitions."));
        }
        Ok(positions)
    }

    /// Takes an external table's partitions from its folders, and its columns from its files if it lists none.
    fn learn_from_files(&self, id: &Identifier, table: &mut Table, columns: &mut Vec<Column>) -> Result<()> {
        if table.location.stat()?.is_none() {
            return if columns.is_empty() { Err(no_schema(id)) } else { Ok(()) };
        }
        let schema: Vec<_> = columns.iter().map(|column| column.field.clone()).collect();
        let schema = Some(&schema[..]).filter(|schema| !schema.is_empty());
        let files = table.source(self.conf)?.open_location(&table.location, schema, self.catalog.context())?;
        table.partition_by = files.partition_columns().iter().map(|field| field.name.clone()).collect();
        *columns = self.declared(files.schema(), columns);
        Ok(())
    }

    /// The columns of `schema`, with what `declared` says of those that it has.
    pub(super) fn declared(&self, schema: &[StructField], declared: &[Column]) -> Vec<Column> {
        let column = |field: &StructField| {
            let at = self.position(&field.name, declared.iter().map(|column| &column.field.name));
            at.map_or_else(|| field.clone().into(), |at| Column { field: field.clone(), ..declared[at].clone() })
        };
        schema.iter().map(column).collect()
    }

    /// The folders of all tables.
    fn locations(&self) -> Vec<(Location, bool)> {
        let table = |entry: &Entry| match &entry.body {
            Body::Table(table) => Some((table.location.clone(), table.is_managed)),
            Body::Files(_) | Body::Query(_) => None,
        };
        self.catalog.entries().iter().filter_map(|(_, entry)| table(entry)).collect()
    }

    /// Whether `folder` is another managed table's, which may have no files yet.
    fn is_taken(&self, folder: &Location) -> bool {
        self.locations().iter().any(|(location, is_managed)| *is_managed && is_same(location, folder))
    }

    pub fn drop_table(&self, name: &[String], if_exists: bool) -> Result<()> {
        match self.catalog.find(name, self.sql_conf)? {
            Some((id, entry)) if id.is_temporary() || matches!(entry.body, Body::Table(_)) => self.drop_entry(&id),
            Some((id, _)) => Err(wrong_command(&id, "view", "DROP VIEW")),
            None if if_exists => Ok(()),
            None => Err(catalog::not_found(name)),
        }
    }

    /// Removes a table or a view from the catalog, and a managed table's files.
    pub(super) fn drop_entry(&self, id: &Identifier) -> Result<()> {
        let _reservation = (!id.is_temporary()).then(|| self.catalog.reserve(id)).transpose()?;
        let entry = self.catalog.get(id);
        self.catalog.remove(id);
        match entry.as_ref().map(|entry| &entry.body) {
            Some(Body::Table(table)) if table.is_managed => self.remove_files(&table.location),
            _ => Ok(()),
        }
    }

    /// Removes a managed table's folder, but for other tables that were put inside it.
    fn remove_files(&self, folder: &Location) -> Result<()> {
        let mut kept = self.locations();
        // A table over one of its partitions is a window on its files, not their owner.
        kept.retain(|(other, _)| other.relative_to(folder).is_some_and(|path| !path.is_empty() && !path.contains('=')));
        self.catalog.refresh(folder);
        if kept.is_empty() {
            return folder.delete_tree();
        }
        let mut files: Vec<_> = folder.list_all()?.into_iter().map(|file| file.location).collect();
        files.retain(|file| !kept.iter().any(|(other, _)| catalog::contains(other, file)));
        store::delete_all(&files)
    }

    pub fn truncate(&self, name: &[String], partition: &PartitionSpec) -> Result<()> {
        let (id, entry) = self.find(name)?;
        let table = table_of(&id, &entry, "TRUNCATE TABLE")?;
        if !table.is_managed || (table.partition_by.is_empty() && !partition.is_empty()) {
            let what = if table.is_managed { "a partition of an unpartitioned table" } else { "an external table" };
            return Err(SqlError::new("_LEGACY_ERROR_TEMP_1266", format!("Cannot truncate {what}: {id}.")));
        }
        let commit = write::destination(&table.location, self.conf)?.begin()?;
        let folders = match partition.is_empty() {
            true => vec![table.location.clone()],
            false => self.partitions(&id, &entry, table, partition)?,
        };
        if folders.is_empty() && partition.len() == table.partition_by.len() {
            return Err(SqlError::new("PARTITIONS_NOT_FOUND", format!("{id} has no such partition.")));
        }
        let committed = commit.commit(&[], &folders);
        self.catalog.refresh(&table.location);
        committed
    }

    /// The folders of the partitions that have the values in `spec`.
    pub(super) fn partitions(
        &self,
        id: &Identifier,
        entry: &Entry,
        table: &Table,
        spec: &PartitionSpec,
    ) -> Result<Vec<Location>> {
        if let Some((column, _)) = spec.iter().find(|(_, value)| value.is_none()) {
            let message = format!("The partition column `{column}` needs a value.");
            return Err(SqlError::new("INVALID_SQL_SYNTAX.EMPTY_PARTITION_VALUE", message));
        }
        let first = entry.columns.len() - table.partition_by.len();
        let fixed = self.partition_values(id, &entry.columns[first..], spec)?;
        let folders = partitions::find(&table.location, &entry.schema()[first..], self.sql_conf, |values| {
            values.iter().zip(&fixed).all(|(value, fixed)| fixed.as_ref().is_none_or(|fixed| fixed.text == *value))
        })?;
        Ok(folders.into_iter().filter(|folder| table.has_partition(folder)).collect())
    }

    /// From now on, each of the table's folders is a partition.
    pub fn repair_table(&self, name: &[String]) -> Result<()> {
        let (id, entry) = self.find(name)?;
        let table = table_of(&id, &entry, "MSCK REPAIR TABLE")?;
        if table.partition_by.is_empty() {
            return Err(SqlError::new("NOT_A_PARTITIONED_TABLE", format!("{id} has no partitions to repair.")));
        }
        *table.written.lock() = None;
        entry.refresh();
        Ok(())
    }
}

pub(super) fn wrong_command(id: &Identifier, kind: &str, right: &str) -> SqlError {
    SqlError::new("WRONG_COMMAND_FOR_OBJECT_TYPE", format!("{id} is a {kind}. Use {right} instead."))
}

fn no_schema(id: &Identifier) -> SqlError {
    SqlError::new("UNABLE_TO_INFER_SCHEMA", format!("{id} lists no columns, and has no files to take them from."))
}
