//! Partition columns, which are in the names of folders: `day=2024-01-31/country=NZ`.

use std::collections::HashSet;
use std::fmt::Write;
use std::sync::{Arc, LazyLock};

use datafusion::common::ScalarValue;
use regex::Regex;

use super::Location;
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::functions::{self, TypedExpr};
use crate::types::decimal::{self, DecimalText};
use crate::types::{SparkType, StructField, parse};

/// The name that stands for NULL, and for the empty string.
pub const DEFAULT_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// A column's name or a value, as it is in a folder's name.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for ch in text.chars() {
        if ch.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(ch) {
            _ = write!(escaped, "%{:02X}", ch as u8);
        } else {
            escaped.push(ch);
        }
    }
    escaped
}

/// Undoes [`escape`]. Unlike in a URL, each escape is a whole character.
pub fn unescape(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let digits = piece.get(..2).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let code = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
        plain.push(code.map_or('%', char::from));
        plain.push_str(if code.is_some() { &piece[2..] } else { piece });
    }
    plain
}

/// The values of one partition, as its folders spell them.
pub(super) type Texts = Arc<[String]>;

/// A table's partitions. One that has no partition columns has a single partition.
#[derive(Debug)]
pub(super) struct Partitions {
    pub(super) columns: Vec<StructField>,
    pub(super) texts: Vec<Texts>,
}

impl Partitions {
    pub(super) fn none() -> Self {
        Self { columns: Vec::new(), texts: vec![Texts::default()] }
    }

    /// Fails unless each value is one of its column's type.
    fn checked(self, conf: &SqlConf) -> Result<Self> {
        for (at, column) in self.columns.iter().enumerate() {
            let mut seen = HashSet::new();
            let mut texts = self.texts.iter().map(|texts| &texts[at]).filter(|text| seen.insert(*text));
            texts.try_for_each(|text| value(text, column, conf).map(drop))?;
        }
        Ok(self)
    }
}

/// Finds the columns in the names of `folders`, and gives those folders that are partitions, if any is.
pub(super) fn discover(
    folders: Vec<Location>,
    bases: &HashSet<Location>,
    schema: &[StructField],
    conf: &SqlConf,
    infers_types: bool,
) -> Result<Option<(Partitions, Vec<Location>)>> {
    let (mut partitions, mut tops) = (Vec::new(), Vec::new());
    for folder in folders {
        let (mut pairs, mut top) = (Vec::new(), folder.clone());
        // Plain folders below the last partition column are passed, and the first above one ends the search.
        while !bases.contains(&top) {
            match pair(&top)? {
                Some(pair) => pairs.insert(0, pair),
                None if pairs.is_empty() => {}
                None => break,
            }
            let Some(parent) = top.parent() else { break };
            top = parent;
        }
        if pairs.is_empty() {
            tops.push(folder);
        } else {
            tops.push(top);
            partitions.push((folder, pairs));
        }
    }
    let Some((first_folder, first)) = partitions.first() else { return Ok(None) };
    if let Some(other) = tops.iter().find(|top| top.to_string().to_lowercase() != tops[0].to_string().to_lowercase()) {
        let message = format!(
            "Conflicting directory structures detected: {} and {other}. If these are partitions of one table, set the \
             option basePath to its folder. If they are several tables, load them separately and union them.",
            tops[0]
        );
        return Err(SqlError::new("CONFLICTING_DIRECTORY_STRUCTURES", message));
    }
    let names = |pairs: &[(String, String)]| pairs.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>().join(", ");
    let is_like_first = |pairs: &[(String, String)]| {
        pairs.len() == first.len()
            && pairs.iter().zip(first).all(|((ours, _), (theirs, _))| conf.same_name(ours, theirs))
    };
    if let Some((folder, pairs)) = partitions.iter().find(|(_, pairs)| !is_like_first(pairs)) {
        let message = format!(
            "Conflicting partition column names detected: {first_folder} has ({}), and {folder} has ({}).",
            names(first),
            names(pairs)
        );
        return Err(SqlError::new("CONFLICTING_PARTITION_COLUMN_NAMES", message));
    }

    let column = |(at, (name, _)): (usize, &(String, String))| {
        let infer = || {
            let texts = partitions.iter().map(|(_, pairs)| &pairs[at].1);
            let data_type = texts.map(|text| infer_type(text, infers_types)).fold(SparkType::Null, wider_type);
            StructField { name: name.clone(), data_type }
        };
        schema.iter().find(|given| conf.same_name(&given.name, name)).cloned().unwrap_or_else(infer)
    };
    let columns = first.iter().enumerate().map(column).collect();
    let texts = |pairs: Vec<(String, String)>| pairs.into_iter().map(|(_, text)| text).collect();
    let (folders, texts) = partitions.into_iter().map(|(folder, pairs)| (folder, texts(pairs))).unzip();
    Ok(Some((Partitions { columns, texts }.checked(conf)?, folders)))
}

