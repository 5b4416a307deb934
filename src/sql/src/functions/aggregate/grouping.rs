//! `grouping` and `grouping_id`. They stand where aggregates do, until the analyzer puts the id of the set there.

use datafusion::functions_aggregate::grouping::grouping_udaf;
use datafusion::logical_expr::Expr;

use crate::functions::function::Function;
use crate::functions::signature::ANY;
use crate::types::SparkType;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::aggregate(&["grouping"], &[ANY], |call| Ok(call.aggregating(grouping_udaf(), SparkType::Byte)))
            .never_null(),
        Function::aggregate(&["grouping_id", "grouping__id"], &[ANY], |call| {
            Ok(call.aggregating((*grouping_udaf()).clone().with_aliases(["id"]).into(), SparkType::Long))
        })
        .optional(1)
        .variadic()
        .named("grouping_id")
        .never_null(),
    ]
}

/// A call of one of them.
pub(crate) enum Grouping<'a> {
    Of(&'a Expr),
    Id(&'a [Expr]),
}

impl<'a> Grouping<'a> {
    pub fn of(expr: &'a Expr) -> Option<Self> {
        match expr {
            Expr::AggregateFunction(call) if call.func.name() == "grouping" => Some(match &call.params.args[..] {
                [key] if call.func.aliases().is_empty() => Self::Of(key),
                keys => Self::Id(keys),
            }),
            _ => None,
        }
    }
}
