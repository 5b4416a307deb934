//! The unresolved plan: what a query says, before any name is looked up or any type is known.
//!
//! The operators are those of Spark's own unresolved plan, so that any front end can produce them.

mod chain;
mod expr;
mod grouping;
mod hint;
mod pivot;
mod routine;
mod statement;

use std::collections::HashMap;

pub use chain::{Chain, FrameId, MissingValues, Partitioning, References, Shared, Transform};
pub use expr::{Expr, Frame, FrameBound, Function, Literal, NamedExpr, PythonTable, SortOrder, TableArgument, Window};
pub use grouping::GroupingSets;
pub(crate) use grouping::too_many_keys;
pub use hint::partitions;
pub use pivot::{Pivot, Unpivot};
pub use routine::{Definition, FunctionBody, SqlFunction};
pub use statement::{
    Buckets, Column, CreateTable, CreateView, Insert, Length, Name, PartitionSpec, Properties, Save, SaveMode,
    SaveTarget, Show, Statement, ViewBody, ViewKind,
};

/// A relational operator and its inputs.
#[derive(Clone, Debug, PartialEq)]
pub enum Plan {
    /// The input of a `SELECT` with no `FROM`.
    OneRow,
    /// A common table expression, a view, or files named as ``format.`path` ``.
    Table(Vec<String>),
    TableFunction {
        name: String,
        args: Vec<Expr>,
    },
    PythonTable(PythonTable),
    Values(Vec<Vec<Expr>>),
    /// Gives the input's columns a qualifier, or takes theirs away, and renames them if `columns` is not empty.
    Alias {
        input: Box<Plan>,
        name: Option<String>,
        columns: Vec<String>,
    },
    Filter {
        input: Box<Plan>,
        condition: Expr,
    },
    Select(Box<Select>),
    Pivot(Box<Pivot>),
    Unpivot(Box<Unpivot>),
    LateralView(Box<LateralView>),
    Join {
        left: Box<Plan>,
        right: Box<Plan>,
        kind: JoinKind,
        criteria: JoinCriteria,
    },
    /// An inner or a left join whose right side may use the columns of the left.
    LateralJoin {
        left: Box<Plan>,
        right: Box<Plan>,
        kind: JoinKind,
        condition: Option<Expr>,
    },
    /// Applies the operator to two or more inputs, from left to right.
    SetOperation {
        operator: SetOperator,
        all: bool,
        inputs: Vec<Plan>,
    },
    Sort {
        input: Box<Plan>,
        order: Vec<SortOrder>,
    },
    /// Brings rows with equal `keys` together, if there are any, and then sorts each partition.
    Distribute {
        input: Box<Plan>,
        keys: Vec<Expr>,
        order: Vec<SortOrder>,
    },
    Limit {
        input: Box<Plan>,
        limit: Option<Expr>,
        offset: Option<Expr>,
    },
    With {
        tables: Vec<(String, Plan)>,
        body: Box<Plan>,
    },
    Recursive(Box<Recursive>),
    /// Files that have been listed.
    Files(Shared<crate::datasource::FileTable>),
    /// A query whose names were resolved earlier, and keep the meaning that they had then.
    Analyzed(Shared<crate::analyzer::Query>),
    Chain(Box<Chain>),
    /// Appends two or more inputs, with their columns matched by name. Those that some lack may be NULL there.
    UnionByName {
        inputs: Vec<Plan>,
        allow_missing: bool,
    },
    /// The root of a plan that names columns through their DataFrames. It lists them, so that only those are tracked.
    Referring {
        references: HashMap<FrameId, References>,
        body: Box<Plan>,
    },
}

/// A projection or an aggregation, with the clauses that may use its aliases and its aggregates.
#[derive(Clone, Debug, PartialEq)]
pub struct Select {
    pub input: Plan,
    pub items: Vec<NamedExpr>,
    /// Without this, the query still aggregates if an item does, or if it has `having`.
    pub group_by: Option<GroupBy>,
    pub having: Option<Expr>,
    pub distinct: bool,
}

/// A table of `WITH RECURSIVE`, whose query may read the table itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Recursive {
    pub name: String,
    pub columns: Vec<String>,
    pub query: Plan,
    pub max_level: Option<usize>,
}

/// `input LATERAL VIEW [OUTER] call alias AS columns`
#[derive(Clone, Debug, PartialEq)]
pub struct LateralView {
    pub input: Plan,
    pub call: Function,
    pub outer: bool,
    pub alias: String,
    pub columns: Vec<String>,
}

/// The keys of an aggregation.
#[derive(Clone, Debug, PartialEq)]
pub enum GroupBy {
    /// Expressions, aliases of select items, or their positions.
    Keys(Vec<Expr>),
    /// Keys, and for each grouping set the positions of its own among them. The others are NULL in its rows.
    Sets(Vec<Expr>, Vec<Vec<usize>>),
    /// Every select item that holds no aggregate.
    All,
}

/// Which rows a join keeps. A cross join is an inner join with no criteria.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
}

/// Which rows of a join's inputs match.
#[derive(Clone, Debug, PartialEq)]
pub enum JoinCriteria {
    None,
    On(Expr),
    Using(Vec<String>),
    Natural,
}

/// `UNION`, `INTERSECT` or `EXCEPT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOperator {
    Union,
    Intersect,
    Except,
}
