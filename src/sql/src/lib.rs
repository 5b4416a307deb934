//! Spark SQL: parser, analyzer, functions, data sources and stage planner.
//!
//! ```text
//! text --parser--> unresolved plan --analyzer--> DataFusion logical plan --execution--> stages and tasks
//! ```
//!
//! Start at [`SparkSession`].

pub mod analyzer;
pub mod catalog;
pub mod commands;
pub mod conf;
mod dataframe;
pub mod datasource;
pub mod error;
pub mod execution;
pub mod functions;
pub mod limits;
pub mod parser;
pub mod plan;
pub mod python;
pub mod session;
pub mod types;

pub use dataframe::DataFrame;
/// The Arrow that results are in.
pub use datafusion::arrow;
pub use session::SparkSession;
