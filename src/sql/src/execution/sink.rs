//! Ends a query in its last tasks, as a write does, so that its rows never come to the driver.

use firesteel_core::{Chunks, Dependency, Determinism, Rdd, TaskContext, TaskError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::dataset::Dataset;
use super::planner::Planner;
use super::stage::{Output, StageRdd, StageTask};
use super::task_rows::TaskRows;
use crate::error::Result;

/// Takes all the rows of a task, on its executor.
pub(crate) trait TaskSink: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// What a task tells the driver.
    type Summary: Serialize + DeserializeOwned + Clone + Send + Sync + 'static;

    /// It runs outside any async runtime, and may block.
    fn consume(&self, rows: TaskRows, task: &TaskContext) -> Result<Self::Summary, TaskError>;
}

impl Planner<'_> {
    /// Runs the last stage into `sink`.
    pub(super) fn run_into<S: TaskSink>(&self, rows: &Dataset, sink: S) -> Result<Vec<S::Summary>> {
        let stage = StageRdd::new(&rows.fragments, self.tasks(&rows.fragments), Output::Consumed)?;
        let stage = stage.shown_as(self.sc, "Write", "");
        Ok(self.sc.collect(&SinkRdd { stage, sink })?.into_iter().flatten().collect())
    }
}

#[derive(Serialize, Deserialize)]
struct SinkRdd<S> {
    stage: StageRdd,
    sink: S,
}

impl<S: TaskSink> Rdd for SinkRdd<S> {
    type Chunk = Vec<S::Summary>;
    type Partition = StageTask;

    fn name(&self) -> String {
        format!("Write of {}", self.stage.name())
    }

    fn partitions(&self) -> Vec<StageTask> {
        self.stage.partitions()
    }

    fn dependencies(&self) -> Vec<Dependency> {
        self.stage.dependencies()
    }

    fn determinism(&self) -> Determinism {
        self.stage.determinism()
    }

    fn compute(&self, task: StageTask, context: &TaskContext) -> Result<Chunks<Self::Chunk>, TaskError> {
        let summary = self.sink.consume(self.stage.start(task, context)?, context)?;
        Ok(Box::new(std::iter::once(Ok(vec![summary]))))
    }
}
