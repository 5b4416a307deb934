//! As-of joins, in which each left row gets the right row whose key is nearest to its own.

use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::plan::{Expr, Function, JoinCriteria, JoinKind, Literal, Plan, SortOrder, Transform, Window};

use super::Converter;
use super::reshape::{column, named};
use crate::error::required;
use crate::proto;

/// Columns that last only as long as the join.
const WORKING: [&str; 4] = ["\0left", "\0right", "\0row", "\0rank"];

impl<'a> Converter<'a> {
    /// Joins each left row with all that may match it, and keeps the nearest of those.
    pub(super) fn as_of_join(&mut self, join: &'a proto::AsOfJoin) -> Result<Plan> {
        let kind = match join.join_type.to_lowercase().replace('_', "").as_str() {
            "inner" => JoinKind::Inner,
            "left" | "leftouter" => JoinKind::Left,
            other => return Err(SqlError::unsupported(format!("an as-of join of the type {other}"))),
        };
        let [left, right, row, rank] = WORKING.map(column);
        let call = |name, a: &Expr, b: &Expr| Expr::call(name, [a.clone(), b.clone()]);
        let (at_least, unequal) = match join.allow_exact_matches {
            true => (">=", Expr::call("isnotnull", [call("=", &left, &right)])),
            false => (">", Expr::call("not", [call("=", &left, &right)])),
        };
        let (behind, ahead) = (call("-", &left, &right), call("-", &right, &left));
        let (side, distance) = match join.direction.to_lowercase().as_str() {
            "backward" => (call(at_least, &left, &right), behind),
            "forward" => (call(at_least, &right, &left), ahead),
            "nearest" => (unequal, call("greatest", &behind, &ahead)),
            other => {
                let message = format!("The direction must be backward, forward or nearest, and not {other}.");
                return Err(SqlError::new("AS_OF_JOIN.UNSUPPORTED_DIRECTION", message));
            }
        };
        let mut conditions = vec![side];
        if let Some(tolerance) = join.tolerance.as_ref().map(|it| self.expr(it)).transpose()? {
            conditions.push(call(at_least, &right, &call("-", &left, &tolerance)));
            conditions.push(call(at_least, &call("+", &left, &tolerance), &right));
        }
        conditions.extend(join.join_expr.as_ref().map(|it| self.expr(it)).transpose()?);

        let mut added = [
            vec![
                named(WORKING[0], self.expr(required(join.left_as_of.as_ref(), "a key")?)?),
                named(WORKING[2], Expr::call("monotonically_increasing_id", [])),
            ],
            vec![named(WORKING[1], self.expr(required(join.right_as_of.as_ref(), "a key")?)?)],
        ];
        let mut names = WORKING.map(str::to_owned).to_vec();
        for (at, name) in join.using_columns.iter().enumerate() {
            let copies = [0, 1].map(|side| format!("{}{at}", WORKING[side]));
            added.iter_mut().zip(&copies).for_each(|(added, copy)| added.push(named(copy, column(name))));
            conditions.push(call("=", &column(&copies[0]), &column(&copies[1])));
            names.extend(copies);
        }
        let [for_left, for_right] = added.map(Transform::WithColumns);
        let joined = Plan::Join {
            left: Box::new(self.input(&join.left)?.then([for_left])),
            right: Box::new(self.input(&join.right)?.then([for_right])),
            kind,
            criteria: JoinCriteria::On(Expr::balanced("and", conditions)),
        };
        let order_by = vec![SortOrder { expr: distance, ascending: true, nulls_first: true }];
        let over = Some(Window { partition_by: vec![row], order_by, frame: None });
        let number = Expr::Function(Box::new(Function { over, ..Function::new("row_number", Vec::new()) }));
        Ok(joined.then([
            Transform::WithColumns(vec![named(WORKING[3], number)]),
            Transform::Filter(call("=", &rank, &Expr::Literal(Literal::Number("1".to_owned())))),
            Transform::Drop { columns: Vec::new(), names },
        ]))
    }
}
