//! Parquet, from a file or a folder.

mod schema;

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, SchemaRef};
use datafusion::catalog::TableProvider;
use datafusion::common::config::TableParquetOptions;
use datafusion::common::parquet_config::DFTimeUnit;
use datafusion::common::tree_node::TreeNode;
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::parquet::metadata::DFParquetMetadata;
use datafusion::datasource::physical_plan::{FileScanConfigBuilder, ParquetSource};
use datafusion::datasource::source::DataSource;
use datafusion::error::DataFusionError;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::Expr;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use firesteel_conf::SparkConf;
use futures::executor::block_on;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::ObjectMeta;
use object_store::local::LocalFileSystem;
use object_store::path::Path;

use super::files::{self, FileSlice};
use super::{Provider, Split, Splitting, Table};
use crate::error::{Result, SqlError};

/// Lists the files at `path` and takes the schema from the first, as Spark does.
pub fn open(path: &str, options: &[(String, String)], _conf: &SparkConf) -> Result<Arc<dyn TableProvider>> {
    for (key, value) in options {
        let is_default = key.eq_ignore_ascii_case("mergeSchema") && value.trim().eq_ignore_ascii_case("false");
        if !is_default && !key.eq_ignore_ascii_case("path") {
            return Err(SqlError::unsupported(format!("the Parquet option `{key}`")));
        }
    }
    let store = LocalFileSystem::new();
    let files = files::list(&store, path)?;
    let first = files.first().ok_or_else(|| {
        SqlError::new(
            "UNABLE_TO_INFER_SCHEMA",
            format!("Unable to infer schema for Parquet: {path} holds no data files."),
        )
    })?;
    let footer = block_on(DFParquetMetadata::new(&store, first).fetch_metadata());
    let footer = footer.map_err(|error| files::unreadable(first.location.as_ref(), error))?;
    let schema = schema::of_file(footer.file_metadata());
    let schema = schema.map_err(|error| files::unreadable(first.location.as_ref(), error))?;

    // The first file may be nearly empty, as Spark's often is, and then says little about the rest.
    const TYPICAL_BYTES_PER_VALUE: f64 = 4.0;
    let others = files[1..].iter().map(|file| file.size as f64).sum::<f64>();
    let first_rows = footer.file_metadata().num_rows() as f64;
    let row_bytes = (first.size as f64 / first_rows).min(TYPICAL_BYTES_PER_VALUE * schema.fields().len().max(1) as f64);
    let rows = first_rows + others / row_bytes;
    Ok(Arc::new(Provider(Arc::new(ParquetTable { path: path.to_owned(), schema, files, rows }))))
}

#[derive(Debug)]
struct ParquetTable {
    path: String,
    schema: SchemaRef,
    files: Vec<ObjectMeta>,
    rows: f64,
}

impl Table for ParquetTable {
    fn name(&self) -> String {
        format!("parquet {}", self.path)
    }

    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn rows(&self) -> f64 {
        self.rows
    }

    fn splits(&self, splitting: &Splitting) -> Vec<Split> {
        files::divide(&self.files, splitting).into_iter().map(Split::Parquet).collect()
    }

    /// Statistics leave out NaN, which Spark counts as the greatest number, so floats cannot be skipped by them.
    fn can_skip_by(&self, filter: &Expr) -> bool {
        let has_sound_statistics = |data_type: &DataType| !data_type.is_floating() && !data_type.is_nested();
        let sound = |name| self.schema.field_with_name(name).is_ok_and(|field| has_sound_statistics(field.data_type()));
        let has_subquery = filter.exists(|expr| Ok(matches!(expr, Expr::ScalarSubquery(_)))).unwrap_or(true);
        !has_subquery && filter.column_refs().iter().all(|column| sound(column.name()))
    }
}

/// Reads `slices` one after another, skipping the row groups and pages that `predicate` rules out.
pub(super) fn read(
    slices: Vec<FileSlice>,
    schema: SchemaRef,
    predicate: Option<PhysicalExprRef>,
    session: Arc<TaskContext>,
) -> SendableRecordBatchStream {
    let mut options = TableParquetOptions::default();
    options.global.coerce_int96 = Some(DFTimeUnit::Microsecond);
    let mut source = ParquetSource::new(Arc::clone(&schema)).with_table_parquet_options(options);
    if let Some(predicate) = predicate {
        source = source.with_predicate(predicate);
    }
    let source = Arc::new(source);
    let batches = stream::iter(slices).flat_map(move |slice| {
        let batches = stream::once(std::future::ready(open_slice(&slice, &source, &session))).try_flatten();
        batches.map_err(move |error| files::unreadable(&slice.location, error).into())
    });
    Box::pin(RecordBatchStreamAdapter::new(schema, batches))
}

fn open_slice(
    slice: &FileSlice,
    source: &Arc<ParquetSource>,
    session: &Arc<TaskContext>,
) -> Result<SendableRecordBatchStream, DataFusionError> {
    let mut file = PartitionedFile::new("", slice.file_size);
    file.object_meta.location = Path::parse(&slice.location).map_err(object_store::Error::from)?;
    let file = file.with_range(slice.bytes.start.cast_signed(), slice.bytes.end.cast_signed());
    let scan = FileScanConfigBuilder::new(ObjectStoreUrl::local_filesystem(), Arc::clone(source) as _)
        .with_file(file)
        .with_expr_adapter(Some(Arc::new(schema::SparkColumnMatching)));
    scan.build().open(0, Arc::clone(session))
}
