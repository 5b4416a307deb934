//! `spark.sql`: text, its parameters, and the DataFrames that it names.

use std::collections::HashMap;

use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::parser::{bind_parameters, parse_statement_under};
use firesteel_sql::plan::{Expr, Plan, Statement};

use super::Converter;
use super::literal::to_sql;
use super::relation::operator;
use crate::error::invalid_plan;
use crate::proto::relation::RelType;
use crate::proto::{self, Relation};
use crate::session::Session;

/// The statement that `relation`, a piece of SQL, holds.
pub(crate) fn statement(session: &Session, relation: &Relation) -> Result<Statement> {
    Converter::new(session).statement(relation)
}

impl<'a> Converter<'a> {
    pub(super) fn sql_query(&mut self, relation: &'a Relation) -> Result<Plan> {
        match self.statement(relation)? {
            Statement::Query(plan) => Ok(plan),
            _ => Err(invalid_plan("a command stands where a query must")),
        }
    }

    fn statement(&mut self, relation: &'a Relation) -> Result<Statement> {
        let (sql, frames) = match &relation.rel_type {
            Some(RelType::Sql(sql)) => (sql, &[][..]),
            Some(RelType::WithRelations(it)) if let Some(RelType::Sql(sql)) = operator(&it.root) => {
                (sql, &it.references[..])
            }
            _ => return Err(invalid_plan("a SQL command holds no SQL")),
        };
        let mut statement = parse_statement_under(&self.text(sql)?, &self.session.sql.conf())?;
        if !frames.is_empty() {
            let table = |frame: &'a Relation| match &frame.rel_type {
                Some(RelType::SubqueryAlias(alias)) => Ok((alias.alias.clone(), self.query(frame)?)),
                _ => Err(invalid_plan("a DataFrame in SQL has no name")),
            };
            let tables = frames.iter().map(table).collect::<Result<_>>()?;
            let query = match &mut statement {
                Statement::Query(query) => Some(query),
                Statement::Insert(insert) => Some(&mut insert.query),
                Statement::CreateTable(create) => create.query.as_mut(),
                _ => None,
            };
            let query = query.ok_or_else(|| SqlError::unsupported("DataFrames as arguments of this statement"))?;
            *query = Plan::With { tables, body: Box::new(std::mem::replace(query, Plan::OneRow)) };
        }
        Ok(statement)
    }

    /// The statement's text, with its parameters in place.
    #[expect(deprecated, reason = "clients before 4.0 send only literals")]
    fn text(&mut self, sql: &proto::Sql) -> Result<String> {
        let text = |name: &str, value: Expr| {
            to_sql(&value).ok_or_else(|| {
                let message =
                    format!("The argument {name} of `sql()` must be a literal, or an array, map or struct of them.");
                SqlError::new("INVALID_SQL_ARG", message)
            })
        };
        let (mut named, mut positional) = (HashMap::new(), Vec::new());
        for (name, value) in &sql.args {
            named.insert(name.clone(), text(name, self.literal(value)?)?);
        }
        for (name, value) in &sql.named_arguments {
            named.insert(name.clone(), text(name, self.expr(value)?)?);
        }
        let literals = sql.pos_args.iter().map(|value| self.literal(value)).collect::<Result<Vec<_>>>()?;
        for value in literals.into_iter().chain(self.exprs(&sql.pos_arguments)?) {
            positional.push(text(&format!("_{}", positional.len()), value)?);
        }
        if named.is_empty() && positional.is_empty() {
            return Ok(sql.query.clone());
        }
        bind_parameters(&sql.query, &named, &positional)
    }
}
