//! `PIVOT` and `UNPIVOT`.

use super::{Expr, NamedExpr, Plan};

/// An aggregation with a column for each of `values` and each of `aggregates`.
#[derive(Clone, Debug, PartialEq)]
pub struct Pivot {
    pub input: Plan,
    /// Without these, the columns that neither `column` nor an aggregate uses.
    pub keys: Option<Vec<NamedExpr>>,
    pub column: Expr,
    /// Constants.
    pub values: Vec<NamedExpr>,
    pub aggregates: Vec<NamedExpr>,
}

/// A row for each row of the input and each of `values`.
#[derive(Clone, Debug, PartialEq)]
pub struct Unpivot {
    pub input: Plan,
    /// The columns that are repeated. Without these, all that are not among `values`.
    pub ids: Option<Vec<NamedExpr>>,
    /// One column for each of `value_columns`, and their alias. Without these, each column that is not among `ids`.
    pub values: Option<Vec<(Vec<NamedExpr>, Option<String>)>>,
    pub name_column: String,
    pub value_columns: Vec<String>,
    /// Whether a row is kept when all its values are NULL.
    pub include_nulls: bool,
}
