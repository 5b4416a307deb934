//! `transpose`. Its rows become columns, so the input runs while the plan is made.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, RecordBatch, StringArray};
use datafusion::arrow::compute::{concat_batches, interleave};
use firesteel_sql::conf::SqlConf;
use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::plan::{Expr, Plan, SortOrder, Transform};
use firesteel_sql::types::{Details, SparkType, StructField, common_type};

use super::Converter;
use super::reshape::{cast, column};
use crate::proto;

const MAX_VALUES: &str = "spark.sql.transposeMaxValues";

/// The type that holds the values of both with no cast to or from text, and no loss of a decimal's digits.
fn tightest(left: SparkType, right: SparkType) -> Result<SparkType> {
    let types = [left, right];
    let is_tight = |common: &SparkType| {
        let is_kept = |it: &SparkType| it == common || !matches!(it, SparkType::String | SparkType::Decimal(..));
        types.iter().all(is_kept)
    };
    common_type(&types, &SqlConf { ansi: true, ..SqlConf::default() }).filter(is_tight).ok_or_else(|| {
        let message = format!("Cannot transpose columns of the types {} and {}.", types[0].sql(), types[1].sql());
        SqlError::new("TRANSPOSE_NO_LEAST_COMMON_TYPE", message)
    })
}

impl<'a> Converter<'a> {
    pub(super) fn transpose(&mut self, request: &'a proto::Transpose) -> Result<Plan> {
        let (index, input) = (self.exprs(&request.index_columns)?, self.input(&request.input)?);
        let frame = self.analyze(input.clone())?;
        let mut fields: Vec<_> = frame.schema().iter().enumerate().collect();
        let position = match &index[..] {
            [] => Some(0).filter(|_| !fields.is_empty()),
            [name @ (Expr::Column(_) | Expr::FrameColumn { .. })] => {
                let found = self.analyze(input.clone().then([Transform::Select(vec![name.clone().into()])]))?;
                fields.iter().position(|(_, field)| frame.conf().same_name(&field.name, &found.schema()[0].name))
            }
            _ => None,
        };
        let (index, _) =
            position.map(|at| fields.remove(at)).filter(|(_, it)| it.data_type.is_atomic()).ok_or_else(|| {
                SqlError::new(
                    "TRANSPOSE_INVALID_INDEX_COLUMN",
                    "The index must be one column, of a type that is not nested.",
                )
            })?;
        let mut types = fields.iter().map(|(_, field)| field.data_type.clone());
        let first = types.next().unwrap_or(SparkType::String);
        let common = types.try_fold(first, tightest)?;

        let limit = self.session.sql.conf().get_raw(MAX_VALUES).and_then(|text| text.parse().ok()).unwrap_or(500_i32);
        let at = |position: usize| column(&position.to_string());
        let values = fields.iter().map(|(position, _)| cast(at(*position), common.clone()));
        let batches = self
            .analyze(input.then([
                Transform::RenameAll((0..=fields.len()).map(|position| position.to_string()).collect()),
                Transform::Filter(Expr::call("isnotnull", [at(index)])),
                Transform::Sort {
                    order: vec![SortOrder { expr: at(index), ascending: true, nulls_first: true }],
                    global: true,
                },
                Transform::Limit(limit.saturating_add(1)),
                Transform::Select(
                    [cast(at(index), SparkType::String)].into_iter().chain(values).map(Into::into).collect(),
                ),
            ]))?
            .collect()?;

        let keys: ArrayRef = Arc::new(StringArray::from_iter_values(fields.iter().map(|(_, field)| &field.name)));
        let (mut schema, mut columns) =
            (vec![StructField { name: "key".to_owned(), data_type: SparkType::String }], vec![keys]);
        if let Some(first) = batches.first() {
            let rows = concat_batches(first.schema_ref(), &batches)?;
            if rows.num_rows() as i64 > limit.into() {
                let message = format!("Cannot transpose more than {limit} rows. Raise {MAX_VALUES} to allow it.");
                return Err(SqlError::new("TRANSPOSE_EXCEED_ROW_LIMIT", message));
            }
            // The first column stands in where there are no others, and gives no value.
            let cells: Vec<&dyn Array> =
                rows.columns()[usize::from(!fields.is_empty())..].iter().map(AsRef::as_ref).collect();
            for (row, name) in rows.column(0).as_string_view().iter().flatten().enumerate() {
                schema.push(StructField { name: name.to_owned(), data_type: common.clone() });
                columns.push(interleave(&cells, &(0..fields.len()).map(|column| (column, row)).collect::<Vec<_>>())?);
            }
        }
        let details = (0..schema.len()).map(|position| Details::new(position == 0)).collect();
        self.rows(schema, details, &[RecordBatch::try_from_iter(columns.into_iter().map(|column| ("", column)))?])
    }
}
