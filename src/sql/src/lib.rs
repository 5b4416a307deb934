//! Spark SQL: parser, analyzer, functions, data sources and stage planner.

pub mod conf;
pub mod error;
