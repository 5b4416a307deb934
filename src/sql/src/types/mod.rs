//! Spark's data types: their Arrow forms, their common types, and their values as text.

pub(crate) mod calendar;
pub(crate) mod coercion;
pub(crate) mod decimal;
mod details;
pub(crate) mod floating;
pub(crate) mod interval;
pub mod json;
pub(crate) mod parse;
pub mod pattern;
mod plain;
pub(crate) mod text;
pub(crate) mod variant;
mod zone;

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Fields, IntervalUnit, TimeUnit};
use serde::{Deserialize, Serialize};

pub use self::coercion::common_type;
pub(crate) use self::coercion::{tightest_type, wider_type};
pub use self::details::Details;
pub use self::interval::IntervalField;
pub use self::plain::{convert, export, import, plain_arrow};
pub use self::text::to_text;
pub use self::zone::TimeZone;
use crate::error::{Result, SqlError};

/// A type of Spark SQL. It says more than its Arrow form does: an interval knows its fields.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SparkType {
    /// The type of a bare `NULL`, which Spark calls `VOID`.
    Null,
    Boolean,
    Byte,
    Short,
    Integer,
    Long,
    Float,
    Double,
    /// Precision and scale.
    Decimal(u8, u8),
    String,
    Binary,
    Date,
    /// An instant, shown in the session time zone.
    Timestamp,
    /// A wall-clock time.
    TimestampNtz,
    /// A number of months, with its first and last field.
    YearMonthInterval(IntervalField, IntervalField),
    /// A number of microseconds, with its first and last field.
    DayTimeInterval(IntervalField, IntervalField),
    /// Months, days and microseconds. It has no order.
    CalendarInterval,
    Array(Arc<SparkType>),
    /// The types of the keys and of the values.
    Map(Arc<SparkType>, Arc<SparkType>),
    Struct(Arc<[StructField]>),
    /// A value that carries its own type, in Parquet's variant encoding. It has no order.
    Variant,
}

/// A field of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StructField {
    pub name: String,
    pub data_type: SparkType,
}

impl StructField {
    /// `fields` as they stand in the name of a struct in SQL, with `spell` for their types.
    fn list(fields: &[Self], spell: fn(&SparkType) -> String) -> String {
        let field = |Self { name, data_type }: &Self| {
            let is_word = name.starts_with(|c: char| !c.is_ascii_digit())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            format!("{}: {}", if is_word { name.clone() } else { crate::analyzer::quoted([name]) }, spell(data_type))
        };
        fields.iter().map(field).collect::<Vec<_>>().join(", ")
    }
}

impl SparkType {
    /// `INTERVAL YEAR TO MONTH`.
    pub const YEAR_TO_MONTH: Self = Self::YearMonthInterval(IntervalField::Year, IntervalField::Month);
    /// `INTERVAL DAY TO SECOND`.
    pub const DAY_TO_SECOND: Self = Self::DayTimeInterval(IntervalField::Day, IntervalField::Second);

    /// `DECIMAL(precision, scale)`, if there is such a type.
    pub fn decimal(precision: u64, scale: u64) -> Result<Self> {
        if scale > precision {
            let message = format!("Decimal scale ({scale}) cannot be greater than precision ({precision}).");
            Err(SqlError::new("_LEGACY_ERROR_TEMP_1228", message))
        } else if precision > u64::from(decimal::MAX_PRECISION) {
            let message = format!("Decimal precision {precision} exceeds max precision 38.");
            Err(SqlError::new("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", message))
        } else if precision == 0 {
            Err(SqlError::unsupported("a DECIMAL of precision 0"))
        } else {
            Ok(Self::Decimal(precision as u8, scale as u8))
        }
    }

