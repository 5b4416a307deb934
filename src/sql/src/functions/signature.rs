//! The arguments that a function takes, and Spark's implicit casts to them.

use std::fmt;

use super::{TypedExpr, coerce};
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::types::SparkType;

/// A type, or a family of types, that a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Any,
    Boolean,
    Int,
    Bigint,
    Double,
    /// Any integral type. Nothing is cast to it.
    Integral,
    Numeric,
    /// A precision and a scale.
    Decimal(u8, u8),
    String,
    Binary,
    Date,
    Timestamp,
    TimestampNtz,
    /// A year-month or a day-time interval.
    Interval,
    /// Nothing is cast to it.
    Variant,
    Array,
    Map,
    /// `x -> ...`, in a function that takes one.
    Lambda,
}

/// What one parameter takes. An argument of another type is cast to the first of these that it can be.
pub type Param = &'static [Takes];

pub const ANY: Param = &[Takes::Any];
pub const BOOLEAN: Param = &[Takes::Boolean];
pub const INT: Param = &[Takes::Int];
pub const BIGINT: Param = &[Takes::Bigint];
pub const DOUBLE: Param = &[Takes::Double];
pub const INTEGRAL: Param = &[Takes::Integral];
pub const NUMERIC: Param = &[Takes::Numeric];
pub const NUMERIC_OR_INTERVAL: Param = &[Takes::Numeric, Takes::Interval];
pub const STRING: Param = &[Takes::String];
pub const BINARY: Param = &[Takes::Binary];
pub const STRING_OR_BINARY: Param = &[Takes::String, Takes::Binary];
pub const ARRAY: Param = &[Takes::Array];
pub const MAP: Param = &[Takes::Map];
pub const DATE: Param = &[Takes::Date];
pub const TIMESTAMP: Param = &[Takes::Timestamp];
pub const ANY_TIMESTAMP: Param = &[Takes::Timestamp, Takes::TimestampNtz];

impl Takes {
    /// The type to which an argument is cast, if it is not taken as it is.
    fn default_type(self) -> SparkType {
        match self {
            Self::Any | Self::Lambda => SparkType::Null,
            Self::Array => SparkType::Array(SparkType::Null.into()),
            Self::Map => SparkType::Map(SparkType::Null.into(), SparkType::Null.into()),
            Self::Boolean => SparkType::Boolean,
            Self::Int | Self::Integral => SparkType::Integer,
            Self::Bigint => SparkType::Long,
            Self::Double | Self::Numeric => SparkType::Double,
            Self::Decimal(precision, scale) => SparkType::Decimal(precision, scale),
            Self::String => SparkType::String,
            Self::Binary => SparkType::Binary,
            Self::Date => SparkType::Date,
            Self::Timestamp => SparkType::Timestamp,
            Self::TimestampNtz => SparkType::TimestampNtz,
            Self::Interval => SparkType::DAY_TO_SECOND,
            Self::Variant => SparkType::Variant,
        }
    }

    fn as_it_is(self, given: &SparkType) -> bool {
        match self {
            Self::Any | Self::Lambda => true,
            Self::Array => matches!(given, SparkType::Array(_)),
            Self::Map => matches!(given, SparkType::Map(..)),
            Self::Integral => given.is_integral(),
            Self::Numeric => given.is_numeric(),
            Self::Interval => given.is_ansi_interval(),
            _ => *given == self.default_type(),
        }
    }

    fn with_cast(self, given: &SparkType, conf: &SqlConf) -> bool {
        let is_string = *given == SparkType::String;
        *given == SparkType::Null
            || match self {
                Self::Int | Self::Bigint | Self::Double | Self::Numeric | Self::Decimal(..) => {
                    is_string || given.is_numeric()
                }
                Self::Date | Self::Timestamp | Self::TimestampNtz => is_string || given.is_datetime(),
                Self::String => given.is_atomic() || (conf.ansi && *given == SparkType::CalendarInterval),
                Self::Binary => is_string,
                Self::Boolean => is_string && conf.ansi,
                Self::Array | Self::Map | Self::Lambda => false,
                Self::Any | Self::Integral | Self::Interval | Self::Variant => false,
            }
    }
}

