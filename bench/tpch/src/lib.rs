//! TPC-H data, queries and official answers, and TPC-DS data, for tests and benchmarks.

mod answers;
mod data;
mod parameters;
mod queries;
mod tpcds;

use std::ops::RangeInclusive;

pub use answers::{answer, check};
pub use data::{TABLES, generate};
pub use parameters::Parameters;
pub use queries::{query, views};
pub use tpcds::generate_tpcds;

/// The queries' numbers.
pub const QUERIES: RangeInclusive<usize> = 1..=22;