/// Gives those of `folders` that are partitions of the table at `root`, which has these `columns`.
pub(super) fn of_table(
    folders: Vec<Location>,
    root: &Location,
    columns: Vec<StructField>,
    conf: &SqlConf,
) -> Result<(Partitions, Vec<Location>)> {
    let texts_of = |folder: &Location| {
        let names: Vec<_> = folder.relative_to(root)?.split('/').collect();
        let text = |(name, column): (&&str, &StructField)| {
            let (name, text) = name.split_once('=')?;
            (conf.same_name(&unescape(name), &column.name) && !text.is_empty()).then(|| text.to_owned())
        };
        names.iter().zip(&columns).map(text).collect::<Option<Texts>>().filter(|_| names.len() == columns.len())
    };
    let (texts, folders) = folders.into_iter().filter_map(|folder| Some((texts_of(&folder)?, folder))).unzip();
    Ok((Partitions { columns, texts }.checked(conf)?, folders))
}

/// The column's name and the value's text in the name of `folder`.
fn pair(folder: &Location) -> Result<Option<(String, String)>> {
    match folder.name().split_once('=') {
        Some(("", _) | (_, "")) => {
            let message = format!("The name of {folder} lacks a partition column's name or value.");
            Err(SqlError::new("EMPTY_PARTITION_COLUMN_VALUE", message))
        }
        other => Ok(other.map(|(name, text)| (unescape(name), text.to_owned()))),
    }
}

fn infer_type(text: &str, infers_types: bool) -> SparkType {
    static DATETIME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:\d{4}|\+\d{5,}|-\d{4,})-\d\d-\d\d( \d\d:\d\d:\d\d(?:\.\d)?)?$").expect("it is valid")
    });
    let whole_decimal = || {
        let number = DecimalText::parse(text).filter(|number| number.scale() <= 0 && text == text.trim())?;
        let digits = u8::try_from(number.integral_digits().max(1)).ok()?;
        (digits <= decimal::MAX_PRECISION).then_some(SparkType::Decimal(digits, 0))
    };
    // Java knows only these two spellings.
    let is_double = || match parse::sign(text).1 {
        "NaN" | "Infinity" => true,
        number => !number.starts_with(char::is_alphabetic) && parse::floating::<f64>(text).is_some(),
    };
    let datetime = || {
        let text = unescape(text);
        match DATETIME.captures(&text)?.get(1) {
            None => parse::date(&text).map(|_| SparkType::Date),
            Some(_) => parse::timestamp_ntz(&text).map(|_| SparkType::Timestamp),
        }
    };
    match text {
        DEFAULT_PARTITION => SparkType::Null,
        _ if !infers_types => SparkType::String,
        _ if text.parse::<i32>().is_ok() => SparkType::Integer,
        _ if text.parse::<i64>().is_ok() => SparkType::Long,
        _ => whole_decimal()
            .or_else(|| is_double().then_some(SparkType::Double))
            .or_else(datetime)
            .unwrap_or(SparkType::String),
    }
}

/// A type that holds the values of both exactly.
fn wider_type(left: SparkType, right: SparkType) -> SparkType {
    use SparkType::*;
    match (left, right) {
        (left, right) if left == right => left,
        (Null, other) | (other, Null) => other,
        (Integer, other @ (Long | Double)) | (other @ (Long | Double), Integer) => other,
        (Date, Timestamp) | (Timestamp, Date) => Timestamp,
        (left, right) => left.as_decimal().zip(right.as_decimal()).map_or(String, |(l, r)| decimal::wider_type(l, r)),
    }
}

/// The value that `text`, from a folder's name, has in `column`.
pub(super) fn value(text: &str, column: &StructField, conf: &SqlConf) -> Result<ScalarValue> {
    if text == DEFAULT_PARTITION || column.data_type == SparkType::Null {
        return Ok(ScalarValue::try_from(column.data_type.to_arrow())?);
    }
    let plain = unescape(text);
    let value = match &column.data_type {
        SparkType::String => Some(ScalarValue::Utf8View(Some(plain))),
        SparkType::Integer => plain.parse().ok().map(|number| ScalarValue::Int32(Some(number))),
        SparkType::Date => parse::date(&plain).map(|days| ScalarValue::Date32(Some(days))),
        other => functions::try_cast(TypedExpr::string(&plain), other, conf)?.constant()?,
    };
    value.filter(|value| !value.is_null()).ok_or_else(|| {
        let (name, data_type) = (&column.name, column.data_type.sql());
        let message =
            format!("Failed to cast value '{text}' to data type \"{data_type}\" for partition column `{name}`.");
        SqlError::new("INVALID_PARTITION_VALUE", message)
    })
}
