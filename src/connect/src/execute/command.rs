//! Commands: SQL statements, views and writers.

use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::parser::{parse_column_name, parse_name};
use firesteel_sql::plan::{
    Buckets, CreateTable, CreateView, Insert, Plan, Save, SaveMode, SaveTarget, Statement, ViewKind,
};

use super::description::describe;
use super::results::{encode, wire_schema};
use crate::convert::{self, Observation};
use crate::error::{needs_jvm, required};
use crate::operation::Operation;
use crate::proto::command::CommandType;
use crate::proto::execute_plan_response::{ResponseType, SqlCommandResult};
use crate::proto::expression::ExprType;
use crate::proto::relation::RelType;
use crate::proto::write_operation::save_table::TableSaveMethod;
use crate::proto::write_operation::{self, SaveType};
use crate::proto::write_operation_v2::Mode;
use crate::proto::{self, ExecutePlanResponse, Relation};
use crate::session::Session;

pub(super) fn run(
    session: &Session,
    operation: &Operation,
    command: proto::Command,
    observations: &mut Vec<Observation>,
) -> Result<()> {
    let refuse = |what: &str| Err(SqlError::unsupported(what));
    let command = required(command.command_type, "a command")?;
    let description = match &command {
        CommandType::CreateDataframeView(it) => describe(it.input.as_ref(), Some("createTempView")),
        CommandType::WriteOperation(it) => describe(it.input.as_ref(), Some("write")),
        CommandType::WriteOperationV2(it) => describe(it.input.as_ref(), Some("writeTo")),
        CommandType::CheckpointCommand(it) => describe(it.relation.as_ref(), Some("checkpoint")),
        _ => String::new(),
    };
    let context = session.sql.context();
    let statement = match command {
        CommandType::SqlCommand(command) => {
            let response_type =
                Some(ResponseType::SqlCommandResult(SqlCommandResult { relation: sql(session, command)? }));
            return operation.send(ExecutePlanResponse { response_type, ..operation.response() });
        }
        CommandType::CreateDataframeView(view) => {
            // The view keeps what its names mean now, so it can take the name of one that it is made from.
            let query = session.sql.analyze(&convert::plan(session, &required(view.input, "an input")?)?)?.into_plan();
            let kind = if view.is_global { ViewKind::GlobalTemporary } else { ViewKind::Temporary };
            let create = CreateView::new(parse_name(&view.name)?, kind, query);
            Statement::CreateView(Box::new(CreateView { replace: view.replace, ..create }))
        }
        CommandType::WriteOperation(write) => self::write(session, write, observations)?,
        CommandType::RegisterFunction(it) => {
            return convert::python::function(session, &it).map(|function| session.sql.register_function(function));
        }
        CommandType::RegisterTableFunction(it) => {
            return convert::python::table_function(session, &it).map(|it| session.sql.register_function(it));
        }
        CommandType::CheckpointCommand(it) => {
            let plan = convert::observed_plan(session, &required(it.relation, "an input")?, observations)?;
            let plan = context.with_sql_execution(&description, || session.sql.checkpoint(plan))?;
            let relation = Some(proto::CachedRemoteRelation { relation_id: session.caches.add_checkpoint(plan) });
            let response_type =
                Some(ResponseType::CheckpointCommandResult(proto::CheckpointCommandResult { relation }));
            return operation.send(ExecutePlanResponse { response_type, ..operation.response() });
        }
        CommandType::RemoveCachedRemoteRelationCommand(it) => {
            return required(it.relation, "a relation").map(|it| session.caches.remove_checkpoint(&it.relation_id));
        }
        CommandType::WriteOperationV2(write) => write_to(session, write, observations)?,
        CommandType::MergeIntoTableCommand(_) => return refuse("MERGE"),
        CommandType::RegisterDataSource(_) => return refuse("Python data sources"),
        CommandType::GetResourcesCommand(_) | CommandType::CreateResourceProfileCommand(_) => {
            return refuse("resource profiles");
        }
        CommandType::WriteStreamOperationStart(_)
        | CommandType::StreamingQueryCommand(_)
        | CommandType::StreamingQueryManagerCommand(_)
        | CommandType::StreamingQueryListenerBusCommand(_) => return Err(needs_jvm("streaming queries")),
        CommandType::MlCommand(_) => return Err(needs_jvm("MLlib")),
        CommandType::PipelineCommand(_) => return Err(needs_jvm("declarative pipelines")),
        CommandType::ExecuteExternalCommand(it) => return Err(needs_jvm(format!("the command runner {}", it.runner))),
        CommandType::Extension(it) => return Err(needs_jvm(format!("the extension {}", it.type_url))),
    };
    context.with_sql_execution(&description, || session.sql.run(statement).map(drop))
}

/// Checks a query, or carries out a command. Gives the plan by which the client can ask for its rows.
#[expect(deprecated, reason = "clients before 4.0 send no `input`")]
fn sql(session: &Session, command: proto::SqlCommand) -> Result<Option<Relation>> {
    let relation = |operator| Relation { common: None, rel_type: Some(operator) };
    let proto::SqlCommand { sql: query, args, pos_args, named_arguments, pos_arguments, input } = command;
    let text = proto::Sql { query, args, pos_args, named_arguments, pos_arguments };
    let input = input.unwrap_or_else(|| relation(RelType::Sql(text)));
    let statement = convert::statement(session, &input)?;
    match statement {
        Statement::Query(_) => return session.sql.run(statement).map(|_| Some(input)),
        Statement::ClearCache => session.caches.clear(),
        _ => {}
    }
    let data = Some(session.sql.context().with_sql_execution(&describe(Some(&input), None), || {
        let result = session.sql.run(statement)?;
        encode(&wire_schema(result.schema(), result.details()), &result.collect()?)
    })?);
    Ok(Some(relation(RelType::LocalRelation(proto::LocalRelation { data, schema: None }))))
}

