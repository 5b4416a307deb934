//! The names by which the schedulers know things. They never see the things themselves.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

macro_rules! numeric_id {
    ($(#[$doc:meta])* $name:ident($number:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub $number);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

numeric_id! {
    /// A job. The submitter chooses it and never reuses it; lower ids are served first.
    JobId(u32)
}
numeric_id! {
    /// A shuffle. The submitter chooses it and never reuses it.
    ShuffleId(u32)
}
numeric_id! {
    /// A persisted dataset. The submitter chooses it and never reuses it.
    RddId(u32)
}
numeric_id! {
    /// A stage.
    StageId(u32)
}
numeric_id! {
    /// One attempt at one task, unique in the application.
    TaskId(u64)
}

/// One attempt at a stage, and so one task set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StageAttempt {
    pub stage: StageId,
    /// Counted from 0.
    pub attempt: u32,
}

impl fmt::Display for StageAttempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.stage, self.attempt)
    }
}

macro_rules! text_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(Arc<str>);

        impl $name {
            /// The one called `id`.
            pub fn new(id: impl ToString) -> Self {
                Self(id.to_string().into())
            }

            /// The id as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

text_id! {
    /// An executor: a number as text, or `driver` on local masters. Cheap to clone.
    ExecutorId
}
text_id! {
    /// A machine that executors run on: a Kubernetes node's name. Cheap to clone.
    HostId
}
