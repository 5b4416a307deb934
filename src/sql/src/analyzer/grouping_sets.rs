//! Grouping sets, and what counts as a use of a grouping key.

use std::collections::HashSet;

use datafusion::logical_expr::{BinaryExpr, Expr as DfExpr, JoinType, LogicalPlan, Operator, lit, when};

use super::expr::is_aggregate;
use super::scope::Attribute;
use super::{Analyzer, build};
use crate::error::{Result, SqlError};
use crate::functions::{self, Grouping, TypedExpr};
use crate::plan::{Expr, Literal, NamedExpr, too_many_keys};
use crate::types::SparkType;

impl Analyzer<'_> {
    /// A constant that is a key through its alias must become NULL there, and not wherever else it is written.
    pub(super) fn tell_constants_apart(&self, written: &[NamedExpr], items: &mut [Attribute]) {
        for item in items.iter_mut().filter(|item| matches!(item.value.expr, DfExpr::Literal(..))) {
            if written.iter().any(|it| it.alias.as_ref() == Some(&item.name) && !matches!(it.expr, Expr::Alias { .. }))
            {
                item.value.expr = build::named(item.expr(), &self.fresh(&item.name));
            }
        }
    }

    /// Repeats each row of `plan` for each of `sets`. Makes `keys`, and their uses in `exprs` other than inside
    /// aggregates, NULL in the sets that lack them. Adds keys that tell the sets apart. `is_grouping_called_later`
    /// says whether `HAVING` or `ORDER BY` calls `grouping` or `grouping_id`.
    pub(super) fn expand_sets(
        &mut self,
        plan: LogicalPlan,
        sets: &[Vec<usize>],
        keys: &mut Vec<TypedExpr>,
        exprs: &mut [&mut DfExpr],
        is_grouping_called_later: bool,
    ) -> Result<LogicalPlan> {
        let (mut distinct, mut positions) = (Vec::<DfExpr>::new(), Vec::new());
        for key in std::mem::take(keys) {
            positions.push(distinct.iter().position(|known| is_same(known, &key.expr)).unwrap_or_else(|| {
                distinct.push(key.expr.clone());
                keys.push(key);
                keys.len() - 1
            }));
        }
        if keys.len() > 64 {
            return Err(too_many_keys());
        }
        // A set's id has a 1 for each key that it lacks.
        let bit = |position: usize| 1_i64 << (distinct.len() - 1 - position);
        let all = (0..keys.len()).fold(0, |all, position| all | bit(position));
        let ids: Vec<_> = sets.iter().map(|set| set.iter().fold(all, |id, key| id & !bit(positions[*key]))).collect();
        let constant = |value| Expr::Literal(Literal::Value(Box::new(TypedExpr::long(value))));
        let rows: Vec<_> = ids.iter().zip(0..).map(|(id, number)| vec![constant(*id), constant(number)]).collect();
        let table = self.values(&rows)?;
        let id = table.columns[0].expr();
        let lacks = |position| (id.clone() & lit(bit(position))).not_eq(lit(0_i64));
        for (position, key) in keys.iter_mut().enumerate() {
            if ids.iter().any(|id| id & bit(position) != 0) {
                let is_held = TypedExpr::new(!lacks(position), SparkType::Boolean);
                *key = functions::case(vec![(is_held, key.clone())], None, &self.conf)?;
            }
        }
        let position = |expr: &DfExpr| distinct.iter().position(|key| is_same(key, expr));
        let replacement = |expr: &DfExpr| match Grouping::of(expr) {
            Some(Grouping::Id(args)) if args.is_empty() || are_same(args, &distinct) => Ok(Some(id.clone())),
            Some(Grouping::Id(_)) => {
                let message = "`grouping_id` takes no arguments, or all the grouping keys in their order.";
                Err(SqlError::new("GROUPING_ID_COLUMN_MISMATCH", message))
            }
            Some(Grouping::Of(key)) => match position(key) {
                Some(position) => Ok(Some(when(lacks(position), lit(1_i8)).otherwise(lit(0_i8))?)),
                None => Err(SqlError::new("GROUPING_COLUMN_MISMATCH", "`grouping` takes one of the grouping keys.")),
            },
            None if is_aggregate(expr) => Ok(Some(expr.clone())),
            None => Ok(position(expr).map(|position| keys[position].expr.clone())),
        };
        for expr in exprs {
            **expr = build::replace(std::mem::take(*expr), replacement)?;
        }
        // A set that is listed twice gives its rows twice.
        let has_repeats = ids.iter().collect::<HashSet<_>>().len() < ids.len();
        // Spark then adds a key after the id of the set, where those clauses look for the id.
        if has_repeats && is_grouping_called_later {
            let message = "When a grouping set is repeated, HAVING and ORDER BY cannot call `grouping` or `grouping_id`. \
                           Select the call, and use its alias.";
            return Err(SqlError::new("UNSUPPORTED_GROUPING_EXPRESSION", message));
        }
        keys.extend(table.columns.into_iter().take(1 + usize::from(has_repeats)).map(|column| column.value));
        build::join(plan, table.plan, JoinType::Inner, [])
    }
}

