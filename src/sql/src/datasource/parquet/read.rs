//! Reads the row groups of a slice, one at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BooleanArray, BooleanBufferBuilder, Int64Array, new_null_array};
use datafusion::arrow::buffer::BooleanBuffer;
use datafusion::arrow::compute::{FilterBuilder, concat};
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::arrow::record_batch::{RecordBatch, RecordBatchOptions};
use datafusion::parquet::arrow::ProjectionMask;
use datafusion::parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use datafusion::parquet::basic::Type as PhysicalType;
use datafusion::parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parking_lot::Mutex;

use super::Parquet;
use super::convert::{Conversion, FieldIndex};
use super::file::{FileBytes, ParquetFile, guarded};
use super::statistics::RowGroupStatistics;
use crate::datasource::key_set::passing;
use crate::datasource::{Batches, FileSlice, KeyTest, Scan};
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
    pub(super) conversion: Conversion,
}

struct Rows {
    bytes: FileBytes,
    decoding: ArrowReaderMetadata,
    /// One for each wanted column.
    columns: Vec<Option<Stored>>,
    schema: SchemaRef,
    batch_rows: usize,
    /// The row groups that are left, each with the index of its first row.
    groups: std::vec::IntoIter<(usize, i64)>,
    /// Absent if rows must keep their positions.
    key_tests: Option<Arc<Mutex<Vec<KeyTest>>>>,
    reader: Option<Decoder>,
    /// For each wanted column that was decoded ahead of the others, its values in the rows that `reader` has yet to give.
    early: Vec<Option<ArrayRef>>,
    next_row: i64,
}

/// Some columns of one row group.
struct Decoder {
    batches: ParquetRecordBatchReader,
    /// Their positions in the file, in order.
    roots: Vec<usize>,
}

impl Decoder {
    fn column(&self, batch: &RecordBatch, stored: &Stored) -> Result<ArrayRef> {
        stored.conversion.apply(batch.column(self.roots.partition_point(|&root| root < stored.root)))
    }
}

