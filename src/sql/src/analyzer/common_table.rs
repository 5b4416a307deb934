//! `WITH`, recursive or not.

use std::sync::Arc;

use datafusion::arrow::datatypes::{Field, Schema};
use datafusion::common::TableReference;
use datafusion::datasource::empty::EmptyTable;
use datafusion::datasource::provider_as_source;
use datafusion::logical_expr::{Expr as DfExpr, LogicalPlanBuilder};

use super::scope::Attribute;
use super::table::renamed;
use super::{Analyzer, Relation, build};
use crate::error::{Result, SqlError};
use crate::execution::{self, Cache};
use crate::functions;
use crate::plan::{Expr, Plan, Recursive, SetOperator};

/// One definition of a `WITH` clause. It is resolved once, and every use shares the plan.
#[derive(Default)]
pub(super) struct CommonTable {
    name: String,
    /// A recursive one has none until its first part is resolved.
    relation: Option<Relation>,
    operators: usize,
    height: usize,
    /// Whether it stands for the rows of the level before, in its own definition.
    is_level: bool,
    /// Where its rows are kept if they are random, so that all uses see the same.
    cache: Option<Arc<Cache>>,
    uses: usize,
}

impl Analyzer<'_> {
    /// Resolves `body` with `tables` in scope.
    pub(super) fn with(
        &mut self,
        tables: &[(String, Plan)],
        body: impl FnOnce(&mut Self) -> Result<Relation>,
    ) -> Result<Relation> {
        let (outer_tables, mut names) = (self.common_tables.len(), std::collections::HashSet::new());
        for (name, query) in tables {
            if !names.insert(name) {
                return Err(SqlError::new("DUPLICATED_CTE_NAMES", format!("WITH defines `{name}` twice.")));
            }
            let (operators, volatile_calls) = (self.operators, self.volatile_calls);
            let deepest = std::mem::replace(&mut self.deepest, self.depth);
            let mut relation = self.relation(query)?.visible();
            let cache = (self.volatile_calls > volatile_calls).then(Arc::default);
            if let Some(cache) = &cache {
                if !relation.plan.all_out_ref_exprs().is_empty() {
                    return Err(SqlError::unsupported(
                        "a WITH that has both random values and an outer query's columns",
                    ));
                }
                relation = self.with_fresh_columns(relation)?;
                relation.plan = execution::cached(relation.plan, Arc::clone(cache), 0);
            }
            self.common_tables.push(CommonTable {
                name: name.clone(),
                relation: Some(relation),
                // A definition costs nothing until it is used.
                operators: std::mem::replace(&mut self.operators, operators) - operators,
                height: std::mem::replace(&mut self.deepest, deepest) - self.depth,
                cache,
                ..CommonTable::default()
            });
        }
        let Relation { plan, columns } = body(self)?;
        let needless: Vec<_> =
            self.common_tables.drain(outer_tables..).filter(|it| it.uses == 1).filter_map(|it| it.cache).collect();
        let is_needless = |cache: &Arc<Cache>| needless.iter().any(|other| Arc::ptr_eq(cache, other));
        Ok(Relation { plan: if needless.is_empty() { plan } else { execution::uncached(plan, is_needless)? }, columns })
    }

    pub(super) fn table(&mut self, name: &[String]) -> Result<Relation> {
        let is_named = |table: &CommonTable| matches!(name, [name] if self.conf.same_name(&table.name, name));
        let Some(index) = self.common_tables.iter().rposition(is_named) else { return self.named_table(name) };
        let table = &mut self.common_tables[index];
        let relation = table.relation.clone().ok_or_else(|| {
            let message = format!("`{}` must be a UNION ALL, of which only the last query reads it.", table.name);
            SqlError::new("INVALID_RECURSIVE_CTE", message)
        })?;
        table.uses += 1;
        self.volatile_calls += usize::from(table.cache.is_some());
        self.level_uses += usize::from(table.is_level);
        let (operators, height) = (table.operators, table.height);
        self.count_operators(operators, height)?;
        self.reuse(&name[0], relation)
    }

    pub(super) fn recursive(&mut self, table: &Recursive) -> Result<Relation> {
        let index = self.common_tables.len();
        self.common_tables.push(CommonTable { name: table.name.clone(), is_level: true, ..CommonTable::default() });
        let level_uses = self.level_uses;
        let relation = self.levels(table, &table.query, index)?;
        self.level_uses = level_uses;
        self.common_tables.truncate(index);
        renamed(relation, Some(&table.name), &table.columns, "ASSIGNMENT_ARITY_MISMATCH")
    }

    /// Resolves `query`, which is that of `table` or its body. The table is at `index` among those in scope.
    fn levels(&mut self, table: &Recursive, query: &Plan, index: usize) -> Result<Relation> {
        let (all, first, step) = match query {
            Plan::With { tables, body } => return self.with(tables, |this| this.levels(table, body, index)),
            Plan::SetOperation { operator: SetOperator::Union, all, inputs }
                if let [first @ .., step] = &inputs[..] =>
            {
                (*all, first, step)
            }
            query => return self.relation(query),
        };
        let first = self.set_operation(SetOperator::Union, all, first)?;
        let previous = TableReference::bare(self.fresh(&table.name).name);
        let level = self.level(&previous, &first.columns)?;
        self.common_tables[index].relation =
            Some(renamed(level, Some(&table.name), &table.columns, "ASSIGNMENT_ARITY_MISMATCH")?);
        let (volatile_calls, step) = (self.volatile_calls, self.relation(step)?.visible());
        if self.common_tables[index].uses == 0 || first.columns.len() != step.columns.len() {
            return self.combine(SetOperator::Union, all, vec![first, step]);
        } else if !all {
            let message = format!("The recursive table `{}` needs UNION ALL, and not UNION.", table.name);
            return Err(SqlError::new("UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE", message));
        } else if self.volatile_calls > volatile_calls {
            return Err(SqlError::unsupported("random values in the recursive part of WITH RECURSIVE"));
        }
        let Relation { plan, mut columns } = self.with_fresh_columns(first)?;
        let mut outputs = Vec::new();
        for (column, Attribute { value, .. }) in columns.iter_mut().zip(step.columns) {
            let types = [column.value.data_type.clone(), value.data_type.clone()];
            if functions::common_type(&types, &self.conf).as_ref() != Some(&types[0]) {
                let (name, first, later) = (column.quoted(), types[0].sql(), types[1].sql());
                let message = format!("{name} starts as {first}, which cannot hold the {later} of later levels.");
                return Err(SqlError::new("CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE", message));
            }
            let value = functions::coerce(value, &types[0], &self.conf)?;
            column.value.details = column.value.details.or(&value.details);
            outputs.extend(column.value.expr.try_as_col().map(|output| build::named(value.expr, output)));
        }
        let step = build::project(step.plan, outputs)?;
        Ok(Relation { plan: execution::recursion(plan, step, previous, table.max_level), columns })
    }

    /// A table called `name` with the names and types of `columns`, for which each level's rows stand in.
    fn level(&self, name: &TableReference, columns: &[Attribute]) -> Result<Relation> {
        let field =
            |column: &Attribute| Field::new(self.fresh(&column.name).name, column.value.data_type.to_arrow(), true);
        let table = EmptyTable::new(Arc::new(Schema::new(columns.iter().map(field).collect::<Vec<_>>())));
        let plan = LogicalPlanBuilder::scan(name.clone(), provider_as_source(Arc::new(table)), None)?.build()?;
        let column = |(like, expr): (&Attribute, DfExpr)| {
            let value = functions::TypedExpr::new(expr, like.value.data_type.clone());
            Attribute::new(&like.name, value.with(like.value.details.derived(false)))
        };
        Ok(Relation { columns: columns.iter().zip(build::columns(&plan)).map(column).collect(), plan })
    }
}

/// Whether `plan` needs all the rows of its input at once, which no level of a recursion has.
pub(super) fn needs_all_rows(plan: &Plan) -> bool {
    match plan {
        Plan::Select(select) => {
            let is_window = |expr: &Expr| matches!(expr, Expr::Function(call) if call.over.is_some());
            let aggregates = select.items.iter().any(|item| item.expr.has_aggregate() || is_window(&item.expr));
            aggregates || select.having.is_some() || select.group_by.is_some()
        }
        plan => matches!(plan, Plan::Sort { .. }),
    }
}

pub(super) fn misplaced_level() -> SqlError {
    let message = "A recursive table cannot read itself under an aggregate, a window or a sort, nor on the side of a \
                   join whose rows are not all kept.";
    SqlError::new("INVALID_RECURSIVE_REFERENCE.PLACE", message)
}
