//! The operators of the DataFrame API.

use std::collections::HashSet;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use super::{Expr, GroupBy, NamedExpr, Plan, Select, SortOrder};
use crate::execution::Cache;
use crate::types::{Details, StructField};

/// Names a DataFrame, so that `df["c"]` can say whose column it means. Spark Connect calls it a plan id.
pub type FrameId = i64;

/// Methods of a DataFrame that were called one after another. The list is flat, so its length costs no depth.
#[derive(Clone, Debug, PartialEq)]
pub struct Chain {
    pub input: Plan,
    pub transforms: Vec<Transform>,
}

/// A method that makes a DataFrame from one other.
#[derive(Clone, Debug, PartialEq)]
pub enum Transform {
    /// Changes nothing, and says that the result so far is this DataFrame.
    Identify(FrameId),
    Select(Vec<NamedExpr>),
    /// Replaces the columns that have the aliases of these items, and appends the other items.
    WithColumns(Vec<NamedExpr>),
    /// Replaces the one column that has the alias of this item.
    Set(NamedExpr),
    /// Pairs of an old and a new name, applied in turn.
    Rename(Vec<(String, String)>),
    /// `toDF`: a name for each column.
    RenameAll(Vec<String>),
    Drop {
        columns: Vec<Expr>,
        names: Vec<String>,
    },
    /// `to`: these columns, found by name and cast.
    Conform(Vec<(StructField, Details)>),
    /// `na`, for these columns, or with none for all.
    MissingValues {
        columns: Vec<Expr>,
        what: MissingValues,
    },
    Filter(Expr),
    Sort {
        order: Vec<SortOrder>,
        /// Otherwise each partition is sorted by itself.
        global: bool,
    },
    Limit(i32),
    Offset(i32),
    /// Keeps one row for each value of the columns with these names, or of all columns.
    Deduplicate(Option<Vec<String>>),
    Repartition {
        count: Option<usize>,
        by: Partitioning,
    },
    Coalesce(usize),
    /// The hint to copy the rows to every task of a join.
    Broadcast,
    /// Keeps the rows for later queries, or reads those that are kept.
    Cache(Shared<Cache>),
    /// A sample with replacement, which has each row `mean` times on average.
    Resample {
        mean: f64,
        seed: i64,
    },
}

/// What to do about NULL and NaN.
#[derive(Clone, Debug, PartialEq)]
pub enum MissingValues {
    /// Drops the rows that have fewer values than this, or than there are columns.
    Drop { at_least: Option<i32> },
    /// One value for all columns of its kind, or one for each column.
    Fill(Vec<Expr>),
    /// Pairs of an old and a new value.
    Replace(Vec<(Expr, Expr)>),
}

impl Plan {
    /// This plan, followed by `transforms`.
    #[must_use]
    pub fn then(self, transforms: impl IntoIterator<Item = Transform>) -> Self {
        let mut chain = match self {
            Self::Chain(chain) => chain,
            input => Box::new(Chain { input, transforms: Vec::new() }),
        };
        chain.transforms.extend(transforms);
        Self::Chain(chain)
    }

    /// `input.groupBy(keys).agg(items)`
    pub fn grouped(input: Self, keys: Vec<Expr>, items: Vec<NamedExpr>) -> Self {
        Self::Select(Select::grouped(input, keys, items))
    }
}

impl Select {
    /// The same as [`Plan::grouped`], open to more clauses.
    pub fn grouped(input: Plan, keys: Vec<Expr>, items: Vec<NamedExpr>) -> Box<Self> {
        let items = keys.iter().cloned().map(NamedExpr::from).chain(items).collect();
        Box::new(Self { input, items, group_by: Some(GroupBy::Keys(keys)), having: None, distinct: false })
    }
}

/// Which rows `repartition` brings together.
#[derive(Clone, Debug, PartialEq)]
pub enum Partitioning {
    /// Equal keys. With no keys, rows are spread evenly.
    Hash(Vec<Expr>),
    Range(Vec<SortOrder>),
    /// Those for which the expression gives the same partition number.
    Id(Expr),
}

/// What a query takes from one DataFrame by [`Expr::FrameColumn`] and [`Expr::FrameStar`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct References {
    pub all: bool,
    pub names: HashSet<String>,
}

/// Something that is already resolved, as a leaf of an unresolved plan. It is equal only to itself.
pub struct Shared<T>(pub Arc<T>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Shared({:p})", self.0)
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
