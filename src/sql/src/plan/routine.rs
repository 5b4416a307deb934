//! What a session defines in SQL for its own queries: variables and functions.

use super::{Expr, Name, Plan};
use crate::types::{SparkType, StructField};

/// A statement about one of them.
#[derive(Clone, Debug, PartialEq)]
pub enum Definition {
    Declare {
        names: Vec<Name>,
        data_type: Option<SparkType>,
        default: Expr,
        replace: bool,
    },
    /// `SET VAR`, to the columns of the one row of `query`. Those that are named beside `true` get their defaults.
    Assign {
        targets: Vec<(Name, bool)>,
        query: Plan,
    },
    DropVariable {
        name: Name,
        if_exists: bool,
    },
    CreateFunction {
        function: Box<SqlFunction>,
        replace: bool,
    },
    DropFunction {
        name: String,
        if_exists: bool,
    },
}

/// `CREATE TEMPORARY FUNCTION ... RETURN ...`
#[derive(Clone, Debug, PartialEq)]
pub struct SqlFunction {
    /// In lower case.
    pub name: String,
    /// Each with any default.
    pub parameters: Vec<(StructField, Option<Expr>)>,
    pub body: FunctionBody,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FunctionBody {
    /// With the type of the result, if that is declared.
    Scalar(Expr, Option<SparkType>),
    /// With the columns of the result, if those are declared.
    Table(Plan, Vec<StructField>),
}
