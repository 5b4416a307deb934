//! RFC 4180, with Spark's way of telling a null (nothing) from an empty string (`""`). CSV libraries write both alike.

use std::io::{self, Write};

use firesteel::sql::arrow::array::RecordBatch;

use super::{Columns, cell};

pub(super) fn write_rows(out: &mut impl Write, columns: Columns<'_>, batch: &RecordBatch) -> anyhow::Result<()> {
    let texts = columns.texts(batch)?;
    for row in 0..batch.num_rows() {
        write_record(out, texts.iter().map(|column| cell(column, row)))?;
    }
    Ok(())
}

pub(super) fn write_record<'a>(out: &mut impl Write, cells: impl Iterator<Item = Option<&'a str>>) -> io::Result<()> {
    for (index, cell) in cells.enumerate() {
        if index > 0 {
            out.write_all(b",")?;
        }
        match cell {
            Some(text) if text.is_empty() || text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\r' | b'\n')) => {
                write!(out, "\"{}\"", text.replace('"', "\"\""))?;
            }
            Some(text) => out.write_all(text.as_bytes())?,
            None => {}
        }
    }
    out.write_all(b"\n")
}
