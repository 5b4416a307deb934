//! The cluster manager that runs executors as Kubernetes pods.
//!
//! ```text
//! watch on pods --PodState--> Allocator --create, delete--> API server
//! driver --registered, disconnected--^ '--executor lost, application failed--> driver
//! ```
//!
//! [`KubernetesClusterManager`] is the entry point. All decisions are the [`Allocator`]'s, which does no I/O.

mod allocator;
mod client;
pub mod conf;
mod error;
mod image;
mod manager;
mod pod_builder;
mod pod_state;
mod shell;
mod template;

pub use allocator::{Action, Allocator, CreateError, Event};
pub use client::named_server;
pub use error::describe;
pub use image::pinned_image;
pub use manager::KubernetesClusterManager;
pub use pod_state::{Blame, PodState};
