//! What the catalog holds: as values for `spark.catalog`, and as the rows of `SHOW` and `DESCRIBE`.

use std::collections::BTreeSet;
use std::sync::Arc;

use datafusion::arrow::datatypes::Schema;
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::logical_expr::{EmptyRelation, LogicalPlan, Values, lit};

use super::{Command, table_of};
use crate::analyzer::Query;
use crate::catalog::{Body, CATALOG, Entry, GLOBAL_TEMP, Identifier, matches_pattern};
use crate::conf::redacted;
use crate::error::{Result, SqlError};
use crate::plan::{Column, Show};
use crate::types::{SparkType, StructField, arrow_fields};

const DESCRIPTION: [&str; 3] = ["col_name", "data_type", "comment"];

/// A database.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DatabaseInfo {
    pub name: String,
    pub comment: Option<String>,
    pub location: String,
}

/// A table or a view.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableInfo {
    pub name: String,
    pub database: Option<String>,
    pub comment: Option<String>,
    /// `MANAGED`, `EXTERNAL`, `VIEW` or `TEMPORARY`.
    pub kind: &'static str,
}

/// A column of a table or a view.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnInfo {
    pub name: String,
    pub data_type: String,
    pub comment: Option<String>,
    pub is_partition: bool,
    pub is_bucket: bool,
}

impl TableInfo {
    fn new(id: &Identifier, entry: &Entry) -> Self {
        let kind = match &entry.body {
            _ if id.is_temporary() => "TEMPORARY",
            Body::Table(table) if table.is_managed => "MANAGED",
            Body::Table(_) => "EXTERNAL",
            Body::Files(_) | Body::Query(_) => "VIEW",
        };
        Self { name: id.name.clone(), database: id.database.clone(), comment: entry.comment.clone(), kind }
    }
}

