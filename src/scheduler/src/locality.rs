//! Where a task would rather run, and how near to that it got.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{ExecutorId, HostId};

/// An executor, or any executor of a host.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TaskLocation {
    Executor(ExecutorId),
    Host(HostId),
}

impl fmt::Display for TaskLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Executor(executor) => write!(f, "executor {executor}"),
            Self::Host(host) => write!(f, "node {host}"),
        }
    }
}

/// How near to its input a task runs, from the best case to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TaskLocality {
    /// On an executor that it prefers. As in Spark, so is a task that has no preference.
    ProcessLocal,
    /// On a host that it prefers, or beside an executor that it prefers.
    NodeLocal,
    /// Elsewhere.
    Any,
}

/// Where one task would rather run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Preference {
    pub(crate) locations: Vec<TaskLocation>,
    /// Whether other slots are left free while it waits for one of these.
    pub(crate) worth_waiting: bool,
}
