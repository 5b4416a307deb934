//! A task's reading of its files: the format's columns, and beside them those that come from each file's path.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef};
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::arrow::record_batch::{RecordBatch, RecordBatchOptions};
use datafusion::common::ScalarValue;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_optimizer::pruning::PruningPredicateBuilder;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::files::Tolerance;
use super::key_set::sift;
use super::partition::{self, Texts};
use super::{Batches, FileSlice, Format, KeySet, KeyTest, Scan, metadata, store};
use crate::conf::SqlConf;
use crate::error::Result;
use crate::types::{StructField, arrow_fields};

/// Where a column's values come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum ColumnSource {
    /// A position among the columns of the files.
    Data(usize),
    /// A position among the partition columns.
    Partition(usize),
    FileName,
    Metadata,
}

/// What all tasks of a scan have in common.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct FileScan {
    pub(super) format: Arc<Format>,
    pub(super) data_schema: Arc<[StructField]>,
    pub(super) partition_columns: Vec<StructField>,
    /// One for each column that the scan gives.
    pub(super) sources: Vec<ColumnSource>,
    pub(super) tolerance: Tolerance,
    pub(super) conf: SqlConf,
}

impl FileScan {
    /// Whether the partition's value in one column may be among `keys`. A bad value is left for reading to report.
    fn may_have_key(&self, texts: &Texts, column: usize, keys: &KeySet) -> bool {
        let value = partition::value(&texts[column], &self.partition_columns[column], &self.conf);
        value.and_then(|value| keys.matches(&value.to_array()?)).map_or(true, |found| found.value(0))
    }
}

/// One task's files, each with the values of its partition.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FileSplit {
    pub(super) scan: Arc<FileScan>,
    pub(super) slices: Vec<(FileSlice, Texts)>,
}

impl FileSplit {
    pub(super) fn read(
        &self,
        schema: SchemaRef,
        predicate: Option<PhysicalExprRef>,
        tests: Vec<KeyTest>,
        session: &datafusion::execution::TaskContext,
    ) -> SendableRecordBatchStream {
        let files = Arc::clone(&self.scan);
        let data = |source: &ColumnSource| if let ColumnSource::Data(at) = *source { Some(at) } else { None };
        let mut columns: Vec<_> = files.sources.iter().filter_map(data).collect();
        columns.sort_unstable();
        columns.dedup();
        let wanted: Vec<_> = columns.iter().map(|&at| files.data_schema[at].clone()).collect();
        let pruning = PruningPredicateBuilder::new().with_file_schema(Arc::clone(&schema));
        let mut slices = self.slices.clone();
        let mut of_rows = Vec::new();
        for mut test in tests {
            match files.sources[test.column] {
                ColumnSource::Data(at) => {
                    test.column = columns.partition_point(|&other| other < at);
                    of_rows.push(test);
                }
                ColumnSource::Partition(at) => slices.retain(|(_, texts)| files.may_have_key(texts, at, &test.keys)),
                ColumnSource::FileName | ColumnSource::Metadata => {}
            }
        }
        let scan = Scan {
            key_tests: Arc::new(Mutex::new(of_rows)),
            data_schema: Arc::clone(&files.data_schema),
            columns,
            schema: Arc::new(Schema::new(arrow_fields(&wanted))),
            batch_rows: session.session_config().batch_size(),
            pruning: predicate.and_then(|predicate| pruning.build(predicate)),
            with_row_index: files.sources.contains(&ColumnSource::Metadata),
        };
        let (output, task) = (Arc::clone(&schema), crate::execution::Task::of(session));
        let batches = store::read_ahead(slices, |(slice, _)| &mut slice.file)
            .inspect(move |(FileSlice { bytes, .. }, _)| {
                task.context().map(|task| task.update_metrics(|it| it.input_bytes += bytes.end - bytes.start)).ok();
            })
            .flat_map(move |(slice, texts)| read_slice(&files, &scan, &schema, slice, &texts))
            .map(|batch| Ok(batch?));
        // Reading blocks the thread, which runs this task alone.
        Box::pin(RecordBatchStreamAdapter::new(output, futures::stream::iter(batches)))
    }
}

fn read_slice(files: &FileScan, scan: &Scan, schema: &SchemaRef, slice: FileSlice, texts: &Texts) -> Batches {
    let column = |source: &ColumnSource| {
        Ok(match *source {
            ColumnSource::Data(at) => Column::Read(scan.columns.partition_point(|&other| other < at)),
            ColumnSource::Partition(at) => {
                Column::Constant(partition::value(&texts[at], &files.partition_columns[at], &files.conf)?, None)
            }
            ColumnSource::FileName => Column::Constant(metadata::file_name(&slice.file), None),
            ColumnSource::Metadata => Column::Metadata,
        })
    };
    let columns = files.sources.iter().map(column).collect::<Result<Vec<_>>>();
    let (mut columns, batches) = match columns.and_then(|columns| Ok((columns, sifted(&files.format, &slice, scan)?))) {
        Ok(opened) => opened,
        Err(error) => (Vec::new(), Box::new(std::iter::once(Err(error))) as Batches),
    };
    let (mut batches, tolerance, schema, read) =
        (Some(batches), files.tolerance, Arc::clone(schema), scan.columns.len());
    Box::new(std::iter::from_fn(move || match batches.as_mut()?.next()? {
        Ok(batch) => {
            let values = |(column, field): (&mut Column, &datafusion::arrow::datatypes::FieldRef)| match column {
                Column::Read(at) => Ok(Arc::clone(batch.column(*at))),
                Column::Constant(value, repeated) => repeat(value, repeated, batch.num_rows()),
                Column::Metadata => metadata::describe(&slice, field, batch.columns().get(read), batch.num_rows()),
            };
            let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
            let values = columns.iter_mut().zip(schema.fields()).map(values).collect::<Result<_>>();
            Some(
                values.and_then(|values| Ok(RecordBatch::try_new_with_options(Arc::clone(&schema), values, &options)?)),
            )
        }
        Err(error) => {
            batches = None;
            tolerance.judge(&slice.file, error).err().map(Err)
        }
    }))
}

/// The rows of `slice` that pass the scan's tests of keys.
fn sifted(format: &Format, slice: &FileSlice, scan: &Scan) -> Result<Batches> {
    let (batches, tests) = (format.read(slice, scan)?, Arc::clone(&scan.key_tests));
    Ok(match format {
        Format::Parquet(_) => batches,
        _ => Box::new(batches.map(move |batch| sift(&mut tests.lock(), batch?))),
    })
}

enum Column {
    /// A position in the format's batches.
    Read(usize),
    /// With the longest run of it so far.
    Constant(ScalarValue, Option<ArrayRef>),
    Metadata,
}

fn repeat(value: &ScalarValue, longest: &mut Option<ArrayRef>, rows: usize) -> Result<ArrayRef> {
    match longest {
        Some(values) if values.len() >= rows => Ok(values.slice(0, rows)),
        _ => Ok(Arc::clone(longest.insert(value.to_array_of_size(rows)?))),
    }
}