    /// The one Arrow type in which the engine holds values of this type.
    pub fn to_arrow(&self) -> DataType {
        match self {
            Self::Null => DataType::Null,
            Self::Boolean => DataType::Boolean,
            Self::Byte => DataType::Int8,
            Self::Short => DataType::Int16,
            Self::Integer => DataType::Int32,
            Self::Long => DataType::Int64,
            Self::Float => DataType::Float32,
            Self::Double => DataType::Float64,
            Self::Decimal(precision, scale) => DataType::Decimal128(*precision, *scale as i8),
            Self::String => DataType::Utf8View,
            Self::Binary => DataType::BinaryView,
            Self::Date => DataType::Date32,
            Self::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            Self::TimestampNtz => DataType::Timestamp(TimeUnit::Microsecond, None),
            Self::YearMonthInterval(..) => DataType::Interval(IntervalUnit::YearMonth),
            Self::DayTimeInterval(..) => DataType::Duration(TimeUnit::Microsecond),
            Self::CalendarInterval => DataType::Interval(IntervalUnit::MonthDayNano),
            Self::Array(element) => DataType::List(element.element_field()),
            Self::Map(key, value) => {
                let entry = vec![Field::new("key", key.to_arrow(), false), Field::new("value", value.to_arrow(), true)];
                DataType::Map(Arc::new(Field::new_struct("entries", entry, false)), false)
            }
            Self::Struct(fields) => DataType::Struct(arrow_fields(fields)),
            Self::Variant => DataType::Struct(variant::fields()),
        }
    }

    /// The Arrow field of the elements in an array of this type.
    pub(crate) fn element_field(&self) -> FieldRef {
        Arc::new(Field::new("element", self.to_arrow(), true))
    }

    /// The type as which Spark reads `data_type`. Many Arrow types give the same one.
    pub fn from_arrow(data_type: &DataType) -> Result<Self> {
        let nested = |field: &Field| Self::from_arrow(field.data_type()).map(Arc::new);
        Ok(match data_type {
            DataType::Null => Self::Null,
            DataType::Boolean => Self::Boolean,
            DataType::Int8 => Self::Byte,
            DataType::Int16 | DataType::UInt8 => Self::Short,
            DataType::Int32 | DataType::UInt16 => Self::Integer,
            DataType::Int64 | DataType::UInt32 => Self::Long,
            DataType::UInt64 => Self::Decimal(20, 0),
            DataType::Float32 => Self::Float,
            DataType::Float64 => Self::Double,
            DataType::Decimal32(precision, scale @ 0..)
            | DataType::Decimal64(precision, scale @ 0..)
            | DataType::Decimal128(precision, scale @ 0..)
            | DataType::Decimal256(precision, scale @ 0..) => Self::decimal((*precision).into(), *scale as u64)?,
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => Self::String,
            DataType::Binary | DataType::LargeBinary | DataType::BinaryView | DataType::FixedSizeBinary(_) => {
                Self::Binary
            }
            DataType::Date32 | DataType::Date64 => Self::Date,
            DataType::Timestamp(_, Some(_)) => Self::Timestamp,
            DataType::Timestamp(_, None) => Self::TimestampNtz,
            DataType::Interval(IntervalUnit::YearMonth) => Self::YEAR_TO_MONTH,
            DataType::Duration(_) => Self::DAY_TO_SECOND,
            DataType::Interval(IntervalUnit::MonthDayNano) => Self::CalendarInterval,
            DataType::Dictionary(_, values) => Self::from_arrow(values)?,
            DataType::List(element) | DataType::LargeList(element) | DataType::FixedSizeList(element, _) => {
                Self::Array(nested(element)?)
            }
            DataType::Map(entries, _) => match entries.data_type() {
                DataType::Struct(entry) if entry.len() == 2 => Self::Map(nested(&entry[0])?, nested(&entry[1])?),
                _ => return Err(SqlError::unsupported(format!("the Arrow type {data_type}"))),
            },
            DataType::Struct(fields) if variant::is_marked(fields) => Self::Variant,
            DataType::Struct(fields) => {
                let field = |field: &FieldRef| {
                    Ok(StructField { name: field.name().clone(), data_type: Self::from_arrow(field.data_type())? })
                };
                Self::Struct(fields.iter().map(field).collect::<Result<_>>()?)
            }
            _ => return Err(SqlError::unsupported(format!("the Arrow type {data_type}"))),
        })
    }

    /// The name in SQL text and in error messages, such as `DECIMAL(10,2)` or `STRUCT<a: INT>`.
    pub fn sql(&self) -> String {
        match self {
            Self::Array(element) => format!("ARRAY<{}>", element.sql()),
            Self::Map(key, value) => format!("MAP<{}, {}>", key.sql(), value.sql()),
            Self::Struct(fields) => format!("STRUCT<{}>", StructField::list(fields, Self::sql)),
            _ => self.to_string().to_uppercase(),
        }
    }

    /// Whether this is `TINYINT`, `SMALLINT`, `INT` or `BIGINT`.
    pub fn is_integral(&self) -> bool {
        matches!(self, Self::Byte | Self::Short | Self::Integer | Self::Long)
    }

