//! The layout of Spark's `show(truncate=False)`.

use std::borrow::Cow;
use std::io::{self, Write};

use firesteel::sql::arrow::array::RecordBatch;
use unicode_width::UnicodeWidthStr;

use super::{Columns, cell};

const MIN_WIDTH: usize = 3;

pub(super) fn write(out: &mut impl Write, columns: Columns<'_>, batches: &[RecordBatch]) -> anyhow::Result<()> {
    let texts = batches.iter().map(|batch| columns.texts(batch)).collect::<Result<Vec<_>, _>>()?;
    let rows = || {
        batches.iter().zip(&texts).flat_map(|(batch, texts)| {
            (0..batch.num_rows()).map(move |row| texts.iter().map(move |column| cell(column, row).unwrap_or("NULL")))
        })
    };
    let mut widths: Vec<_> = columns.names().map(|name| escape(name).width().max(MIN_WIDTH)).collect();
    for row in rows() {
        widths.iter_mut().zip(row).for_each(|(width, text)| *width = escape(text).width().max(*width));
    }

    let border: String =
        widths.iter().map(|&width| format!("+{}", "-".repeat(width))).chain(["+".to_owned()]).collect();
    let padding = " ".repeat(widths.iter().copied().max().unwrap_or_default());
    writeln!(out, "{border}")?;
    write_row(out, columns.names(), &widths, &padding)?;
    writeln!(out, "{border}")?;
    rows().try_for_each(|row| write_row(out, row, &widths, &padding))?;
    Ok(writeln!(out, "{border}")?)
}

fn write_row<'a>(
    out: &mut impl Write,
    cells: impl Iterator<Item = &'a str>,
    widths: &[usize],
    padding: &str,
) -> io::Result<()> {
    for (text, width) in cells.map(escape).zip(widths) {
        write!(out, "|{text}{}", &padding[..width - text.width()])?;
    }
    out.write_all(b"|\n")
}

/// Keeps a row on one line, and keeps data from sending commands to a terminal.
fn escape(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    let escape_char = |c| match c {
        '\x07' => r"\a".to_owned(),
        '\x08' => r"\b".to_owned(),
        '\x0b' => r"\v".to_owned(),
        '\x0c' => r"\f".to_owned(),
        c if c.is_control() => c.escape_default().to_string(),
        c => c.to_string(),
    };
    text.chars().map(escape_char).collect::<String>().into()
}
