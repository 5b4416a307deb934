//! The controller that turns a `SparkApplication` into a driver pod and reports what becomes of it.
//!
//! ```text
//! watches -> application, pods -> lifecycle::next_step -> controller -> API server
//!                                                            \-> submission::build
//! ```
//!
//! [`manager`] decides when and in which namespaces the controllers run. [`lifecycle`] and [`submission`] do no I/O.

pub mod addons;
pub mod application;
pub mod companions;
pub mod connect;
pub mod controller;
pub mod cure;
pub mod health;
pub mod json;
pub mod leader;
pub mod lifecycle;
pub mod manager;
pub mod metrics;
pub mod namespaces;
pub mod pods;
mod reconciler;
pub mod scheduled;
pub mod scope;
pub mod submission;
