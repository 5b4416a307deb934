//! The text of `show`, character for character as Spark's.

use std::fmt::Write;

use datafusion::arrow::array::Array;
use firesteel_sql::plan::{Plan, Transform};
use firesteel_sql::types::to_text;

use crate::error::Failure;
use crate::session::Session;

const MIN_WIDTH: usize = 3;

/// The first rows of a DataFrame, as text.
pub(super) struct Rows {
    names: Vec<String>,
    cells: Vec<Vec<String>>,
    /// Whether long cells are cut short. Cells are then aligned to the right.
    is_truncated: bool,
    has_more: bool,
}

impl Rows {
    /// Runs `input` for `count` rows. If `truncate` is positive, no cell is longer.
    pub(super) fn first(session: &Session, input: Plan, count: i32, truncate: i32) -> Result<Self, Failure> {
        let count = count.clamp(0, i32::MAX - 1);
        let result = session.sql.analyze(&input.then([Transform::Limit(count + 1)]))?;
        let mut cells = Vec::new();
        let gathered = result.for_each_batch(|batch| {
            let start = cells.len();
            cells.resize(start + batch.num_rows(), Vec::new());
            for (column, field) in batch.columns().iter().zip(result.schema()) {
                let texts = to_text(column, &field.data_type, result.conf())?;
                for (index, row) in cells[start..].iter_mut().enumerate() {
                    row.push(shorten(escape(if texts.is_null(index) { "NULL" } else { texts.value(index) }), truncate));
                }
            }
            Ok(())
        });
        gathered.map_err(Failure::at_run_time)?;
        let has_more = cells.len() > count as usize;
        cells.truncate(count as usize);
        let names = result.schema().iter().map(|field| escape(&field.name)).collect();
        Ok(Self { names, cells, is_truncated: truncate > 0, has_more })
    }

    fn footer(&self) -> String {
        match (self.has_more, self.cells.len()) {
            (false, _) => String::new(),
            (true, 1) => "only showing top 1 row".to_owned(),
            (true, count) => format!("only showing top {count} rows"),
        }
    }

    pub(super) fn table(&self) -> String {
        let column_width = |at| widest(self.cells.iter().chain([&self.names]).map(|row| &row[at]));
        let widths: Vec<_> = (0..self.names.len()).map(column_width).collect();
        let border = format!("+{}+\n", widths.iter().map(|width| "-".repeat(*width)).collect::<Vec<_>>().join("+"));
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&widths).map(|(cell, width)| pad(cell, *width, self.is_truncated));
            format!("|{}|\n", cells.collect::<Vec<_>>().join("|"))
        };
        let (header, body) = (line(&self.names), self.cells.iter().map(line).collect::<String>());
        format!("{border}{header}{border}{body}{border}{}", self.footer())
    }

    /// With `vertical=True`: a line for each value.
    pub(super) fn records(&self) -> String {
        if self.cells.is_empty() {
            return "(0 rows)".to_owned();
        }
        let (name_width, value_width) = (widest(&self.names), widest(self.cells.iter().flatten()));
        let mut text = String::new();
        for (index, row) in self.cells.iter().enumerate() {
            let title = format!("-RECORD {index}");
            let rule = "-".repeat((name_width + value_width + 5).saturating_sub(title.len()));
            let line = |(name, cell): (&String, &String)| {
                format!(" {} | {} ", pad(name, name_width, false), pad(cell, value_width, false))
            };
            let _ = writeln!(
                text,
                "{title}{rule}\n{}",
                self.names.iter().zip(row).map(line).collect::<Vec<_>>().join("\n")
            );
        }
        text + &self.footer()
    }

    /// For notebooks.
    pub(super) fn html(&self) -> String {
        let line = |row: &[String], tag: &str| {
            let quote = |cell: &String| {
                cell.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
            };
            let cells = row.iter().map(quote).collect::<Vec<_>>().join(&format!("</{tag}><{tag}>"));
            format!("<tr><{tag}>{cells}</{tag}></tr>\n")
        };
        let body: String = self.cells.iter().map(|row| line(row, "td")).collect();
        let footer = if self.has_more { self.footer() + "\n" } else { String::new() };
        format!("<table border='1'>\n{}{body}</table>\n{footer}", line(&self.names, "th"))
    }
}

/// Keeps a row on one line.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for ch in text.chars() {
        match "\x07\x08\t\n\x0b\x0c\r".find(ch) {
            Some(at) => escaped.extend(['\\', b"abtnvfr"[at].into()]),
            None => escaped.push(ch),
        }
    }
    escaped
}

/// Cuts `text` to `limit` of Java's characters, if that is positive. Half a surrogate pair is sent as `?`.
fn shorten(text: String, limit: i32) -> String {
    let limit = usize::try_from(limit).unwrap_or(0);
    if limit == 0 || text.encode_utf16().nth(limit).is_none() {
        return text;
    }
    let (kept, mark) = if limit < 4 { (limit, "") } else { (limit - 3, "...") };
    char::decode_utf16(text.encode_utf16().take(kept)).map(|ch| ch.unwrap_or('?')).chain(mark.chars()).collect()
}

/// Spark's idea of width: Java's characters, with East Asian ones counted twice.
fn width(text: &str) -> usize {
    let is_wide = |unit: &u16| {
        matches!(unit, 0x1100..=0x115F | 0x2E80..=0xA4CF | 0xAC00..=0xD7A3 | 0xF900..=0xFAFF | 0xFE10..=0xFE19
            | 0xFE30..=0xFE6F | 0xFF00..=0xFF60 | 0xFFE0..=0xFFE6)
    };
    text.encode_utf16().map(|unit| 1 + usize::from(is_wide(&unit))).sum()
}

fn widest<'a>(cells: impl IntoIterator<Item = &'a String>) -> usize {
    cells.into_iter().map(|cell| width(cell)).fold(MIN_WIDTH, usize::max)
}

fn pad(cell: &str, to: usize, to_the_right: bool) -> String {
    let spaces = " ".repeat(to - width(cell));
    if to_the_right { spaces + cell } else { cell.to_owned() + &spaces }
}
