//! The driver: `SparkContext`, its start-up, and the event loop that runs its jobs.

mod context;
mod event_loop;
mod job;
mod job_control;
mod sql_execution;
mod startup;

pub use context::{SparkContext, SparkContextBuilder};
pub(crate) use event_loop::{LoopMessage, SchedulerRef};
pub use job::MapStageJob;
