//! The leaves of a plan: common table expressions, files, `range` and `VALUES`.

use std::sync::Arc;

use datafusion::arrow::datatypes::{Field, Schema};
use datafusion::catalog::TableProvider;
use datafusion::common::{Column, DFSchema, TableReference};
use datafusion::datasource::provider_as_source;
use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan, LogicalPlanBuilder, SubqueryAlias, Values};

use super::expr::{is_aggregate, is_window};
use super::scope::{Attribute, METADATA, Scope};
use super::{Analyzer, Query, Relation, build, constant_integer};
use crate::datasource::{self, FileTable};
use crate::error::{Result, SqlError};
use crate::functions::{self, TypedExpr};
use crate::plan::{Expr, Plan};
use crate::types::{Details, SparkType};

/// Spark's other table-valued functions.
const OTHER_TABLE_FUNCTIONS: [&str; 3] = ["collations", "python_worker_logs", "sql_keywords"];

/// `relation` with `name` as its columns' qualifier.
pub(super) fn qualified(mut relation: Relation, name: Option<&str>) -> Relation {
    relation.columns.retain(|column| !column.hidden || column.is_metadata());
    relation.columns.iter_mut().for_each(|column| column.qualifier = Vec::from_iter(name.map(str::to_owned)));
    relation
}

/// The same, with `names` for its columns if there are any. `class` is that of the error for too many or too few.
pub(super) fn renamed(relation: Relation, name: Option<&str>, names: &[String], class: &str) -> Result<Relation> {
    let mut relation = qualified(if names.is_empty() { relation } else { relation.visible() }, name);
    if !names.is_empty() && names.len() != relation.columns.len() {
        let (table, found) = (name.unwrap_or_default(), relation.columns.len());
        return Err(SqlError::new(class, format!("`{table}` has {found} columns, but {} aliases.", names.len())));
    }
    relation.columns.iter_mut().zip(names).for_each(|(column, name)| column.name.clone_from(name));
    Ok(relation)
}

