//! `DataFrame.cache`: rows that the executors keep from one query to the next.
//!
//! They are kept as map output, one block for each partition. So they stay in memory while the budget allows, spill
//! otherwise, and are computed again from their lineage if an executor is lost.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::DFSchemaRef;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::datasource::{provider_as_source, source_as_provider};
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::{
    Expr, Extension, LogicalPlan, LogicalPlanBuilder, Projection, TableType, UserDefinedLogicalNodeCore,
};
use itertools::Itertools;
use parking_lot::Mutex;

use super::Plan;
use super::dataset::Dataset;
use super::exchange::{Shuffle, columns_of, project};
use super::metrics::capped;
use super::partitioner::Routing;
use super::planner::Planner;
use crate::datasource::FileTable;
use crate::error::Result;

/// Where the rows of one plan are kept, once a query has needed them. They are freed when it is dropped.
#[derive(Default)]
pub struct Cache {
    /// With the [version](Cached::version) of the plan that gave them.
    rows: Mutex<Option<(u64, Arc<Shuffle>)>>,
    is_released: AtomicBool,
}

impl Cache {
    /// Frees the rows, and keeps none from now on. A view may still have the cache in its plan.
    pub fn release(&self) {
        self.is_released.store(true, SeqCst);
        self.rows.lock().take();
    }

    pub fn is_released(&self) -> bool {
        self.is_released.load(SeqCst)
    }

    /// The cache whose rows `plan` gives as they are.
    pub(crate) fn of(mut plan: &LogicalPlan) -> Option<&Arc<Self>> {
        let is_column = |expr: &Expr| expr.clone().unalias().try_as_col().is_some();
        while let LogicalPlan::Projection(Projection { expr, input, .. }) = plan
            && expr.len() == input.schema().fields().len()
            && expr.iter().all(is_column)
        {
            plan = input;
        }
        as_cached(plan).map(|cached| &cached.cache)
    }

    /// How many rows and bytes it holds.
    pub(super) fn size(&self) -> (usize, u64) {
        self.rows
            .lock()
            .as_ref()
            .map_or((0, 0), |(_, shuffle)| (shuffle.by_each_partition().rows as usize, shuffle.bytes()))
    }
}

/// The rows of `input`, from `cache`. The columns of `input` must have no qualifier.
///
/// `meaning` is a digest of what its names stand for. Rows that were kept under another are computed again.
pub(crate) fn cached(input: LogicalPlan, cache: Arc<Cache>, meaning: u64) -> LogicalPlan {
    LogicalPlan::Extension(Extension { node: Arc::new(Cached { input, cache, meaning }) })
}

struct Cached {
    input: LogicalPlan,
    cache: Arc<Cache>,
    meaning: u64,
}

impl Cached {
    /// It changes with the files that the input reads, but not with its random seeds, which each analysis draws anew.
    fn version(&self) -> Result<u64> {
        let mut hasher = DefaultHasher::new();
        self.meaning.hash(&mut hasher);
        self.input.schema().fields().iter().for_each(|field| field.data_type().hash(&mut hasher));
        self.input.apply_with_subqueries(|node| {
            if let LogicalPlan::TableScan(scan) = node {
                source_as_provider(&scan.source)?.downcast_ref().map(FileTable::describe).hash(&mut hasher);
            }
            Ok(TreeNodeRecursion::Continue)
        })?;
        Ok(hasher.finish())
    }
}

impl fmt::Debug for Cached {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Cached")
    }
}

impl PartialEq for Cached {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.cache, &other.cache) && self.input == other.input
    }
}

impl Eq for Cached {}

impl PartialOrd for Cached {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self == other).then_some(Ordering::Equal)
    }
}

impl Hash for Cached {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.input.schema().hash(state);
    }
}

impl UserDefinedLogicalNodeCore for Cached {
    fn name(&self) -> &str {
        "Cached"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        self.input.schema()
    }

