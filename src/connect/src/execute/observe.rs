//! `DataFrame.observe`: aggregates of the rows that passed some point of a plan.

use datafusion::common::ScalarValue;
use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::types::{Details, SparkType, to_text};

use crate::convert::{Observation, types};
use crate::operation::Operation;
use crate::proto::ExecutePlanResponse;
use crate::proto::execute_plan_response::ObservedMetrics;
use crate::proto::expression::Literal;
use crate::proto::expression::literal::{Decimal, LiteralType};
use crate::session::Session;

/// Computes and sends `observations`, once the plan that holds them has run.
pub(super) fn report(session: &Session, operation: &Operation, observations: Vec<Observation>) -> Result<()> {
    for Observation { name, frame, metrics } in observations {
        let result = session.sql.analyze(&metrics)?;
        let mut observed = ObservedMetrics { name, plan_id: frame, ..Default::default() };
        for batch in result.collect()? {
            for (column, field) in batch.columns().iter().zip(result.schema()) {
                let text = to_text(column, &field.data_type, result.conf())?;
                let value = literal(ScalarValue::try_from_array(column, 0)?, text.value(0), &field.data_type)?;
                observed.keys.push(field.name.clone());
                observed.values.push(Literal { literal_type: Some(value), data_type: None });
            }
        }
        operation.send(ExecutePlanResponse { observed_metrics: vec![observed], ..operation.response() })?;
    }
    Ok(())
}

fn literal(value: ScalarValue, text: &str, data_type: &SparkType) -> Result<LiteralType> {
    Ok(match value {
        _ if value.is_null() => LiteralType::Null(types::to_proto(data_type, &Details::default())),
        ScalarValue::Boolean(Some(it)) => LiteralType::Boolean(it),
        ScalarValue::Int8(Some(it)) => LiteralType::Byte(it.into()),
        ScalarValue::Int16(Some(it)) => LiteralType::Short(it.into()),
        ScalarValue::Int32(Some(it)) => LiteralType::Integer(it),
        ScalarValue::Int64(Some(it)) => LiteralType::Long(it),
        ScalarValue::Float32(Some(it)) => LiteralType::Float(it),
        ScalarValue::Float64(Some(it)) => LiteralType::Double(it),
        ScalarValue::Decimal128(..) => LiteralType::Decimal(Decimal { value: text.to_owned(), ..Default::default() }),
        ScalarValue::Utf8View(Some(it)) => LiteralType::String(it),
        ScalarValue::Date32(Some(it)) => LiteralType::Date(it),
        ScalarValue::TimestampMicrosecond(Some(it), Some(_)) => LiteralType::Timestamp(it),
        ScalarValue::TimestampMicrosecond(Some(it), None) => LiteralType::TimestampNtz(it),
        _ => return Err(SqlError::unsupported(format!("observing a value of the type {}", data_type.sql()))),
    })
}
