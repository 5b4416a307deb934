//! Spark's rules for names and structure: from the unresolved plan to a DataFusion plan that needs no more analysis.
//!
//! Spark's names ignore case and may repeat, and DataFusion's do neither. So the two are kept apart: every column of
//! the DataFusion plan has a name of its own, such as `price#12`, and a [`Relation`] says what SQL calls it.
//! Types, coercion and operators belong to [`crate::functions`].

mod aggregate;
mod arguments;
mod build;
mod chain;
mod common_table;
mod decorrelate;
mod expr;
mod frame;
mod generator;
mod grouping_sets;
mod join;
mod lambda;
mod lateral;
mod missing_values;
mod nested;
mod origin;
mod padding;
mod pipeline;
mod pivot;
mod python;
mod routine;
mod scope;
mod select;
mod set_operation;
mod subquery;
mod table;
mod time;
mod view;
mod window;

use std::cell::Cell;

use datafusion::common::Column;
use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan, LogicalPlanBuilder};
use firesteel_conf::SparkConf;

use crate::catalog::Catalog;
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::limits::{self, MAX_DEPTH, MAX_OPERATORS};
use crate::plan::{Expr, Plan, SqlFunction};
use crate::types::{Details, SparkType, StructField};
use common_table::CommonTable;
use expr::Clause;
use scope::{Attribute, Scope};

pub(crate) use scope::quoted;
pub(crate) use view::{constant, view_columns};

/// A query that is ready to run.
#[derive(Clone, Debug)]
pub struct Query {
    /// Not yet optimized. It has explicit casts, and no subqueries but uncorrelated scalar ones.
    pub plan: LogicalPlan,
    /// Spark's names and types of the plan's columns.
    pub schema: Vec<StructField>,
    /// One for each column.
    pub details: Vec<Details>,
}

impl Query {
    /// A query of which no more is known than its columns' names and types.
    pub(crate) fn new(plan: LogicalPlan, schema: Vec<StructField>) -> Self {
        Self { plan, details: vec![Details::default(); schema.len()], schema }
    }

    /// The columns of a table that holds the query's rows.
    pub(crate) fn columns(&self) -> Vec<crate::plan::Column> {
        self.schema.iter().zip(&self.details).map(|(field, details)| padding::column(field.clone(), details)).collect()
    }
}

/// Resolves `plan` against the views of `catalog`.
pub fn analyze(plan: &Plan, catalog: &Catalog, conf: &SparkConf) -> Result<Query> {
    limits::with_deep_stack(0, || {
        let mut analyzer = Analyzer::new(catalog, conf)?;
        let Relation { plan, columns } = analyzer.relation(plan)?.visible();
        let is_result = plan.schema().fields().len() == columns.len()
            && columns.iter().zip(build::columns(&plan)).all(|(column, found)| column.value.expr == found);
        let outputs = columns.iter().map(|column| build::named(column.expr(), &analyzer.fresh(&column.name)));
        Ok(Query {
            plan: aggregate::fence_keyless(if is_result { plan } else { build::project(plan, outputs)? })?,
            schema: columns.iter().map(Attribute::field).collect(),
            details: columns.iter().map(|column| column.value.details.clone()).collect(),
        })
    })
}

/// Fails unless `function`, which is about to be created, can be called.
pub(crate) fn check_function(function: &SqlFunction, catalog: &Catalog, conf: &SparkConf) -> Result<()> {
    Analyzer::new(catalog, conf)?.check_function(function)
}

/// A resolved plan, and the columns that SQL can see in it. The plan may have more.
#[derive(Clone)]
struct Relation {
    plan: LogicalPlan,
    columns: Vec<Attribute>,
}

impl Relation {
    /// Drops the columns that only a qualified name reaches.
    fn visible(mut self) -> Self {
        self.columns.retain(|column| !column.hidden);
        self
    }
}

struct Analyzer<'a> {
    catalog: &'a Catalog,
    spark_conf: &'a SparkConf,
    /// The session's settings, or inside a view those from when it was created.
    conf: SqlConf,
    /// The common table expressions in scope, innermost last.
    common_tables: Vec<CommonTable>,
    /// The views being expanded, innermost last.
    views: Vec<view::OpenView>,
    /// Inside a subquery, the columns of the query around it. As in Spark, it sees no further out.
    outer: Vec<Attribute>,
    /// The lambdas around the expression being resolved, innermost last.
    lambdas: Vec<lambda::OpenLambda>,
    /// The aggregates of those columns that the subquery has used, each with the column that will hold it.
    outer_aggregates: Vec<DfExpr>,
    /// The same of finished subqueries, for the query around them to compute.
    owed_aggregates: Vec<DfExpr>,
    /// Counts the places where a recursive table reads itself.
    level_uses: usize,
    /// How many SQL functions are being written out.
    call_depth: usize,
    frames: origin::Frames,
    next_id: Cell<usize>,
    depth: usize,
    /// The greatest `depth` so far.
    deepest: usize,
    operators: usize,
    /// Counts the calls, such as `rand()`, that give another value each time.
    volatile_calls: usize,
    /// Identifies each table, view and Python function that has been used so far.
    resolved: Vec<u64>,
}

impl<'a> Analyzer<'a> {
    fn new(catalog: &'a Catalog, spark_conf: &'a SparkConf) -> Result<Self> {
        Ok(Self {
            catalog,
            spark_conf,
            conf: SqlConf::new(spark_conf)?,
            common_tables: Vec::new(),
            views: Vec::new(),
            outer: Vec::new(),
            lambdas: Vec::new(),
            outer_aggregates: Vec::new(),
            owed_aggregates: Vec::new(),
            level_uses: 0,
            call_depth: 0,
            frames: Default::default(),
            next_id: Cell::new(0),
            depth: 0,
            deepest: 0,
            operators: 0,
            volatile_calls: 0,
            resolved: Vec::new(),
        })
    }

