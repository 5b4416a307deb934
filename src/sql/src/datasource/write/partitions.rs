//! The folders of a partitioned table.
//!
//! A value here is the text after the `=` in a folder's name, as we would write it. Other writers spell some values
//! otherwise, as in `month=01`, and an overwrite that missed such a folder would leave its rows beside the new ones.

use datafusion::arrow::array::Array;

use super::in_parallel;
use crate::conf::SqlConf;
use crate::datasource::partition::{DEFAULT_PARTITION, escape, unescape};
use crate::datasource::store::Location;
use crate::error::Result;
use crate::functions::{self, TypedExpr};
use crate::types::text::{self, Style};
use crate::types::{SparkType, StructField, TimeZone};

/// The value that stands for the first row of `array`.
pub(crate) fn value_of(array: &dyn Array, data_type: &SparkType, zone: TimeZone) -> Result<String> {
    let text = text::format(array, data_type, Style::AnsiCast, zone)?;
    Ok(match text.iter().next().flatten() {
        None | Some("") => DEFAULT_PARTITION.to_owned(),
        Some(text) => escape(text),
    })
}

/// The name of the folder in which `column` has `value`.
pub(crate) fn folder_name(column: &StructField, value: &str) -> String {
    format!("{}={value}", escape(&column.name))
}

/// The values in the path of a file that we wrote.
pub(super) fn values_in(path: &str) -> Vec<String> {
    path.split('/').filter_map(|name| Some(name.split_once('=')?.1.to_owned())).collect()
}

/// The folders that have a level for each of `columns`. At each level, `wanted` is asked about the values so far.
pub(crate) fn find(
    root: &Location,
    columns: &[StructField],
    conf: &SqlConf,
    wanted: impl Fn(&[String]) -> bool,
) -> Result<Vec<Location>> {
    let mut found = vec![(root.clone(), Vec::new())];
    for column in columns {
        let listings = in_parallel(&found, |(folder, _)| folder.list())?;
        let mut deeper = Vec::new();
        for ((_, outer), listing) in found.iter().zip(listings) {
            for folder in listing.folders {
                let Some(value) = value_in(folder.name(), column, conf)? else { continue };
                let values = [&outer[..], &[value]].concat();
                if wanted(&values) {
                    deeper.push((folder, values));
                }
            }
        }
        found = deeper;
    }
    Ok(found.into_iter().map(|(folder, _)| folder).collect())
}

/// The value that the folder `name` gives `column`, if it is one of that column's.
fn value_in(name: &str, column: &StructField, conf: &SqlConf) -> Result<Option<String>> {
    let Some((_, value)) = name.split_once('=').filter(|(key, _)| conf.same_name(&unescape(key), &column.name)) else {
        return Ok(None);
    };
    let text = unescape(value);
    // Outside ANSI mode too, `1.5` must not pass for the integer 1.
    let typed = functions::try_cast(TypedExpr::string(&text), &column.data_type, conf)?.constant()?;
    Ok(Some(match typed.filter(|typed| !typed.is_null()) {
        Some(typed) => value_of(&typed.to_array()?, &column.data_type, conf.time_zone)?,
        None => escape(&text),
    }))
}
