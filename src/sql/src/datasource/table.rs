//! Listed files as a table, and the choice of those that a query needs.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use datafusion::arrow::array::AsArray;
use datafusion::arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::arrow::record_batch::RecordBatch;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::tree_node::TreeNode;
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;

use super::files::{Found, Tolerance, divide};
use super::scan::{ColumnSource, FileScan, FileSplit};
use super::{FileSlice, FileStatus, Format, Location, Split, Splitting, Table, metadata, partition};
use crate::conf::SqlConf;
use crate::error::Result;
use crate::execution::InputExec;
use crate::types::{StructField, arrow_fields};

/// The files that were at some paths when they were listed, and their columns.
#[derive(Clone, Debug)]
pub struct FileTable(Arc<Files>, Option<Relist>);

/// Gives the files that a name in the catalog has now.
#[derive(Clone)]
struct Relist(Arc<dyn Fn() -> Result<FileTable> + Send + Sync>);

impl std::fmt::Debug for Relist {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Relist")
    }
}

#[derive(Debug)]
struct Files {
    format: Arc<Format>,
    data_schema: Arc<[StructField]>,
    found: Found,
    tolerance: Tolerance,
    conf: SqlConf,
    schema: Vec<StructField>,
    /// The columns of `schema`, and then the hidden ones.
    arrow_schema: SchemaRef,
    sources: Vec<ColumnSource>,
    row_bytes: OnceLock<f64>,
    /// By the column's name in lower case.
    ranges: OnceLock<HashMap<String, (f64, f64)>>,
}

impl FileTable {
    pub(super) fn new(
        format: Arc<Format>,
        data_schema: Vec<StructField>,
        found: Found,
        tolerance: Tolerance,
        conf: SqlConf,
    ) -> Self {
        let mut columns: Vec<_> = data_schema.iter().cloned().zip((0..).map(ColumnSource::Data)).collect();
        for (at, column) in found.partitions.columns.iter().enumerate() {
            // A folder's name wins over a column of the same name in the files, and takes its place.
            let partition = (column.clone(), ColumnSource::Partition(at));
            match columns.iter_mut().find(|(other, _)| conf.same_name(&other.name, &column.name)) {
                Some(namesake) => *namesake = partition,
                None => columns.push(partition),
            }
        }
        let schema = columns.iter().map(|(column, _)| column.clone()).collect();
        columns.extend(metadata::columns(&format));
        let (all, sources): (Vec<_>, _) = columns.into_iter().unzip();
        let (data_schema, arrow_schema) = (data_schema.into(), Arc::new(Schema::new(arrow_fields(&all))));
        let (row_bytes, ranges) = (OnceLock::new(), OnceLock::new());
        let files =
            Files { format, data_schema, found, tolerance, conf, schema, arrow_schema, sources, row_bytes, ranges };
        Self(Arc::new(files), None)
    }

    /// What `list` gives, which it is asked for again by [`Self::relisted`].
    pub(crate) fn following(list: impl Fn() -> Result<Self> + Send + Sync + 'static) -> Result<Self> {
        Ok(Self(list()?.0, Some(Relist(Arc::new(list)))))
    }

    /// The same table with the files that it has now, or with these if it follows nothing.
    pub(crate) fn relisted(&self) -> Result<Self> {
        let Some(Relist(list)) = &self.1 else { return Ok(self.clone()) };
        Ok(Self(list()?.0, self.1.clone()))
    }

    /// The columns in the files, and then the partition columns.
    pub fn schema(&self) -> &[StructField] {
        &self.0.schema
    }

    /// The columns that folders' names give.
    pub fn partition_columns(&self) -> &[StructField] {
        &self.0.found.partitions.columns
    }

    /// The files that hold its rows.
    pub fn files(&self) -> impl Iterator<Item = &FileStatus> {
        self.0.found.files.iter().map(|(file, _)| file)
    }

