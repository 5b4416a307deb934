//! Spark Connect's plans as the unresolved plan that SQL text becomes too.

mod as_of;
mod catalog;
mod expr;
mod literal;
pub(crate) mod python;
mod relation;
mod reshape;
mod source;
mod sql;
mod stat;
mod transpose;
pub(crate) mod types;

use std::collections::HashMap;

use firesteel_sql::DataFrame;
use firesteel_sql::error::Result;
use firesteel_sql::limits::{self, MAX_DEPTH};
use firesteel_sql::plan::{FrameId, Plan, References, Shared, Transform};

pub(crate) use self::relation::frame_id;
pub(crate) use self::source::Leaves;
pub(crate) use self::sql::statement;
use crate::proto;
use crate::session::Session;

/// Converts `relation`. Files that it reads are listed, and rows that it holds are taken in.
pub(crate) fn plan(session: &Session, relation: &proto::Relation) -> Result<Plan> {
    observed_plan(session, relation, &mut Vec::new())
}

/// The same for a plan that is about to run. Adds what its `observe` calls ask for to `observations`.
pub(crate) fn observed_plan(
    session: &Session,
    relation: &proto::Relation,
    observations: &mut Vec<Observation>,
) -> Result<Plan> {
    let mut converter = Converter::new(session);
    let plan = converter.query(relation)?;
    observations.append(&mut converter.observations);
    Ok(plan)
}

/// One call of `observe`.
pub(crate) struct Observation {
    pub(crate) name: String,
    pub(crate) frame: FrameId,
    /// Gives one row.
    pub(crate) metrics: Plan,
}

struct Converter<'a> {
    session: &'a Session,
    /// The columns that expressions have named through their DataFrames.
    references: HashMap<FrameId, References>,
    /// The plans that subquery expressions name.
    subqueries: HashMap<FrameId, &'a proto::Relation>,
    depth: usize,
    /// Counts relations. A subquery is converted at each use, so there can be more than the request holds.
    operators: usize,
    observations: Vec<Observation>,
}

impl<'a> Converter<'a> {
    fn new(session: &'a Session) -> Self {
        Self {
            session,
            references: HashMap::new(),
            subqueries: HashMap::new(),
            depth: 0,
            operators: 0,
            observations: Vec::new(),
        }
    }

    /// `relation` as a plan that can be analyzed by itself.
    fn query(&mut self, relation: &'a proto::Relation) -> Result<Plan> {
        let body = Box::new(self.relation(relation)?);
        Ok(Plan::Referring { references: self.references.clone(), body })
    }

    /// Analyzes a part of the plan, whose columns or rows decide what the rest is.
    fn analyze(&self, body: Plan) -> Result<DataFrame> {
        self.session.sql.analyze(&Plan::Referring { references: self.references.clone(), body: Box::new(body) })
    }

    /// The rows are kept while the request runs, so that the metrics are of the very rows that went on.
    fn observe(&mut self, frame: FrameId, request: &'a proto::CollectMetrics) -> Result<Plan> {
        let items = self.items(&request.metrics)?;
        let input = self.input(&request.input)?.then([Transform::Cache(Shared::new(Default::default()))]);
        let body = Box::new(Plan::grouped(input.clone(), Vec::new(), items));
        let metrics = Plan::Referring { references: self.references.clone(), body };
        self.session.sql.analyze(&metrics)?;
        self.observations.push(Observation { name: request.name.clone(), frame, metrics });
        Ok(input)
    }

    /// Runs `convert` for something that lies one level deeper. All later recursion relies on this limit.
    fn nested<T>(&mut self, convert: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_DEPTH {
            return Err(limits::too_deep());
        }
        self.depth += 1;
        let result = convert(self);
        self.depth -= 1;
        result
    }
}
