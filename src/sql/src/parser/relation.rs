//! The `FROM` clause.

use datafusion::sql::sqlparser::ast::{self, JoinOperator, TableFactor};

use super::{Converter, foreign, identifier, multipart_name, refuse, reject_foreign, syntax_error};
use crate::error::{Result, SqlError};
use crate::plan::{JoinCriteria, JoinKind, Plan};

impl Converter {
    /// Joins the relations from left to right. In Spark a comma binds as tightly as `JOIN`.
    pub(super) fn relations(&mut self, from: Vec<ast::TableWithJoins>) -> Result<Plan> {
        let count = from.iter().map(|table| 1 + table.joins.len()).sum::<usize>();
        self.nested(count.saturating_sub(1), |this| {
            let mut joined = None;
            for ast::TableWithJoins { relation, joins } in from {
                let mut plan = this.relation(relation)?;
                if let Some(left) = joined {
                    let (left, right) = (Box::new(left), Box::new(plan));
                    plan = Plan::Join { left, right, kind: JoinKind::Inner, criteria: JoinCriteria::None };
                }
                joined = Some(joins.into_iter().try_fold(plan, |left, join| this.join(left, join))?);
            }
            Ok(joined.unwrap_or(Plan::OneRow))
        })
    }

    fn join(&mut self, left: Plan, join: ast::Join) -> Result<Plan> {
        let ast::Join { relation, global, join_operator } = join;
        reject_foreign(&[(global, "GLOBAL JOIN")])?;
        let (kind, constraint) = match join_operator {
            JoinOperator::Join(on) | JoinOperator::Inner(on) | JoinOperator::CrossJoin(on) => (JoinKind::Inner, on),
            JoinOperator::Left(on) | JoinOperator::LeftOuter(on) => (JoinKind::Left, on),
            JoinOperator::Right(on) | JoinOperator::RightOuter(on) => (JoinKind::Right, on),
            JoinOperator::FullOuter(on) => (JoinKind::Full, on),
            JoinOperator::Semi(on) | JoinOperator::LeftSemi(on) => (JoinKind::Semi, on),
            JoinOperator::Anti(on) | JoinOperator::LeftAnti(on) => (JoinKind::Anti, on),
            JoinOperator::RightSemi(_)
            | JoinOperator::RightAnti(_)
            | JoinOperator::CrossApply
            | JoinOperator::OuterApply
            | JoinOperator::AsOf { .. }
            | JoinOperator::StraightJoin(_)
            | JoinOperator::ArrayJoin
            | JoinOperator::LeftArrayJoin
            | JoinOperator::InnerArrayJoin => return Err(foreign("this type of join")),
        };
        let right = self.relation(relation)?;
        let criteria = match constraint {
            ast::JoinConstraint::None => JoinCriteria::None,
            ast::JoinConstraint::On(condition) => JoinCriteria::On(self.expr(condition)?),
            ast::JoinConstraint::Natural if matches!(kind, JoinKind::Semi | JoinKind::Anti) => {
                let message = "A NATURAL join cannot be a semi or an anti join.";
                return Err(SqlError::new("INCOMPATIBLE_JOIN_TYPES", message));
            }
            ast::JoinConstraint::Natural => JoinCriteria::Natural,
            ast::JoinConstraint::Using(names) => {
                let column = |name| match <[String; 1]>::try_from(multipart_name(name)?) {
                    Ok([column]) => Ok(column),
                    Err(parts) => Err(syntax_error(format!("USING takes plain names, not {}", parts.join(".")))),
                };
                JoinCriteria::Using(names.into_iter().map(column).collect::<Result<_>>()?)
            }
        };
        Ok(Plan::Join { left: Box::new(left), right: Box::new(right), kind, criteria })
    }

    fn relation(&mut self, relation: TableFactor) -> Result<Plan> {
        match relation {
            TableFactor::Table {
                name,
                alias,
                args,
                with_hints,
                version,
                with_ordinality,
                partitions,
                json_path,
                sample,
                index_hints,
            } => {
                reject_foreign(&[
                    (with_ordinality, "WITH ORDINALITY"),
                    (!partitions.is_empty(), "PARTITION after a table"),
                    (json_path.is_some(), "a path after a table"),
                    (!index_hints.is_empty(), "an index hint"),
                    (args.as_ref().is_some_and(|args| args.settings.is_some()), "SETTINGS"),
                ])?;
                refuse(&[
                    (!with_hints.is_empty(), "options after a table (WITH)"),
                    (version.is_some(), "time travel (AS OF)"),
                    (sample.is_some(), "TABLESAMPLE"),
                ])?;
                let name = multipart_name(name)?;
                let plan = match args {
                    None => Plan::Table(name),
                    Some(args) => {
                        Plan::TableFunction { name: name.join(".").to_lowercase(), args: self.arguments(args.args)? }
                    }
                };
                aliased(plan, alias)
            }
            TableFactor::Derived { lateral, subquery, alias, sample } => {
                refuse(&[(lateral, "LATERAL subqueries"), (sample.is_some(), "TABLESAMPLE")])?;
                let plan = self.query(*subquery)?;
                match alias {
                    Some(_) => aliased(plan, alias),
                    None => Ok(Plan::Alias { input: Box::new(plan), name: None, columns: Vec::new() }),
                }
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                aliased(self.nested(1, |this| this.relations(vec![*table_with_joins]))?, alias)
            }
            TableFactor::Function { .. } => Err(SqlError::unsupported("LATERAL table functions")),
            TableFactor::Pivot { .. } => Err(SqlError::unsupported("PIVOT")),
            TableFactor::Unpivot { .. } => Err(SqlError::unsupported("UNPIVOT")),
            TableFactor::TableFunction { .. }
            | TableFactor::UNNEST { .. }
            | TableFactor::JsonTable { .. }
            | TableFactor::OpenJsonTable { .. }
            | TableFactor::UnpivotExpr { .. }
            | TableFactor::MatchRecognize { .. }
            | TableFactor::XmlTable { .. }
            | TableFactor::SemanticView { .. } => Err(foreign("this kind of table")),
        }
    }
}

/// `input` under its alias, if it has one.
pub(super) fn aliased(input: Plan, alias: Option<ast::TableAlias>) -> Result<Plan> {
    let Some(ast::TableAlias { explicit: _, name, columns, at }) = alias else { return Ok(input) };
    reject_foreign(&[(at.is_some(), "AT after an alias")])?;
    let column = |ast::TableAliasColumnDef { name, data_type }| {
        reject_foreign(&[(data_type.is_some(), "a type in a list of column aliases")])?;
        identifier(name)
    };
    let columns = columns.into_iter().map(column).collect::<Result<_>>()?;
    Ok(Plan::Alias { input: Box::new(input), name: Some(identifier(name)?), columns })
}