fn takes_as_it_is(param: Param, given: &SparkType) -> bool {
    param.iter().any(|takes| takes.as_it_is(given))
}

fn describe(param: Param) -> String {
    let name = |takes: &Takes| match takes {
        Takes::TimestampNtz => "timestamp_ntz".to_owned(),
        Takes::Decimal(..) => "decimal".to_owned(),
        other => format!("{other:?}").to_lowercase(),
    };
    param.iter().map(name).collect::<Vec<_>>().join(" or ")
}

/// Casts `arg`, which is at `index` in a call of `function`, to what `param` takes.
pub fn conform(function: &str, index: usize, arg: TypedExpr, param: Param, conf: &SqlConf) -> Result<TypedExpr> {
    if takes_as_it_is(param, &arg.data_type) {
        return Ok(arg);
    }
    match param.iter().find(|takes| takes.with_cast(&arg.data_type, conf)) {
        Some(takes) => coerce(arg, &takes.default_type(), conf),
        None => Err(unexpected_type(function, index, &describe(param), &arg.data_type)),
    }
}

/// An error of the class `DATATYPE_MISMATCH`.
pub fn mismatch(function: &str, subclass: &str, problem: impl fmt::Display) -> SqlError {
    let message = format!("Cannot resolve `{function}` due to data type mismatch: {problem}.");
    SqlError::new(format!("DATATYPE_MISMATCH.{subclass}"), message)
}

/// The error for an argument of the wrong type.
pub fn unexpected_type(function: &str, index: usize, wanted: &str, given: &SparkType) -> SqlError {
    let problem = format!("argument {} must be {}, but is {}", index + 1, wanted.to_uppercase(), given.sql());
    mismatch(function, "UNEXPECTED_INPUT_TYPE", problem.replace(" OR ", " or "))
}

/// The parameters of a function.
pub struct Signature {
    pub params: &'static [Param],
    /// How many of the last parameters may be left out.
    pub optional: usize,
    /// Whether the last parameter may be repeated.
    pub is_variadic: bool,
    /// Whether an argument of another type is an error. Otherwise it is cast if it can be.
    pub is_exact: bool,
    /// The values of the optional parameters, if they have any. They show in a generated column name.
    pub defaults: Vec<TypedExpr>,
}

impl Signature {
    /// The defaults of the parameters that a call with `count` arguments leaves out.
    pub fn missing_defaults(&self, count: usize) -> &[TypedExpr] {
        &self.defaults[self.defaults.len().saturating_sub(self.params.len().saturating_sub(count))..]
    }

    /// Checks the number of `args`, adds defaults, and casts each to what its parameter takes.
    pub fn apply(&self, function: &str, mut args: Vec<TypedExpr>, conf: &SqlConf) -> Result<Vec<TypedExpr>> {
        let (count, most) = (args.len(), self.params.len());
        if !self.takes(count) {
            return Err(self.wrong_count(function, count));
        }
        args.extend_from_slice(self.missing_defaults(count));
        let conform = |(index, arg): (usize, TypedExpr)| {
            let param = self.params[index.min(most - 1)];
            if self.is_exact && arg.data_type != SparkType::Null && !takes_as_it_is(param, &arg.data_type) {
                return Err(unexpected_type(function, index, &describe(param), &arg.data_type));
            }
            conform(function, index, arg, param, conf)
        };
        args.into_iter().enumerate().map(conform).collect()
    }

    /// Whether a call may have `count` arguments.
    pub fn takes(&self, count: usize) -> bool {
        let most = self.params.len();
        count >= most - self.optional && (count <= most || self.is_variadic)
    }

    /// The error for a call with `count` arguments.
    pub fn wrong_count(&self, function: &str, count: usize) -> SqlError {
        let message = format!("The function `{function}` takes ({self}), but was given {count} arguments.");
        SqlError::new("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let required = self.params.len() - self.optional;
        let param = |(index, param): (usize, &Param)| match describe(param) {
            text if index < required => text,
            text => format!("[{text}]"),
        };
        let params: Vec<_> = self.params.iter().enumerate().map(param).collect();
        write!(f, "{}{}", params.join(", "), if self.is_variadic { ", ..." } else { "" })
    }
}
