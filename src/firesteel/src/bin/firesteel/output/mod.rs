//! Printing results. Values read as they do in Spark's `show`, and none is ever cut short.

mod csv;
mod json;
mod table;

use std::io::Write;

use clap::ValueEnum;
use firesteel::conf::ConfigEntry;
use firesteel::sql::DataFrame;
use firesteel::sql::arrow::array::{RecordBatch, StringViewArray};
use firesteel::sql::conf::SqlConf;
use firesteel::sql::error::SqlError;
use firesteel::sql::types::{StructField, to_text};

pub static FORMAT: ConfigEntry<Format> = ConfigEntry::new("spark.firesteel.sql.format", |text| {
    Format::from_str(text.trim(), true).map_err(|_| "must be table, csv or json".to_owned())
})
.default("table")
.doc("How a SQL script's results are printed: table, csv or json.");

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Format {
    /// Aligned columns with borders
    Table,
    /// Comma-separated values under a header row
    Csv,
    /// One object a line
    Json,
}

/// The columns of a result, and the settings by which their values become text.
#[derive(Clone, Copy)]
struct Columns<'a> {
    fields: &'a [StructField],
    conf: &'a SqlConf,
}

impl Columns<'_> {
    fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.name.as_str())
    }

    fn texts(&self, batch: &RecordBatch) -> Result<Vec<StringViewArray>, SqlError> {
        let columns = batch.columns().iter().zip(self.fields);
        columns.map(|(column, field)| to_text(column, &field.data_type, self.conf)).collect()
    }
}

/// Writes the results of a script, with an empty line between one and the next.
pub struct Printer<W> {
    format: Format,
    out: W,
    has_printed: bool,
}

impl<W: Write> Printer<W> {
    pub fn new(format: Format, out: W) -> Self {
        Self { format, out, has_printed: false }
    }

    /// Runs `result` and prints it. A query that fails before its first row prints nothing, not even a header.
    pub fn print(&mut self, result: &DataFrame) -> anyhow::Result<()> {
        let columns = Columns { fields: result.schema(), conf: result.conf() };
        if columns.fields.is_empty() {
            return Ok(());
        }
        if let Format::Table = self.format {
            // The widths of the columns depend on every row.
            let batches = result.collect()?;
            self.begin(columns)?;
            table::write(&mut self.out, columns, &batches)?;
        } else {
            self.stream(result, columns)?;
        }
        Ok(self.out.flush()?)
    }

    fn stream(&mut self, result: &DataFrame, columns: Columns<'_>) -> anyhow::Result<()> {
        let (mut begun, mut failure) = (false, None);
        let outcome = result.for_each_batch(|batch| {
            let mut write = || {
                if !std::mem::replace(&mut begun, true) {
                    self.begin(columns)?;
                }
                match self.format {
                    Format::Json => json::write_rows(&mut self.out, columns, &batch),
                    _ => csv::write_rows(&mut self.out, columns, &batch),
                }
            };
            // The query only needs to know that it must stop. The caller needs the error's kind.
            write().map_err(|error| SqlError::other(failure.insert(error)))
        });
        failure.map_or(Ok(()), Err)?;
        outcome?;
        if begun { Ok(()) } else { self.begin(columns) }
    }

    fn begin(&mut self, columns: Columns<'_>) -> anyhow::Result<()> {
        if std::mem::replace(&mut self.has_printed, true) {
            writeln!(self.out)?;
        }
        if let Format::Csv = self.format {
            csv::write_record(&mut self.out, columns.names().map(Some))?;
        }
        Ok(())
    }
}

fn cell(column: &StringViewArray, row: usize) -> Option<&str> {
    use firesteel::sql::arrow::array::Array;
    column.is_valid(row).then(|| column.value(row))
}
