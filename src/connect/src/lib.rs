//! The Spark Connect server and Python workers.
//!
//! ```text
//! gRPC --service--> session --convert--> unresolved plan --firesteel_sql--> batches --operation--> gRPC
//! ```
//!
//! Start at [`Listener`].

mod analyze;
mod artifacts;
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

use spark_connect_proto as proto;
pub use server::{ConnectServer, Listener, StartError};
