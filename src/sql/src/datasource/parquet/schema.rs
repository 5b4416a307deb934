//! The columns that Spark sees in a Parquet file.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, FieldRef, TimeUnit};

use super::Parquet;
use super::file::ParquetFile;
use crate::error::{Result, SqlError};
use crate::types::{SparkType, StructField, json};

/// The note in which Spark keeps its own schema, since Parquet's types do not tell all of Spark's apart.
pub(super) const SPARK_SCHEMA: &str = "org.apache.spark.sql.parquet.row.metadata";

pub(super) fn of_file(file: &ParquetFile, options: &Parquet) -> Result<Vec<StructField>> {
    match file.note(SPARK_SCHEMA).map(json::parse_schema) {
        Some(schema @ (Ok(_) | Err(SqlError::Unsupported(_)))) => schema,
        // Spark too goes by Parquet's types if it cannot read the note.
        _ => {
            let column = |column: &FieldRef| struct_field(column, column, options);
            file.decoding()?.schema().fields().iter().map(column).collect()
        }
    }
}

fn struct_field(column: &Field, field: &Field, options: &Parquet) -> Result<StructField> {
    Ok(StructField { name: field.name().clone(), data_type: spark_type(column, field.data_type(), options)? })
}

/// The type that Spark gives to `stored`, which is all or part of `column`.
fn spark_type(column: &Field, stored: &DataType, options: &Parquet) -> Result<SparkType> {
    let nested = |field: &FieldRef| spark_type(column, field.data_type(), options).map(Arc::new);
    let illegal = || {
        let message = format!("Illegal Parquet type: the column `{}` holds {stored}.", column.name());
        SqlError::new("PARQUET_TYPE_ILLEGAL", message)
    };
    Ok(match stored {
        DataType::BinaryView | DataType::Binary if options.binary_as_string => SparkType::String,
        // Spark goes by how the column is stored, and writers store one of only nulls so.
        DataType::Null => SparkType::Integer,
        DataType::Timestamp(TimeUnit::Nanosecond, _) | DataType::Interval(_) => return Err(illegal()),
        DataType::Timestamp(_, None) if !options.infers_ntz => SparkType::Timestamp,
        DataType::Time32(_) | DataType::Time64(_) => {
            return Err(SqlError::unsupported(format!("the type TIME of the Parquet column `{}`", column.name())));
        }
        DataType::List(element) => SparkType::Array(nested(element)?),
        DataType::Struct(fields) => {
            SparkType::Struct(fields.iter().map(|field| struct_field(column, field, options)).collect::<Result<_>>()?)
        }
        DataType::Map(entries, _) => match entries.data_type() {
            DataType::Struct(entry) if entry.len() == 2 => SparkType::Map(nested(&entry[0])?, nested(&entry[1])?),
            _ => return Err(illegal()),
        },
        other => SparkType::from_arrow(other).map_err(|_| illegal())?,
    })
}

/// The columns of `merged`, and then those that only `other` has.
pub(super) fn merge(
    mut merged: Vec<StructField>,
    other: &[StructField],
    is_case_sensitive: bool,
) -> Result<Vec<StructField>> {
    let key = |name: &str| if is_case_sensitive { name.to_owned() } else { name.to_lowercase() };
    let positions: foldhash::HashMap<_, _> = merged.iter().map(|field| key(&field.name)).zip(0..).collect();
    for field in other {
        match positions.get(&key(&field.name)).map(|&at: &usize| &mut merged[at]) {
            Some(known) => known.data_type = merge_types(&known.data_type, field, &field.data_type, is_case_sensitive)?,
            None => merged.push(field.clone()),
        }
    }
    Ok(merged)
}

fn merge_types(left: &SparkType, field: &StructField, right: &SparkType, is_case_sensitive: bool) -> Result<SparkType> {
    use SparkType::*;
    let nested = |left, right| merge_types(left, field, right, is_case_sensitive).map(Arc::new);
    Ok(match (left, right) {
        _ if left == right => left.clone(),
        (Null, other) | (other, Null) => other.clone(),
        (Array(left), Array(right)) => Array(nested(left, right)?),
        (Map(left_key, left), Map(right_key, right)) => Map(nested(left_key, right_key)?, nested(left, right)?),
        (Struct(left), Struct(right)) => Struct(merge(left.to_vec(), right, is_case_sensitive)?.into()),
        (&Decimal(left, scale), &Decimal(right, other_scale)) if scale == other_scale => {
            Decimal(left.max(right), scale)
        }
        (&YearMonthInterval(a, b), &YearMonthInterval(c, d)) => YearMonthInterval(a.min(c), b.max(d)),
        (&DayTimeInterval(a, b), &DayTimeInterval(c, d)) => DayTimeInterval(a.min(c), b.max(d)),
        _ => {
            let message =
                format!("Failed merging schemas: `{}` is {left} in one file and {right} in another.", field.name);
            return Err(SqlError::new("CANNOT_MERGE_SCHEMAS", message));
        }
    })
}
