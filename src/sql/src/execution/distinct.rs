//! Turns `DISTINCT` aggregates into groupings, which spread over tasks and spill. A set of values does neither.
//!
//! DataFusion does this only for one set of arguments. For several, as in Spark, each row is grouped once for each
//! set and once for the plain aggregates, and a second aggregation takes from each the rows that are meant for it.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::functions_aggregate::first_last::first_value_udaf;
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Aggregate, Expr, GroupingSet, LogicalPlan, Projection, ident, lit, when};
use indexmap::IndexSet;

/// DataFusion numbers the grouping sets with a bit for each key.
const MAX_KEYS: usize = 64;

/// Rewrites the aggregates of an optimized plan.
pub(super) fn group_distinct_values(plan: LogicalPlan) -> Result<LogicalPlan> {
    let rewritten = plan.transform_up(|plan| {
        let LogicalPlan::Aggregate(aggregate) = &plan else { return Ok(Transformed::no(plan)) };
        Ok(rewrite(aggregate)?.map_or_else(|| Transformed::no(plan.clone()), Transformed::yes))
    })?;
    Ok(rewritten.data)
}

/// The keys of the first aggregation, which are computed below it.
#[derive(Default)]
struct Keys(IndexSet<(Option<usize>, Expr)>);

impl Keys {
    /// The column that holds `expr` in the rows of one grouping set, or in all, and is NULL in the others.
    fn add(&mut self, set: Option<usize>, expr: Expr) -> Expr {
        ident(Self::name(self.0.insert_full((set, expr)).0))
    }

    fn name(index: usize) -> String {
        format!("__key_{index}")
    }

    fn of(&self, set: Option<usize>) -> Vec<Expr> {
        let keys = self.0.iter().enumerate().filter(|(_, (owner, _))| owner.is_none() || *owner == set);
        keys.map(|(index, _)| ident(Self::name(index))).collect()
    }
}

fn rewrite(aggregate: &Aggregate) -> Result<Option<LogicalPlan>> {
    let call = |expr: &Expr| match expr.clone().unalias_nested().data {
        Expr::AggregateFunction(call) if !call.params.distinct || call.params.order_by.is_empty() => Some(call),
        _ => None,
    };
    let Some(calls) = aggregate.aggr_expr.iter().map(call).collect::<Option<Vec<_>>>() else { return Ok(None) };
    let has_sets = matches!(aggregate.group_expr[..], [Expr::GroupingSet(_)]);
    // The plain aggregates are computed for the other sets too, where `corr` could divide by zero.
    let may_fail = calls.iter().any(|call| !call.params.distinct && call.func.name().starts_with("corr<"));
    if has_sets || may_fail || !calls.iter().any(|call| call.params.distinct) {
        return Ok(None);
    }

    let (mut keys, mut sets, mut plain) = (Keys::default(), IndexSet::new(), Vec::new());
    let groups: Vec<_> = aggregate.group_expr.iter().map(|key| keys.add(None, key.clone().unalias())).collect();
    let (mut finals, mut marks) = (Vec::new(), IndexSet::new());
    for mut call in calls {
        if call.params.distinct {
            let filter = call.params.filter.take().map(|filter| *filter);
            let set = Some(sets.insert_full(Some((call.params.args.clone(), filter.clone()))).0);
            for arg in call.params.args.iter_mut().filter(|arg| !matches!(arg, Expr::Literal(..))) {
                // An argument must not fail on a row that the filter drops.
                let value = filter.clone().map_or(Ok(arg.clone()), |filter| when(filter, arg.clone()).end())?;
                *arg = keys.add(set, value);
            }
            let mark = keys.add(set, filter.map_or(lit(true), Expr::is_true));
            marks.insert(mark.clone());
            call.params.filter = Some(Box::new(mark));
            call.params.distinct = false;
        } else {
            let name = format!("__plain_{}", plain.len());
            sets.insert(None);
            plain.push(Expr::AggregateFunction(call).alias(&name));
            call = AggregateFunction::new_udf(first_value_udaf(), vec![ident(name)], false, None, Vec::new(), None);
        }
        finals.push(call);
    }
    // The plain aggregates' set has no mark of its own: an empty table gives a row only for a set with no keys.
    let is_plain = conjunction(marks.into_iter().map(Expr::is_null)).map(Box::new);
    let finals = finals.into_iter().enumerate().map(|(index, mut call)| {
        call.params.filter = call.params.filter.or_else(|| is_plain.clone());
        Expr::AggregateFunction(call).alias(format!("__final_{index}"))
    });
    if keys.0.len() > MAX_KEYS || groups.iter().collect::<IndexSet<_>>().len() < groups.len() {
        return Ok(None);
    }

    let columns = aggregate.input.schema().columns().into_iter().map(Expr::Column);
    let computed = keys.0.iter().enumerate().map(|(index, (_, key))| key.clone().alias(Keys::name(index)));
    let keyed = Projection::try_new(columns.chain(computed).collect(), Arc::clone(&aggregate.input))?;
    let sets = GroupingSet::GroupingSets((0..sets.len()).map(|set| keys.of(Some(set))).collect());
    let first = Aggregate::try_new(Arc::new(LogicalPlan::Projection(keyed)), vec![Expr::GroupingSet(sets)], plain)?;
    let second =
        LogicalPlan::Aggregate(Aggregate::try_new(Arc::new(LogicalPlan::Aggregate(first)), groups, finals.collect())?);
    let renamed = second.schema().columns().into_iter().zip(aggregate.schema.iter());
    let renamed =
        renamed.map(|(column, (table, field))| Expr::Column(column).alias_qualified(table.cloned(), field.name()));
    Ok(Some(LogicalPlan::Projection(Projection::try_new(renamed.collect(), Arc::new(second))?)))
}
