//! `WITH RECURSIVE`. The driver runs one level after another, each as a query of its own, before the query that reads them.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{DFSchemaRef, TableReference};
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::{
    Expr, Extension, FetchType, LogicalPlan, Projection, SkipType, SubqueryAlias, Union, UserDefinedLogicalNodeCore,
};
use firesteel_conf::SparkConf;
use firesteel_core::SparkContext;

use super::dataset::Dataset;
use super::planner::Planner;
use super::{Cache, cache, keys, local_relation};
use crate::error::{Result, SqlError};
use crate::types::{SparkType, StructField};

/// A level of up to this many bytes moves to the driver, so that many small ones make neither a long lineage nor many tasks.
const SMALL_LEVEL_BYTES: u64 = 1 << 20;

/// The rows of `first`, then those that `step` gives for them as the table `previous`, and so on while there are any.
/// The two have the same columns, which have no qualifier.
pub(crate) fn recursion(
    first: LogicalPlan,
    step: LogicalPlan,
    previous: TableReference,
    max_level: Option<usize>,
) -> LogicalPlan {
    LogicalPlan::Extension(Extension { node: Arc::new(Recursion { first, step, previous, max_level }) })
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Hash)]
struct Recursion {
    first: LogicalPlan,
    step: LogicalPlan,
    previous: TableReference,
    max_level: Option<usize>,
}

impl UserDefinedLogicalNodeCore for Recursion {
    fn name(&self) -> &str {
        "Recursion"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.first, &self.step]
    }

    fn schema(&self) -> &DFSchemaRef {
        self.first.schema()
    }

    fn expressions(&self) -> Vec<Expr> {
        Vec::new()
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Recursion: {}", self.previous)
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, mut inputs: Vec<LogicalPlan>) -> DataFusionResult<Self> {
        Ok(Self { step: inputs.swap_remove(1), first: inputs.swap_remove(0), previous: self.previous.clone(), ..*self })
    }
}

fn as_recursion(node: &LogicalPlan) -> Option<&Recursion> {
    if let LogicalPlan::Extension(extension) = node { extension.node.as_any().downcast_ref() } else { None }
}

/// `plan` with the first two levels of each recursion, which show how all would run.
pub(super) fn outline(plan: LogicalPlan) -> Result<LogicalPlan> {
    let outlined = plan.transform_up_with_subqueries(|node| match as_recursion(&node) {
        Some(it) => Ok(Transformed::yes(union(vec![it.first.clone(), it.step_after(&it.first)?])?)),
        None => Ok(Transformed::no(node)),
    })?;
    Ok(outlined.data)
}

/// How many rows of a recursion the operators above it want.
#[derive(Clone, Copy)]
enum Wanted {
    /// All, and more than the setting allows are an error.
    Allowed,
    First(usize),
    /// All, however many: `LIMIT ALL`.
    All,
}

pub(super) struct Runner<'a, F> {
    pub sc: &'a SparkContext,
    pub conf: &'a SparkConf,
    pub distribute: F,
}