impl Rows {
    fn new(file: ParquetFile, slice: &FileSlice, scan: &Scan, options: &Parquet) -> Result<Self> {
        let decoding = file.decoding()?;
        let (fields, leaves) = (decoding.schema().fields(), decoding.parquet_schema());
        let (legacy, legacy_int96) = uses_legacy_calendar(&file, options);
        let has_int96 = leaves.columns().iter().any(|leaf| leaf.physical_type() == PhysicalType::INT96);
        let (index, mut columns) = (FieldIndex::new(fields, options.is_case_sensitive), Vec::new());
        for wanted in scan.columns.iter().map(|&at| &scan.data_schema[at]) {
            let root = index.find(&wanted.name)?;
            let stored = |root: usize| {
                let conversion = Conversion {
                    column: wanted.clone(),
                    is_case_sensitive: options.is_case_sensitive,
                    has_legacy_dates: legacy,
                    has_legacy_timestamps: if has_int96 { legacy_int96 } else { legacy },
                };
                conversion.checked(fields[root].data_type()).map(|conversion| Stored { root, conversion })
            };
            columns.push(root.filter(|&root| !fields[root].data_type().is_null()).map(stored).transpose()?);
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
            decoding,
            columns,
            schema,
            batch_rows: scan.batch_rows,
            groups: groups.into_iter(),
            key_tests: (!scan.with_row_index).then(|| Arc::clone(&scan.key_tests)),
            reader: None,
            early: Vec::new(),
            next_row: 0,
        })
    }

    fn next(&mut self) -> Result<Option<RecordBatch>> {
        loop {
            // What was fetched for one row group goes before the next comes.
            if let Some(mut reader) = self.reader.take()
                && let Some(batch) = reader.batches.next()
            {
                let batch = self.convert(&reader, &batch?)?;
                self.reader = Some(reader);
                return Ok(Some(batch));
            }
            let Some((group, first_row)) = self.groups.next() else { return Ok(None) };
            (self.early, self.next_row) = (vec![None; self.columns.len()], first_row);
            let kept = self.test_keys(group)?;
            if kept.as_ref().is_none_or(|kept| kept.count_set_bits() > 0) {
                self.reader = Some(self.open(group, |column| self.early[column].is_none(), kept)?);
            }
        }
    }

    /// Decodes the tested columns of a row group ahead of the others, and gives the rows that pass.
    fn test_keys(&mut self, group: usize) -> Result<Option<BooleanBuffer>> {
        let Some(tests) = self.key_tests.clone() else { return Ok(None) };
        let mut tests = tests.lock();
        tests.retain(KeyTest::is_useful);
        let tested: BTreeMap<_, _> =
            tests.iter().filter_map(|test| Some((test.column, self.columns[test.column].as_ref()?))).collect();
        if tested.is_empty() {
            return Ok(None);
        }
        let mut reader = self.open(group, |column| tested.contains_key(&column), None)?;
        let (mut kept, mut pieces) = (BooleanBufferBuilder::new(0), vec![Vec::new(); tested.len()]);
        while let Some(batch) = reader.batches.next().transpose()? {
            let values = tested.iter().map(|(&column, stored)| Ok((column, reader.column(&batch, stored)?)));
            let values = values.collect::<Result<BTreeMap<_, _>>>()?;
            let passed = passing(&mut tests, |column| values.get(&column), batch.num_rows())?;
            kept.append_buffer(&passed);
            let filter = FilterBuilder::new(&BooleanArray::new(passed, None)).build();
            for (values, pieces) in values.values().zip(&mut pieces) {
                pieces.push(filter.filter(values)?);
            }
        }
        for (column, pieces) in tested.into_keys().zip(pieces).filter(|(_, pieces)| !pieces.is_empty()) {
            self.early[column] = Some(concat(&pieces.iter().map(AsRef::as_ref).collect::<Vec<_>>())?);
        }
        Ok(Some(kept.finish()))
    }

    /// Decodes the wanted columns that `is_chosen` names, in the `kept` rows of a row group.
    fn open(&self, at: usize, is_chosen: impl Fn(usize) -> bool, kept: Option<BooleanBuffer>) -> Result<Decoder> {
        let chosen = self.columns.iter().enumerate().filter(|(column, _)| is_chosen(*column));
        let mut roots: Vec<_> = chosen.filter_map(|(_, stored)| Some(stored.as_ref()?.root)).collect();
        roots.sort_unstable();
        let mask = ProjectionMask::roots(self.decoding.parquet_schema(), roots.iter().copied());
        let group = self.decoding.metadata().row_group(at);
        let chunks = group.columns().iter().enumerate().filter(|(leaf, _)| mask.leaf_included(*leaf));
        let ranges = chunks.clone().map(|(_, chunk)| start(chunk)..start(chunk).saturating_add(length(chunk)));
        let bytes = chunks.fold(0i64, |bytes, (_, chunk)| bytes.saturating_add(chunk.uncompressed_size()));
        let fitting = group.num_rows() / (bytes / BATCH_BYTES).max(1);
        let mut builder = ParquetRecordBatchReaderBuilder::new_with_metadata(
            self.bytes.with(ranges.collect())?,
            self.decoding.clone(),
        );
        let mut batch_rows = self.batch_rows.min(fitting.max(1) as usize);
        if let Some(kept) = kept.filter(|kept| kept.count_set_bits() < kept.len()) {
            // A batch of strings holds on to every page that it has a value from.
            batch_rows = batch_rows.min((fitting as usize / (kept.len() / kept.count_set_bits())).max(1));
            builder = builder.with_row_selection(kept.into());
        }
        let builder = builder.with_batch_size(batch_rows).with_projection(mask);
        Ok(Decoder { batches: builder.with_row_groups(vec![at]).build()?, roots })
    }

    fn convert(&mut self, reader: &Decoder, batch: &RecordBatch) -> Result<RecordBatch> {
        let rows = batch.num_rows();
        let mut columns = Vec::with_capacity(self.schema.fields().len());
        for ((stored, early), field) in self.columns.iter().zip(&mut self.early).zip(self.schema.fields()) {
            columns.push(match (stored, early) {
                (_, Some(left)) => std::mem::replace(left, left.slice(rows, left.len() - rows)).slice(0, rows),
                (Some(stored), _) => reader.column(batch, stored)?,
                (None, _) => new_null_array(field.data_type(), rows),
            });
        }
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
