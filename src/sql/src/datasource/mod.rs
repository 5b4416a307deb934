//! Tables that queries read. The driver divides a [`Table`] into [`Split`]s, and each task reads one.

mod files;
pub mod parquet;
pub mod range;

use std::fmt::Debug;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::DFSchema;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::ExecutionPlan;
use serde::{Deserialize, Serialize};

use crate::execution::InputExec;

/// Spark's error class for a file that is damaged, gone or of the wrong types.
pub(crate) const UNREADABLE_FILE: &str = "FAILED_READ_FILE.NO_HINT";

/// What the driver needs to know of a table.
pub(crate) trait Table: Debug + Send + Sync {
    /// A short description, for plans and the names of stages.
    fn name(&self) -> String;

    fn schema(&self) -> SchemaRef;

    /// About how many rows it has.
    fn rows(&self) -> f64;

    /// Divides it among tasks, in the order of its rows. There is at least one split, even with no rows.
    fn splits(&self, splitting: &Splitting) -> Vec<Split>;

    /// Whether `filter` can help to skip data. It is still applied to the rows that are read.
    fn can_skip_by(&self, _filter: &Expr) -> bool {
        false
    }
}

/// The settings by which tables are divided.
#[derive(Debug)]
pub(crate) struct Splitting {
    pub(crate) parallelism: usize,
    pub(crate) max_bytes: u64,
    pub(crate) open_cost: u64,
}

/// All that a task needs to read its part of a table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Split {
    Parquet(Vec<files::FileSlice>),
    Range(range::Numbers),
}

impl Split {
    /// Reads the columns that `schema` names. Rows that fail `predicate` may be left out.
    pub(crate) fn read(
        &self,
        schema: SchemaRef,
        predicate: Option<PhysicalExprRef>,
        session: Arc<TaskContext>,
    ) -> SendableRecordBatchStream {
        match self {
            Self::Parquet(slices) => parquet::read(slices.clone(), schema, predicate, session),
            Self::Range(numbers) => numbers.read(schema, session.session_config().batch_size()),
        }
    }
}

/// A [`Table`] as DataFusion's planner sees it.
#[derive(Debug)]
struct Provider(Arc<dyn Table>);

#[async_trait]
impl TableProvider for Provider {
    fn schema(&self) -> SchemaRef {
        self.0.schema()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> Result<Vec<TableProviderFilterPushDown>> {
        use TableProviderFilterPushDown::{Inexact, Unsupported};
        Ok(filters.iter().map(|filter| if self.0.can_skip_by(filter) { Inexact } else { Unsupported }).collect())
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&[usize]>,
        filters: &[Expr],
        _limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let schema = match projection {
            Some(columns) => Arc::new(self.schema().project(columns)?),
            None => self.schema(),
        };
        let columns = DFSchema::try_from(Arc::clone(&schema))?;
        // The filter above may have been simplified away, and its columns with it.
        let usable =
            filters.iter().filter(|filter| filter.column_refs().iter().all(|column| columns.has_column(column)));
        let predicate = conjunction(usable.cloned()).map(|filter| session.create_physical_expr(filter, &columns));
        Ok(Arc::new(InputExec::scan(Arc::clone(&self.0), schema, predicate.transpose()?)))
    }
}
