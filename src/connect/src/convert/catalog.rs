//! `spark.catalog`. Each request is answered at once, with rows whose columns the client reads by position.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BooleanArray, ListBuilder, RecordBatch, StringArray, StringBuilder};
use firesteel_sql::catalog::{self, matches_pattern};
use firesteel_sql::commands::{DatabaseInfo, TableInfo};
use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::parser::parse_name;
use firesteel_sql::plan::{CreateTable, Plan, Statement};

use super::source::columns_of;
use super::{Converter, types};
use crate::error::required;
use crate::proto;
use crate::proto::catalog::CatType;

const CATALOG: &str = "spark_catalog";

type Columns = Vec<(&'static str, ArrayRef)>;

fn texts<'a, T>(rows: &'a [T], value: impl Fn(&'a T) -> Option<&'a str>) -> ArrayRef {
    Arc::new(rows.iter().map(value).collect::<StringArray>())
}

fn flags<T>(rows: &[T], value: impl Fn(&T) -> bool) -> ArrayRef {
    Arc::new(BooleanArray::from(rows.iter().map(value).collect::<Vec<_>>()))
}

fn text(value: &str) -> Columns {
    vec![("value", texts(&[value], |value| Some(value)))]
}

fn flag(value: bool) -> Columns {
    vec![("value", flags(&[value], |value| *value))]
}

/// Keeps the rows whose names match `pattern`, if there is one.
fn matching<T>(mut rows: Vec<T>, pattern: &Option<String>, name: impl Fn(&T) -> &str) -> Vec<T> {
    rows.retain(|row| pattern.as_ref().is_none_or(|pattern| matches_pattern(name(row), pattern)));
    rows
}

fn databases(rows: &[DatabaseInfo]) -> Columns {
    vec![
        ("name", texts(rows, |it| Some(&it.name))),
        ("catalog", texts(rows, |_| Some(CATALOG))),
        ("description", texts(rows, |it| Some(it.comment.as_deref().unwrap_or_default()))),
        ("locationUri", texts(rows, |it| Some(&it.location))),
    ]
}

fn tables(rows: &[TableInfo]) -> Columns {
    let is_temporary = |table: &TableInfo| table.kind == "TEMPORARY";
    let mut namespaces = ListBuilder::new(StringBuilder::new());
    rows.iter().for_each(|table| namespaces.append_value(table.database.iter().map(Some)));
    vec![
        ("name", texts(rows, |it| Some(&it.name))),
        ("catalog", texts(rows, |it| (!is_temporary(it)).then_some(CATALOG))),
        ("namespace", Arc::new(namespaces.finish())),
        ("description", texts(rows, |it| it.comment.as_deref())),
        ("tableType", texts(rows, |it| Some(it.kind))),
        ("isTemporary", flags(rows, is_temporary)),
    ]
}

/// None has a description, or a class in a JVM.
fn functions(names: &[String]) -> Columns {
    let nothing = |column| (column, texts(names, |_| None));
    let [catalog, namespace, description, class] = ["catalog", "namespace", "description", "className"].map(nothing);
    let name = ("name", texts(names, |name| Some(name)));
    vec![name, catalog, namespace, description, class, ("isTemporary", flags(names, |_| true))]
}

/// The name of a table, whose database may be given apart.
fn table_name(name: &str, database: &Option<String>) -> Result<Vec<String>> {
    database.clone().map_or_else(|| parse_name(name), |database| Ok(vec![database, name.to_owned()]))
}

impl Converter<'_> {
    pub(super) fn catalog(&self, request: &proto::Catalog) -> Result<Plan> {
        let session = &self.session.sql;
        let run = |statement| session.run(statement).map(|_| flag(true));
        let columns = match required(request.cat_type.as_ref(), "a catalog operation")? {
            CatType::CurrentCatalog(_) => text(CATALOG),
            CatType::SetCurrentCatalog(it) if it.catalog_name.eq_ignore_ascii_case(CATALOG) => flag(true),
            CatType::SetCurrentCatalog(it) => {
                return Err(SqlError::new("CATALOG_NOT_FOUND", format!("There is no catalog `{}`.", it.catalog_name)));
            }
            CatType::ListCatalogs(it) => {
                let rows = matching(vec![CATALOG], &it.pattern, |name| name);
                vec![("name", texts(&rows, |name| Some(name))), ("description", texts(&rows, |_| None))]
            }
            CatType::CurrentDatabase(_) => text(&session.current_database()),
            CatType::SetCurrentDatabase(it) => run(Statement::Use(vec![it.db_name.clone()]))?,
            CatType::ListDatabases(it) => databases(&matching(session.databases()?, &it.pattern, |it| &it.name)),
            CatType::DatabaseExists(it) => flag(self.database(&it.db_name)?.is_some()),
            CatType::GetDatabase(it) => {
                let missing =
                    || SqlError::new("SCHEMA_NOT_FOUND", format!("The schema `{}` cannot be found.", it.db_name));
                databases(&[self.database(&it.db_name)?.ok_or_else(missing)?])
            }
            CatType::ListTables(it) => {
                let database = it.db_name.as_deref().map(database_name).transpose()?;
                tables(&matching(session.tables(database.as_deref())?, &it.pattern, |it| &it.name))
            }
            CatType::TableExists(it) => flag(session.table_info(&table_name(&it.table_name, &it.db_name)?)?.is_some()),
            CatType::GetTable(it) => {
                let name = table_name(&it.table_name, &it.db_name)?;
                tables(&[session.table_info(&name)?.ok_or_else(|| catalog::not_found(&name))?])
            }
            CatType::ListColumns(it) => self.columns(table_name(&it.table_name, &it.db_name)?)?,
            CatType::CreateTable(it) => return self.create_table(it),
            CatType::CreateExternalTable(it) => {
                let proto::CreateExternalTable { table_name, path, source, schema, options } = it.clone();
                return self.create_table(&proto::CreateTable {
                    table_name,
                    path,
                    source,
                    schema,
                    options,
                    description: None,
                });
            }
            CatType::DropTempView(it) => flag(session.drop_temp_view(&it.view_name, false)),
            CatType::DropGlobalTempView(it) => flag(session.drop_temp_view(&it.view_name, true)),
            CatType::RefreshTable(it) => run(Statement::RefreshTable(parse_name(&it.table_name)?))?,
            CatType::RefreshByPath(it) => run(Statement::RefreshPath(it.path.clone()))?,
            CatType::RecoverPartitions(it) => run(Statement::RepairTable(parse_name(&it.table_name)?))?,
            CatType::FunctionExists(it) => {
                flag(it.db_name.is_none() && session.functions(None)?.contains(&it.function_name.to_lowercase()))
            }
            CatType::GetFunction(it) => {
                if it.db_name.is_some() || !session.functions(None)?.contains(&it.function_name.to_lowercase()) {
                    let message = format!("Cannot resolve routine `{}`.", it.function_name);
                    return Err(SqlError::new("UNRESOLVED_ROUTINE", message));
                }
                functions(std::slice::from_ref(&it.function_name))
            }
            CatType::ListFunctions(it) => {
                let database = it.db_name.as_deref().map(database_name).transpose()?;
                functions(&matching(Vec::from_iter(session.functions(database.as_deref())?), &it.pattern, |name| name))
            }
            CatType::ClearCache(_) => {
                self.session.caches.clear();
                run(Statement::ClearCache)?
            }
            CatType::IsCached(it) => flag(session.is_cached(&parse_name(&it.table_name)?)?),
            CatType::CacheTable(it) => {
                run(Statement::CacheTable { name: parse_name(&it.table_name)?, query: None, is_lazy: true })?
            }
            CatType::UncacheTable(it) => {
                run(Statement::UncacheTable { name: parse_name(&it.table_name)?, if_exists: false })?
            }
            _ => return Err(SqlError::unsupported("the catalog methods that came with Spark 4.2")),
        };
        let batch = RecordBatch::try_from_iter(columns)?;
        let (fields, details) = columns_of(batch.schema_ref())?;
        self.rows(fields, details, &[batch])
    }

    fn database(&self, name: &str) -> Result<Option<DatabaseInfo>> {
        let name = database_name(name)?;
        Ok(self.session.sql.databases()?.into_iter().find(|database| database.name.eq_ignore_ascii_case(&name)))
    }

    fn columns(&self, name: Vec<String>) -> Result<Columns> {
        let rows = self.session.sql.columns(&name)?;
        let table = self.session.sql.analyze(&Plan::Table(name))?;
        Ok(vec![
            ("name", texts(&rows, |it| Some(&it.name))),
            ("description", texts(&rows, |it| it.comment.as_deref())),
            ("dataType", texts(&rows, |it| Some(&it.data_type))),
            ("nullable", flags(table.details(), |it| !it.not_null)),
            ("isPartition", flags(&rows, |it| it.is_partition)),
            ("isBucket", flags(&rows, |it| it.is_bucket)),
            ("isCluster", flags(&rows, |_| false)),
        ])
    }

    /// Creates the table, and gives its rows.
    fn create_table(&self, request: &proto::CreateTable) -> Result<Plan> {
        let name = parse_name(&request.table_name)?;
        let schema = request.schema.as_ref().map(types::from_proto).transpose()?;
        let path = request.path.clone().map(|path| ("path".to_owned(), path));
        self.session.sql.run(Statement::CreateTable(Box::new(CreateTable {
            columns: schema.map(|schema| types::columns(schema).0).into_iter().flatten().map(Into::into).collect(),
            format: request.source.clone(),
            options: request.options.clone().into_iter().chain(path).collect(),
            comment: request.description.clone().filter(|text| !text.is_empty()),
            ..CreateTable::new(name.clone())
        })))?;
        Ok(Plan::Table(name))
    }
}

/// `name` without the catalog that may stand before it.
fn database_name(name: &str) -> Result<String> {
    Ok(match &parse_name(name)?[..] {
        [catalog, database] if catalog.eq_ignore_ascii_case(CATALOG) => database.clone(),
        parts => parts.join("."),
    })
}
