//! Spark's DAG and task schedulers, as synchronous state machines.
//!
//! ```text
//!            Event, time                 task sets
//! driver ---------------> DagScheduler -------------> TaskScheduler
//!        <---------------      |       <-------------
//!             Actions          |        ends of tasks
//!               MapOutputRegistry, OutputCommitCoordinator
//! ```
//!
//! [`Scheduler::handle`] is the entry point. Nothing here does I/O, reads a clock or sees code or
//! data: jobs, shuffles and tasks are ids, so any order of failures can be replayed in a test.

mod commit;
pub mod conf;
mod dag;
mod event;
mod failure;
mod ids;
mod lineage;
mod map_output;
mod scheduler;
mod task;

pub use commit::OutputCommitCoordinator;
pub use dag::DagScheduler;
pub use event::{Action, Event, StageInfo, StageKind, TaskDescription, TaskOutput};
pub use failure::{ExecutorLossReason, FetchFailure, JobFailure, TaskFailure};
pub use ids::{ExecutorId, JobId, ShuffleId, StageAttempt, StageId, TaskId};
pub use lineage::{Dependency, Determinism, Lineage, Shuffle};
pub use map_output::{MapOutputRegistry, MapOutputStatistics, MapSizes, MapStatus};
pub use scheduler::Scheduler;
pub use task::TaskScheduler;
