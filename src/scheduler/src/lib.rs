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
//! [`Scheduler::handle`] is the entry point. It does no I/O, reads no clock and sees no code or
//! data: jobs, shuffles and tasks are ids, so any order of failures can be replayed in a test.

pub mod allocation;
mod cache;
mod commit;
pub mod conf;
mod dag;
mod event;
mod failure;
mod ids;
mod lineage;
mod locality;
mod map_output;
mod properties;
mod scheduler;
mod task;

pub use commit::OutputCommitCoordinator;
pub use dag::DagScheduler;
pub use event::{Action, Event, StageInfo, StageKind, TaskDescription, TaskOutput};
pub use failure::{ExecutorLossReason, FetchFailure, JobFailure, TaskFailure};
pub use ids::{ExecutorId, HostId, JobId, RddId, ShuffleId, StageAttempt, StageId, TaskId};
pub use lineage::{Dependency, Determinism, Lineage, Partitions, Shuffle};
pub use locality::{TaskLocality, TaskLocation};
pub use map_output::{MapOutputRegistry, MapOutputStatistics, MapSizes, MapStatus};
pub use properties::{JobLabel, JobProperties};
pub use scheduler::Scheduler;
pub use task::{Demand, SchedulingMode, TaskScheduler};
