//! What a table's name stands for: a table, a view or files.

use std::collections::HashMap;

use datafusion::common::tree_node::Transformed;
use datafusion::datasource::{provider_as_source, source_as_provider};
use datafusion::logical_expr::LogicalPlan;
use firesteel_conf::SparkConf;

use super::pipeline::Pipeline;
use super::scope::{Attribute, Scope};
use super::table::qualified;
use super::{Analyzer, Relation, build, padding};
use crate::catalog::{self, Body, Catalog, Entry, Identifier, QueryView};
use crate::datasource::{self, DataSource, FileTable};
use crate::error::{Result, SqlError};
use crate::functions::{self, TypedExpr};
use crate::limits;
use crate::plan::{Column, Expr, Plan};
use crate::types::SparkType;

/// A view whose query is being resolved.
pub(super) struct OpenView {
    pub id: Identifier,
    /// The one that was current when it was created.
    database: String,
    is_being_created: bool,
}

/// Checks the query of the view `id`, which is about to be created, and gives its columns.
pub(crate) fn view_columns(id: &Identifier, query: &Plan, catalog: &Catalog, conf: &SparkConf) -> Result<Vec<Column>> {
    let mut analyzer = Analyzer::new(catalog, conf)?;
    analyzer.views.push(OpenView { id: id.clone(), database: catalog.current_database(), is_being_created: true });
    let column = |attribute: &Attribute| padding::column(attribute.field(), &attribute.value.details);
    limits::with_deep_stack(0, || Ok(analyzer.relation(query)?.visible().columns.iter().map(column).collect()))
}

/// Resolves an expression that has no input.
pub(crate) fn constant(expr: &Expr, catalog: &Catalog, conf: &SparkConf) -> Result<TypedExpr> {
    Ok(Analyzer::new(catalog, conf)?.expr(expr, Scope::of(&[]))?.value)
}

/// A DataFrame's view keeps the tables that it was made from, but must see the rows that they have been given since.
fn relist(plan: LogicalPlan) -> Result<LogicalPlan> {
    let relisted = plan.transform_up_with_subqueries(|node| {
        let LogicalPlan::TableScan(mut scan) = node else { return Ok(Transformed::no(node)) };
        if let Some(files) = source_as_provider(&scan.source)?.downcast_ref::<FileTable>() {
            scan.source = provider_as_source(files.relisted()?.provider());
        }
        Ok(Transformed::yes(LogicalPlan::TableScan(scan)))
    })?;
    Ok(relisted.data)
}

