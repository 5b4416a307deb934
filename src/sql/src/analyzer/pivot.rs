//! `PIVOT` and `UNPIVOT`.

use std::collections::HashSet;

use datafusion::logical_expr::expr::Unnest;
use datafusion::logical_expr::utils::disjunction;
use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan};

use super::aggregate::grouping_key;
use super::expr::is_aggregate;
use super::scope::{Attribute, Scope};
use super::select::{missing, not_grouped};
use super::subquery::used_columns;
use super::{Analyzer, Relation, build};
use crate::error::{Result, SqlError};
use crate::functions::{self, Modifiers, TypedExpr};
use crate::plan::{NamedExpr, Pivot, Unpivot};
use crate::types::{SparkType, common_type};

impl Analyzer<'_> {
    pub(super) fn pivot(&mut self, pivot: &Pivot) -> Result<Relation> {
        let Relation { mut plan, columns: input } = self.relation(&pivot.input)?;
        let scope = Scope::of(&input);
        let mut by = self.expr(&pivot.column, scope)?;
        if !by.value.data_type.is_orderable() {
            let message = format!("Cannot pivot by \"{}\", whose values cannot be compared.", by.name);
            return Err(SqlError::new("INCOMPARABLE_PIVOT_COLUMN", message));
        }
        let mut aggregates = self.select_list(&pivot.aggregates, scope)?;
        for Attribute { name, value, .. } in &aggregates {
            if !build::find([&value.expr], |it| is_aggregate(it) || it.try_as_col().is_some())?.iter().all(is_aggregate)
            {
                let message = format!("A pivot takes aggregates, and \"{name}\" uses a column outside one.");
                return Err(SqlError::new("_LEGACY_ERROR_TEMP_1006", message));
            }
        }
        let values =
            pivot.values.iter().map(|it| self.pivot_value(it, &by.value, scope)).collect::<Result<Vec<_>>>()?;
        let mut items = match &pivot.keys {
            Some(keys) => self.select_list(keys, scope)?,
            None => unused(&input, aggregates.iter().chain([&by])),
        };
        let keys = |items: &[Attribute]| items.iter().cloned().map(grouping_key).collect::<Result<Vec<_>>>();

        // For numbers Spark aggregates twice, so that a cell with no rows is NULL even for `count`.
        let is_twice =
            aggregates.iter().map(|it| &it.value.data_type).all(|it| it.is_numeric() || *it == SparkType::Boolean);
        if is_twice {
            let keys = [keys(&items)?, vec![by.value.clone()]].concat();
            let mut all: Vec<_> = items.iter_mut().chain([&mut by]).chain(&mut aggregates).collect();
            plan = self.compute_aggregates(
                plan,
                keys,
                &mut all.iter_mut().map(|it| &mut it.value.expr).collect::<Vec<_>>(),
            )?;
            plan = self.as_columns(plan, all)?;
            for aggregate in &mut aggregates {
                aggregate.value =
                    functions::aggregate("max", vec![aggregate.value.clone()], Modifiers::default(), &self.conf)?;
            }
        }
        let keys = keys(&items)?;
        let has_keys = !keys.is_empty();
        for Attribute { name, value, .. } in values {
            let condition = functions::call("<=>", vec![by.value.clone(), value], &self.conf)?.expr;
            for aggregate in &aggregates {
                let mut cell = aggregate.value.clone();
                cell.expr = build::replace(cell.expr, |expr| Ok(functions::restricted(expr, &condition)))?;
                let name = if aggregates.len() == 1 { name.clone() } else { format!("{name}_{}", aggregate.name) };
                items.push(Attribute::new(name, cell));
            }
        }
        plan = self.compute_aggregates(
            plan,
            keys,
            &mut items.iter_mut().map(|it| &mut it.value.expr).collect::<Vec<_>>(),
        )?;
        if let Some(column) = missing(items.iter().map(|item| &item.value.expr), &plan, &input) {
            return Err(not_grouped(column, has_keys, false));
        }
        Ok(Relation { plan: self.as_columns(plan, items.iter_mut().collect())?, columns: items })
    }

    /// One of the values of a pivot, with the type of `by` and the name that it gives to columns.
    fn pivot_value(&mut self, item: &NamedExpr, by: &TypedExpr, scope: Scope) -> Result<Attribute> {
        let Attribute { name, value, .. } = self.expr(&item.expr, scope)?;
        if value.constant()?.is_none() {
            let message = format!("The values of a pivot must be constants, and \"{name}\" is not.");
            return Err(SqlError::new("NON_LITERAL_PIVOT_VALUES", message));
        }
        let cast = functions::cast(value.clone(), &by.data_type, &self.conf).map_err(|_| {
            let message = format!("The pivot value \"{name}\" cannot be cast to {}.", by.data_type.sql());
            SqlError::new("PIVOT_VALUE_DATA_TYPE_MISMATCH", message)
        })?;
        // A cast that fails does so even if there are no rows.
        cast.constant()?;
        let name = match &item.alias {
            Some(alias) => alias.clone(),
            None => {
                let text = functions::cast(value, &SparkType::String, &self.conf)?.constant()?;
                text.as_ref().and_then(|text| text.try_as_str()?).unwrap_or("null").to_owned()
            }
        };
        Ok(Attribute::new(name, cast))
    }

    /// Computes `items` on top of `plan`, as its only columns.
    fn as_columns(&self, plan: LogicalPlan, mut items: Vec<&mut Attribute>) -> Result<LogicalPlan> {
        let mut exprs: Vec<_> = items.iter_mut().map(|item| &mut item.value.expr).collect();
        let plan = self.compute_operators(plan, &mut exprs, true)?;
        let outputs = items.into_iter().map(|item| {
            let column = self.fresh(&item.name);
            let output = build::named(item.expr(), &column);
            *item = item.clone().at(column);
            output
        });
        build::project(plan, outputs)
    }

    pub(super) fn unpivot(&mut self, unpivot: &Unpivot) -> Result<Relation> {
        let Relation { plan, columns: input } = self.relation(&unpivot.input)?;
        let scope = Scope::of(&input);
        let ids = unpivot.ids.as_ref().map(|ids| self.select_list(ids, scope)).transpose()?;
        let mut rows = Vec::new();
        match &unpivot.values {
            Some(values) => {
                for (values, alias) in values {
                    rows.push((self.select_list(values, scope)?, alias.clone()));
                }
            }
            None => rows.extend(others(&input, ids.iter().flatten())?.into_iter().map(|value| (vec![value], None))),
        }
        let mut columns = ids.map_or_else(|| others(&input, rows.iter().flat_map(|(values, _)| values)), Ok)?;
        if rows.is_empty() {
            return Err(SqlError::new(
                "UNPIVOT_REQUIRES_VALUE_COLUMNS",
                "UNPIVOT needs at least one column of values.",
            ));
        }
        let width = unpivot.value_columns.len();
        if rows.iter().any(|(values, _)| values.len() != width) {
            let message = format!("Each entry of this UNPIVOT must have {width} columns.");
            return Err(SqlError::new("UNPIVOT_VALUE_SIZE_MISMATCH", message));
        }
        let common =
            |at: usize| self.unpivot_type(rows.iter().map(|(values, _)| values[at].value.data_type.clone()).collect());
        let types = (0..width).map(common).collect::<Result<Vec<_>>>()?;
        let row = |(values, alias): &(Vec<Attribute>, Option<String>)| {
            let joined = || values.iter().map(|value| value.name.as_str()).collect::<Vec<_>>().join("_");
            let mut fields = vec![TypedExpr::string("name"), TypedExpr::string(&alias.clone().unwrap_or_else(joined))];
            for (at, (value, common)) in values.iter().zip(&types).enumerate() {
                fields.extend([
                    TypedExpr::string(&at.to_string()),
                    functions::coerce(value.value.clone(), common, &self.conf)?,
                ]);
            }
            functions::call("named_struct", fields, &self.conf)
        };
        let structs = rows.iter().map(row).collect::<Result<Vec<_>>>()?;
        let row_type = structs[0].data_type.clone();
        let list = functions::call("array", structs, &self.conf)?;
        let row = TypedExpr::new(DfExpr::Unnest(Unnest { expr: Box::new(list.expr), outer: false }), row_type);
        let added = self.fields(&Attribute::new("", row.with(list.details.part(0))))?;
        let names = std::iter::once(&unpivot.name_column).chain(&unpivot.value_columns);
        columns.extend(names.zip(added).map(|(name, column)| Attribute::new(name, column.value)));
        let plan = self.as_columns(plan, columns.iter_mut().collect())?;
        let has_value = disjunction(columns[columns.len() - width..].iter().map(|column| column.expr().is_not_null()));
        Ok(Relation { plan: build::filter(plan, has_value.filter(|_| !unpivot.include_nulls))?, columns })
    }

    /// The common type of columns of values. Nothing is turned into a string, or from one.
    fn unpivot_type(&self, types: Vec<SparkType>) -> Result<SparkType> {
        let mixes_strings = types.contains(&SparkType::String)
            && types.iter().any(|it| !matches!(it, SparkType::String | SparkType::Null));
        common_type(&types, &self.conf).filter(|_| !mixes_strings).ok_or_else(|| {
            SqlError::new(
                "UNPIVOT_VALUE_DATA_TYPE_MISMATCH",
                "The columns of values of UNPIVOT must have a common type.",
            )
        })
    }
}

/// The columns of `input` that none of `items` uses.
fn unused<'a>(input: &[Attribute], items: impl Iterator<Item = &'a Attribute>) -> Vec<Attribute> {
    let used: HashSet<_> = items.flat_map(|item| used_columns(&item.value.expr)).collect();
    let is_used = |column: &Attribute| column.value.expr.try_as_col().is_some_and(|column| used.contains(column));
    input.iter().filter(|column| !column.hidden && !is_used(column)).cloned().collect()
}

/// The columns of `input` but for `given`, which must be columns too.
fn others<'a>(input: &[Attribute], given: impl Iterator<Item = &'a Attribute> + Clone) -> Result<Vec<Attribute>> {
    if let Some(other) = given.clone().find(|it| it.value.expr.try_as_col().is_none()) {
        let message =
            format!("To find the other columns by itself, UNPIVOT takes only columns, not \"{}\".", other.name);
        return Err(SqlError::new("UNPIVOT_REQUIRES_ATTRIBUTES", message));
    }
    Ok(unused(input, given))
}