    /// All that decides which rows it gives.
    pub(crate) fn describe(&self) -> String {
        let Files { format, schema, tolerance, found, .. } = &*self.0;
        format!("{:?}", (format, schema, tolerance, self.files().collect::<Vec<_>>(), &found.partitions.texts))
    }

    /// The files and folders that were listed.
    pub fn roots(&self) -> &[Location] {
        &self.0.found.roots
    }

    /// For DataFusion. It has the columns of [`Self::schema`], and then hidden ones that describe each row's file.
    pub fn provider(&self) -> Arc<dyn TableProvider> {
        Arc::new(self.clone())
    }
}

/// What a filter can save.
#[derive(PartialEq)]
enum Pruning {
    Partitions,
    RowGroups,
}

impl Files {
    fn pruning(&self, filter: &Expr) -> Option<Pruning> {
        if filter.is_volatile()
            || crate::python::is_called_in(filter)
            || filter.exists(|expr| Ok(matches!(expr, Expr::ScalarSubquery(_)))).unwrap_or(true)
        {
            return None;
        }
        let pruning = |name| match self.arrow_schema.column_with_name(name) {
            Some((at, _)) if matches!(self.sources[at], ColumnSource::Partition(_)) => Some(Pruning::Partitions),
            // Statistics leave out NaN, which Spark counts as the greatest number, so floats cannot be skipped by them.
            Some((_, field)) if field.data_type().is_floating() || field.data_type().is_nested() => None,
            Some((at, _)) if matches!(self.sources[at], ColumnSource::Data(_)) => Some(Pruning::RowGroups),
            _ => None,
        };
        let columns = filter.column_refs();
        let mut kinds = columns.iter().map(|column| pruning(column.name()));
        let first = kinds.next()??;
        let is_possible = first == Pruning::Partitions || matches!(*self.format, Format::Parquet(_));
        (is_possible && kinds.all(|kind| kind.as_ref() == Some(&first))).then_some(first)
    }

    /// For each partition, whether its rows may pass `filters`.
    fn prune(&self, filters: Vec<Expr>, session: &dyn Session) -> Result<Vec<bool>> {
        let partitions = &self.found.partitions;
        let mut kept = vec![true; partitions.texts.len()];
        if filters.is_empty() || kept.is_empty() {
            return Ok(kept);
        }
        let column = |(at, column): (usize, &StructField)| -> Result<_> {
            let values = partitions.texts.iter().map(|texts| partition::value(&texts[at], column, &self.conf));
            let values = ScalarValue::iter_to_array(values.collect::<Result<Vec<_>>>()?)?;
            Ok((Field::new(&column.name, values.data_type().clone(), true), values))
        };
        let (fields, values): (Vec<_>, _) = partitions.columns.iter().enumerate().map(column).collect::<Result<_>>()?;
        let values = RecordBatch::try_new(Arc::new(Schema::new(fields)), values)?;
        let columns = DFSchema::try_from(values.schema())?;
        for filter in filters {
            // One that fails on some value is left to fail on the rows that reach it, if any do.
            let Ok(passes) = session.create_physical_expr(filter, &columns)?.evaluate(&values) else { continue };
            let passes = passes.into_array(kept.len())?;
            let passes = passes.as_boolean_opt().into_iter().flatten();
            kept.iter_mut().zip(passes).for_each(|(kept, passes)| *kept &= passes == Some(true));
        }
        Ok(kept)
    }
}

