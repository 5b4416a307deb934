use std::sync::Arc;

use super::{FrameId, Plan};
use crate::functions::{self, TypedExpr};
use crate::python::{Kind, PythonFunction};
use crate::types::{IntervalField, SparkType};

/// An unresolved expression.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Literal(Literal),
    /// A column's name, after any qualifier.
    Column(Vec<String>),
    /// `*` or `qualifier.*`, less the columns and fields in `except`.
    Star {
        qualifier: Vec<String>,
        except: Vec<Vec<String>>,
    },
    /// The input column at this position, from 1.
    Position(usize),
    /// `df["name"]`
    FrameColumn {
        frame: FrameId,
        name: Vec<String>,
    },
    /// `df["*"]`
    FrameStar(FrameId),
    /// The columns whose whole names match a regular expression.
    ColumnsMatching(String),
    /// `column.alias(name)`, which unlike SQL's `AS` may be inside an expression.
    Alias {
        expr: Box<Expr>,
        name: String,
        /// A JSON object.
        metadata: Option<Arc<str>>,
    },
    /// `generator.alias(a, b)`
    Aliases {
        expr: Box<Expr>,
        names: Vec<String>,
    },
    /// `parent[key]`, or `parent.key`.
    Extract {
        parent: Box<Expr>,
        key: Box<Expr>,
    },
    /// A struct with the field at `path` set to `value`, or with no value, dropped.
    UpdateField {
        parent: Box<Expr>,
        path: Vec<String>,
        value: Option<Box<Expr>>,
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
    /// `(params) -> body`, as an argument.
    Lambda {
        params: Vec<String>,
        body: Box<Expr>,
        /// Whether a column's name in the body may mean a variable, as in SQL. Otherwise only a `LambdaVariable` does.
        hides_columns: bool,
    },
    /// The name of a lambda's variable, and perhaps of fields in it.
    LambdaVariable(Vec<String>),
    /// `name => value`, as an argument.
    Named {
        name: String,
        value: Box<Expr>,
    },
    /// The rows of a table, as an argument.
    Table(Box<TableArgument>),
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

    /// Joins one or more `operands` with the operator `name`, in a tree as shallow as can be.
    pub fn balanced(name: &str, mut operands: Vec<Expr>) -> Self {
        if operands.len() == 1 {
            return operands.remove(0);
        }
        let right = operands.split_off(operands.len().div_ceil(2));
        Self::call(name, [Self::balanced(name, operands), Self::balanced(name, right)])
    }

    /// Whether it calls an aggregate function, other than over a window or in a subquery.
    pub fn has_aggregate(&self) -> bool {
        self.has(&|expr| matches!(expr, Self::Function(call) if call.over.is_none() && call.is_aggregate()))
    }

    /// Whether it calls `grouping` or `grouping_id`, other than in a subquery. `grouping__id` is such a call, unless
    /// the select list has a column of that name.
    pub fn has_grouping(&self, is_id_selected: bool) -> bool {
        self.has(&|expr| match expr {
            Self::Function(call) => matches!(call.name.as_str(), "grouping" | "grouping_id"),
            Self::Column(name) if !is_id_selected => {
                matches!(&name[..], [word] if word.eq_ignore_ascii_case("grouping__id"))
            }
            _ => false,
        })
    }

    fn has(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        let has = |part: &Self| part.has(test);
        match self {
            _ if test(self) => true,
            Self::Function(call) => call.args.iter().any(has),
            Self::Alias { expr, .. }
            | Self::Cast { expr, .. }
            | Self::Extract { parent: expr, .. }
            | Self::Lambda { body: expr, .. } => has(expr),
            Self::Case { operand, branches, otherwise } => {
                let parts = branches.iter().flat_map(|(when, then)| [when, then]);
                parts.chain(operand.as_deref()).chain(otherwise.as_deref()).any(has)
            }
            _ => false,
        }
    }

    /// A `STRING` literal.
    pub fn string(text: impl Into<String>) -> Self {
        Self::Literal(Literal::String(text.into()))
    }
}

/// A constant as it was written. Its value may depend on the session's time zone.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    /// One that came as a value, and not as text.
    Value(Box<TypedExpr>),
    Boolean(bool),
    /// Digits, with any sign, point, exponent and type suffix.
    Number(String),
    String(String),
    Binary(Vec<u8>),
    Date(String),
    Timestamp(String),
    TimestampNtz(String),
    Time(String),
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
    pub within_group: Vec<SortOrder>,
    pub over: Option<Window>,
    /// The function itself, if the call brings it along and has no name.
    pub python: Option<Arc<PythonFunction>>,
}

impl Function {
    /// A call with no clauses.
    pub fn new(name: &str, args: Vec<Expr>) -> Self {
        Self {
            name: name.to_lowercase(),
            args,
            distinct: false,
            filter: None,
            ignore_nulls: false,
            within_group: Vec::new(),
            over: None,
            python: None,
        }
    }

    fn is_aggregate(&self) -> bool {
        self.python.as_ref().map_or_else(|| functions::is_aggregate(&self.name), |it| it.kind == Kind::Aggregate)
    }

    /// Whether the call has no clauses.
    pub fn is_plain(&self) -> bool {
        !self.distinct
            && self.filter.is_none()
            && !self.ignore_nulls
            && self.within_group.is_empty()
            && self.over.is_none()
    }
}

/// A table that goes into a function.
#[derive(Clone, Debug, PartialEq)]
pub struct TableArgument {
    pub input: Plan,
    /// The keys of the groups that the function sees in turn. Without this it sees partitions.
    pub keys: Option<Vec<Expr>>,
    /// The order within a group.
    pub order: Vec<SortOrder>,
}

/// A call of a Python function that gives a table. `mapInPandas` and `applyInPandas` have one [`Expr::Table`].
#[derive(Clone, Debug, PartialEq)]
pub struct PythonTable {
    pub function: Arc<PythonFunction>,
    pub args: Vec<Expr>,
}

/// An item of a select list.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedExpr {
    pub expr: Expr,
    pub alias: Option<String>,
}

impl From<Expr> for NamedExpr {
    fn from(expr: Expr) -> Self {
        Self { alias: if let Expr::Alias { name, .. } = &expr { Some(name.clone()) } else { None }, expr }
    }
}

/// A sort key.
#[derive(Clone, Debug, PartialEq)]
pub struct SortOrder {
    pub expr: Expr,
    pub ascending: bool,
    pub nulls_first: bool,
}

impl SortOrder {
    pub fn ascending(expr: Expr) -> Self {
        Self { expr, ascending: true, nulls_first: true }
    }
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
    /// This far ahead, or if it is negative, behind.
    Offset(i64),
}
