//! The Spark Connect server and Python workers.
//!
//! ```text
//! gRPC --service--> session --convert--> unresolved plan --firesteel_sql--> batches --operation--> gRPC
//! ```
//!
//! Start at [`Listener`].

mod analyze;
mod artifacts;
mod cache;
mod codec;
pub mod conf;
mod convert;
mod error;
mod execute;
mod operation;
mod server;
mod service;
mod session;
mod settings;
mod tls;

pub use server::{ConnectServer, Listener, StartError};
use spark_connect_proto as proto;