    /// A column that no other in the plan is named like. `hint` only makes plans easier to read.
    fn fresh(&self, hint: &str) -> Column {
        let id = self.next_id.replace(self.next_id.get() + 1);
        let hint: String = hint.chars().take_while(|ch| ch.is_alphanumeric() || *ch == '_').take(32).collect();
        Column::new_unqualified(format!("{hint}#{id}"))
    }

    /// Notes that a plan of this size and height goes at the current depth.
    fn count_operators(&mut self, operators: usize, height: usize) -> Result<()> {
        self.operators += operators;
        self.deepest = self.deepest.max(self.depth + height);
        // The parser bounds the text's depth, at a few operators a level. Views and WITH can add to that.
        if self.deepest > 6 * MAX_DEPTH {
            return Err(limits::too_deep());
        }
        if self.operators > MAX_OPERATORS {
            return Err(limits::too_many_operators());
        }
        Ok(())
    }

    fn relation(&mut self, plan: &Plan) -> Result<Relation> {
        self.count_operators(1, 1)?;
        self.depth += 1;
        let (level_uses, owed) = (self.level_uses, self.owed_aggregates.len());
        let relation = self.operator(plan);
        self.depth -= 1;
        if relation.is_ok() && self.level_uses > level_uses && common_table::needs_all_rows(plan) {
            return Err(common_table::misplaced_level());
        } else if relation.is_ok() && self.owed_aggregates.len() > owed {
            let message = "Only a subquery in HAVING can aggregate the columns of the query around it.";
            return Err(SqlError::new("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.CORRELATED_REFERENCE", message));
        }
        relation
    }

    fn operator(&mut self, plan: &Plan) -> Result<Relation> {
        match plan {
            Plan::OneRow => Ok(Relation { plan: LogicalPlanBuilder::empty(true).build()?, columns: Vec::new() }),
            Plan::Table(name) => self.table(name),
            Plan::TableFunction { name, args } => self.table_function(name, args),
            Plan::PythonTable(call) => self.python_table(call),
            Plan::Values(rows) => self.values(rows),
            Plan::Alias { input, name, columns } => self.alias(input, name.as_deref(), columns),
            Plan::With { tables, body } => self.with(tables, |this| this.relation(body)),
            Plan::Files(files) => self.scan_files("files", files),
            Plan::Analyzed(query) => self.analyzed(query),
            Plan::Chain(chain) => self.chain(chain),
            Plan::UnionByName { inputs, allow_missing } => self.union_by_name(inputs, *allow_missing),
            Plan::Referring { references, body } => self.referring(references, body),
            Plan::Filter { input, condition } => {
                let Relation { plan, columns } = self.relation(input)?;
                let condition = self.condition(condition, Scope::of(&columns), Clause::Where)?;
                Ok(Relation { plan: self.filter(plan, condition)?, columns })
            }
            Plan::Pivot(pivot) => self.pivot(pivot),
            Plan::Unpivot(unpivot) => self.unpivot(unpivot),
            Plan::Select(select) => self.select(select, &[], &select::sorted),
            Plan::LateralView(view) => self.lateral_view(view),
            Plan::Sort { input, order } => self.sort(input, order, &select::sorted),
            Plan::Distribute { input, keys, order } => self.distribute(input, keys, order),
            Plan::LateralJoin { left, right, kind, condition } => {
                self.lateral_join(left, right, *kind, condition.as_ref())
            }
            Plan::Recursive(table) => self.recursive(table),
            Plan::Join { left, right, kind, criteria } => self.join(left, right, *kind, criteria),
            Plan::SetOperation { operator, all, inputs } => self.set_operation(*operator, *all, inputs),
            Plan::Limit { input, limit, offset } => {
                let Relation { plan, columns } = self.relation(input)?;
                let limit = limit.as_ref().map(|limit| self.row_count("limit", limit, &columns)).transpose()?;
                let offset = offset.as_ref().map(|offset| self.row_count("offset", offset, &columns)).transpose()?;
                Ok(Relation {
                    plan: LogicalPlanBuilder::new(plan).limit(offset.unwrap_or(0), limit)?.build()?,
                    columns,
                })
            }
        }
    }

    /// The value of a `LIMIT` or an `OFFSET`.
    fn row_count(&mut self, clause: &str, expr: &Expr, columns: &[Attribute]) -> Result<usize> {
        let Attribute { name, value, .. } = self.expr(expr, Scope::of(columns))?;
        let invalid = |class: &str, rule: &str| {
            let message = format!("The {clause} expression \"{name}\" is invalid. It must {rule}.");
            SqlError::new(format!("INVALID_LIMIT_LIKE_EXPRESSION.{class}"), message)
        };
        match (constant_integer(&value)?, value.data_type == SparkType::Integer) {
            (None, _) => Err(invalid("IS_UNFOLDABLE", "be a constant")),
            (_, false) => Err(invalid("DATA_TYPE", &format!("be an INT, not {}", value.data_type.sql()))),
            (Some(None), _) => Err(invalid("IS_NULL", "not be NULL")),
            (Some(Some(count)), _) => usize::try_from(count).map_err(|_| invalid("IS_NEGATIVE", "not be negative")),
        }
    }
}

/// `None` if `value` is not a constant, and `Some(None)` if it is NULL or is not an INT or a BIGINT.
fn constant_integer(value: &TypedExpr) -> Result<Option<Option<i64>>> {
    use datafusion::common::ScalarValue::{Int32, Int64};
    Ok(value.constant()?.map(|constant| match constant {
        Int32(value) => value.map(i64::from),
        Int64(value) => value,
        _ => None,
    }))
}
