//! What a name in the catalog stands for.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use firesteel_conf::SparkConf;
use parking_lot::Mutex;

use super::Catalog;
use crate::conf::SqlConf;
use crate::datasource::store::Location;
use crate::datasource::{DataSource, FileTable};
use crate::error::{Result, SqlError};
use crate::plan::{Column, Plan, Properties};
use crate::types::StructField;

/// A table or a view.
pub struct Entry {
    /// Partition columns come last.
    pub(crate) columns: Vec<Column>,
    pub(crate) comment: Option<String>,
    pub(crate) properties: Properties,
    pub(crate) body: Body,
}

/// Where an entry's rows come from.
pub enum Body {
    Table(Table),
    Files(Box<FileView>),
    Query(QueryView),
}

/// A folder with a schema. Its files are listed anew for each query.
#[derive(Clone)]
pub struct Table {
    pub(crate) format: String,
    /// Without `path`.
    pub(crate) options: Properties,
    pub(crate) location: Location,
    /// The names of the last columns.
    pub(crate) partition_by: Vec<String>,
    /// Whether the folder was made for the table, and goes with it.
    pub(crate) is_managed: bool,
}

/// A temporary view `USING` a format. Its files are listed again after a write to them, or a `REFRESH`.
pub struct FileView {
    pub(crate) format: String,
    pub(crate) options: Properties,
    source: DataSource,
    refreshes: AtomicU64,
    /// With the count of refreshes from just before the listing.
    listed: Mutex<(u64, FileTable)>,
}

/// A view over a query, which is resolved again at each use.
pub struct QueryView {
    pub(crate) query: Plan,
    /// What the query called the view's columns when the view was created.
    pub(crate) names: Vec<String>,
    /// The settings and the current database of that time, which go on applying to the query.
    pub(crate) conf: SqlConf,
    pub(crate) database: String,
}

impl Entry {
    pub(crate) fn schema(&self) -> Vec<StructField> {
        self.columns.iter().map(|column| column.field.clone()).collect()
    }

    /// The files of a table, or of a view over files.
    pub(crate) fn files(self: &Arc<Self>, conf: &SparkConf) -> Result<FileTable> {
        let (entry, conf) = (Arc::clone(self), conf.clone());
        FileTable::following(move || match &entry.body {
            Body::Table(table) => {
                table.source(&conf)?.open_table(&table.location, &entry.schema(), &table.partition_by, None)
            }
            Body::Files(view) => view.open(),
            Body::Query(_) => Err(SqlError::other("A view over a query has no files.")),
        })
    }
}

impl Table {
    pub(crate) fn source(&self, conf: &SparkConf) -> Result<DataSource> {
        DataSource::new(&self.format, &self.options, conf)
    }
}

impl FileView {
    /// Lists the files, and infers their schema if there is none.
    pub(crate) fn new(
        format: String,
        options: Properties,
        schema: Option<&[StructField]>,
        catalog: &Catalog,
        conf: &SparkConf,
    ) -> Result<Self> {
        let source = DataSource::new(&format, &options, conf)?;
        let listed = Mutex::new((0, source.open(&[], schema, catalog.context())?));
        Ok(Self { format, options, source, refreshes: AtomicU64::new(0), listed })
    }

    /// The files as they were last listed.
    pub(crate) fn last_listed(&self) -> FileTable {
        self.listed.lock().1.clone()
    }

    pub(crate) fn refresh(&self) {
        self.refreshes.fetch_add(1, Ordering::SeqCst);
    }

    fn open(&self) -> Result<FileTable> {
        let (refreshes, (listed_at, table)) = (self.refreshes.load(Ordering::SeqCst), self.listed.lock().clone());
        if listed_at == refreshes {
            return Ok(table);
        }
        let table = self.source.open(&[], Some(table.schema()), None)?;
        *self.listed.lock() = (refreshes, table.clone());
        Ok(table)
    }
}