impl Analyzer<'_> {
    pub(super) fn alias(&mut self, input: &Plan, name: Option<&str>, names: &[String]) -> Result<Relation> {
        let class = match input {
            Plan::Values(_) => "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH",
            Plan::TableFunction { .. } => "NUM_TABLE_VALUE_ALIASES_MISMATCH",
            _ => "ASSIGNMENT_ARITY_MISMATCH",
        };
        renamed(self.relation(input)?, name, names, class)
    }

    pub(super) fn analyzed(&mut self, query: &Query) -> Result<Relation> {
        let (mut operators, mut height, mut pending) = (0, 0, vec![(&query.plan, 1)]);
        while let Some((node, depth)) = pending.pop() {
            // Projections and aliases are mostly the analyzer's own, and are not counted in a query either.
            operators += usize::from(!matches!(node, LogicalPlan::Projection(_) | LogicalPlan::SubqueryAlias(_)));
            height = depth.max(height);
            pending.extend(node.inputs().into_iter().map(|input| (input, depth + 1)));
        }
        self.count_operators(operators, height)?;
        let columns = build::columns(&query.plan).into_iter().zip(&query.schema).zip(&query.details);
        let columns = columns.map(|((column, field), details)| {
            Attribute::new(&field.name, TypedExpr::new(column, field.data_type.clone()).with(details.clone()))
        });
        self.reuse("query", Relation { plan: query.plan.clone(), columns: columns.collect() })
    }

    /// One more use of `relation`. A qualifier of its own keeps its columns apart from those of the others.
    pub(super) fn reuse(&self, name: &str, relation: Relation) -> Result<Relation> {
        let qualifier = TableReference::bare(self.fresh(name).name);
        let Relation { plan, columns } = self.with_fresh_columns(relation)?;
        let plan = LogicalPlan::SubqueryAlias(SubqueryAlias::try_new(Arc::new(plan), qualifier)?);
        let columns =
            columns.into_iter().zip(plan.schema().columns()).map(|(column, output)| column.at(output)).collect();
        Ok(Relation { plan, columns })
    }

    /// `relation` with a plan that has just its columns, in their order, under new names with no qualifier.
    pub(super) fn with_fresh_columns(&self, Relation { plan, columns }: Relation) -> Result<Relation> {
        let (mut outputs, mut renamed) = (Vec::new(), Vec::new());
        for column in columns {
            let output = self.fresh(&column.name);
            outputs.push(build::named(column.expr(), &output));
            renamed.push(column.at(output));
        }
        Ok(Relation { plan: build::project(plan, outputs)?, columns: renamed })
    }

    fn scan(&self, name: &str, table: Arc<dyn TableProvider>) -> Result<Relation> {
        let qualifier = TableReference::bare(self.fresh(name).name);
        let mut columns = Vec::new();
        for field in table.schema().fields() {
            let column = DfExpr::Column(Column::new(Some(qualifier.clone()), field.name()));
            let value = TypedExpr::new(column, SparkType::from_arrow(field.data_type())?);
            columns.push(Attribute::new(field.name(), value.with(Details::new(!field.is_nullable()))));
        }
        Ok(Relation { plan: LogicalPlanBuilder::scan(qualifier, provider_as_source(table), None)?.build()?, columns })
    }

    /// Files know their columns' types better than Arrow does, and have hidden columns.
    pub(super) fn scan_files(&self, name: &str, table: &FileTable) -> Result<Relation> {
        let mut relation = self.scan(name, table.provider())?;
        let metadata = relation.columns.pop().filter(|_| !table.schema().iter().any(|it| it.name == METADATA));
        relation.columns.truncate(table.schema().len());
        relation.columns.extend(metadata.map(|column| Attribute { name: METADATA.to_owned(), hidden: true, ..column }));
        for (column, field) in relation.columns.iter_mut().zip(table.schema()) {
            column.value.data_type = field.data_type.clone();
        }
        Ok(relation)
    }

    pub(super) fn table_function(&mut self, name: &str, args: &[Expr]) -> Result<Relation> {
        if let Some(function) = self.catalog.function(name, true) {
            return self.python_table(&crate::plan::PythonTable { function, args: args.to_vec() });
        }
        if let Some(function) = self.catalog.sql_function(name) {
            return self.sql_table(&function, args);
        } else if self.generates(name) {
            return self.generator_table(name, args);
        } else if OTHER_TABLE_FUNCTIONS.contains(&name) {
            return Err(SqlError::unsupported(format!("the table function `{name}`")));
        }
        if name != "range" {
            let message = format!("Could not resolve `{name}` to a table-valued function.");
            return Err(SqlError::new("UNRESOLVABLE_TABLE_VALUED_FUNCTION", message));
        }
        let mut numbers = Vec::new();
        for Attribute { name, value, .. } in self.exprs(args, Scope::of(&[]))? {
            let invalid = |class, rule| SqlError::new(class, format!("The argument {name} of `range` must be {rule}."));
            if !value.data_type.is_numeric() && !matches!(value.data_type, SparkType::String | SparkType::Null) {
                return Err(invalid("UNEXPECTED_INPUT_TYPE", "a number"));
            }
            let number = constant_integer(&functions::cast(value, &SparkType::Long, &self.conf)?)?;
            let number = number.ok_or_else(|| invalid("NON_FOLDABLE_ARGUMENT", "a constant"))?;
            numbers.push(number.ok_or_else(|| invalid("UNEXPECTED_INPUT_TYPE", "a number, not NULL"))?);
        }
        let (start, end, step, slices) = match numbers[..] {
            [end] => (0, end, 1, None),
            [start, end] => (start, end, 1, None),
            [start, end, step] => (start, end, step, None),
            [start, end, step, slices] => (start, end, step, Some(slices)),
            _ => {
                let message = format!("`range` takes 1 to 4 arguments, but was given {}.", numbers.len());
                return Err(SqlError::new("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message));
            }
        };
        if step == 0 || slices.is_some_and(|slices| !(1..=i32::MAX.into()).contains(&slices)) {
            let message = "The step of `range` cannot be 0, and its number of partitions must be a positive INT.";
            return Err(SqlError::new("FAILED_FUNCTION_CALL", message));
        }
        self.scan(name, datasource::range::table(start, end, step, slices.map(|slices| slices as usize))?)
    }

    pub(super) fn values(&mut self, rows: &[Vec<Expr>]) -> Result<Relation> {
        let invalid = |class: &str, message: String| SqlError::new(format!("INVALID_INLINE_TABLE.{class}"), message);
        let mut cells: Vec<Vec<TypedExpr>> = vec![Vec::new(); rows.first().map_or(0, Vec::len)];
        for (index, row) in rows.iter().enumerate() {
            if row.len() != cells.len() {
                let message = format!("Row {} of VALUES has {} columns, not {}.", index + 1, row.len(), cells.len());
                return Err(invalid("NUM_COLUMNS_MISMATCH", message));
            }
            for (cell, column) in row.iter().zip(&mut cells) {
                let Attribute { name, value, .. } = self.expr(cell, Scope::of(&[]))?;
                let is_computed = |expr: &DfExpr| {
                    is_aggregate(expr)
                        || is_window(expr)
                        || matches!(
                            expr,
                            DfExpr::OuterReferenceColumn(..) | DfExpr::ScalarSubquery(_) | DfExpr::InSubquery(_)
                        )
                };
                if value.expr.is_volatile() || build::contains(&value.expr, is_computed) {
                    let message = format!("VALUES takes constants, which \"{name}\" is not.");
                    return Err(invalid("CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE", message));
                }
                let constant = value.constant().or_else(|cause| match cause {
                    // A string that is not UTF-8 has no literal, but the plan may be able to keep its bytes.
                    SqlError::Unsupported(_) => Ok(None),
                    _ => Err(invalid(
                        "FAILED_SQL_EXPRESSION_EVALUATION",
                        format!("Cannot evaluate \"{name}\" in VALUES: {cause}"),
                    )),
                })?;
                let literal =
                    |constant| TypedExpr::literal(constant, value.data_type.clone()).with(value.details.clone());
                column.push(constant.map(literal).unwrap_or(value));
            }
        }
        let (mut fields, mut columns, mut values) = (Vec::new(), Vec::new(), vec![Vec::new(); rows.len()]);
        for (index, cells) in cells.into_iter().enumerate() {
            let name = format!("col{}", index + 1);
            let types: Vec<_> = cells.iter().map(|cell| cell.data_type.clone()).collect();
            // Unlike UNION, an inline table never turns strings into another type, or another type into strings.
            let mixes_strings = types.contains(&SparkType::String)
                && types.iter().any(|data_type| !matches!(data_type, SparkType::String | SparkType::Null));
            let data_type = functions::common_type(&types, &self.conf).filter(|_| !mixes_strings).ok_or_else(|| {
                invalid(
                    "INCOMPATIBLE_TYPES_IN_INLINE_TABLE",
                    format!("The types in `{name}` of VALUES do not fit together."),
                )
            })?;
            let mut details: Option<Details> = None;
            for (cell, row) in cells.into_iter().zip(&mut values) {
                let not_null = cell.details.not_null;
                let mut cell = functions::coerce(cell, &data_type, &self.conf)?;
                cell.details.not_null = not_null;
                details = Some(details.map_or(cell.details.clone(), |all| all.or(&cell.details)));
                row.push(cell.expr);
            }
            let column = self.fresh(&name);
            fields.push(Field::new(&column.name, data_type.to_arrow(), true));
            let value = TypedExpr::new(DfExpr::Column(column), data_type);
            columns.push(Attribute::new(name, value.with(details.unwrap_or_default())));
        }
        let schema = Arc::new(DFSchema::try_from(Schema::new(fields))?);
        Ok(Relation { plan: LogicalPlan::Values(Values { schema, values }), columns })
    }
}
