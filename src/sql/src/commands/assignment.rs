//! Spark's store assignment: the conversions that a value may go through on its way into a column.

use super::Command;
use super::keys::{AssignmentPolicy, STORE_ASSIGNMENT_POLICY};
use crate::catalog::Identifier;
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::functions::{self, TypedExpr};
use crate::plan::{Column, Length};
use crate::types::SparkType::{self, Array, Map, Null, Struct};
use crate::types::StructField;

pub(super) struct Assignment<'a> {
    table: &'a Identifier,
    /// Whether the fields of structs are matched by name.
    by_name: bool,
    /// The policy, and not the session's mode, says whether casts are ANSI's.
    conf: SqlConf,
}

impl<'a> Assignment<'a> {
    pub fn new(table: &'a Identifier, by_name: bool, command: &Command) -> Result<Self> {
        let ansi = command.conf.get(&STORE_ASSIGNMENT_POLICY)? == AssignmentPolicy::Ansi;
        Ok(Self { table, by_name, conf: SqlConf { ansi, ..command.sql_conf.clone() } })
    }

    /// `value`, as `column` keeps it.
    pub fn to_column(&self, value: TypedExpr, column: &Column) -> Result<TypedExpr> {
        let StructField { name, data_type } = &column.field;
        self.check(&value.data_type, data_type, name)?;
        let value = self.convert(value, data_type, name)?;
        let (function, limit) = match column.length {
            None => return Ok(value),
            Some(Length::Char(limit)) => ("rpad", limit),
            Some(Length::Varchar(limit)) => ("left", limit),
        };
        // Spaces at the end are cut, and anything else that does not fit is an error.
        let length = self.call("length", [self.call("rtrim", [value.clone()])?])?;
        let message = format!("A value for `{name}` of {} is longer than its limit of {limit}.", self.table);
        functions::fail_if(
            self.call(">", [length, TypedExpr::int(limit)])?,
            self.call(function, [value, TypedExpr::int(limit)])?,
            SqlError::new("EXCEED_LIMIT_LENGTH", message),
            &self.conf,
        )
    }

    /// Fails unless the policy lets a value of `source` be stored as `target`.
    fn check(&self, source: &SparkType, target: &SparkType, name: &str) -> Result<()> {
        let is_allowed = match (source, target) {
            _ if source == target => true,
            (Null, _) => true,
            (Array(source), Array(target)) => return self.check(source, target, name),
            (Map(source_key, source), Map(target_key, target)) => {
                return self.check(source_key, target_key, name).and(self.check(source, target, name));
            }
            (Struct(source), Struct(target)) => {
                let order = self.fields(source, target, name)?;
                return order.into_iter().zip(target.iter()).try_for_each(|(at, field)| {
                    self.check(&source[at].data_type, &field.data_type, &format!("{name}.{}", field.name))
                });
            }
            _ if !self.conf.ansi => true,
            (_, SparkType::String) => source.is_atomic() || *source == SparkType::CalendarInterval,
            (SparkType::YearMonthInterval(..), SparkType::YearMonthInterval(..)) => true,
            (SparkType::DayTimeInterval(..), SparkType::DayTimeInterval(..)) => true,
            _ => (source.is_numeric() && target.is_numeric()) || (source.is_datetime() && target.is_datetime()),
        };
        let why = || format!("cannot safely cast `{name}` from {} to {}", source.sql(), target.sql());
        if is_allowed { Ok(()) } else { Err(self.incompatible("CANNOT_SAFELY_CAST", why())) }
    }

    /// For each of the fields `target`, where it is among `source`.
    fn fields(&self, source: &[StructField], target: &[StructField], name: &str) -> Result<Vec<usize>> {
        let position = |(at, field): (usize, &StructField)| {
            let (class, found) = match self.by_name {
                true => ("CANNOT_FIND_DATA", source.iter().position(|it| self.conf.same_name(&it.name, &field.name))),
                false => ("STRUCT_MISSING_FIELDS", (at < source.len()).then_some(at)),
            };
            found.ok_or_else(|| self.incompatible(class, format!("there is no value for `{name}.{}`", field.name)))
        };
        let order = target.iter().enumerate().map(position).collect::<Result<_>>()?;
        if source.len() > target.len() {
            return Err(self.incompatible("EXTRA_STRUCT_FIELDS", format!("the value for `{name}` has extra fields")));
        }
        Ok(order)
    }

    fn convert(&self, value: TypedExpr, target: &SparkType, name: &str) -> Result<TypedExpr> {
        match (&value.data_type, target) {
            (source, _) if source == target => Ok(value),
            (Struct(source), Struct(fields)) => {
                let mut args = Vec::new();
                for (at, field) in self.fields(source, fields, name)?.into_iter().zip(fields.iter()) {
                    let converted = self.convert(functions::field(value.clone(), at)?, &field.data_type, name)?;
                    args.extend([TypedExpr::string(&field.name), converted]);
                }
                let branch = (self.call("isnotnull", [value.clone()])?, self.call("named_struct", args)?);
                functions::case(vec![branch], None, &self.conf)
            }
            (Array(_) | Map(..), _) => {
                functions::convert_parts(value, target, &self.conf, |_, part, target| self.convert(part, target, name))
            }
            (source, _) if self.conf.ansi && source.is_numeric() && !target.is_floating() && target.is_numeric() => {
                let message =
                    format!("A value of {} overflows `{name}`, a {} of {}.", source.sql(), target.sql(), self.table);
                let cast = functions::try_cast(value.clone(), target, &self.conf)?;
                let is_lost = [self.call("isnotnull", [value])?, self.call("isnull", [cast.clone()])?];
                let error = SqlError::new("CAST_OVERFLOW_IN_TABLE_INSERT", message);
                functions::fail_if(self.call("and", is_lost)?, cast, error, &self.conf)
            }
            _ => functions::cast(value, target, &self.conf),
        }
    }

    fn call(&self, function: &str, args: impl Into<Vec<TypedExpr>>) -> Result<TypedExpr> {
        functions::call(function, args.into(), &self.conf)
    }

    fn incompatible(&self, class: &str, why: String) -> SqlError {
        SqlError::new(format!("INCOMPATIBLE_DATA_FOR_TABLE.{class}"), format!("Cannot write to {}: {why}.", self.table))
    }
}
