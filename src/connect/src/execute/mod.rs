//! `ExecutePlan`: runs a query or a command, on a thread of its own.

mod command;
mod description;
mod observe;
mod results;
mod show;

use firesteel_sql::error::{Result, SqlError};

use self::results::Results;
use crate::codec::Root;
use crate::conf::MAX_PLAN_SIZE;
use crate::convert::Observation;
use crate::error::{Failure, required};
use crate::operation::Operation;
use crate::proto::relation::RelType;
use crate::session::Session;
use crate::{convert, proto};

/// Runs `plan` and sends its responses. With `takes_chunks`, the client can piece together a batch of any size.
pub(crate) fn run(
    session: &Session,
    operation: &Operation,
    plan: Option<proto::Plan>,
    takes_chunks: bool,
) -> Result<(), Failure> {
    let (context, conf) = (session.sql.context(), session.sql.conf());
    // The thread has served other operations.
    context.set_local_properties(Default::default());
    context.add_job_tag(&operation.job_tag).map_err(SqlError::other)?;
    context.set_local_property("spark.scheduler.pool", conf.get_raw("spark.scheduler.pool"));
    let limit = context.conf().get(&MAX_PLAN_SIZE).map_err(SqlError::from)?;
    let mut observations = Vec::new();
    match Root::of(plan, limit)? {
        Root::Command(command) => command::run(session, operation, command, &mut observations)?,
        Root::Relation(relation) => context
            .with_sql_execution(&description::describe(Some(&relation), None), || {
                query(session, operation, &relation, takes_chunks, &mut observations)
            })?,
    }
    observe::report(session, operation, observations).map_err(Failure::at_run_time)
}

fn query(
    session: &Session,
    operation: &Operation,
    relation: &proto::Relation,
    takes_chunks: bool,
    observations: &mut Vec<Observation>,
) -> Result<(), Failure> {
    let mut plan = |relation: Option<&proto::Relation>| {
        convert::observed_plan(session, required(relation, "an input")?, observations)
    };
    let text = match &relation.rel_type {
        Some(RelType::ShowString(it)) => {
            let rows = show::Rows::first(session, plan(it.input.as_deref())?, it.num_rows, it.truncate)?;
            if it.vertical { rows.records() } else { rows.table() }
        }
        Some(RelType::HtmlString(it)) => {
            show::Rows::first(session, plan(it.input.as_deref())?, it.num_rows, it.truncate)?.html()
        }
        _ => {
            let result = session.sql.analyze(&plan(Some(relation))?)?;
            let mut results = Results::new(operation, result.schema(), result.details(), takes_chunks);
            let sent = result.for_each_batch(|batch| results.push(batch)).and_then(|()| results.finish());
            return sent.map_err(Failure::at_run_time);
        }
    };
    Ok(results::send_text(operation, &text, takes_chunks)?)
}
