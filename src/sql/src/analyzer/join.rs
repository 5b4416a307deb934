//! Joins.

use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{Expr as DfExpr, JoinType};

use super::common_table::misplaced_level;
use super::expr::Clause;
use super::origin::join_columns;
use super::scope::{Attribute, Scope};
use super::subquery::{needs_join, used_columns};
use super::{Analyzer, Relation, build};
use crate::error::{Result, SqlError};
use crate::plan::{JoinCriteria, JoinKind, Plan};

impl Analyzer<'_> {
    pub(super) fn join(&mut self, left: &Plan, right: &Plan, kind: JoinKind, on: &JoinCriteria) -> Result<Relation> {
        let plans = (left, right);
        let left = self.join_side(left, !matches!(kind, JoinKind::Right | JoinKind::Full))?;
        let right = self.join_side(right, matches!(kind, JoinKind::Inner | JoinKind::Right))?;
        let condition = match on {
            JoinCriteria::None => None,
            JoinCriteria::On(condition) => {
                let columns = join_columns([(plans.0, &left), (plans.1, &right)]);
                Some(self.condition(condition, Scope::of(&columns), Clause::Join)?)
            }
            JoinCriteria::Using(names) => return self.join_using(left, right, kind, names),
            JoinCriteria::Natural => {
                let mut names: Vec<String> = Vec::new();
                for Attribute { name, .. } in left.columns.iter().filter(|column| !column.hidden) {
                    // Spark matches these names exactly, whatever it does elsewhere.
                    if right.columns.iter().any(|other| !other.hidden && other.name == *name) && !names.contains(name) {
                        names.push(name.clone());
                    }
                }
                return self.join_using(left, right, kind, &names);
            }
        };
        self.join_on(left, right, kind, condition.map(split_conjunction_owned).unwrap_or_default())
    }

    fn join_side(&mut self, side: &Plan, may_recurse: bool) -> Result<Relation> {
        let (level_uses, relation) = (self.level_uses, self.relation(side)?);
        if may_recurse || self.level_uses == level_uses { Ok(relation) } else { Err(misplaced_level()) }
    }

    pub(super) fn join_on(
        &self,
        mut left: Relation,
        mut right: Relation,
        kind: JoinKind,
        on: Vec<DfExpr>,
    ) -> Result<Relation> {
        let (mut conditions, mut later) = (Vec::new(), Vec::new());
        for mut condition in on {
            if !build::contains(&condition, needs_join) {
                conditions.push(condition);
                continue;
            }
            if kind == JoinKind::Inner {
                later.push(condition);
                continue;
            }
            // Each subquery is computed on the side whose columns it uses.
            for subquery in build::find([&condition], needs_join)? {
                let used = used_columns(&subquery);
                let side = [&mut left, &mut right]
                    .into_iter()
                    .find(|side| used.iter().all(|it| side.plan.schema().has_column(it)));
                let side = side.ok_or_else(|| {
                    let class =
                        "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION";
                    SqlError::new(class, "A subquery in the ON of an outer join cannot use both its sides.")
                })?;
                let mut result = subquery.clone();
                side.plan = self.join_subqueries(side.plan.clone(), &mut [&mut result])?;
                condition = build::substitute(condition, &[(subquery, result)])?;
            }
            conditions.push(condition);
        }
        let join_type = match kind {
            JoinKind::Inner => JoinType::Inner,
            JoinKind::Left => JoinType::Left,
            JoinKind::Right => JoinType::Right,
            JoinKind::Full => JoinType::Full,
            JoinKind::Semi => JoinType::LeftSemi,
            JoinKind::Anti => JoinType::LeftAnti,
        };
        for (side, outer) in [(&mut left, JoinKind::Right), (&mut right, JoinKind::Left)] {
            if kind == outer || kind == JoinKind::Full {
                side.columns.iter_mut().for_each(|column| column.value.details.not_null = false);
            }
        }
        if !matches!(kind, JoinKind::Semi | JoinKind::Anti) {
            left.columns.append(&mut right.columns);
        }
        let plan = build::join(left.plan, right.plan, join_type, conditions)?;
        let plan = later.into_iter().try_fold(plan, |plan, condition| self.filter(plan, condition))?;
        Ok(Relation { plan, columns: left.columns })
    }

    /// Joins on the columns `names`, which come first in the result, and once.
    fn join_using(
        &self,
        mut left: Relation,
        mut right: Relation,
        kind: JoinKind,
        names: &[String],
    ) -> Result<Relation> {
        let (mut keys, mut conditions, mut merged) = (Vec::new(), Vec::new(), Vec::new());
        let mut taken = Vec::new();
        for name in names {
            let (left_at, right_at) =
                (self.using_column(name, &left, "left")?, self.using_column(name, &right, "right")?);
            let pair = vec![left.columns[left_at].clone(), right.columns[right_at].clone()];
            conditions.push(self.call("=", pair.clone())?.value.expr);
            keys.push(match kind {
                JoinKind::Right => pair[1].clone(),
                JoinKind::Full => {
                    let (name, column) = (pair[0].name.clone(), self.fresh(name));
                    let mut key = Attribute::new(name, self.call("coalesce", pair)?.value);
                    key.value.details.not_null = false;
                    merged.push(build::named(key.expr(), &column));
                    key.at(column)
                }
                JoinKind::Inner | JoinKind::Left | JoinKind::Semi | JoinKind::Anti => pair[0].clone(),
            });
            taken.push((left_at, right_at));
        }
        for (left_at, right_at) in taken {
            left.columns[left_at].hidden = true;
            right.columns[right_at].hidden = true;
        }
        let Relation { plan, mut columns } = self.join_on(left, right, kind, conditions)?;
        columns.retain(|column| {
            !keys.iter().any(|key| column.hidden && key.name == column.name && key.value == column.value)
        });
        keys.append(&mut columns);
        Ok(Relation { plan: build::extend(plan, merged)?, columns: keys })
    }

    fn using_column(&self, name: &str, side: &Relation, which: &str) -> Result<usize> {
        let found = side.columns.iter().position(|column| !column.hidden && self.conf.same_name(&column.name, name));
        found.ok_or_else(|| {
            let known = side.columns.iter().map(Attribute::quoted).collect::<Vec<_>>().join(", ");
            let message = format!("USING column `{name}` is not on the {which} side of the join, which has [{known}].");
            SqlError::new("UNRESOLVED_USING_COLUMN_FOR_JOIN", message)
        })
    }
}
