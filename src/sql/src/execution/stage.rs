//! A stage of a query as an RDD: the plans that its tasks run, and how one of them runs.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use datafusion::common::tree_node::TreeNode;
use datafusion::execution::disk_manager::{DiskManagerBuilder, DiskManagerMode};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::physical_plan::displayable;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::projection::ProjectionExec;
use firesteel_core::{Chunks, Dependency, Determinism, JobError, Rdd, SparkContext, TaskContext, TaskError};
use serde::{Deserialize, Serialize};

use super::batch::{Batch, coalesce};
use super::budget::{TaskMemoryPool, within_budget};
use super::exchange::Shuffle;
use super::input::{InputExec, Origin, RunningTask, Share, Source};
use super::lineage::has_volatile;
use super::metrics::OperatorIds;
use super::optimizer::{SESSION, finish_task_plan};
use super::task_rows::TaskRows;
use super::{Plan, codec};
use crate::error::{NOT_SUPPORTED, Result, SqlError};
use crate::python::MapExec;

/// One task of a stage.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct StageTask {
    /// Which of the stage's plans it runs. There are several below a union.
    pub(super) fragment: usize,
    pub(super) share: Share,
}

/// Where a stage's batches go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Output {
    /// They are kept or sent as they are, so they are made long and compact first.
    Kept,
    /// A partitioner or a writer copies their rows anyway.
    Consumed,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StageRdd {
    pub(super) encoded: Vec<Bytes>,
    output: Output,
    operators: Option<OperatorIds>,
    /// Their leaves keep the stage's shuffles and broadcasts alive for as long as it might run again.
    #[serde(skip)]
    plans: Vec<Plan>,
    #[serde(skip)]
    pub(super) tasks: Vec<StageTask>,
}

impl StageRdd {
    pub(super) fn new(fragments: &[Plan], tasks: Vec<StageTask>, output: Output) -> Result<Self> {
        let plans: Vec<_> = fragments.iter().cloned().map(finish_task_plan).collect::<Result<_>>()?;
        for plan in &plans {
            tracing::debug!(tasks = tasks.len(), "stage plan\n{}", displayable(plan.as_ref()).indent(false));
        }
        let encoded = plans.iter().cloned().map(codec::encode).collect::<Result<_, _>>()?;
        Ok(Self { encoded, output, operators: None, plans, tasks })
    }

    /// Adds the stage to the query's plan on the web page, below an operator that says where its rows go.
    pub(super) fn shown_as(self, sc: &SparkContext, name: &str, detail: impl fmt::Display) -> Self {
        Self { operators: Some(OperatorIds::announce(sc, &self.plans, name, detail)), ..self }
    }

    /// The number of that operator.
    pub(super) fn last_operator(&self) -> Option<u64> {
        self.operators.as_ref().map(|operators| operators.end)
    }

    /// Whether running it and the stages before it again gives the same rows.
    pub(super) fn is_repeatable(&self) -> bool {
        self.determinism() == Determinism::Determinate && self.shuffles().all(|shuffle| shuffle.is_repeatable)
    }

    fn shuffles(&self) -> impl Iterator<Item = &Arc<Shuffle>> {
        self.plans.iter().flat_map(InputExec::all_in).filter_map(|input| match &input.origin {
            Some(Origin::Shuffle(shuffle) | Origin::ExactShuffle(shuffle)) => Some(shuffle),
            _ => None,
        })
    }

    pub(super) fn start(&self, task: StageTask, context: &TaskContext) -> Result<TaskRows> {
        let disk = DiskManagerBuilder::default()
            .with_mode(DiskManagerMode::Directories(context.local_dirs()))
            .with_max_temp_directory_size(u64::MAX);
        let runtime = RuntimeEnvBuilder::new()
            .with_memory_pool(Arc::new(TaskMemoryPool(context.clone())))
            .with_disk_manager_builder(disk)
            .build_arc()?;
        let running = Arc::new(RunningTask { context: context.clone(), share: task.share });
        let session = datafusion::execution::TaskContext::from(&*SESSION)
            .with_session_config(SESSION.config().clone().with_extension(running))
            .with_runtime(runtime);
        // Operators keep state, such as a join's hash table, so each attempt decodes its own.
        let mut plan = within_budget(codec::decode(&self.encoded[task.fragment], &session)?)?;
        if let Some(operators) = &self.operators {
            plan = operators.measure(task.fragment, plan, context)?;
        }
        TaskRows::start(&plan, Arc::new(session), context.clone())
    }
}

impl Rdd for StageRdd {
    type Chunk = Batch;
    type Partition = StageTask;

    fn name(&self) -> String {
        let inputs = self.plans.iter().take(1).flat_map(InputExec::all_in);
        let inputs: Vec<_> = inputs.map(|input| displayable(input).one_line().to_string().trim().to_owned()).collect();
        if inputs.is_empty() { "Values".to_owned() } else { inputs.join(" + ") }
    }

    fn partitions(&self) -> Vec<StageTask> {
        self.tasks.clone()
    }

    fn dependencies(&self) -> Vec<Dependency> {
        self.shuffles().map(|shuffle| shuffle.dependency.dependency()).collect()
    }

    /// Rows are routed by their values or from a fixed order, so only functions such as `rand` make attempts differ.
    fn determinism(&self) -> Determinism {
        let is_random_map = |node: &Plan| node.downcast_ref::<MapExec>().is_some_and(|map| !map.is_deterministic());
        let is_random = |node: &Plan| Ok(is_random_map(node) || has_volatile(node));
        let volatile = self.plans.iter().any(|plan| plan.exists(is_random).unwrap_or(true));
        if volatile { Determinism::Indeterminate } else { Determinism::Determinate }
    }

    fn compute(&self, task: StageTask, context: &TaskContext) -> Result<Chunks<Batch>, TaskError> {
        let rows = self.start(task, context)?;
        let schema = rows.schema();
        let batches = Box::new(rows.map(|batch| batch.map(Batch)));
        Ok(match self.output {
            Output::Consumed => batches,
            Output::Kept => {
                Box::new(coalesce(schema, batches).map(|chunk| Batch::compact(&chunk?.0).map_err(TaskError::failed)))
            }
        })
    }
}

/// Whether every attempt at a task gives its rows in the same order. Operators that may spill do not.
pub(super) fn has_fixed_order(plan: &Plan) -> bool {
    let keeps_order = |node: &Plan| match node.downcast_ref::<InputExec>() {
        Some(input) => matches!(input.source, Source::Split),
        None => node.children().is_empty() || node.is::<ProjectionExec>() || node.is::<FilterExec>(),
    };
    plan.exists(|node| Ok(!keeps_order(node))).is_ok_and(|found| !found)
}

/// An error with a class comes from the query or its data and would come again. Others may pass, so they are retried.
impl From<SqlError> for TaskError {
    fn from(error: SqlError) -> Self {
        match error {
            SqlError::Spark { class, message } => {
                Self::Failed { retry: class == crate::datasource::UNREADABLE_FILE, class: Some(class), message }
            }
            SqlError::Unsupported(what) => Self::user(NOT_SUPPORTED, what),
            SqlError::Other(message) => Self::failed(message),
        }
    }
}

impl From<JobError> for SqlError {
    fn from(JobError { class, message }: JobError) -> Self {
        match class {
            Some(class) if class == NOT_SUPPORTED => Self::Unsupported(message),
            Some(class) => Self::Spark { class, message },
            None => Self::Other(message),
        }
    }
}
