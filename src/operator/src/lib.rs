//! The controller that turns a `SparkApplication` into a driver pod and reports what becomes of it.
//!
//! ```text
//! watches -> application, pods -> lifecycle::next_step -> controller -> API server
//!                                                            \-> submission::build
//! ```
//!
//! Only [`controller`] and [`health`] do any I/O.

pub mod application;
pub mod controller;
pub mod health;
pub mod lifecycle;
pub mod pods;
pub mod submission;
