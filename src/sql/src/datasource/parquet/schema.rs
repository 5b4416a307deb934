//! How Spark sees the columns of a Parquet file.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Schema, SchemaRef, TimeUnit};
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::datasource::physical_plan::parquet::Int96Coercer;
use datafusion::error::DataFusionError;
use datafusion::parquet::arrow::parquet_to_arrow_schema;
use datafusion::parquet::file::metadata::FileMetaData;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr_adapter::{DefaultPhysicalExprAdapter, PhysicalExprAdapter, PhysicalExprAdapterFactory};

use crate::error::{Result, SqlError};
use crate::types::{SparkType, StructField};

/// The table schema that Spark would infer from `file`. Every column is nullable, since other files may lack it.
pub(super) fn of_file(file: &FileMetaData) -> Result<SchemaRef> {
    // Spark goes by Parquet's own types, and never by the Arrow schema that some writers add.
    let stored = parquet_to_arrow_schema(file.schema_descr(), None).map_err(DataFusionError::from)?;
    let int96 =
        Int96Coercer::new(file.schema_descr(), &stored, &TimeUnit::Microsecond).with_timezone(Some("UTC".into()));
    let stored = int96.coerce().unwrap_or(stored);
    let column =
        |field: &FieldRef| Ok(Field::new(field.name(), spark_type(field, field.data_type())?.to_arrow(), true));
    let schema = Schema::new(stored.fields().iter().map(column).collect::<Result<Vec<_>>>()?);

    for note in file.key_value_metadata().into_iter().flatten() {
        let has_intervals = || note.value.as_ref().is_some_and(|json| json.contains(r#"ype":"interval"#));
        let has_times = || schema.flattened_fields().iter().any(|field| field.data_type().is_temporal());
        match note.key.as_str() {
            "org.apache.spark.sql.parquet.row.metadata" if has_intervals() => {
                return Err(SqlError::unsupported("interval columns in Parquet"));
            }
            "org.apache.spark.legacyDateTime" | "org.apache.spark.legacyINT96" if has_times() => {
                return Err(SqlError::unsupported("dates in the legacy calendar"));
            }
            _ => {}
        }
    }
    Ok(Arc::new(schema))
}

/// The type that Spark gives to `stored`, which is all or part of `column`.
fn spark_type(column: &Field, stored: &DataType) -> Result<SparkType> {
    let nested = |field: &FieldRef| spark_type(column, field.data_type());
    Ok(match stored {
        DataType::UInt8 => SparkType::Short,
        DataType::UInt16 => SparkType::Integer,
        DataType::UInt32 | DataType::Duration(_) => SparkType::Long,
        DataType::UInt64 => SparkType::Decimal(20, 0),
        DataType::Utf8 | DataType::LargeUtf8 => SparkType::String,
        DataType::Binary | DataType::LargeBinary | DataType::FixedSizeBinary(_) => SparkType::Binary,
        &(DataType::Decimal32(precision, scale) | DataType::Decimal64(precision, scale)) => {
            spark_type(column, &DataType::Decimal128(precision, scale))?
        }
        DataType::Date64 => SparkType::Date,
        DataType::Timestamp(TimeUnit::Second | TimeUnit::Millisecond | TimeUnit::Microsecond, zone) => {
            if zone.is_some() { SparkType::Timestamp } else { SparkType::TimestampNtz }
        }
        DataType::Dictionary(_, values) => spark_type(column, values)?,
        DataType::List(element) | DataType::LargeList(element) | DataType::FixedSizeList(element, _) => {
            SparkType::Array(Arc::new(nested(element)?))
        }
        DataType::Struct(fields) => {
            let field = |field: &FieldRef| Ok(StructField { name: field.name().clone(), data_type: nested(field)? });
            SparkType::Struct(fields.iter().map(field).collect::<Result<_>>()?)
        }
        DataType::Map(entries, _) => match nested(entries)? {
            SparkType::Struct(entry) if entry.len() == 2 => {
                SparkType::Map(Arc::new(entry[0].data_type.clone()), Arc::new(entry[1].data_type.clone()))
            }
            _ => return Err(unsupported(column, stored)),
        },
        DataType::Timestamp(..) | DataType::Interval(_) => return Err(unsupported(column, stored)),
        other => SparkType::from_arrow(other).map_err(|_| unsupported(column, stored))?,
    })
}

fn unsupported(column: &Field, stored: &DataType) -> SqlError {
    SqlError::unsupported(format!("the type {stored} of the Parquet column `{}`", column.name()))
}

/// Whether Spark reads a column that is stored as `stored` into a table's column of type `wanted`.
fn is_readable(stored: &SparkType, wanted: &SparkType) -> bool {
    use SparkType::*;
    match (stored, wanted) {
        (Null, _)
        | (Byte, Short)
        | (Byte | Short, Integer)
        | (Byte | Short | Integer, Long | Double)
        | (Float, Double) => true,
        (String | Binary, String | Binary) | (Timestamp | TimestampNtz, Timestamp | TimestampNtz) => true,
        (&Decimal(precision, scale), &Decimal(to_precision, to_scale)) => {
            to_scale >= scale && to_precision - to_scale >= precision - scale
        }
        (Array(stored), Array(wanted)) => is_readable(stored, wanted),
        (Map(key, value), Map(to_key, to_value)) => is_readable(key, to_key) && is_readable(value, to_value),
        // DataFusion matches the fields of a struct by their exact names, and would give nulls for any other spelling.
        (Struct(stored), Struct(wanted)) => wanted.iter().all(|to| {
            let mut namesakes = stored.iter().filter(|field| field.name.eq_ignore_ascii_case(&to.name));
            namesakes.all(|field| field.name == to.name && is_readable(&field.data_type, &to.data_type))
        }),
        _ => stored == wanted,
    }
}

/// Finds a table's columns in each of its files as Spark does: in any letter case, and only with a type that widens.
///
/// DataFusion alone would give nulls for `ID` where the table has `id`, and would cast 1.5 to 1 without a word.
#[derive(Debug)]
pub(super) struct SparkColumnMatching;

impl PhysicalExprAdapterFactory for SparkColumnMatching {
    fn create(&self, table: SchemaRef, file: SchemaRef) -> Result<Arc<dyn PhysicalExprAdapter>, DataFusionError> {
        let mut respelled = HashMap::new();
        let mut fields = Vec::new();
        for wanted in table.fields() {
            let name = wanted.name();
            let in_any_case = || file.fields().iter().find(|field| field.name().to_lowercase() == name.to_lowercase());
            let Some(stored) = file.fields().find(name).map(|(_, field)| field).or_else(in_any_case) else {
                fields.push(Arc::clone(wanted));
                continue;
            };
            let (stored_type, wanted_type) =
                (spark_type(stored, stored.data_type())?, SparkType::from_arrow(wanted.data_type())?);
            if !is_readable(&stored_type, &wanted_type) {
                let message =
                    format!("The column `{name}` is {stored_type} here and {wanted_type} in the table's first file.");
                return Err(SqlError::other(message).into());
            }
            if stored.name() != name {
                respelled.insert(name.clone(), stored.name().clone());
            }
            fields.push(Arc::new(Field::clone(wanted).with_name(stored.name())));
        }
        let by_exact_name = DefaultPhysicalExprAdapter::new(Arc::new(Schema::new(fields)), file);
        Ok(Arc::new(FileColumns { respelled, by_exact_name }))
    }
}

#[derive(Debug)]
struct FileColumns {
    respelled: HashMap<String, String>,
    by_exact_name: DefaultPhysicalExprAdapter,
}

impl PhysicalExprAdapter for FileColumns {
    fn rewrite(&self, expr: PhysicalExprRef) -> Result<PhysicalExprRef, DataFusionError> {
        let respell = |expr: PhysicalExprRef| {
            let column = expr.downcast_ref::<Column>();
            let respelled =
                column.and_then(|column| Some(Column::new(self.respelled.get(column.name())?, column.index())));
            Ok(respelled.map_or(Transformed::no(expr), |column| Transformed::yes(Arc::new(column) as _)))
        };
        self.by_exact_name.rewrite(expr.transform(respell).data()?)
    }
}
