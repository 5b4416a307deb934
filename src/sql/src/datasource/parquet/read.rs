//! Reads the row groups of a slice, one at a time.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Int64Array, new_null_array};
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::arrow::record_batch::{RecordBatch, RecordBatchOptions};
use datafusion::parquet::arrow::ProjectionMask;
use datafusion::parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use datafusion::parquet::basic::Type as PhysicalType;
use datafusion::parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};

use super::Parquet;
use super::convert::{Conversion, find};
use super::file::{FileBytes, ParquetFile, guarded};
use super::statistics::RowGroupStatistics;
use crate::datasource::{Batches, FileSlice, Scan};
use crate::error::Result;

/// Wide rows come in batches of about this size, and not of the usual number of rows.
const BATCH_BYTES: i64 = 8 << 20;

pub(super) fn read(slice: &FileSlice, scan: &Scan, options: &Parquet) -> Result<Batches> {
    let file = ParquetFile::open(&slice.file, scan.pruning.is_some())?;
    let mut rows = guarded(|| Rows::new(file, slice, scan, options))?;
    Ok(Box::new(std::iter::from_fn(move || guarded(|| rows.next()).transpose())))
}

/// A wanted column that the file has.
pub(super) struct Stored {
    /// Its position in the file.
    pub(super) root: usize,
    /// Its position among those that are decoded.
    position: usize,
    pub(super) conversion: Conversion,
}

struct Rows {
    bytes: FileBytes,
    decoding: ArrowReaderMetadata,
    mask: ProjectionMask,
    /// One for each wanted column.
    columns: Vec<Option<Stored>>,
    schema: SchemaRef,
    batch_rows: usize,
    /// The row groups that are left, each with the index of its first row.
    groups: std::vec::IntoIter<(usize, i64)>,
    reader: Option<ParquetRecordBatchReader>,
    next_row: i64,
}

impl Rows {
    fn new(file: ParquetFile, slice: &FileSlice, scan: &Scan, options: &Parquet) -> Result<Self> {
        let decoding = file.decoding()?;
        let (fields, leaves) = (decoding.schema().fields(), decoding.parquet_schema());
        let (legacy, legacy_int96) = uses_legacy_calendar(&file, options);
        let has_int96 = leaves.columns().iter().any(|leaf| leaf.physical_type() == PhysicalType::INT96);
        let mut columns = Vec::new();
        for wanted in scan.columns.iter().map(|&at| &scan.data_schema[at]) {
            let root = find(fields, &wanted.name, options.is_case_sensitive)?;
            let stored = |root: usize| {
                let conversion = Conversion {
                    column: wanted.clone(),
                    is_case_sensitive: options.is_case_sensitive,
                    has_legacy_dates: legacy,
                    has_legacy_timestamps: if has_int96 { legacy_int96 } else { legacy },
                };
                conversion.checked(fields[root].data_type()).map(|conversion| Stored { root, position: 0, conversion })
            };
            columns.push(root.filter(|&root| !fields[root].data_type().is_null()).map(stored).transpose()?);
        }
        let mut roots: Vec<_> = columns.iter().flatten().map(|column| column.root).collect();
        roots.sort_unstable();
        for column in columns.iter_mut().flatten() {
            column.position = roots.partition_point(|&root| root < column.root);
        }

        let statistics = RowGroupStatistics { decoding: &decoding, columns: &columns };
        // Statistics that cannot be used rule out nothing.
        let may_match = scan.pruning.as_ref().and_then(|predicate| predicate.prune(&statistics).ok());
        let (mut groups, mut rows) = (Vec::new(), 0i64);
        for (at, group) in file.metadata.row_groups().iter().enumerate() {
            // Every row group must belong to some slice, even if the footer is wrong about where it is.
            let is_ours = slice.bytes.contains(&middle(group).min(slice.file.size - 1));
            if is_ours && may_match.as_ref().is_none_or(|may_match| may_match[at]) {
                groups.push((at, rows));
            }
            rows = rows.saturating_add(group.num_rows());
        }

        let mut schema = Arc::clone(&scan.schema);
        if scan.with_row_index {
            let row_index = Arc::new(Field::new("row_index", DataType::Int64, false));
            schema = Arc::new(Schema::new(schema.fields().iter().cloned().chain([row_index]).collect::<Vec<_>>()));
        }
        Ok(Self {
            bytes: file.bytes,
            mask: ProjectionMask::roots(leaves, roots),
            decoding,
            columns,
            schema,
            batch_rows: scan.batch_rows,
            groups: groups.into_iter(),
            reader: None,
            next_row: 0,
        })
    }

