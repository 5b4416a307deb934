//! Functions that are written in Python. They run in worker processes beside the executor, and are fed Arrow batches.
//!
//! A call in an expression is a `scalar` function, and one that gives a table is the `map` operator. Both borrow a
//! process from the `pool`. The program that it runs is in `worker/`.

mod filters;
mod iterators;
mod map;
mod pool;
mod process;
mod scalar;

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use firesteel_conf::SparkConf;
use serde::{Deserialize, Serialize};

pub(crate) use self::filters::KeepFilters;
pub(crate) use self::iterators::extract_iterators;
pub(crate) use self::map::{MapExec, MapPlanner, analyze, lateral, map};
pub(crate) use self::scalar::{PREFIX, PythonUdf, is_called_in};
use crate::types::{Details, SparkType, StructField, TimeZone};

/// The error class of an exception in a user's function. The message is its traceback.
pub const PYTHON_EXCEPTION: &str = "PYTHON_EXCEPTION";

/// What a function takes and gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// A value for each row.
    Scalar,
    /// The same, from an iterator of batches to another.
    Iterator,
    /// A value for each group.
    Aggregate,
    /// The same value for each row of a group: an aggregate over all of a window's partition.
    Window,
    /// A class that yields rows for each row.
    Table,
    /// `mapInPandas`: an iterator of a partition's tables to another.
    Partition,
    /// `applyInPandas`: the table of a group to another.
    Group,
    /// The same, from an iterator of the group's tables to another.
    GroupIterator,
    /// `cogroup`: the tables of one key, from two inputs, to another.
    CoGroup,
}

/// The form in which a function sees values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Form {
    /// Python's own objects. A result of another type than was declared is NULL.
    Objects,
    /// The same with `useArrow`: such a result is converted, or is an error.
    CastObjects,
    Pandas,
    Arrow,
}

/// A user's function, as the client sent it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PythonFunction {
    pub name: String,
    pub kind: Kind,
    pub form: Form,
    /// The pickle of a table function's class, or of any other function and its return type.
    pub command: Bytes,
    /// Such as `3.11`. A pickle of code loads only there.
    pub python_version: String,
    /// A table function may have none, and work it out from its arguments.
    pub returns: Option<SparkType>,
    #[serde(skip)]
    pub details: Details,
    pub is_deterministic: bool,
    /// Functions share workers only if they agree on this, so that no session sees another's modules.
    pub session: String,
    /// The names and contents of the session's modules, packages and data files.
    pub files: Vec<(String, Bytes)>,
}

impl Hash for PythonFunction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, self.kind, self.form, &self.command, self.is_deterministic).hash(state);
    }
}

/// A pickle may hold credentials.
impl std::fmt::Debug for PythonFunction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

/// A function with all that a worker must know to call it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Definition {
    pub(crate) function: Arc<PythonFunction>,
    /// The names of the columns that it is sent. For arguments they are the keywords, or else empty.
    pub(crate) inputs: Vec<String>,
    /// How many of the first `inputs` are the keys of groups.
    pub(crate) keys: usize,
    /// Whether a table function says which input row each of its rows is for, so that the two can be joined.
    pub(crate) is_lateral: bool,
    /// Which of the other `inputs` is the rows of a table function's table, or lies between the sides of a `cogroup`.
    pub(crate) mark: Option<usize>,
    /// Its columns, or the one that is its value.
    pub(crate) outputs: Vec<StructField>,
    /// The pickle of what a table function's `analyze` returned.
    pub(crate) analysis: Bytes,
    pub(crate) zone: TimeZone,
    /// Those of the session's settings that steer conversions.
    pub(crate) settings: Vec<(String, String)>,
}

/// The Python that runs scripts and workers, as Spark chooses it.
pub fn executable(conf: &SparkConf) -> PathBuf {
    let named = conf.get_raw("spark.pyspark.python").map(Into::into).or_else(|| std::env::var_os("PYSPARK_PYTHON"));
    named.unwrap_or_else(|| "python3".into()).into()
}
