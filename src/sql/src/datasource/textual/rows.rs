//! Rows on their way into batches, and what becomes of damaged records.

use datafusion::arrow::array::{ArrayRef, AsArray, BooleanArray, RecordBatch, make_array};
use datafusion::arrow::compute::filter_record_batch;
use serde::{Deserialize, Serialize};

use super::{Chunk, Column, Source};
use crate::datasource::format::{Batches, Scan};
use crate::error::{Result, SqlError};
use crate::types::{SparkType, StructField};

/// A batch ends early once it has taken this much text, or once its rows would take this much memory.
const MAX_BATCH_BYTES: usize = 8 << 20;

/// How much of a damaged record an error shows.
const SHOWN_BYTES: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Mode {
    /// The values that cannot be read are NULL.
    Permissive,
    DropMalformed,
    FailFast,
}

/// The options for damaged records.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Damage {
    pub(crate) mode: Mode,
    /// The name of the column that gets their text, if the schema has one of that name.
    pub(crate) column: String,
}

impl Damage {
    /// Fails unless `function` can give values of `data_type` with these options.
    pub(crate) fn check_function(&self, function: &str, data_type: &SparkType) -> Result<()> {
        match data_type {
            _ if self.mode == Mode::DropMalformed => {
                let message = format!("`{function}` cannot drop rows, so its mode must be PERMISSIVE or FAILFAST.");
                Err(SqlError::new("PARSE_MODE_UNSUPPORTED", message))
            }
            SparkType::Struct(fields) => self.check_schema(fields),
            _ => Ok(()),
        }
    }

    pub(crate) fn check_schema(&self, schema: &[StructField]) -> Result<()> {
        match schema.iter().find(|field| field.name == self.column && field.data_type != SparkType::String) {
            None => Ok(()),
            Some(StructField { name, data_type }) => Err(SqlError::new(
                "INVALID_CORRUPT_RECORD_TYPE",
                format!(
                    "The column `{name}` for corrupt records must have the type STRING, but got {}.",
                    data_type.sql()
                ),
            )),
        }
    }
}

/// The rows of the next batch.
pub(crate) struct Rows {
    /// A struct of the wanted columns, but for that of damaged records.
    pub(crate) values: Column,
    /// How many rows make a batch.
    capacity: usize,
    /// The type of a row, with all its columns.
    data_type: SparkType,
    mode: Mode,
    /// The place of the column for damaged records, and its values.
    corrupt: Option<(usize, Column)>,
    dropped: Vec<usize>,
}

impl Rows {
    /// Rows that are values of any type. Only a struct can have a column for damaged records.
    pub(crate) fn of_type(data_type: &SparkType, damage: Option<&Damage>) -> Self {
        let mut fields = if let SparkType::Struct(fields) = data_type { fields.to_vec() } else { Vec::new() };
        let corrupt = damage.and_then(|damage| fields.iter().position(|field| field.name == damage.column));
        let values = match corrupt.map(|place| fields.remove(place)) {
            Some(_) => Column::new(&SparkType::Struct(fields.into())),
            None => Column::new(data_type),
        };
        Self {
            capacity: usize::MAX,
            values,
            data_type: data_type.clone(),
            mode: damage.map_or(Mode::Permissive, |damage| damage.mode),
            corrupt: corrupt.map(|place| (place, Column::new(&SparkType::String))),
            dropped: Vec::new(),
        }
    }

    pub(crate) fn new(scan: &Scan, damage: Option<&Damage>) -> Result<Self> {
        let fields = scan.columns.iter().map(|column| scan.data_schema[*column].clone()).collect();
        let rows = Self::of_type(&SparkType::Struct(fields), damage);
        if rows.corrupt.is_some() && rows.values.children.is_empty() {
            let field = &scan.data_schema[scan.columns[0]];
            let advice = match scan.data_schema.len() {
                1 => "No record could be read. If this is JSON whose documents have several lines, set multiLine",
                _ => "A record is damaged only in the columns that are read, so refer to those too",
            };
            let message = format!("A query cannot refer to the column `{}` alone. {advice}.", field.name);
            return Err(SqlError::new("UNSUPPORTED_FEATURE.QUERY_ONLY_CORRUPT_RECORD_COLUMN", message));
        }
        Ok(Self { capacity: scan.batch_rows.min(MAX_BATCH_BYTES / rows.values.least_row_bytes()).max(1), ..rows })
    }

