//! `SparkApplication`, `ScheduledSparkApplication` and `SparkConnect`, with their names, labels and pods.
//!
//! `crds/` is generated from these types by [`crd::files`].

mod application;
mod connect;
pub mod crd;
pub mod labels;
pub mod names;
pub mod pods;
pub mod resources;
mod role;
mod scheduled;
pub mod spelling;
mod status;

pub use application::*;
pub use connect::*;
pub use role::*;
pub use scheduled::*;
pub use status::*;
