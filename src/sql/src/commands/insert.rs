//! `INSERT`: matches a query's columns with a table's.

use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan, Projection};

use super::assignment::Assignment;
use super::{Command, table_of};
use crate::analyzer::{self, Query};
use crate::catalog::{Body, Entry, Identifier, Table, is_same};
use crate::datasource::DataSource;
use crate::datasource::write::{self, Write, partitions};
use crate::error::{Result, SqlError};
use crate::functions::{self, TypedExpr};
use crate::plan::{Column, Expr, Insert, Literal, PartitionSpec, Plan};
use crate::types::SparkType;

/// A constant that a statement gives a partition column.
#[derive(Clone)]
pub(super) struct PartitionValue {
    value: TypedExpr,
    /// As its folder has it.
    pub text: String,
}

impl Command<'_> {
    pub fn insert(&self, insert: Insert) -> Result<()> {
        let (id, entry) = self.find(&insert.table)?;
        self.insert_rows(&id, &entry, &insert, None)
    }

    /// `query` is that of `insert`, if it has been analyzed already.
    pub(super) fn insert_rows(
        &self,
        id: &Identifier,
        entry: &Entry,
        insert: &Insert,
        query: Option<Query>,
    ) -> Result<()> {
        let table = self.target(id, entry)?;
        let first = entry.columns.len() - table.partition_by.len();
        let fixed = self.partition_values(id, &entry.columns[first..], &insert.partition)?;
        let query = query.map_or_else(|| self.analyze_with_defaults(&insert.query), Ok)?;
        let is_fixed = |at: usize| at >= first && fixed[at - first].is_some();
        let open: Vec<_> = (0..entry.columns.len()).filter(|&at| !is_fixed(at)).map(|at| &entry.columns[at]).collect();
        let mut sources = self.match_columns(id, entry, &open, &query, insert)?.into_iter();

        let prefix: Vec<_> = fixed.iter().map_while(|value| Some(value.as_ref()?.text.clone())).collect();
        if !insert.partition.is_empty() && insert.partition.len() != fixed.len() {
            let message = format!("PARTITION must list all the partition columns of {id}: {:?}.", table.partition_by);
            return Err(SqlError::new("_LEGACY_ERROR_TEMP_1169", message));
        } else if prefix.len() != fixed.iter().flatten().count() {
            let message = "The partition columns that have values must come before those that have none.";
            return Err(SqlError::new("_LEGACY_ERROR_TEMP_1147", message));
        }

        let (assignment, inputs) = (Assignment::new(id, insert.by_name, self)?, query.plan.schema().columns());
        let mut outputs = Vec::new();
        for (at, column) in entry.columns.iter().enumerate() {
            let value = match at.checked_sub(first).and_then(|at| fixed[at].clone()) {
                Some(fixed) => fixed.value,
                None => {
                    let input = |at: usize| {
                        TypedExpr::new(DfExpr::Column(inputs[at].clone()), query.schema[at].data_type.clone())
                    };
                    assignment.to_column(sources.next().flatten().map_or_else(TypedExpr::null, input), column)?
                }
            };
            outputs.push(value.expr.alias(format!("inserted#{at}")));
        }
        let plan = LogicalPlan::Projection(Projection::try_new(outputs, query.plan.into())?);

        let (root, schema) = (&table.location, entry.schema());
        let source = DataSource::new(&table.format, &[&table.options[..], &insert.options].concat(), self.conf)?;
        let destination = write::destination(root, self.conf)?;
        if insert.if_partition_not_exists && !self.partitions(id, entry, &table, &insert.partition)?.is_empty() {
            return Ok(());
        }
        let (partition_by, overwrite) = ((first..schema.len()).collect(), insert.overwrite.then_some(prefix));
        let query = Query::new(plan, schema);
        let buckets = table.buckets.as_ref();
        let write = Write { source: &source, root, query, partition_by, buckets, overwrite, is_whole: false };
        let files = self.write(write, destination)?;
        if let Some(written) = &mut *table.written.lock() {
            written.extend(files.iter().filter_map(|path| Some(path.rsplit_once('/')?.0.to_owned())));
        }
        entry.refresh();
        Ok(())
    }

    /// The folder that `entry` stands for.
    fn target(&self, id: &Identifier, entry: &Entry) -> Result<Table> {
        let Body::Files(view) = &entry.body else { return table_of(id, entry, "INSERT").cloned() };
        let (files, source) = (view.last_listed(), DataSource::new(&view.format, &view.options, self.conf)?);
        let location = source.location(source.path.as_deref().unwrap_or_default())?;
        if !matches!(files.roots(), [root] if is_same(root, &location)) {
            let message = format!("Cannot insert into {id}, whose path is not that of a single folder.");
            return Err(SqlError::new("UNSUPPORTED_INSERT.MULTI_PATH", message));
        }
        let partition_by = files.partition_columns().iter().map(|field| field.name.clone()).collect();
        Ok(Table {
            format: view.format.clone(),
            options: view.options.clone(),
            location,
            partition_by,
            buckets: None,
            is_managed: false,
            written: Default::default(),
        })
    }

    /// For each of the `open` columns, which the statement gives no constant, the query's column for it.
    fn match_columns(
        &self,
        id: &Identifier,
        entry: &Entry,
        open: &[&Column],
        query: &Query,
        insert: &Insert,
    ) -> Result<Vec<Option<usize>>> {
        let given = query.schema.len();
        let arity = |wanted: usize| {
            let class = match (insert.partition.is_empty() || !insert.columns.is_empty(), given > wanted) {
                (false, _) => "INSERT_PARTITION_COLUMN_ARITY_MISMATCH",
                (true, true) => "INSERT_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS",
                (true, false) => "INSERT_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS",
            };
            Err(SqlError::new(class, format!("Cannot write to {id}: the query has {given} columns, not {wanted}.")))
        };
        let names: Vec<_> = if insert.by_name {
            query.schema.iter().map(|field| &field.name).collect()
        } else if insert.columns.is_empty() {
            return if given == open.len() { Ok((0..given).map(Some).collect()) } else { arity(open.len()) };
        } else {
            self.sql_conf.check_distinct(&insert.columns)?;
            let known = || entry.columns.iter().map(|column| &column.field.name);
            if let Some(name) = insert.columns.iter().find(|name| self.position(name, known()).is_none()) {
                let message = format!(
                    "{id} has no column `{name}`. Did you mean one of {}?",
                    analyzer::quoted(known()).replace("`.`", "`, `")
                );
                return Err(SqlError::new("UNRESOLVED_COLUMN.WITH_SUGGESTION", message));
            } else if insert.columns.len() != given {
                return arity(insert.columns.len());
            }
            insert.columns.iter().collect()
        };
        if given > open.len() {
            return arity(open.len());
        }
        let incompatible = |class: &str, why: String| {
            Err(SqlError::new(format!("INCOMPATIBLE_DATA_FOR_TABLE.{class}"), format!("Cannot write to {id}: {why}.")))
        };
        let mut sources = vec![None; open.len()];
        for (at, name) in names.into_iter().enumerate() {
            match self.position(name, open.iter().map(|column| &column.field.name)) {
                Some(column) if sources[column].replace(at).is_none() => {}
                Some(_) => return incompatible("AMBIGUOUS_COLUMN_NAME", format!("`{name}` comes twice")),
                None => return incompatible("EXTRA_COLUMNS", format!("no column is left for `{name}`")),
            }
        }
        Ok(sources)
    }

    /// The constants that `spec` gives each of the partition `columns`.
    pub(super) fn partition_values(
        &self,
        id: &Identifier,
        columns: &[Column],
        spec: &PartitionSpec,
    ) -> Result<Vec<Option<PartitionValue>>> {
        let (mut values, mut seen) = (vec![None; columns.len()], vec![false; columns.len()]);
        // Whatever the mode, a value that does not fit its column must not turn into the partition of NULL.
        let conf = &crate::conf::SqlConf { ansi: true, ..self.sql_conf.clone() };
        for (name, literal) in spec {
            let at = self.position(name, columns.iter().map(|column| &column.field.name)).ok_or_else(|| {
                SqlError::new("PARTITIONS_NOT_FOUND", format!("`{name}` is not a partition column of {id}."))
            })?;
            if std::mem::replace(&mut seen[at], true) {
                return Err(SqlError::new("DUPLICATE_KEY", format!("Found duplicate keys `{name}`.")));
            }
            let Some(literal) = literal else { continue };
            if *literal == Expr::Literal(Literal::String(String::new())) {
                return Err(SqlError::new("_LEGACY_ERROR_TEMP_1076", format!("The value of `{name}` is empty.")));
            }
            let data_type = &columns[at].field.data_type;
            let text =
                functions::cast(analyzer::constant(literal, self.catalog, self.conf)?, &SparkType::String, conf)?;
            let value =
                Assignment::new(id, false, self)?.to_column(functions::cast(text, data_type, conf)?, &columns[at])?;
            let constant = value.constant()?.ok_or_else(|| SqlError::other(format!("`{name}` needs a constant.")))?;
            let text = partitions::value_of(&constant.to_array()?, data_type, conf.time_zone)?;
            values[at] = Some(PartitionValue { value: TypedExpr::literal(constant, data_type.clone()), text });
        }
        Ok(values)
    }

    /// Reads `DEFAULT` as NULL, which is every column's default, unless the query has a column of that name.
    fn analyze_with_defaults(&self, query: &Plan) -> Result<Query> {
        self.analyze(query).or_else(|error| {
            let mut query = query.clone();
            let is_unresolved = error.class().is_some_and(|class| class.starts_with("UNRESOLVED_COLUMN"));
            if is_unresolved && replace_defaults(&mut query) { self.analyze(&query) } else { Err(error) }
        })
    }
}

/// Tells whether there were any.
fn replace_defaults(query: &mut Plan) -> bool {
    let replace = |expr: &mut Expr| {
        let is_default =
            matches!(expr, Expr::Column(name) if name.len() == 1 && name[0].eq_ignore_ascii_case("default"));
        if is_default {
            *expr = Expr::Literal(Literal::Null);
        }
        is_default
    };
    match query {
        Plan::Values(rows) => rows.iter_mut().flatten().map(replace).filter(|found| *found).count() > 0,
        Plan::Alias { input, .. } | Plan::With { body: input, .. } => replace_defaults(input),
        Plan::Select(select) => {
            let found = select.items.iter_mut().map(|item| replace(&mut item.expr)).filter(|found| *found).count();
            found > 0 || replace_defaults(&mut select.input)
        }
        _ => false,
    }
}
