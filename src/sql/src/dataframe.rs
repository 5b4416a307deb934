//! The result of a statement.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::arrow::datatypes::{Field, Schema};
use datafusion::catalog::TableProvider;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::datasource::source_as_provider;
use datafusion::logical_expr::{Expr, LogicalPlan};
use firesteel_conf::SparkConf;
use firesteel_core::SparkContext;

use crate::analyzer::Query;
use crate::conf::SqlConf;
use crate::datasource::FileTable;
use crate::error::Result;
use crate::functions::raw::Form;
use crate::plan::{Plan, Shared};
use crate::types::{Details, StructField};
use crate::{execution, limits};

/// The result of a statement.
pub struct DataFrame {
    context: SparkContext,
    spark_conf: Arc<SparkConf>,
    conf: SqlConf,
    query: Option<Query>,
    /// The statement that it comes from, for the web page.
    text: Option<String>,
}

impl DataFrame {
    pub(crate) fn new(context: SparkContext, spark_conf: Arc<SparkConf>, conf: SqlConf, query: Option<Query>) -> Self {
        Self { context, spark_conf, conf, query, text: None }
    }

    pub(crate) fn with_text(mut self, text: &str) -> Self {
        self.text = Some(text.to_owned());
        self
    }

    /// The SQL settings that the statement ran under, which say how its values are shown.
    pub fn conf(&self) -> &SqlConf {
        &self.conf
    }

    /// Spark's names and types of the columns. A statement with no result has none.
    pub fn schema(&self) -> &[StructField] {
        self.query.as_ref().map_or(&[], |query| &query.schema)
    }

    /// For each column, whether it may be NULL, and its metadata.
    pub fn details(&self) -> &[Details] {
        self.query.as_ref().map_or(&[], |query| &query.details)
    }

    /// The query as a leaf of other plans, in which its names keep the meaning that they have now.
    pub fn into_plan(mut self) -> Plan {
        self.query.take().map_or(Plan::OneRow, |query| Plan::Analyzed(Shared::new(query)))
    }

    /// The text of `explain`: the operators, and if `is_extended`, the plans that they come from.
    pub fn explain(&self, is_extended: bool) -> Result<String> {
        let Some(Query { plan, .. }) = &self.query else { return Ok(String::new()) };
        limits::with_deep_stack(0, || execution::explain(plan, is_extended))
    }

    /// The URLs of the files that the query may read.
    pub fn input_files(&self) -> Result<Vec<String>> {
        let mut urls = BTreeSet::new();
        self.for_each_operator(|_, table| {
            let files =
                table.and_then(|table| table.downcast_ref::<FileTable>()).into_iter().flat_map(FileTable::files);
            urls.extend(files.map(|file| file.location.to_url("file://")));
            Ok(())
        })?;
        Ok(urls.into_iter().collect())
    }

    /// A digest of what the query computes, whatever it calls its columns. Queries that differ may yet be equivalent.
    pub fn semantic_hash(&self) -> Result<u64> {
        // The analyzer's names are a hint and a number.
        let number = |name: &mut String| *name = name.split_off(name.rfind('#').unwrap_or(0));
        let unnamed = |mut expr: Expr| {
            match &mut expr {
                Expr::Column(column) if column.relation.is_none() => number(&mut column.name),
                Expr::Alias(alias) => number(&mut alias.name),
                _ => {}
            }
            Ok(Transformed::yes(expr))
        };
        let mut hasher = DefaultHasher::new();
        self.for_each_operator(|node, table| {
            let exprs = node.expressions().into_iter().map(|expr| Ok(expr.transform(unnamed)?.data));
            // The text has what else the operator says. Its hints are cut out less exactly, as out of a string.
            let text = node.display().to_string();
            let text: Vec<_> = text.split_inclusive('#').map(without_hint).collect();
            (text, exprs.collect::<Result<Vec<_>>>()?, node.inputs().len(), table.map(describe)).hash(&mut hasher);
            if let LogicalPlan::Extension(extension) = node {
                extension.hash(&mut hasher);
            }
            Ok(())
        })?;
        Ok(hasher.finish())
    }

    /// Shows `visit` each operator of the query and of its subqueries, with the table that it scans.
    fn for_each_operator(
        &self,
        mut visit: impl FnMut(&LogicalPlan, Option<&dyn TableProvider>) -> Result<()>,
    ) -> Result<()> {
        let Some(Query { plan, .. }) = &self.query else { return Ok(()) };
        let visit = |node: &LogicalPlan| {
            let table =
                if let LogicalPlan::TableScan(scan) = node { Some(source_as_provider(&scan.source)?) } else { None };
            visit(node, table.as_deref())?;
            Ok(TreeNodeRecursion::Continue)
        };
        Ok(limits::with_deep_stack(0, || plan.apply_with_subqueries(visit)).map(drop)?)
    }

    /// Runs the query, and passes its rows to `sink` in order. An error from `sink` cancels it.
    pub fn for_each_batch(&self, mut sink: impl FnMut(RecordBatch) -> Result<()>) -> Result<()> {
        let Some(Query { plan, schema, .. }) = &self.query else { return Ok(()) };
        let fields = schema.iter().map(|field| Field::new(&field.name, field.data_type.to_arrow(), true));
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        let mut rename = |batch: RecordBatch| {
            let rows = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
            sink(RecordBatch::try_new_with_options(Arc::clone(&schema), batch.columns().to_vec(), &rows)?)
        };
        let run = || {
            // Spark too decodes the strings that it shows or collects.
            let plan = execution::keeping_bytes(plan.clone(), Form::Decoded)?;
            execution::execute(&self.context, &self.spark_conf, plan, &mut rename)
        };
        limits::with_deep_stack(0, || self.context.with_sql_execution(self.text.as_deref().unwrap_or("A query"), run))
    }

    /// Runs the query, and gathers all its rows in the driver's memory.
    pub fn collect(&self) -> Result<Vec<RecordBatch>> {
        let mut batches = Vec::new();
        self.for_each_batch(|batch| {
            batches.push(batch);
            Ok(())
        })?;
        Ok(batches)
    }
}

/// `text` up to the word before the `#` that it may end in.
fn without_hint(text: &str) -> &str {
    text.strip_suffix('#').map_or(text, |text| text.trim_end_matches(|ch: char| ch.is_alphanumeric() || ch == '_'))
}

/// Text that differs for tables whose rows may differ.
fn describe(table: &dyn TableProvider) -> String {
    match table.downcast_ref::<FileTable>() {
        Some(table) => table.describe(),
        None => format!("{table:?}"),
    }
}

impl Drop for DataFrame {
    // A plan is dropped recursively, and may be deeper than the caller's stack allows.
    fn drop(&mut self) {
        if let Some(query) = self.query.take() {
            limits::with_deep_stack(0, || drop(query));
        }
    }
}
