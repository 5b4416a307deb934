//! Java properties files in UTF-8, as `spark-submit --properties-file` reads them.

use std::path::Path;

use java_properties::{Line, LineContent, PropertiesIter};

use crate::{ConfError, SparkConf};

/// Reads a properties file.
pub fn read(path: &Path) -> Result<SparkConf, ConfError> {
    let text = std::fs::read_to_string(path).map_err(|cause| ConfError::Unreadable { path: path.to_owned(), cause })?;
    parse(&text, &path.display().to_string())
}

/// Parses properties. `origin` names the text in errors.
///
/// Like Spark, this trims the ends of each value, except for escaped line breaks, which may be delimiters.
pub fn parse(text: &str, origin: &str) -> Result<SparkConf, ConfError> {
    let mut conf = SparkConf::new();
    let is_comment = |number: usize| {
        let line = text.trim_start_matches('\u{feff}').lines().nth(number - 1);
        line.is_some_and(|line| line.trim_start().starts_with(['#', '!']))
    };
    for line in PropertiesIter::new_with_encoding(text.as_bytes(), encoding_rs::UTF_8) {
        match line.map(Line::consume_content) {
            Ok(LineContent::KVPair(key, value)) => {
                conf.set(key, value.trim_matches(|c| c <= ' ' && c != '\r' && c != '\n'));
            }
            Ok(LineContent::Comment(_)) => {}
            // Unlike Java, the library reads escapes in comments, and so trips over one such as `# C:\users`.
            Err(error) if error.line_number().is_some_and(is_comment) => {}
            Err(error) => return Err(ConfError::Malformed { origin: origin.to_owned(), reason: error.to_string() }),
        }
    }
    Ok(conf)
}

/// Writes `conf` so that [`parse`] and Java's `Properties` read the same keys and values back.
pub fn write(conf: &SparkConf) -> String {
    conf.iter().map(|(key, value)| format!("{}={}\n", escape(key), escape(value))).collect()
}

// The writer of java-properties leaves out the leading zeros of `\u` escapes, which no reader accepts.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\\' | ' ' | '=' | ':' | '#' | '!' => escaped.extend(['\\', c]),
            '\0'..' ' | '\u{feff}' => escaped.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => escaped.push(c),
        }
    }
    escaped
}