impl Analyzer<'_> {
    /// Resolves a name that is not that of a common table expression.
    pub(super) fn named_table(&mut self, name: &[String]) -> Result<Relation> {
        let view = self.views.last();
        let temporary = catalog::temporary(name, &self.conf);
        // A permanent view means the same in every session.
        let temporary = temporary.filter(|_| view.is_none_or(|it| it.id.is_temporary() || it.is_being_created));
        let database = view.map_or_else(|| self.catalog.current_database(), |view| view.database.clone());
        let mut candidates = temporary.into_iter().chain([self.catalog.identifier_in(name, &database, &self.conf)?]);
        let Some((id, entry)) = candidates.find_map(|id| self.catalog.get(&id).map(|entry| (id, entry))) else {
            return match name {
                [format, path] if datasource::is_format(format) => {
                    let source = DataSource::new(format, &[], self.spark_conf)?;
                    self.scan_files(format, &source.open(std::slice::from_ref(path), None, self.catalog.context())?)
                }
                _ => Err(catalog::not_found(name)),
            };
        };
        if let Some(view) = view.filter(|view| id.is_temporary() && !view.id.is_temporary()) {
            let message = format!("The permanent view {} cannot use the temporary view {id}.", view.id);
            return Err(SqlError::new("INVALID_TEMP_OBJ_REFERENCE", message));
        }
        let resolved = self.resolved.len();
        self.resolved.push(entry.id);
        let mut relation = match &entry.body {
            Body::Query(view) => self.view(&id, &entry, view)?,
            Body::Files(_) | Body::Table(_) => {
                self.as_declared(self.scan_files(&id.name, &entry.files(self.spark_conf)?)?, &entry.columns)?
            }
        };
        if let Some(cache) = entry.cache() {
            let mut pipeline = Pipeline::new(relation);
            self.cache(&mut pipeline, &cache, resolved)?;
            relation = pipeline.finish()?;
        }
        let mut relation = qualified(relation, name.last().map(String::as_str));
        let catalog = (!id.is_temporary()).then(|| catalog::CATALOG.to_owned());
        for column in &mut relation.columns {
            column.qualifier.splice(0..0, catalog.iter().chain(&id.database).cloned());
        }
        Ok(relation)
    }

    /// `current_schema()`, or `current_catalog()`.
    pub(super) fn current_name(&self, of_catalog: bool) -> Attribute {
        match of_catalog {
            true => Attribute::new("current_catalog()", TypedExpr::string(catalog::CATALOG)),
            false => Attribute::new("current_schema()", TypedExpr::string(&self.catalog.current_database())),
        }
    }

    /// Resolves a view's query anew, so that it sees today's definitions of the views that it uses.
    fn view(&mut self, id: &Identifier, entry: &Entry, view: &QueryView) -> Result<Relation> {
        if self.views.iter().any(|open| open.id == *id) {
            let path: Vec<_> = self.views.iter().map(|open| &*open.id.name).chain([&*id.name]).collect();
            return Err(SqlError::new(
                "RECURSIVE_VIEW",
                format!("The view {id} would use itself: {}.", path.join(" -> ")),
            ));
        }
        self.views.push(OpenView { id: id.clone(), database: view.database.clone(), is_being_created: false });
        let conf = std::mem::replace(&mut self.conf, view.conf.clone());
        let (common_tables, outer) = (std::mem::take(&mut self.common_tables), std::mem::take(&mut self.outer));
        let Relation { plan, columns: found } = self.relation(&view.query)?.visible();
        let plan = if matches!(view.query, Plan::Analyzed(_)) { relist(plan)? } else { plan };
        let (mut columns, mut casts) = (Vec::new(), Vec::new());
        // Columns of one name are taken in their order.
        let mut by_name = HashMap::<_, Vec<_>>::new();
        found.into_iter().rev().for_each(|it| by_name.entry(self.conf.name_key(&it.name)).or_default().push(it));
        for (name, Column { field, .. }) in view.names.iter().zip(&entry.columns) {
            let column = by_name.get_mut(&self.conf.name_key(name)).and_then(Vec::pop).ok_or_else(|| {
                let message = format!("The query of the view {id} no longer has the column `{name}`.");
                SqlError::new("INCOMPATIBLE_VIEW_SCHEMA_CHANGE", message)
            })?;
            let mut column = Attribute { name: field.name.clone(), ..column };
            if column.value.data_type != field.data_type {
                column.value = self.widen(column.value, &field.data_type, id)?;
                let output = self.fresh(&field.name);
                casts.push(build::named(column.expr(), &output));
                column = column.at(output);
            }
            columns.push(column);
        }
        (self.conf, self.common_tables, self.outer) = (conf, common_tables, outer);
        self.views.pop();
        Ok(Relation { plan: build::extend(plan, casts)?, columns })
    }

    /// Casts a view's column to the type that it had when the view was created, if that loses nothing.
    fn widen(&self, value: TypedExpr, to: &SparkType, view: &Identifier) -> Result<TypedExpr> {
        let common = functions::common_type(&[value.data_type.clone(), to.clone()], &self.conf);
        if *to == SparkType::String || (value.data_type != SparkType::String && common.as_ref() == Some(to)) {
            return functions::cast(value, to, &self.conf);
        }
        let message = format!("A column of the view {view} was {}, and is now {}.", to.sql(), value.data_type.sql());
        Err(SqlError::new("CANNOT_UP_CAST_DATATYPE", message))
    }
}
