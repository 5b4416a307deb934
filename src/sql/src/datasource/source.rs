//! The one way in to files, for SQL and for `DataFrameReader` alike.

use std::sync::Arc;

use firesteel_conf::SparkConf;
use firesteel_core::SparkContext;

use super::files::{self, Found, Layout, Root, Tolerance};
use super::parallel::in_parallel;
use super::store::HadoopConf;
use super::{Access, FileTable, Format, Jobs, Location, Options, Splitting, keys};
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::types::StructField;

/// A format with all its options: what `USING format OPTIONS (...)` says.
#[derive(Clone)]
pub struct DataSource {
    pub(crate) format: Format,
    /// The option `path`.
    pub path: Option<String>,
    /// The option `maxRecordsPerFile`.
    pub max_records_per_file: Option<i64>,
    /// The option `partitionOverwriteMode`.
    pub partition_overwrite_mode: Option<String>,
    layout: Layout,
    tolerance: Tolerance,
    stores: HadoopConf,
    /// With the zone of the option `timeZone`, which is that of partition values.
    pub(super) conf: SqlConf,
    splitting: Splitting,
    infers_partition_types: bool,
}

impl DataSource {
    /// Refuses a format or an option that is not honoured.
    pub fn new(format: &str, options: &[(String, String)], conf: &SparkConf) -> Result<Self> {
        let mut options = Options::new(options);
        let mut sql_conf = SqlConf::new(conf)?;
        if let Some(zone) = options.take("timeZone") {
            sql_conf.time_zone = zone.parse()?;
        }
        let stores = HadoopConf::new(conf, options.take_if(HadoopConf::is_key));
        let source = Self {
            format: Format::new(format, &mut options, conf)?,
            path: options.take("path"),
            max_records_per_file: options.take_parsed("maxRecordsPerFile")?,
            partition_overwrite_mode: options.take("partitionOverwriteMode"),
            layout: Layout::new(&mut options, &stores, sql_conf.time_zone)?,
            tolerance: Tolerance::new(&mut options, conf)?,
            stores,
            conf: sql_conf,
            splitting: Splitting::new(conf, 1)?,
            infers_partition_types: conf.get(&keys::PARTITION_TYPE_INFERENCE)?,
        };
        options.refuse_rest(source.format.name())?;
        Ok(source)
    }

    /// `path`, in a store that is set up by the session's settings and by these options.
    pub fn location(&self, path: &str) -> Result<Location> {
        Location::with_settings(path, &self.stores)
    }

    /// Lists `paths`, which may be patterns, and that of the option `path`. Infers the schema unless it is given.
    ///
    /// Inference runs as a job if there is a `context` and much to read.
    pub fn open(
        &self,
        paths: &[String],
        schema: Option<&[StructField]>,
        context: Option<&SparkContext>,
    ) -> Result<FileTable> {
        let paths: Vec<_> = self.path.iter().chain(paths).collect();
        let roots = in_parallel(&paths, |path| files::expand(&self.location(path)?))?;
        self.open_roots(roots.into_iter().flatten().collect(), schema, context)
    }

    /// Like [`Self::open`], for a location that is no pattern and need not exist.
    pub fn open_location(
        &self,
        location: &Location,
        schema: Option<&[StructField]>,
        context: Option<&SparkContext>,
    ) -> Result<FileTable> {
        self.open_roots(Root::at(location.clone(), false)?.into_iter().collect(), schema, context)
    }

    fn open_roots(
        &self,
        roots: Vec<Root>,
        schema: Option<&[StructField]>,
        context: Option<&SparkContext>,
    ) -> Result<FileTable> {
        let given = schema.unwrap_or_default();
        let found = self.layout.discover(roots, self.is_parquet(), given, &self.conf, self.infers_partition_types)?;
        match schema {
            Some(schema) => self.table(self.data_columns(schema, &found), found),
            None => self.table(self.infer_schema(&found, context)?, found),
        }
    }

    /// Lists a table of a catalog, whose `schema` includes its `partition_columns`. With no folder it has no rows.
    pub fn open_table(
        &self,
        location: &Location,
        schema: &[StructField],
        partition_columns: &[String],
        has_partition: impl Fn(&Location) -> bool,
    ) -> Result<FileTable> {
        let column = |name: &String| {
            let column = schema.iter().find(|column| self.conf.same_name(&column.name, name)).cloned();
            column.ok_or_else(|| SqlError::other(format!("The partition column `{name}` is not in the schema.")))
        };
        let columns = partition_columns.iter().map(column).collect::<Result<_>>()?;
        let mut found = self.layout.of_table(location, self.is_parquet(), columns, &self.conf)?;
        found.files.retain(|(file, _)| file.location.parent().is_none_or(|folder| has_partition(&folder)));
        self.table(self.data_columns(schema, &found), found)
    }

    fn is_parquet(&self) -> bool {
        matches!(self.format, Format::Parquet(_))
    }

    fn data_columns(&self, schema: &[StructField], found: &Found) -> Vec<StructField> {
        let partition_columns = &found.partitions.columns;
        let is_partition = |name| partition_columns.iter().any(|column| self.conf.same_name(&column.name, name));
        schema.iter().filter(|column| !is_partition(&column.name)).cloned().collect()
    }

    fn infer_schema(&self, found: &Found, context: Option<&SparkContext>) -> Result<Vec<StructField>> {
        let parallelism = context.map_or(1, SparkContext::default_parallelism).max(1);
        let jobs = Jobs { context, splitting: Splitting { parallelism, ..self.splitting }, tolerance: self.tolerance };
        let files: Vec<_> = found.files.iter().map(|(file, _)| file.clone()).collect();
        self.format.infer_schema(&files, &jobs)?.ok_or_else(|| {
            let why = match (&found.passed_over, found.roots.first()) {
                (Some(why), _) if files.is_empty() => why.clone(),
                (_, Some(root)) => format!("{root} holds no data"),
                (_, None) => "there is no path to read".to_owned(),
            };
            let message = format!("Unable to infer schema for {}: {why}.", self.format.name());
            SqlError::new("UNABLE_TO_INFER_SCHEMA", message)
        })
    }

    fn table(&self, data_schema: Vec<StructField>, found: Found) -> Result<FileTable> {
        for columns in [&data_schema, &found.partitions.columns] {
            self.conf.check_distinct(columns.iter().map(|column| &column.name))?;
        }
        self.format.check_schema(&data_schema, Access::Read)?;
        Ok(FileTable::new(Arc::new(self.format.clone()), data_schema, found, self.tolerance, self.conf.clone()))
    }
}
