//! Writes a query's rows to a folder: tasks write files aside, and the driver [commits](commit) them.

pub mod commit;
pub mod keys;
pub(crate) mod partitions;
mod task;

use std::collections::HashSet;

use datafusion::logical_expr::{Expr, LogicalPlan};
use firesteel_conf::SparkConf;
use firesteel_core::SparkContext;

use self::commit::{Destination, Direct, Settings};
use self::keys::PartitionOverwriteMode;
use self::task::WriteTask;
use super::parallel::in_parallel;
use super::store::Location;
use super::{Access, DataSource, files};
use crate::analyzer::Query;
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::execution::{self, Layout, arrange};
use crate::functions::{self, TypedExpr};
use crate::plan::Buckets;
use crate::types::StructField;

/// A query, and the folder for its rows.
pub(crate) struct Write<'a> {
    pub source: &'a DataSource,
    pub root: &'a Location,
    pub query: Query,
    /// The positions of the columns that become folders, outermost first.
    pub partition_by: Vec<usize>,
    pub buckets: Option<&'a Buckets>,
    /// Unless rows are only added: the values that the statement fixes for the first of those columns, as folders
    /// have them.
    pub overwrite: Option<Vec<String>>,
    /// Whether an overwrite is static whatever the settings say.
    pub is_whole: bool,
}

impl Write<'_> {
    /// Runs the job and commits it. `destination` is that of the same folder. Gives the new files' paths within it.
    pub fn run(self, destination: Destination, sc: &SparkContext, conf: &SparkConf) -> Result<Vec<String>> {
        let Self { source, root, query: Query { mut plan, schema, .. }, partition_by, buckets, overwrite, is_whole } =
            self;
        let sql_conf = &source.conf;
        let fields = |positions: &[usize]| positions.iter().map(|&at| schema[at].clone()).collect::<Vec<StructField>>();
        let data_columns: Vec<_> = (0..schema.len()).filter(|at| !partition_by.contains(at)).collect();
        let (data_schema, partition_schema) = (fields(&data_columns), fields(&partition_by));
        if data_schema.is_empty() {
            return Err(SqlError::new("EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE", "There are no columns to write."));
        }
        source.format.check_schema(&data_schema, Access::Write)?;
        if let Some(buckets) = buckets {
            plan = in_buckets(plan, &schema, &data_columns, buckets, sql_conf)?;
        }
        let mode = match &source.partition_overwrite_mode {
            Some(text) => keys::PARTITION_OVERWRITE_MODE.parse(text)?,
            None => conf.get(&keys::PARTITION_OVERWRITE_MODE)?,
        };
        let max_records = source.max_records_per_file.map_or_else(|| conf.get(&keys::MAX_RECORDS_PER_FILE), Ok)?;
        let is_dynamic =
            |fixed: &[String]| !is_whole && mode == PartitionOverwriteMode::Dynamic && fixed.len() < partition_by.len();
        if root.parent().is_none() && overwrite.as_ref().is_some_and(|fixed| fixed.is_empty() && !is_dynamic(fixed)) {
            return Err(SqlError::other(format!("Cannot overwrite {root}, which is the root of its store.")));
        }

        let commit = destination.begin()?;
        let task = WriteTask {
            format: source.format.clone(),
            staging: commit.staging(),
            job_id: commit.id().to_owned(),
            data_columns,
            data_schema,
            partition_columns: partition_by.clone(),
            partition_schema: partition_schema.clone(),
            max_records: usize::try_from(max_records).ok().filter(|&max| max > 0).unwrap_or(usize::MAX),
            zone: sql_conf.time_zone,
            is_bucketed: buckets.is_some(),
        };
        let files: Vec<_> = execution::execute_into(sc, conf, plan, task)?.into_iter().flatten().collect();

        let replaced = match overwrite {
            None => Vec::new(),
            Some(fixed) if is_dynamic(&fixed) => {
                let written: HashSet<_> = files.iter().map(|file| partitions::values_in(&file.path)).collect();
                let starts: HashSet<_> =
                    written.iter().flat_map(|all| (1..=all.len()).map(|end| &all[..end])).collect();
                partitions::find(root, &partition_schema, sql_conf, |values| starts.contains(values))?
            }
            Some(fixed) => {
                partitions::find(root, &partition_schema[..fixed.len()], sql_conf, |values| fixed.starts_with(values))?
            }
        };
        commit.commit(&files, &replaced)?;
        tracing::info!(folder = %root, files = files.len(), "committed a write");
        Ok(files.into_iter().map(|file| file.path).collect())
    }
}

/// Gives each bucket a task. Only the `data_columns` can pick a bucket or sort it.
fn in_buckets(
    plan: LogicalPlan,
    schema: &[StructField],
    data_columns: &[usize],
    Buckets { count, columns, sort_by }: &Buckets,
    conf: &SqlConf,
) -> Result<LogicalPlan> {
    let inputs = plan.schema().columns();
    let value = |name: &String| {
        let at = data_columns.iter().find(|&&at| conf.same_name(&schema[at].name, name)).ok_or_else(|| {
            let message = format!("Buckets cannot go by `{name}`, which is not a column of the table's files.");
            SqlError::new("COLUMN_NOT_DEFINED_IN_TABLE", message)
        })?;
        Ok(TypedExpr::new(Expr::Column(inputs[*at].clone()), schema[*at].data_type.clone()))
    };
    let hash = functions::call("hash", columns.iter().map(value).collect::<Result<Vec<_>>>()?, conf)?;
    let order = sort_by.iter().map(|name| Ok(functions::normalize(value(name)?).expr.sort(true, true)));
    let order = order.collect::<Result<Vec<_>>>()?;
    Ok(arrange(arrange(plan, Layout::ById(*count, hash.expr)), Layout::SortWithin(order)))
}

/// Gets `root` ready for a write, and finds out what is there.
pub(crate) fn destination(root: &Location, conf: &SparkConf) -> Result<Destination<'static>> {
    files::refuse_table_formats(root)?;
    let (lease_timeout, marks_success) = (conf.get(&keys::LEASE_TIMEOUT)?, conf.get(&keys::MARK_SUCCESS)?);
    Destination::recover(root, &Direct, Settings { lease_timeout, marks_success })
}