    /// Whether this is `FLOAT` or `DOUBLE`.
    pub fn is_floating(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    /// Whether this is a `DECIMAL`.
    pub fn is_decimal(&self) -> bool {
        matches!(self, Self::Decimal(..))
    }

    /// Whether this is an integral, floating or decimal type.
    pub fn is_numeric(&self) -> bool {
        self.is_integral() || self.is_floating() || self.is_decimal()
    }

    /// Whether this is `TIMESTAMP` or `TIMESTAMP_NTZ`.
    pub fn is_timestamp(&self) -> bool {
        matches!(self, Self::Timestamp | Self::TimestampNtz)
    }

    /// Whether this is a date or a timestamp.
    pub fn is_datetime(&self) -> bool {
        *self == Self::Date || self.is_timestamp()
    }

    /// Whether this is a year-month or a day-time interval.
    pub fn is_ansi_interval(&self) -> bool {
        matches!(self, Self::YearMonthInterval(..) | Self::DayTimeInterval(..))
    }

    /// Whether this is an array, a map or a struct.
    pub fn is_nested(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Map(..) | Self::Struct(_))
    }

    /// Spark's `AtomicType`.
    pub fn is_atomic(&self) -> bool {
        !self.is_nested() && !matches!(self, Self::Null | Self::CalendarInterval)
    }

    /// Whether values of this type can be sorted and compared.
    pub fn is_orderable(&self) -> bool {
        !self.contains(|part| matches!(part, Self::Map(..) | Self::CalendarInterval | Self::Variant))
    }

    /// Whether `matches` holds for this type or for one nested in it.
    pub fn contains(&self, matches: fn(&Self) -> bool) -> bool {
        matches(self)
            || match self {
                Self::Array(element) => element.contains(matches),
                Self::Map(key, value) => key.contains(matches) || value.contains(matches),
                Self::Struct(fields) => fields.iter().any(|field| field.data_type.contains(matches)),
                _ => false,
            }
    }

    /// The precision and scale of the decimal type that stands for an integral or decimal type.
    pub(crate) fn as_decimal(&self) -> Option<(u8, u8)> {
        match self {
            Self::Byte => Some((3, 0)),
            Self::Short => Some((5, 0)),
            Self::Integer => Some((10, 0)),
            Self::Long => Some((20, 0)),
            Self::Decimal(precision, scale) => Some((*precision, *scale)),
            _ => None,
        }
    }
}

/// Spark 4.1 has the type `TIME`, but keeps it switched off.
pub fn no_time_type() -> SqlError {
    SqlError::new("UNSUPPORTED_TIME_TYPE", "The type TIME is switched off.")
}

/// The Arrow fields of a struct.
pub(crate) fn arrow_fields(fields: &[StructField]) -> Fields {
    fields.iter().map(|field| Field::new(&field.name, field.data_type.to_arrow(), true)).collect()
}

/// The name that `typeof` and a printed schema give, such as `decimal(10,2)` or `struct<a:int>`.
impl fmt::Display for SparkType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("void"),
            Self::Boolean => f.write_str("boolean"),
            Self::Byte => f.write_str("tinyint"),
            Self::Short => f.write_str("smallint"),
            Self::Integer => f.write_str("int"),
            Self::Long => f.write_str("bigint"),
            Self::Float => f.write_str("float"),
            Self::Double => f.write_str("double"),
            Self::Decimal(precision, scale) => write!(f, "decimal({precision},{scale})"),
            Self::String => f.write_str("string"),
            Self::Binary => f.write_str("binary"),
            Self::Date => f.write_str("date"),
            Self::Timestamp => f.write_str("timestamp"),
            Self::TimestampNtz => f.write_str("timestamp_ntz"),
            Self::YearMonthInterval(first, last) | Self::DayTimeInterval(first, last) => {
                write!(f, "interval {}", interval::qualifier(*first, *last).to_lowercase())
            }
            Self::CalendarInterval => f.write_str("interval"),
            Self::Variant => f.write_str("variant"),
            Self::Array(element) => write!(f, "array<{element}>"),
            Self::Map(key, value) => write!(f, "map<{key},{value}>"),
            Self::Struct(fields) => {
                let fields = fields.iter().map(|field| format!("{}:{}", field.name, field.data_type));
                write!(f, "struct<{}>", fields.collect::<Vec<_>>().join(","))
            }
        }
    }
}