    fn expressions(&self) -> Vec<Expr> {
        Vec::new()
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, mut inputs: Vec<LogicalPlan>) -> DataFusionResult<Self> {
        Ok(Self { input: inputs.swap_remove(0), cache: Arc::clone(&self.cache), meaning: self.meaning })
    }
}

fn as_cached(node: &LogicalPlan) -> Option<&Cached> {
    if let LogicalPlan::Extension(extension) = node { extension.node.as_any().downcast_ref() } else { None }
}

/// `plan` without the caches that are `needless`.
pub(crate) fn uncached(plan: LogicalPlan, needless: impl Fn(&Arc<Cache>) -> bool) -> Result<LogicalPlan> {
    let input = |node| {
        let input = as_cached(&node).filter(|it| needless(&it.cache)).map(|it| it.input.clone());
        Ok(input.map_or(Transformed::no(node), Transformed::yes))
    };
    Ok(plan.transform_up_with_subqueries(input)?.data)
}

/// Replaces the cached parts of `plan` by scans of their rows. `distribute` computes those that are not there yet.
pub(super) fn scan<'a>(
    plan: LogicalPlan,
    distribute: impl Fn(LogicalPlan) -> Result<(Planner<'a>, Dataset)>,
) -> Result<LogicalPlan> {
    let scanned = plan.transform_down(|mut node| {
        while let Some(released) = as_cached(&node).filter(|it| it.cache.is_released()) {
            node = released.input.clone();
        }
        let Some(cached @ Cached { input, cache, .. }) = as_cached(&node) else { return Ok(Transformed::yes(node)) };
        let version = cached.version()?;
        let is_current = |(known, _): &(u64, _)| *known == version;
        // No lock is held meanwhile, so that a query that would wait for it can still be cancelled.
        let known = cache.rows.lock().clone().filter(is_current);
        let (_, shuffle) = match known {
            Some(known) => known,
            None => {
                let (planner, rows) = distribute(input.clone())?;
                let tasks = planner.tasks(&rows.fragments).len();
                let shuffle = planner.shuffle(rows, &[], Routing::ByTask { tasks, partitions: tasks })?;
                // The analyzer's names are a hint and a number.
                let columns = input.schema().fields().iter().filter_map(|field| field.name().split('#').next());
                let name = capped(format_args!("DataFrame[{}]", columns.format(", ")));
                planner.sc.describe_as_cached(&shuffle.dependency, &name);
                let mut kept = cache.rows.lock();
                kept.take_if(|kept| !is_current(kept));
                kept.get_or_insert((version, shuffle)).clone()
            }
        };
        let table = Arc::new(Kept { shuffle, schema: Arc::clone(input.schema().inner()) });
        let scan = LogicalPlanBuilder::scan("cached", provider_as_source(table), None)?.build()?;
        let columns = scan.schema().columns().into_iter().map(|column| Expr::Column(column.clone()).alias(column.name));
        let renamed = LogicalPlan::Projection(Projection::try_new(columns.collect(), Arc::new(scan))?);
        Ok(Transformed::new(renamed, true, TreeNodeRecursion::Jump))
    })?;
    Ok(scanned.data)
}

#[derive(Debug)]
struct Kept {
    shuffle: Arc<Shuffle>,
    schema: SchemaRef,
}

#[async_trait]
impl TableProvider for Kept {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        _: &dyn Session,
        wanted: Option<&[usize]>,
        _: &[Expr],
        _: Option<usize>,
    ) -> DataFusionResult<Plan> {
        let rows = self.shuffle.by_each_partition().fragments.remove(0);
        let columns = columns_of(&rows.schema());
        let wanted = wanted.map_or_else(|| (0..columns.len()).collect(), <[_]>::to_vec);
        let column = |at: usize| (Arc::clone(&columns[at].0), self.schema.field(at).name().clone());
        Ok(project(rows, wanted.into_iter().map(column).collect())?)
    }
}