impl<'a, F: Fn(LogicalPlan) -> Result<(Planner<'a>, Dataset)>> Runner<'a, F> {
    /// Replaces each recursion in `plan` by its rows.
    pub(super) fn run_all(&self, plan: LogicalPlan) -> Result<LogicalPlan> {
        if !plan.exists(|node| Ok(as_recursion(node).is_some()))? {
            return Ok(plan);
        }
        self.replace(plan, Wanted::Allowed, &mut Vec::new())
    }

    /// The uses of one table share its rows, which are among the `known` ones after the first.
    fn replace(
        &self,
        plan: LogicalPlan,
        wanted: Wanted,
        known: &mut Vec<(LogicalPlan, LogicalPlan)>,
    ) -> Result<LogicalPlan> {
        if let Some((_, rows)) = known.iter().find(|(recursion, _)| *recursion == plan) {
            return Ok(rows.clone());
        } else if let Some(recursion) = as_recursion(&plan) {
            let rows = self.run(recursion, wanted)?;
            known.extend((!matches!(wanted, Wanted::First(_))).then(|| (plan, rows.clone())));
            return Ok(rows);
        }
        let wanted = match (&plan, wanted) {
            // The analyzer puts a limit over an aggregate that has one row anyway.
            (LogicalPlan::Limit(limit), Wanted::All) if matches!(*limit.input, LogicalPlan::Aggregate(_)) => wanted,
            (LogicalPlan::Limit(limit), _) => match (limit.get_skip_type()?, limit.get_fetch_type()?) {
                (SkipType::Literal(skip), FetchType::Literal(Some(fetch))) => Wanted::First(skip + fetch),
                (SkipType::Literal(0), _) => Wanted::All,
                _ => Wanted::Allowed,
            },
            (LogicalPlan::Projection(_) | LogicalPlan::SubqueryAlias(_), _) | (_, Wanted::All) => wanted,
            _ => Wanted::Allowed,
        };
        Ok(plan.map_children(|input| Ok(Transformed::yes(self.replace(input, wanted, known)?)))?.data)
    }

    fn run(&self, recursion: &Recursion, wanted: Wanted) -> Result<LogicalPlan> {
        let limit = |key| self.conf.get::<i64>(key).map(|limit| usize::try_from(limit).unwrap_or(usize::MAX));
        let max_level = recursion.max_level.map_or_else(|| limit(&keys::RECURSION_LEVEL_LIMIT), Ok)?;
        let max_rows = match wanted {
            Wanted::Allowed => limit(&keys::RECURSION_ROW_LIMIT)?,
            Wanted::First(rows) => rows,
            Wanted::All => usize::MAX,
        };
        let (mut parts, mut small, mut rows, mut next) = (Vec::new(), Vec::new(), 0, recursion.first.clone());
        for level in 1.. {
            let kept = Arc::new(Cache::default());
            let mut scan = cache::scan(cache::cached(next, Arc::clone(&kept), 0), &self.distribute)?;
            let (count, bytes) = kept.size();
            rows += count;
            if count == 0 {
                break;
            } else if level > max_level {
                let message = format!("The recursion goes on past {max_level} levels. Raise MAX RECURSION LEVEL.");
                return Err(SqlError::new("RECURSION_LEVEL_LIMIT_EXCEEDED", message));
            } else if rows >= max_rows && matches!(wanted, Wanted::Allowed) {
                let message = format!("The recursion reaches {max_rows} rows. Read it with LIMIT ALL to allow more.");
                return Err(SqlError::new("RECURSION_ROW_LIMIT_EXCEEDED", message));
            } else if bytes <= SMALL_LEVEL_BYTES {
                let (start, (planner, result)) = (small.len(), (self.distribute)(scan)?);
                planner.run(&result, &mut |batch| {
                    small.push(batch);
                    Ok(())
                })?;
                scan = self.local(recursion, &small[start..])?;
            } else {
                parts.extend([self.local(recursion, &std::mem::take(&mut small))?, scan.clone()]);
            }
            if rows >= max_rows {
                break;
            }
            next = recursion.step_after(&scan)?;
        }
        parts.push(self.local(recursion, &small)?);
        union(parts)
    }

    fn local(&self, recursion: &Recursion, batches: &[RecordBatch]) -> Result<LogicalPlan> {
        let fields = recursion.schema().fields().iter().map(|field| {
            Ok(StructField { name: field.name().clone(), data_type: SparkType::from_arrow(field.data_type())? })
        });
        named_like(local_relation(self.sc, &fields.collect::<Result<Vec<_>>>()?, batches)?, recursion.schema())
    }
}

impl Recursion {
    /// The level that follows `rows`.
    fn step_after(&self, rows: &LogicalPlan) -> Result<LogicalPlan> {
        let step = self.step.clone().transform_down_with_subqueries(|node| match &node {
            LogicalPlan::TableScan(scan) if scan.table_name == self.previous => {
                let rows =
                    SubqueryAlias::try_new(Arc::new(named_like(rows.clone(), node.schema())?), self.previous.clone())?;
                Ok(Transformed::new(LogicalPlan::SubqueryAlias(rows), true, TreeNodeRecursion::Jump))
            }
            _ => Ok(Transformed::no(node)),
        })?;
        Ok(step.data)
    }
}

/// `plan` with the names of the columns of `schema`.
fn named_like(plan: LogicalPlan, schema: &DFSchemaRef) -> Result<LogicalPlan> {
    let columns = plan.schema().columns().into_iter().zip(schema.fields());
    let renamed = columns.map(|(column, field)| Expr::Column(column).alias(field.name())).collect();
    Ok(LogicalPlan::Projection(Projection::try_new(renamed, Arc::new(plan))?))
}

fn union(mut parts: Vec<LogicalPlan>) -> Result<LogicalPlan> {
    if parts.len() == 1 {
        return Ok(parts.remove(0));
    }
    Ok(LogicalPlan::Union(Union::try_new(parts.into_iter().map(Arc::new).collect())?))
}