#[async_trait]
impl TableProvider for FileTable {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.0.arrow_schema)
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> DataFusionResult<Vec<TableProviderFilterPushDown>> {
        use TableProviderFilterPushDown::{Inexact, Unsupported};
        Ok(filters.iter().map(|filter| if self.0.pruning(filter).is_some() { Inexact } else { Unsupported }).collect())
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&[usize]>,
        filters: &[Expr],
        _limit: Option<usize>,
    ) -> DataFusionResult<Arc<dyn ExecutionPlan>> {
        let table = &self.0;
        let projection = projection.map_or_else(|| (0..table.sources.len()).collect(), <[_]>::to_vec);
        let schema = Arc::new(table.arrow_schema.project(&projection)?);
        let filters_for =
            |kind| filters.iter().filter(move |filter| table.pruning(filter).as_ref() == Some(&kind)).cloned();

        let kept = table.prune(filters_for(Pruning::Partitions).collect(), session)?;
        let files = table.found.files.iter().enumerate().filter(|(_, (_, partition))| kept[*partition]);
        let scan = FileScan {
            format: Arc::clone(&table.format),
            data_schema: Arc::clone(&table.data_schema),
            partition_columns: table.found.partitions.columns.clone(),
            sources: projection.iter().map(|&at| table.sources[at]).collect(),
            tolerance: table.tolerance,
            conf: table.conf.clone(),
        };
        let chosen =
            Chosen { table: Arc::clone(table), files: files.map(|(at, _)| at).collect(), scan: Arc::new(scan) };

        let columns = DFSchema::try_from(Arc::clone(&schema))?;
        // The filter above may have been simplified away, and its columns with it.
        let is_usable = |filter: &Expr| filter.column_refs().iter().all(|column| columns.has_column(column));
        let predicate = conjunction(filters_for(Pruning::RowGroups).filter(is_usable));
        let predicate = predicate.map(|filter| session.create_physical_expr(filter, &columns)).transpose()?;
        Ok(Arc::new(InputExec::scan(Arc::new(chosen), schema, predicate)))
    }
}

/// The files and the columns that one query reads.
#[derive(Debug)]
struct Chosen {
    table: Arc<Files>,
    /// Positions among the table's files.
    files: Vec<usize>,
    scan: Arc<FileScan>,
}

impl Chosen {
    fn files(&self) -> impl Iterator<Item = &FileStatus> + Clone {
        self.files.iter().map(|&at| &self.table.found.files[at].0)
    }
}

impl Table for Chosen {
    fn name(&self) -> String {
        let format = self.table.format.name().to_lowercase();
        match &self.table.found.roots[..] {
            [] => format,
            [root] => format!("{format} {root}"),
            [first, others @ ..] => format!("{format} {first} and {} more", others.len()),
        }
    }

    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.table.arrow_schema)
    }

    fn rows(&self) -> f64 {
        let Some(largest) = self.files().max_by_key(|file| file.size) else { return 0.0 };
        let measure = || self.table.format.row_bytes(largest, self.table.data_schema.len().max(1));
        self.files().map(|file| file.size as f64).sum::<f64>() / self.table.row_bytes.get_or_init(measure)
    }

    fn range(&self, column: &str) -> Option<(f64, f64)> {
        let Files { found, format, ranges, .. } = &*self.table;
        let measure = || {
            // Files are often in the order of some column, so those at the ends hold its ends.
            let ends = found.files.iter().step_by(found.files.len().saturating_sub(1).max(1));
            let mut ranges = HashMap::new();
            for (name, (least, greatest)) in ends.flat_map(|(file, _)| format.ranges(file)) {
                let range = ranges.entry(name.to_lowercase()).or_insert((least, greatest));
                *range = (least.min(range.0), greatest.max(range.1));
            }
            ranges
        };
        ranges.get_or_init(measure).get(&column.to_lowercase()).copied()
    }

    fn splits(&self, splitting: &Splitting) -> Vec<Split> {
        let Files { found, format, .. } = &*self.table;
        let slice = |(at, bytes): (usize, _)| {
            let (file, partition) = &found.files[self.files[at]];
            (FileSlice { file: file.clone(), bytes }, Arc::clone(&found.partitions.texts[*partition]))
        };
        let split = |slices: Vec<_>| {
            Split::Files(FileSplit { scan: Arc::clone(&self.scan), slices: slices.into_iter().map(slice).collect() })
        };
        divide(self.files().map(|file| (file.size, format.is_splittable(file))), splitting)
            .into_iter()
            .map(split)
            .collect()
    }
}
