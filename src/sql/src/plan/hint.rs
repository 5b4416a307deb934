//! What hints ask for.

use super::{Expr, Literal, Partitioning, SortOrder, Transform};
use crate::error::{Result, SqlError};
use crate::parser::parse_column_name;

/// The driver holds a description of every task, and a shuffle a block for each pair of them.
const MAX_PARTITIONS: i64 = 100_000;

/// `count`, if there can be so many partitions.
pub fn partitions(count: i64) -> Result<usize> {
    let message = || format!("The number of partitions must be between 1 and {MAX_PARTITIONS}, and is {count}.");
    let invalid = || SqlError::new("INVALID_PARAMETER_VALUE.NUMBER_OF_PARTITIONS", message());
    (1..=MAX_PARTITIONS).contains(&count).then_some(count as usize).ok_or_else(invalid)
}

impl Transform {
    /// As in Spark, a hint that is not known is passed over. So are those that only pick how a join is done.
    pub fn hint(name: &str, parameters: Vec<Expr>) -> Result<Option<Self>> {
        let name = name.to_ascii_lowercase();
        if matches!(name.as_str(), "broadcast" | "broadcastjoin" | "mapjoin") {
            return Ok(Some(Self::Broadcast));
        } else if !matches!(name.as_str(), "coalesce" | "repartition" | "repartition_by_range" | "rebalance") {
            return Ok(None);
        }
        let count = match parameters.first() {
            Some(Expr::Literal(Literal::Number(digits))) => digits.parse().ok().map(partitions).transpose()?,
            _ => None,
        };
        let column = |expr| match expr {
            Expr::Literal(Literal::String(name)) => parse_column_name(&name).map(Expr::Column),
            Expr::Literal(_) => {
                Err(SqlError::new("_LEGACY_ERROR_TEMP_1047", format!("The hint `{name}` takes columns.")))
            }
            expr => Ok(expr),
        };
        let keys = parameters.into_iter().skip(count.is_some().into()).map(column).collect::<Result<Vec<_>>>()?;
        let by = match (name.as_str(), count) {
            ("coalesce", Some(count)) if keys.is_empty() => return Ok(Some(Self::Coalesce(count))),
            ("coalesce", _) => {
                return Err(SqlError::new(
                    "_LEGACY_ERROR_TEMP_1048",
                    "The hint `coalesce` takes a number of partitions.",
                ));
            }
            ("repartition_by_range", _) if !keys.is_empty() => {
                Partitioning::Range(keys.into_iter().map(SortOrder::ascending).collect())
            }
            _ => Partitioning::Hash(keys),
        };
        Ok(Some(Self::Repartition { count, by }))
    }
}
