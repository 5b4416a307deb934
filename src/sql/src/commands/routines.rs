//! `DECLARE`, `SET VAR`, and the statements that create and drop a session's variables and SQL functions.

use std::sync::Arc;

use datafusion::common::ScalarValue;

use super::Command;
use crate::analyzer::{self, quoted};
use crate::catalog::Variable;
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::execution;
use crate::functions::{self, TypedExpr};
use crate::plan::{Definition, Expr, Name, Plan, Transform};
use crate::types::SparkType;

impl Command<'_> {
    pub fn define(&self, definition: Definition) -> Result<()> {
        match definition {
            Definition::Declare { names, data_type, default, replace } => {
                let value = self.evaluate(&default)?;
                let value = self.stored(value.clone(), data_type.as_ref().unwrap_or(&value.data_type))?;
                for name in names {
                    let key = self.variable_key(&name)?;
                    if !replace && self.catalog.variable(&key).is_some() {
                        return Err(SqlError::new(
                            "VARIABLE_ALREADY_EXISTS",
                            format!("The variable {} exists.", quoted(&name)),
                        ));
                    }
                    self.catalog.set_variable(key, Some(Variable { value: value.clone(), default: default.clone() }));
                }
            }
            Definition::Assign { targets, query } => self.assign_variables(&targets, &query)?,
            Definition::DropVariable { name, if_exists } => {
                if !self.catalog.set_variable(self.variable_key(&name)?, None) && !if_exists {
                    return Err(SqlError::new(
                        "VARIABLE_NOT_FOUND",
                        format!("There is no variable {}.", quoted(&name)),
                    ));
                }
            }
            Definition::CreateFunction { function, replace } => {
                let name = function.name.clone();
                if !replace && (self.catalog.sql_function(&name).is_some() || functions::lookup(&name).is_ok()) {
                    return Err(SqlError::new("ROUTINE_ALREADY_EXISTS", format!("The function `{name}` exists.")));
                }
                analyzer::check_function(&function, self.catalog, self.conf)?;
                self.catalog.set_sql_function(name, Some(Arc::from(function)));
            }
            Definition::DropFunction { name, if_exists } => {
                if !self.catalog.set_sql_function(name.clone(), None) && !if_exists {
                    return Err(SqlError::new(
                        "ROUTINE_NOT_FOUND",
                        format!("There is no temporary function `{name}`."),
                    ));
                }
            }
        }
        Ok(())
    }

    /// All are computed before any is changed.
    fn assign_variables(&self, targets: &[(Name, bool)], query: &Plan) -> Result<()> {
        let values = self.one_row(query)?;
        if values.len() != targets.len() {
            let message = format!("SET VAR has {} variables, and {} values.", targets.len(), values.len());
            return Err(SqlError::new("ASSIGNMENT_ARITY_MISMATCH", message));
        }
        let mut changed = std::collections::HashMap::new();
        for ((name, is_default), value) in targets.iter().zip(values) {
            let key = self.variable_key(name)?;
            let missing = || SqlError::new("UNRESOLVED_VARIABLE", format!("There is no variable {}.", quoted(name)));
            let mut variable = self.catalog.variable(&key).ok_or_else(missing)?;
            let value = if *is_default { self.evaluate(&variable.default)? } else { value };
            variable.value = self.stored(value, &variable.value.data_type)?;
            if changed.insert(key, variable).is_some() {
                return Err(SqlError::new("DUPLICATE_ASSIGNMENTS", format!("SET VAR assigns {} twice.", quoted(name))));
            }
        }
        changed.into_iter().for_each(|(key, variable)| _ = self.catalog.set_variable(key, Some(variable)));
        Ok(())
    }

    fn variable_key(&self, name: &[String]) -> Result<String> {
        let is_qualifier = |parts: &[String]| {
            parts.len() <= 2
                && parts.iter().rev().zip(["session", "system"]).all(|(part, it)| part.eq_ignore_ascii_case(it))
        };
        match name.split_last() {
            Some((name, qualifier)) if is_qualifier(qualifier) => Ok(self.sql_conf.name_key(name)),
            _ => Err(SqlError::new("UNRESOLVED_VARIABLE", format!("{} is not in system.session.", quoted(name)))),
        }
    }

    /// As in a table, a value that does not fit is an error in every mode.
    fn stored(&self, value: TypedExpr, data_type: &SparkType) -> Result<TypedExpr> {
        let cast = functions::cast(value, data_type, &SqlConf { ansi: true, ..self.sql_conf.clone() })?;
        Ok(cast.constant()?.map_or(cast, |value| TypedExpr::literal(value, data_type.clone())))
    }

    fn evaluate(&self, expr: &Expr) -> Result<TypedExpr> {
        let values = self.one_row(&Plan::OneRow.then([Transform::Select(vec![expr.clone().into()])]))?;
        values.into_iter().next().ok_or_else(|| SqlError::new("INVALID_USAGE_OF_STAR_OR_REGEX", "A value cannot be *."))
    }

    /// The values in the row of `plan`, which are NULL if it has none.
    fn one_row(&self, plan: &Plan) -> Result<Vec<TypedExpr>> {
        let context = self.catalog.context().ok_or_else(|| SqlError::other("A variable needs a SparkContext."))?;
        let (query, mut row) = (self.analyze(plan)?, None);
        execution::execute(context, self.conf, query.plan, &mut |batch| match batch.num_rows() {
            0 => Ok(()),
            1 if row.replace(batch.clone()).is_none() => Ok(()),
            _ => Err(SqlError::new("ROW_SUBQUERY_TOO_MANY_ROWS", "The query of SET VAR gives more than one row.")),
        })?;
        let value = |(at, field): (usize, crate::types::StructField)| {
            let value = match &row {
                Some(row) => ScalarValue::try_from_array(row.column(at), 0)?,
                None => ScalarValue::try_new_null(&field.data_type.to_arrow())?,
            };
            Ok(TypedExpr::literal(value, field.data_type))
        };
        query.schema.into_iter().enumerate().map(value).collect()
    }
}