impl Command<'_> {
    pub fn databases(&self) -> Result<Vec<DatabaseInfo>> {
        self.catalog.database_names().into_iter().map(|name| self.database(name)).collect()
    }

    fn database(&self, name: String) -> Result<DatabaseInfo> {
        let (comment, location) = (self.catalog.database(&name)?.comment, self.database_location(&name)?.to_string());
        Ok(DatabaseInfo { name, comment, location })
    }

    /// All that is in `database`, and then the session's temporary views.
    pub fn tables(&self, database: &[String]) -> Result<Vec<TableInfo>> {
        let database = self.catalog.database_name(database, self.sql_conf)?;
        if database != GLOBAL_TEMP {
            self.catalog.database(&database)?;
        }
        let mut entries = self.catalog.entries();
        entries.retain(|(id, _)| id.database.as_ref().is_none_or(|own| *own == database));
        entries.sort_by_key(|(id, _)| id.database.is_none());
        Ok(entries.iter().map(|(id, entry)| TableInfo::new(id, entry)).collect())
    }

    /// The names of the `system`'s functions and of the `user`'s. No database has any of its own.
    pub fn functions(&self, database: &[String], system: bool, user: bool) -> Result<BTreeSet<String>> {
        self.catalog.database(&self.catalog.database_name(database, self.sql_conf)?)?;
        let registered = self.catalog.function_names().into_iter().filter(|_| user);
        Ok(crate::functions::names().filter(|_| system).map(str::to_owned).chain(registered).collect())
    }

    pub fn table_info(&self, name: &[String]) -> Result<Option<TableInfo>> {
        Ok(self.catalog.find(name, self.sql_conf)?.map(|(id, entry)| TableInfo::new(&id, &entry)))
    }

    pub fn columns(&self, name: &[String]) -> Result<Vec<ColumnInfo>> {
        let (_, entry) = self.find(name)?;
        let buckets = if let Body::Table(table) = &entry.body { table.buckets.as_ref() } else { None };
        let info = |column: &Column| ColumnInfo {
            is_bucket: buckets.is_some_and(|it| self.position(&column.field.name, &it.columns).is_some()),
            name: column.field.name.clone(),
            data_type: column.type_name(),
            comment: column.comment.clone(),
            is_partition: matches!(&entry.body, Body::Table(table) if table.partition_by.contains(&column.field.name)),
        };
        Ok(entry.columns.iter().map(info).collect())
    }

    pub fn show(&self, show: Show) -> Result<Query> {
        let matches =
            |name: &str, pattern: &Option<String>| pattern.as_ref().is_none_or(|it| matches_pattern(name, it));
        match show {
            Show::Catalogs => strings(["catalog"], [[CATALOG]]),
            Show::CurrentDatabase => strings(["catalog", "namespace"], [[CATALOG, &self.catalog.current_database()]]),
            Show::Databases { pattern } => {
                let names = self.catalog.database_names();
                strings(["namespace"], names.iter().filter(|name| matches(name, &pattern)).map(|name| [&**name]))
            }
            Show::Tables { database, pattern, only_views } => {
                let mut tables = self.tables(&database)?;
                tables.retain(|it| {
                    matches(&it.name, &pattern) && (!only_views || matches!(it.kind, "VIEW" | "TEMPORARY"))
                });
                let rows = tables.into_iter().map(|TableInfo { name, database, kind, .. }| {
                    vec![text(Some(database.unwrap_or_default())), text(Some(name)), (kind == "TEMPORARY").into()]
                });
                let name = if only_views { "viewName" } else { "tableName" };
                let columns =
                    [("namespace", SparkType::String), (name, SparkType::String), ("isTemporary", SparkType::Boolean)];
                result(&columns, rows)
            }
            Show::Functions { database, pattern, system, user } => {
                let names = self.functions(&database, system, user)?;
                strings(["function"], names.iter().filter(|name| matches(name, &pattern)).map(|name| [&**name]))
            }
            Show::Explain { query, is_extended } => {
                strings(["plan"], [[&*crate::execution::explain(&self.analyze(&query)?.plan, is_extended)?]])
            }
            Show::Settings => {
                strings(["key", "value"], self.conf.iter().map(|(key, value)| [key, redacted(key, value)]))
            }
            Show::Columns { table } => strings(["col_name"], self.columns(&table)?.iter().map(|it| [&*it.name])),
            Show::Partitions { table, partition } => {
                let (id, entry) = self.find(&table)?;
                let table = table_of(&id, &entry, "SHOW PARTITIONS")?;
                if table.partition_by.is_empty() {
                    let class = "INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY";
                    return Err(SqlError::new(class, format!("{id} is not partitioned.")));
                }
                let folders = self.partitions(&id, &entry, table, &partition)?;
                let mut paths: Vec<_> = folders.iter().filter_map(|it| it.relative_to(&table.location)).collect();
                paths.sort_unstable();
                strings(["partition"], paths.into_iter().map(|path| [path]))
            }
            Show::Properties { table, key } => {
                let (id, entry) = self.find(&table)?;
                let all = entry.properties.iter().map(|(key, value)| (&**key, redacted(key, value)));
                let all: std::collections::BTreeMap<_, _> = all.collect();
                let Some(key) = key else { return strings(["key", "value"], all.into_iter().map(<[_; 2]>::from)) };
                let name = format!("{CATALOG}.{}.{}", id.database.unwrap_or_default(), id.name);
                let missing = format!("Table {name} does not have property: {key}");
                strings(["key", "value"], [[&*key, all.get(&*key).copied().unwrap_or(&missing)]])
            }
            Show::DescribeDatabase(name) => {
                let DatabaseInfo { name, comment, location } =
                    self.database(self.catalog.database_name(&name, self.sql_conf)?)?;
                let comment = comment.unwrap_or_default();
                let rows = [
                    ["Catalog Name", CATALOG],
                    ["Namespace Name", &name],
                    ["Comment", &comment],
                    ["Location", &location],
                ];
                strings(["info_name", "info_value"], rows)
            }
            Show::DescribeTable { table, extended } => self.describe(&table, extended),
            Show::DescribeColumn { table, column } => {
                let columns = self.columns(&table)?;
                let at = self.position(&column, columns.iter().map(|column| &column.name));
                let missing = || SqlError::new("COLUMN_NOT_FOUND", format!("The column `{column}` cannot be found."));
                let ColumnInfo { name, data_type, comment, .. } = &columns[at.ok_or_else(missing)?];
                let comment = comment.as_deref().unwrap_or("NULL");
                strings(
                    ["info_name", "info_value"],
                    [["col_name", name], ["data_type", data_type], ["comment", comment]],
                )
            }
            Show::DescribeQuery(query) => result(
                &DESCRIPTION.map(|name| (name, SparkType::String)),
                self.analyze(&query)?.columns().iter().map(described),
            ),
        }
    }

    fn describe(&self, name: &[String], extended: bool) -> Result<Query> {
        let (id, entry) = self.find(name)?;
        let line = |cells: [&str; 3]| cells.map(|cell| text(Some(cell.to_owned()))).to_vec();
        let mut rows: Vec<_> = entry.columns.iter().map(described).collect();
        let table = table_of(&id, &entry, "").ok();
        if let Some(count) = table.map(|table| table.partition_by.len()).filter(|&count| count > 0) {
            rows.extend([["# Partition Information", "", ""], ["# col_name", "data_type", "comment"]].map(line));
            rows.extend(entry.columns[entry.columns.len() - count..].iter().map(described));
        }
        if extended && !id.is_temporary() {
            let info = TableInfo::new(&id, &entry);
            let details = [
                ("Catalog", Some(CATALOG.to_owned())),
                ("Database", info.database),
                ("Table", Some(info.name)),
                ("Type", Some(info.kind.to_owned())),
                ("Provider", table.map(|table| table.format.clone())),
                ("Comment", info.comment),
                ("Location", table.map(|table| table.location.to_string())),
            ];
            rows.extend([["", "", ""], ["# Detailed Table Information", "", ""]].map(line));
            rows.extend(details.iter().filter_map(|(key, value)| Some(line([key, value.as_ref()?, ""]))));
        }
        result(&DESCRIPTION.map(|name| (name, SparkType::String)), rows)
    }

    /// The one row that `SET` gives.
    pub fn show_setting(&self, key: &str) -> Result<Query> {
        let value = self.conf.get_raw(key).or_else(|| crate::conf::default_text(key));
        strings(["key", "value"], [[key, value.map_or("<undefined>", |value| redacted(key, value))]])
    }
}

