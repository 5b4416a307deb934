//! The hidden columns of a table of files, which `input_file_name()` and `_metadata` read.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, StructArray};
use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::common::ScalarValue;

use super::scan::ColumnSource;
use super::{FileSlice, FileStatus, Format};
use crate::error::{Result, SqlError};
use crate::types::{SparkType, StructField};

/// A file's own columns are not likely to have these names.
pub(super) const FILE_NAME: &str = "#input_file_name";
pub(super) const METADATA: &str = "#_metadata";

pub(super) fn columns(format: &Format) -> [(StructField, ColumnSource); 2] {
    use SparkType::{Long, String, Struct, Timestamp};
    let field = |(name, data_type): (&str, _)| StructField { name: name.to_owned(), data_type };
    let fields = [
        ("file_path", String),
        ("file_name", String),
        ("file_size", Long),
        ("file_block_start", Long),
        ("file_block_length", Long),
        ("file_modification_time", Timestamp),
    ];
    let row_index = matches!(format, Format::Parquet(_)).then_some(("row_index", Long));
    let metadata = Struct(fields.into_iter().chain(row_index).map(field).collect());
    [(field((FILE_NAME, String)), ColumnSource::FileName), (field((METADATA, metadata)), ColumnSource::Metadata)]
}

pub(super) fn file_name(file: &FileStatus) -> ScalarValue {
    ScalarValue::Utf8View(Some(file.location.to_url("file://")))
}

/// The values of `field`, which is `_metadata`, for some rows of `slice`.
pub(super) fn describe(
    slice: &FileSlice,
    field: &Field,
    row_index: Option<&ArrayRef>,
    rows: usize,
) -> Result<ArrayRef> {
    let DataType::Struct(fields) = field.data_type() else { return Err(SqlError::other("`_metadata` is no struct")) };
    let path = slice.file.location.to_url("file:");
    let text = |text: &str| ScalarValue::Utf8View(Some(text.to_owned()));
    let long = |number: u64| ScalarValue::Int64(Some(number.cast_signed()));
    let constants = [
        text(&path),
        text(path.rsplit('/').next().unwrap_or_default()),
        long(slice.file.size),
        long(slice.bytes.start),
        long(slice.bytes.end - slice.bytes.start),
        ScalarValue::TimestampMicrosecond(Some(slice.file.modified), Some("UTC".into())),
    ];
    let constants = constants.iter().map(|value| value.to_array_of_size(rows)).collect::<Result<Vec<_>, _>>()?;
    Ok(Arc::new(StructArray::try_new(fields.clone(), constants.into_iter().chain(row_index.cloned()).collect(), None)?))
}
