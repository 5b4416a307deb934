//! Writing to stdout and stderr. Unlike `println`, it does not panic when the reader has left.

use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;

/// A format for programs.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Output {
    Json,
    Yaml,
}

impl Output {
    /// Prints one document.
    pub(crate) fn print(self, value: &impl Serialize) -> anyhow::Result<()> {
        let text = match self {
            Self::Json => serde_json::to_string(value)? + "\n",
            Self::Yaml => format!("---\n{}", yaml_serde::to_string(value)?),
        };
        Ok(io::stdout().write_all(text.as_bytes())?)
    }
}

/// Prints a line of the result.
pub fn print(line: impl Display) -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{}", printable(&line.to_string()))?)
}

/// Tells the user something that is not part of the result.
pub fn note(line: impl Display) {
    writeln!(io::stderr(), "{}", printable(&line.to_string())).ok();
}

/// Keeps what a pod has said from sending commands to a terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}

/// `rows`, which are equally long, in aligned columns.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}   "));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
