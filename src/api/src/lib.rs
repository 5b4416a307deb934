//! The `SparkApplication` resource, with its names, labels and resource arithmetic.
//!
//! `crds/` is generated from these types by [`crd::yaml`].

mod application;
pub mod crd;
pub mod labels;
pub mod names;
pub mod resources;
mod role;
mod status;

pub use application::*;
pub use role::*;
pub use status::*;
