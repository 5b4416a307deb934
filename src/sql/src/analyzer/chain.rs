//! The methods of a DataFrame.

use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan, LogicalPlanBuilder, SortExpr};
use indexmap::IndexMap;

use super::expr::{Clause, is_aggregate, is_window};
use super::generator::{is_generator, is_shared};
use super::pipeline::Pipeline;
use super::scope::{Attribute, Scope, quoted, unresolved_column};
use super::select::{check_distinct, missing, not_grouped, sorted};
use super::subquery::needs_join;
use super::{Analyzer, Relation, build};
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::execution::{Cache, Layout, arrange, cached};
use crate::functions::{self, Modifiers, TypedExpr};
use crate::plan::{Chain, Expr, Literal, NamedExpr, Partitioning, SortOrder, Transform};
use crate::types::{Details, SparkType, StructField};

impl Analyzer<'_> {
    pub(super) fn chain(&mut self, Chain { input, transforms }: &Chain) -> Result<Relation> {
        let deepest = std::mem::replace(&mut self.deepest, self.depth);
        let resolved = self.resolved.len();
        let mut pipeline = Pipeline::new(self.relation(input)?);
        let input_height = self.deepest - self.depth;
        let sees_dropped = |transform: &Transform| {
            matches!(transform, Transform::Filter(_) | Transform::Sort { .. } | Transform::Repartition { .. })
        };
        let last_to_see_dropped = transforms.iter().rposition(sees_dropped).unwrap_or(0);
        for (index, transform) in transforms.iter().enumerate() {
            pipeline.keeps_dropped = index < last_to_see_dropped;
            if !matches!(transform, Transform::Identify(_)) {
                self.count_operators(1, input_height + pipeline.height)?;
            }
            self.transform(&mut pipeline, transform, resolved)?;
        }
        self.deepest = self.deepest.max(deepest);
        pipeline.finish()
    }

    /// `resolved` is how many names had been resolved when the pipeline began.
    fn transform(&mut self, pipeline: &mut Pipeline, transform: &Transform, resolved: usize) -> Result<()> {
        match transform {
            Transform::Identify(frame) => self.identify(*frame, pipeline),
            Transform::Select(items) => {
                let values = self.select_list(items, pipeline.scope())?;
                self.select_values(pipeline, values)?;
                self.separate(pipeline, items.iter().filter_map(|item| item.alias.as_ref()));
            }
            Transform::WithColumns(items) => self.with_columns(pipeline, items)?,
            Transform::Set(item) => {
                self.column(item.alias.as_slice(), pipeline.scope())?;
                self.with_columns(pipeline, std::slice::from_ref(item))?;
            }
            Transform::Rename(pairs) => {
                for (old, new) in pairs {
                    for position in self.positions(pipeline, old) {
                        pipeline.replace(position, Attribute::new(new, pipeline.columns[position].value.clone()));
                    }
                }
                self.separate(pipeline, pairs.iter().map(|(_, new)| new));
            }
            Transform::RenameAll(names) => {
                let (count, given) = (pipeline.visible().count(), names.len());
                if count != given {
                    let message = format!("The DataFrame has {count} columns, but `toDF` was given {given} names.");
                    return Err(SqlError::new("ASSIGNMENT_ARITY_MISMATCH", message));
                }
                let renamed =
                    pipeline.visible().zip(names).map(|(column, name)| Attribute::new(name, column.value.clone()));
                pipeline.select(renamed.collect());
                self.separate(pipeline, names);
            }
            Transform::Drop { columns, names } => self.drop_columns(pipeline, columns, names)?,
            Transform::Conform(fields) => {
                let columns: Vec<_> = pipeline.visible().cloned().collect();
                let items = fields.iter().map(|(field, details)| self.conform(&columns, field, details));
                self.select_values(pipeline, items.collect::<Result<_>>()?)?;
            }
            Transform::MissingValues { columns, what } => self.missing_values(pipeline, columns, what)?,
            Transform::Filter(condition) => {
                let condition = self.condition(condition, pipeline.scope().with_dropped(), Clause::Where)?;
                match build::contains(&condition, needs_join) {
                    true => pipeline.wrap(|plan| self.filter(plan, condition))?,
                    false => pipeline.filter(condition)?,
                }
            }
            Transform::Sort { order, global: true } => self.order(pipeline, order, sorted)?,
            Transform::Sort { order, global: false } => {
                self.order(pipeline, order, |plan, order| arrange(plan, Layout::SortWithin(order)))?;
            }
            Transform::Limit(rows) | Transform::Offset(rows) => {
                let is_limit = matches!(transform, Transform::Limit(_));
                let rows = Expr::Literal(Literal::Number(rows.to_string()));
                let rows = self.row_count(if is_limit { "limit" } else { "offset" }, &rows, &[])?;
                let (skip, fetch) = if is_limit { (0, Some(rows)) } else { (rows, None) };
                pipeline.wrap(|plan| Ok(LogicalPlanBuilder::new(plan).limit(skip, fetch)?.build()?))?;
            }
            Transform::Deduplicate(names) => self.deduplicate(pipeline, names.as_deref())?,
            Transform::Repartition { count, by } => self.repartition(pipeline, *count, by)?,
            Transform::Coalesce(count) => pipeline.wrap(|plan| Ok(arrange(plan, Layout::Coalesce(*count))))?,
            Transform::Broadcast => pipeline.wrap(|plan| Ok(arrange(plan, Layout::Broadcast)))?,
            Transform::Cache(cache) => self.cache(pipeline, &cache.0, resolved)?,
            Transform::Resample { mean, seed } => {
                let (name, mut copies) = ("\0copies", [Attribute::new("copies", functions::poisson(*mean, *seed))]);
                self.volatile_calls += 1;
                self.compute(pipeline, &mut copies)?;
                pipeline.push(Attribute::new(name, copies[0].value.clone()));
                let array = Expr::call(
                    "array_repeat",
                    [Expr::Literal(Literal::Boolean(true)), Expr::Column(vec![name.to_owned()])],
                );
                let expr = Box::new(Expr::call("explode", [array]));
                self.with_columns(pipeline, &[Expr::Alias { expr, name: name.to_owned(), metadata: None }.into()])?;
                self.drop_columns(pipeline, &[], &[name.to_owned()])?;
            }
        }
        Ok(())
    }

    /// Keeps the rows of `pipeline` in `cache`, for as long as the names after the first `resolved` mean the same.
    pub(super) fn cache(&self, pipeline: &mut Pipeline, cache: &Arc<Cache>, resolved: usize) -> Result<()> {
        let meaning = BuildHasherDefault::<DefaultHasher>::new().hash_one((&self.resolved[resolved..], &self.conf));
        pipeline.forget_unseen();
        let (mut items, mut outputs) = (pipeline.columns.clone(), Vec::new());
        for item in &mut items {
            let column = self.fresh(&item.name);
            outputs.push(build::named(item.expr(), &column));
            *item = item.clone().at(column);
        }
        pipeline.wrap(|plan| Ok(cached(build::project(plan, outputs)?, Arc::clone(cache), meaning)))?;
        pipeline.select(items);
        pipeline.forget_unseen();
        Ok(())
    }

    /// Each alias is a column of its own, so its name is ambiguous beside a namesake, even one of the same value.
    fn separate<'n>(&self, pipeline: &mut Pipeline, aliases: impl IntoIterator<Item = &'n String>) {
        for position in aliases
            .into_iter()
            .flat_map(|name| self.positions(pipeline, name).into_iter().skip(1))
            .collect::<BTreeSet<_>>()
        {
            let copy = pipeline.columns[position].clone();
            let column = self.fresh(&copy.name);
            pipeline.compute(column.clone(), &copy);
            pipeline.columns[position] = copy.at(column);
        }
    }

    /// The positions of the visible columns that are called `name`, which is taken as it stands.
    pub(super) fn positions(&self, pipeline: &Pipeline, name: &str) -> Vec<usize> {
        let is_meant =
            |at: &usize| !pipeline.columns[*at].hidden && self.conf.same_name(&pipeline.columns[*at].name, name);
        pipeline.names.positions(name).iter().copied().filter(is_meant).collect()
    }

    /// Computes `items`, and makes them the columns of the result. If one aggregates, the result is one row.
    fn select_values(&mut self, pipeline: &mut Pipeline, mut items: Vec<Attribute>) -> Result<()> {
        let aggregates = items.iter().any(|item| build::contains(&item.value.expr, is_aggregate));
        if aggregates {
            let input = pipeline.columns.clone();
            pipeline.wrap(|plan| {
                let plan = self.compute_aggregates(plan, Vec::new(), &mut exprs_of(&mut items))?;
                match missing(items.iter().map(|item| &item.value.expr), &plan, &input) {
                    Some(column) => Err(not_grouped(column, false, false)),
                    None => Ok(plan),
                }
            })?;
            pipeline.select(Vec::new());
            pipeline.forget_unseen();
        }
        self.compute(pipeline, &mut items)?;
        pipeline.select(items);
        Ok(())
    }

    /// Computes `items`, which hold no aggregate, and makes each a plain column.
    pub(super) fn compute(&self, pipeline: &mut Pipeline, items: &mut [Attribute]) -> Result<()> {
        let needs_operator = |expr: &DfExpr| {
            needs_join(expr)
                || is_window(expr)
                || is_generator(expr)
                || is_shared(expr)
                || functions::TimeWindow::is(expr)
        };
        if items.iter().any(|item| build::contains(&item.value.expr, needs_operator)) {
            pipeline.wrap(|plan| self.compute_operators(plan, &mut exprs_of(items), false))?;
        }
        for item in items.iter_mut().filter(|item| item.value.expr.try_as_col().is_none()) {
            let column = self.fresh(&item.name);
            pipeline.compute(column.clone(), item);
            *item = item.clone().at(column);
        }
        Ok(())
    }

    fn with_columns(&mut self, pipeline: &mut Pipeline, items: &[NamedExpr]) -> Result<()> {
        let mut items = self.select_list(items, pipeline.scope())?;
        let mut seen = HashSet::new();
        let key = |name: &String| if self.conf.case_sensitive { name.clone() } else { name.to_lowercase() };
        if let Some(item) = items.iter().find(|item| !seen.insert(key(&item.name))) {
            return Err(SqlError::new(
                "COLUMN_ALREADY_EXISTS",
                format!("The column {} is given twice.", item.quoted()),
            ));
        }
        if items.iter().any(|item| build::contains(&item.value.expr, is_aggregate)) {
            let kept = pipeline.visible().filter(|column| !seen.contains(&key(&column.name)));
            let items = kept.cloned().chain(items).collect();
            return self.select_values(pipeline, items);
        }
        self.compute(pipeline, &mut items)?;
        for item in items {
            match &self.positions(pipeline, &item.name)[..] {
                [] => pipeline.push(item),
                positions => positions.iter().for_each(|&position| pipeline.replace(position, item.clone())),
            }
        }
        Ok(())
    }

    /// As in Spark, what is not a column of the DataFrame is passed over.
    fn drop_columns(&mut self, pipeline: &mut Pipeline, columns: &[Expr], names: &[String]) -> Result<()> {
        let mut positions: Vec<_> = names.iter().flat_map(|name| self.positions(pipeline, name)).collect();
        for expr in columns {
            match self.expr(expr, pipeline.scope()) {
                Ok(found) => {
                    let namesakes = self.positions(pipeline, &found.name).into_iter();
                    positions.extend(namesakes.filter(|&at| pipeline.columns[at].value == found.value));
                }
                Err(error) if error.class().is_some_and(|class| class.starts_with("AMBIGUOUS")) => return Err(error),
                Err(_) => {}
            }
        }
        positions.sort_unstable();
        positions.dedup();
        pipeline.remove(&positions);
        Ok(())
    }

    /// The one of `columns` that is called like `field`, in its type, or NULL if there is none.
    fn conform(&self, columns: &[Attribute], field: &StructField, details: &Details) -> Result<Attribute> {
        let (name, target) = (std::slice::from_ref(&field.name), &field.data_type);
        let value = match self.find(name, columns)? {
            Some(column) => column.value,
            None if details.not_null => return Err(unresolved_column(name, columns)),
            None => functions::cast(TypedExpr::null(), target, &self.conf)?,
        };
        if details.not_null && !value.details.not_null {
            let message = format!("Column or field {} is nullable, and is required not to be.", quoted(name));
            return Err(SqlError::new("NULLABLE_COLUMN_OR_FIELD", message));
        }
        let metadata = details.metadata.clone().or(value.details.metadata.clone());
        let mut value = match (&value.data_type, target) {
            (source, _) if source == target => value,
            (SparkType::Struct(_), SparkType::Struct(fields)) => {
                let parts = self.fields(&Attribute::new(&field.name, value.clone()))?;
                let part = |(index, field)| self.conform(&parts, field, &details.part(index));
                self.rebuild_struct(&value, fields.iter().enumerate().map(part).collect::<Result<_>>()?)?
            }
            (SparkType::Array(_), SparkType::Array(_)) | (SparkType::Map(..), SparkType::Map(..)) => {
                functions::convert_parts(value, target, &self.conf, |index, part, target| {
                    let field = StructField { name: "element".into(), data_type: target.clone() };
                    Ok(self.conform(&[Attribute::new(&field.name, part)], &field, &details.part(index))?.value)
                })?
            }
            (source, _) if can_store(source, target) => {
                functions::cast(value, target, &SqlConf { ansi: true, ..self.conf.clone() })?
            }
            (source, _) => {
                let message = format!("{} is of the type {}, and not {}.", quoted(name), source.sql(), target.sql());
                return Err(SqlError::new("INVALID_COLUMN_OR_FIELD_DATA_TYPE", message));
            }
        };
        value.details.metadata = metadata;
        Ok(Attribute::new(&field.name, value))
    }

    /// Resolves `order`, and lets `add` make the operator that uses it.
    fn order(
        &mut self,
        pipeline: &mut Pipeline,
        order: &[SortOrder],
        add: impl FnOnce(LogicalPlan, Vec<SortExpr>) -> LogicalPlan,
    ) -> Result<()> {
        let scope = Scope { items: &pipeline.columns, ..pipeline.scope().with_dropped() };
        let mut order = self.sort_orders(order, scope, false)?;
        pipeline.wrap(|plan| {
            let plan =
                self.join_subqueries(plan, &mut order.iter_mut().map(|key| &mut key.expr).collect::<Vec<_>>())?;
            Ok(add(plan, order))
        })
    }

    /// As in Spark, the other columns come from each group's first row, and so do those that have been dropped.
    fn deduplicate(&mut self, pipeline: &mut Pipeline, names: Option<&[String]>) -> Result<()> {
        let mut keys: Vec<_> = (0..pipeline.columns.len()).filter(|&at| !pipeline.columns[at].hidden).collect();
        if let Some(names) = names {
            keys.clear();
            for name in names {
                let positions = self.positions(pipeline, name);
                if positions.is_empty() {
                    return Err(unresolved_column(std::slice::from_ref(name), &pipeline.columns));
                }
                keys.extend(positions);
            }
        }
        let keys: IndexMap<_, _> =
            keys.into_iter().map(|at| &pipeline.columns[at].value).map(|key| (key.expr.clone(), key.clone())).collect();
        keys.values().try_for_each(|key| check_distinct(&key.data_type))?;
        // With no key at all there would be a row even for no input.
        if keys.is_empty() {
            return pipeline.wrap(|plan| Ok(LogicalPlanBuilder::new(plan).limit(0, Some(1))?.build()?));
        }
        let mut items: Vec<_> = pipeline.reachable().map(|column| column.clone()).collect();
        for item in items.iter_mut().filter(|item| !keys.contains_key(&item.value.expr)) {
            item.value.expr =
                functions::aggregate("first", vec![item.value.clone()], Modifiers::default(), &self.conf)?.expr;
        }
        pipeline.wrap(|plan| self.compute_aggregates(plan, keys.into_values().collect(), &mut exprs_of(&mut items)))?;
        pipeline.reachable().zip(items).for_each(|(column, item)| *column = item);
        Ok(())
    }

    fn repartition(&mut self, pipeline: &mut Pipeline, count: Option<usize>, by: &Partitioning) -> Result<()> {
        let keys = match by {
            Partitioning::Range(order) => {
                return self.order(pipeline, order, |plan, order| arrange(plan, Layout::Range(count, order)));
            }
            Partitioning::Hash(keys) => keys,
            Partitioning::Id(id) => std::slice::from_ref(id),
        };
        let mut keys = self.exprs(keys, pipeline.scope().with_dropped())?;
        let is_misplaced = |expr: &DfExpr| is_aggregate(expr) || is_window(expr) || needs_join(expr);
        if let Some(key) = keys.iter().find(|key| build::contains(&key.value.expr, is_misplaced)) {
            let message = format!("Cannot partition by \"{}\". Make it a column first.", key.name);
            return Err(SqlError::new("UNSUPPORTED_EXPR_FOR_OPERATOR", message));
        }
        let layout = match (by, count) {
            (Partitioning::Id(_), Some(count)) => {
                let id = keys.remove(0);
                if id.value.data_type != SparkType::Integer {
                    let message = format!("A partition id must be an INT, and \"{}\" is not.", id.name);
                    return Err(SqlError::new("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", message));
                }
                Layout::ById(count, id.value.expr)
            }
            _ if keys.is_empty() => Layout::Spread(count),
            _ if keys.iter().any(|key| key.value.data_type.contains(|part| *part == SparkType::Variant)) => {
                return Err(SqlError::new(
                    "UNSUPPORTED_FEATURE.PARTITION_BY_VARIANT",
                    "Cannot partition by a VARIANT.",
                ));
            }
            // With a count, a user can see which partition has a row.
            (_, Some(count))
                if !keys.iter().any(|key| key.value.data_type.contains(|it| matches!(it, SparkType::Map(..)))) =>
            {
                Layout::ById(
                    count,
                    functions::call("hash", keys.into_iter().map(|key| key.value).collect(), &self.conf)?.expr,
                )
            }
            _ => Layout::Hash(count, keys.into_iter().map(|key| functions::normalize(key.value).expr).collect()),
        };
        pipeline.wrap(|plan| Ok(arrange(plan, layout)))
    }
}

fn exprs_of(items: &mut [Attribute]) -> Vec<&mut DfExpr> {
    items.iter_mut().map(|item| &mut item.value.expr).collect()
}

/// Whether Spark's ANSI rules for storing a value allow the cast.
fn can_store(source: &SparkType, target: &SparkType) -> bool {
    match (source, target) {
        (SparkType::Null, _) => true,
        (SparkType::Array(source), SparkType::Array(target)) => can_store(source, target),
        (SparkType::Map(key, value), SparkType::Map(to_key, to)) => can_store(key, to_key) && can_store(value, to),
        (_, SparkType::String) => !source.is_nested(),
        _ => {
            source == target
                || (source.is_numeric() && target.is_numeric())
                || (source.is_datetime() && target.is_datetime())
        }
    }
}
