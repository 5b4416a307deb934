//! What a name in the catalog stands for.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use firesteel_conf::SparkConf;
use parking_lot::Mutex;

use super::Catalog;
use crate::conf::SqlConf;
use crate::datasource::store::Location;
use crate::datasource::{DataSource, FileTable};
use crate::error::{Result, SqlError};
use crate::execution::Cache;
use crate::plan::{Buckets, Column, Plan, Properties};
use crate::types::StructField;

/// A table or a view.
pub struct Entry {
    /// Partition columns come last.
    pub(crate) columns: Vec<Column>,
    pub(crate) comment: Option<String>,
    pub(crate) properties: Properties,
    pub(crate) body: Body,
    /// No other entry has it, not even an earlier one of the same name.
    pub(crate) id: u64,
    cached: Mutex<Option<Cached>>,
}

/// What `CACHE TABLE` keeps.
#[derive(Default)]
struct Cached {
    rows: Arc<Cache>,
    /// A table's files. They are listed again only after a write to them, or a `REFRESH`.
    files: Arc<Mutex<Option<FileTable>>>,
}

/// Where an entry's rows come from.
pub enum Body {
    Table(Table),
    Files(Box<FileView>),
    Query(QueryView),
}

/// A folder with a schema. Unless it is cached, its files are listed anew for each query.
#[derive(Clone)]
pub struct Table {
    pub(crate) format: String,
    /// Without `path`.
    pub(crate) options: Properties,
    pub(crate) location: Location,
    /// The names of the last columns.
    pub(crate) partition_by: Vec<String>,
    pub(crate) buckets: Option<Buckets>,
    /// Whether the folder was made for the table, and goes with it.
    pub(crate) is_managed: bool,
    /// As in Spark, a table that was created over a folder has only the partitions that it has written, until it is
    /// repaired. These are their paths within it. With `None`, every folder counts.
    pub(crate) written: Arc<Mutex<Option<HashSet<String>>>>,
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
    pub(crate) fn new(columns: Vec<Column>, comment: Option<String>, properties: Properties, body: Body) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self { columns, comment, properties, body, id, cached: Mutex::default() }
    }

    /// Where its rows are kept, if it has been cached by its name.
    pub(crate) fn cache(&self) -> Option<Arc<Cache>> {
        self.cached.lock().as_ref().map(|cached| Arc::clone(&cached.rows))
    }

    /// The cache of the DataFrame that it is a view of.
    fn frame_cache(&self) -> Option<&Arc<Cache>> {
        let Body::Query(QueryView { query: Plan::Analyzed(query), .. }) = &self.body else { return None };
        Cache::of(&query.plan).filter(|cache| !cache.is_released())
    }

    pub(crate) fn is_cached(&self) -> bool {
        self.cache().is_some() || self.frame_cache().is_some()
    }

    pub(crate) fn set_cached(&self, is_cached: bool) {
        if !is_cached {
            let own = self.cached.lock().take();
            own.iter().map(|cached| &cached.rows).chain(self.frame_cache()).for_each(|cache| cache.release());
        } else if self.frame_cache().is_none() {
            self.cached.lock().get_or_insert_default();
        }
    }

    /// Has its files listed again when they are next needed.
    pub(crate) fn refresh(&self) {
        if let Body::Files(view) = &self.body {
            view.refreshes.fetch_add(1, Ordering::SeqCst);
        } else if let Some(cached) = &mut *self.cached.lock() {
            // A listing that is under way goes to the old place.
            cached.files = Arc::default();
        }
    }

    /// The files and folders that it lists.
    pub(super) fn roots(&self) -> Vec<Location> {
        match &self.body {
            Body::Table(table) => vec![table.location.clone()],
            Body::Files(view) => view.last_listed().roots().to_vec(),
            Body::Query(_) => Vec::new(),
        }
    }

    pub(crate) fn schema(&self) -> Vec<StructField> {
        self.columns.iter().map(|column| column.field.clone()).collect()
    }

    /// The files of a table, or of a view over files.
    pub(crate) fn files(self: &Arc<Self>, conf: &SparkConf) -> Result<FileTable> {
        let (entry, conf) = (Arc::clone(self), conf.clone());
        FileTable::following(move || match &entry.body {
            Body::Table(table) => {
                let kept = entry.cached.lock().as_ref().map(|cached| Arc::clone(&cached.files)).unwrap_or_default();
                if let Some(files) = kept.lock().clone() {
                    return Ok(files);
                }
                let (source, has) = (table.source(&conf)?, |folder: &Location| table.has_partition(folder));
                let files = source.open_table(&table.location, &entry.schema(), &table.partition_by, has)?;
                Ok(kept.lock().insert(files).clone())
            }
            Body::Files(view) => view.open(),
            Body::Query(_) => Err(SqlError::other("A view over a query has no files.")),
        })
    }
}

impl Table {
    pub(crate) fn has_partition(&self, folder: &Location) -> bool {
        let is_among =
            |paths: &HashSet<String>| folder.relative_to(&self.location).is_some_and(|it| paths.contains(it));
        self.written.lock().as_ref().is_none_or(is_among)
    }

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
