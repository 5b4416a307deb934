//! The unresolved plan: what a query says, before any name is looked up or any type is known.
//!
//! The operators are those of Spark's own unresolved plan, so that any front end can produce them.

mod expr;

pub use expr::{Expr, Frame, FrameBound, Function, Literal, NamedExpr, SortOrder, Window};

/// One statement of a script.
#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    Query(Plan),
    CreateTempView {
        name: String,
        body: ViewBody,
        replace: bool,
    },
    DropView {
        name: Vec<String>,
        if_exists: bool,
    },
    /// `SET key=value`, or with no value `SET key`, which shows it.
    Set {
        key: String,
        value: Option<String>,
    },
    /// `RESET key`, or with no key `RESET`.
    Reset {
        key: Option<String>,
    },
}

/// What a temporary view stands for.
#[derive(Clone, Debug, PartialEq)]
pub enum ViewBody {
    /// `[(columns)] AS query`
    Query { columns: Vec<String>, query: Plan },
    /// `USING format OPTIONS (...)`
    DataSource { format: String, options: Vec<(String, String)> },
}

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
    Join {
        left: Box<Plan>,
        right: Box<Plan>,
        kind: JoinKind,
        criteria: JoinCriteria,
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
    Limit {
        input: Box<Plan>,
        limit: Option<Expr>,
        offset: Option<Expr>,
    },
    With {
        tables: Vec<(String, Plan)>,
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

/// The keys of an aggregation.
#[derive(Clone, Debug, PartialEq)]
pub enum GroupBy {
    /// Expressions, aliases of select items, or their positions.
    Keys(Vec<Expr>),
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
