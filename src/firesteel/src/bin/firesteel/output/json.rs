//! One object a row. Numbers keep all their digits, and nested values stay nested.

use std::io::Write;

use firesteel::sql::arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use firesteel::sql::conf::SqlConf;
use firesteel::sql::error::Result;
use firesteel::sql::types::{SparkType, StructField, to_text};

use super::Columns;

pub(super) fn write_rows(out: &mut impl Write, columns: Columns<'_>, batch: &RecordBatch) -> anyhow::Result<()> {
    for object in objects(batch.columns(), columns.fields, batch.num_rows(), columns.conf)? {
        writeln!(out, "{object}")?;
    }
    Ok(())
}

fn objects(columns: &[ArrayRef], fields: &[StructField], rows: usize, conf: &SqlConf) -> Result<Vec<String>> {
    let mut objects = vec![String::from("{"); rows];
    for (index, (column, field)) in columns.iter().zip(fields).enumerate() {
        let key = format!("{}{}:", if index > 0 { "," } else { "" }, quote(&field.name));
        for (object, value) in objects.iter_mut().zip(values(column, &field.data_type, conf)?) {
            object.extend([key.as_str(), &value]);
        }
    }
    objects.iter_mut().for_each(|object| object.push('}'));
    Ok(objects)
}

/// Each value of `column` as JSON.
fn values(column: &dyn Array, data_type: &SparkType, conf: &SqlConf) -> Result<Vec<String>> {
    let group = |items: Vec<String>, offsets: &[i32], open: char, close: char| -> Vec<String> {
        let group = |ends: &[i32]| format!("{open}{}{close}", items[ends[0] as usize..ends[1] as usize].join(","));
        offsets.windows(2).map(group).collect()
    };
    let mut values = match data_type {
        SparkType::Struct(fields) => objects(column.as_struct().columns(), fields, column.len(), conf)?,
        SparkType::Array(element) => {
            let list = column.as_list::<i32>();
            group(values(list.values(), element, conf)?, list.offsets(), '[', ']')
        }
        SparkType::Map(key, value) => {
            let map = column.as_map();
            let keys = to_text(map.keys(), key, conf)?;
            let entries = keys.iter().zip(values(map.values(), value, conf)?);
            let entries = entries.map(|(key, value)| format!("{}:{value}", quote(key.unwrap_or_default())));
            group(entries.collect(), map.offsets(), '{', '}')
        }
        atomic => {
            // JSON has no numbers for NaN and the infinities.
            let is_bare = |text: &str| {
                *atomic == SparkType::Boolean || (atomic.is_numeric() && text.ends_with(|c: char| c.is_ascii_digit()))
            };
            let texts = to_text(column, atomic, conf)?;
            let texts = texts.iter().map(Option::unwrap_or_default);
            texts.map(|text| if is_bare(text) { text.to_owned() } else { quote(text) }).collect()
        }
    };
    if let Some(nulls) = column.logical_nulls() {
        values.iter_mut().zip(&nulls).filter(|(_, valid)| !valid).for_each(|(value, _)| "null".clone_into(value));
    }
    Ok(values)
}

fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
