//! `DataFrame.na`.

use super::Analyzer;
use super::pipeline::Pipeline;
use super::scope::Attribute;
use crate::error::{Result, SqlError};
use crate::functions::{self, TypedExpr};
use crate::plan::{Expr, MissingValues};
use crate::types::SparkType;

/// Whether a value of the type `given` is meant for a column of the type `column`.
fn fits(given: &SparkType, column: &SparkType) -> bool {
    given == column || (given.is_numeric() && column.is_numeric())
}

impl Analyzer<'_> {
    pub(super) fn missing_values(
        &mut self,
        pipeline: &mut Pipeline,
        names: &[Expr],
        what: &MissingValues,
    ) -> Result<()> {
        let columns = match names {
            [] => pipeline.visible().cloned().collect(),
            names => self.exprs(names, pipeline.scope())?,
        };
        let mut replaced = Vec::new();
        match what {
            MissingValues::Drop { at_least } => {
                let mut counts = vec![TypedExpr::int(0)];
                for column in &columns {
                    let is_present = self.apply("isnotnull", [self.nan_as_null(column.value.clone())?])?;
                    counts.push(functions::cast(is_present, &SparkType::Integer, &self.conf)?);
                }
                while counts.len() > 1 {
                    let sum =
                        |pair: &[TypedExpr]| if pair.len() == 1 { Ok(pair[0].clone()) } else { self.apply("+", pair) };
                    counts = counts.chunks(2).map(sum).collect::<Result<_>>()?;
                }
                counts.push(TypedExpr::int(at_least.unwrap_or(columns.len() as i32)));
                return pipeline.filter(self.apply(">=", counts)?.expr);
            }
            MissingValues::Fill(values) => {
                let values = self.exprs(values, pipeline.scope())?;
                for (column, value) in columns.into_iter().zip(values.iter().cycle()) {
                    let data_type = &column.value.data_type;
                    // One value goes to the columns of its kind, and each of several to its own.
                    if values.len() > 1 || fits(&value.value.data_type, data_type) {
                        let value = functions::cast(value.value.clone(), data_type, &self.conf)?;
                        let filled = self.apply("coalesce", [self.nan_as_null(column.value.clone())?, value])?;
                        replaced.push((column, filled));
                    }
                }
            }
            MissingValues::Replace(pairs) => {
                let (old, new): (Vec<_>, Vec<_>) = pairs.iter().cloned().unzip();
                let (old, new) = (self.exprs(&old, pipeline.scope())?, self.exprs(&new, pipeline.scope())?);
                for column in columns {
                    if old.first().is_some_and(|old| fits(&old.value.data_type, &column.value.data_type)) {
                        let branch = |(old, new): (&Attribute, &Attribute)| {
                            let is_old = self.apply("=", [column.value.clone(), old.value.clone()])?;
                            Ok((is_old, functions::cast(new.value.clone(), &column.value.data_type, &self.conf)?))
                        };
                        let branches = old.iter().zip(&new).map(branch).collect::<Result<_>>()?;
                        let value = functions::case(branches, Some(column.value.clone()), &self.conf)?;
                        replaced.push((column, value));
                    }
                }
            }
        }
        for (column, value) in replaced {
            if column.value.expr.try_as_col().is_none() {
                return Err(SqlError::unsupported("filling or replacing the fields of a struct"));
            }
            for position in self.positions(pipeline, &column.name) {
                if pipeline.columns[position].value == column.value {
                    let mut item = [Attribute::new(&pipeline.columns[position].name, value.clone())];
                    self.compute(pipeline, &mut item)?;
                    pipeline.replace(position, item[0].clone());
                }
            }
        }
        Ok(())
    }

    pub(super) fn apply(&self, function: &str, args: impl Into<Vec<TypedExpr>>) -> Result<TypedExpr> {
        functions::call(function, args.into(), &self.conf)
    }

    fn nan_as_null(&self, value: TypedExpr) -> Result<TypedExpr> {
        if !value.data_type.is_floating() {
            return Ok(value);
        }
        self.apply("if", [self.apply("isnan", [value.clone()])?, TypedExpr::null(), value])
    }
}
