use super::Plan;
use crate::types::{IntervalField, SparkType};

/// An unresolved expression.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Literal(Literal),
    /// A column's name, after any qualifier.
    Column(Vec<String>),
    /// `*` or `qualifier.*`, less the columns in `except`.
    Star {
        qualifier: Vec<String>,
        except: Vec<String>,
    },
    /// A call. As in Spark, operators and predicates are functions too: `+`, `and`, `in`, `isnull`, `like`.
    Function(Box<Function>),
    Cast {
        expr: Box<Expr>,
        to: SparkType,
        is_try: bool,
    },
    Case {
        operand: Option<Box<Expr>>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Box<Expr>>,
    },
    /// `value [NOT] LIKE ANY (patterns)`, or with `all`, `LIKE ALL`.
    MultiLike {
        value: Box<Expr>,
        patterns: Vec<Expr>,
        all: bool,
        negated: bool,
        ignore_case: bool,
    },
    ScalarSubquery(Box<Plan>),
    Exists(Box<Plan>),
    InSubquery {
        values: Vec<Expr>,
        query: Box<Plan>,
    },
}

impl Expr {
    /// A plain call of the function or operator `name`.
    pub fn call(name: &str, args: impl Into<Vec<Expr>>) -> Self {
        Self::Function(Box::new(Function::new(name, args.into())))
    }
}

/// A constant as it was written. Its value may depend on the session's time zone.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Boolean(bool),
    /// Digits, with any sign, point, exponent and type suffix.
    Number(String),
    String(String),
    Binary(Vec<u8>),
    Date(String),
    Timestamp(String),
    TimestampNtz(String),
    /// `INTERVAL 1 DAY 2 HOURS`, as amounts and their units.
    Interval(Vec<(String, String)>),
    /// `INTERVAL '1 day 2 hours'`
    IntervalText(String),
    /// `INTERVAL 'text' from TO to`
    IntervalRange {
        text: String,
        from: IntervalField,
        to: IntervalField,
    },
}

/// A call of a scalar, aggregate or window function.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// In lower case.
    pub name: String,
    pub args: Vec<Expr>,
    pub distinct: bool,
    pub filter: Option<Expr>,
    pub ignore_nulls: bool,
    pub over: Option<Window>,
}

impl Function {
    /// A call with no clauses.
    pub fn new(name: &str, args: Vec<Expr>) -> Self {
        Self { name: name.to_lowercase(), args, distinct: false, filter: None, ignore_nulls: false, over: None }
    }

    /// Whether the call has no clauses.
    pub fn is_plain(&self) -> bool {
        !self.distinct && self.filter.is_none() && !self.ignore_nulls && self.over.is_none()
    }
}

/// An item of a select list.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedExpr {
    pub expr: Expr,
    pub alias: Option<String>,
}

/// A sort key.
#[derive(Clone, Debug, PartialEq)]
pub struct SortOrder {
    pub expr: Expr,
    pub ascending: bool,
    pub nulls_first: bool,
}

/// The `OVER` clause of a window function.
#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<SortOrder>,
    pub frame: Option<Frame>,
}

/// The rows of its partition that a window function sees.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// Whether offsets count rows (`ROWS`) or are distances in the sort key (`RANGE`).
    pub rows: bool,
    pub start: FrameBound,
    pub end: FrameBound,
}

/// One end of a [`Frame`]. With no offset, it is unbounded.
#[derive(Clone, Debug, PartialEq)]
pub enum FrameBound {
    Preceding(Option<Expr>),
    CurrentRow,
    Following(Option<Expr>),
}
