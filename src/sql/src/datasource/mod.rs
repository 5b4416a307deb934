//! Tables that queries read. The driver divides a [`Table`] into [`Split`]s, and each task reads one.

pub(crate) mod csv;
pub(crate) mod files;
pub(crate) mod format;
pub(crate) mod input_file_name;
mod jobs;
pub(crate) mod json;
mod key_set;
pub mod keys;
mod metadata;
pub(crate) mod options;
mod parallel;
mod parquet;
pub mod partition;
pub mod range;
mod scan;
mod source;
pub mod store;
mod table;
mod text;
pub(crate) mod textual;
pub mod write;

use std::fmt::Debug;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use firesteel_conf::{ConfError, SparkConf};
use futures::StreamExt;
use serde::{Deserialize, Serialize};

pub(crate) use self::files::FileSlice;
pub use self::format::is_format;
pub(crate) use self::format::{Access, Batches, FileFormat, FileWriter, Format, Scan};
pub(crate) use self::jobs::{Jobs, SliceTask};
pub(crate) use self::key_set::{KeySet, KeyTest};
pub(crate) use self::options::Options;
pub use self::source::DataSource;
pub use self::store::{Entry, FileStatus, Location, Output};
pub use self::table::FileTable;
pub(crate) use self::textual::Charset;
use crate::execution::InputExec;
use crate::execution::keys::{MAX_PARTITION_BYTES, OPEN_COST};

/// Spark's error class for a file that is damaged, gone or of the wrong types.
pub(crate) const UNREADABLE_FILE: &str = "FAILED_READ_FILE.NO_HINT";

/// What the driver needs to know of a table.
pub(crate) trait Table: Debug + Send + Sync {
    /// A short description, for plans and the names of stages.
    fn name(&self) -> String;

    fn schema(&self) -> SchemaRef;

    /// About how many rows it has.
    fn rows(&self) -> f64;

    /// About the least and the greatest value of a column that is stored as integers, if that is cheap to learn.
    fn range(&self, _column: &str) -> Option<(f64, f64)> {
        None
    }

    /// Whether [`Self::rows`] is exact, and the user has not asked for a number of splits.
    fn may_be_undivided(&self) -> bool {
        false
    }

    /// Divides it among tasks, in the order of its rows. There is at least one split, even with no rows.
    fn splits(&self, splitting: &Splitting) -> Vec<Split>;
}

/// The settings by which tables are divided.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Splitting {
    pub(crate) parallelism: usize,
    pub(crate) max_bytes: u64,
    pub(crate) open_cost: u64,
}

impl Splitting {
    pub(crate) fn new(conf: &SparkConf, parallelism: usize) -> Result<Self, ConfError> {
        Ok(Self { parallelism, max_bytes: conf.get(&MAX_PARTITION_BYTES)?, open_cost: conf.get(&OPEN_COST)? })
    }
}

/// All that a task needs to read its part of a table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Split {
    Files(scan::FileSplit),
    Range(range::Numbers),
    Local(crate::execution::local::Slice),
    /// One after another.
    Several(Vec<Split>),
}

impl Split {
    /// Reads the columns that `schema` names. Rows that fail `predicate` or `tests` may be left out.
    pub(crate) fn read(
        &self,
        schema: SchemaRef,
        predicate: Option<PhysicalExprRef>,
        mut tests: Vec<KeyTest>,
        session: Arc<TaskContext>,
    ) -> SendableRecordBatchStream {
        let rows = match self {
            Self::Files(files) => return files.read(schema, predicate, tests, &session),
            Self::Local(slice) => slice.read(schema, &session),
            Self::Range(numbers) => numbers.read(schema, session.session_config().batch_size()),
            Self::Several(splits) => {
                let read = |split: &Self| split.read(Arc::clone(&schema), None, Vec::new(), Arc::clone(&session));
                let rows = futures::stream::iter(splits.iter().map(read).collect::<Vec<_>>()).flatten();
                Box::pin(RecordBatchStreamAdapter::new(schema, rows))
            }
        };
        let schema = rows.schema();
        Box::pin(RecordBatchStreamAdapter::new(schema, rows.map(move |batch| Ok(key_set::sift(&mut tests, batch?)?))))
    }
}

/// A [`Table`] as DataFusion's planner sees it.
#[derive(Debug)]
pub(crate) struct Provider(pub(crate) Arc<dyn Table>);

#[async_trait]
impl TableProvider for Provider {
    fn schema(&self) -> SchemaRef {
        self.0.schema()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        _session: &dyn Session,
        projection: Option<&[usize]>,
        _filters: &[Expr],
        _limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let schema = match projection {
            Some(columns) => Arc::new(self.schema().project(columns)?),
            None => self.schema(),
        };
        Ok(Arc::new(InputExec::scan(Arc::clone(&self.0), schema, None)))
    }
}
