//! Constants.

use datafusion::common::ScalarValue;
use firesteel_sql::conf::SqlConf;
use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::functions::{self, TypedExpr, literal};
use firesteel_sql::plan::{Expr, Literal};
use firesteel_sql::types::SparkType;

use super::{Converter, types};
use crate::error::required;
use crate::proto::expression::Literal as Message;
use crate::proto::expression::literal::{Decimal, LiteralType};

impl Converter<'_> {
    pub(super) fn literal(&mut self, message: &Message) -> Result<Expr> {
        let constant = |value: TypedExpr| Expr::Literal(Literal::Value(Box::new(value)));
        let value = |value: ScalarValue, data_type| constant(TypedExpr::literal(value, data_type));
        let cast = |expr, to| Expr::Cast { expr: Box::new(expr), to, is_try: false };
        Ok(match required(message.literal_type.as_ref(), "the value of a literal")? {
            LiteralType::Null(data_type) => {
                let (data_type, _) = types::from_proto(data_type)?;
                value(ScalarValue::try_new_null(&data_type.to_arrow())?, data_type)
            }
            LiteralType::Boolean(it) => Expr::Literal(Literal::Boolean(*it)),
            LiteralType::Byte(it) => value((*it as i8).into(), SparkType::Byte),
            LiteralType::Short(it) => value((*it as i16).into(), SparkType::Short),
            // Like a number in SQL, it can stand for a position in `groupBy` and `orderBy`.
            LiteralType::Integer(it) => Expr::Literal(Literal::Number(it.to_string())),
            LiteralType::Long(it) => constant(TypedExpr::long(*it)),
            LiteralType::Float(it) => value((*it).into(), SparkType::Float),
            LiteralType::Double(it) => value((*it).into(), SparkType::Double),
            LiteralType::Decimal(it) => constant(decimal(it)?),
            LiteralType::String(it) => Expr::string(it),
            LiteralType::Binary(it) => Expr::Literal(Literal::Binary(it.to_vec())),
            LiteralType::Date(days) => value(ScalarValue::Date32(Some(*days)), SparkType::Date),
            LiteralType::Timestamp(micros) => {
                value(ScalarValue::TimestampMicrosecond(Some(*micros), Some("UTC".into())), SparkType::Timestamp)
            }
            LiteralType::TimestampNtz(micros) => {
                value(ScalarValue::TimestampMicrosecond(Some(*micros), None), SparkType::TimestampNtz)
            }
            LiteralType::YearMonthInterval(it) => {
                value(ScalarValue::IntervalYearMonth(Some(*it)), SparkType::YEAR_TO_MONTH)
            }
            LiteralType::DayTimeInterval(it) => {
                value(ScalarValue::DurationMicrosecond(Some(*it)), SparkType::DAY_TO_SECOND)
            }
            LiteralType::CalendarInterval(it) => {
                // The engine keeps microseconds in the place of nanoseconds.
                value(ScalarValue::new_interval_mdn(it.months, it.days, it.microseconds), SparkType::CalendarInterval)
            }
            LiteralType::Array(array) => {
                let elements =
                    self.nested(|this| array.elements.iter().map(|it| this.literal(it)).collect::<Result<Vec<_>>>())?;
                #[expect(deprecated, reason = "clients before 4.1 send only this")]
                let data_type = match (&message.data_type, &array.element_type) {
                    (Some(data_type), _) => types::from_proto(data_type)?.0,
                    (None, element) => {
                        SparkType::Array(types::from_proto(required(element.as_ref(), "a type")?)?.0.into())
                    }
                };
                cast(Expr::call("array", elements), data_type)
            }
            LiteralType::Map(_) | LiteralType::Struct(_) | LiteralType::SpecializedArray(_) => {
                return Err(SqlError::unsupported("maps, structs and packed arrays as literals"));
            }
            LiteralType::Time(_) => return Err(SqlError::unsupported("the type TIME")),
            LiteralType::TimestampNtzNanos(_) | LiteralType::TimestampLtzNanos(_) => {
                return Err(SqlError::unsupported("timestamps in nanoseconds"));
            }
        })
    }
}

/// A decimal has the precision and the scale that the client gives, or more if its digits need them.
fn decimal(message: &Decimal) -> Result<TypedExpr> {
    let exact = literal::number(&format!("{}BD", message.value))?;
    let SparkType::Decimal(precision, scale) = exact.data_type else { return Ok(exact) };
    let at_least = |given: Option<i32>, own: u8| given.unwrap_or(0).max(own.into()) as u64;
    let scale = at_least(message.scale, scale);
    let data_type = SparkType::decimal(at_least(message.precision, precision).max(scale), scale)?;
    let value = functions::cast(exact, &data_type, &SqlConf::default())?.constant()?;
    Ok(TypedExpr::literal(required(value, "the value of a decimal")?, data_type))
}

/// SQL text for `value`, if it is a literal, or an array, a map or a struct of them.
pub(super) fn to_sql(value: &Expr) -> Option<String> {
    Some(match value {
        Expr::Literal(Literal::Boolean(value)) => value.to_string(),
        Expr::Literal(Literal::Number(digits)) => digits.clone(),
        // Raw strings mean the same under every setting. The text is cut at quotes, and at `${`, which starts a variable.
        Expr::Literal(Literal::String(text)) => {
            format!("r'{}'", text.replace('\'', r#"' r"'" r'"#).replace("${", "$' r'{"))
        }
        Expr::Literal(Literal::Binary(bytes)) => literal::name(&TypedExpr::binary(bytes.clone()), &SqlConf::default()),
        Expr::Literal(Literal::Value(value)) => {
            let text = literal::name(value, &SqlConf::default());
            let is_number = text.ends_with(|ch: char| ch.is_ascii_digit());
            match &value.data_type {
                SparkType::Null => text,
                data_type if text == "NULL" => format!("CAST(NULL AS {})", data_type.sql()),
                SparkType::Byte => text + "Y",
                SparkType::Short => text + "S",
                SparkType::Long => text + "L",
                SparkType::Float if is_number => text + "F",
                SparkType::Double if is_number => text + "D",
                SparkType::Decimal(..) => text + "BD",
                SparkType::Timestamp => format!("{}Z'", text.trim_end_matches('\'')),
                other @ (SparkType::Float | SparkType::Double | SparkType::CalendarInterval) => {
                    format!("CAST('{text}' AS {})", other.sql())
                }
                _ => text,
            }
        }
        Expr::Function(call) if matches!(&*call.name, "array" | "map" | "named_struct" | "struct") => {
            format!("{}({})", call.name, call.args.iter().map(to_sql).collect::<Option<Vec<_>>>()?.join(", "))
        }
        _ => return None,
    })
}