fn write(session: &Session, write: proto::WriteOperation, observations: &mut Vec<Observation>) -> Result<Statement> {
    let invalid = |class, message: &str| Err(SqlError::new(class, message));
    let is_to_table =
        matches!(&write.save_type, Some(SaveType::Table(it)) if it.save_method() != TableSaveMethod::InsertInto);
    let buckets = match &write.bucket_by {
        None if write.sort_column_names.is_empty() => None,
        None => return invalid("SORT_BY_WITHOUT_BUCKETING", "`sortBy` goes with `bucketBy`."),
        Some(_) if !is_to_table => return invalid("_LEGACY_ERROR_TEMP_1312", "`bucketBy` goes with `saveAsTable`."),
        Some(it) if !(1..=100_000).contains(&it.num_buckets) => {
            return invalid("INVALID_BUCKET_COUNT", "The number of buckets must be from 1 to 100000.");
        }
        Some(it) => Some(Buckets {
            count: it.num_buckets as usize,
            columns: it.bucket_column_names.clone(),
            sort_by: write.sort_column_names.clone(),
        }),
    };
    if !write.clustering_columns.is_empty() || write.with_schema_evolution {
        return Err(SqlError::unsupported("`clusterBy` and schema evolution"));
    }
    let mode = match write.mode() {
        write_operation::SaveMode::Append => SaveMode::Append,
        write_operation::SaveMode::Overwrite => SaveMode::Overwrite,
        write_operation::SaveMode::Ignore => SaveMode::Ignore,
        write_operation::SaveMode::ErrorIfExists | write_operation::SaveMode::Unspecified => SaveMode::ErrorIfExists,
    };
    let query = convert::observed_plan(session, &required(write.input, "an input")?, observations)?;
    let (mut options, partition_by) = (write.options.into_iter().collect::<Vec<_>>(), write.partitioning_columns);
    let target = match write.save_type {
        Some(SaveType::Table(table)) if table.save_method() == TableSaveMethod::InsertInto => {
            if !partition_by.is_empty() {
                let message = "`insertInto` cannot be used with `partitionBy`: the table has its partition columns.";
                return Err(SqlError::new("_LEGACY_ERROR_TEMP_1309", message));
            }
            let insert = Insert::new(parse_name(&table.table_name)?, query);
            return Ok(Statement::Insert(Box::new(Insert {
                overwrite: mode == SaveMode::Overwrite,
                options,
                ..insert
            })));
        }
        Some(SaveType::Table(table)) => SaveTarget::Table(parse_name(&table.table_name)?),
        Some(SaveType::Path(path)) => {
            options.push(("path".to_owned(), path));
            SaveTarget::Path
        }
        None => SaveTarget::Path,
    };
    Ok(Statement::Save(Box::new(Save { query, target, format: write.source, options, partition_by, buckets, mode })))
}

/// `writeTo`. As in Spark, it can do no more with a table of files than create it.
fn write_to(
    session: &Session,
    write: proto::WriteOperationV2,
    observations: &mut Vec<Observation>,
) -> Result<Statement> {
    let name = parse_name(&write.table_name)?;
    match write.mode() {
        Mode::Create if write.clustering_columns.is_empty() => {}
        Mode::Create => return Err(SqlError::unsupported("`clusterBy`")),
        Mode::Replace | Mode::CreateOrReplace => {
            let message = "A table of files cannot be replaced by `writeTo`. Use `write.saveAsTable` to overwrite it.";
            return Err(SqlError::new("UNSUPPORTED_FEATURE.TABLE_OPERATION", message));
        }
        Mode::Append | Mode::Overwrite | Mode::OverwritePartitions | Mode::Unspecified => {
            session.sql.analyze(&Plan::Table(name))?;
            let message = "`writeTo` cannot write into a table of files. Use `write.insertInto`.";
            return Err(SqlError::new("_LEGACY_ERROR_TEMP_1012", message));
        }
    }
    let column = |expr: &proto::Expression| match &expr.expr_type {
        Some(ExprType::UnresolvedAttribute(column)) => Ok(parse_column_name(&column.unparsed_identifier)?.join(".")),
        Some(ExprType::UnresolvedFunction(call)) if call.function_name == "bucket" => {
            Err(SqlError::unsupported("buckets in `writeTo`"))
        }
        _ => Err(SqlError::new("UNSUPPORTED_PARTITION_TRANSFORM", "A table of files is partitioned by plain columns.")),
    };
    let mut properties = write.table_properties;
    let (comment, location) = (properties.remove("comment"), properties.remove("location"));
    Ok(Statement::CreateTable(Box::new(CreateTable {
        query: Some(convert::observed_plan(session, &required(write.input, "an input")?, observations)?),
        partition_by: write.partitioning_columns.iter().map(column).collect::<Result<_>>()?,
        format: write.provider,
        options: write.options.into_iter().chain(location.map(|path| ("path".to_owned(), path))).collect(),
        properties: properties.into_iter().collect(),
        comment,
        ..CreateTable::new(name)
    })))
}