fn described(column: &Column) -> Vec<ScalarValue> {
    [Some(column.field.name.clone()), Some(column.type_name()), column.comment.clone()].map(text).into()
}

fn text(value: Option<String>) -> ScalarValue {
    ScalarValue::Utf8View(value)
}

fn strings<'a, const N: usize>(names: [&str; N], rows: impl IntoIterator<Item = [&'a str; N]>) -> Result<Query> {
    let rows = rows.into_iter().map(|row| row.map(|cell| text(Some(cell.to_owned()))).into());
    let query = result(&names.map(|name| (name, SparkType::String)), rows)?;
    Ok(Query { details: vec![crate::types::Details::new(true); N], ..query })
}

fn result(columns: &[(&str, SparkType)], rows: impl IntoIterator<Item = Vec<ScalarValue>>) -> Result<Query> {
    let field =
        |(name, data_type): &(&str, SparkType)| StructField { name: (*name).to_owned(), data_type: data_type.clone() };
    let fields: Vec<_> = columns.iter().map(field).collect();
    let schema = Arc::new(DFSchema::try_from(Schema::new(arrow_fields(&fields)))?);
    let values: Vec<Vec<_>> = rows.into_iter().map(|row| row.into_iter().map(lit).collect()).collect();
    let plan = match values.is_empty() {
        true => LogicalPlan::EmptyRelation(EmptyRelation { produce_one_row: false, schema }),
        false => LogicalPlan::Values(Values { schema, values }),
    };
    Ok(Query::new(plan, fields))
}