    /// How many more rows the batch should get.
    #[inline]
    pub(crate) fn room(&self) -> usize {
        self.capacity.saturating_sub(self.values.len())
    }

    /// Notes that `row` comes from a damaged record. Rows are noted in order.
    pub(crate) fn damaged(&mut self, row: usize, record: &str, cause: impl FnOnce() -> String) -> Result<()> {
        match (self.mode, &mut self.corrupt) {
            (Mode::FailFast, _) => return Err(malformed(record, &cause())),
            (Mode::DropMalformed, _) => self.dropped.push(row),
            (Mode::Permissive, Some((_, column))) => {
                column.pad(row);
                column.push_text(record.into());
            }
            (Mode::Permissive, None) => {}
        }
        Ok(())
    }

    /// Notes that `row` comes from the same damaged record as the row before it.
    pub(crate) fn damaged_too(&mut self, row: usize) {
        match (self.mode, &mut self.corrupt) {
            (Mode::DropMalformed, _) => self.dropped.push(row),
            (_, Some((_, column))) => column.repeat_last(),
            (_, None) => {}
        }
    }

    /// Takes out all the rows, with those that are to be dropped.
    pub(crate) fn finish_values(&mut self) -> Result<ArrayRef> {
        let values = self.values.finish()?;
        let Some((place, column)) = &mut self.corrupt else { return Ok(make_array(values)) };
        let mut columns = values.child_data().to_vec();
        column.pad(values.len());
        columns.insert(*place, column.finish()?);
        Ok(make_array(values.into_builder().data_type(self.data_type.to_arrow()).child_data(columns).build()?))
    }

    fn finish(&mut self) -> Result<RecordBatch> {
        let batch = RecordBatch::from(self.finish_values()?.as_struct());
        let len = batch.num_rows();
        if self.dropped.is_empty() {
            return Ok(batch);
        }
        let mut kept = vec![true; len];
        self.dropped.drain(..).for_each(|row| kept[row] = false);
        Ok(filter_record_batch(&batch, &BooleanArray::from(kept))?)
    }
}

/// The error for a damaged record in the mode `FAILFAST`.
pub(crate) fn malformed(record: &str, cause: &str) -> SqlError {
    let shown = &record[..record.floor_char_boundary(SHOWN_BYTES)];
    let more = if shown.len() < record.len() { "..." } else { "" };
    let message = format!("A record is malformed, and the mode is FAILFAST: {cause}. The record is: {shown}{more}");
    SqlError::new("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", message)
}

/// Reads the records of one format.
pub(crate) trait Decoder: Send + 'static {
    /// Appends records from the start of `chunk` while `rows` has room, and says how many bytes they took.
    fn decode(&mut self, chunk: Chunk, rows: &mut Rows) -> Result<usize>;
}

/// The batches of a slice. They end after an error.
pub(crate) fn batches(mut source: Source, mut decoder: impl Decoder, mut rows: Rows) -> Batches {
    let capacity = rows.capacity;
    let mut next = move || {
        let mut bytes = 0;
        while rows.room() > 0 && (bytes < MAX_BATCH_BYTES || rows.values.len() == 0) {
            let Some(used) = source.step(|chunk| decoder.decode(chunk, &mut rows))? else { break };
            bytes += used;
        }
        (rows.values.len() > 0).then(|| rows.finish()).transpose()
    };
    let mut has_failed = false;
    let whole = std::iter::from_fn(move || {
        let batch: Option<Result<_>> = if has_failed { None } else { next().transpose() };
        has_failed = !matches!(batch, Some(Ok(_)));
        batch
    });
    // One record of JSON can hold any number of rows.
    Box::new(whole.flat_map(move |batch| {
        let starts = (0..batch.as_ref().map_or(1, RecordBatch::num_rows)).step_by(capacity);
        starts.map(move |start| match &batch {
            Ok(batch) => Ok(batch.slice(start, capacity.min(batch.num_rows() - start))),
            Err(error) => Err(error.clone()),
        })
    }))
}