    fn next(&mut self) -> Result<Option<RecordBatch>> {
        loop {
            if let Some(batch) = self.reader.as_mut().and_then(Iterator::next) {
                return self.convert(&batch?).map(Some);
            }
            // What was fetched for one row group goes before the next comes.
            self.reader = None;
            let Some((group, first_row)) = self.groups.next() else { return Ok(None) };
            (self.reader, self.next_row) = (Some(self.open(group)?), first_row);
        }
    }

    fn open(&self, at: usize) -> Result<ParquetRecordBatchReader> {
        let group = self.decoding.metadata().row_group(at);
        let chunks = group.columns().iter().enumerate().filter(|(leaf, _)| self.mask.leaf_included(*leaf));
        let ranges = chunks.clone().map(|(_, chunk)| start(chunk)..start(chunk).saturating_add(length(chunk)));
        let bytes = chunks.fold(0i64, |bytes, (_, chunk)| bytes.saturating_add(chunk.uncompressed_size()));
        let fitting = group.num_rows() / (bytes / BATCH_BYTES).max(1);
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(
            self.bytes.with(ranges.collect())?,
            self.decoding.clone(),
        );
        let builder = builder.with_batch_size(self.batch_rows.min(fitting.max(1) as usize));
        Ok(builder.with_projection(self.mask.clone()).with_row_groups(vec![at]).build()?)
    }

    fn convert(&mut self, batch: &RecordBatch) -> Result<RecordBatch> {
        let rows = batch.num_rows();
        let column = |(stored, field): (&Option<Stored>, &Arc<Field>)| match stored {
            Some(Stored { position, conversion, .. }) => conversion.apply(batch.column(*position)),
            None => Ok(new_null_array(field.data_type(), rows)),
        };
        let mut columns: Vec<_> = self.columns.iter().zip(self.schema.fields()).map(column).collect::<Result<_>>()?;
        let first_row = self.next_row;
        self.next_row += rows as i64;
        if self.schema.fields().len() > columns.len() {
            columns.push(Arc::new(Int64Array::from_iter_values(first_row..self.next_row)) as ArrayRef);
        }
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        Ok(RecordBatch::try_new_with_options(Arc::clone(&self.schema), columns, &options)?)
    }
}

fn start(chunk: &ColumnChunkMetaData) -> u64 {
    chunk.dictionary_page_offset().filter(|&offset| offset > 0).unwrap_or(chunk.data_page_offset()).max(0) as u64
}

fn length(chunk: &ColumnChunkMetaData) -> u64 {
    chunk.compressed_size().max(0) as u64
}

fn middle(group: &RowGroupMetaData) -> u64 {
    let length = group.columns().iter().map(length).fold(0, u64::saturating_add);
    group.columns().first().map_or(0, start).saturating_add(length / 2)
}

/// Whether the file counts days before October 1582 by the Julian calendar: in most columns, and in INT96.
fn uses_legacy_calendar(file: &ParquetFile, options: &Parquet) -> (bool, bool) {
    match file.note("org.apache.spark.version") {
        Some(version) => (
            version < "3.0.0" || file.note("org.apache.spark.legacyDateTime").is_some(),
            version < "3.1.0" || file.note("org.apache.spark.legacyINT96").is_some(),
        ),
        None => options.assumes_legacy,
    }
}