/// With grouping sets, any key may be NULL, and so may the `items` that relied on one.
pub(super) fn allow_null_keys(items: &mut [Attribute], keys: &[TypedExpr]) -> Result<()> {
    let is_key = |expr: &DfExpr| keys.iter().any(|key| key.details.not_null && is_same(&key.expr, expr));
    for item in items {
        let found = build::find([&item.value.expr], |expr| is_aggregate(expr) || is_key(expr))?;
        item.value.details.not_null &= found.iter().all(is_aggregate);
    }
    Ok(())
}

/// Whether two expressions differ at most in the order of operands whose order does not matter.
pub(super) fn is_same(left: &DfExpr, right: &DfExpr) -> bool {
    match (left, right) {
        (DfExpr::Cast(a), DfExpr::Cast(b)) => a.field == b.field && is_same(&a.expr, &b.expr),
        (DfExpr::Not(a), DfExpr::Not(b)) => is_same(a, b),
        _ if let Some((operator, _)) = commutative(left) => {
            if commutative(right).is_none_or(|(other, _)| other != operator) {
                return false;
            }
            let (ours, mut theirs) = (operands(left, &operator), operands(right, &operator));
            ours.len() == theirs.len()
                && ours.iter().all(|a| theirs.iter().position(|b| is_same(a, b)).map(|at| theirs.remove(at)).is_some())
        }
        (DfExpr::ScalarFunction(a), DfExpr::ScalarFunction(b)) => a.func == b.func && are_same(&a.args, &b.args),
        (DfExpr::BinaryExpr(a), DfExpr::BinaryExpr(b)) => {
            (a.op == b.op && is_same(&a.left, &b.left) && is_same(&a.right, &b.right))
                || (a.op.swap() == Some(b.op) && is_same(&a.left, &b.right) && is_same(&a.right, &b.left))
        }
        _ => left == right,
    }
}

fn are_same(left: &[DfExpr], right: &[DfExpr]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(a, b)| is_same(a, b))
}

/// The operator of `expr` and its operands, if these may come in any order.
fn commutative(expr: &DfExpr) -> Option<(String, Vec<&DfExpr>)> {
    use Operator::{And, BitwiseAnd, BitwiseOr, BitwiseXor, Multiply, Or, Plus};
    match expr {
        DfExpr::BinaryExpr(BinaryExpr { left, op, right }) => {
            matches!(op, And | Or | Plus | Multiply | BitwiseAnd | BitwiseOr | BitwiseXor)
                .then(|| (op.to_string(), vec![&**left, &**right]))
        }
        DfExpr::ScalarFunction(call) => {
            matches!(functions::name_of(&call.func)?, "+" | "*" | "&" | "|" | "^" | "greatest" | "least")
                .then(|| (call.name().to_owned(), call.args.iter().collect()))
        }
        _ => None,
    }
}

/// The operands of a run of one `operator`.
fn operands<'a>(expr: &'a DfExpr, operator: &str) -> Vec<&'a DfExpr> {
    let (mut found, mut pending) = (Vec::new(), vec![expr]);
    while let Some(expr) = pending.pop() {
        match commutative(expr) {
            Some((other, operands)) if other == operator => pending.extend(operands),
            _ => found.push(expr),
        }
    }
    found
}
